"""Reads operands: names, literals, aggregates and constant expressions."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Aggregate, Bytes, Constant, Expression, Undefined, zero
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import FCMP_NAMES, ICMP_NAMES, OPCODE_NAMES, Op, is_binary, is_cast
from lanemask.ir.text.parse_numbers import float_bits, integer_bits
from lanemask.ir.text.parse_types import read_value_type, require_size
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token, string_bytes
from lanemask.ir.types import Kind, Type

_ICMP_PREDICATES: Final = {name: predicate for predicate, name in ICMP_NAMES.items()}
_FCMP_PREDICATES: Final = {name: predicate for predicate, name in enumerate(FCMP_NAMES)}
_UNSUPPORTED: Final = ("blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth")


def read_value(reader: Reader, type: Type) -> Value:
    return reader.local_value(type) if reader.kind == Token.LOCAL else read_constant(reader, type)


def read_typed_value(reader: Reader) -> Value:
    return read_value(reader, read_value_type(reader))


def read_typed_constant(reader: Reader) -> Value:
    return read_constant(reader, read_value_type(reader))


def read_constant(reader: Reader, type: Type) -> Value:
    kind = reader.kind
    if kind == Token.NUMBER:
        is_count = type.is_integer and reader.word.is_count
        return Constant(type, reader.take_count()) if is_count else _read_number(reader, type)
    if kind == Token.GLOBAL:
        if not type.is_pointer:
            raise reader.expected(f"a constant of the type {type}")
        return reader.global_value(type)
    position = reader.start
    reader.descend()
    constant = _read_word(reader, type) if kind == Token.WORD else _read_aggregate(reader, type)
    reader.ascend()
    if constant.type is not type:
        raise reader.source.error(position, f"this constant has the type {constant.type}, but is used as {type}")
    return constant


def read_flags(reader: Reader) -> int:
    flags = 0
    while reader.word.flag:
        flags |= reader.word.flag
        reader.advance()
    return flags


def read_choice(reader: Reader, choices: dict[str, int], description: str) -> int:
    choice = choices.get(reader.token) if reader.kind == Token.WORD else None
    if choice is None:
        raise reader.expected(description)
    reader.advance()
    return choice


def read_predicate(reader: Reader, opcode: int) -> int:
    return read_choice(reader, _ICMP_PREDICATES if opcode == Op.ICMP else _FCMP_PREDICATES, "a predicate")


def _address_type(operands: list[Value]) -> Type:
    """The result of a `getelementptr`, which is a vector if any operand is."""
    for operand in operands:
        if operand.type.is_vector:
            return operand.type.with_scalar(operands[0].type.scalar)
    return operands[0].type


def operation(reader: Reader, opcode: int, operands: list[Value], position: int) -> Instruction:
    """An instruction that is written as a list of typed operands and nothing more."""
    if opcode == Op.GEP:
        return Instruction(opcode, _address_type(operands), operands)
    is_ternary = opcode == Op.SELECT or opcode == Op.INSERTELEMENT or opcode == Op.SHUFFLEVECTOR
    count = 3 if is_ternary else 1 if opcode == Op.FNEG or opcode == Op.FREEZE else 2
    if len(operands) != count:
        raise reader.source.error(position, f"{OPCODE_NAMES[opcode]} takes {count} operands, not {len(operands)}")
    type = operands[1 if opcode == Op.SELECT else 0].type
    if opcode == Op.ICMP or opcode == Op.FCMP:
        type = type.with_scalar(types.I1)
    elif Op.EXTRACTELEMENT <= opcode <= Op.SHUFFLEVECTOR and not type.is_vector:
        raise reader.source.error(position, f"{OPCODE_NAMES[opcode]} takes a vector, not {type}")
    elif opcode == Op.EXTRACTELEMENT:
        type = type.element
    elif opcode == Op.SHUFFLEVECTOR:
        mask = _shuffle_mask(reader, operands.pop(), position)
        shuffle = Instruction(opcode, types.vector(type.element, len(mask)), operands)
        shuffle.indices = mask
        return shuffle
    return Instruction(opcode, type, operands)


def _shuffle_mask(reader: Reader, mask: Value, position: int) -> list[int]:
    if mask.type.is_vector and mask.type.element is types.I32:
        if isinstance(mask, Undefined):
            return [-1] * mask.type.count
        if isinstance(mask, Aggregate) and not any(isinstance(member, Expression) for member in mask.members):
            return [member.bits if isinstance(member, Constant) else -1 for member in mask.members]
    raise reader.source.error(position, "the mask of a shufflevector must be a constant vector of i32")


def _read_number(reader: Reader, type: Type) -> Value:
    token = reader.token
    position = reader.start
    reader.advance()
    known = reader.floats.get(token)
    if known is not None and known.type is type:
        return Constant(type, known.bits)
    payload = ""
    if token.endswith("nan") and not token.endswith("qnan") and reader.accept(Token.OPEN):
        payload = reader.take(Token.NUMBER, "a payload")
        reader.expect(Token.CLOSE)
    try:
        if type.is_integer:
            return Constant(type, integer_bits(token))
        if type.is_float:
            constant = Constant(type, float_bits(type, token, payload))
            if not payload:
                reader.floats[token] = constant
            return constant
    except ValueError:
        pass
    raise reader.source.error(position, f"{token[:40]} is not a constant of the type {type}")


def _read_word(reader: Reader, type: Type) -> Value:
    word = reader.token
    if type is types.METADATA:
        raise reader.expected("metadata")
    if word == "poison" or word == "undef":
        reader.advance()
        return Undefined(type, word == "poison")
    if word == "true" or word == "false":
        reader.advance()
        return Constant(types.I1, 1 if word == "true" else 0)
    if word == "zeroinitializer":
        require_size(reader, type, reader.start)
    if word == "zeroinitializer" or (word == "null" and type.is_pointer) or (word == "none" and type is types.TOKEN):
        reader.advance()
        return zero(type)
    if type.is_vector and reader.accept_word("splat"):
        reader.expect(Token.OPEN)
        element = _read_member(reader, type.element)
        reader.expect(Token.CLOSE)
        return _aggregate(reader, type, [element] * type.count)
    if reader.accept_word("c"):
        data = string_bytes(reader.take_string())
        return Bytes(types.array(types.I8, len(data)), data)
    if word[1:3] == "0x":
        return _read_number(reader, type)
    if word in _UNSUPPORTED:
        raise reader.error(f"{word} is not supported")
    opcode = reader.word.opcode
    if not (is_binary(opcode) or is_cast(opcode) or Op.FNEG <= opcode <= Op.SHUFFLEVECTOR):
        raise reader.expected(f"a value of the type {type}")
    return read_expression(reader, opcode)


def _read_aggregate(reader: Reader, type: Type) -> Value:
    is_struct = type.kind == Kind.STRUCT
    opener = Token.OPEN_CURLY if is_struct else Token.LESS if type.is_vector else Token.OPEN_SQUARE
    if not (type.is_vector or type.is_aggregate) or (type.is_packed and not reader.accept(Token.LESS)):
        raise reader.expected(f"a value of the type {type}")
    position = reader.start
    reader.expect(opener)
    members: list[Value] = []
    while reader.has_more(opener + 2, not members):  # ASCII puts each of these closing marks two after its opening one
        if len(members) == type.member_count:
            raise reader.error(f"{type} has only {type.member_count} members")
        members.append(_read_member(reader, type.member(len(members))))
    if len(members) != type.member_count:
        raise reader.source.error(position, f"{type} has {type.member_count} members, not {len(members)}")
    if type.is_packed:
        reader.expect(Token.GREATER)
    return _aggregate(reader, type, members)


def _read_member(reader: Reader, type: Type) -> Value:
    position = reader.start
    written = read_value_type(reader)
    if written is not type:
        raise reader.source.error(position, f"this member must have the type {type}, not {written}")
    return read_constant(reader, type)


def _aggregate(reader: Reader, type: Type, members: list[Value]) -> Aggregate:
    aggregate = Aggregate(type, members)
    if reader.forward_globals:
        reader.holders.append(aggregate)
    return aggregate


def read_expression(reader: Reader, opcode: int) -> Value:
    position = reader.start
    reader.advance()
    flags = read_flags(reader)
    predicate = read_predicate(reader, opcode) if opcode == Op.ICMP or opcode == Op.FCMP else 0
    if reader.accept_word("inrange"):
        reader.expect(Token.OPEN)
        reader.take_spelling(False)
        reader.advance()
    reader.expect(Token.OPEN)
    subject = types.VOID
    if opcode == Op.GEP:
        subject = read_value_type(reader)
        require_size(reader, subject, position)
        reader.expect(Token.COMMA)
    operands = [read_typed_constant(reader)]
    if is_cast(opcode):
        reader.expect_word("to")
        instruction = Instruction(opcode, read_value_type(reader), operands)
        reader.expect(Token.CLOSE)
        if opcode == Op.BITCAST and instruction.type is operands[0].type:
            instruction.set_operands([])
            return operands[0]
    else:
        while reader.has_more(Token.CLOSE, False):
            reader.accept_word("inrange")
            operands.append(read_typed_constant(reader))
        instruction = operation(reader, opcode, operands, position)
    instruction.flags = flags
    instruction.variant = predicate
    instruction.subject_type = subject
    instruction.position = position
    return Expression(instruction)
