"""Sets of small numbers, such as registers, as the bits of an integer."""

from typing import Final

_WORD_BITS: Final = 60
_WORD: Final = (1 << _WORD_BITS) - 1


def span(first: int, count: int) -> int:
    return (1 << count) - 1 << first


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def members(mask: int) -> list[int]:
    """The set bits, in rising order."""
    found = []
    first = 0
    while mask:
        word = mask & _WORD  # so that most steps are on machine integers
        while word:
            found.append(first + (word & -word).bit_length() - 1)
            word &= word - 1
        mask >>= _WORD_BITS
        first += _WORD_BITS
    return found
