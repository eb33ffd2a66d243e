"""Numbers a program's points, and turns its live sets into the segments over which each value is live."""

from typing import Final

from lanemask.amdgpu.allocate.live_sets import NOTHING_LIVE, LiveSet
from lanemask.amdgpu.allocate.program import Home, Program, Region, Step

_CROWD: Final = 320  # values, well over what any file holds


def is_overcrowded(program: Program) -> bool:
    """Whether so many values are live into some block that there is no point in looking for their registers."""
    return len(program.shared) > _CROWD and any(region.live_in.count() > _CROWD for region in program.regions)


def make_segments(program: Program) -> None:
    """Needs fresh liveness."""
    for value in program.inputs:
        value.add_segment(0, 1, value)
    bridged = _slots_live_later(program)
    point = 0
    live = NOTHING_LIVE
    for region in program.regions:
        entering, leaving = region.live_in, region.live_out
        if bridged:
            entering = entering.union(live.intersection(bridged[region.number]))
            leaving = leaving.union(entering.intersection(bridged[region.number + 1]))
        if live is not entering:
            for bit in live.without(entering):
                program.shared[bit].segments[-1].end = point
            for bit in entering.without(live):
                value = program.shared[bit]
                value.add_segment(point, point + 1, value.origin)
        region.start = point
        region.end = point + 2 * len(region.steps)
        for step in region.steps:
            _extend_segments(step, point, region)
            point += 2
        live = leaving
    for bit in live.without(NOTHING_LIVE):
        program.shared[bit].segments[-1].end = point


def _slots_live_later(program: Program) -> list[LiveSet]:
    """For each region, the slots that are live into it or into a later one; no list unless there is a crowd of them.

    They then count as live through their gaps, or each early exit would cut every one of them in two.
    """
    bits = [value.bit for value in program.shared if value.home == Home.SLOT]
    if len(bits) <= _CROWD:
        return []
    slots, later = NOTHING_LIVE.changed([], bits), [NOTHING_LIVE]
    for region in reversed(program.regions):
        later.append(later[-1].union(region.live_in.intersection(slots)))
    later.reverse()
    return later


def _extend_segments(step: Step, point: int, region: Region) -> None:
    for move in step.moves:
        source, target = move.source, move.target
        if source.is_carrier and not (source.segments and source.segments[-1].start == point):
            source.add_segment(point, point + 1, source)
        elif source.home <= Home.SLOT:
            source.segments[-1].end = point + 1
        if target.is_carrier:
            target.add_segment(point + 1, region.end, source.origin)
        else:
            target.add_segment(point + 1, point + 2, target.origin)
    for site in step.reads:
        for value in site.values:
            if value.home != Home.UNDEFINED:
                value.segments[-1].end = point + 1
            elif any(write.is_early for write in step.writes):
                value.add_segment(point, point + 1, value)
    for site in step.writes:
        for value in site.values:
            value.add_segment(point if site.is_early else point + 1, point + 2, value)
