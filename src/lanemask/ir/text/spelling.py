"""How names and strings are written."""

from typing import Final

from lanemask.core.patterns import DIGITS, WORD_CHARACTERS, is_made_of
from lanemask.ir.text.scanner import string_bytes

_NAME_CHARACTERS: Final = WORD_CHARACTERS + "-.$"


def quoted_bytes(data: bytes) -> str:
    spelled = [chr(byte) if 32 <= byte < 127 and byte != 34 and byte != 92 else f"\\{byte:02X}" for byte in data]
    return '"' + "".join(spelled) + '"'


def quoted(string: str) -> str:
    return quoted_bytes(string_bytes(string))


def spelled_name(name: str) -> str:
    """Without its sigil."""
    return name if is_made_of(name, _NAME_CHARACTERS) and name[0] not in DIGITS + "$" else quoted(name)
