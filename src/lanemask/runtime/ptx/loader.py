"""A PTX module as an `Executable`."""

import math

import numpy as np

from lanemask.core.collector import CollectorPause
from lanemask.nvptx.isa.processors import MAX_SHARED_BYTES
from lanemask.runtime.dispatch import MAX_BLOCK, Dispatch, Parameter, ParameterKind, Signature, Stats
from lanemask.runtime.memory import PROGRAM_DATA, GlobalMemory
from lanemask.runtime.ptx.image import Image
from lanemask.runtime.ptx.reader import read_module
from lanemask.runtime.ptx.routines import decode_reachable
from lanemask.runtime.ptx.syntax import Function, Module, Variable
from lanemask.runtime.threads.flow import Code
from lanemask.runtime.threads.grid import NO_CLUSTERS, broken_limit, run_grid
from lanemask.runtime.threads.state import Machine


class PtxExecutable:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._decoded: dict[Function, tuple[Image, Code]] = {}
        self.signatures = {name: _signature(kernel) for name, kernel in module.kernels.items()}

    def run(self, dispatch: Dispatch, memory: GlobalMemory) -> Stats:
        kernel = self._module.kernels[dispatch.kernel]
        if math.prod(kernel.directives.get(".reqnctapercluster", [])) > 1:
            raise self._module.source.error(kernel.position, NO_CLUSTERS)
        with np.errstate(all="ignore"):
            if kernel not in self._decoded:
                image = Image(self._module, kernel, GlobalMemory(PROGRAM_DATA))
                self._decoded[kernel] = image, decode_reachable(image)
            image, code = self._decoded[kernel]
            image.place(dispatch.arguments, memory)
            machine = Machine(dispatch, memory, image.static_shared_bytes + dispatch.shared_bytes, code.stack_bytes)
            if message := broken_limit(machine):
                raise self._module.source.error(kernel.position, message)
            return run_grid(machine, code)


def load(text: str, name: str) -> PtxExecutable:
    with CollectorPause():
        return PtxExecutable(read_module(text, name))


def _signature(kernel: Function) -> Signature:
    parameters = tuple(Parameter(variable.name, variable.size, _kind(variable)) for variable in kernel.parameters)
    most = min(math.prod(kernel.directives.get(".maxntid", [MAX_BLOCK])), MAX_BLOCK)
    x, y, z = [*kernel.directives.get(".reqntid", []), 1, 1, 1][:3]
    required = (x, y, z) if ".reqntid" in kernel.directives else None
    return Signature(kernel.name, parameters, most, required, MAX_SHARED_BYTES)


def _kind(parameter: Variable) -> ParameterKind:
    """A pointer need not be marked as one, so an integer of its size may be either."""
    if parameter.is_pointer:
        return "pointer"
    if parameter.is_array or parameter.type.name[0] == "b":
        return "opaque"
    if parameter.type.is_float:
        return "float"
    return "opaque" if parameter.size == 8 else "integer"
