"""Binds arithmetic instructions: finds the operation, and the operands that are its sources and results."""

from functools import cache
from typing import Final

import numpy as np

from lanemask.amdgpu.isa import dual, registers
from lanemask.amdgpu.isa.opcodes import GcnOpcode, Unit
from lanemask.mir.model import Operand
from lanemask.runtime.amdgpu.circuit import Circuit
from lanemask.runtime.amdgpu.compute import computation
from lanemask.runtime.amdgpu.dpp import dpp_of
from lanemask.runtime.amdgpu.operands import Reader, Writer, converted, part_reader
from lanemask.runtime.amdgpu.operations.dots import DOT_OPERATIONS
from lanemask.runtime.amdgpu.operations.floating import FLOAT_OPERATIONS
from lanemask.runtime.amdgpu.operations.integer import INTEGER_OPERATIONS
from lanemask.runtime.amdgpu.operations.model import Operation, Port
from lanemask.runtime.amdgpu.operations.scalar import SCALAR_OPERATIONS
from lanemask.runtime.amdgpu.packed import IRREGULAR, bind_packed
from lanemask.runtime.amdgpu.site import Action, Site
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault
from lanemask.runtime.amdgpu.wiring import flag_writer, modified, result_writer, sized_reader, source_reader, widening

OPERATIONS: Final = SCALAR_OPERATIONS | INTEGER_OPERATIONS | FLOAT_OPERATIONS | DOT_OPERATIONS
# Parts of a name that do not change the operation.
_SYNONYMS: Final = {"V_PK_": "V_", "V_S_": "V_", "V_CMPX_": "V_CMP_", "_NC_": "_", "_NUM_": "_"}
_BOOL: Final = np.dtype(bool)


@cache
def find_operation(base: str) -> Operation | None:
    for part, plain in _SYNONYMS.items():
        base = base.replace(part, plain)
    return OPERATIONS.get(base)


def bind_arithmetic(site: Site) -> Action | None:
    """The action holds nothing of the site but what its instruction says, so other sites and runs may share it."""
    base = site.opcode.base
    if site.opcode.components:
        return _bind_dual(site)
    if base in IRREGULAR:
        return IRREGULAR[base](site)
    operation = find_operation(base)
    if operation is None:
        return None
    if site.opcode.unit == Unit.SALU:
        return _bind_scalar(site, operation)
    if base.startswith("V_PK_"):
        return bind_packed(site, operation)
    circuit, writers = _wire_vector(site, operation)
    return circuit.action(writers, is_scalar=base.startswith("V_S_"))


def _bind_scalar(site: Site, operation: Operation) -> Action:
    """A result of 16 bits clears the other half."""
    explicit = iter(site.instruction.operands[site.opcode.def_count :])

    def implicit(port: Port) -> Operand:
        if port.place == "exec":
            return (registers.EXEC if port.size == 64 else registers.EXEC_LO).use()
        return registers.SCC.use() if port.is_flag else site["sdst"]

    def reader(port: Port) -> Reader:
        if site.opcode.base == "S_CVT_HI_F32_F16":
            return part_reader(site.reader(next(explicit)), 16, 16, 16)
        read = sized_reader(site, implicit(port) if port.place else next(explicit), port)
        return converted(read, _BOOL) if port.is_flag else read

    def writer(port: Port) -> Writer:
        write = site.writer(implicit(port), max(port.size, 32))
        return widening(write) if port.size < 32 else write

    circuit = Circuit([reader(port) for port in operation.sources], computation(operation), operation.spread)
    return circuit.action([writer(port) for port in operation.results], is_scalar=True)


@cache
def _source_names(opcode: GcnOpcode) -> list[str]:
    return [slot.name for slot in opcode.slots if slot.name in ("src0", "src1", "src2", "imm")]


def _wire_vector(site: Site, operation: Operation) -> tuple[Circuit, list[Writer]]:
    dpp = dpp_of(site)
    names = _source_names(site.opcode)
    readers = [
        source_reader(site, names[index], port, dpp) if index < len(names) else _implicit_reader(site, port)
        for index, port in enumerate(operation.sources)
    ]
    if site.opcode.base.startswith("V_S_"):
        writers = [widening(site.writer(site["vdst"]))]
    else:
        writers = [
            flag_writer(site, dpp) if port.is_flag else result_writer(site, port, dpp) for port in operation.results
        ]
    return Circuit(readers, *modified(site, operation)), writers


def _bind_dual(site: Site) -> Action | None:
    """Both operations read before either writes."""
    if site.machine.wave_size != 32:
        raise WaveFault("only a wave of 32 lanes can run a dual instruction")
    if conflict := dual.bank_conflict(site.opcode, site.instruction.operands):
        raise WaveFault(conflict)
    parts = []
    for instruction, opcode in zip(dual.split(site.instruction), site.opcode.components, strict=True):
        if (operation := find_operation(opcode.base)) is None:
            return None
        part = Site(instruction, opcode, site.address, site.next_address, site.machine)
        part.reads, part.writes = site.reads, site.writes
        circuit, (write,) = _wire_vector(part, operation)
        parts.append((circuit.evaluate, write))
    (x, write_x), (y, write_y) = parts

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes()
        (first,), (second,) = x(cohort, lanes), y(cohort, lanes)
        write_x(cohort, lanes, *first)
        write_y(cohort, lanes, *second)

    return run


def _implicit_reader(site: Site, port: Port) -> Reader:
    if port.place != "lane":
        return site.mask_reader(site.machine.target.vcc.use())
    numbers = np.arange(site.machine.wave_size, dtype=np.uint32)[None], None
    return lambda cohort, lanes: numbers
