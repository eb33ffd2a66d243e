"""The allocator's view of a function: what it does to one register file, one 32-bit value at a time."""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.allocate.live_sets import NOTHING_LIVE
from lanemask.core.cycles import Cycle
from lanemask.mir.model import Block, Instruction

NOWHERE: Final = -1
_DEEPEST_COUNTED: Final = 8  # loops


class File:
    """The SGPRs, the VGPRs or the AGPRs, as one function may use them. Sets are masks of register numbers."""

    def __init__(self, first_unit: int, is_vector: bool) -> None:
        self.first_unit = first_unit
        self.is_vector = is_vector
        self.tracked = 0  # those whose contents the allocator follows; the rest are reserved
        self.allowed = 0  # those that any value may have
        self.on_request = 0  # those that a value has only through a hint: vcc
        self.costly = 0  # those that the prologue has to save
        self.widest_alignment = 1
        self.spare = NOWHERE  # kept out of `allowed`, for copies that need a register in between

    def alignment(self, width: int) -> int:
        return min(1 if width == 1 else 2 if width == 2 else 4, self.widest_alignment)


class Home:
    """Where a value lives, which says what its `location` is."""

    REGISTER: Final = 0  # a register's number, once it is chosen
    FIXED: Final = 1  # the number of the register that the code names
    SLOT: Final = 2  # a spill slot's number, once it is chosen
    CONSTANT: Final = 3  # the bits themselves
    UNDEFINED: Final = 4  # any register's number


class Segment:
    """The points from `start` up to `end`, over which a place holds what `origin` first held."""

    def __init__(self, start: int, end: int, origin: Value) -> None:
        self.start = start
        self.end = end
        self.origin = origin

    def cover(self, other: Segment) -> None:
        self.start = min(self.start, other.start)
        self.end = max(self.end, other.end)


NO_SEGMENTS: Final[list[Segment]] = []


class Value:
    """32 bits with one definition. A carrier is the exception: each predecessor of a block sets it for a phi there."""

    def __init__(self, home: int, region: int, location: int = NOWHERE) -> None:
        self.home = home
        self.region = region
        self.location = location
        self.copy_of: Value | None = None  # the first value of a chain of copies
        self.siblings: list[Value] | None = None  # those born with it, which an operand may need side by side
        self.index = 0  # among its siblings
        self.is_carrier = False
        self.backing: Value | None = None  # a slot or constant that has the same bits
        self.partner: Value | None = None  # whose register it would like
        self.may_pair = False  # the instruction that writes it could be half of a dual one
        self.is_banished = False  # it found no register for all of its life, so it keeps one only between close uses
        self.batch = NOWHERE  # the number of the moves that write it, while the code is read
        # Liveness
        self.is_read = False
        self.bit = NOWHERE  # in the regions' live sets, if it leaves its own region
        self.read_in = NOWHERE  # the latest region, not its own, that was seen to read it
        self.segments = NO_SEGMENTS
        # Coalescing
        self.web: Web | None = None
        self.strand = 0
        self.next_in_web: Value | None = None
        # Spilling
        self.resident = NOWHERE  # its place among the spiller's

    @property
    def origin(self) -> Value:
        return self if self.copy_of is None else self.copy_of

    def add_segment(self, start: int, end: int, origin: Value) -> None:
        if self.segments is NO_SEGMENTS:
            self.segments = [Segment(start, end, origin)]
        else:
            self.segments.append(Segment(start, end, origin))


NOTHING: Final = Value(Home.UNDEFINED, 0)


class Web:
    """Values that get their registers together. Strand `n` is where the `n`th register in a row is taken."""

    def __init__(self, first: Value, strands: list[list[Segment]]) -> None:
        self.first: Final = first  # the others follow by `next_in_web`
        self.last = first
        self.size = 1
        self.strands: Final = strands
        self.start = 0
        self.end = 0
        self.first_strand = 0  # that is taken at `start`
        self.may_pair = False
        self.has_fixed_partner = False
        self.urgency = 0  # grows each time that it finds no room
        self.location = NOWHERE


class Site:
    """A register operand. `index` is NOWHERE if it is physical already."""

    def __init__(self, index: int, values: list[Value]) -> None:
        self.index = index
        self.values = values
        self.is_early = False  # written before the instruction has read its sources
        self.is_early_clobber = False  # the instruction says so, though a tie may make that moot
        self.tied_to = NOWHERE  # the index of the write that takes over this read's registers
        self.tied: Site | None = None  # and that write


