"""What a loader needs of an AMDGPU ELF file, read with pyelftools. Nothing in it is larger than the file."""

import io
import struct
from dataclasses import dataclass
from typing import Any, Final

from elftools.common.exceptions import ELFError
from elftools.common.utils import struct_parse
from elftools.construct.core import ConstructError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import NoteSection, SymbolTableSection

from lanemask.core.errors import Error

# pyelftools checks little, so a damaged file makes it raise any of these.
MALFORMED: Final = (
    ELFError,
    ConstructError,
    struct.error,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
_MAGIC: Final = b"\x7fELF"
_BUNDLE_MAGICS: Final = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")  # plain, and compressed
_ABI, _HSA, _VERSION_3 = 7, 64, 1  # where the ELF header names the ABI and its version, and what they must be
_METADATA_NOTE: Final = "32"  # pyelftools has no name for this type
_SYMBOL_SIZE: Final = 24


@dataclass(frozen=True)
class Content:
    """A segment of a linked file, or a section of a relocatable one. Zeros follow `data`, up to `size`."""

    data: bytes
    size: int
    is_writable: bool
    is_executable: bool
    address: int = 0  # of a segment
    alignment: int = 1  # of a section


@dataclass(frozen=True)
class Symbol:
    name: str
    section: int | str  # an index, or a name such as SHN_UNDEF
    value: int
    is_weak: bool
    is_function: bool


@dataclass(frozen=True)
class Relocation:
    section: int | None  # None for one that the loader of a linked file applies
    offset: int
    type: int
    symbol: Symbol | None
    addend: int


class ElfFile:
    def __init__(self, data: bytes) -> None:
        if data.startswith(_BUNDLE_MAGICS):
            raise Error("this is an offload bundle: take the code object out with clang-offload-bundler --unbundle")
        if not data.startswith(_MAGIC):
            raise Error(f"this is not an ELF file: {f'it begins with {data[:16]!r}' if data else 'it is empty'}")
        self._data = data
        self.contents: dict[int, Content] = {}  # by index
        self.symbols: dict[int, list[Symbol]] = {}  # by the index of their table
        self.relocations: list[Relocation] = []
        self.metadata: list[bytes] = []
        try:
            self.parsed: Any = ELFFile(io.BytesIO(data))
            self.flags: int = self.parsed["e_flags"]
            self.is_linked: bool = self.parsed["e_type"] != "ET_REL"
            self._check_machine()
            self._read_sections()
            if self.is_linked:
                self._read_segments()
        except MALFORMED as error:
            raise _malformed(str(error) or type(error).__name__) from error

    def _check_machine(self) -> None:
        elf = self.parsed
        if elf["e_machine"] == "EM_CUDA":
            raise Error("this is a cubin, and NVIDIA's machine code cannot be run: give the PTX")
        if elf["e_machine"] != "EM_AMDGPU" or elf.elfclass != 64:
            raise Error(f"this ELF file is for {elf['e_machine']}, not for an AMD GPU")
        if elf.e_ident_raw[_ABI] != _HSA or elf.e_ident_raw[_ABI + 1] < _VERSION_3:
            raise Error("this is not an HSA code object of version 3 or later: its triple must be amdgcn-amd-amdhsa")

    def _bytes(self, offset: int, size: int, what: str) -> bytes:
        if size and offset + size > len(self._data):
            raise _malformed(f"{what} has {size} bytes at {offset}, and the file has {len(self._data)}")
        return self._data[offset : offset + size]

    def _read_segments(self) -> None:
        """Only their headers: for a dynamic segment, `iter_segments` would read all the sections again."""
        elf, stored = self.parsed, 0
        for index in range(elf.num_segments()):
            header = struct_parse(elf.structs.Elf_Phdr, elf.stream, elf["e_phoff"] + index * elf["e_phentsize"])
            if header["p_type"] == "PT_LOAD":
                data = self._bytes(header["p_offset"], header["p_filesz"], "a segment")
                stored += len(data)
                if stored > len(self._data) or len(data) > header["p_memsz"]:
                    raise _malformed("its segments overlap")
                is_writable, is_code = (bool(header["p_flags"] & flag) for flag in (P_FLAGS.PF_W, P_FLAGS.PF_X))
                self.contents[index] = Content(data, header["p_memsz"], is_writable, is_code, header["p_vaddr"])

    def _read_sections(self) -> None:
        sections, stored = list(self.parsed.iter_sections()), 0
        for index, section in enumerate(sections):
            is_stored = section["sh_type"] not in ("SHT_NOBITS", "SHT_NULL")
            data = self._bytes(section["sh_offset"], section["sh_size"] * is_stored, f"the section {section.name!r}")
            stored += len(data)
            if stored > len(self._data):
                raise _malformed("its sections overlap")
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and not self.is_linked:
                flags = (SH_FLAGS.SHF_WRITE, SH_FLAGS.SHF_EXECINSTR)
                is_writable, is_code = (bool(section["sh_flags"] & flag) for flag in flags)
                alignment = section["sh_addralign"] or 1
                self.contents[index] = Content(data, section["sh_size"], is_writable, is_code, alignment=alignment)
            if isinstance(section, SymbolTableSection):
                self.symbols[index] = self._read_symbols(section)
            elif isinstance(section, NoteSection):
                notes = [note for note in section.iter_notes() if note["n_name"] == "AMDGPU"]
                self.metadata += [note["n_descdata"] for note in notes if str(note["n_type"]) == _METADATA_NOTE]
        for section in sections:
            if isinstance(section, RelocationSection):
                self._read_relocations(section)

    def _read_symbols(self, table: Any) -> list[Symbol]:
        """The names are read here, because pyelftools would replace the bytes that are not UTF-8."""
        if table["sh_entsize"] != _SYMBOL_SIZE:
            raise _malformed(f"the symbols of {table.name!r} have {table['sh_entsize']} bytes each")
        names = self._bytes(table.stringtable["sh_offset"], table.stringtable["sh_size"], "a table of names")
        symbols = []
        for symbol in table.iter_symbols():
            end = names.find(0, symbol["st_name"])
            if end < 0:
                raise _malformed("the name of a symbol lies outside its table")
            name, info = names[symbol["st_name"] : end].decode(errors="surrogateescape"), symbol["st_info"]
            is_weak, is_function = info["bind"] == "STB_WEAK", info["type"] == "STT_FUNC"
            symbols.append(Symbol(name, symbol["st_shndx"], symbol["st_value"], is_weak, is_function))
        return symbols

    def _read_relocations(self, section: Any) -> None:
        """Not those of debug information, nor those that the linker has applied."""
        if not (section["sh_flags"] & SH_FLAGS.SHF_ALLOC if self.is_linked else section["sh_info"] in self.contents):
            return
        patched, symbols = None if self.is_linked else section["sh_info"], self.symbols.get(section["sh_link"], [])
        for entry in section.iter_relocations():
            index = entry["r_info_sym"]
            if not entry.is_RELA():
                raise Error(f"the relocations in {section.name!r} have no addends, which is not supported")
            if index and index >= len(symbols):
                raise _malformed(f"a relocation names symbol {index} of {len(symbols)}")
            symbol = symbols[index] if index else None
            self.relocations.append(
                Relocation(patched, entry["r_offset"], entry["r_info_type"], symbol, entry["r_addend"])
            )


def _malformed(cause: str) -> Error:
    return Error(f"this is not a well-formed ELF file: {cause}")
