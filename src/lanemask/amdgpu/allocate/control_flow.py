"""`si-lower-control-flow`: turns the control-flow pseudos into arithmetic on `exec`.

Needs SSA. Leaves SSA in which `exec` widens only at the very start of a block and narrows only in a terminator that
defines nothing else, so that the allocator has one safe place for each copy and spill. Linear.

    %2 = SI_IF %1, %bb.2            %2 = S_MOV_B32 $exec_lo
                                    $exec_lo = S_AND_B32_term $exec_lo, %1
                                    S_CBRANCH_EXECZ %bb.2
  bb.2:                           bb.2:
    SI_END_CF %2                    $exec_lo = S_OR_B32 $exec_lo, %2
"""

from typing import Final

from lanemask.amdgpu.isa.registers import EXEC
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import is_compared_in
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Operand, Role
from lanemask.mir.opcodes import COPY, PHI, Trait


def body_start(block: Block) -> Instruction | None:
    """The first instruction after the phis that runs with all of the block's lanes."""
    instruction = block.first_non_phi()
    while instruction is not None and not instruction.has(Trait.TERMINATOR) and instruction.writes(EXEC):
        instruction = instruction.next
    return instruction


class _Lowering:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.target = subtarget_of(function)
        self.exec = self.target.exec.use()
        self.new_exec = self.target.exec.operand(Role.DEF)
        self.end = opcode("SI_END_CF")
        self.begin = opcode("SI_IF")
        self.otherwise = opcode("SI_ELSE")
        self.leave = opcode("SI_IF_BREAK")
        self.repeat = opcode("SI_LOOP")

    def run(self) -> None:
        """Ends go last, since an `if` asks whether only an end reads its mask."""
        ends = []
        for instruction in self.function.instructions():
            kind = instruction.opcode
            if kind is self.end:
                ends.append(instruction)
            elif kind is self.begin:
                self._lower_if(instruction)
            elif kind is self.otherwise:
                self._lower_else(instruction)
            elif kind is self.leave:
                self._lower_break(instruction)
            elif kind is self.repeat:
                self._narrow(instruction, "S_ANDN2", instruction.operands[0], "S_CBRANCH_EXECNZ")
        for end in reversed(ends):
            self._restore(end, "S_OR", [self.new_exec, self.exec, _mask_on_entry(end, end.operands[0])])
            end.erase()

    def _lower_if(self, pseudo: Instruction) -> None:
        saved, condition = pseudo.operands[0], pseudo.operands[1]
        users = saved.register.users()
        if all(user.opcode is self.end for user in users):
            self._emit(pseudo, "S_MOV", [saved, self.exec])
        else:
            self._emit(pseudo, "S_ANDN2", [saved, self.exec, condition.register.operand(0, condition.sub)])
        self._narrow(pseudo, "S_AND", condition, "S_CBRANCH_EXECZ")

    def _lower_else(self, pseudo: Instruction) -> None:
        """Both sides' lanes run the block, and those that ran the first side leave at its end."""
        saved = pseudo.result
        self._restore(pseudo, "S_OR_SAVEEXEC", [saved.operand(Role.DEF), _mask_on_entry(pseudo, pseudo.operands[1])])
        self._narrow(pseudo, "S_XOR", saved.use(), "S_CBRANCH_EXECZ")

    def _lower_break(self, pseudo: Instruction) -> None:
        result, condition, earlier = pseudo.operands[0], pseudo.operands[1], pseudo.operands[2]
        if not is_compared_in(condition, pseudo.block):
            active = self.function.new_register(self.target.mask_class)
            self._emit(pseudo, "S_AND", [active.operand(Role.DEF), self.exec, condition])
            condition = active.use()
        self._emit(pseudo, "S_OR", [result, condition, earlier])
        pseudo.erase()

    def _emit(self, before: Instruction, stem: str, operands: list[Operand]) -> None:
        before.block.emit(before, self.target.mask_opcode(stem), operands)

    def _restore(self, pseudo: Instruction, stem: str, operands: list[Operand]) -> None:
        pseudo.block.emit(pseudo.block.first_non_phi(), self.target.mask_opcode(stem), operands)

    def _narrow(self, pseudo: Instruction, stem: str, mask: Operand, branch: str) -> None:
        block = pseudo.block
        block.emit(pseudo, self.target.mask_opcode(stem, "_term"), [self.new_exec, self.exec, mask])
        block.emit(pseudo, opcode(branch), [pseudo.operands[len(pseudo.opcode.slots) - 1]])
        pseudo.erase()


def _mask_on_entry(pseudo: Instruction, mask: Operand) -> Operand:
    """The mask under a name that it has at the start of the pseudo's block."""
    definition = mask.register.definition
    while definition is not None and definition.block is pseudo.block and definition.opcode is not PHI:
        if definition.opcode is not COPY or mask.sub:
            raise pseudo.error(f"the mask of {pseudo.opcode.name} must be known at the start of its block")
        mask = definition.operands[1]
        definition = mask.register.definition
    return mask.register.operand(0, mask.sub)


def lower_control_flow(function: Function) -> None:
    if len(function.blocks) > 1:
        _Lowering(function).run()


LOWER_CONTROL_FLOW: Final = MachinePass("si-lower-control-flow", lower_control_flow, needs=Form.SSA)
