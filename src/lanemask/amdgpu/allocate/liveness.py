"""Which values are live into and out of each block. Moves and constants that nothing reads are dropped.

Values that leave their block get a bit in the blocks' live sets, which Boissinot's two passes over SSA form fill in.
SGPRs are live along the wave's edges. VGPRs are live along each lane's, which are the same but for `Region.bypass`.
"""

from lanemask.amdgpu.allocate.live_sets import NOTHING_LIVE, LiveSet
from lanemask.amdgpu.allocate.program import NO_SEGMENTS, NOWHERE, Home, Program, Region, Step, Value
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.opcodes import PHI


class _Liveness:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.reads: list[list[int]] = [[] for _ in program.regions]  # the bits of values from other regions
        self.writes: list[list[int]] = [[] for _ in program.regions]

    def run(self) -> None:
        program = self.program
        for value in program.values:
            if value.is_read or value.segments:
                value.is_read = False
                value.bit = value.read_in = NOWHERE
                value.segments = NO_SEGMENTS
        program.shared = []
        for region in program.regions:
            region.live_in = NOTHING_LIVE
        for region in reversed(program.regions):
            self._scan(region)
            self._flow(region)
        self._spread_over_cycles()
        has_grown = not program.is_reducible
        while has_grown:
            has_grown = False
            for region in reversed(program.regions):
                has_grown |= self._flow(region)

    def _scan(self, region: Region) -> None:
        """Regions come in postorder, so every read of a value has been seen by the time that its write is."""
        kept = []
        for step in reversed(region.steps):
            if step.is_copy:
                if step.moves:
                    self._scan_moves(step, region)
                if not step.moves and step is not region.steps[0]:
                    continue
            elif step.is_constant and not any(value.is_read for value in step.writes[0].values):
                assert step.instruction is not None
                self.program.obsolete.append(step.instruction)
                continue
            else:
                for site in step.writes:
                    for value in site.values:
                        self._write(value, region)
                for site in step.reads:
                    for value in site.values:
                        self._read(value, region)
            kept.append(step)
        kept.reverse()
        region.steps = kept

    def _scan_moves(self, step: Step, region: Region) -> None:
        step.moves = [
            move
            for move in step.moves
            if move.target.is_read or (move.target.is_carrier and move.target.region <= region.number)
        ]
        for move in step.moves:
            self._write(move.target, region)
            self._read(move.source, region)

    def _write(self, value: Value, region: Region) -> None:
        if value.bit != NOWHERE:
            self.writes[region.number].append(value.bit)

    def _read(self, value: Value, region: Region) -> None:
        if value.home > Home.SLOT:
            return
        value.is_read = True
        if value.region != region.number and value.read_in != region.number:
            value.read_in = region.number
            if value.bit == NOWHERE:
                value.bit = len(self.program.shared)
                self.program.shared.append(value)
            self.reads[region.number].append(value.bit)

    def _flow(self, region: Region) -> bool:
        """Whether more is live into the region than was known."""
        live = NOTHING_LIVE
        for successor in region.successors:
            if successor.bypass is None or successor.fork is region:
                live = live.union(successor.live_in)
            else:
                live = live.union(self._live_before(successor, successor.bypass.live_in))
        region.live_out = live
        known = region.live_in
        region.live_in = known.union(self._live_before(region, live))
        return region.live_in is not known

    def _live_before(self, region: Region, live_after: LiveSet) -> LiveSet:
        return live_after.changed(self.writes[region.number], self.reads[region.number])

    def _spread_over_cycles(self) -> None:
        """What is live into a loop's header is live all through the loop."""
        for region in self.program.regions:
            cycle = region.cycle
            if cycle is None or not self.program.is_reducible:
                continue
            header = self.program.region_of(cycle.header)
            if header is region and cycle.parent is not None:
                region.live_in = region.live_in.union(self.program.region_of(cycle.parent.header).live_in)
            region.live_in = region.live_in.union(header.live_in)
            region.live_out = region.live_out.union(header.live_in)
            for successor in region.successors:
                if successor.number < region.number:
                    region.live_out = region.live_out.union(successor.live_in)


def find_bypasses(program: Program, target: Subtarget) -> None:
    """In the block between the two sides of an `if`, the lanes that ran the first side skip the second."""
    rejoin, switch_sides = target.mask_opcode("S_OR_SAVEEXEC"), target.mask_opcode("S_XOR", "_term")
    for region in program.regions:
        block = region.block
        first, change = block.first_non_phi(), block.first_terminator()
        if first is None or change is None or change.next is None:
            continue
        if first.opcode is not rejoin or change.opcode is not switch_sides:
            continue
        skipped = first.operands[1].register.definition
        if skipped is not None and skipped.opcode is not PHI and skipped.block in block.predecessors:
            region.fork = program.region_of(skipped.block.number)
            region.bypass = program.region_of(change.next.operands[0].target.number)


def find_liveness(program: Program) -> None:
    _Liveness(program).run()
