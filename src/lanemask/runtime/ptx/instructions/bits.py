"""Logic, shifts, and instructions that count, find and move bits.

NumPy defines a shift by the width or more as PTX does: nothing is left but zeros, or copies of the sign.
"""

from typing import Final

import numpy as np

from lanemask.runtime.bits import join, reverse
from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.types import PRED, S32, U32
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.steps import Operation, compute
from lanemask.runtime.threads.undefined import Function

_BITS: Final = ("b16", "b32", "b64")
_WIDE_INTEGERS: Final = ("u32", "s32", "u64", "s64")
_NOT_FOUND: Final = 0xFFFFFFFF
# For each of prmt's modes, the generic selector that each value of the low two bits stands for.
_PERMUTE_MODES: Final = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}
LOGIC: Final[dict[str, Function]] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


def _logic(decoder: Decoder) -> Operation:
    of_type = decoder.type("pred", *_BITS)
    if decoder.opcode == "not":
        return decoder.apply(np.invert, of_type, [of_type], undefined.bitwise)
    return decoder.apply(LOGIC[decoder.opcode], of_type, [of_type] * 2, undefined.bitwise)


def _logical_not(decoder: Decoder) -> Operation:
    of_type = decoder.type(*_BITS)
    return decoder.apply(np.logical_not, of_type, [of_type])


def _three_input_logic(decoder: Decoder) -> Operation:
    of_type, combine = decoder.type("b32"), decoder.option("and", "or")
    destination, *sources = decoder.operands(6 if combine else 5)
    rows = [row for row in range(8) if decoder.constant(sources[3]) >> row & 1]

    def look_up(a: Array, b: Array, c: Array, *_: Array) -> Array:
        result = np.zeros(1, np.uint32)
        for row in rows:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        return result

    inputs = [decoder.input(source, of_type) for source in sources[:3]]
    if combine is None:
        return compute(inputs, (decoder.output(destination, of_type), look_up, undefined.bitwise))
    value, predicate = decoder.outputs(destination, of_type)
    return compute(
        [*inputs, decoder.input(sources[4], PRED)],
        (value, look_up, undefined.bitwise),
        (predicate, lambda a, b, c, q: LOGIC[combine](look_up(a, b, c) != 0, q), undefined.whole),
    )


def _shift(decoder: Decoder) -> Operation:
    is_left = decoder.opcode == "shl"
    of_type = decoder.type(*_BITS, *(() if is_left else ("u16", "s16", *_WIDE_INTEGERS)))
    shift, bits = np.left_shift if is_left else np.right_shift, of_type.bits

    def function(a: Array, amount: Array) -> Array:
        return np.asarray(shift(a, np.minimum(amount, bits).astype(a.dtype)))

    return decoder.apply(function, of_type, [of_type, U32], undefined.steered(1))


def _limited(decoder: Decoder) -> Function:
    """How an amount of 32 or more is treated."""
    return (lambda n: np.minimum(n, 32)) if decoder.choice("clamp", "wrap") == "clamp" else (lambda n: n & 31)


def _funnel_shift(decoder: Decoder) -> Operation:
    is_left = decoder.choice("l", "r") == "l"
    limit = _limited(decoder)
    of_type = decoder.type("b32")

    def function(low: Array, high: Array, amount: Array) -> Array:
        return np.asarray(join(low, high) >> (32 - limit(amount) if is_left else limit(amount)))

    return decoder.apply(function, of_type, [of_type, of_type, U32], undefined.steered(2))


def _permute(decoder: Decoder) -> Operation:
    of_type, mode = decoder.type("b32"), decoder.option(*_PERMUTE_MODES)
    selectors = None if mode is None else np.array(_PERMUTE_MODES[mode], np.uint32)

    def function(low: Array, high: Array, control: Array) -> Array:
        pool = join(low, high)
        result: Array = np.zeros(1, np.uint64)
        for place in range(4):
            selector = (control if selectors is None else selectors[control & 3]) >> 4 * place
            byte = pool >> 8 * (selector & 7) & 0xFF
            result = result | np.where(selector & 8, (byte >> 7) * 0xFF, byte) << 8 * place
        return result

    return decoder.apply(function, of_type, [of_type] * 3, undefined.steered(2))


