"""Matches a pointer to the addressing modes of the instructions that reach its address space."""

from typing import Final

from lanemask.amdgpu.abi import CONSTANT_32_BIT, is_global_space
from lanemask.amdgpu.function_info import Input, info_of
from lanemask.amdgpu.isa.opcodes import Unit
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.select import pairs, words
from lanemask.amdgpu.select.casts import widened_pointer
from lanemask.amdgpu.select.emitter import ZERO, any_in_vgpr, in_vgpr, word
from lanemask.amdgpu.select.selector import Selector, produced_by
from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.target import Space
from lanemask.mir.model import Kind, Operand, frame_index, immediate

_DEEPEST_CHAIN: Final = 4


class Address:
    """An instruction's name is `prefix`, the operation, and `suffix`. `operands` are its address fields, by name."""

    def __init__(self, unit: int, prefix: str, suffix: str, operands: dict[str, Operand]) -> None:
        self.unit = unit
        self.prefix = prefix
        self.suffix = suffix
        self.operands = operands


def select_offset(select: Selector, instruction: Instruction) -> None:
    base, offset = instruction.operands
    count = select.part_count(base.type)
    if count == 1:
        select.define_word(instruction, words.add(select, select.part(base), select.part(offset)))
    elif count == 2:
        select.define(instruction, pairs.add_values(select, base, offset))
    else:
        raise instruction.error(f"arithmetic on a {base.type} is not supported")


def vector_address(select: Selector, access: Instruction) -> Address:
    pointer = access.pointer
    space = pointer.type.address_space
    if is_global_space(space) or space == CONSTANT_32_BIT:
        return _global_address(select, pointer)
    if space == Space.FLAT:
        return _flat_address(select, pointer)
    if space == Space.SHARED:
        base, offset = lds_address(select, pointer)
        return Address(Unit.DS, "DS_", "_gfx9", {"addr": base, "offset": immediate(offset)})
    if space == Space.PRIVATE:
        return scratch_address(select, pointer, 0)
    raise access.error(f"memory in address space {space} is not supported")


def scalar_address(select: Selector, pointer: Value, skipped: int) -> Address:
    """For the bytes from `skipped` on, at a pointer that is in SGPRs.

    The scalar unit drops the two lowest bits of each term before it adds them, so each must be aligned by itself.
    """
    base, constant = split_constant(pointer)
    if isinstance(base, Instruction) and base.intrinsic == "llvm.amdgcn.implicitarg.ptr" and select.source.is_kernel:
        start, constant = select.inputs[Input.KERNARG_POINTER], constant + select.implicit_argument_offset
    else:
        start = widened_pointer(select, base)
    constant += skipped
    offset, rest = (0, constant) if constant % 4 else _fit(select, Unit.SMEM, constant)
    indexing = produced_by(base, Op.GEP)
    if indexing is not None and not rest and len(select.parts(base)) == 2:
        table, index = indexing.operands
        is_offset = pairs.fits_unsigned(select, index) and select.known.alignment(index) >= 4
        if is_offset and not any_in_vgpr(select.parts(table) + select.parts(index)):
            operands = {"sbase": select.sgprs(select.parts(table)), "soffset": select.to_sgpr(select.part(index))}
            return Address(Unit.SMEM, "S_", "_SGPR_IMM", {**operands, "offset": immediate(offset)})
    parts = pairs.add(select, start, pairs.constant_pair(rest))
    return Address(Unit.SMEM, "S_", "_IMM", {"sbase": select.sgprs(parts), "offset": immediate(offset)})


def lds_address(select: Selector, pointer: Value) -> tuple[Operand, int]:
    """A VGPR and a constant. The variable's own address is part of the constant."""
    base, constant = split_constant(pointer)
    indexing = produced_by(base, Op.GEP)
    part = select.part(base)
    if indexing is not None and indexing.operands[0].number < 0 and select.part(indexing.operands[0]).is_immediate:
        start = select.part(indexing.operands[0]).value
        if select.target.fits_offset(Unit.DS, constant + start):
            part, constant = select.part(indexing.operands[1]), constant + start
    if part.is_immediate:
        part, constant = ZERO, constant + part.value
    offset, rest = _fit(select, Unit.DS, constant)
    return select.to_vgpr(words.add(select, part, word(rest))), offset


