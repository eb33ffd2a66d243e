"""`si-i1-copies`: turns divergent booleans (`vreg_1`) into lane masks in SGPRs.

Needs SSA form with SI_IF, SI_ELSE and SI_LOOP still in place. Leaves no `vreg_1`.

A `vreg_1` behaves like a VGPR: a write leaves inactive lanes alone. A write of a mask does not, and the bits of
inactive lanes are unspecified. That matters in two places, and only there is the new value merged under `exec`:

- Lanes wait at a phi's block while the wave runs another of its predecessors, or runs the same one again.
- Lanes have left a loop and will read a boolean that the loop goes on writing.

Each is a variable for `SsaUpdater`, so the cost follows the number of booleans, not the size of their regions.

    bb.0: %a:vreg_1 = COPY %x; SI_IF ..., %bb.2           bb.0: SI_IF ..., %bb.2
    bb.1: %b:vreg_1 = COPY %y                        =>   bb.1: %m = (%x & ~$exec) | (%y & $exec)
    bb.2: %c:vreg_1 = PHI %a, %bb.0, %b, %bb.1            bb.2: %c:sreg_32 = PHI %x, %bb.0, %m, %bb.1
"""

from typing import Final

from lanemask.amdgpu.isa.registers import VREG_1, Bank, find_register_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.mask_merge import Known, MaskMerger
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.cycles import Cycle
from lanemask.core.dominators import NO_NODE
from lanemask.core.passes import Form
from lanemask.mir.edges import DivergentCycles, divergent_branch
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Operand, Register, Role, immediate
from lanemask.mir.opcodes import COPY, IMPLICIT_DEF, PHI
from lanemask.mir.ssa_updater import SsaUpdater, undefined_at_end


def lower_i1_copies(function: Function) -> None:
    booleans = [register for register in function.registers if register.register_class is VREG_1]
    if booleans:
        _Lowering(function, booleans).run()


