"""Integer arithmetic, with carry chains."""

from typing import Final

import numpy as np

from lanemask.runtime.bits import unsigned
from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.decoder import CARRY, Decode, Decoder
from lanemask.runtime.ptx.operands import Output, RegisterInput
from lanemask.runtime.ptx.types import PRED, S32, TYPES, U32, Type
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.steps import Operation, compute
from lanemask.runtime.threads.undefined import Function

_SIGNED: Final = ("s16", "s32", "s64")
_INTEGERS: Final = ("u16", "u32", "u64", *_SIGNED)
_PAIRS: Final = ("u16x2", "s16x2")
_WORDS: Final = ("u32", "s32")
_LOW_HALF: Final = 0xFFFFFFFF


def _saturate(wide: Array) -> Array:
    return np.clip(wide, -(1 << 31), (1 << 31) - 1)


def _wide_product(a: Array, b: Array) -> Array:
    return np.multiply(a, b, dtype=f"{a.dtype.kind}{2 * a.itemsize}")


def _high_product(a: Array, b: Array) -> Array:
    if a.itemsize < 8:
        return (_wide_product(a, b) >> 8 * a.itemsize).astype(a.dtype)
    (a_high, a_low), (b_high, b_low) = ((unsigned(x) >> 32, unsigned(x) & _LOW_HALF) for x in (a, b))
    first = a_high * b_low + (a_low * b_low >> 32)
    second = a_low * b_high + (first & _LOW_HALF)
    high: Array = (a_high * b_high + (first >> 32) + (second >> 32)).view(a.dtype)
    return high - b * (a < 0) - a * (b < 0) if a.dtype.kind == "i" else high


def _product24(part: str) -> Function:
    def product(a: Array, b: Array) -> Array:
        wide = _wide_product(a << 8 >> 8, b << 8 >> 8)
        return (wide >> 16 if part == "hi" else wide).astype(a.dtype)

    return product


def _chain(decoder: Decoder, of_type: Type, operands: int, first_term: Function) -> Operation:
    """`first_term` of the leading operands, plus or minus the last, with a carry in, out or both."""
    inputs = decoder.inputs([of_type] * operands)
    subtracts = decoder.opcode.startswith("sub")
    if decoder.opcode.endswith("c"):
        decoder.reads.add(CARRY)
        inputs.append(RegisterInput(PRED, CARRY, PRED.size))

    def terms(*values: Array) -> tuple[Array, Array, Array]:
        carry = values[operands] if len(values) > operands else np.zeros(1, np.bool_)
        return unsigned(first_term(*values[: operands - 1])), unsigned(values[operands - 1]), carry

    def total(*values: Array) -> Array:
        a, b, carry = terms(*values)
        return np.asarray(a - b - carry if subtracts else a + b + carry)

    def carry_out(*values: Array) -> Array:
        a, b, carry = terms(*values)
        room = a if subtracts else ~a
        return np.asarray((b > room) | ((b == room) & carry))

    results = [(decoder.output(decoder.statement.operands[0], of_type), total, undefined.whole)]
    if decoder.flag("cc"):
        decoder.writes.add(CARRY)
        results.append((Output(PRED, CARRY), carry_out, undefined.whole))
    return compute(inputs, *results)


def _is_chained(decoder: Decoder) -> bool:
    return decoder.opcode.endswith("c") or "cc" in decoder.modifiers


def _add_or_subtract(decoder: Decoder) -> Operation:
    if _is_chained(decoder):
        return _chain(decoder, decoder.type(*_WORDS, "u64", "s64"), 2, np.asarray)
    function = np.add if decoder.opcode == "add" else np.subtract
    if decoder.flag("sat"):
        return decoder.apply(lambda a, b: _saturate(function(a, b, dtype=np.int64)), decoder.type("s32"), [S32, S32])
    of_type = decoder.type(*_INTEGERS, *_PAIRS)
    return decoder.apply(function, of_type, [of_type] * 2, undefined.upward)


