"""Connects an operation to an encoding's operands: their modifiers, halves, SDWA and DPP."""

from typing import Final

import numpy as np

from lanemask.amdgpu.isa.opcodes import Format, Modifier
from lanemask.mir.model import Operand
from lanemask.runtime.amdgpu.compute import computation
from lanemask.runtime.amdgpu.dpp import Dpp
from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.layers import ZERO, if_any
from lanemask.runtime.amdgpu.operands import (
    Reader,
    Shadowed,
    Writer,
    integer_type,
    is_high_half,
    pair_reader,
    part_reader,
    part_writer,
    units_of,
    word_reader,
)
from lanemask.runtime.amdgpu.operations.model import Compute, Operation, Port, Spread
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.floats import Array

_SDWA_PARTS: Final = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))  # shift and width
_SDWA_SIGN_EXTENDS: Final = 1
_SDWA_PRESERVES: Final = 2
_KEEP_HIGH_HALF_ON_GFX9: Final = ("V_MAC_F16", "V_MADAK_F16", "V_MADMK_F16")  # as do those that have `op_sel`


def modified(site: Site, operation: Operation) -> tuple[Compute, Spread]:
    """The operation with the instruction's `clamp` and `omod`."""
    result = operation.results[0]
    is_of_integers = not result.is_flag and not any(port.is_float for port in operation.sources)
    clamp = bool(site.field("clamp")) and (result.is_float or is_of_integers)
    if clamp and not result.is_float and operation.unbounded is None:
        raise site.unmodelled("clamp")
    compute = computation(operation, clamp, site.field("omod"), site.machine.dispatch.perturb)
    return compute, Spread.EVERYWHERE if clamp else operation.spread


def sized_reader(site: Site, operand: Operand, port: Port) -> Reader:
    if port.size < 64:
        read = site.reader(operand)
        return read if port.is_flag else part_reader(read, 0, 32, port.size)
    is_signed_literal = port.dtype.kind == "i" and operand.is_immediate and operand.value >> 31 == 1
    return part_reader(site.reader(operand), 0, 32, 64, True) if is_signed_literal else site.reader(operand, 64)


def moved(read: Reader, name: str, dpp: Dpp | None) -> Reader:
    return dpp.reader(read) if dpp is not None and name == "src0" else read


def source_reader(site: Site, name: str, port: Port, dpp: Dpp | None) -> Reader:
    operand = site[name]
    if port.is_flag:
        return site.mask_reader(operand)
    modifiers = site.field(f"{name}_modifiers")
    is_plain = not (modifiers or site.opcode.extension or name == "src2" or site.opcode.format == Format.VOP3P)
    if port.size == 32 and is_plain:
        return site.reader(operand)
    if port.size == 64:
        return signed_by(moved(sized_reader(site, operand, port), name, dpp), modifiers, 1 << 63)
    read = moved(site.reader(operand), name, dpp)
    if site.opcode.format == Format.VOP3P:
        return _dot_source(site, read, name, modifiers)
    is_high = bool(modifiers & Modifier.OP_SEL) or is_high_half(operand)
    if port.size == 16 and site.opcode.slots[site.opcode.indices[name]].tied_to == 0:
        is_high = is_high or _writes_high_half(site)
    if is_high and port.size == 32 and not (name == "src2" and site.opcode.base.startswith("V_ALIGN")):
        raise site.unmodelled("op_sel")
    shift, width = (16, 16) if is_high else _SDWA_PARTS[site.field(f"{name}_sel", -1)]
    read = part_reader(read, shift, width, port.size, bool(modifiers & Modifier.SEXT))
    return signed_by(read, modifiers, 1 << port.size - 1)


def _dot_source(site: Site, read: Reader, name: str, modifiers: int) -> Reader:
    if name == "src2":
        return signed_by(read, modifiers, 1 << 31)
    if not site.opcode.base.startswith("V_DOT2"):
        return read
    low, high = (packed_reader(read, modifiers, is_high, 16) for is_high in (False, True))
    return lambda cohort, lanes: joined_halves(low(cohort, lanes), high(cohort, lanes))


