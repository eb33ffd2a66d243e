"""Applies the hazard rules to running waves.

A cohort carries the marks of all its waves. What an instruction makes of a set of marks is worked out once.
"""

from typing import Final, NamedTuple

from lanemask.runtime.amdgpu.hazards import cdna, rdna
from lanemask.runtime.amdgpu.hazards.model import NOTHING, Broken, Hazard, Mark, Op, Units, touched_by
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import WaveFault

HAZARDS: Final = (*cdna.HAZARDS, *rdna.HAZARDS)
_REMEMBERED: Final = 64


class Beginnings(NamedTuple):
    """What depends on an instruction alone, wherever it stands."""

    touched: tuple[Units, Units]
    marks: list[tuple[Hazard, Units]]  # that it leaves


class HazardWatch:
    def __init__(self, machine: Machine) -> None:
        target = machine.target
        self.rules = [
            rule
            for rule in HAZARDS
            if machine.code.has_hazards
            and target.has(rule.feature)
            and (target.wave_size == 64 or not rule.is_wave64_only)
        ]

    def beginnings(self, site: Site) -> Beginnings:
        if not self.rules:
            return Beginnings((NOTHING, NOTHING), [])
        op = Op(site, touched := touched_by(site))
        return Beginnings(touched, [(rule, units) for rule in self.rules for units in rule.begins(op)])

    def transitions(self, site: Site, beginnings: Beginnings) -> "Transitions | None":
        return Transitions(site, beginnings) if self.rules else None


class Transitions(dict[frozenset[Mark], frozenset[Mark]]):
    """The marks after an instruction, by those before it. Looking up some that it completes raises a fault."""

    __slots__ = ("_beginnings", "_op", "_site")

    def __init__(self, site: Site, beginnings: Beginnings) -> None:
        self._site = site
        self._beginnings = beginnings
        self._op: Op | None = None

    def __missing__(self, marks: frozenset[Mark]) -> frozenset[Mark]:
        if len(self) == _REMEMBERED:
            self.clear()
        if not marks and not self._beginnings.marks:
            return self.setdefault(marks, marks)
        op = self._op = self._op or Op(self._site, self._beginnings.touched)
        begun = [Mark(rule, None if rule.is_lasting else op, units) for rule, units in self._beginnings.marks]
        writes = op.writes
        awake = [mark for mark in marks if mark.origin is not None or not writes.isdisjoint(mark.units)]
        after = marks.difference(awake).union(begun, self._advance(awake, op))
        return self.setdefault(marks, marks if after == marks else after)  # the same object is found sooner

    @staticmethod
    def _advance(marks: list[Mark], op: Op) -> list[Mark]:
        advanced: list[Mark] = []
        causes = []
        for mark in marks:
            try:
                if mark.rule.is_lasting or not op.leaves_function:
                    advanced += mark.rule.advances(mark, op)
            except Broken as missing:
                cause = f"hazard '{mark.rule.name}': {missing}"
                if mark.origin is not None:
                    cause += f" after {op.site.machine.code.describe(mark.origin.site.address)}"
                causes.append(cause)
        if causes:
            raise WaveFault(min(causes))
        return advanced
