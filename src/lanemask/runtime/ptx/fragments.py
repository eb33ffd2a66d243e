"""How the lanes of a warp hold a matrix, and the arithmetic of the matrix instructions.

A float product is summed in doubles and rounded once. Hardware keeps fewer bits, in an order that PTX leaves open.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Final

import ml_dtypes
import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.floats import Array, Rounding
from lanemask.runtime.memory import Bytes, Indices, as_rows
from lanemask.runtime.ptx.decoder import Decoder
from lanemask.runtime.ptx.instructions.floating import canonical
from lanemask.runtime.ptx.operands import gather_bytes, scatter_bytes
from lanemask.runtime.ptx.syntax import Operand
from lanemask.runtime.ptx.types import TYPES
from lanemask.runtime.threads.state import WARP_SIZE, Lanes

_TF32_BITS: Final = 0xFFFFE000
_LANE: Final = np.arange(WARP_SIZE)[:, None]


@dataclass(frozen=True)
class Element:
    name: str
    bits: int
    dtype: np.dtype[np.generic]

    @property
    def is_float(self) -> bool:
        return self.dtype.kind not in "iu"

    def numbers(self, data: Bytes) -> Array:
        """Rows of bytes as rows of doubles, which hold every element exactly."""
        if self.bits < 8:
            fields = (data[..., None] >> np.arange(0, 8, self.bits) & (1 << self.bits) - 1).reshape(len(data), -1)
            sign = (self.dtype.kind == "i") << self.bits - 1
            return np.asarray((fields ^ sign) - sign, np.float64)
        if self.name == "tf32":
            return np.asarray((data.view(np.uint32) & _TF32_BITS).view(np.float32), np.float64)
        return floats.as_doubles(data.view(self.dtype))

    def unknown(self, mask: Bytes) -> Array:
        """Whether each element has an uninitialised bit."""
        return np.asarray(Element("", self.bits, np.dtype(f"u{self.dtype.itemsize}")).numbers(mask) != 0)


ELEMENTS: Final = {
    element.name: element
    for element in (
        *(
            Element(name, TYPES[name].bits, TYPES[name].element)
            for name in ["f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32"]
        ),
        Element("e4m3", 8, np.dtype(ml_dtypes.float8_e4m3fn)),
        Element("e5m2", 8, np.dtype(ml_dtypes.float8_e5m2)),
        Element("s4", 4, np.dtype(np.int8)),
        Element("u4", 4, np.dtype(np.uint8)),
        Element("b1", 1, np.dtype(np.uint8)),
    )
}


@dataclass(frozen=True)
class Matrix:
    """The last two axes are rows and columns. `unknown` tells the uninitialised elements, if there are any."""

    values: Array
    unknown: Array | None = None


class Layout:
    """`positions` has a row for each lane, which tells where in the matrices of `shape` its elements are."""

    def __init__(self, shape: tuple[int, ...], positions: Indices) -> None:
        self.count = positions.shape[1]
        self._shape = shape
        self._positions = positions.ravel()
        self._holders = np.unique(self._positions, return_index=True)[1]  # an element may have several

    def to_matrix(self, by_thread: Array) -> Array:
        return by_thread.reshape(-1, len(self._positions)).take(self._holders, axis=1).reshape(-1, *self._shape)

    def to_threads(self, matrix: Array) -> Array:
        return matrix.reshape(len(matrix), -1).take(self._positions, axis=1).reshape(-1, self.count)


@cache
def tiled(rows: int, columns: int, run: int) -> Layout:
    """Four lanes share a row of a tile of eight rows, each with `run` neighbours. Tiles go down, then across."""
    tile, within = np.divmod(np.arange(rows * columns // WARP_SIZE), run)
    across, down = np.divmod(tile, rows // 8)
    row, column = 8 * down + _LANE // 4, (4 * across + _LANE % 4) * run + within
    return Layout((rows, columns), row * columns + column)


@cache
def quad_pairs(kind: str) -> Layout:
    """`m8n8k4` on halves: lanes 4q to 4q + 3 and those 16 higher compute product q, of which they hold half each."""
    index = np.arange(4 if kind in ("along", "across") else 8)
    row, column = {
        "along": (_LANE % 4, index),
        "across": (index, _LANE % 4),
        "f16": (_LANE % 4, index),
        "f32": (_LANE & 1 | index & 2, index & 5 | _LANE & 2),
    }[kind]
    return Layout((4, 8, len(index)), (_LANE // 4 % 4 * 8 + _LANE // 16 * 4 + row) * len(index) + column)


@cache
def in_order(rows: int, columns: int, count: int) -> Layout:
    """Each lane has the next `count` elements, and the matrix starts again if it runs out."""
    return Layout((rows, columns), (_LANE * count + np.arange(count)) % (rows * columns))


def factor_layout(rows: int, depth: int, element: Element) -> Layout:
    """Of A, or of the transpose of B."""
    return tiled(rows, depth, max(1, 32 // element.bits))


class Fragment:
    """A vector operand that holds a matrix."""

    def __init__(self, decoder: Decoder, operand: Operand, element: Element, layout: Layout, roles: str) -> None:
        """`roles` has "r" if the instruction reads it, and "w" if it writes it."""
        self._element, self._layout = element, layout
        of_type = TYPES[element.name if element.name in ("f32", "f64") else "b32"]
        items: Sequence[Operand] = decoder.elements(operand, layout.count * element.bits // of_type.bits)
        self._inputs = [decoder.input(item, of_type) for item in items if "r" in roles]
        self._outputs = [decoder.output(item, of_type) for item in items if "w" in roles]

    def read(self, lanes: Lanes) -> Matrix:
        (data, mask), to_matrix = gather_bytes(lanes, self._inputs), self._layout.to_matrix
        unknown = None if mask is None else to_matrix(self._element.unknown(mask))
        if self._element.bits < 8:
            return Matrix(to_matrix(self._element.numbers(data)), unknown)
        stored = to_matrix(data.view(f"u{self._element.bits // 8}"))  # these are fewer bytes to move than doubles
        return Matrix(self._element.numbers(stored.view(np.uint8)), unknown)

    def write(self, lanes: Lanes, matrix: Matrix, saturates: bool = False) -> None:
        values, dtype, mask = matrix.values, self._element.dtype, None
        if self._element.is_float:
            values = canonical(floats.convert(values, dtype))
        else:
            values = (np.clip(values, -(1 << 31), (1 << 31) - 1) if saturates else values).astype(np.int64)
        if matrix.unknown is not None:
            mask = self._layout.to_threads(matrix.unknown).repeat(dtype.itemsize, axis=1) * np.uint8(0xFF)
        scatter_bytes(lanes, self._outputs, as_rows(self._layout.to_threads(values.astype(dtype, copy=False))), mask)


def product(a: Array, b: Array, c: Array) -> Array:
    total: Array = a @ np.ascontiguousarray(b.mT)  # BLAS has quicker code for small matrices in this order
    total += c
    return total


def differing_bits(a: Array, b: Array, c: Array) -> Array:
    return np.asarray(a @ (1 - b).mT + (1 - a) @ b.mT + c)


def fused_product(a: Array, b: Array, c: Array, rounding: Rounding) -> Array:
    """Doubles take one fused multiply-add after another."""
    for k in range(a.shape[-1]):
        c = floats.fma(a[..., :, None, k], b[..., None, :, k], c, rounding)
    return c


def unknown_sums(a: Matrix, b: Matrix, c: Matrix) -> Array | None:
    """An uninitialised factor spoils its row or its column."""
    if a.unknown is None and b.unknown is None:
        return c.unknown
    unknown = np.zeros(c.values.shape, np.bool_) if c.unknown is None else c.unknown
    if a.unknown is not None:
        unknown = unknown | a.unknown.any(axis=-1, keepdims=True)
    return unknown if b.unknown is None else unknown | b.unknown.mT.any(axis=-2, keepdims=True)
