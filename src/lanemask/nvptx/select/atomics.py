"""atomicrmw and cmpxchg."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Ordering, Rmw
from lanemask.ir.target import Space
from lanemask.mir.frame import Access
from lanemask.mir.model import Operand, immediate
from lanemask.nvptx.isa.modifiers import CLUSTER_SPACE, Comparison, Scope, atomic_order
from lanemask.nvptx.select.addresses import Address, address_of
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.memory import access_of, emit_fence, scope_of
from lanemask.nvptx.select.packing import pack
from lanemask.nvptx.select.selector import Selector
from lanemask.nvptx.select.writer import ZERO

_STEMS: Final = {
    Rmw.XCHG: "ATOM_SWAP_",
    Rmw.ADD: "ATOM_ADD_",
    Rmw.AND: "ATOM_AND_",
    Rmw.OR: "ATOM_OR_",
    Rmw.XOR: "ATOM_XOR_",
    Rmw.MAX: "ATOMIC_MAX_",
    Rmw.MIN: "ATOMIC_MIN_",
    Rmw.UMAX: "ATOMIC_UMAX_",
    Rmw.UMIN: "ATOMIC_UMIN_",
    Rmw.FADD: "ATOM_ADD_F",
    Rmw.UINC_WRAP: "ATOM_INC_",
    Rmw.UDEC_WRAP: "ATOM_DEC_",
}
_SPACES: Final = {Space.FLAT: "GEN", Space.GLOBAL: "G", Space.SHARED: "S", CLUSTER_SPACE: "S_C"}


def update_name(update: Instruction, bits: int, space: int) -> str:
    """The family of an atomicrmw, which may not exist."""
    if update.variant not in _STEMS or update.type.is_vector:
        return ""
    stem = "ATOM_ADD_BF" if update.variant == Rmw.FADD and update.type is types.BFLOAT else _STEMS[update.variant]
    return f"INT_PTX_{stem}{bits}_{_SPACES[space]}"


def select_update(select: Selector, update: Instruction) -> None:
    address = _begin(select, update)
    name = update_name(update, select.bits(update.type), address.space)
    select.define(update, _emit(select, update, name, address, [select.operand(update.operands[1])])[0])


def select_exchange(select: Selector, exchange: Instruction) -> None:
    address = _begin(select, exchange)
    bits = select.bits(exchange.operands[1].type)
    order = atomic_order(exchange.ordering, exchange.variant)
    scope = max(scope_of(select, exchange), Scope.BLOCK)
    modifiers = [immediate(order), immediate(scope), immediate(address.space)]
    if bits == 128:
        _select_wide_exchange(select, exchange, address, modifiers)
        return
    expected, replacement = select.operand(exchange.operands[1]), select.operand(exchange.operands[2])
    [found] = _emit(select, exchange, f"INT_PTX_ATOM_CAS_{bits}_", address, [expected, replacement, *modifiers])
    succeeded = select.compute(f"SETP_i{bits}", [found, expected, immediate(Comparison.EQUAL)])
    flag = Slice(select.member_position(exchange.type, 1), 1, succeeded)
    select.define_bundle(exchange, Bundle([Slice(0, bits, found), flag]))


def _select_wide_exchange(select: Selector, exchange: Instruction, address: Address, modifiers: list[Operand]) -> None:
    expected, replacement = _halves(select, exchange.operands[1]), _halves(select, exchange.operands[2])
    low, high = _emit(select, exchange, "ATOM_CAS_B128", address, expected + replacement + modifiers)
    changes = [select.compute("XOR_b64", [low, expected[0]]), select.compute("XOR_b64", [high, expected[1]])]
    succeeded = select.compute("SETP_i64", [select.compute("OR_b64", changes), ZERO, immediate(Comparison.EQUAL)])
    flag = Slice(select.member_position(exchange.type, 1), 1, succeeded)
    select.define_bundle(exchange, Bundle([Slice(0, 64, low), Slice(64, 64, high), flag]))


def _halves(select: Selector, value: Value) -> list[Operand]:
    bundle = select.bundle(value)
    return [pack(select, bundle, 0, 64), pack(select, bundle, 64, 64)]


def _failure_ordering(atomic: Instruction) -> int:
    return atomic.variant if atomic.opcode == Op.CMPXCHG else Ordering.NONE


def _begin(select: Selector, atomic: Instruction) -> Address:
    """Finds the address, and emits the fence that a sequentially consistent operation begins with."""
    address = address_of(select, atomic.pointer)
    if address.space not in _SPACES:
        raise atomic.error(f"atomic operations in address space {address.space} are not supported on NVPTX")
    scope = scope_of(select, atomic)
    if Ordering.SEQ_CST in (atomic.ordering, _failure_ordering(atomic)):
        emit_fence(select, Ordering.SEQ_CST, scope)
    return address


def _emit(select: Selector, atomic: Instruction, name: str, address: Address, sources: list[Operand]) -> list[Operand]:
    access = access_of(atomic, Access.LOAD | Access.STORE, select.bits(atomic.operands[1].type) // 8, address.space)
    access.failure_ordering = _failure_ordering(atomic)
    instruction = select.emit(name, [address.base, immediate(address.offset), *sources])
    instruction.accesses = [access]
    return [result.register.use() for result in instruction.operands[: instruction.opcode.def_count]]
