"""Computes less: drops operations on bits that nobody reads, and does 64-bit arithmetic in 32 bits where it fits."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.legal_types import is_legal_width
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, is_bitwise
from lanemask.ir.passes.combine.combiner import Combiner, constant_operand

_WORD_MASK: Final = 0xFFFF_FFFF
_STRIP_LIMIT: Final = 8


def only_bits(combiner: Combiner, value: Value, mask: int) -> Value:
    """An existing value that agrees with `value` on the bits of `mask`."""
    for _ in range(_STRIP_LIMIT):
        if not isinstance(value, Instruction) or not is_bitwise(value.opcode):
            break
        left, right = value.operands[0], value.operands[1]
        if value.opcode == Op.AND:
            if not isinstance(right, Constant) or right.bits & mask != mask:
                break
            value = left
        elif combiner.known.zeros(right) & mask == mask:
            value = left
        elif combiner.known.zeros(left) & mask == mask:
            value = right
        else:
            break
    return value


def is_extended(value: Value) -> bool:
    """Whether it is a literal or a widened integer, whose low word is there for free."""
    if isinstance(value, Instruction):
        return (value.opcode == Op.ZEXT or value.opcode == Op.SEXT) and is_legal_width(value.operands[0].type.bits)
    return isinstance(value, Constant)


def low_word(combiner: Combiner, value: Instruction) -> Value | None:
    """The low 32 bits of an i64 operation, from the low words of its operands."""
    opcode = value.opcode
    if opcode == Op.SHL:
        amount = constant_operand(value, opcode)
        if not 0 <= amount < 32:
            return None
    elif not (Op.ADD <= opcode <= Op.MUL or is_bitwise(opcode)):
        return None
    left, right = value.operands[0], value.operands[1]
    if not combiner.has_narrow_registers and not (is_extended(left) or is_extended(right)):
        return None
    return combiner.binary(opcode, combiner.resize(left, types.I32), combiner.resize(right, types.I32))


def narrowed_operation(combiner: Combiner, operation: Instruction) -> Value | None:
    """An i64 operation whose result fits a word becomes the extension of a 32-bit one."""
    opcode, known = operation.opcode, combiner.known
    left = operation.operands[0]
    if opcode == Op.LSHR or opcode == Op.ASHR:
        amount = constant_operand(operation, opcode)
        if not is_extended(left) or not 0 <= amount < 32:
            return None
        if known.maximum(left) <= _WORD_MASK:
            return combiner.resize(combiner.with_constant(Op.LSHR, combiner.resize(left, types.I32), amount), types.I64)
        if opcode == Op.LSHR or known.sign_bits(left) <= 32:
            return None
        shifted = combiner.with_constant(opcode, combiner.resize(left, types.I32), amount)
        return combiner.resize(shifted, types.I64, Op.SEXT)
    is_unsigned = known.maximum(operation) <= _WORD_MASK
    if not is_unsigned and known.sign_bits(operation) <= 32:
        return None
    narrow = low_word(combiner, operation)
    return None if narrow is None else combiner.resize(narrow, types.I64, Op.ZEXT if is_unsigned else Op.SEXT)
