"""What each atomic instruction does to the value that it finds."""

import re
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.floats import Array
from lanemask.runtime.regions import Atomic

Combine = Callable[..., Any]  # from the old value and the instruction's one or two data


def _exchange(old: Array, data: Array) -> Array:
    return data


def _compare_then_store(old: Array, expected: Array, new: Array) -> Array:
    return np.where(old == expected, new, old)


def _store_if_equal(old: Array, new: Array, expected: Array) -> Array:
    return np.where(old == expected, new, old)


_COMBINERS: Final[dict[str, Combine]] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "RSUB": lambda old, data: data - old,
    "CSUB": lambda old, data: old - np.minimum(old, data),
    "SUB_CLAMP": lambda old, data: old - np.minimum(old, data),
    "COND_SUB": lambda old, data: np.where(old >= data, old - data, old),
    "INC": lambda old, limit: (old + 1) * (old < limit),
    "DEC": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "MIN": lambda old, data: floats.minimum(old, data) if old.dtype.kind == "f" else np.minimum(old, data),
    "MAX": lambda old, data: floats.maximum(old, data) if old.dtype.kind == "f" else np.maximum(old, data),
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
    "MSKOR": lambda old, mask, data: old & ~mask | data,
    "WRAP": lambda old, step, wrap: np.where(old >= step, old - step, old + wrap),
    "SWAP": _exchange,
    "WRXCHG": _exchange,
    "CMPST": _compare_then_store,
    "CMPSTORE": _store_if_equal,
    "CMPSWAP": _store_if_equal,
}
_LDS_NAME: Final = re.compile(r"DS_(?P<name>[A-Z_]+?)(2|2ST64)?(_RTN)?_(?P<kind>[BUIF]|BF)\d+")
_OTHER_NAME: Final = re.compile(
    r"[A-Z]+_ATOMIC_(?P<kind>[SUF](?=MIN|MAX|CMP))?(?P<name>[A-Z_]+?)(_X2|_(?P<suffix>[UF]|BF)\d+)?"
)
_KINDS: Final = {"S": "i", "I": "i", "F": "f"}


def _packed_sum(element: np.dtype[Any]) -> Combine:
    return lambda *words: np.add(*(np.ascontiguousarray(word).view(element) for word in words)).view(np.uint32)


def kind_of(combine: Combine) -> Atomic:
    if combine is _exchange:
        return Atomic.REPLACES
    return Atomic.COMPARES if combine in (_compare_then_store, _store_if_equal) else Atomic.COMBINES


def find_atomic(base: str, size: int) -> tuple[Combine, np.dtype[Any]] | None:
    found = _LDS_NAME.fullmatch(base) or _OTHER_NAME.fullmatch(base)
    if found is None:
        return None
    name = found["name"].removesuffix("_NUM")
    kind = found["kind"] or found.groupdict().get("suffix") or "U"
    if name == "PK_ADD":
        return _packed_sum(floats.BFLOAT16 if kind == "BF" else np.dtype(np.float16)), np.dtype(np.uint32)
    return (_COMBINERS[name], np.dtype(f"{_KINDS.get(kind, 'u')}{size}")) if name in _COMBINERS else None
