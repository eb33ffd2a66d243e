"""Binds the matrix instructions."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.amdgpu.isa.matrix import ELEMENT_BITS, MatrixShape
from lanemask.amdgpu.isa.opcodes import Modifier
from lanemask.mir.model import Operand
from lanemask.runtime.amdgpu.layers import Value, if_any, word
from lanemask.runtime.amdgpu.operations.eight_bit import dialect_of
from lanemask.runtime.amdgpu.operations.matrix import MatrixProduct
from lanemask.runtime.amdgpu.site import Action, Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.floats import Array

_TupleReader = Callable[[Cohort], list[Value]]
_ADDEND: Final = 2  # among the sources
_RESULTS_AT_ONCE: Final = 1 << 14  # words, whose doubles stay in the cache


def bind_matrix(site: Site) -> Action | None:
    """As on the hardware, `exec` has no say: every lane is read and written."""
    shape = site.opcode.matrix
    if shape is None:
        return None
    fields = {slot.name: site[slot.name].value for slot in site.opcode.slots if site[slot.name].is_immediate}
    try:
        product = MatrixProduct(shape, fields, dialect_of(site.machine.target))
    except ValueError as error:
        raise site.unmodelled(str(error)) from None
    readers = [_tuple_reader(site, shape, site[name]) for name in ("src0", "src1", "src2", "idx") if name in site]
    results = site.defined(site["vdst"])
    keeps_halves = shape.writes_halves and site.opcode.slots[site.opcode.indices["src2"]].tied_to < 0
    shift = 16 * bool(site.field("src2_modifiers") & Modifier.OP_SEL)
    waves_at_once = _RESULTS_AT_ONCE // (len(results) * shape.wave_size)
    has_word_sums = ELEMENT_BITS[shape.result] == 32

    def run(cohort: Cohort) -> None:
        extent = len(cohort.waves), shape.wave_size
        sources = [read(cohort) for read in readers]
        words = np.empty((len(results), *extent), np.uint32)
        for first in range(0, extent[0], waves_at_once):
            rows = slice(first, first + waves_at_once)
            operands = [
                _side_by_side(_in_rows(values, rows), words[0, rows].shape, has_word_sums and index == _ADDEND)
                for index, values in enumerate(sources)
            ]
            words[:, rows] = product.compute(*operands).transpose(2, 0, 1)
        masks = None
        if any(value.undefined is not None for values in sources for value in values):
            shadows = [_side_by_side([value.undefined_bits for value in values], extent) for values in sources]
            masks = product.undefined(*shadows)
        for index, (unit, bits) in enumerate(zip(results, words, strict=True)):
            value = Value(bits, None if masks is None else if_any(masks[..., index].copy()))
            cohort.put(unit, _merged(value, cohort[unit], 0xFFFF << shift) if keeps_halves else value)

    return run


def _tuple_reader(site: Site, shape: MatrixShape, operand: Operand) -> _TupleReader:
    if operand.is_register:
        units = site.used(operand)
        return lambda cohort: [cohort[unit] for unit in units]
    bits = ELEMENT_BITS[shape.result]  # a constant C is every element
    pattern = (operand.value & 0xFFFF) * 0x10001 if bits == 16 else operand.value
    constant = [Value(word(pattern >> 32 * index % max(bits, 32))) for index in range(shape.result_width)]
    return lambda cohort: constant


def _in_rows(registers: list[Value], rows: slice) -> list[Array]:
    return [value.bits[rows] if len(value.bits) > 1 else value.bits for value in registers]


def _side_by_side(registers: list[Array], extent: tuple[int, ...], keeps_rows: bool = False) -> Array:
    """By wave, lane and register. With `keeps_rows`, it is a register's lanes that are neighbours in memory."""
    (waves, lanes), count = extent, len(registers)
    words = np.empty((waves, count, lanes), np.uint32).mT if keeps_rows else np.empty((waves, lanes, count), np.uint32)
    for index, bits in enumerate(registers):
        words[..., index] = bits
    return words


def _merged(new: Value, old: Value, mask: int) -> Value:
    kept = ~np.uint32(mask)
    return Value(new.bits & mask | old.bits & kept, if_any(new.undefined_bits & mask | old.undefined_bits & kept))
