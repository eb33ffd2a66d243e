"""A PTX module as it is written. Every `position` is an index into its text."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

from lanemask.core.errors import Location, Source
from lanemask.runtime.ptx.types import Type

ELEMENT: Final = "element"
_NUMBERED: Final = re.compile(r"(.*?)(0|[1-9][0-9]{0,9})")


@dataclass(slots=True)
class Number:
    """`single` has the bits of a literal such as `0f3F800000`, for a NaN's do not survive as a Python float."""

    position: int
    value: int | float
    single: int | None = None


@dataclass(slots=True)
class Name:
    """`name`, `!name` or `name+offset`. An initialiser may also say `generic(name)`, and `0xFF00(name)` for a byte."""

    position: int
    text: str
    offset: int = 0
    is_negated: bool = False
    is_generic: bool = False
    byte: int | None = None


@dataclass(slots=True)
class Group:
    """Operands in `[]` (an address), `{}` (a vector) or `()` (a call's list), or joined by `|`.

    An array and an index, as in `table[%r1+1]`, have the bracket `ELEMENT`.
    """

    position: int
    bracket: str
    items: tuple[Operand, ...]


Operand = Number | Name | Group


@dataclass(eq=False)
class Variable:
    position: int
    name: str
    space: str
    type: Type
    vector: int = 1
    count: int = 1  # of elements of `type`, those of vectors included
    alignment: int = 1
    is_array: bool = False
    is_pointer: bool = False
    is_extern: bool = False
    initial: dict[int, Number | Name] = field(default_factory=dict)  # by element

    @property
    def size(self) -> int:
        return self.count * self.type.size


@dataclass(eq=False)
class Label:
    index: int  # of the statement that follows


@dataclass(eq=False)
class Targets:
    """The list of a `.branchtargets`. It is empty for `.calltargets` and `.callprototype`, which change nothing."""

    names: list[Name]


class Scope:
    """The names that a module, a function or a pair of braces declares."""

    def __init__(self, parent: Scope | None) -> None:
        self.parent = parent
        self.symbols: dict[str, Symbol] = {}
        self.ranges: dict[str, tuple[Variable, int]] = {}  # `%r<8>` declares %r0 to %r7

    def find(self, name: str) -> Symbol | None:
        scope: Scope | None = self
        while scope is not None:
            if symbol := scope.symbols.get(name) or scope._find_in_ranges(name):
                return symbol
            scope = scope.parent
        return None

    def _find_in_ranges(self, name: str) -> Variable | None:
        numbered = _NUMBERED.fullmatch(name) if self.ranges else None
        if numbered is None or numbered[1] not in self.ranges:
            return None
        model, count = self.ranges[numbered[1]]
        if int(numbered[2]) >= count:
            return None
        self.symbols[name] = variable = Variable(
            model.position, name, model.space, model.type, model.vector, model.count
        )
        variable.alignment, variable.is_array, variable.is_extern = model.alignment, model.is_array, model.is_extern
        return variable


@dataclass(slots=True)
class Statement:
    position: int
    end: int
    scope: Scope
    guard: Name | None
    mnemonic: str
    operands: tuple[Operand, ...]


@dataclass(eq=False)
class Function:
    position: int
    name: str
    is_kernel: bool
    results: list[Variable]
    parameters: list[Variable]
    directives: dict[str, list[int]]  # such as `.maxntid`
    body: list[Statement] | None = None  # ends in a `ret` at the closing brace

    @cached_property
    def guesses(self) -> set[str]:
        """The registers whose bits, moved or masked, are what some compare-and-swap expects to find."""
        work: list[Operand] = []
        sources: dict[str, list[Operand]] = {}
        for statement in self.body or []:
            opcode, *modifiers = statement.mnemonic.split(".")
            operands = statement.operands
            if opcode == "atom" and "cas" in modifiers:
                work += operands[2:3]
            elif opcode in ("mov", "cvt", "and", "or") and operands and isinstance(operands[0], Name):
                sources.setdefault(operands[0].text, []).extend(operands[1:])
        for operand in work:
            work += sources.pop(operand.text, []) if isinstance(operand, Name) else []
        return {operand.text for operand in work if isinstance(operand, Name)}


Symbol = Variable | Label | Targets | Function


@dataclass(frozen=True)
class Module:
    source: Source
    scope: Scope
    files: dict[int, str] = field(default_factory=dict)  # by the number that `.file` gives
    lines: list[tuple[int, int, int, int]] = field(default_factory=list)  # each `.loc`: position, file, line, column

    def source_line(self, position: int) -> Location | None:
        """Where the statement at `position` comes from."""
        index = bisect_left(self.lines, (position,))
        _, file, line, column = self.lines[index - 1] if index else (0, 0, 0, 0)
        return Location(self.files[file], line, column) if line and file in self.files else None

    @property
    def kernels(self) -> dict[str, Function]:
        functions = [symbol for symbol in self.scope.symbols.values() if isinstance(symbol, Function)]
        return {function.name: function for function in functions if function.is_kernel and function.body}
