"""`cvt`."""

from typing import Final

import ml_dtypes
import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.floats import Array, Rounding
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.instructions.floating import ROUNDINGS, canonical, relu
from lanemask.runtime.ptx.types import F32, S32, TYPES, U32, Type
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.steps import Operation, compute
from lanemask.runtime.threads.undefined import Function, Masks

_SCALARS: Final = (*(f"{kind}{bits}" for kind in "us" for bits in (8, 16, 32, 64)), "f16", "bf16", "f32", "f64")
_TO_INTEGRAL: Final = {f"{name}i": rounding for name, rounding in ROUNDINGS.items()}
_TF32_DROPPED_BITS: Final = 13
_SMALL_FLOATS: Final = {"e4m3x2": np.dtype(ml_dtypes.float8_e4m3fn), "e5m2x2": np.dtype(ml_dtypes.float8_e5m2)}
_LARGEST_SMALL_FLOATS: Final = {"e4m3x2": 448.0, "e5m2x2": 57344.0}
_BYTE_PAIR: Final = Type("b8x2", np.dtype(np.uint8), 2)
_SMALL_NAN: Final = 0x7F


def _convert(decoder: Decoder) -> Operation:
    if decoder.flag("pack"):
        return _pack_integers(decoder)
    if _SMALL_FLOATS.keys() & decoder.modifiers:
        return _convert_small_floats(decoder)
    target = decoder.type(*_SCALARS, "f16x2", "bf16x2", "tf32")
    source = decoder.type(*_SCALARS)
    if (target.count > 1 or target.name == "tf32") and source is not F32:
        raise decoder.not_modelled()
    rule: undefined.Rule = undefined.whole
    if target.is_float:
        function = _to_float(decoder, target, source)
    elif source.is_float:
        function = _float_to_integer(decoder, target, source)
    elif decoder.flag("sat"):
        function = _saturating(target, source)
    else:
        function, rule = (lambda a: a.astype(target.element)), undefined.bitwise
    if target.count > 1:
        return decoder.apply(lambda high, low: _pair(function(low), function(high)), target, [F32, F32], _pair_rule)
    destination, operand = decoder.operands(2)
    output = decoder.output(destination, target, may_be_wider=True)
    return compute([decoder.input(operand, source, may_be_wider=True)], (output, function, rule))


def _convert_small_floats(decoder: Decoder) -> Operation:
    """Pairs of 8-bit floats widen exactly, and are made by rounding to the nearest finite one."""
    decoder.choice("rn")
    clamp, halves = relu if decoder.flag("relu") else np.asarray, TYPES["f16x2"]
    target = decoder.choice("f16x2", *_SMALL_FLOATS)
    source = decoder.choice("f32", "f16x2", *_SMALL_FLOATS)
    if (target in _SMALL_FLOATS) == (source in _SMALL_FLOATS):
        raise decoder.not_modelled()
    if source in _SMALL_FLOATS:
        return decoder.apply(
            lambda a: canonical(clamp(a.view(_SMALL_FLOATS[source]).astype(np.float16))), halves, [_BYTE_PAIR]
        )
    decoder.choice("satfinite")
    largest = _LARGEST_SMALL_FLOATS[target]

    def narrow(a: Array) -> Array:
        rounded = np.clip(clamp(a), -largest, largest).astype(_SMALL_FLOATS[target])
        return np.where(a == a, rounded.view(np.uint8), _SMALL_NAN)

    if source == "f16x2":
        return decoder.apply(narrow, _BYTE_PAIR, [halves])
    return decoder.apply(lambda high, low: _pair(narrow(low), narrow(high)), _BYTE_PAIR, [F32, F32], _pair_rule)


def _pair(low: Array, high: Array) -> Array:
    return np.stack(np.broadcast_arrays(low, high), axis=1)


def _pair_rule(function: Function, values: list[Array], masks: Masks) -> Array:
    high, low = (np.zeros(1, np.bool_) if mask is None else mask != 0 for mask in masks)
    return _pair(low, high)


