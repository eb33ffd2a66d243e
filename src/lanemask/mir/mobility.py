"""Which machine instructions may run somewhere else, as far as physical registers, memory and lanes are concerned."""

from typing import Final

from lanemask.mir.edges import DivergentCycles
from lanemask.mir.frame import Access
from lanemask.mir.model import Block, Function, Instruction, Kind, Operand, Register, Role
from lanemask.mir.opcodes import PHI, Trait

# An instruction with one of these traits does more than define registers, so it is neither moved nor erased.
PINNED: Final = Trait.TERMINATOR | Trait.CALL | Trait.STORES | Trait.SIDE_EFFECTS | Trait.RESTORES_LANES
_LOOKAHEAD: Final = 64


class Mobility:
    """Valid while the function's cycles, and its writes to reserved registers, stay as they are."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.target = function.target
        self._overwritten: list[Register] | None = None
        self._divergent: DivergentCycles | None = None

    def is_computation(self, instruction: Instruction) -> bool:
        """Whether all that it does is define virtual registers from its sources, and perhaps from memory.

        It may also write a flag such as `$scc`: ask `leaves_no_flags`, which costs more, before moving it.
        """
        if instruction.opcode.traits & PINNED or instruction.opcode is PHI or instruction.opcode.def_count == 0:
            return False
        for operand in instruction.operands:
            register = operand.register
            if register.is_virtual:
                if (register.definition is None and register.definitions) or (operand.flags & Role.DEF and operand.sub):
                    return False
            elif operand.kind == Kind.REGISTER and register.number >= 0 and not self._is_harmless(operand):
                return False
        if instruction.opcode.traits & Trait.LOADS:
            return bool(instruction.accesses) and not is_ordered(instruction)
        return True

    def leaves_no_flags(self, instruction: Instruction) -> bool:
        """Whether nothing reads the physical registers that it writes."""
        for operand in instruction.operands:
            is_flag = operand.flags & Role.DEF and not operand.register.is_virtual
            if is_flag and not operand.flags & Role.DEAD and may_be_read(operand.register, instruction):
                return False
        return True

    def restores_lanes(self, instruction: Instruction) -> bool:
        """SI_END_CF, or what it becomes: `$exec = S_OR_B64 $exec, %saved`."""
        if instruction.has(Trait.RESTORES_LANES):
            return True
        operands = instruction.operands
        if instruction.opcode.def_count != 1 or len(operands) < 2 or instruction.has(Trait.TERMINATOR):
            return False
        register = operands[0].register
        return not register.is_virtual and operands[1].register is register and self.target.is_reserved(register)

    def leaves_divergent_cycle(self, start: Block, end: Block) -> bool:
        """Whether `start` is in a cycle that lanes leave at different times, and `end` is outside it."""
        if self._divergent is None:
            self._divergent = DivergentCycles(self.function)
        return self._divergent.innermost_left(start, end) is not None

    def _is_harmless(self, physical: Operand) -> bool:
        register = physical.register
        if not physical.flags & Role.IMPLICIT:
            return False
        if physical.flags & Role.DEF:
            return not self.target.is_reserved(register)
        if not self.target.is_ambient(register):
            return False
        if self._overwritten is None:
            self._overwritten = self._reserved_registers_written()
        for written in self._overwritten:
            if written.overlaps(register):
                return False
        return True

    def _reserved_registers_written(self) -> list[Register]:
        """Other than by control flow: a function that sets `$mode` has no ambient mode."""
        written: dict[Register, None] = {}
        for block in self.function.blocks:
            instruction = block.first
            while instruction is not None and not instruction.has(Trait.TERMINATOR):
                for operand in instruction.operands:
                    is_physical = operand.flags & Role.DEF != 0 and not operand.register.is_virtual
                    if (
                        is_physical
                        and self.target.is_reserved(operand.register)
                        and not self.restores_lanes(instruction)
                    ):
                        written[operand.register] = None
                instruction = instruction.next
        return list(written)


def is_ordered(instruction: Instruction) -> bool:
    for access in instruction.accesses:
        if access.is_ordered:
            return True
    return False


def reads_changing_memory(computation: Instruction) -> bool:
    if computation.opcode.traits & Trait.LOADS:
        for access in computation.accesses:
            if not access.flags & Access.INVARIANT:
                return True
    return False


def may_be_read(physical: Register, after: Instruction) -> bool:
    """Whether the value that a physical register has after an instruction is wanted. It looks only a short way."""
    instruction = after.next
    for _ in range(_LOOKAHEAD):
        if instruction is None:
            return any(is_live_into(successor, physical) for successor in after.block.successors)
        is_replaced = False
        for operand in instruction.operands:
            if operand.kind == Kind.REGISTER and operand.register.overlaps(physical):
                if not operand.flags & Role.DEF:
                    return True
                is_replaced = is_replaced or operand.register is physical
        if is_replaced:
            return False
        instruction = instruction.next
    return True


def is_live_into(block: Block, physical: Register) -> bool:
    return any(register.overlaps(physical) for register in block.live_ins)
