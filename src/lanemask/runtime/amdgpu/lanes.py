"""Sets of waves and of lanes. Each is an integer with a bit for every member, and gives arrays only on request."""

from __future__ import annotations

from typing import Final

import numpy as np
from numpy.typing import DTypeLike

from lanemask.runtime.floats import Array
from lanemask.runtime.lazy import lazy

_BYTE: Final = np.dtype(np.uint8)
_BOOL: Final = np.dtype(bool)


def lanes_of(mask: Array) -> Array:
    """A lane mask, which has a row of words for each wave, as booleans."""
    return np.unpackbits(np.frombuffer(mask.tobytes(), _BYTE), None, None, "little").view(_BOOL).reshape(len(mask), -1)


def mask_of(flags: Array, dtype: DTypeLike = np.uint32) -> Array:
    """Booleans for every lane, as a column for each word of the lane mask."""
    return np.packbits(flags, None, "little").reshape(len(flags), -1).view(dtype)


def _flags(members: int, count: int) -> Array:
    packed = members.to_bytes(max(members.bit_length(), count) // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(packed, _BYTE), None, None, "little").view(_BOOL)


def _as_set(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def wave_set(waves: Array) -> int:
    return _as_set(np.bincount(waves))


def in_wave_set(members: int, waves: Array) -> Array:
    """Whether each of these waves, which ascend, is in the set."""
    return np.asarray(_flags(members, int(waves[-1]))[waves])


class Rows:
    """Some waves, as the rows of an array."""

    def __init__(self, members: int, wave_size: int) -> None:
        flags = _flags(members, 0)
        self.members = members
        self.waves = flags.nonzero()[0]
        self.wave_size = wave_size
        self.lane_set = _as_set(flags.repeat(wave_size))

    def flags(self, lanes: int) -> Array:
        """A set of lanes as booleans."""
        count = (int(self.waves[-1]) + 1) * self.wave_size
        flags = _flags(lanes & self.lane_set, count)[:count].reshape(-1, self.wave_size)
        return flags if len(flags) == len(self.waves) else flags.take(self.waves, 0)

    def lanes_in(self, mask: list[Array]) -> int:
        """The set that a lane mask names, which has a column for each of its words."""
        if len(mask) == 1 and len(mask[0]) == self.members.bit_length():
            return int.from_bytes(mask[0].tobytes(), "little")
        words = np.zeros((len(mask), self.members.bit_length()), np.uint32)
        for row, column in zip(words, mask, strict=True):
            row[self.waves] = column.ravel()
        return int.from_bytes(words.tobytes("F"), "little")


class Lanes:
    """The lanes that an instruction works on. Memory sees only these, packed in order into one dimension."""

    def __init__(self, rows: Rows, members: int) -> None:
        self.rows = rows
        self.members = members
        self.count = members.bit_count()
        self.are_all = members & rows.lane_set == rows.lane_set

    @lazy
    def active(self) -> Array:
        return self.rows.flags(self.members)

    @lazy
    def places(self) -> tuple[Array, ...]:
        """The row in the cohort and the lane of each."""
        return self.active.nonzero()

    @lazy
    def waves(self) -> Array:
        return self.rows.waves[self.places[0]]

    @lazy
    def work_items(self) -> Array:
        """A number for each, distinct among all waves."""
        numbers: Array = self.waves * self.rows.wave_size + self.places[1]
        return numbers

    def where(self, packed: Array) -> Lanes:
        """Those of them whose flag is set."""
        if packed.all():
            return self
        return Lanes(self.rows, _as_set(np.bincount(self.work_items[packed])))

    def spread(self, values: Array) -> Array:
        if values.shape == self.active.shape:
            return values
        spread = np.empty(self.active.shape, values.dtype)
        spread[...] = values
        return spread

    def pack(self, values: Array) -> Array:
        if values.size == 1:
            return values.repeat(self.count)
        if values.shape[1] == 1:
            return values.ravel()[self.places[0]]
        return self.spread(values).ravel() if self.are_all else self.spread(values).take(self._offsets)

    def unpack(self, packed: Array) -> Array:
        """The other lanes get zeros."""
        if self.are_all:
            return packed.reshape(self.active.shape)
        values = np.zeros(self.active.size, packed.dtype)
        values[self._offsets] = packed
        return values.reshape(self.active.shape)

    @lazy
    def _offsets(self) -> Array:
        return self.active.ravel().nonzero()[0]


WHOLE_WAVE: Final = Lanes(Rows(1, 1), -1)  # scalar instructions ignore `exec`
