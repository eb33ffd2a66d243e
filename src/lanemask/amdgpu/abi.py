"""The calling conventions, and how many 32-bit words a value takes in registers."""

from typing import Final

from lanemask.amdgpu.attributes import attribute_integer
from lanemask.ir import types
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Function
from lanemask.ir.target import Space
from lanemask.ir.types import Kind, Type

CONSTANT_32_BIT: Final = 6  # an address space whose pointers are the low words of constant ones
CONSTANT_SPACES: Final = (Space.CONSTANT, CONSTANT_32_BIT)
BUFFER_RESOURCE: Final = 8
_LAST_NAMED_SPACE: Final = 9

C_CONVENTIONS: Final = ("", "ccc", "fastcc", "coldcc", "spir_func")
GRAPHICS_CONVENTION: Final = "amdgpu_gfx"  # of the functions that shaders call
SHADER_CONVENTIONS: Final = ("amdgpu_ps", "amdgpu_vs", "amdgpu_gs", "amdgpu_es", "amdgpu_hs", "amdgpu_ls", "amdgpu_cs")
MERGED_SHADERS: Final = ("amdgpu_gs", "amdgpu_hs")  # the hardware runs each in one wave with the stage before it

_PIXEL_INPUT_COUNT: Final = 16
_PERSPECTIVE_WEIGHTS: Final = 0xF
_ALL_WEIGHTS: Final = 0x7F
_POSITION_W: Final = 1 << 11


def is_shader(function: Function) -> bool:
    return function.convention in SHADER_CONVENTIONS


def is_entry(function: Function) -> bool:
    """Whether the hardware starts it."""
    return function.is_kernel or is_shader(function)


def is_graphics(function: Function) -> bool:
    """Whether it has only its arguments, and none of the inputs that a dispatch provides."""
    return function.convention == GRAPHICS_CONVENTION or is_shader(function)


def is_global_space(space: int) -> bool:
    """Whether its pointers are addresses in global memory. So are those of any space that AMDGPU gives no meaning."""
    return space == Space.GLOBAL or space == Space.CONSTANT or space > _LAST_NAMED_SPACE


def result_register_count(convention: str) -> int:
    """A result of more words goes through memory."""
    return 136 if convention == GRAPHICS_CONVENTION else 32


def part_count(layout: DataLayout, type: Type) -> int:
    """Within a function, where vectors of bytes and of halves are packed."""
    if type.is_vector:
        bits = type.element.bits
        return (type.count * bits + 31) // 32 if bits in (8, 16) else type.count * part_count(layout, type.element)
    if type.kind == Kind.ARRAY:
        return type.count * part_count(layout, type.element)
    if type.kind == Kind.STRUCT:
        return sum([part_count(layout, field) for field in type.fields])
    return (layout.bits(type) + 31) // 32


def word_count(layout: DataLayout, type: Type) -> int:
    """Between functions, where each byte of a vector takes a word."""
    if type.kind == Kind.ARRAY:
        return type.count * word_count(layout, type.element)
    if type.kind == Kind.STRUCT:
        return sum([word_count(layout, field) for field in type.fields])
    return type.count if is_bytes(type) else part_count(layout, type)


def is_bytes(type: Type) -> bool:
    return type.is_vector and type.element is types.I8


def leaves(type: Type) -> list[Type]:
    """The scalars and the vectors of bytes or of halves that a type consists of."""
    found = []
    work = [type]
    while work:
        type = work.pop()
        if type.is_aggregate or (type.is_vector and type.element.bits not in (8, 16)):
            work += [type.member(index) for index in range(type.member_count - 1, -1, -1)]
        elif type is not types.VOID:
            found.append(type)
    return found


class PixelInputs:
    """A pixel shader's first 16 vector arguments are the hardware's inputs, and each has a bit in these masks."""

    def __init__(self, shader: Function) -> None:
        inputs = [each for each in shader.arguments if not each.attributes.has("inreg")][:_PIXEL_INPUT_COUNT]
        self.loaded = sum([1 << bit for bit, argument in enumerate(inputs) if argument.use_count])
        self.placed = self.loaded | attribute_integer(shader, "InitialPSInputAddr", 0)
        self.skipped = [argument for bit, argument in enumerate(inputs) if not self.placed >> bit & 1]
        # The hardware hangs without a pair of interpolation weights, so the first may have to come unasked.
        self.first_vgpr = 2 if _lacks_weights(self.placed) else 0
        if self.first_vgpr:
            self.placed |= 1
        if _lacks_weights(self.loaded):
            self.loaded |= self.placed & -self.placed


def _lacks_weights(inputs: int) -> bool:
    return not inputs & (_PERSPECTIVE_WEIGHTS if inputs & _POSITION_W else _ALL_WEIGHTS)
