"""Binds memory instructions: moves data between registers and the places that `addressing` finds."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode, Unit
from lanemask.amdgpu.isa.processors import Feature
from lanemask.mir.opcodes import Trait
from lanemask.runtime import floats
from lanemask.runtime.amdgpu.addressing import Locator, locator
from lanemask.runtime.amdgpu.atomics import Combine, find_atomic, kind_of
from lanemask.runtime.amdgpu.barriers import LateStore
from lanemask.runtime.amdgpu.issue import issuer
from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.layers import if_any
from lanemask.runtime.amdgpu.operands import Shadowed, Writer, is_half, is_high_half, part_writer, units_of, word_reader
from lanemask.runtime.amdgpu.operations.model import float_mode
from lanemask.runtime.amdgpu.scalar_loads import bind_scalar_load
from lanemask.runtime.amdgpu.site import Action, Site
from lanemask.runtime.amdgpu.spaces import EVERY_LANE, Part, SharedPart
from lanemask.runtime.amdgpu.waits import Access
from lanemask.runtime.amdgpu.watching import tell
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.faults import forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import as_rows

_LDS_WORDS: Final = 0x3FFFC  # the bits of m0 that a load to LDS takes for an address
_APPENDS: Final = ("DS_APPEND", "DS_CONSUME")


def is_modelled_transfer(opcode: GcnOpcode) -> bool:
    if not opcode.unit & Unit.MEMORY or not opcode.access_bytes or "FORMAT" in opcode.base or "_TR_" in opcode.base:
        return False
    if opcode.unit == Unit.SMEM:
        return "_LOAD_" in opcode.base
    return not opcode.has(Fact.ATOMIC) or opcode.base in _APPENDS or bool(find_atomic(opcode.base, opcode.access_bytes))


def bind_transfer(site: Site) -> Action | None:
    opcode = site.opcode
    if not is_modelled_transfer(opcode):
        return None
    if opcode.unit == Unit.SMEM:
        return bind_scalar_load(site)
    if opcode.has(Fact.WRITES_LDS):
        return _bind_load_to_lds(site, locator(site))
    if opcode.base in _APPENDS:
        return _bind_append(site)
    if opcode.has(Fact.ATOMIC):
        atomic = find_atomic(opcode.base, opcode.access_bytes)
        return atomic and _bind_atomic(site, locator(site), *atomic)
    return _bind_store(site, locator(site)) if opcode.traits & Trait.STORES else _bind_load(site, locator(site))


def _data_size(site: Site) -> int:
    return site.opcode.access_bytes * (2 if "offset1" in site else 1)


def _result_writer(site: Site) -> Callable[[Cohort, Lanes, Array, Array | None], None]:
    """Takes a row of bytes for each active lane."""
    opcode, destination, size = site.opcode, site.instruction.operands[0], _data_size(site)
    if size >= 4:
        units = site.defined(destination)[: size // 4]

        def write_words(cohort: Cohort, lanes: Lanes, data: Array, undefined: Array | None) -> None:
            words = data.view(np.uint32)
            for index, unit in enumerate(units):
                shadow = None if undefined is None else if_any(lanes.unpack(undefined.view(np.uint32)[:, index]))
                cohort.put_lanes(unit, lanes, lanes.unpack(np.ascontiguousarray(words[:, index])), shadow)

        return write_words
    dtype, write = site.loaded_type, site.writer(destination)
    shift = 16 if opcode.has(Fact.HIGH_HALF) else 0
    if is_half(destination):
        write = site.half_writer(destination)
    elif opcode.has(Fact.KEEPS_HALF) and site.machine.target.has(Feature.SRAM_ECC):
        write = _spoiling_other_half(write, shift)
    elif opcode.has(Fact.KEEPS_HALF):
        write = part_writer(write, units_of(site.first("vdst_in", "vdata_in") or destination)[0], shift, 16)

    def write_extended(cohort: Cohort, lanes: Lanes, data: Array, undefined: Array | None) -> None:
        def extend(rows: Array) -> Array:
            return lanes.unpack(rows.view(dtype)[:, 0].astype(np.uint32))

        write(cohort, lanes, extend(data), None if undefined is None else extend(undefined))

    return write_extended


def _spoiling_other_half(write: Writer, shift: int) -> Writer:
    """With ECC on, a load can only write whole registers. Code that may run either way cannot count on a value."""
    other = np.full((1, 1), 0xFFFF0000 >> shift, np.uint32)

    def write_whole(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        write(cohort, lanes, bits << shift & ~other, other if undefined is None else undefined << shift | other)

    return write_whole


def _data_reader(site: Site) -> Callable[[Cohort, Lanes], Shadowed]:
    """Gives a row of bytes for each active lane."""
    names = ["data0", "data1"] if "data0" in site else ["vdata_in"] if "vdata_in" in site else ["vdata"]
    readers = [word_reader(unit) for name in names if name in site for unit in site.used(site[name])]
    size = site.opcode.access_bytes
    start = 2 if site.opcode.has(Fact.HIGH_HALF) or is_high_half(site[names[0]]) else 0

    def rows(lanes: Lanes, words: list[Array | None]) -> Array:
        table = np.zeros((lanes.count, len(words)), np.uint32)
        for index, word in enumerate(words):
            if word is not None:
                table[:, index] = lanes.pack(word)
        data = table.view(np.uint8)
        return data if size >= 4 else np.ascontiguousarray(data[:, start : start + size])

    def read(cohort: Cohort, lanes: Lanes) -> Shadowed:
        words = [read_word(cohort, lanes) for read_word in readers]
        is_defined = all(undefined is None for _, undefined in words)
        undefined = None if is_defined else if_any(rows(lanes, [undefined for _, undefined in words]))
        return rows(lanes, [bits for bits, _ in words]), undefined

    return read


def _load(site: Site, parts: list[Part], count: int, size: int) -> Shadowed:
    if len(parts) == 1 and len(parts[0].address) == count and parts[0].size == size:
        with parts[0] as whole:
            return whole.load(site)
    data, shadow = np.zeros((count, size), np.uint8), None
    for part in parts:
        with part:
            bits, undefined = part.load(site)
        data[part.which, part.columns] = bits
        if undefined is not None:
            shadow = np.zeros_like(data) if shadow is None else shadow
            shadow[part.which, part.columns] = undefined
    return data, shadow


def _bind_load(site: Site, locate: Locator) -> Action:
    machine = site.machine
    size = _data_size(site)
    write = _result_writer(site)
    issue = issuer(site)
    polls = bool(site.field("cpol"))

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        if lanes.count:
            write(cohort, lanes, *_load(site, locate(cohort, lanes), lanes.count, size))
        machine.polls += polls
        issue(cohort)

    return run


def _bind_load_to_lds(site: Site, locate: Locator) -> Action:
    """Each lane fills a word, or four, counted from `m0` plus the instruction's offset."""
    machine, size, issue = site.machine, site.opcode.access_bytes, issuer(site)
    m0 = site.defined_reader(registers.M0.use(), 32, "an address")
    offsets = np.arange(machine.wave_size)[None] * (4 if size <= 4 else 16) + site.field("offset")
    element = site.loaded_type

    def as_words(rows: Array) -> Array:
        return rows.view(element).astype(np.uint32).view(np.uint8)

    def run(cohort: Cohort) -> None:
        lanes, access = cohort.lanes(), issue(cohort)
        if not lanes.count:
            return
        machine.attendance.note_lds_use(cohort, lanes, site.address)
        data, undefined = _load(site, locate(cohort, lanes), lanes.count, size)
        address = lanes.pack((m0(cohort, lanes) & _LDS_WORDS) + offsets)
        part = SharedPart(machine, lanes, EVERY_LANE, address, max(size, 4))
        if machine.dispatch.watcher is not None:
            tell(machine.dispatch.watcher, [part], "store")
        with part:
            part.receive(access, as_words(data), None if undefined is None else as_words(undefined))
        _note_lds_store(site, cohort, access, part)

    return run


