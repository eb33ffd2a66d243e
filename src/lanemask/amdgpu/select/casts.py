"""Operations that only move bits: casts, and the members of vectors and aggregates. Most emit nothing."""

from lanemask.amdgpu.abi import CONSTANT_32_BIT, is_global_space
from lanemask.amdgpu.attributes import attribute_integer
from lanemask.amdgpu.isa.registers import SRC_PRIVATE_BASE, SRC_SHARED_BASE
from lanemask.amdgpu.select import booleans, words
from lanemask.amdgpu.select.emitter import ALL_ONES, UNDEFINED, ZERO, in_vgpr, parts_of, word
from lanemask.amdgpu.select.indexing import select_indexed_read, select_indexed_write
from lanemask.amdgpu.select.selector import Selector, Upper, produced_by
from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Global, Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.target import Space
from lanemask.ir.types import Kind, Type
from lanemask.mir.model import Operand


def select_same_bits(select: Selector, instruction: Instruction) -> None:
    select.define(instruction, select.parts(instruction.operands[0]))


def select_freeze(select: Selector, instruction: Instruction) -> None:
    if instruction.type is types.I1 and not select.is_divergent(instruction):
        booleans.set_scc(select, instruction.operands[0])  # an undefined mask need not agree between its lanes
        select.define_word(instruction, booleans.mask_from_scc(select))
        return
    select.define(instruction, select.defined_parts(instruction.operands[0]))


def select_truncation(select: Selector, instruction: Instruction) -> None:
    parts = select.parts(instruction.operands[0])
    if instruction.type is types.I1:
        select.define_word(instruction, booleans.from_word(select, parts[0], instruction))
    elif instruction.type.bits < 32 <= instruction.operands[0].type.bits and instruction.flags & Flag.NUW:
        select.define_word(instruction, parts[0], Upper.ZEROS)
    else:
        select.define(instruction, parts[: select.part_count(instruction.type)])


def select_extension(select: Selector, instruction: Instruction) -> None:
    source = instruction.operands[0]
    is_signed = instruction.opcode == Op.SEXT and not select.known.zeros(source) >> source.type.bits - 1
    if source.type is types.I1:
        parts = [booleans.to_word(select, source, is_signed)]
    elif source.type.bits <= 32:
        parts = [select.extended(source, is_signed)]
    else:
        parts = select.parts(source).copy()
        parts[-1] = words.extract_bits(select, parts[-1], 0, (source.type.bits - 1) % 32 + 1, is_signed)
    missing = select.part_count(instruction.type) - len(parts)
    if instruction.type.bits <= 32:
        select.define_word(instruction, parts[0], Upper.SIGN if is_signed else Upper.ZEROS)
    else:
        select.define(instruction, parts + [words.sign_of(select, parts[-1]) if is_signed else ZERO] * missing)


def select_address_space_cast(select: Selector, instruction: Instruction) -> None:
    """A flat address of LDS or scratch has that memory's aperture as its upper word. Their own null is -1."""
    source = instruction.operands[0]
    start, end = source.type.address_space, instruction.type.address_space
    parts = select.parts(source)
    if _is_wide(start) and _is_wide(end):
        select.define(instruction, parts)
    elif _is_wide(start) and end == CONSTANT_32_BIT:
        select.define(instruction, parts[:1])
    elif start == CONSTANT_32_BIT and _is_wide(end):
        select.define(instruction, widened_pointer(select, source))
    elif start == Space.FLAT and end in (Space.SHARED, Space.PRIVATE):
        select.define(instruction, _unless_null(select, source, [ZERO, ZERO], parts[:1], [ALL_ONES]))
    elif end == Space.FLAT and start in (Space.SHARED, Space.PRIVATE):
        select.define(
            instruction, _unless_null(select, source, [ALL_ONES], [parts[0], aperture(select, start)], [ZERO, ZERO])
        )
    elif max(len(parts), select.part_count(instruction.type)) > 2:
        raise instruction.error(f"a cast from address space {start} to {end} is not supported")
    else:  # no object lies in both memories, so the result is poison
        select.define(instruction, [UNDEFINED] * select.part_count(instruction.type))


def _is_wide(space: int) -> bool:
    return space == Space.FLAT or is_global_space(space)


