"""The emulator as a tinygrad device. Its memory is the host's."""

import ctypes
import math
from collections.abc import Sequence
from typing import ClassVar, Final

import numpy as np
from tinygrad.device import Allocator, BufferSpec, Compiled, Program, TinyELF
from tinygrad.helpers import cpu_profile

from lanemask.runtime.dispatch import Extent, Stats
from lanemask.runtime.host import run_on_host
from lanemask.runtime.memory import Bytes
from lanemask.runtime.programs import load_code_object
from lanemask.tinygrad.arguments import MAX_STEPS, Parameters, arguments_of
from lanemask.tinygrad.checking import check
from lanemask.tinygrad.compiler import split
from lanemask.tinygrad.renderer import LanemaskRenderer, renderer_for

_ALIGNMENT: Final = 64

# The GPU that times are modelled on.
_CYCLES_PER_SECOND: Final = 2e9
_SIMDS: Final = 192


class EmulatedDevice(Compiled):
    checks: ClassVar[bool] = False

    def __init__(self, device: str) -> None:
        processor = device.partition(":")[0].lower()
        super().__init__(device, HostAllocator(self), [LanemaskRenderer], EmulatedKernel, arch=processor)

    @property
    def renderer(self) -> LanemaskRenderer:
        return renderer_for(self.device, self.arch)


class HostAllocator(Allocator):
    """A new buffer holds zeros, so that `Tensor.empty` gives the same on every run."""

    def _alloc(self, size: int, options: BufferSpec) -> Bytes:
        if options.external_ptr is not None:
            return np.asarray((ctypes.c_uint8 * size).from_address(options.external_ptr), np.uint8)
        padded = np.zeros(size + _ALIGNMENT, np.uint8)
        return self._offset(padded, size, -padded.ctypes.data % _ALIGNMENT)

    def _offset(self, buffer: Bytes, size: int, offset: int) -> Bytes:
        return buffer[offset : offset + size]

    def _as_buffer(self, buffer: Bytes) -> memoryview:
        return buffer.data

    def _copyin(self, destination: Bytes, source: memoryview) -> None:
        destination.data[: source.nbytes] = source.cast("B")

    def _copyout(self, destination: memoryview, source: Bytes) -> None:
        destination.cast("B")[:] = source.data[: destination.nbytes]


class EmulatedKernel(Program):
    """tinygrad keeps one for each kernel and device, so the code is loaded once. The fields are named as a GPU's."""

    def __init__(self, device: EmulatedDevice, compiled: TinyELF) -> None:
        self.dev = device
        self.name: str = compiled.name
        self.lib: bytes = compiled.lib
        self.signature: Parameters = compiled.signature
        self.profile_key = compiled.profile_key
        self._code = load_code_object(split(self.lib)[0], f"<{device.arch} code>")

    def __call__(
        self,
        *buffers: Bytes,
        global_size: Extent = (1, 1, 1),
        local_size: Extent = (1, 1, 1),
        vals: Sequence[int] = (),
        wait: bool = False,
        timeout: int | None = None,
    ) -> float | None:
        if 0 in global_size:  # a symbolic size can be
            return 0.0 if wait else None
        if EmulatedDevice.checks:
            check(self, buffers, global_size, local_size, vals)
        arguments = arguments_of(self.signature, buffers, vals)
        with cpu_profile(self.name, self.dev.device, profile_key=self.profile_key):
            stats = run_on_host(self._code, self.name, global_size, local_size, arguments, max_steps=MAX_STEPS)
        return self._seconds(stats, global_size, local_size) if wait and stats is not None else None

    def _seconds(self, stats: Stats, grid: Extent, block: Extent) -> float:
        """A launch takes as long as its average wave, or as all the SIMDs need to issue its instructions."""
        wave_size = 64 if self.dev.renderer.is_cdna else 32
        waves = math.prod(grid) * math.ceil(math.prod(block) / wave_size)
        cycles = max((stats.instructions + stats.memory_stalls) / waves, stats.instructions / _SIMDS)
        return cycles / _CYCLES_PER_SECOND
