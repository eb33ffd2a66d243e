"""Registers that `m0` chooses: relative moves, and gfx9's mode in which vector instructions are indexed."""

from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Extension, Unit
from lanemask.mir.model import Instruction, Operand
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE, Lanes
from lanemask.runtime.amdgpu.layers import ALL_BITS, Value, word
from lanemask.runtime.amdgpu.operands import Reader, Shadowed, rearranged, units_of, word_at, word_reader
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault

INDEXING_SHIFT: Final = 32  # while the mode is on, a cohort's `mode` has the low half of m0 from this bit on
_INDEXING_ON: Final = 1 << 27  # of MODE
_INDEX, _CHOICE, _CHOICE_SHIFT = 0xFF, 0xF000, 12  # in m0
_SPLIT_INDEX: Final = 0x3FF  # in each half of m0
_INDEXABLE: Final = ("src0", "src1", "src2", "vdst")  # in the order of the choice's bits


def apply_index(site: Site, m0: int) -> None:
    """Give the site the registers that it reaches while the mode is on."""
    if site.opcode.unit != Unit.VALU:
        if site.instruction.writes(registers.M0) and not site.opcode.base.startswith("S_SET_GPR_IDX"):
            raise site.unmodelled("m0 as its result while VGPRs are indexed")
        return
    operands = list(site.instruction.operands)
    for bit, name in enumerate(_INDEXABLE):
        if m0 >> _CHOICE_SHIFT + bit & 1 and name in site and site[name].is_register:
            units = units_of(site[name])
            if registers.FIRST_VGPR <= units.start < registers.FIRST_AGPR:
                last = site.relative_unit(site[name], (m0 & _INDEX) + len(units) - 1)
                operands[site.opcode.indices[name]] = registers.physical(last + 1 - len(units), len(units)).use()
            elif units.start >= registers.FIRST_AGPR:
                raise WaveFault("the emulator does not model indexing of AGPRs or of virtual registers")
    site.instruction = Instruction(site.opcode, operands)


def _bind_set_indexing(site: Site) -> Action:
    """_ON takes an index and a choice of operands, _IDX the one and _MODE the other. All go to m0."""
    verb = site.opcode.base.rpartition("_")[2]
    operands = site.instruction.operands
    unit = registers.M0.number
    read_index, choice, changed = None, 0, 0
    if verb in ("ON", "IDX"):
        read_index = site.defined_reader(operands[0], 32, "a register's number")
        changed = _INDEX
    if verb in ("ON", "MODE"):
        choice = operands[1 if verb == "ON" else 0].value << _CHOICE_SHIFT & _CHOICE
        changed |= _CHOICE
    if changed:
        site.writes.add(unit)
    kept = word(~changed)

    def run(cohort: Cohort) -> list[Cohort]:
        old = cohort[unit]
        index = 0 if read_index is None else read_index(cohort, WHOLE_WAVE) & _INDEX
        m0 = old.bits & kept | choice | index
        cohort.put(unit, Value(m0, None if old.undefined is None else old.undefined & kept))
        is_on = verb == "ON" or (verb != "OFF" and bool(cohort.mode & _INDEXING_ON))
        cohort.mode &= ALL_BITS & ~_INDEXING_ON
        if not is_on:
            return [cohort.at(site.next_address)]
        parts = cohort.split(m0 & (_INDEX | _CHOICE))
        for fields, part in parts:
            part.mode |= _INDEXING_ON | fields << INDEXING_SHIFT
        return [part.at(site.next_address) for _, part in parts]

    return run


def _bind_relative_move(site: Site) -> Action:
    """MOVRELS adds `m0` to the source's number, MOVRELD to the destination's, the _2 forms a field of it to each."""
    if site.opcode.extension != Extension.NONE:
        raise site.unmodelled("SDWA or DPP")
    machine, base, is_scalar = site.machine, site.opcode.base, site.opcode.unit == Unit.SALU
    source, destination = site["src0"], site.instruction.operands[0]
    index = site.defined_reader(registers.M0.use(), 32, "a register's number")
    moves_source = "RELD" not in base
    moves_destination = "RELS_" not in base
    swaps = "SWAP" in base
    is_split, width = "_2_" in base or swaps, len(units_of(destination))

    def indexed(cohort: Cohort, operand: Operand, offset: int, verb: str) -> list[int]:
        units = [site.relative_unit(operand, offset + word) for word in range(width)]
        machine.require_declared(units)
        machine.scoreboard.check(cohort, units, verb)
        return units

    def read_fixed(cohort: Cohort, lanes: Lanes, read: Reader) -> list[Shadowed]:
        words = [rearranged(read, word_at(word)) for word in range(width)]
        return [read_word(cohort, lanes) for read_word in words]

    fixed = None if moves_source else site.reader(source, 32 * width)

    def move(cohort: Cohort, m0: int) -> None:
        lanes = WHOLE_WAVE if is_scalar else cohort.lanes()
        source_offset, destination_offset = (m0 & _SPLIT_INDEX, m0 >> 16 & _SPLIT_INDEX) if is_split else (m0, m0)
        targets = indexed(cohort, destination, destination_offset if moves_destination else 0, "overwritten")
        if fixed is not None:
            values = read_fixed(cohort, lanes, fixed)
        else:
            sources = indexed(cohort, source, source_offset, "read")
            if swaps:
                sources, targets = sources + targets, targets + sources
            values = [word_reader(unit)(cohort, lanes) for unit in sources]
        for unit, value in zip(targets, values, strict=True):
            cohort.put_lanes(unit, lanes, *value)

    def run(cohort: Cohort) -> list[Cohort]:
        parts = cohort.split(index(cohort, WHOLE_WAVE))
        for m0, part in parts:
            move(part, m0)
        return [part.at(site.next_address) for _, part in parts]

    return run


_RELATIVE_MOVES: Final = "MOVRELS_B32 MOVRELS_B64 MOVRELD_B32 MOVRELD_B64 MOVRELSD_B32 MOVRELSD_2_B32 SWAPREL_B32"

INDEXING: Final[dict[str, Binder]] = {
    **{f"{unit}_{name}": _bind_relative_move for unit in "SV" for name in _RELATIVE_MOVES.split()},
    **{f"S_SET_GPR_IDX_{verb}": _bind_set_indexing for verb in ("ON", "OFF", "IDX", "MODE")},
}
