"""Instructions that move data between lanes."""

from typing import Final

import numpy as np

from lanemask.amdgpu.isa.opcodes import Modifier
from lanemask.runtime.amdgpu.issue import issuer
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes
from lanemask.runtime.amdgpu.layers import ALL_BITS, ZERO, Value, if_any
from lanemask.runtime.amdgpu.operands import Reader, Shadowed, is_half, units_of
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.bits import join
from lanemask.runtime.floats import Array

_PERMUTE_LANES: Final = 32  # on gfx10 and gfx11, LDS permutes stay within each half of a wave64
_SWIZZLE_QUADS, _SWIZZLE_ROTATE, _SWIZZLE_FFT = 0x8000, 0xC000, 0xE000  # the first pattern of each mode


def _picked(values: Array, sources: Array) -> Array:
    """For each element of `sources`, that lane of the same wave."""
    if values.shape[1] == 1:
        return values
    if len(sources) == 1:
        return np.asarray(values.take(sources[0], axis=1))
    picked: Array = values[np.arange(len(values))[:, None], sources]
    return picked


def _bind_read_lane(site: Site) -> Action:
    read = site.reader(site["src0"])
    write = site.writer(site.instruction.operands[0])
    last = site.machine.wave_size - 1
    select = site.defined_reader(site["src1"], 32, "a lane") if "src1" in site else None

    def run(cohort: Cohort) -> None:
        lane = cohort.lanes().active.argmax(axis=1)[:, None] if select is None else select(cohort, WHOLE_WAVE) & last
        bits, undefined = read(cohort, WHOLE_WAVE)
        write(cohort, WHOLE_WAVE, _picked(bits, lane), None if undefined is None else if_any(_picked(undefined, lane)))

    return run


def _bind_write_lane(site: Site) -> Action:
    read = site.reader(site["src0"])
    select = site.defined_reader(site["src1"], 32, "a lane")
    unit = site.defined(site["vdst"])[0]
    old_unit = units_of(site.first("vdst_in") or site["vdst"])[0]
    numbers = np.arange(site.machine.wave_size)

    def run(cohort: Cohort) -> None:
        chosen, old = select(cohort, WHOLE_WAVE) % len(numbers) == numbers, cohort[old_unit]
        new = Value(*read(cohort, WHOLE_WAVE))
        undefined = if_any(np.where(chosen, new.undefined_bits, old.undefined_bits))
        cohort.put(unit, Value(np.where(chosen, new.bits, old.bits), undefined))

    return run


def _gathered(cohort: Cohort, lanes: Lanes, read: Reader, sources: Array, fallback: Value | None) -> Shadowed:
    """Each lane's source's value. If there is a `fallback`, it stands in for the lanes that are not active."""
    value = Value(*read(cohort, WHOLE_WAVE))
    bits, undefined = _picked(value.bits, sources), _picked(value.undefined_bits, sources)
    if fallback is not None and not lanes.are_all:
        is_active = _picked(lanes.active, sources)
        bits = np.where(is_active, bits, fallback.bits)
        undefined = np.where(is_active, undefined, fallback.undefined_bits)
    return bits, if_any(undefined * lanes.active)


def _bind_permute_rows(site: Site) -> Action:
    read, write = site.reader(site["src0"]), site.writer(site["vdst"])
    selectors = [site.defined_reader(site[name], 32, "a lane") for name in ("src1", "src2") if name in site]
    fetches_inactive, reads_zero = (site.field(f"src{index}_modifiers") & Modifier.OP_SEL for index in (0, 1))
    lane = np.arange(site.machine.wave_size, dtype=np.uint32)
    old_unit = units_of(site["vdst_in"])[0]
    row = lane & ~np.uint32(15) ^ (16 if "X16" in site.opcode.base else 0)

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        words = [select(cohort, lanes) for select in selectors]  # each lane's own, or a table of 16
        sources = row | (words[0] if len(words) == 1 else join(*words) >> 4 * (lane & 15)) & 15
        fallback = None if fetches_inactive else ZERO if reads_zero else cohort[old_unit]
        write(cohort, lanes, *_gathered(cohort, lanes, read, sources.astype(np.intp), fallback))

    return run


def _bind_permute_halves(site: Site) -> Action:
    """It does nothing in a wave of 32 lanes."""
    read = site.reader(site["src0"])
    write = site.writer(site["vdst"])
    sources = np.arange(64)[None] ^ 32

    def run(cohort: Cohort) -> None:
        if site.machine.wave_size == 64:
            write(cohort, cohort.lanes(), *_gathered(cohort, cohort.lanes(), read, sources, None))

    return run


