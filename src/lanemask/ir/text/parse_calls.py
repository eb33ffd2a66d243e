"""Reads calls, with their inline assembly, and debug records.

A debug record becomes the call of `llvm.dbg.*` that older LLVMs wrote for it. Operand bundles are dropped: they are
hints, or name a convergence that is stricter about nothing than the implicit one which every pass here keeps.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.attributes import NO_ATTRIBUTES, Attributes
from lanemask.ir.checks.attributes import Use
from lanemask.ir.checks.calls import musttail_problem
from lanemask.ir.constants import InlineAssembly
from lanemask.ir.intrinsics import base_name
from lanemask.ir.model import CallSite, Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.text.parse_attributes import (
    read_attributes,
    read_convention,
    read_function_attributes,
    read_parameter_attributes,
    require_signature,
)
from lanemask.ir.text.parse_metadata import read_metadata_argument, read_node
from lanemask.ir.text.parse_types import read_address_space, read_type, read_value_type, require_result
from lanemask.ir.text.parse_values import (
    read_flags,
    read_typed_value,
    read_value,
)
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token
from lanemask.ir.types import Kind, Type

_DEBUG_RECORD_OPERANDS: Final = {
    "dbg_value": 3,
    "dbg_declare": 3,
    "dbg_declare_value": 3,
    "dbg_assign": 6,
    "dbg_label": 1,
}
_DROPPED_BUNDLES: Final = ("convergencectrl", "ExplicitUse")
_ASSEMBLY_QUALIFIERS: Final = ("sideeffect", "alignstack", "inteldialect", "unwind")


def read_call(reader: Reader, first_word: str) -> Instruction:
    tail = "" if first_word == "call" else first_word
    if tail:
        reader.expect_word("call")
    flags = read_flags(reader)
    convention = read_convention(reader)
    position = reader.start
    result_attributes = read_attributes(reader, Use.RESULT)
    callee_type = types.pointer(read_address_space(reader))
    signature = read_type(reader)
    name = reader.token if reader.kind == Token.GLOBAL else ""
    callee = _read_assembly(reader) if reader.at("asm") else read_value(reader, callee_type)
    reader.expect(Token.OPEN)
    operands: list[Value] = []
    attributes: list[Attributes] = []
    while reader.has_more(Token.CLOSE, not operands):
        type = read_value_type(reader)
        attributes.append(read_parameter_attributes(reader, type))
        operands.append(read_metadata_argument(reader) if type is types.METADATA else read_value(reader, type))
    if signature.kind != Kind.FUNCTION:
        require_result(reader, signature)
        signature = types.function(signature, [operand.type for operand in operands])
    require_signature(reader, signature, result_attributes, attributes, position)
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
    if tail == "musttail":
        reader.musttail_calls.append(call)
    if reader.accept(Token.OPEN_SQUARE):
        _skip_bundles(reader, base_name(name) == "llvm.assume")
    return call


def finish_calls(reader: Reader) -> None:
    """No target makes tail calls, and no pass keeps one before its `ret`. So `musttail` is checked, then dropped."""
    for call in reader.musttail_calls:
        problem = musttail_problem(call)
        if problem:
            raise call.error(problem)
        call.call = call.call.without_tail()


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


def read_debug_record(reader: Reader, position: int) -> Instruction:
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
