"""LLVM's calling convention, from both sides.

A value is passed as words: in v0 to v30 and then on the stack, or in s16 to s29 if it is `inreg`. A boolean is 0 or 1,
and each byte of a vector takes a word. A `byval` argument is copied onto the stack. Results come back in v0 to v31.
Where scratch needs no descriptor, the first `inreg` words take its place, s0 to s3.
`amdgpu_gfx` has no hidden inputs, so it also uses v31 and s4 to s15; and a callee must keep other SGPRs.
"""

from typing import Final

from lanemask.amdgpu.abi import (
    C_CONVENTIONS,
    GRAPHICS_CONVENTION,
    is_bytes,
    is_entry,
    leaves,
    result_register_count,
    word_count,
)
from lanemask.amdgpu.convention import RETURN_ADDRESS, SCRATCH_DESCRIPTOR
from lanemask.amdgpu.function_info import WORKITEM_IDS, info_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import Bank, sgpr, vgpr
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.select import booleans, inputs, words
from lanemask.amdgpu.select.addresses import Address, outgoing_address, scratch_address, stack_address
from lanemask.amdgpu.select.emitter import ALL_ONES, ONE, UNDEFINED, ZERO, word
from lanemask.amdgpu.select.memory import load_from, store_to
from lanemask.amdgpu.select.selector import Selector, Upper
from lanemask.ir import types
from lanemask.ir.attributes import Attributes
from lanemask.ir.layout import align_up
from lanemask.ir.model import Instruction, Value
from lanemask.ir.target import Space
from lanemask.mir.frame import Access, MemoryAccess, StackObject
from lanemask.mir.model import Kind, Operand, Register, Role, frame_index, immediate, symbolic

_ARGUMENT_SGPR_END: Final = 30
# What the C convention keeps across a call, and `amdgpu_gfx` does not.
_LOST_IN_GRAPHICS_CALLS: Final = (*range(34, 40), *range(48, 56))


class _Places:
    """Hands out the registers and the stack offsets of a list of arguments."""

    def __init__(self, select: Selector, convention: str) -> None:
        self.stack_bytes = 0
        self._next_vgpr = 0
        self._vgpr_end = 32 if convention == GRAPHICS_CONVENTION else 31
        self._sgprs = list(range(4 if convention == GRAPHICS_CONVENTION else 16, _ARGUMENT_SGPR_END))
        if convention != GRAPHICS_CONVENTION and select.target.has(Feature.FLAT_SCRATCH):
            self._sgprs[:0] = range(SCRATCH_DESCRIPTOR.width)

    def register(self, attributes: Attributes) -> Register | None:
        if attributes.has("inreg") and self._sgprs:
            return sgpr(self._sgprs.pop(0))
        if self._next_vgpr == self._vgpr_end:
            return None
        self._next_vgpr += 1
        return vgpr(self._next_vgpr - 1)

    def stack(self, size: int, align: int) -> int:
        offset = align_up(self.stack_bytes, max(align, 4))
        self.stack_bytes = offset + align_up(size, 4)
        return offset


def receive_arguments(select: Selector) -> None:
    places = _Places(select, select.source.convention)
    received = []
    for argument in select.source.arguments:
        pointee = argument.attributes.types.get("byval")
        if pointee is not None:
            _check_byval(select, argument)
            size = select.layout.size(pointee)
            select.stack_objects[argument] = _incoming(select, places, size, _byval_align(select, argument.attributes))
            continue
        registers = [places.register(argument.attributes) for _ in range(word_count(select.layout, argument.type))]
        indices = [_incoming(select, places, 4, 4) for register in registers if register is None]
        received.append((argument, [inputs.live_in(select, each)[0] for each in registers if each], indices))
    for argument, passed, indices in received:
        for index in indices:
            passed.append(_load_private(select, stack_address(select, frame_index(index), 0), 4))
        define_from_words(select, argument, passed, argument.attributes)
    info_of(select.function).stack_argument_bytes = places.stack_bytes