def widened_pointer(select: Selector, pointer: Value) -> list[Operand]:
    """An address in global memory, as two words. The function says where its 32-bit constant pointers point."""
    parts = select.parts(pointer)
    if len(parts) == 2:
        return parts
    return [parts[0], word(attribute_integer(select.source, "amdgpu-32bit-address-high-bits", 0))]


def aperture(select: Selector, space: int) -> Operand:
    base = SRC_SHARED_BASE if space == Space.SHARED else SRC_PRIVATE_BASE
    return parts_of(select.scalar("S_MOV_B64", [base.use()]))[1]


def _unless_null(
    select: Selector, pointer: Value, null: list[Operand], cast: list[Operand], cast_null: list[Operand]
) -> list[Operand]:
    root = pointer
    while isinstance(root, Instruction) and root.opcode == Op.GEP and root.flags & Flag.INBOUNDS:
        root = root.operands[0]
    if (isinstance(root, Global) and root.linkage != "extern_weak") or produced_by(root, Op.ALLOCA) is not None:
        return cast
    parts = select.parts(pointer)
    mask = booleans.compare(select, Predicate.NE, parts, null)
    if in_vgpr(parts[0]) or in_vgpr(parts[-1]):
        return booleans.choose_by_mask(select, mask, cast, cast_null)
    booleans.active_lanes(select, mask, keeps_scc=True)
    return [select.scalar("S_CSELECT_B32", [part, cast_null[index]]) for index, part in enumerate(cast)]


def select_element(select: Selector, instruction: Instruction) -> None:
    vector, position = instruction.operands
    if not isinstance(position, Constant):
        select_indexed_read(select, instruction)
        return
    index = position.bits
    parts = select.parts(vector)
    bits = instruction.type.bits
    if index >= vector.type.count:
        select.define(instruction, [UNDEFINED] * select.part_count(instruction.type))
    elif bits in (8, 16):
        part, offset = parts[index * bits // 32], index * bits % 32
        upper = wanted_extension(instruction)
        if upper == Upper.ANYTHING and offset == 0:
            select.define_word(instruction, part)
        else:
            field = words.extract_bits(select, part, offset, bits, upper == Upper.SIGN)
            select.define_word(instruction, field, upper or Upper.ZEROS)
    else:
        width = len(parts) // vector.type.count
        select.define(instruction, parts[index * width : (index + 1) * width])


def select_element_insertion(select: Selector, instruction: Instruction) -> None:
    vector, element, position = instruction.operands
    if not isinstance(position, Constant):
        select_indexed_write(select, instruction)
        return
    parts, index, bits = select.parts(vector).copy(), position.bits, element.type.bits
    if index < instruction.type.count and bits in (8, 16):
        slot, first = divmod(index * bits // 8, 4)
        parts[slot] = words.insert_bytes(select, parts[slot], select.part(element), first, bits // 8)
    elif index < instruction.type.count:
        width = len(parts) // instruction.type.count
        parts[index * width : (index + 1) * width] = select.parts(element)
    select.define(instruction, parts)


def select_member(select: Selector, instruction: Instruction) -> None:
    first = _first_part(select, instruction.operands[0].type, instruction.indices)
    select.define(
        instruction, select.parts(instruction.operands[0])[first : first + select.part_count(instruction.type)]
    )


def select_member_insertion(select: Selector, instruction: Instruction) -> None:
    parts, member = select.parts(instruction.operands[0]).copy(), select.parts(instruction.operands[1])
    first = _first_part(select, instruction.type, instruction.indices)
    parts[first : first + len(member)] = member
    select.define(instruction, parts)


def wanted_extension(value: Value) -> int:
    """How the users of a narrow integer would have its upper bits."""
    for user in value.users():
        if user.opcode == Op.SEXT or user.opcode == Op.ZEXT:
            return Upper.SIGN if user.opcode == Op.SEXT else Upper.ZEROS
    return Upper.ANYTHING


def _first_part(select: Selector, type: Type, indices: list[int]) -> int:
    first = 0
    for index in indices:
        if type.kind == Kind.ARRAY:
            first += index * select.part_count(type.element)
        else:
            first += sum([select.part_count(field) for field in type.fields[:index]])
        type = type.member(index)
    return first
