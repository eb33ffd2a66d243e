"""Integer division by a constant, with multiplies, and of integers above 64 bits, with a loop.

The multipliers are those of Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).
"""

from lanemask.ir import types
from lanemask.ir.analysis.known_bits import KnownBits
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import Rules


def is_signed_division(opcode: int) -> bool:
    return opcode == Op.SDIV or opcode == Op.SREM


def is_remainder(opcode: int) -> bool:
    return opcode == Op.UREM or opcode == Op.SREM


def unsigned_bits(known: KnownBits, value: Value) -> int:
    """How many low bits of `value` may be set."""
    return known.maximum(value).bit_length()


def multiply_high(emit: Emitter, rules: Rules, left: Value, right: Value) -> Value:
    """The upper half of the unsigned product."""
    if left.type is types.I64:
        return rules.multiply_high(emit, left, right)
    wide = types.integer(2 * left.type.bits)
    return emit.high_half(emit.multiply(emit.resize(left, wide), emit.resize(right, wide)))


def divide_by_constant(emit: Emitter, rules: Rules, division: Instruction, divisor: Constant) -> Value:
    dividend, width = division.operands[0], divisor.type.bits
    if divisor.bits == 0:
        return Undefined(divisor.type)
    bits = unsigned_bits(KnownBits(division.block.function), dividend) if width <= 64 else width
    is_signed = is_signed_division(division.opcode) and (bits == width or divisor.signed < 0)
    number = divisor.signed if is_signed else divisor.bits
    if is_remainder(division.opcode) and not is_signed and number & number - 1 == 0:
        return emit.and_(dividend, number - 1)
    if division.flags & Flag.EXACT:
        twos = _trailing_zeros(number)
        odd_part = emit.shift(Op.ASHR if is_signed else Op.LSHR, dividend, twos)
        return odd_part if number >> twos == 1 else emit.multiply(odd_part, pow(number >> twos, -1, 1 << width))
    if is_signed:
        quotient = _signed_quotient(emit, rules, dividend, abs(number))
    else:
        quotient = _unsigned_quotient(emit, rules, dividend, number, bits)
    if is_remainder(division.opcode):
        return emit.subtract(dividend, emit.multiply(quotient, abs(number)))
    return emit.subtract_from(0, quotient) if number < 0 else quotient


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def _unsigned_quotient(emit: Emitter, rules: Rules, dividend: Value, divisor: int, bits: int) -> Value:
    """For a dividend below 2**bits."""
    type = dividend.type
    twos = _trailing_zeros(divisor)
    if divisor == 1 << twos:
        return emit.lshr(dividend, twos)
    if divisor.bit_length() >= bits:
        return emit.resize(emit.test(Predicate.UGE, dividend, divisor), type)
    shift = bits
    while -(1 << shift) % divisor << bits > 1 << shift:  # the error of rounding the multiplier up must stay below 1
        shift += 1
    multiplier = (1 << shift) // divisor + 1
    if bits + multiplier.bit_length() <= type.bits:
        return emit.lshr(emit.multiply(dividend, multiplier), shift)
    if shift < type.bits:
        multiplier <<= type.bits - shift
        shift = type.bits
    if multiplier >> type.bits and twos:
        return _unsigned_quotient(emit, rules, emit.lshr(dividend, twos), divisor >> twos, bits - twos)
    high = multiply_high(emit, rules, dividend, Constant(type, multiplier))
    if multiplier >> type.bits:  # its top bit adds the dividend itself; halve the sum so that it cannot overflow
        high = emit.add(emit.lshr(emit.subtract(dividend, high), 1), high)
        shift -= 1
    return emit.lshr(high, shift - type.bits)


def _signed_quotient(emit: Emitter, rules: Rules, dividend: Value, divisor: int) -> Value:
    """For a positive divisor."""
    type = dividend.type
    width, twos = type.bits, _trailing_zeros(divisor)
    if divisor == 1:
        return dividend
    if divisor == 1 << twos:
        bias = emit.lshr(dividend if twos == 1 else emit.sign_mask(dividend), width - twos)
        return emit.ashr(emit.add(dividend, bias), twos)
    shift = width
    while -(1 << shift) % divisor << width - 1 > 1 << shift:
        shift += 1
    multiplier = Constant(type, (1 << shift) // divisor + 1)
    if width == 32:
        product = emit.multiply(emit.resize(dividend, types.I64, is_signed=True), multiplier.signed)
        high = emit.add(emit.high_half(product), dividend if multiplier.signed < 0 else Constant(type, 0))
    else:
        excess = emit.and_(emit.sign_mask(dividend), multiplier)
        high = emit.subtract(multiply_high(emit, rules, dividend, multiplier), excess)
    return emit.add(emit.ashr(high, shift - width), emit.lshr(dividend, width - 1))


def divide_magnitudes(emit: Emitter, division: Instruction) -> Value:
    """A signed division or remainder from an unsigned one."""
    dividend, divisor = division.operands
    dividend_sign, divisor_sign = emit.sign_mask(dividend), emit.sign_mask(divisor)
    dividend, divisor = emit.negate_where(dividend_sign, dividend), emit.negate_where(divisor_sign, divisor)
    if division.opcode == Op.SREM:
        return emit.negate_where(dividend_sign, emit.binary(Op.UREM, dividend, divisor))
    return emit.negate_where(emit.xor(dividend_sign, divisor_sign), emit.binary(Op.UDIV, dividend, divisor))


def divide_bit_by_bit(emit: Emitter, division: Instruction) -> Value:
    """Restoring division: the divisor starts under the dividend's leading bit, and moves down one bit each round."""
    if is_signed_division(division.opcode):
        return divide_magnitudes(emit, division)
    dividend, divisor = division.operands
    type = division.type
    zeros = [emit.resize(emit.apply("llvm.ctlz", [v, Constant(types.I1, 0)]), types.I32) for v in (divisor, dividend)]
    gap = emit.apply("llvm.smax", [emit.subtract(zeros[0], zeros[1]), Constant(types.I32, 0)])
    aligned = emit.shl(divisor, emit.resize(gap, type))
    entry = emit.begin_loop("divide")
    rounds = emit.loop_variable(gap, entry)
    step = emit.loop_variable(aligned, entry)
    remainder = emit.loop_variable(dividend, entry)
    quotient = emit.loop_variable(Constant(type, 0), entry)
    fits = emit.compare(Predicate.UGE, remainder, step)
    next_remainder = emit.select(fits, emit.subtract(remainder, step), remainder)
    next_quotient = emit.or_(emit.shl(quotient, 1), emit.resize(fits, type))
    rounds.add_incoming(emit.subtract(rounds, 1), emit.block)
    step.add_incoming(emit.lshr(step, 1), emit.block)
    remainder.add_incoming(next_remainder, emit.block)
    quotient.add_incoming(next_quotient, emit.block)
    emit.end_loop(emit.test(Predicate.NE, rounds, 0))
    return next_remainder if division.opcode == Op.UREM else next_quotient
