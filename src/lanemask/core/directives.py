"""`.file` and `.loc`, which PTX and AMDGCN assembly spell alike, and the strings of an assembler."""

import posixpath
from typing import Final

from lanemask.core.patterns import regex

STRING: Final = r'"(?:\\.|[^"\\])*+"'
_FILE: Final = rf"\.file\s+(\d{{1,9}})\s*({STRING})(?:[ \t]*({STRING}))?"
_LINE: Final = r"\.loc\s+(\d{1,9})\s+(\d{1,10})\b(?:[ \t]+(\d{1,9}))?"
_ESCAPE: Final = r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)"
_ESCAPED_LETTERS: Final = {"b": b"\b", "f": b"\f", "n": b"\n", "r": b"\r", "t": b"\t"}


class Line:
    """A place in the file that has the number `file`. Line 0 is no line."""

    def __init__(self, file: int, line: int, column: int) -> None:
        self.file = file
        self.line = line
        self.column = column


NO_LINE: Final = Line(1, 0, 0)


def file_path(directory: str, name: str) -> str:
    return posixpath.join(directory, name).removeprefix("./").replace("\0", "") or "<unknown>"


def file_directives(files: list[str]) -> list[str]:
    return [f'.file {index + 1} "{_escaped(path)}"' for index, path in enumerate(files)]


def line_directive(line: Line) -> str:
    return f".loc {line.file} {line.line} {line.column}"


def read_file_directive(text: str, position: int = 0) -> tuple[int, str] | None:
    """The number and the path, if `.file 1 "name"` or `.file 1 "directory" "name"` stands there."""
    match = regex(_FILE).match(text, position)
    if match is None:
        return None
    parts = [string_bytes(part).decode("utf-8", "surrogateescape") for part in ('""', match[2], match[3]) if part]
    return int(match[1]), file_path(parts[-2], parts[-1])


def read_line_directive(text: str, position: int = 0) -> Line | None:
    match = regex(_LINE).match(text, position)
    return None if match is None else Line(int(match[1]), int(match[2]), int(match[3] or "0"))


def string_bytes(text: str) -> bytes:
    """Raises ValueError for anything but a string in quotes."""
    if not regex(STRING).fullmatch(text):
        raise ValueError(f"expected a string, found {text}")
    pieces = regex(_ESCAPE).split(text[1:-1])  # plain text and escapes, by turns
    return b"".join([_escaped_byte(piece) if index % 2 else _encoded(piece) for index, piece in enumerate(pieces)])


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _escaped_byte(escape: str) -> bytes:
    if regex(r"[0-7]+|x.+").fullmatch(escape):
        return bytes([(int(escape[1:], 16) if escape.startswith("x") else int(escape, 8)) & 0xFF])
    return _ESCAPED_LETTERS.get(escape) or _encoded(escape)


def _escaped(path: str) -> str:
    data = _encoded(path)
    return "".join([chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in data])
