"""Floats of eight bits: fp8 has four of exponent, and bf8 five."""

from collections.abc import Callable
from functools import cache
from typing import Any, Final

import ml_dtypes
import numpy as np

from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.target import Subtarget
from lanemask.runtime import bits, floats
from lanemask.runtime.amdgpu.operations.model import Denormals, FloatMode, Operation, Spread
from lanemask.runtime.floats import Array

KINDS: Final = ("fp8", "bf8")
_limits: Final[Callable[[np.dtype[Any]], Any]] = ml_dtypes.finfo


class Dialect:
    def __init__(self, fp8: type, bf8: type) -> None:
        self.types: dict[str, np.dtype[Any]] = {"fp8": np.dtype(fp8), "bf8": np.dtype(bf8)}


OCP: Final = Dialect(ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)
FNUZ: Final = Dialect(ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz)  # one NaN, where -0 would be; no infinity


def dialect_of(target: Subtarget) -> Dialect:
    return OCP if target.has(Feature.OCP_FLOATS) else FNUZ


def widened(word: Array, dtype: np.dtype[Any]) -> Array:
    """The low byte, as a float."""
    values = word.astype(np.uint8).view(dtype).astype(np.float32)
    return np.where(values != values, np.float32(np.nan), values)


def _narrowed(values: Array, dtype: np.dtype[Any], mode: FloatMode) -> Array:
    """What is too large becomes infinity, or NaN where there is none, unless the mode's FP16_OVFL is set."""
    if mode.clamps_overflow:
        largest = float(_limits(dtype).max)
        values = np.clip(values, -largest, largest)
    return values.astype(dtype).view(np.uint8).astype(np.uint16)


def _rounded_by_chance(value: Array, chance: Array, dtype: np.dtype[Any], mode: FloatMode) -> Array:
    """The top bits of `chance` are added to those of the fraction that do not fit, which are then dropped."""
    limits = _limits(dtype)
    raised = (floats.bits(value) + (chance >> 9 + limits.nmant)).view(np.float32)
    step = np.ldexp(np.float32(1), np.maximum(np.frexp(raised)[1] - 1, limits.minexp) - limits.nmant)
    return _narrowed(np.where(np.isfinite(value), np.trunc(raised / step) * step, value), dtype, mode)


@cache
def conversions(dialect: Dialect) -> dict[str, Operation]:
    """A source is the byte or the half that was selected, and a result has yet to be put in its place."""
    operations: dict[str, Operation] = {}
    for kind, dtype in dialect.types.items():
        operations |= {name.format(kind.upper()): operation for name, operation in _conversions(dtype).items()}
    return operations


def _conversions(dtype: np.dtype[Any]) -> dict[str, Operation]:
    def widen_pair(pair: Array) -> Array:
        low, high = (floats.bits(widened(byte, dtype)).astype(np.uint64) for byte in (pair, pair >> 8))
        both: Array = high << 32 | low
        return both

    def narrow_pair(low: Array, high: Array, mode: FloatMode) -> Array:
        return bits.packed([_narrowed(value, dtype, mode) for value in (low, high)], 8).astype(np.uint16)

    return {
        "V_CVT_F32_{}": Operation("u32 = u8", lambda byte: floats.bits(widened(byte, dtype))),
        "V_CVT_PK_F32_{}": Operation("u64 = u16", widen_pair, Spread.BITWISE),
        "V_CVT_PK_{}_F32": Operation(
            "u16 = f32 f32", narrow_pair, Spread.BITWISE, takes_mode=True, denormals=Denormals.KEPT
        ),
        "V_CVT_SR_{}_F32": Operation(
            "u16 = f32 u32",
            lambda value, chance, mode: _rounded_by_chance(value, chance, dtype, mode),
            takes_mode=True,
            denormals=Denormals.KEPT,
        ),
    }
