"""Gather values into webs, so that moves between them cost nothing.

Operands that are tuples, and tied operands, force their values together. Then the two sides of each move, innermost
loops first, join if one web fits inside the other and their strands never hold different bits at one point. The
shorter strand is always merged into the longer, so the cost is O(n log n).
"""

from lanemask.amdgpu.allocate.program import Home, Move, Program, Segment, Site, Value, Web
from lanemask.amdgpu.allocate.timeline import first_ending_after


def web_of(value: Value) -> Web:
    web = value.web
    if web is None:
        web = value.web = Web(value, [value.segments])
        value.strand = 0
    return web


def _bind(site: Site) -> None:
    """Put the siblings of a tuple's values side by side."""
    first = site.values[0]
    siblings = first.siblings
    if first.web is None and siblings is not None:
        web = Web(siblings[0], [sibling.segments for sibling in siblings])
        web.size = len(siblings)
        for sibling in siblings:
            sibling.web = web
            sibling.strand = sibling.index
            if sibling is not web.first:
                web.last.next_in_web = sibling
                web.last = sibling


def _interfere(first: list[Segment], second: list[Segment]) -> bool:
    short, long = (first, second) if len(first) < len(second) else (second, first)
    for segment in short:
        index = first_ending_after(long, segment.start)
        while index < len(long) and long[index].start < segment.end:
            if long[index].origin is not segment.origin:
                return True
            index += 1
    return False


def _merged(first: list[Segment], second: list[Segment]) -> list[Segment]:
    short, long = (first, second) if len(first) < len(second) else (second, first)
    for segment in short:
        index = first_ending_after(long, segment.start)
        while index < len(long) and long[index].start < segment.end:
            segment.cover(long.pop(index))
        long.insert(index, segment)
    return long


def _join(program: Program, first: Value, second: Value) -> bool:
    """Make two values share a register, if they can."""
    outer, inner = web_of(first), web_of(second)
    shift = first.strand - second.strand
    if outer is inner:
        return shift == 0
    excess = len(outer.strands) - len(inner.strands)
    if excess < 0 or (excess == 0 and outer.size < inner.size):
        outer, inner, shift = inner, outer, -shift
    width = len(inner.strands)
    if shift < 0 or shift + width > len(outer.strands) or shift % program.file.alignment(width):
        return False
    for index in range(width):
        if _interfere(outer.strands[shift + index], inner.strands[index]):
            return False
    for index in range(width):
        outer.strands[shift + index] = _merged(outer.strands[shift + index], inner.strands[index])
    value: Value | None = inner.first
    while value is not None:
        value.web = outer
        value.strand += shift
        value = value.next_in_web
    outer.last.next_in_web = inner.first
    outer.last = inner.last
    outer.size += inner.size
    return True


def _coalesce_move(program: Program, move: Move) -> None:
    """Two sides that stay apart may still meet in one register by a hint."""
    target, source = move.target, move.source
    if target.home == source.home and target.home != Home.FIXED and _join(program, target, source):
        return
    if target.home <= Home.FIXED and source.home <= Home.FIXED:
        if target.partner is None or source.home == Home.FIXED:
            target.partner = source
        if source.partner is None or target.home == Home.FIXED:
            source.partner = target


def coalesce(program: Program) -> list[Web]:
    """The webs of all values that need a register or a slot. It uses up the values' own segments."""
    for value in program.values:
        value.web = value.next_in_web = None
    by_depth: dict[int, list[Move]] = {}
    for region in program.regions:
        moves = by_depth.setdefault(region.depth, [])
        for step in region.steps:
            if step.is_copy:
                moves.extend(step.moves)
                continue
            for site in step.writes:
                if len(site.values) > 1:
                    _bind(site)
            for site in step.reads:
                if len(site.values) > 1:
                    _bind(site)
                if site.tied is not None:
                    _join(program, site.values[0], site.tied.values[0])
    for depth in sorted(by_depth, reverse=True):
        for move in by_depth[depth]:
            _coalesce_move(program, move)
    webs = []
    for value in program.values:
        if value.home != Home.FIXED and (value.segments or value.web is not None):
            web = web_of(value)
            web.may_pair = web.may_pair or value.may_pair
            if value.partner is not None and value.partner.home == Home.FIXED:
                web.has_fixed_partner = True
            if web.first is value:
                _measure(web)
                webs.append(web)
    return webs


def _measure(web: Web) -> None:
    for index, strand in enumerate(web.strands):
        if strand:
            if not web.end or strand[0].start < web.start:
                web.start, web.first_strand = strand[0].start, index
            web.end = max(web.end, strand[-1].end)
