"""What a function finds in registers on entry: the hardware's inputs, and a kernel's arguments."""

from typing import Final

from lanemask.amdgpu.abi import is_entry, is_graphics
from lanemask.amdgpu.bit_sets import lowest
from lanemask.amdgpu.call_graph import RETURN_ADDRESS_INPUT
from lanemask.amdgpu.convention import RETURN_ADDRESS
from lanemask.amdgpu.function_info import PADDED_SGPRS, USER_INPUTS, WORKGROUP_IDS, WORKITEM_IDS, Input, info_of
from lanemask.amdgpu.isa.objects.descriptor import USER_SGPRS
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_TRAP_TEMPORARY, Bank, physical, sgpr, vgpr
from lanemask.amdgpu.kernarg import KernargLayout
from lanemask.amdgpu.occupancy import scalar_register_limit
from lanemask.amdgpu.select import pairs, words
from lanemask.amdgpu.select.emitter import ZERO, parts_of, word
from lanemask.amdgpu.select.memory import DWORDS
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir.layout import align_up
from lanemask.ir.target import Space
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.model import Operand, Register, immediate
from lanemask.mir.opcodes import COPY

_ID_BITS: Final = 10  # for each dimension, where the work-item ids share a register
_GROUP_X_REGISTER: Final = physical(FIRST_TRAP_TEMPORARY + 9)
_GROUP_YZ_REGISTER: Final = physical(FIRST_TRAP_TEMPORARY + 7)
_WAVE_REGISTER: Final = physical(FIRST_TRAP_TEMPORARY + 8)
_WAVE_ID_FIELD: Final = (25, 5)
# Where a caller puts each input.
_CALLEE_INPUTS: Final = {
    Input.DISPATCH_POINTER: sgpr(4, 2),
    Input.QUEUE_POINTER: sgpr(6, 2),
    Input.IMPLICIT_ARGUMENT_POINTER: sgpr(8, 2),
    Input.DISPATCH_ID: sgpr(10, 2),
    Input.WORKGROUP_ID_X: sgpr(12),
    Input.WORKGROUP_ID_Y: sgpr(13),
    Input.WORKGROUP_ID_Z: sgpr(14),
}
PACKED_IDS_REGISTER: Final = vgpr(31)
_FOR_THE_PROLOGUE: Final = (Input.PRIVATE_SEGMENT_BUFFER, Input.FLAT_SCRATCH_INIT, Input.SCRATCH_WAVE_OFFSET)
_LOAD_WIDTHS: Final = (1, 2, 4, 8, 16)
_ROOMY_SGPRS: Final = 48  # with fewer, a wide load may find no place
_LARGEST_GAP: Final = 3  # unused words that one load of arguments may span
_KERNARG_PADDING: Final = 16  # words: the runtime rounds the segment up to this


def live_in(select: Selector, register: Register) -> list[Operand]:
    select.block.live_ins.append(register)
    return copy_from(select, register)


def copy_from(select: Selector, register: Register) -> list[Operand]:
    is_vector = register.register_class.bank == Bank.VGPR
    return parts_of(select.compute(COPY, select.register_class(register.width, is_vector), [register.use()]))


def refuse_missing_inputs(select: Selector) -> None:
    source = select.source
    needed = select.calls.needs[source].inputs
    has_flat_scratch = select.target.is_hsa or select.target.has(Feature.ARCHITECTED_SCRATCH)
    if Input.FLAT_SCRATCH_INIT in needed and is_entry(source) and not has_flat_scratch:
        raise source.error("a flat pointer to the stack is supported only on amdhsa")
    missing = sorted(needed - {Input.FLAT_SCRATCH_INIT}) if is_graphics(source) else []
    if missing:
        raise source.error(f"@{source.name} needs {missing[0]}, which {source.convention} does not provide")


