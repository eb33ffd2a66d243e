"""The cohorts in which waves at the same instruction execute together, and the faults that they meet."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from lanemask.amdgpu.isa.registers import EXEC_HI, EXEC_LO, UNIT_COUNT, WIDTHS, physical
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes, lanes_of, wave_set
from lanemask.runtime.amdgpu.layers import Layer, Pair, RegisterFile, Value
from lanemask.runtime.floats import Array

_EXEC: Final = EXEC_LO.number, EXEC_HI.number


class WaveFault(Exception):
    """A rule broken by row `row` of the running cohort, in one lane or, if that is None, as a whole.

    A wave that has ended is in no cohort, so `ended_wave` gives its number.
    """

    def __init__(self, cause: str, row: int = 0, lane: int | None = None, ended_wave: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.row = row
        self.lane = lane
        self.ended_wave = ended_wave


def forbid_in_waves(flags: Array | None, cause: str) -> None:
    """Blame the first wave, and lane if `flags` has lanes, where it is not zero."""
    if flags is not None and np.count_nonzero(flags):
        row, lane = np.argwhere(flags)[0].tolist()
        raise WaveFault(cause, row, lane if flags.shape[1] > 1 else None)


def virtual_unit(number: int) -> int:
    """The first unit of a virtual register."""
    return UNIT_COUNT + number * WIDTHS[-1]


def unit_name(unit: int) -> str:
    return physical(unit).name.replace("gpr", "") if unit < UNIT_COUNT else f"%{(unit - UNIT_COUNT) // WIDTHS[-1]}"


class Tally:
    """A count for every wave: `base`, which is shared and never changed in place, plus `extra`."""

    __slots__ = ("base", "extra")

    def __init__(self, base: Array, extra: int = 0) -> None:
        self.base = base
        self.extra = extra

    def copy(self) -> Tally:
        return Tally(self.base, self.extra)

    def of(self, waves: Array) -> Array:
        return self.base[waves] + self.extra

    def set(self, waves: Array, counts: Array) -> None:
        self.base = self.base.copy()
        self.base[waves] = counts - self.extra


class Cohort:
    """Waves with the same program counter and mode. `whole` is all their lanes."""

    def __init__(self, file: RegisterFile, whole: Lanes, pc: int, mode: int, issued: Tally, clock: Tally) -> None:
        self.file = file
        self.whole = whole
        self.waves = whole.rows.waves  # ascending
        self.members = whole.rows.members
        self.pc = pc
        self.mode = mode
        self.issued = issued  # instructions
        self.clock = clock  # instructions and stalls
        self.known: dict[int, Layer] = {}  # by unit, what these waves last read or wrote
        self.hazards: frozenset[Any] = frozenset()  # what any of these waves has begun that could become one
        self.last_buffer: object = None  # the descriptor that these waves decoded last
        self.enabled: Lanes | None = None  # `lanes()`, until `exec` changes
        self.last_mask: tuple[Array, Array] | None = None  # the lane mask that was used last, and as booleans

    def __getitem__(self, unit: int) -> Value:
        """A register in all lanes."""
        layer = self.layer(unit, self.whole)
        if layer.value is None:
            layer.value = Value(layer.bits, layer.undefined_in(self.whole))
        return layer.value

    def layer(self, unit: int, lanes: Lanes) -> Layer:
        """A register in at least these lanes."""
        layer = self.known.get(unit)
        if layer is None or not (layer.lanes.are_all or lanes.members & layer.lanes.members == lanes.members):
            layer = self.known[unit] = self.file.read(unit, self.whole if lanes.are_all else lanes, self.whole)
        return layer

    def put(self, unit: int, value: Value) -> None:
        self.put_lanes(unit, WHOLE_WAVE, value.bits, value.undefined)

    def put_lanes(
        self, unit: int, lanes: Lanes, bits: Array, undefined: Array | None, pair: Pair | None = None
    ) -> None:
        """Write these lanes of a register, and keep the others."""
        if lanes.are_all:
            lanes = self.whole
        elif not lanes.count:
            return
        layer = self.known[unit] = Layer(lanes, bits, undefined, 0, pair)
        stack = self.file.stacks[unit]
        if stack and stack[-1].lanes is lanes:
            stack[-1] = layer
        else:
            self.file.write(unit, layer)
        if unit in _EXEC:
            self.enabled = None

    def copy(self, moves: list[tuple[int, int]], lanes: Lanes) -> None:
        """To the first unit of each pair from the second, one after the other. None is `exec`."""
        if not lanes.count:
            return
        file, known, stacks, members = self.file, self.known, self.file.stacks, lanes.members
        for target, source in moves:
            olds, news = stacks[target], stacks[source]
            if olds and news:  # most inputs of phis bring what is there already
                old, new = olds[-1], news[-1]
                if (
                    old.bits is new.bits
                    and old.lanes.rows is new.lanes.rows
                    and old.clean & new.clean & members == members
                ):
                    continue
            found = known.get(source)
            new = found if found is not None and found.lanes is lanes else self.layer(source, lanes)
            if new.lanes is not lanes:
                undefined = None if new.clean & members == members else new.undefined
                new = Layer(lanes, new.bits, undefined, new.void & members, new.pair)
            known[target] = new
            file.write(target, new)

    def at(self, address: int) -> Cohort:
        """Itself, once it has gone there."""
        self.pc = address
        return self

    def lanes(self) -> Lanes:
        """Those that `exec` enables."""
        if self.enabled is None:
            mask = []
            for unit in _EXEC[: self.file.wave_size // 32]:
                layer = self.layer(unit, self.whole)
                if layer.clean != self.whole.members:
                    self._require_known_lanes()
                mask.append(layer.bits)
            self.enabled = self.file.masked(self.whole, mask)
        return self.enabled

    def _require_known_lanes(self) -> None:
        shadows = np.broadcast_arrays(*[self[unit].undefined_bits for unit in _EXEC[: self.file.wave_size // 32]])
        forbid_in_waves(lanes_of(np.hstack(shadows)), "an uninitialised value has decided whether this lane is in exec")

    def split(self, keys: Array) -> list[tuple[int, Cohort]]:
        """Each distinct key in a column, with the waves that have it."""
        column = keys[:, 0]
        distinct = sorted(set(column.tolist()))
        if len(distinct) == 1:
            return [(distinct[0], self)]
        parts, rest = [], self.members
        for key in distinct:
            waves = rest if key == distinct[-1] else wave_set(self.waves[column == key])
            part = Cohort(self.file, self.file.whole(waves), self.pc, self.mode, self.issued.copy(), self.clock.copy())
            part.hazards, rest = self.hazards, rest ^ waves
            parts.append((key, part))
        return parts

    def merge(self, others: list[Cohort]) -> Cohort:
        whole = self.file.whole(self.members + sum([other.members for other in others]))
        merged = Cohort(self.file, whole, self.pc, self.mode, self.issued, self.clock)
        merged.hazards = self.hazards.union(*[other.hazards for other in others])
        for other in others:
            merged.issued.set(other.waves, other.issued.of(other.waves))
            merged.clock.set(other.waves, other.clock.of(other.waves))
        return merged

    def row_of(self, members: int) -> int:
        """The row of the first wave in a set."""
        return int(self.waves.searchsorted((members & -members).bit_length() - 1))
