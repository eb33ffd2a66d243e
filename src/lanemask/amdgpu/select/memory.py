"""Loads, stores and stack objects. Cache policies and fences are the memory model's, later."""

from typing import Final

from lanemask.amdgpu.abi import CONSTANT_SPACES
from lanemask.amdgpu.convention import STACK_ALIGNMENT
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.opcodes import LDS_PAIR_OFFSETS, Unit
from lanemask.amdgpu.isa.registers import M0, sgpr_class
from lanemask.amdgpu.passes.memory_model import fence_operands
from lanemask.amdgpu.select import words
from lanemask.amdgpu.select.addresses import Address, scalar_address, stack_shift, vector_address
from lanemask.amdgpu.select.casts import wanted_extension
from lanemask.amdgpu.select.emitter import any_in_vgpr, parts_of, word
from lanemask.amdgpu.select.selector import Selector, Upper
from lanemask.ir.constants import Constant
from lanemask.ir.model import Argument, Instruction, Variable
from lanemask.ir.opcodes import Flag, Ordering
from lanemask.ir.target import Space
from lanemask.mir import model as mir
from lanemask.mir.frame import Access, MemoryAccess, StackObject
from lanemask.mir.model import Operand, immediate
from lanemask.mir.opcodes import COPY

# By size in bytes.
DWORDS: Final = {4: "DWORD", 8: "DWORDX2", 12: "DWORDX3", 16: "DWORDX4", 32: "DWORDX8", 64: "DWORDX16"}
NARROW: Final = {1: "BYTE", 2: "SHORT"}


def select_load(select: Selector, load: Instruction) -> None:
    size = select.layout.store_size(load.type)
    is_invariant = _is_invariant(select, load)
    flags = Access.LOAD | Access.INVARIANT if is_invariant else Access.LOAD
    if _is_scalar(select, load, size, is_invariant):
        select.define(load, _scalar_load(select, load, size, flags))
        return
    upper = wanted_extension(load) if size < 4 and load.type.is_integer else Upper.ANYTHING
    emitted = load_from(select, vector_address(select, load), size, load.align, upper == Upper.SIGN)
    emitted.accesses = select.access(load, flags, size)
    if size < 4:
        select.define_word(load, emitted.result.use(), upper or Upper.ZEROS)
    else:
        select.define(load, parts_of(emitted.result.use()))


