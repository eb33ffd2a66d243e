"""YAML inside a file, as nested dictionaries and lists: the header of a MIR function, or the metadata of assembly."""

import re
from collections.abc import Callable
from typing import Final

import yaml

from lanemask.core.errors import Error, Source

_MAX_NESTING: Final = 16
_INDENTATION: Final = re.compile(r"^[- ]*+\t[-\t ]*", re.MULTILINE)
_KEY: Final = re.compile(r"[\w.][\w.-]*", re.ASCII)

Scalar = Callable[[yaml.ScalarEvent], object]


def read_yaml(source: Source, start: int, end: int, scalar: Scalar) -> object:
    """The first document, or None if there is none. `scalar` gives the value of each scalar that is not a key."""
    return _Reader(source, start, end, scalar).read()


class _Reader:
    """Builds values from the parser's events, so that no tag, alias or nesting can make a small file expensive."""

    def __init__(self, source: Source, start: int, end: int, scalar: Scalar) -> None:
        self._source = source
        self._start = start
        self._text = source.text[start:end]
        self._scalar = scalar
        self._documents: list[object] = []
        self._open: list[list[object] | dict[str, object]] = [self._documents]
        self._key: str | None = None  # that waits for its value

    def read(self) -> object:
        spaced = _INDENTATION.sub(lambda indentation: indentation[0].expandtabs(), self._text)
        try:
            for event in yaml.parse(spaced, yaml.CSafeLoader):
                if isinstance(event, yaml.CollectionEndEvent):
                    self._open.pop()
                elif isinstance(event, yaml.NodeEvent):
                    self._add(event)
        except yaml.MarkedYAMLError as error:
            advice = "" if spaced == self._text else "; indent it with spaces, since a tab counts as 8 columns"
            raise self._error(error.problem_mark, f"malformed YAML: {error.problem}{advice}") from None
        except (yaml.YAMLError, UnicodeError):
            raise self._error(None, "malformed YAML: a character is not allowed") from None
        return self._documents[0] if self._documents else None

    def _add(self, event: yaml.NodeEvent) -> None:
        parent = self._open[-1]
        if isinstance(parent, list):
            parent.append(self._value(event))
        elif self._key is None:
            self._key = self._new_key(event, parent)
        else:
            parent[self._key] = self._value(event)
            self._key = None

    def _new_key(self, event: yaml.NodeEvent, mapping: dict[str, object]) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self._error(event.start_mark, "a key must be a word")
        key = str(event.value)
        if not _KEY.fullmatch(key):
            raise self._error(event.start_mark, f"{key!r} is not a valid key")
        if key in mapping:
            raise self._error(event.start_mark, f"the key '{key}' is given twice")
        return key

    def _value(self, event: yaml.NodeEvent) -> object:
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event)
        if isinstance(event, yaml.AliasEvent):
            raise self._error(event.start_mark, "YAML aliases are not supported")
        if len(self._open) > _MAX_NESTING:
            raise self._error(event.start_mark, f"this YAML nests more than {_MAX_NESTING} deep")
        self._open.append({} if isinstance(event, yaml.MappingStartEvent) else [])
        return self._open[-1]

    def _error(self, mark: "yaml.Mark | yaml._yaml.Mark | None", message: str) -> Error:
        """A mark counts the spaces that stand for a tab, so only its line is sure."""
        line, column = (0, 0) if mark is None else (mark.line, mark.column)
        *before, last = self._text.split("\n", line + 1)[: line + 1]
        return self._source.error(self._start + sum(map(len, before)) + len(before) + min(column, len(last)), message)
