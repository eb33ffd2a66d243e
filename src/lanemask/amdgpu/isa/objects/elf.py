"""The parts of a 64-bit little-endian ELF file that a relocatable and a loadable code object have in common."""

import struct
from typing import Final

import msgpack

from lanemask.amdgpu.isa.objects.model import Binding, CodeObject, Section, Symbol
from lanemask.amdgpu.isa.processors import elf_flags

HEADER_SIZE: Final = 64
SEGMENT_HEADER_SIZE: Final = 56
SYMBOL_SIZE: Final = 24
RELOCATION_SIZE: Final = 24
_SECTION_HEADER_SIZE: Final = 64
_MACHINE_AMDGPU: Final = 224
_OS_AMDHSA: Final = 64
_METADATA_NOTE: Final = 32
_pack_section_header: Final = struct.Struct("<IIQQQQIIQQ").pack


class FileType:
    RELOCATABLE: Final = 1
    SHARED: Final = 3


class SectionType:
    BITS: Final = 1
    SYMBOLS: Final = 2
    STRINGS: Final = 3
    RELOCATIONS: Final = 4
    HASH: Final = 5
    DYNAMIC: Final = 6
    NOTE: Final = 7
    NO_BITS: Final = 8
    DYNAMIC_SYMBOLS: Final = 11


class SectionFlag:
    WRITABLE: Final = 1
    LOADED: Final = 2
    EXECUTABLE: Final = 4
    LINKS_INFO: Final = 0x40


_CONTENT_FLAGS: Final = {".text": SectionFlag.EXECUTABLE, ".rodata": 0}


