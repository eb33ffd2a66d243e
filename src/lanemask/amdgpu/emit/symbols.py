"""The symbols of IR globals, and the contents of variables."""

from typing import Final

from lanemask.amdgpu.isa.objects.model import (
    Binding,
    CodeObject,
    Relocation,
    RelocationType,
    Section,
    Symbol,
    SymbolType,
    Visibility,
    symbol_name,
)
from lanemask.amdgpu.target import REGION
from lanemask.ir.constants import Undefined, Zeros
from lanemask.ir.image import Evaluator, Image, Reference
from lanemask.ir.model import Alias, Function, Global, Variable
from lanemask.ir.target import Space

_WEAK_LINKAGES: Final = ("weak", "weak_odr", "linkonce", "linkonce_odr", "common", "extern_weak")
_VISIBILITIES: Final = {"hidden": Visibility.HIDDEN, "protected": Visibility.PROTECTED}
_SECTION_NAMES: Final = ("", ".text", ".data", ".bss", ".rodata")


def _is_spellable(name: str) -> bool:
    """Assembly keeps `.L` for its own labels, and each section's name is a symbol too."""
    has_control = not name.isprintable() and any(character < " " or character == "\x7f" for character in name)
    return not has_control and not name.startswith(".L") and name not in _SECTION_NAMES


def symbol_of(code: CodeObject, value: Global) -> Symbol:
    name = symbol_name(value.name)
    known = code.symbols.get(name)
    if known is not None:
        return known
    if not _is_spellable(name):
        raise value.error(
            f"the name {name!r} cannot be a symbol: it has a control character, begins with .L, or is a section's"
        )
    if isinstance(value, Variable) and not is_in_memory(value):
        raise value.error(f"@{value.name} has no address that a code object can hold")
    symbol = code.symbol(name)
    symbol.type = SymbolType.FUNCTION if isinstance(value, Function) else SymbolType.OBJECT
    if not value.is_local:
        symbol.binding = Binding.WEAK if value.linkage in _WEAK_LINKAGES else Binding.GLOBAL
        symbol.visibility = _VISIBILITIES.get(value.visibility, Visibility.DEFAULT)
    return symbol


def is_in_memory(variable: Variable) -> bool:
    """LDS has its addresses from selection, and `llvm.used` and its kin speak only to the compiler."""
    return variable.type.address_space not in (Space.SHARED, REGION) and not variable.name.startswith("llvm.")


def add_variable(code: CodeObject, variable: Variable) -> None:
    layout = variable.module.layout
    image = None if isinstance(variable.initializer, Undefined | Zeros) else Image(variable)
    references = [] if image is None else image.references
    is_zero = image is None or not (references or image.data.strip(b"\0"))
    # The loader writes the pointers, so they cannot be read-only.
    section = code.rodata if variable.is_constant and not references else code.bss if is_zero else code.data
    symbol = symbol_of(code, variable)
    symbol.size = layout.size(variable.value_type)
    section.pad(variable.align or layout.align(variable.value_type))
    symbol.define(section)
    for reference in references:
        _add_pointer(code, section, variable, reference)
    if image is None or is_zero:
        section.skip(symbol.size)
    else:
        section.append(bytes(image.data))


def _add_pointer(code: CodeObject, section: Section, variable: Variable, reference: Reference) -> None:
    if reference.size != 8:
        raise variable.error(f"@{variable.name} holds the address of @{reference.symbol.name} in other than 64 bits")
    symbol = symbol_of(code, reference.symbol)
    section.relocations.append(
        Relocation(section.size + reference.offset, RelocationType.ABS64, symbol, reference.addend)
    )


def add_alias(code: CodeObject, alias: Alias) -> None:
    """Once everything else has its place."""
    place = Evaluator(alias).evaluate(alias)
    if isinstance(place, int):
        raise alias.error(f"the alias @{alias.name} must name a function or a variable")
    if isinstance(place.symbol, Variable) and not is_in_memory(place.symbol):
        return
    original = code.symbols.get(symbol_name(place.symbol.name))
    if original is None or original.section is None:
        raise alias.error(f"the alias @{alias.name} must name a function or a variable that is defined")
    offset = original.offset + place.addend
    splits_pointer = any(0 < offset - pointer.offset < 8 for pointer in original.section.relocations)
    if place.addend and (isinstance(place.symbol, Function) or not 0 < place.addend <= original.size or splits_pointer):
        raise alias.error(f"the alias @{alias.name} must name a function's start, or a member of a variable")
    symbol = symbol_of(code, alias)
    symbol.section, symbol.offset = original.section, offset
    symbol.size, symbol.type = original.size - place.addend, original.type
