"""A module as assembly that `llvm-mc` turns into the same code object."""

from typing import Final

from lanemask.amdgpu.abi import GRAPHICS_CONVENTION
from lanemask.amdgpu.emit import code as machine_code
from lanemask.amdgpu.emit.kernels import FinishedKernel
from lanemask.amdgpu.emit.metadata import target_name
from lanemask.amdgpu.emit.resources import Resources
from lanemask.amdgpu.emit.settings import EntrySettings, pal_metadata
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.objects.descriptor import DESCRIPTOR_SIZE
from lanemask.amdgpu.isa.objects.model import Binding, CodeObject, Section, Symbol, SymbolType, Visibility, symbol_name
from lanemask.amdgpu.isa.printer import Printer, symbol_text
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.directives import Line, file_directives, line_directive
from lanemask.core.patterns import regex
from lanemask.ir import model as ir
from lanemask.ir.lines import Lines
from lanemask.ir.text.spelling import quoted
from lanemask.mir.model import Function

_BINDINGS: Final = {Binding.GLOBAL: ".globl", Binding.WEAK: ".weak"}
_VISIBILITIES: Final = {Visibility.HIDDEN: ".hidden", Visibility.PROTECTED: ".protected"}
_BYTES_IN_A_LINE: Final = 16
_PLAIN_SCALAR: Final = r"[A-Za-z_][A-Za-z0-9_.-]*"
_STRAY_BYTE: Final = r"[\udc80-\udcff]"
_YAML_KEYWORDS: Final = ("y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity")


def print_assembly(
    target: Subtarget,
    functions: list[tuple[Function, Resources]],
    kernels: list[FinishedKernel],
    code: CodeObject,
    source: ir.Module,
) -> str:
    _require_utf_8(code, source)
    listing = _Listing(code, kernels, Lines(source))
    if target.is_hsa:
        listing.say(f'.amdgcn_target "{target_name(code.target_id)}"', f".amdhsa_code_object_version {code.version}")
        listing.contents([function for function, _ in functions])
        listing.metadata("amdgpu_metadata", code.metadata)
        return "\n".join(listing.lines)
    entries = [EntrySettings(function, resources) for function, resources in functions if info_of(function).is_entry]
    listing.contents([function for function, _ in functions])
    if target.is_pal:
        callees = [pair for pair in functions if pair[0].source.convention == GRAPHICS_CONVENTION]
        listing.metadata("amdgpu_pal_metadata", pal_metadata(entries, callees))
    else:
        listing.say('.section .AMDGPU.config,"",@progbits')
        listing.say(
            *[f".long {address:#x}, {value:#x}" for entry in entries for address, value in entry.registers.items()]
        )
        listing.lines.append("")
    return "\n".join(listing.lines)


def _require_utf_8(code: CodeObject, source: ir.Module) -> None:
    """Neither a symbol nor YAML has an escape for other bytes."""
    for string in [*code.symbols, *_strings_in(code.metadata)]:
        if not string.isascii() and regex(_STRAY_BYTE).search(string):
            spelled = quoted(string)
            position = source.source.text.upper().find(spelled.upper())
            raise source.source.error(position, f"assembly cannot spell {spelled}, which is not UTF-8; an object can")


def _strings_in(node: object) -> list[str]:
    children = list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []
    return [node] if isinstance(node, str) else [string for child in children for string in _strings_in(child)]


