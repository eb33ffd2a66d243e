"""The state of one parse: the scanner, and the names that have been defined or used so far."""

from __future__ import annotations

from lanemask.core.errors import Error, Source
from lanemask.ir.attributes import Attributes
from lanemask.ir.constants import Aggregate, Constant, MetadataArgument
from lanemask.ir.lines import with_location
from lanemask.ir.model import (
    DETACHED,
    Alias,
    Argument,
    Block,
    Function,
    Global,
    Instruction,
    Metadata,
    Module,
    Value,
    Variable,
)
from lanemask.ir.text.scanner import Scanner, Token, name_of
from lanemask.ir.types import Type


class Forward(Value):
    """Stands for a value that is used before its definition."""

    def __init__(self, type: Type, token: str, position: int) -> None:
        super().__init__(type, token)
        self.position = position
        self.definition: Value | None = None

    def resolve(self, definition: Value) -> None:
        self.definition = definition
        self.replace_uses(definition)


class Reader(Scanner):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.module = Module(source)
        self.structs: dict[str, Type] = {}
        self.struct_depths: dict[Type, int] = {}
        self.struct_positions: dict[Type, int] = {}  # where each is first named
        self.given_structs: dict[str, Type] = {}  # by their text: what a library's structs are to be read as
        self.literal_structs: dict[str, Type] = {}  # by their text, which front ends repeat at every use
        self.floats: dict[str, Constant] = {}  # the last that each literal gave
        self.attachments: dict[Metadata, dict[str, Metadata]] = {}  # of the instructions that have just one
        self.nodes = self.module.numbered_metadata
        self._location_numbers: dict[Metadata, int] = {}
        self.groups: dict[str, Attributes] = {}
        self.group_uses: list[tuple[Attributes, Attributes]] = []  # sets that also take in a group
        self.function_attributes: dict[Attributes, int] = {}  # where each set is first used
        self.pointees: dict[Type, int] = {}  # of `byval` and its kin, which must have a size in the end
        self.musttail_calls: list[Instruction] = []
        self.undefined: dict[str, int] = {}  # the first use of each struct, node and group that has no definition yet
        self.forward_globals: dict[str, Forward] = {}
        self.holders: list[Value | Metadata] = []  # they may hold a `Forward` that no use-def chain leads to
        self.function = DETACHED.function
        self._locals: dict[str, Value] = {}
        self._blocks: dict[str, Block] = {}
        self._forward_count = 0  # of this function's values and blocks
        self._last_number = ""

    def global_value(self, type: Type) -> Value:
        value = self.global_named(global_name(self.token), type)
        self.advance()
        return value

    def global_named(self, name: str, type: Type) -> Value:
        value: Value | None = self.module.globals.get(name)
        if value is None:
            value = self.forward_globals.get(name)
        if value is None:
            value = self.forward_globals[name] = Forward(type, name, self.start)
        if value.type is not type:
            raise self._mistyped(self.start, f"@{name}", value.type, type)
        return value

    def define_global(self, symbol: Global) -> None:
        if symbol.name in self.module.globals:
            raise symbol.error(f"@{symbol.name} is defined twice")
        self.module.globals[symbol.name] = symbol
        forward = self.forward_globals.pop(symbol.name, None)
        if forward is not None:
            if forward.type is not symbol.type:
                raise self._mistyped(forward.position, f"@{symbol.name}", symbol.type, forward.type)
            forward.resolve(symbol)

    def local_value(self, type: Type) -> Value:
        value = self._locals.get(self.token)
        if value is None:
            if self.function is DETACHED.function:
                raise self.expected("a constant")
            value = self._locals[self.token] = Forward(type, self.token, self.start)
            self._forward_count += 1
        elif value.type is not type:
            raise self._mistyped(self.start, f"%{self.token}", value.type, type)
        self.advance()
        return value

    def define_local(self, token: str, value: Value, position: int) -> None:
        """An empty token stands for the next number."""
        token = token or self._next_number()
        value.name = name_of(token)
        known = self._locals.setdefault(token, value)
        if known is not value and not isinstance(known, Forward):
            raise self.source.error(position, f"%{token} is defined twice")
        if not value.name:
            self._count_to(token, position)
        if not isinstance(known, Forward):
            return
        if known.type is not value.type:
            raise self._mistyped(known.position, f"%{token}", value.type, known.type)
        known.resolve(value)
        self._locals[token] = value
        self._forward_count -= 1

    def is_local(self, operand: object) -> bool:
        if isinstance(operand, Forward):
            return self._locals.get(operand.name) is operand
        return isinstance(operand, (Instruction, Argument))

    def block(self) -> Block:
        if self.kind != Token.LOCAL:
            raise self.expected("the name of a block")
        block = self._named_block(self.token)
        self.advance()
        return block

    def define_block(self) -> Block:
        """Start a block at its label, or at its first instruction if it has none."""
        token = self.token if self.kind == Token.LABEL else self._next_number()
        block = self._named_block(token)
        if block.number >= 0:
            raise self.error(f"%{token} is defined twice")
        self._forward_count -= 1
        if not block.name:
            self._count_to(token, self.start)
        block.position = self.start
        block.number = len(self.function.blocks)
        self.function.blocks.append(block)
        self.accept(Token.LABEL)
        return block

    def start_function(self, function: Function) -> None:
        self.function = function
        self._last_number = ""

    def end_function(self) -> None:
        for token, block in self._blocks.items():
            if block.number < 0:
                raise self.source.error(block.position, f"the block %{token} is not defined")
            if token in self._locals:
                raise self.source.error(block.position, f"%{token} names both a block and a value")
        if self._forward_count:
            for value in self._locals.values():
                if isinstance(value, Forward):
                    raise self.source.error(value.position, f"%{value.name} is not defined")
        self._locals = {}
        self._blocks = {}
        self.function = DETACHED.function

    def locate(self, instruction: Instruction, location: Metadata) -> None:
        number = self._location_numbers.get(location, 0)
        if not number:
            number = self._location_numbers[location] = len(self.module.locations)
            self.module.locations.append(location)
        instruction.position = with_location(instruction.position, number)

    def resolve_holders(self) -> None:
        for holder in self.holders:
            if isinstance(holder, Metadata):
                holder.operands = [_defined(item) if isinstance(item, Value) else item for item in holder.operands]
            elif isinstance(holder, Aggregate):
                holder.members = [_defined(member) for member in holder.members]
            elif isinstance(holder, MetadataArgument) and isinstance(holder.content, Value):
                holder.content = _defined(holder.content)
            elif isinstance(holder, Variable) and holder.initializer is not None:
                holder.initializer = _defined(holder.initializer)
            elif isinstance(holder, Alias):
                holder.aliasee = _defined(holder.aliasee)

    def _named_block(self, token: str) -> Block:
        block = self._blocks.get(token)
        if block is None:
            block = self._blocks[token] = Block(self.function, name_of(token))
            block.position = self.start
            self._forward_count += 1
        return block

    def _next_number(self) -> str:
        return str(int(self._last_number[-20:] or "-1") + 1)

    def _count_to(self, number: str, position: int) -> None:
        last = self._last_number
        if len(number) < len(last) or (len(number) == len(last) and number <= last):
            raise self.source.error(position, f"%{number} follows %{last}, but numbers must rise")
        self._last_number = number

    def _mistyped(self, position: int, name: str, actual: Type, expected: Type) -> Error:
        return self.source.error(position, f"{name} has the type {actual}, but is used as {expected}")


def global_name(token: str) -> str:
    return name_of(token) or f"__unnamed_{token}"


def _defined(value: Value) -> Value:
    return value.definition if isinstance(value, Forward) and value.definition is not None else value
