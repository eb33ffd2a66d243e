"""Which registers a function may use, given its budget and the calling convention."""

from lanemask.amdgpu.allocate.program import File, Program
from lanemask.amdgpu.bit_sets import lowest, span
from lanemask.amdgpu.convention import (
    ALL_SCALARS,
    ALL_VECTORS,
    BASE_POINTER,
    FRAME_POINTER,
    PRESERVED_ACCUMULATORS,
    PRESERVED_VECTORS,
    RETURN_ADDRESS,
    STACK_POINTER,
    grows_stack,
    is_realigned,
    scalars_to_preserve,
)
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_AGPR, FIRST_VGPR, Bank
from lanemask.amdgpu.occupancy import (
    accumulator_limit,
    scalar_register_limit,
    shares_vector_file,
    vector_register_limit,
)
from lanemask.amdgpu.target import subtarget_of
from lanemask.mir.model import Function, Register


def _mask(file: File, registers: list[Register]) -> int:
    mask = 0
    for register in registers:
        if register.number >= file.first_unit:
            mask |= span(register.number - file.first_unit, register.width)
    return mask


def _share_out(function: Function, file: File, existing: int, reserved: list[Register], limit: int) -> File:
    """A physical register that is live into a later block is left alone everywhere."""
    for block in function.blocks[1:]:
        reserved.extend(block.live_ins)
    file.tracked = existing & ~_mask(file, reserved)
    file.allowed = file.tracked & span(0, limit)
    file.on_request &= file.tracked
    return file


def scalar_file(function: Function) -> File:
    target = subtarget_of(function)
    file = File(0, is_vector=False)
    file.widest_alignment = 4
    file.costly = scalars_to_preserve(function)
    file.on_request = _mask(file, [target.vcc])
    reserved = [] if target.has(Feature.FLAT_SCRATCH) else [info_of(function).scratch_descriptor]
    if not info_of(function).is_entry:
        reserved += [RETURN_ADDRESS, STACK_POINTER, FRAME_POINTER]
    elif grows_stack(function):
        reserved.append(STACK_POINTER)
    if is_realigned(function):
        reserved.append(BASE_POINTER)
    limit = scalar_register_limit(target, function.source)
    return _share_out(function, file, ALL_SCALARS | file.on_request, reserved, limit)


def vector_file(function: Function, needs_agprs: bool) -> File:
    limit = vector_register_limit(subtarget_of(function), function.source, needs_agprs)
    return _lane_file(function, FIRST_VGPR, PRESERVED_VECTORS, limit)


def accumulator_file(function: Function, needs_agprs: bool) -> File:
    limit = accumulator_limit(subtarget_of(function), function.source, needs_agprs)
    return _lane_file(function, FIRST_AGPR, PRESERVED_ACCUMULATORS, limit)


def _lane_file(function: Function, first_unit: int, preserved: int, limit: int) -> File:
    file = File(first_unit, is_vector=True)
    file.widest_alignment = 2 if subtarget_of(function).has(Feature.ALIGNED_TUPLES) else 1
    file.costly = 0 if info_of(function).is_entry else preserved
    return _share_out(function, file, ALL_VECTORS, [], limit)


def has_accumulators(function: Function) -> bool:
    """Whether any virtual register must be an AGPR."""
    if shares_vector_file(subtarget_of(function)):
        for register in function.registers:
            if register.register_class.bank == Bank.AGPR and (register.definitions or register.use_count):
                return True
    return False


def keep_spare(program: Program) -> None:
    """Take the register that will be missed least: the last that the code does not name and that calls destroy."""
    file = program.file
    unnamed = file.tracked & ~program.named & ~file.on_request
    within = unnamed & file.allowed
    within = within & program.clobbered or within & ~file.costly or within
    file.spare = within.bit_length() - 1 if within else lowest(unnamed)
    file.allowed &= ~(1 << file.spare)
