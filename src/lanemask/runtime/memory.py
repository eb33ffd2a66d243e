"""Global memory, and the bytes of every memory, accessed by many lanes at once.

An access takes one-dimensional arrays with an element for each active lane, in the order of waves and lanes. Data
is a contiguous `uint8` array with a row for each lane, at any alignment. With it goes `undefined`, an array of the
same shape whose set bits mark the bits that were never initialised, or None when all were. When several lanes
store to one byte, the last wins. A broken rule raises `LaneFault` with the lane's position in the access.
"""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lanemask.runtime.faults import Cause, Facts, LaneFault, first_lane, forbid

Bytes = NDArray[np.uint8]
Integers = NDArray[np.integer[Any]]
Indices = NDArray[np.intp]
# Takes the old values that some lanes find and those lanes' positions in the access, and gives the new values.
# It may be asked about a lane more than once.
Update = Callable[[NDArray[Any], Indices], NDArray[Any]]
# Takes a store's addresses and uninitialised bits, and gives those of the bits that are a fault.
Excuse = Callable[["GlobalMemory", NDArray[np.uint64], Bytes], Bytes]

# Generic (flat) addresses reach shared and private memory through windows of 4 GiB above all of global memory.
SHARED_WINDOW: Final = 1 << 48
PRIVATE_WINDOW: Final = 2 << 48

WORD: Final = 4  # bytes
PROGRAM_DATA: Final = 1 << 47  # far above the buffers of a launch

_FOUR_GIB: Final = 1 << 32
_MANY_LANES: Final = 1024
_EVERY_LANE: Final = slice(None)


def bounds(values: Integers) -> tuple[int, int]:
    """The least and the greatest. For a few lanes, `min` and `max` take four times as long."""
    return values.item(values.argmin()), values.item(values.argmax())


def as_rows(values: NDArray[Any]) -> Bytes:
    """The bytes of each lane's value."""
    return np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1)


class ByteArray:
    """Bytes that can be gathered and scattered in rows of any length."""

    def __init__(self, data: Bytes) -> None:
        self.data = data
        self._windows: dict[int, NDArray[Any]] = {}

    def gather(self, offset: Indices, size: int) -> Bytes:
        if self._is_worth_aligning(offset, size):
            elements = self._window(size)[::size].take(offset >> size.bit_length() - 1)
        else:
            elements = self._window(size)[offset]
        return elements.view(np.uint8).reshape(-1, size)

    def scatter(self, offset: Indices, rows: Bytes) -> None:
        size = rows.shape[1]
        window = self._window(size)
        if self._is_worth_aligning(offset, size):
            window, offset = window[::size], offset >> size.bit_length() - 1
        window[offset] = rows.view(window.dtype)[:, 0]

    def update(self, offset: Indices, dtype: DTypeLike, update: Update) -> NDArray[Any]:
        """Apply `update` lane by lane, and return what each lane found. Distinct addresses share a turn."""
        window = self._window(np.dtype(dtype).itemsize).view(dtype)
        by_address = np.argsort(offset, kind="stable")
        turns = np.arange(len(offset)) - np.searchsorted(offset[by_address], offset[by_address])
        by_turn, found = by_address[np.argsort(turns, kind="stable")], np.empty(len(offset), dtype)
        start = 0
        for turn, count in enumerate(np.bincount(turns).tolist()):
            if turn.bit_count() == 1:  # lanes that spin on a lock change nothing, and need no turns
                rest = by_turn[start:]
                found[rest] = old = window[offset[rest]]
                if np.asarray(update(old, rest), dtype).tobytes() == old.tobytes():
                    break
            lanes = by_turn[start : start + count]
            found[lanes] = old = window[offset[lanes]]
            window[offset[lanes]] = update(old, lanes)
            start += count
        return found

    def _is_worth_aligning(self, offset: Indices, size: int) -> bool:
        """NumPy indexes an aligned array three times as fast."""
        if len(offset) < _MANY_LANES or size.bit_count() > 1 or not self._window(size)[::size].flags.aligned:
            return False
        return not np.bitwise_or.reduce(offset) & size - 1

    def _window(self, size: int) -> NDArray[Any]:
        """A view whose element i is the `size` bytes from byte i on."""
        if size not in self._windows:
            dtype = f"u{size}" if size in (1, 2, 4, 8) else f"V{size}"
            self._windows[size] = np.ndarray((len(self.data) - size + 1,), dtype, self.data, strides=(1,))
        return self._windows[size]


class Allocation(ByteArray):
    def __init__(
        self, name: str, address: int, data: Bytes, writable: bool, anchor: int, allows_overhang: bool
    ) -> None:
        super().__init__(data)
        self.name = name
        self.address = address
        self.end = address + len(data)
        self.writable = writable
        self.anchor = anchor
        self.allows_overhang = allows_overhang  # of a widened load, as `overhangs.py` explains
        self.before_load: Callable[[Indices], None] | None = None  # takes the offsets; for what the host answers in

    def outside(self, address: int, size: int, verb: str) -> Cause:
        offset, room = address - self.address - self.anchor, len(self.data)
        text = f"{size}-byte {verb} at offset {offset} is outside {self.name}, which has {room} bytes"
        return Cause(text + f" from offset {-self.anchor} on" * bool(self.anchor), Facts(self.name, offset, size, room))


