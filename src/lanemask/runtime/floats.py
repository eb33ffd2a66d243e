"""IEEE arithmetic on arrays of half, bfloat, float and double, exact to the bit in every rounding mode.

Operands of one call share a type and broadcast together. NumPy's warnings are the caller's to silence.

An operation finds the nearest double and the sign of what that left out. For a narrower type the double is then
rounded to odd, which makes a second rounding harmless (Boldo and Melquiond, 2008). For doubles the work is done on
the significands, where nothing overflows, and the exponent is applied last.
"""

from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, Final

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

BFLOAT16: Final[np.dtype[Any]] = np.dtype(ml_dtypes.bfloat16)
_BITS: Final = {size: np.dtype(f"u{size}") for size in (2, 4, 8)}
_FRACTION_BITS: Final = {2: 10, 4: 23, 8: 52}
_BELOW_TIE: Final = np.array(0x0FFFFFFF, np.uint64)  # zero in a double that lies between two narrower floats
_SPLITTER: Final = 2.0**27 + 1
_NEGLIGIBLE: Final = 200  # an addend this many binades down only tells which way to round


class Rounding(Enum):
    """Numbered as in an AMD GPU's mode register."""

    NEAREST = 0
    UP = 1
    DOWN = 2
    ZERO = 3


def bits(values: Array) -> Array:
    return values.view(_BITS[values.itemsize])


def as_doubles(values: Array) -> Array:
    """A contiguous copy. NumPy converts halves one by one, and looks them up three times as fast."""
    return _every_half().take(bits(values)) if values.dtype == np.float16 else values.astype(np.float64, "C")


@cache
def _every_half() -> Array:
    with np.errstate(all="ignore"):
        return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64)


def flush(values: Array) -> Array:
    """Denormals become zeros of the same sign."""
    pattern, (sign, exponent) = bits(values), _fields(values.dtype)
    exponents = pattern & exponent
    if np.count_nonzero(exponents) == exponents.size:
        return values
    return np.where(exponents, pattern, pattern & sign).view(values.dtype)


