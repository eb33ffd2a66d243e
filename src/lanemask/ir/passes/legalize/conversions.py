"""Conversions among floats and integers of any width, from those among i32, float and double. Each rounds once."""

import math

from lanemask.ir import types
from lanemask.ir.constants import Constant, float_constant
from lanemask.ir.floats import exponent_bias, fraction_bits, quiet_nan, sign_bit
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.types import Type


def convert(emit: Emitter, cast: Instruction) -> Value | None:
    value, opcode, type = cast.operands[0], cast.opcode, cast.type
    if opcode == Op.FPEXT:
        return _extend(emit, value, type)
    if opcode == Op.FPTRUNC:
        return _truncate(emit, value, type)
    if opcode == Op.FPTOSI or opcode == Op.FPTOUI:
        return _to_integer(emit, opcode, value, type)
    return _from_integer(emit, opcode, value, type)


def _extend(emit: Emitter, number: Value, type: Type) -> Value | None:
    if type is types.DOUBLE and number.type.bits == 16:
        return emit.resize_float(emit.resize_float(number, types.FLOAT), type)
    if number.type is types.BFLOAT:
        return emit.cast(Op.BITCAST, emit.shl(emit.resize(emit.bits_of(number), types.I32), 16), type)
    return None


def _truncate(emit: Emitter, number: Value, type: Type) -> Value | None:
    if number.type is types.DOUBLE and type.bits == 16:
        rounded = emit.resize_float(number, types.FLOAT)
        error = emit.fsub(number, emit.resize_float(rounded, types.DOUBLE))
        return emit.resize_float(round_to_odd(emit, rounded, error), type)
    if type is not types.BFLOAT:
        return None
    bits = emit.bits_of(number)
    nearest_even = emit.add(emit.add(bits, emit.and_(emit.lshr(bits, 16), 1)), 0x7FFF)
    quieted = emit.or_(bits, quiet_nan(types.FLOAT))
    result = emit.select(emit.compare(Predicate.UNO, number, number), quieted, nearest_even)
    return emit.cast(Op.BITCAST, emit.high_half(result), type)


def round_to_odd(emit: Emitter, rounded: Value, error: Value) -> Value:
    """Of the two floats around `rounded + error`, the odd one, which a second rounding cannot mistake for a tie."""
    bits = emit.bits_of(rounded)
    is_too_large = emit.xor(emit.is_negative(bits), emit.test_float(Predicate.OLT, error, 0.0))
    odd = emit.or_(emit.subtract(bits, emit.resize(is_too_large, bits.type)), 1)
    return emit.cast(Op.BITCAST, emit.select(emit.test_float(Predicate.ONE, error, 0.0), odd, bits), rounded.type)


def _to_integer(emit: Emitter, opcode: int, number: Value, type: Type) -> Value | None:
    is_signed = opcode == Op.FPTOSI
    if type.bits < 32:  # IR leaves a negative number open for an unsigned type, but programs expect it to wrap
        return emit.resize(emit.cast(Op.FPTOSI, number, types.I32), type)
    if number.type is types.HALF and type.bits > 32:
        return emit.resize(emit.cast(opcode, number, types.I32), type, is_signed)
    if number.type.bits == 16:
        return emit.cast(opcode, emit.resize_float(number, types.FLOAT), type)
    if type.bits > 64:
        return _to_limbs(emit, emit.resize_float(number, types.DOUBLE), type, is_signed)
    if type.bits < 64:
        return None if type is types.I32 else emit.resize(emit.cast(opcode, number, types.I64), type)
    if is_signed and number.type is types.FLOAT:  # the low word of a negative number would need more than 24 bits
        sign = emit.resize(emit.sign_mask(emit.bits_of(number)), type, is_signed=True)
        return emit.negate_where(sign, emit.cast(Op.FPTOUI, emit.fabs(number), type))
    whole = emit.apply("llvm.trunc", [number])
    high = emit.apply("llvm.floor", [emit.scale(whole, 2.0**-32)])
    low = emit.fma(high, float_constant(number.type, -(2.0**32)), whole)
    return emit.join(emit.cast(Op.FPTOUI, low, types.I32), emit.cast(opcode, high, types.I32))


