"""Accesses to "global", "shared", "local" or "generic" memory. A generic access is split among the others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

import numpy as np

from lanemask.runtime import overhangs
from lanemask.runtime.faults import LaneFault, first_lane, forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW, Bytes, Indices, Update, as_rows
from lanemask.runtime.regions import Atomic
from lanemask.runtime.threads.in_flight import READING, WRITING
from lanemask.runtime.threads.state import Lanes

WINDOWS: Final = {"shared": SHARED_WINDOW, "local": PRIVATE_WINDOW}
_WINDOW_BYTES: Final = 1 << 32


@dataclass(slots=True)
class _Part:
    """The threads of an access that go to one memory: "global", "shared" or "local"."""

    memory: str
    positions: slice | Indices
    threads: Indices
    address: Array


def lies_in(address: Array, memory: str) -> Array:
    """Whether each generic address points into that memory."""
    if memory == "global":
        return ~(lies_in(address, "shared") | lies_in(address, "local"))
    return np.asarray(address - WINDOWS[memory] < _WINDOW_BYTES)


def require_aligned(address: Array, alignment: int, what: str) -> None:
    if np.count_nonzero(address & alignment - 1):
        lane = first_lane(address & alignment - 1)
        raise LaneFault(lane, f"the address {int(address[lane]):#x} is not aligned {what} {alignment} bytes")


def load(
    lanes: Lanes,
    space: str,
    address: Array,
    size: int,
    is_atomic: bool,
    load_global: overhangs.Loader = overhangs.load_exactly,
) -> tuple[Bytes, Bytes | None]:
    batch, data = lanes.batch, np.empty((lanes.count, size), np.uint8)
    masks: list[tuple[slice | Indices, Bytes]] = []

    def access(part: _Part) -> None:
        undefined = None
        if part.memory == "global" and not is_atomic:
            batch.machine.memory.note_access(part.threads, part.address, size, False)
        if part.memory == "global":
            data[part.positions], undefined = load_global(batch.machine.memory, part.address, size)
        elif part.memory == "local":
            data[part.positions], undefined = batch.private.load(part.threads, part.address, size)
        else:
            is_guess = load_global is overhangs.load_guess
            data[part.positions], undefined = batch.in_flight.load(
                part.threads, part.address, size, is_atomic, is_guess
            )
        if undefined is not None:
            masks.append((part.positions, undefined))

    _each_part(lanes, space, "load", address, size, access)
    return data, _joined(masks, data.shape)


def _joined(masks: list[tuple[slice | Indices, Bytes]], shape: tuple[int, ...]) -> Bytes | None:
    if not masks:
        return None
    undefined = np.zeros(shape, np.uint8)
    for positions, mask in masks:
        undefined[positions] = mask
    return undefined


def store(lanes: Lanes, space: str, address: Array, data: Bytes, undefined: Bytes | None, is_atomic: bool) -> None:
    batch = lanes.batch

    def access(part: _Part) -> None:
        rows, mask = data[part.positions], None if undefined is None else undefined[part.positions]
        if part.memory == "global":
            batch.machine.memory.store(part.address, rows, mask)
            if not is_atomic:
                batch.machine.memory.note_access(part.threads, part.address, data.shape[1], True)
        elif part.memory == "local":
            batch.private.store(part.threads, part.address, rows, mask)
        else:
            batch.in_flight.store(part.threads, part.address, rows, mask, is_atomic)

    _each_part(lanes, space, "store", address, data.shape[1], access)


def atomic(
    lanes: Lanes,
    space: str,
    address: Array,
    dtype: np.dtype[np.generic],
    update_in: Callable[[str], Update],
    kind: Atomic,
) -> tuple[Bytes, Bytes | None]:
    """Gives what each thread found. `update_in` gives the update for a memory, for they differ on denormals."""
    batch, found = lanes.batch, np.empty(lanes.count, dtype)
    masks: list[tuple[slice | Indices, Bytes]] = []

    def access(part: _Part) -> None:
        positions, update = np.arange(lanes.count)[part.positions], update_in(part.memory)

        def update_part(old: Array, among: Indices) -> Array:
            return update(old, positions[among])

        if part.memory == "local":
            data, undefined = batch.private.load(part.threads, part.address, dtype.itemsize)
            forbid(None if kind is Atomic.REPLACES else undefined, "atomic update of uninitialised private memory")
            found[positions] = old = data.view(dtype)[:, 0]
            batch.private.store(part.threads, part.address, as_rows(np.asarray(update(old, positions), dtype)))
        elif part.memory == "global":
            found[positions], undefined = overhangs.atomic(batch.machine.memory, part.address, dtype, update_part), None
        else:
            group, warp = batch.group[part.threads], batch.warp_in_group[part.threads]
            found[positions], undefined = batch.shared.atomic(group, warp, part.address, dtype, update_part, kind)
            batch.in_flight.forbid_conflict(part.threads, part.address, dtype.itemsize, WRITING | READING)
        if undefined is not None:
            masks.append((positions, undefined))

    _each_part(lanes, space, "atomic", address, dtype.itemsize, access)
    return as_rows(found), _joined(masks, (lanes.count, dtype.itemsize))


def _each_part(lanes: Lanes, space: str, verb: str, address: Array, size: int, access: Callable[[_Part], None]) -> None:
    watch = lanes.batch.watch
    for part in _split(lanes, space, address):
        if watch is not None and (part.memory != "shared" or verb == "atomic"):  # `in_flight` tells of the others
            watch.access(part.memory, verb, part.threads, part.address, size)
        try:
            if part.memory == "local":
                _check_stack(lanes, part, size)
            access(part)
        except LaneFault as fault:
            raise LaneFault(int(np.arange(lanes.count)[part.positions][fault.index]), fault.cause) from None


def _split(lanes: Lanes, space: str, address: Array) -> list[_Part]:
    if space != "generic" or address.max() < min(SHARED_WINDOW, PRIVATE_WINDOW):
        return [_Part("global" if space == "generic" else space, slice(None), lanes.threads, address)]
    parts = []
    for memory in ("global", "shared", "local"):
        if len(positions := np.flatnonzero(lies_in(address, memory))):
            offset = address[positions] - WINDOWS.get(memory, 0)
            parts.append(_Part(memory, positions, lanes.threads[positions], offset))
    return parts


def _check_stack(lanes: Lanes, part: _Part, size: int) -> None:
    top = lanes.batch.stack_top[part.threads]
    if np.count_nonzero(outside := part.address > top - size):
        lane = first_lane(outside)
        offset = part.address.view(np.int64)[lane]
        raise LaneFault(lane, f"{size}-byte access at offset {offset} is outside the {top[lane]} bytes of local memory")


def grow_stack(lanes: Lanes, size: Array | int, alignment: int) -> Array:
    """Take `size` uninitialised bytes from each thread's stack, and return where they start."""
    batch = lanes.batch
    start = -(-batch.stack_top[lanes.index] // alignment) * alignment
    if np.count_nonzero(overflows := size > batch.private.size - start):
        raise LaneFault(first_lane(overflows), f"the stack overflows its {batch.private.size} bytes")
    sizes = np.broadcast_to(size, lanes.count).astype(np.intp)
    batch.stack_top[lanes.index] = start + sizes
    for length, part in lanes.partition(sizes):
        if length:
            batch.private.forget(part.threads, batch.stack_top[part.index] - length, length)
    return start


def shrink_stack(lanes: Lanes, top: Array) -> None:
    is_foreign = (top > lanes.batch.stack_top[lanes.index]) | (top < lanes.frame.base[lanes.index])
    forbid(is_foreign, "this value did not come from a stacksave that is still valid")
    lanes.batch.stack_top[lanes.index] = top
