"""Identities of scalar arithmetic. A literal operand of a commutative operation goes to the right."""

from typing import Final

from lanemask.ir import floats, types
from lanemask.ir.builder import before
from lanemask.ir.constants import Constant, Undefined, is_constant, sign_extend
from lanemask.ir.fold import integer_operation, is_literal
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, inverted_predicate, is_commutative, is_division, is_shift
from lanemask.ir.passes.combine.combiner import Combiner, constant_operand, operand_if
from lanemask.ir.passes.combine.narrowing import narrowed_operation, only_bits

_JOINS_BITS: Final = (Op.ADD, Op.OR, Op.XOR)


def simplify_integer(combiner: Combiner, instruction: Instruction) -> Value | None:
    _order_operands(instruction)
    opcode = instruction.opcode
    left, right = instruction.operands[0], instruction.operands[1]
    simpler: Value | None = None
    if is_division(opcode):
        simpler = _divided(combiner, instruction, right.bits) if isinstance(right, Constant) else None
    elif is_literal(right):
        simpler = _with_literal(combiner, instruction, right.bits if isinstance(right, Constant) else 0)
    elif left is right and opcode != Op.ADD and opcode != Op.MUL and not is_shift(opcode):
        simpler = left if opcode == Op.AND or opcode == Op.OR else Constant(left.type, 0)
    elif is_shift(opcode):
        simpler = left if is_constant(left, 0) else None
    elif opcode == Op.ADD or opcode == Op.SUB:
        simpler = _cancelled(combiner, opcode, left, right)
    if simpler is None and opcode == Op.MUL:
        simpler = _times_boolean(combiner, left, right) or _times_boolean(combiner, right, left)
    if simpler is None and left.type is types.I32 and combiner.has_narrow_registers and opcode in _JOINS_BITS:
        return _rotation(instruction, left, right) or _rotation(instruction, right, left)
    if simpler is None and left.type is types.I64 and combiner.has_narrow_registers:
        return narrowed_operation(combiner, instruction)
    return simpler


def simplify_float(instruction: Instruction) -> Value | None:
    if instruction.opcode == Op.FNEG:
        return operand_if(instruction.operands[0], Op.FNEG)
    _order_operands(instruction)
    opcode, type = instruction.opcode, instruction.type
    left, right = instruction.operands[0], instruction.operands[1]
    if not isinstance(right, Constant):
        return None
    if opcode == Op.FMUL or opcode == Op.FDIV:
        return left if right.bits == floats.one(type) else None
    neutral = floats.sign_bit(type) if opcode == Op.FADD else 0
    is_zero = right.bits == 0 or right.bits == floats.sign_bit(type)
    return left if opcode != Op.FREM and is_zero and (right.bits == neutral or instruction.flags & Flag.NSZ) else None


def _order_operands(instruction: Instruction) -> None:
    left = instruction.operands[0]
    if is_literal(left) and is_commutative(instruction.opcode):
        instruction.set_operands([instruction.operands[1], left])


def _divided(combiner: Combiner, division: Instruction, divisor: int) -> Value | None:
    """A divisor may have become a literal only after the legaliser chose to keep the division."""
    dividend = division.operands[0]
    is_signed = division.opcode == Op.SDIV or division.opcode == Op.SREM
    if divisor.bit_count() != 1 or (is_signed and not combiner.known.is_non_negative(dividend)):
        return None
    if division.opcode == Op.UDIV or division.opcode == Op.SDIV:
        return combiner.with_constant(Op.LSHR, dividend, divisor.bit_length() - 1)
    return combiner.with_constant(Op.AND, dividend, divisor - 1)


def _rotation(join: Instruction, high: Value, low: Value) -> Value | None:
    """(x << n) | (x >> 32 - n), where nothing else needs the shifts."""
    up, down = constant_operand(high, Op.SHL), constant_operand(low, Op.LSHR)
    if up <= 0 or down <= 0 or up + down != 32 or high.use_count > 1 or low.use_count > 1:
        return None
    value = operand_if(high, Op.SHL)
    if value is None or value is not operand_if(low, Op.LSHR):
        return None
    return before(join).intrinsic("llvm.fshr", types.I32, [value, value, Constant(types.I32, down)])


def _times_boolean(combiner: Combiner, factor: Value, other: Value) -> Value | None:
    condition = operand_if(factor, Op.ZEXT)
    if condition is None or condition.type is not types.I1:
        return None
    return combiner.emit(Op.SELECT, other.type, [condition, other, Constant(other.type, 0)])


