"""What the waves of a batch of workgroups share: memories, wait counters and barriers."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

import numpy as np

from lanemask.amdgpu.isa.registers import FIRST_AGPR, FIRST_VGPR, SGPR_COUNT, UNIT_COUNT
from lanemask.amdgpu.target import Subtarget
from lanemask.ir.layout import align_up
from lanemask.runtime.amdgpu.attendance import Attendance
from lanemask.runtime.amdgpu.barriers import Barriers
from lanemask.runtime.amdgpu.code import Code
from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.layers import ALL_BITS
from lanemask.runtime.amdgpu.waits import Access, Scoreboard
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves, unit_name
from lanemask.runtime.dispatch import Dispatch, Stats
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import GlobalMemory
from lanemask.runtime.regions import PrivateMemory, SharedMemory

# Where scratch descriptors point. No allocation is there, and most waves' offsets from it carry into the high word.
SCRATCH_BASE: Final = (1 << 36) - 256


@dataclass(frozen=True)
class Resources:
    """What a kernel has declared, and may use."""

    vgprs: int
    sgprs: int
    lds: int  # bytes for each workgroup, without those that a launch adds
    scratch: int  # bytes for each lane
    agprs: int = 0


class Machine:
    """Bound instructions hold on to it, and to its scoreboard, from one batch to the next."""

    def __init__(self, target: Subtarget, code: Code, resources: Resources) -> None:
        self.target = target
        self.code = code
        self.resources = resources
        self.wave_size = target.wave_size
        self.scoreboard = Scoreboard(target, code)
        self._files = {  # the units of each register file that are declared, and its end
            "SGPRs": (range(max(resources.sgprs, 0)), SGPR_COUNT),
            "VGPRs": (range(FIRST_VGPR, FIRST_VGPR + max(resources.vgprs, 0)), FIRST_AGPR),
            "AGPRs": (range(FIRST_AGPR, FIRST_AGPR + resources.agprs), UNIT_COUNT),
        }
        self._undeclared = set[int]().union(*[range(declared.stop, end) for declared, end in self._files.values()])

    def start(self, dispatch: Dispatch, groups: range, memory: GlobalMemory, stats: Stats) -> None:
        self.dispatch = dispatch
        self.groups = groups
        self.waves_per_group = -(-dispatch.block_size // self.wave_size)
        self.wave_count = len(groups) * self.waves_per_group
        in_group = np.arange(self.waves_per_group * self.wave_size).reshape(-1, self.wave_size)
        self.local_ids = np.tile(in_group, (len(groups), 1))  # by wave and lane, with x varying fastest
        self.work_items = self.local_ids < dispatch.block_size
        self.memory = memory
        self.shared = SharedMemory(len(groups), self.resources.lds + dispatch.shared_bytes)
        self.private = PrivateMemory(self.local_ids.size, self.resources.scratch)
        self.attendance = Attendance(self.code, self.work_items, self.waves_per_group)
        self.barriers = Barriers(self.attendance, len(groups), self.waves_per_group)
        self.stats = stats
        self._last_owners: tuple[Lanes, Array, Array] | None = None
        self.polls = 0  # accesses that could be a spin lock's
        self.incoming: list[tuple[Access, Array, Array]] = []  # loads to LDS, with their lanes' waves and words
        self.late_store = -1  # the address of an LDS store that was still outstanding at the last barrier
        self.overhang: str | None = None  # the last load that found garbage past an allocation's end
        self.scoreboard.reset()

    def stop(self) -> None:
        """Let go of the launch's memory."""
        del self.dispatch, self.memory, self.shared, self.private, self.barriers, self.incoming
        del self.attendance, self.local_ids, self.work_items, self._last_owners

    def scratch_offsets(self, waves: Array) -> Array:
        """Where each wave's scratch starts, from SCRATCH_BASE. Its lanes' words are interleaved there."""
        return waves * (align_up(self.private.size, 4) * self.wave_size)

    def owners(self, lanes: Lanes) -> tuple[Array, Array]:
        """Each lane's workgroup, and its wave in that."""
        if self._last_owners is None or self._last_owners[0] is not lanes:
            groups = lanes.waves // self.waves_per_group
            self._last_owners = lanes, groups, lanes.waves - groups * self.waves_per_group
        return self._last_owners[1:]

    def past_own_scratch(self, cohort: Cohort, address: Array) -> Array:
        offset: Array = address.astype(np.int64) - SCRATCH_BASE - self.scratch_offsets(cohort.waves)[:, None]
        return offset

    def lane_offset(self, wave_offset: Array, lanes: Lanes) -> Array:
        """An offset in a wave's interleaved scratch, as one in each lane's own bytes."""
        is_wrong = wave_offset & ~(ALL_BITS - (4 * self.wave_size - 1))
        if np.count_nonzero(is_wrong):
            cause = "the scratch base and offset do not point at a row of this wave's scratch"
            forbid_in_waves(is_wrong * lanes.active.any(axis=1, keepdims=True), cause)
        return (wave_offset // self.wave_size).astype(np.uint32)

    def require_declared(self, units: Collection[int]) -> None:
        if self._undeclared.isdisjoint(units):
            return
        unit = min(self._undeclared.intersection(units))
        kind, declared = next((kind, declared) for kind, (declared, end) in self._files.items() if unit < end)
        raise WaveFault(f"{unit_name(unit)} is beyond the {len(declared)} {kind} that the kernel declares")

    def retire(self, cohort: Cohort) -> None:
        issued = int(cohort.issued.of(cohort.waves).sum())
        self.stats.instructions += issued
        self.stats.memory_stalls += int(cohort.clock.of(cohort.waves).sum()) - issued
        self.scoreboard.forget(cohort)
