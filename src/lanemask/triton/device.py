"""The emulator as a Triton driver."""

import time
from collections.abc import Callable, Sequence
from operator import index
from typing import Any, Final
from weakref import WeakKeyDictionary

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from lanemask.amdgpu.target import Subtarget
from lanemask.backends import find_backend
from lanemask.core.errors import Error
from lanemask.ir.target import Options
from lanemask.runtime.dispatch import MAX_BLOCK
from lanemask.triton.launcher import EmulatedKernel
from lanemask.triton.resources import registers_and_spills

# The most that a workgroup can have, in KiB, by NVIDIA's compute capability.
_SHARED_MEMORY: Final = {75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 90: 227}
_LDS: Final = 64
_WARP_SIZE: Final = 32
_WITHOUT_RDNA_2: Final = (3, 9)
# So few that a persistent kernel goes round its loop on a small input, and that its workgroups all run at once.
_MULTIPROCESSORS: Final = 4
_CYCLES_PER_MILLISECOND: Final = 1e6

# By Triton's source, and then by the hash of a compilation: `triton.compile` can be given one source many times.
_kernels: Final[WeakKeyDictionary[object, dict[str, EmulatedKernel]]] = WeakKeyDictionary()


def triton_version() -> tuple[int, ...]:
    return tuple(map(int, triton.__version__.split(".")[:2]))


def gpu_target(processor: str) -> Any:
    if not isinstance(processor, str):
        raise Error(f"a target is the name of a processor, such as 'gfx942' or 'sm_90', not {processor!r}")
    target = find_backend(processor, "", Options()).target
    if isinstance(target, Subtarget):
        if target.generation == 10 and triton_version() >= _WITHOUT_RDNA_2:
            raise Error(f"Triton {triton.__version__} no longer supports {processor}; Triton 3.7 and 3.8 do")
        return GPUTarget("hip", processor, target.wave_size)
    return GPUTarget("cuda", int(processor.removeprefix("sm_").removesuffix("a")), _WARP_SIZE)


def _processor(target: Any) -> str:
    return f"sm_{target.arch}" if target.backend == "cuda" else str(target.arch)


class Event:
    """`triton.testing.do_bench` repeats for a given time, so this must be the wall's: a model's would never end."""

    def __init__(self, enable_timing: bool = False) -> None:
        self._seconds = 0.0

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def synchronize(self) -> None:
        """A launch has ended when it returns."""

    def elapsed_time(self, end: "Event") -> float:
        return 1000 * (end._seconds - self._seconds)


class EmulatedDriver(DriverBase):
    """It is also its own `utils` and device interface. `replaced` is the driver that was active, if there was one."""

    Event = Event

    def __init__(self, target: Any, check: bool, max_steps: int, replaced: Any) -> None:
        self.utils = self
        self._target = target
        self._check = check
        self._max_steps = max_steps
        self._replaced = replaced
        self._cycles = 0

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return self._target

    def get_current_device(self) -> str:
        """Triton keeps targets and kernels by device, so each target is a device that no real one is equal to."""
        return f"lanemask:{self._target.arch}"

    current_device = get_current_device

    def set_current_device(self, device: object) -> None:
        """There is only one."""

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_interface(self) -> "EmulatedDriver":
        return self

    def synchronize(self, device: object = None) -> None:
        """A launch has ended when it returns."""

    def get_device_properties(self, device: object = None) -> dict[str, object]:
        return {
            "arch": self._target.arch,
            "max_shared_mem": 1024 * _SHARED_MEMORY.get(self._target.arch, _LDS),
            "max_num_regs": 1 << 16,
            "max_threads_per_sm": 2 * MAX_BLOCK,
            "multiprocessor_count": _MULTIPROCESSORS,
            "warpSize": self._target.warp_size,
        }

    def map_python_to_cpp_type(self, type: str) -> str:
        raise Error("the emulator has no launcher in C; compile ahead of time without a target")

    def set_printf_fifo_size(self, size: int) -> None:
        """Printing has no limit."""

    def load_binary(self, name: str, binary: bytes, shared: int, device: object) -> tuple[None, bytes, int, int, int]:
        """There is no module: Triton would unload it through whichever driver is active when its kernel dies."""
        return None, binary, *registers_and_spills(binary, name, self._target.backend), MAX_BLOCK

    def unload_module(self, module: object) -> None:
        """So this is another driver's."""
        self._replaced.utils.unload_module(module)

    def launcher_cls(self, source: Any, metadata: Any) -> Callable[..., None]:
        """Triton asks at every launch, because there is no module."""
        compilations = _kernels.setdefault(source, {})
        if metadata.hash not in compilations:
            compilations[metadata.hash] = EmulatedKernel(source, metadata)
        kernel = compilations[metadata.hash]
        if metadata.target != self._target:
            theirs, ours = _processor(metadata.target), _processor(self._target)
            raise Error(f"{metadata.name} was compiled for {theirs}, and the active target is {ours}")

        def launch(x: int, y: int, z: int, stream: object, binary: bytes, packed: object, *rest: Any) -> None:
            description, on_entry, on_exit, *arguments = rest
            if on_entry is not None:
                on_entry(description)
            stats = kernel.launch(binary, (index(x), index(y), index(z)), arguments, self._check, self._max_steps)
            self._cycles += stats.instructions + stats.memory_stalls
            if on_exit is not None:
                on_exit(description)

        return launch

    def get_benchmarker(self) -> Callable[..., float | list[float]]:
        return self._modelled_time

    def _modelled_time(
        self, call: Callable[[], object], quantiles: Sequence[float] | None = None, **_: object
    ) -> float | list[float]:
        """The autotuner's measure. It takes one launch, and ranks configurations alike on every machine."""
        before = self._cycles
        call()
        milliseconds = (self._cycles - before) / _CYCLES_PER_MILLISECOND
        return milliseconds if quantiles is None else [milliseconds] * len(quantiles)

    def get_empty_cache_for_benchmark(self) -> None:
        """Caches are not modelled."""

    def clear_cache(self, cache: None) -> None:
        """Caches are not modelled."""
