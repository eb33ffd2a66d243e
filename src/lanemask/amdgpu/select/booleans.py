"""Comparisons, logic and selects. A boolean is a lane mask, whose bits for inactive lanes may be anything."""

from typing import Final

from lanemask.amdgpu.select import words
from lanemask.amdgpu.select.emitter import (
    ALL_ONES,
    ONE,
    UNDEFINED,
    ZERO,
    Emitter,
    any_in_vgpr,
    in_vgpr,
    is_word,
    parts_of,
)
from lanemask.amdgpu.select.selector import Comparison, Selector, Upper, produced_by
from lanemask.ir import types
from lanemask.ir.constants import Constant, is_constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.mir.model import Operand

# By the outcomes for which a predicate holds.
_SCALAR_RELATIONS: Final = ("", "EQ", "GT", "GE", "LT", "LE", "LG")
_VECTOR_RELATIONS: Final = ("", "EQ", "GT", "GE", "LT", "LE", "NE")


def mask_operation(emit: Emitter, stem: str, left: Operand, right: Operand, keeps_scc: bool = False) -> Operand:
    return emit.scalar(emit.target.mask_opcode(stem).name, [left, right], keeps_scc)


def mask_from_scc(emit: Emitter) -> Operand:
    return mask_operation(emit, "S_CSELECT", ALL_ONES, ZERO)


def active_lanes(emit: Emitter, mask: Operand, keeps_scc: bool = False) -> Operand:
    return mask_operation(emit, "S_AND", mask, emit.target.exec.use(), keeps_scc)


def set_scc(select: Selector, condition: Value) -> None:
    """Put a uniform boolean into SCC."""
    comparison = select.comparisons.get(condition)
    if comparison is None:
        active_lanes(select, select.part(condition), keeps_scc=True)
    else:
        select.scalar(comparison.name, [comparison.left, comparison.right], keeps_scc=True)


def negated(value: Value) -> Value | None:
    """`a`, if `value` is `xor a, true`."""
    xor = produced_by(value, Op.XOR)
    return xor.operands[0] if xor is not None and is_constant(xor.operands[1], 1) else None


def select_logic(select: Selector, instruction: Instruction) -> None:
    opcode = instruction.opcode
    left, right = instruction.operands
    if opcode in (Op.SHL, Op.LSHR, Op.ASHR):
        result = select.part(left)
    elif opcode == Op.AND or opcode == Op.MUL:
        result = _logic(select, "S_AND", left, right)
    elif opcode == Op.OR:
        result = _logic(select, "S_OR", left, right)
    else:
        result = mask_operation(select, "S_XOR", select.part(left), select.part(right))
    select.define_word(instruction, result)


def _logic(select: Selector, stem: str, left: Value, right: Value) -> Operand:
    if negated(left) is not None:
        left, right = right, left
    inverse = negated(right)
    if inverse is None:
        return mask_operation(select, stem, select.part(left), select.part(right))
    return mask_operation(select, stem + "N2", select.part(left), select.part(inverse))


def select_integer_comparison(select: Selector, instruction: Instruction) -> None:
    left, right = instruction.operands
    select.define_word(instruction, compare_values(select, instruction.variant, left, right, instruction))


def compare_values(select: Selector, predicate: int, left: Value, right: Value, result: Value | None) -> Operand:
    is_signed = predicate & Predicate.SIGNED != 0
    if left.type is types.I1:
        return compare(select, predicate, [to_word(select, left, is_signed)], [to_word(select, right, is_signed)])
    if not 0 < left.type.bits < 32:
        return compare(select, predicate, select.parts(left), select.parts(right), result)
    sources = [select.part(left), select.part(right)]
    if left.type is types.I16 and any_in_vgpr(sources):
        relation = _VECTOR_RELATIONS[predicate & ~Predicate.SIGNED]
        return select.vector(f"V_CMP_{relation}_{'I' if is_signed else 'U'}16_e64", sources)
    # Extending the sign keeps the unsigned order too.
    is_signed = is_signed or select.upper(left) == Upper.SIGN
    return compare(select, predicate, [select.extended(left, is_signed)], [select.extended(right, is_signed)], result)


def compare(
    select: Selector, predicate: int, left: list[Operand], right: list[Operand], result: Value | None = None
) -> Operand:
    """The mask of a comparison of words or of pairs. A scalar one is remembered as `result`, to be repeated."""
    if len(left) > 2:
        left, right = [_difference(select, predicate, left, right)], [ZERO]
    if len(left) == 2 and left[1].is_immediate and is_word(right[1], left[1].value):
        predicate, left, right = predicate & ~Predicate.SIGNED, left[:1], right[:1]
    relation = predicate & ~Predicate.SIGNED
    type = ("I" if predicate & Predicate.SIGNED else "U") + ("32" if len(left) == 1 else "64")
    first, second = select.whole(left), select.whole(right)
    if in_vgpr(first) or in_vgpr(second) or (len(left) == 2 and relation not in (Predicate.EQ, Predicate.NE)):
        return select.vector(f"V_CMP_{_VECTOR_RELATIONS[relation]}_{type}_e64", [first, second])
    name = f"S_CMP_{_SCALAR_RELATIONS[relation]}_{type}"
    if result is not None:
        select.comparisons[result] = Comparison(name, first, second)
    select.scalar(name, [first, second], keeps_scc=True)
    return mask_from_scc(select)


