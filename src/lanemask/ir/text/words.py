"""The bare words, numbers and names of LLVM's text, each with what it means.

A text repeats a few hundred of them, so recent ones are kept: meeting one again allocates and hashes nothing.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.opcodes import FLAG_NAMES, OPCODE_NAMES, Op
from lanemask.ir.types import Type

KEY_LENGTH: Final = 8  # characters, of seven bits each
NO_OPCODE: Final = -1
_SLOT_COUNT: Final = 4093
_DIGIT_LIMIT: Final = 20

_OPCODES: Final = {name: opcode for opcode, name in enumerate(OPCODE_NAMES)} | {"ptrtoaddr": Op.PTRTOINT}
_TYPES: Final = {
    type.text: type
    for type in [
        *[types.I1, types.I8, types.I16, types.I32, types.I64, types.PTR],
        *[types.HALF, types.BFLOAT, types.FLOAT, types.DOUBLE, types.FP128],
        *[types.VOID, types.LABEL, types.METADATA, types.TOKEN],
    ]
}


class Word:
    """`key` packs the scanner's codes for its last KEY_LENGTH characters, and `head` has the codes of the others."""

    def __init__(self, text: str, key: int, head: bytes) -> None:
        self.text = text
        self.key = key
        self.length = len(text)
        self.head = head
        self.is_count = len(text) <= _DIGIT_LIMIT and text.isdigit()
        self.count = int(text) if self.is_count else 0
        self.type: Type | None = _TYPES.get(text)
        self.opcode = _OPCODES.get(text, NO_OPCODE)
        self.flag = FLAG_NAMES.get(text, 0)


NO_WORD: Final = Word("", -1, b"")
_RECENT: Final = [NO_WORD] * _SLOT_COUNT


def find_word(text: str, codes: bytes, start: int, end: int, key: int) -> Word:
    """That at `text[start:end]`."""
    word = _RECENT[key % _SLOT_COUNT]
    if (
        word.key != key
        or word.length != end - start
        or (word.length > KEY_LENGTH and not _has_head(word, codes, start))
    ):
        head = codes[start : end - KEY_LENGTH] if end - start > KEY_LENGTH else b""
        word = _RECENT[key % _SLOT_COUNT] = Word(text[start:end], key, head)
    return word


def _has_head(word: Word, codes: bytes, start: int) -> bool:
    for index in range(word.length - KEY_LENGTH):
        if word.head[index] != codes[start + index]:
            return False
    return True
