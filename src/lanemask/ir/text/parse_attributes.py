"""Reads attributes, attribute groups and calling conventions."""

from typing import Final

from lanemask.ir.attributes import NO_ATTRIBUTES, Attributes
from lanemask.ir.checks.attributes import (
    USES,
    Use,
    function_attributes_problem,
    parameters_problem,
    value_attributes_problem,
)
from lanemask.ir.limits import ATTRIBUTE_LIMIT
from lanemask.ir.text.attribute_arguments import ALLOWING_ARGUMENTS, NEEDING_ARGUMENTS, is_argument_of
from lanemask.ir.text.parse_types import read_type, read_value_type, require_size
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token
from lanemask.ir.types import Type

_TYPED: Final = ("byval", "byref", "sret", "inalloca", "preallocated", "elementtype")
_NUMERIC: Final = ("align", "alignstack", "dereferenceable", "dereferenceable_or_null")
_MORE_THAN_A_WORD: Final = frozenset([*_TYPED, *_NUMERIC, *NEEDING_ARGUMENTS, *ALLOWING_ARGUMENTS, "nocapture"])
_PLACE_NAMES: Final = {Use.FUNCTION: "a function", Use.PARAMETER: "a parameter", Use.RESULT: "a result"}
_ONLY_NOUNDEF: Final = Attributes({"noundef": ""}, {}, {})  # most of clang's arguments share it
_GPU_CONVENTIONS: Final = frozenset(
    """amdgpu_cs amdgpu_cs_chain amdgpu_cs_chain_preserve amdgpu_es amdgpu_gfx amdgpu_gfx_whole_wave amdgpu_gs amdgpu_hs
    amdgpu_kernel amdgpu_ls amdgpu_ps amdgpu_vs ptx_device ptx_kernel spir_func spir_kernel""".split()  # noqa: SIM905
)
_NUMBERED_CONVENTIONS: Final = {
    0: "",
    8: "fastcc",
    9: "coldcc",
    71: "ptx_kernel",
    72: "ptx_device",
    75: "spir_func",
    76: "spir_kernel",
    91: "amdgpu_kernel",
}
_ALIGN_LIMIT: Final = 1 << 32


def read_parameter_attributes(reader: Reader, type: Type) -> Attributes:
    position = reader.start
    attributes = read_attributes(reader, Use.PARAMETER)
    if attributes is not _ONLY_NOUNDEF:
        _require_fit(reader, attributes, type, position)
    return attributes


def read_attributes(reader: Reader, place: int) -> Attributes:
    """`place` is a bit of `Use`."""
    if not _at_attribute(reader):
        return NO_ATTRIBUTES
    is_noundef = place != Use.FUNCTION and reader.accept_word("noundef")
    if is_noundef and not _at_attribute(reader):
        return _ONLY_NOUNDEF
    attributes = Attributes({"noundef": ""} if is_noundef else {}, {}, {})
    while _at_attribute(reader):
        _read_attribute(reader, attributes, place)
    return attributes


def require_signature(
    reader: Reader, signature: Type, result: Attributes, parameters: list[Attributes], position: int
) -> None:
    """The rules for attributes that wait for the whole type of a function or a call."""
    _require_fit(reader, result, signature.result, position)
    problem = parameters_problem(parameters, signature)
    if problem:
        raise reader.source.error(position, problem)


def _require_fit(reader: Reader, attributes: Attributes, type: Type, position: int) -> None:
    problem = "" if attributes is NO_ATTRIBUTES else value_attributes_problem(attributes, type)
    if problem:
        raise reader.source.error(position, problem)


def read_function_attributes(reader: Reader) -> Attributes:
    """Those of a function or a call, which may name groups that are defined later."""
    position = reader.start
    attributes = read_attributes(reader, Use.FUNCTION)
    while _at_group(reader):
        group = _group(reader)
        if attributes is NO_ATTRIBUTES:
            if not _at_attribute(reader) and not _at_group(reader):
                attributes = group
                break
            attributes = Attributes({}, {}, {})
        reader.group_uses.append((attributes, group))
        while _at_attribute(reader):
            _read_attribute(reader, attributes, Use.FUNCTION)
    if attributes is not NO_ATTRIBUTES:
        reader.function_attributes.setdefault(attributes, position)
    return attributes


