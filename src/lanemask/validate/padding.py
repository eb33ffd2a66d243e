"""The bytes of buffers that a kernel fills with nothing: a struct's padding, or the fourth element of a `float3`.

To store an uninitialised value is a fault. But correct code copies such gaps along with the values around them, and a
compiler may leave anything there. So the input's gaps are found once, and no form of the program is judged by them.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lanemask.runtime.faults import BUFFER
from lanemask.runtime.memory import Allocation, Bytes, GlobalMemory, Indices

Padding = dict[str, NDArray[np.bool_]]  # for each buffer that has any, a flag for each byte


def allow(padding: Padding, memory: GlobalMemory, address: NDArray[np.uint64], undefined: Bytes) -> Bytes:
    """Of a store's uninitialised bits, those that are not in `padding`."""
    rest = undefined.copy()
    for name, _, rows, offsets in _in_buffers(memory, address, undefined.shape[1]):
        if name in padding:
            rest[rows] *= ~padding[name][offsets]
    return rest


def gather(padding: Padding, memory: GlobalMemory, address: NDArray[np.uint64], undefined: Bytes) -> Bytes:
    """As `allow`, once it has added the uninitialised bytes of a store that also has good ones."""
    is_gap = (undefined != 0) & (undefined == 0).any(axis=1, keepdims=True)
    for name, allocation, rows, offsets in _in_buffers(memory, address, undefined.shape[1]):
        if is_gap[rows].any():
            if name not in padding:
                padding[name] = np.zeros(len(allocation.data), np.bool_)
            padding[name][offsets[is_gap[rows]]] = True
    return allow(padding, memory, address, undefined)


def _in_buffers(
    memory: GlobalMemory, address: NDArray[np.uint64], size: int
) -> Iterator[tuple[str, Allocation, Indices, Indices]]:
    """Each buffer, with the rows of the store that lie inside it and the offsets of their bytes."""
    for allocation in memory.allocations:
        if allocation.name.startswith(BUFFER):
            rows = np.flatnonzero((address >= allocation.address) & (address <= allocation.end - size))
            starts = (address[rows] - allocation.address).astype(np.intp)
            yield allocation.name.removeprefix(BUFFER), allocation, rows, starts[:, None] + np.arange(size)
