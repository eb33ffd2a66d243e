"""An ELF file laid out at fixed addresses with its relocations applied, be it a code object or a relocatable one."""

import struct
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Final

from lanemask.core.errors import Error
from lanemask.runtime.amdgpu.elf_file import Content, ElfFile, Relocation, Symbol
from lanemask.runtime.amdgpu.line_table import SourceLines

# Near a multiple of 4 GiB, so that many addresses computed from the program counter need their carry.
BASE: Final = (1 << 38) - 0x2000
_LARGEST: Final = 1 << 30
_PAGE: Final = 0x1000

# By number: whether it is relative to its place, whether it goes through the offset table, its shift and its size.
_RELOCATIONS: Final = {
    1: (False, False, 0, 4),  # ABS32_LO
    2: (False, False, 32, 4),  # ABS32_HI
    3: (False, False, 0, 8),  # ABS64
    4: (True, False, 0, 4),  # REL32
    5: (True, False, 0, 8),  # REL64
    6: (False, False, 0, 4),  # ABS32
    7: (True, True, 0, 4),  # GOTPCREL
    8: (True, True, 0, 4),  # GOTPCREL32_LO
    9: (True, True, 32, 4),  # GOTPCREL32_HI
    10: (True, False, 0, 4),  # REL32_LO
    11: (True, False, 32, 4),  # REL32_HI
    13: (False, False, 0, 8),  # RELATIVE64
}


@dataclass
class Segment:
    """Zeros follow `data`, up to `size`."""

    address: int
    data: bytes
    size: int
    is_writable: bool = False
    is_executable: bool = False

    @property
    def end(self) -> int:
        return self.address + self.size


@dataclass
class Image:
    flags: int  # of the ELF header
    lines: SourceLines
    segments: list[Segment] = field(default_factory=list)
    symbols: dict[str, int] = field(default_factory=dict)
    functions: dict[int, str] = field(default_factory=dict)
    metadata: list[bytes] = field(default_factory=list)

    def segment_at(self, address: int) -> Segment | None:
        index = bisect_right(self.segments, address, key=lambda segment: segment.address)
        return self.segments[index - 1] if index and address < self.segments[index - 1].end else None

    def holder(self, address: int, size: int) -> Segment:
        """The segment that has these bytes from the file."""
        segment = self.segment_at(address)
        if segment is None or address + size > segment.address + len(segment.data):
            raise Error(f"no segment holds the {size} bytes at {address - BASE:#x}")
        return segment

    def read(self, address: int, size: int) -> bytes:
        segment = self.holder(address, size)
        return segment.data[address - segment.address : address - segment.address + size]

    def place(self, address: int) -> str:
        """As llvm-objdump names an address in a code object: `0x1624 <saxpy+0x24>`."""
        start = max((start for start in self.functions if start <= address), default=None)
        return f"{address - BASE:#x}" + ("" if start is None else f" <{self.functions[start]}+{address - start:#x}>")


def read_image(data: bytes) -> Image:
    return _Layout(ElfFile(data)).image


class _Layout:
    def __init__(self, file: ElfFile) -> None:
        self._is_linked = file.is_linked
        self._section_addresses: dict[int | str, int] = {}
        self._offset_table: dict[int, int] = {}  # the slot that holds each address
        self._patched: dict[int, bytearray] = {}  # by the address of the segment
        lines = SourceLines(file.parsed, BASE, self._section_addresses)
        self.image = Image(file.flags, lines, metadata=file.metadata)
        for index, content in file.contents.items():
            if file.is_linked:
                self._add(BASE + content.address, content)
            else:
                self._section_addresses[index] = self._next_page() + -self._next_page() % content.alignment
                self._add(self._section_addresses[index], content)
        self._table_address = self._next_page()
        for table in file.symbols.values():
            self._name_addresses(table)
        for relocation in file.relocations:
            self._relocate(relocation)
        for segment in self.image.segments:
            segment.data = bytes(self._patched.get(segment.address, segment.data))
        slots = b"".join(struct.pack("<Q", value % (1 << 64)) for value in self._offset_table)
        self._add(self._table_address, Content(slots, len(slots), is_writable=False, is_executable=False))

    def _add(self, address: int, content: Content) -> None:
        segments, end = self.image.segments, address + content.size - BASE
        if not content.size:
            return
        if end > _LARGEST:
            raise Error(f"the program's segments take {end} bytes, and may take {_LARGEST}")
        if segments and address < segments[-1].end:
            raise Error("the program's segments overlap")
        segments.append(Segment(address, content.data, content.size, content.is_writable, content.is_executable))

    def _next_page(self) -> int:
        end = self.image.segments[-1].end if self.image.segments else BASE
        return (end // _PAGE + 2) * _PAGE

    def _address_of(self, symbol: Symbol) -> int | None:
        if symbol.section == "SHN_ABS" or (symbol.section == "SHN_UNDEF" and symbol.is_weak):
            return symbol.value
        if self._is_linked and isinstance(symbol.section, int):
            return BASE + symbol.value
        start = self._section_addresses.get(symbol.section)
        return None if start is None else start + symbol.value

    def _name_addresses(self, table: list[Symbol]) -> None:
        for symbol in table:
            if (address := self._address_of(symbol)) is not None:
                self.image.symbols[symbol.name] = address
                if symbol.is_function:
                    self.image.functions[address] = symbol.name.encode(errors="surrogateescape").decode(
                        errors="replace"
                    )

    def _relocate(self, relocation: Relocation) -> None:
        if relocation.type not in _RELOCATIONS:
            raise Error(f"relocations of type {relocation.type} are not supported")
        is_relative, is_indirect, shift, size = _RELOCATIONS[relocation.type]
        place = relocation.offset + (
            BASE if relocation.section is None else self._section_addresses[relocation.section]
        )
        value = BASE if relocation.symbol is None else self._needed_address(relocation.symbol)
        if is_indirect:
            value = self._offset_table.setdefault(value, self._table_address + 8 * len(self._offset_table))
        value += relocation.addend - place * is_relative
        segment = self.image.holder(place, size)
        if segment.address not in self._patched:
            self._patched[segment.address] = bytearray(segment.data)
        patch, offset = ((value >> shift) % (1 << 8 * size)).to_bytes(size, "little"), place - segment.address
        self._patched[segment.address][offset : offset + size] = patch

    def _needed_address(self, symbol: Symbol) -> int:
        address = self._address_of(symbol)
        if address is None:
            raise Error(f"the symbol {symbol.name!r} is not defined")
        return address
