"""Code objects, linked and relocatable: through the loader, the decoder, and what describes a fault's place."""

import contextlib

from mutations import compiled

from lanemask.core.errors import Location
from lanemask.runtime.amdgpu.code import MachineCode
from lanemask.runtime.amdgpu.loader import load
from lanemask.runtime.amdgpu.waves import WaveFault

EVERYDAY = 300
INSTRUCTIONS = 16


def seeds():
    files = []
    for processor in compiled.AMD:
        backend, module = compiled.lowered(compiled.small_kernel(processor, processor == "gfx1100"), processor)
        files += [backend.emit_relocatable(module), backend.emit(module).binary]
    return files


def read(data):
    program = load(data, "k.o")
    for kernel in program.kernels.values():
        code, address = MachineCode(program.image, kernel.target, Location("k.o")), kernel.entry
        with contextlib.suppress(WaveFault):
            for _ in range(INSTRUCTIONS):
                address, fetched = code.fetch(address)[1], address
                code.describe(fetched)
        if b".debug_line" in data:
            code.locate(address)
