"""The generic float operations and intrinsics, in plainer ones. All are exact, or rounded once, except `powi`."""

import math
from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant, float_constant
from lanemask.ir.floats import denormal_modes, exponent_bias, fraction_bits, infinity, quiet_nan, sign_bit
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.passes.legalize.conversions import convert_saturating, round_to_odd
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.integer_intrinsics import Expansion
from lanemask.ir.passes.legalize.rules import arguments_of, operation_name
from lanemask.ir.types import Type

# Elementwise intrinsics that have no expansion but through a wider type: a target keeps, expands or refuses them.
PRIMITIVE_INTRINSICS: Final = frozenset(
    "llvm." + name
    for name in "sqrt exp exp2 exp10 log log2 log10 sin cos tan tanh pow trunc rint minnum maxnum".split()  # noqa: SIM905
)
# The bits of `llvm.is.fpclass` for zeros, denormals, normals, infinities, signalling NaNs and quiet ones.
_POSITIVE_CLASSES: Final = (6, 7, 8, 9, 0, 1)
_NEGATIVE_CLASSES: Final = (5, 4, 3, 2, 0, 1)
# Their expansions read an operand's bits, or pass it on as it is.
_BYPASSING_THE_DENORMAL_MODE: Final = (
    "frem",
    "llvm.frexp",
    "llvm.minimum",
    "llvm.maximum",
    "llvm.minimumnum",
    "llvm.maximumnum",
)
_SAME_IN_EVERY_FORMAT: Final = frozenset(
    [
        "fneg",
        "llvm.fabs",
        "llvm.copysign",
        "llvm.is.fpclass",
        "llvm.fma",
        "llvm.fmuladd",
        "llvm.nearbyint",
        "llvm.roundeven",
    ]
)


def expand_float(emit: Emitter, instruction: Instruction) -> Value | None:
    name, arguments = operation_name(instruction), arguments_of(instruction)
    if arguments[0].type.bits == 16 and name not in _SAME_IN_EVERY_FORMAT:
        return through_float(emit, instruction)
    if name in _BYPASSING_THE_DENORMAL_MODE and _flushes_inputs(instruction):
        arguments = [emit.apply("llvm.canonicalize", [argument]) for argument in arguments]
    return FLOAT_EXPANSIONS[name](emit, name, arguments) if name in FLOAT_EXPANSIONS else None


def _flushes_inputs(instruction: Instruction) -> bool:
    _, inputs = denormal_modes(instruction.block.function.attributes, instruction.operands[0].type)
    return inputs == "preserve-sign" or inputs == "positive-zero"


def through_float(emit: Emitter, instruction: Instruction) -> Value:
    """A half or bfloat operation. Float has over twice their bits, so rounding twice does no harm (Figueroa, 1995)."""
    arguments = [emit.resize_float(v, types.FLOAT) if v.type.is_float else v for v in arguments_of(instruction)]
    type = instruction.type
    if type.is_float:
        return emit.resize_float(emit.repeat(types.FLOAT, arguments), type)
    if not type.is_aggregate:
        return emit.repeat(type, arguments)
    results = emit.repeat(types.struct([types.FLOAT if field.is_float else field for field in type.fields]), arguments)
    first, second = [emit.extract_value(results, index) for index in (0, 1)]
    narrow = type.fields[0]
    return emit.pair(
        emit.resize_float(first, narrow), emit.resize_float(second, narrow) if second.type.is_float else second
    )


def _magnitude_bits(emit: Emitter, number: Value) -> Value:
    return emit.and_(emit.bits_of(number), sign_bit(number.type) - 1)