def _bind_swap_rows(site: Site) -> Action:
    """The odd rows of the first register change places with the even rows of the second."""
    span = 16 if "16" in site.opcode.base else 32
    lane = np.arange(site.machine.wave_size)[None]
    readers = [site.reader(site[name]) for name in ("vdst_in", "src0")]
    writers = [site.writer(site[name]) for name in ("vdst", "vdst1")]

    def swapped(cohort: Cohort, lanes: Lanes, index: int) -> Shadowed:
        own, takes = Value(*readers[index](cohort, lanes)), (lane & span == 0) == index
        fallback = None if site.field("fi") else ZERO if site.field("bound_ctrl") else own
        other = Value(*_gathered(cohort, lanes, readers[1 - index], lane ^ span, fallback))
        return np.where(takes, other.bits, own.bits), if_any(np.where(takes, other.undefined_bits, own.undefined_bits))

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        for write, value in zip(writers, [swapped(cohort, lanes, index) for index in range(2)], strict=True):
            write(cohort, lanes, *value)

    return run


def swizzle_sources(pattern: int, lane: Array) -> Array:
    if pattern >= _SWIZZLE_FFT:
        mask = pattern & 31
        reversed_lane = sum((lane >> bit & 1) << 4 - bit for bit in range(5))
        return lane & (32 | mask) | reversed_lane >> mask.bit_count()
    if pattern >= _SWIZZLE_ROTATE:
        mask, amount = pattern & 31 | 32, (pattern >> 5 & 31) * (-1 if pattern & 0x400 else 1)
        rotated: Array = lane & mask | lane + amount & 31 & ~mask
        return rotated
    if pattern >= _SWIZZLE_QUADS:
        return lane & ~3 | pattern >> 2 * (lane & 3) & 3
    return lane & 32 | (lane & pattern | pattern >> 5) & 31 ^ pattern >> 10


def _bind_swizzle(site: Site) -> Action:
    read, write, issue = site.reader(site["addr"]), site.writer(site["vdst"]), issuer(site)
    sources = swizzle_sources(site.field("offset"), np.arange(site.machine.wave_size))[None]

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        write(cohort, lanes, *_gathered(cohort, lanes, read, sources, ZERO))
        issue(cohort)

    return run


def _bind_lds_permute(site: Site) -> Action:
    """A lane whose address is undefined gets an undefined value when it pulls. When it pushes, that is an error."""
    pulls = "BPERMUTE" in site.opcode.base
    offset = site.field("offset")
    wave_size = site.machine.wave_size
    read, write, issue = site.reader(site["data0"]), site.writer(site["vdst"]), issuer(site)
    address = site.reader(site["addr"])
    pushed_address = site.defined_reader(site["addr"], 32, "a lane")
    span = _PERMUTE_LANES if site.machine.target.generation in (10, 11) else wave_size
    first = np.arange(wave_size) // span * span
    inactive = None if "_FI_" in site.opcode.base else ZERO

    def partners(addresses: Array) -> Array:
        numbers: Array = first + (addresses + offset >> 2) % span
        return numbers

    def pull(cohort: Cohort, lanes: Lanes) -> Shadowed:
        addresses, unknown = address(cohort, lanes)
        value = Value(*_gathered(cohort, lanes, read, partners(addresses), inactive))
        if unknown is None:
            return value.bits, value.undefined
        return value.bits, if_any(value.undefined_bits | (unknown & 4 * span - 1 != 0) * np.uint32(ALL_BITS))

    def push(cohort: Cohort, lanes: Lanes) -> Shadowed:
        targets = lanes.pack(partners(pushed_address(cohort, lanes)))
        value = Value(*read(cohort, lanes))
        bits, undefined = np.zeros((2, *lanes.active.shape), np.uint32)
        bits[lanes.places[0], targets] = lanes.pack(value.bits)
        undefined[lanes.places[0], targets] = lanes.pack(value.undefined_bits)
        return bits, if_any(undefined)

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        write(cohort, lanes, *(pull if pulls else push)(cohort, lanes))
        issue(cohort)

    return run


def _bind_swap(site: Site) -> Action:
    operands = site["vdst"], site["src0"]
    readers = [site.half_reader(operand) if is_half(operand) else site.reader(operand) for operand in operands]
    writers = [site.half_writer(operand) if is_half(operand) else site.writer(operand) for operand in operands]

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        for write, value in zip(writers, [read(cohort, lanes) for read in reversed(readers)], strict=True):
            write(cohort, lanes, *value)

    return run


CROSS_LANE: Final[dict[str, Binder]] = {
    "V_READLANE_B32": _bind_read_lane,
    "V_READFIRSTLANE_B32": _bind_read_lane,
    "V_WRITELANE_B32": _bind_write_lane,
    **{f"V_PERMLANE{kind}_B32": _bind_permute_rows for kind in ("16", "X16", "16_VAR", "X16_VAR")},
    "V_PERMLANE64_B32": _bind_permute_halves,
    **{f"V_PERMLANE{span}_SWAP_B32": _bind_swap_rows for span in (16, 32)},
    "DS_SWIZZLE_B32": _bind_swizzle,
    "DS_BPERMUTE_B32": _bind_lds_permute,
    "DS_BPERMUTE_FI_B32": _bind_lds_permute,
    "DS_PERMUTE_B32": _bind_lds_permute,
    "V_SWAP_B32": _bind_swap,
    "V_SWAP_B16": _bind_swap,
}
