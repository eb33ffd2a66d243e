"""The few instructions that machine IR needs and the hardware lacks. None of them changes SCC."""

from itertools import repeat
from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Format, GcnOpcode
from lanemask.mir.model import NO_REGISTER, Operand, Register
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes
from lanemask.runtime.amdgpu.layers import UNDEFINED, Value, if_any, word
from lanemask.runtime.amdgpu.operands import (
    Reader,
    Shadowed,
    Writer,
    is_half,
    is_vector,
    rearranged,
    units_of,
    word_at,
    word_reader,
    word_writer,
)
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves

GARBAGE: Final = NO_REGISTER.use()  # as a source
CALL_DEPTH: Final = Register(0, registers.sgpr_class(1), True)  # of the functions that save registers by SAVE
_HIGH_HALF: Final = word(0xFFFF0000)
_NEVER_WRITTEN: Final = -1  # a unit
_DEEPEST: Final = 1024
_SAVED_UNITS: Final = 1 << 32  # for each depth, below unit 0


def step_opcode(name: str) -> GcnOpcode:
    return GcnOpcode(name, name, Format.PSEUDO, 0, [], 0)


MOVE: Final = step_opcode("MOVE")  # pairs of a destination and a source, all at once; in a VGPR, the active lanes
MOVE_WAVE: Final = step_opcode("MOVE_WAVE")  # the same in all lanes
MOVES: Final = step_opcode("MOVES")  # plain ones into one bank, each of which counts as an instruction
MERGE: Final = step_opcode("MERGE")  # a lane mask takes the active lanes' bits from another
DISPLACE: Final = step_opcode("DISPLACE")  # an SGPR becomes a source plus an immediate
SAVE: Final = step_opcode("SAVE")  # pushes all lanes of these registers
RESTORE: Final = step_opcode("RESTORE")
UNREACHABLE: Final = step_opcode("UNREACHABLE")


def _word_readers(site: Site, source: Operand, count: int) -> list[Reader]:
    if source.is_register and source.register is NO_REGISTER:
        return [lambda cohort, lanes: (UNDEFINED.bits, UNDEFINED.undefined)] * count
    if source.is_register and source.width != count and source.register is not registers.SCC:
        raise WaveFault("the emulator does not model a copy between registers of different sizes")
    if count == 2 and not source.register.is_virtual:  # it may be a constant
        return [rearranged(site.reader(source, 64), word_at(index)) for index in range(count)]
    return [site.reader(source)] if count == 1 else [word_reader(unit) for unit in site.used(source)]


def _uniform(read: Reader) -> Reader:
    """A vector register that is copied to a scalar one. Before LLVM has repaired such copies, lanes may differ."""

    def read_uniform(cohort: Cohort, _: Lanes) -> Shadowed:
        lanes = cohort.lanes()
        value, first = Value(*read(cohort, lanes)), lanes.active.argmax(axis=1)[:, None]
        bits, undefined = (
            np.take_along_axis(lanes.spread(values), first, axis=1) for values in (value.bits, value.undefined_bits)
        )
        differs = (value.bits ^ bits) & ~(value.undefined_bits | undefined)
        forbid_in_waves(differs * lanes.active, "the emulator does not model a scalar register whose lanes differ")
        return bits, if_any(undefined)

    return read_uniform


def _from_half(site: Site, source: Operand) -> Reader:
    """As a word whose high half is uninitialised."""
    read = site.half_reader(source)

    def read_word(cohort: Cohort, lanes: Lanes) -> Shadowed:
        bits, undefined = read(cohort, lanes)
        return bits.astype(np.uint32), _HIGH_HALF if undefined is None else _HIGH_HALF | undefined

    return read_word


def is_plain_move(destination: Operand, source: Operand, is_to_vector: bool) -> bool:
    """Whether whole words go between virtual registers or VGPRs, and stay as they are."""
    if not source.is_register or is_half(destination) or is_vector(destination) != is_to_vector:
        return False
    if not is_to_vector and not destination.register.is_virtual:
        return False
    if source.register is NO_REGISTER:
        return True
    is_free = is_to_vector if is_vector(source) else source.register.is_virtual
    return is_free and source.width == destination.width and not is_half(source)


