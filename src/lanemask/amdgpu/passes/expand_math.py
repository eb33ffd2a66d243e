"""Float division, square roots and the elementary functions, from the hardware's approximations.

Division and square root are correctly rounded unless `afn`, `arcp` or `!fpmath` allows less. The float approximations
are good to 1 ulp, but treat denormals as zero, so arguments near them are scaled first.
"""

import math
from collections.abc import Callable
from typing import Final

from lanemask.amdgpu.attributes import keeps_denormals
from lanemask.ir import types
from lanemask.ir.constants import Constant, float_constant
from lanemask.ir.floats import decode, denormal_modes, encode, quiet_nan
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.passes.legalize.emitter import Emitter

_SMALLEST_NORMAL: Final = 2.0**-126
_NEGATIVE_FINITE: Final = 0x018  # classes, as `llvm.is.fpclass` numbers them
_ZERO_OR_POSITIVE_INFINITY: Final = 0x260
_LOG2_OF_BASE: Final = {"llvm.exp": math.log2(math.e), "llvm.exp10": math.log2(10), "llvm.exp2": 1.0}
_LOG_OF_TWO: Final = {"llvm.log": math.log(2), "llvm.log10": math.log10(2), "llvm.log2": 1.0}


def reciprocal(emit: Emitter, number: Value) -> Value:
    return emit.apply("llvm.amdgcn.rcp", [number])


def _float(number: float) -> Constant:
    return Constant(types.FLOAT, encode(types.FLOAT, number))


def _as_float(constant: Constant) -> float:
    return decode(constant.type, constant.bits)


def _allowed_ulps(instruction: Instruction) -> float:
    accuracy = instruction.metadata.get("fpmath")
    limit = accuracy.operands[0] if accuracy is not None and accuracy.operands else None
    return _as_float(limit) if isinstance(limit, Constant) and limit.type is types.FLOAT else 0.0


def _denormal_mode(instruction: Instruction) -> str:
    """Of float results."""
    return denormal_modes(instruction.block.function.attributes, types.FLOAT)[0]


def _keeps_denormals(instruction: Instruction) -> bool:
    return keeps_denormals(instruction.block.function, types.FLOAT)


def _needs_scaling(instruction: Instruction) -> bool:
    return instruction.type is types.FLOAT and _keeps_denormals(instruction)


def _is_approximate(instruction: Instruction) -> bool:
    return instruction.flags & Flag.AFN != 0


def expand_fdiv(emit: Emitter, division: Instruction) -> Value | None:
    dividend, divisor = division.operands
    type = division.type
    if type is types.BFLOAT:
        return None
    inverse = _constant_inverse(divisor, division.flags & (Flag.ARCP | Flag.AFN) != 0)
    if inverse is not None:
        return emit.binary(Op.FMUL, dividend, inverse, division.flags)
    if type is types.DOUBLE:
        return (
            _approximate_double_quotient(emit, dividend, divisor)
            if _is_approximate(division)
            else _divide(emit, dividend, divisor)
        )
    is_inverse = isinstance(dividend, Constant) and abs(_as_float(dividend)) == 1.0
    ulps = _allowed_ulps(division)
    if _is_approximate(division) or (type is types.HALF and division.flags & Flag.ARCP):
        return _times_reciprocal(emit, dividend, divisor)
    if type is types.HALF:
        return _divide_halves(emit, dividend, divisor)
    if is_inverse and ulps >= 1 and not _keeps_denormals(division):
        return _times_reciprocal(emit, dividend, divisor)
    if ulps >= 2.5 or (ulps >= 1 and (is_inverse or division.flags & Flag.ARCP)):
        return _divide_significands(emit, dividend, divisor, is_exact=False)
    if _denormal_mode(division) == "dynamic":  # each float sequence suits one mode only
        wide = _divide(emit, emit.resize_float(dividend, types.DOUBLE), emit.resize_float(divisor, types.DOUBLE))
        return emit.resize_float(wide, type)
    if _keeps_denormals(division):
        return _divide(emit, dividend, divisor)
    return _divide_significands(emit, dividend, divisor, is_exact=True)


def _constant_inverse(divisor: Value, may_round: bool) -> Value | None:
    """The reciprocal of a constant, if it is a normal number, and exact or allowed to be rounded."""
    if not isinstance(divisor, Constant):
        return None
    number = _as_float(divisor)
    limit = {16: 2.0**14, 32: 2.0**126, 64: 2.0**1022}[divisor.type.bits]
    if not 1 / limit <= abs(number) <= limit or not (may_round or abs(math.frexp(number)[0]) == 0.5):
        return None
    return float_constant(divisor.type, 1 / number)


