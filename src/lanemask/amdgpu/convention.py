"""What LLVM's calling convention says about registers and the stack. A set of registers is a mask over one file."""

from typing import Final

from lanemask.amdgpu.abi import GRAPHICS_CONVENTION
from lanemask.amdgpu.bit_sets import span
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.registers import SGPR_COUNT, sgpr
from lanemask.mir.model import NO_REGISTER, Function, Register

SCRATCH_DESCRIPTOR: Final = sgpr(0, 4)
RETURN_ADDRESS: Final = sgpr(30, 2)
STACK_POINTER: Final = sgpr(32)
FRAME_POINTER: Final = sgpr(33)
BASE_POINTER: Final = sgpr(34)  # the incoming stack pointer, where the frame pointer is rounded up
STACK_ALIGNMENT: Final = 16


ALL_VECTORS: Final = span(0, 256)
ALL_SCALARS: Final = span(0, SGPR_COUNT)
PRESERVED_VECTORS: Final = sum([span(first, 8) for first in range(40, 256, 16)])
PRESERVED_ACCUMULATORS: Final = span(32, 224)
PRESERVED_SCALARS: Final = span(30, 10) | span(48, 8) | span(64, 8) | span(80, 8) | span(96, 10)
_PRESERVED_IN_GRAPHICS: Final = span(4, 31) | span(64, 42)


def scalars_to_preserve(function: Function) -> int:
    """For its caller."""
    if info_of(function).is_entry:
        return 0
    return _PRESERVED_IN_GRAPHICS if function.source.convention == GRAPHICS_CONVENTION else PRESERVED_SCALARS


def frame_alignment(function: Function) -> int:
    return max([STACK_ALIGNMENT] + [stack_object.align for stack_object in function.frame.objects])


def is_realigned(function: Function) -> bool:
    """A kernel's frame starts at 0, which has every alignment."""
    return not info_of(function).is_entry and frame_alignment(function) > STACK_ALIGNMENT


def grows_stack(function: Function) -> bool:
    """Whether anything lives above the function's frame, so that the stack pointer must be past it."""
    frame = function.frame
    return frame.has_calls or "variable-sized" in [stack_object.kind for stack_object in frame.objects]


def frame_base(function: Function) -> Register:
    """The register that stack objects are addressed from; NO_REGISTER stands for 0."""
    if info_of(function).is_entry:
        return NO_REGISTER
    return FRAME_POINTER if grows_stack(function) or is_realigned(function) else STACK_POINTER