def read_group_definition(reader: Reader) -> None:
    """`#0 = { ... }`. As in LLVM, a group that is never defined is empty."""
    if not _at_group(reader):
        raise reader.expected("the number of a group")
    group = _group(reader)
    reader.expect(Token.EQUALS)
    reader.expect(Token.OPEN_CURLY)
    while not reader.accept(Token.CLOSE_CURLY):
        if not _at_attribute(reader):
            raise reader.expected("an attribute")
        _read_attribute(reader, group, Use.FUNCTION)
        if len(group.strings) > ATTRIBUTE_LIMIT:
            raise reader.error(f"a group has at most {ATTRIBUTE_LIMIT} attributes in quotes")


def finish_attributes(reader: Reader) -> None:
    """What must wait until every group and every struct is defined."""
    for attributes, group in reader.group_uses:
        attributes.keywords.update(group.keywords)
        attributes.strings.update(group.strings)
        attributes.types.update(group.types)
    for attributes, position in reader.function_attributes.items():
        problem = function_attributes_problem(attributes)
        if problem:
            raise reader.source.error(position, problem)
    for type, position in reader.pointees.items():
        require_size(reader, type, position)


def read_convention(reader: Reader) -> str:
    if reader.kind != Token.WORD or reader.word.type is not None:
        return ""
    word = reader.token
    if word.startswith("cc") and (word == "cc" or word[2:].isdigit()) and len(word) < 8:
        reader.advance()
        number = reader.take_count() if word == "cc" else int(word[2:])
        return _NUMBERED_CONVENTIONS.get(number, f"cc {number}")
    if not word.endswith("cc") and word not in _GPU_CONVENTIONS:
        return ""
    reader.advance()
    return "" if word == "ccc" else word


def read_alignment(reader: Reader) -> int:
    position = reader.start
    align = reader.take_count()
    if align == 0 or align & align - 1 or align > _ALIGN_LIMIT:
        raise reader.source.error(position, f"an alignment is a power of two, at most {_ALIGN_LIMIT}")
    return align


def _at_attribute(reader: Reader) -> bool:
    if reader.kind == Token.WORD:
        return reader.word.type is None and reader.token in USES
    return reader.kind == Token.STRING


def _at_group(reader: Reader) -> bool:
    return reader.kind == Token.HASH and reader.token.isdigit()


def _group(reader: Reader) -> Attributes:
    group = reader.groups.get(reader.token)
    if group is None:
        group = reader.groups[reader.token] = Attributes({}, {}, {})
    reader.advance()
    return group


def _read_attribute(reader: Reader, attributes: Attributes, place: int) -> None:
    key, position = reader.token, reader.start
    if reader.accept(Token.STRING):
        attributes.strings[key] = reader.take_string() if reader.accept(Token.EQUALS) else ""
        return
    if not USES[key] & place:
        raise reader.error(f"the attribute {key} does not apply to {_PLACE_NAMES[place]}")
    reader.advance()
    if key not in _MORE_THAN_A_WORD:
        attributes.keywords[key] = ""
    elif key in _NUMERIC:
        attributes.keywords[key] = str(_read_number(reader, key))
    elif key in _TYPED:
        reader.expect(Token.OPEN)
        attributes.types[key] = read_type(reader) if key == "elementtype" else _read_pointee(reader)
        reader.expect(Token.CLOSE)
    elif key in NEEDING_ARGUMENTS or (reader.kind == Token.OPEN and key in ALLOWING_ARGUMENTS):
        reader.expect(Token.OPEN)
        spelled = attributes.keywords[key] = reader.take_spelling(False)
        if not is_argument_of(key, spelled):
            raise reader.source.error(position, f"the attribute {key}({spelled[:80]}) is malformed")
        reader.advance()
    elif key == "nocapture":
        attributes.keywords["captures"] = "none"
    else:
        attributes.keywords[key] = ""


def _read_number(reader: Reader, key: str) -> int:
    """`align 4`, `align(4)`, or in a group `align=4`."""
    is_enclosed = reader.accept(Token.OPEN)
    reader.accept(Token.EQUALS)
    if reader.word.is_count and not reader.word.count:
        raise reader.error(f"the attribute {key} cannot be 0")
    number = read_alignment(reader) if key.startswith("align") else reader.take_count()
    if is_enclosed:
        reader.expect(Token.CLOSE)
    return number


def _read_pointee(reader: Reader) -> Type:
    position = reader.start
    type = read_value_type(reader)
    reader.pointees.setdefault(type, position)
    return type
