"""What a wave may have outstanding on its wait counters, at one place in a function."""

from __future__ import annotations

from typing import Final

NO_WAIT: Final = 63
# Indices of the counters, by gfx12's names. Before it, stores may share LOADS, and scalar loads share LDS.
LOADS: Final = 0
STORES: Final = 1
LDS: Final = 2
SCALARS: Final = 3
_NO_WRITES: Final[dict[int, int]] = {}


def no_waits() -> list[int]:
    return [NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT]


class Queue:
    """One counter. Accesses are numbered as they issue; those up to `finished` are known to be done."""

    def __init__(self, limit: int) -> None:
        self.limit = limit  # the count that waits for nothing
        self.issued = 0
        self.finished = 0
        self.is_unordered = False
        self.writes = _NO_WRITES  # from a register unit to the access that will write it
        self._lowest = 0  # of those units, and one past the highest
        self._end = 0

    @property
    def may_write(self) -> bool:
        return self._end > 0 and self.finished < self.issued

    def clear(self) -> None:
        self.issued = self.finished = self._end = 0
        self.is_unordered = False
        self.writes = _NO_WRITES

    def _note_write(self, unit: int, access: int) -> None:
        if self.writes is _NO_WRITES:
            self.writes, self._lowest, self._end = {}, unit, unit
        self.writes[unit] = access
        self._lowest, self._end = min(self._lowest, unit), max(self._end, unit + 1)

    def issue(self, units: list[int], is_unordered: bool) -> None:
        self.issued += 1
        self.is_unordered = self.is_unordered or is_unordered
        for unit in units:
            self._note_write(unit, self.issued)

    def count_for(self, first_unit: int, width: int) -> int:
        """What the counter must be down to before these units may be touched."""
        latest = self.finished
        for unit in range(max(first_unit, self._lowest), min(first_unit + width, self._end)):
            latest = max(latest, self.writes.get(unit, latest))
        if latest == self.finished:
            return NO_WAIT
        return 0 if self.is_unordered else min(self.issued - latest, self.limit - 1)

    def wait(self, count: int) -> int:
        """Note a wait, and return it, or NO_WAIT if it would wait for nothing."""
        if count >= self.limit or self.issued - count <= self.finished:
            return NO_WAIT
        if count == 0:
            self.writes, self._end = _NO_WRITES, 0
            self.is_unordered = False
        if not self.is_unordered:
            self.finished = self.issued - count
        return count

    def absorb(self, other: Queue) -> bool:
        """Allow for `other` as well. This queue counts back from 0. Returns whether it changed."""
        if other.finished == other.issued:
            return False
        changed = self.finished == 0 or (other.is_unordered and not self.is_unordered)
        self.is_unordered = self.is_unordered or other.is_unordered
        # Only a wait for 0 asks about accesses that write no register, so a loop of stores need not be counted out.
        self.finished = min(self.finished, -1)
        for unit, number in other.writes.items():
            age = max(number - other.issued, -self.limit)
            if number > other.finished and age > self.writes.get(unit, age - 1):
                self._note_write(unit, age)
                self.finished = min(self.finished, age - 1)
                changed = True
        return changed


class Outstanding:
    def __init__(self, limits: list[int]) -> None:
        self.queues: Final = [Queue(limit) for limit in limits]

    def clear(self) -> None:
        for queue in self.queues:
            queue.clear()

    def absorb(self, other: Outstanding) -> bool:
        changed = False
        for index in range(len(self.queues)):
            changed = self.queues[index].absorb(other.queues[index]) or changed
        return changed
