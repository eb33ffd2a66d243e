"""`lanemask.profile`: what the launches inside a `with` block spend on each line of their source."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import astuple, dataclass
from itertools import groupby
from typing import Final, NamedTuple

import numpy as np

from lanemask.runtime.faults import SourceLine, source_text
from lanemask.runtime.memory_models import MemoryModel
from lanemask.runtime.watcher import PTX, Access, Locate

_HEADINGS: Final = ("line", "instructions", "active", "LDS", "conflicts", "memory", "transactions")
_TEXT_WIDTH: Final = 80
_NO_LINE: Final = "(no line)"


class Row(NamedTuple):
    """Counts are sums over waves. `line` is 0 for a machine instruction, whose address begins its `text`."""

    kernel: str
    target: str
    file: str
    line: int
    text: str
    instructions: int
    active: float | None  # the share of lanes, in the instructions that have lanes
    lds_accesses: int
    bank_conflicts: int
    memory_accesses: int
    transactions: int


class _Line(NamedTuple):
    kernel: str
    target: str
    file: str
    line: int
    text: str


@dataclass
class _Counts:
    instructions: int = 0
    lanes: int = 0
    active_lanes: int = 0
    lds_accesses: int = 0
    bank_conflicts: int = 0
    memory_accesses: int = 0
    transactions: int = 0

    def __add__(self, other: "_Counts") -> "_Counts":
        return _Counts(*[mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)])

    def row(self, line: _Line) -> Row:
        instructions, lanes, active, *memory = astuple(self)
        return Row(*line, instructions, active / lanes if lanes else None, *memory)


class Profile:
    """It prints as a table for each kernel."""

    def __init__(self) -> None:
        self._kernels: dict[tuple[str, str], dict[_Line, _Counts]] = defaultdict(lambda: defaultdict(_Counts))

    @property
    def rows(self) -> list[Row]:
        """Kernels in the order of their first launches, and their lines in the order of the source."""
        return [lines[line].row(line) for lines in self._kernels.values() for line in sorted(lines, key=_order)]

    def __str__(self) -> str:
        tables = [_table(list(rows)) for _, rows in groupby(self.rows, lambda row: (row.kernel, row.target))]
        return "\n\n".join(tables) or "no kernel ran in the emulator"


_open: Final[ContextVar[tuple[Profile, ...]]] = ContextVar("profiles", default=())


@contextmanager
def profile() -> Iterator[Profile]:
    """Collect a profile of every launch that this thread makes in the emulator inside the `with` block.

    `print` shows it, and its `rows` are named tuples.
    """
    collected = Profile()
    token = _open.set((*_open.get(), collected))
    try:
        yield collected
    finally:
        _open.reset(token)


class Recorder:
    """The watcher of one launch."""

    def __init__(self, kernel: str) -> None:
        self._kernel = kernel
        self._sites: dict[Locate, _Counts] = defaultdict(_Counts)
        self._current = _Counts()
        self.start(PTX, 0)

    def start(self, processor: str, wave_size: int) -> None:
        self._processor, self._wave_size, self._model = processor, wave_size, MemoryModel(processor, wave_size)

    def issue(self, locate: Locate, instructions: int, waves: int, lanes: int) -> None:
        self._current = counts = self._sites[locate]
        counts.instructions += instructions
        counts.lanes += waves * self._wave_size
        counts.active_lanes += lanes

    def access(self, access: Access) -> None:
        counts, waves = self._current, len(np.unique(access.wave))
        if access.memory != "shared":
            counts.memory_accesses += waves
            counts.transactions += self._model.transactions(access)
        elif np.all(np.diff(access.wave * self._wave_size + access.lane) > 0):  # or a whole tile moves, not by lanes
            counts.lds_accesses += waves
            counts.bank_conflicts += self._model.bank_conflicts(access)

    def finish(self) -> None:
        """Add the counts to the open profiles."""
        places = [(locate(), counts) for locate, counts in self._sites.items() if counts.instructions]
        has_source = any(isinstance(location, SourceLine) for (location, _), _ in places)
        for (location, text), counts in places:
            file, number = ("", 0) if location is None else (location.file, location.line)
            if isinstance(location, SourceLine):
                text = source_text(location)
            elif has_source:
                file, number, text = "", 0, _NO_LINE
            for collected in _open.get():
                lines = collected._kernels[self._kernel, self._processor]
                lines[_Line(self._kernel, self._processor, file, number, text)] += counts


def recorder(kernel: str) -> Recorder | None:
    """None unless a profile is open."""
    return Recorder(kernel) if _open.get() else None


def _order(line: _Line) -> tuple[bool, str, int, int, str]:
    """A shorter hexadecimal address is a lower one."""
    return not line.file, line.file, line.line, len(line.text.partition(":")[0]), line.text


def _table(rows: list[Row]) -> str:
    cells = [_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [f"{rows[0].kernel} ({rows[0].target}): {sum(row.instructions for row in rows):,} instructions"]
    for (place, *figures), text in zip(cells, ["", *(row.text for row in rows)], strict=True):
        columns = [place.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), text[:_TEXT_WIDTH]]
        lines.append("  ".join(columns).rstrip())
    return "\n".join(lines)


def _cells(row: Row) -> tuple[str, ...]:
    def per_access(accesses: int, total: int) -> tuple[str, str]:
        return (f"{accesses:,}", f"{total / accesses:.1f} each") if accesses else ("", "")

    return (
        f"{os.path.basename(row.file)}:{row.line}" if row.line else "",
        f"{row.instructions:,}",
        "" if row.active is None else f"{row.active:.0%}",
        *per_access(row.lds_accesses, row.bank_conflicts),
        *per_access(row.memory_accesses, row.transactions),
    )
