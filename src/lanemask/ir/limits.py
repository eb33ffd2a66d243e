"""Limits without which a short file could ask for any amount of time, memory, code or padding."""

from typing import Final

from lanemask.ir.attributes import Attributes
from lanemask.ir.types import Kind, Type

NESTING_LIMIT: Final = 64  # of types, constants, metadata and parentheses
INTEGER_BITS_LIMIT: Final = 8192
VECTOR_LIMIT: Final = 16384  # elements
ARRAY_LIMIT: Final = 1 << 48  # elements
SYNONYM_LIMIT: Final = 256  # characters, of a type that has a name and is no struct: each use spells it out
ATTRIBUTE_LIMIT: Final = 1024  # strings in a group, which each use may copy
ALIAS_LIMIT: Final = 256  # aliases and constants that an alias leads through
IMAGE_LIMIT: Final = 1 << 26  # bytes, of an initialiser
ALL_IMAGES_LIMIT: Final = 1 << 30  # bytes, of those of a module
VARIABLE_LIMIT: Final = 1 << 32  # bytes, of one that is defined
VALUE_LIMIT: Final = 1 << 14  # scalars, of which a wide one counts once for each 64 bits
ALIGNMENT_LIMIT: Final = 1 << 24  # bytes, of a variable or a function


def size_problem(type: Type) -> str:
    """Why no value can have this type; "" if one can."""
    if _count_scalars(type) <= VALUE_LIMIT:
        return ""
    return f"a value of type {type} is too large: the limit is {VALUE_LIMIT} scalars of up to 64 bits"


def copy_problem(attributes: Attributes) -> str:
    """A `byval` argument is copied part by part, as a value is."""
    copied = attributes.types.get("byval")
    return "" if copied is None else size_problem(copied)


def _count_scalars(type: Type) -> int:
    """It stops counting above the limit. An empty aggregate counts as one, since passes visit it too."""
    if type.kind == Kind.STRUCT:
        count = 0
        for field in type.fields:
            count += _count_scalars(field)
            if count > VALUE_LIMIT:
                break
        return max(count, 1)
    if type.count:
        return type.count * _count_scalars(type.element)
    return max((type.bits + 63) // 64, 1)
