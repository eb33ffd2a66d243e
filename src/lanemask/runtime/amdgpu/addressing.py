"""Where each kind of vector memory instruction finds its bytes."""

from collections.abc import Callable

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Addressing, Fact, Unit
from lanemask.amdgpu.isa.processors import Feature
from lanemask.mir.model import Operand
from lanemask.runtime.amdgpu.buffers import buffer_reader
from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.layers import ALL_BITS, ZERO
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.spaces import EVERY_LANE, GlobalPart, Part, PrivatePart, SharedPart
from lanemask.runtime.amdgpu.watching import tell, verb_of
from lanemask.runtime.amdgpu.waves import Cohort, forbid_in_waves
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW

# Called only when some lane is active. A lane in none of the parts loads zeros and stores nothing.
Locator = Callable[[Cohort, Lanes], list[Part]]
Term = Callable[[Cohort, Lanes], Array]


def locator(site: Site) -> Locator:
    binders = {Unit.DS: _lds, Unit.GLOBAL: _global, Unit.FLAT: _flat, Unit.SCRATCH: _scratch, Unit.MUBUF: _buffer}
    locate, watcher = binders[site.opcode.unit](site), site.machine.dispatch.watcher
    if watcher is None:
        return locate

    def locate_and_tell(cohort: Cohort, lanes: Lanes) -> list[Part]:
        parts = locate(cohort, lanes)
        tell(watcher, parts, verb_of(site))
        return parts

    return locate_and_tell


def _term(site: Site, operand: Operand | None, size: int = 32) -> Term:
    if operand is None:
        return lambda cohort, lanes: ZERO.bits
    return site.defined_reader(operand, size, "an address")


def _lane_term(site: Site) -> Term:
    offsets = 4 * np.arange(site.machine.wave_size, dtype=np.uint32)[None]
    return lambda cohort, lanes: offsets


def _lds(site: Site) -> Locator:
    machine, size = site.machine, site.opcode.access_bytes
    stride = size * (64 if "ST64" in site.opcode.base else 1)
    offsets = [stride * site.field(f"offset{i}") for i in (0, 1)] if "offset1" in site else [site.field("offset")]
    if site.field("gds"):
        raise site.unmodelled("gds")
    base = _term(site, site["addr"]) if "addr" in site else _m0_and_lane(site)

    def locate(cohort: Cohort, lanes: Lanes) -> list[Part]:
        machine.attendance.note_lds_use(cohort, lanes, site.address)
        address = lanes.pack(base(cohort, lanes))
        return [SharedPart(machine, lanes, EVERY_LANE, address + at, size, i * size) for i, at in enumerate(offsets)]

    return locate


def _m0_and_lane(site: Site) -> Term:
    m0, lane = _term(site, registers.M0.use()), _lane_term(site)
    return lambda cohort, lanes: (m0(cohort, lanes) & 0xFFFF) + lane(cohort, lanes)


def _global(site: Site) -> Locator:
    machine = site.machine
    size = site.opcode.access_bytes
    offset = np.uint64(site.field("offset") % (1 << 64))
    base = _term(site, site.first("saddr"), 64)
    index = _term(site, site["vaddr"], 32 if "saddr" in site else 64) if "vaddr" in site else _lane_term(site)

    def locate(cohort: Cohort, lanes: Lanes) -> list[Part]:
        address = lanes.pack(base(cohort, lanes) + offset + index(cohort, lanes))
        return [GlobalPart(machine, lanes, EVERY_LANE, address, size)]

    return locate


def _flat(site: Site) -> Locator:
    """The address register alone chooses the aperture, whatever the offset."""
    machine = site.machine
    size = site.opcode.access_bytes
    offset = np.uint64(site.field("offset") % (1 << 64))
    pointer, flat_scratch = _term(site, site["vaddr"], 64), _flat_scratch(site)

    def locate(cohort: Cohort, lanes: Lanes) -> list[Part]:
        base = lanes.pack(pointer(cohort, lanes))
        address, window = base + offset, base >> 32
        is_shared, is_private = window == SHARED_WINDOW >> 32, window == PRIVATE_WINDOW >> 32
        parts: list[Part] = []
        if len(which := np.flatnonzero(~(is_shared | is_private))):
            parts.append(GlobalPart(machine, lanes, which, address[which], size))
        if len(which := np.flatnonzero(is_shared)):
            machine.attendance.note_lds_use(cohort, lanes.where(is_shared), site.address)
            parts.append(SharedPart(machine, lanes, which, address[which].astype(np.uint32), size))
        if len(which := np.flatnonzero(is_private)):
            in_scratch = address.astype(np.uint32) + lanes.pack(flat_scratch(cohort, lanes))
            parts.append(PrivatePart(machine, lanes, which, in_scratch[which], size))
        return parts

    return locate


