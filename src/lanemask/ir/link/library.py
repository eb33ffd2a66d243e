"""The text of a library, of which only the functions that a module may need are parsed."""

from typing import Final

from lanemask.core.patterns import regex
from lanemask.ir import types
from lanemask.ir.model import Module
from lanemask.ir.text.parser import parse_module
from lanemask.ir.text.reader import global_name
from lanemask.ir.text.scanner import quoted_key, unescaped
from lanemask.ir.text.spelling import spelled_name
from lanemask.ir.types import Type

_NAME: Final = r'@(?:([-\w$.]+)|"([^"]*)")'
_HEADER: Final = rf'\ndefine [^@";\n]*{_NAME}\([^\n]*\{{\n'
_END: Final = "\n}\n"


class Library:
    """A definition is skipped only if it is laid out as LLVM prints it: from a line `define ... {` to a line `}`."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._spans: dict[str, tuple[int, int]] = {}
        self.always_named: list[str] = []  # outside of those definitions, in an initialiser for one
        kept = end = 0
        for header in regex(_HEADER).finditer(text):
            if 0 <= end < header.end() - 1:
                end = text.find(_END, header.end() - 1)
            is_whole = end >= 0 and text.find("define ", header.end(), end) < 0
            function = _name_of(header[1] or "", header[2] or "")  # compiled code takes no None for a str
            if is_whole and header.start() >= kept and function not in self._spans:
                self.always_named += _names_in(text[kept : header.start()])
                kept = end + len(_END) - 1
                self._spans[function] = (header.start(), kept)
        self.always_named += _names_in(text[kept:])

    def named_by(self, function: str) -> list[str]:
        start, end = self._spans.get(function, (0, 0))
        return _names_in(self.text[start:end])

    def parse(self, wanted: set[str], user: Module) -> Module:
        """With the `wanted` functions. A struct that `user` has too is that type; one that differs gets a new name."""
        text = self._without_others(wanted)
        module = parse_module(text, self.name, user.layout.text)
        structs = _reconciled(module.structs, user.structs)
        return parse_module(text, self.name, user.layout.text, structs) if structs else module

    def _without_others(self, wanted: set[str]) -> str:
        """Every line keeps its number."""
        pieces = []
        kept = 0
        for name, (start, end) in self._spans.items():
            if name not in wanted:
                pieces += [self.text[kept:start], "\n" * self.text.count("\n", start, end)]
                kept = end
        return "".join(pieces) + self.text[kept:]


def names_reached(roots: list[str], libraries: list[Library]) -> set[str]:
    """Judged by the text alone, so it may hold more than is needed, but never less."""
    work = roots + [name for library in libraries for name in library.always_named]
    reached: set[str] = set()
    while work:
        name = work.pop()
        if name not in reached:
            reached.add(name)
            for library in libraries:
                work += library.named_by(name)
    return reached


def _names_in(text: str) -> list[str]:
    return [_name_of(plain, quoted) for plain, quoted in regex(_NAME).findall(text)]


def _name_of(plain: str, quoted: str) -> str:
    return global_name(plain or quoted_key(unescaped(quoted)))


def _reconciled(structs: list[Type], known: list[Type]) -> dict[str, Type]:
    """The type to read each of `structs` as, for those whose names are taken."""
    taken = {struct.text: struct for struct in known}
    used = set(taken) | {struct.text for struct in structs}
    verdicts: dict[tuple[Type, Type], bool] = {}
    given = {}
    for struct in structs:
        if struct.text in taken and _are_alike(struct, taken[struct.text], verdicts):
            given[struct.text] = taken[struct.text]
        elif struct.text in taken:
            name = struct.text[1:].strip('"') + ".linked"
            while "%" + spelled_name(name) in used:
                name += "_"
            given[struct.text] = types.named_struct("%" + spelled_name(name))
            used.add(given[struct.text].text)
    return given


def _are_alike(first: Type, second: Type, verdicts: dict[tuple[Type, Type], bool]) -> bool:
    if not first.is_named or first.text != second.text:
        return first is second
    if (first, second) not in verdicts:
        are_alike = first.kind == second.kind and first.is_packed == second.is_packed
        are_alike = are_alike and len(first.fields) == len(second.fields)
        for index in range(len(first.fields)):
            are_alike = are_alike and _are_alike(first.fields[index], second.fields[index], verdicts)
        verdicts[first, second] = are_alike
    return verdicts[first, second]
