"""Reads assembly line by line. A statement raises ValueError, which gets its place here."""

import re
import struct
from typing import Final

from lanemask.amdgpu.isa.assembler.data import add_data, alignment_bits, argument_at
from lanemask.amdgpu.isa.assembler.deferred import Deferred, KernelBlock
from lanemask.amdgpu.isa.assembler.metadata import read_metadata
from lanemask.amdgpu.isa.encoder import Encoder
from lanemask.amdgpu.isa.expressions import NAME, QUOTED, Scope, read_name, split_list, unquoted
from lanemask.amdgpu.isa.objects import descriptor
from lanemask.amdgpu.isa.objects.line_table import LineTable
from lanemask.amdgpu.isa.objects.loadable import LinkError, write_loadable
from lanemask.amdgpu.isa.objects.model import VERSIONS, Binding, CodeObject, Section, Symbol, SymbolType, Visibility
from lanemask.amdgpu.isa.parser import parse_instruction
from lanemask.amdgpu.isa.processors import encoded_names, has_encoder, switches_of, target_id
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.core.directives import read_file_directive, read_line_directive
from lanemask.core.errors import Error, Source
from lanemask.core.files import as_text
from lanemask.core.languages import ASSEMBLY, blame_language

_CODE: Final = re.compile(rf'(?:[^;/"]++|{QUOTED}|/(?!/))*+')  # a line up to its comment
_LABEL: Final = re.compile(rf"({NAME})\s*:\s*")
_ASSIGNMENT: Final = re.compile(rf"({NAME})\s*=(.*)")
_TARGET: Final = re.compile(r'^[ \t]*\.amdgcn_target\s+"[\w.]+-amd-amdhsa-\w*-([\w-]+)((?::\w+[-+])*)"', re.MULTILINE)
_WAVE64: Final = re.compile(r"^[ \t]*\.amdhsa_wavefront_size32[ \t]+0\b", re.MULTILINE)
_BINDINGS: Final = {".globl": Binding.GLOBAL, ".global": Binding.GLOBAL, ".weak": Binding.WEAK, ".local": Binding.LOCAL}
_VISIBILITIES: Final = {".hidden": Visibility.HIDDEN, ".protected": Visibility.PROTECTED}
_IGNORED: Final = (".amdgcn_target", ".ident", ".addrsig", ".addrsig_sym")


def assemble(text: str, name: str) -> bytes:
    """Errors call the text `name`."""
    source = Source(name, as_text(text, name))
    try:
        return _Assembler(source).run()
    except Error as error:
        raise blame_language(error, source.text, ASSEMBLY) from None


