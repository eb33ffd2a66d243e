"""Decoded operands, which read and write values of one type for a set of threads.

With a value goes a mask of its uninitialised bits, of the same shape, or None when there are none.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Final

import numpy as np

from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes, as_rows
from lanemask.runtime.ptx.types import Type
from lanemask.runtime.threads.state import Lanes

_KEPT_OPERANDS: Final = 4096  # they hold no state, so all kernels share them
_ELEMENTS: Final = {size: np.dtype(f"u{size}" if size <= 8 else f"V{size}") for size in (1, 2, 4, 8, 16)}


class Input:
    """A value that is always initialised. It has a single row if it is the same in every thread."""

    register = -1

    def __init__(self, of_type: Type, read: Callable[[Lanes], Array]) -> None:
        self.type = of_type
        self.read = read

    def undefined(self, lanes: Lanes) -> Array | None:
        return None

    def read_bytes(self, lanes: Lanes) -> tuple[Bytes, Bytes | None]:
        undefined = self.undefined(lanes)
        return as_rows(lanes.spread(self.read(lanes))), None if undefined is None else as_rows(undefined)


class RegisterInput(Input):
    """A register that is wider than the type gives its low part."""

    def __init__(self, of_type: Type, register: int, declared_size: int, is_negated: bool = False) -> None:
        self.register = register
        self._is_wider = declared_size > of_type.size
        is_plain = not self._is_wider and of_type.element == of_type.storage
        super().__init__(of_type, self._read_negated if is_negated else self._read_raw if is_plain else self._read)

    def _read_raw(self, lanes: Lanes) -> Array:
        return lanes.frame.registers[self.register][lanes.index]

    def _read(self, lanes: Lanes) -> Array:
        return self._convert(lanes.frame.registers[self.register][lanes.index], self.type.element)

    def _read_negated(self, lanes: Lanes) -> Array:
        return ~self._read(lanes)

    def undefined(self, lanes: Lanes) -> Array | None:
        if self.register not in lanes.frame.undefined:
            return None
        mask = self._convert(lanes.frame.undefined[self.register][lanes.index], self.type.mask)
        return mask if np.count_nonzero(mask) else None

    def _convert(self, raw: Array, element: np.dtype[np.generic]) -> Array:
        return self.type.unpack(raw.astype(self.type.storage) if self._is_wider else raw, element)


register_input: Final = lru_cache(_KEPT_OPERANDS)(RegisterInput)


class Output:
    """A register, or with a negative number the sink `_`. One that is wider than the type is extended by its sign."""

    def __init__(self, of_type: Type, register: int) -> None:
        self.type = of_type
        self.register = register

    def write(self, lanes: Lanes, values: Array, undefined: Array | None = None) -> None:
        """Integers are truncated to the type. A mask of booleans stands for whole elements."""
        if self.register < 0:
            return
        of_type, frame = self.type, lanes.frame
        if values.dtype is not of_type.storage or of_type.is_signed or of_type.count > 1:
            values = self._raw(values if of_type.is_float else values.astype(of_type.element, copy=False))
        frame.registers[self.register][lanes.index] = values
        if undefined is not None and np.count_nonzero(undefined):
            if undefined.dtype == np.bool_:
                undefined = undefined * ~np.zeros(1, of_type.mask)
            frame.masks(self.register)[lanes.index] = self._raw(undefined.astype(of_type.mask))
        elif self.register in frame.undefined:
            frame.mark_defined(self.register, lanes)

    def write_bytes(self, lanes: Lanes, data: Bytes, undefined: Bytes | None) -> None:
        mask = None if undefined is None else self._from_bytes(undefined, self.type.mask)
        self.write(lanes, self._from_bytes(data, self.type.element), mask)

    def _from_bytes(self, data: Bytes, element: np.dtype[np.generic]) -> Array:
        return self.type.unpack(np.ascontiguousarray(data).reshape(-1), element)

    def _raw(self, values: Array) -> Array:
        of_type = self.type
        return values.view(of_type.element) if of_type.is_signed and of_type.count == 1 else of_type.pack(values)


def gather_bytes(lanes: Lanes, inputs: Sequence[Input]) -> tuple[Bytes, Bytes | None]:
    """The elements of a vector, side by side."""
    parts = [operand.read_bytes(lanes) for operand in inputs]
    if len(parts) == 1:
        return parts[0]
    data, mask = _side_by_side([part for part, _ in parts]), None
    if any(bits is not None for _, bits in parts):
        mask = _side_by_side([np.zeros_like(part) if bits is None else bits for part, bits in parts])
    return data, mask


def _side_by_side(parts: list[Bytes]) -> Bytes:
    """NumPy copies a whole element as fast as one of its bytes."""
    element = _ELEMENTS[parts[0].shape[1]]
    return np.concatenate([part.view(element) for part in parts], axis=1).view(np.uint8)


def scatter_bytes(lanes: Lanes, outputs: Sequence[Output], data: Bytes, mask: Bytes | None) -> None:
    if len(outputs) == 1:
        outputs[0].write_bytes(lanes, data, mask)
        return
    elements = np.ascontiguousarray(data).view(_ELEMENTS[size := outputs[0].type.size])
    for index, output in enumerate(outputs):
        part = np.ascontiguousarray(elements[:, index, None]).view(np.uint8)
        output.write_bytes(lanes, part, None if mask is None else mask[:, index * size : (index + 1) * size])


@lru_cache(_KEPT_OPERANDS)
def constant(of_type: Type, data: bytes) -> Input:
    value = of_type.unpack(np.frombuffer(data, of_type.storage), of_type.element)
    return Input(of_type, lambda _: value)
