"""Barriers, whole and split, and the end of a wave, which may complete one too."""

from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Counter
from lanemask.runtime.amdgpu.barriers import LateStore
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.floats import Array

_WORKGROUP_BARRIER: Final = 0xFFFF  # -1 in 16 bits


def _unfinished_stores(machine: Machine, waves: int) -> list[LateStore]:
    accesses = machine.scoreboard.outstanding(Counter.LDS) + machine.scoreboard.outstanding(Counter.LOAD)
    return [
        LateStore(access.origin, access.waves & waves, mark)
        for access in accesses
        if access.waves & waves
        for mark in access.lds_stores
    ]


def _release(machine: Machine, groups: Array, cohorts: list[Cohort]) -> list[Cohort]:
    """A store that its wave has not waited for may land after the barrier, where other waves race with it."""
    if len(groups):
        machine.shared.barrier(groups)
        machine.late_store = -1
        waves = sum(cohort.members for cohort in cohorts)
        for store in machine.barriers.take_straddling(waves) + _unfinished_stores(machine, waves):
            store.mark(store.waves)
            machine.late_store = store.origin
    return cohorts


def _require_workgroup_barrier(site: Site) -> None:
    if site.instruction.operands[0].value & 0xFFFF != _WORKGROUP_BARRIER:
        raise site.unmodelled("a barrier other than the workgroup's")


def _bind_barrier(site: Site) -> Action:
    """At the second half of a split barrier a wave waits until the others are there too, which is one legal order."""
    machine, is_split = site.machine, site.opcode.base != "S_BARRIER"
    if is_split:
        _require_workgroup_barrier(site)

    def run(cohort: Cohort) -> list[Cohort]:
        if is_split:
            machine.barriers.stop_signalling(cohort)
        cohort.pc = site.next_address
        return _release(machine, *machine.barriers.arrive(cohort, site.address))

    return run


def _bind_signal(site: Site) -> Action:
    _require_workgroup_barrier(site)
    machine = site.machine
    write = site.writer(registers.SCC.use()) if "ISFIRST" in site.opcode.base else None

    def run(cohort: Cohort) -> None:
        is_first = machine.barriers.signal(cohort)
        for store in _unfinished_stores(machine, cohort.members):
            machine.barriers.straddle(store)
        if write is not None:
            write(cohort, WHOLE_WAVE, is_first.astype(np.uint32)[:, None], None)

    return run


def _bind_end(site: Site) -> Action:
    machine = site.machine

    def run(cohort: Cohort) -> list[Cohort]:
        cohort.lanes()
        machine.retire(cohort)
        return _release(machine, *machine.barriers.leave(cohort))

    return run


BARRIERS: Final[dict[str, Binder]] = {
    **dict.fromkeys(("S_BARRIER", "S_BARRIER_WAIT"), _bind_barrier),
    **dict.fromkeys(("S_BARRIER_SIGNAL_IMM", "S_BARRIER_SIGNAL_ISFIRST_IMM"), _bind_signal),
    "S_ENDPGM": _bind_end,
}
