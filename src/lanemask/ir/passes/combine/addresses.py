"""Moves the constant part of an address to its outermost step.

Neighbouring accesses then share one base, each offset fits in its instruction, and the accesses can be merged. A
constant passes out through an extension only if the narrow arithmetic cannot wrap.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, is_access, is_binary, is_integer_binary, is_resize
from lanemask.ir.passes.combine.combiner import Combiner, constant_operand
from lanemask.ir.types import Type

_DEPTH_LIMIT: Final = 8
_OFFSET_LIMIT: Final = 1 << 31
_ACCESS_DEPTH: Final = 4  # operations from an extension to the address of an access
_USER_LIMIT: Final = 8
_CROWD_LIMIT: Final = 512  # asking for the users of a value costs as much as it has
_NOT_EXTENDED: Final = 0


class _Path:
    """The operations from an index down to a literal that is added in it, and what that literal amounts to."""

    def __init__(self, offset: int) -> None:
        self.offset = offset
        self.steps: list[tuple[Instruction, int, int]] = []  # innermost first: the operand taken, the extension over it


def simplify_address(combiner: Combiner, address: Instruction) -> Value | None:
    base, index = address.operands[0], address.operands[1]
    has_offset = constant_operand(base, Op.GEP) >= 0
    if isinstance(index, Constant):
        if not has_offset:
            return base if index.bits == 0 else None
        assert isinstance(base, Instruction)
        total = combiner.binary(Op.ADD, base.operands[1], index)
        return _step(combiner, base.operands[0], total, address.flags & base.flags)
    if has_offset:
        assert isinstance(base, Instruction)
        return _step(combiner, _step(combiner, base.operands[0], index, 0), base.operands[1], 0)
    path = _find_path(combiner, index, _NOT_EXTENDED, _DEPTH_LIMIT)
    if path is None or not -_OFFSET_LIMIT < Constant(index.type, path.offset).signed < _OFFSET_LIMIT:
        return None
    rest = _without_literal(combiner, path)
    return _step(combiner, _step(combiner, base, rest, 0), Constant(index.type, path.offset), 0)


def _step(combiner: Combiner, base: Value, offset: Value, flags: int) -> Value:
    return combiner.emit(Op.GEP, base.type, [base, offset], flags)


def _find_path(combiner: Combiner, value: Value, extension: int, depth: int) -> _Path | None:
    """`extension` is the opcode that widens `value` on the way to the address."""
    if depth == 0 or not isinstance(value, Instruction):
        return None
    opcode, operands = value.opcode, value.operands
    taken = 0
    path: _Path | None = None
    if opcode == Op.ZEXT or opcode == Op.SEXT:
        if extension != _NOT_EXTENDED or operands[0].type is not types.I32 or value.type is not types.I64:
            return None
        path = _find_path(combiner, operands[0], opcode, depth - 1)
        if path is None and value.flags & Flag.NNEG:
            path = _find_path(combiner, operands[0], Op.SEXT, depth - 1)
    elif opcode == Op.TRUNC:
        path = _find_path(combiner, operands[0], extension, depth - 1) if extension == _NOT_EXTENDED else None
    elif opcode == Op.SHL or opcode == Op.MUL:
        factor = operands[1]
        path = _find_path(combiner, operands[0], extension, depth - 1) if isinstance(factor, Constant) else None
        if path is not None and isinstance(factor, Constant):
            path.offset *= 1 << min(factor.bits, 64) if opcode == Op.SHL else _amount(factor, extension)
    elif opcode == Op.ADD or opcode == Op.SUB or opcode == Op.OR or opcode == Op.XOR:
        term = operands[1]
        if isinstance(term, Constant):
            path = _Path(_amount(term, extension)) if opcode != Op.SUB else None
        else:
            path = _find_path(combiner, operands[0], extension, depth - 1)
            if path is None and opcode != Op.SUB:
                taken = 1
                path = _find_path(combiner, term, extension, depth - 1)
    if path is None or (is_integer_binary(opcode) and not _is_exact(combiner, value, extension)):
        return None
    path.steps.append((value, taken, extension))
    return path


def _amount(literal: Constant, extension: int) -> int:
    return literal.bits if extension == Op.ZEXT else literal.signed


def _is_exact(combiner: Combiner, operation: Instruction, extension: int) -> bool:
    """Whether it is a sum or a product that gives the same result in the width of the address."""
    known = combiner.known
    opcode, left, right = operation.opcode, operation.operands[0], operation.operands[1]
    if opcode == Op.OR or opcode == Op.XOR:
        return operation.flags & Flag.DISJOINT != 0 or known.maximum(left) & known.maximum(right) == 0
    if extension == _NOT_EXTENDED or operation.flags & (Flag.NSW if extension == Op.SEXT else Flag.NUW):
        return True
    if opcode == Op.SUB:
        return False
    first, second = known.maximum(left), known.maximum(right)
    most = first + second if opcode == Op.ADD else first * second if opcode == Op.MUL else first << min(second, 64)
    return most >> operation.type.bits - (1 if extension == Op.SEXT else 0) == 0


def _without_literal(combiner: Combiner, path: _Path) -> Value:
    """Rebuild the path. It stays narrow for as long as that is known not to wrap without the literal."""
    addition, _, extension = path.steps[0]
    rest = addition.operands[0]
    is_subset = addition.opcode != Op.ADD  # the rest has no bit that the whole lacks
    for operation, taken, outer_extension in path.steps[1:]:
        opcode = operation.opcode
        is_subset = is_subset and opcode != Op.ADD and opcode != Op.SUB and opcode != Op.MUL
        if is_resize(opcode):
            rest = _resized(combiner, rest, operation.type, extension)
            extension = outer_extension
            continue
        other = operation.operands[1 - taken]
        if opcode == Op.OR or opcode == Op.XOR:
            if is_subset and rest.type is other.type:
                rest = combiner.binary(opcode, rest, other, operation.flags)
                continue
            opcode = Op.ADD
        if extension == _NOT_EXTENDED:
            rest = combiner.binary(opcode, rest, other)
        else:
            narrow = _narrow_step(combiner, opcode, rest, other, extension)
            rest = narrow or _wide_step(combiner, opcode, rest, other, extension)
    return rest


def _wide_step(combiner: Combiner, opcode: int, left: Value, right: Value, extension: int) -> Value:
    wide_left = _resized(combiner, left, types.I64, extension)
    return combiner.binary(opcode, wide_left, _resized(combiner, right, types.I64, extension))


def _narrow_step(combiner: Combiner, opcode: int, left: Value, right: Value, extension: int) -> Value | None:
    if left.type is not right.type:
        return None
    if extension == Op.ZEXT:
        return None if opcode == Op.SUB else combiner.binary(opcode, left, right, Flag.NUW)
    known = combiner.known
    if opcode == Op.ADD and known.sign_bits(left) > 1 and known.sign_bits(right) > 1:
        return combiner.binary(opcode, left, right, Flag.NSW)
    earlier = combiner.find(opcode, left.type, [left, right])
    if earlier is not None and earlier.flags & Flag.NSW and _was_accessed(combiner, earlier, _ACCESS_DEPTH + 1):
        return earlier
    return None


def _resized(combiner: Combiner, value: Value, type: Type, extension: int) -> Value:
    if extension == Op.SEXT and value.type.bits < type.bits:
        earlier = combiner.find(Op.ZEXT, type, [value])
        if earlier is not None and earlier.flags & Flag.NNEG and _was_accessed(combiner, earlier, _ACCESS_DEPTH):
            return earlier
    return combiner.resize(value, type, extension)


def _was_accessed(combiner: Combiner, value: Instruction, depth: int) -> bool:
    """Whether an access has already used an address made from `value`, which shows that its flags held."""
    if value.use_count > _CROWD_LIMIT:
        return False
    for user in value.users()[:_USER_LIMIT]:
        opcode = user.opcode
        if not combiner.is_available(user):
            continue
        if is_access(opcode) and user.pointer is value:
            return True
        spreads_poison = is_binary(opcode) or is_resize(opcode) or opcode == Op.GEP
        if spreads_poison and depth > 0 and _was_accessed(combiner, user, depth - 1):
            return True
    return False
