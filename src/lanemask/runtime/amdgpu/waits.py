"""Which memory accesses each wave has not yet waited for, and how long its waits take.

An access takes effect at once, but its registers stay out of bounds until a wait proves that it is complete. Waiting
for a count of N proves that for all but the N youngest accesses that return in order. Scalar loads, and flat
accesses before gfx10, return in any order: only a wait for zero proves anything about them, and they about nothing.
"""

from collections.abc import Callable, Iterable
from typing import Final

import numpy as np

from lanemask.amdgpu.isa.opcodes import Counter
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.target import Subtarget
from lanemask.runtime.amdgpu.code import Code
from lanemask.runtime.amdgpu.lanes import in_wave_set
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, unit_name

COUNTERS: Final = (Counter.LOAD, Counter.STORE, Counter.SCALAR, Counter.LDS)
_FIRST_SWEEP: Final = 256


class Access:
    """One instruction's access, for the set of `waves` in which one counter still counts it."""

    __slots__ = ("clock", "counter", "done", "is_ordered", "lds_stores", "origin", "units", "waves")

    def __init__(self, cohort: Cohort, counter: int, latency: int, units: tuple[int, ...]) -> None:
        self.counter = counter
        self.is_ordered = counter != Counter.SCALAR
        self.waves = cohort.members
        self.origin = cohort.pc
        self.units = units  # that it loads
        self.clock = cohort.clock.base
        self.done = cohort.clock.extra + latency
        self.lds_stores: list[Callable[[int], None]] = []  # each marks its bytes as just stored by a set of waves


def _counter_names(target: Subtarget) -> dict[int, str]:
    """For each `Counter`, the hardware's counter that it has or shares."""
    if target.has(Feature.SPLIT_COUNTERS):
        return {Counter.LOAD: "loadcnt", Counter.STORE: "storecnt", Counter.LDS: "dscnt", Counter.SCALAR: "kmcnt"}
    stores = "vscnt" if target.has(Feature.STORE_COUNTER) else "vmcnt"
    return {Counter.LOAD: "vmcnt", Counter.STORE: stores, Counter.LDS: "lgkmcnt", Counter.SCALAR: "lgkmcnt"}


class Scoreboard:
    def __init__(self, target: Subtarget, code: Code) -> None:
        self.loading: dict[int, list[Access]] = {}  # by unit
        self._names = _counter_names(target)
        self._queues: dict[str, list[Access]] = {name: [] for name in self._names.values()}
        self._code = code
        self._sweep_at = _FIRST_SWEEP

    def reset(self) -> None:
        """For a new batch. The waves of the last have all been forgotten."""
        self._sweep_at = _FIRST_SWEEP

    def issue(self, cohort: Cohort, counter: int, latency: int, units: tuple[int, ...] = ()) -> Access:
        access = Access(cohort, counter, latency, units)
        if not self._code.has_waits:
            return access
        queue = self._queues[self._names[counter]]
        queue.append(access)
        for unit in units:
            self.loading.setdefault(unit, []).append(access)
        if len(queue) > self._sweep_at:
            self._sweep(cohort, queue)
        return access

    def check(self, cohort: Cohort, units: Iterable[int], verb: str, behind: int = 0) -> None:
        """No load of these units may be outstanding, but for those that the counter `behind` keeps in order."""
        for unit in units:
            for access in self.loading.get(unit, ()):
                if access.waves & cohort.members and access.counter != behind:
                    cause = (
                        f"{unit_name(unit)} is {verb} before a wait on {self._names[access.counter]} "
                        f"has covered its load, {self._code.describe(access.origin)}"
                    )
                    raise WaveFault(cause, cohort.row_of(access.waves & cohort.members))

    def outstanding(self, counter: int) -> list[Access]:
        return self._queues[self._names[counter]]

    def wait(self, cohort: Cohort, counter: int, count: int) -> None:
        queue = self._queues[self._names[counter]]
        latest: dict[tuple[int, int], Access] = {}
        with_younger = {0: cohort.members}  # the waves that have so many younger accesses, up to `count`
        for access in reversed(queue):
            waves = access.waves & cohort.members
            if not waves or (count and not access.is_ordered):
                continue
            if complete := waves & with_younger.get(count, 0):
                self._complete(access, complete)
                if latest.setdefault((id(access.clock), complete), access).done < access.done:
                    latest[id(access.clock), complete] = access
            if complete != waves:
                with_younger = _count_one_more(with_younger, waves ^ complete)
        queue[:] = [access for access in queue if access.waves]
        for (_, waves), access in latest.items():
            _stall(cohort, access, waves)

    def forget(self, cohort: Cohort) -> None:
        """These waves have ended."""
        for queue in self._queues.values():
            for access in queue:
                if access.waves & cohort.members:
                    self._complete(access, cohort.members)
            queue[:] = [access for access in queue if access.waves]

    def _complete(self, access: Access, waves: int) -> None:
        access.waves &= ~waves
        if not access.waves:
            for unit in access.units:
                self.loading[unit].remove(access)
                if not self.loading[unit]:
                    del self.loading[unit]

    def _sweep(self, cohort: Cohort, queue: list[Access]) -> None:
        """Most stores are never waited for. Drop the oldest, as far as they can no longer stall these waves."""
        now = cohort.clock.of(cohort.waves)
        for access in queue:
            if access.waves & cohort.members:
                if access.counter != Counter.STORE or (access.clock[cohort.waves] + access.done > now).any():
                    break
                self._complete(access, cohort.members)
        queue[:] = [access for access in queue if access.waves]
        self._sweep_at = _FIRST_SWEEP + 2 * len(queue)


def _count_one_more(by_count: dict[int, int], waves: int) -> dict[int, int]:
    counted: dict[int, int] = {}
    for count, members in by_count.items():
        for new_count, part in ((count, members & ~waves), (count + 1, members & waves)):
            if part:
                counted[new_count] = counted.get(new_count, 0) | part
    return counted


def _stall(cohort: Cohort, access: Access, waves: int) -> None:
    clock = cohort.clock
    if waves == cohort.members and access.clock is clock.base:
        clock.extra = max(clock.extra, access.done)
        return
    stalled = cohort.waves if waves == cohort.members else cohort.waves[in_wave_set(waves, cohort.waves)]
    clock.set(stalled, np.maximum(clock.of(stalled), access.clock[stalled] + access.done))
