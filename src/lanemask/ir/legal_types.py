"""The types that legal IR computes in."""

from lanemask.ir.layout import align_up
from lanemask.ir.types import Type


def is_legal_width(bits: int) -> bool:
    return bits == 32 or bits == 64 or bits == 1 or bits == 16 or bits == 8


def is_legal_scalar(type: Type) -> bool:
    """Whether a selector holds it as one value: i1, i8, i16, i32, i64, a float of those widths or a pointer."""
    return is_legal_width(type.bits) or type.is_pointer


def is_container(type: Type) -> bool:
    """Whether it is a vector that a selector can load, store and bitcast."""
    return type.is_vector and type.count > 1 and type.element.bits > 1 and is_legal_width(type.element.bits)


def next_legal_width(bits: int) -> int:
    return align_up(bits, 64) if bits > 64 else max(8, 1 << (bits - 1).bit_length())
