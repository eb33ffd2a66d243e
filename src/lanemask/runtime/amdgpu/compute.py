"""An operation as a function from bits to bits, with its output modifiers and the float mode applied."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Final

import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.amdgpu.operands import UNSIGNED
from lanemask.runtime.amdgpu.operations.model import Compute, Denormals, FloatMode, Operation, float_mode
from lanemask.runtime.floats import Array

_OUTPUT_FACTORS: Final = (1.0, 2.0, 4.0, 0.5)
_VIEW: Final[Callable[..., Array]] = np.ndarray.view


@cache
def computation(operation: Operation, clamp: bool = False, omod: int = 0, perturb: bool = False) -> Compute:
    if any(port.is_float for port in operation.sources + operation.results):
        return _float_computation(operation, clamp, omod, perturb)
    compute = _integer_computation(operation)
    return _saturating(operation, compute) if clamp else compute


def _integer_computation(operation: Operation) -> Compute:
    function, types = operation.function, [port.dtype for port in operation.sources]
    has_several = len(operation.results) > 1
    if all(dtype.kind != "i" for dtype in types) and operation.results[0].dtype.kind != "i":
        if has_several:
            return lambda sources, mode: function(*sources)
        return lambda sources, mode: (function(*sources),)
    result_type = _bits_type(operation)

    def compute(sources: Sequence[Array], mode: int) -> Sequence[Array]:
        results = function(*map(_VIEW, sources, types))
        return (results[0].view(result_type), *results[1:]) if has_several else (results.view(result_type),)

    return compute


def _bits_type(operation: Operation) -> np.dtype[np.generic]:
    result = operation.results[0]
    return result.dtype if result.is_flag else UNSIGNED[result.size]


def _saturating(operation: Operation, wrapping: Compute) -> Compute:
    unbounded, limits = operation.unbounded, np.iinfo(operation.results[0].dtype)
    assert unbounded is not None

    def compute(sources: Sequence[Array], mode: int) -> Sequence[Array]:
        wide = [
            source.view(port.dtype).astype(np.int64) for source, port in zip(sources, operation.sources, strict=True)
        ]
        saturated = np.clip(unbounded(*wide), limits.min, limits.max).astype(_bits_type(operation))
        return (saturated, *wrapping(sources, mode)[1:])

    return compute


def _float_computation(operation: Operation, clamp: bool, omod: int, perturb: bool) -> Compute:
    function = operation.function
    types = [port.dtype for port in operation.sources]
    result = operation.results[0]
    float_sources = [index for index, port in enumerate(operation.sources) if port.is_float]
    always_flushes = operation.denormals is Denormals.FLUSHED
    obeys_mode = operation.denormals is Denormals.BY_MODE
    has_several = len(operation.results) > 1
    result_type = _bits_type(operation)
    is_float = result.is_float

    is_modified, is_perturbed = bool(clamp or omod), perturb and operation.ulps > 0

    @cache
    def plan(mode_bits: int) -> tuple[list[int], FloatMode, bool]:
        """The sources to flush, the result's mode, and whether to flush that."""
        flushed = [
            index
            for index in float_sources
            if always_flushes or (obeys_mode and float_mode(mode_bits, types[index].itemsize).flushes_inputs)
        ]
        mode = float_mode(mode_bits, result_type.itemsize)
        return flushed, mode, always_flushes or (obeys_mode and mode.flushes_outputs)

    def compute(sources: Sequence[Array], mode_bits: int) -> Sequence[Array]:
        values = list(map(_VIEW, sources, types))
        flushed, mode, flushes_result = plan(mode_bits)
        for index in flushed:
            values[index] = floats.flush(values[index])
        outcome = function(*values, mode) if operation.takes_mode else function(*values)
        first = outcome[0] if has_several else outcome
        if is_float:
            if np.count_nonzero(np.isnan(first)):
                first = _with_gpu_nans(first, [values[index] for index in float_sources])
            if is_perturbed:
                first = floats.perturb(first, operation.ulps)
            if is_modified or mode.clamps_overflow:
                first = _modified(first, values, mode, clamp, omod)
            if flushes_result:
                first = floats.flush(first)
        return (first.view(result_type), *outcome[1:]) if has_several else (first.view(result_type),)

    return compute


def _with_gpu_nans(result: Array, sources: list[Array]) -> Array:
    """Whatever the host did: the first NaN among the sources passes through, made quiet, and a new one is positive."""
    nans = np.full(1, np.nan, result.dtype)
    for source in reversed(sources):
        nans = np.where(source != source, source.astype(result.dtype), nans)
    quiet = floats.bits(nans) | 1 << np.finfo(result.dtype).nmant - 1
    return np.where(result != result, quiet.view(result.dtype), result)


def _modified(result: Array, sources: list[Array], mode: FloatMode, clamp: bool, omod: int) -> Array:
    if omod and mode.flushes_outputs and not mode.is_ieee:  # in any other mode the hardware ignores it
        result = result * _OUTPUT_FACTORS[omod] + 0.0
    if mode.clamps_overflow:
        limit = np.finfo(result.dtype).max
        overflowed = np.isinf(result) & np.isfinite(np.broadcast_arrays(*sources)).all(axis=0)
        result = np.where(overflowed, np.copysign(limit, result), result)
    if clamp:
        clamped = floats.saturate(result)
        result = clamped if mode.clamps_nan else np.where(result != result, result, clamped)
    return result
