"""tinygrad's arguments, as the emulator takes them."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from tinygrad.dtype import DType, dtypes

from lanemask.runtime.floats import BFLOAT16
from lanemask.runtime.host import HostPointer
from lanemask.runtime.memory import Bytes

# The buffers and then the variables, each with its name, its slot, its type and its shape.
Parameters = Sequence[tuple[str | None, int, DType, object]]

# tinygrad counts the turns of its loops, so a kernel that runs long is large, not stuck.
MAX_STEPS: Final = 1 << 60


def arguments_of(parameters: Parameters, buffers: Sequence[Bytes], values: Sequence[int]) -> list[HostPointer | bytes]:
    """A buffer has the name that it has in the IR."""
    return [
        _pointer(f"data{slot}", given) if isinstance(given, np.ndarray) else _scalar(given, dtype)
        for (_, slot, dtype, _), given in zip(parameters, (*buffers, *values), strict=True)
    ]


def numpy_type(dtype: DType) -> np.dtype[np.generic]:
    """Booleans and 8-bit floats count as bytes."""
    return BFLOAT16 if dtype == dtypes.bfloat16 else np.dtype(np.uint8 if dtype.itemsize == 1 else dtype.fmt)


def _pointer(name: str, buffer: Bytes) -> HostPointer:
    """lanemask widens only the loads of constant memory, so a load that overhangs is the kernel's own."""
    start = buffer.ctypes.data
    return HostPointer(name, start, start, start + len(buffer), stays_misaligned=True, allows_overhang=False)


def _scalar(value: object, dtype: DType) -> bytes:
    return np.asarray(value).astype(numpy_type(dtype)).tobytes()
