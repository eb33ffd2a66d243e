"""What a hazard rule is: a small automaton that follows a wave from instruction to instruction."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Final, NamedTuple

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Unit
from lanemask.mir.model import Kind, Operand, Role
from lanemask.mir.opcodes import Trait
from lanemask.runtime.amdgpu.operands import units_of
from lanemask.runtime.amdgpu.site import Site

Units = frozenset[int]

NOTHING: Final[Units] = frozenset()
VCC: Final = frozenset(units_of(registers.VCC.use()))
EXEC: Final = frozenset(units_of(registers.EXEC.use()))
SGPRS: Final = frozenset(range(registers.M0.number))  # with vcc
VECTORS: Final = frozenset(range(registers.FIRST_VGPR, registers.UNIT_COUNT))
_AMBIENT: Final = (registers.EXEC, registers.MODE)


def _units(operands: Iterable[Operand]) -> Units:
    return frozenset(unit for operand in operands if operand.is_register for unit in units_of(operand))


def touched_by(site: Site) -> tuple[Units, Units]:
    """What it reads, but for `exec` as the mask of lanes, and what it writes."""
    reads: set[int] = set()
    writes: set[int] = set()
    for operand in site.instruction.operands:
        if operand.kind != Kind.REGISTER:
            continue
        if operand.flags & Role.DEF:
            writes.update(units_of(operand))
        elif not (operand.flags & Role.IMPLICIT and operand.register in _AMBIENT):
            reads.update(units_of(operand))
    return frozenset(reads), frozenset(writes)


class Op:
    """An instruction as the rules see it."""

    def __init__(self, site: Site, touched: tuple[Units, Units]) -> None:
        operands = site.instruction.operands
        self.site = site
        self.opcode = site.opcode
        self.name = site.opcode.base
        self.is_valu = site.opcode.unit == Unit.VALU
        self.is_salu = site.opcode.unit == Unit.SALU
        self.leaves_function = self.name.startswith(("S_SETPC", "S_SWAPPC")) or bool(site.opcode.traits & Trait.CALL)
        self.wait_states = 1 + (operands[0].value & 15 if self.name == "S_NOP" else 0)
        self.reads, self.writes = touched

    def units(self, *names: str) -> Units:
        return _units(self.site[name] for name in names if name in self.site)


class Mark(NamedTuple):
    """A hazard that has begun: at `origin`, if one instruction is to blame. The rule gives the rest its meaning."""

    rule: Hazard
    origin: Op | None
    units: Units = NOTHING
    age: int = 0
    stage: int = 0

    def aged(self, by: int) -> Mark:
        return Mark(self.rule, self.origin, self.units, self.age + by, self.stage)


class Broken(Exception):
    """The running instruction completes the hazard. It says what is missing."""


@dataclass(frozen=True, eq=False)
class Hazard:
    name: str
    feature: str  # of the processors that have it
    begins: Callable[[Op], Iterable[Units]]  # the units of each mark that an instruction leaves
    advances: Callable[[Mark, Op], Iterable[Mark]]  # what becomes of a mark at the next instruction
    is_wave64_only: bool = False
    # Its first stage has no origin, sleeps until one of its units is written, and outlives calls, at which compilers
    # forget the other stages.
    is_lasting: bool = False
