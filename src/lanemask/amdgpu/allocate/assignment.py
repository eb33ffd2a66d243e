"""Give each web the lowest registers that are free wherever it is live. Nothing moves once it is placed.

Webs that would like a fixed register choose first, then tuples, widest first, then single values in the order that
they start, which for SSA values alone needs no more registers than are ever live at once. If some find no
room, other orders are tried before anything is spilled. O(n log n).
"""

from heapq import heappop, heappush
from typing import Final

from lanemask.amdgpu.allocate.program import NOWHERE, Home, Program, Value, Web
from lanemask.amdgpu.allocate.timeline import FILE_SIZE, Timeline, Track

_RETRIES: Final = 2
_MOST_RETRIED: Final = 16  # failed webs, up to which they get to choose first
_MOST_REORDERED: Final = 64  # and up to which all choose again, the largest first
_NEAR: Final = 16  # points, within which an operation may rise to its partner
_WIDEST: Final = 32  # tuple, so this much urgency puts a web before all that have less
# The merits of a register for a result that may pair.
_QUIET: Final = 2
_OTHER_BANK: Final = 1
_PACKED_SLOTS: Final = 384  # whose gaps are searched
_SLOT_BITS: Final = 28  # of a heap's entry


class Assignment:
    """It stops once more than `patience` webs have found no room."""

    def __init__(self, program: Program, patience: int) -> None:
        self.file: Final = program.file
        self.timeline: Final = Timeline(program)
        self.named = program.named
        self.patience = patience
        self.limit = program.file.allowed.bit_length()
        self.top = program.named.bit_length()  # one past the highest register in use
        self.failed: list[Web] = []
        self.last_paired = 0  # the register of the latest result that could be half of a dual instruction
        for value in program.fixed:
            if value.home == Home.FIXED:
                for segment in value.segments:
                    self.timeline.track(value.location).take(segment)

    def used(self) -> int:
        used = self.named
        for register in self.timeline.touched():
            used |= 1 << register
        return used

    def run(self, webs: list[Web]) -> None:
        """They choose in the order given, apart from those that are urgent or have a hint."""
        hinted = []
        for web in webs:
            web.location = NOWHERE
            if web.has_fixed_partner and not web.urgency:
                hinted.append(web)
        self._choose_all(webs, True)
        hinted.sort(key=_length)
        for web in hinted:
            self._follow_hint(web, Home.FIXED)
        self._choose_all(webs, False)

    def _choose_all(self, webs: list[Web], are_urgent: bool) -> None:
        for web in webs:
            if (web.urgency != 0) == are_urgent and web.location == NOWHERE and not self._choose(web):
                self.failed.append(web)
                if len(self.failed) > self.patience:
                    return

    def _choose(self, web: Web) -> bool:
        if self._follow_hint(web, Home.REGISTER):
            return True
        base = self._best_base(web, True)
        if base == NOWHERE and self.file.costly:
            base = self._best_base(web, False)
        if base == NOWHERE:
            return False
        if web.may_pair and len(web.strands) == 1:
            self.last_paired = base
        self._place(web, base)
        return True

    def _best_base(self, web: Web, must_be_cheap: bool) -> int:
        """A result that may pair looks among the registers in use anyway for one that was free just before, so that
        the operation can move up, and for one in the other bank than the last such result."""
        best = self._next_base(web, 0, self.limit, must_be_cheap)
        if not web.may_pair or len(web.strands) > 1:
            return best
        base, best_merit = best, -1
        while 0 <= base < self.top:
            track = self.timeline.track(base)
            track.seek(web.start)
            merit = _QUIET if track.start <= max(web.start - _NEAR, 0) else 0
            merit |= _OTHER_BANK if (base ^ self.last_paired) & 1 else 0
            if merit == _QUIET | _OTHER_BANK:
                return base
            if merit > best_merit:
                best, best_merit = base, merit
            base = self._next_base(web, base + 1, min(self.top, self.limit), must_be_cheap)
        return best

    def _next_base(self, web: Web, base: int, limit: int, must_be_cheap: bool) -> int:
        width, lead = len(web.strands), web.first_strand
        stride = self.file.alignment(width)
        while True:
            if web.end:
                base = self.timeline.first_free(web.start, base + lead, stride, limit) - lead
            if base + width > limit:
                return NOWHERE
            if self._fits(web, base, must_be_cheap, False):
                return base
            base += stride

    def _fits(self, web: Web, base: int, must_be_cheap: bool, is_requested: bool) -> bool:
        for index, strand in enumerate(web.strands):
            track = self.timeline.track(base + index)
            if not track.is_allowed and not (is_requested and self.file.on_request >> base + index & 1):
                return False
            if (must_be_cheap and track.is_costly) or not track.is_free(strand):
                return False
        return True

    def _follow_hint(self, web: Web, home: int) -> bool:
        width = len(web.strands)
        value: Value | None = web.first
        while value is not None:
            partner = value.partner
            if partner is not None and partner.home == home and (home == Home.FIXED or _is_placed(partner)):
                base = partner.location - value.strand
                is_in_file = 0 <= base <= FILE_SIZE - width and base % self.file.alignment(width) == 0
                if is_in_file and self._fits(web, base, False, home == Home.FIXED and width <= 2):
                    self._place(web, base)
                    return True
            value = value.next_in_web
        return False

    def _place(self, web: Web, base: int) -> None:
        _settle(web, base)
        self.top = max(self.top, base + len(web.strands))
        for index, strand in enumerate(web.strands):
            track = self.timeline.track(base + index)
            track.is_costly = False
            track.is_used = True
            for segment in strand:
                track.take(segment)


