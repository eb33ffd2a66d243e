"""Reads types. A typed pointer such as `float*` is read as the opaque pointer of its address space, as LLVM does."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.limits import ARRAY_LIMIT, INTEGER_BITS_LIMIT, NESTING_LIMIT, SYNONYM_LIMIT, VECTOR_LIMIT
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token, name_of
from lanemask.ir.text.spelling import spelled_name
from lanemask.ir.types import Kind, Type

_FOREIGN: Final = ("x86_fp80", "ppc_fp128", "x86_amx", "x86_mmx")


def read_type(reader: Reader) -> Type:
    type = reader.word.type
    if type is None:
        type = _read_literal_struct(reader) if reader.kind == Token.OPEN_CURLY else _read_compound(reader)
    else:
        reader.advance()
        if type is types.PTR and reader.at("addrspace"):
            type = types.pointer(read_address_space(reader))
    while True:
        if reader.kind == Token.OPEN:
            type = _read_signature(reader, type)
        elif reader.kind == Token.STAR or reader.at("addrspace"):
            type = types.pointer(read_address_space(reader))
            reader.expect(Token.STAR)
        else:
            return type


def read_value_type(reader: Reader) -> Type:
    """A type that a value can have."""
    position = reader.start
    type = read_type(reader)
    if type is types.VOID or type is types.LABEL or type.kind == Kind.FUNCTION:
        raise reader.source.error(position, f"no value has the type {type}")
    return type


def read_address_space(reader: Reader) -> int:
    """An optional `addrspace(N)`."""
    if not reader.accept_word("addrspace"):
        return 0
    reader.expect(Token.OPEN)
    if reader.kind == Token.STRING and reader.token in ("A", "G", "P"):
        layout = reader.module.layout
        letter = reader.take_string()
        space = layout.alloca_space if letter == "A" else layout.global_space if letter == "G" else 0
    else:
        space = reader.take_count()
    if space >= 1 << 24:
        raise reader.error("an address space is a 24-bit number")
    reader.expect(Token.CLOSE)
    return space


def read_struct_definition(reader: Reader) -> None:
    """`%name = type ...`"""
    token = reader.token
    position = reader.start
    named = _named_struct(reader)
    if reader.undefined.pop("%" + token, -1) < 0:
        raise reader.source.error(position, f"the type {named} is defined twice")
    reader.expect(Token.EQUALS)
    reader.expect_word("type")
    if reader.accept_word("opaque"):
        reader.module.structs.append(named)
        return
    body = read_value_type(reader)
    if body.kind == Kind.STRUCT and not body.text.startswith("%"):
        types.define_struct(named, body.fields, body.is_packed)
        reader.module.structs.append(named)
    elif len(body.text) > SYNONYM_LIMIT:
        raise reader.source.error(position, f"a named type that is no struct has at most {SYNONYM_LIMIT} characters")
    elif reader.struct_positions[named] == position and not body.is_named:
        reader.structs[token] = body
    else:
        raise reader.source.error(position, f"{named} is not a struct, so it must be defined before it is used")


def check_nesting(reader: Reader, type: Type, position: int, depth: int = 0) -> int:
    """How deep a type's members nest through named structs; -1 if one of them has no size."""
    if not type.is_aggregate:
        return -1 if type.kind == Kind.OPAQUE else 0
    height = reader.struct_depths.get(type, -2)
    if height == -2 and depth <= NESTING_LIMIT:
        heights = [0] + [check_nesting(reader, field, position, depth + 1) for field in type.fields]
        height = reader.struct_depths[type] = -1 if min(heights) < 0 else max(heights) + 1
    if depth + height > NESTING_LIMIT or height == -2:
        raise reader.source.error(position, f"this type contains itself, or is nested more than {NESTING_LIMIT} deep")
    return height


def require_size(reader: Reader, type: Type, position: int) -> None:
    if type.kind >= Kind.ARRAY and check_nesting(reader, type, position) < 0:
        raise reader.source.error(position, f"the type {type} has no size")


