"""Takes addresses apart, and builds them from parts."""

from lanemask.ir import types
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.types import Kind, Type


def offset_type(layout: DataLayout, pointer: Type) -> Type:
    """Pointers above 64 bits are buffer descriptors, which are indexed in 32."""
    bits = layout.pointer_bits(pointer.address_space)
    return types.integer(bits if bits <= 64 else 32)


def align_at(align: int, offset: int) -> int:
    """The alignment of an address that is `offset` bytes past one with `align`."""
    return min(align, offset & -offset) if offset else align


def advance(build: Builder, pointer: Value, offset: int) -> Value:
    """The address of a part of the object at `pointer`."""
    if offset == 0:
        return pointer
    index = Constant(offset_type(build.block.function.module.layout, pointer.type), offset)
    return build.offset(pointer, index, Flag.INBOUNDS | Flag.NUSW)


class Offset:
    """The bytes that a `getelementptr` adds: each index of `terms` times its stride, and a constant."""

    def __init__(self) -> None:
        self.terms: list[tuple[Value, int]] = []
        self.constant = 0
        self.is_reordered = False  # a constant came before a term


def split_offset(layout: DataLayout, gep: Instruction) -> Offset:
    offset = Offset()
    type = gep.subject_type
    for position in range(1, len(gep.operands)):
        index = gep.operands[position]
        if position > 1 and type.kind == Kind.STRUCT:
            assert isinstance(index, Constant)
            offset.constant += layout.member_offset(type, index.bits)
            type = type.member(index.bits)
            continue
        if position > 1:
            type = type.element
        stride = layout.size(type)
        if isinstance(index, Constant):
            offset.constant += index.signed * stride
        elif stride:
            offset.terms.append((index, stride))
            offset.is_reordered = offset.constant != 0 or offset.is_reordered
    return offset


def split_address(pointer: Value) -> tuple[Value, int]:
    """A legal address as a base and a constant."""
    if isinstance(pointer, Instruction) and pointer.opcode == Op.GEP:
        offset = pointer.operands[1]
        if isinstance(offset, Constant):
            return pointer.operands[0], offset.signed
    return pointer, 0


def is_static_alloca(alloca: Instruction) -> bool:
    """Whether it has a place in the frame. Any other is made at run time."""
    return alloca.block.number == 0 and isinstance(alloca.operands[0], Constant)


def pointer_sources(pointer: Value) -> list[Value]:
    """The pointers that a `getelementptr`, a cast between spaces, a phi or a select is based on; else none."""
    if not isinstance(pointer, Instruction):
        return []
    opcode = pointer.opcode
    if opcode == Op.GEP or opcode == Op.ADDRSPACECAST:
        return pointer.operands[:1]
    if opcode == Op.SELECT:
        return pointer.operands[1:]
    return pointer.operands if opcode == Op.PHI else []


def cast_for_users(build: Builder, pointer: Value, type: Type) -> Instruction:
    """Put an `addrspacecast` between a pointer and all of its users."""
    cast = build.emit(Op.ADDRSPACECAST, type, [])
    pointer.replace_uses(cast)
    cast.set_operands([pointer])
    return cast


def assume_space(build: Builder, pointer: Value, space: int) -> None:
    """Cast a flat pointer to a space and back, which tells `infer-address-spaces` where it points."""
    flat = cast_for_users(build, pointer, types.PTR)
    flat.set_operand(0, before(flat).cast(Op.ADDRSPACECAST, pointer, types.pointer(space)))