def load_from(select: Selector, address: Address, size: int, align: int, is_signed: bool = False) -> mir.Instruction:
    if address.unit != Unit.DS:
        operation = "LOAD_" + (DWORDS.get(size) or ("S" if is_signed else "U") + NARROW[size])
    elif _is_paired(size, align):
        operation = f"READ2_B{size * 4}"
        _pair_offsets(select, address, size // 2)
    else:
        operation = f"READ_{'B' if size >= 4 else 'I' if is_signed else 'U'}{size * 8}"
    return select.by_name(address.prefix + operation + address.suffix, address.operands)


def select_store(select: Selector, store: Instruction) -> None:
    value = store.operands[0]
    size = select.layout.store_size(value.type)
    parts = select.defined_parts(value)
    emitted = store_to(select, vector_address(select, store), parts, size, store.align)
    emitted.accesses = select.access(store, Access.STORE, size)


def store_to(select: Selector, address: Address, parts: list[Operand], size: int, align: int) -> mir.Instruction:
    operands = address.operands
    if address.unit != Unit.DS:
        operation = "STORE_" + (DWORDS.get(size) or NARROW[size])
        operands["vdata"] = select.vgprs(parts)
    elif _is_paired(size, align):
        operation = f"WRITE2_B{size * 4}"
        _pair_offsets(select, address, size // 2)
        operands["data0"], operands["data1"] = select.vgprs(parts[: size // 8]), select.vgprs(parts[size // 8 :])
    else:
        operation = f"WRITE_B{size * 8}"
        operands["data0"] = select.vgprs(parts)
    return select.by_name(address.prefix + operation + address.suffix, operands)


def select_counter(select: Selector, call: Instruction) -> None:
    """`ds.append` and `ds.consume` change a counter in LDS by the number of active lanes."""
    pointer = call.operands[0]
    if pointer.type.address_space != Space.SHARED:
        raise call.error(f"{call.intrinsic} is not supported on {pointer.type}")
    select.copy_to(M0, select.to_sgpr(select.part(pointer)))
    emitted = select.by_name("DS_APPEND" if call.intrinsic.endswith("append") else "DS_CONSUME", {})
    emitted.accesses = [MemoryAccess(Access.LOAD | Access.STORE, 4, 4, Space.SHARED)]
    select.define_word(call, emitted.result.use())


def select_fence(select: Selector, fence: Instruction) -> None:
    select.by_name("ATOMIC_FENCE", fence_operands(fence))


def select_alloca(select: Selector, alloca: Instruction) -> None:
    if alloca.type.address_space != Space.PRIVATE:
        raise alloca.error(f"an alloca in address space {alloca.type.address_space} is not supported")
    count = alloca.operands[0]
    size = select.layout.size(alloca.subject_type)
    align = max(alloca.align, 1)
    frame = select.function.frame
    if isinstance(count, Constant) and alloca.block.number == 0:
        select.stack_objects[alloca] = frame.add(StackObject(max(size * count.bits, 1), align))
        return
    frame.add(StackObject(0, align, "variable-sized"))
    if select.is_divergent(count):
        raise alloca.error("the size of this alloca differs between lanes: run amdgpu-lower-intrinsics first")
    length = words.multiply(select, select.to_scalar(select.extended(count, False)), word(size))
    start = _round_up(select, stack_top(select), align)
    set_stack_top(select, _round_up(select, words.add(select, start, length), STACK_ALIGNMENT))
    select.define_word(alloca, start)


def stack_top(select: Selector) -> Operand:
    """As one lane's address."""
    pointer, shift = info_of(select.function).stack_pointer.use(), stack_shift(select)
    return (
        select.scalar("S_LSHR_B32", [pointer, word(shift)]) if shift else select.compute(COPY, sgpr_class(1), [pointer])
    )


def set_stack_top(select: Selector, address: Operand) -> None:
    scaled = words.shift_left(select, select.to_scalar(address), word(stack_shift(select)))
    select.copy_to(info_of(select.function).stack_pointer, select.to_sgpr(scaled))


def _round_up(select: Selector, value: Operand, alignment: int) -> Operand:
    return words.and_(select, words.add(select, value, word(alignment - 1)), word(-alignment))


def _is_paired(size: int, align: int) -> bool:
    return size in (8, 16) and align == size // 2


def _pair_offsets(select: Selector, address: Address, element: int) -> None:
    """The two offsets of DS_READ2 and DS_WRITE2 count elements."""
    operands = address.operands
    constant = operands["offset"].value
    first = constant // element
    if constant % element or first + 1 >= LDS_PAIR_OFFSETS:
        first = 0 if constant % element else first % (LDS_PAIR_OFFSETS // 2)
        operands["addr"] = words.add(select, operands["addr"], word(constant - first * element))
    operands["offset0"], operands["offset1"] = immediate(first), immediate(first + 1)


def _is_invariant(select: Selector, load: Instruction) -> bool:
    if load.pointer.type.address_space in CONSTANT_SPACES or "invariant.load" in load.metadata:
        return True
    pointer = select.origin(load.pointer)
    if isinstance(pointer, Argument):
        return pointer.function.is_kernel and pointer.attributes.has("noalias") and pointer.attributes.has("readonly")
    return isinstance(pointer, Variable) and pointer.is_constant


def _is_scalar(select: Selector, load: Instruction, size: int, is_invariant: bool) -> bool:
    """The scalar cache does not see the kernel's own stores, and reads whole aligned words."""
    space = load.pointer.type.address_space
    is_constant = space in CONSTANT_SPACES
    if load.align < 4 or load.ordering != Ordering.NONE or select.is_divergent(load.pointer):
        return False
    is_unwritten = space == Space.GLOBAL and (is_invariant or select.memory_is_pristine)
    if not is_constant and not (is_unwritten and size >= 4 and not load.flags & Flag.VOLATILE):
        return False
    return load.pointer.number < 0 or not any_in_vgpr(select.parts(load.pointer))


def _scalar_load(select: Selector, load: Instruction, size: int, flags: int) -> list[Operand]:
    parts: list[Operand] = []
    for piece in (8, 4) if size == 12 and not select.target.has_opcode("S_LOAD_DWORDX3_IMM") else (max(size, 4),):
        address = scalar_address(select, load.pointer, 4 * len(parts))
        emitted = select.by_name(f"S_LOAD_{DWORDS[piece]}{address.suffix}", address.operands)
        emitted.accesses = select.access(load, flags, piece)
        emitted.accesses[0].offset = 4 * len(parts)
        parts += parts_of(emitted.result.use())
    return parts
