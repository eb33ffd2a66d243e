"""Splits loads and stores into accesses that the target has, and turns address arithmetic into byte offsets."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import advance, align_at, offset_type, split_offset
from lanemask.ir.builder import Builder
from lanemask.ir.constants import Constant, Undefined, is_constant
from lanemask.ir.layout import DataLayout
from lanemask.ir.legal_types import is_container, is_legal_scalar, is_legal_width
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Ordering
from lanemask.ir.passes.legalize.bundles import Slicer
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import arguments_of
from lanemask.ir.types import Type

_DENSE_ACCESSES: Final = ("llvm.masked.expandload", "llvm.masked.compressstore")  # idle elements take no room
MASKED_ACCESSES: Final = (
    "llvm.masked.load",
    "llvm.masked.store",
    "llvm.masked.gather",
    "llvm.masked.scatter",
    *_DENSE_ACCESSES,
)
_FACTS_ABOUT_THE_VALUE: Final = ("range", "nonnull", "align", "dereferenceable", "dereferenceable_or_null", "noundef")


def type_for_bytes(size: int) -> Type:
    return types.integer(8 * size) if size <= 4 else types.vector(types.I32, size // 4)


def is_single_access(access: Instruction, type: Type) -> bool:
    module = access.block.function.module
    if type is types.I1 or not (is_legal_scalar(type) or is_container(type)):
        return False
    size = module.layout.store_size(type)
    if access.align >= size and (size == 4 or access.ordering != Ordering.NONE):
        return access.ordering == Ordering.NONE or not type.is_vector
    if access.ordering != Ordering.NONE:
        return False
    space = access.pointer.type.address_space
    return module.target.access_bytes(space, size, access.align, access.opcode == Op.STORE) == size


def split_load(emit: Emitter, slicer: Slicer, load: Instruction) -> Value:
    type = load.type
    parts: list[Value] = []
    if type.is_aggregate:
        for index in range(type.member_count):
            parts.append(_load_part(emit, load, type.member(index), slicer.layout.member_offset(type, index)))
        return slicer.group(type, parts)
    offset = 0
    for piece in _piece_types(load, type):
        parts.append(_load_part(slicer.build, load, piece, offset))
        offset += slicer.layout.store_size(piece)
    return slicer.concatenate(type, parts)


def split_store(emit: Emitter, slicer: Slicer, store: Instruction) -> None:
    value = store.operands[0]
    type, layout = value.type, slicer.layout
    if type.is_aggregate:
        for index in range(type.member_count):
            _store_part(emit, store, slicer.member(value, index), layout.member_offset(type, index))
        return
    padding = -layout.bits(type) % 8
    if padding:
        padded = types.integer(layout.bits(type) + padding)
        value = slicer.concatenate(padded, [value, Constant(types.integer(padding), 0)])
    offset = 0
    for piece in _piece_types(store, type):
        _store_part(slicer.build, store, slicer.whole(slicer.slice(value, 8 * offset, piece)), offset)
        offset += layout.store_size(piece)


def _piece_types(access: Instruction, type: Type) -> list[Type]:
    """The widest accesses that cover a scalar or a vector, of its own elements where those fit."""
    module = access.block.function.module
    size = module.layout.store_size(type)
    if access.ordering != Ordering.NONE:
        if not is_legal_width(8 * size) or access.align < size:
            raise access.error(f"an atomic access of {type} with alignment {access.align} is not supported")
        return [types.integer(8 * size)]
    element = type.scalar
    if not is_legal_width(element.bits) or element is types.I1:
        element = types.I32 if module.layout.bits(element) < 64 else types.I64
    step = element.bits // 8
    space, is_store = access.pointer.type.address_space, access.opcode == Op.STORE
    pieces = []
    offset = 0
    while offset < size:
        taken = module.target.access_bytes(space, size - offset, align_at(access.align, offset), is_store)
        if taken % step or offset % step:
            pieces.append(type_for_bytes(taken))
        else:
            pieces.append(element if taken == step else types.vector(element, taken // step))
        offset += taken
    return pieces


def _load_part(build: Builder, load: Instruction, type: Type, offset: int) -> Value:
    return _inherit(build.load(type, advance(build, load.pointer, offset), align_at(load.align, offset)), load)


def _store_part(build: Builder, store: Instruction, value: Value, offset: int) -> None:
    if not isinstance(value, Undefined) or store.flags & Flag.VOLATILE or store.ordering != Ordering.NONE:
        _inherit(build.store(value, advance(build, store.pointer, offset), align_at(store.align, offset)), store)


def _inherit(part: Instruction, access: Instruction) -> Instruction:
    part.flags = access.flags
    part.ordering = access.ordering
    part.scope = access.scope
    part.metadata = {kind: node for kind, node in access.metadata.items() if kind not in _FACTS_ABOUT_THE_VALUE}
    return part


def split_masked(emit: Emitter, slicer: Slicer, call: Instruction) -> Value:
    """Each element is accessed in a block of its own, unless its bit of the mask is a constant."""
    arguments = arguments_of(call)
    is_store = call.type is types.VOID
    position = 1 if is_store else 0
    address = arguments[position]
    data, mask = (arguments[0], arguments[-1]) if is_store else (arguments[-1], arguments[-2])
    stated = arguments[position + 1]  # before LLVM 22 the alignment is an operand
    align = max(1, stated.bits if isinstance(stated, Constant) else call.call.argument(position).number("align"))
    type = data.type.element
    if type.is_integer and type.bits % 8:
        raise call.error(f"a masked access of {data.type} is not supported")
    pointers = slicer.elements(address) if address.type.is_vector else []
    values = slicer.elements(data)
    size, is_dense = slicer.layout.store_size(type), call.intrinsic in _DENSE_ACCESSES
    for index, is_active in enumerate(slicer.elements(mask)):
        if is_constant(is_active, 0):
            continue
        skipping = None if isinstance(is_active, Constant) else emit.begin_if(is_active, "masked")
        offset = 0 if pointers or is_dense else index * size
        pointer = pointers[index] if pointers else advance(emit, address, offset)
        if is_store:
            access = emit.store(values[index], pointer, align_at(align, offset))
        else:
            access = emit.load(type, pointer, align_at(align, offset))
        if skipping is not None:
            emit.end_if()
        if not is_store:
            values[index] = access if skipping is None else emit.merge(values[index], skipping, access, access.block)
        if is_dense:
            address = emit.offset(address, emit.choose(is_active, offset_type(slicer.layout, address.type), size, 0))
            align = align_at(align, size)
    return Undefined(call.type) if is_store else slicer.concatenate(call.type, values)


def to_byte_offsets(emit: Emitter, layout: DataLayout, gep: Instruction) -> Value:
    """One step for each variable index, then one for all the constants. `gep` itself becomes the last."""
    type = offset_type(layout, gep.type)
    offset = split_offset(layout, gep)
    scale_flags = (Flag.NSW if gep.flags & Flag.NUSW else 0) | gep.flags & Flag.NUW
    flags = 0 if offset.is_reordered else gep.flags  # in another order, the steps may leave the object
    pointer = gep.operands[0]
    step: Value | None = None
    for index, stride in offset.terms:
        if step is not None:
            pointer = emit.offset(pointer, step, flags)
        step = emit.resize(index, type, is_signed=True)
        if stride & stride - 1:
            step = emit.binary(Op.MUL, step, Constant(type, stride), scale_flags)
        elif stride > 1:
            step = emit.binary(Op.SHL, step, Constant(type, stride.bit_length() - 1), scale_flags)
    if offset.constant:
        pointer = pointer if step is None else emit.offset(pointer, step, flags)
        step = Constant(type, offset.constant)
    if step is None:
        return pointer
    gep.set_operands([pointer, step])
    gep.subject_type = types.I8
    gep.flags = flags
    return gep