def receive_kernel_inputs(select: Selector) -> None:
    info, target = info_of(select.function), select.target
    needed = _kernel_needs(select)
    first = 0
    for name, field in USER_INPUTS.items():
        if name in needed:
            info.inputs[name] = sgpr(first, USER_SGPRS[field])
            first += USER_SGPRS[field]
    system = [name for name in WORKGROUP_IDS if name in needed and not target.has(Feature.ARCHITECTED_IDS)]
    if target.has(Feature.PADDED_INPUTS) and target.wave_size == 32:
        first = max(first, PADDED_SGPRS - len(system))
    for name in [*system, Input.SCRATCH_WAVE_OFFSET] if Input.SCRATCH_WAVE_OFFSET in needed else system:
        info.inputs[name] = sgpr(first)
        first += 1
    _place_architected_ids(select, needed)
    dimensions = 3 if Input.WORKITEM_ID_Z in needed else 2 if Input.WORKITEM_ID_Y in needed else 1
    for dimension in range(dimensions):
        if dimensions > 1 and target.has(Feature.PACKED_IDS):
            _place_packed_id(select, dimension, vgpr(0))
        else:
            info.inputs[WORKITEM_IDS[dimension]] = vgpr(dimension)
    _read_inputs(select)
    if Input.KERNARG_POINTER in needed:
        layout = KernargLayout(select.source)
        select.implicit_argument_offset = layout.implicit_offset
        _load_arguments(select, layout)


def _kernel_needs(select: Selector) -> set[str]:
    needs, target = select.calls.needs[select.source], select.target
    needed = needs.inputs | {Input.WORKGROUP_ID_X}
    if select.source.arguments or Input.IMPLICIT_ARGUMENT_POINTER in needed:
        needed.add(Input.KERNARG_POINTER)
    if target.has(Feature.ARCHITECTED_SCRATCH):
        return needed - {Input.FLAT_SCRATCH_INIT}
    needed.add(Input.SCRATCH_WAVE_OFFSET)
    if target.is_hsa and not target.has(Feature.FLAT_SCRATCH):
        needed.add(Input.PRIVATE_SEGMENT_BUFFER)
    if target.is_hsa and (needs.calls_unknown_code or target.has(Feature.FLAT_SCRATCH)):
        needed.add(Input.FLAT_SCRATCH_INIT)
    return needed


def receive_callee_inputs(select: Selector) -> None:
    info = info_of(select.function)
    needs = select.calls.needs[select.source]
    if not select.target.has(Feature.FLAT_SCRATCH):
        info.inputs[Input.PRIVATE_SEGMENT_BUFFER] = info.scratch_descriptor
    info.inputs |= passed_inputs(select, needs.inputs)
    _place_architected_ids(select, needs.inputs)
    for dimension, name in enumerate(WORKITEM_IDS):
        if name in needs.inputs:
            _place_packed_id(select, dimension, PACKED_IDS_REGISTER)
    _read_inputs(select)
    if needs.reads_return_address:
        select.inputs[RETURN_ADDRESS_INPUT] = live_in(select, RETURN_ADDRESS)


def passed_inputs(select: Selector, needed: set[str]) -> dict[str, Register]:
    """The SGPRs in which a caller hands these inputs on."""
    kept = WORKGROUP_IDS if select.target.has(Feature.ARCHITECTED_IDS) else ()
    return {name: register for name, register in _CALLEE_INPUTS.items() if name in needed and name not in kept}


def _place_architected_ids(select: Selector, needed: set[str]) -> None:
    """They stay in registers that no code writes. The upper half of y's is 0 unless the kernel asks for z."""
    info = info_of(select.function)
    if not select.target.has(Feature.ARCHITECTED_IDS):
        return
    if Input.WORKGROUP_ID_X in needed:
        info.inputs[Input.WORKGROUP_ID_X] = _GROUP_X_REGISTER
    for half, name in enumerate(WORKGROUP_IDS[1:]):
        if name in needed:
            info.inputs[name] = _GROUP_YZ_REGISTER
            if Input.WORKGROUP_ID_Z in needed or not info.is_entry:
                info.input_masks[name] = 0xFFFF << 16 * half


