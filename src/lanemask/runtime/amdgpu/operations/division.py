"""The steps of AMD's correctly rounded division, and of its range reduction for sines."""

import math
from functools import cache
from typing import Final

import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.amdgpu.operations.model import FloatMode
from lanemask.runtime.floats import Array

# By a float's size: the exponent by which operands are scaled, and how far apart two must be to need it.
_SCALE: Final = {4: 64, 8: 128}
_FAR_APART: Final = {4: 96, 8: 768}
_TWO_OVER_PI_BITS: Final = 1200


def _exponent(values: Array) -> Array:
    """The biased field."""
    info = np.finfo(values.dtype)
    return (floats.bits(values) >> info.nmant & (1 << info.nexp) - 1).astype(np.int32)


def scale_operand(operand: Array, divisor: Array, dividend: Array) -> tuple[Array, Array]:
    """Move one of the two to where Newton's steps meet no denormal, and say whether the quotient must move back."""
    info, step = np.finfo(operand.dtype), _SCALE[operand.itemsize]
    is_divisor, is_dividend = operand == divisor, operand == dividend
    huge_quotient = _exponent(dividend) - _exponent(divisor) >= _FAR_APART[operand.itemsize]
    tiny_quotient = np.abs(dividend / divisor) < info.smallest_normal
    tiny_reciprocal = np.abs(1 / divisor) < info.smallest_normal
    cases = [  # the first that holds gives the exponent and the flag
        (huge_quotient, step * is_divisor, True),
        (np.abs(divisor) < info.smallest_normal, step, False),
        (tiny_reciprocal & tiny_quotient, -step * is_divisor, True),
        (tiny_reciprocal, -step, False),
        (tiny_quotient, step * is_dividend, True),
        (_exponent(dividend) <= info.nmant + (operand.itemsize == 8), step, False),
    ]
    exponent, flag = np.zeros(1, np.int32), np.zeros(1, bool)
    for holds, its_exponent, its_flag in reversed(cases):
        if np.count_nonzero(holds):
            exponent = np.where(holds, its_exponent, exponent)
            flag = np.where(holds, its_flag, flag)
    has_zero = (divisor == 0) | (dividend == 0)
    return np.where(has_zero, np.nan, np.ldexp(operand, exponent)), flag & ~has_zero


def fma_and_scale(a: Array, b: Array, quotient: Array, is_scaled: Array, mode: FloatMode) -> Array:
    """The last Newton step. A quotient that was scaled lies far from 1, on the side that it must move to."""
    if not is_scaled.any():
        return floats.fma(a, b, quotient, mode.rounding)
    step = _SCALE[a.itemsize]
    return floats.fma(a, b, quotient, mode.rounding, np.where(np.abs(quotient) >= 1, step, -step) * is_scaled)


def fix_up(quotient: Array, divisor: Array, dividend: Array, mode: FloatMode) -> Array:
    """The quotient with its sign, or the answer for operands that the Newton steps cannot handle."""
    info = np.finfo(quotient.dtype)
    is_special = (divisor == 0) | (dividend == 0) | ~np.isfinite(divisor) | ~np.isfinite(dividend) | np.isnan(quotient)
    if quotient.itemsize > 2:
        is_special = is_special | (_exponent(dividend) - _exponent(divisor) < info.minexp - info.nmant - 1)
    signed = np.where(np.signbit(divisor) ^ np.signbit(dividend), -np.abs(quotient), np.abs(quotient))
    return np.where(is_special, floats.divide(dividend, divisor, mode.rounding), signed)


@cache
def _two_over_pi() -> int:
    """Its first 1200 bits, by Machin's formula."""
    one = 1 << _TWO_OVER_PI_BITS + 64

    def arctangent(inverse: int) -> int:
        terms = range(1, _TWO_OVER_PI_BITS, 2)
        return sum((-1) ** (power // 2) * (one // (power * inverse**power)) for power in terms)

    return (one << _TWO_OVER_PI_BITS + 1) // (16 * arctangent(5) - 4 * arctangent(239))


def two_over_pi_segment(angle: Array, segment: Array) -> Array:
    """53 bits of 2/pi, counted from the first that matters to the fraction of `angle` times it."""

    def look_up(exponent: int, index: int) -> float:
        end = 53 * (index + 1) + max(exponent - 1077, 0)
        digits = _two_over_pi() << end >> _TWO_OVER_PI_BITS & (1 << 53) - 1
        return math.ldexp(digits, 128 * (exponent >= 1968) - end)

    keys = np.maximum(_exponent(angle), 1077) * 32 + (segment & 31)
    distinct, positions = np.unique(keys, return_inverse=True)
    return np.array([look_up(*divmod(key, 32)) for key in distinct.tolist()])[positions].reshape(keys.shape)