def _scratch(site: Site) -> Locator:
    machine = site.machine
    size = site.opcode.access_bytes
    offset = site.field("offset") & ALL_BITS
    terms = [_flat_scratch(site), _term(site, site.first("saddr")), _term(site, site.first("vaddr"))]
    generation = machine.target.generation
    drops_carry = generation == 11 and "saddr" in site and "vaddr" in site

    def locate(cohort: Cohort, lanes: Lanes) -> list[Part]:
        start, scalar, vector = [term(cohort, lanes) for term in terms]
        if generation < 12 and (scalar | vector).max() >> 31:
            cause = "a scratch address register is negative, which only gfx12 allows"
            forbid_in_waves((scalar | vector) >> 31 & lanes.active, cause)
        if drops_carry:
            cause = "gfx11 loses the carry from the low two bits of a scratch address that has two registers"
            forbid_in_waves((vector & 3) + (scalar + offset & 3) >> 2 & lanes.active, cause)
        return [PrivatePart(machine, lanes, EVERY_LANE, lanes.pack(start + offset + scalar + vector), size)]

    return locate


def _flat_scratch(site: Site) -> Term:
    """Where flat_scratch points, in each lane's own bytes."""
    machine = site.machine
    if machine.target.has(Feature.ARCHITECTED_SCRATCH):  # only the hardware can write it
        return _term(site, None)
    base = site.defined_reader(registers.FLAT_SCRATCH.use(), 64, "an address: flat_scratch was never set up")
    return lambda cohort, lanes: machine.lane_offset(machine.past_own_scratch(cohort, base(cohort, lanes)), lanes)


def _buffer(site: Site) -> Locator:
    machine, size, immediate = site.machine, site.opcode.access_bytes, site.field("offset")
    descriptor = buffer_reader(site, site["srsrc"])
    scalar_offset = _term(site, site["soffset"])
    has_index = site.opcode.addressing & Addressing.INDEX
    has_offset = site.opcode.addressing & Addressing.OFFSET
    vaddr = _term(site, site.first("vaddr"), 64 if has_index and has_offset else 32)

    def locate(cohort: Cohort, lanes: Lanes) -> list[Part]:
        buffer = descriptor(cohort)
        scalar = scalar_offset(cohort, lanes)
        vector = vaddr(cohort, lanes)
        index = vector.astype(np.uint32) if has_index else None
        offset = (vector >> 32).astype(np.uint32) if has_index and has_offset else vector if has_offset else ZERO.bits
        if buffer.is_scratch and not has_index:
            start = buffer.frame(scalar, lanes) + immediate
            return [PrivatePart(machine, lanes, EVERY_LANE, start + lanes.pack(offset) if has_offset else start, size)]
        offset = (offset + immediate).astype(np.uint64)
        record = buffer.base if index is None else buffer.base + index.astype(np.uint64) * buffer.stride
        address = lanes.pack(record + scalar + offset)
        if lanes.pack(buffer.holds(index, offset + size, scalar)).all():
            return [GlobalPart(machine, lanes, EVERY_LANE, address, size)]
        buffer.forbid_negative(offset, scalar, lanes, size, verb_of(site))
        piece = size if site.opcode.has(Fact.ATOMIC) else min(size, 4)  # the words of a wide access are checked apart
        parts: list[Part] = []
        for start_byte in range(0, size, piece):
            which = np.flatnonzero(lanes.pack(buffer.holds(index, offset + start_byte + piece, scalar)))
            if len(which):
                parts.append(GlobalPart(machine, lanes, which, address[which] + start_byte, piece, start_byte))
        return parts

    return locate
