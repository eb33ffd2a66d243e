"""Finds opcodes and intrinsics in `rows.py`. The rows are read on first use, and a family is made when asked for."""

from typing import Final

from lanemask.nvptx.isa.opcodes import Family, PtxOpcode, family_name, form_names
from lanemask.nvptx.isa.requirements import Requirement
from lanemask.nvptx.isa.rows import ROWS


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


class Table:
    """The rows with their axes expanded, still as text."""

    def __init__(self) -> None:
        self.families: dict[str, str] = {}
        self.intrinsics: dict[str, str] = {}
        axes: dict[str, list[list[str]]] = {}
        above = ""
        for line in ROWS.splitlines():
            if line.startswith("for "):
                words = line.split()
                axes[words[1]] = [word.split("/") for word in words[2:]]
            elif line.startswith("@"):
                for row in _expanded(line if " | " in line else f"{line} | {above}", axes):
                    name, _, recipe = row.partition(" | ")
                    self.intrinsics["llvm." + name[1:]] = recipe
            elif line and not line.startswith("#"):
                above = family_name(line.partition(" ")[0])
                for row in _expanded(line, axes):
                    self.families[family_name(row.partition(" ")[0])] = row


def _expanded(line: str, axes: dict[str, list[list[str]]]) -> list[str]:
    rows = [line]
    for axis in dict.fromkeys([piece[0] for piece in line.split("<")[1:]]):
        marks = [f"<{axis}{column or ''}>" for column in range(len(axes[axis][0]))]
        expanded = []
        for row in rows:
            for values in axes[axis]:
                text = row
                for column, mark in enumerate(marks):
                    text = text.replace(mark, values[column])
                expanded.append(text)
        rows = expanded
    return rows


TABLE: Final = Table()


def find_family(name: str) -> Family | None:
    known = _FAMILIES.get(name)
    if known is not None or name not in TABLE.families:
        return known
    pattern, signature, template, *facts = TABLE.families[name].split(" | ")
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
    for name, row in TABLE.families.items():
        pattern, signature, _ = row.split(" | ", 2)
        for form, full_name in form_names(pattern, signature).items():
            names[full_name] = (name, form)
    _OPCODE_NAMES.update(names)
    return names


def find_opcode(name: str) -> PtxOpcode | None:
    found = opcode_names().get(name)
    return None if found is None else family(found[0]).opcodes[found[1]]


def find_recipe(intrinsic: str) -> Recipe | None:
    known = _RECIPES.get(intrinsic)
    if known is not None or intrinsic not in TABLE.intrinsics:
        return known
    name, *sources = TABLE.intrinsics[intrinsic].split()
    return _RECIPES.setdefault(intrinsic, Recipe(family(name), sources or ["*"]))
