"""The values as the spiller walks a block: which of them have a register, and when each is read next.

A value that only passes through a block is not looked at there, so a block costs no more in a full file.
"""

from typing import Final

from lanemask.amdgpu.allocate.program import NOWHERE, Home, Value

_NOT_HERE: Final = 1 << 60  # the distance to a use in another block, less what reloading it there would cost
_CONSTANT_BONUS: Final = 2  # a constant goes as if its next use were further by so many doublings
_MOST_COST: Final = 1 << 32
_TIE_BITS: Final = 24


class Resident:
    def __init__(self, value: Value, cost: int) -> None:
        self.value: Final = value
        self.holder: Value | None = None  # the value or a reload of it, while a register has it
        self.uses = 0  # that are yet to come in the block
        self.next_use = NOWHERE
        self.needed_at = NOWHERE
        self.was_evicted = False
        self.carrier: Value | None = None  # of a phi that nothing has read yet
        self.feeds: Value | None = None  # the carrier that it goes to at the end of the block
        self.is_touched = False  # in this block
        self.is_held = False
        self.place = NOWHERE  # among those that are held
        self.rank = 0
        backing = value.origin.backing
        self.bonus = _CONSTANT_BONUS if backing is not None and backing.home == Home.CONSTANT else 0
        cost = min(cost, _MOST_COST) << _CONSTANT_BONUS - self.bonus
        # Bits are given out backward, so of equal costs the lowest bit has the farthest last use.
        self.rank_when_done = 0 if value.is_carrier else _NOT_HERE - (cost << _TIE_BITS) - max(value.bit, 0)


class Residents:
    def __init__(self, costs: list[int]) -> None:
        self.count = 0  # of those that are held
        self._costs = costs  # of reloading each shared value wherever other blocks read it
        self._known: Final[list[Resident]] = []
        self._touched: list[Resident] = []
        self._held: list[Resident] = []  # oldest first. One that was released stays until the next eviction
        self._later_uses: list[int] = []  # for each read that is yet to come, last first: that value's next one

    def leave(self) -> list[Resident]:
        """End a block. Returns those that it touched, which are no longer held."""
        touched, self._touched = self._touched, []
        for resident in touched:
            self.release(resident)
            resident.is_touched = resident.was_evicted = False
            resident.holder = resident.carrier = resident.feeds = None
            resident.needed_at = NOWHERE
        return touched

    def enter(self, reads: list[list[Value]]) -> None:
        """Begin a block whose steps read these values."""
        for now in range(len(reads) - 1, -1, -1):
            for value in reversed(reads[now]):
                resident = self.of(value)
                self._later_uses.append(resident.next_use)
                resident.next_use = now
                resident.uses += 1

    def of(self, value: Value) -> Resident:
        resident = self.peek(value)
        if not resident.is_touched:
            resident.is_touched = True
            self._touched.append(resident)
        return resident

    def peek(self, value: Value) -> Resident:
        """It keeps what is done to it for the next block."""
        known = self._known
        if 0 <= value.resident < len(known):
            resident = known[value.resident]
            if resident.value is value:
                return resident
        value.resident = len(known)
        resident = Resident(value, 0 if value.bit == NOWHERE else self._costs[value.bit])
        known.append(resident)
        return resident

    def read(self, value: Value) -> Resident:
        """Pass the block's next read, which is of this value."""
        resident = self.of(value)
        resident.next_use = self._later_uses.pop()
        resident.uses -= 1
        return resident

    def hold(self, resident: Resident) -> None:
        if not resident.is_held:
            resident.is_held, resident.place = True, len(self._held)
            self._held.append(resident)
            self.count += 1

    def release(self, resident: Resident) -> None:
        if resident.is_held:
            resident.is_held, resident.place = False, NOWHERE
            self.count -= 1

    def least_needed(self, count: int, now: int) -> list[Resident]:
        """So many of those that may go, or all of them, the farthest use first. Of equals, the older goes."""
        if len(self._held) > self.count + self.count // 4:
            self._forget_released()
        chosen: list[Resident] = []
        farthest: Resident | None = None
        threshold = NOWHERE
        for place, resident in enumerate(self._held):
            if resident.place != place:
                continue
            rank = resident.rank = _rank_of(resident, now)
            if rank > threshold and resident.needed_at != now and resident.value.home == Home.REGISTER:
                if count == 1:  # as it nearly always is, which needs no sorting
                    farthest, threshold = resident, rank
                else:
                    chosen.append(resident)
        if farthest is not None:
            return [farthest]
        chosen.sort(key=_rank, reverse=True)
        return chosen[:count]

    def _forget_released(self) -> None:
        self._held = [resident for place, resident in enumerate(self._held) if resident.place == place]
        for place, resident in enumerate(self._held):
            resident.place = place


def _rank(resident: Resident) -> int:
    return resident.rank


def _rank_of(resident: Resident, now: int) -> int:
    if not resident.uses:
        return resident.rank_when_done
    if resident.uses == 1 and resident.feeds is not None and resident.feeds.home == Home.SLOT:
        return _NOT_HERE  # it will be stored anyway
    return resident.next_use - now << resident.bonus
