"""Reads the body of a function: blocks of statements, each an instruction with its name and what trails it."""

from lanemask.ir import types
from lanemask.ir.model import Block, Instruction
from lanemask.ir.opcodes import Op, is_terminator
from lanemask.ir.text.parse_attributes import read_alignment
from lanemask.ir.text.parse_calls import read_debug_record
from lanemask.ir.text.parse_instructions import read_instruction
from lanemask.ir.text.parse_metadata import read_node, with_attachment
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token


def read_body(reader: Reader) -> None:
    reader.expect(Token.OPEN_CURLY)
    while True:
        block = reader.define_block()
        while not _read_statement(reader, block):
            pass
        while reader.at("uselistorder"):
            skip_use_list_order(reader)
        if reader.accept(Token.CLOSE_CURLY):
            return


def skip_use_list_order(reader: Reader) -> None:
    previous = Token.WORD
    while previous != Token.COMMA or reader.kind != Token.OPEN_CURLY:
        if reader.kind == Token.END:
            raise reader.expected("a list of indices")
        previous = reader.kind
        reader.advance()
    reader.advance()
    while not reader.accept(Token.CLOSE_CURLY):
        reader.take_count()
        reader.accept(Token.COMMA)


def _read_statement(reader: Reader, block: Block) -> bool:
    """Whether it ends the block."""
    position = reader.start
    name = ""
    if reader.kind == Token.LOCAL:
        name = reader.token
        reader.advance()
        reader.expect(Token.EQUALS)
    if reader.kind == Token.HASH:
        instruction = read_debug_record(reader, position)
    else:
        instruction = read_instruction(reader, position)
        instruction.position = position
    if reader.kind == Token.METADATA or reader.kind == Token.COMMA:
        _read_trailers(reader, instruction)
    if Op.ALLOCA <= instruction.opcode <= Op.CMPXCHG and not instruction.align:
        instruction.align = _default_alignment(reader, instruction)
    if instruction.type is not types.VOID:
        reader.define_local(name, instruction, position)
    elif name:
        raise reader.source.error(position, f"%{name} names an instruction that has no result")
    block.insert(instruction)
    return is_terminator(instruction.opcode)


def _read_trailers(reader: Reader, instruction: Instruction) -> None:
    """The comma before the first may have been read already."""
    reader.accept(Token.COMMA)
    while True:
        if Op.LOAD <= instruction.opcode <= Op.CMPXCHG and reader.accept_word("align"):
            instruction.align = read_alignment(reader)
        elif reader.kind == Token.METADATA and reader.token == "dbg":
            reader.advance()
            reader.locate(instruction, read_node(reader))
        else:
            instruction.metadata = with_attachment(reader, instruction.metadata)
        if not reader.accept(Token.COMMA):
            return


def _default_alignment(reader: Reader, instruction: Instruction) -> int:
    layout = reader.module.layout
    if instruction.opcode == Op.ALLOCA:
        return layout.preferred_align(instruction.subject_type)
    if instruction.opcode <= Op.STORE:
        if instruction.ordering:
            raise reader.source.error(instruction.position, "an atomic load or store must state its alignment")
        return layout.align(instruction.access_type)
    return 1 << (layout.store_size(instruction.access_type) - 1).bit_length()
