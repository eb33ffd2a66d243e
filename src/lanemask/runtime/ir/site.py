"""What the binding of one instruction can ask and do: read its operands, emit steps, and define its result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Final

import numpy as np

from lanemask.core.errors import Error, Location
from lanemask.ir import constants
from lanemask.ir.lines import source_line
from lanemask.ir.model import Alias, Function, Global, Instruction, Value
from lanemask.ir.opcodes import OPCODE_NAMES, Op
from lanemask.ir.text.print_instructions import instruction_text
from lanemask.ir.text.print_values import Names
from lanemask.ir.types import Type
from lanemask.runtime.faults import at_source
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import Form, form_of, leaves
from lanemask.runtime.ir.image import Image
from lanemask.runtime.ir.operands import Fixed, Operand, Register, Semantics, compute, moved, poison, splat
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Action, Step
from lanemask.runtime.threads.storage import Storage

Bind = Callable[["Site"], None]

_PASSING_BITS_ON: Final = (Op.PHI, Op.BITCAST, Op.AND, Op.OR)


@dataclass
class Body:
    """A function that is being bound."""

    function: Function
    image: Image
    binders: dict[str, Bind]  # by opcode, or by intrinsic. A name that ends in a dot stands for all that start with it
    storage: Storage = field(default_factory=Storage)
    steps: list[Step] = field(default_factory=list)
    values: dict[Value, Sequence[Operand]] = field(default_factory=dict)
    extra_arguments: Operand | None = None  # where those of a variadic function are
    forms: dict[Type, Form] = field(default_factory=dict)

    @cached_property
    def guesses(self) -> set[Instruction]:
        """The loads whose bits, moved or masked, are what some cmpxchg expects to find."""
        work = [each.operands[1] for each in self.function.instructions() if each.opcode == Op.CMPXCHG]
        sources = set[Instruction]()
        for value in work:
            if isinstance(value, Instruction) and value not in sources:
                sources.add(value)
                work += value.operands if value.opcode in _PASSING_BITS_ON else []
        return {source for source in sources if source.opcode == Op.LOAD}

    def form(self, type: Type) -> Form:
        return self.forms.get(type) or self.forms.setdefault(type, form_of(type, self.image.layout))

    def register(self, form: Form) -> Register:
        return Register(form, self.storage.add_register(form.row))

    def registers(self, type: Type) -> list[Register]:
        return [self.register(form) for _, form in leaves(type, self.image.layout)]

    def flushes(self, bits: int) -> bool:
        """Whether the function's attributes say that floats of this width have no denormals."""
        strings = self.function.attributes.strings
        mode = (strings.get("denormal-fp-math-f32") if bits == 32 else None) or strings.get("denormal-fp-math", "")
        return mode.startswith(("preserve-sign", "positive-zero")) and (bits == 32 or self.image.subtarget is not None)


