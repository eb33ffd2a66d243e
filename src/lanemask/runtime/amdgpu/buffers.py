"""Buffer descriptors, and each generation's rules for what is out of their range."""

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from lanemask.mir.model import Operand
from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.layers import ALL_BITS, Value
from lanemask.runtime.amdgpu.machine import SCRATCH_BASE, Machine
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves
from lanemask.runtime.bits import join
from lanemask.runtime.floats import Array

_SWIZZLES: Final = 1 << 31  # in word 1. Until gfx11 the bit below it only swizzles the cache
_ADDS_LANE: Final = 1 << 23  # in word 3
_CHECK_INDEX_AND_OFFSET, _CHECK_INDEX, _CHECK_NOTHING, _CHECK_RAW = range(4)
_TRITONS_RANGE: Final = (1 << 31) - 2
_NEGATIVE: Final = 3 << 30  # and above. The offset that stands for a masked lane is 2**31


def scratch_descriptor(wave_size: int) -> list[int]:
    """The words of the private segment buffer, before a wave adds its offset."""
    index_stride = wave_size.bit_length() - 4
    return [SCRATCH_BASE & ALL_BITS, SCRATCH_BASE >> 32 | _SWIZZLES, ALL_BITS, _ADDS_LANE | index_stride << 21]


class Extent:
    """The memory that the four words of a descriptor cover."""

    def __init__(self, generation: int, words: Sequence[Array]) -> None:
        low, high, self.records, flags = words
        self.base = join(low, high & 0xFFFF)
        self.stride = high >> 16 & 0x3FFF
        self.swizzles = high >> (30 if generation >= 11 else 31) != 0
        self.adds_lane = flags & _ADDS_LANE != 0
        self._range_check = flags >> 28 & 3
        self._generation = generation

    def holds(self, index: Array | None, end: Array, scalar_offset: Array) -> Array:
        """Whether an access that ends at this offset is in range. gfx9 goes by the instruction, not the descriptor."""
        has_record: Array = (0 if index is None else index) < self.records
        has_bytes: Array = end + scalar_offset <= self.records
        if self._generation < 10:
            return np.where((self.stride != 0) & (index is not None), has_record, has_bytes)
        checks: dict[int, Array] = {
            _CHECK_INDEX_AND_OFFSET: has_record & (end <= self.stride),
            _CHECK_INDEX: has_record,
            _CHECK_NOTHING: self.records != 0,
            _CHECK_RAW: has_bytes,
        }
        if self._range_check.min() == self._range_check.max():
            return checks[int(self._range_check.flat[0])]
        return np.choose(self._range_check, [checks[kind] for kind in range(4)])


class Buffer(Extent):
    """A buffer descriptor, with a row for each wave. Decoding is slow, and spills use one descriptor over and over."""

    def __init__(self, machine: Machine, cohort: Cohort, words: list[Value]) -> None:
        self.source = words
        for word in words:
            forbid_in_waves(word.undefined, "an uninitialised value decides an address: it is in the buffer descriptor")
        super().__init__(machine.target.generation, [word.bits for word in words])
        swizzles, adds_lane, flags = self.swizzles, self.adds_lane, words[3].bits
        self.is_scratch = bool((swizzles & adds_lane & (8 << (flags >> 21 & 3) == machine.wave_size)).all())
        if not self.is_scratch and (swizzles | adds_lane).any():
            raise WaveFault("the emulator does not model swizzled buffers other than a wave's scratch")
        self._machine = machine
        self._past_scratch = machine.past_own_scratch(cohort, self.base)
        self._last_frame: tuple[Array, Lanes, Array] | None = None

    def forbid_negative(self, offset: Array, scalar_offset: Array, lanes: Lanes, size: int, verb: str) -> None:
        """Triton reaches a whole tensor through such a buffer, whose range check would hide an access before it."""
        is_negative = (self.records == _TRITONS_RANGE) & (offset >= _NEGATIVE) & lanes.active
        if is_negative.any():
            addresses = np.broadcast_to(self.base + scalar_offset + offset, is_negative.shape)
            cause = self._machine.memory.trespass(int(addresses[is_negative][0]) - (1 << 32), size, verb)
            dropped = f"the hardware drops this {verb}, since its offset from the buffer's base is negative"
            forbid_in_waves(is_negative, cause or dropped)

    def frame(self, scalar_offset: Array, lanes: Lanes) -> Array:
        """Where a scalar offset into the wave's scratch points, in each active lane's own bytes."""
        known = self._last_frame
        if known is None or known[0] is not scalar_offset or known[1] is not lanes:
            start = lanes.pack(self._machine.lane_offset(self._past_scratch + scalar_offset, lanes))
            known = self._last_frame = scalar_offset, lanes, start
        return known[2]


def buffer_reader(site: Site, operand: Operand) -> Callable[[Cohort], Buffer]:
    machine, units = site.machine, site.used(operand)

    def read(cohort: Cohort) -> Buffer:
        words, known = [cohort[unit] for unit in units], cohort.last_buffer
        if not isinstance(known, Buffer) or known.source != words:
            known = cohort.last_buffer = Buffer(machine, cohort, words)
        return known

    return read
