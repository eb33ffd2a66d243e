"""Scalars and vectors at run time. With a value goes a mask of its undefined bits, or None when there are none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import Form
from lanemask.runtime.memory import Bytes
from lanemask.runtime.threads import undefined as rules
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Operation


def if_any(mask: Array | None) -> Array | None:
    return mask if mask is not None and np.count_nonzero(mask) else None


class Operand:
    """A value that is the same in every thread may have a single row."""

    register = -1
    is_ever_undefined = False  # whatever its register holds

    def __init__(self, form: Form) -> None:
        self.form = form

    def read(self, lanes: Lanes) -> Array:
        raise NotImplementedError

    def undefined(self, lanes: Lanes) -> Array | None:
        raise NotImplementedError

    def read_bytes(self, lanes: Lanes) -> tuple[Bytes, Bytes | None]:
        mask, to_bytes = self.undefined(lanes), self.form.to_bytes
        return lanes.spread(to_bytes(self.read(lanes))), None if mask is None else lanes.spread(to_bytes(mask))

    def element(self, index: int) -> "Operand":
        return View(self.form.scalar, self, lambda values: values[:, index])

    def as_number(self) -> "Operand":
        """NumPy does no arithmetic on booleans."""
        return View(self.form, self, lambda values: values.view(np.uint8)) if self.form.bits == 1 else self

    def as_column(self) -> "Operand":
        """A scalar that broadcasts against vectors."""
        return self if self.form.count else View(replace(self.form, count=1), self, lambda values: values[:, None])


class Fixed(Operand):
    def __init__(self, form: Form, values: Array, mask: Array | None = None) -> None:
        super().__init__(form)
        self.values = values
        self.mask = if_any(mask)
        self.is_ever_undefined = self.mask is not None

    def read(self, lanes: Lanes) -> Array:
        return self.values

    def undefined(self, lanes: Lanes) -> Array | None:
        return self.mask


@lru_cache(4096)
def splat(form: Form, bits: int) -> Fixed:
    values = np.full((1, *form.columns), bits & form.ones, form.dtype)
    values.flags.writeable = False  # every user shares it
    return Fixed(form, values)


def poison(form: Form) -> Fixed:
    return Fixed(form, splat(form, 0).values, splat(form, -1).values)


class View(Operand):
    """Some bits of another operand, picked or rearranged by `move` when they are read."""

    def __init__(self, form: Form, source: Operand, move: Callable[[Array], Array]) -> None:
        super().__init__(form)
        self.register = source.register
        self.is_ever_undefined = source.is_ever_undefined
        self._source = source
        self._move = move

    def read(self, lanes: Lanes) -> Array:
        return self._move(self._source.read(lanes))

    def undefined(self, lanes: Lanes) -> Array | None:
        mask = self._source.undefined(lanes)
        return None if mask is None else if_any(self._move(mask))


class Register(Operand):
    def __init__(self, form: Form, register: int) -> None:
        super().__init__(form)
        self.register = register

    def read(self, lanes: Lanes) -> Array:
        return lanes.frame.registers[self.register][lanes.index]

    def undefined(self, lanes: Lanes) -> Array | None:
        masks = lanes.frame.undefined.get(self.register)
        return None if masks is None else if_any(masks[lanes.index])

    def write(self, lanes: Lanes, values: Array, undefined: Array | None = None) -> None:
        frame = lanes.frame
        frame.registers[self.register][lanes.index] = self.form.wrap(values)
        if undefined is not None and np.count_nonzero(undefined):
            frame.masks(self.register)[lanes.index] = self.form.wrap_mask(undefined)
        elif self.register in frame.undefined:
            frame.mark_defined(self.register, lanes)

    def write_bytes(self, lanes: Lanes, data: Bytes, undefined: Bytes | None) -> None:
        from_bytes = self.form.from_bytes
        self.write(lanes, from_bytes(data), None if undefined is None else from_bytes(undefined))


@dataclass(slots=True)
class Semantics:
    """`is_poison` takes the result and then the operands, and tells the elements for which the operation is invalid."""

    function: rules.Function
    rule: rules.Rule = rules.whole
    is_poison: Callable[..., Any] | None = None


def moved(function: rules.Function, values: list[Array], masks: rules.Masks) -> Array:
    """The rule for a function that only moves bits: it moves their marks alike."""
    pairs = zip(values, masks, strict=True)
    return function(*(np.zeros_like(value) if mask is None else mask for value, mask in pairs))


def compute(output: Register, semantics: Semantics, inputs: Sequence[Operand]) -> Operation:
    function = semantics.function
    rule = semantics.rule
    is_poison = semantics.is_poison
    form = output.form
    readers = [operand.read for operand in inputs]
    registers = {operand.register for operand in inputs}
    is_ever_undefined = any(operand.is_ever_undefined for operand in inputs)

    def run(lanes: Lanes) -> None:
        values = [read(lanes) for read in readers]
        result = function(*values)
        mask = None if is_poison is None else is_poison(result, *values)
        if is_ever_undefined or not lanes.frame.undefined.keys().isdisjoint(registers):
            masks = [operand.undefined(lanes) for operand in inputs]
            if any(each is not None for each in masks):
                inherited = form.wrap_mask(rule(function, values, masks))
                mask = inherited if mask is None else inherited | form.wrap_mask(mask)
        output.write(lanes, result, mask)

    return run


def copy(outputs: Sequence[Register], inputs: Sequence[Operand]) -> Operation:
    """All are read before any is written."""
    pairs = list(zip(outputs, inputs, strict=True))

    def run(lanes: Lanes) -> None:
        moves = []
        for output, operand in pairs:
            mask = operand.undefined(lanes)
            moves.append((output, operand.read(lanes).copy(), None if mask is None else mask.copy()))
        for output, values, mask in moves:
            output.write(lanes, values, mask)

    return run
