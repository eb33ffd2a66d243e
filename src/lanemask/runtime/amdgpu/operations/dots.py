"""Dot products of the elements packed in two words, plus a third. A sum of floats is rounded once."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any, Final

import numpy as np

from lanemask.runtime import bits, floats
from lanemask.runtime.amdgpu.operations.eight_bit import KINDS, OCP
from lanemask.runtime.amdgpu.operations.model import Denormals, Operation
from lanemask.runtime.floats import BFLOAT16, Array

_HALF: Final = np.dtype(np.float16)


@cache
def integer_dot(width: int, signs: tuple[bool, bool], result: str = "i32") -> Operation:
    """`signs` says whether each factor's elements are signed."""

    def exact(a: Array, b: Array, c: Array) -> Array:
        factors = (
            bits.parts(word.astype("i4" if is_signed else "u4"), width)
            for word, is_signed in zip((a, b), signs, strict=True)
        )
        return sum((x * y for x, y in zip(*factors, strict=True)), c.astype(np.int64))

    return Operation(
        f"{result} = u32 u32 {result}", lambda a, b, c: exact(a, b, c).astype(f"{result[0]}4"), unbounded=exact
    )


def _elements(word: Array, dtype: np.dtype[Any]) -> list[Array]:
    size = dtype.itemsize
    return [(word >> shift).astype(f"u{size}").view(dtype).astype(np.float64) for shift in range(0, 32, 8 * size)]


def _float_dot(left: np.dtype[Any], right: np.dtype[Any]) -> Callable[[Array, Array, Array], Array]:
    def dot(a: Array, b: Array, c: Array) -> Array:
        first, *others = (x * y for x, y in zip(_elements(a, left), _elements(b, right), strict=True))
        return floats.convert(sum(others, first) + c.astype(np.float64), c.dtype)

    return dot


def _bfloat_dot(a: Array, b: Array, c: Array) -> Array:
    total = _float_dot(BFLOAT16, BFLOAT16)(a, b, c.view(BFLOAT16))
    return floats.bits(floats.flush(np.where(total != total, np.full(1, np.nan, BFLOAT16), total)))


def _into_float(left: np.dtype[Any], right: np.dtype[Any], denormals: Denormals) -> Operation:
    return Operation("f32 = u32 u32 f32", _float_dot(left, right), denormals=denormals)


def _operations() -> dict[str, Operation]:
    rows = {
        "V_DOT2_F16_F16": Operation("f16 = u32 u32 f16", _float_dot(_HALF, _HALF), denormals=Denormals.KEPT),
        "V_DOT2_BF16_BF16": Operation("u16 = u32 u32 u16", _bfloat_dot),
    }
    for left, right in product(KINDS, KINDS):
        rows[f"V_DOT4_F32_{left}_{right}".upper()] = _into_float(OCP.types[left], OCP.types[right], Denormals.KEPT)
    for form in ("", "C"):
        rows[f"V_DOT2{form}_F32_F16"] = _into_float(_HALF, _HALF, Denormals.FLUSHED)
        rows[f"V_DOT2{form}_F32_BF16"] = _into_float(BFLOAT16, BFLOAT16, Denormals.FLUSHED)
        for width in (4, 8, 16):
            rows[f"V_DOT{32 // width}{form}_I32_I{width}"] = integer_dot(width, (True, True))
    for width in (4, 8, 16):
        rows[f"V_DOT{32 // width}_U32_U{width}"] = integer_dot(width, (False, False), "u32")
    return rows


DOT_OPERATIONS: Final = _operations()
