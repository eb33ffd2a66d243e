"""Programs loaded for running, and the devices that run them. Each target's executor is imported on first use."""

import math
import re
from dataclasses import dataclass, replace
from typing import Final

from lanemask.core.collector import CollectorPause
from lanemask.core.errors import Error
from lanemask.core.program import Kernel, Program
from lanemask.ir.model import Module
from lanemask.runtime import cuda
from lanemask.runtime.dispatch import Dispatch, Executable, Parameter, Signature, Stats
from lanemask.runtime.faults import BUFFER
from lanemask.runtime.memory import GlobalMemory
from lanemask.runtime.request import POINTER_BYTES, Misfit, Request, check, find_kernel

MAX_EMULATED_WORK_ITEMS: Final = 1 << 26
FLOAT_TYPE_NAMES: Final = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


@dataclass(frozen=True)
class LoadedProgram:
    executable: Executable
    signatures: dict[str, Signature]
    ptx: str | None = None
    binary: bytes = b""  # the code object, if it came from one

    def run(self, request: Request, device: str = "emulator", memory: GlobalMemory | None = None) -> Stats | None:
        """Check the request and run it. Only the emulator counts what happened, and takes an empty `memory`."""
        signature = find_kernel(self.signatures, request.kernel)
        check(request, signature)
        request = replace(request, kernel=signature.name)
        if device == "emulator":
            return self._emulate(request, memory or GlobalMemory())
        if device != "cuda":
            raise Error(f"unknown device {device!r}; there is 'emulator' and 'cuda'")
        if self.ptx is None:
            raise Error("the device 'cuda' runs PTX only, and this is AMDGPU code")
        cuda.run(self.ptx, request)
        return None

    def _emulate(self, request: Request, memory: GlobalMemory) -> Stats:
        work_items = math.prod(request.grid) * math.prod(request.block)
        if work_items > MAX_EMULATED_WORK_ITEMS:
            raise Misfit(f"{work_items} work-items are too many: the emulator runs {MAX_EMULATED_WORK_ITEMS}", "grid")
        addresses = {
            buffer: memory.allocate(
                BUFFER + buffer.name,
                buffer.data,
                writable=buffer.writable,
                anchor=buffer.anchor,
                skew=buffer.skew,
                address=buffer.address,
                allows_overhang=buffer.allows_overhang,
            ).address
            for buffer in request.buffers
        }
        dispatch = Dispatch(
            request.kernel,
            request.grid,
            request.block,
            request.argument_bytes(addresses),
            request.shared_bytes,
            request.max_steps,
            request.perturb,
            request.output,
            request.watcher,
            request.progress,
        )
        with CollectorPause():
            return self.executable.run(dispatch, memory)


def load_ptx(text: str, name: str) -> LoadedProgram:
    from lanemask.runtime.ptx.loader import load

    executable = load(text, name)
    return LoadedProgram(executable, executable.signatures, text)


def load_code_object(data: bytes, name: str) -> LoadedProgram:
    from lanemask.runtime.amdgpu.loader import load

    executable = load(data, name)
    return LoadedProgram(executable, executable.signatures, binary=data)


def load_ir(module: Module) -> LoadedProgram:
    """`module` is verified and has a target. Each run executes it as it is then, and changes nothing in it."""
    from lanemask.runtime.ir.loader import IrExecutable

    executable = IrExecutable(module)
    return LoadedProgram(executable, executable.signatures)


def load_compiled(program: Program, name: str) -> LoadedProgram:
    """The compiler knows the parameters' types, and the kernels' names in the IR, which the code does not tell."""
    loaded = load_ptx(program.text, name) if program.binary is None else load_code_object(program.binary, name)
    signatures = {key: with_types(loaded.signatures[kernel.name], kernel) for key, kernel in program.kernels.items()}
    return replace(loaded, signatures=signatures)


def integer_width(llvm_type: str) -> int | None:
    return int(llvm_type[1:]) if re.fullmatch(r"i\d+", llvm_type) else None


def with_types(signature: Signature, kernel: Kernel) -> Signature:
    arguments = iter(argument for argument in kernel.arguments if argument.size)  # code may omit the empty ones
    parameters = list(signature.parameters)
    for index, parameter in enumerate(parameters):
        if parameter.size:
            argument = next(arguments)
            parameters[index] = replace(with_type(parameter, argument.type), name=argument.name)
    return replace(signature, parameters=tuple(parameters))


def with_type(parameter: Parameter, llvm_type: str) -> Parameter:
    kind = parameter.kind
    if llvm_type in FLOAT_TYPE_NAMES:
        kind = "float"
    elif integer_width(llvm_type):
        kind = "integer"
    elif llvm_type == "ptr addrspace(3)":  # a launch gives it an offset into shared memory
        kind = "opaque"
    elif llvm_type.startswith("ptr") and parameter.size == POINTER_BYTES:
        kind = "pointer"
    return replace(parameter, kind=kind, llvm_type=llvm_type)
