"""Lower the number of live values to what the file holds, by Belady's rule within each block.

An evicted value is stored once, just after its definition, and reloaded in the block that needs it, just before the
need; a constant is made again instead. So a store runs with the lanes of the definition and a reload with those of
the use, wherever `exec` changes between them. A value that is evicted while later blocks need it stays out of
registers between blocks from there on, and in all of the loops around that place. A rehearsal finds those values.
Slots are values too: a phi can live in one, and they are coalesced like registers.
"""

from typing import Final

from lanemask.amdgpu.allocate.live_sets import NOTHING_LIVE, LiveSet
from lanemask.amdgpu.allocate.program import NOWHERE, Home, Move, Program, Region, Site, Step, Value, frequency
from lanemask.amdgpu.allocate.residents import Resident, Residents

CLOSE: Final = 8  # steps between two uses that are close
_LOOKAHEAD: Final = 96  # steps whose reloads may join one that is due
_SHARE_AHEAD: Final = 16  # one in so many registers may be reloaded early


class _Spiller:
    def __init__(self, program: Program) -> None:
        self.program: Final = program
        self.allowed = program.file.allowed
        self.capacity = self.allowed.bit_count()
        self.reads = [[_values_read(step) for step in region.steps] for region in program.regions]
        self.residents: Final = Residents(_reload_costs(program, self.reads))
        self.absent_from: dict[int, list[int]] = {}  # by region
        self.absent = NOTHING_LIVE  # the shared values that no register holds between blocks, from here on
        self.arriving = NOTHING_LIVE  # those that registers hold on entry to the current one
        self.new_slots: set[Value] = set()
        self.is_rehearsal = True
        self.region = program.regions[0]
        self.now = 0

    def run(self) -> None:
        banished = [value.bit for value in self.program.shared if value.is_banished]
        for is_rehearsal in [True, False] if len(self.program.regions) > 1 else [False]:
            self.is_rehearsal = is_rehearsal
            self.absent = NOTHING_LIVE.changed([], banished)
            for region in self.program.regions:
                if region.number in self.absent_from:
                    self.absent = self.absent.changed([], self.absent_from[region.number])
                self._walk(region)
        for region in self.program.regions:
            self._add_stores(region)

    def _walk(self, region: Region) -> None:
        self.region = region
        self._arrive(region.live_in.difference(self.absent) if region.number else NOTHING_LIVE)
        reads = self.reads[region.number]
        self.residents.enter(reads)
        for move in [] if region.exit is None else region.exit.moves:
            self.residents.of(move.source).feeds = move.target
        for value in self.program.inputs if region.number == 0 else []:
            self._hold(value)
        steps: list[Step] = []
        for now, step in enumerate(region.steps):
            self.now = now
            if step.is_copy:
                self._walk_moves(step, reads[now])
            else:
                self._walk_instruction(step, reads[now], steps)
            steps.append(step)
        if not self.is_rehearsal:
            region.steps = steps

    def _arrive(self, arriving: LiveSet) -> None:
        """Hold just these values."""
        shared, earlier = self.program.shared, self.arriving
        self.arriving = arriving
        for resident in self.residents.leave():
            if resident.value.bit != NOWHERE and arriving.has(resident.value.bit):
                self._occupy(resident)
        for bit in earlier.without(arriving):
            resident = self.residents.peek(shared[bit])
            resident.holder = None
            self.residents.release(resident)
        for bit in arriving.without(earlier):
            self._occupy(self.residents.peek(shared[bit]))

    def _hold(self, value: Value) -> Resident:
        return self._occupy(self.residents.of(value))

    def _occupy(self, resident: Resident) -> Resident:
        value = resident.value
        if value.home == Home.REGISTER or (value.home == Home.FIXED and self.allowed >> value.location & 1):
            resident.holder = value
            self.residents.hold(resident)
        return resident

    def _outlives_block(self, value: Value) -> bool:
        bit = value.bit
        return bit != NOWHERE and self.region.live_out.has(bit) and not self.absent.has(bit)

    def _release_if_done(self, resident: Resident) -> None:
        value = resident.value
        if not resident.uses and not self._outlives_block(value):
            self.residents.release(resident)
        elif value.is_banished:
            self._banish(resident)

    def _banish(self, resident: Resident) -> None:
        if resident.is_held and not (resident.uses and resident.next_use - self.now <= CLOSE):
            self._evict(resident)

    def _finish_reads(self, values: list[Value]) -> None:
        for value in values:
            resident = self.residents.read(value)
            resident.needed_at = NOWHERE
            resident.carrier = None
            self._release_if_done(resident)

    def _walk_moves(self, step: Step, values: list[Value]) -> None:
        """A move reads a slot or a constant as well as it reads a register, and writes a slot as well."""
        if not self.is_rehearsal:
            for move in step.moves:
                move.source = self._source(move.source)
        self._finish_reads(values)
        takes_registers = self.now == 0
        may_share = step is self.region.exit and self.region.slack < self.capacity // 4
        for index, move in enumerate(step.moves):
            if may_share and self._shares_register(self.residents.of(values[index]), move.target):
                continue
            if move.target.home != Home.SLOT:
                takes_registers = True
                self._hold(move.target).carrier = move.source if move.source.is_carrier else None
        if takes_registers:
            self._make_room(self.capacity)
        for move in step.moves:
            if move.target.is_banished and move.target.home == Home.REGISTER:
                self._banish(self.residents.of(move.target))

    def _shares_register(self, source: Resident, carrier: Value) -> bool:
        """A value that is also read after its loop most likely lies in its carrier's register, and counts once."""
        if not source.is_held or source.feeds is not carrier or carrier.home == Home.SLOT or carrier.is_banished:
            return False
        source.needed_at = self.now
        return True

    def _walk_instruction(self, step: Step, values: list[Value], steps: list[Step]) -> None:
        missing = 0
        for value in values:
            resident = self.residents.of(value)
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

    def _reloads_ahead(self, due: list[Value]) -> list[Resident]:
        """What the next steps will reload from memory. It comes with a reload that is due, so that one wait serves."""
        found: list[Resident] = []
        room = self.capacity // _SHARE_AHEAD - self.region.slack // 2 if self.program.file.first_unit else 0
        if room <= 0 or not any(self._is_in_memory(value) for value in due):
            return found
        for index in range(self.now + 1, min(self.now + _LOOKAHEAD, len(self.region.steps))):
            step = self.region.steps[index]
            if step.clobbers or len(found) >= room:
                break
            for site in step.reads:
                if len(site.values) == 1 and site.index != NOWHERE and self._is_in_memory(site.values[0]):
                    resident = self.residents.of(site.values[0])
                    if resident.needed_at != self.now and not resident.value.is_banished:
                        resident.needed_at = self.now
                        found.append(resident)
        return found

    def _is_in_memory(self, value: Value) -> bool:
        resident = self.residents.of(value)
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
        if len(site.values) == 1 and self.residents.of(site.values[0]).holder is site.values[0]:
            return
        sources = [self._source(value) for value in site.values]
        is_ready = True
        for source in sources:
            is_ready = is_ready and (source.home == Home.REGISTER or source.home == Home.UNDEFINED)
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
        holder = self.residents.of(value).holder
        if holder is not None:
            return holder
        origin = value.origin
        if origin.backing is None:
            origin.backing = self.program.new_value(Home.SLOT, origin.region)
            origin.backing.copy_of = origin
            self.new_slots.add(origin)
        return origin.backing

    def _make_room(self, capacity: int) -> None:
        excess = self.residents.count - max(capacity - self.region.slack, 0)
        if excess > 0:
            for resident in self.residents.least_needed(excess, self.now):
                self._evict(resident)

    def _evict(self, resident: Resident) -> None:
        value = resident.value
        self.residents.release(self.residents.of(value))
        resident.holder = None
        resident.was_evicted = True
        carrier = value if value.is_carrier else resident.carrier
        if carrier is not None:
            carrier.home = Home.SLOT
        if self._outlives_block(value):
            self.absent = self.absent.changed([], [value.bit])
            self.absent_from.setdefault(self._first_region_reached(value), []).append(value.bit)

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


def _values_read(step: Step) -> list[Value]:
    if step.is_copy:
        return [move.source for move in step.moves]
    return [value for site in step.reads for value in site.values]


def _reload_costs(program: Program, reads: list[list[list[Value]]]) -> list[int]:
    """For each shared value, how often other blocks read it."""
    costs = [0] * len(program.shared)
    for region in program.regions:
        weight = frequency(region.depth)
        for values in reads[region.number]:
            for value in values:
                if value.bit != NOWHERE and value.region != region.number:
                    costs[value.bit] += weight
    return costs


def spill(program: Program) -> None:
    """Needs the program's liveness, and leaves it out of date."""
    _Spiller(program).run()
