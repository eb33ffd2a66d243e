"""Runs a machine's waves to their ends.

Each instruction is bound once, into a closure. The cohort at the lowest address runs first, so those that have
branched ahead wait until the others catch up, and then merge with them. A cohort that keeps looping, above all one
that polls memory, is set aside until all the others have had a turn: so a spinning wave lets the lock's holder run.
"""

import math
from typing import Final

import numpy as np

from lanemask.runtime.amdgpu.binding import Binders, Binding, Step
from lanemask.runtime.amdgpu.indexing import INDEXING_SHIFT
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.reporting import report
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves

_TURN: Final = 4096  # backward branches
_POLL_COST: Final = 256  # of a backward branch that follows a poll


class Executor:
    def __init__(self, machine: Machine, binders: Binders) -> None:
        self.machine = machine
        self._bind = Binding(machine, binders).step
        self._steps: dict[int, Step] = {}
        self._indexed_steps: dict[int, dict[int, Step]] = {}  # by m0, while VGPRs are indexed
        self._reset()

    def _reset(self) -> None:
        self._ready: dict[int, list[Cohort]] = {}  # by address
        self._set_aside: dict[int, list[Cohort]] = {}
        self._turn_left = _TURN
        self._issued = 0  # no wave has issued more
        self._leads_from = self.machine.dispatch.steps_together(len(self.machine.groups))
        self._leader: int | None = None  # the workgroup that goes ahead
        self._held: list[Cohort] = []

    def run(self, cohort: Cohort) -> None:
        """The machine may then start another batch, which finds the instructions bound."""
        self._reset()
        self._ready[cohort.pc] = [cohort]
        with np.errstate(all="ignore"):
            while self._ready:
                if self._issued > self._leads_from:
                    self._advance_leader(self._take_lowest())
                else:
                    self._advance(self._take_lowest())
                if not self._ready:
                    self._ready, self._set_aside = self._set_aside, {}
                if self._held and not self._ready:
                    self._release_followers()

    def _advance_leader(self, cohort: Cohort) -> None:
        per_group = self.machine.waves_per_group
        first, last = cohort.waves.item(0) // per_group, cohort.waves.item(-1) // per_group
        if self._leader is None:
            self._leader, self.machine.polls = first, 0
        if first == last == self._leader:
            self._advance(cohort)
            return
        for leads, part in cohort.split(cohort.waves[:, None] // per_group == self._leader):
            (self._ready.setdefault(part.pc, []) if leads else self._held).append(part)

    def _release_followers(self) -> None:
        for cohort in self._held:
            self._ready.setdefault(cohort.pc, []).append(cohort)
        self._held, self._leads_from = [], math.inf

    def _take_lowest(self) -> Cohort:
        address = min(self._ready)
        first, *others = self._ready.pop(address)
        if not others:
            return first
        if unlike := [other for other in others if other.mode != first.mode]:
            self._ready[address] = unlike
        alike = [other for other in others if other.mode == first.mode]
        return first.merge(alike) if alike else first

    def _advance(self, cohort: Cohort) -> None:
        """Run up to a branch, or to where another cohort waits."""
        ready, loading = self._ready, self.machine.scoreboard.loading.keys()
        issued, clock, address = cohort.issued, cohort.clock, cohort.pc
        before, index = issued.extra, cohort.mode >> INDEXING_SHIFT
        try:
            step = self._step_at(address, index)
            while True:
                if loading and not loading.isdisjoint(step.units):
                    self._check_waits(cohort, step.site)
                if step.hazards is not None:
                    cohort.hazards = step.hazards[cohort.hazards]
                issued.extra += step.cost
                clock.extra += step.cost
                if (successors := step.action(cohort)) is not None:
                    break
                cohort.pc = step.next_address
                if cohort.pc in ready:
                    successors = [cohort]
                    break
                address = cohort.pc
                if step.following is None:
                    step.following = self._step_at(address, index)
                step = step.following
            self._issued += issued.extra - before
            self._check_step_limit(cohort)
        except WaveFault as fault:
            raise report(self.machine, fault, cohort, address) from None
        for successor in successors:
            self._schedule(successor, address)

    def _step_at(self, address: int, index: int) -> Step:
        steps = self._indexed_steps.setdefault(index, {}) if index else self._steps
        return steps.get(address) or steps.setdefault(address, self._bind(address, index))

    def _schedule(self, successor: Cohort, address: int) -> None:
        queue = self._ready
        if successor.pc not in self._steps:
            try:
                self.machine.code.fetch(successor.pc)
            except WaveFault as fault:
                raise report(self.machine, fault, successor, address) from None
        if successor.pc <= address:
            if self._held and self.machine.polls:
                self._release_followers()
            self._turn_left -= _POLL_COST if self.machine.polls else 1
            self.machine.polls = 0
            if self._turn_left <= 0:
                self._turn_left, queue = _TURN, self._set_aside
        queue.setdefault(successor.pc, []).append(successor)

    def _check_waits(self, cohort: Cohort, site: Site) -> None:
        self.machine.scoreboard.check(cohort, site.reads, "read")
        self.machine.scoreboard.check(cohort, site.writes, "overwritten", site.behind)

    def _check_step_limit(self, cohort: Cohort) -> None:
        limit = self.machine.dispatch.max_steps
        if self._issued > limit:
            cause = f"the wave has passed the step limit of {limit} instructions"
            forbid_in_waves(cohort.issued.of(cohort.waves)[:, None] > limit, cause)
