"""A report as one HTML page, with no script and nothing to fetch. The template escapes all that it is given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Final

from jinja2 import Environment, PackageLoader, StrictUndefined

from lanemask.core.errors import Error
from lanemask.driver import read_ir, read_mir
from lanemask.mir.model import Module
from lanemask.validate.figures import FlowFigure, PressureFigure
from lanemask.validate.listing import compared_lines, shown_lines
from lanemask.validate.report import Difference, Report, Stage, Status

_CONTEXT: Final = 4
_MAP_ROWS: Final = 16
_SSA: Final = re.compile(r"^isSSA: *true", re.MULTILINE)


@dataclass(frozen=True)
class Row:
    """A line of a side-by-side diff. A side that has no line there has the number None."""

    is_changed: bool
    old_number: int | None
    old: str
    new_number: int | None
    new: str


def render(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("lanemask.validate", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        report=report,
        Status=Status,
        shown_lines=shown_lines,
        hunks=_hunks,
        element_map=_element_map,
        graphs=list(_graphs(report)),
        pressures=list(_pressures(report)),
    )


def _hunks(before: Stage, after: Stage) -> Iterator[list[Row]]:
    old, new = compared_lines(before, after)
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        yield [
            Row(tag != "equal", *_line(old, left), *_line(new, right))
            for tag, old_start, old_end, new_start, new_end in group
            for left, right in zip_longest(range(old_start, old_end), range(new_start, new_end))
        ]


def _line(lines: list[str], index: int | None) -> tuple[int | None, str]:
    return (None, "") if index is None else (index + 1, lines[index])


def _element_map(difference: Difference, width: int) -> list[tuple[int, list[bool]]]:
    """The first rows of `width` elements that hold a wrong one, each with the index at which it starts."""
    wrong = set(difference.wrong)
    starts = list(dict.fromkeys(index - index % width for index in difference.wrong))[:_MAP_ROWS]
    return [
        (start, [index in wrong for index in range(start, min(start + width, difference.size))]) for start in starts
    ]


def _graphs(report: Report) -> Iterator[tuple[str, list[FlowFigure]]]:
    """Of the first and the last stage that is IR."""
    stages = [stage for stage in report.stages if stage.code and stage.language == "ir"]
    for stage in stages[:1] + stages[1:][-1:]:
        if module := _read(report, stage):
            yield stage.name, [FlowFigure(function) for function in module.source.definitions()]


def _pressures(report: Report) -> Iterator[tuple[str, list[PressureFigure]]]:
    """Of the last stage that is machine code in SSA form."""
    stages = [stage for stage in report.stages if stage.language == "mir" and _SSA.search(stage.code)]
    for stage in stages[-1:]:
        if module := _read(report, stage):
            yield stage.name, [PressureFigure(function) for function in module.functions]


def _read(report: Report, stage: Stage) -> Module | None:
    try:
        return (read_mir if stage.language == "mir" else read_ir)(stage.code, stage.name, report.target)
    except Error:
        return None
