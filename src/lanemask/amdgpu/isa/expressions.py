"""Constant expressions in assembly: numbers, symbols, GNU's operators, and the functions that llc writes.

Bad text raises ValueError.
"""

import re
from contextlib import suppress
from typing import Final

from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.objects.descriptor import ACCUMULATOR_BLOCK, EXTRA_SGPRS
from lanemask.amdgpu.isa.objects.model import RELOCATION_TYPES, CodeObject, Symbol
from lanemask.amdgpu.isa.processors import Feature, Processor
from lanemask.core.directives import STRING

NAME: Final = rf"{STRING}|[A-Za-z_.$][\w.$]*+"
QUOTED: Final = rf'{STRING}|".*'  # a string that does not end takes the rest, so that no quote is tried twice
_NAME: Final = re.compile(NAME)
_TOKEN: Final = re.compile(rf"{QUOTED}|{NAME}|[0-9]\w*|(?:@\w+)+|<<|>>|[<>=!]=|&&|\|\||\S")
_INTEGER: Final = re.compile(r"0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9][0-9]{0,19}")
_PUNCTUATION: Final = re.compile(rf"{QUOTED}|[(),]")
_LEVELS: Final = ("||", "&&", "== != < <= > >=", "+ -", "| & ^", "* / % << >>")
_PRECEDENCE: Final = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_MAX_DEPTH: Final = 128
_VCC_SGPRS: Final = 2


class Value:
    """A number, or a symbol's address plus a number. `relocation` is the type that its `@` suffix asks for, or 0."""

    def __init__(self, number: int, symbol: Symbol | None = None, relocation: int = 0) -> None:
        self.number = signed(number, 64)
        self.symbol = symbol
        self.relocation = relocation

    def absolute(self) -> int:
        if self.symbol is None:
            return self.number
        is_undefined = self.symbol.section is None
        raise ValueError(f"'{self.symbol.name}' is {'not defined' if is_undefined else 'an address, not a number'}")


class Scope:
    """The symbols of an object, and the names that `.set` gave to expressions, which may refer ahead."""

    def __init__(self, code: CodeObject) -> None:
        self.code = code
        self.assignments: dict[str, str] = {}
        self.depth = 0
        self._values: dict[str, Value] = {}

    def assign(self, name: str, expression: str) -> None:
        if name in self.assignments:
            raise ValueError(f"'{name}' is set twice, which is not supported")
        if name in self.code.symbols and self.code.symbols[name].section is not None:
            raise ValueError(f"the symbol '{name}' is defined twice")
        self.assignments[name] = expression
        # Remembering it now, where that is possible, keeps a long chain of names from nesting deeply.
        with suppress(ValueError):
            self.lookup(name)

    def evaluate(self, text: str) -> Value:
        return _Reader(self, text).whole()

    def number(self, text: str) -> int:
        return self.evaluate(text).absolute()

    def lookup(self, name: str) -> Value:
        if name not in self.assignments:
            return Value(0, self.code.symbol(name))
        value = self._values.get(name)
        if value is None or (value.symbol is not None and value.symbol.name in self.assignments):  # set since then
            value = self._values[name] = self.evaluate(self.assignments[name])
        return value


def unquoted(name: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", name[1:-1]) if name.startswith('"') else name


def read_name(text: str) -> str:
    if not _NAME.fullmatch(text) or text == '""' or "\0" in text:
        raise ValueError(f"expected the name of a symbol, found {text!r}")
    return unquoted(text)


def split_list(text: str) -> list[str]:
    """At each comma that is outside parentheses and quotes."""
    items, depth, start = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "," and depth <= 0:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()] if text.strip() else []


