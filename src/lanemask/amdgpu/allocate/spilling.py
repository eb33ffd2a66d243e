"""Lower the number of live values to what the file holds, by Belady's rule within each block.

An evicted value is stored once, just after its definition, and reloaded in the block that needs it, just before the
need; a constant is made again instead. So a store runs with the lanes of the definition and a reload with those of
the use, wherever `exec` changes between them. A value that is evicted while later blocks need it stays out of
registers between blocks from there on, and in all of the loops around that place. A rehearsal finds those values.
Slots are values too: a phi can live in one, and they are coalesced like registers.
"""

from heapq import nlargest
from typing import Final

from lanemask.amdgpu.allocate.program import NOWHERE, Home, Move, Program, Region, Site, Step, Value
from lanemask.amdgpu.convention import members

CLOSE: Final = 8  # steps between two uses that are close
_NOT_HERE: Final = 1 << 50  # the distance to a use in another block, less what reloading it there would cost
_LOOKAHEAD: Final = 96  # steps whose reloads may join one that is due
_SHARE_AHEAD: Final = 16  # one in so many registers may be reloaded early
_CONSTANT_BONUS: Final = 4  # a constant goes as if its next use were so many times further


class _Resident:
    """A value while one block is walked."""

    def __init__(self, value: Value) -> None:
        self.value = value
        self.holder: Value | None = None  # the value or a reload of it, while a register has it
        self.uses: list[int] = []  # the steps that have yet to read it, last first
        self.needed_at = NOWHERE
        self.was_evicted = False
        self.carrier: Value | None = None  # of a phi that nothing has read yet
        self.feeds: Value | None = None  # the carrier that it goes to at the end of the block
        self.rank = 0


