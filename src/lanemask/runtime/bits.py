"""Bit manipulation that the executors share. Each function works at its first argument's width."""

from typing import Final

import numpy as np

from lanemask.runtime.floats import Array

_REVERSED_BYTES: Final = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)
_LAST_BITS: Final = {size: np.array(8 * size - 1, np.uint16 if size < 4 else np.uint32) for size in (1, 2, 4, 8)}
_WIDE: Final = {kind: np.dtype(f"{kind}8") for kind in "iu"}
_THIRTY_TWO: Final = np.array(32, np.uint64)  # NumPy takes as long to convert a number as to shift a wave by it
NOT_FOUND: Final = np.uint32(0xFFFFFFFF)


def identity(value: Array) -> Array:
    return value


def unsigned(value: Array) -> Array:
    return value.view(f"u{value.itemsize}")


def _amount(value: Array, amount: Array) -> Array:
    wrapped: Array = amount & _LAST_BITS[value.itemsize]
    return wrapped.astype(value.dtype, copy=False)


def shift_left(value: Array, amount: Array) -> Array:
    return np.left_shift(value, _amount(value, amount))


def shift_right(value: Array, amount: Array) -> Array:
    return np.right_shift(value, _amount(value, amount))


def low_mask(value: Array, width: Array) -> Array:
    """`width` ones, of `value`'s unsigned type; all ones if it has no more bits."""
    one = np.ones_like(unsigned(value), shape=1)
    mask: Array = (one << width.astype(one.dtype)) - one
    return mask


def extract(value: Array, offset: Array, width: Array) -> Array:
    """A bit field, which is sign-extended if `value` is signed."""
    mask = low_mask(value, width)
    field = unsigned(shift_right(value, offset)) & mask
    sign = mask ^ mask >> 1 if value.dtype.kind == "i" else 0
    extended: Array = (field ^ sign) - sign
    return extended


def parts(value: Array, width: int) -> list[Array]:
    """The fields of a word from the lowest up, as int64, signed if the word is."""
    return [(value << 32 - width - shift >> 32 - width).astype(np.int64) for shift in range(0, 32, width)]


def packed(fields: list[Array], width: int, dtype: type = np.uint32) -> Array:
    word: Array = np.zeros(1, dtype)
    for index, field in enumerate(fields):
        word = word | (field.astype(dtype) & (1 << width) - 1) << index * width
    return word


def reverse(value: Array) -> Array:
    return _REVERSED_BYTES[value.byteswap().view(np.uint8)].view(value.dtype)


def count_ones(value: Array) -> Array:
    return np.bitwise_count(value).astype(np.uint32)


def trailing_zeros(value: Array) -> Array:
    return np.where(value == 0, NOT_FOUND, count_ones(~value & value - 1))


def leading_zeros(value: Array) -> Array:
    return trailing_zeros(reverse(value))


def leading_sign_bits(value: Array) -> Array:
    return leading_zeros(unsigned(value ^ value >> 8 * value.itemsize - 1))


def join(low: Array, high: Array) -> Array:
    joined: Array = high.astype(np.uint64) << _THIRTY_TWO | low
    return joined


def widened(value: Array) -> Array:
    return value.astype(_WIDE[value.dtype.kind])


def multiply_high(a: Array, b: Array) -> Array:
    product: Array = widened(a) * b
    return (product >> 32).astype(a.dtype)


def add_carrying(a: Array, b: Array, carry: Array | None = None) -> tuple[Array, Array]:
    total = a + b
    return (total, total < a) if carry is None else (total + carry, np.where(carry, a >= ~b, total < a))


def subtract_borrowing(a: Array, b: Array, borrow: Array | None = None) -> tuple[Array, Array]:
    return (a - b, a < b) if borrow is None else (a - b - borrow, np.where(borrow, a <= b, a < b))


def choose(if_clear: Array, if_set: Array, condition: Array) -> Array:
    return np.where(condition, if_set, if_clear)
