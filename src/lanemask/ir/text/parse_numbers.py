"""The bit patterns of integer and floating-point literals. Each function raises ValueError for a malformed one."""

from typing import Final

from lanemask.ir import floats, types
from lanemask.ir.constants import sign_extend
from lanemask.ir.types import Type

_HEX_FORMATS: Final = {"H": types.HALF, "R": types.BFLOAT, "L": types.FP128}
_DECIMAL_EXPONENT_LIMIT: Final = 20000


def integer_bits(token: str) -> int:
    if token.startswith(("u0x", "s0x")):
        bits = int(token[3:], 16)
        return sign_extend(bits, bits.bit_length()) if token.startswith("s") else bits
    if token.find("_") >= 0:
        raise ValueError(token)
    return int(token)


def float_bits(type: Type, token: str, payload: str = "") -> int:
    """`payload` is what a NaN has in parentheses."""
    if token.startswith("f0x"):
        return _fitting(int(token[3:], 16), type.bits)
    if token.startswith("0x") and token.find(".") < 0:
        return _legacy_hex(type, token[2:])
    sign = floats.sign_bit(type) if token.startswith("-") else 0
    body = token[1:] if sign or token.startswith("+") else token
    if body == "inf" or body == "qnan":
        return sign | (floats.infinity(type) if body == "inf" else floats.quiet_nan(type))
    if body == "nan" or body == "snan":
        bits = _fitting(int(payload, 16), floats.fraction_bits(type) - 1)
        if body == "snan" and not bits:
            raise ValueError(token)
        return sign | bits | (floats.infinity(type) if body == "snan" else floats.quiet_nan(type))
    return sign | _magnitude(type, body.lower())


def _magnitude(type: Type, body: str) -> int:
    is_hex = body.startswith("0x")
    digits, _, exponent = body[2:].partition("p") if is_hex else body.partition("e")
    whole, point, fraction = digits.partition(".")
    if not point or not (whole + fraction).isalnum():
        raise ValueError(body)
    significand = int(whole + fraction, 16 if is_hex else 10)
    scale = int(exponent or "0") - len(fraction) * (4 if is_hex else 1)
    power: int = (2 if is_hex else 10) ** min(abs(scale), _DECIMAL_EXPONENT_LIMIT)
    return (
        floats.encode_ratio(type, significand, power) if scale < 0 else floats.encode_ratio(type, significand * power)
    )


def _legacy_hex(type: Type, digits: str) -> int:
    """A letter and the type's own bits, or the bits of a double that the type holds exactly."""
    written = _HEX_FORMATS.get(digits[:1])
    if written is not None:
        if written is not type:
            raise ValueError(digits)
        bits = _fitting(int(digits[1:], 16), type.bits)
        return bits >> 64 | (bits & (1 << 64) - 1) << 64 if type is types.FP128 else bits
    double = _fitting(int(digits, 16), 64)
    if type is types.DOUBLE:
        return double
    exponent = (double >> 52 & 0x7FF) - 1023
    if type is types.FLOAT and -126 <= exponent <= 127 and double & (1 << 29) - 1 == 0:  # the usual case, quickly
        return double >> 63 << 31 | exponent + 127 << 23 | double >> 29 & (1 << 23) - 1
    bits = floats.convert(double, types.DOUBLE, type)
    if type is not types.FP128 and floats.convert(bits, type, types.DOUBLE) != double:
        raise ValueError(digits)
    return bits


def _fitting(bits: int, width: int) -> int:
    if bits >> width:
        raise ValueError(bits)
    return bits
