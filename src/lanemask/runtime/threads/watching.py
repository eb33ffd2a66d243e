"""Tells a watcher what a batch's threads do."""

import numpy as np

from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Indices
from lanemask.runtime.watcher import Access, Locate, Watcher


class Watch:
    """`warp` and `lane` place each of the batch's threads in the whole launch."""

    def __init__(self, watcher: Watcher, warp: Indices, lane: Indices) -> None:
        self._watcher = watcher
        self._warp = warp
        self._lane = lane
        self._locate: Locate | None = None
        self._space: str | None = None

    def issue(self, locate: Locate | None, space: str | None, warps: int, threads: int) -> None:
        """A step without a place, in a function that the emulator supplies, counts as the call."""
        self._locate, self._space = locate or self._locate, space
        if self._locate is not None:
            self._watcher.issue(self._locate, warps, warps, threads)

    def access(self, memory: str, verb: str, threads: Indices, address: Array, size: int) -> None:
        if self._space not in ("param", "const"):  # a GPU has these in registers or in its constant cache
            address = np.broadcast_to(address, len(threads))
            self._watcher.access(Access(memory, verb, self._warp[threads], self._lane[threads], address, size))