def _bit_length(values: Array) -> Array:
    for amount in (1, 2, 4, 8, 16, 32):
        values = values | values >> amount
    return np.bitwise_count(values).astype(np.uint32)


def _count(decoder: Decoder) -> Operation:
    of_type = decoder.type("b32", "b64")
    if decoder.opcode == "popc":
        return decoder.apply(np.bitwise_count, U32, [of_type])
    return decoder.apply(lambda a: of_type.bits - _bit_length(a), U32, [of_type])


def _find_highest(decoder: Decoder) -> Operation:
    gives_shift, of_type = decoder.flag("shiftamt"), decoder.type(*_WIDE_INTEGERS)

    def function(a: Array) -> Array:
        length = _bit_length(np.where(a < 0, ~a, a))
        return np.where(length == 0, _NOT_FOUND, of_type.bits - length if gives_shift else length - 1)

    return decoder.apply(function, U32, [of_type])


def _nth_set_bit(mask: Array, base: Array, offset: Array) -> Array:
    """Counting from bit `base`: upwards for a positive offset, downwards for a negative one, and not at all for 0."""
    mask, base, offset = (operand[:, None].astype(np.int64) for operand in np.broadcast_arrays(mask, base, offset))
    places: Array = base + np.sign(offset) * np.arange(32)
    is_set = (places >= 0) & (places < 32) & (mask >> (places & 31) & 1 == 1)
    is_answer = is_set & (is_set.cumsum(axis=1) == np.maximum(np.abs(offset), 1))
    return np.where(is_answer.any(axis=1), (places * is_answer).sum(axis=1), _NOT_FOUND)


def _reverse(decoder: Decoder) -> Operation:
    of_type = decoder.type("b32", "b64")
    return decoder.apply(reverse, of_type, [of_type], undefined.bitwise)


def _field_size(like: Array, amount: Array) -> Array:
    return np.asarray(np.minimum(amount & 0xFF, 8 * like.itemsize), like.dtype)


def _extend(a: Array, length: Array) -> Array:
    """The low `length` bits, extended by the sign if `a` is signed."""
    unused = 8 * a.itemsize - length
    return np.asarray(a << unused >> unused)


def _extract_field(decoder: Decoder) -> Operation:
    of_type = decoder.type(*_WIDE_INTEGERS)

    def function(a: Array, start: Array, length: Array) -> Array:
        return _extend(a >> _field_size(a, start), _field_size(a, length))

    return decoder.apply(function, of_type, [of_type, U32, U32], undefined.steered(1))


def _insert_field(decoder: Decoder) -> Operation:
    of_type = decoder.type("b32", "b64")

    def function(field: Array, into: Array, start: Array, length: Array) -> Array:
        start = _field_size(into, start)
        mask = ((1 << _field_size(into, length)) - 1) << start
        return np.asarray(into & ~mask | field << start & mask)

    return decoder.apply(function, of_type, [of_type, of_type, U32, U32], undefined.steered(2))


def _sign_or_zero_extend(decoder: Decoder) -> Operation:
    limit, of_type = _limited(decoder), decoder.type("u32", "s32")
    return decoder.apply(
        lambda a, n: _extend(a, limit(n).astype(a.dtype)), of_type, [of_type, U32], undefined.steered(1)
    )


def _bit_mask(decoder: Decoder) -> Operation:
    limit = _limited(decoder)
    return decoder.apply(lambda start, n: ((1 << limit(n)) - 1) << limit(start), decoder.type("b32"), [U32, U32])


DECODERS: Final[dict[str, Decode]] = {
    **dict.fromkeys((*LOGIC, "not"), _logic),
    **dict.fromkeys(("shl", "shr"), _shift),
    **dict.fromkeys(("popc", "clz"), _count),
    "cnot": _logical_not,
    "lop3": _three_input_logic,
    "shf": _funnel_shift,
    "prmt": _permute,
    "bfind": _find_highest,
    "fns": lambda decoder: decoder.apply(_nth_set_bit, decoder.type("b32"), [U32, U32, S32]),
    "brev": _reverse,
    "bfe": _extract_field,
    "bfi": _insert_field,
    "szext": _sign_or_zero_extend,
    "bmsk": _bit_mask,
}