def _times_reciprocal(emit: Emitter, dividend: Value, divisor: Value) -> Value:
    if isinstance(dividend, Constant) and abs(_as_float(dividend)) == 1.0:
        return reciprocal(emit, divisor if _as_float(dividend) > 0 else emit.fneg(divisor))
    return emit.binary(Op.FMUL, dividend, reciprocal(emit, divisor), emit.replaced.flags)


def _refined_reciprocal(emit: Emitter, divisor: Value) -> Value:
    """Newton steps, each of which doubles the correct bits."""
    inverse = reciprocal(emit, divisor)
    negated, one = emit.fneg(divisor), float_constant(divisor.type, 1.0)
    for _ in range(2 if divisor.type is types.DOUBLE else 1):
        inverse = emit.fma(emit.fma(negated, inverse, one), inverse, inverse)
    return inverse


def _residual(emit: Emitter, dividend: Value, divisor: Value, quotient: Value) -> Value:
    return emit.fma(emit.fneg(divisor), quotient, dividend)


def _improve(emit: Emitter, dividend: Value, divisor: Value, inverse: Value, quotient: Value) -> Value:
    return emit.fma(_residual(emit, dividend, divisor, quotient), inverse, quotient)


def _fix_up(emit: Emitter, quotient: Value, dividend: Value, divisor: Value) -> Value:
    """Supply the sign, and the results for zeros, infinities and NaNs."""
    return emit.apply("llvm.amdgcn.div.fixup", [quotient, divisor, dividend])


def _approximate_double_quotient(emit: Emitter, dividend: Value, divisor: Value) -> Value:
    inverse = _refined_reciprocal(emit, divisor)
    return _improve(emit, dividend, divisor, inverse, emit.fmul(dividend, inverse))


def _divide(emit: Emitter, dividend: Value, divisor: Value) -> Value:
    """The sequence that the hardware is made for: scale both away from the ends of the range, iterate, and undo it.

    It tolerates any error of 1 ulp in the reciprocal, except for a divisor whose fraction is all ones.
    """
    type = dividend.type
    pair = types.struct([type, types.I1])
    below = emit.intrinsic("llvm.amdgcn.div.scale", pair, [dividend, divisor, Constant(types.I1, 0)])
    denominator = emit.extract_value(below, 0)
    inverse = _refined_reciprocal(emit, denominator)
    above = emit.intrinsic("llvm.amdgcn.div.scale", pair, [dividend, divisor, Constant(types.I1, 1)])
    numerator = emit.extract_value(above, 0)
    quotient = emit.fmul(numerator, inverse)
    if type is types.FLOAT:
        quotient = _improve(emit, numerator, denominator, inverse, quotient)
    residual = _residual(emit, numerator, denominator, quotient)
    quotient = emit.apply("llvm.amdgcn.div.fmas", [residual, inverse, quotient, emit.extract_value(above, 1)])
    return _fix_up(emit, quotient, dividend, divisor)


def _divide_significands(emit: Emitter, dividend: Value, divisor: Value, is_exact: bool) -> Value:
    """No step meets a denormal, so the mode need not change. A denormal result would be rounded twice."""
    numerator, upper = split_exponent(emit, dividend)
    denominator, lower = split_exponent(emit, divisor)
    if not is_exact:
        return emit.ldexp(emit.fmul(numerator, reciprocal(emit, denominator)), emit.subtract(upper, lower))
    inverse = _refined_reciprocal(emit, denominator)
    quotient = emit.fmul(numerator, inverse)
    for _ in range(2):
        quotient = _improve(emit, numerator, denominator, inverse, quotient)
    return _fix_up(emit, emit.ldexp(quotient, emit.subtract(upper, lower)), dividend, divisor)


def _divide_halves(emit: Emitter, dividend: Value, divisor: Value) -> Value:
    numerator, denominator = emit.resize_float(dividend, types.FLOAT), emit.resize_float(divisor, types.FLOAT)
    inverse = reciprocal(emit, denominator)
    quotient = _improve(emit, numerator, denominator, inverse, emit.fmul(numerator, inverse))
    return _fix_up(emit, emit.resize_float(quotient, types.HALF), dividend, divisor)


def split_exponent(emit: Emitter, number: Value) -> tuple[Value, Value]:
    """frexp. The exponent of a half is an i16."""
    exponent = emit.intrinsic("llvm.amdgcn.frexp.exp", types.I16 if number.type is types.HALF else types.I32, [number])
    return emit.apply("llvm.amdgcn.frexp.mant", [number]), exponent


