"""Attributes of functions, parameters and calls."""

from __future__ import annotations

from typing import Final

from lanemask.ir.types import Type

_ABOUT_EFFECTS: Final = ("memory", "readnone", "readonly", "writeonly", "inaccessiblememonly", "speculatable")


class Attributes:
    """An immutable set, which holders share. To change one, build another."""

    def __init__(self, keywords: dict[str, str], strings: dict[str, str], types: dict[str, Type]) -> None:
        self.keywords = keywords  # `nounwind` has "", `align 4` has "4", `memory(none)` has "none"
        self.strings = strings  # "key"="value", without the quotes
        self.types = types  # `byval(T)` and its kin

    def has(self, keyword: str) -> bool:
        return keyword in self.keywords or keyword in self.types

    @property
    def asks_for_small_code(self) -> bool:
        """As -Os and -Oz do, and -O0, which asks for the code as it was written."""
        return "optsize" in self.keywords or "minsize" in self.keywords or "optnone" in self.keywords

    def number(self, keyword: str) -> int:
        """The argument of `align`, `dereferenceable` and the like; 0 when the attribute is absent."""
        return int(self.keywords.get(keyword, "0"))

    def with_keyword(self, keyword: str, argument: str = "") -> Attributes:
        return Attributes({**self.keywords, keyword: argument}, self.strings, self.types)

    def without_keyword(self, keyword: str) -> Attributes:
        kept = {key: argument for key, argument in self.keywords.items() if key != keyword}
        return Attributes(kept, self.strings, self.types)

    def without_effects(self) -> Attributes:
        """Without the promises about what a function reads and writes."""
        kept = {keyword: argument for keyword, argument in self.keywords.items() if keyword not in _ABOUT_EFFECTS}
        return Attributes(kept, self.strings, self.types)

    def with_string(self, key: str, value: str = "") -> Attributes:
        return Attributes(self.keywords, {**self.strings, key: value}, self.types)


NO_ATTRIBUTES: Final = Attributes({}, {}, {})
