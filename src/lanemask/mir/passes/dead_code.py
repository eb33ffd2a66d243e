"""`dead-mi-elimination`: erases instructions that have no effect and whose results nothing reads.

    %1 = S_MOV_B32 4                                  (nothing)
    %2 = S_ADD_I32 %0, %1, implicit-def $scc    =>

Each block is walked backwards once; erasing an instruction then follows its operands' definitions through a worklist.
The live physical units are tracked only as far up as something asks for them. Linear.
"""

from typing import Final

from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import PINNED, is_ordered
from lanemask.mir.model import NO_REGISTER, Block, Function, Instruction, Register, Role
from lanemask.mir.opcodes import DBG_VALUE


def eliminate_dead_instructions(function: Function) -> None:
    orphans: list[Instruction] = []
    live_units = _LiveUnits()
    for block in reversed(function.blocks):
        previous = block.last
        while previous is not None:
            instruction, previous = previous, previous.previous
            if _is_dead(instruction, live_units):
                _erase(instruction, orphans)
    while orphans:
        instruction = orphans.pop()
        if not instruction.is_erased and _is_dead(instruction, None):
            _erase(instruction, orphans)


class _LiveUnits:
    """Of physical registers. It must be asked about one block from the bottom up, then about the next."""

    def __init__(self) -> None:
        self._units: set[int] = set()
        self._block: Block | None = None
        self._topmost: Instruction | None = None  # of those that are accounted for

    def is_read_after(self, instruction: Instruction, register: Register) -> bool:
        block = instruction.block
        if block is not self._block:
            self._block, self._topmost = block, None
            self._units.clear()
            for successor in block.successors:
                for live in successor.live_ins:
                    self._units.update(range(live.number, live.number + live.width))
        above = block.last if self._topmost is None else self._topmost.previous
        while above is not None and above is not instruction:
            self._step_over(above)
            self._topmost, above = above, above.previous
        return any(unit in self._units for unit in range(register.number, register.number + register.width))

    def _step_over(self, instruction: Instruction) -> None:
        for operand in instruction.operands:
            if operand.flags & Role.DEF and not operand.register.is_virtual:
                for unit in range(operand.register.number, operand.register.number + operand.register.width):
                    self._units.discard(unit)
        target = instruction.block.function.target
        for operand in instruction.operands:
            if operand.is_use and not operand.register.is_virtual and not target.is_ambient(operand.register):
                for unit in range(operand.register.number, operand.register.number + operand.register.width):
                    self._units.add(unit)


def _is_dead(instruction: Instruction, live_units: _LiveUnits | None) -> bool:
    """Without `live_units`, a physical result counts as read unless it is flagged dead."""
    if instruction.has(PINNED) or instruction.opcode is DBG_VALUE:
        return False
    for operand in instruction.operands:
        if not operand.flags & Role.DEF:
            continue
        register = operand.register
        if register.is_virtual:
            if register.use_count:
                return False
        elif instruction.block.function.target.is_reserved(register):
            return False
        elif operand.flags & Role.DEAD or register is NO_REGISTER:
            continue
        elif live_units is None or live_units.is_read_after(instruction, register):
            return False
    return not is_ordered(instruction)


def _erase(instruction: Instruction, orphans: list[Instruction]) -> None:
    operands = instruction.operands
    instruction.erase()
    for operand in operands:
        if operand.register.is_virtual and operand.register.use_count == 0:
            orphans.extend(operand.register.definitions)


DEAD_INSTRUCTION_ELIMINATION: Final = MachinePass("dead-mi-elimination", eliminate_dead_instructions, optional=True)
