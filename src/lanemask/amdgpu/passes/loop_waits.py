"""Loops that had better wait for earlier vector loads once, before they start.

A wait inside the loop would, in each later turn, also wait for the loop's own stores or prefetches on that counter.
That is for nothing if the loop reads no register that it loads. Each loop is searched at most once, and only if few
others lie in it.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Unit, unit_of
from lanemask.amdgpu.isa.registers import FIRST_VGPR
from lanemask.amdgpu.passes.wait_instructions import Counters
from lanemask.amdgpu.passes.wait_queues import LOADS, Queue
from lanemask.core.cycles import Cycle
from lanemask.mir.model import Block, Function, Role
from lanemask.mir.opcodes import Trait

_MOST_INNER_LOOPS: Final = 8


class LoopWaits:
    def __init__(self, function: Function, counters: Counters) -> None:
        self.function = function
        self.counters = counters
        self._wanted: dict[int, set[int]] = {}  # by header: the units that are worth waiting for beforehand

    def needs_flush(self, block: Block, loads: Queue) -> bool:
        """Whether the block leads only into such a loop, which reads a register that is still being loaded."""
        if not loads.writes or len(block.successors) != 1 or self.counters.are_split:
            return False
        header = block.successors[0]
        if len(header.predecessors) < 2:
            return False
        forest = self.function.graph().cycles()
        cycle = forest.innermost[header.number]
        if (
            cycle is None
            or forest.contains(cycle, block.number)
            or cycle.last_descendant - cycle.number > _MOST_INNER_LOOPS
        ):
            return False
        if header.number not in self._wanted:
            self._wanted[header.number] = self._units_read(cycle)
        for unit, number in loads.writes.items():
            if number > loads.finished and unit in self._wanted[header.number]:
                return True
        return False

    def _units_read(self, cycle: Cycle) -> set[int]:
        read: set[int] = set()
        loaded: set[int] = set()
        uses_counter = False
        for number in self.function.graph().cycles().nodes(cycle):
            for instruction in self.function.blocks[number].instructions():
                is_access = unit_of(instruction) & Unit.VECTOR_MEMORY != 0
                if is_access and (instruction.has(Trait.LOADS) or self.counters.stores == LOADS):
                    uses_counter = True
                for operand in instruction.operands:
                    register = operand.register
                    if register.number < FIRST_VGPR or (operand.flags & Role.DEF and not is_access):
                        continue
                    for unit in range(register.number, register.number + register.width):
                        (loaded if operand.flags & Role.DEF else read).add(unit)
                        if unit in loaded and unit in read:
                            return set()
        return read if uses_counter else set()
