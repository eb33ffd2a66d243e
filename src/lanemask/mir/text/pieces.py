"""Cutting a line of MIR into pieces that remember where they came from."""

import re
from typing import Final

from lanemask.ir.constants import sign_extend
from lanemask.ir.text.scanner import unescaped

NAME: Final = r'(?:"[^"]*"|[-\w$.]+)'
NUMBER: Final = r"[0-9]{1,20}"
OFFSET: Final = rf"(?:\s*(?P<sign>[-+])\s*(?P<offset>{NUMBER}))?"
FRAME_INDEX: Final = rf"%(?P<fixed>fixed-)?stack\.(?P<object>{NUMBER})(?:\.[-\w$.]+)?"

_PUNCTUATION: Final = re.compile(r'"[^"]*"|`[^`]*`|/\*.*?(?:\*/|$)|::|[(),;{}]')


class Piece:
    """Text without the space around it, and its position in the file."""

    def __init__(self, text: str, position: int) -> None:
        stripped = text.lstrip()
        self.text = stripped.rstrip()
        self.position = position + len(text) - len(stripped)

    def part(self, start: int, end: int | None = None) -> "Piece":
        return Piece(self.text[start:end], self.position + start)

    def without_comments(self) -> "Piece":
        """Blanks stand for each `/* */`."""
        return Piece(_PUNCTUATION.sub(_blank_comment, self.text), self.position)

    def split(self, separator: str) -> list["Piece"]:
        """At each separator that is outside parentheses, quotes and comments. Empty text has no pieces."""
        if separator not in self.text:
            return [self] if self.text else []
        pieces = []
        depth = 0
        start = 0
        for match in _PUNCTUATION.finditer(self.text):
            mark = match[0]
            if mark == separator and (depth == 0 or mark == ";"):
                pieces.append(self.part(start, match.start()))
                start = match.end()
            depth += 1 if mark == "(" else -1 if mark == ")" else 0
        return [*pieces, self.part(start)]


def _blank_comment(mark: re.Match[str]) -> str:
    return " " * len(mark[0]) if mark[0].endswith("*/") else mark[0]


def offset_of(match: re.Match[str]) -> int:
    """The value of OFFSET in a pattern, which wraps as an address does."""
    return sign_extend(int(match["sign"] + match["offset"]) % (1 << 64), 64) if match["offset"] else 0


def unquoted(name: str) -> str:
    return unescaped(name[1:-1]) if name.startswith('"') else name
