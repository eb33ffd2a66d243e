"""Asynchronous reads and writes of shared memory, between their start and the wait that covers them.

The data moves at the start. Until the wait, its bytes carry a mark, and an access that conflicts with it is a fault.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Final

import numpy as np

from lanemask.runtime.faults import LaneFault, first_lane
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import ByteArray, Bytes, Indices
from lanemask.runtime.regions import SharedMemory
from lanemask.runtime.threads.watching import Watch

WRITING: Final = 1
READING: Final = 2


@dataclass(frozen=True)
class Transfer:
    """Pieces of `size` bytes. Each has its thread, and the `ticket` by which a wait names it: a group, or a phase."""

    mark: int
    size: int
    threads: Indices
    address: Indices
    ticket: Array

    def where(self, condition: Array) -> list["Transfer"]:
        """A list of at most one."""
        if not np.count_nonzero(condition):
            return []
        threads, address, ticket = self.threads[condition], self.address[condition], self.ticket[condition]
        return [replace(self, threads=threads, address=address, ticket=ticket)]


@dataclass
class Queue:
    """One kind of transfer, which each thread commits in groups."""

    committed: Array  # how many groups each thread has closed
    finished: Array  # and waited for
    transfers: list[Transfer] = field(default_factory=list)


@dataclass
class MemoryBarrier:
    """An `mbarrier` object. A phase ends when no arrival is pending and no byte is outstanding."""

    expected: int
    pending: int
    outstanding: int = 0
    phase: int = 0
    transfers: list[Transfer] = field(default_factory=list)


class InFlight:
    """`group` and `warp` give each thread's workgroup, and its warp within that."""

    def __init__(self, shared: SharedMemory, group: Indices, warp: Indices, watch: Watch | None) -> None:
        self.queues: dict[str, Queue] = defaultdict(lambda: Queue(*np.zeros((2, len(group)), np.intp)))
        self.barriers: dict[tuple[int, int], MemoryBarrier] = {}  # by workgroup and address
        self.is_fenced = np.zeros(len(group), np.bool_)  # whether the thread has executed a `wgmma.fence`
        self._shared, self._group, self._warp = shared, group, warp
        self._watch = watch
        self._marks: ByteArray | None = None

    def load(
        self, threads: Indices, address: Array, size: int, is_atomic: bool = False, is_guess: bool = False
    ) -> tuple[Bytes, Bytes | None]:
        if self._watch is not None:
            self._watch.access("shared", "load", threads, address, size)
        group, warp = self._group[threads], self._warp[threads]
        loaded = self._shared.load(group, warp, address, size, atomic=is_atomic, is_guess=is_guess)
        self.forbid_conflict(threads, address, size, WRITING)
        return loaded

    def store(
        self,
        threads: Indices,
        address: Array,
        data: Bytes,
        mask: Bytes | None,
        is_atomic: bool = False,
        conflicts: int = WRITING | READING,
    ) -> None:
        """Asynchronous stores do not conflict with each other, since threads often copy the same bytes."""
        if self._watch is not None:
            self._watch.access("shared", "store", threads, address, data.shape[1])
        self._shared.store(self._group[threads], self._warp[threads], address, data, mask, atomic=is_atomic)
        self.forbid_conflict(threads, address, data.shape[1], conflicts)

    def forbid_conflict(self, threads: Indices, address: Array, size: int, marks: int) -> None:
        """Of an access that is known to be in bounds."""
        if self._marks is None:
            return
        found = self._marks.gather(self._offsets(threads, address), size) & marks
        if np.count_nonzero(found):
            lane = first_lane(found)
            verb = "writes" if np.any(found[lane] & WRITING) else "reads"
            place = f"byte {int(address[lane]) + first_lane(found[lane])} of shared memory"
            raise LaneFault(lane, f"no wait has covered the asynchronous instruction that {verb} {place}")

    def start(self, transfer: Transfer) -> Transfer:
        marks, offset = self._all_marks(), self._offsets(transfer.threads, transfer.address)
        marks.scatter(offset, marks.gather(offset, transfer.size) | np.uint8(transfer.mark))
        return transfer

    def enqueue(self, kind: str, mark: int, threads: Indices, address: Array, size: int) -> None:
        queue = self.queues[kind]
        transfer = Transfer(mark, size, threads, address.astype(np.intp), queue.committed[threads])
        queue.transfers.append(self.start(transfer))

    def wait(self, kind: str, threads: Indices, spared: int) -> None:
        """Finish all but the `spared` youngest groups. To other warps, the accesses happen now."""
        queue = self.queues[kind]
        queue.finished[threads] = np.maximum(queue.finished[threads], queue.committed[threads] - spared)
        transfers, queue.transfers = queue.transfers, []
        for transfer in transfers:
            is_due = transfer.ticket < queue.finished[transfer.threads]
            queue.transfers += transfer.where(~is_due)
            for due in transfer.where(is_due):
                for finished in self.finish(due):
                    group, warp = self._group[finished.threads], self._warp[finished.threads]
                    record = self._shared.mark_stored if finished.mark == WRITING else self._shared.load
                    record(group, warp, finished.address, finished.size)

    def finish(self, transfer: Transfer) -> list[Transfer]:
        """Returns the part that no other wait had finished."""
        marks, offset = self._all_marks(), self._offsets(transfer.threads, transfer.address)
        before = marks.gather(offset, transfer.size)
        marks.scatter(offset, before & ~np.uint8(transfer.mark))
        return transfer.where(before[:, 0] & transfer.mark != 0)

    def _all_marks(self) -> ByteArray:
        if self._marks is None:
            self._marks = ByteArray(np.zeros((int(self._group[-1]) + 1) * self._shared.stride, np.uint8))
        return self._marks

    def _offsets(self, threads: Indices, address: Array) -> Indices:
        return self._group[threads] * self._shared.stride + address.astype(np.intp, copy=False)