def scratch_address(select: Selector, pointer: Value, skipped: int) -> Address:
    """For the bytes from `skipped` on. No offset is negative, as several processors get those wrong."""
    is_flat = select.target.has(Feature.FLAT_SCRATCH)
    base, constant = split_constant(pointer)
    if base not in select.stack_objects and is_flat and not _may_add_in_scratch(select, pointer, base):
        base, constant = pointer, 0
    constant += skipped
    offset, rest = (0, constant) if constant < 0 else _fit(select, Unit.SCRATCH if is_flat else Unit.MUBUF, constant)
    if base in select.stack_objects and not rest:
        return stack_address(select, frame_index(select.stack_objects[base]), offset)
    indexed = _indexed_stack_address(select, base, offset) if is_flat and not rest else None
    return indexed or stack_address(select, words.add(select, select.part(base), word(rest)), offset)


def _may_add_in_scratch(select: Selector, pointer: Value, base: Value) -> bool:
    """Before gfx12, a scratch instruction's terms are unsigned, and their sum does not wrap around."""
    while pointer is not base and select.target.generation < 12:
        assert isinstance(pointer, Instruction)
        if not pointer.flags & (Flag.INBOUNDS | Flag.NUW):
            return _is_past_stack_object(select, base)
        pointer = pointer.operands[0]
    return True


def _is_past_stack_object(select: Selector, pointer: Value) -> bool:
    indexing = produced_by(pointer, Op.GEP)
    if indexing is None or indexing.operands[0] not in select.stack_objects:
        return False
    return indexing.flags & Flag.INBOUNDS != 0 or select.known.is_non_negative(indexing.operands[1])


def _indexed_stack_address(select: Selector, pointer: Value, offset: int) -> Address | None:
    """A stack object and a VGPR. gfx11 loses a carry out of the two lowest bits of their sum."""
    if not _is_past_stack_object(select, pointer) or not select.target.has_opcode("SCRATCH_LOAD_DWORD_SVS"):
        return None
    assert isinstance(pointer, Instruction)
    start, index = pointer.operands
    may_carry = select.known.alignment(index) < 4 and (select.known.alignment(start) < 4 or offset % 4 != 0)
    if may_carry or not in_vgpr(select.part(index)):
        return None
    fields = {"vaddr": select.part(index), "saddr": frame_index(select.stack_objects[start])}
    return Address(Unit.SCRATCH, "SCRATCH_", "_SVS", {**fields, "offset": immediate(offset)})


def stack_address(select: Selector, base: Operand, offset: int) -> Address:
    """`base` is a frame index or a word."""
    is_frame = base.kind == Kind.FRAME_INDEX
    fields = {"offset": immediate(offset)}
    if not select.target.has(Feature.FLAT_SCRATCH):
        fields["srsrc"] = info_of(select.function).scratch_descriptor.use()
        return Address(Unit.MUBUF, "BUFFER_", "_OFFEN", {**fields, "vaddr": base if is_frame else select.to_vgpr(base)})
    if in_vgpr(base):
        return Address(Unit.SCRATCH, "SCRATCH_", "", {**fields, "vaddr": base})
    return Address(Unit.SCRATCH, "SCRATCH_", "_SADDR", {**fields, "saddr": base if is_frame else select.to_sgpr(base)})


def outgoing_address(select: Selector, offset: int) -> Address:
    """Of a callee's argument, from the stack pointer."""
    info, is_flat = info_of(select.function), select.target.has(Feature.FLAT_SCRATCH)
    near, rest = _fit(select, Unit.SCRATCH if is_flat else Unit.MUBUF, offset)
    base = words.add(select, info.stack_pointer.use(), word(rest << stack_shift(select)))
    if is_flat:
        return stack_address(select, base, near)
    fields = {"srsrc": info.scratch_descriptor.use(), "soffset": base, "offset": immediate(near)}
    return Address(Unit.MUBUF, "BUFFER_", "_OFFSET", fields)


def stack_shift(select: Selector) -> int:
    """From one lane's address to the stack pointer's, which through a descriptor counts the whole wave's bytes."""
    return 0 if select.target.has(Feature.FLAT_SCRATCH) else select.target.wave_size.bit_length() - 1


