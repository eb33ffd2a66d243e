"""How a kernel that breaks a rule is reported."""

import copyreg
import linecache
import os
from typing import Any, Final, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lanemask.core.errors import Error, Location

Place = tuple[Location | None, str]  # of an instruction, and its text
Coordinates = tuple[int, int, int]

BUFFER: Final = "buffer "  # how the name of an argument's allocation begins
_LARGEST_SOURCE: Final = 1 << 26
_LONGEST_LINE: Final = 200


class SourceLine(Location):
    """A place that debug information gives, and so not one in the IR or the assembly."""


class Facts(NamedTuple):
    """What a cause says, for programs."""

    allocation: str = ""
    offset: int | None = None
    size: int | None = None
    room: int | None = None  # the bytes that there are
    rival: str = ""  # the kind of access that this one races with
    barrier: int | None = None  # another one, by the executor's number for an instruction
    is_skipped: bool = False  # the work-item went around `barrier`, which therefore gets the blame


class Cause(str):
    """The words of a fault with their facts. As a string, it passes unchanged through all who hand a cause on."""

    facts: Facts

    def __new__(cls, text: str, facts: Facts) -> Self:
        cause = super().__new__(cls, text)
        cause.facts = facts
        return cause

    def __reduce__(self) -> tuple[object, ...]:
        return Cause, (str(self), self.facts)


def facts_of(cause: str) -> Facts:
    return cause.facts if isinstance(cause, Cause) else Facts()


class LaneFault(Exception):
    """A rule broken by element `index` of an operation on many lanes. The executor turns it into a `Fault`."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index
        self.cause = cause

    def __reduce__(self) -> tuple[object, ...]:
        return LaneFault, (self.index, self.cause)


class Note(NamedTuple):
    """The second instruction that a fault is about."""

    message: str
    location: Location | None
    source: str
    excerpt: str

    @classmethod
    def at(cls, place: Place, message: str) -> Self:
        return cls(message, place[0], source_text(place[0]), place[1])


class Fault(Error):
    """A kernel broke a rule. docs/python.md describes the attributes."""

    def __init__(
        self,
        cause: str,
        *,
        kernel: str,
        place: Place,
        workgroup: Coordinates,
        work_item: Coordinates,
        wave: int,
        lane: int | None,
        barrier: Place | None = None,
    ) -> None:
        """`lane` is None when the whole wave is at fault. `barrier` is the one that the cause's facts name."""
        self.facts = facts = facts_of(cause)
        self.other: Note | None = None
        if barrier is not None and facts.is_skipped:
            place, self.other = barrier, Note.at(place, "the work-item went on to here")
        elif barrier is not None:
            self.other = Note.at(barrier, "the others wait here")
        who = f"workgroup {workgroup}, work-item {work_item}, wave {wave}" + ("" if lane is None else f", lane {lane}")
        super().__init__(f"in {kernel}, {who}: {cause}", *place)
        self.cause = str(cause)
        self.kernel = kernel
        self.source = source_text(self.location)
        self.workgroup = workgroup
        self.work_item = work_item
        self.wave = wave
        self.lane = lane
        self.argument = facts.allocation.removeprefix(BUFFER) if facts.allocation.startswith(BUFFER) else None
        self.offset = facts.offset
        self.size = facts.size
        self.buffer_size = facts.room

    def __str__(self) -> str:
        report = _paragraph("error", Note(self.message, self.location, self.source, self.excerpt))
        return report if self.other is None else f"{report}\n{_paragraph('note', self.other)}"

    def __reduce__(self) -> tuple[object, ...]:
        return copyreg.__newobj__, (type(self), self.message), vars(self)  # type: ignore[attr-defined]


def _paragraph(level: str, note: Note) -> str:
    heading = f"{level}: {note.message}" if note.location is None else f"{note.location}: {level}: {note.message}"
    return "\n    ".join(filter(None, (heading, note.source, note.excerpt)))


def source_text(location: Location | None) -> str:
    """The line, if its file is at hand. Python's cache has the cells of a notebook too."""
    if not isinstance(location, SourceLine):
        return ""
    path = location.file
    if path not in linecache.cache and not (os.path.isfile(path) and os.path.getsize(path) < _LARGEST_SOURCE):
        return ""
    linecache.checkcache(path)
    text = linecache.getline(path, location.line).strip()[:_LONGEST_LINE]
    return "".join(character if character.isprintable() else " " for character in text)


def in_source(line: Location) -> SourceLine:
    return SourceLine(line.file, line.line, line.column)


def at_source(line: Location | None, place: Location | None, text: str) -> Place:
    """A fault's location and excerpt: at the `line` of the user's source if that is known, or else at `place`."""
    if line is None:
        return place, text
    return in_source(line), text if place is None else f"{place}: {text}"


def first_lane(flags: NDArray[Any]) -> int:
    """The first row of `flags` that is not all zero."""
    return int(np.nonzero(flags)[0][0])


def forbid(flags: NDArray[Any] | None, cause: str) -> None:
    """Raise a `LaneFault` for the first row of `flags` that is not all zero, if there is one."""
    if flags is not None and np.count_nonzero(flags):
        raise LaneFault(first_lane(flags), cause)