def _difference(select: Selector, predicate: int, left: list[Operand], right: list[Operand]) -> Operand:
    """A word that is 0 only if two buffer pointers are equal."""
    if predicate != Predicate.EQ and predicate != Predicate.NE:
        raise select.refuse("buffer pointers have no order")
    difference = ZERO
    for index, part in enumerate(left):
        difference = words.or_(select, difference, words.xor(select, part, right[index]))
    return difference


def to_word(select: Selector, boolean: Value, is_signed: bool) -> Operand:
    return choose(select, boolean, [ALL_ONES if is_signed else ONE], [ZERO])[0]


def from_word(select: Selector, part: Operand, result: Value | None = None) -> Operand:
    """The mask of the lanes in which the lowest bit is set."""
    return compare(select, Predicate.NE, [words.and_(select, part, ONE)], [ZERO], result)


def select_choice(select: Selector, instruction: Instruction) -> None:
    condition, if_true, if_false = instruction.operands
    if instruction.type is types.I1:
        select.define_word(instruction, _choose_boolean(select, condition, if_true, if_false))
    elif not _choose_by_bit(select, instruction):
        select.define(instruction, choose(select, condition, select.parts(if_true), select.parts(if_false)))


def _choose_by_bit(select: Selector, choice: Instruction) -> bool:
    """A word if a bit is set and else 0 is that bit, spread over a word, and the word. It takes no lane mask."""
    condition, if_true, if_false = choice.operands
    test = produced_by(condition, Op.ICMP)
    if test is None or test.use_count > 1 or test.block is not choice.block or choice.type.bits not in (8, 16, 32):
        return False
    value, bit = _tested_bit(test)
    holds_if_set = test.variant == Predicate.SLT or test.variant == Predicate.NE
    if bit < 0 or value.type.bits < 8 or not is_constant(if_false if holds_if_set else if_true, 0):
        return False
    part = select.parts(value)[bit // 32]
    if not in_vgpr(part):
        return False
    spread = words.extract_bits(select, part, bit % 32, 1, True)
    select.define_word(choice, words.and_(select, spread, select.part(if_true if holds_if_set else if_false)))
    return True


def _tested_bit(test: Instruction) -> tuple[Value, int]:
    """The value and its one bit that decides `a < 0`, `a > -1`, or whether `a & 2**n` is 0. Else the bit is -1."""
    value, bound = test.operands
    if test.variant == Predicate.SLT or test.variant == Predicate.SGT:
        is_sign_test = is_constant(bound, 0 if test.variant == Predicate.SLT else -1)
        return value, value.type.bits - 1 if is_sign_test else -1
    masking = produced_by(value, Op.AND)
    if masking is None or test.variant not in (Predicate.EQ, Predicate.NE) or not is_constant(bound, 0):
        return value, -1
    value, mask = masking.operands
    return value, mask.bits.bit_length() - 1 if isinstance(mask, Constant) and mask.bits.bit_count() == 1 else -1


def choose(select: Selector, condition: Value, if_true: list[Operand], if_false: list[Operand]) -> list[Operand]:
    inverse = negated(condition)
    if inverse is not None:
        condition, if_true, if_false = inverse, if_false, if_true
    if select.is_divergent(condition) or any_in_vgpr(if_true) or any_in_vgpr(if_false):
        return choose_by_mask(select, select.part(condition), if_true, if_false)
    set_scc(select, condition)
    if len(if_true) == 2 and not (if_true[1].is_immediate or if_false[1].is_immediate):
        return parts_of(select.scalar("S_CSELECT_B64", [select.whole(if_true), select.whole(if_false)]))
    return [
        chosen if chosen.same_as(if_false[index]) else select.scalar("S_CSELECT_B32", [chosen, if_false[index]])
        for index, chosen in enumerate(if_true)
    ]


def choose_by_mask(emit: Emitter, mask: Operand, if_true: list[Operand], if_false: list[Operand]) -> list[Operand]:
    parts = []
    for index, chosen in enumerate(if_true):
        other = if_false[index]
        if chosen is UNDEFINED or chosen.same_as(other):
            parts.append(chosen if other is UNDEFINED else other)
        else:
            parts.append(chosen if other is UNDEFINED else emit.vector("V_CNDMASK_B32_e64", [other, chosen, mask]))
    return parts


def _choose_boolean(select: Selector, condition: Value, if_true: Value, if_false: Value) -> Operand:
    if is_constant(if_false, 0):
        return _logic(select, "S_AND", condition, if_true)
    if is_constant(if_true, 1):
        return _logic(select, "S_OR", condition, if_false)
    mask = select.part(condition)
    if is_constant(if_false, 1):
        return mask_operation(select, "S_ORN2", select.part(if_true), mask)
    unchosen = mask_operation(select, "S_ANDN2", select.part(if_false), mask)
    if is_constant(if_true, 0):
        return unchosen
    return mask_operation(select, "S_OR", _logic(select, "S_AND", condition, if_true), unchosen)
