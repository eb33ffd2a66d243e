"""Reads the definitions and declarations of functions, variables, aliases and comdats."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.attributes import Attributes
from lanemask.ir.checks.attributes import Use
from lanemask.ir.intrinsics import recognize_intrinsic
from lanemask.ir.model import NO_METADATA, Alias, Function, Global, Value, Variable
from lanemask.ir.text.parse_attributes import (
    read_alignment,
    read_attributes,
    read_convention,
    read_function_attributes,
    read_parameter_attributes,
    require_signature,
)
from lanemask.ir.text.parse_body import read_body
from lanemask.ir.text.parse_metadata import with_attachment
from lanemask.ir.text.parse_types import (
    read_address_space,
    read_type,
    read_value_type,
    require_result,
    require_size,
)
from lanemask.ir.text.parse_values import read_constant, read_expression, read_typed_constant
from lanemask.ir.text.reader import Reader, global_name
from lanemask.ir.text.scanner import Token
from lanemask.ir.text.words import NO_OPCODE
from lanemask.ir.types import Type

_LINKAGE: Final = 0
_VISIBILITY: Final = 2
_PREFIXES: Final = (  # in the order in which they stand, at most one of each row
    "private internal available_externally linkonce linkonce_odr weak weak_odr common appending extern_weak external",
    "dso_local dso_preemptable",
    "default hidden protected",
    "dllimport dllexport",
    "thread_local",
    "unnamed_addr local_unnamed_addr",
)
_PREFIX_ROWS: Final = {word: row for row, words in enumerate(_PREFIXES) for word in words.split()}
_COMDAT_KINDS: Final = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")
_SANITIZERS: Final = ("no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit", "sanitize_memtag")


class _Prefix:
    """What stands before a global's type."""

    def __init__(self, reader: Reader) -> None:
        self.linkage = ""
        self.visibility = ""
        self.qualifiers: list[str] = []
        self._row = -1
        self.read_more(reader)

    def read_more(self, reader: Reader) -> None:
        while reader.kind == Token.WORD and _PREFIX_ROWS.get(reader.token, -1) > self._row:
            word = reader.token
            self._row = _PREFIX_ROWS[word]
            if self._row == _LINKAGE:
                self.linkage = word
            elif self._row == _VISIBILITY:
                self.visibility = "" if word == "default" else word
            else:
                self.qualifiers.append(word)
            reader.advance()
            if word == "thread_local" and reader.accept(Token.OPEN):
                reader.take(Token.WORD, "a model of thread-local storage")
                reader.expect(Token.CLOSE)

    def apply(self, symbol: Global, position: int) -> None:
        symbol.linkage = "" if self.linkage == "external" else self.linkage
        symbol.visibility = self.visibility
        symbol.qualifiers = self.qualifiers
        symbol.position = position


def read_comdat(reader: Reader) -> None:
    position = reader.start
    name = _read_comdat_name(reader)
    if name in reader.module.comdats:
        raise reader.source.error(position, f"the comdat ${name} is defined twice")
    reader.expect(Token.EQUALS)
    reader.expect_word("comdat")
    if reader.token not in _COMDAT_KINDS:
        raise reader.expected("a selection kind")
    reader.module.comdats[name] = reader.take(Token.WORD, "a selection kind")


def _read_comdat_name(reader: Reader) -> str:
    if reader.kind != Token.WORD or not reader.token.startswith("$"):
        raise reader.expected("the name of a comdat")
    return reader.take(Token.WORD, "a name")[1:] or reader.take_string()


def read_global(reader: Reader) -> None:
    position = reader.start
    name = global_name(reader.take(Token.GLOBAL, "a name"))
    reader.expect(Token.EQUALS)
    prefix = _Prefix(reader)
    space = read_address_space(reader)
    if reader.accept_word("externally_initialized"):
        prefix.qualifiers.append("externally_initialized")
    if reader.at("ifunc"):
        raise reader.error("ifunc is not supported")
    symbol: Global
    if reader.accept_word("alias"):
        value_type = read_type(reader)
        reader.expect(Token.COMMA)
        symbol = Alias(reader.module, name, value_type, _read_aliasee(reader))
    else:
        symbol = _read_variable(reader, name, space, prefix.linkage != "external" and prefix.linkage != "extern_weak")
    reader.holders.append(symbol)
    prefix.apply(symbol, position)
    reader.define_global(symbol)
    while reader.accept(Token.COMMA):
        if not _read_property(reader, symbol):
            raise reader.expected("a property of a global")
    read_function_attributes(reader)