def _bind_copies(site: Site) -> Action:
    """For plain moves into one bank, none of which reads another's result."""
    operands = site.instruction.operands
    moves: list[tuple[int, int]] = []
    for destination, source in zip(operands[::2], operands[1::2], strict=True):
        sources = repeat(_NEVER_WRITTEN) if source.register is NO_REGISTER else site.used(source)
        moves += zip(site.defined(destination), sources, strict=False)
    if is_vector(operands[0]) and site.opcode is not MOVE_WAVE:
        return lambda cohort: cohort.copy(moves, cohort.enabled or cohort.lanes())
    return lambda cohort: cohort.copy(moves, cohort.whole)


def _bind_move(site: Site) -> Action:
    operands = site.instruction.operands
    pairs = list(zip(operands[::2], operands[1::2], strict=True))
    is_to_vector = is_vector(operands[0])
    if all(is_plain_move(destination, source, is_to_vector) for destination, source in pairs):
        action = _bind_copies(site)
        if site.reads.isdisjoint(site.writes):
            return action
    moves: list[tuple[Writer, Reader, bool]] = []
    for destination, source in pairs:
        readers = [_from_half(site, source)] if is_half(source) else _word_readers(site, source, destination.width)
        if is_vector(source) and not is_vector(destination):
            readers = [_uniform(read) for read in readers]
        is_masked = is_vector(destination) and site.opcode is MOVE
        if is_half(destination):
            writers = [site.half_writer(destination)]
        else:
            writers = [word_writer(unit) for unit in site.defined(destination)]
        moves += [(write, read, is_masked) for write, read in zip(writers, readers, strict=False)]
    needs_lanes = any(is_masked for _, _, is_masked in moves)

    def run(cohort: Cohort) -> None:
        lanes = cohort.lanes() if needs_lanes else WHOLE_WAVE
        values = [read(cohort, lanes if is_masked else WHOLE_WAVE) for _, read, is_masked in moves]
        for (write, _, is_masked), value in zip(moves, values, strict=True):
            write(cohort, lanes if is_masked else WHOLE_WAVE, *value)

    return run


def _bind_merge(site: Site) -> Action:
    destination, source = site.instruction.operands
    units = site.defined(destination)
    words = list(zip(units, _word_readers(site, source, len(units)), units_of(registers.EXEC.use()), strict=False))

    def run(cohort: Cohort) -> None:
        cohort.lanes()
        for unit, read, exec_unit in words:
            old = cohort[unit]
            new, undefined = read(cohort, WHOLE_WAVE)
            active = cohort[exec_unit].bits
            if undefined is not None:
                undefined = undefined & active
            if old.undefined is not None:
                undefined = old.undefined & ~active if undefined is None else old.undefined & ~active | undefined
            cohort.put_lanes(unit, WHOLE_WAVE, old.bits ^ (old.bits ^ new) & active, undefined)

    return run


def _bind_displace(site: Site) -> Action:
    destination, source, distance = site.instruction.operands
    read = site.reader(source)
    write = site.writer(destination)
    addend = word(distance.value)

    def run(cohort: Cohort) -> None:
        bits, undefined = read(cohort, WHOLE_WAVE)
        write(cohort, WHOLE_WAVE, bits + addend, undefined)

    return run


def _bind_stack_transfer(site: Site) -> Action:
    units = [unit for operand in site.instruction.operands for unit in units_of(operand)]
    depth_unit, is_saving = units_of(CALL_DEPTH.use())[0], site.opcode is SAVE

    def transfer(cohort: Cohort, depth: int) -> Cohort:
        places = range(-_SAVED_UNITS * (depth + is_saving), 0)
        for unit, place in zip(units, places, strict=False):
            target, source = (place, unit) if is_saving else (unit, place)
            cohort.put(target, cohort[source])
        cohort.put(depth_unit, Value(word(depth + 1 if is_saving else depth - 1)))
        return cohort.at(site.next_address)

    def run(cohort: Cohort) -> list[Cohort]:
        depths = cohort[depth_unit].bits
        forbid_in_waves(depths > _DEEPEST, f"calls are nested more than {_DEEPEST} deep")
        return [transfer(part, depth) for depth, part in cohort.split(depths)]

    return run


def _bind_unreachable(site: Site) -> Action:
    raise WaveFault("control runs off the end of a block that does not fall through")


STEPS: Final[dict[str, Binder]] = {
    MOVE.base: _bind_move,
    MOVE_WAVE.base: _bind_move,
    MOVES.base: _bind_copies,
    MERGE.base: _bind_merge,
    DISPLACE.base: _bind_displace,
    SAVE.base: _bind_stack_transfer,
    RESTORE.base: _bind_stack_transfer,
    UNREACHABLE.base: _bind_unreachable,
}
