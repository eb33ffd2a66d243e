"""Readers and writers for an instruction's operands, made once and called each time that it runs.

A reader gives unsigned bits, and with them the bits that are undefined, or None if the lanes at work have none.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.registers import Bank
from lanemask.mir.model import Operand, Register
from lanemask.mir.registers import HIGH_HALF, LOW_HALF, sub_offset
from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.layers import ZERO, if_any
from lanemask.runtime.amdgpu.waves import Cohort, virtual_unit
from lanemask.runtime.bits import join
from lanemask.runtime.floats import Array

Shadowed = tuple[Array, Array | None]
Reader = Callable[[Cohort, Lanes], Shadowed]
Writer = Callable[[Cohort, Lanes, Array, Array | None], None]

UNSIGNED: Final[dict[int, np.dtype[Any]]] = {size: np.dtype(f"u{size // 8}") for size in (8, 16, 32, 64)}
PLAIN_WORDS: Final[dict[Reader | Writer, int]] = {}  # the unit of each that does no more than read or write it
_WORD: Final = UNSIGNED[32]
_DOUBLE_WORD: Final = UNSIGNED[64]
_NULLS: Final = (registers.NULL, registers.NULL_64)
_HALF_CLASSES: Final = ("vgpr_16", "sgpr_lo16", "sreg_lo16")


def units_of(operand: Operand) -> range:
    """Where a register operand's words are kept. Virtual registers follow the physical ones."""
    register = operand.register
    if not (operand.sub or register.is_virtual):
        return _physical_units(register)
    first = (virtual_unit(register.number) if register.is_virtual else register.number) + sub_offset(operand.sub)
    return range(0) if register in _NULLS else range(first, first + operand.width)


@cache
def _physical_units(register: Register) -> range:
    return range(0) if register in _NULLS else range(register.number, register.number + register.width)


def is_vector(operand: Operand) -> bool:
    return bool(operand.register.register_class.bank & (Bank.VGPR | Bank.AGPR))


def is_half(operand: Operand) -> bool:
    """Whether it names 16 bits. A virtual register of that size is kept in the low half of its unit."""
    return bool(operand.sub & (LOW_HALF | HIGH_HALF)) or operand.register.register_class.name.startswith(_HALF_CLASSES)


def is_high_half(operand: Operand) -> bool:
    return bool(operand.sub & HIGH_HALF) or registers.is_high_half(operand.register)


def integer_type(size: int, is_signed: bool) -> np.dtype[Any]:
    """Of `size` bytes."""
    return np.dtype(f"{'i' if is_signed else 'u'}{size}")


@lru_cache(maxsize=1024)
def immediate_reader(value: int, size: int) -> Reader:
    constant = np.array([[value % (1 << size)]], UNSIGNED[size]), None
    return lambda cohort, lanes: constant


@cache
def word_reader(unit: int) -> Reader:
    def read(cohort: Cohort, lanes: Lanes) -> Shadowed:
        layer = cohort.known.get(unit)
        if layer is not None and (layer.clean == lanes.members or layer.clean == cohort.whole.members):
            return layer.bits, None
        layer = cohort.layer(unit, lanes)
        return layer.bits, layer.undefined_in(lanes)

    PLAIN_WORDS[read] = unit
    return read


@cache
def word_writer(unit: int) -> Writer:
    def write(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        cohort.put_lanes(unit, lanes, bits, undefined)

    PLAIN_WORDS[write] = unit
    return write


def pair_reader(unit: int) -> Reader:
    def read(cohort: Cohort, lanes: Lanes) -> Shadowed:
        low, high = cohort.known.get(unit), cohort.known.get(unit + 1)
        if low and high and low.pair and low.pair[0] is high.bits and low.clean == high.clean == cohort.whole.members:
            return low.pair[1], None
        low, high = cohort.layer(unit, lanes), cohort.layer(unit + 1, lanes)
        if low.pair is None or low.pair[0] is not high.bits:
            low.pair = high.bits, join(low.bits, high.bits)
        first, second = low.undefined_in(lanes), high.undefined_in(lanes)
        if first is None and second is None:
            return low.pair[1], None
        return low.pair[1], join(ZERO.bits if first is None else first, ZERO.bits if second is None else second)

    return read


def pair_writer(unit: int) -> Writer:
    def write(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        low_undefined = high_undefined = None
        if undefined is not None:
            low_undefined = undefined.astype(np.uint32)
            high_undefined = (undefined >> 32).astype(np.uint32)
        bits = np.ascontiguousarray(bits, _DOUBLE_WORD)
        words = bits.view(_WORD)
        low, high = words[:, ::2], words[:, 1::2]
        cohort.put_lanes(unit, lanes, low, low_undefined, (high, bits))
        cohort.put_lanes(unit + 1, lanes, high, high_undefined)

    return write


def rearranged(read: Reader, move: Callable[[Array], Array]) -> Reader:
    """Apply a function that only moves, copies and clears bits."""

    def read_moved(cohort: Cohort, lanes: Lanes) -> Shadowed:
        bits, undefined = read(cohort, lanes)
        return move(bits), None if undefined is None else if_any(move(undefined))

    return read_moved


def word_at(index: int) -> Callable[[Array], Array]:
    return lambda bits: (bits >> 32 * index).astype(np.uint32)


def converted(read: Reader, dtype: np.dtype[Any]) -> Reader:
    return rearranged(read, lambda bits: bits.astype(dtype))


def part_reader(read: Reader, shift: int, width: int, size: int, is_signed: bool = False) -> Reader:
    """`width` bits from bit `shift` of a word, extended or cut to `size`."""
    if shift == 0 and width >= size:
        return read if size == 32 else converted(read, UNSIGNED[size])
    part = integer_type(width // 8, is_signed)
    return rearranged(read, lambda bits: (bits >> shift).astype(part).astype(UNSIGNED[size], copy=False))


def part_writer(write: Writer, unit: int, shift: int, width: int) -> Writer:
    """Writes `width` bits at bit `shift`, and takes the others from `unit`."""
    mask, read = np.array((1 << width) - 1 << shift, np.uint32), word_reader(unit)
    rest, amount = np.array(~mask), np.array(shift, np.uint32)

    def place(bits: Array) -> Array:
        return (bits.astype(np.uint32) << amount if shift else bits) & mask

    def write_part(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        old, kept = read(cohort, lanes)
        if undefined is not None:
            undefined = if_any(place(undefined) if kept is None else place(undefined) | kept & rest)
        elif kept is not None:
            undefined = if_any(kept & rest)
        write(cohort, lanes, place(bits) | old & rest, undefined)

    return write_part
