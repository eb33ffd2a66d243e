"""What an arithmetic instruction computes, whatever its encoding, and how undefined bits pass through it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, reduce
from itertools import product
from typing import Any, Final

import numpy as np

from lanemask.runtime.amdgpu.layers import if_any
from lanemask.runtime.floats import Array, Rounding

Function = Callable[..., Any]

# Fields of the MODE register.
ROUNDING_SHIFT: Final = 0
DENORMAL_SHIFT: Final = 4
DX10_CLAMP_SHIFT: Final = 8
IEEE_SHIFT: Final = 9
HALF_OVERFLOW_SHIFT: Final = 23
_KEEPS_DENORMALS: Final = 3  # in sources and in results


@dataclass(frozen=True)
class FloatMode:
    """What the MODE register says about one precision."""

    rounding: Rounding
    flushes_inputs: bool
    flushes_outputs: bool
    clamps_nan: bool
    is_ieee: bool
    clamps_overflow: bool


@cache
def float_mode(mode: int, size: int) -> FloatMode:
    """For floats of `size` bytes. Halves and doubles share their fields."""
    field = 0 if size == 4 else 2
    denormals = mode >> DENORMAL_SHIFT + field
    return FloatMode(
        Rounding(mode >> ROUNDING_SHIFT + field & 3),
        flushes_inputs=not denormals & 1,
        flushes_outputs=not denormals & 2,
        clamps_nan=bool(mode >> DX10_CLAMP_SHIFT & 1),
        is_ieee=bool(mode >> IEEE_SHIFT & 1),
        clamps_overflow=size == 2 and bool(mode >> HALF_OVERFLOW_SHIFT & 1),
    )


def initial_mode(*, f32_denormals: bool, f64_f16_denormals: bool, dx10_clamp: bool, ieee: bool) -> int:
    """The MODE with which a function starts. It rounds to nearest."""
    denormals = _KEEPS_DENORMALS * (f32_denormals | f64_f16_denormals << 2)
    return denormals << DENORMAL_SHIFT | dx10_clamp << DX10_CLAMP_SHIFT | ieee << IEEE_SHIFT


class Spread(Enum):
    """Which bits of a result are undefined when some bits of the sources are.

    All but the first try each source with its undefined bits all clear and all set, and see what changes.
    """

    EVERYWHERE = 0
    BITWISE = 1  # what changes: exact for logic, shifts, selections and unsigned order
    SUM = 2  # and the sources' own: exact for sums and differences
    UPWARD = 3  # and all above it: products


class Denormals(Enum):
    BY_MODE = 0
    FLUSHED = 1
    KEPT = 2


class Port:
    """A source or a result. A `place` is implicit: scc, exec, the lane's number, or dst for the result's old value."""

    def __init__(self, dtype: np.dtype[Any], place: str) -> None:
        self.dtype = dtype  # a boolean is a lane's bit of a mask, or SCC
        self.place = place
        self.size = 8 * dtype.itemsize
        self.is_float = dtype.kind == "f"
        self.is_flag = dtype.kind == "b"


def _ports(text: str) -> list[Port]:
    words = [word.partition("@") for word in text.split()]
    return [
        Port(np.dtype("?" if name == "bit" else f"{name[0]}{int(name[1:]) // 8}"), place) for name, _, place in words
    ]


class Operation:
    """`signature` is such as "u32 bit@scc = u32 u32". `function` gives an array for each result, a tuple if several."""

    def __init__(
        self,
        signature: str,
        function: Function,
        spread: Spread = Spread.EVERYWHERE,
        *,
        unbounded: Function | None = None,
        takes_mode: bool = False,
        denormals: Denormals = Denormals.BY_MODE,
        ulps: int = 0,
    ) -> None:
        self.results, self.sources = map(_ports, signature.split("="))
        self.function = function
        self.spread = spread
        self.unbounded = unbounded  # the first result from sources of 64 bits, for `clamp` to saturate
        self.takes_mode = takes_mode  # the first result's `FloatMode` follows the sources
        self.denormals = denormals
        self.ulps = ulps  # the documented error of an approximation


Compute = Callable[[Sequence[Array], int], Sequence[Array]]  # from the sources' bits and MODE to the results' bits


def undefined_results(
    spread: Spread,
    compute: Compute,
    sources: Sequence[Array],
    shadows: Sequence[Array | None],
    mode: int,
    results: Sequence[Array] = (),
) -> list[Array | None]:
    """`results` are what `compute` gives for the sources, if that is known."""
    results = results or compute(sources, mode)
    undefined = [shadow for shadow in shadows if shadow is not None]
    if spread is Spread.EVERYWHERE:
        tainted = reduce(np.logical_or, undefined, np.zeros((1, 1), bool))
        return [if_any(tainted * ~np.zeros(1, result.dtype)) for result in results]
    extremes = [
        (bits,) if shadow is None else (bits & ~shadow, bits | shadow)
        for bits, shadow in zip(sources, shadows, strict=True)
    ]
    changed = [np.zeros(result.shape, result.dtype) for result in results]
    for trial in product(*extremes):
        changed = [
            bits | result ^ other for bits, result, other in zip(changed, results, compute(trial, mode), strict=True)
        ]
    if spread is Spread.SUM:
        changed[0] = reduce(np.bitwise_or, undefined, changed[0])
    elif spread is Spread.UPWARD:
        changed[0] = changed[0] | -changed[0]
    return [if_any(bits) for bits in changed]