def split_constant(pointer: Value) -> tuple[Value, int]:
    """A 32-bit pointer to constants may wrap around, which its 64-bit address would not."""
    constant = 0
    may_wrap = pointer.type.address_space == CONSTANT_32_BIT
    while isinstance(pointer, Instruction) and pointer.opcode == Op.GEP:
        offset = pointer.operands[1]
        if not isinstance(offset, Constant) or (may_wrap and not pointer.flags & (Flag.NUSW | Flag.NUW)):
            break
        constant += offset.signed
        pointer = pointer.operands[0]
    return pointer, constant


def _global_address(select: Selector, pointer: Value) -> Address:
    base, constant = split_constant(pointer)
    offset, rest = _fit(select, Unit.GLOBAL, constant)
    return _global_sum(select, base, rest, offset)


def offset_global_address(select: Selector, pointer: Value, constant: int) -> tuple[Address, int]:
    """Of `pointer` plus `constant`, with nothing else in the offset field; and how much of it the field lacks."""
    offset, rest = _fit(select, Unit.GLOBAL, constant)
    return _global_sum(select, pointer, rest, offset), rest


def _global_sum(select: Selector, base: Value, rest: int, offset: int) -> Address:
    terms = _scalar_base_terms(select, base)
    if terms is None:
        parts = _shifted_base(select, base, rest)
        return Address(Unit.GLOBAL, "GLOBAL_", "", {"vaddr": select.vgprs(parts), "offset": immediate(offset)})
    scalar = _shifted_base(select, terms[-1], rest)
    vector = ZERO
    for term in terms[:-1]:
        if any_in_vgpr(select.parts(term)):
            vector = words.add(select, vector, select.part(term))
        else:
            scalar = pairs.add(select, scalar, select.parts(term))
    operands = {"saddr": select.sgprs(scalar), "vaddr": select.to_vgpr(vector), "offset": immediate(offset)}
    return Address(Unit.GLOBAL, "GLOBAL_", "_SADDR", operands)


def _shifted_base(select: Selector, pointer: Value, rest: int) -> list[Operand]:
    """Neighbours share it from the start, as no later pass merges additions whose carry is in SCC."""
    if not rest:
        return widened_pointer(select, pointer)
    if (pointer, rest) not in select.shifted_bases:
        select.shifted_bases[pointer, rest] = pairs.add(
            select, widened_pointer(select, pointer), pairs.constant_pair(rest)
        )
    return select.shifted_bases[pointer, rest]


def _scalar_base_terms(select: Selector, pointer: Value) -> list[Value] | None:
    """Offsets and, last, a base in SGPRs, if those offsets that are in VGPRs surely add up to less than 2**32."""
    terms: list[Value] = []
    greatest = 0
    while pointer.number >= 0 and any_in_vgpr(select.parts(pointer)):
        indexing = produced_by(pointer, Op.GEP)
        if indexing is None or len(terms) == _DEEPEST_CHAIN or pointer.type.address_space == CONSTANT_32_BIT:
            return None
        pointer, offset = indexing.operands
        if any_in_vgpr(select.parts(offset)):
            if not pairs.fits_unsigned(select, offset):
                return None
            greatest += ~select.known.zeros(offset) & 0xFFFFFFFF
        terms.append(offset)
    return [*terms, pointer] if greatest < 1 << 32 else None


def _flat_address(select: Selector, pointer: Value) -> Address:
    """The hardware chooses the memory by the register alone, so that must point into the same object."""
    indexing = produced_by(pointer, Op.GEP)
    offset = 0
    if indexing is not None and indexing.flags & Flag.INBOUNDS:
        constant = indexing.operands[1]
        if isinstance(constant, Constant) and select.target.fits_offset(Unit.FLAT, constant.signed):
            pointer, offset = indexing.operands[0], constant.signed
    return Address(Unit.FLAT, "FLAT_", "", {"vaddr": select.vgprs(select.parts(pointer)), "offset": immediate(offset)})


def _fit(select: Selector, unit: int, constant: int) -> tuple[int, int]:
    """What goes into the offset field, and the rest, which is round so that neighbours share it."""
    least, greatest = select.target.offset_range(unit)
    if least <= constant <= greatest:
        return constant, 0
    offset = constant & greatest if constant > 0 else 0
    return offset, constant - offset