def _to_limbs(emit: Emitter, number: Value, type: Type, is_signed: bool) -> Value:
    """Shift a double's significand into place."""
    bits = emit.bits_of(number)
    fraction = fraction_bits(types.DOUBLE)
    significand = emit.or_(emit.and_(bits, (1 << fraction) - 1), 1 << fraction)
    biased = emit.resize(emit.lshr(emit.and_(bits, sign_bit(types.DOUBLE) - 1), fraction), types.I32)
    exponent = emit.subtract(biased, exponent_bias(types.DOUBLE) + fraction)
    up = emit.apply("llvm.smax", [exponent, Constant(types.I32, 0)])
    down = emit.apply("llvm.umin", [emit.subtract(up, exponent), Constant(types.I32, 63)])
    whole = emit.lshr(significand, emit.resize(down, types.I64))
    magnitude = emit.shl(emit.resize(whole, type), emit.resize(up, type))
    if not is_signed:
        return magnitude
    return emit.negate_where(emit.resize(emit.sign_mask(bits), type, is_signed=True), magnitude)


def _from_integer(emit: Emitter, opcode: int, value: Value, type: Type) -> Value | None:
    is_signed, bits = opcode == Op.SITOFP, value.type.bits
    if bits == 1:
        one = float_constant(type, -1.0 if is_signed else 1.0)
        return emit.select(value, one, Constant(type, 0))
    if type is types.HALF or (type is types.BFLOAT and bits <= 24):  # float is exact until half overflows
        return emit.resize_float(emit.cast(opcode, value, types.FLOAT), type)
    width = 32 if bits <= 32 else (bits + 63) // 64 * 64
    if bits != width:
        return emit.cast(opcode, emit.resize(value, types.integer(width), is_signed), type)
    if bits == 32 and type is not types.BFLOAT:
        return None
    if bits == 64 and type is types.DOUBLE:
        high, low = emit.cast(opcode, emit.high_half(value), type), emit.cast(Op.UITOFP, emit.low_half(value), type)
        return emit.fma(high, float_constant(type, 2.0**32), low)
    if not is_signed:
        return _from_leading_bits(emit, value, type)
    magnitude = _from_leading_bits(emit, emit.negate_where(emit.sign_mask(value), value), type)
    return emit.select(emit.is_negative(value), emit.fneg(magnitude), magnitude)


def _from_leading_bits(emit: Emitter, value: Value, type: Type) -> Value:
    """Convert the leading bits of an unsigned integer, with the lowest set if any of the rest is, and scale them."""
    kept, wide = (64, type) if type is types.DOUBLE else (32 if type is types.FLOAT else 24, types.FLOAT)
    word = types.integer(wide.bits)
    spare = value.type.bits - kept
    leading = emit.resize(emit.lshr(value, spare), word)
    if spare == kept:
        shift = emit.resize(emit.apply("llvm.ctlz", [leading, Constant(types.I1, 0)]), types.I32)
    else:
        zeros = emit.resize(emit.apply("llvm.ctlz", [value, Constant(types.I1, 0)]), types.I32)
        shift = emit.apply("llvm.umin", [zeros, Constant(types.I32, spare)])
    normal = emit.shl(value, emit.resize(shift, value.type))
    is_inexact = emit.test(Predicate.NE, emit.resize(normal, types.integer(spare)), 0)
    significand = emit.or_(emit.resize(emit.lshr(normal, spare), word), emit.resize(is_inexact, word))
    scaled = emit.ldexp(emit.cast(Op.UITOFP, significand, wide), emit.subtract_from(spare, shift))
    return emit.resize_float(scaled, type)


def convert_saturating(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    number, type = arguments[0], emit.replaced.type
    if number.type.bits == 16:
        number = emit.resize_float(number, types.FLOAT)
    is_signed = name == "llvm.fptosi.sat"
    bits = type.bits - 1 if is_signed else type.bits
    limit = math.inf if bits > exponent_bias(number.type) else 2.0**bits
    result = emit.cast(Op.FPTOSI if is_signed else Op.FPTOUI, number, type)
    result = emit.select(emit.test_float(Predicate.OGE, number, limit), Constant(type, (1 << bits) - 1), result)
    if not is_signed:
        return emit.select(emit.test_float(Predicate.OGT, number, 0.0), result, Constant(type, 0))
    result = emit.select(emit.test_float(Predicate.OLE, number, -limit), Constant(type, 1 << bits), result)
    return emit.select(emit.compare(Predicate.UNO, number, number), Constant(type, 0), result)
