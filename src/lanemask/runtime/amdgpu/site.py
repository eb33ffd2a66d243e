"""An instruction at its place in the code, while it is made into an action."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode
from lanemask.mir.model import Instruction, Kind, Operand, Register
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes, lanes_of, mask_of
from lanemask.runtime.amdgpu.layers import if_any
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.operands import (
    UNSIGNED,
    Reader,
    Shadowed,
    Writer,
    converted,
    immediate_reader,
    integer_type,
    is_high_half,
    is_vector,
    pair_reader,
    pair_writer,
    part_reader,
    part_writer,
    units_of,
    word_reader,
    word_writer,
)
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves
from lanemask.runtime.floats import Array
from lanemask.runtime.lazy import lazy
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW

# Executes an instruction. One that decides where waves go returns those that can go on, each with its `pc` set.
Action = Callable[[Cohort], list[Cohort] | None]
Binder = Callable[["Site"], Action]

_CONSTANTS: Final = {
    registers.NULL.number: 0,
    registers.NULL_64.number: 0,
    registers.SRC_SHARED_BASE.number: SHARED_WINDOW,
    registers.SRC_SHARED_LIMIT.number: SHARED_WINDOW + 0xFFFFFFFF,
    registers.SRC_PRIVATE_BASE.number: PRIVATE_WINDOW,
    registers.SRC_PRIVATE_LIMIT.number: PRIVATE_WINDOW + 0xFFFFFFFF,
}


class Site:
    """An instruction that is being bound to a machine. It notes the units that its readers and writers touch."""

    def __init__(
        self, instruction: Instruction, opcode: GcnOpcode, address: int, next_address: int, machine: Machine
    ) -> None:
        self.instruction = instruction
        self.opcode = opcode
        self.address = address
        self.next_address = next_address
        self.machine = machine
        self.reads: set[int] = set()
        self.writes: set[int] = set()
        self.behind = 0  # the counter whose earlier loads cannot land after this instruction's own

    def __getitem__(self, name: str) -> Operand:
        return self.instruction.operands[self.opcode.indices[name]]

    def __contains__(self, name: str) -> bool:
        return name in self.opcode.indices

    def field(self, name: str, default: int = 0) -> int:
        return default if (index := self.opcode.indices.get(name)) is None else self.instruction.operands[index].value

    def first(self, *names: str) -> Operand | None:
        """The operand under the first of these names that the opcode has."""
        for name in names:
            if name in self.opcode.indices:
                return self[name]
        return None

    def unmodelled(self, what: str = "") -> WaveFault:
        return WaveFault(f"the emulator does not model {self.opcode.base.lower()}{what and ' with '}{what}")

    @lazy
    def prepares_atomic(self) -> bool:
        return self.machine.code.prepares_atomic(self.address)

    @lazy
    def prepares_swap(self) -> bool:
        return self.machine.code.prepares_swap(self.address)

    @property
    def loaded_type(self) -> np.dtype[Any]:
        """Of what a load puts into each register, before it is extended."""
        return integer_type(min(self.opcode.access_bytes, 4), self.opcode.has(Fact.SIGN_EXTENDS))

    def used(self, operand: Operand) -> range:
        self.reads.update(units := units_of(operand))
        return units

    def defined(self, operand: Operand) -> range:
        self.writes.update(units := units_of(operand))
        return units

    def reader(self, operand: Operand, size: int = 32) -> Reader:
        """For 32 or 64 bits."""
        register = operand.register
        if operand.kind == Kind.IMMEDIATE:
            return immediate_reader(operand.value, size)
        if operand.kind != Kind.REGISTER:
            raise self.unmodelled("a symbolic operand")
        if not register.is_virtual and register.number in _CONSTANTS:
            return immediate_reader(_CONSTANTS[register.number], size)
        if register is registers.SRC_VCCZ or register is registers.SRC_EXECZ:
            return self._zero_test_reader(register, size)
        units = self.used(operand)
        if size == 32:
            return word_reader(units[0])
        return pair_reader(units[0]) if len(units) > 1 else converted(word_reader(units[0]), UNSIGNED[64])

    def half_reader(self, operand: Operand) -> Reader:
        """The half that the operand names, or else its low one."""
        return part_reader(self.reader(operand), 16 * is_high_half(operand), 16, 16)

    def half_writer(self, operand: Operand) -> Writer:
        return part_writer(self.writer(operand), units_of(operand)[0], 16 * is_high_half(operand), 16)

    def mask_reader(self, operand: Operand) -> Reader:
        """A lane mask, as booleans."""
        size = self.machine.wave_size
        read = self.reader(operand, size)

        def read_mask(cohort: Cohort, lanes: Lanes) -> Shadowed:
            mask, undefined = read(cohort, WHOLE_WAVE)
            if cohort.last_mask is None or cohort.last_mask[0] is not mask:
                cohort.last_mask = mask, lanes_of(mask)
            return cohort.last_mask[1], None if undefined is None else if_any(lanes_of(undefined) & lanes.active)

        return read_mask

    def defined_reader(self, operand: Operand, size: int, purpose: str) -> Callable[[Cohort, Lanes], Array]:
        """For a value that decides a branch or an address."""
        read = self.reader(operand, size)

        def read_defined(cohort: Cohort, lanes: Lanes) -> Array:
            bits, undefined = read(cohort, lanes)
            if undefined is not None:
                forbid_in_waves(undefined * lanes.active, f"an uninitialised value decides {purpose}")
            return bits

        return read_defined

    def writer(self, operand: Operand, size: int = 32) -> Writer:
        """For 32 or 64 bits."""
        units = self.defined(operand)
        if not units:
            return lambda cohort, lanes, bits, undefined: None
        return word_writer(units[0]) if size == 32 else pair_writer(units[0])

    def mask_writer(self, operand: Operand) -> Writer:
        """Takes booleans. The bits of the lanes that are not at work become zeros."""
        size = self.machine.wave_size
        write, dtype = self.writer(operand, size), UNSIGNED[size]
        if size == 64 and len(units_of(operand)) == 1:
            raise WaveFault("the emulator does not model a lane mask that is narrower than its wave")

        def write_mask(cohort: Cohort, lanes: Lanes, flags: Array, undefined: Array | None) -> None:
            if not lanes.are_all or flags.shape != lanes.active.shape:
                flags = flags & lanes.active
            mask = mask_of(flags, dtype)
            write(cohort, WHOLE_WAVE, mask, None if undefined is None else mask_of(undefined & lanes.active, dtype))
            cohort.last_mask = mask, flags

        return write_mask

    def relative_unit(self, operand: Operand, offset: int) -> int:
        """The unit `offset` after an operand's first, which must be in the same file."""
        unit = units_of(operand)[0] + offset
        end = registers.FIRST_AGPR if is_vector(operand) else registers.SGPR_COUNT
        if not operand.register.is_virtual and unit >= end:
            raise WaveFault(f"an index of {offset} is outside the register file")
        return unit

    def _zero_test_reader(self, register: Register, size: int) -> Reader:
        target = self.machine.target
        read = self.reader((target.vcc if register is registers.SRC_VCCZ else target.exec).use(), target.wave_size)

        def read_test(cohort: Cohort, lanes: Lanes) -> Shadowed:
            mask, undefined = read(cohort, WHOLE_WAVE)
            is_zero = (mask == 0).astype(UNSIGNED[size])
            if undefined is None:
                return is_zero, None
            return is_zero, if_any(((mask & ~undefined == 0) & (undefined != 0)).astype(UNSIGNED[size]))

        return read_test


def without_effect(site: Site) -> Action:
    """For what manages caches and pipelines, which are not modelled."""
    return lambda cohort: None