def select_return(select: Selector, instruction: Instruction) -> None:
    passed: list[Operand] = []
    for value in instruction.operands:
        passed = to_words(select, value, select.source.result_attributes)
    registers = _result_registers(select, select.source.convention, len(passed))
    select.emit(opcode("SI_RETURN"), fill(select, [(registers[index], [part]) for index, part in enumerate(passed)]))


def select_call(select: Selector, call: Instruction) -> None:
    callee = call.callee
    convention = call.call.convention
    if callee is not None and is_entry(callee):
        raise call.error("a kernel or a shader cannot be called")
    if convention not in C_CONVENTIONS and convention != GRAPHICS_CONVENTION:
        raise call.error(f"a call with the convention {convention} is not supported")
    if select.is_divergent(call.operands[-1]):
        raise call.error("the callee differs between lanes: run amdgpu-serialize-lanes first")
    select.function.frame.has_calls = True
    opening = select.by_name("ADJCALLSTACKUP", {})
    places = _Places(select, convention)
    passed = _pass_inputs(select, select.calls.inputs_of_call(call))
    for index, value in enumerate(call.operands[:-1]):
        attributes = _argument_attributes(call, index)
        pointee = attributes.types.get("byval")
        if pointee is not None:
            size = select.layout.size(pointee)
            _copy_to_stack(select, value, places.stack(size, _byval_align(select, attributes)), size)
            continue
        for part in to_words(select, value, attributes):
            register = places.register(attributes)
            if register is None:
                _store_outgoing(select, part, places.stack(4, 4), 4)
            else:
                passed.append((register, [part]))
    results = _result_registers(select, convention, word_count(select.layout, call.type))
    _emit_call(select, call, passed, results)
    opening.set_operand(0, immediate(places.stack_bytes))
    select.by_name("ADJCALLSTACKDOWN", {"amt0": immediate(places.stack_bytes)})
    define_from_words(select, call, [inputs.copy_from(select, register)[0] for register in results], call.call.result)


def _emit_call(
    select: Selector, call: Instruction, passed: list[tuple[Register, list[Operand]]], results: list[Register]
) -> None:
    callee, is_graphics = call.callee, call.call.convention == GRAPHICS_CONVENTION
    operands = [
        RETURN_ADDRESS.operand(Role.DEF),
        select.sgprs(select.parts(call.operands[-1])),
        ZERO if callee is None else symbolic(Kind.GLOBAL, callee.name),
        symbolic(Kind.REGISTER_MASK, "csr_amdgpu_si_gfx" if is_graphics else "csr_amdgpu"),
        *fill(select, passed),
    ]
    if not select.target.has(Feature.FLAT_SCRATCH):
        descriptor = info_of(select.function).scratch_descriptor
        if descriptor is not SCRATCH_DESCRIPTOR:
            select.copy_to(SCRATCH_DESCRIPTOR, descriptor.use())
        operands.append(SCRATCH_DESCRIPTOR.operand(Role.IMPLICIT))
    operands += [register.operand(Role.DEF | Role.IMPLICIT) for register in results]
    if is_graphics:
        operands += [sgpr(number).operand(Role.DEF | Role.IMPLICIT | Role.DEAD) for number in _LOST_IN_GRAPHICS_CALLS]
    select.emit(opcode("SI_CALL"), operands)


def _pass_inputs(select: Selector, needed: set[str]) -> list[tuple[Register, list[Operand]]]:
    passed = [(place, inputs.input_value(select, name)) for name, place in inputs.passed_inputs(select, needed).items()]
    if not needed.isdisjoint(WORKITEM_IDS):
        passed.append((inputs.PACKED_IDS_REGISTER, [inputs.packed_workitem_ids(select, needed)]))
    return passed


def fill(select: Selector, passed: list[tuple[Register, list[Operand]]]) -> list[Operand]:
    """Put values into physical registers, in one run of copies, and return the implicit operands that read them."""
    sources = [
        select.vgprs(parts) if register.register_class.bank & (Bank.VGPR | Bank.AGPR) else select.sgprs(parts)
        for register, parts in passed
    ]
    for index, source in enumerate(sources):
        select.copy_to(passed[index][0], source)
    return [register.operand(Role.IMPLICIT) for register, _ in passed]


