"""`si-optimize-exec-masking`: shortens the arithmetic on `exec`, now that it is known where copies and spills went.

Needs physical registers. It fuses a save of `exec` with the change that follows, and drops a restore that no lane
would notice: one just before an enclosing restore, or before the end of the program. Linear.

    $sgpr4 = S_MOV_B32 $exec_lo                       $sgpr4 = S_AND_SAVEEXEC_B32 $vcc_lo
    $exec_lo = S_AND_B32_term $exec_lo, $vcc_lo
"""

from typing import Final

from lanemask.amdgpu.allocate.control_flow import body_start
from lanemask.amdgpu.isa.opcodes import Unit, unit_of
from lanemask.amdgpu.isa.registers import EXEC
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import NO_REGISTER, Block, Function, Instruction, Register, Role
from lanemask.mir.opcodes import Trait


class _Shortening:
    def __init__(self, function: Function) -> None:
        target = subtarget_of(function)
        self.function = function
        self.target = target
        self.move = target.mask_opcode("S_MOV")
        self.restore = target.mask_opcode("S_OR")
        self.enter = target.mask_opcode("S_AND", "_term")
        self.rejoin = target.mask_opcode("S_OR_SAVEEXEC")
        self.switch = target.mask_opcode("S_XOR", "_term")
        self.skip = opcode("S_CBRANCH_EXECZ")
        self.jump = opcode("S_BRANCH")
        self.end = opcode("S_ENDPGM")
        self.whole_masks = [NO_REGISTER] * len(function.blocks)  # holds all the lanes of the `if` that ends here
        self.ignores_exec = [False] * len(function.blocks)  # which lanes enter the block makes no difference

    def run(self) -> None:
        blocks = self.function.blocks
        for block in blocks:
            change = block.first_terminator()
            if change is not None and change.opcode is self.enter:
                self._fuse_if(change)
            elif change is not None and change.opcode is self.switch:
                self._fuse_else(change)
        for number in self.function.graph().search.postorder:
            self._drop_restores(blocks[number])

    def _fuse_if(self, change: Instruction) -> None:
        save = _previous_change_or_copy(change)
        if save is None or save.opcode is not self.move or save.operands[1].register is not self.target.exec:
            return
        saved, condition = save.result, change.operands[2]
        if saved.overlaps(condition.register) or _is_named_between(saved, save, change):
            return
        branch = change.next
        if branch is not None and branch.opcode is self.skip:
            self.whole_masks[branch.operands[0].target.number] = saved
        change.block.emit(change, self.target.mask_opcode("S_AND_SAVEEXEC"), [save.operands[0], condition])
        save.erase()
        change.erase()

    def _fuse_else(self, change: Instruction) -> None:
        save = _previous_dependent(change)
        if save is None or save.opcode is not self.rejoin or save.result is not change.operands[2].register:
            return
        if not _is_named_between(save.result, save, change):
            save.rewrite(self.target.mask_opcode("S_ANDN2_SAVEEXEC"), save.operands.copy())
            change.erase()

    def _drop_restores(self, block: Block) -> None:
        start = body_start(block)
        if self._runs_no_lanes(block, start):
            self.ignores_exec[block.number] = True
            first = block.first
            while first is not None and first is not start and first.opcode is self.restore:
                first.erase()
                first = block.first
        else:
            first = block.first
            if first is not None and first is not start and first.opcode is self.restore:
                self.ignores_exec[block.number] = first.operands[2].register is self.whole_masks[block.number]

    def _runs_no_lanes(self, block: Block, instruction: Instruction | None) -> bool:
        """Whether `exec` goes unread from `instruction` until it is restored in full, or the program ends."""
        while instruction is not None and instruction.opcode is not self.jump:
            if instruction.opcode is self.end:
                return True
            if instruction.has(Trait.TERMINATOR) or _depends_on_exec(instruction):
                return False
            instruction = instruction.next
        return len(block.successors) == 1 and self.ignores_exec[block.successors[0].number]


def _names(instruction: Instruction, register: Register) -> bool:
    return instruction.reads(register) or instruction.writes(register)


def _depends_on_exec(instruction: Instruction) -> bool:
    return (
        unit_of(instruction) != Unit.SALU
        or instruction.has(Trait.CALL | Trait.SIDE_EFFECTS)
        or _names(instruction, EXEC)
    )


def _previous_change_or_copy(change: Instruction) -> Instruction | None:
    """The last instruction before it that names `exec` other than as the mask that it runs under."""
    instruction = change.previous
    while instruction is not None:
        for operand in instruction.operands:
            if operand.register.overlaps(EXEC) and operand.flags & (Role.DEF | Role.IMPLICIT) != Role.IMPLICIT:
                return instruction
        instruction = instruction.previous
    return None


def _previous_dependent(change: Instruction) -> Instruction | None:
    instruction = change.previous
    while instruction is not None and not _depends_on_exec(instruction):
        instruction = instruction.previous
    return instruction


def _is_named_between(register: Register, first: Instruction, last: Instruction) -> bool:
    instruction = first.next
    while instruction is not None and instruction is not last:
        if _names(instruction, register):
            return True
        instruction = instruction.next
    return False


def shorten_exec_masks(function: Function) -> None:
    if len(function.blocks) > 1:
        _Shortening(function).run()


OPTIMIZE_EXEC_MASKING: Final = MachinePass(
    "si-optimize-exec-masking", shorten_exec_masks, needs=Form.ALLOCATED | Form.MOVABLE, optional=True
)
