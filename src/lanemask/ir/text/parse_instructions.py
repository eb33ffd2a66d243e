"""Reads the body of a function.

The reader checks what it needs to give each result its type; the other rules of types are the verifier's. A debug
record becomes the call of `llvm.dbg.*` that older LLVMs wrote for it. Operand bundles are dropped: they are hints, or
name a convergence that is stricter about nothing than the implicit one which every pass here keeps.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.attributes import NO_ATTRIBUTES, Attributes
from lanemask.ir.constants import Constant, InlineAssembly
from lanemask.ir.intrinsics import base_name
from lanemask.ir.model import Block, CallSite, Instruction, Value
from lanemask.ir.opcodes import ORDERING_NAMES, RMW_NAMES, Op, is_terminator
from lanemask.ir.text.parse_attributes import read_alignment, read_attributes, read_convention, read_function_attributes
from lanemask.ir.text.parse_metadata import read_metadata_argument, read_node, with_attachment
from lanemask.ir.text.parse_types import read_address_space, read_type, read_value_type, require_size
from lanemask.ir.text.parse_values import (
    address_type,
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
from lanemask.ir.types import Kind, Type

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
_DEBUG_RECORD_OPERANDS: Final = {
    "dbg_value": 3,
    "dbg_declare": 3,
    "dbg_declare_value": 3,
    "dbg_assign": 6,
    "dbg_label": 1,
}
_DROPPED_BUNDLES: Final = ("convergencectrl", "ExplicitUse")
_ASSEMBLY_QUALIFIERS: Final = ("sideeffect", "alignstack", "inteldialect", "unwind")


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
        instruction = _read_debug_record(reader, position)
    else:
        instruction = _read_instruction(reader, position)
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


def _read_instruction(reader: Reader, position: int) -> Instruction:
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
        return _read_call(reader, word)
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
    return reader.accept(Token.COMMA) and not _at_attachment(reader)


def _at_attachment(reader: Reader) -> bool:
    return reader.kind == Token.METADATA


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
        return layout.align(instruction.access_type)
    return 1 << (layout.store_size(instruction.access_type) - 1).bit_length()


def _read_binary(reader: Reader, opcode: int) -> Instruction:
    type = read_value_type(reader)
    left = read_value(reader, type)
    reader.expect(Token.COMMA)
    return Instruction(opcode, type, [left, read_value(reader, type)])


def _read_address(reader: Reader, position: int) -> Instruction:
    subject = read_value_type(reader)
    require_size(reader, subject, position)
    reader.expect(Token.COMMA)
    operands = [read_typed_value(reader)]
    while _has_more_operands(reader):
        operands.append(read_typed_value(reader))
    address = Instruction(Op.GEP, address_type(operands), operands)
    address.subject_type = subject
    return address


def _read_access(reader: Reader, opcode: int, is_atomic: bool, position: int) -> Instruction:
    variant = read_choice(reader, _RMW_OPERATIONS, "an atomic operation") if opcode == Op.ATOMICRMW else 0
    operands = []
    if opcode == Op.LOAD:
        type = read_value_type(reader)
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
        else:
            count = read_typed_value(reader)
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


def _read_call(reader: Reader, first_word: str) -> Instruction:
    tail = "" if first_word == "call" else first_word
    if tail:
        reader.expect_word("call")
    flags = read_flags(reader)
    convention = read_convention(reader)
    result_attributes = read_attributes(reader)
    callee_type = types.pointer(read_address_space(reader))
    signature = read_type(reader)
    name = reader.token if reader.kind == Token.GLOBAL else ""
    callee = _read_assembly(reader) if reader.at("asm") else read_value(reader, callee_type)
    reader.expect(Token.OPEN)
    operands: list[Value] = []
    attributes: list[Attributes] = []
    while reader.has_more(Token.CLOSE, not operands):
        type = read_value_type(reader)
        attributes.append(read_attributes(reader))
        operands.append(read_metadata_argument(reader) if type is types.METADATA else read_value(reader, type))
    if signature.kind != Kind.FUNCTION:
        signature = types.function(signature, [operand.type for operand in operands])
    operands.append(callee)
    call = Instruction(Op.CALL, signature.result, operands)
    call.subject_type = signature
    call.flags = flags
    function_attributes = read_function_attributes(reader)
    if (
        convention
        or tail
        or attributes
        or function_attributes is not NO_ATTRIBUTES
        or result_attributes is not NO_ATTRIBUTES
    ):
        call.call = CallSite(convention, tail, function_attributes, result_attributes, attributes)
    if reader.accept(Token.OPEN_SQUARE):
        _skip_bundles(reader, base_name(name) == "llvm.assume")
    return call


def _read_assembly(reader: Reader) -> Value:
    reader.advance()
    qualifiers = []
    while reader.kind == Token.WORD and reader.token in _ASSEMBLY_QUALIFIERS:
        qualifiers.append(reader.take(Token.WORD, "a qualifier"))
    template = reader.take_string()
    reader.expect(Token.COMMA)
    return InlineAssembly(template, reader.take_string(), qualifiers)


def _skip_bundles(reader: Reader, are_hints: bool) -> None:
    is_first = True
    while reader.has_more(Token.CLOSE_SQUARE, is_first):
        if not are_hints and reader.kind == Token.STRING and reader.token not in _DROPPED_BUNDLES:
            raise reader.error(f'the operand bundle "{reader.token}" is not supported')
        reader.take_string()
        reader.expect(Token.OPEN)
        inputs: list[Value] = []
        while reader.has_more(Token.CLOSE, not inputs):
            inputs.append(read_typed_value(reader))
        is_first = False


def _read_debug_record(reader: Reader, position: int) -> Instruction:
    count = _DEBUG_RECORD_OPERANDS.get(reader.token)
    if count is None:
        raise reader.expected("an instruction")
    name = "llvm.dbg." + reader.token.split("_")[1]
    reader.advance()
    reader.expect(Token.OPEN)
    operands = []
    for _ in range(count):
        operands.append(read_metadata_argument(reader))
        reader.expect(Token.COMMA)
    location = read_node(reader)
    reader.expect(Token.CLOSE)
    parameters: list[Type] = [types.METADATA] * count
    operands.append(reader.global_named(name, types.PTR))
    call = Instruction(Op.CALL, types.VOID, operands)
    call.subject_type = types.function(types.VOID, parameters)
    call.position = position
    reader.locate(call, location)
    return call