@cache
def _fields(dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """The masks of the sign and of the exponent."""
    sign = 1 << 8 * dtype.itemsize - 1
    exponent = sign - (1 << _fraction_bits(np.empty(0, dtype)))
    return np.array(sign, _BITS[dtype.itemsize]), np.array(exponent, _BITS[dtype.itemsize])


def add(a: Array, b: Array, rounding: Rounding = Rounding.NEAREST) -> Array:
    return np.add(a, b) if rounding is Rounding.NEAREST else fma(a, np.ones_like(a), b, rounding)


def multiply(a: Array, b: Array, rounding: Rounding = Rounding.NEAREST) -> Array:
    if rounding is Rounding.NEAREST:
        return np.multiply(a, b)
    return fma(a, b, np.copysign(0, np.multiply(a, b)).astype(a.dtype), rounding)


def fma(a: Array, b: Array, c: Array, rounding: Rounding = Rounding.NEAREST, scale: Array | None = None) -> Array:
    """`(a * b + c) * 2**scale`, rounded once."""
    if rounding is Rounding.DOWN:  # the only mode in which x - x is -0
        return np.negative(fma(-a, b, -c, Rounding.UP, scale))
    if a.itemsize == 8:
        return _fma_double(a, b, c, rounding, scale)
    product, addend = np.multiply(a, b, dtype=np.float64), c.astype(np.float64)
    if rounding is Rounding.NEAREST and scale is None and a.dtype != BFLOAT16:
        total = product + addend
        result: Array = total.astype(a.dtype)
        tail = total.view(_BITS[8]) & _BELOW_TIE
        if np.count_nonzero(tail) == tail.size or not np.count_nonzero(np.logical_not(tail) & (result != total)):
            return result
    total = _round_to_odd(*_two_sum(product, addend))
    return _narrow(total if scale is None else np.ldexp(total, scale), a.dtype, rounding)


def divide(a: Array, b: Array, rounding: Rounding = Rounding.NEAREST) -> Array:
    if a.itemsize < 8:  # a double is wide enough that an inexact quotient never looks exact, or like a tie
        return _narrow(a.astype(np.float64) / b.astype(np.float64), a.dtype, rounding)
    nearest: Array = a / b
    if rounding is Rounding.NEAREST:
        return nearest
    (top, top_exponent), (bottom, bottom_exponent) = np.frexp(a), np.frexp(b)
    quotient = top / bottom
    high, low = _two_product(quotient, bottom)
    rest = (top - high - low) / bottom
    return np.where(np.isfinite(rest), _scale(quotient, rest, top_exponent - bottom_exponent, rounding), nearest)


def sqrt(a: Array, rounding: Rounding = Rounding.NEAREST) -> Array:
    if a.itemsize < 8:
        return _narrow(np.sqrt(a.astype(np.float64)), a.dtype, rounding)
    nearest: Array = np.sqrt(a)
    if rounding is Rounding.NEAREST:
        return nearest
    root, exponent = np.frexp(nearest)
    high, low = _two_product(root, root)
    return _direct(nearest, np.ldexp(a, -2 * exponent) - high - low, rounding)


def ldexp(a: Array, exponent: Array, rounding: Rounding = Rounding.NEAREST) -> Array:
    if a.itemsize < 8:
        return _narrow(np.ldexp(a.astype(np.float64), np.clip(exponent, -400, 400)), a.dtype, rounding)
    return _scale(a, np.zeros_like(a), np.clip(exponent, -4000, 4000), rounding)


def minimum(a: Array, b: Array) -> Array:
    """The number if only one is a NaN, and -0 before +0."""
    return np.where(a == b, (bits(a) | bits(b)).view(a.dtype), np.where((a < b) | (b != b), a, b))


def maximum(a: Array, b: Array) -> Array:
    return np.where(a == b, (bits(a) & bits(b)).view(a.dtype), np.where((a > b) | (b != b), a, b))


def is_in_class(values: Array, classes: Array) -> Array:
    """Bits 0 and 1 are signalling and quiet NaNs; then come the kinds of number from -infinity to +infinity."""
    size = np.abs(values)
    kind = (size > 0).astype(np.uint8) + (bits(size) >> _fraction_bits(values) != 0) + np.isinf(size)
    index = np.where(np.signbit(values), 5 - kind, 6 + kind)
    index = np.where(np.isnan(values), bits(values) >> _fraction_bits(values) - 1 & 1 != 0, index)
    return np.asarray(classes >> index & 1 != 0)


def saturate(a: Array) -> Array:
    """Clamp to [+0, 1]; a NaN becomes 0."""
    return np.where(a > 0, np.minimum(a, np.ones_like(a)), np.zeros_like(a))


def convert(values: Array, dtype: DTypeLike, rounding: Rounding = Rounding.NEAREST) -> Array:
    """From any float or integer type to a float type."""
    target = np.dtype(dtype)
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        wide = values.astype(np.float64, copy=target.itemsize == 8)
        return wide if target.itemsize == 8 else _narrow(wide, target, rounding)
    nearest, rest = _two_sum((values >> 32).astype(np.float64) * 2.0**32, (values & 0xFFFFFFFF).astype(np.float64))
    if target.itemsize == 8:
        return _direct(nearest, rest, rounding)
    return _narrow(_round_to_odd(nearest, rest), target, rounding)


_TO_INTEGRAL: Final[dict[Rounding, Callable[[Array], Array]]] = {
    Rounding.NEAREST: np.rint,
    Rounding.UP: np.ceil,
    Rounding.DOWN: np.floor,
    Rounding.ZERO: np.trunc,
}


def to_integral(values: Array, rounding: Rounding) -> Array:
    """A whole number, still of the float type."""
    return _TO_INTEGRAL[rounding](values)


def to_integer(values: Array, dtype: DTypeLike, rounding: Rounding = Rounding.ZERO) -> Array:
    """Saturating; a NaN becomes 0."""
    limits = np.iinfo(np.dtype(dtype).name)
    whole = to_integral(values.astype(np.float64), rounding)
    too_big = whole >= float(limits.max + 1)
    inside = np.where(too_big | np.isnan(whole), 0.0, np.maximum(whole, float(limits.min))).astype(dtype)
    return np.where(too_big, np.array(limits.max, dtype), inside)


def evaluate(function: Callable[[Array], Array], values: Array) -> Array:
    """A function such as `np.exp2` of a type narrower than double: computed in doubles, and rounded once."""
    return convert(function(values.astype(np.float64)), values.dtype)


def reciprocal(values: Array, rounding: Rounding = Rounding.NEAREST) -> Array:
    return divide(np.ones_like(values), values, rounding)


def reciprocal_sqrt(values: Array) -> Array:
    estimate: Array = 1 / np.sqrt(values.astype(np.float64))
    if values.itemsize < 8:
        return convert(estimate, values.dtype)
    root, exponent = np.frexp(estimate)  # one Newton step in double-double takes away the second rounding
    scaled = np.ldexp(values, 2 * exponent)
    square, square_rest = _two_product(root, root)
    high, low = _two_product(square, scaled)
    error = 1 - high - low - square_rest * scaled
    return np.where(np.isfinite(error), estimate + estimate * error / 2, estimate)


def sin_of_turns(turns: Array) -> Array:
    """`sin(2 * pi * turns)` for doubles, exact at every quarter turn."""
    part = turns - np.rint(turns)
    folded = np.where(np.abs(part) > 0.25, np.copysign(0.5, part) - part, part)
    return np.where(turns == 0, turns, np.sin(2 * np.pi * folded))


def cos_of_turns(turns: Array) -> Array:
    return sin_of_turns(0.25 - np.abs(turns - np.rint(turns)))


def perturb(values: Array, ulps: int) -> Array:
    """Move correctly rounded results as far as an approximate instruction may: `ulps` up or down, by a hash of each.

    Zeros, infinities, NaNs and powers of two stay, for hardware gets those right.
    """
    pattern = bits(values)
    is_up = np.bitwise_count(pattern) & 1 == 1
    moved = np.where(is_up, pattern + ulps, pattern - ulps).view(values.dtype)
    has_fraction = pattern & (1 << _fraction_bits(values)) - 1 != 0
    return np.where(has_fraction & np.isfinite(values) & np.isfinite(moved), moved, values)


def _fraction_bits(values: Array) -> int:
    return 7 if values.dtype == BFLOAT16 else _FRACTION_BITS[values.itemsize]


def _fma_double(a: Array, b: Array, c: Array, rounding: Rounding, scale: Array | None) -> Array:
    (x, x_exponent), (y, y_exponent), (z, z_exponent) = np.frexp(a), np.frexp(b), np.frexp(c)
    high, low = _two_product(x, y)
    exponent = x_exponent + y_exponent
    exponent = np.where(z == 0, exponent, np.where(high == 0, z_exponent, np.fmax(exponent, z_exponent - _NEGLIGIBLE)))
    total, rest = _two_sum(high, np.ldexp(z, np.fmax(z_exponent - exponent, -_NEGLIGIBLE)))
    total, rest = _two_sum(total, _round_to_odd(*_two_sum(rest, low)))
    result = _scale(total, rest, exponent if scale is None else exponent + scale, rounding)
    is_special = ~np.isfinite(total) | ((high == 0) & (z == 0))  # here the significands alone give the answer
    return np.where(is_special, high + z, result)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded product of doubles near 1 and its exact error (Dekker)."""
    (a_high, a_low), (b_high, b_low) = _split(a), _split(b)
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _split(a: Array) -> tuple[Array, Array]:
    stretched = a * _SPLITTER
    high = stretched - (stretched - a)
    return high, a - high


def _step(values: Array, where: Array, rest: Array) -> Array:
    """Move each value that `where` names to its neighbour on the side of `rest`."""
    pattern = bits(values)
    moved = np.where(np.signbit(values) == np.signbit(rest), pattern + where, pattern - where)
    return moved.view(values.dtype)


def _round_to_odd(nearest: Array, rest: Array) -> Array:
    return _step(nearest, (np.abs(rest) > 0) & (bits(nearest) & 1 == 0), rest)


def _direct(nearest: Array, rest: Array, rounding: Rounding) -> Array:
    """Round `nearest + rest`, of which only the sign of `rest` matters. A NaN there means that `nearest` is exact."""
    if rounding is Rounding.NEAREST:
        return nearest
    if rounding is Rounding.ZERO:
        return _step(nearest, np.where(np.signbit(nearest), rest > 0, rest < 0), rest)
    return _step(nearest, rest > 0 if rounding is Rounding.UP else rest < 0, rest)


def _narrow(wide: Array, dtype: np.dtype[Any], rounding: Rounding) -> Array:
    """Round doubles that are exact, or were rounded to odd."""
    if dtype == BFLOAT16:  # its conversion goes through float
        single = wide.astype(np.float32)
        nearest = _round_to_odd(single, wide - single).astype(dtype)
    else:
        nearest = wide.astype(dtype)
    return nearest if rounding is Rounding.NEAREST else _direct(nearest, wide - nearest.astype(np.float64), rounding)


def _scale(nearest: Array, rest: Array, exponent: Array, rounding: Rounding) -> Array:
    """Round `(nearest + rest) * 2**exponent` to a double, which may overflow or be denormal."""
    result: Array = np.ldexp(nearest, exponent)
    lost = nearest - np.ldexp(result, -exponent)
    if rounding is not Rounding.NEAREST:
        return _direct(result, np.where(lost == 0, rest, lost), rounding)
    if not lost.any():
        return result
    looked_like_tie = np.abs(lost) == np.ldexp(1.0, -1075 - exponent)
    return _step(result, looked_like_tie & (np.sign(lost) * np.sign(rest) > 0), rest)
