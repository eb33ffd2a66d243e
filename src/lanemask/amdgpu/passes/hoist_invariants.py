"""`early-machinelicm`: moves out of a loop what selection materialised in it, such as constants and addresses.

    bb.1:                               %1 = V_MOV_B32 0
      %1 = V_MOV_B32 0          =>    bb.1:
      DS_WRITE_B32 %0, %1               DS_WRITE_B32 %0, %1

Needs SSA. Every lane that runs a loop ran the block before it, so a vector instruction may go there. A hoisted value
lives through the whole loop, so hoisting ends at the register budget, and leaves loops with calls alone. Inner loops
go first, and an instruction is looked at once for each loop that it leaves.
"""

from typing import Final

from lanemask.amdgpu.isa.registers import SCC
from lanemask.amdgpu.pressure import Pressure, is_scalar
from lanemask.core.cycles import Cycle
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import Mobility, may_be_read
from lanemask.mir.model import Block, Function, Instruction, Role
from lanemask.mir.opcodes import Trait

_STAYS: Final = Trait.LOADS | Trait.CONVERGENT | Trait.META | Trait.NOT_DUPLICABLE
_MOST_VECTORS: Final = 8  # for one loop: each saves one instruction, and a register in flight saves more


class _Hoisting:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.forest = function.graph().cycles()
        self.mobility = Mobility(function)
        self.pressure = Pressure(function)
        self.vector_peaks = [0] * len(self.forest.cycles)  # with what has been hoisted from the cycle
        self.scalar_peaks = [0] * len(self.forest.cycles)
        self.has_call = [False] * len(self.forest.cycles)

    def run(self) -> None:
        own_blocks: list[list[Block]] = [[] for _ in self.forest.cycles]
        for block in self.pressure.blocks:
            cycle = self.forest.innermost[block.number]
            if cycle is not None:
                own_blocks[cycle.number].append(block)
                self._measure(cycle.number, block)
        for cycle in reversed(self.forest.cycles):
            number = cycle.number
            preheader = self._preheader(cycle)
            if preheader is not None and not self.has_call[number]:
                self._hoist(cycle, own_blocks[number], preheader)
            if cycle.parent is not None:
                parent = cycle.parent.number
                self.vector_peaks[parent] = max(self.vector_peaks[parent], self.vector_peaks[number])
                self.scalar_peaks[parent] = max(self.scalar_peaks[parent], self.scalar_peaks[number])
                self.has_call[parent] = self.has_call[parent] or self.has_call[number]

    def _measure(self, cycle: int, block: Block) -> None:
        instruction = block.first
        while instruction is not None:
            self.vector_peaks[cycle] = max(self.vector_peaks[cycle], self.pressure.vector[instruction.number])
            self.scalar_peaks[cycle] = max(self.scalar_peaks[cycle], self.pressure.scalar[instruction.number])
            if instruction.has(Trait.CALL):
                self.has_call[cycle] = True
            instruction = instruction.next

    def _preheader(self, cycle: Cycle) -> Block | None:
        header = self.function.blocks[cycle.header]
        outside = [block for block in header.predecessors if not self.forest.contains(cycle, block.number)]
        if not cycle.is_reducible or len(outside) != 1:
            return None
        around = self.forest.innermost[outside[0].number]
        return outside[0] if around is cycle.parent else None

    def _hoist(self, cycle: Cycle, blocks: list[Block], preheader: Block) -> None:
        number = cycle.number
        place = preheader.first_terminator()
        last = preheader.last if place is None else place.previous
        may_clobber = last is None or not may_be_read(SCC, last)
        vector_limit = min(self.pressure.vector_budget, self.vector_peaks[number] + _MOST_VECTORS)
        for block in blocks:
            for instruction in block.instructions():
                if not self._is_invariant(cycle, instruction, may_clobber):
                    continue
                result = instruction.result
                peaks = self.scalar_peaks if is_scalar(result) else self.vector_peaks
                limit = self.pressure.scalar_budget if is_scalar(result) else vector_limit
                if peaks[number] + result.width <= limit:
                    peaks[number] += result.width
                    for operand in instruction.operands:
                        operand.register.clear_kill_flags()
                    instruction.move(preheader, place)

    def _is_invariant(self, cycle: Cycle, instruction: Instruction, may_clobber: bool) -> bool:
        if instruction.has(_STAYS):
            return False
        for operand in instruction.operands:
            register = operand.register
            if operand.flags & Role.DEF:
                if not register.is_virtual and (register is not SCC or not may_clobber):
                    return False
            elif register.definition is not None and self.forest.contains(cycle, register.definition.block.number):
                return False
        return self.mobility.is_computation(instruction) and self.mobility.leaves_no_flags(instruction)


def hoist_invariants(function: Function) -> None:
    if len(function.blocks) > 1 and function.graph().cycles().cycles:
        _Hoisting(function).run()


MACHINE_LICM: Final = MachinePass("early-machinelicm", hoist_invariants, needs=Form.SSA, optional=True)
