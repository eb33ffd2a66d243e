"""Runs all the workgroups of a launch, in batches that fit the host's memory."""

from typing import Final

from lanemask.nvptx.isa.processors import MAX_LOCAL_BYTES, MAX_SHARED_BYTES
from lanemask.runtime.dispatch import Stats
from lanemask.runtime.threads.flow import Code
from lanemask.runtime.threads.scheduler import Scheduler
from lanemask.runtime.threads.state import Batch, Machine

NO_CLUSTERS: Final = "the emulator does not model clusters of several workgroups"
_BATCH_THREADS: Final = 1 << 15
_BATCH_BYTES: Final = 1 << 28
_SHARED_COPIES: Final = 4  # the values, their mask, and the tags of loads and of stores


def broken_limit(machine: Machine) -> str | None:
    """What the kernel needs too much of."""
    needs = ("local", machine.stack_bytes, MAX_LOCAL_BYTES), ("shared", machine.shared_bytes, MAX_SHARED_BYTES)
    for space, size, limit in needs:
        if size > limit:
            return f"{machine.dispatch.kernel} needs {size} bytes of {space} memory, and the limit is {limit}"
    return None


def run_grid(machine: Machine, code: Code) -> Stats:
    dispatch, total = machine.dispatch, Stats()
    register_bytes = sum(max(row.itemsize, 8) for routine in code.routines for row in routine.storage.registers)
    group_bytes = dispatch.block_size * (register_bytes + 2 * machine.stack_bytes)
    group_bytes += _SHARED_COPIES * machine.shared_bytes
    resident = max(1, min(_BATCH_THREADS // dispatch.block_size, _BATCH_BYTES // group_bytes))
    if dispatch.watcher is not None:
        dispatch.watcher.start(machine.processor, machine.warp_size)
    for groups in dispatch.batches(resident):
        stats = Scheduler(Batch(machine, groups), code).run()
        total.instructions += stats.instructions
        total.memory_stalls += stats.memory_stalls
    return total
