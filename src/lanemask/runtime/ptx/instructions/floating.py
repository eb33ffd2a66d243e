"""Floating-point arithmetic. A multiplication and an addition are never fused, though ptxas may fuse them."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Final

import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.floats import Array, Rounding
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.types import PRED, Type
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Operation
from lanemask.runtime.threads.undefined import Function

ROUNDINGS: Final = {"rn": Rounding.NEAREST, "rz": Rounding.ZERO, "rm": Rounding.DOWN, "rp": Rounding.UP}
HALVES: Final = ("f16", "f16x2", "bf16", "bf16x2")
_WIDE: Final = ("f32", "f64")
_ALL: Final = (*_WIDE, "f32x2", *HALVES)
_HIGH_WORD: Final = 0xFFFFFFFF00000000


def canonical(values: Array) -> Array:
    """Types narrower than double have one NaN, which has every bit but the sign."""
    is_nan = values != values
    if values.itemsize == 8 or not np.count_nonzero(is_nan):
        return values
    return np.where(is_nan, (1 << 8 * values.itemsize - 1) - 1, floats.bits(values)).view(values.dtype)


def relu(values: Array) -> Array:
    return np.where(np.signbit(values) & (values == values), np.zeros_like(values), values)


def _finished(decoder: Decoder, function: Function, *, clamps: bool = False) -> Function:
    """`function` with what `.ftz`, `.sat` and `.relu` do before and after it."""
    flushes = decoder.flag("ftz")
    clamp = decoder.option("sat", "relu") if clamps else None

    def finished(*operands: Array) -> Array:
        result = floats.flush(function(*map(floats.flush, operands))) if flushes else function(*operands)
        if clamp:
            result = floats.saturate(result) if clamp == "sat" else relu(result)
        return canonical(result)

    return finished


def _rounded(function: Callable[..., Array], operands: int) -> Decode:
    def decode(decoder: Decoder) -> Operation:
        mode = decoder.choice(*ROUNDINGS) if operands == 3 else decoder.option(*ROUNDINGS) or "rn"
        of_type = decoder.type(*_ALL)
        finished = _finished(decoder, partial(function, rounding=ROUNDINGS[mode]), clamps=True)
        return decoder.apply(finished, of_type, [of_type] * operands)

    return decode


def _approximate(decoder: Decoder, function: Function, of_type: Type, operands: int, ulps: int) -> Operation:
    """Correctly rounded, unless the launch asks for results that are `ulps` off."""
    modifiers = list(decoder.modifiers)
    exact = decoder.apply(_finished(decoder, function), of_type, [of_type] * operands)
    decoder.modifiers = modifiers
    moved = _finished(decoder, lambda *values: floats.perturb(function(*values), ulps))
    perturbed = decoder.apply(moved, of_type, [of_type] * operands)

    def run(lanes: Lanes) -> None:
        (perturbed if lanes.batch.dispatch.perturb else exact)(lanes)

    return run


def _exact(decoder: Decoder, function: Callable[..., Array], operands: int) -> Operation:
    rounded = partial(function, rounding=ROUNDINGS[decoder.choice(*ROUNDINGS)])
    of_type = decoder.type(*_WIDE)
    return decoder.apply(_finished(decoder, rounded), of_type, [of_type] * operands)


def _fast_quotient(a: Array, b: Array) -> Array:
    """The hardware multiplies by a reciprocal, which is flushed to zero for a huge divisor."""
    return np.where(np.abs(b) > 2.0**126, a * np.copysign(np.float32(0), b), floats.divide(a, b))


def _divide(decoder: Decoder) -> Operation:
    if mode := decoder.option("approx", "full"):
        return _approximate(decoder, _fast_quotient if mode == "approx" else floats.divide, decoder.type("f32"), 2, 2)
    return _exact(decoder, floats.divide, 2)


def _root_or_reciprocal(decoder: Decoder) -> Operation:
    roots: dict[str, Function] = {"rcp": floats.reciprocal, "sqrt": floats.sqrt, "rsqrt": floats.reciprocal_sqrt}
    function = roots[decoder.opcode]
    if decoder.opcode != "rsqrt" and "approx" not in decoder.modifiers:
        return _exact(decoder, function, 1)
    decoder.choice("approx")
    of_type = decoder.type(*_WIDE)
    if of_type.size == 4 or "ftz" not in decoder.modifiers:
        return _approximate(decoder, function, of_type, 1, 1)

    def high_word(values: Array) -> Array:
        return np.where(values == values, (floats.bits(values) & _HIGH_WORD).view(np.float64), np.nan)

    return _approximate(decoder, lambda a: high_word(function(high_word(a))), of_type, 1, 1 << 32)


def _transcendental(function: Function, types: tuple[str, ...], single_ulps: int) -> Decode:
    def decode(decoder: Decoder) -> Operation:
        decoder.choice("approx")
        of_type = decoder.type(*types)
        ulps = single_ulps if of_type.bits == 32 else 1
        return _approximate(decoder, partial(floats.evaluate, function), of_type, 1, ulps)

    return decode


def _change_sign(decoder: Decoder) -> Operation:
    function = np.abs if decoder.opcode == "abs" else np.negative
    of_type = decoder.type(*_WIDE, *HALVES)
    if decoder.flag("ftz"):
        return decoder.apply(lambda a: function(floats.flush(a)), of_type, [of_type])
    return decoder.apply(function, of_type, [of_type], undefined.bitwise)


def _copy_sign(decoder: Decoder) -> Operation:
    of_type = decoder.type(*_WIDE)
    return decoder.apply(lambda sign, a: np.copysign(a, sign), of_type, [of_type] * 2, undefined.bitwise)


def _minimum_or_maximum(decoder: Decoder) -> Operation:
    choose = floats.minimum if decoder.opcode == "min" else floats.maximum
    keeps_nan, xors_sign, takes_magnitudes = (decoder.flag(name) for name in ("NaN", "xorsign", "abs"))
    of_type = decoder.type(*_WIDE, *HALVES)

    def of_two(a: Array, b: Array) -> Array:
        result = choose(np.abs(a), np.abs(b)) if takes_magnitudes else choose(a, b)
        if xors_sign:
            result = np.where(np.signbit(a) ^ np.signbit(b), -result, result)
        return np.where((a != a) | (b != b), a + b, result) if keeps_nan else result

    function = _finished(decoder, lambda *operands: reduce(of_two, operands))
    return decoder.apply(function, of_type, [of_type] * (len(decoder.operands(3, 4)) - 1))


def _is_subnormal(values: Array) -> Array:
    return np.asarray(floats.bits(floats.flush(values)) != floats.bits(values))


_CLASSES: Final[dict[str, Function]] = {
    "finite": np.isfinite,
    "infinite": np.isinf,
    "number": lambda a: a == a,
    "notanumber": np.isnan,
    "normal": lambda a: np.isfinite(a) & ~_is_subnormal(a),  # PTX counts the zeros as normal
    "subnormal": _is_subnormal,
}

# The opcodes that integers share.
ARITHMETIC: Final[dict[str, Decode]] = {
    "add": _rounded(floats.add, 2),
    "sub": _rounded(lambda a, b, rounding: floats.add(a, -b, rounding), 2),
    "mul": _rounded(floats.multiply, 2),
    "mad": _rounded(floats.fma, 3),
    "div": _divide,
    **dict.fromkeys(("abs", "neg"), _change_sign),
    **dict.fromkeys(("min", "max"), _minimum_or_maximum),
}
DECODERS: Final[dict[str, Decode]] = {
    **dict.fromkeys(("rcp", "sqrt", "rsqrt"), _root_or_reciprocal),
    "fma": _rounded(floats.fma, 3),
    "sin": _transcendental(np.sin, ("f32",), 2),
    "cos": _transcendental(np.cos, ("f32",), 2),
    "lg2": _transcendental(np.log2, ("f32",), 2),
    "ex2": _transcendental(np.exp2, ("f32", *HALVES), 2),
    "tanh": _transcendental(np.tanh, ("f32", *HALVES), 1 << 12),
    "copysign": _copy_sign,
    "testp": lambda decoder: decoder.apply(_CLASSES[decoder.choice(*_CLASSES)], PRED, [decoder.type(*_WIDE)]),
}
