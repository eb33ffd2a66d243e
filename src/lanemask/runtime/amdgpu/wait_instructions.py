"""The instructions that wait on counters, and the cache operations that count on them."""

from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Counter
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.waits import unpack_waitcnt, waitcnt_limits
from lanemask.runtime.amdgpu.site import Action, Binder, Site, without_effect
from lanemask.runtime.amdgpu.waits import COUNTERS
from lanemask.runtime.amdgpu.waves import Cohort

_LARGEST_COUNT: Final = 63
_LARGEST_SCALAR_COUNT: Final = 31
# Counters of graphics, waits that only `hazards` heeds, and caches, which are not modelled.
_HINTS: Final = (
    "S_WAITCNT_EXPCNT S_WAIT_EXPCNT S_WAIT_SAMPLECNT S_WAIT_BVHCNT S_WAITCNT_DEPCTR "
    "BUFFER_GL0_INV BUFFER_GL1_INV BUFFER_INV BUFFER_WBL2 BUFFER_WBINVL1 BUFFER_WBINVL1_VOL"
)


def _waiting(site: Site, counts: dict[int, int]) -> Action:
    """A count of all ones waits for nothing."""
    target, scoreboard = site.machine.target, site.machine.scoreboard
    limits = {Counter.LDS: waitcnt_limits(target.generation)[2], Counter.SCALAR: _LARGEST_SCALAR_COUNT}
    masks = {counter: limits.get(counter, _LARGEST_COUNT) for counter in counts}
    waits = [(counter, count & masks[counter]) for counter, count in counts.items() if ~count & masks[counter]]

    def run(cohort: Cohort) -> None:
        for counter, count in waits:
            scoreboard.wait(cohort, counter, count)

    return run


def _bind_idle(site: Site) -> Action:
    return _waiting(site, dict.fromkeys(COUNTERS, 0))


def _bind_packed(site: Site) -> Action:
    target = site.machine.target
    if target.has(Feature.SPLIT_COUNTERS):
        return _bind_idle(site)
    loads, _, lds = unpack_waitcnt(target.generation, site.field("simm16"))
    return _waiting(site, {Counter.LOAD: loads, Counter.LDS: lds})


def _single(counter: int) -> Binder:
    def bind(site: Site) -> Action:
        if "sdst" in site and site["sdst"].register is not registers.NULL:
            raise site.unmodelled("a count in a register")
        return _waiting(site, {counter: site.field("simm16")})

    return bind


def _with_lds(counter: int) -> Binder:
    return lambda site: _waiting(site, {counter: site.field("simm16") >> 8, Counter.LDS: site.field("simm16")})


def _counted(counter: int) -> Binder:
    def bind(site: Site) -> Action:
        def run(cohort: Cohort) -> None:
            site.machine.scoreboard.issue(cohort, counter, 0)

        return run

    return bind


WAITS: Final[dict[str, Binder]] = {
    "S_WAITCNT": _bind_packed,
    "S_WAIT_IDLE": _bind_idle,
    **dict.fromkeys(("S_WAITCNT_VMCNT", "S_WAIT_LOADCNT"), _single(Counter.LOAD)),
    **dict.fromkeys(("S_WAITCNT_VSCNT", "S_WAIT_STORECNT"), _single(Counter.STORE)),
    **dict.fromkeys(("S_WAITCNT_LGKMCNT", "S_WAIT_DSCNT"), _single(Counter.LDS)),
    "S_WAIT_KMCNT": _single(Counter.SCALAR),
    "S_WAIT_LOADCNT_DSCNT": _with_lds(Counter.LOAD),
    "S_WAIT_STORECNT_DSCNT": _with_lds(Counter.STORE),
    "GLOBAL_INV": _counted(Counter.LOAD),
    **dict.fromkeys(("GLOBAL_WB", "GLOBAL_WBINV"), _counted(Counter.STORE)),
    **dict.fromkeys(_HINTS.split(), without_effect),
}