def require_result(reader: Reader, type: Type) -> None:
    if type.kind == Kind.FUNCTION or type is types.LABEL or type is types.METADATA:
        raise reader.error(f"a function cannot return {type}")


def _read_literal_struct(reader: Reader) -> Type:
    spelled = reader.braces()
    type = reader.literal_structs.get(spelled)
    if type is not None:
        reader.skip_to(reader.start + len(spelled))
        return type
    type = _read_compound(reader)
    if spelled:
        reader.literal_structs[spelled] = type
    return type


def _read_compound(reader: Reader) -> Type:
    if reader.kind == Token.WORD:
        return _read_rare_word(reader)
    if reader.kind == Token.LOCAL:
        return _named_struct(reader)
    reader.descend()
    if reader.accept(Token.LESS):
        type = _read_struct(reader, True) if reader.kind == Token.OPEN_CURLY else _read_sequence(reader, True)
        reader.expect(Token.GREATER)
    elif reader.accept(Token.OPEN_SQUARE):
        type = _read_sequence(reader, False)
        reader.expect(Token.CLOSE_SQUARE)
    elif reader.kind == Token.OPEN_CURLY:
        type = _read_struct(reader, False)
    else:
        raise reader.expected("a type")
    reader.ascend()
    return type


def _read_rare_word(reader: Reader) -> Type:
    word = reader.token
    if word in _FOREIGN:
        raise reader.error(f"the type {word} is not supported")
    if word == "target":
        raise reader.error("target extension types are not supported")
    if not word.startswith("i") or not word[1:].isdigit():
        raise reader.expected("a type")
    if len(word) > 8 or not 1 <= int(word[1:]) <= INTEGER_BITS_LIMIT:
        raise reader.error(f"an integer has 1 to {INTEGER_BITS_LIMIT} bits")
    reader.advance()
    return types.integer(int(word[1:]))


def _named_struct(reader: Reader) -> Type:
    token = reader.token
    named = reader.structs.get(token)
    if named is None:
        name = name_of(token)
        text = "%" + (spelled_name(name) if name else token)
        named = reader.structs[token] = reader.given_structs.get(text) or types.named_struct(text)
        reader.undefined["%" + token] = reader.struct_positions[named] = reader.start
    reader.advance()
    return named


def _read_sequence(reader: Reader, is_vector: bool) -> Type:
    if reader.at("vscale"):
        raise reader.error("scalable vectors are not supported")
    position = reader.start
    count = reader.take_count()
    reader.expect_word("x")
    element = _read_member(reader)
    if not is_vector:
        if count > ARRAY_LIMIT:
            raise reader.source.error(position, f"an array has at most {ARRAY_LIMIT} elements")
        return types.array(element, count)
    if not 1 <= count <= VECTOR_LIMIT:
        raise reader.source.error(position, f"a vector has 1 to {VECTOR_LIMIT} elements")
    if element.kind > Kind.POINTER:
        raise reader.source.error(position, f"a vector holds integers, floats or pointers, not {element}")
    return types.vector(element, count)


def _read_struct(reader: Reader, is_packed: bool) -> Type:
    reader.advance()
    fields: list[Type] = []
    while reader.has_more(Token.CLOSE_CURLY, not fields):
        fields.append(_read_member(reader))
    return types.struct(fields, is_packed)


def _read_member(reader: Reader) -> Type:
    position = reader.start
    type = read_value_type(reader)
    if type is types.METADATA or type is types.TOKEN:
        raise reader.source.error(position, f"no member has the type {type}")
    return type


def _read_signature(reader: Reader, result: Type) -> Type:
    require_result(reader, result)
    reader.descend()
    reader.advance()
    parameters: list[Type] = []
    is_variadic = False
    while not is_variadic and reader.has_more(Token.CLOSE, not parameters):
        is_variadic = reader.accept_word("...")
        if is_variadic:
            reader.expect(Token.CLOSE)
        else:
            parameters.append(read_value_type(reader))
    reader.ascend()
    return types.function(result, parameters, is_variadic)