class _Lowering:
    def __init__(self, function: Function, booleans: list[Register]) -> None:
        self._function = function
        self._target = subtarget_of(function)
        self._booleans = booleans
        self._is_boolean = set(booleans)
        mask_class = find_register_class(f"sreg_{self._target.wave_size}")
        assert mask_class is not None
        self._class = mask_class
        self._merger = MaskMerger(self._target, mask_class)
        self._updater = SsaUpdater(function)
        self._dominators = function.graph().dominators()
        self._cycles = function.graph().cycles()
        self._divergent = DivergentCycles(function)
        self._loop = opcode("SI_LOOP")

    def run(self) -> None:
        for boolean in self._booleans:
            boolean.register_class = self._class
        for boolean in self._booleans:
            self._convert_copies(boolean)
        for boolean in self._booleans:
            self._carry_out_of_loops(boolean)
        for boolean in self._booleans:
            phi = boolean.definition
            if phi is not None and phi.opcode is PHI:
                self._lower_phi(phi)
        for boolean in reversed(self._booleans):
            unused = boolean.definition
            if unused is not None and boolean.use_count == 0 and unused.opcode in (COPY, IMPLICIT_DEF):
                unused.erase()

    def _is_mask(self, operand: Operand) -> bool:
        return operand.register.register_class.bank == Bank.SGPR and operand.width == self._target.mask_width

    def _convert_copies(self, boolean: Register) -> None:
        """A copy from a number tests it, and a copy to a VGPR gives 0 or -1."""
        source = boolean.definition
        if source is not None and source.opcode is COPY:
            operands = source.operands[:2]
            if self._is_mask(operands[1]):
                source.rewrite(COPY, operands)
            elif operands[1].register.register_class.bank != Bank.SPECIAL:
                self._become(source, "V_CMP_NE_U32_e64", [*operands, immediate(0)])
        for user in boolean.users().copy():
            if user.opcode is COPY and user.result.register_class.bank == Bank.VGPR:
                boolean.register_class = self._target.mask_class
                zero = immediate(0)
                self._become(
                    user, "V_CNDMASK_B32_e64", [user.operands[0], zero, zero, zero, immediate(-1), boolean.use()]
                )

    def _become(self, instruction: Instruction, name: str, explicit: list[Operand]) -> None:
        instruction.rewrite(opcode(name), explicit + self._target.implicit_operands(opcode(name)))

    def _carry_out_of_loops(self, boolean: Register) -> None:
        """Users beyond a loop that lanes leave at different times read a mask that gathers each lane's last value."""
        definition = boolean.definition
        if definition is None or self._cycles.innermost[definition.block.number] is None:
            return
        if self._merger.known(boolean) != Known.NOTHING:
            return
        block = definition.block
        outermost: Cycle | None = None
        outside: list[tuple[Instruction, int]] = []
        for user in dict.fromkeys(boolean.users()):
            for index in user.reads_of(boolean):
                left = self._divergent.outermost_left(block, user.block_of_use(index))
                if left is not None:
                    outside.append((user, index))
                    outermost = left if outermost is None or left.depth < outermost.depth else outermost
        if outermost is None:
            return
        root = block.number
        for entry in outermost.entries:
            root = self._above_loop(root, entry, definition)
        gathered = self._updater.variable(self._class, [block], root)
        merged = self._merger.merge(block, gathered.value_at_start(block), boolean)
        gathered.assign(block, merged)
        gathered.finish()
        merged.register_class = boolean.register_class
        for user, index in outside:
            user.set_operand(index, merged.operand(user.operands[index].flags & ~Role.KILL))

    def _above_loop(self, node: int, header: int, culprit: Instruction) -> int:
        """The nearest dominator of `node` that runs before the loop does."""
        preheader = self._dominators.parent[header]
        if preheader == NO_NODE:
            raise culprit.error("a divergent loop cannot start at the function's entry block")
        return self._dominators.common_dominator(node, preheader)

    def _lower_phi(self, phi: Instruction) -> None:
        inputs: dict[Block, Register] = {}
        for index in range(1, len(phi.operands), 2):
            value = phi.operands[index]
            if not value.flags & Role.UNDEF and self._merger.known(value.register) != Known.UNDEFINED:
                inputs[phi.operands[index + 1].target] = self._behind_copy(value.register)
        self._merge_waiting_lanes(phi, inputs)
        block = phi.block
        values = list(dict.fromkeys(inputs.values()))
        if not values:
            phi.rewrite(IMPLICIT_DEF, phi.operands[:1])
            phi.move(block, _after_phis(phi))
        elif len(values) == 1 and len(inputs) == len(block.predecessors) and values[0] is not phi.result:
            self._forward(phi, values[0])
        else:
            operands = phi.operands[:1]
            for predecessor in block.predecessors:
                mask = inputs.get(predecessor) or undefined_at_end(predecessor, self._class)
                mask.clear_kill_flags()
                operands += [mask.use(), predecessor.operand()]
            phi.rewrite(PHI, operands)
            if block.first is not phi:
                phi.move(block, block.first)

    def _forward(self, phi: Instruction, mask: Register) -> None:
        mask.clear_kill_flags()
        if phi.result.register_class is self._class:
            phi.result.replace_uses(mask)
            phi.erase()
        else:  # a user needs the narrower class
            phi.rewrite(COPY, [phi.operands[0], mask.use()])
            phi.move(phi.block, _after_phis(phi))

    def _behind_copy(self, boolean: Register) -> Register:
        copy = boolean.definition
        if copy is None or copy.opcode is not COPY or boolean not in self._is_boolean:
            return boolean
        source = copy.operands[1]
        return source.register if source.register.is_virtual and not source.sub else boolean

    def _merge_waiting_lanes(self, phi: Instruction, inputs: dict[Block, Register]) -> None:
        """Make each input keep the bits of the lanes that already wait at the phi, even an undefined one."""
        root = self._dominators.parent[phi.block.number]
        if root == NO_NODE:
            return
        order = self._updater.dominators_first(phi.block.predecessors)
        senders = []
        for block in order:
            branch = divergent_branch(block)
            if branch is None or block not in inputs:
                continue
            target = _branch_target(branch)
            if branch.opcode is not self._loop and target is phi.block:
                senders.append(block)
            elif branch.opcode is self._loop and target is not phi.block:
                senders.append(block)
                root = self._above_loop(root, target.number, phi)
        if not senders:
            return
        waiting = self._updater.variable(self._class, senders, root)
        for block in order:
            earlier = waiting.value_at_start(block)
            if block in inputs:
                inputs[block] = self._merger.merge(block, earlier, inputs[block])
                waiting.assign(block, inputs[block])
            elif earlier is not None:
                inputs[block] = earlier
        waiting.finish()


def _branch_target(branch: Instruction) -> Block:
    for operand in branch.operands:
        if operand.block is not None:
            return operand.block
    raise branch.error(f"{branch.opcode.name} names no block")


def _after_phis(instruction: Instruction) -> Instruction | None:
    following = instruction.next
    while following is not None and following.opcode is PHI:
        following = following.next
    return following


I1_COPIES: Final = MachinePass("si-i1-copies", lower_i1_copies, needs=Form.SSA)
