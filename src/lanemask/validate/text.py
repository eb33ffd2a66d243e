"""A report as lines for a terminal."""

import difflib
import textwrap
from typing import Final

from lanemask.validate.listing import compared_lines
from lanemask.validate.report import Difference, Report, Stage, Status

_NAME_COLUMN: Final = 36
_DIFF_LINES: Final = 200


def stage_lines(report: Report, stage: Stage) -> list[str]:
    """What to show as soon as a stage is judged. Most passes change nothing, and get no line."""
    if stage.status in (Status.UNCHANGED, Status.SKIPPED):
        return []
    is_input = stage is report.stages[0]
    lines = [f"invented a launch for @{name}: {words}" for name, words in report.invented.items() if is_input]
    lines.append(f"{stage.name:{_NAME_COLUMN}} {stage.status}")
    problem = stage.problem if is_input or stage.status is not Status.NOT_CHECKED else stage.problem.split("\n")[0]
    details = problem.splitlines() + [line for found in stage.differences for line in _difference_lines(found)]
    return lines + [textwrap.indent(line, "  ") for line in details]


def closing_lines(report: Report) -> list[str]:
    """The bad pass's diff, the notes and the verdict."""
    culprit = report.culprit
    diff = _diff_lines(report.before(culprit), culprit) if culprit and culprit.code else []
    return [*diff, *(f"note: {note}" for note in report.notes), report.verdict]


def _difference_lines(difference: Difference) -> list[str]:
    lines = [f"@{difference.kernel}, buffer {difference.buffer}: {len(difference.wrong)} of {difference.size} differ"]
    for element in difference.first:
        writer = f"; {element.writer}" if element.writer else ""
        lines.append(f"  {element.place} is {element.found}, not {element.wanted}{writer}")
        if element.writer and element is difference.first[0]:
            lines.append(f"    {element.writer.instruction}")
    return lines


def _diff_lines(before: Stage, after: Stage) -> list[str]:
    titles = f"before {after.name}", f"after {after.name}"
    lines = list(difflib.unified_diff(*compared_lines(before, after), *titles, lineterm=""))
    if len(lines) > _DIFF_LINES:
        lines[_DIFF_LINES:] = [f"... and {len(lines) - _DIFF_LINES} more lines, which --html shows"]
    return ["", *lines, ""]
