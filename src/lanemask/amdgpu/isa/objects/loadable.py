"""A code object as the shared object that the HSA runtime loads: what a linker would make of it alone.

Distances within the object are resolved here. Pointers in data and the entries of the global offset table depend on
where it is loaded, so each becomes a dynamic relocation.
"""

import struct
from typing import Final

from lanemask.amdgpu.isa.objects.elf import (
    HEADER_SIZE,
    RELOCATION_SIZE,
    SEGMENT_HEADER_SIZE,
    SYMBOL_SIZE,
    ElfFile,
    ElfSection,
    FileType,
    SectionFlag,
    SectionType,
    SymbolTable,
    name_bytes,
    relocation_entry,
)
from lanemask.amdgpu.isa.objects.line_table import LineSection, LineTable
from lanemask.amdgpu.isa.objects.model import (
    Binding,
    CodeObject,
    Relocation,
    RelocationType,
    Section,
    Symbol,
    Visibility,
)

_PAGE: Final = 0x1000
_SEGMENT_COUNT: Final = 6
_DYNAMIC_ENTRY_COUNT: Final = 9
_THROUGH_TABLE: Final = (RelocationType.GOTPCREL32_LO, RelocationType.GOTPCREL32_HI)
_ABSOLUTE_32: Final = (RelocationType.ABS32, RelocationType.ABS32_LO, RelocationType.ABS32_HI)
_HIGH_HALVES: Final = (RelocationType.GOTPCREL32_HI, RelocationType.REL32_HI)


class _Segment:
    LOAD: Final = 1
    DYNAMIC: Final = 2
    NOTE: Final = 4
    HEADERS: Final = 6


class _Permission:
    READ: Final = 4
    READ_EXECUTE: Final = 5
    READ_WRITE: Final = 6


class LinkError(Exception):
    """A reference that a loader could not resolve. The caller knows where the input has it."""

    def __init__(self, symbol: str, message: str) -> None:
        super().__init__(message)
        self.symbol = symbol
        self.message = message


def write_loadable(code: CodeObject, lines: LineTable | None = None) -> bytes:
    return _Linker(code).link(lines)


