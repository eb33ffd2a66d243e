"""Aligned accesses of which only some bytes lie in an allocation. Compilers make two kinds of them from valid code.

A load may be widened up to its alignment, and then finds garbage past the end. An atomic on less than a word becomes a
first guess of the word around it, and updates of that word which leave its other bytes as they were.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lanemask.runtime.faults import LaneFault, first_lane
from lanemask.runtime.memory import WORD, Allocation, ByteArray, Bytes, GlobalMemory, Indices, Update

Addresses = NDArray[np.uint64]
# Takes the addresses and the size, and gives the bytes with their undefined bits.
Loader = Callable[[GlobalMemory, Addresses, int], tuple[Bytes, Bytes | None]]


class _Edge(NamedTuple):
    """The `lanes` whose access, at `address`, has only its bytes `inside` in the allocation."""

    allocation: Allocation
    address: int
    inside: slice
    lanes: Indices

    @property
    def data(self) -> Bytes:
        start = self.address - self.allocation.address
        return self.allocation.data[start + self.inside.start : start + self.inside.stop]


def load_exactly(memory: GlobalMemory, address: Addresses, size: int) -> tuple[Bytes, None]:
    return memory.load(address, size), None


def load_widened(memory: GlobalMemory, address: Addresses, size: int) -> tuple[Bytes, Bytes | None]:
    """The bytes past an allocation's end are uninitialised."""
    try:
        return memory.load(address, size), None
    except LaneFault:
        pass
    edges = [
        edge for edge in _edges(memory, address, size) if edge.allocation.allows_overhang and not edge.inside.start
    ]
    data = _load(memory, address, size, edges)
    undefined = np.zeros_like(data)
    for edge in edges:
        undefined[edge.lanes, edge.inside.stop :] = 0xFF
    return data, undefined


def load_guess(memory: GlobalMemory, address: Addresses, size: int) -> tuple[Bytes, None]:
    """What a compare-and-swap will expect. The bytes of a word that are outside count as zeros, as in `atomic`."""
    return _load(memory, address, size, _edges(memory, address, size) if size == WORD else []), None


def atomic(memory: GlobalMemory, address: Addresses, dtype: DTypeLike, update: Update) -> NDArray[Any]:
    """As `GlobalMemory.atomic`. A word may overhang if its bytes outside, which count as zeros, stay so."""
    edges = _edges(memory, address, WORD) if np.dtype(dtype).itemsize == WORD else []
    edges = [edge for edge in edges if edge.allocation.writable]
    if not edges:
        return memory.atomic(address, dtype, update)
    found, others = np.empty(len(address), dtype), _other_lanes(len(address), edges)
    try:
        found[others] = memory.atomic(address[others], dtype, lambda old, at: update(old, others[at]))
    except LaneFault as fault:
        raise LaneFault(int(others[fault.index]), fault.cause) from None
    for edge in edges:
        found[edge.lanes] = _update_word(edge, dtype, update)
    return found


def _update_word(edge: _Edge, dtype: DTypeLike, update: Update) -> NDArray[Any]:
    word = ByteArray(np.zeros(WORD, np.uint8))
    word.data[edge.inside] = edge.data
    found = word.update(np.zeros_like(edge.lanes), dtype, lambda old, at: update(old, edge.lanes[at]))
    left_by_each = np.append(found[1:].view(np.uint8), word.data).reshape(-1, WORD)
    left_by_each[:, edge.inside] = 0
    if left_by_each.any():
        lane = int(edge.lanes[first_lane(left_by_each)])
        raise LaneFault(lane, edge.allocation.outside(edge.address, WORD, "atomic update"))
    edge.data[:] = word.data[edge.inside]
    return found


def _load(memory: GlobalMemory, address: Addresses, size: int, edges: list[_Edge]) -> Bytes:
    if not edges:
        return memory.load(address, size)
    data, others = np.zeros((len(address), size), np.uint8), _other_lanes(len(address), edges)
    try:
        data[others] = memory.load(address[others], size)
    except LaneFault as fault:
        raise LaneFault(int(others[fault.index]), fault.cause) from None
    for edge in edges:
        data[edge.lanes, edge.inside] = edge.data
    return data


def _edges(memory: GlobalMemory, address: Addresses, size: int) -> list[_Edge]:
    edges = []
    for allocation in memory.allocations:
        for start in {bound - bound % size for bound in (allocation.address, allocation.end) if bound % size}:
            inside = slice(max(allocation.address - start, 0), min(allocation.end - start, size))
            if inside.start < inside.stop and len(lanes := np.flatnonzero(address == start)):
                edges.append(_Edge(allocation, start, inside, lanes))
    return edges


def _other_lanes(count: int, edges: list[_Edge]) -> Indices:
    return np.delete(np.arange(count), np.concatenate([edge.lanes for edge in edges]))
