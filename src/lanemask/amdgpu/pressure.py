"""An estimate of how many registers SSA code needs at each instruction, and of how many it may take.

The blocks are laid end to end in reverse postorder. A value lives from its definition to its last use, or to the end of
a cycle that uses it and does not define it. Linear, where exact liveness is not. AGPRs do not count.
"""

from typing import Final

from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.occupancy import (
    requested_waves,
    scalar_register_limit,
    vector_register_limit,
    vgprs_for_waves,
    waves_for_lds,
    waves_for_vgprs,
)
from lanemask.amdgpu.target import subtarget_of
from lanemask.mir.model import Block, Function, Register, Role
from lanemask.mir.opcodes import PHI

_HEADROOM: Final = 16  # VGPRs that are worth a step of occupancy, since loads in flight hide latency as waves do
_VECTOR_MARGIN: Final = 6  # for the gaps between tuples
_SCALAR_MARGIN: Final = 28  # and for the reserved SGPRs and saved lane masks
_CALLER_SAVED_VECTORS: Final = 40
_CALLER_SAVED_SCALARS: Final = 26


class Pressure:
    """Numbers the instructions of `blocks`. `vector` and `scalar` count what is live after each, by that number."""

    def __init__(self, function: Function) -> None:
        self.function = function
        graph = function.graph()
        self.blocks = [function.blocks[number] for number in reversed(graph.search.postorder)]
        self.block_ends = [0] * len(function.blocks)
        self._forest: Final = graph.cycles()
        self._cycle_ends = [0] * len(self._forest.cycles)
        count = self._number()
        self.vector = [0] * (count + 1)
        self.scalar = [0] * (count + 1)
        self._count_lives()
        self.peak = max(self.vector)
        self.vector_budget = _vector_budget(function, self.peak)
        limit = vector_register_limit(subtarget_of(function), function.source) - _VECTOR_MARGIN
        self.overdraft = min(limit - self.vector_budget, _VECTOR_MARGIN)  # risks a wave, but never a spill
        self.harmless_peak = _vector_budget(function, 0)  # up to this, registers cost no occupancy
        self.scalar_budget = _scalar_budget(function)

    def _number(self) -> int:
        count = 0
        for block in self.blocks:
            instruction = block.first
            while instruction is not None:
                instruction.number = count
                count += 1
                instruction = instruction.next
            self.block_ends[block.number] = count
            cycle = self._forest.innermost[block.number]
            if cycle is not None:
                self._cycle_ends[cycle.number] = count
        for inner in reversed(self._forest.cycles):
            if inner.parent is not None:
                outer = inner.parent.number
                self._cycle_ends[outer] = max(self._cycle_ends[outer], self._cycle_ends[inner.number])
        return count

    def _count_lives(self) -> None:
        """Backward, so that a value's end is known at its definition."""
        ends = self._ends_at_phis()
        for block in reversed(self.blocks):
            is_in_cycle = self._forest.innermost[block.number] is not None
            instruction = block.last
            while instruction is not None:
                for operand in instruction.operands:
                    register = operand.register
                    if not register.is_virtual or register.definition is None:
                        continue
                    end = instruction.number
                    if operand.flags & Role.DEF:
                        self._count_life(register, end, ends[register.number])
                    elif instruction.opcode is not PHI:
                        if is_in_cycle and register.definition.block is not block:
                            end = max(end, self._cycle_end(block, register.definition.block))
                        if end > ends[register.number]:
                            ends[register.number] = end
                instruction = instruction.previous
        _accumulate(self.vector)
        _accumulate(self.scalar)

    def _count_life(self, register: Register, start: int, end: int) -> None:
        if end > start and register.register_class.bank != Bank.AGPR:
            changes = self.scalar if is_scalar(register) else self.vector
            changes[start] += register.register_class.width
            changes[end] -= register.register_class.width

    def _ends_at_phis(self) -> list[int]:
        """For each register, how far phis alone keep it alive."""
        ends = [0] * len(self.function.registers)
        for block in self.blocks:
            for phi in block.phis():
                for index in range(1, len(phi.operands), 2):
                    register, source = phi.operands[index].register, phi.block_of_use(index)
                    if register.definition is not None:
                        end = max(self.block_ends[source.number], self._cycle_end(source, register.definition.block))
                        ends[register.number] = max(ends[register.number], end)
        return ends

    def _cycle_end(self, block: Block, home: Block) -> int:
        """Of the outermost cycle around `block` that `home` is not in; 0 if there is none."""
        cycle = self._forest.outermost_without(block.number, home.number)
        return 0 if cycle is None else self._cycle_ends[cycle.number]


def _accumulate(changes: list[int]) -> None:
    total = 0
    for number, change in enumerate(changes):
        total += change
        changes[number] = total


def is_scalar(register: Register) -> bool:
    return register.register_class.bank == Bank.SGPR


def _vector_budget(function: Function, peak: int) -> int:
    """All that the occupancy leaves, which the function's own peak and its LDS have decided."""
    target, info = subtarget_of(function), info_of(function)
    if info.is_entry:
        waves = min(
            waves_for_vgprs(target, peak + max(_HEADROOM, peak // 4)),
            waves_for_lds(target, function.source, info.lds_size),
        )
        budget = vgprs_for_waves(target, max(min(waves, requested_waves(target, function.source)[1]), 1))
    else:
        budget = max(peak, _CALLER_SAVED_VECTORS)
    return min(budget, vector_register_limit(target, function.source)) - _VECTOR_MARGIN


def _scalar_budget(function: Function) -> int:
    limit = scalar_register_limit(subtarget_of(function), function.source) - _SCALAR_MARGIN
    return limit if info_of(function).is_entry else min(limit, _CALLER_SAVED_SCALARS)