class _Spiller:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.allowed = program.file.allowed
        self.capacity = self.allowed.bit_count()
        self.costs = _reload_costs(program)
        self.absent_from = [0] * (len(program.regions) + 1)
        self.absent = 0  # the shared values that no register holds between blocks, from here on
        self.new_slots: set[Value] = set()
        self.is_rehearsal = True
        self.region = program.regions[0]
        self.known: dict[Value, _Resident] = {}
        self.held: dict[_Resident, None] = {}
        self.now = 0

    def run(self) -> None:
        banished = sum([1 << value.bit for value in self.program.shared if value.is_banished])
        for is_rehearsal in (True, False):
            self.is_rehearsal = is_rehearsal
            self.absent = banished
            for region in self.program.regions:
                self.absent |= self.absent_from[region.number]
                self._walk(region)
        for region in self.program.regions:
            self._add_stores(region)

    def _walk(self, region: Region) -> None:
        self.region = region
        self.known = {}
        self.held = {}
        self._note_uses(region)
        arriving = [self.program.shared[bit] for bit in members(region.live_in & ~self.absent)]
        for value in self.program.inputs if region.number == 0 else arriving:
            self._hold(value)
        steps: list[Step] = []
        for now, step in enumerate(region.steps):
            self.now = now
            if step.is_copy:
                self._walk_moves(step)
            else:
                self._walk_instruction(step, steps)
            steps.append(step)
        if not self.is_rehearsal:
            region.steps = steps

    def _resident(self, value: Value) -> _Resident:
        resident = self.known.get(value)
        if resident is None:
            resident = self.known[value] = _Resident(value)
        return resident

    def _note_uses(self, region: Region) -> None:
        for now in range(len(region.steps) - 1, -1, -1):
            for value in _values_read(region.steps[now]):
                self._resident(value).uses.append(now)
        for move in [] if region.exit is None else region.exit.moves:
            self._resident(move.source).feeds = move.target

    def _hold(self, value: Value) -> _Resident:
        resident = self._resident(value)
        if value.home == Home.REGISTER or (value.home == Home.FIXED and self.allowed >> value.location & 1):
            resident.holder = value
            self.held[resident] = None
        return resident

    def _outlives_block(self, value: Value) -> bool:
        bit = value.bit
        return bit != NOWHERE and self.region.live_out >> bit & 1 != 0 and self.absent >> bit & 1 == 0

    def _release_if_done(self, resident: _Resident) -> None:
        value = resident.value
        if not resident.uses and not self._outlives_block(value):
            self.held.pop(resident, None)
        elif value.is_banished:
            self._banish(resident)

    def _banish(self, resident: _Resident) -> None:
        if resident in self.held and not (resident.uses and resident.uses[-1] - self.now <= CLOSE):
            self._evict(resident)

    def _finish_reads(self, values: list[Value]) -> None:
        for value in values:
            resident = self.known[value]
            resident.uses.pop()
            resident.needed_at = NOWHERE
            resident.carrier = None
            self._release_if_done(resident)

    def _walk_moves(self, step: Step) -> None:
        """A move reads a slot or a constant as well as it reads a register, and writes a slot as well."""
        values = _values_read(step)
        if not self.is_rehearsal:
            for move in step.moves:
                move.source = self._source(move.source)
        self._finish_reads(values)
        takes_registers = self.now == 0
        may_share = step is self.region.exit and self.region.slack < self.capacity // 4
        for index, move in enumerate(step.moves):
            if may_share and self._shares_register(self.known[values[index]], move.target):
                continue
            if move.target.home != Home.SLOT:
                takes_registers = True
                self._hold(move.target).carrier = move.source if move.source.is_carrier else None
        if takes_registers:
            self._make_room(self.capacity)
        for move in step.moves:
            if move.target.is_banished and move.target.home == Home.REGISTER:
                self._banish(self.known[move.target])

    def _shares_register(self, source: _Resident, carrier: Value) -> bool:
        """A value that is also read after its loop most likely lies in its carrier's register, and counts once."""
        if source not in self.held or source.feeds is not carrier or carrier.home == Home.SLOT or carrier.is_banished:
            return False
        source.needed_at = self.now
        return True

    def _walk_instruction(self, step: Step, steps: list[Step]) -> None:
        values = _values_read(step)
        missing = 0
        for value in values:
            resident = self.known[value]
            if resident.needed_at != self.now and resident.holder is None and value.home == Home.REGISTER:
                missing += 1
            resident.needed_at = self.now
        early = self._reloads_ahead(values) if missing else []
        missing += len(early)
        for site in step.writes:
            if site.is_early:
                missing += len(site.values)
        self._make_room(self.capacity - missing)
        moves: list[Move] = []
        for site in step.reads:
            if site.index != NOWHERE:
                self._gather(site, moves)
        for resident in early:
            resident.needed_at = NOWHERE
            source = resident.value if self.is_rehearsal else self._source(resident.value)
            self._hold(resident.value)
            if not self.is_rehearsal:
                resident.holder = self.program.copy_tuple([source], self.region.number, moves)[0]
        if moves:
            steps.append(Step(step.instruction, moves))
        self._finish_reads(values)
        if step.clobbers:
            self._make_room((self.allowed & ~step.clobbers).bit_count())
        written = [self._hold(value) for site in step.writes for value in site.values]
        for resident in written:
            resident.needed_at = self.now
        self._make_room(self.capacity)
        for resident in written:
            self._release_if_done(resident)

    def _reloads_ahead(self, due: list[Value]) -> list[_Resident]:
        """What the next steps will reload from memory. It comes with a reload that is due, so that one wait serves."""
        found: list[_Resident] = []
        room = self.capacity // _SHARE_AHEAD - self.region.slack // 2 if self.program.file.first_unit else 0
        if room <= 0 or not any(self._is_in_memory(value) for value in due):
            return found
        for step in self.region.steps[self.now + 1 : self.now + _LOOKAHEAD]:
            if step.clobbers or len(found) >= room:
                break
            for site in [] if step.is_copy else step.reads:
                if len(site.values) == 1 and site.index != NOWHERE and self._is_in_memory(site.values[0]):
                    resident = self.known[site.values[0]]
                    if resident.needed_at != self.now and not resident.value.is_banished:
                        resident.needed_at = self.now
                        found.append(resident)
        return found

    def _is_in_memory(self, value: Value) -> bool:
        resident = self.known[value]
        if resident.holder is not None or value.home != Home.REGISTER or value.is_carrier:
            return False
        backing = value.origin.backing
        is_defined = resident.was_evicted or value.region != self.region.number
        return is_defined and (backing is None or backing.home != Home.CONSTANT)

    def _gather(self, site: Site, moves: list[Move]) -> None:
        """Bring an operand's values into registers, side by side."""
        if self.is_rehearsal:
            for value in site.values:
                self._hold(value)
            return
        sources = [self._source(value) for value in site.values]
        is_ready = all(source.home in (Home.REGISTER, Home.UNDEFINED) for source in sources)
        if not is_ready or not self.program.is_tuple(sources):
            made = {move.target: move.source for move in moves}
            sources = [made.get(source, source) for source in sources]
            sources = self.program.copy_tuple(sources, self.region.number, moves)
            for index, value in enumerate(site.values):
                if value.home == Home.REGISTER:
                    self._hold(value).holder = sources[index]
        site.values = sources

    def _source(self, value: Value) -> Value:
        """What to read for the value's bits."""
        if value.home != Home.REGISTER or value.is_carrier:
            return value
        holder = self.known[value].holder
        if holder is not None:
            return holder
        origin = value.origin
        if origin.backing is None:
            origin.backing = self.program.new_value(Home.SLOT, origin.region)
            origin.backing.copy_of = origin
            self.new_slots.add(origin)
        return origin.backing

    def _make_room(self, capacity: int) -> None:
        excess = len(self.held) - max(capacity - self.region.slack, 0)
        if excess <= 0:
            return
        candidates = []
        for resident in self.held:
            if resident.needed_at != self.now and resident.value.home == Home.REGISTER:
                resident.rank = self._rank_of(resident)
                candidates.append(resident)
        for resident in nlargest(excess, candidates, key=_rank):
            self._evict(resident)

    def _rank_of(self, resident: _Resident) -> int:
        value = resident.value
        backing = value.origin.backing
        bonus = _CONSTANT_BONUS if backing is not None and backing.home == Home.CONSTANT else 1
        if len(resident.uses) == 1 and resident.feeds is not None and resident.feeds.home == Home.SLOT:
            return _NOT_HERE  # it will be stored anyway
        if resident.uses:
            return (resident.uses[-1] - self.now) * bonus
        if value.is_carrier:
            return 0
        return _NOT_HERE - self.costs[value.bit] * _CONSTANT_BONUS // bonus

    def _evict(self, resident: _Resident) -> None:
        value = resident.value
        del self.held[resident]
        resident.holder = None
        resident.was_evicted = True
        carrier = value if value.is_carrier else resident.carrier
        if carrier is not None:
            carrier.home = Home.SLOT
        if self._outlives_block(value):
            self.absent |= 1 << value.bit
            self.absent_from[self._first_region_reached(value)] |= 1 << value.bit

    def _first_region_reached(self, value: Value) -> int:
        """From the current one, without passing the value's definition."""
        first = self.region.number + 1
        defining_cycle = self.program.regions[value.region].cycle
        cycle = self.region.cycle
        while cycle is not None and not cycle.encloses(defining_cycle):
            first = self.program.region_of(cycle.header).number
            cycle = cycle.parent
        return first

    def _add_stores(self, region: Region) -> None:
        steps = []
        for step in region.steps:
            steps.append(step)
            if step.is_copy:
                for move in step.moves.copy():
                    backing = move.source.origin.backing
                    if move.target.is_carrier and move.target.home == Home.SLOT and backing is not None:
                        move.source = backing
                    self._store(move.target, move.source, step.moves)
            else:
                stores: list[Move] = []
                for site in step.writes:
                    for value in site.values:
                        self._store(value, value, stores)
                if stores and step.instruction is not None:
                    steps.append(Step(step.instruction.next, stores))
        region.steps = steps

    def _store(self, value: Value, source: Value, moves: list[Move]) -> None:
        if value.backing is not None and value in self.new_slots:
            moves.append(Move(value.backing, source))


def _rank(resident: _Resident) -> int:
    return resident.rank


def _values_read(step: Step) -> list[Value]:
    if step.is_copy:
        return [move.source for move in step.moves]
    return [value for site in step.reads for value in site.values]


def _reload_costs(program: Program) -> list[int]:
    """For each shared value, how often other blocks read it, if a loop runs eight times."""
    costs = [0] * len(program.shared)
    for region in program.regions:
        frequency = 1 << 3 * min(region.depth, 8)
        for step in region.steps:
            for value in _values_read(step):
                if value.bit != NOWHERE and value.region != region.number:
                    costs[value.bit] += frequency
    return costs


def spill(program: Program) -> None:
    """Needs the program's liveness, and leaves it out of date."""
    _Spiller(program).run()
