"""The arithmetic of the matrix instructions, and where each element lies among a wave's lanes and registers.

An operand is an array of words: waves by lanes by registers. The layouts are those of AMD's matrix instruction
calculator. A lane holds part of one row of A, and the same part of one column of B: lanes count through the rows, then
the blocks, then the parts. So the order of the elements within a row need not be known.

Floats and doubles are multiplied as the hardware does, by a chain of fused operations. For narrower floats it has
undocumented sums of several products, and here the whole sum is rounded once.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, Final

import numpy as np

from lanemask.amdgpu.isa.matrix import ELEMENT_BITS, MatrixShape
from lanemask.amdgpu.isa.opcodes import Modifier
from lanemask.runtime import floats
from lanemask.runtime.amdgpu.operations.eight_bit import Dialect
from lanemask.runtime.floats import Array

_TYPES: Final[dict[str, np.dtype[Any]]] = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
    "xf32": np.dtype(np.float32),
    "f16": np.dtype(np.float16),
    "bf16": floats.BFLOAT16,
    "i32": np.dtype(np.int32),
    "i8": np.dtype(np.int8),
}
_XF32_BITS: Final = 0xFFFFE000  # ten of the fraction's count
_LANES: Final = np.arange(64)
_B_PATTERNS: Final = [_LANES, _LANES % 32, _LANES % 32 + 32, (_LANES + 16) % 64] + [
    _LANES % 16 + 16 * group for group in range(4)
]  # by `blgp`, the lane that each lane takes its part of B from
_QUARTERS_CROSSED: Final = _LANES.reshape(4, 16)[[0, 2, 1, 3]].ravel()


@cache
def _result_places(shape: MatrixShape) -> tuple[Array, Array, Array]:
    """The block, row and column of each element of C and D, by lane and by its place in the lane."""
    size, groups = shape.size, shape.wave_size // shape.size
    group, column = np.divmod(np.arange(shape.wave_size)[:, None], size)
    place = np.arange(shape.blocks * size * size // shape.wave_size)[None]
    run = 1 if shape.is_double else 4  # rows that one lane holds together
    if shape.are_replicated:  # each copy of the factors gives its own lanes' rows
        block, row = group, groups * place + group
    elif shape.is_wmma:
        block, row = 0 * group, 8 * (group % 2) + 4 * (group // 2) + place
    elif size * size < shape.wave_size:
        block, row = group % shape.blocks, group // shape.blocks * run + place
    else:
        block, within = np.divmod(place, size // groups)
        row = (within // run * groups + group) * run + within % run
    block, row, column = np.broadcast_arrays(block, row, column)
    return block, row, column


class MatrixProduct:
    """`fields` has the instruction's modifiers and other plain operands. Bad ones raise ValueError."""

    def __init__(self, shape: MatrixShape, fields: Mapping[str, int], dialect: Dialect) -> None:
        self.shape = shape
        self._types = _TYPES | dialect.types
        self._modifiers = [fields.get(f"src{index}_modifiers", 0) for index in range(3)]
        self._clamps = bool(fields.get("clamp"))
        self._half = int(self._modifiers[2] & Modifier.OP_SEL != 0)
        self._blocks = shape.wave_size // shape.size if shape.are_replicated else shape.blocks
        self._places = block, row, column = _result_places(shape)
        self._offsets = ((block * shape.size + row) * shape.size + column).T.copy()
        self._left_lanes = self._right_lanes = None
        sharing = 1 << fields.get("cbsz", 0)
        chosen = fields.get("abid", 0)
        pattern = fields.get("blgp", 0)
        if not 0 <= pattern < len(_B_PATTERNS):
            raise ValueError(f"blgp:{pattern}")
        if shape.is_double:  # whose `blgp` negates
            self._modifiers = [Modifier.NEG * (pattern >> index & 1) for index in range(3)]
        elif shape.is_sparse:
            key = fields.get("index_key", chosen if fields.get("cbsz", 0) & 3 == 0 else 0)
            self._index_shift = key * shape.index_bits % 32
            if 2 * shape.left_width > shape.right_width:  # half of the lanes hold A, and all hold B
                self._right_lanes = _QUARTERS_CROSSED
        else:
            self._right_lanes = _B_PATTERNS[pattern] if pattern else None
            if sharing > 1:
                if sharing > shape.blocks or chosen >= sharing:
                    raise ValueError(f"cbsz:{fields['cbsz']} abid:{chosen} on {shape.blocks} blocks")
                self._left_lanes = _LANES + (chosen - _LANES // shape.size % sharing) * shape.size

    def compute(self, left: Array, right: Array, addend: Array, indices: Array | None = None) -> Array:
        """D. Where it takes half of each word, the other half is C's."""
        shape, (block, row, column) = self.shape, self._places
        a = self._rows(self._factor(left, shape.left, self._modifiers[0]), True)
        b = self._rows(self._factor(right, shape.right, self._modifiers[1]), False)
        c = self._own_elements(addend.view(self._types[shape.result]))
        if not shape.has_signs:
            c = np.abs(c) if self._modifiers[2] & Modifier.ABS else c
            c = -c if self._modifiers[2] & Modifier.NEG else c
        if shape.left in ("f32", "f64"):
            for step in range(shape.depth):
                c = floats.fma(a[:, block, row, step], b[:, block, column, step], c)
            return self._placed(np.where(c != c, np.nan, c), addend)
        a, b = floats.as_doubles(a), floats.as_doubles(b.mT)
        products = a @ b if indices is None else self._sparse_products(a, b.mT, indices)
        total = products.reshape(len(products), -1).take(self._offsets, axis=1).mT
        total += c.astype(np.float64)
        if shape.result != "i32":
            rounded = floats.convert(total, c.dtype)
            if np.count_nonzero(is_nan := np.isnan(rounded)):
                rounded[is_nan] = np.nan  # whatever sign the host gave it
            return self._placed(rounded, addend)
        exact = np.clip(total, -(1 << 31), (1 << 31) - 1) if self._clamps else total
        return self._placed(exact.astype(np.int64).astype(np.int32), addend)

    def undefined(self, left: Array, right: Array, addend: Array, indices: Array | None = None) -> Array:
        """From the operands' undefined bits, D's: an element needs its row of A, its column of B and its own C."""
        block, row, column = self._places
        rows = np.count_nonzero(self._rows(self._flags(left), True), axis=3)
        if indices is not None:
            rows += np.count_nonzero(self._rows(self._choices(indices), True), axis=3)
        columns = np.count_nonzero(self._rows(self._flags(right), False), axis=3)
        own = self._own_elements(floats.bits(addend.view(self._types[self.shape.result])))
        tainted = (rows[:, block, row] + columns[:, block, column] != 0) | (own != 0)
        return self._placed(tainted * ~np.zeros(1, own.dtype), addend)

    def _factor(self, words: Array, element: str, modifiers: int) -> Array:
        """By wave, lane and place in the lane."""
        is_negated = modifiers & Modifier.NEG != 0
        if element == "iu4":
            return ((_fields(words, 4) ^ 8).astype(np.float64) - 8) if is_negated else _fields(words, 4) * 1.0
        if element == "iu8":
            return words.view(np.int8 if is_negated else np.uint8)
        if ELEMENT_BITS[element] == 16 and modifiers & (Modifier.NEG | Modifier.NEG_HIGH):
            words = words ^ (is_negated << 15 | bool(modifiers & Modifier.NEG_HIGH) << 31)
        values = (words & _XF32_BITS if element == "xf32" else words).view(self._types[element])
        return -values if is_negated and element in ("f32", "f64") else values

    def _flags(self, undefined: Array) -> Array:
        bits = ELEMENT_BITS[self.shape.left]
        return _fields(undefined, 4) if bits == 4 else undefined.view(f"u{bits // 8}")

    def _choices(self, indices: Array) -> Array:
        """For each element of a sparse A, which of four it is."""
        return _fields(indices >> self._index_shift, 2)[..., : self.shape.index_bits // 2]

    def _rows(self, elements: Array, is_left: bool) -> Array:
        """By wave, block, row of A or column of B, and place along it. Lanes beyond those that it needs are ignored."""
        shape, lanes = self.shape, self._left_lanes if is_left else self._right_lanes
        if lanes is not None:
            elements = elements[:, lanes]
        runs = np.ascontiguousarray(elements).view(f"V{elements.shape[2] * elements.itemsize}")  # one for each lane
        parts = runs.reshape(len(elements), -1, self._blocks, shape.size).transpose(0, 2, 3, 1)
        rows = np.ascontiguousarray(parts).view(elements.dtype)
        return rows[..., : shape.depth // 2 if is_left and shape.is_sparse else shape.depth]

    def _sparse_products(self, a: Array, b: Array, indices: Array) -> Array:
        places = self._rows(self._choices(indices), True)[:, 0] + np.arange(a.shape[3]) // 2 * 4
        chosen = b[np.arange(len(b))[:, None, None], 0, :, places]  # by wave, row, place and column
        products: Array = (a[:, 0, :, None] @ chosen).swapaxes(1, 2)
        return products

    def _own_elements(self, elements: Array) -> Array:
        return elements[..., self._half :: 2] if self.shape.writes_halves else elements

    def _placed(self, elements: Array, addend: Array) -> Array:
        if not self.shape.writes_halves:
            return (elements if elements.itemsize == 4 else np.ascontiguousarray(elements)).view(np.uint32)
        words = addend.copy()
        self._own_elements(words.view(elements.dtype))[...] = elements
        return words


def _fields(words: Array, bits: int) -> Array:
    shifted: Array = words[..., None] >> np.arange(0, 32, bits, dtype=np.uint32) & (1 << bits) - 1
    return shifted.reshape(*words.shape[:2], -1)