class _Linker:
    def __init__(self, code: CodeObject) -> None:
        self.code = code
        self.file = ElfFile(code, FileType.SHARED)
        self.table = Section(".got")
        self.table.align = 8
        self.table_offsets: dict[Symbol, int] = {}
        self.pointer_count = 0
        self.dynamic_relocations: list[bytes] = []
        for section in (code.text, code.rodata, code.data):
            for relocation in section.relocations:
                self._reserve(relocation)

    def link(self, lines: LineTable | None) -> bytes:
        code, file, loaded = self.code, self.file, SectionFlag.LOADED
        named = [symbol for symbol in code.symbols.values() if not symbol.name.startswith(".L")]
        note = file.add_metadata()
        exports = SymbolTable(file, ".dynsym", ".dynstr", loaded, [symbol for symbol in named if _is_dynamic(symbol)])
        hashes = file.add_bytes(".hash", SectionType.HASH, loaded, 4, _hash_table(exports.symbols))
        hashes.link = exports.section.index
        pointers: ElfSection | None = None
        if self.pointer_count:  # tinygrad's loader fails on this section even if it is empty
            pointers = file.add_table(".rela.dyn", SectionType.RELOCATIONS, loaded, RELOCATION_SIZE, self.pointer_count)
            pointers.link = exports.section.index
        file.add_content(code.rodata)
        read_only = file.sections.copy()
        executable = [file.add_content(code.text)]
        dynamic = file.add_table(
            ".dynamic", SectionType.DYNAMIC, loaded | SectionFlag.WRITABLE, 16, _DYNAMIC_ENTRY_COUNT
        )
        dynamic.link = exports.strings.index
        writable = [dynamic, file.add_content(self.table), file.add_content(code.data), file.add_content(code.bss)]
        symbols = SymbolTable(file, ".symtab", ".strtab", 0, named)
        line_section = None if lines is None else LineSection(file, lines, code.text.size)

        file.lay_out(_SEGMENT_COUNT)
        page = max([_PAGE] + [section.align for section in file.sections])
        for number, group in enumerate([read_only, executable, writable]):
            for section in group:
                section.address = section.offset + number * page  # so that no two segments share a page
        for content in (code.text, code.rodata, code.data, self.table):
            self._relocate(content, exports)
        if line_section is not None:
            line_section.start_at(executable[0].address)
        exports.fill()
        symbols.fill()
        if pointers is not None:
            pointers.data = b"".join(self.dynamic_relocations)
        dynamic.data = _dynamic_entries(exports, hashes, pointers)

        headers = _SEGMENT_COUNT * SEGMENT_HEADER_SIZE
        read_only_end = read_only[-1].offset + read_only[-1].size
        segments = [
            _segment(_Segment.HEADERS, _Permission.READ, HEADER_SIZE, HEADER_SIZE, headers, headers, 8),
            _segment(_Segment.LOAD, _Permission.READ, 0, 0, read_only_end, read_only_end, page),
            _segment_over(_Segment.LOAD, _Permission.READ_EXECUTE, executable, page),
            _segment_over(_Segment.LOAD, _Permission.READ_WRITE, writable, page),
            _segment_over(_Segment.DYNAMIC, _Permission.READ_WRITE, [dynamic], 8),
            _segment_over(_Segment.NOTE, _Permission.READ, [note], 4),
        ]
        return file.to_bytes(segments)

    def _reserve(self, relocation: Relocation) -> None:
        symbol = relocation.symbol
        name = symbol.name
        if relocation.type in _ABSOLUTE_32:
            raise LinkError(name, f"a loadable code object cannot hold the address of '{name}' in 32-bit parts")
        is_loaders = relocation.type in _THROUGH_TABLE or relocation.type == RelocationType.ABS64
        if symbol.section is None and not (is_loaders and _is_dynamic(symbol)):
            raise LinkError(name, f"'{name}' is not defined, so this module must be linked before it can be loaded")
        if relocation.type == RelocationType.ABS64:
            self.pointer_count += 1
        elif is_loaders and symbol not in self.table_offsets:
            self.table_offsets[symbol] = self.table.size
            self.table.relocations.append(Relocation(self.table.size, RelocationType.ABS64, symbol, 0))
            self.table.skip(8)
            self.pointer_count += 1

    def _relocate(self, content: Section, exports: SymbolTable) -> None:
        section = self.file.contents[content]
        data = bytearray(section.data)
        for relocation in content.relocations:
            type, symbol = relocation.type, relocation.symbol
            place = section.address + relocation.offset
            address = self.file.address_of(symbol) + relocation.addend
            if type in _THROUGH_TABLE:
                address = self.file.contents[self.table].address + self.table_offsets[symbol] + relocation.addend
            if type == RelocationType.ABS64 and symbol.section is None:
                self.dynamic_relocations.append(relocation_entry(place, type, exports.indices[symbol], address))
            elif type == RelocationType.ABS64:
                self.dynamic_relocations.append(relocation_entry(place, RelocationType.RELATIVE64, 0, address))
            elif type == RelocationType.REL64:
                struct.pack_into("<q", data, relocation.offset, address - place)
            else:
                shift = 32 if type in _HIGH_HALVES else 0
                struct.pack_into("<I", data, relocation.offset, address - place >> shift & 0xFFFFFFFF)
        section.data = bytes(data)


def _is_dynamic(symbol: Symbol) -> bool:
    return symbol.binding != Binding.LOCAL and symbol.visibility != Visibility.HIDDEN


def _hash_table(symbols: list[Symbol]) -> bytes:
    count = len(symbols) + 1
    buckets = [0] * count
    chains = [0] * count
    for index, symbol in enumerate(symbols):
        value = 0
        for byte in name_bytes(symbol.name):
            value = (value << 4) + byte
            value = (value ^ value >> 24 & 0xF0) & 0x0FFFFFFF
        chains[index + 1] = buckets[value % count]
        buckets[value % count] = index + 1
    return struct.pack(f"<{2 + 2 * count}I", count, count, *buckets, *chains)


def _dynamic_entries(exports: SymbolTable, hashes: ElfSection, pointers: ElfSection | None) -> bytes:
    entries = [
        (4, hashes.address),  # DT_HASH
        (5, exports.strings.address),  # DT_STRTAB
        (6, exports.section.address),  # DT_SYMTAB
        (10, exports.strings.size),  # DT_STRSZ
        (11, SYMBOL_SIZE),  # DT_SYMENT
    ]
    if pointers is not None:
        entries += [(7, pointers.address), (8, pointers.size), (9, RELOCATION_SIZE)]  # DT_RELA, DT_RELASZ, DT_RELAENT
    entries += [(0, 0)] * (_DYNAMIC_ENTRY_COUNT - len(entries))  # DT_NULL
    return b"".join([struct.pack("<QQ", tag, value) for tag, value in entries])


def _segment_over(type: int, permission: int, sections: list[ElfSection], align: int) -> bytes:
    first, last = sections[0], sections[-1]
    span = last.offset - first.offset
    return _segment(type, permission, first.offset, first.address, span + len(last.data), span + last.size, align)


def _segment(type: int, permission: int, offset: int, address: int, stored: int, size: int, align: int) -> bytes:
    return struct.pack("<II6Q", type, permission, offset, address, address, stored, size, align)
