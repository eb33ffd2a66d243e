"""One mapping of a MIR file's YAML, read with types and located errors."""

from __future__ import annotations

from typing import Final

from lanemask.core.errors import Error, Source
from lanemask.core.patterns import regex

_INTEGER: Final = r"[-+]?(?:[0-9]{1,40}|0[xX][0-9a-fA-F]+)"


class Fields:
    """Every scalar is a string. Each read takes its key away, so `values` ends as what the reader did not ask for."""

    def __init__(self, values: dict[str, object], source: Source, position: int, end: int) -> None:
        self.values = values
        self.source = source
        self.position = position
        self._end = end  # of its function

    def error(self, key: str, message: str) -> Error:
        return self.source.error(self.position_of(key), message)

    def text(self, key: str, default: str = "") -> str:
        value = self.values.pop(key, default)
        if not isinstance(value, str):
            raise self.error(key, f"'{key}' takes a single value")
        return value

    def integer(self, key: str, default: int = 0) -> int:
        text = self.text(key, str(default))
        if not regex(_INTEGER).fullmatch(text):
            raise self.error(key, f"'{key}' takes an integer, not '{text}'")
        number = int(text, 16 if "x" in text.lower() else 10)
        if not -(1 << 63) <= number < 1 << 64:
            raise self.error(key, f"'{key}' must fit in 64 bits")
        return number

    def boolean(self, key: str, default: bool = False) -> bool:
        text = self.text(key, "true" if default else "false").lower()
        if text not in ("true", "false"):
            raise self.error(key, f"'{key}' takes true or false, not '{text}'")
        return text == "true"

    def mapping(self, key: str) -> Fields:
        return self._nested(key, self.values.pop(key, ""), self.position_of(key))

    def mappings(self, key: str) -> list[Fields]:
        entries = []
        position = dash = self.position_of(key)
        for item in self._items(key):
            dash = self.source.text.find("- ", position, self._end) if dash >= 0 else -1
            position = max(dash + 2, position)
            entries.append(self._nested(key, item, position))
        return entries

    def texts(self, key: str) -> list[str]:
        return [str(item) for item in self._items(key)]

    def _items(self, key: str) -> list[object]:
        items = self.values.pop(key, "") or []
        if not isinstance(items, list):
            raise self.error(key, f"'{key}' takes a list")
        return items

    def _nested(self, key: str, value: object, position: int) -> Fields:
        if not isinstance(value, dict) and value != "":
            raise self.error(key, f"expected keys and values in '{key}'")
        return Fields(dict(value) if isinstance(value, dict) else {}, self.source, position, self._end)

    def position_of(self, key: str) -> int:
        return max(self.source.text.find(f"{key}:", self.position, self._end), self.position)