class Site:
    """A constant expression is bound anew at each use, and `user` gets the blame for it."""

    def __init__(self, body: Body, instruction: Instruction, user: Instruction | None = None) -> None:
        self.body = body
        self.image = body.image
        self.layout = body.image.layout
        self.instruction = instruction
        self.type = instruction.type
        self.arguments = instruction.operands[:-1] if instruction.opcode == Op.CALL else instruction.operands
        self.name = instruction.intrinsic or OPCODE_NAMES[instruction.opcode]
        self.results: Sequence[Operand] = []
        self._user = user or instruction
        self._inputs: list[Operand] | None = None

    def bind(self) -> Sequence[Operand]:
        name, binders = self.name, self.body.binders
        while name not in binders:
            name = name[: name.rfind(".", 0, -1) + 1]
            if not name:
                raise self.not_modelled()
        binders[name](self)
        return self.results

    def error(self, message: str) -> Error:
        return self._user.error(message)

    def not_modelled(self, detail: str = "") -> Error:
        return self.error(f"the interpreter does not model {self.name} {detail}".rstrip())

    def locate(self) -> tuple[Location | None, str]:
        """The line of the source or the input that the instruction comes from, and the instruction as it is now."""
        names = Names()
        names.start_function(self.body.function)
        line = source_line(self.body.function.module, self._user.position)
        return at_source(line, self.error("").location, instruction_text(self._user, names))

    @property
    def form(self) -> Form:
        """Of a result that is no aggregate."""
        return self.body.form(self.type)

    @property
    def inputs(self) -> list[Operand]:
        """The scalars and vectors of all the arguments."""
        if self._inputs is None:
            self._inputs = []
            for argument in self.arguments:
                self._inputs += self.body.values.get(argument) or self.operands(argument)
        return self._inputs

    @property
    def numbers(self) -> list[Operand]:
        return [operand.as_number() for operand in self.inputs]

    def immediate(self, index: int) -> int:
        argument = self.arguments[index]
        if not isinstance(argument, constants.Constant):
            raise self.error(f"argument {index + 1} of {self.name} must be a constant")
        return argument.bits

    def operands(self, value: Value) -> Sequence[Operand]:
        if value in self.body.values:
            return self.body.values[value]
        if isinstance(value, constants.Constant):
            return [splat(self.body.form(value.type), value.bits)]
        if isinstance(value, constants.Expression):
            return Site(self.body, value.instruction, self._user).bind()
        if isinstance(value, Alias):
            return self.operands(value.aliasee)
        if isinstance(value, constants.Aggregate | constants.Bytes):
            members = [constants.member_of(value, index) for index in range(value.type.member_count)]
            parts = [part for member in members if member is not None for part in self.operands(member)]
            return [self.vector(parts)] if value.type.is_vector else parts
        forms = [form for _, form in leaves(value.type, self.layout)]
        if isinstance(value, constants.Undefined):
            return [poison(form) for form in forms]
        if isinstance(value, Global):
            return [splat(forms[0], self.image.address(value))]
        return [splat(form, 0) for form in forms]

    def emit(self, action: Action, guard: Operand | None = None, space: str | None = None) -> None:
        """Threads for which `guard` is false skip the step. `space` is the memory that it accesses."""
        self.body.steps.append(Step(self.name, self.locate, action, guard, space=space))

    def compute(self, form: Form, semantics: Semantics, inputs: Sequence[Operand]) -> Register:
        output = self.body.register(form)
        self.emit(compute(output, semantics, inputs))
        return output

    def observe(self, form: Form, read: Callable[[Lanes], Array]) -> Register:
        """A value that comes from the state of the machine."""
        output = self.body.register(form)
        self.emit(lambda lanes: output.write(lanes, read(lanes)))
        return output

    def lane_number(self, form: Form) -> Register:
        return self.observe(form, lambda lanes: lanes.batch.lane[lanes.index])

    def define(self, *results: Operand) -> None:
        self.results = results

    def apply(self, semantics: Semantics, inputs: Sequence[Operand] | None = None) -> None:
        """The usual instruction: its result is a function of its operands."""
        self.define(self.compute(self.form, semantics, self.numbers if inputs is None else inputs))

    def vector(self, elements: Sequence[Operand]) -> Operand:
        form = replace(elements[0].form, count=len(elements))
        fixed = [element for element in elements if isinstance(element, Fixed)]
        if len(fixed) < len(elements):
            return self.compute(form, Semantics(_side_by_side, moved), elements)
        masks = [np.zeros_like(element.values) if element.mask is None else element.mask for element in fixed]
        return Fixed(form, _side_by_side(*(element.values for element in fixed)), _side_by_side(*masks))

    def regroup(self, operand: Operand, form: Form) -> Operand:
        """The same bits in another form, truncated or extended with zeros."""
        source = operand.form
        if source == form:
            return operand
        if source.count == form.count and (form.count is None or source.bits == form.bits):
            return self.compute(form, Semantics(form.wrap, moved), [operand])
        return self.compute(form, Semantics(lambda a: form.from_bytes(source.to_bytes(a)), moved), [operand])


def _side_by_side(*elements: Array) -> Array:
    return np.stack(np.broadcast_arrays(*elements), axis=1)


def named(prefix: str, binders: dict[str, Bind]) -> dict[str, Bind]:
    """A table of binders from one whose keys list several names, without their prefix."""
    return {prefix + name: bind for names, bind in binders.items() for name in names.split()}
