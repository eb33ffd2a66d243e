"""Runs a machine's waves to their ends.

Each instruction is bound once, into a closure. The cohort at the lowest address runs first, so those that have
branched ahead wait until the others catch up, and then merge with them. A cohort that keeps looping, above all one
that polls memory, is set aside until all the others have had a turn: so a spinning wave lets the lock's holder run.
"""

from typing import Final

import numpy as np

from lanemask.runtime.amdgpu.binding import Binders, Binding, Step
from lanemask.runtime.amdgpu.indexing import INDEXING_SHIFT
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.operands import Site
from lanemask.runtime.amdgpu.reporting import report
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves

_TURN: Final = 4096  # backward branches
_POLL_COST: Final = 256  # of a backward branch that follows a poll


class Executor:
    def __init__(self, machine: Machine, binders: Binders) -> None:
        self._machine = machine
        self._bind = Binding(machine, binders).step
        self._steps: dict[int, Step] = {}
        self._indexed_steps: dict[int, dict[int, Step]] = {}  # by m0, while VGPRs are indexed
        self._ready: dict[int, list[Cohort]] = {}  # by address
        self._set_aside: dict[int, list[Cohort]] = {}
        self._turn_left = _TURN
        self._issued = 0  # no wave has issued more

    def run(self, cohort: Cohort) -> None:
        self._ready[cohort.pc] = [cohort]
        with np.errstate(all="ignore"):
            while self._ready:
                self._advance(self._take_lowest())
                if not self._ready:
                    self._ready, self._set_aside = self._set_aside, {}

    def _take_lowest(self) -> Cohort:
        address = min(self._ready)
        first, *others = self._ready.pop(address)
        if unlike := [other for other in others if other.mode != first.mode]:
            self._ready[address] = unlike
        return (
            first.merge([other for other in others if other.mode == first.mode]) if len(unlike) < len(others) else first
        )

    def _advance(self, cohort: Cohort) -> None:
        """Run up to a branch, or to where another cohort waits."""
        steps, ready, loading = self._steps, self._ready, self._machine.scoreboard.loading.keys()
        issued, clock, address = cohort.issued, cohort.clock, cohort.pc
        before, successors, index = issued.extra, None, cohort.mode >> INDEXING_SHIFT
        if index:
            steps = self._indexed_steps.setdefault(index, {})
        try:
            while successors is None:
                address = cohort.pc
                site, action, units, cost = steps.get(address) or steps.setdefault(address, self._bind(address, index))
                if not loading.isdisjoint(units):
                    self._check_waits(cohort, site)
                issued.extra += cost
                clock.extra += cost
                successors = action(cohort)
                if successors is None:
                    cohort.pc = site.next_address
                    if cohort.pc in ready:
                        successors = [cohort]
            self._issued += issued.extra - before
            self._check_step_limit(cohort)
        except WaveFault as fault:
            raise report(self._machine, fault, cohort, address) from None
        for successor in successors:
            self._schedule(successor, address)

    def _schedule(self, successor: Cohort, address: int) -> None:
        queue = self._ready
        if successor.pc not in self._steps:
            try:
                self._machine.code.fetch(successor.pc)
            except WaveFault as fault:
                raise report(self._machine, fault, successor, address) from None
        if successor.pc <= address:
            self._turn_left -= _POLL_COST if self._machine.polls else 1
            self._machine.polls = 0
            if self._turn_left <= 0:
                self._turn_left, queue = _TURN, self._set_aside
        queue.setdefault(successor.pc, []).append(successor)

    def _check_waits(self, cohort: Cohort, site: Site) -> None:
        self._machine.scoreboard.check(cohort, site.reads, "read")
        self._machine.scoreboard.check(cohort, site.writes, "overwritten", site.behind)

    def _check_step_limit(self, cohort: Cohort) -> None:
        limit = self._machine.dispatch.max_steps
        if self._issued > limit:
            cause = f"the wave has passed the step limit of {limit} instructions"
            forbid_in_waves(cohort.issued.of(cohort.waves)[:, None] > limit, cause)
