"""Binds the arithmetic that works on several elements at once, or on a mix of halves and floats."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from lanemask.amdgpu.isa.opcodes import Format, Modifier
from lanemask.runtime.amdgpu.circuit import Circuit
from lanemask.runtime.amdgpu.compute import computation
from lanemask.runtime.amdgpu.dpp import dpp_of
from lanemask.runtime.amdgpu.operands import (
    Reader,
    immediate_reader,
    part_reader,
    part_writer,
    word_reader,
    word_writer,
)
from lanemask.runtime.amdgpu.operations.floating import FLOAT_OPERATIONS
from lanemask.runtime.amdgpu.operations.integer import INTEGER_OPERATIONS
from lanemask.runtime.amdgpu.operations.model import Operation, Spread
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.amdgpu.wiring import (
    joined_halves,
    modified,
    moved,
    old_unit,
    packed_reader,
    signed_by,
    whole_writer,
)
from lanemask.runtime.floats import Array

_SOURCES: Final = ("src0", "src1", "src2")
_HALF_RESULTS: Final = {"V_FMA_MIXLO_F16": 0, "V_FMA_MIXHI_F16": 16}  # and where they go


def bind_packed(site: Site, operation: Operation) -> Action:
    if operation.results[0].size == 32:
        return _bind_word_pairs(site, operation)
    names = [name if name in site else "vdst" for name in _SOURCES[: len(operation.sources)]]
    dpp = dpp_of(site)
    default = 0 if site.opcode.format == Format.VOP3P else Modifier.OP_SEL_HIGH
    sources = [(moved(site.reader(site[name]), name, dpp), site.field(f"{name}_modifiers") | default) for name in names]
    low, high = (
        Circuit([packed_reader(*source, is_high, 16) for source in sources], *modified(site, operation)).evaluate
        for is_high in (False, True)
    )
    write = whole_writer(site, 32, dpp)

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        write(cohort, lanes, *joined_halves(low(cohort, lanes)[0], high(cohort, lanes)[0]))

    return run


def _word_of_pair(site: Site, name: str, is_high: bool) -> Reader:
    """A constant is widened as a 64-bit integer's, so only -16 to -1 have a high word."""
    operand = site[name]
    if operand.is_immediate:
        return immediate_reader(-(-16 <= operand.value < 0) if is_high else operand.value, 32)
    units = site.used(operand)
    return word_reader(units[is_high]) if units else immediate_reader(0, 32)


def _bind_word_pairs(site: Site, operation: Operation) -> Action:
    """Each word of V_PK_MOV_B32's result has a source of its own."""

    def reader(name: str, is_high: bool) -> Reader:
        modifiers = site.field(f"{name}_modifiers")
        takes_high = bool(modifiers & (Modifier.OP_SEL_HIGH if is_high else Modifier.OP_SEL))
        return packed_reader(_word_of_pair(site, name, takes_high), modifiers, is_high, 32)

    if site.opcode.base == "V_PK_MOV_B32":
        sides = [[reader(name, False)] for name in _SOURCES[:2]]
    else:
        sides = [[reader(name, is_high) for name in _SOURCES[: len(operation.sources)]] for is_high in (False, True)]
    low, high = (Circuit(readers, *modified(site, operation)).evaluate for readers in sides)
    unit = site.defined(site["vdst"])[0]

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        (first,), (second,) = low(cohort, lanes), high(cohort, lanes)
        cohort.put_lanes(unit, lanes, *first)
        cohort.put_lanes(unit + 1, lanes, *second)

    return run


def _bind_four_differences(site: Site) -> Action:
    """V_MSAD_U8 at each of four byte offsets, with a word of the third source and of the result for each."""
    one, spread = modified(site, INTEGER_OPERATIONS["V_MSAD_U8"])
    readers = [site.reader(site["src0"], 64), site.reader(site["src1"]), *map(word_reader, site.used(site["src2"]))]

    def compute(sources: Sequence[Array], mode: int) -> Sequence[Array]:
        window, reference, *sums = sources
        return [one([(window >> 8 * at).astype(np.uint32), reference, sums[at]], mode)[0] for at in range(4)]

    return Circuit(readers, compute, spread).action([word_writer(unit) for unit in site.defined(site["vdst"])])


def _bind_mixed(site: Site) -> Action:
    """A float fma whose sources may each be a half. A half result is rounded from the float one."""
    fma, widen, narrow = (FLOAT_OPERATIONS[name] for name in ("V_FMA_F32", "V_CVT_F32_F16", "V_CVT_F16_F32"))
    readers = []
    widenings = []
    dpp = dpp_of(site)
    shift = _HALF_RESULTS.get(site.opcode.base)
    for name in _SOURCES:
        read = moved(site.reader(site[name]), name, dpp)
        modifiers = site.field(f"{name}_modifiers")
        is_half = modifiers & Modifier.OP_SEL_HIGH
        if is_half:
            read = part_reader(read, 16 if modifiers & Modifier.OP_SEL else 0, 16, 16)
        readers.append(signed_by(read, modifiers, 1 << 15 if is_half else 1 << 31))
        widenings.append(computation(widen) if is_half else None)
    multiply_add, to_half = modified(site, fma)[0], computation(narrow)

    def compute(sources: Sequence[Array], mode: int) -> Sequence[Array]:
        singles = [
            bits if step is None else step([bits], mode)[0] for bits, step in zip(sources, widenings, strict=True)
        ]
        result = multiply_add(singles, mode)
        return result if shift is None else to_half(result, mode)

    write = whole_writer(site, 32, dpp)
    write = write if shift is None else part_writer(write, old_unit(site), shift, 16)
    return Circuit(readers, compute, Spread.EVERYWHERE).action([write])


IRREGULAR: Final[dict[str, Binder]] = {
    **dict.fromkeys(("V_FMA_MIX_F32", *_HALF_RESULTS), _bind_mixed),
    "V_MQSAD_U32_U8": _bind_four_differences,
}