class GlobalMemory:
    """Named allocations, gigabytes apart. Every byte of them is initialised, and must stay so."""

    def __init__(self, bottom: int = 1 << 40) -> None:
        self.allocations: list[Allocation] = []
        self.excuse: Excuse | None = None
        self._starts: list[int] = []
        self._top = bottom

    def allocate(
        self,
        name: str,
        data: Bytes,
        *,
        writable: bool = True,
        alignment: int = 256,
        anchor: int = 0,
        skew: int = 0,
        address: int | None = None,
        allows_overhang: bool = True,
    ) -> Allocation:
        """Give an address to `data`, a contiguous array of bytes that stores then change in place.

        The allocation straddles a multiple of 4 GiB, so address arithmetic that drops a carry faults. Its byte at
        offset `anchor` lies `skew` past an aligned address. A caller that chooses the `address` itself keeps below
        2**40 or above `PROGRAM_DATA`, and clear of its other allocations.
        """
        if address is None:
            boundary = ((self._top + len(data)) // _FOUR_GIB + 3) * _FOUR_GIB
            address = boundary - len(data) // 2 // alignment * alignment - (anchor - skew) % alignment
            self._top = address + len(data)
        allocation = Allocation(name, address, data, writable, anchor, allows_overhang)
        place = bisect_right(self._starts, address)
        self.allocations.insert(place, allocation)
        self._starts.insert(place, address)
        return allocation

    def load(self, address: NDArray[np.uint64], size: int) -> Bytes:
        data = np.empty((len(address), size), np.uint8)
        for allocation, lanes, offset in self._locate(address, size, "load"):
            if allocation.before_load is not None:
                allocation.before_load(offset)
            if lanes is _EVERY_LANE:
                return allocation.gather(offset, size)
            data[lanes] = allocation.gather(offset, size)
        return data

    def store(self, address: NDArray[np.uint64], data: Bytes, undefined: Bytes | None = None) -> None:
        if undefined is not None and self.excuse is not None:
            undefined = self.excuse(self, address, undefined)
        forbid(undefined, "an uninitialised value is stored to global memory")
        for allocation, lanes, offset in self._locate(address, data.shape[1], "store"):
            allocation.scatter(offset, data[lanes])

    def atomic(self, address: NDArray[np.uint64], dtype: DTypeLike, update: Update) -> NDArray[Any]:
        """Apply `update` in lane order, and return the value that each lane found."""
        found = np.empty(len(address), dtype)
        for allocation, lanes, offset in self._locate(address, found.itemsize, "atomic update"):
            found[lanes] = allocation.update(offset, dtype, update if isinstance(lanes, slice) else _at(lanes, update))
        return found

    def note_access(self, threads: Indices, address: NDArray[np.uint64], size: int, is_store: bool) -> None:
        """The executors of IR and PTX tell who makes each plain access, for a subclass that looks for races."""

    def _locate(
        self, address: NDArray[np.uint64], size: int, verb: str
    ) -> list[tuple[Allocation, slice | Indices, Indices]]:
        """Each allocation that the access touches, with the lanes that touch it and their offsets in it."""
        if not len(address):
            return []
        lowest, highest = bounds(address)
        parts: list[tuple[int, slice | Indices]] = [(bisect_right(self._starts, lowest) - 1, _EVERY_LANE)]
        if parts[0][0] < 0 or highest + size > self.allocations[parts[0][0]].end:
            parts = list(self._split(address, size, verb))
        located = []
        for index, lanes in parts:
            allocation = self.allocations[index]
            if verb != "load" and not allocation.writable:
                lane = 0 if isinstance(lanes, slice) else int(lanes[0])
                raise LaneFault(lane, Cause(f"{verb} to {allocation.name}, which is read-only", Facts(allocation.name)))
            located.append((allocation, lanes, address[lanes].view(np.intp) - allocation.address))
        return located

    def _split(self, address: NDArray[np.uint64], size: int, verb: str) -> list[tuple[int, Indices]]:
        owner = np.searchsorted(np.array(self._starts, np.uint64), address, side="right") - 1
        last_start = np.array([allocation.end - size for allocation in self.allocations] + [0], np.uint64)
        outside = (owner < 0) | (address > last_start[owner])
        if outside.any():
            lane = first_lane(outside)
            raise LaneFault(lane, self._outside(int(address[lane]), size, verb))
        return [(index, np.flatnonzero(owner == index)) for index in np.unique(owner).tolist()]

    def trespass(self, address: int, size: int, verb: str) -> Cause | None:
        """The fault that this access would be, if it is outside every allocation."""
        is_inside = any(each.address <= address <= each.end - size for each in self.allocations)
        return None if is_inside else self._outside(address, size, verb)

    def _outside(self, address: int, size: int, verb: str) -> Cause:
        nearest = min(self.allocations, key=lambda allocation: abs(address - allocation.address), default=None)
        if nearest is None or not nearest.address - _FOUR_GIB <= address <= nearest.end + _FOUR_GIB:
            return Cause(f"{size}-byte {verb} at address {address:#x} is outside every allocation", Facts(size=size))
        return nearest.outside(address, size, verb)


def _at(positions: Indices, update: Update) -> Update:
    return lambda old, lanes: update(old, positions[lanes])
