"""Reads a `target datalayout` string."""

from typing import Final

_MANGLINGS: Final = ("m:e", "m:l", "m:m", "m:o", "m:w", "m:x", "m:a")
_KEPT: Final = 16


class LayoutString:
    """What it states, with alignments in bytes. Raises ValueError with an entry that is malformed or big-endian."""

    def __init__(self, text: str) -> None:
        self.alloca_space = 0
        self.global_space = 0
        self.pointer_bits = {0: 64}
        self.pointer_align = {0: 8}
        self.index_bits = {0: 64}
        self.integer_align = {1: 1, 8: 1, 16: 2, 32: 4, 64: 4}
        self.vector_align: dict[int, int] = {}
        for entry in text.split("-") if text else []:
            if entry != "e" and entry not in _MANGLINGS and not self._take(entry[:1], entry[1:].split(":")):
                raise ValueError(entry)

    def _take(self, letter: str, fields: list[str]) -> bool:
        """Whether the entry is well formed."""
        if letter == "p" or letter == "a":
            fields[0] = fields[0].lstrip("ue").partition("(")[0] or "0"  # flags, a space, and a name for it
        elif letter == "n" and fields[0] == "i":
            fields = fields[1:]
        elif letter == "F" and fields[0].startswith(("i", "n")):
            letter, fields[0] = "S", fields[0][1:]
        numbers = [int(field) if len(field) < 9 and field.isascii() and field.isdigit() else -1 for field in fields]
        if not numbers or min(numbers) < 0 or max(numbers) >= 1 << 24:
            return False
        if letter == "p":
            return self._take_pointer(numbers)
        if letter == "i" or letter == "v" or letter == "f":
            if not numbers[0] or not _are_alignments(numbers[1:]) or (letter == "i" and numbers[0] == 8 != numbers[1]):
                return False
            if letter != "f":
                (self.integer_align if letter == "i" else self.vector_align)[numbers[0]] = numbers[1] // 8
        elif letter == "a":
            return not numbers[0] and _are_alignments([number or 8 for number in numbers[1:]])
        elif letter == "n":
            return min(numbers) > 0
        elif letter == "S":
            return len(numbers) == 1 and _are_alignments([numbers[0] or 8])
        elif letter == "A" and len(numbers) == 1:
            self.alloca_space = numbers[0]
        elif letter == "G" and len(numbers) == 1:
            self.global_space = numbers[0]
        else:
            return letter == "s" or (letter == "P" and len(numbers) == 1)
        return True

    def _take_pointer(self, numbers: list[int]) -> bool:
        """A space, a size and an alignment; then perhaps a preferred alignment, and the size of an index."""
        if not 3 <= len(numbers) <= 5 or not _are_alignments(numbers[2:4]):
            return False
        space = numbers[0]
        self.pointer_bits[space] = numbers[1]
        self.pointer_align[space] = numbers[2] // 8
        self.index_bits[space] = numbers[4 if len(numbers) == 5 else 1]
        return 0 < self.index_bits[space] <= numbers[1]


def _are_alignments(bits: list[int]) -> bool:
    """The least alignment, and perhaps a preferred one."""
    for each in bits:
        if each < 8 or each & each - 1 or each >= 1 << 16:
            return False
    return 1 <= len(bits) <= 2 and bits[0] <= bits[-1]


_RECENT: Final[dict[str, LayoutString]] = {}


def read_layout_string(text: str) -> LayoutString:
    """A process meets the same few again and again."""
    stated = _RECENT.get(text)
    if stated is None:
        if len(_RECENT) >= _KEPT:
            _RECENT.clear()
        stated = _RECENT[text] = LayoutString(text)
    return stated
