"""Regular expressions for the compiler's rarer paths. Importing `re` takes as long as compiling a usual kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from re import Pattern

DIGITS: Final = "0123456789"
WORD_CHARACTERS: Final = DIGITS + "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


def regex(pattern: str) -> Pattern[str]:
    """Its character classes are ASCII. `re` keeps what it has compiled."""
    import re

    return re.compile(pattern, re.ASCII)


def is_made_of(text: str, characters: str) -> bool:
    """Whether it has some characters, and only these."""
    return bool(text) and not text.strip(characters)