class _Reader:
    def __init__(self, scope: Scope, text: str) -> None:
        self.scope = scope
        self.text = text.strip()
        self.tokens: list[str] = ["", *_TOKEN.findall(text)[::-1]]  # the next one is last

    def whole(self) -> Value:
        value = self._binary(0)
        self._expect("")
        return value

    def _expect(self, token: str) -> None:
        if self.tokens.pop() != token:
            raise ValueError(f"'{self.text}' is not an expression")

    def _binary(self, level: int) -> Value:
        """Every recursion passes through here."""
        if self.scope.depth >= _MAX_DEPTH:
            raise ValueError(f"this expression refers to itself, or nests more than {_MAX_DEPTH} deep")
        self.scope.depth += 1
        try:
            left = self._primary()
            while _PRECEDENCE.get(self.tokens[-1], -1) >= level:
                operator = self.tokens.pop()
                left = _combine(operator, left, self._binary(_PRECEDENCE[operator] + 1))
            return left
        finally:
            self.scope.depth -= 1

    def _primary(self) -> Value:
        token = self.tokens.pop()
        if token == "(":
            value = self._binary(0)
            self._expect(")")
            return value
        if token in ("-", "~", "!", "+"):
            number = self._binary(len(_LEVELS)).absolute()
            return Value({"-": -number, "~": ~number, "!": int(not number), "+": number}[token])
        if _INTEGER.fullmatch(token):
            number = int(token, 8 if token.isdigit() and token[0] == "0" else 0)
            if number >> 64:
                raise ValueError(f"{token} does not fit in 64 bits")
            return Value(number)
        if not _NAME.fullmatch(token):
            raise ValueError(f"'{self.text}' is not an expression")
        if self.tokens[-1] == "(":
            return Value(_call(token, self._arguments(), self.scope.code.processor))
        value = self.scope.lookup(read_name(token))
        if not self.tokens[-1].startswith("@"):
            return value
        suffix = self.tokens.pop()
        if suffix not in RELOCATION_TYPES or value.symbol is None:
            raise ValueError(f"the relocation {token}{suffix} is not supported")
        return Value(value.number, value.symbol, RELOCATION_TYPES[suffix])

    def _arguments(self) -> list[int]:
        arguments: list[int] = []
        while not arguments or self.tokens[-1] == ",":
            self.tokens.pop()
            arguments.append(self._binary(0).absolute())
        self._expect(")")
        return arguments


def _combine(operator: str, left: Value, right: Value) -> Value:
    if operator == "+":
        address, number = (right, left) if left.symbol is None else (left, right)
        return Value(address.number + number.absolute(), address.symbol, address.relocation)
    if operator != "-":
        return Value(_arithmetic(operator, left.absolute(), right.absolute()))
    first, second = left.symbol, right.symbol
    if first is not None and second is not None and first.section is not None and first.section is second.section:
        return Value(first.offset + left.number - second.offset - right.number)
    return Value(left.number - right.absolute(), first, left.relocation)


def _arithmetic(operator: str, left: int, right: int) -> int:
    if operator in ("/", "%"):
        if right == 0:
            raise ValueError("this expression divides by zero")
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if operator == "/" else left - quotient * right
    results = {
        "*": left * right,
        "<<": left << (right & 63),
        ">>": left % (1 << 64) >> (right & 63),
        "|": left | right,
        "&": left & right,
        "^": left ^ right,
        "&&": int(bool(left and right)),
        "||": int(bool(left or right)),
    }
    # GNU's comparisons give -1 for true.
    return results.get(operator, -int(_compare(operator, left, right)))


def _compare(operator: str, left: int, right: int) -> bool:
    relation = "<" if left < right else ">" if left > right else "="
    return relation != "=" if operator == "!=" else relation in operator


def _call(function: str, arguments: list[int], processor: Processor) -> int:
    if function == "totalnumvgprs" and len(arguments) == 2 and arguments[0] and Feature.AGPRS in processor.features:
        return arguments[0] + arguments[1] + -arguments[1] % ACCUMULATOR_BLOCK  # the AGPRs follow the VGPRs
    if function == "max" or (function == "totalnumvgprs" and len(arguments) == 2):
        return max(arguments)
    if function == "or":
        bits = 0
        for argument in arguments:
            bits |= argument
        return bits
    if function == "alignto" and len(arguments) == 2 and arguments[1] > 0:
        return arguments[0] + -arguments[0] % arguments[1]
    if function == "extrasgprs" and len(arguments) == 3:
        return EXTRA_SGPRS if processor.generation < 10 else _VCC_SGPRS if arguments[0] else 0
    raise ValueError(f"the function {function} with {len(arguments)} arguments is not supported")
