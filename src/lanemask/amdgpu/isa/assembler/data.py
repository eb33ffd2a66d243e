"""The directives that put data or padding in a section. Bad text raises ValueError."""

import struct
from typing import Final

from lanemask.amdgpu.isa.assembler.deferred import Deferred
from lanemask.amdgpu.isa.expressions import Scope
from lanemask.amdgpu.isa.objects.model import S_NOP, Section
from lanemask.amdgpu.isa.packed_fields import bounded
from lanemask.core.directives import string_bytes

_DATA_SIZES: Final = {".byte": 1, ".short": 2, ".2byte": 2, ".long": 4, ".int": 4, ".4byte": 4, ".quad": 8, ".8byte": 8}
_ALIGNMENTS: Final = (".p2align", ".p2alignl", ".align", ".balign")
_MAX_ALIGNMENT_BITS: Final = 24
_MAX_STORED_BYTES: Final = 1 << 28  # in all sections but .bss


def argument_at(arguments: list[str], index: int, default: str = "") -> str:
    argument = "".join(arguments[index : index + 1]) or default
    if not argument:
        raise ValueError(f"this directive needs {index + 1} operands")
    return argument


def alignment_bits(alignment: int) -> int:
    return bounded((alignment - 1).bit_length(), _MAX_ALIGNMENT_BITS)


def _numbers(scope: Scope, arguments: list[str], *defaults: str) -> list[int]:
    """One for each default, where "" stands for none."""
    return [scope.number(argument_at(arguments, index, default)) for index, default in enumerate(defaults)]


def add_data(deferred: Deferred, word: str, section: Section, arguments: list[str]) -> None:
    if word in _DATA_SIZES:
        for argument in arguments:
            deferred.add_hole(section, section.size, _DATA_SIZES[word], argument)
            _fill(deferred, section, b"\0", _DATA_SIZES[word])
    elif word in (".ascii", ".asciz", ".string"):
        for argument in arguments:
            _fill(deferred, section, string_bytes(argument) + (b"" if word == ".ascii" else b"\0"), 1)
    elif word in _ALIGNMENTS:
        _align(deferred, word, section, arguments)
    elif word in (".zero", ".space", ".skip"):
        count, byte = _numbers(deferred.scope, arguments, "", "0")
        _fill(deferred, section, bytes([byte & 0xFF]), count)
    elif word == ".fill":
        count, size, value = _numbers(deferred.scope, arguments, "", "1", "0")
        _fill(deferred, section, struct.pack("<Q", value & 0xFFFFFFFF)[: bounded(size, 8)], count)
    else:
        raise ValueError(f"the directive {word} is not supported")


def _align(deferred: Deferred, word: str, section: Section, arguments: list[str]) -> None:
    """The operands are the alignment, what to pad with, and the most padding that is worth it."""
    first, filler, most = _numbers(deferred.scope, arguments, "", "0", "0")
    bits = bounded(first, _MAX_ALIGNMENT_BITS) if word.startswith(".p2") else alignment_bits(first)
    pattern = struct.pack("<I", filler & 0xFFFFFFFF)[: 4 if word == ".p2alignl" else 1]
    if not filler and section is deferred.code.text:
        pattern = struct.pack("<I", S_NOP)
    section.align = max(section.align, 1 << bits)
    padding = -section.size % (1 << bits)
    if not 0 < most < padding:
        _fill(deferred, section, b"\0", padding % len(pattern))
        _fill(deferred, section, pattern, padding // len(pattern))


def _fill(deferred: Deferred, section: Section, pattern: bytes, count: int) -> None:
    code, size = deferred.code, len(pattern) * count
    stored = code.text.size + code.rodata.size + code.data.size + size
    if count < 0:
        raise ValueError(f"expected a count, found {count}")
    if section is code.bss:
        deferred.store(section, section.size, pattern)
        section.skip(size)
    elif stored > _MAX_STORED_BYTES:
        raise ValueError(f"code and data would have {stored} bytes, and may have {_MAX_STORED_BYTES}")
    else:
        section.append(pattern * count)
