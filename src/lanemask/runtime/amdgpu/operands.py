"""Readers and writers for an instruction's operands, made once and called each time that it runs.

A reader gives unsigned bits, and with them the bits that are undefined, or None if the lanes at work have none.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import GcnOpcode
from lanemask.amdgpu.isa.registers import FIRST_VGPR, Bank
from lanemask.mir.model import Instruction, Kind, Operand, Register
from lanemask.mir.registers import HIGH_HALF, LOW_HALF, sub_offset
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes, lanes_of, mask_of
from lanemask.runtime.amdgpu.layers import ZERO, if_any
from lanemask.runtime.amdgpu.machine import Machine
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves, virtual_unit
from lanemask.runtime.floats import Array
from lanemask.runtime.lazy import lazy
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW

Shadowed = tuple[Array, Array | None]
Reader = Callable[[Cohort, Lanes], Shadowed]
Writer = Callable[[Cohort, Lanes, Array, Array | None], None]
# Executes an instruction. One that decides where waves go returns those that can go on, each with its `pc` set.
Action = Callable[[Cohort], list[Cohort] | None]

UNSIGNED: Final[dict[int, np.dtype[Any]]] = {size: np.dtype(f"u{size // 8}") for size in (8, 16, 32, 64)}
PLAIN_WORDS: Final[dict[Reader | Writer, int]] = {}  # the unit of each that does no more than read or write it
_WORD: Final = UNSIGNED[32]
_DOUBLE_WORD: Final = UNSIGNED[64]
_THIRTY_TWO: Final = np.array(32, np.uint64)  # NumPy takes as long to convert a number as to shift a wave by it
_NULLS: Final = (registers.NULL, registers.NULL_64)
_HALF_CLASSES: Final = ("vgpr_16", "sgpr_lo16", "sreg_lo16")
_CONSTANTS: Final = {
    registers.NULL.number: 0,
    registers.NULL_64.number: 0,
    registers.SRC_SHARED_BASE.number: SHARED_WINDOW,
    registers.SRC_SHARED_LIMIT.number: SHARED_WINDOW + 0xFFFFFFFF,
    registers.SRC_PRIVATE_BASE.number: PRIVATE_WINDOW,
    registers.SRC_PRIVATE_LIMIT.number: PRIVATE_WINDOW + 0xFFFFFFFF,
}


def units_of(operand: Operand) -> range:
    """Where a register operand's words are kept. Virtual registers follow the physical ones."""
    register = operand.register
    if not (operand.sub or register.is_virtual):
        return _physical_units(register)
    first = (virtual_unit(register.number) if register.is_virtual else register.number) + sub_offset(operand.sub)
    return range(0) if register in _NULLS else range(first, first + operand.width)


@cache
def _physical_units(register: Register) -> range:
    return range(0) if register in _NULLS else range(register.number, register.number + register.width)


def is_vector(operand: Operand) -> bool:
    return bool(operand.register.register_class.bank & (Bank.VGPR | Bank.AGPR))


def is_half(operand: Operand) -> bool:
    """Whether it names 16 bits. A virtual register of that size is kept in the low half of its unit."""
    return bool(operand.sub & (LOW_HALF | HIGH_HALF)) or operand.register.register_class.name.startswith(_HALF_CLASSES)


def is_high_half(operand: Operand) -> bool:
    return bool(operand.sub & HIGH_HALF) or registers.is_high_half(operand.register)


def join(low: Array, high: Array) -> Array:
    joined: Array = high.astype(np.uint64) << _THIRTY_TWO | low
    return joined


@lru_cache(maxsize=1024)
def immediate_reader(value: int, size: int) -> Reader:
    constant = np.array([[value % (1 << size)]], UNSIGNED[size]), None
    return lambda cohort, lanes: constant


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
        if not operand.register.is_virtual and unit >= (2 * FIRST_VGPR if is_vector(operand) else registers.SGPR_COUNT):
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


