"""JSON whose values know where they are in the text, so that a complaint about one has a line and a column."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Final

from lanemask.core.errors import Error, Source
from lanemask.runtime.request import suggestion

_DECODER: Final = json.JSONDecoder()
_SEPARATOR: Final = re.compile(r"[\s,:]*")
_STRING_OR_BRACKET: Final = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]')
_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_MAX_DEPTH: Final = 64


class Node:
    """The value that starts at `position`, or after the separators there, in text that is known to be JSON."""

    def __init__(self, source: Source, position: int) -> None:
        self.source = source
        self.position = _after_separators(source.text, position)
        self.value: object
        self.value, self.end = _DECODER.raw_decode(source.text, self.position)

    def error(self, message: str) -> Error:
        return self.source.error(self.position, message)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """An error inside is about this value."""
        try:
            yield
        except Error as error:
            raise self.error(error.message) from None

    def expected(self, what: str) -> Error:
        text = self.source.text[self.position : self.end]
        found = {"{": "an object", "[": "a list"}.get(text[0], text[:40])
        return self.error(f"expected {what}, found {found}")

    def string(self) -> str:
        if not isinstance(self.value, str):
            raise self.expected("a string")
        if _SURROGATE.search(self.value):
            raise self.error("this string has half of a surrogate pair")
        return self.value

    def integer(self, least: int | None = None) -> int:
        if type(self.value) is not int or (least is not None and self.value < least):
            raise self.expected("a whole number" + ("" if least is None else f" from {least} up"))
        return self.value

    def number(self) -> float:
        if not isinstance(self.value, int | float) or isinstance(self.value, bool):
            raise self.expected("a number")
        return self.value

    def items(self) -> list[Node]:
        if not isinstance(self.value, list):
            raise self.expected("a list")
        return self._children

    def members(self, allowed: Collection[str] | None = None, what: str = "key") -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise self.expected("an object")
        members: dict[str, Node] = {}
        children = self._children
        for key, value in zip(children[::2], children[1::2], strict=True):
            name = key.string()
            if name in members:
                raise key.error(f"{name!r} is given twice")
            if allowed is not None and name not in allowed:
                raise key.error(f"unknown {what} {name!r}; {suggestion(name, allowed)}")
            members[name] = value
        return members

    def member(self, name: str) -> Node:
        members = self.members()
        if name not in members:
            raise self.error(f"{name!r} is missing")
        return members[name]

    @cached_property
    def _children(self) -> list[Node]:
        """A list's items, or an object's keys and values in turn."""
        children: list[Node] = []
        position = self.position + 1
        while _after_separators(self.source.text, position) < self.end - 1:
            children.append(Node(self.source, position))
            position = children[-1].end
        return children


def parse(source: Source) -> Node:
    _check_depth(source)
    try:
        json.loads(source.text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise source.error(error.pos, f"malformed JSON: {cause[0].lower()}{cause[1:]}") from None
    except ValueError:
        raise source.error(0, "malformed JSON: a number is too long") from None
    return Node(source, 0)


def _check_depth(source: Source) -> None:
    """The decoder recurses."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(source.text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > _MAX_DEPTH:
            raise source.error(token.start(), f"lists and objects may be nested {_MAX_DEPTH} deep, and no deeper")


def _after_separators(text: str, position: int) -> int:
    separators = _SEPARATOR.match(text, position)
    assert separators is not None
    return separators.end()
