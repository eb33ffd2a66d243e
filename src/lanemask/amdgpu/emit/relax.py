"""`branch-relaxation`: lets branches reach further than their 16 bits, by hopping from island to island.

Needs physical registers and final instruction sizes. It only adds S_BRANCH, which reads and writes no register, so
waits stay right and no SGPRs have to be set aside. A function that is too long is cut into segments. A branch reaches
its own segment and both neighbours; one that goes further takes a hop in the island between each two segments.

    bb.0: S_CBRANCH_SCC1 %bb.2          bb.0: S_CBRANCH_SCC1 %bb.3
    bb.1: (200 KB of code)              bb.1: (48 KB of code)  S_BRANCH %bb.4
    bb.2:                               bb.3: S_BRANCH %bb.5
                                        bb.4: (48 KB of code)  ...

Linear in the instructions and the hops. Branches to one block share their hops, and the more hops an island may have,
the shorter the segments are.
"""

from typing import Final

from lanemask.amdgpu.emit.code import block_alignment
from lanemask.amdgpu.isa.encoder import LARGEST_SIZE, Encoder
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.edges import falls_through
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Mark, Register
from lanemask.mir.opcodes import Trait

_REACH: Final = (1 << 17) - 4  # bytes
_LONGEST_SEGMENT: Final = 48 << 10
_OVERHANG: Final = 2400  # by which a clause, terminators or padding may lengthen a segment
_MAX_HOPS: Final = 24000  # in one island
_SHORTEST_SEGMENT: Final = (_REACH - 4 * _MAX_HOPS) // 2 - _OVERHANG
_CLAUSE: Final = opcode("S_CLAUSE")
_CLAUSE_LENGTH: Final = 63  # the bits of its operand that hold that, less one


def relax_branches(function: Function) -> None:
    instructions = function.instructions()
    padding = sum([block_alignment(block) for block in function.blocks if block.properties])
    if len(instructions) * LARGEST_SIZE + padding <= _REACH:
        return
    target = subtarget_of(function)
    encoder = Encoder(target.generation, target.wave_size)
    for instruction in instructions:
        instruction.number = encoder.size_of(instruction)
    starts = [0]
    for block in function.blocks:
        starts.append(starts[-1] + block_alignment(block) - 4 + sum([step.number for step in block.instructions()]))
    if not _has_far_branch(function, starts):
        return
    hops = _most_hops(function, starts)
    if hops > _MAX_HOPS:
        raise function.source.error(f"{hops} far branches cross one place in this function, and {_MAX_HOPS} may")
    length = min((_REACH - 4 * hops) // 2 - _OVERHANG, _LONGEST_SEGMENT)  # a branch crosses two, and an island
    _Islands(function, _cut_into_segments(function, length)).route_branches()


def _has_far_branch(function: Function, starts: list[int]) -> bool:
    for block in function.blocks:
        for successor in block.successors:
            first, last = starts[successor.number], starts[block.number + 1]
            if abs(first - last) + block_alignment(successor) + LARGEST_SIZE > _REACH:
                return True
    return False


def _most_hops(function: Function, starts: list[int]) -> int:
    """A bound on the blocks that far branches reach across any one place."""
    changes = [0] * (len(function.blocks) + 1)
    for goal in function.blocks:
        first = last = goal.number
        for source in goal.predecessors:
            if abs(starts[source.number + 1] - starts[goal.number]) > _SHORTEST_SEGMENT:
                first, last = min(first, source.number), max(last, source.number)
        if first < last:
            changes[first] += 1
            changes[last + 1] -= 1
    most = crossing = 0
    for change in changes:
        crossing += change
        most = max(most, crossing)
    return most


def _cut_into_segments(function: Function, length: int) -> list[list[Block]]:
    """Split blocks where a segment is full, though not inside a clause, a bundle or a block's terminators."""
    segments: list[list[Block]] = [[]]
    size = 0
    for block in function.blocks.copy():
        if size >= length:
            segments.append([])
            size = 0
        size += block_alignment(block)
        segments[-1].append(block)
        cuts = []
        clause_left = 0
        for step in block.instructions():
            if size >= length and clause_left <= 0 and not step.flags & Mark.BUNDLED and not step.has(Trait.TERMINATOR):
                cuts.append(step)
                size = 0
            size += step.number
            if step.opcode is _CLAUSE:
                clause_left = (step.operands[0].value & _CLAUSE_LENGTH) + 1
            elif step.number:
                clause_left -= 1
        segments += [[tail] for tail in _split(block, cuts)]
    return segments


def _split(block: Block, cuts: list[Instruction]) -> list[Block]:
    """The new blocks that begin at the cuts. Each takes as live all that was live or written before it."""
    if not cuts:
        return []
    successors = block.successors.copy()
    for successor in successors:
        block.remove_successor(successor)
    live: dict[Register, None] = dict.fromkeys(block.live_ins)
    pieces = [block]
    for step in block.instructions():
        if len(pieces) <= len(cuts) and step is cuts[len(pieces) - 1]:
            tail = block.function.add_block()
            tail.live_ins = list(live)
            pieces[-1].add_successor(tail)
            pieces.append(tail)
        live.update({operand.register: None for operand in step.operands if operand.is_def})
        step.move(pieces[-1], None)
    for successor in successors:
        pieces[-1].add_successor(successor)
    return pieces[1:]


class _Islands:
    def __init__(self, function: Function, segments: list[list[Block]]) -> None:
        self.function = function
        self.segments = segments
        self.segment_of = {block: index for index, segment in enumerate(segments) for block in segment}
        self.hops: list[dict[Block, Block]] = [{} for _ in segments]  # of the island before each segment, by goal

    def route_branches(self) -> None:
        for block, index in self.segment_of.items():
            for goal in block.successors.copy():
                distance = self.segment_of[goal] - index
                if abs(distance) > 1:
                    block.redirect(goal, self._hop(index + 1 if distance > 0 else index, goal))
        layout: list[Block] = []
        for hops, segment in zip(self.hops, self.segments, strict=True):
            if hops and segment[0] in layout[-1].successors and falls_through(layout[-1]):
                self._jump(layout[-1], segment[0])
            # All islands have one order, so that a hop crosses only one island's worth of the two.
            layout += [hops[goal] for goal in sorted(hops, key=_number)] + segment
        self.function.set_blocks(layout)

    def _hop(self, island: int, goal: Block) -> Block:
        """The island's block that leads to `goal`, made along with those that it needs on the way."""
        home = self.segment_of[goal]
        step = 1 if island <= home else -1
        last = home if step > 0 else home + 1
        known = island
        while known != last + step and goal not in self.hops[known]:
            known += step
        onward = goal if known == last + step else self.hops[known][goal]
        for index in range(known - step, island - step, -step):
            hop = self.hops[index][goal] = self.function.add_block()
            hop.live_ins = goal.live_ins
            self._jump(hop, onward)
            onward = hop
        return onward

    def _jump(self, block: Block, destination: Block) -> None:
        block.emit(None, self.function.target.jump_opcode(), [destination.operand()])
        block.add_successor(destination)


def _number(block: Block) -> int:
    return block.number


BRANCH_RELAXATION: Final = MachinePass("branch-relaxation", relax_branches, needs=Form.ALLOCATED)
