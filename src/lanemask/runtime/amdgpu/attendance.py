"""Finds the work-items that go around a barrier of their workgroup.

In machine code, that looks like an early return, which is allowed. It shows when the work-item goes on to use LDS.
"""

from typing import Final

import numpy as np

from lanemask.runtime.amdgpu.code import Code
from lanemask.runtime.amdgpu.lanes import Lanes, Rows, wave_set
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves
from lanemask.runtime.faults import Cause, Facts
from lanemask.runtime.floats import Array

_NONE: Final = -1


def _skipped(barrier: int) -> Cause:
    cause = "a divergent barrier: this work-item is live, but never reached it"
    return Cause(cause, Facts(barrier=barrier, is_skipped=True))


class Attendance:
    """`work_items` says which lanes of each wave the launch started."""

    def __init__(self, code: Code, work_items: Array, waves_per_group: int) -> None:
        self._code = code
        self._work_items = work_items
        self._waves_per_group = waves_per_group
        self._masked_at: Array | None = None  # for each lane, the last barrier at which it was masked off
        self._ended_before = np.full(len(work_items), _NONE)  # for each wave, the first barrier that did without it
        self._ended_lanes = 0  # the set of those waves' lanes
        self._lds_users: dict[int, int] = {}  # by an instruction's address, the set of lanes that it took to LDS

    def note_arrival(self, cohort: Cohort, lanes: Lanes, barrier: int) -> None:
        self._forbid_masked(cohort, lanes)
        if lanes.are_all:
            return
        absent = self._work_items[cohort.waves] & ~lanes.active
        if absent.any():
            if self._masked_at is None:
                self._masked_at = np.full(self._work_items.shape, _NONE)
            self._masked_at[cohort.waves] = np.where(absent, barrier, self._masked_at[cohort.waves])

    def note_release(self, released: list[Cohort], barriers: Array) -> None:
        """`barriers` has, for each workgroup, the one that its `released` waves have passed, or else -1."""
        passed = barriers.repeat(self._waves_per_group)
        for cohort in released:
            passed[cohort.waves] = _NONE
        ended = np.flatnonzero((passed != _NONE) & (self._ended_before == _NONE))
        if len(ended):
            self._ended_before[ended] = passed[ended]
            self._ended_lanes |= Rows(wave_set(ended), self._work_items.shape[1]).lane_set

    def note_lds_use(self, cohort: Cohort, lanes: Lanes, address: int) -> None:
        self._forbid_masked(cohort, lanes)
        users = self._lds_users[address] = self._lds_users.get(address, 0) | lanes.members
        if self._ended_lanes and (ended := users & self._ended_lanes):
            self._forbid_ended(lanes, address, ended)

    def _forbid_masked(self, cohort: Cohort, lanes: Lanes) -> None:
        """A lane that is masked off at a barrier may have returned. If it uses LDS or a barrier later, it had not."""
        if self._masked_at is None:
            return
        missed = self._masked_at[cohort.waves]
        late = (missed != _NONE) & lanes.active
        if late.any():
            forbid_in_waves(late, _skipped(int(missed[late][0])))

    def _forbid_ended(self, lanes: Lanes, address: int, ended: int) -> None:
        """`lanes` reach this instruction after a barrier. The `ended` ones of their workgroups came without it.

        That is no fault if the instruction also leads to the barrier, as in a loop that some waves leave for good.
        """
        wave_size = lanes.rows.wave_size
        groups = set((lanes.waves // self._waves_per_group).tolist())
        while ended:
            wave, lane = divmod((ended & -ended).bit_length() - 1, wave_size)
            own_lanes = (1 << wave_size) - 1 << wave * wave_size
            ended &= ~own_lanes
            if wave // self._waves_per_group in groups:
                barrier = int(self._ended_before[wave])
                if not self._code.may_reach(address, barrier):
                    raise WaveFault(_skipped(barrier), lane=lane, ended_wave=wave)
                self._lds_users[address] &= ~own_lanes
