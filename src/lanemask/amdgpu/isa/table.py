"""Opcodes by their names in MIR. A row becomes opcodes when one of them is first asked for, so importing is cheap."""

from typing import Final

from lanemask.amdgpu.isa.extended_forms import extended_forms
from lanemask.amdgpu.isa.forms import forms_of
from lanemask.amdgpu.isa.opcodes import GcnOpcode
from lanemask.amdgpu.isa.row import Row
from lanemask.amdgpu.isa.rows import buffers, compares, flat, lds, long_vector, matrix, pseudos, scalar, vector
from lanemask.mir.opcodes import Trait

_FILES: Final = (
    scalar.ROWS, vector.ROWS, compares.ROWS, long_vector.ROWS, matrix.ROWS, lds.ROWS, flat.ROWS, buffers.ROWS,
    pseudos.ROWS,
)  # fmt: skip
_LINES: Final = {
    line[: line.index(" ")]: (section, line)
    for rows in _FILES
    for section, text in rows.items()
    for line in text.splitlines()
}
_LONGEST_NAME: Final = 40
_FAMILIES: Final[dict[str, dict[str, list[GcnOpcode]]]] = {}  # the forms of a row and of its swapped twin
_EXTENDED: Final[dict[str, list[GcnOpcode]]] = {}
_OPCODES: Final[dict[str, GcnOpcode]] = {}
_ABSENT: Final[set[str]] = set()  # names that were searched for in vain
_MOST_ABSENT: Final = 5000  # as input may bring any number of them


def opcode(name: str) -> GcnOpcode:
    """Raises KeyError if there is none."""
    found = find_opcode(name)
    if found is None:
        raise KeyError(name)
    return found


def find_opcode(name: str) -> GcnOpcode | None:
    found = _OPCODES.get(name)
    if found is None and name not in _ABSENT:
        found = _search(name)
        if found is not None:
            _OPCODES[name] = found
        elif len(_ABSENT) < _MOST_ABSENT and len(name) <= 2 * _LONGEST_NAME:
            _ABSENT.add(name)
    return found


def _search(name: str) -> GcnOpcode | None:
    if name.startswith("V_DUAL_"):
        from lanemask.amdgpu.isa.dual import find_dual  # which builds on this module

        return find_dual(name)
    is_extended = "_dpp" in name or "_sdwa" in name
    stem = name[:_LONGEST_NAME]
    while stem and name not in _OPCODES:
        if stem in _LINES:
            for form in row_forms(_row(stem)) if is_extended else _plain_forms(_row(stem)):
                _OPCODES[form.name] = form
        stem = stem[:-1]
    return _OPCODES.get(name)


def all_rows() -> list[Row]:
    return [_row(name) for name in _LINES]


def row_forms(row: Row) -> list[GcnOpcode]:
    """The same objects on every call, from any thread."""
    plain = _plain_forms(row)
    if row.name not in _EXTENDED:
        _EXTENDED.setdefault(row.name, extended_forms(row, plain))
    return plain + _EXTENDED[row.name]


def _plain_forms(row: Row) -> list[GcnOpcode]:
    twin = row.tags.get("swapped", row.name)
    key = min(row.name, twin)
    if key not in _FAMILIES:
        family = {name: forms_of(_row(name)) for name in dict.fromkeys([row.name, twin])}
        for first, second in zip(family[row.name], family[twin], strict=True):
            if first is not second or first.traits & Trait.COMMUTES:
                first.swapped = second
                second.swapped = first
        _FAMILIES.setdefault(key, family)
    return _FAMILIES[key][row.name]


def _row(name: str) -> Row:
    section, line = _LINES[name]
    return Row(section, line)
