"""Register classes and sub-register indices."""

from typing import Final


class RegisterClass:
    def __init__(self, name: str, bank: int, width: int, alignment: int = 1) -> None:
        self.name: Final = name
        self.bank: Final = bank  # one bit for each of the target's register files that it draws on
        self.width: Final = width  # in 32-bit units, rounded up
        self.alignment: Final = alignment

    def __repr__(self) -> str:
        return self.name


NO_CLASS: Final = RegisterClass("_", 0, 0)

# A sub-register index is a run of 32-bit units, perhaps narrowed to one half of a single unit.
WHOLE: Final = 0
LOW_HALF: Final = 1 << 16
HIGH_HALF: Final = 2 << 16


def sub_register(offset: int, width: int = 1) -> int:
    """`sub_register(2, 2)` is LLVM's `sub2_sub3`."""
    return offset << 8 | width


def sub_offset(sub: int) -> int:
    return sub >> 8 & 0xFF


def sub_width(sub: int) -> int:
    """0 for WHOLE."""
    return sub & 0xFF


def compose(outer: int, inner: int) -> int:
    """The index of part `inner` of part `outer`."""
    return inner + (outer & 0xFF00) if inner else outer


def sub_name(sub: int) -> str:
    """As MIR spells it: `sub2_sub3`, `hi16`, `sub1_lo16`."""
    offset = sub_offset(sub)
    if sub & (LOW_HALF | HIGH_HALF):
        half = "lo16" if sub & LOW_HALF else "hi16"
        return f"sub{offset}_{half}" if offset else half
    return "_".join([f"sub{unit}" for unit in range(offset, offset + sub_width(sub))])


def find_sub(name: str) -> int:
    """The index that `sub_name` spells so; WHOLE if there is none."""
    parts = name.split("_")
    digits = parts[0][3:] if name.startswith("sub") else "0"
    if not digits.isdecimal() or len(digits) > 2:
        return WHOLE
    half = LOW_HALF if parts[-1] == "lo16" else HIGH_HALF if parts[-1] == "hi16" else 0
    sub = half | sub_register(int(digits), 1 if half else len(parts))
    return sub if sub_name(sub) == name else WHOLE
