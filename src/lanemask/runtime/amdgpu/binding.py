"""Makes an instruction into a step that can be executed.

In a small kernel this costs more than executing it. So what depends only on the instruction is kept for the whole
process, since a check or a fuzzer meets most instructions again and again.
"""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Final, NamedTuple

from lanemask.amdgpu.isa.opcodes import GcnOpcode
from lanemask.runtime.amdgpu.alu import bind_arithmetic
from lanemask.runtime.amdgpu.barrier_instructions import BARRIERS
from lanemask.runtime.amdgpu.control import CONTROL
from lanemask.runtime.amdgpu.cross_lane import CROSS_LANE
from lanemask.runtime.amdgpu.hardware_registers import HARDWARE_REGISTERS
from lanemask.runtime.amdgpu.hazards.watch import Beginnings, HazardWatch, Transitions
from lanemask.runtime.amdgpu.indexing import INDEXING, apply_index
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.matrix import bind_matrix
from lanemask.runtime.amdgpu.narrow import NARROW
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.transfers import bind_transfer
from lanemask.runtime.amdgpu.wait_instructions import WAITS
from lanemask.runtime.amdgpu.watching import watched

Binders = Mapping[str, Binder]  # by `GcnOpcode.base`, for all but arithmetic and memory

BINDERS: Final = CONTROL | HARDWARE_REGISTERS | BARRIERS | WAITS | INDEXING | CROSS_LANE | NARROW
_FREE_HINTS: Final = ("S_CLAUSE", "S_DELAY_ALU")
_MOST_KEPT: Final = 1 << 14


class Step:
    __slots__ = ("action", "cost", "following", "hazards", "next_address", "site", "units")

    def __init__(self, site: Site, action: Action, units: set[int], cost: int, hazards: Transitions | None) -> None:
        self.site = site
        self.action = action
        self.units = units
        self.cost = cost
        self.hazards = hazards
        self.next_address = site.next_address
        self.following: Step | None = None  # once it is bound


class _Kept(NamedTuple):
    arithmetic: Action | None  # other actions hold their machine, and are bound anew
    reads: set[int]
    writes: set[int]
    hazards: Beginnings
    cost: int


@cache
def _kept_for(*settings: Hashable) -> dict[Hashable, _Kept]:
    return {}


def _cost(site: Site) -> int:
    if site.opcode.base == "S_NOP":
        return 1 + (site.instruction.operands[0].value & 15)
    if site.opcode.base == "MOVES":
        return len(site.instruction.operands) // 2
    return int(site.opcode.base not in _FREE_HINTS)


class Binding:
    def __init__(self, machine: Machine, binders: Binders) -> None:
        self._machine = machine
        self._binders = binders
        self._hazards = HazardWatch(machine)
        self._kept = _kept_for(
            machine.target.generation, machine.wave_size, machine.dispatch.perturb, *self._hazards.rules
        )

    def step(self, address: int, index: int) -> Step:
        """`index` is m0 while VGPRs are indexed, and else 0."""
        machine = self._machine
        instruction, next_address = machine.code.fetch(address)
        assert isinstance(instruction.opcode, GcnOpcode)
        site = Site(instruction, instruction.opcode, address, next_address, machine)
        if index:
            apply_index(site, index)
        identity = machine.code.identity(site.instruction)
        kept = self._kept.get(identity)
        if kept is not None and kept.arithmetic is not None:
            action, site.reads, site.writes = kept.arithmetic, kept.reads, kept.writes
        else:
            action, is_arithmetic = self._bind(site)
            kept = kept or self._keep(identity, site, action if is_arithmetic else None)
        units = site.reads | site.writes
        machine.require_declared(units)
        if machine.dispatch.watcher is not None:
            action = watched(site, action, kept.cost, machine.dispatch.watcher)
        return Step(site, action, units, kept.cost, self._hazards.transitions(site, kept.hazards))

    def _bind(self, site: Site) -> tuple[Action, bool]:
        binder = self._binders.get(site.opcode.base)
        if action := binder(site) if binder else bind_transfer(site) or bind_matrix(site):
            return action, False
        if action := bind_arithmetic(site):
            return action, True
        raise site.unmodelled()

    def _keep(self, identity: Hashable, site: Site, arithmetic: Action | None) -> _Kept:
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        kept = self._kept[identity] = _Kept(
            arithmetic, site.reads, site.writes, self._hazards.beginnings(site), _cost(site)
        )
        return kept
