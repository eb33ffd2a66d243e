"""What every executor offers: a loaded program, its kernels' signatures, and one run of a kernel."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Final, Literal, Protocol, TextIO

from lanemask.runtime.memory import GlobalMemory
from lanemask.runtime.watcher import Watcher

Extent = tuple[int, int, int]
# An "opaque" parameter is one whose size is all that the program tells.
ParameterKind = Literal["pointer", "integer", "float", "opaque"]

MAX_BLOCK: Final = 1024
MAX_EXTENT: Final = (1 << 31) - 1  # of a grid or a block, in each dimension
DEFAULT_MAX_STEPS: Final = 1_000_000
_LARGE_BATCH: Final = 1 << 14  # work-items; a step of fewer costs little more than one of a single workgroup
DYNAMIC_STACK_BYTES: Final = 16 * 1024

# The model behind `memory_stalls`, in cycles. Every instruction takes one cycle to issue.
FAR_LATENCY: Final = 300  # global, flat and scratch memory
NEAR_LATENCY: Final = 30  # scalar loads and shared memory


@dataclass(frozen=True)
class Parameter:
    name: str
    size: int
    kind: ParameterKind
    llvm_type: str = ""  # known only for a program that was just compiled


@dataclass(frozen=True)
class Signature:
    """What a launch of a kernel must respect. `parameters` leaves out the hidden ones."""

    name: str
    parameters: tuple[Parameter, ...]
    max_block: int = MAX_BLOCK
    required_block: Extent | None = None
    max_shared_bytes: int = 64 * 1024  # what is left for the dynamic part


@dataclass(frozen=True)
class Dispatch:
    """One run of a kernel, already checked against its signature."""

    kernel: str
    grid: Extent  # in workgroups
    block: Extent
    arguments: tuple[bytes, ...]  # one for each parameter, of its size; pointers are addresses in global memory
    shared_bytes: int = 0
    max_steps: int = DEFAULT_MAX_STEPS  # the instructions that any one wave may issue
    perturb: bool = False  # move the results of approximate instructions by their documented error
    output: TextIO | None = None  # where the kernel's `printf` goes
    watcher: Watcher | None = None
    progress: Callable[[int], None] | None = None  # is told how many workgroups have finished

    @property
    def workgroups(self) -> int:
        return math.prod(self.grid)

    @property
    def block_size(self) -> int:
        return math.prod(self.block)

    def steps_together(self, workgroups: int) -> float:
        """After so many, one of a batch's workgroups goes ahead alone, until it ends or polls memory.

        So an endless kernel reaches the step limit at little more than the cost of that workgroup.
        """
        return self.max_steps // 16 if workgroups * self.block_size >= _LARGE_BATCH else math.inf

    def batches(self, size: int) -> Iterator[range]:
        """The numbers of the workgroups, `size` at a time."""
        for first in range(0, self.workgroups, size):
            if self.progress is not None:
                self.progress(first)
            yield range(first, min(first + size, self.workgroups))


@dataclass
class Stats:
    """Sums over all waves."""

    instructions: int = 0
    memory_stalls: int = 0


class Executable(Protocol):
    """A loaded program."""

    @property
    def signatures(self) -> dict[str, Signature]: ...

    def run(self, dispatch: Dispatch, memory: GlobalMemory) -> Stats:
        """Place the program's own data in `memory` and run the kernel to its end, or raise a `Fault`."""
        ...


def coordinates(index: int, extent: Extent) -> Extent:
    """The x, y and z of the `index`th workgroup or work-item; x varies fastest."""
    return index % extent[0], index // extent[0] % extent[1], index // (extent[0] * extent[1])
