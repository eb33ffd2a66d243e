"""Loads and stores, with their orderings and scopes, and fences."""

from typing import Final

from lanemask.ir.model import Instruction
from lanemask.ir.opcodes import Flag, Ordering
from lanemask.ir.target import Space
from lanemask.ir.types import Type
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.model import Operand, immediate
from lanemask.mir.opcodes import Trait
from lanemask.nvptx.isa.modifiers import (
    ALL_BYTES_USED,
    PARAMETER_SPACE,
    SCOPE_NAMES,
    SCOPES,
    Order,
    Scope,
    Sign,
)
from lanemask.nvptx.select.addresses import Address, address_of
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.packing import pack
from lanemask.nvptx.select.selector import Selector

_WIDEST_ACCESS: Final = 16
_ALL_BYTES: Final = immediate(ALL_BYTES_USED)


class Transfer:
    """One load or store: `count` lanes of `bits` each, and how it is ordered."""

    def __init__(self, address: Address, bits: int, count: int, access: MemoryAccess) -> None:
        self.address = address
        self.bits = bits
        self.count = count
        self.access = access
        self.order = Order.PLAIN
        self.scope = Scope.THREAD


def select_load(select: Selector, load: Instruction) -> None:
    transfer = _plan(select, load, load.type, Access.LOAD)
    lanes = emit_load(select, transfer)
    if transfer.count == 1:
        select.define(load, lanes[0])
    else:
        bits = transfer.bits
        select.define_bundle(load, Bundle([Slice(index * bits, bits, lane) for index, lane in enumerate(lanes)]))


def select_store(select: Selector, store: Instruction) -> None:
    value = store.operands[0]
    transfer = _plan(select, store, value.type, Access.STORE)
    if transfer.address.space == Space.CONSTANT or transfer.address.space == PARAMETER_SPACE:
        raise store.error("this store is to memory that can only be read")
    if transfer.count == 1:
        emit_store(select, transfer, [select.operand(value)])
    else:
        emit_store(select, transfer, _pack_lanes(select, select.bundle(value), 0, transfer))


def _plan(select: Selector, instruction: Instruction, type: Type, direction: int) -> Transfer:
    """Also emits the fence that a sequentially consistent access begins with."""
    address = address_of(select, instruction.pointer)
    total = select.bits(type)
    bits = min(total, max(select.bits(type.scalar), 32))
    transfer = Transfer(address, bits, total // bits, access_of(instruction, direction, total // 8, address.space))
    is_read_only = address.space == Space.CONSTANT or address.space == PARAMETER_SPACE
    is_invariant = is_read_only or "invariant.load" in instruction.metadata
    if is_invariant and direction == Access.LOAD and not transfer.access.is_ordered:
        transfer.access.flags |= Access.INVARIANT
    if is_read_only or address.space == Space.PRIVATE:
        return transfer
    ordering = instruction.ordering
    if ordering != Ordering.NONE:
        transfer.scope = scope_of(select, instruction)
    if transfer.scope == Scope.THREAD:
        transfer.order = Order.VOLATILE if instruction.flags & Flag.VOLATILE else Order.PLAIN
    elif ordering <= Ordering.MONOTONIC:
        transfer.order = Order.RELAXED
    else:
        transfer.order = Order.ACQUIRE if direction == Access.LOAD else Order.RELEASE
        if ordering == Ordering.SEQ_CST:
            emit_fence(select, ordering, transfer.scope)
    return transfer


def access_of(instruction: Instruction, direction: int, size: int, space: int) -> MemoryAccess:
    flags = direction | (Access.VOLATILE if instruction.flags & Flag.VOLATILE else 0)
    access = MemoryAccess(flags, size, instruction.align, space)
    access.ordering = instruction.ordering
    access.scope = instruction.scope
    return access


def emit_load(select: Selector, transfer: Transfer) -> list[Operand]:
    address, count = transfer.address, transfer.count
    width = max(transfer.bits, 16)
    sources = [immediate(Sign.UNTYPED), immediate(transfer.bits), _ALL_BYTES, address.base, immediate(address.offset)]
    if address.space == Space.GLOBAL and transfer.access.flags & Access.INVARIANT:
        name = f"LD_GLOBAL_NC_i{width}" if count == 1 else f"LD_GLOBAL_NC_v{count}i{width}"
    else:
        name = f"LD_i{width}" if count == 1 else f"LDV_i{width}_v{count}"
        sources = [immediate(transfer.order), immediate(transfer.scope), immediate(address.space)] + sources
    load = select.emit(name, sources)
    if load.has(Trait.LOADS):  # to LLVM, `ld.global.nc` is a computation
        load.accesses = [transfer.access]
    if transfer.bits == 8:
        select.clean_bytes.add(load.result)
    return [load.operands[index].register.use() for index in range(count)]


def emit_store(select: Selector, transfer: Transfer, lanes: list[Operand]) -> None:
    address = transfer.address
    width = max(transfer.bits, 16)
    name = f"ST_i{width}" if transfer.count == 1 else f"STV_i{width}_v{transfer.count}"
    modifiers = [
        immediate(transfer.order),
        immediate(transfer.scope),
        immediate(address.space),
        immediate(transfer.bits),
    ]
    select.emit(name, lanes + modifiers + [address.base, immediate(address.offset)]).accesses = [transfer.access]


def _pack_lanes(select: Selector, bundle: Bundle, position: int, transfer: Transfer) -> list[Operand]:
    return [pack(select, bundle, position + lane * transfer.bits, transfer.bits) for lane in range(transfer.count)]


def _chunks(address: Address, size: int, align: int, flags: int) -> list[Transfer]:
    """The widest aligned accesses that cover `size` bytes."""
    transfers = []
    offset = 0
    while offset < size:
        length = min(1 << (size - offset).bit_length() - 1, align, _WIDEST_ACCESS)
        bits = min(length * 8, 64)
        access = MemoryAccess(flags, length, length, address.space)
        transfers.append(Transfer(address.plus(offset), bits, length * 8 // bits, access))
        offset += length
    return transfers


def load_bytes(select: Selector, address: Address, size: int, align: int, flags: int = 0) -> Bundle:
    slices = []
    position = 0
    for transfer in _chunks(address, size, align, Access.LOAD | flags):
        for lane in emit_load(select, transfer):
            slices.append(Slice(position, transfer.bits, lane))
            position += transfer.bits
    return Bundle(slices)


def store_bytes(select: Selector, address: Address, size: int, align: int, bundle: Bundle) -> None:
    for transfer in _chunks(address, size, align, Access.STORE):
        position = 8 * (transfer.address.offset - address.offset)
        emit_store(select, transfer, _pack_lanes(select, bundle, position, transfer))


def scope_of(select: Selector, instruction: Instruction) -> int:
    if instruction.scope not in SCOPES:
        raise instruction.error(f'syncscope("{instruction.scope}") is not supported on NVPTX')
    return select.target.nearest_scope(SCOPES[instruction.scope])


def select_fence(select: Selector, fence: Instruction) -> None:
    emit_fence(select, fence.ordering, scope_of(select, fence))


def emit_fence(select: Selector, ordering: int, scope: int) -> None:
    if scope != Scope.THREAD:
        strength = "seq_cst" if ordering == Ordering.SEQ_CST else "acq_rel"
        select.emit(f"atomic_thread_fence_{strength}_{SCOPE_NAMES[scope]}", [])
