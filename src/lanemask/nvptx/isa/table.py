"""Finds opcodes and intrinsics in `rows.py`. A line is expanded, and a family made, when a name asks for it."""

from typing import Final

from lanemask.nvptx.isa.opcodes import Family, PtxOpcode, family_name, form_names
from lanemask.nvptx.isa.requirements import Requirement
from lanemask.nvptx.isa.rows import ROWS

_MOST_REMEMBERED: Final = 4096  # names. Input can ask for any number that have no row


class Recipe:
    """How to select an intrinsic: a family, and the words that say what its sources are."""

    def __init__(self, family: Family, sources: list[str]) -> None:
        is_limited = sources[-1].startswith("sm")
        self.family = family
        self.sources = sources[:-1] if is_limited else sources
        self.needs = Requirement(max(family.architecture, int(sources[-1][2:]))) if is_limited else family


_FAMILIES: Final[dict[str, Family]] = {}
_RECIPES: Final[dict[str, Recipe]] = {}
_OPCODE_NAMES: Final[dict[str, tuple[str, int]]] = {}


class _Axis:
    """The words of a `for` line, each of which has columns."""

    def __init__(self, words: str) -> None:
        self._words = words
        self._values: list[list[str]] = []

    def values(self) -> list[list[str]]:
        self._values = self._values or [word.split("/") for word in self._words.split()]
        return self._values


class _Line:
    def __init__(self, name: str, text: str, axes: dict[str, _Axis]) -> None:
        self.name = name
        self.text = text
        self.axes = axes
        self.is_expanded = False
        self._stem, _, self._rest = name.partition("<")

    def may_give(self, name: str) -> bool:
        """Judged by what comes before its first axis, and by that axis."""
        if not name.startswith(self._stem):
            return False
        if not self._rest:
            return name == self._stem
        column = 0 if self._rest[1] == ">" else int(self._rest[1])
        for values in self.axes[self._rest[0]].values():
            if name.startswith(values[column], len(self._stem)):
                return True
        return False


class Rows:
    """Rows of one kind by their names, still as text."""

    def __init__(self) -> None:
        self.lines: list[_Line] = []
        self._rows: dict[str, str] = {}  # "" for a name that has none

    def find(self, name: str) -> str:
        """The row; "" if there is none."""
        row = self._rows.get(name)
        if row is not None:
            return row
        for line in self.lines:
            if not line.is_expanded and line.may_give(name):
                self._expand(line)
        return self._rows.setdefault(name, "") if len(self._rows) < _MOST_REMEMBERED else self._rows.get(name, "")

    def names(self) -> list[str]:
        return [name for line in self.lines for name in _expanded(line.name, line.axes)]

    def _expand(self, line: _Line) -> None:
        for row in _expanded(f"{line.name} {line.text}", line.axes):
            name, _, text = row.partition(" ")
            self._rows[name] = text
        line.is_expanded = True


def _read_lines() -> tuple[Rows, Rows]:
    families, intrinsics = Rows(), Rows()
    axes: dict[str, _Axis] = {}
    above = ""
    for line in ROWS.splitlines():
        if line.startswith("for "):
            axes = axes.copy()
            axes[line[len("for ")]] = _Axis(line[len("for X ") :])
        elif line.startswith("@"):
            name, _, recipe = line.partition(" | ")
            intrinsics.lines.append(_Line("llvm." + name[1:], recipe or above, axes))
        elif line and not line.startswith("#"):
            above = family_name(line.partition(" ")[0])
            families.lines.append(_Line(above, line, axes))
    return families, intrinsics


def _expanded(line: str, axes: dict[str, _Axis]) -> list[str]:
    rows = [line]
    for axis in dict.fromkeys([piece[0] for piece in line.split("<")[1:]]):
        marks = [f"<{axis}{column or ''}>" for column in range(len(axes[axis].values()[0]))]
        expanded = []
        for row in rows:
            for values in axes[axis].values():
                text = row
                for column, mark in enumerate(marks):
                    text = text.replace(mark, values[column])
                expanded.append(text)
        rows = expanded
    return rows


_KINDS: Final = _read_lines()
FAMILY_ROWS: Final = _KINDS[0]
INTRINSIC_ROWS: Final = _KINDS[1]


def find_family(name: str) -> Family | None:
    known = _FAMILIES.get(name)
    if known is not None or not FAMILY_ROWS.find(name):
        return known
    pattern, signature, template, *facts = FAMILY_ROWS.find(name).split(" | ")
    return _FAMILIES.setdefault(name, Family(pattern, signature, template, "".join(facts)))


def family(name: str) -> Family:
    found = find_family(name)
    assert found is not None, name
    return found


def opcode(name: str) -> PtxOpcode:
    """The form of a family that takes registers wherever it can."""
    return family(name).best_form[0]


def opcode_names() -> dict[str, tuple[str, int]]:
    """Each opcode's family and form."""
    if _OPCODE_NAMES:
        return _OPCODE_NAMES
    names = {}
    for name in FAMILY_ROWS.names():
        pattern, signature, _ = FAMILY_ROWS.find(name).split(" | ", 2)
        for form, full_name in form_names(pattern, signature).items():
            names[full_name] = (name, form)
    _OPCODE_NAMES.update(names)
    return names


def find_opcode(name: str) -> PtxOpcode | None:
    found = opcode_names().get(name)
    return None if found is None else family(found[0]).opcodes[found[1]]


def find_recipe(intrinsic: str) -> Recipe | None:
    known = _RECIPES.get(intrinsic)
    if known is not None or not INTRINSIC_ROWS.find(intrinsic):
        return known
    name, *sources = INTRINSIC_ROWS.find(intrinsic).split()
    return _RECIPES.setdefault(intrinsic, Recipe(family(name), sources or ["*"]))
