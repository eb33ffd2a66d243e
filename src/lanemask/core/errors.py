"""The one exception that lanemask raises for bad input, and the places it points at."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` takes longer than most compilations
if TYPE_CHECKING:
    from typing import Final

NO_POSITION: Final = -1
POSITION_BITS: Final = 32  # of an offset. An instruction has its debug location above them: see `ir.lines`
_EXCERPT_LIMIT: Final = 200
_MESSAGE_LIMIT: Final = 600


class Location:
    """A place in a file. Lines and columns count from 1; 0 means the file, or the line, as a whole."""

    def __init__(self, file: str, line: int = 0, column: int = 0) -> None:
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        column = f":{self.column}" if self.column else ""
        return f"{self.file}:{self.line}{column}" if self.line else self.file

    def __repr__(self) -> str:
        return f"Location({self.file!r}, {self.line}, {self.column})"

    def __reduce__(self) -> tuple[object, ...]:
        return Location, (self.file, self.line, self.column)


class Error(Exception):
    """A rejected input or a failed run. It prints as `file:line:column: error: message`."""

    def __init__(self, message: str, location: Location | None = None, excerpt: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.excerpt = excerpt

    def __str__(self) -> str:
        place = "" if self.location is None else f"{self.location}: "
        excerpt = f"\n    {self.excerpt}" if self.excerpt else ""
        return f"{place}error: {self.message}{excerpt}"

    def __reduce__(self) -> tuple[object, ...]:
        return Error, (self.message, self.location, self.excerpt)


class InternalError(Error):
    """A defect in lanemask, whatever the input. Its `__cause__` is the exception that showed it."""

    reproducer = ""  # its path, once one has been saved


def internal_error(place: str, cause: Exception, location: Location | None = None) -> InternalError:
    """`place` is the pass or the stage that raised `cause`."""
    from traceback import extract_tb

    frame = extract_tb(cause.__traceback__)[-1]
    message = f"{place} crashed with {_one_line(repr(cause))}; this is lanemask's own fault"
    error = InternalError(message, location, f"in {frame.name}, {frame.filename}:{frame.lineno}")
    error.__cause__ = cause
    return error


def _one_line(message: str) -> str:
    """A message may quote a word of any length and with any characters. Both its ends say something."""
    half = _MESSAGE_LIMIT // 2
    message = message if len(message) <= _MESSAGE_LIMIT else f"{message[:half]} ... {message[-half:]}"
    return "".join([letter if letter.isprintable() else repr(letter)[1:-1] for letter in message])


class Source:
    """Input text and its name. Models keep positions in it, which become lines and columns only for an error."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.linked: list[tuple[int, Source]] = []  # libraries, and the position at which each begins

    def link(self, library: Source) -> int:
        """Make room for a library's positions, and return what must be added to each."""
        start, last = self.linked[-1] if self.linked else (0, self)
        self.linked.append((start + len(last.text) + 1, library))
        return self.linked[-1][0]

    def error(self, position: int, message: str) -> Error:
        if position == NO_POSITION:
            return Error(_one_line(message), Location(self.name))
        position &= (1 << POSITION_BITS) - 1
        for offset, library in reversed(self.linked):
            if position >= offset:
                return library.error(position - offset, message)
        start = self.text.rfind("\n", 0, position) + 1
        location = Location(self.name, self.text.count("\n", 0, start) + 1, position - start + 1)
        line = self.text[start : start + _EXCERPT_LIMIT].partition("\n")[0]
        return Error(_one_line(message), location, line.strip())
