"""The lines of the user's source in a code object's .debug_line, which is read when a line is first asked for."""

import zlib
from bisect import bisect_right
from functools import cached_property
from typing import Any

from elftools.common.exceptions import DWARFError
from elftools.dwarf.structs import DWARFStructs
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

from lanemask.core.directives import file_path
from lanemask.core.errors import Location
from lanemask.runtime.amdgpu.elf_file import MALFORMED
from lanemask.runtime.faults import SourceLine

_ABS64 = 3


class SourceLines:
    """`base` is where a linked file is loaded, and `sections` where those of a relocatable one are."""

    def __init__(self, elf: ELFFile, base: int, sections: dict[int | str, int]) -> None:
        self._elf = elf
        self._base = 0 if elf["e_type"] == "ET_REL" else base
        self._sections = sections

    def at(self, address: int) -> Location | None:
        index = bisect_right(self._rows, address, key=lambda row: row[0])
        return self._rows[index - 1][1] if index else None

    @cached_property
    def _rows(self) -> list[tuple[int, Location | None]]:
        """A damaged table gives no lines: it must not hide the fault that is being reported."""
        try:
            rows = [row for program in self._programs() for row in self._read(program)]
        except (*MALFORMED, DWARFError, zlib.error, MemoryError):
            return []
        return [(address, line) for address, _, line in sorted(rows, key=lambda row: row[:2])]

    def _programs(self) -> list[Any]:
        dwarf: Any = self._elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        section = dwarf.debug_line_sec
        if section is None:
            return []
        self._relocate(section.stream)
        programs, offset = [], 0
        while offset < section.size:  # pyelftools finds a program only through .debug_info, which may be missing
            version = int.from_bytes(section.stream.getvalue()[offset + 4 : offset + 6], "little")
            programs.append(dwarf._parse_line_program_at_offset(offset, DWARFStructs(True, 32, 8, version)))
            offset = programs[-1].program_end_offset
        return programs

    def _relocate(self, stream: Any) -> None:
        relocations = self._elf.get_section_by_name(".rela.debug_line")
        if self._base or not isinstance(relocations, RelocationSection):
            return
        symbols: Any = self._elf.get_section(relocations["sh_link"])
        for relocation in relocations.iter_relocations():
            symbol = symbols.get_symbol(relocation["r_info_sym"])
            value = self._sections.get(symbol["st_shndx"], 0) + symbol["st_value"] + relocation["r_addend"]
            start, size = relocation["r_offset"], 8 if relocation["r_info_type"] == _ABS64 else 4
            with stream.getbuffer() as data:  # which cannot grow
                data[start : start + size] = value.to_bytes(size, "little")

    def _read(self, program: Any) -> list[tuple[int, bool, Location | None]]:
        """At one address, the end of a sequence sorts before the start of the next."""
        entries = program.get_entries()
        is_from_zero = program["version"] >= 5
        folders = ([] if is_from_zero else [b""]) + list(program["include_directory"])
        paths = ([] if is_from_zero else [""]) + [
            file_path(_text(folders[entry.dir_index]), _text(entry.name)) for entry in program["file_entry"]
        ]
        rows: list[tuple[int, bool, Location | None]] = []
        for state in (entry.state for entry in entries if entry.state is not None):
            is_known = state.line > 0 and not state.end_sequence
            line = SourceLine(paths[state.file], state.line, state.column) if is_known else None
            rows.append((self._base + state.address, not state.end_sequence, line))
        return rows


def _text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
