"""Arithmetic on integers of several 64-bit limbs, least significant first."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant, Undefined, is_constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Predicate, is_division, is_shift
from lanemask.ir.passes.legalize.bundles import Slicer
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import Rules

MAX_PRODUCT_BITS: Final = 4096  # the code for a product grows with the square of its width


def split_into_limbs(emit: Emitter, slicer: Slicer, rules: Rules, instruction: Instruction) -> Value | None:
    """None for a division or an intrinsic, which are first expanded into the operations here."""
    opcode, operands = instruction.opcode, instruction.operands
    if opcode == Op.CALL or is_division(opcode):
        return None
    if opcode == Op.SELECT:
        arms = zip(slicer.limbs(operands[1]), slicer.limbs(operands[2]), strict=True)
        return slicer.concatenate(instruction.type, [emit.select(operands[0], first, second) for first, second in arms])
    left = slicer.limbs(operands[0])
    if opcode == Op.FREEZE:
        return slicer.concatenate(instruction.type, [emit.repeat(types.I64, [limb]) for limb in left])
    right = slicer.limbs(operands[1])
    if opcode == Op.ICMP:
        return _compare(emit, instruction.variant, left, right)
    if opcode == Op.ADD or opcode == Op.SUB:
        result = _add(emit, opcode, left, right)
    elif opcode == Op.MUL:
        if instruction.type.bits > MAX_PRODUCT_BITS:
            raise instruction.error(f"a product of more than {MAX_PRODUCT_BITS} bits is not supported")
        result = _multiply(emit, rules, left, right)
    elif is_shift(opcode):
        result = _shift(emit, opcode, left, right[0])
    else:
        result = [emit.binary(opcode, first, second) for first, second in zip(left, right, strict=True)]
    return slicer.concatenate(instruction.type, result)


def _compare(emit: Emitter, predicate: int, left: list[Value], right: list[Value]) -> Value:
    if predicate == Predicate.EQ or predicate == Predicate.NE:
        difference: Value = Constant(types.I64, 0)
        for first, second in zip(left, right, strict=True):
            difference = emit.or_(difference, emit.xor(first, second))
        return emit.test(predicate, difference, 0)
    if predicate == Predicate.SLT and all(is_constant(limb, 0) for limb in right):
        return emit.is_negative(left[-1])
    unsigned = predicate & ~Predicate.SIGNED
    result = emit.compare(unsigned, left[0], right[0])
    for index in range(1, len(left)):
        decided = emit.compare(predicate if index == len(left) - 1 else unsigned, left[index], right[index])
        result = emit.select(emit.compare(Predicate.EQ, left[index], right[index]), result, decided)
    return result


def _add(emit: Emitter, opcode: int, left: list[Value], right: list[Value]) -> list[Value]:
    result = []
    carry: Value = Constant(types.I1, 0)
    for index in range(len(left)):
        is_last = index == len(left) - 1
        partial, first = _add_limb(emit, opcode, left[index], right[index], is_last)
        total, second = _add_limb(emit, opcode, partial, emit.resize(carry, types.I64), is_last)
        result.append(total)
        carry = emit.or_(first, second)
    return result


def _add_limb(emit: Emitter, opcode: int, left: Value, right: Value, is_last: bool) -> tuple[Value, Value]:
    """A sum or a difference, and its carry or borrow."""
    total = emit.add(left, right) if opcode == Op.ADD else emit.subtract(left, right)
    if is_last or total is left or total is right:
        return total, Constant(types.I1, 0)
    return total, emit.compare(Predicate.ULT, total if opcode == Op.ADD else left, right)


def _multiply(emit: Emitter, rules: Rules, left: list[Value], right: list[Value]) -> list[Value]:
    """Long multiplication, which skips the limbs that are constant zeros."""
    zero: Value = Constant(types.I64, 0)
    count = len(left)
    result = [zero] * count
    for row, factor in enumerate(right):
        lows, highs = [zero] * count, [zero] * count
        for column in range(row, count):
            lows[column] = emit.multiply(left[column - row], factor)
            if column + 1 < count and not is_constant(lows[column], 0):
                highs[column + 1] = rules.multiply_high(emit, left[column - row], factor)
        result = _add(emit, Op.ADD, _add(emit, Op.ADD, result, lows), highs)
    return result


def _shift(emit: Emitter, opcode: int, limbs: list[Value], amount: Value) -> list[Value]:
    """Move whole limbs, one stage for each bit of the amount, then shift bits in from each limb's neighbour."""
    count = len(limbs)
    fill = emit.sign_mask(limbs[-1]) if opcode == Op.ASHR else Constant(types.I64, 0)
    limbs = limbs[::-1] if opcode == Op.SHL else limbs  # so that bits always move towards index 0
    if isinstance(amount, Constant):
        if amount.bits >= 64 * count:
            return [Undefined(types.I64)] * count
        limbs = limbs[amount.bits // 64 :] + [fill] * (amount.bits // 64)
        bits: Value = Constant(types.I64, amount.bits % 64)
    else:
        for stage in range((count - 1).bit_length()):
            moves = emit.test(Predicate.NE, emit.and_(emit.resize(amount, types.I32), 64 << stage), 0)
            moved = limbs[1 << stage :] + [fill] * (1 << stage)
            limbs = [emit.select(moves, new, old) for new, old in zip(moved, limbs, strict=True)]
        bits = emit.and_(amount, 63)
    if not is_constant(bits, 0):
        funnelled = [_funnel(emit, opcode, limbs[index], limbs[index + 1], bits) for index in range(count - 1)]
        limbs = [*funnelled, emit.shift(opcode, limbs[-1], bits)]
    return limbs[::-1] if opcode == Op.SHL else limbs


def _funnel(emit: Emitter, opcode: int, limb: Value, neighbour: Value, bits: Value) -> Value:
    if opcode == Op.SHL:
        return emit.apply("llvm.fshl", [limb, neighbour, bits])
    return emit.apply("llvm.fshr", [neighbour, limb, bits])
