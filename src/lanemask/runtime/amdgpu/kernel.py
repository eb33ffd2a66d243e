"""What a kernel asks of a launch, the memory and registers with which it starts, and its run."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from lanemask.amdgpu.target import Subtarget
from lanemask.core.errors import Error
from lanemask.runtime.amdgpu import hsa
from lanemask.runtime.amdgpu.binding import Binders
from lanemask.runtime.amdgpu.code import Code
from lanemask.runtime.amdgpu.executor import Executor
from lanemask.runtime.amdgpu.layers import RegisterFile, Value
from lanemask.runtime.amdgpu.machine import SCRATCH_BASE, Machine, Resources
from lanemask.runtime.amdgpu.operations.model import DX10_CLAMP_SHIFT, IEEE_SHIFT
from lanemask.runtime.amdgpu.startup import Inputs, Runs, inputs_of, unasked
from lanemask.runtime.amdgpu.waves import Cohort, Tally
from lanemask.runtime.dispatch import Dispatch, Extent, Parameter, Signature, Stats
from lanemask.runtime.memory import GlobalMemory

# Workgroups run in batches, as they would on a GPU that holds only so much at once.
_BATCH_WAVES: Final = 1024
_BATCH_SCRATCH: Final = 1 << 28
_LARGEST_KERNARG: Final = 1 << 20
_LARGEST_SCRATCH: Final = 1 << 18


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str
    offset: int
    size: int

    @property
    def is_hidden(self) -> bool:
        return self.kind.startswith("hidden_")


@dataclass(frozen=True)
class Declaration:
    name: str
    arguments: list[Argument]
    kernarg_size: int
    resources: Resources
    max_block: int
    required_block: Extent | None
    mode: int


class Kernel(ABC):
    def __init__(self, target: Subtarget, entry: int, declaration: Declaration) -> None:
        self.target = target
        self.entry = entry
        self.name = declaration.name
        self._declaration = declaration
        self._idle: dict[bool, Executor] = {}  # with the instructions that earlier launches bound, by `perturb`
        self._check_sizes()
        self.signature = Signature(
            self.name,
            tuple(
                Parameter(argument.name, argument.size, "pointer" if argument.kind == "global_buffer" else "opaque")
                for argument in declaration.arguments
                if not argument.is_hidden
            ),
            declaration.max_block,
            declaration.required_block,
            target.lds_limit - declaration.resources.lds,
        )

    @abstractmethod
    def preloads(self, machine: Machine, inputs: Inputs) -> Runs:
        """What the kernel has asked for."""

    def run(self, code: Code, binders: Binders, dispatch: Dispatch, memory: GlobalMemory) -> Stats:
        static, stats, wave_size = self._declaration.resources, Stats(), self.target.wave_size
        resources = replace(static, lds=static.lds + dispatch.shared_bytes)
        kernarg = self._kernarg(dispatch, memory)
        pointers = self._place_inputs(dispatch, kernarg, resources, memory)
        waves = min(_BATCH_WAVES, _BATCH_SCRATCH // max(resources.scratch * wave_size, 1))
        batch = max(waves // -(-dispatch.block_size // wave_size), 1)
        if dispatch.watcher is not None:
            dispatch.watcher.start(self.target.processor, wave_size)
        is_shareable = code.outlasts_launch and dispatch.watcher is None  # a watcher is bound into the instructions
        executor = self._idle.pop(dispatch.perturb, None) if is_shareable else None
        machine = Machine(self.target, code, static) if executor is None else executor.machine
        for groups in dispatch.batches(batch):
            machine.start(dispatch, groups, memory, stats)
            executor = executor or Executor(machine, binders)
            executor.run(self._start(machine, inputs_of(machine, pointers, kernarg)))
            machine.stop()
        if is_shareable and executor is not None:
            self._idle[dispatch.perturb] = executor
        return stats

    def _place_inputs(
        self, dispatch: Dispatch, arguments: bytes, resources: Resources, memory: GlobalMemory
    ) -> dict[str, int]:
        """Allocate what the user SGPRs point at, and give their values by name."""

        kernarg = hsa.place(memory, "the kernel's arguments", arguments)
        packet = hsa.dispatch_packet(dispatch, kernarg, resources.scratch, resources.lds)
        return {
            "dispatch_ptr": hsa.place(memory, "the dispatch packet", packet),
            "queue_ptr": hsa.place(memory, "the queue", hsa.QUEUE),
            "kernarg_segment_ptr": kernarg,
            "dispatch_id": 0,
            "flat_scratch_init": SCRATCH_BASE,
        }

    def _start(self, machine: Machine, inputs: Inputs) -> Cohort:
        """All the machine's waves, about to run the first instruction."""
        zeros, mode = np.zeros(machine.wave_count, np.intp), self._declaration.mode
        if self.target.generation >= 12:  # it has neither bit, and behaves so
            mode = mode & ~(1 << IEEE_SHIFT) | 1 << DX10_CLAMP_SHIFT
        file = RegisterFile(machine.wave_count, machine.wave_size)
        cohort = Cohort(file, file.everything, self.entry, mode, issued=Tally(zeros), clock=Tally(zeros))
        for first, values in self.preloads(machine, inputs) + unasked(machine):
            for unit, bits in enumerate(values, first):
                cohort.put(unit, Value(bits.astype(np.uint32)))
        return cohort

    def _check_sizes(self) -> None:
        resources, kernarg_size = self._declaration.resources, self._declaration.kernarg_size
        for what, size, limit in (
            ("arguments", kernarg_size, _LARGEST_KERNARG),
            ("LDS", resources.lds, self.target.lds_limit),
            ("scratch", resources.scratch, _LARGEST_SCRATCH),
        ):
            if not 0 <= size <= limit:
                raise Error(f"{self.name} declares {size} bytes of {what}, and the limit is {limit}")
        if any(not 0 <= a.offset <= a.offset + a.size <= kernarg_size for a in self._declaration.arguments):
            raise Error(f"an argument of {self.name} lies outside its kernarg segment of {kernarg_size} bytes")

    def _kernarg(self, dispatch: Dispatch, memory: GlobalMemory) -> bytes:
        kinds = [argument.kind for argument in self._declaration.arguments]
        hidden = hsa.hidden_arguments(dispatch, memory, hsa.HOSTCALL_BUFFER in kinds)
        segment = bytearray(hsa.kernarg_room(self._declaration.kernarg_size))
        explicit = iter(dispatch.arguments)
        for argument in self._declaration.arguments:
            value = hidden.get(argument.kind, 0) % (1 << 8 * argument.size)
            data = value.to_bytes(argument.size, "little") if argument.is_hidden else next(explicit)
            segment[argument.offset : argument.offset + argument.size] = data
        return bytes(segment)
