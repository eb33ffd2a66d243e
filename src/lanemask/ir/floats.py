"""Floating-point bit patterns and the numbers that they stand for. All rounding is to nearest, ties to even."""

import math

from lanemask.ir import types
from lanemask.ir.attributes import Attributes
from lanemask.ir.types import Type


def fraction_bits(type: Type) -> int:
    if type.bits == 16:
        return 7 if type is types.BFLOAT else 10
    return 23 if type.bits == 32 else 52 if type.bits == 64 else 112


def sign_bit(type: Type) -> int:
    return 1 << type.bits - 1


def infinity(type: Type) -> int:
    return sign_bit(type) - (1 << fraction_bits(type))


def exponent_bias(type: Type) -> int:
    return infinity(type) >> fraction_bits(type) + 1


def one(type: Type) -> int:
    return (sign_bit(type) >> 1) - (1 << fraction_bits(type))


def quiet_nan(type: Type) -> int:
    return infinity(type) | 1 << fraction_bits(type) - 1


def is_nan(type: Type, bits: int) -> bool:
    return bits & sign_bit(type) - 1 > infinity(type)


def is_denormal(type: Type, bits: int) -> bool:
    return 0 < bits & sign_bit(type) - 1 < 1 << fraction_bits(type)


def decode(type: Type, bits: int) -> float:
    """The number that a pattern of at most 64 bits stands for. A NaN loses its payload."""
    precision = fraction_bits(type)
    magnitude = bits & sign_bit(type) - 1
    if magnitude >= infinity(type):
        number = math.inf if magnitude == infinity(type) else math.nan
    else:
        scale = max((magnitude >> precision) - 1, 0)
        number = math.ldexp(float(magnitude - (scale << precision)), scale + _least_exponent(type))
    return number if bits == magnitude else -number


def encode(type: Type, number: float) -> int:
    sign = sign_bit(type) if math.copysign(1.0, number) < 0 else 0
    if math.isnan(number) or math.isinf(number):
        return sign | (quiet_nan(type) if math.isnan(number) else infinity(type))
    numerator, denominator = abs(number).as_integer_ratio()
    return sign | encode_ratio(type, numerator, denominator)


def encode_ratio(type: Type, numerator: int, denominator: int = 1) -> int:
    """The pattern nearest to a fraction whose denominator is positive."""
    if numerator <= 0:
        return sign_bit(type) | encode_ratio(type, -numerator, denominator) if numerator else 0
    precision = fraction_bits(type)
    leading = numerator.bit_length() - denominator.bit_length()
    if numerator << max(-leading, 0) < denominator << max(leading, 0):
        leading -= 1
    exponent = max(leading - precision, _least_exponent(type))
    denominator <<= max(exponent, 0)
    significand, remainder = divmod(numerator << max(-exponent, 0), denominator)
    if 2 * remainder + (significand & 1) > denominator:
        significand += 1
    # The leading bit of a normal significand carries into the exponent field.
    return min((exponent - _least_exponent(type) << precision) + significand, infinity(type))


def convert(bits: int, source: Type, result: Type) -> int:
    """The same number in another format. A NaN keeps the top of its payload, so a signalling one stays so."""
    if not is_nan(source, bits):
        return encode(result, decode(source, bits))
    payload = (bits & (1 << fraction_bits(source)) - 1) << fraction_bits(result) >> fraction_bits(source)
    sign = sign_bit(result) if bits & sign_bit(source) else 0
    return sign | (infinity(result) | payload if payload else quiet_nan(result))


def denormal_modes(attributes: Attributes, type: Type) -> tuple[str, str]:
    """What a function makes of denormal results and inputs: "ieee", "preserve-sign", "positive-zero" or "dynamic"."""
    strings = attributes.strings
    own = strings.get("denormal-fp-math-f32") if type is types.FLOAT else None
    results, _, inputs = (own or strings.get("denormal-fp-math") or "ieee").partition(",")
    return results, inputs or results


def _least_exponent(type: Type) -> int:
    """That of the least positive number."""
    precision = fraction_bits(type)
    return 2 - (1 << type.bits - precision - 2) - precision
