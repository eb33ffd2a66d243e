"""Finds the earlier access of a race.

Shared memory remembers only which waves have touched a byte, since more would slow every launch. So the launch runs
again, on copies of its buffers, with a watcher on that byte.
"""

import math
from dataclasses import replace

import numpy as np

from lanemask.core.errors import Error
from lanemask.runtime.dispatch import coordinates
from lanemask.runtime.faults import Fault, Note
from lanemask.runtime.programs import LoadedProgram
from lanemask.runtime.request import Request
from lanemask.runtime.watcher import Access, Locate


class _Rivals:
    """Keeps the last access that could be the one that `race` complains of."""

    def __init__(self, request: Request, race: Fault) -> None:
        self.last: tuple[Locate, int] | None = None  # with its work-item
        self._request = request
        self._race = race

    def start(self, processor: str, wave_size: int) -> None:
        (x, y, z), (width, height, _) = self._race.workgroup, self._request.grid
        count = -(-math.prod(self._request.block) // wave_size)
        self._wave_size, self._wave_count, self._first_wave = wave_size, count, (x + width * (y + height * z)) * count

    def issue(self, locate: Locate, instructions: int, waves: int, lanes: int) -> None:
        self._locate = locate

    def access(self, access: Access) -> None:
        if access.memory != "shared" or (access.verb == "load") != ("load" in self._race.facts.rival):
            return
        wave, past_start = access.wave - self._first_wave, (self._race.offset or 0) - access.address.astype(np.intp)
        is_rival = (wave >= 0) & (wave < self._wave_count) & (wave != self._race.wave)
        for row in np.flatnonzero(is_rival & (past_start >= 0) & (past_start < access.size))[:1]:
            self.last = self._locate, int(wave[row] * self._wave_size + access.lane[row])


def other_access(program: LoadedProgram, request: Request, race: Fault) -> Note | None:
    """None if what the kernel has stored so far makes the second run go another way."""
    rivals = _Rivals(request, race)
    try:
        program.run(replace(request.on_copies(), output=None, watcher=rivals))
    except Error as again:
        if again.message == race.message and rivals.last is not None:
            locate, work_item = rivals.last
            return Note.at(
                locate(), f"the {race.facts.rival} is here, by work-item {coordinates(work_item, request.block)}"
            )
    return None