def _scale_if(emit: Emitter, condition: Value, number: Value, exponent: int) -> Value:
    return emit.ldexp(number, emit.choose(condition, types.I32, exponent, 0))


def _square_root(emit: Emitter, call: Instruction) -> Value:
    number = call.operands[0]
    if call.type is types.DOUBLE:
        return _double_square_root(emit, number)
    is_exact = _allowed_ulps(call) < 1
    if call.type is types.HALF or _is_approximate(call) or not (is_exact or _keeps_denormals(call)):
        return emit.apply("llvm.amdgcn.sqrt", [number])
    is_tiny = emit.test_float(Predicate.OLT, number, 2.0**-64)
    number = _scale_if(emit, is_tiny, number, 64)
    root = emit.apply("llvm.amdgcn.sqrt", [number])
    return _scale_if(emit, is_tiny, _nearest_root(emit, number, root) if is_exact else root, -32)


def _nearest_root(emit: Emitter, number: Value, root: Value) -> Value:
    """Tuckerman's test of a root that is within 1 ulp. For zero and infinity, both comparisons fail."""
    bits = emit.bits_of(root)
    below, above = [emit.cast(Op.BITCAST, emit.add(bits, step), types.FLOAT) for step in (-1, 1)]
    is_high = emit.test_float(Predicate.OLE, emit.fma(emit.fneg(below), root, number), 0.0)
    is_low = emit.test_float(Predicate.OGT, emit.fma(emit.fneg(above), root, number), 0.0)
    return emit.select(is_low, above, emit.select(is_high, below, root))


def _double_square_root(emit: Emitter, number: Value) -> Value:
    """One Goldschmidt step on the root and half its reciprocal, then two Newton steps on the root."""
    is_tiny = emit.test_float(Predicate.OLT, number, 2.0**-767)
    number = _scale_if(emit, is_tiny, number, 256)
    estimate = emit.apply("llvm.amdgcn.rsq", [number])
    root, half_inverse = emit.fmul(number, estimate), emit.scale(estimate, 0.5)
    error = emit.fma(emit.fneg(half_inverse), root, float_constant(types.DOUBLE, 0.5))
    root, half_inverse = emit.fma(root, error, root), emit.fma(half_inverse, error, half_inverse)
    for _ in range(2):
        root = _improve(emit, number, root, half_inverse, root)
    is_own_root = emit.intrinsic(
        "llvm.amdgcn.class", types.I1, [number, Constant(types.I32, _ZERO_OR_POSITIVE_INFINITY)]
    )
    return emit.select(is_own_root, number, _scale_if(emit, is_tiny, root, -128))


def _exp2(emit: Emitter, number: Value, needs_scaling: bool) -> Value:
    if not needs_scaling:
        return emit.apply("llvm.amdgcn.exp2", [number])
    is_tiny = emit.test_float(Predicate.OLT, number, -126.0)
    raised = emit.fadd(number, emit.select(is_tiny, _float(64.0), _float(0.0)))
    return _scale_if(emit, is_tiny, emit.apply("llvm.amdgcn.exp2", [raised]), -64)


def _exponential(emit: Emitter, call: Instruction) -> Value:
    number, factor = call.operands[0], _LOG2_OF_BASE[call.intrinsic]
    if factor == 1.0:
        return _exp2(emit, number, _needs_scaling(call))
    if call.type is types.HALF or _is_approximate(call):
        exponent = emit.fmul(emit.resize_float(number, types.FLOAT), _float(factor))
        return emit.resize_float(_exp2(emit, exponent, _needs_scaling(call)), call.type)
    product, error = _product_in_two_parts(emit, number, factor)
    whole = emit.apply("llvm.rint", [product])
    power = emit.apply("llvm.amdgcn.exp2", [emit.fadd(emit.fsub(product, whole), error)])
    result = emit.ldexp(power, emit.cast(Op.FPTOSI, whole, types.I32))
    result = emit.select(emit.test_float(Predicate.OLT, product, -151.0), _float(0.0), result)
    if call.flags & Flag.NINF:
        return result
    return emit.select(emit.test_float(Predicate.OGT, product, 129.0), _float(math.inf), result)


def _product_in_two_parts(emit: Emitter, number: Value, factor: float) -> tuple[Value, Value]:
    """The rounded product, and what the roundings of it and of the factor left out."""
    product = emit.fmul(number, _float(factor))
    error = emit.fma(number, _float(factor), emit.fneg(product))
    return product, emit.fma(number, _float(factor - _as_float(_float(factor))), error)


