"""An IR module as an `Executable`."""

import math
from typing import Final

import numpy as np

from lanemask.amdgpu.target import Subtarget
from lanemask.ir.constants import Constant
from lanemask.ir.model import Argument, Function, Module
from lanemask.nvptx.isa.processors import MAX_SHARED_BYTES
from lanemask.runtime.dispatch import MAX_BLOCK, Dispatch, Extent, Parameter, Signature, Stats
from lanemask.runtime.ir.image import Image
from lanemask.runtime.ir.routines import bind_reachable
from lanemask.runtime.memory import GlobalMemory
from lanemask.runtime.programs import with_type
from lanemask.runtime.threads.grid import NO_CLUSTERS, broken_limit, run_grid
from lanemask.runtime.threads.state import UNINITIALISED, Machine
from lanemask.runtime.watcher import PTX

_UNDEFINED: Final = f"poison or {UNINITIALISED}"


class IrExecutable:
    def __init__(self, module: Module) -> None:
        self._kernels = {kernel.name: kernel for kernel in _kernels(module)}
        self.signatures = {name: _signature(kernel) for name, kernel in self._kernels.items()}

    def run(self, dispatch: Dispatch, memory: GlobalMemory) -> Stats:
        kernel = self._kernels[dispatch.kernel]
        if math.prod(_numbers(kernel, "nvvm.cluster_dim")) > 1:
            raise kernel.error(NO_CLUSTERS)
        with np.errstate(all="ignore"):
            image = Image(kernel, dispatch, memory)
            code = bind_reachable(image)
            shared_bytes = image.static_shared_bytes + dispatch.shared_bytes
            is_lockstep = image.subtarget is not None
            processor = PTX if image.subtarget is None else image.subtarget.processor
            machine = Machine(
                dispatch, memory, shared_bytes, code.stack_bytes, image.wave_size, is_lockstep, _UNDEFINED, processor
            )
            if message := broken_limit(machine):
                raise image.kernel.error(message)
            return run_grid(machine, code)


def _kernels(module: Module) -> list[Function]:
    """Older NVVM modules name theirs in metadata, as `!{ptr @k, !"kernel", i32 1}`."""
    annotated = [
        node.operands[0]
        for node in module.named_metadata.get("nvvm.annotations", [])
        for key, value in zip(node.operands[1::2], node.operands[2::2], strict=False)
        if key == "kernel" and isinstance(value, Constant) and value.bits
    ]
    return [function for function in module.definitions() if function.is_kernel or function in annotated]


def _signature(kernel: Function) -> Signature:
    target = kernel.module.target
    most = _numbers(kernel, "amdgpu-flat-work-group-size")[1:] or _numbers(kernel, "nvvm.maxntid") or [MAX_BLOCK]
    return Signature(
        kernel.name,
        tuple(_parameter(argument) for argument in kernel.arguments),
        min(math.prod(most), MAX_BLOCK),
        _required_block(kernel),
        target.lds_limit if isinstance(target, Subtarget) else MAX_SHARED_BYTES,
    )


def _numbers(kernel: Function, attribute: str) -> list[int]:
    words = kernel.attributes.strings.get(attribute, "").split(",")
    return [int(word) for word in words if word.strip().isdecimal()]


def _required_block(kernel: Function) -> Extent | None:
    sizes = _numbers(kernel, "nvvm.reqntid")
    if node := kernel.metadata.get("reqd_work_group_size"):
        sizes = [size.bits for size in node.operands if isinstance(size, Constant)]
    x, y, z = [*sizes, 1, 1, 1][:3]
    return (x, y, z) if sizes else None


def _parameter(argument: Argument) -> Parameter:
    module = argument.function.module
    in_memory = "byref" if isinstance(module.target, Subtarget) else "byval"
    type = argument.attributes.types.get(in_memory, argument.type)
    return with_type(Parameter(argument.name, module.layout.size(type), "opaque"), type.text)