class _Assembler:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.target, target = _target_of(source)
        self.code = CodeObject(self.target.chip, VERSIONS[-1], target)
        self.scope = Scope(self.code)
        self.section: Section | None = self.code.text  # None in one that is not loaded
        self.deferred = Deferred(self.scope)
        self.open_kernel: KernelBlock | None = None
        self.metadata_start = -1
        self.lines = LineTable()

    def run(self) -> bytes:
        try:
            start = 0
            for line in self.source.text.split("\n"):
                self.deferred.position = start + len(line) - len(line.lstrip())
                start += len(line) + 1
                self._line(line.strip(), start)
            if self.open_kernel is not None or self.metadata_start >= 0:
                raise ValueError("the file ends inside .amdhsa_kernel or .amdgpu_metadata")
            self.deferred.finish()
            return write_loadable(self.code, self.lines if self.lines.lines else None)
        except ValueError as error:
            raise self.source.error(self.deferred.position, str(error)) from None
        except LinkError as error:
            raise self.source.error(self.deferred.first_use(error.symbol), error.message) from None

    def _line(self, line: str, next_line: int) -> None:
        match = _CODE.match(line)
        code = "" if match is None else match[0].rstrip()
        if self.metadata_start >= 0:
            if code == ".end_amdgpu_metadata":
                self.code.metadata = read_metadata(self.source, self.metadata_start, self.deferred.position)
                self.metadata_start = -1
            return
        start = 0
        while (label := _LABEL.match(code, start)) is not None:
            if self.section is not None:
                self._define(self.code.symbol(read_name(label[1])), self.section)
            start = label.end()
        if start < len(code):
            self._statement(code[start:], next_line)

    def _define(self, symbol: Symbol, section: Section) -> None:
        if symbol.name in self.scope.assignments:
            raise ValueError(f"the symbol '{symbol.name}' is defined twice")
        symbol.define(section)

    def _assign(self, spelled: str, expression: str) -> None:
        name = read_name(spelled)
        self.scope.assign(name, expression)
        self.deferred.assigned_at[name] = self.deferred.position

    def _statement(self, statement: str, next_line: int) -> None:
        word = statement.split(None, 1)[0]
        rest = statement.removeprefix(word).strip()
        if word == ".amdgpu_metadata":
            self.metadata_start = next_line
        elif word.startswith(".amdhsa_") or word == ".end_amdhsa_kernel":
            self._kernel_directive(word.removeprefix(".amdhsa_"), rest)
        elif assignment := _ASSIGNMENT.fullmatch(statement):
            self._assign(assignment[1], assignment[2])
        elif word in (".file", ".loc"):
            self._line_directive(statement)
        elif word.startswith("."):
            self._directive(word, rest)
        elif not word.startswith("#"):
            self._instruction(statement)

    def _line_directive(self, statement: str) -> None:
        file, line = read_file_directive(statement), read_line_directive(statement)
        if file is not None:
            self.lines.files[file[0]] = file[1]
        elif line is not None and line.file not in self.lines.files:
            raise ValueError(f"no .file before this has the number {line.file}")
        elif self.section is self.code.text:
            self.lines.add(self.code.text.size, line)

    def _instruction(self, statement: str) -> None:
        text = self.code.text
        if self.section is not text or text.size % 4:
            raise ValueError("an instruction must be in .text, at a multiple of 4 bytes")
        encoder = Encoder(self.target.generation, self.target.wave_size)
        encoder.encode(parse_instruction(statement, self.target, self.scope))
        for fixup in encoder.fixups:
            place = text.size + 4 * fixup.word
            size = 2 if fixup.is_branch else 4
            self.deferred.add_hole(text, place, size, fixup.operand.text, fixup.is_branch)
        text.append(struct.pack(f"<{len(encoder.words)}I", *encoder.words))

    def _directive(self, word: str, rest: str) -> None:
        arguments = split_list(rest)
        if word in (".text", ".data", ".bss", ".rodata", ".section"):
            self.section = self._section_named(unquoted(argument_at(arguments, 0)) if word == ".section" else word)
        elif word in (".set", ".equ"):
            self._assign(argument_at(arguments, 0), ",".join(arguments[1:]))
        elif word in _BINDINGS or word in _VISIBILITIES or word in (".type", ".size", ".comm"):
            self._symbol_directive(word, self.code.symbol(read_name(argument_at(arguments, 0))), arguments)
        elif self.section is not None and word not in _IGNORED and not word.startswith(".cfi_"):
            add_data(self.deferred, word, self.section, arguments)

    def _section_named(self, name: str) -> Section | None:
        for section in (self.code.text, self.code.rodata, self.code.data, self.code.bss):
            if (name + ".").startswith(section.name + "."):
                return section
        if name.startswith((".debug_", ".note", ".AMDGPU.", ".comment", ".llvm")):
            return None
        raise ValueError(f"the section {name} is not supported")

    def _symbol_directive(self, word: str, symbol: Symbol, arguments: list[str]) -> None:
        symbol.binding = _BINDINGS.get(word, symbol.binding)
        symbol.visibility = _VISIBILITIES.get(word, symbol.visibility)
        if word == ".type":
            symbol.type = SymbolType.FUNCTION if "func" in argument_at(arguments, 1).lower() else SymbolType.OBJECT
        elif word == ".size":
            self.deferred.sizes.append((self.deferred.position, symbol, argument_at(arguments, 1)))
        elif word == ".comm":
            symbol.size = self.scope.number(argument_at(arguments, 1))
            self.code.bss.pad(1 << alignment_bits(self.scope.number(argument_at(arguments, 2, "1"))))
            self._define(symbol, self.code.bss)
            self.code.bss.skip(symbol.size)

    def _kernel_directive(self, name: str, rest: str) -> None:
        block = self.open_kernel
        if name == "code_object_version":
            self.code.version = self.scope.number(rest)
            if self.code.version not in VERSIONS:
                raise ValueError(f"code object version {self.code.version} is not supported: only 4 to 6 are")
        elif name == "kernel" and block is None:
            self.open_kernel = KernelBlock(self.deferred.position, self.code.symbol(read_name(rest)))
        elif block is None:
            raise ValueError("this directive belongs after .amdhsa_kernel")
        elif name == ".end_amdhsa_kernel":
            block.offset = self.code.add_descriptor(block.kernel, {"next_free_vgpr": 0}).offset
            self.deferred.kernels.append(block)
            self.open_kernel = None
        elif name in descriptor.fields_of(self.target.chip) or name in descriptor.UNRECORDED:
            block.fields[name] = (self.deferred.position, rest)
        else:
            raise ValueError(f"{self.target.processor} has no .amdhsa_{name}")


def _target_of(source: Source) -> tuple[Subtarget, str]:
    """With its id. The size of a wave decides how wide a lane mask is, and only a later descriptor says it."""
    match = _TARGET.search(source.text)
    if match is None:
        raise source.error(0, f'expected a line such as .amdgcn_target "{HSA_TRIPLE}--gfx1030"')
    switches = switches_of(match[2]) + (",+wavefrontsize64" if _WAVE64.search(source.text) else "")
    try:
        target = Subtarget(HSA_TRIPLE, match[1], switches)
    except Error as error:
        raise source.error(match.start(1), error.message) from None
    if not has_encoder(target.chip):
        raise source.error(match.start(1), f"assembly for {match[1]} is not supported: only for {encoded_names()}")
    return target, target_id(target.chip, switches)