def _multiplication(decoder: Decoder) -> tuple[Function, Type, Type, undefined.Rule]:
    """The product that the modifiers ask for, the types of its factors and of itself, and its rule."""
    if decoder.opcode.endswith("24"):
        of_type = decoder.type(*_WORDS)
        return _product24(decoder.choice("lo", "hi")), of_type, of_type, undefined.whole
    part = decoder.choice("lo", "hi", "wide")
    if part == "wide":
        of_type = decoder.type("u16", "s16", *_WORDS)
        return _wide_product, of_type, TYPES[f"{of_type.name[0]}{2 * of_type.bits}"], undefined.whole
    of_type = decoder.type(*_INTEGERS)
    if part == "lo":
        return np.multiply, of_type, of_type, undefined.product
    return _high_product, of_type, of_type, undefined.whole


def _multiply(decoder: Decoder) -> Operation:
    product, factor, result, rule = _multiplication(decoder)
    return decoder.apply(product, result, [factor, factor], rule)


def _multiply_add(decoder: Decoder) -> Operation:
    saturates = "hi" in decoder.modifiers and "s32" in decoder.modifiers and decoder.flag("sat")
    product, factor, result, rule = _multiplication(decoder)
    if _is_chained(decoder) and factor is result:
        return _chain(decoder, result, 3, product)
    if saturates:
        return decoder.apply(lambda a, b, c: _saturate(product(a, b).astype(np.int64) + c), S32, [S32] * 3)
    return decoder.apply(lambda a, b, c: product(a, b) + c, result, [factor, factor, result], rule)


def _quotient(a: Array, b: Array) -> Array:
    """Rounded towards zero. PTX leaves division by zero unspecified; here it gives all ones."""
    return np.where(b == 0, ~np.zeros_like(a), (a - np.fmod(a, b)) // b)


def _remainder(a: Array, b: Array) -> Array:
    return np.where(b == 0, ~np.zeros_like(a), np.fmod(a, b))


def _absolute_difference_plus(a: Array, b: Array, c: Array) -> Array:
    return np.asarray(c + np.where(a < b, b - a, a - b))


def _plain(function: Function, types: tuple[str, ...], operands: int, rule: undefined.Rule = undefined.whole) -> Decode:
    def decode(decoder: Decoder) -> Operation:
        of_type = decoder.type(*types)
        return decoder.apply(function, of_type, [of_type] * operands, rule)

    return decode


def _minimum_or_maximum(decoder: Decoder) -> Operation:
    function = np.minimum if decoder.opcode == "min" else np.maximum
    if decoder.flag("relu"):
        of_type = decoder.type("s32", "s16x2")
        return decoder.apply(lambda a, b: np.maximum(function(a, b), 0), of_type, [of_type] * 2)
    of_type = decoder.type(*_INTEGERS, *_PAIRS)
    return decoder.apply(function, of_type, [of_type] * 2)


def _dot_product(decoder: Decoder) -> Operation:
    """dp4a multiplies four bytes by four bytes, and dp2a two halves by the low or the high two bytes."""
    half = decoder.choice("lo", "hi") if decoder.opcode == "dp2a" else None
    columns = {None: slice(0, 4), "lo": slice(0, 2), "hi": slice(2, 4)}[half]

    def parts(word: Array, size: int) -> Array:
        return word.view(f"{word.dtype.kind}{size}").reshape(len(word), -1).astype(np.int64)

    def dot(a: Array, b: Array, c: Array) -> Array:
        return np.asarray((parts(a, 2 if half else 1) * parts(b, 1)[:, columns]).sum(axis=1) + c)

    return decoder.apply(dot, U32, [decoder.type(*_WORDS), decoder.type(*_WORDS), U32])


DECODERS: Final[dict[str, Decode]] = {
    **dict.fromkeys(("add", "addc", "sub", "subc"), _add_or_subtract),
    **dict.fromkeys(("mul", "mul24"), _multiply),
    **dict.fromkeys(("mad", "madc", "mad24"), _multiply_add),
    **dict.fromkeys(("min", "max"), _minimum_or_maximum),
    **dict.fromkeys(("dp4a", "dp2a"), _dot_product),
    "div": _plain(_quotient, _INTEGERS, 2),
    "rem": _plain(_remainder, _INTEGERS, 2),
    "sad": _plain(_absolute_difference_plus, _INTEGERS, 3),
    "abs": _plain(np.abs, _SIGNED, 1),
    "neg": _plain(np.negative, _SIGNED, 1, undefined.upward),
}
