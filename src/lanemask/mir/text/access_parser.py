"""A memory operand: `(volatile load acquire (s32) from %ir.p + 4, align 4, addrspace 1)`."""

import re
from typing import Final

from lanemask.ir.opcodes import ORDERING_NAMES
from lanemask.ir.target import Space
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.text.pieces import FRAME_INDEX, NAME, NUMBER, OFFSET, Piece, offset_of, unquoted
from lanemask.mir.text.scope import Scope
from lanemask.mir.text.words import ACCESS_FLAGS

_HEAD: Final = re.compile(
    r'(?P<words>(?:(?:[a-z_-]+|"[^"]*"|syncscope\s*\(\s*"[^"]*"\s*\))\s+)*?(?:[a-z_]+\s*)??)'
    rf"(?:\((?P<type>[^()\"]*)\)|\b(?P<bytes>{NUMBER})|unknown-size)"
    rf"(?:\s*(?:from|into|on)\s+(?P<base>`[^`]*`|(?:call-entry\s+|custom\s+)?[%@&]?(?:ir\.)?{NAME}){OFFSET})?"
)
_WORD: Final = re.compile(r'syncscope\s*\(\s*("[^"]*")\s*\)|\S+')
_TYPE: Final = re.compile(rf"(?:<\s*({NUMBER})\s*x\s*)?([sp])({NUMBER})\s*>?")
_FRAME_INDEX: Final = re.compile(FRAME_INDEX)
_NUMBERED_PROPERTY: Final = re.compile(rf"(align|basealign|addrspace)\s+({NUMBER})")
_CONSTANT_SPACE: Final = re.compile(rf"`[^`*]*?\saddrspace\(({NUMBER})\)")


def parse_access(piece: Piece, scope: Scope) -> MemoryAccess:
    parts = piece.part(1, -1).split(",") if piece.text.startswith("(") and piece.text.endswith(")") else []
    head = _HEAD.fullmatch(parts[0].text) if parts else None
    if head is None:
        raise scope.error(piece.position, "expected a memory operand, such as '(load (s32), addrspace 1)'")
    access = MemoryAccess(0, int(head["bytes"] or 0), 1, 0)
    _read_words(access, head["words"], piece.position, scope)
    if head["type"] is not None:
        _read_type(access, head["type"].strip(), piece.position, scope)
    if access.size >> 61:
        raise scope.error(piece.position, "the size of a memory operand, in bits, must fit in 64 bits")
    if head["base"]:
        access.offset = offset_of(head)
        _read_base(access, head["base"], parts[0].position + head.start("base"), scope)
    _read_properties(access, parts[1:], scope)
    return access


def _read_words(access: MemoryAccess, words: str, position: int, scope: Scope) -> None:
    for match in _WORD.finditer(words):
        word = match[0]
        if match[1]:
            access.scope = unquoted(match[1])
        elif word in ACCESS_FLAGS:
            access.flags |= ACCESS_FLAGS[word]
        elif word not in ORDERING_NAMES:
            raise scope.error(position, f"unknown memory operand flag '{word}'")
        elif access.ordering:
            access.failure_ordering = ORDERING_NAMES.index(word)
        else:
            access.ordering = ORDERING_NAMES.index(word)
    if not access.flags & (Access.LOAD | Access.STORE):
        raise scope.error(position, "a memory operand must say 'load' or 'store'")


def _read_type(access: MemoryAccess, text: str, position: int, scope: Scope) -> None:
    match = _TYPE.fullmatch(text)
    if match is None:
        raise scope.error(position, f"expected a type such as 's32', 'p1' or '<2 x s16>', found '{text}'")
    number = int(match[3])
    bits = scope.function.source.module.layout.pointer_bits(number) if match[2] == "p" else number
    access.size = (int(match[1] or 1) * bits + 7) // 8
    access.type = "" if text == f"s{access.size * 8}" else text


def _read_base(access: MemoryAccess, text: str, position: int, scope: Scope) -> None:
    if match := _FRAME_INDEX.fullmatch(text):
        access.frame_index = scope.frame_index(bool(match["fixed"]), int(match["object"]), position)
        access.address_space = scope.function.source.module.layout.alloca_space
    elif text.startswith("%ir."):
        access.pointer = scope.local_value(text[4:], position)
    elif text.startswith("@"):
        access.pointer = scope.global_value(text[1:], position)
    else:
        access.place = text
        match = _CONSTANT_SPACE.match(text)
        access.address_space = int(match[1]) if match else Space.FLAT
    if access.pointer is not None:
        access.address_space = access.pointer.type.address_space


def _read_properties(access: MemoryAccess, parts: list[Piece], scope: Scope) -> None:
    base_align = 1 << max(access.size - 1, 0).bit_length()
    metadata = []
    for part in parts:
        match = _NUMBERED_PROPERTY.fullmatch(part.text)
        if part.text.startswith("!"):
            metadata.append(part.text)
        elif match is None:
            raise scope.error(part.position, "expected 'align', 'basealign', 'addrspace' or metadata")
        elif match[1] == "addrspace":
            access.address_space = int(match[2])
        else:
            base_align = scope.alignment(int(match[2]), part.position, 63)
    either = base_align | access.offset
    access.align = either & -either
    access.trailer = ", ".join(([] if access.align == base_align else [f"basealign {base_align}"]) + metadata)
