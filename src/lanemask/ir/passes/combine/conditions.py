"""Comparisons, selects and branches. A literal operand of a comparison goes to the right."""

from typing import Final

from lanemask.ir import floats, types
from lanemask.ir.builder import before
from lanemask.ir.constants import Constant, Undefined, is_constant, same_value, sign_extend
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Predicate, inverted_predicate, is_fusable, swapped_predicate
from lanemask.ir.passes.combine.combiner import Combiner, constant_operand
from lanemask.ir.passes.combine.narrowing import is_extended

_EXTREMES: Final = {Predicate.OGT: "llvm.maxnum", Predicate.OLT: "llvm.minnum"}


def simplify_comparison(combiner: Combiner, comparison: Instruction) -> Value | None:
    if isinstance(comparison.operands[0], Constant):
        comparison.set_operands([comparison.operands[1], comparison.operands[0]])
        comparison.variant = swapped_predicate(comparison.variant)
    if comparison.opcode == Op.FCMP:
        return None
    predicate, left, right = comparison.variant, comparison.operands[0], comparison.operands[1]
    if same_value(left, right):
        return Constant(types.I1, predicate & Predicate.EQUAL)
    if not left.type.is_integer:
        return None
    if isinstance(right, Constant):
        simpler = _decided(combiner, predicate, left, right) or _of_boolean(combiner, predicate, left, right)
        if simpler is not None:
            return simpler
    return _narrowed(combiner, predicate, left, right) if left.type is types.I64 else None


def simplify_select(combiner: Combiner, select: Instruction) -> Value | None:
    condition, if_true, if_false = select.operands[0], select.operands[1], select.operands[2]
    if isinstance(condition, Constant):
        return if_true if condition.bits else if_false
    if same_value(if_true, if_false) or isinstance(condition, Undefined) or _is_poison(if_false):
        return if_true
    if _is_poison(if_true):
        return if_false
    if constant_operand(condition, Op.XOR) == 1:
        assert isinstance(condition, Instruction)
        return combiner.emit(Op.SELECT, select.type, [condition.operands[0], if_false, if_true], select.flags)
    if select.type is types.I1 and isinstance(if_true, Constant) and isinstance(if_false, Constant):
        return combiner.with_constant(Op.XOR, condition, if_false.bits)
    if isinstance(condition, Instruction) and condition.opcode == Op.FCMP and combiner.has_narrow_registers:
        extreme = _extreme(select, condition)
        if extreme is not None:
            return extreme
    if isinstance(condition, Instruction) and condition.opcode == Op.ICMP and select.type is types.I32:
        extreme = _integer_extreme(select, condition)
        if extreme is not None:
            return extreme
    for index in range(1, 3):
        choice = select.operands[index]
        if isinstance(choice, Instruction) and choice.opcode == Op.SELECT and choice.operands[0] is condition:
            select.set_operand(index, choice.operands[index])
    return None


def simplify_branch(branch: Instruction) -> None:
    """A branch on a negation exchanges its targets."""
    if branch.operands and constant_operand(branch.operands[0], Op.XOR) == 1:
        negation = branch.operands[0]
        assert isinstance(negation, Instruction)
        if_true, if_false = branch.targets[0], branch.targets[1]
        branch.set_operand(0, negation.operands[0])
        branch.set_target(0, if_false)
        branch.set_target(1, if_true)


def _is_poison(value: Value) -> bool:
    return isinstance(value, Undefined) and value.is_poison


