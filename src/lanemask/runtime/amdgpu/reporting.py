"""Makes a wave's fault into the report that a user gets."""

from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault
from lanemask.runtime.dispatch import coordinates
from lanemask.runtime.faults import Cause, Facts, Fault, facts_of


def report(machine: Machine, fault: WaveFault, cohort: Cohort, address: int) -> Fault:
    in_batch = int(cohort.waves[fault.row]) if fault.ended_wave is None else fault.ended_wave
    group, wave = divmod(in_batch, machine.waves_per_group)
    cause = fault.cause
    if facts_of(cause).rival:
        cause = _explain_race(machine, cause, group, address)
    elif machine.overhang is not None and "an uninitialised value" in cause:
        cause = f"{cause}; it may come from an earlier load that ran past an end: {machine.overhang}"
    lane = _first_active(cohort, fault.row) if fault.lane is None else fault.lane
    barrier = facts_of(cause).barrier
    return Fault(
        cause,
        kernel=machine.dispatch.kernel,
        place=machine.code.place(address),
        workgroup=coordinates(machine.groups[group], machine.dispatch.grid),
        work_item=coordinates(wave * machine.wave_size + lane, machine.dispatch.block),
        wave=wave,
        lane=fault.lane,
        barrier=None if barrier is None else machine.code.place(barrier),
    )


def _explain_race(machine: Machine, cause: str, group: int, address: int) -> str:
    """A whole wave may go around a barrier, on its way out. A race can show that before the others have passed it."""
    barrier = machine.barriers.awaited(group)
    if barrier is not None and not machine.code.may_reach(address, barrier):
        text = f"a divergent barrier: this wave is live, but never reached it, and has a {cause}"
        return Cause(text, Facts(barrier=barrier, is_skipped=True))
    if machine.late_store >= 0:
        text = f"{cause}; no wait for {machine.code.describe(machine.late_store)} came before the barrier"
        return Cause(text, facts_of(cause))
    return cause


def _first_active(cohort: Cohort, row: int) -> int:
    try:
        return int(cohort.lanes().active[row].argmax())
    except WaveFault:  # `exec` is uninitialised
        return 0
