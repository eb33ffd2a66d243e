"""Where variables, registers and functions lie."""

from typing import Any, Final

import numpy as np

_CODE: Final = 0x7F << 32
_FUNCTION_STRIDE: Final = 16


class Segment:
    """Variables laid end to end."""

    def __init__(self) -> None:
        self.size = 0
        self.alignment = 1
        self.offsets: dict[object, int] = {}

    def place(self, variable: object, size: int, alignment: int) -> int:
        if variable not in self.offsets:
            self.offsets[variable] = offset = self.size + -self.size % alignment
            self.size = offset + size
            self.alignment = max(self.alignment, alignment)
        return self.offsets[variable]


class Storage:
    """The registers and the stack variables that one function uses. Register 0 is the carry flag."""

    def __init__(self) -> None:
        self.registers: list[np.dtype[Any]] = [np.dtype(np.bool_)]
        self.stack = Segment()
        self.has_dynamic_stack = False
        self._numbers: dict[object, int] = {}

    @property
    def register_bytes(self) -> int:
        """For each thread."""
        return sum(row.itemsize for row in self.registers)

    def register(self, variable: object, row: np.dtype[Any]) -> int:
        if variable not in self._numbers:
            self._numbers[variable] = self.add_register(row)
        return self._numbers[variable]

    def add_register(self, row: np.dtype[Any]) -> int:
        self.registers.append(row)
        return len(self.registers) - 1


def function_address(index: int) -> int:
    return _CODE + _FUNCTION_STRIDE * index
