"""PTX's tokens, and the operands and constant expressions that are made of them."""

import operator
import re
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Final

from lanemask.core.errors import Error, Source
from lanemask.ir.constants import sign_extend
from lanemask.runtime.ptx.syntax import ELEMENT, Group, Name, Number, Operand

_TOKEN: Final = re.compile(
    r"""(?: \s+ | //[^\n]* | /\*.*?\*/ )*+
    (?: (?P<word>    (?: [A-Za-z_$] | %[\w$] ) [\w$]* (?: (?: \. | :: ) [\w$]+ )* )
      | (?P<directive> \.[A-Za-z_]\w* (?: ::\w+ )* )
      | (?P<number>  (?: \d+\.\d* | \.\d+ | \d+(?=[eE][-+]?\d) ) (?: [eE][-+]?\d+ )? | \d\w* )
      | (?P<string>  "(?: [^"\\\n] | \\. )*+" )
      | (?P<unclosed> " | /\* )
      | (?P<mark>    << | >> | . ) )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# Nearly every statement is no more than names and plain numbers, some in one pair of brackets or braces.
_NAME: Final = r"(?:[A-Za-z_$]|%[\w$])[\w$]*+(?:(?:\.|::)[\w$]++)*+"
_DECIMAL: Final = r"-?(?:0|[1-9][0-9]{0,17})"
_ATOM: Final = rf"(?:(?!WARP_SZ){_NAME}|{_DECIMAL})"
_PLAIN_OPERAND: Final = rf"(?:{_ATOM}|\[(?!WARP_SZ){_NAME}(?:\+{_DECIMAL})?\]|\{{{_ATOM}(?:, ?{_ATOM})*+\}})"
_PLAIN_OPERANDS: Final = re.compile(rf"{_PLAIN_OPERAND}(?:, ?{_PLAIN_OPERAND})*+;", re.ASCII)
_PLAIN_PIECE: Final = re.compile(rf"({_NAME})(?:\+({_DECIMAL}))?|({_DECIMAL})|[][{{}}]", re.ASCII)
_INTEGER: Final = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0[0-7]{0,22}|[1-9][0-9]{0,19})U?")
_FLOAT_BITS: Final = re.compile(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")
_CLOSING: Final = {"[": "]", "{": "}", "(": ")"}
MAX_NESTING: Final = 64


def _wrapped(value: int | float) -> int | float:
    """Integers have 64 bits, with or without a sign."""
    return value if isinstance(value, float) or -(1 << 63) <= value < 1 << 64 else value % (1 << 64)


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each with its precedence, as in C.
_OPERATORS: Final[dict[str, tuple[int, Callable[[Any, Any], Any]]]] = {
    "|": (1, operator.or_),
    "^": (2, operator.xor),
    "&": (3, operator.and_),
    "<<": (4, lambda a, b: (a << min(b, 64)) % (1 << 64)),
    ">>": (4, operator.rshift),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda a, b: a % (1 << 64) % (b % (1 << 64))),
}


class Tokens:
    """A cursor: `kind`, `text` and `position` describe the next token."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._end = 0  # of the next token
        self._nesting = 0
        self.kind, self.text, self.position = "", "", 0
        self.advance()

    def advance(self) -> str:
        text, match = self.text, _TOKEN.match(self.source.text, self._end)
        if match is None:
            self.kind, self.text, self.position = "end", "", len(self.source.text.rstrip())
        else:
            self.kind = kind = match.lastgroup or ""
            self.text, (self.position, self._end) = match[kind], match.span(kind)
            if kind == "unclosed":
                raise self.source.error(self.position, f"this {self.text} is never closed")
        return text

    def accept(self, text: str) -> bool:
        return self.text == text and bool(self.advance())

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"'{text}'")

    def expected(self, what: str) -> Error:
        found = "the end of the file" if self.kind == "end" else repr(self.text[:40])
        return self.source.error(self.position, f"expected {what}, found {found}")

    def skip_line(self) -> None:
        end = self.source.text.find("\n", self.position)
        self._end = len(self.source.text) if end < 0 else end
        self.advance()

    def skip_past(self, text: str) -> None:
        while self.text != text and self.kind != "end":
            self.advance()
        self.expect(text)

    def name(self) -> Name:
        if self.kind != "word":
            raise self.expected("a name")
        return Name(self.position, self.advance())

    def count(self) -> int:
        """A literal whole number."""
        if not _INTEGER.fullmatch(self.text):
            raise self.expected("a whole number")
        return int(self._literal().value)

    def operands(self, *, in_call: bool) -> list[Operand]:
        """Those of a statement, up to its semicolon."""
        if plain := _PLAIN_OPERANDS.match(self.source.text, self.position):
            return self._plain_operands(plain.end() - 1)
        operands: list[Operand] = []
        while self.text != ";":
            if operands and not self.accept(","):
                raise self.expected("',' or ';'")
            operands.append(self.operand(in_call=in_call))
        return operands

    def _plain_operands(self, end: int) -> list[Operand]:
        """The same as `operand` gives for each, several times faster."""
        operands: list[Operand] = []
        first, opening = 0, 0
        for piece in _PLAIN_PIECE.finditer(self.source.text, self.position, end):
            name, offset, number = piece.groups()
            if name:
                operands.append(Name(piece.start(), name, int(offset) if offset else 0))
            elif number:
                operands.append(Number(piece.start(), int(number)))
            elif piece[0] in _CLOSING:
                first, opening = len(operands), piece.start()
            else:
                operands[first:] = [Group(opening, self.source.text[opening], tuple(operands[first:]))]
        self.kind, self.text, self.position, self._end = "mark", ";", end, end + 1
        return operands

    def operand(self, *, in_call: bool = False) -> Operand:
        """In a call, parentheses enclose a list; elsewhere, an expression."""
        position = self.position
        if self.text not in _CLOSING or (self.text == "(" and not in_call):
            first: Operand = self._expression()
            if isinstance(first, Name) and self.accept("["):
                first = Group(position, ELEMENT, (first, self._expression()))
                self.expect("]")
        else:
            bracket, items = self.advance(), list[Operand]()
            self._descend()
            while not self.accept(_CLOSING[bracket]):
                if items and not self.accept(","):
                    raise self.expected(f"',' or '{_CLOSING[bracket]}'")
                items.append(self.operand())
            self._nesting -= 1
            first = Group(position, bracket, tuple(items))
        return Group(position, "|", (first, self.name())) if self.accept("|") else first

    def _descend(self) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise self.source.error(self.position, f"an operand is nested more than {MAX_NESTING} deep")

    def _expression(self, tighter_than: int = 0) -> Number | Name:
        left = self._unary()
        while self.text in _OPERATORS and _OPERATORS[self.text][0] > tighter_than:
            if self.text == "|" and isinstance(left, Name):
                break
            position, mark = self.position, self.advance()
            left = self._combine(position, left, mark, self._expression(_OPERATORS[mark][0]))
        return left

    def _combine(self, position: int, left: Number | Name, mark: str, right: Number | Name) -> Number | Name:
        apply = _OPERATORS[mark][1]
        if isinstance(right, Number) and isinstance(left, Number):
            try:
                return Number(left.position, _wrapped(apply(left.value, right.value)))
            except (TypeError, ValueError, ArithmeticError):
                pass
        elif isinstance(right, Number) and isinstance(left, Name) and mark in "+-" and isinstance(right.value, int):
            return replace(left, offset=sign_extend(apply(left.offset, right.value) % (1 << 64), 64))
        raise self.source.error(position, f"'{mark}' does not apply to these operands")

    def _unary(self) -> Number | Name:
        position = self.position
        self._descend()
        if self.text in ("-", "+", "~", "!"):
            result = self._prefixed(position, self.advance(), self._unary())
        elif self.accept("("):
            result = self._enclosed()
        elif self.kind == "number":
            result = self._literal()
            if self.accept("("):
                result = self._masked(result, self._enclosed())
        elif self.kind == "word":
            result = self.name()
            if result.text == "WARP_SZ":
                result = Number(position, 32)
            elif result.text == "generic" and self.accept("("):
                result = replace(self.name(), is_generic=True)
                self.expect(")")
        else:
            raise self.expected("an operand")
        self._nesting -= 1
        return result

    def _enclosed(self) -> Number | Name:
        result = self._expression()
        self.expect(")")
        return result

    def _prefixed(self, position: int, mark: str, operand: Number | Name) -> Number | Name:
        if isinstance(operand, Name):
            if mark == "!":
                return replace(operand, position=position, is_negated=not operand.is_negated)
        elif mark == "+":
            return operand
        elif mark == "-":
            single = None if operand.single is None else operand.single ^ 1 << 31
            return Number(position, _wrapped(-operand.value), single)
        elif isinstance(operand.value, int):
            return Number(position, _wrapped(~operand.value) if mark == "~" else int(not operand.value))
        raise self.source.error(position, f"'{mark}' does not apply to this operand")

    def _masked(self, mask: Number, operand: Number | Name) -> Number | Name:
        byte = next((index for index in range(8) if mask.value == 0xFF << 8 * index), None)
        if byte is not None and isinstance(operand, Name):
            return replace(operand, byte=byte)
        if byte is not None and isinstance(operand, Number) and isinstance(operand.value, int):
            return Number(mask.position, operand.value >> 8 * byte & 0xFF)
        raise self.source.error(mask.position, "a mask selects one byte of an address or an integer")

    def _literal(self) -> Number:
        position, text = self.position, self.advance()
        if _FLOAT_BITS.fullmatch(text):
            is_single = text[1] in "fF"
            [value] = struct.unpack(">f" if is_single else ">d", bytes.fromhex(text[2:]))
            return Number(position, value, int(text[2:], 16) if is_single else None)
        if integer := _INTEGER.fullmatch(text):
            is_octal = integer[1].isdigit() and text[0] == "0"
            value = int(integer[1], 8 if is_octal else 0)
            if value >> 64:
                raise self.source.error(position, f"{text} does not fit in 64 bits")
            return Number(position, value)
        if text.isdigit() or not re.fullmatch(r"[\d.]+([eE][-+]?\d+)?", text):
            raise self.source.error(position, f"malformed number {text[:40]!r}")
        return Number(position, float(text))