def name_bytes(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


class Strings:
    def __init__(self) -> None:
        self.data = bytearray(1)

    def add(self, name: str) -> int:
        offset = len(self.data)
        self.data += name_bytes(name) + b"\0"
        return offset


class ElfSection:
    """Its `data` may be filled in after the layout, which needs only its `size`."""

    def __init__(self, index: int, name: str, type: int, flags: int, align: int, size: int) -> None:
        self.index = index
        self.name = name
        self.type = type
        self.flags = flags
        self.align = align
        self.size = size
        self.data = b""
        self.link = 0
        self.info = 0
        self.entry_size = 0
        self.offset = 0
        self.address = 0


class SymbolTable:
    """A symbol section and its strings. Local symbols come first, as ELF requires."""

    def __init__(self, file: "ElfFile", name: str, strings_name: str, flags: int, symbols: list[Symbol]) -> None:
        self._file = file
        local = [symbol for symbol in symbols if symbol.binding == Binding.LOCAL]
        self.symbols = local + [symbol for symbol in symbols if symbol.binding != Binding.LOCAL]
        self.indices = {symbol: index + 1 for index, symbol in enumerate(self.symbols)}
        strings = Strings()
        self._names = [strings.add(symbol.name) for symbol in self.symbols]
        type = SectionType.DYNAMIC_SYMBOLS if flags else SectionType.SYMBOLS
        self.section = file.add_table(name, type, flags, SYMBOL_SIZE, len(symbols) + 1)
        self.strings = file.add_bytes(strings_name, SectionType.STRINGS, flags, 1, bytes(strings.data))
        self.section.link = self.strings.index
        self.section.info = len(local) + 1

    def fill(self) -> None:
        """Once the sections have their addresses."""
        entries = [bytes(SYMBOL_SIZE)]
        for name, symbol in zip(self._names, self.symbols, strict=True):
            index = 0 if symbol.section is None else self._file.contents[symbol.section].index
            kind = symbol.binding << 4 | symbol.type
            address = self._file.address_of(symbol)
            entries.append(struct.pack("<IBBHQQ", name, kind, symbol.visibility, index, address, symbol.size))
        self.section.data = b"".join(entries)


class ElfFile:
    def __init__(self, code: CodeObject, type: int) -> None:
        self._code = code
        self._type = type
        self.sections: list[ElfSection] = []
        self.contents: dict[Section, ElfSection] = {}

    def add(self, name: str, type: int, flags: int, align: int, size: int) -> ElfSection:
        self.sections.append(ElfSection(len(self.sections) + 1, name, type, flags, align, size))
        return self.sections[-1]

    def add_bytes(self, name: str, type: int, flags: int, align: int, data: bytes) -> ElfSection:
        section = self.add(name, type, flags, align, len(data))
        section.data = data
        return section

    def add_table(self, name: str, type: int, flags: int, entry_size: int, count: int) -> ElfSection:
        section = self.add(name, type, flags, min(entry_size, 8), entry_size * count)
        section.entry_size = entry_size
        return section

    def add_content(self, content: Section) -> ElfSection:
        type = SectionType.NO_BITS if content is self._code.bss else SectionType.BITS
        flags = SectionFlag.LOADED | _CONTENT_FLAGS.get(content.name, SectionFlag.WRITABLE)
        section = self.contents[content] = self.add(content.name, type, flags, content.align, content.size)
        section.data = bytes(content.data)
        return section

    def add_metadata(self) -> ElfSection:
        packed: bytes = msgpack.packb(self._code.metadata, unicode_errors="surrogateescape")
        note = struct.pack("<III8s", 7, len(packed), _METADATA_NOTE, b"AMDGPU") + packed + bytes(-len(packed) % 4)
        return self.add_bytes(".note", SectionType.NOTE, SectionFlag.LOADED, 4, note)

    def address_of(self, symbol: Symbol) -> int:
        return 0 if symbol.section is None else self.contents[symbol.section].address + symbol.offset

    def lay_out(self, segment_count: int) -> None:
        """Give every section its offset. None may be added afterwards."""
        end = HEADER_SIZE + segment_count * SEGMENT_HEADER_SIZE
        for section in self.sections:
            section.offset = end + -end % section.align
            end = section.offset + (0 if section.type == SectionType.NO_BITS else section.size)

    def to_bytes(self, segments: list[bytes]) -> bytes:
        parts = [b"", *segments]  # the header comes last, when the sizes are known
        end = HEADER_SIZE + len(segments) * SEGMENT_HEADER_SIZE
        names_section = self.add(".shstrtab", SectionType.STRINGS, 0, 1, 0)
        names_section.data = ("\0" + "\0".join([section.name for section in self.sections]) + "\0").encode()
        names_section.size = len(names_section.data)
        headers = [bytes(_SECTION_HEADER_SIZE)]
        name = 1
        for each in self.sections:
            if each is names_section:
                each.offset = end
            if each.offset > end:
                parts.append(bytes(each.offset - end))
            parts.append(each.data)
            end = each.offset + len(each.data)
            headers.append(
                _pack_section_header(
                    name,
                    each.type,
                    each.flags,
                    each.address,
                    each.offset,
                    each.size,
                    each.link,
                    each.info,
                    each.align,
                    each.entry_size,
                )
            )
            name += len(each.name) + 1
        parts.append(bytes(-end % 8))
        parts[0] = self._header(len(segments), end + -end % 8)
        return b"".join(parts + headers)

    def _header(self, segment_count: int, section_headers: int) -> bytes:
        identity = b"\x7fELF\x02\x01\x01" + bytes([_OS_AMDHSA, self._code.version - 2])
        start = struct.pack("<16sHHIQ", identity, self._type, _MACHINE_AMDGPU, 1, 0)
        flags = elf_flags(self._code.processor, self._code.target_id)
        places = struct.pack("<QQI", HEADER_SIZE if segment_count else 0, section_headers, flags)
        count = len(self.sections)
        sizes = (HEADER_SIZE, SEGMENT_HEADER_SIZE, segment_count, _SECTION_HEADER_SIZE, count + 1, count)
        return start + places + struct.pack("<6H", *sizes)


def relocation_entry(offset: int, type: int, symbol_index: int, addend: int) -> bytes:
    return struct.pack("<QIIQ", offset, type, symbol_index, addend & 0xFFFFFFFFFFFFFFFF)
