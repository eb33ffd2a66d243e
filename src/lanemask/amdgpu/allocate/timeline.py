"""When each register of a file is taken."""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.allocate.program import NOTHING, Program, Segment

FILE_SIZE: Final = 256
_FOREVER: Final = 1 << 60
_CHEAP_SHIFT: Final = 64  # segments that an insertion may move


def first_ending_after(strand: list[Segment], point: int) -> int:
    """An index into segments that are in order and apart."""
    low, high = 0, len(strand)
    if not high or strand[high - 1].end <= point:
        return high
    while low < high:
        middle = low + high >> 1
        if strand[middle].end > point:
            high = middle
        else:
            low = middle + 1
    return low


class Track:
    """One register. Questions mostly come in the program's order, so it remembers the stretch of the latest one."""

    def __init__(self) -> None:
        self.segments: Final[list[Segment]] = []
        self.start = 0  # of that stretch, which is either a segment or the gap before one
        self.end = _FOREVER
        self.is_gap = True
        self.index = 0  # of that segment
        self.calls: Final[list[Track]] = []  # those that destroy it, in one track for each set of clobbers
        self.is_used = False
        self.is_allowed = False
        self.is_costly = False  # taking it would make the prologue save it

    def seek(self, point: int) -> None:
        if self.start <= point < self.end:
            return
        segments = self.segments
        index = self.index = first_ending_after(segments, point)
        self.start, self.end, self.is_gap = 0, _FOREVER, True
        if index < len(segments):
            segment = segments[index]
            if segment.start <= point:
                self.start, self.end, self.is_gap = segment.start, segment.end, False
                return
            self.end = segment.start
        if index:
            self.start = segments[index - 1].end

    def is_free(self, strand: list[Segment]) -> bool:
        for segment in strand:
            self.seek(segment.start)
            if not self.is_gap or self.end < segment.end:
                return False
        for calls in self.calls:
            if not calls.is_free(strand):
                return False
        return True

    def take(self, segment: Segment) -> None:
        """It may overlap what is taken, as when one instruction names a fixed register twice."""
        self.seek(segment.start)
        segments, index = self.segments, self.index
        if not self.is_gap or self.end < segment.end:
            segment = Segment(segment.start, segment.end, segment.origin)
            while index < len(segments) and segments[index].start < segment.end:
                segment.cover(segments.pop(index))
        if index == len(segments):
            segments.append(segment)
        elif 0 < index < len(segments) - _CHEAP_SHIFT and segments[index - 1].end == segment.start:
            # As between thousands of calls, whose registers were taken first. The earlier segment is its value's.
            segment = segments[index - 1] = Segment(segments[index - 1].start, segment.end, NOTHING)
            self.index -= 1
        else:
            segments.insert(index, segment)
        self.start, self.end, self.is_gap = segment.start, segment.end, False


_UNTOUCHED: Final = Track()


class Timeline:
    def __init__(self, program: Program) -> None:
        self._file: Final = program.file
        self._named = program.named
        self._tracks: Final = [_UNTOUCHED] * FILE_SIZE
        self._calls = _calls_by_clobbers(program) if program.clobbered else {}

    def track(self, register: int) -> Track:
        track = self._tracks[register]
        if track is _UNTOUCHED:
            track = self._tracks[register] = Track()
            track.is_allowed = self._file.allowed >> register & 1 != 0
            track.is_costly = self._file.costly >> register & 1 != 0 and not self._named >> register & 1
            for clobbers, calls in self._calls.items():
                if clobbers >> register & 1:
                    track.calls.append(calls)
        return track

    def first_free(self, point: int, register: int, stride: int, limit: int) -> int:
        """Of `register` and those that follow it by `stride`; at least `limit` if none below that is."""
        tracks = self._tracks
        while register < limit:
            track = tracks[register]
            track.seek(point)
            if track.is_gap:
                break
            register += stride
        return register

    def touched(self) -> list[int]:
        """The registers that a web or the code has taken."""
        return [register for register, track in enumerate(self._tracks) if track.is_used or track.segments]


def _calls_by_clobbers(program: Program) -> dict[int, Track]:
    calls: dict[int, Track] = {}
    for region in program.regions:
        for index, step in enumerate(region.steps):
            if step.clobbers:
                if step.clobbers not in calls:
                    calls[step.clobbers] = Track()
                point = region.start + 2 * index + 1
                calls[step.clobbers].take(Segment(point, point + 1, NOTHING))
    return calls
