"""`amdgpu-lower-kernel-arguments`: turns a kernel's arguments into loads from the kernarg segment.

    define amdgpu_kernel void @k(i16 %a, i16 %b)    =>    %word = load i32, ptr addrspace(4) %segment
                                                          %b = trunc (lshr %word, 16) to i16

The scalar unit reads whole words, so a smaller argument is cut out of its word. An argument of one or two aligned words
stays, with the attributes that alias analysis reads: selection loads all of those together.
Needs nothing, and writes any types, so it comes before legalisation. Linear in the arguments.
"""

from typing import Final

from lanemask.amdgpu.kernarg import KernargLayout, PlacedArgument
from lanemask.ir import types
from lanemask.ir.builder import Builder, at_start
from lanemask.ir.constants import Constant
from lanemask.ir.model import Function, Metadata, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.target import Space
from lanemask.ir.types import Type

_SEGMENT_ALIGNMENT: Final = 16


def lower_kernel_arguments(function: Function) -> None:
    if not function.is_kernel:
        return
    lowered = [each for each in KernargLayout(function).arguments if each.argument.use_count and not _is_words(each)]
    if not lowered:
        return
    builder = at_start(function.blocks[0])
    segment = builder.intrinsic("llvm.amdgcn.kernarg.segment.ptr", types.pointer(Space.CONSTANT), [])
    for placed in lowered:
        placed.argument.replace_uses(_read(builder, segment, placed))


def _is_words(placed: PlacedArgument) -> bool:
    type = placed.type
    is_plain = type.is_pointer or type.bits in (32, 64)
    return is_plain and placed.size in (4, 8) and placed.offset % 4 == 0 and not placed.is_byref


def _read(builder: Builder, segment: Value, placed: PlacedArgument) -> Value:
    type = placed.argument.type
    if placed.is_byref:
        return builder.cast(Op.ADDRSPACECAST, _address(builder, segment, placed.offset), type)
    bits = placed.argument.function.module.layout.bits(type)
    shift = placed.offset % 4 * 8
    if type.is_aggregate or bits + shift > 32 or bits == 32:
        return _load(builder, segment, type, placed.offset)
    word = _load(builder, segment, types.I32, placed.offset & ~3)
    field = builder.with_constant(Op.LSHR, word, shift) if shift else word
    return builder.cast(Op.BITCAST, builder.cast(Op.TRUNC, field, types.integer(bits)), type)


def _load(builder: Builder, segment: Value, type: Type, offset: int) -> Value:
    aligned = offset | _SEGMENT_ALIGNMENT
    load = builder.load(type, _address(builder, segment, offset), aligned & -aligned)
    load.metadata = {"invariant.load": Metadata([])}
    return load


def _address(builder: Builder, segment: Value, offset: int) -> Value:
    return builder.offset(segment, Constant(types.I64, offset), Flag.INBOUNDS | Flag.NUSW)


LOWER_KERNEL_ARGUMENTS: Final = FunctionPass("amdgpu-lower-kernel-arguments", lower_kernel_arguments)