def _saturating(target: Type, source: Type) -> Function:
    inner, outer = np.iinfo(target.element), np.iinfo(source.element)
    return lambda a: np.clip(a, max(inner.min, outer.min), min(inner.max, outer.max))


def _float_to_integer(decoder: Decoder, target: Type, source: Type) -> Function:
    rounding = _TO_INTEGRAL[decoder.choice(*_TO_INTEGRAL)]
    flushes = decoder.flag("ftz") and source is F32
    decoder.flag("sat")  # these conversions always saturate
    from_nan = np.array([1 << target.bits - 1 if 64 in (source.bits, target.bits) else 0]).astype(target.element)

    def function(a: Array) -> Array:
        whole = floats.to_integer(floats.flush(a) if flushes else a, target.element, rounding)
        return np.where(a == a, whole, from_nan)

    return function


def _to_float(decoder: Decoder, target: Type, source: Type) -> Function:
    flushes = decoder.flag("ftz")
    stages: list[Function] = [floats.flush] if flushes and source is F32 else []
    stages.append(_to_tf32(decoder) if target.name == "tf32" else _rounding_stage(decoder, target, source))
    if flushes and target is F32:
        stages.append(floats.flush)
    if decoder.flag("satfinite"):
        largest = (floats.bits(np.array([np.inf], target.element)) - 1).view(target.element)
        largest = _truncate_to_tf32(largest) if target.name == "tf32" else largest
        stages.append(lambda a: np.where(np.isinf(a), np.copysign(largest, a), a))
    if clamp := decoder.option("sat", "relu"):
        stages.append(floats.saturate if clamp == "sat" else relu)

    def function(a: Array) -> Array:
        for stage in stages:
            a = stage(a)
        return canonical(a)

    return function


def _rounding_stage(decoder: Decoder, target: Type, source: Type) -> Function:
    if target is source and (integral := decoder.option(*_TO_INTEGRAL)):
        return lambda a: floats.to_integral(a, _TO_INTEGRAL[integral])
    may_be_inexact = not source.is_float or target.bits < source.bits
    mode = decoder.choice(*ROUNDINGS) if may_be_inexact else decoder.option(*ROUNDINGS)
    rounding = ROUNDINGS[mode] if mode else Rounding.NEAREST
    return lambda a: floats.convert(a, target.element, rounding)


def _truncate_to_tf32(values: Array) -> Array:
    return np.asarray(floats.bits(values) >> _TF32_DROPPED_BITS << _TF32_DROPPED_BITS).view(np.float32)


def rounded_to_tf32(values: Array, mode: str) -> Array:
    pattern, half = floats.bits(values), 1 << _TF32_DROPPED_BITS - 1
    increment = {"rna": half, "rn": half - 1 + (pattern >> _TF32_DROPPED_BITS & 1), "rz": 0}[mode]
    return np.where(values == values, _truncate_to_tf32(pattern + increment), values)


def _to_tf32(decoder: Decoder) -> Function:
    mode = decoder.choice("rna", "rn", "rz")
    return lambda a: rounded_to_tf32(a, mode)


def _pack_integers(decoder: Decoder) -> Operation:
    """Two saturated fields; those narrower than 16 bits push the bits of a third operand up."""
    decoder.choice("sat")
    name = decoder.choice(*(f"{kind}{bits}" for kind in "us" for bits in (2, 4, 8, 16)))
    bits, sources = int(name[1:]), [decoder.type("s32"), S32]
    least = -(1 << bits - 1) if name[0] == "s" else 0
    if bits < 16:
        sources.append(decoder.type("b32"))

    def function(high: Array, low: Array, rest: Array | int = 0) -> Array:
        upper, lower = (np.clip(field, least, least + (1 << bits) - 1) & (1 << bits) - 1 for field in (high, low))
        return np.asarray((upper << bits | lower).view(np.uint32) | rest << 2 * bits)

    return decoder.apply(function, U32, sources)


DECODERS: Final[dict[str, Decode]] = {"cvt": _convert}
