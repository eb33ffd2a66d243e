"""The values of operations whose operands are known. Nothing here changes an instruction.

Results are exact. A float operation that meets a NaN or a denormal is left to the hardware, whose modes decide it.
"""

import math
from typing import Final

from lanemask.ir import floats
from lanemask.ir.constants import Constant, Undefined, is_constant, member_of, same_value, sign_extend
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Predicate, is_float_binary, is_float_conversion, is_integer_binary
from lanemask.ir.types import Type

_CHAIN_LIMIT: Final = 256  # insertions that are searched for one member


def fold(instruction: Instruction) -> Value | None:
    """The value of a scalar operation on literals. An undefined operand counts as zero, which it may be."""
    operands = instruction.operands
    if not operands or not is_literal(operands[0]):
        return None
    opcode = instruction.opcode
    type = instruction.type
    literals = []
    for index in range(len(operands) - (1 if opcode == Op.CALL else 0)):
        operand = operands[index]
        if not 0 < operand.type.bits <= 64 or not is_literal(operand):
            return None
        literals.append(operand.bits if isinstance(operand, Constant) else 0)
    if not literals or not 0 < type.bits <= 64:
        return None
    source = operands[0].type
    if opcode == Op.CALL:
        bits = _intrinsic(instruction.intrinsic, source, literals)
    elif is_integer_binary(opcode):
        bits = integer_operation(opcode, type.bits, literals[0], literals[1])
    elif is_float_binary(opcode):
        bits = _float_operation(opcode, type, literals[0], literals[1])
    elif opcode == Op.ICMP or opcode == Op.FCMP:
        bits = _comparison(instruction.variant, source, literals[0], literals[1])
    else:
        bits = _unary(opcode, source, type, literals[0])
    return None if bits is None else Constant(type, bits)


def is_literal(value: Value) -> bool:
    return isinstance(value, (Constant, Undefined))


def integer_operation(opcode: int, width: int, left: int, right: int) -> int | None:
    """Not yet cut to `width` bits; None for a division by zero."""
    if opcode == Op.ADD:
        return left + right
    if opcode == Op.SUB:
        return left - right
    if opcode == Op.MUL:
        return left * right
    if opcode == Op.AND:
        return left & right
    if opcode == Op.OR:
        return left | right
    if opcode == Op.XOR:
        return left ^ right
    if opcode == Op.SHL:
        return left << min(right, width)
    if opcode == Op.LSHR:
        return left >> min(right, width)
    if opcode == Op.ASHR:
        return sign_extend(left, width) >> min(right, width)
    return None if right == 0 else _division(opcode, width, left, right)


def _division(opcode: int, width: int, dividend: int, divisor: int) -> int:
    if opcode == Op.SDIV or opcode == Op.SREM:
        dividend, divisor = sign_extend(dividend, width), sign_extend(divisor, width)
    quotient = abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    return quotient if opcode == Op.UDIV or opcode == Op.SDIV else dividend - quotient * divisor


def only_incoming(phi: Instruction) -> Value | None:
    """The one value that a phi merges with itself."""
    only: Value | None = None
    for value in phi.operands:
        if only is None or only is phi:
            only = value
        elif value is not phi and not same_value(value, only):
            return None
    return Undefined(phi.type) if only is None or only is phi else only


def inserted_member(aggregate: Value, indices: list[int]) -> Value | None:
    """The member that `extractvalue` would give, if it exists as a value already."""
    for _ in range(_CHAIN_LIMIT):
        if not indices:
            return aggregate
        if isinstance(aggregate, Instruction) and aggregate.opcode == Op.INSERTVALUE:
            depth = min(len(indices), len(aggregate.indices))
            if indices[0] != aggregate.indices[0] or (depth > 1 and indices[:depth] != aggregate.indices[:depth]):
                aggregate = aggregate.operands[0]
            elif depth < len(aggregate.indices):
                return None
            else:
                aggregate, indices = aggregate.operands[1], indices[depth:]
            continue
        member = member_of(aggregate, indices[0])
        if member is None:
            return None
        if len(indices) == 1:
            return member
        aggregate, indices = member, indices[1:]
    return None


