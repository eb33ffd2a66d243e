"""Reads a module of LLVM's text IR, as LLVM 15 to 22 write it, in one pass.

This file reads what stands at the top level; the `parse_*` modules read the parts.
"""

from typing import Final

from lanemask.core.errors import Error, Source
from lanemask.ir.intrinsics import base_name, declare_intrinsic
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Module
from lanemask.ir.opcodes import Op
from lanemask.ir.text.parse_attributes import (
    finish_attributes,
    read_group_definition,
)
from lanemask.ir.text.parse_body import skip_use_list_order
from lanemask.ir.text.parse_calls import finish_calls
from lanemask.ir.text.parse_metadata import read_metadata_definition
from lanemask.ir.text.parse_symbols import read_comdat, read_function, read_global
from lanemask.ir.text.parse_types import (
    check_nesting,
    read_struct_definition,
)
from lanemask.ir.text.reader import Forward, Reader
from lanemask.ir.text.scanner import Token
from lanemask.ir.text.upgrade import upgrade_module
from lanemask.ir.types import Type

_BITCODE_MAGIC: Final = "BC"


def parse_module(text: str, name: str = "<input>", layout: str = "", structs: dict[str, Type] | None = None) -> Module:
    """`layout` is the data layout of a text that names none. `structs` has the types to use for some struct names."""
    reader = _after_header(text, name)
    reader.given_structs = structs or {}
    if layout and not reader.module.layout.text:
        reader.module.layout = DataLayout(layout)
    try:
        while reader.kind != Token.END:
            _read_entity(reader)
    except Error as error:
        from lanemask.core.languages import IR, blame_language

        raise blame_language(error, text, IR) from None
    _finish(reader)
    return reader.module


def parse_header(text: str, name: str) -> Module:
    """An empty module with the triple and the data layout that the text begins with."""
    return _after_header(text, name).module


def _after_header(text: str, name: str) -> Reader:
    reader = Reader(Source(name, text.removeprefix("\ufeff")))
    if text.startswith(_BITCODE_MAGIC):
        raise reader.error("this is bitcode, which must be given as bytes")
    reader.advance()
    while _read_header(reader):
        pass
    return reader


def _read_header(reader: Reader) -> bool:
    module = reader.module
    if reader.accept_word("source_filename"):
        reader.expect(Token.EQUALS)
        module.source_filename = reader.take_string()
    elif not reader.accept_word("target"):
        return False
    elif reader.accept_word("triple"):
        reader.expect(Token.EQUALS)
        module.triple = reader.take_string()
    else:
        reader.expect_word("datalayout")
        reader.expect(Token.EQUALS)
        position = reader.start
        try:
            module.layout = DataLayout(reader.take_string())
        except ValueError as entry:
            problem = "is big-endian" if str(entry) == "E" else f"has the malformed entry '{str(entry)[:40]}'"
            raise reader.source.error(position, f"this data layout {problem}") from None
    return True


def _read_entity(reader: Reader) -> None:
    if reader.kind == Token.METADATA:
        read_metadata_definition(reader)
    elif reader.kind == Token.GLOBAL:
        read_global(reader)
    elif reader.kind == Token.LOCAL:
        read_struct_definition(reader)
    elif reader.at("declare") or reader.at("define"):
        read_function(reader)
    elif reader.accept_word("attributes"):
        read_group_definition(reader)
    elif reader.accept_word("module"):
        reader.expect_word("asm")
        reader.module.assembly.append(reader.take_string())
    elif reader.kind == Token.WORD and reader.token.startswith("$"):
        read_comdat(reader)
    elif reader.at("uselistorder") or reader.at("uselistorder_bb"):
        skip_use_list_order(reader)
    elif reader.at("target") or reader.at("source_filename"):
        raise reader.error("the target and the name of the source must stand before everything else")
    else:
        raise reader.expected("a function, a global, a type, an attribute group or metadata")


def _finish(reader: Reader) -> None:
    for name, position in reader.undefined.items():
        raise reader.source.error(position, f"{name} is not defined")
    for struct in reader.module.structs:
        check_nesting(reader, struct, reader.struct_positions[struct])
    for forward in reader.forward_globals.values():
        _declare_implicitly(reader, forward)
    reader.resolve_holders()
    finish_attributes(reader)
    finish_calls(reader)
    for function in reader.module.functions():
        if function.attributes.has("align"):
            function.align = function.attributes.number("align")
            function.attributes = function.attributes.without_keyword("align")
    upgrade_module(reader.module)


def _declare_implicitly(reader: Reader, forward: Forward) -> None:
    """An intrinsic needs no declaration, nor the suffixes of its name."""
    if not forward.name.startswith("llvm.") or not forward.use_count:
        raise reader.source.error(forward.position, f"@{forward.name} is not defined")
    name = base_name(forward.name)
    for call in forward.users().copy():
        if call.opcode != Op.CALL or call.operands[-1] is not forward:
            raise reader.source.error(call.position, f"the intrinsic @{forward.name} can only be called")
        declared = declare_intrinsic(reader.module, name, call.subject_type)
        if declared.position < 0:
            declared.position = call.position
        call.set_operand(len(call.operands) - 1, declared)
