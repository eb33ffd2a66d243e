"""What a function's attributes say about its launch, its registers and its float mode."""

from typing import Final

from lanemask.core.patterns import DIGITS, is_made_of
from lanemask.ir.floats import denormal_modes
from lanemask.ir.model import Function
from lanemask.ir.types import Type

MAX_WORKGROUP_SIZE: Final = 1024
_PARSED: Final[dict[str, list[int]]] = {}  # every pass asks for the same few attributes
_MOST_PARSED: Final = 1000


def attribute_numbers(function: Function, key: str) -> list[int]:
    """The numbers of an attribute such as `"amdgpu-waves-per-eu"="2,4"`; none if it is absent."""
    text = function.attributes.strings.get(key)
    if text is None:
        return []
    numbers = _PARSED.get(text)
    if numbers is None:
        parts = [part.strip() for part in text.removesuffix(",").split(",")]
        if not all(_is_number(part) for part in parts):
            raise function.error(f'the attribute "{key}" takes numbers, but has "{text}"')
        numbers = [int(part, 16 if "x" in part else 10) for part in parts]
        if len(_PARSED) < _MOST_PARSED:
            _PARSED[text] = numbers
    return numbers.copy()


def _is_number(text: str) -> bool:
    is_hexadecimal = text.startswith("0x") and is_made_of(text[2:], DIGITS + "abcdefABCDEF")
    return len(text) <= 10 and (is_hexadecimal or is_made_of(text, DIGITS))


def attribute_integer(function: Function, key: str, default: int) -> int:
    return (attribute_numbers(function, key) or [default])[0]


def max_workgroup_size(function: Function) -> int:
    bounds = attribute_numbers(function, "amdgpu-flat-work-group-size")
    return bounds[1] if len(bounds) == 2 and 0 < bounds[0] <= bounds[1] <= MAX_WORKGROUP_SIZE else MAX_WORKGROUP_SIZE


def keeps_denormals(function: Function, type: Type) -> bool:
    """The hardware has one mode for float, and one for double and half. What is said of results decides."""
    return denormal_modes(function.attributes, type)[0] in ("ieee", "dynamic")
