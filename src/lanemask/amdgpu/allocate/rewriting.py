"""Write the allocator's choices back into the machine code."""

from typing import Final

from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.allocate.movers import Mover
from lanemask.amdgpu.allocate.program import NOWHERE, Home, Program, Site
from lanemask.amdgpu.allocate.timeline import Timeline
from lanemask.amdgpu.bit_sets import lowest, members
from lanemask.amdgpu.isa.registers import UNIT_COUNT, physical
from lanemask.mir.model import Instruction, Operand, Register, Role

_STALE_FLAGS: Final = Role.KILL | Role.DEAD | Role.UNDEF
_SINGLES: Final[list[Operand | None]] = [None] * (2 * UNIT_COUNT)  # the plain read and write of each register


def rewrite(program: Program, mover: Mover) -> None:
    for region in program.regions:
        for step in region.steps:
            instruction = step.instruction
            if step.is_copy:
                for move in step.moves:
                    if move.target.location != move.source.location or move.target.home != move.source.home:
                        mover.emit(Cursor(region.block, instruction), step.moves)
                        break
            elif instruction is not None:
                for site in step.writes:
                    _rewrite_site(program, instruction, site, Role.DEAD)
                for site in step.reads:
                    _rewrite_site(program, instruction, site, Role.UNDEF)


def _rewrite_site(program: Program, instruction: Instruction, site: Site, flag_if_unread: int) -> None:
    if site.index == NOWHERE:
        return
    flags = instruction.operands[site.index].flags & ~_STALE_FLAGS | flag_if_unread
    for value in site.values:
        if value.is_read:
            flags &= ~flag_if_unread
    if site.is_early_clobber:
        flags |= Role.EARLY_CLOBBER
    first = site.values[0]
    is_anywhere = first.home == Home.UNDEFINED and first.location == NOWHERE
    number = lowest(program.file.allowed) if is_anywhere else first.location
    instruction.set_operand(site.index, _operand(program.file.first_unit + number, len(site.values), flags))


def _operand(unit: int, width: int, flags: int) -> Operand:
    if width > 1 or flags > Role.DEF:
        return physical(unit, width).operand(flags) if flags else physical(unit, width).use()
    operand = _SINGLES[2 * unit + flags]
    if operand is None:
        operand = _SINGLES[2 * unit + flags] = physical(unit).operand(flags)
    return operand


def add_live_ins(program: Program, timeline: Timeline, everywhere: int) -> None:
    """`everywhere` may reach past the VGPRs, into the AGPRs."""
    first_unit = program.file.first_unit
    numbers = timeline.touched()
    tracks = [timeline.track(number) for number in numbers]
    registers = [physical(first_unit + number) for number in numbers]
    always = [physical(first_unit + number) for number in members(everywhere)]
    for region in program.regions:
        live = []
        for index, track in enumerate(tracks):
            track.seek(region.start)
            if not track.is_gap:
                live.append(registers[index])
        live += always
        known = region.block.live_ins
        if region.number == 0:
            live = [register for register in live if not _overlaps_any(register, known)]
        region.block.live_ins = known + live


def _overlaps_any(register: Register, others: list[Register]) -> bool:
    for other in others:
        if other.overlaps(register):
            return True
    return False