def _note_lds_store(site: Site, cohort: Cohort, access: Access, part: SharedPart) -> None:
    access.lds_stores.append(part.mark_stored)
    if waves := site.machine.barriers.signalled & cohort.members:
        site.machine.barriers.straddle(LateStore(site.address, waves, part.mark_stored))


def _share(part: Part, rows: Array) -> Array:
    is_whole = part.which is EVERY_LANE and part.size == rows.shape[1]
    return rows if is_whole else np.ascontiguousarray(rows[part.which, part.columns])


def _bind_store(site: Site, locate: Locator) -> Action:
    read, issue = _data_reader(site), issuer(site)

    def run(cohort: Cohort) -> None:
        lanes, access = cohort.lanes(), issue(cohort)
        if not lanes.count:
            return
        parts, (data, undefined) = locate(cohort, lanes), read(cohort, lanes)
        for part in parts:
            with part:
                part.store(_share(part, data), None if undefined is None else _share(part, undefined))
            if isinstance(part, SharedPart):
                _note_lds_store(site, cohort, access, part)

    return run


def _bind_atomic(site: Site, locate: Locator, combine: Combine, dtype: np.dtype[np.generic]) -> Action:
    machine = site.machine
    read = _data_reader(site)
    issue = issuer(site)
    is_paired = "offset1" in site
    write = _result_writer(site) if site.opcode.def_count else None
    adds_floats = combine is np.add and dtype == np.float32

    def update(part: Part, data: Array, mode: int) -> Shadowed:
        operands = (_share(part, data) if is_paired else data[part.which]).view(dtype).T
        forbid(part.address % part.size, f"an atomic access of {part.size} bytes is not aligned")
        if adds_floats and isinstance(part, SharedPart) and float_mode(mode, 4).flushes_outputs:
            return part.update(dtype, lambda old, at: floats.flush(floats.flush(old) + floats.flush(operands[0, at])))
        return part.update(dtype, lambda old, at: combine(old, *operands[:, at]), kind_of(combine))

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        if lanes.count:
            parts, (data, undefined) = locate(cohort, lanes), read(cohort, lanes)
            found = np.zeros((lanes.count, _data_size(site)), np.uint8)
            shadow = np.zeros_like(found)
            for part in parts:
                with part:
                    forbid(None if undefined is None else undefined[part.which], "an atomic's operand is uninitialised")
                    old, garbage = update(part, data, cohort.mode)
                found[part.which, part.columns] = as_rows(old)
                if garbage is not None:
                    shadow[part.which, part.columns] = garbage
            if write is not None:
                write(cohort, lanes, found, if_any(shadow))
        machine.polls += 1
        issue(cohort)

    return run


def _bind_append(site: Site) -> Action:
    """Each wave adds its number of active lanes to the word at `m0`, or subtracts it, and all of them see the old."""
    machine, write, issue = site.machine, site.writer(site["vdst"]), issuer(site)
    m0 = site.defined_reader(registers.M0.use(), 32, "an address")
    offset = site.field("offset")
    combine = np.add if site.opcode.base == "DS_APPEND" else np.subtract
    if site.field("gds"):
        raise site.unmodelled("gds")

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        if lanes.count:
            machine.attendance.note_lds_use(cohort, lanes, site.address)
            rows, firsts, counts = np.unique(lanes.places[0], return_index=True, return_counts=True)
            part = SharedPart(machine, lanes, firsts, lanes.pack(m0(cohort, lanes) & 0xFFFF)[firsts] + offset, 4)
            found = np.zeros((len(cohort.waves), 1), np.uint32)
            with part:
                found[rows, 0], garbage = part.update(
                    np.uint32, lambda old, at: combine(old, counts[at].astype(np.uint32))
                )
                forbid(garbage, "atomic update of uninitialised shared memory")
            write(cohort, lanes, found, None)
        issue(cohort)

    return run
