"""Data-parallel primitives: the lane from which each lane takes its first source."""

from typing import Final

import numpy as np

from lanemask.amdgpu.isa.opcodes import Extension
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes
from lanemask.runtime.amdgpu.layers import if_any
from lanemask.runtime.amdgpu.operands import Reader, Shadowed, Writer
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.floats import Array

_FETCH_INACTIVE_8: Final = 0xEA  # DPP8's `fi` operand is the code that stands in src0


def dpp_sources(control: int, lane: Array) -> Array | None:
    """Each lane's source, or -1 if it has none. None if the control is not modelled."""
    row, column, amount, count = lane & ~15, lane & 15, control & 15, len(lane)
    if control <= 0xFF:
        return lane & ~3 | control >> 2 * (lane & 3) & 3
    by_amount = {
        0x10: np.where(column + amount < 16, lane + amount, -1),  # row_shl
        0x11: np.where(column >= amount, lane - amount, -1),  # row_shr
        0x12: row | column - amount & 15,  # row_ror
        0x15: row | amount,  # row_share, row_newbcast
        0x16: lane ^ amount,  # row_xmask
    }
    fixed = {
        0x130: np.where(lane + 1 < count, lane + 1, -1),  # wave_shl
        0x134: (lane + 1) % count,  # wave_rol
        0x138: lane - 1,  # wave_shr
        0x13C: (lane - 1) % count,  # wave_ror
        0x140: lane ^ 15,  # row_mirror
        0x141: lane ^ 7,  # row_half_mirror
        0x142: row - 1,  # row_bcast:15
        0x143: (lane & 32) - 1,  # row_bcast:31
    }
    return fixed.get(control, by_amount.get(control >> 4))


def has_dpp_control(control: int, generation: int) -> bool:
    """gfx10 dropped what crosses rows, and added row_xmask."""
    crosses_rows = control >> 4 == 0x13 or control in (0x142, 0x143)
    return control >> 4 != 0x16 if generation < 10 else not crosses_rows


class Dpp:
    def __init__(self, site: Site) -> None:
        lane = np.arange(site.machine.wave_size)
        if site.opcode.extension == Extension.DPP8:
            self._sources = lane & ~7 | site.field("dpp8") >> 3 * (lane & 7) & 7
            self._in_range = self._in_masks = np.ones(len(lane), bool)
            self._fetches_inactive = site.field("fi") in (1, _FETCH_INACTIVE_8)
            self._reads_zero = True
        else:
            control = site.field("dpp_ctrl")
            sources = dpp_sources(control, lane)
            if sources is None or not has_dpp_control(control, site.machine.target.generation):
                raise site.unmodelled(f"DPP control {control:#x}")
            self._sources, self._in_range = sources, sources >= 0
            self._in_masks = site.field("row_mask") >> (lane >> 4) & site.field("bank_mask") >> (lane >> 2 & 3) & 1 == 1
            self._fetches_inactive = bool(site.field("fi"))
            self._reads_zero = bool(site.field("bound_ctrl"))

    def reader(self, read: Reader) -> Reader:
        def read_moved(cohort: Cohort, lanes: Lanes) -> Shadowed:
            bits, undefined = read(cohort, WHOLE_WAVE)
            valid = self._has_source(lanes)
            if undefined is not None:
                undefined = if_any(lanes.spread(undefined).take(self._sources, axis=1) * (valid & lanes.active))
            return lanes.spread(bits).take(self._sources, axis=1) * valid, undefined

        return read_moved

    def writer(self, write: Writer, read_old: Reader) -> Writer:
        """The lanes that are masked off, or have no source and may not read zero, get the old value."""

        def write_enabled(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
            enabled = self._enabled(lanes)
            old, old_undefined = read_old(cohort, lanes)
            if undefined is not None or old_undefined is not None:
                shadows = (np.uint32(0) if shadow is None else shadow for shadow in (undefined, old_undefined))
                undefined = if_any(np.where(np.atleast_2d(enabled), *shadows))
            write(cohort, lanes, np.where(enabled, bits, old), undefined)

        return write_enabled

    def flag_writer(self, write: Writer) -> Writer:
        """There the same lanes get zeros."""

        def write_enabled(cohort: Cohort, lanes: Lanes, flags: Array, undefined: Array | None) -> None:
            enabled = self._enabled(lanes)
            write(cohort, lanes, flags & enabled, None if undefined is None else if_any(undefined & enabled))

        return write_enabled

    def _enabled(self, lanes: Lanes) -> Array:
        return self._in_masks if self._reads_zero else self._in_masks & self._has_source(lanes)

    def _has_source(self, lanes: Lanes) -> Array:
        return self._in_range if self._fetches_inactive else self._in_range & lanes.active.take(self._sources, axis=1)


def dpp_of(site: Site) -> Dpp | None:
    return Dpp(site) if site.opcode.extension in (Extension.DPP, Extension.DPP8) else None
