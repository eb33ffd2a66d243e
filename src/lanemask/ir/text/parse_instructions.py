"""Reads an instruction, from its opcode to its last operand.

The reader checks what it needs to give each result its type; the other rules of types are the verifier's.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Block, Instruction, Value
from lanemask.ir.opcodes import ORDERING_NAMES, RMW_NAMES, Op, is_terminator
from lanemask.ir.text.parse_attributes import read_alignment
from lanemask.ir.text.parse_calls import read_call
from lanemask.ir.text.parse_types import read_address_space, read_type, read_value_type, require_size
from lanemask.ir.text.parse_values import (
    operation,
    read_choice,
    read_flags,
    read_predicate,
    read_typed_constant,
    read_typed_value,
    read_value,
)
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token
from lanemask.ir.text.words import NO_OPCODE
from lanemask.ir.types import Type

_TAIL_MARKS: Final = ("tail", "musttail", "notail")
_ORDERINGS: Final = {name: ordering for ordering, name in enumerate(ORDERING_NAMES)}
_RMW_OPERATIONS: Final = {name: variant for variant, name in enumerate(RMW_NAMES)}
_EXCEPTIONS: Final = (
    "invoke",
    "landingpad",
    "resume",
    "catchswitch",
    "catchpad",
    "catchret",
    "cleanuppad",
    "cleanupret",
)


def read_instruction(reader: Reader, position: int) -> Instruction:
    word = reader.token
    opcode = reader.word.opcode
    if opcode == NO_OPCODE and reader.kind == Token.WORD and word in _TAIL_MARKS:
        opcode = Op.CALL
    if opcode == NO_OPCODE:
        if reader.kind == Token.WORD and (word in _EXCEPTIONS or word == "callbr" or word == "indirectbr"):
            raise reader.error(f"{word} is not supported")
        if reader.kind == Token.LABEL or reader.kind == Token.CLOSE_CURLY:
            raise reader.error("the block before this has no terminator")
        raise reader.expected("an instruction")
    reader.advance()
    if is_terminator(opcode):
        return _read_terminator(reader, opcode)
    if opcode == Op.CALL:
        return read_call(reader, word)
    is_atomic = (opcode == Op.LOAD or opcode == Op.STORE) and reader.accept_word("atomic")
    flags = read_flags(reader)
    if opcode <= Op.FREM:
        instruction = _read_binary(reader, opcode)
    elif opcode <= Op.ADDRSPACECAST:
        source = read_typed_value(reader)
        reader.expect_word("to")
        instruction = Instruction(opcode, read_value_type(reader), [source])
    elif opcode == Op.GEP:
        instruction = _read_address(reader, position)
    elif Op.LOAD <= opcode <= Op.CMPXCHG:
        instruction = _read_access(reader, opcode, is_atomic, position)
    else:
        instruction = _read_rarer(reader, opcode, position)
    instruction.flags = flags
    return instruction


def _read_rarer(reader: Reader, opcode: int, position: int) -> Instruction:
    if opcode == Op.ICMP or opcode == Op.FCMP:
        predicate = read_predicate(reader, opcode)
        comparison = _read_binary(reader, opcode)
        comparison.type = comparison.type.with_scalar(types.I1)
        comparison.variant = predicate
        return comparison
    if opcode == Op.PHI:
        return _read_phi(reader)
    if opcode == Op.EXTRACTVALUE or opcode == Op.INSERTVALUE:
        return _read_member_access(reader, opcode, position)
    if opcode == Op.ALLOCA:
        return _read_alloca(reader, position)
    if opcode == Op.FENCE:
        fence = Instruction(opcode, types.VOID, [])
        _read_ordering(reader, fence)
        return fence
    operands = [read_typed_value(reader)]
    if opcode == Op.VA_ARG:
        reader.expect(Token.COMMA)
        return Instruction(opcode, read_value_type(reader), operands)
    while _has_more_operands(reader):
        operands.append(read_typed_value(reader))
    return operation(reader, opcode, operands, position)


def _has_more_operands(reader: Reader) -> bool:
    return reader.accept(Token.COMMA) and reader.kind != Token.METADATA


def _read_binary(reader: Reader, opcode: int) -> Instruction:
    type = read_value_type(reader)
    left = read_value(reader, type)
    reader.expect(Token.COMMA)
    return Instruction(opcode, type, [left, read_value(reader, type)])


def _read_address(reader: Reader, position: int) -> Instruction:
    subject = read_value_type(reader)
    require_size(reader, subject, position)
    _expect_address(reader, subject)
    operands = [read_typed_value(reader)]
    while _has_more_operands(reader):
        operands.append(read_typed_value(reader))
    address = operation(reader, Op.GEP, operands, position)
    address.subject_type = subject
    return address


def _expect_address(reader: Reader, subject: Type) -> None:
    """The comma after the type that a `load` or a `getelementptr` works on."""
    if reader.kind != Token.COMMA and subject.is_pointer:
        raise reader.error("a typed pointer does not give the type here: write it first, as in 'load i32, ptr %p'")
    reader.expect(Token.COMMA)


def _read_access(reader: Reader, opcode: int, is_atomic: bool, position: int) -> Instruction:
    variant = read_choice(reader, _RMW_OPERATIONS, "an atomic operation") if opcode == Op.ATOMICRMW else 0
    operands = []
    if opcode == Op.LOAD:
        type = read_value_type(reader)
        _expect_address(reader, type)
    else:
        type = types.VOID
        operands.append(read_typed_value(reader))
        reader.expect(Token.COMMA)
    operands.append(read_typed_value(reader))
    if opcode == Op.ATOMICRMW:
        type = operands[1].type
    elif opcode == Op.CMPXCHG:
        reader.expect(Token.COMMA)
        operands.append(read_typed_value(reader))
        type = types.struct([operands[1].type, types.I1])
    access = Instruction(opcode, type, operands)
    require_size(reader, access.access_type, position)
    if is_atomic or opcode >= Op.ATOMICRMW:
        _read_ordering(reader, access)
        access.variant = read_choice(reader, _ORDERINGS, "an ordering") if opcode == Op.CMPXCHG else variant
    return access


def _read_ordering(reader: Reader, instruction: Instruction) -> None:
    if reader.accept_word("syncscope"):
        reader.expect(Token.OPEN)
        instruction.scope = reader.take_string()
        reader.expect(Token.CLOSE)
    instruction.ordering = read_choice(reader, _ORDERINGS, "an ordering")


def _read_alloca(reader: Reader, position: int) -> Instruction:
    subject = read_value_type(reader)
    require_size(reader, subject, position)
    count: Value | None = None
    align = space = 0
    while _has_more_operands(reader):
        if reader.accept_word("align"):
            align = read_alignment(reader)
        elif reader.at("addrspace"):
            space = read_address_space(reader)
        elif count is None:
            count = read_typed_value(reader)
        else:
            raise reader.expected("'align' or 'addrspace'")
    alloca = Instruction(Op.ALLOCA, types.pointer(space), [Constant(types.I32, 1) if count is None else count])
    alloca.subject_type = subject
    alloca.align = align
    return alloca


def _read_phi(reader: Reader) -> Instruction:
    type = read_value_type(reader)
    values = []
    blocks = []
    while reader.accept(Token.OPEN_SQUARE):
        values.append(read_value(reader, type))
        reader.expect(Token.COMMA)
        blocks.append(reader.block())
        reader.expect(Token.CLOSE_SQUARE)
        if not reader.accept(Token.COMMA):
            break
    return Instruction(Op.PHI, type, values, blocks)


def _read_member_access(reader: Reader, opcode: int, position: int) -> Instruction:
    operands = [read_typed_value(reader)]
    if opcode == Op.INSERTVALUE:
        reader.expect(Token.COMMA)
        operands.append(read_typed_value(reader))
    member = operands[0].type
    indices = []
    while _has_more_operands(reader):
        index = reader.take_count()
        if not member.is_aggregate or index >= member.member_count:
            raise reader.source.error(position, f"{member} has no member {index}")
        member = member.member(index)
        indices.append(index)
    if not indices:
        raise reader.expected("an index")
    instruction = Instruction(opcode, member if opcode == Op.EXTRACTVALUE else operands[0].type, operands)
    instruction.indices = indices
    return instruction


def _read_terminator(reader: Reader, opcode: int) -> Instruction:
    operands: list[Value] = []
    targets: list[Block] = []
    if opcode == Op.RET:
        type = read_type(reader)
        if type is not types.VOID:
            operands.append(read_value(reader, type))
    elif opcode != Op.UNREACHABLE:
        if opcode == Op.SWITCH or not reader.at("label"):
            operands.append(read_typed_value(reader))
            reader.expect(Token.COMMA)
        targets.append(_read_label(reader))
        if opcode == Op.SWITCH:
            reader.expect(Token.OPEN_SQUARE)
            while not reader.accept(Token.CLOSE_SQUARE):
                operands.append(read_typed_constant(reader))
                reader.expect(Token.COMMA)
                targets.append(_read_label(reader))
        elif operands:
            reader.expect(Token.COMMA)
            targets.append(_read_label(reader))
    return Instruction(opcode, types.VOID, operands, targets)


def _read_label(reader: Reader) -> Block:
    reader.expect_word("label")
    return reader.block()
