"""The three memories behind one interface, for the part of an instruction's access that falls in each."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Final, Self

import numpy as np
from numpy.typing import DTypeLike

from lanemask.runtime import overhangs
from lanemask.runtime.amdgpu.lanes import Lanes, in_wave_set
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.operands import Shadowed
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waits import Access
from lanemask.runtime.amdgpu.waves import WaveFault
from lanemask.runtime.faults import LaneFault, first_lane
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import WORD, Update
from lanemask.runtime.regions import Atomic

EVERY_LANE: Final = slice(None)


def load_global(site: Site, address: Array, size: int) -> Shadowed:
    machine, memory = site.machine, site.machine.memory
    try:
        return memory.load(address, size), None
    except LaneFault as fault:
        overhang = fault.cause
    if size == WORD and site.prepares_swap:
        return overhangs.load_guess(memory, address, size)
    machine.overhang = overhang
    return overhangs.load_widened(memory, address, size)


@dataclass
class Part(ABC):
    """Bytes `start` to `start + size` of the data of the active lanes `which`, of which there is at least one.

    As a context, it gives a fault of one of its accesses the wave and lane at fault.
    """

    machine: Machine
    lanes: Lanes
    which: slice | Array
    address: Array
    size: int
    start: int = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, fault: BaseException | None, traceback: object) -> None:
        if isinstance(fault, LaneFault):
            row, lane = (int(places[self.which][fault.index]) for places in self.lanes.places)
            raise WaveFault(fault.cause, row, lane) from fault

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.size)

    @abstractmethod
    def load(self, site: Site) -> Shadowed: ...

    @abstractmethod
    def store(self, data: Array, undefined: Array | None) -> None: ...

    @abstractmethod
    def update(self, dtype: DTypeLike, update: Update, kind: Atomic = Atomic.COMBINES) -> Shadowed: ...


class GlobalPart(Part):
    def load(self, site: Site) -> Shadowed:
        return load_global(site, self.address, self.size)

    def store(self, data: Array, undefined: Array | None) -> None:
        self.machine.memory.store(self.address, data, undefined)

    def update(self, dtype: DTypeLike, update: Update, kind: Atomic = Atomic.COMBINES) -> Shadowed:
        return overhangs.atomic(self.machine.memory, self.address, dtype, update), None


class PrivatePart(Part):
    def load(self, site: Site) -> Shadowed:
        return self.machine.private.load(self.lanes.work_items[self.which], self.address, self.size)

    def store(self, data: Array, undefined: Array | None) -> None:
        self.machine.private.store(self.lanes.work_items[self.which], self.address, data, undefined)

    def update(self, dtype: DTypeLike, update: Update, kind: Atomic = Atomic.COMBINES) -> Shadowed:
        raise LaneFault(0, "the hardware has no atomic operations on scratch memory")


class SharedPart(Part):
    def load(self, site: Site) -> Shadowed:
        self._forbid_incoming()
        is_guess = site.prepares_atomic and site.prepares_swap
        return self.machine.shared.load(
            *self._owners(), self.address, self.size, atomic=site.prepares_atomic, is_guess=is_guess
        )

    def store(self, data: Array, undefined: Array | None) -> None:
        self._forbid_incoming()
        self.machine.shared.store(*self._owners(), self.address, data, undefined)

    def receive(self, access: Access, data: Array, undefined: Array | None) -> None:
        """Store what a load brings. Until a wait covers that load, only later ones of its kind may touch the bytes."""
        self.machine.shared.store(*self._owners(), self.address, data, undefined)
        if self.machine.code.has_waits:
            self.machine.incoming.append((access, self.lanes.waves[self.which], self._words()))

    def update(self, dtype: DTypeLike, update: Update, kind: Atomic = Atomic.COMBINES) -> Shadowed:
        self._forbid_incoming()
        return self.machine.shared.atomic(*self._owners(), self.address, dtype, update, kind)

    def mark_stored(self, waves: int) -> None:
        """Make the store of these waves count as coming after the barrier that they have just passed."""
        chosen = in_wave_set(waves, self.lanes.waves[self.which])
        if chosen.any():
            groups, in_group = self._owners()
            self.machine.shared.mark_stored(groups[chosen], in_group[chosen], self.address[chosen], self.size)

    def _forbid_incoming(self) -> None:
        machine = self.machine
        if not machine.incoming:
            return
        machine.incoming = [entry for entry in machine.incoming if entry[0].waves]
        for access, waves, words in machine.incoming:
            is_early = np.isin(self._words(), words[in_wave_set(access.waves, waves)])
            if is_early.any():
                load = machine.code.describe(access.origin)
                raise LaneFault(first_lane(is_early), f"LDS is used before a wait has covered its load, {load}")

    def _words(self) -> Array:
        """A row for each lane, with a number for each word that it touches."""
        offsets = np.array([*range(0, self.size, 4), self.size - 1])
        words: Array = (self._owners()[0] << 32 | self.address)[:, None] + offsets >> 2
        return words

    def _owners(self) -> tuple[Array, Array]:
        groups, in_group = self.machine.owners(self.lanes)
        return groups[self.which], in_group[self.which]