def _place_packed_id(select: Selector, dimension: int, register: Register) -> None:
    info, name = info_of(select.function), WORKITEM_IDS[dimension]
    info.inputs[name] = register
    info.input_masks[name] = (1 << _ID_BITS) - 1 << _ID_BITS * dimension


def _read_inputs(select: Selector) -> None:
    copies: dict[Register, list[Operand]] = {}
    for name, register in info_of(select.function).inputs.items():
        if name not in _FOR_THE_PROLOGUE:
            if register not in copies:
                copies[register] = live_in(select, register)
            select.inputs[name] = copies[register]


def input_value(select: Selector, name: str) -> list[Operand]:
    parts = select.inputs.get(name)
    if parts is not None:
        mask = info_of(select.function).input_masks.get(name)
        return parts if mask is None else [words.extract_bits(select, parts[0], lowest(mask), mask.bit_count(), False)]
    if name == Input.IMPLICIT_ARGUMENT_POINTER:
        return pairs.add(
            select, select.inputs[Input.KERNARG_POINTER], pairs.constant_pair(select.implicit_argument_offset)
        )
    return [ZERO, ZERO]  # the kernarg segment of a function that is no kernel


def wave_id(select: Selector) -> Operand:
    """The wave's number within its workgroup."""
    if not select.target.has(Feature.ARCHITECTED_IDS):
        raise select.unsupported()
    return words.extract_bits(select, copy_from(select, _WAVE_REGISTER)[0], *_WAVE_ID_FIELD, False)


def packed_workitem_ids(select: Selector, needed: set[str]) -> Operand:
    packed = ZERO
    for dimension, name in enumerate(WORKITEM_IDS):
        if name in needed:
            part = select.inputs[name][0]
            if name in info_of(select.function).input_masks:
                return part
            packed = words.or_(select, packed, words.shift_left(select, part, word(_ID_BITS * dimension)))
    return packed


def _load_arguments(select: Selector, layout: KernargLayout) -> None:
    """The arguments that `amdgpu-lower-kernel-arguments` left, which are whole words, in few wide loads."""
    used = [placed for placed in layout.arguments if placed.argument.use_count]
    wanted = [index for placed in used for index in range(placed.offset // 4, (placed.offset + placed.size) // 4)]
    limit = align_up(layout.size // 4, _KERNARG_PADDING)
    loaded: dict[int, Operand] = {}
    widths = _LOAD_WIDTHS if scalar_register_limit(select.target, select.source) >= _ROOMY_SGPRS else _LOAD_WIDTHS[:2]
    for position, first in enumerate(wanted):
        if first in loaded:
            continue
        last = first
        for index in wanted[position : position + widths[-1]]:
            if index - last > _LARGEST_GAP + 1 or index - first >= widths[-1]:
                break
            last = index
        # An even start keeps 64-bit arguments in aligned pairs.
        start = first if first == last else first & ~1
        width = min([width for width in widths if start + width > last] or [widths[-1]])
        while start + width > limit:
            width //= 2
        for index, part in enumerate(_load_words(select, start, width)):
            loaded[start + index] = part
    for placed in used:
        select.define(placed.argument, [loaded[(placed.offset + offset) // 4] for offset in range(0, placed.size, 4)])


def _load_words(select: Selector, first: int, count: int) -> list[Operand]:
    segment = select.sgprs(select.inputs[Input.KERNARG_POINTER])
    load = select.by_name(f"S_LOAD_{DWORDS[4 * count]}_IMM", {"sbase": segment, "offset": immediate(4 * first)})
    load.accesses = [
        MemoryAccess(Access.LOAD | Access.INVARIANT | Access.DEREFERENCEABLE, 4 * count, 4, Space.CONSTANT)
    ]
    return parts_of(load.result.use())