class Move:
    def __init__(self, target: Value, source: Value) -> None:
        self.target = target
        self.source = source


NO_SITES: Final[list[Site]] = []
NO_MOVES: Final[list[Move]] = []


class Step:
    """An instruction, or moves that happen at once. It reads at an even point, and writes at the next."""

    def __init__(self, instruction: Instruction | None, moves: list[Move]) -> None:
        self.instruction = instruction  # for moves, the one that they go before
        self.is_copy = moves is not NO_MOVES
        self.moves = moves
        self.reads = NO_SITES
        self.writes = NO_SITES
        self.clobbers = 0  # the registers that a call destroys
        self.is_constant = False  # it only makes a constant, and goes if nothing reads that


class Region:
    """A block's steps. The first holds its phis, and `exit` sets the carriers of its successors' phis."""

    def __init__(self, block: Block, number: int, cycle: Cycle | None) -> None:
        self.block = block
        self.number = number
        self.cycle = cycle
        self.depth = 0 if cycle is None else cycle.depth
        self.steps: list[Step] = []
        self.exit: Step | None = None
        self.successors: list[Region] = []
        self.bypass: Region | None = None  # where lanes go from here that arrive from any region but `fork`
        self.fork: Region | None = None
        self.start = 0
        self.end = 0
        self.live_in = NOTHING_LIVE
        self.live_out = NOTHING_LIVE
        self.slack = 0  # how many registers the spiller leaves unused here, for tuples to find room


class Program:
    def __init__(self, file: File, block_count: int) -> None:
        self.file: Final = file
        self.regions: list[Region] = []  # in reverse postorder
        self.region_numbers = [NOWHERE] * block_count
        self.values: Final[list[Value]] = []
        self.fixed: list[Value] = []  # those in registers that the code names
        self.inputs: list[Value] = []  # those of them that are live on entry
        self.clobbered = 0  # by any of its calls
        self.named = 0  # the registers that the code names itself
        self.is_reducible = True
        self.obsolete: list[Instruction] = []  # to erase once the moves have been put in
        self.shared: list[Value] = []  # by bit
        self.slot_count = 0

    def release(self) -> None:
        """Keep only what rewriting needs. That has no cycles, so the collector need not look at it."""
        for value in self.values:
            value.siblings = value.web = value.backing = value.partner = value.next_in_web = None
            value.segments = NO_SEGMENTS
        for region in self.regions:
            region.successors.clear()
            region.bypass = region.fork = region.exit = None
            region.live_in = region.live_out = NOTHING_LIVE

    def region_of(self, block_number: int) -> Region:
        return self.regions[self.region_numbers[block_number]]

    def new_value(self, home: int, region: int, location: int = NOWHERE) -> Value:
        value = Value(home, region, location)
        self.values.append(value)
        return value

    def new_tuple(self, width: int, region: int, home: int = Home.REGISTER) -> list[Value]:
        if width == 1:
            return [self.new_value(home, region)]
        values = []
        for index in range(width):
            value = self.new_value(home, region)
            value.index = index
            values.append(value)
            value.siblings = values
        return values

    def copy_tuple(self, sources: list[Value], region: int, moves: list[Move]) -> list[Value]:
        """New siblings, with the moves that fill them added to `moves`."""
        targets = self.new_tuple(len(sources), region)
        for index, source in enumerate(sources):
            target = targets[index]
            if source.home == Home.UNDEFINED:
                target.home = Home.UNDEFINED
            else:
                target.copy_of = None if source.home == Home.FIXED else source.origin
                moves.append(Move(target, source))
        return targets

    def is_tuple(self, values: list[Value]) -> bool:
        """Whether one operand can name these values wherever their siblings go."""
        first = values[0]
        if len(values) == 1:
            return True
        if first.siblings is None or first.index % self.file.alignment(len(values)):
            return False
        for index, value in enumerate(values):
            if value.siblings is not first.siblings or value.index != first.index + index:
                return False
        return True


def frequency(depth: int) -> int:
    """How often code within so many loops runs, if each loop runs eight times."""
    return 1 << 3 * min(depth, _DEEPEST_COUNTED)
