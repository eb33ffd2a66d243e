"""Operations that only move bits about. They rearrange bundles, and emit code only where a scalar comes out."""

from lanemask.ir.constants import Constant
from lanemask.ir.legal_types import is_legal_scalar
from lanemask.ir.model import Instruction
from lanemask.ir.opcodes import Op
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.selector import Selector
from lanemask.nvptx.select.writer import ZERO


def select_copy(select: Selector, instruction: Instruction) -> None:
    """A bitcast, or a cast between a pointer and an integer of its width."""
    value = instruction.operands[0]
    if is_legal_scalar(value.type) and is_legal_scalar(instruction.type):
        select.define(instruction, select.register(value))
    else:
        select.define_bundle(instruction, select.own_bundle(value))


def select_freeze(select: Selector, freeze: Instruction) -> None:
    select.has_freeze = True
    select_copy(select, freeze)


def select_extract(select: Selector, extract: Instruction) -> None:
    member = select.bundle(extract.operands[0]).cut(_position(select, extract), select.bits(extract.type))
    select.define_bundle(extract, member)


def select_insert(select: Selector, insert: Instruction) -> None:
    member = insert.operands[1]
    whole = select.own_bundle(insert.operands[0])
    whole.replace(_position(select, insert), select.bits(member.type), select.bundle(member))
    select.define_bundle(insert, whole)


def select_odd_resize(select: Selector, cast: Instruction) -> None:
    """A `zext` from, or a `trunc` to, an integer that is passed or returned but fits no register exactly."""
    value = cast.operands[0]
    if cast.opcode == Op.SEXT:
        raise cast.error(f"sext from {value.type} to {cast.type} must be legalised before selection")
    bundle = select.bundle(value).cut(0, cast.type.bits)
    added = cast.type.bits - value.type.bits
    if added > 0:
        bundle.replace(value.type.bits, added, Bundle([Slice(0, added, ZERO)]))
    select.define_bundle(cast, bundle)


def _position(select: Selector, instruction: Instruction) -> int:
    container = instruction.operands[0].type
    if not container.is_vector:
        return select.member_position(container, instruction.indices[0])
    index = instruction.operands[-1]
    assert isinstance(index, Constant)
    return select.member_position(container, index.bits)