def _cancelled(combiner: Combiner, opcode: int, left: Value, right: Value) -> Value | None:
    """Sums and differences in which a term is negated, or appears twice."""
    if isinstance(right, Instruction) and right.opcode == Op.SUB:
        if is_constant(right.operands[0], 0):
            return combiner.binary(Op.SUB if opcode == Op.ADD else Op.ADD, left, right.operands[1])
        if right.operands[1 if opcode == Op.ADD else 0] is left:
            return right.operands[0 if opcode == Op.ADD else 1]
    if not isinstance(left, Instruction):
        return None
    if opcode == Op.ADD and left.opcode == Op.SUB and is_constant(left.operands[0], 0):
        return combiner.binary(Op.SUB, right, left.operands[1])
    if left.opcode == (Op.SUB if opcode == Op.ADD else Op.ADD) and left.operands[1] is right:
        return left.operands[0]
    return left.operands[1] if opcode == Op.SUB and left.opcode == Op.ADD and left.operands[0] is right else None


def _with_literal(combiner: Combiner, instruction: Instruction, bits: int) -> Value | None:
    opcode, type, left = instruction.opcode, instruction.type, instruction.operands[0]
    if bits == 0:
        return Constant(type, 0) if opcode == Op.AND or opcode == Op.MUL else left
    if is_shift(opcode):
        return _shifted(combiner, instruction, bits) if bits < type.bits else Undefined(type)
    if opcode == Op.SUB:
        keeps_sign = bits != 1 << type.bits - 1
        return combiner.with_constant(Op.ADD, left, -bits, instruction.flags & Flag.NSW if keeps_sign else 0)
    inner = constant_operand(left, opcode)
    if inner >= 0:
        assert isinstance(left, Instruction)
        return _reassociated(combiner, instruction, left, inner, bits)
    if opcode == Op.MUL:
        if bits.bit_count() != 1:
            return None
        flags = instruction.flags if bits.bit_length() < type.bits else instruction.flags & Flag.NUW
        return combiner.with_constant(Op.SHL, left, bits.bit_length() - 1, flags)
    if opcode == Op.AND:
        return _masked(combiner, left, bits)
    if opcode == Op.OR:
        return Constant(type, bits) if bits == (1 << type.bits) - 1 else None
    return _negated_comparison(combiner, left) if opcode == Op.XOR and type is types.I1 else None


def _negated_comparison(combiner: Combiner, test: Value) -> Value | None:
    if not isinstance(test, Instruction) or test.use_count != 1 or test.opcode not in (Op.ICMP, Op.FCMP):
        return None
    inverse = inverted_predicate(test.opcode, test.variant)
    return combiner.emit(test.opcode, types.I1, test.operands.copy(), test.flags, inverse)


def _reassociated(combiner: Combiner, outer: Instruction, inner: Instruction, first: int, second: int) -> Value | None:
    """(x op first) op second. A step that something else uses stays the operand, so that `x` need not live on."""
    opcode, width = outer.opcode, outer.type.bits
    bits = integer_operation(opcode, width, first, second)
    assert bits is not None
    if opcode == Op.ADD and inner.use_count > 1 and inner.block is not outer.block:
        return None
    flags = outer.flags & inner.flags
    if opcode == Op.ADD or opcode == Op.MUL:
        exact = integer_operation(opcode, width, sign_extend(first, width), sign_extend(second, width))
        if exact != sign_extend(bits & (1 << width) - 1, width):
            flags &= ~Flag.NSW
    return combiner.with_constant(opcode, inner.operands[0], bits, flags)


def _masked(combiner: Combiner, value: Value, mask: int) -> Value | None:
    possible = combiner.known.maximum(value)
    if possible & mask == possible:
        return value
    ones = combiner.known.ones(value)
    if possible & mask == ones & mask:
        return Constant(value.type, ones & mask)
    source = only_bits(combiner, value, mask)
    return None if source is value else combiner.with_constant(Op.AND, source, mask)


def _shifted(combiner: Combiner, shift: Instruction, amount: int) -> Value | None:
    opcode, type, value = shift.opcode, shift.type, shift.operands[0]
    if not isinstance(value, Instruction):
        return None
    width = type.bits
    mask = (1 << width) - 1
    inner = constant_operand(value, value.opcode) if is_shift(value.opcode) else -1
    if inner >= 0:
        source = value.operands[0]
        if value.opcode == opcode:
            if inner + amount >= width and opcode != Op.ASHR:
                return Constant(type, 0)
            return combiner.with_constant(opcode, source, min(inner + amount, width - 1), shift.flags & value.flags)
        if inner == amount and opcode != Op.ASHR and (opcode == Op.SHL or value.opcode == Op.SHL):
            return combiner.with_constant(Op.AND, source, mask << amount if opcode == Op.SHL else mask >> amount)
        if inner == amount and value.opcode == Op.SHL and combiner.known.sign_bits(source) > amount:
            return source
    if opcode == Op.SHL:
        factor = constant_operand(value, Op.MUL)
        if factor >= 0 and value.use_count == 1:
            return combiner.with_constant(Op.MUL, value.operands[0], factor << amount)
        return None
    if opcode == Op.LSHR and combiner.known.maximum(value) >> amount == 0:
        return Constant(type, 0)
    source = only_bits(combiner, value, mask >> amount << amount)
    return None if source is value else combiner.with_constant(opcode, source, amount)
