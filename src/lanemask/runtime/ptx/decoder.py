"""What the decoding of one instruction can ask: its modifiers, its types and its operands."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from lanemask.core.errors import Error
from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.image import Image, encode_number
from lanemask.runtime.ptx.operands import Input, Output, constant, register_input
from lanemask.runtime.ptx.special import SPECIAL_REGISTERS
from lanemask.runtime.ptx.syntax import ELEMENT, Function, Group, Name, Number, Operand, Statement, Symbol, Variable
from lanemask.runtime.ptx.types import PRED, TYPES, U32, U64, Type
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Action, Operation, compute, decisive
from lanemask.runtime.threads.storage import Storage

_COMPONENTS: Final = {letter: index for letters in ("xyzw", "rgba") for index, letter in enumerate(letters)}
CARRY: Final = 0  # the register that holds the carry flag


class Decoder:
    """Decoding takes the modifiers that it understands. Any that is left makes the instruction not modelled."""

    def __init__(self, statement: Statement, function: Function, storage: Storage, image: Image) -> None:
        self.statement = statement
        self.function = function
        self.storage = storage
        self.image = image
        self.opcode, *self.modifiers = statement.mnemonic.split(".")
        self.reads: set[int] = set()
        self.writes: set[int] = set()
        self.space: str | None = None  # of the memory that the instruction accesses

    def error(self, message: str, operand: Operand | None = None) -> Error:
        return self.image.module.source.error((operand or self.statement).position, message)

    def not_modelled(self) -> Error:
        return self.error(f"the emulator does not model {self.statement.mnemonic}")

    def option(self, *names: str) -> str | None:
        """Take the first modifier that is one of `names`."""
        return self._take(names)

    def _take(self, names: Collection[str]) -> str | None:
        for modifier in self.modifiers:
            if modifier in names:
                self.modifiers.remove(modifier)
                return modifier
        return None

    def flag(self, name: str) -> bool:
        return name in self.modifiers and self._take((name,)) is not None

    def choice(self, *names: str) -> str:
        if (found := self._take(names)) is None:
            raise self.not_modelled()
        return found

    def ignore(self, names: Collection[str]) -> None:
        self.modifiers = [modifier for modifier in self.modifiers if modifier not in names]

    def type(self, *names: str) -> Type:
        """Take the next type, which must be one of `names`."""
        found = self._take(TYPES)
        if found is None or found not in names:
            raise self.not_modelled()
        return TYPES[found]

    def operands(self, *counts: int) -> tuple[Operand, ...]:
        operands = self.statement.operands
        if len(operands) not in counts:
            wanted = " or ".join(str(count) for count in counts)
            raise self.error(f"{self.statement.mnemonic} takes {wanted} operands, not {len(operands)}")
        return operands

    def apply(
        self,
        function: undefined.Function,
        result: Type,
        sources: Sequence[Type],
        rule: undefined.Rule = undefined.whole,
    ) -> Operation:
        """The usual instruction: its first operand becomes `function` of the others."""
        return compute(self.inputs(sources), (self.output(self.statement.operands[0], result), function, rule))

    def inputs(self, types: Sequence[Type]) -> list[Input]:
        """All operands but the first."""
        operands = self.operands(1 + len(types))[1:]
        return [self.input(operand, of_type) for operand, of_type in zip(operands, types, strict=True)]

    def input(self, operand: Operand, of_type: Type, *, may_be_wider: bool = False) -> Input:
        if isinstance(operand, Number):
            if (data := encode_number(operand, of_type)) is None:
                raise self.error(f"this is not a value of type .{of_type.name}", operand)
            return constant(of_type, data)
        if isinstance(operand, Group):
            if operand.bracket == ELEMENT and not of_type.is_float and of_type.count == 1:
                return self._element_address(*operand.items, of_type=of_type)
            raise self.error("expected a register or a constant", operand)
        if register := self._register(operand, of_type, may_be_wider):
            self.reads.add(register)
            return register_input(of_type, register, self.storage.registers[register].itemsize, operand.is_negated)
        if of_type.is_float or of_type.count > 1:
            raise self.error(f"{operand.text} is not a register of type .{of_type.name}", operand)
        read = SPECIAL_REGISTERS.get(operand.text) or self._address_reader(operand)
        return Input(of_type, lambda lanes: np.atleast_1d(read(lanes) + operand.offset).astype(of_type.element))

    def output(self, operand: Operand, of_type: Type, *, may_be_wider: bool = False) -> Output:
        if isinstance(operand, Name) and operand.text == "_":
            return Output(of_type, -1)
        if isinstance(operand, Name) and not operand.is_negated:
            if register := self._register(operand, of_type, may_be_wider):
                self.writes.add(register)
                return Output(of_type, register)
            self.symbol(operand)
        raise self.error("expected a register", operand)

    def constant(self, operand: Operand) -> int:
        if not isinstance(operand, Number) or not isinstance(operand.value, int):
            raise self.error("expected a whole number", operand)
        return operand.value

    def outputs(self, operand: Operand, first: Type, second: Type = PRED) -> list[Output]:
        """The two destinations of `d|p`. A `p` that is left out becomes the sink."""
        if isinstance(operand, Group) and operand.bracket == "|":
            return [self.output(operand.items[0], first), self.output(operand.items[1], second)]
        return [self.output(operand, first), Output(second, -1)]

    def elements(self, operand: Operand, count: int) -> Sequence[Operand]:
        """The parts of a vector operand. With a count of 1, the braces are optional."""
        variable = self.variable(operand)
        vector = (
            variable.vector
            if variable
            else 4 * (isinstance(operand, Name) and f"{operand.text}.w" in SPECIAL_REGISTERS)
        )
        if isinstance(operand, Name) and vector == count > 1:
            return [Name(operand.position, f"{operand.text}.{letter}") for letter in "xyzw"[:count]]
        items = operand.items if isinstance(operand, Group) and operand.bracket == "{" else [operand]
        if len(items) != count:
            raise self.error(f"expected a vector of {count}" if count > 1 else "expected a scalar", operand)
        return items

    def symbol(self, operand: Operand) -> Symbol:
        if not isinstance(operand, Name):
            raise self.error("expected a name", operand)
        if (symbol := self.statement.scope.find(operand.text)) is None:
            raise self.error(f"{operand.text} is not declared, or is a special register that is not modelled", operand)
        return symbol

    def variable(self, operand: Operand) -> Variable | None:
        """The register or the memory that the operand names, if any."""
        symbol = self.statement.scope.find(operand.text) if isinstance(operand, Name) else None
        return symbol if isinstance(symbol, Variable) else None

    def is_on_stack(self, variable: Variable) -> bool:
        return variable.space in ("local", "param") and variable not in self.image.parameters.offsets

    def _element_address(self, array: Operand, index: Operand, *, of_type: Type) -> Input:
        """As in ptxas, the index counts scalars, whatever the array's shape and the size of the access."""
        variable, register = self.variable(array), self.variable(index)
        if variable is None or not variable.is_array:
            raise self.error("only an array can have an index", array)
        if isinstance(index, Name) and (register is None or register.space != "reg"):
            raise self.error("an index is a whole number or a register", index)
        width = U32 if register is not None and register.type.size == 4 else U64
        offset = index.offset % (1 << width.bits) if isinstance(index, Name) else 0
        count = self.input(replace(index, offset=0) if isinstance(index, Name) else index, width)
        start, stride = self.input(array, U64), variable.type.size

        def read(lanes: Lanes) -> Array:
            elements = (decisive(count, lanes, "an address") + offset).astype(np.uint64)
            return np.asarray(start.read(lanes) + elements * stride, of_type.element)

        return Input(of_type, read)

    def _address_reader(self, name: Name) -> Callable[[Lanes], Array | int]:
        symbol = self.symbol(name)
        if not isinstance(symbol, Variable | Function) or (isinstance(symbol, Variable) and symbol.space == "reg"):
            raise self.error(f"{name.text} cannot be used as a value", name)
        if isinstance(symbol, Variable) and self.is_on_stack(symbol):
            offset = self.storage.stack.place(symbol, symbol.size, symbol.alignment)
            return lambda lanes: lanes.frame.base[lanes.index] + offset
        self.image.address(symbol)  # places it; dynamic shared memory may still move
        return lambda _: self.image.address(symbol)

    def _register(self, name: Name, of_type: Type, may_be_wider: bool) -> int | None:
        base, dot, letter = name.text.partition(".")
        variable = self.statement.scope.find(base)
        if not isinstance(variable, Variable) or variable.space != "reg":
            return None
        component = _COMPONENTS.get(letter, variable.vector) if dot else 0
        if component >= variable.vector or bool(dot) != (variable.vector > 1) or name.offset:
            raise self.error("expected a scalar register", name)
        declared = variable.type
        fits = declared.size == of_type.size or (may_be_wider and of_type.size < declared.size <= 8)
        if not fits or (declared is PRED) != (of_type is PRED) or (name.is_negated and of_type is not PRED):
            raise self.error(f"{name.text} is a .{declared.name} register, but the operand is .{of_type.name}", name)
        return self.storage.register((variable, component), declared.storage)


Decode = Callable[[Decoder], Action]
