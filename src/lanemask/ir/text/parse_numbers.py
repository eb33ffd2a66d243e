"""The bit patterns of integer and floating-point literals. Each function raises ValueError for a malformed one."""

from typing import Final

from lanemask.core.patterns import DIGITS, is_made_of
from lanemask.ir import floats, types
from lanemask.ir.constants import sign_extend
from lanemask.ir.types import Type

_HEX_FORMATS: Final = {"H": types.HALF, "R": types.BFLOAT, "L": types.FP128}
_HEX_DIGITS: Final = DIGITS + "abcdefABCDEF"
_DIGIT_LIMIT: Final = 4300  # as in Python
_DECIMAL_RANGE: Final = 5000  # orders of magnitude from 1, beyond which any type has only zero and infinity


def integer_bits(token: str) -> int:
    if token.startswith(("u0x", "s0x")):
        bits = _natural(token[3:], 16)
        return sign_extend(bits, bits.bit_length()) if token.startswith("s") else bits
    return -_natural(token[1:], 10) if token.startswith("-") else _natural(token, 10)


def float_bits(type: Type, token: str, payload: str = "") -> int:
    """`payload` is what a NaN has in parentheses."""
    if token.startswith("f0x"):
        return _fitting(_natural(token[3:], 16), type.bits)
    if token.startswith("0x") and token.find(".") < 0:
        return _legacy_hex(type, token[2:])
    sign = floats.sign_bit(type) if token.startswith("-") else 0
    body = token[1:] if sign or token.startswith("+") else token
    if body == "inf" or body == "qnan":
        return sign | (floats.infinity(type) if body == "inf" else floats.quiet_nan(type))
    if body == "nan" or body == "snan":
        bits = _fitting(_natural(payload.removeprefix("0x"), 16), floats.fraction_bits(type) - 1)
        if body == "snan" and not bits:
            raise ValueError(token)
        return sign | bits | (floats.infinity(type) if body == "snan" else floats.quiet_nan(type))
    return sign | _magnitude(type, body.lower())


def _magnitude(type: Type, body: str) -> int:
    is_hex = body.startswith("0x")
    digits, _, exponent = body[2:].partition("p") if is_hex else body.partition("e")
    whole, point, fraction = digits.partition(".")
    if not point:
        raise ValueError(body)
    significand = _natural(whole + fraction, 16 if is_hex else 10)
    scale = integer_bits(exponent.removeprefix("+") or "0") - len(fraction) * (4 if is_hex else 1)
    power: int = (2 if is_hex else 10) ** min(abs(scale), (_DECIMAL_RANGE + len(digits)) * (4 if is_hex else 1))
    if scale < 0:
        return floats.encode_ratio(type, significand, power)
    return floats.encode_ratio(type, significand * power)


def _legacy_hex(type: Type, digits: str) -> int:
    """A letter and the type's own bits, or the bits of a double that the type holds exactly."""
    written = _HEX_FORMATS.get(digits[:1])
    if written is not None:
        if written is not type:
            raise ValueError(digits)
        bits = _fitting(_natural(digits[1:], 16), type.bits)
        return bits >> 64 | (bits & (1 << 64) - 1) << 64 if type is types.FP128 else bits
    double = _fitting(_natural(digits, 16), 64)
    if type is types.DOUBLE:
        return double
    exponent = (double >> 52 & 0x7FF) - 1023
    if type is types.FLOAT and -126 <= exponent <= 127 and double & (1 << 29) - 1 == 0:  # the usual case, quickly
        return double >> 63 << 31 | exponent + 127 << 23 | double >> 29 & (1 << 23) - 1
    bits = floats.convert(double, types.DOUBLE, type)
    if type is not types.FP128 and floats.convert(bits, type, types.DOUBLE) != double:
        raise ValueError(digits)
    return bits


def _natural(digits: str, base: int) -> int:
    """`int` alone would also take signs, prefixes and underscores."""
    if len(digits) > _DIGIT_LIMIT or not is_made_of(digits, _HEX_DIGITS):
        raise ValueError(digits)
    return int(digits, base)


def _fitting(bits: int, width: int) -> int:
    if bits >> width:
        raise ValueError(bits)
    return bits