def _argument_attributes(call: Instruction, index: int) -> Attributes:
    """A direct call may leave out what the declaration says."""
    own = call.call.argument(index)
    callee = call.callee
    if callee is None or callee.value_type is not call.subject_type:
        return own
    declared = callee.arguments[index].attributes
    return Attributes(declared.keywords | own.keywords, own.strings, declared.types | own.types)


def _result_registers(select: Selector, convention: str, count: int) -> list[Register]:
    if count > result_register_count(convention):
        raise select.refuse(f"a result of {count} words does not fit in registers: run amdgpu-demote-results first")
    return [vgpr(index) for index in range(count)]


def to_words(select: Selector, value: Value, attributes: Attributes) -> list[Operand]:
    is_signed = attributes.has("signext")
    if 1 < value.type.bits < 32 and (is_signed or attributes.has("zeroext")):
        return [select.extended(value, is_signed)]
    remaining = select.parts(value)[::-1]
    passed = []
    for leaf in leaves(value.type):
        parts = [remaining.pop() for _ in range(select.part_count(leaf))]
        if leaf is types.I1:
            parts = booleans.choose_by_mask(select, parts[0], [ALL_ONES if is_signed else ONE], [ZERO])
        elif is_bytes(leaf):
            parts = [
                words.shift_right(select, parts[byte // 4], word(byte % 4 * 8), False) for byte in range(leaf.count)
            ]
        passed += parts
    return passed


def define_from_words(select: Selector, value: Value, passed: list[Operand], attributes: Attributes) -> None:
    if 1 < value.type.bits < 32:
        upper = (
            Upper.SIGN if attributes.has("signext") else Upper.ZEROS if attributes.has("zeroext") else Upper.ANYTHING
        )
        select.define_word(value, passed[0], upper)
        return
    remaining = passed[::-1]
    parts: list[Operand] = []
    for leaf in leaves(value.type):
        if leaf is types.I1:
            parts.append(booleans.from_word(select, remaining.pop()))
        elif is_bytes(leaf):
            for byte in range(leaf.count):
                base = parts.pop() if byte % 4 else UNDEFINED
                parts.append(words.insert_bytes(select, base, remaining.pop(), byte % 4, 1))
        else:
            parts += [remaining.pop() for _ in range(select.part_count(leaf))]
    select.define(value, parts)


def _byval_align(select: Selector, attributes: Attributes) -> int:
    return attributes.number("align") or select.layout.align(attributes.types["byval"])


def _incoming(select: Selector, places: _Places, size: int, align: int) -> int:
    stack_object = StackObject(size, max(align, 4))
    stack_object.offset = places.stack(size, align)
    return select.function.frame.add_fixed(stack_object)


def _check_byval(select: Selector, pointer: Value) -> None:
    if pointer.type.address_space != Space.PRIVATE:
        raise select.refuse("a byval argument must be in address space 5")


def _copy_to_stack(select: Selector, pointer: Value, start: int, size: int) -> None:
    _check_byval(select, pointer)
    offset = 0
    while offset < size:
        piece = 4 if size - offset >= 4 else 1
        _store_outgoing(
            select, _load_private(select, scratch_address(select, pointer, offset), piece), start + offset, piece
        )
        offset += piece


def _load_private(select: Selector, address: Address, size: int) -> Operand:
    load = load_from(select, address, size, size)
    load.accesses = [MemoryAccess(Access.LOAD, size, size, Space.PRIVATE)]
    return load.result.use()


def _store_outgoing(select: Selector, part: Operand, offset: int, size: int) -> None:
    store = store_to(select, outgoing_address(select, offset), [part], size, size)
    store.accesses = [MemoryAccess(Access.STORE, size, size, Space.PRIVATE)]
