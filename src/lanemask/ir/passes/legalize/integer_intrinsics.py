"""The generic integer intrinsics, of any width, in plainer operations."""

from collections.abc import Callable
from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.fixed_point import expand_fixed_point

Expansion = Callable[[Emitter, str, list[Value]], Value | None]

_EXTREMES: Final = {
    "llvm.smin": Predicate.SLT,
    "llvm.smax": Predicate.SGT,
    "llvm.umin": Predicate.ULT,
    "llvm.umax": Predicate.UGT,
}


def _is_signed(name: str) -> bool:
    return name.startswith("llvm.s")


def _extreme(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    left, right = arguments
    return emit.select(emit.compare(_EXTREMES[name], left, right), left, right)


def _absolute(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    return emit.negate_where(emit.sign_mask(arguments[0]), arguments[0])


def _three_way_compare(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    left, right = arguments
    type = emit.replaced.type
    signed = Predicate.SIGNED if _is_signed(name) else 0
    greater = emit.resize(emit.compare(Predicate.GREATER | signed, left, right), type)
    return emit.select(emit.compare(Predicate.LESS | signed, left, right), Constant(type, -1), greater)


def _checked_sum(emit: Emitter, name: str, left: Value, right: Value) -> tuple[Value, Value]:
    """The wrapped sum or difference, and whether it overflowed."""
    is_sum = "add" in name
    result = emit.add(left, right) if is_sum else emit.subtract(left, right)
    if not _is_signed(name):
        return result, emit.compare(Predicate.ULT, result if is_sum else left, right)
    should_fall = emit.test(Predicate.SLT if is_sum else Predicate.SGT, right, 0)
    return result, emit.xor(should_fall, emit.compare(Predicate.SLT, result, left))


def _sum_with_overflow(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    result, overflows = _checked_sum(emit, name, arguments[0], arguments[1])
    return emit.pair(result, overflows)


def _product_with_overflow(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    left, right = arguments
    wide = types.integer(2 * left.type.bits)
    is_signed = _is_signed(name)
    product = emit.multiply(emit.resize(left, wide, is_signed), emit.resize(right, wide, is_signed))
    low = emit.low_half(product)
    expected = emit.sign_mask(low) if is_signed else Constant(left.type, 0)
    return emit.pair(low, emit.compare(Predicate.NE, emit.high_half(product), expected))


def _saturate(emit: Emitter, name: str, left: Value, result: Value, overflows: Value) -> Value:
    """A signed result that overflows does so in the direction of its left operand's sign."""
    if _is_signed(name):
        return emit.select(overflows, emit.xor(emit.sign_mask(left), (1 << left.type.bits - 1) - 1), result)
    return emit.select(overflows, Constant(left.type, 0 if name == "llvm.usub.sat" else -1), result)


def _saturating_sum(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    result, overflows = _checked_sum(emit, name, arguments[0], arguments[1])
    return _saturate(emit, name, arguments[0], result, overflows)


def _saturating_shift(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    value, amount = arguments
    result = emit.shl(value, amount)
    restored = emit.shift(Op.ASHR if _is_signed(name) else Op.LSHR, result, amount)
    return _saturate(emit, name, value, result, emit.compare(Predicate.NE, restored, value))


def _funnel_shift(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    high, low, amount = arguments
    type, is_left = high.type, name == "llvm.fshl"
    width = type.bits
    if isinstance(amount, Constant) or width == 1:
        count = amount.bits % width if isinstance(amount, Constant) else 0
        if count == 0:
            return high if is_left else low
        down = width - count if is_left else count
        if width == 64:
            return _funnel_words(emit, high, low, down)
        return emit.or_(emit.shl(high, width - down), emit.lshr(low, down))
    amount = emit.binary(Op.UREM, amount, Constant(type, width)) if width & width - 1 else emit.and_(amount, width - 1)
    rest = emit.subtract_from(width - 1, amount)  # with a shift by 1 first, since one by the whole width is poison
    if is_left:
        return emit.or_(emit.shl(high, amount), emit.lshr(emit.lshr(low, 1), rest))
    return emit.or_(emit.shl(emit.shl(high, 1), rest), emit.lshr(low, amount))


def _funnel_words(emit: Emitter, high: Value, low: Value, down: int) -> Value:
    """A constant funnel shift of i64 is two of i32."""
    words = [emit.high_half(low), emit.low_half(high)]
    words = [emit.low_half(low), *words] if down < 32 else [*words, emit.high_half(high)]
    if down == 32:
        return emit.join(words[0], words[1])
    count = Constant(types.I32, down % 32)
    result_low = emit.apply("llvm.fshr", [words[1], words[0], count])
    return emit.join(result_low, emit.apply("llvm.fshr", [words[2], words[1], count]))


def _halves(emit: Emitter, value: Value) -> tuple[Value, Value]:
    """The low and high parts of an i64 or of several limbs, cut at a power of two."""
    cut = 1 << (value.type.bits - 1).bit_length() - 1
    high = emit.resize(emit.lshr(value, cut), types.integer(value.type.bits - cut))
    return emit.resize(value, types.integer(cut)), high


def _count_ones(emit: Emitter, name: str, arguments: list[Value]) -> Value | None:
    if arguments[0].type is types.I32:
        return None
    low, high = [emit.resize(emit.apply(name, [half]), types.I32) for half in _halves(emit, arguments[0])]
    return emit.resize(emit.add(low, high), arguments[0].type)


def _count_zeros(emit: Emitter, name: str, arguments: list[Value]) -> Value | None:
    value, zero_is_poison = arguments
    if value.type is types.I32:
        if name == "llvm.ctlz":
            return None
        return emit.apply("llvm.ctlz", [emit.apply("llvm.bitreverse", [value]), zero_is_poison])
    low, high = _halves(emit, value)
    near, far = (high, low) if name == "llvm.ctlz" else (low, high)
    in_near = emit.resize(emit.apply(name, [near, Constant(types.I1, 1)]), types.I32)
    in_far = emit.add(emit.resize(emit.apply(name, [far, zero_is_poison]), types.I32), near.type.bits)
    return emit.resize(emit.select(emit.test(Predicate.EQ, near, 0), in_far, in_near), value.type)


def _reverse(emit: Emitter, name: str, arguments: list[Value]) -> Value | None:
    value = arguments[0]
    type = value.type
    if type is types.I32:
        if name == "llvm.bitreverse":
            return None
        even, odd = [emit.apply("llvm.fshr", [value, value, Constant(type, count)]) for count in (24, 8)]
        return emit.or_(emit.and_(even, 0x00FF00FF), emit.and_(odd, 0xFF00FF00))
    low, high = [emit.apply(name, [half]) for half in _halves(emit, value)]
    if low.type is high.type:
        return emit.join(high, low)
    return emit.or_(emit.shl(emit.resize(low, type), high.type.bits), emit.resize(high, type))


def _carryless_product(emit: Emitter, name: str, arguments: list[Value]) -> Value:
    """A loop over the bits of one factor, so that the code does not grow with the square of the width."""
    left, right = arguments
    if left.type is types.I1:
        return emit.and_(left, right)
    entry = emit.begin_loop("clmul")
    term, rest = emit.loop_variable(left, entry), emit.loop_variable(right, entry)
    total = emit.loop_variable(Constant(left.type, 0), entry)
    product = emit.xor(total, emit.select(emit.resize(rest, types.I1), term, Constant(left.type, 0)))
    remaining = emit.lshr(rest, 1)
    term.add_incoming(emit.shl(term, 1), emit.block)
    rest.add_incoming(remaining, emit.block)
    total.add_incoming(product, emit.block)
    emit.end_loop(emit.test(Predicate.NE, remaining, 0))
    return product


INTEGER_EXPANSIONS: Final[dict[str, Expansion]] = {
    "llvm.smin": _extreme,
    "llvm.smax": _extreme,
    "llvm.umin": _extreme,
    "llvm.umax": _extreme,
    "llvm.abs": _absolute,
    "llvm.scmp": _three_way_compare,
    "llvm.ucmp": _three_way_compare,
    "llvm.sadd.with.overflow": _sum_with_overflow,
    "llvm.uadd.with.overflow": _sum_with_overflow,
    "llvm.ssub.with.overflow": _sum_with_overflow,
    "llvm.usub.with.overflow": _sum_with_overflow,
    "llvm.smul.with.overflow": _product_with_overflow,
    "llvm.umul.with.overflow": _product_with_overflow,
    "llvm.sadd.sat": _saturating_sum,
    "llvm.uadd.sat": _saturating_sum,
    "llvm.ssub.sat": _saturating_sum,
    "llvm.usub.sat": _saturating_sum,
    "llvm.sshl.sat": _saturating_shift,
    "llvm.ushl.sat": _saturating_shift,
    "llvm.fshl": _funnel_shift,
    "llvm.fshr": _funnel_shift,
    "llvm.clmul": _carryless_product,
    "llvm.ctpop": _count_ones,
    "llvm.ctlz": _count_zeros,
    "llvm.cttz": _count_zeros,
    "llvm.bswap": _reverse,
    "llvm.bitreverse": _reverse,
    **{
        f"llvm.{stem}.fix{end}": expand_fixed_point for stem in ("smul", "umul", "sdiv", "udiv") for end in ("", ".sat")
    },
}