@cache
def word_reader(unit: int) -> Reader:
    def read(cohort: Cohort, lanes: Lanes) -> Shadowed:
        layer = cohort.known.get(unit)
        if layer is not None and (layer.clean == lanes.members or layer.clean == cohort.whole.members):
            return layer.bits, None
        layer = cohort.layer(unit, lanes)
        return layer.bits, layer.undefined_in(lanes)

    PLAIN_WORDS[read] = unit
    return read


@cache
def word_writer(unit: int) -> Writer:
    def write(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        cohort.put_lanes(unit, lanes, bits, undefined)

    PLAIN_WORDS[write] = unit
    return write


def pair_reader(unit: int) -> Reader:
    def read(cohort: Cohort, lanes: Lanes) -> Shadowed:
        low, high = cohort.known.get(unit), cohort.known.get(unit + 1)
        if low and high and low.pair and low.pair[0] is high.bits and low.clean == high.clean == cohort.whole.members:
            return low.pair[1], None
        low, high = cohort.layer(unit, lanes), cohort.layer(unit + 1, lanes)
        if low.pair is None or low.pair[0] is not high.bits:
            low.pair = high.bits, join(low.bits, high.bits)
        first, second = low.undefined_in(lanes), high.undefined_in(lanes)
        if first is None and second is None:
            return low.pair[1], None
        return low.pair[1], join(ZERO.bits if first is None else first, ZERO.bits if second is None else second)

    return read


def pair_writer(unit: int) -> Writer:
    def write(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        low_undefined = high_undefined = None
        if undefined is not None:
            low_undefined, high_undefined = undefined.astype(np.uint32), (undefined >> 32).astype(np.uint32)
        bits = np.ascontiguousarray(bits, _DOUBLE_WORD)
        words = bits.view(_WORD)
        low, high = words[:, ::2], words[:, 1::2]
        cohort.put_lanes(unit, lanes, low, low_undefined, (high, bits))
        cohort.put_lanes(unit + 1, lanes, high, high_undefined)

    return write


def rearranged(read: Reader, move: Callable[[Array], Array]) -> Reader:
    """Apply a function that only moves, copies and clears bits."""

    def read_moved(cohort: Cohort, lanes: Lanes) -> Shadowed:
        bits, undefined = read(cohort, lanes)
        return move(bits), None if undefined is None else if_any(move(undefined))

    return read_moved


def word_at(index: int) -> Callable[[Array], Array]:
    return lambda bits: (bits >> 32 * index).astype(np.uint32)


def converted(read: Reader, dtype: np.dtype[Any]) -> Reader:
    return rearranged(read, lambda bits: bits.astype(dtype))


def part_reader(read: Reader, shift: int, width: int, size: int, is_signed: bool = False) -> Reader:
    """`width` bits from bit `shift` of a word, extended or cut to `size`."""
    if shift == 0 and width >= size:
        return read if size == 32 else converted(read, UNSIGNED[size])
    part = np.dtype(f"{'i' if is_signed else 'u'}{width // 8}")
    return rearranged(read, lambda bits: (bits >> shift).astype(part).astype(UNSIGNED[size], copy=False))


def part_writer(write: Writer, unit: int, shift: int, width: int) -> Writer:
    """Writes `width` bits at bit `shift`, and takes the others from `unit`."""
    mask, read = np.array((1 << width) - 1 << shift, np.uint32), word_reader(unit)
    rest, amount = np.array(~mask), np.array(shift, np.uint32)

    def place(bits: Array) -> Array:
        return (bits.astype(np.uint32) << amount if shift else bits) & mask

    def write_part(cohort: Cohort, lanes: Lanes, bits: Array, undefined: Array | None) -> None:
        old, kept = read(cohort, lanes)
        if undefined is not None:
            undefined = if_any(place(undefined) if kept is None else place(undefined) | kept & rest)
        elif kept is not None:
            undefined = if_any(kept & rest)
        write(cohort, lanes, place(bits) | old & rest, undefined)

    return write_part