def _read_aliasee(reader: Reader) -> Value:
    """LLVM writes no type before an aliasee that is a cast or a `getelementptr`."""
    opcode = reader.word.opcode
    return read_typed_constant(reader) if opcode == NO_OPCODE else read_expression(reader, opcode)


def _read_variable(reader: Reader, name: str, space: int, is_defined: bool) -> Variable:
    is_constant = reader.accept_word("constant")
    if not is_constant and not reader.accept_word("global"):
        raise reader.expected("'global' or 'constant'")
    position = reader.start
    variable = Variable(reader.module, name, read_value_type(reader), space)
    variable.is_constant = is_constant
    if is_defined:
        require_size(reader, variable.value_type, position)
        variable.initializer = read_constant(reader, variable.value_type)
    return variable


def _read_property(reader: Reader, symbol: Global) -> bool:
    if reader.accept_word("align"):
        symbol.align = read_alignment(reader)
    elif reader.accept_word("section"):
        symbol.section = reader.take_string()
    elif reader.accept_word("comdat"):
        symbol.comdat = symbol.name
        if reader.accept(Token.OPEN):
            symbol.comdat = _read_comdat_name(reader)
            reader.expect(Token.CLOSE)
    elif reader.accept_word("partition") or reader.accept_word("code_model"):
        reader.take_string()
    elif reader.kind == Token.WORD and reader.token in _SANITIZERS:
        reader.advance()
    elif reader.kind == Token.METADATA and (not isinstance(symbol, Function) or reader.function is symbol):
        symbol.metadata = with_attachment(reader, symbol.metadata)
    else:
        return False
    return True


def read_function(reader: Reader) -> None:
    position = reader.start
    is_defined = reader.take(Token.WORD, "'define'") == "define"
    attached = NO_METADATA
    while reader.kind == Token.METADATA:
        attached = with_attachment(reader, attached)
    prefix = _Prefix(reader)
    names: list[str] = []
    function = _read_prototype(reader, prefix, names)
    function.metadata = attached
    prefix.apply(function, position)
    if function.name.startswith("llvm."):
        recognize_intrinsic(function)
    reader.define_global(function)
    if is_defined:
        reader.start_function(function)
    while _read_property(reader, function):
        pass
    if is_defined and reader.accept_word("personality"):  # only `invoke` and `landingpad` would use it
        read_typed_constant(reader)
        while reader.kind == Token.METADATA:
            function.metadata = with_attachment(reader, function.metadata)
    if reader.kind == Token.WORD and reader.token in ("gc", "prefix", "prologue", "personality"):
        raise reader.error(f"'{reader.token}' on a function is not supported")
    if is_defined:
        for index, argument in enumerate(function.arguments):
            reader.define_local(names[index], argument, position)
        read_body(reader)
        reader.end_function()


def _read_prototype(reader: Reader, prefix: _Prefix, names: list[str]) -> Function:
    convention = read_convention(reader)
    position = reader.start
    result_attributes = read_attributes(reader, Use.RESULT)
    result = read_type(reader)
    require_result(reader, result)
    name = global_name(reader.take(Token.GLOBAL, "the name of a function"))
    reader.expect(Token.OPEN)
    parameters: list[Type] = []
    attributes: list[Attributes] = []
    is_variadic = False
    while not is_variadic and reader.has_more(Token.CLOSE, not parameters):
        is_variadic = reader.accept_word("...")
        if is_variadic:
            reader.expect(Token.CLOSE)
        else:
            parameters.append(read_value_type(reader))
            attributes.append(read_parameter_attributes(reader, parameters[-1]))
            names.append(reader.take(Token.LOCAL, "a name") if reader.kind == Token.LOCAL else "")
    prefix.read_more(reader)
    signature = types.function(result, parameters, is_variadic)
    require_signature(reader, signature, result_attributes, attributes, position)
    function = Function(reader.module, name, signature, read_address_space(reader))
    function.convention = convention
    function.result_attributes = result_attributes
    function.attributes = read_function_attributes(reader)
    for index, argument in enumerate(function.arguments):
        argument.attributes = attributes[index]
    return function