def _log2_in_two_parts(emit: Emitter, number: Value, factor: float, needs_scaling: bool) -> tuple[Value, Value | None]:
    """The logarithm of a scaled argument, and what to subtract from `factor` times that to undo the scaling."""
    if not needs_scaling:
        return emit.apply("llvm.amdgcn.log", [number]), None
    is_tiny = emit.test_float(Predicate.OLT, number, _SMALLEST_NORMAL)
    scaled = emit.apply("llvm.amdgcn.log", [_scale_if(emit, is_tiny, number, 32)])
    return scaled, emit.select(is_tiny, _float(32 * factor), _float(0.0))


def _logarithm(emit: Emitter, call: Instruction) -> Value:
    number, factor = call.operands[0], _LOG_OF_TWO[call.intrinsic]
    if factor != 1.0:
        number = emit.resize_float(number, types.FLOAT)
    result, excess = _log2_in_two_parts(emit, number, factor, _needs_scaling(call))
    if factor != 1.0 and (call.type is types.HALF or _is_approximate(call)):
        result = emit.fmul(result, _float(factor))
    elif factor != 1.0:
        product, error = _product_in_two_parts(emit, result, factor)
        is_finite = emit.test_float(Predicate.OLT, emit.fabs(result), math.inf)
        result = emit.select(is_finite, emit.fadd(product, error), result)
    return emit.resize_float(result if excess is None else emit.fsub(result, excess), call.type)


def _power(emit: Emitter, call: Instruction) -> Value:
    """2 ** (y * log2 |x|), where zero times anything is zero, with the sign that an integer y gives a negative x."""
    base, exponent = [emit.resize_float(operand, types.FLOAT) for operand in call.operands[:2]]
    logarithm, excess = _log2_in_two_parts(emit, emit.fabs(base), 1.0, _needs_scaling(call))
    logarithm = logarithm if excess is None else emit.fsub(logarithm, excess)
    magnitude = _exp2(emit, emit.apply("llvm.amdgcn.fmul.legacy", [exponent, logarithm]), _needs_scaling(call))
    is_whole = _is_whole(emit, exponent)
    is_odd = emit.xor(is_whole, _is_whole(emit, emit.scale(exponent, 0.5)))
    result: Value = emit.select(emit.and_(is_whole, is_odd), emit.apply("llvm.copysign", [magnitude, base]), magnitude)
    is_negative = emit.intrinsic("llvm.amdgcn.class", types.I1, [base, Constant(types.I32, _NEGATIVE_FINITE)])
    has_no_root = emit.and_(is_negative, emit.xor(is_whole, 1))
    result = emit.select(has_no_root, Constant(types.FLOAT, quiet_nan(types.FLOAT)), result)
    return emit.resize_float(result, call.type)


def _is_whole(emit: Emitter, number: Value) -> Value:
    return emit.compare(Predicate.OEQ, emit.apply("llvm.trunc", [number]), number)


def _sine_or_cosine(emit: Emitter, call: Instruction, has_limited_range: bool) -> Value:
    """The hardware takes turns rather than radians. Before gfx10 it takes no more than 256 of them."""
    turns = emit.fmul(call.operands[0], float_constant(call.type, 1 / math.tau))
    if has_limited_range:
        turns = emit.apply("llvm.amdgcn.fract", [turns])
    return emit.apply("llvm.amdgcn.sin" if call.intrinsic == "llvm.sin" else "llvm.amdgcn.cos", [turns])


_FUNCTIONS: Final[dict[str, Callable[[Emitter, Instruction], Value]]] = {
    "llvm.exp": _exponential,
    "llvm.exp2": _exponential,
    "llvm.exp10": _exponential,
    "llvm.log": _logarithm,
    "llvm.log2": _logarithm,
    "llvm.log10": _logarithm,
    "llvm.pow": _power,
}


def expand_function(emit: Emitter, call: Instruction, generation: int) -> Value | None:
    """None for any other intrinsic, for bfloat, which goes through float, and for double, which has only `sqrt`."""
    name, type = call.intrinsic, call.type
    if name == "llvm.sqrt" and type is not types.BFLOAT:
        return _square_root(emit, call)
    if type is not types.FLOAT and type is not types.HALF:
        return None
    if name == "llvm.sin" or name == "llvm.cos":
        return _sine_or_cosine(emit, call, has_limited_range=generation < 10)
    return _FUNCTIONS[name](emit, call) if name in _FUNCTIONS else None
