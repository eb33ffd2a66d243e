"""Wraps actions and locators so that they report to a watcher. Without one, nothing here runs."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from lanemask.amdgpu.isa.opcodes import Fact, Unit
from lanemask.mir.opcodes import Trait
from lanemask.runtime.amdgpu.code import Code
from lanemask.runtime.amdgpu.site import Action, Site
from lanemask.runtime.amdgpu.spaces import GlobalPart, Part, PrivatePart, SharedPart
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.faults import Place
from lanemask.runtime.watcher import Access, Watcher

_MEMORIES: Final[dict[type[Part], str]] = {GlobalPart: "global", SharedPart: "shared", PrivatePart: "local"}


@dataclass(frozen=True)
class _Locate:
    code: Code
    address: int

    def __call__(self) -> Place:
        return self.code.place(self.address)


def watched(site: Site, action: Action, cost: int, watcher: Watcher) -> Action:
    locate = _Locate(site.machine.code, site.address)
    is_vector = site.opcode.unit & (Unit.VALU | Unit.DS | Unit.VECTOR_MEMORY)

    def run(cohort: Cohort) -> list[Cohort] | None:
        waves = len(cohort.waves)
        watcher.issue(locate, cost * waves, *((waves, cohort.lanes().count) if is_vector else (0, 0)))
        return action(cohort)

    return run


def verb_of(site: Site) -> str:
    if site.opcode.has(Fact.ATOMIC):
        return "atomic"
    return "store" if site.opcode.traits & Trait.STORES and not site.opcode.has(Fact.WRITES_LDS) else "load"


def tell(watcher: Watcher, parts: list[Part], verb: str) -> None:
    """The pieces that a range check makes of a global access are one access. The halves of a pair in LDS are two."""
    pieces: list[Part] = [part for part in parts if isinstance(part, GlobalPart)]
    others: list[list[Part]] = [[part] for part in parts if not isinstance(part, GlobalPart)]
    for group in [pieces, *others] if pieces else others:
        first = group[0]
        waves = np.concatenate([part.lanes.waves[part.which] for part in group])
        lanes = np.concatenate([part.lanes.places[1][part.which] for part in group])
        address = np.concatenate([part.address for part in group])
        waves += first.machine.groups.start * first.machine.waves_per_group
        watcher.access(Access(_MEMORIES[type(first)], verb, waves, lanes, address, first.size))