class _Listing:
    def __init__(self, code: CodeObject, kernels: list[FinishedKernel], source_lines: Lines) -> None:
        self.code = code
        self.kernels = kernels
        self.source_lines = source_lines
        self.lines: list[str] = []
        self.unprinted = dict(code.symbols)
        self.descriptors = {kernel.name: self.unprinted.pop(kernel.name + ".kd") for kernel in kernels}

    def contents(self, functions: list[Function]) -> None:
        code = self.code
        self.say(".text")
        top = len(self.lines)
        for number, function in enumerate(functions):
            self._function(function, number)
        self.lines[top:top] = ["\t" + directive for directive in file_directives(list(self.source_lines.files))]
        end = machine_code.CodeEnd(code.processor)
        self.say(f".p2alignl {end.line.bit_length() - 1}, {end.word:#x}", f".fill {end.count}, 4, {end.word:#x}")
        for kernel in self.kernels:
            self._descriptor(kernel)
        for section in (code.rodata, code.data, code.bss):
            self._variables(section)
        self._remaining_symbols(functions)

    def metadata(self, directive: str, document: dict[str, object]) -> None:
        self.lines += ["", f"\t.{directive}", "---", *_yaml_lines(document), "...", f"\t.end_{directive}", ""]

    def say(self, *statements: str) -> None:
        self.lines += ["\t" + statement for statement in statements]

    def _align(self, align: int) -> None:
        self.say(f".p2align {align.bit_length() - 1}")

    def _declare(self, symbol: Symbol) -> str:
        name = symbol_text(self.unprinted.pop(symbol.name).name)
        visibility = self.descriptors.get(symbol.name, symbol).visibility  # .amdhsa_kernel protects the kernel itself
        for directive in (_BINDINGS.get(symbol.binding), _VISIBILITIES.get(visibility)):
            if directive:
                self.say(f"{directive} {name}")
        if symbol.type != SymbolType.NONE:
            self.say(f".type {name},@{'function' if symbol.type == SymbolType.FUNCTION else 'object'}")
        return name

    def _function(self, function: Function, number: int) -> None:
        target = subtarget_of(function)
        printer = Printer(target.generation, target.wave_size, f".LBB{number}_")
        self.lines.append("")
        name = self._declare(self.code.symbols[symbol_name(function.name)])
        self._align(machine_code.function_alignment(function))
        self.lines.append(f"{name}:")
        self._source_line(self.source_lines.start(function.source))
        for block in function.blocks:
            if machine_code.block_alignment(block) > 4:
                self._align(machine_code.block_alignment(block))
            if block.number or block.predecessors:
                self.lines.append(f".LBB{number}_{block.number}:")
            for instruction in machine_code.machine_instructions(block):
                self._source_line(self.source_lines.advance(instruction.position))
                self.lines.append("\t" + printer.instruction(instruction))
        self.lines.append(f".Lfunc_end{number}:")
        self.say(f".size {name}, .Lfunc_end{number}-{name}")

    def _source_line(self, line: Line | None) -> None:
        if line is not None:
            self.lines.append("\t" + line_directive(line))

    def _descriptor(self, kernel: FinishedKernel) -> None:
        self.lines.append("")
        self.say(".section .rodata")
        self._align(self.code.rodata.align if kernel is self.kernels[0] else DESCRIPTOR_SIZE)
        self.say(f".amdhsa_kernel {symbol_text(kernel.name)}")
        self.lines += [f"\t\t.amdhsa_{field} {value}" for field, value in kernel.descriptor.items()]
        self.say(".end_amdhsa_kernel")

    def _variables(self, section: Section) -> None:
        """The section from its first variable on. Descriptors come before it."""
        symbols = [symbol for symbol in self.unprinted.values() if symbol.section is section]
        if not symbols:
            return
        labels: dict[int, list[Symbol]] = {}
        for symbol in symbols:
            labels.setdefault(symbol.offset, []).append(symbol)
        pointers = {relocation.offset: relocation for relocation in section.relocations}
        start = min(labels)
        stops = sorted({place for place in [*labels, *pointers, section.size] if place >= start})
        self.lines.append("")
        self.say(f".section {section.name}")
        self._align(min(section.align, start & -start) or section.align)
        for index, place in enumerate(stops):
            for symbol in labels.get(place, []):
                name = self._declare(symbol)
                self.say(f".size {name}, {symbol.size}")
                self.lines.append(f"{name}:")
            if place in pointers:
                addend = pointers[place].addend
                self.say(f".quad {symbol_text(pointers[place].symbol.name)}" + (f"{addend:+}" if addend else ""))
            if place < section.size:
                self._bytes(section, place + (8 if place in pointers else 0), stops[index + 1])

    def _bytes(self, section: Section, start: int, end: int) -> None:
        data = section.data[start:end].rstrip(b"\0")
        for offset in range(0, len(data), _BYTES_IN_A_LINE):
            self.say(".byte " + ", ".join([str(byte) for byte in data[offset : offset + _BYTES_IN_A_LINE]]))
        if start + len(data) < end:
            self.say(f".zero {end - start - len(data)}")

    def _remaining_symbols(self, functions: list[Function]) -> None:
        """Those that another object defines, and other names for functions."""
        originals = [self.code.symbols[symbol_name(function.name)] for function in functions]
        names = {symbol.offset: symbol_text(symbol.name) for symbol in originals}
        for symbol in list(self.unprinted.values()):
            name = self._declare(symbol)
            if symbol.section is not None:
                self.say(f".set {name}, {names[symbol.offset]}")


def _yaml_lines(node: object) -> list[str]:
    """A dict or a list that is not empty, in block style."""
    lines = []
    if isinstance(node, dict):
        for name, value in node.items():
            key = name if str(name).startswith(".") and regex(_PLAIN_SCALAR).fullmatch(name[1:]) else _yaml_scalar(name)
            if isinstance(value, dict | list) and value:
                lines += [f"{key}:", *["  " + line for line in _yaml_lines(value)]]
            else:
                lines.append(f"{key}: {_yaml_scalar(value)}")
    elif isinstance(node, list):
        for item in node:
            inner = _yaml_lines(item) if isinstance(item, dict) else [_yaml_scalar(item)]
            lines += ["- " + inner[0], *["  " + line for line in inner[1:]]]
    return lines


def _yaml_scalar(value: object) -> str:
    """LLVM guesses the type of any scalar that has no tag, even in quotes."""
    if not isinstance(value, str):
        return str(value).lower()
    if regex(_PLAIN_SCALAR).fullmatch(value) and value.lower() not in _YAML_KEYWORDS:
        return value
    escaped = [letter if " " <= letter <= "~" and letter not in '"\\' else f"\\U{ord(letter):08x}" for letter in value]
    return '!str "' + "".join(escaped) + '"'