def _is_placed(value: Value) -> bool:
    return value.web is not None and value.web.location != NOWHERE


def _settle(web: Web, base: int) -> None:
    web.location = base
    value: Value | None = web.first
    while value is not None:
        value.location = base + value.strand
        value = value.next_in_web


def _area(web: Web) -> int:
    area = 0
    for strand in web.strands:
        for segment in strand:
            area += segment.end - segment.start
    return area


def _length(web: Web) -> int:
    return web.end - web.start


def _turn(web: Web) -> int:
    return web.start - (len(web.strands) + web.urgency << 32)


def _attempt(program: Program, webs: list[Web], patience: int) -> Assignment:
    assignment = Assignment(program, patience)
    assignment.run(webs)
    return assignment


def assign(program: Program, webs: list[Web], lists_failures: bool) -> Assignment:
    """Short tuples can leave a long life no register throughout, so while few webs fail, others go first."""
    patience = len(webs) if lists_failures else _MOST_REORDERED
    in_registers = [web for web in webs if web.first.home != Home.SLOT]
    in_registers.sort(key=_turn)
    assignment = _attempt(program, in_registers, patience)
    if 0 < len(assignment.failed) <= _MOST_REORDERED:
        in_registers.sort(key=_area, reverse=True)
        by_area = _attempt(program, in_registers, 0)
        assignment = assignment if by_area.failed else by_area
    for _ in range(_RETRIES):
        if not 0 < len(assignment.failed) <= _MOST_RETRIED:
            break
        for web in assignment.failed:
            web.urgency += _WIDEST
        in_registers.sort(key=_turn)
        assignment = _attempt(program, in_registers, patience)
    if not assignment.failed and len(in_registers) < len(webs):
        program.slot_count = _assign_slots([web for web in webs if web.first.home == Home.SLOT])
    return assignment


def _assign_slots(webs: list[Web]) -> int:
    """The first slots are shared like registers, in the gaps of a web too. Returns how many it took."""
    webs.sort(key=_turn)
    tracks: list[Track] = []
    overflow = []
    for web in webs:
        slot, strand = 0, web.strands[0]
        while slot < len(tracks) and not tracks[slot].is_free(strand):
            slot += 1
        if slot == _PACKED_SLOTS:
            overflow.append(web)
            continue
        if slot == len(tracks):
            tracks.append(Track())
        _settle(web, slot)
        for segment in strand:
            tracks[slot].take(segment)
    return len(tracks) + _scan_slots(overflow)


def _scan_slots(webs: list[Web]) -> int:
    """A linear scan, whose cost does not grow with the number of slots: a web keeps its slot through its gaps."""
    free: list[int] = []
    taken: list[int] = []  # each slot below the end of its web
    for web in webs:
        while taken and taken[0] >> _SLOT_BITS <= web.start:
            heappush(free, heappop(taken) & (1 << _SLOT_BITS) - 1)
        _settle(web, heappop(free) if free else _PACKED_SLOTS + len(taken))
        heappush(taken, web.end << _SLOT_BITS | web.location)
    return len(free) + len(taken)
