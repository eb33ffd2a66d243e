"""The state of running threads: a batch of workgroups, their register frames, and subsets of them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from lanemask.runtime.dispatch import Dispatch, Extent
from lanemask.runtime.faults import LaneFault
from lanemask.runtime.floats import Array
from lanemask.runtime.lazy import lazy
from lanemask.runtime.memory import GlobalMemory, Indices
from lanemask.runtime.regions import PrivateMemory, SharedMemory
from lanemask.runtime.threads.in_flight import InFlight
from lanemask.runtime.threads.watching import Watch
from lanemask.runtime.watcher import PTX

WARP_SIZE: Final = 32
POLLS_BEFORE_REST: Final = 8
UNINITIALISED: Final = "an uninitialised value"


@dataclass(frozen=True)
class Machine:
    dispatch: Dispatch
    memory: GlobalMemory
    shared_bytes: int  # static and dynamic
    stack_bytes: int
    warp_size: int = WARP_SIZE
    is_lockstep: bool = False  # no thread runs ahead while others of its warp are in a loop
    undefined_name: str = UNINITIALISED  # what faults call a value with undefined bits
    processor: str = PTX  # whose memories a profile models


class Batch:
    """The workgroups that are resident together. Threads and warps are numbered through the batch."""

    def __init__(self, machine: Machine, groups: range) -> None:
        self.machine = machine
        self.dispatch = dispatch = machine.dispatch
        self.groups = groups
        self.size = len(groups) * dispatch.block_size
        self.warps_per_group = -(-dispatch.block_size // machine.warp_size)
        ranks = np.arange(dispatch.block_size)
        self.group = np.arange(len(groups)).repeat(dispatch.block_size)
        self.rank_in_group, self.warp_in_group, self.lane = np.tile(
            (ranks, *np.divmod(ranks, machine.warp_size)), len(groups)
        )
        self.warp = self.group * self.warps_per_group + self.warp_in_group
        self.lane_bit = 1 << self.lane.astype(f"uint{machine.warp_size}")
        self.live = np.bitwise_or.reduceat(self.lane_bit, np.flatnonzero(self.lane == 0))  # a lane mask for each warp
        self.steps = np.zeros(len(self.live), np.int64)  # the instructions that each warp has issued
        self.shared = SharedMemory(len(groups), machine.shared_bytes)
        self.watch: Watch | None = None
        if dispatch.watcher is not None:
            self.watch = Watch(dispatch.watcher, self.warp + groups.start * self.warps_per_group, self.lane)
        self.in_flight = InFlight(self.shared, self.group, self.warp_in_group, self.watch)
        self.private = PrivateMemory(self.size, machine.stack_bytes)
        self.stack_top = np.zeros(self.size, np.intp)
        self.polls = 0  # counts the accesses that look like waiting for another thread


class Frame:
    """The registers of one function at one depth of calls, with a row for every thread of the batch."""

    def __init__(self, registers: list[np.dtype[Any]], depth: int, threads: int) -> None:
        self.depth = depth
        self.registers = [np.zeros(threads, register) for register in registers]
        self.undefined: dict[int, Array] = {}  # masks of uninitialised bits, only for registers that may have any
        self.base = np.zeros(threads, np.intp)  # of the function's variables on the stack
        self.caller_top = np.zeros(threads, np.intp)
        self.call_site = np.zeros(threads, np.intp)

    def masks(self, register: int) -> Array:
        if register not in self.undefined:
            self.undefined[register] = np.zeros_like(self.registers[register])
        return self.undefined[register]

    def mark_defined(self, register: int, lanes: Lanes) -> None:
        if lanes.count == lanes.batch.size:
            del self.undefined[register]
        else:
            masks = self.undefined[register]
            masks[lanes.index] = np.zeros(1, masks.dtype)

    def mark_undefined(self, register: int, lanes: Lanes) -> None:
        masks = self.masks(register)
        ones = np.full(masks.itemsize, 1 if masks.dtype == np.bool_ else 0xFF, np.uint8)
        masks[lanes.index] = ones.view(masks.dtype)


class Lanes:
    """Threads that execute together, in ascending order. `index` picks them out of any array over the batch."""

    def __init__(self, batch: Batch, frame: Frame, threads: Indices) -> None:
        self.batch = batch
        self.frame = frame
        self.threads = threads
        self.count = len(threads)
        first, last = int(threads[0]), int(threads[-1])
        self.index: slice | Indices = slice(first, last + 1) if last - first < self.count else threads

    def where(self, condition: Array) -> Lanes | None:
        """None if no thread is left."""
        chosen = np.count_nonzero(condition)
        if chosen == len(condition):
            return self
        return Lanes(self.batch, self.frame, self.threads[condition]) if chosen else None

    def pick(self, positions: Indices) -> Lanes:
        return Lanes(self.batch, self.frame, self.threads[positions])

    def partition(self, keys: Array) -> list[tuple[int, Lanes]]:
        """The threads grouped by their key."""
        if keys.dtype != np.bool_:
            distinct = sorted(set(keys.tolist())) if np.count_nonzero(keys != keys[0]) else [int(keys[0])]
            parts = [(key, self.where(keys == key)) for key in distinct]
        else:
            parts = [(0, self.where(~keys)), (1, self.where(keys))]
        return [(key, part) for key, part in parts if part is not None]

    def in_frame(self, frame: Frame) -> Lanes:
        return Lanes(self.batch, frame, self.threads)

    def spread(self, values: Array) -> Array:
        """A value that is the same in every thread has one row. This gives it a row for each."""
        return values if len(values) == self.count else values.repeat(self.count, axis=0)

    def thread_id(self, axis: int) -> Array:
        dispatch = self.batch.dispatch
        by_rank = _coordinate(np.arange(dispatch.block_size), dispatch.block, axis)
        return np.asarray(by_rank[self.batch.rank_in_group[self.index]])

    def group_id(self, axis: int) -> Array:
        by_group = _coordinate(np.array(self.batch.groups), self.batch.dispatch.grid, axis)
        return np.asarray(by_group[self.batch.group[self.index]])

    def clock(self) -> Array:
        return np.asarray(self.batch.steps[self.batch.warp[self.index]])

    @lazy
    def warps(self) -> Indices:
        return np.bincount(self.batch.warp[self.index]).nonzero()[0]

    @lazy
    def warp_masks(self) -> Array:
        """For each of `warps`, which of its lanes these are."""
        starts = self.batch.warp[self.index].searchsorted(self.warps)
        return np.bitwise_or.reduceat(self.batch.lane_bit[self.index], starts)


def merge(parts: list[Lanes]) -> Lanes:
    if len(parts) == 1:
        return parts[0]
    threads = np.sort(np.concatenate([part.threads for part in parts]), kind="stable")
    return Lanes(parts[0].batch, parts[0].frame, threads)


@contextmanager
def blaming(positions: Indices) -> Iterator[None]:
    """Element i of the operations inside is the work of the thread at `positions[i]`."""
    try:
        yield
    except LaneFault as fault:
        raise LaneFault(int(positions[min(fault.index, len(positions) - 1)]), fault.cause) from None


def lane_masks(batch: Batch, threads: Indices, condition: Array | bool = True) -> Array:
    """For each of `threads`, the mask of those in its warp for which `condition` holds."""
    warp, masks = batch.warp[threads], np.zeros_like(batch.live)
    np.add.at(masks, warp, batch.lane_bit[threads] * condition)
    return np.asarray(masks[warp])


def from_lane(batch: Batch, threads: Indices, values: Array, lane: Array) -> Array:
    """What each of `threads` sees in `lane` of its own warp, or with a row of lanes, in each. Other lanes have zero."""
    size = batch.machine.warp_size
    by_lane, start = np.zeros((len(batch.live) * size, *values.shape[1:]), values.dtype), batch.warp[threads] * size
    by_lane[start + batch.lane[threads]] = values
    return np.asarray(by_lane[(start if lane.ndim == 1 else start[:, None]) + lane])


def _coordinate(index: Array, extent: Extent, axis: int) -> Array:
    return np.asarray(index // math.prod(extent[:axis]) % extent[axis])
