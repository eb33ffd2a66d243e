"""Which counters a memory instruction counts on, and for how long."""

from collections.abc import Callable

from lanemask.amdgpu.isa.opcodes import Counter, Unit
from lanemask.amdgpu.isa.processors import Feature
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waits import COUNTERS, Access
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.dispatch import FAR_LATENCY, NEAR_LATENCY


def issuer(site: Site) -> Callable[[Cohort], Access]:
    """Makes the instruction count on its counters, and gives the last of those accesses."""
    opcode, scoreboard = site.opcode, site.machine.scoreboard
    counters = [counter for counter in COUNTERS if opcode.counters & counter]
    units = tuple(site.defined(site.instruction.operands[0])) if opcode.def_count else ()
    latency = FAR_LATENCY if opcode.unit & Unit.VECTOR_MEMORY else NEAR_LATENCY
    target = site.machine.target
    if counters == [Counter.LDS] or (counters == [Counter.LOAD] and not target.has(Feature.SPLIT_COUNTERS)):
        site.behind = counters[0]
    is_ordered = opcode.unit != Unit.FLAT or target.has(Feature.STORE_COUNTER)

    def issue(cohort: Cohort) -> Access:
        for counter in counters:
            access = scoreboard.issue(cohort, counter, latency, units)
            access.is_ordered &= is_ordered
        return access

    return issue