def signed_by(read: Reader, modifiers: int, sign: int) -> Reader:
    """Apply `abs` and `neg`, which work on the sign bit whatever the rest is."""
    if not modifiers & (Modifier.NEG | Modifier.ABS):
        return read
    kept = sign - 1 if modifiers & Modifier.ABS else 2 * sign - 1
    flipped = sign if modifiers & Modifier.NEG else 0

    def read_signed(cohort: Cohort, lanes: Lanes) -> Shadowed:
        bits, undefined = read(cohort, lanes)
        return bits & kept ^ flipped, None if undefined is None else if_any(undefined & kept)

    return read_signed


def packed_reader(read: Reader, modifiers: int, is_high: bool, size: int) -> Reader:
    """The element of a pair that one half of a packed instruction works on."""
    select, negate = (Modifier.OP_SEL_HIGH, Modifier.NEG_HIGH) if is_high else (Modifier.OP_SEL, Modifier.NEG)
    half = part_reader(read, size if modifiers & select else 0, size, size) if size == 16 else read
    return signed_by(half, Modifier.NEG if modifiers & negate else 0, 1 << size - 1)


def joined_halves(low: Shadowed, high: Shadowed) -> Shadowed:
    bits = high[0].astype(np.uint32) << 16 | low[0]
    if low[1] is None and high[1] is None:
        return bits, None
    low_undefined, high_undefined = (ZERO.bits if half[1] is None else half[1] for half in (low, high))
    return bits, high_undefined.astype(np.uint32) << 16 | low_undefined


def flag_writer(site: Site, dpp: Dpp | None) -> Writer:
    """On gfx9 a comparison that writes exec writes its usual destination too."""
    target = site.machine.target
    masks = [site.first("sdst") or target.vcc.use()]
    if site.opcode.base.startswith("V_CMPX_"):
        masks = [*(masks if target.generation < 10 else ()), target.exec.use()]
    writers = [site.mask_writer(mask) for mask in masks]

    def write_both(cohort: Cohort, lanes: Lanes, flags: Array, undefined: Array | None) -> None:
        for write in writers:
            write(cohort, lanes, flags, undefined)

    write = writers[0] if len(writers) == 1 else write_both
    return write if dpp is None else dpp.flag_writer(write)


def old_unit(site: Site) -> int:
    """Where the bits come from that the instruction does not compute."""
    return units_of(site.first("old", "vdst_in") or site["vdst"])[0]


def whole_writer(site: Site, size: int, dpp: Dpp | None) -> Writer:
    """For all 32 or 64 bits of `vdst`."""
    write = site.writer(site["vdst"], size)
    return write if dpp is None else dpp.writer(write, (word_reader if size == 32 else pair_reader)(old_unit(site)))


def result_writer(site: Site, port: Port, dpp: Dpp | None) -> Writer:
    write = whole_writer(site, max(port.size, 32), dpp)
    if "dst_sel" in site:
        return _sdwa_writer(site, write)
    generation = site.machine.target.generation
    is_half_result = port.size < 32 or (site.opcode.base == "V_SAT_PK_U8_I16" and generation >= 11)
    if not is_half_result:
        return write
    if generation < 10 and "op_sel" not in site and site.opcode.base not in _KEEP_HIGH_HALF_ON_GFX9:
        return widening(write)
    return part_writer(write, old_unit(site), 16 * _writes_high_half(site), 16)


def _writes_high_half(site: Site) -> bool:
    return bool(site.field("src0_modifiers") & Modifier.DESTINATION_OP_SEL) or is_high_half(site["vdst"])


def widening(write: Writer) -> Writer:
    def write_word(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        write(cohort, lanes, bits.astype(np.uint32), None if undefined is None else undefined.astype(np.uint32))

    return write_word


def _sdwa_writer(site: Site, write: Writer) -> Writer:
    (shift, width), unused = _SDWA_PARTS[site.field("dst_sel")], site.field("dst_unused")
    if unused == _SDWA_PRESERVES:
        return part_writer(write, old_unit(site), shift, width)
    part = integer_type(width // 8, unused == _SDWA_SIGN_EXTENDS)

    def place(bits: Array) -> Array:
        return bits.astype(part).astype(np.uint32) << shift

    def write_part(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        write(cohort, lanes, place(bits), None if undefined is None else if_any(place(undefined)))

    return write_part