def inserted_element(vector: Value, index: int) -> Value | None:
    """The element that `extractelement` would give, if it exists as a value already."""
    if index >= vector.type.count:
        return Undefined(vector.type.element)
    for _ in range(_CHAIN_LIMIT):
        if not isinstance(vector, Instruction):
            return member_of(vector, index)
        if vector.opcode != Op.INSERTELEMENT or not isinstance(vector.operands[2], Constant):
            return None
        if is_constant(vector.operands[2], index):
            return vector.operands[1]
        vector = vector.operands[0]
    return None


def _is_ordinary(type: Type, bits: int) -> bool:
    return not floats.is_nan(type, bits) and not floats.is_denormal(type, bits)


def _ordinary(type: Type, number: float) -> int | None:
    bits = floats.encode(type, number)
    return bits if _is_ordinary(type, bits) else None


def _float_operation(opcode: int, type: Type, left_bits: int, right_bits: int) -> int | None:
    """A double has over twice the precision of each narrower type, so rounding through it changes no result."""
    if not _is_ordinary(type, left_bits) or not _is_ordinary(type, right_bits):
        return None
    left, right = floats.decode(type, left_bits), floats.decode(type, right_bits)
    if opcode == Op.FADD:
        return _ordinary(type, left + right)
    if opcode == Op.FSUB:
        return _ordinary(type, left - right)
    if opcode == Op.FMUL:
        return _ordinary(type, left * right)
    if right == 0 or math.isinf(left):
        return None
    return _ordinary(type, left / right if opcode == Op.FDIV else math.fmod(left, right))


def _comparison(predicate: int, type: Type, left: int, right: int) -> int | None:
    if type.is_float:
        if floats.is_nan(type, left) or floats.is_nan(type, right):
            return int(predicate & Predicate.UNORDERED != 0)
        if not _is_ordinary(type, left) or not _is_ordinary(type, right):
            return None
        sign = floats.sign_bit(type)
        left, right = sign - left if left & sign else left, sign - right if right & sign else right
    elif predicate & Predicate.SIGNED:
        left, right = sign_extend(left, type.bits), sign_extend(right, type.bits)
    outcome = Predicate.EQUAL if left == right else Predicate.LESS if left < right else Predicate.GREATER
    return int(predicate & outcome != 0)


def _unary(opcode: int, source: Type, result: Type, bits: int) -> int | None:
    if opcode == Op.TRUNC or opcode == Op.ZEXT or opcode == Op.BITCAST or opcode == Op.FREEZE:
        return bits
    if opcode == Op.SEXT:
        return sign_extend(bits, source.bits)
    if opcode == Op.FNEG:
        return bits ^ floats.sign_bit(source)
    if opcode == Op.UITOFP or opcode == Op.SITOFP:
        return floats.encode_ratio(result, bits if opcode == Op.UITOFP else sign_extend(bits, source.bits))
    if not is_float_conversion(opcode) or not _is_ordinary(source, bits):
        return None
    number = floats.decode(source, bits)
    if opcode == Op.FPTRUNC or opcode == Op.FPEXT:
        return _ordinary(result, number)
    if math.isinf(number):
        return None
    least = 0 if opcode == Op.FPTOUI else -1 << result.bits - 1
    return int(number) if least <= int(number) < least + (1 << result.bits) else None


def _intrinsic(name: str, type: Type, literals: list[int]) -> int | None:
    first, last, width = literals[0], literals[-1], type.bits
    if name == "llvm.umin" or name == "llvm.umax":
        return min(first, last) if name == "llvm.umin" else max(first, last)
    if name == "llvm.smin" or name == "llvm.smax":
        is_less = sign_extend(first, width) < sign_extend(last, width)
        return first if is_less == (name == "llvm.smin") else last
    if name == "llvm.abs":
        return abs(sign_extend(first, width))
    if name == "llvm.ctpop":
        return first.bit_count()
    if name == "llvm.ctlz":
        return width - first.bit_length()
    if name == "llvm.cttz":
        return (first & -first).bit_length() - 1 if first else width
    if name == "llvm.fshl" or name == "llvm.fshr":
        return (first << width | literals[1]) >> (width - last % width if name == "llvm.fshl" else last % width)
    if name == "llvm.fabs":
        return first & ~floats.sign_bit(type)
    if name == "llvm.copysign":
        return first & ~floats.sign_bit(type) | last & floats.sign_bit(type)
    return first if name == "llvm.amdgcn.readfirstlane" else None
