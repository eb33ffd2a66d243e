"""Compares the buffers that a kernel leaves with what a launch file expects."""

from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

_ELEMENTS_SHOWN: Final = 8


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float


@dataclass(frozen=True)
class Expectation:
    name: str | None  # of the array; None for a buffer that must come back unchanged
    array: NDArray[Any]
    tolerance: Tolerance | None = None  # None for exact bytes
    is_bfloat: bool = False


@dataclass(frozen=True)
class Verdict:
    is_right: bool
    text: str


def judge(name: str, buffer: NDArray[Any], expectation: Expectation | None) -> Verdict:
    if expectation is None:
        return Verdict(True, f"{name}: ignored")
    expected = expectation.array.reshape(-1)
    found = buffer.reshape(-1).view(np.uint8).view(expected.dtype)
    if expectation.is_bfloat:
        found, expected = _widen_bfloat(found), _widen_bfloat(expected)
    wrong = np.flatnonzero(~_agreement(found, expected, expectation.tolerance))
    tolerance = expectation.tolerance
    within = "" if tolerance is None else f" (rtol {tolerance.rtol:g}, atol {tolerance.atol:g})"
    if not len(wrong):
        return Verdict(
            True, f"{name}: ok, " + (f"matches {expectation.name}{within}" if expectation.name else "unchanged")
        )
    complaint = f"differ from {expectation.name}{within}" if expectation.name else "changed, and none should"
    lines = [f"{name}: WRONG, {len(wrong)} of {len(expected)} elements {complaint}"]
    for index in wrong[:_ELEMENTS_SHOWN]:
        place = ", ".join(str(coordinate) for coordinate in np.unravel_index(index, expectation.array.shape or (1,)))
        shown, wanted = _shown(found, index), _shown(expected, index)
        if shown == wanted:  # NaNs that differ in their bits
            shown, wanted = (f"{shown} (0x{array[index].tobytes()[::-1].hex()})" for array in (found, expected))
        lines.append(f"  {name}[{place}] is {shown}, expected {wanted}")
    if len(wrong) > _ELEMENTS_SHOWN:
        lines.append(f"  and {len(wrong) - _ELEMENTS_SHOWN} more")
    return Verdict(False, "\n".join(lines))


def _shown(array: NDArray[Any], index: int) -> str:
    """What a kernel leaves in an array of text or dates need not be one."""
    fields = [field[0] for field in (array.dtype.fields or {}).values()]
    if all(dtype.base.kind in "biufc" for dtype in fields or [array.dtype]):
        return str(array[index])
    return f"bytes {array[index : index + 1].tobytes().hex()}"


def _agreement(found: NDArray[Any], expected: NDArray[Any], tolerance: Tolerance | None) -> NDArray[np.bool_]:
    if tolerance is None:
        raw = f"V{expected.itemsize}"
        return np.asarray(found.view(raw) == expected.view(raw))
    with np.errstate(all="ignore"):
        return np.asarray(np.isclose(found, expected, tolerance.rtol, tolerance.atol, equal_nan=True))


def _widen_bfloat(patterns: NDArray[Any]) -> NDArray[np.float32]:
    return (patterns.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