def _negate(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    type = arguments[0].type
    return emit.cast(Op.BITCAST, emit.xor(emit.bits_of(arguments[0]), sign_bit(type)), type)


def _absolute(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    return emit.cast(Op.BITCAST, _magnitude_bits(emit, arguments[0]), arguments[0].type)


def _copy_sign(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    type = arguments[0].type
    sign = emit.and_(emit.bits_of(arguments[1]), sign_bit(type))
    return emit.cast(Op.BITCAST, emit.or_(_magnitude_bits(emit, arguments[0]), sign), type)


def _canonicalize(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """x * 1 + -0, which quiets a NaN and flushes a denormal. The combiner would take a bare product for `x`."""
    type = arguments[0].type
    return emit.fma(arguments[0], float_constant(type, 1.0), float_constant(type, -0.0))


def _multiply_add(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    if arguments[0].type.bits > 16:
        return emit.intrinsic("llvm.fma", arguments[0].type, arguments, emit.replaced.flags)
    return emit.fadd(emit.fmul(arguments[0], arguments[1]), arguments[2])


def _narrow_fma(emit: Emitter, name: str, arguments: list[Value]) -> Value | None:
    """In double the product is exact, and Knuth's two-sum gives the error of the sum."""
    if arguments[0].type.bits > 16:
        return None
    left, right, addend = [emit.resize_float(argument, types.DOUBLE) for argument in arguments]
    product = emit.fmul(left, right)
    total = emit.fadd(product, addend)
    added = emit.fsub(total, product)
    error = emit.fadd(emit.fsub(product, emit.fsub(total, added)), emit.fsub(addend, added))
    return emit.resize_float(round_to_odd(emit, total, error), arguments[0].type)


def _to_nearest_even(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    return emit.apply("llvm.rint", arguments)


def _round_outwards(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """floor, ceil and round: truncate, then step away from zero if the part that was cut off asks for it."""
    number = arguments[0]
    whole = emit.apply("llvm.trunc", arguments)
    if name == "llvm.round":
        steps = emit.test_float(Predicate.OGE, emit.fabs(emit.fsub(number, whole)), 0.5)
    else:
        steps = emit.compare(Predicate.OLT if name == "llvm.floor" else Predicate.OGT, number, whole)
    step = emit.select(steps, float_constant(number.type, 1.0), Constant(number.type, 0))
    return emit.fadd(whole, emit.apply("llvm.copysign", [step, number]))


def _round_to_integer(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    whole = emit.apply("llvm.round" if name.endswith("round") else "llvm.rint", arguments)
    return emit.cast(Op.FPTOSI, whole, emit.replaced.type)


def _ordered_extreme(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """minimum and maximum, which pass a NaN on, and their `num` forms, which avoid one. -0 is below +0."""
    left, right = arguments
    type, flags, is_minimum = left.type, emit.replaced.flags, name.startswith("llvm.min")
    result: Value = emit.select(emit.compare(Predicate.OLT if is_minimum else Predicate.OGT, left, right), left, right)
    if not flags & Flag.NSZ:
        merged = emit.binary(Op.OR if is_minimum else Op.AND, emit.bits_of(left), emit.bits_of(right))
        are_zeros = emit.and_(emit.test_float(Predicate.OEQ, left, 0.0), emit.compare(Predicate.OEQ, left, right))
        result = emit.select(are_zeros, emit.cast(Op.BITCAST, merged, type), result)
    if flags & Flag.NNAN:
        return result
    if name.endswith("num"):
        return emit.select(emit.compare(Predicate.UNO, right, right), left, result)
    return pass_on_nan(emit, left, right, result)


def pass_on_nan(emit: Emitter, left: Value, right: Value, otherwise: Value) -> Value:
    nan = Constant(left.type, quiet_nan(left.type))
    return emit.select(emit.compare(Predicate.UNO, left, right), nan, otherwise)


def _classify(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """Each class is a range of bit patterns, so neighbouring classes take one comparison."""
    number, mask = arguments
    assert isinstance(mask, Constant)
    type = number.type
    bounds = [0, 1, 1 << fraction_bits(type), infinity(type), infinity(type) + 1, quiet_nan(type), sign_bit(type)]
    positive = [mask.bits >> bit & 1 for bit in _POSITIVE_CLASSES]
    negative = [mask.bits >> bit & 1 for bit in _NEGATIVE_CLASSES]
    if positive == negative:
        bits, wanted = _magnitude_bits(emit, number), positive
    else:
        bits, wanted = emit.bits_of(number), positive + negative
        bounds += [sign_bit(type) + bound for bound in bounds[1:]]
    result: Value = Constant(types.I1, 0)
    start = 0
    for index, is_wanted in enumerate([*wanted, 0]):
        if not is_wanted:
            if start < index:
                last = bounds[index] - bounds[start] - 1
                result = emit.or_(result, emit.test(Predicate.ULE, emit.subtract(bits, bounds[start]), last))
            start = index + 1
    return result


def _power_of_two(emit: Emitter, exponent: Value, type: Type) -> Value:
    biased = emit.resize(emit.add(exponent, exponent_bias(type)), types.integer(type.bits))
    return emit.cast(Op.BITCAST, emit.shl(biased, fraction_bits(type)), type)


def _clamp(emit: Emitter, value: Value, lowest: int, highest: int) -> Value:
    raised = emit.apply("llvm.smax", [value, Constant(value.type, lowest)])
    return emit.apply("llvm.smin", [raised, Constant(value.type, highest)])


def _load_exponent(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """Three multiplies by powers of two. The steps down stop short of the denormals, so only the last one rounds."""
    number, exponent = arguments
    type = number.type
    if exponent.type is not types.I32:
        bounded = _clamp(emit, exponent, -(1 << 15), 1 << 15) if exponent.type.bits > 32 else exponent
        return emit.ldexp(number, emit.resize(bounded, types.I32, is_signed=True))
    highest = exponent_bias(type)
    lowest = 1 - highest
    for _ in range(2):
        down = emit.choose(emit.test(Predicate.SLT, exponent, lowest), types.I32, lowest + fraction_bits(type) + 1, 0)
        step = emit.select(emit.test(Predicate.SGT, exponent, highest), Constant(types.I32, highest), down)
        number = emit.fmul(number, _power_of_two(emit, step, type))
        exponent = emit.subtract(exponent, step)
    return emit.fmul(number, _power_of_two(emit, _clamp(emit, exponent, lowest, highest), type))


def _split_exponent(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    number = arguments[0]
    type = number.type
    fraction, half = fraction_bits(type), exponent_bias(type) - 1
    is_denormal = emit.test(Predicate.ULT, _magnitude_bits(emit, number), 1 << fraction)
    normal = emit.select(is_denormal, emit.scale(number, 2.0**fraction), number)
    magnitude = _magnitude_bits(emit, normal)
    bias = emit.choose(is_denormal, types.I32, half + fraction, half)
    exponent = emit.subtract(emit.resize(emit.lshr(magnitude, fraction), types.I32), bias)
    significand = emit.or_(emit.and_(emit.bits_of(normal), ~infinity(type)), half << fraction)
    is_ordinary = emit.test(Predicate.ULT, emit.subtract(magnitude, 1), infinity(type) - 1)
    exponent = emit.select(is_ordinary, exponent, Constant(types.I32, 0))
    return emit.pair(
        emit.select(is_ordinary, emit.cast(Op.BITCAST, significand, type), number),
        emit.resize(exponent, emit.replaced.type.fields[1], is_signed=True),
    )


def _split_fraction(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    number = arguments[0]
    whole = emit.apply("llvm.trunc", arguments)
    is_whole = emit.compare(Predicate.OEQ, number, whole)
    fraction = emit.select(is_whole, Constant(number.type, 0), emit.fsub(number, whole))
    return emit.pair(emit.apply("llvm.copysign", [fraction, number]), whole)


def _sine_and_cosine(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    type, flags = arguments[0].type, emit.replaced.flags
    return emit.pair(
        emit.intrinsic("llvm.sin", type, arguments, flags), emit.intrinsic("llvm.cos", type, arguments, flags)
    )


def _integer_power(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """Square and multiply: unrolled for a constant exponent, otherwise a loop."""
    base, exponent = arguments
    one = float_constant(base.type, 1.0)
    if isinstance(exponent, Constant):
        result = base if exponent.bits else one
        for digit in f"{abs(exponent.signed):b}"[1:]:
            result = emit.fmul(result, result)
            result = emit.fmul(result, base) if digit == "1" else result
        return emit.binary(Op.FDIV, one, result) if exponent.signed < 0 else result
    magnitude = emit.apply("llvm.abs", [exponent, Constant(types.I1, 0)])
    entry = emit.begin_loop("powi")
    digits = emit.loop_variable(magnitude, entry)
    square = emit.loop_variable(base, entry)
    product = emit.loop_variable(one, entry)
    result = emit.select(emit.resize(digits, types.I1), emit.fmul(product, square), product)
    rest = emit.lshr(digits, 1)
    digits.add_incoming(rest, emit.block)
    square.add_incoming(emit.fmul(square, square), emit.block)
    product.add_incoming(result, emit.block)
    emit.end_loop(emit.test(Predicate.NE, rest, 0))
    return emit.select(emit.is_negative(exponent), emit.binary(Op.FDIV, one, result), result)


def _integer_parts(emit: Emitter, number: Value) -> tuple[Value, Value]:
    """The significand as an integer, and the biased exponent, which for a denormal is 1."""
    fraction = fraction_bits(number.type)
    magnitude = _magnitude_bits(emit, number)
    field = emit.resize(emit.lshr(magnitude, fraction), types.I32)
    exponent = emit.apply("llvm.umax", [field, Constant(types.I32, 1)])
    excess = emit.shl(emit.resize(emit.subtract(exponent, 1), magnitude.type), fraction)
    return emit.subtract(magnitude, excess), exponent


def _remainder(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """Long division of the significands, as many bits at a time as their integer type has to spare."""
    dividend, divisor = arguments
    type, flags = dividend.type, emit.replaced.flags
    if flags & Flag.AFN:
        quotient = emit.apply("llvm.trunc", [emit.binary(Op.FDIV, dividend, divisor, flags)])
        return emit.fma(emit.fneg(quotient), divisor, dividend)
    fraction = fraction_bits(type)
    numerator, dividend_exponent = _integer_parts(emit, dividend)
    modulus, exponent = _integer_parts(emit, divisor)
    modulus = emit.apply("llvm.umax", [modulus, Constant(modulus.type, 1)])
    gap = emit.apply("llvm.usub.sat", [dividend_exponent, exponent])
    entry = emit.begin_loop("frem")
    pending = emit.loop_variable(gap, entry)
    partial = emit.loop_variable(numerator, entry)
    step = emit.apply("llvm.umin", [pending, Constant(types.I32, type.bits - fraction - 1)])
    remainder = emit.binary(Op.UREM, emit.shl(partial, emit.resize(step, partial.type)), modulus)
    rest = emit.subtract(pending, step)
    pending.add_incoming(rest, emit.block)
    partial.add_incoming(remainder, emit.block)
    emit.end_loop(emit.test(Predicate.NE, rest, 0))
    scaled = emit.ldexp(emit.cast(Op.UITOFP, remainder, type), emit.subtract(exponent, exponent_bias(type) + fraction))
    is_smaller = emit.compare(Predicate.OLT, emit.fabs(dividend), emit.fabs(divisor))
    result = emit.select(is_smaller, dividend, emit.apply("llvm.copysign", [scaled, dividend]))
    is_finite = emit.test_float(Predicate.OLT, emit.fabs(dividend), math.inf)
    is_defined = emit.and_(is_finite, emit.test_float(Predicate.ONE, divisor, 0.0))
    return emit.select(is_defined, result, Constant(type, quiet_nan(type)))


FLOAT_EXPANSIONS: Final[dict[str, Expansion]] = {
    "fneg": _negate,
    "frem": _remainder,
    "llvm.fabs": _absolute,
    "llvm.copysign": _copy_sign,
    "llvm.canonicalize": _canonicalize,
    "llvm.fmuladd": _multiply_add,
    "llvm.fma": _narrow_fma,
    "llvm.nearbyint": _to_nearest_even,
    "llvm.roundeven": _to_nearest_even,
    "llvm.floor": _round_outwards,
    "llvm.ceil": _round_outwards,
    "llvm.round": _round_outwards,
    "llvm.lround": _round_to_integer,
    "llvm.llround": _round_to_integer,
    "llvm.lrint": _round_to_integer,
    "llvm.llrint": _round_to_integer,
    "llvm.minimum": _ordered_extreme,
    "llvm.maximum": _ordered_extreme,
    "llvm.minimumnum": _ordered_extreme,
    "llvm.maximumnum": _ordered_extreme,
    "llvm.is.fpclass": _classify,
    "llvm.ldexp": _load_exponent,
    "llvm.frexp": _split_exponent,
    "llvm.modf": _split_fraction,
    "llvm.sincos": _sine_and_cosine,
    "llvm.powi": _integer_power,
    "llvm.fptosi.sat": convert_saturating,
    "llvm.fptoui.sat": convert_saturating,
}
