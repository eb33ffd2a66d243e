"""Reads a PTX module. Names are only declared here; they are looked up when an instruction is decoded."""

import math
from dataclasses import replace
from typing import Final

from lanemask.core.directives import read_file_directive, read_line_directive
from lanemask.core.errors import Error, Source
from lanemask.core.files import as_text
from lanemask.core.languages import PTX, blame_language
from lanemask.runtime.ptx.syntax import (
    Function,
    Group,
    Label,
    Module,
    Name,
    Operand,
    Scope,
    Statement,
    Symbol,
    Targets,
    Variable,
)
from lanemask.runtime.ptx.tokens import MAX_NESTING, Tokens
from lanemask.runtime.ptx.types import TYPES

MAX_VARIABLE_BYTES: Final = 1 << 30
_LINKAGES: Final = (".visible", ".extern", ".weak", ".common")
_MODULE_SPACES: Final = (".global", ".const", ".shared")
_SPACES: Final = (*_MODULE_SPACES, ".reg", ".param", ".local")
_HANDLES: Final = (".texref", ".samplerref", ".surfref")
_VECTORS: Final = {".v2": 2, ".v4": 4, ".v8": 8}


def read_module(text: str, name: str) -> Module:
    source = Source(name, as_text(text, name))
    try:
        return _Reader(source).module()
    except Error as error:
        raise blame_language(error, source.text, PTX) from None


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tokens = Tokens(source)
        self._globals = Scope(None)
        self._module = Module(source, self._globals)

    def module(self) -> Module:
        tokens = self._tokens
        if tokens.text != ".version":
            raise tokens.expected("'.version', with which PTX starts")
        while tokens.kind != "end":
            if not self._header_directive() and not self._passive_directive():
                self._definition()
        return self._module

    def _header_directive(self) -> bool:
        tokens = self._tokens
        if tokens.accept(".version"):
            if tokens.kind != "number":
                raise tokens.expected("a version number")
            tokens.advance()
        elif tokens.accept(".target"):
            self._names()
        elif tokens.accept(".address_size"):
            if not tokens.accept("64"):
                raise tokens.expected("64, the only address size that is supported")
        elif tokens.accept(".alias"):
            alias = tokens.name()
            tokens.expect(",")
            original = tokens.name()
            tokens.expect(";")
            if original.text not in self._globals.symbols:
                raise self._source.error(original.position, f"{original.text} is not declared")
            self._globals.symbols[alias.text] = self._globals.symbols[original.text]
        else:
            return False
        return True

    def _passive_directive(self) -> bool:
        """Debug information and hints."""
        tokens = self._tokens
        if tokens.text in (".file", ".loc"):
            self._line_directive()
        elif tokens.text in (".pragma", ".section"):
            tokens.skip_past(";" if tokens.text == ".pragma" else "}")
        else:
            return False
        return True

    def _line_directive(self) -> None:
        text, position = self._source.text, self._tokens.position
        if file := read_file_directive(text, position):
            self._module.files[file[0]] = file[1]
        elif line := read_line_directive(text, position):
            self._module.lines.append((position, line.file, line.line, line.column))
        self._tokens.skip_line()

    def _names(self) -> list[Name]:
        names = [self._tokens.name()]
        while self._tokens.accept(","):
            names.append(self._tokens.name())
        return names

    def _definition(self) -> None:
        tokens = self._tokens
        is_extern = tokens.text in _LINKAGES and tokens.advance() == ".extern"
        if tokens.text in (".entry", ".func"):
            self._function()
        elif tokens.text in _MODULE_SPACES:
            self._declaration(self._globals, is_extern)
        else:
            raise tokens.expected("a function, a variable or a directive")

    def _declare(self, scope: Scope, name: str, position: int, symbol: Symbol) -> None:
        """A definition replaces an earlier declaration."""
        earlier = scope.symbols.get(name)
        if earlier is not None and _is_definition(earlier) and _is_definition(symbol):
            raise self._source.error(position, f"{name} is defined twice")
        if earlier is None or _is_definition(symbol):
            scope.symbols[name] = symbol

    def _function(self) -> None:
        tokens, scope = self._tokens, Scope(self._globals)
        is_kernel = tokens.advance() == ".entry"
        results = [] if is_kernel else self._parameters(scope)
        name = tokens.name()
        function = Function(name.position, name.text, is_kernel, results, self._parameters(scope), self._directives())
        if not tokens.accept(";"):
            self._module.lines.append((tokens.position, 0, 0, 0))  # another function's last line ends here
            function.body = self._body(scope)
        self._declare(self._globals, name.text, name.position, function)

    def _parameters(self, scope: Scope) -> list[Variable]:
        tokens = self._tokens
        parameters: list[Variable] = []
        if not tokens.accept("("):
            return parameters
        while not tokens.accept(")"):
            if parameters:
                tokens.expect(",")
            if tokens.text not in (".param", ".reg"):
                raise tokens.expected("a parameter")
            parameters.append(self._variable(self._qualifiers()))
            self._declare(scope, parameters[-1].name, parameters[-1].position, parameters[-1])
        return parameters

    def _directives(self) -> dict[str, list[int]]:
        tokens = self._tokens
        directives: dict[str, list[int]] = {}
        while tokens.kind == "directive":
            if self._passive_directive():
                continue
            numbers = directives[tokens.advance()] = []
            while len(numbers) < 3 and (tokens.kind == "number" or (numbers and tokens.accept(","))):
                numbers.append(tokens.count())
        return directives

    def _declaration(self, scope: Scope, is_extern: bool) -> None:
        tokens, model = self._tokens, self._qualifiers()
        model.is_extern = is_extern
        while True:
            variable = self._variable(model)
            if tokens.accept("<"):
                scope.ranges[variable.name] = variable, tokens.count()
                tokens.expect(">")
            else:
                self._declare(scope, variable.name, variable.position, variable)
            if not tokens.accept(","):
                break
        tokens.expect(";")

    def _qualifiers(self) -> Variable:
        """What comes before a declaration's first name, as a variable without a name."""
        tokens = self._tokens
        space, element, vector, alignment, is_pointer = tokens.advance()[1:], None, 1, 1, False
        is_offset = False  # a launch gives a pointer to shared memory as a number
        while tokens.kind == "directive":
            if tokens.accept(".align"):
                position, number = tokens.position, tokens.count()
                if number.bit_count() != 1 or number > MAX_VARIABLE_BYTES:
                    raise self._source.error(position, f"an alignment is a power of two up to {MAX_VARIABLE_BYTES}")
                alignment = alignment if is_pointer else number  # after .ptr, it is the pointee's
            elif tokens.accept(".attribute"):
                tokens.skip_past(")")
            elif tokens.accept(".ptr"):
                is_pointer = True
            elif is_pointer and tokens.text in _SPACES:
                is_offset = tokens.advance() == ".shared"
            elif tokens.text in _VECTORS:
                vector = _VECTORS[tokens.advance()]
            elif tokens.text[1:] in TYPES:
                element = TYPES[tokens.advance()[1:]]
            elif tokens.text in _HANDLES and tokens.advance():
                element = TYPES["b64"]
            else:
                raise self._source.error(tokens.position, f"{tokens.text} is not supported in a declaration")
        if element is None:
            raise tokens.expected("a type")
        alignment = max(alignment, element.size * vector)
        return Variable(
            tokens.position, "", space, element, vector, vector, alignment, is_pointer=is_pointer and not is_offset
        )

    def _variable(self, model: Variable) -> Variable:
        tokens, name = self._tokens, self._tokens.name()
        variable = replace(model, position=name.position, name=name.text, initial={})
        dimensions: list[int] = []
        while tokens.accept("["):
            if len(dimensions) == MAX_NESTING:
                raise self._source.error(name.position, f"{name.text} has more than {MAX_NESTING} dimensions")
            dimensions.append(0 if tokens.text == "]" else tokens.count())
            tokens.expect("]")
        variable.is_array = bool(dimensions)
        if variable.vector > 1:
            dimensions.append(variable.vector)
        if tokens.text == "=":
            if variable.space not in ("global", "const"):
                raise self._source.error(tokens.position, f"a .{variable.space} variable cannot be initialised")
            tokens.advance()
            initial = tokens.operand()
            if dimensions and not dimensions[0] and isinstance(initial, Group):
                dimensions[0] = len(initial.items)
            self._initialise(variable, initial, dimensions, 0)
        variable.count = math.prod(dimensions)
        if variable.size > MAX_VARIABLE_BYTES:
            raise self._source.error(name.position, f"{name.text} is over the limit of {MAX_VARIABLE_BYTES} bytes")
        return variable

    def _initialise(self, variable: Variable, value: Operand, dimensions: list[int], start: int) -> None:
        if not isinstance(value, Group) and not dimensions:
            variable.initial[start] = value
        elif isinstance(value, Group) and value.bracket == "{" and dimensions and len(value.items) <= dimensions[0]:
            stride = math.prod(dimensions[1:])
            for index, item in enumerate(value.items):
                self._initialise(variable, item, dimensions[1:], start + index * stride)
        else:
            raise self._source.error(value.position, f"the initialiser does not have the shape of {variable.name}")

    def _body(self, outermost: Scope) -> list[Statement]:
        tokens = self._tokens
        tokens.expect("{")
        scopes = [Scope(outermost)]
        statements: list[Statement] = []
        while scopes:
            position = tokens.position
            if tokens.kind == "word":
                self._statement(scopes[-1], statements)
            elif tokens.accept("{"):
                if len(scopes) > MAX_NESTING:
                    raise self._source.error(position, f"blocks are nested more than {MAX_NESTING} deep")
                scopes.append(Scope(scopes[-1]))
            elif tokens.accept("}"):
                scopes.pop()
            elif tokens.text in _SPACES or tokens.text == ".extern":
                self._declaration(scopes[-1], tokens.accept(".extern"))
            elif not tokens.accept(";") and not self._passive_directive():
                self._statement(scopes[-1], statements)
        return [*statements, Statement(position, position + 1, outermost, None, "ret", ())]

    def _statement(self, scope: Scope, statements: list[Statement]) -> None:
        tokens, position, guard = self._tokens, self._tokens.position, None
        if tokens.accept("@"):
            is_negated = tokens.accept("!")
            guard = tokens.name()
            guard.is_negated = is_negated
        if tokens.kind != "word":
            raise tokens.expected("an instruction")
        mnemonic = tokens.advance()
        if guard is None and tokens.accept(":"):
            self._declare(scope, mnemonic, position, self._labelled(len(statements)))
            return
        while tokens.kind == "directive":
            mnemonic += tokens.advance()
        operands = tokens.operands(in_call=mnemonic.startswith("call"))
        statements.append(Statement(position, tokens.position + 1, scope, guard, mnemonic, tuple(operands)))
        tokens.advance()

    def _labelled(self, index: int) -> Label | Targets:
        tokens = self._tokens
        if tokens.accept(".branchtargets"):
            return Targets(self._names())
        if tokens.text in (".callprototype", ".calltargets"):
            tokens.skip_past(";")
            return Targets([])
        return Label(index)


def _is_definition(symbol: Symbol) -> bool:
    if isinstance(symbol, Function):
        return symbol.body is not None
    return not (isinstance(symbol, Variable) and symbol.is_extern)
