"""Workgroup barriers. As on a GPU, a wave that has ended counts as having arrived."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lanemask.runtime.amdgpu.attendance import Attendance
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault
from lanemask.runtime.faults import Cause, Facts
from lanemask.runtime.floats import Array


class LateStore(NamedTuple):
    origin: int  # its instruction's address
    waves: int
    mark: Callable[[int], None]  # makes its bytes count as just stored by a set of waves


class Barriers:
    def __init__(self, attendance: Attendance, groups: int, waves_per_group: int) -> None:
        self._attendance = attendance
        self._waves_per_group = waves_per_group
        self._running = np.full(groups, waves_per_group)
        self._waiting_at = np.full(groups, -1)
        self._waiting: list[Cohort] = []
        self.signalled = 0  # the set of waves between the halves of a split barrier
        self._signals = np.zeros(groups, np.intp)
        self._straddling: list[LateStore] = []

    def signal(self, cohort: Cohort) -> Array:
        """The first half of a split barrier. Says for each wave whether it is the first of its workgroup."""
        if twice := cohort.members & self.signalled:
            raise WaveFault("this wave signals the barrier again before it has waited for it", cohort.row_of(twice))
        self.signalled |= cohort.members
        groups = cohort.waves // self._waves_per_group
        is_first: Array = (self._signals[groups] == 0) & (np.diff(groups, prepend=-1) != 0)
        self._signals[groups] = 1
        return is_first

    def stop_signalling(self, cohort: Cohort) -> None:
        if silent := cohort.members & ~self.signalled:
            raise WaveFault("this wave waits for a barrier that it has not signalled", cohort.row_of(silent))
        self.signalled ^= cohort.members

    def straddle(self, store: LateStore) -> None:
        """Note a store that was not complete at its wave's signal, and so may land on either side of the barrier."""
        self._straddling.append(store)

    def take_straddling(self, waves: int) -> list[LateStore]:
        taken = [store._replace(waves=store.waves & waves) for store in self._straddling if store.waves & waves]
        self._straddling = [
            store._replace(waves=store.waves & ~waves) for store in self._straddling if store.waves & ~waves
        ]
        return taken

    def arrive(self, cohort: Cohort, address: int) -> tuple[Array, list[Cohort]]:
        """Hold the cohort. Returns the workgroups that this completes, and their waves."""
        self._attendance.note_arrival(cohort, cohort.lanes(), address)
        groups = cohort.waves // self._waves_per_group
        elsewhere = (self._waiting_at[groups] >= 0) & (self._waiting_at[groups] != address)
        if elsewhere.any():
            row = int(elsewhere.argmax())
            cause = "a divergent barrier: this wave never reaches the barrier where others of its workgroup wait"
            raise WaveFault(Cause(cause, Facts(barrier=self.awaited(int(groups[row])))), row)
        self._waiting_at[groups] = address
        self._waiting.append(cohort)
        return self.leave(cohort)

    def awaited(self, group: int) -> int | None:
        """The address of the barrier at which waves of the workgroup wait."""
        return None if self._waiting_at[group] < 0 else int(self._waiting_at[group])

    def leave(self, cohort: Cohort) -> tuple[Array, list[Cohort]]:
        """Stop waiting for these waves. Returns the workgroups that this completes, and their waves."""
        self._running -= np.bincount(cohort.waves // self._waves_per_group, minlength=len(self._running))
        complete = (self._running == 0) & (self._waiting_at >= 0)
        released: list[Cohort] = []
        if complete.any():
            held, self._waiting = self._waiting, []
            for waiting in held:
                for is_free, part in waiting.split(complete[waiting.waves // self._waves_per_group, None]):
                    (released if is_free else self._waiting).append(part)
            for free in released:
                self._running += np.bincount(free.waves // self._waves_per_group, minlength=len(self._running))
            if self._running[complete].min() < self._waves_per_group:
                self._attendance.note_release(released, np.where(complete, self._waiting_at, -1))
            self._waiting_at[complete] = -1
            self._signals[complete] = 0
        return np.flatnonzero(complete), released