def _extreme(select: Instruction, test: Instruction) -> Value | None:
    """`x > c ? x : c` and its kin, if they give `c` for a NaN. Arithmetic gives no signalling one."""
    value, bound = test.operands
    if not isinstance(bound, Constant) or not isinstance(value, Instruction) or test.use_count > 1:
        return None
    if not (is_fusable(value.opcode) or value.opcode == Op.FPTRUNC) or value.type is types.BFLOAT:
        return None
    keeps = test.variant if select.operands[1] is value else inverted_predicate(Op.FCMP, test.variant)
    kept, other = (1, 2) if select.operands[1] is value else (2, 1)
    if select.operands[kept] is not value or not same_value(select.operands[other], bound):
        return None
    is_zero = bound.bits & ~floats.sign_bit(bound.type) == 0
    wins_ties = keeps == (Predicate.OLT if bound.bits else Predicate.OGT)  # as the hardware puts -0 below 0
    if floats.is_nan(bound.type, bound.bits) or (is_zero and not wins_ties):
        return None
    name = _EXTREMES.get(keeps & ~Predicate.EQUAL)
    return None if name is None else before(select).intrinsic(name, value.type, [value, bound])


def _integer_extreme(select: Instruction, test: Instruction) -> Value | None:
    """`x < y ? x : y` and its kin."""
    left, right = test.operands
    order = test.variant & (Predicate.LESS | Predicate.GREATER)
    if test.use_count > 1 or (order != Predicate.LESS and order != Predicate.GREATER):
        return None
    if same_value(select.operands[1], left) and same_value(select.operands[2], right):
        is_least = order == Predicate.LESS
    elif same_value(select.operands[1], right) and same_value(select.operands[2], left):
        is_least = order == Predicate.GREATER
    else:
        return None
    name = ("llvm.s" if test.variant & Predicate.SIGNED else "llvm.u") + ("min" if is_least else "max")
    return before(select).intrinsic(name, select.type, [left, right])


def _decided(combiner: Combiner, predicate: int, value: Value, bound: Constant) -> Value | None:
    """The result, if all the outcomes that known bits allow give the same one."""
    least, most, limit = combiner.known.ones(value), combiner.known.maximum(value), bound.bits
    outcomes = Predicate.EQUAL if limit & most == limit and limit & least == least else 0
    if predicate & Predicate.SIGNED:
        sign = 1 << value.type.bits - 1
        least, most = least | most & sign, most & ~sign | least & sign
        least, most, limit = sign_extend(least, value.type.bits), sign_extend(most, value.type.bits), bound.signed
    outcomes |= (Predicate.LESS if least < limit else 0) | (Predicate.GREATER if most > limit else 0)
    if outcomes & predicate == outcomes or outcomes & predicate == 0:
        return Constant(types.I1, 1 if outcomes & predicate else 0)
    return None


def _of_boolean(combiner: Combiner, predicate: int, value: Value, bound: Constant) -> Value | None:
    """A test of a number that a condition chose from two literals is that condition, or its negation."""
    if (predicate != Predicate.EQ and predicate != Predicate.NE) or not isinstance(value, Instruction):
        return None
    if value.opcode == Op.SELECT:
        if not isinstance(value.operands[1], Constant) or not isinstance(value.operands[2], Constant):
            return None
        if_true, if_false = same_value(value.operands[1], bound), same_value(value.operands[2], bound)
    elif (value.opcode == Op.ZEXT or value.opcode == Op.SEXT) and value.operands[0].type is types.I1:
        if_true, if_false = is_constant(bound, 1 if value.opcode == Op.ZEXT else -1), bound.bits == 0
    else:
        return None
    if if_true == if_false:
        return Constant(types.I1, int(if_true == (predicate == Predicate.EQ)))
    return combiner.with_constant(Op.XOR, value.operands[0], int(if_true != (predicate == Predicate.EQ)))


def _narrowed(combiner: Combiner, predicate: int, left: Value, right: Value) -> Value | None:
    """Extension keeps order: a sign extension both orders, and a zero extension the unsigned one."""
    known = combiner.known
    if not combiner.has_narrow_registers and not (is_extended(left) and is_extended(right)):
        return None
    if (known.maximum(right) >> 32 == 0) and (known.maximum(left) >> 32 == 0):
        predicate &= ~Predicate.SIGNED
    elif known.sign_bits(right) <= 32 or known.sign_bits(left) <= 32:
        return None
    return combiner.compare(predicate, combiner.resize(left, types.I32), combiner.resize(right, types.I32))
