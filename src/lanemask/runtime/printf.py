"""C's `printf` formatting, for kernels that print."""

import re
import struct
from abc import ABC, abstractmethod
from typing import Final

_CONVERSION: Final = re.compile(r"%([-+ #0]*)(\d{0,4}|\*)(?:\.(\d{0,4}|\*))?(hh?|ll?|[zjt])?([diouxXcpsfFeEgGaA%])")
_INTEGER_BITS: Final = {None: 32, "h": 16, "hh": 8}
_MAX_WIDTH: Final = 9999


class Formatter(ABC):
    """A subclass knows where the arguments are."""

    @abstractmethod
    def take(self, size: int) -> bytes:
        """The next argument, which has 4 or 8 bytes."""

    @abstractmethod
    def take_string(self) -> str: ...

    def format(self, template: str) -> str:
        return _CONVERSION.sub(self._convert, template)

    def integer(self, bits: int, is_signed: bool) -> int:
        return int.from_bytes(self.take(8 if bits > 32 else 4)[: bits // 8], "little", signed=is_signed)

    def _size(self, text: str | None) -> int | None:
        if text == "*":
            return max(-_MAX_WIDTH, min(self.integer(32, True), _MAX_WIDTH))
        return None if text is None else int(text or 0)

    def _convert(self, match: re.Match[str]) -> str:
        flags, length, letter = match[1], match[4], match[5]
        if letter == "%":
            return "%"
        width, precision = self._size(match[2]), self._size(match[3])
        field = f"%{flags}{width or ''}"
        precise = field if precision is None or precision < 0 else f"{field}.{precision}"
        if letter == "s":
            return f"{precise}s" % self.take_string()
        if letter == "c":
            return f"{field}s" % chr(self.integer(8, False))
        if letter == "p":
            return f"{field}s" % (hex(address) if (address := self.integer(64, False)) else "(nil)")
        if letter in "diouxX":
            number = self.integer(_INTEGER_BITS.get(length, 64), letter in "di")
            return (precise + letter) % number
        [value] = struct.unpack("<d", self.take(8))
        if letter in "aA":
            text = re.sub(r"\.?0*p", "p", value.hex())
            return f"{field}s" % (text if letter == "a" else text.upper())
        return str((precise + letter) % value)
