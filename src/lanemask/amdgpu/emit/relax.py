"""Branch relaxation: lets branches reach further than their 16 bits, by hopping from island to island.

Needs physical registers and final instruction sizes. It only adds S_BRANCH, which reads and writes no register, so
waits stay right and no SGPRs have to be set aside. A function that is too long is cut into segments. A branch reaches
its own segment and both neighbours; one that goes further takes a hop in the island between each two segments.

    bb.0: S_CBRANCH_SCC1 %bb.2          bb.0: S_CBRANCH_SCC1 %bb.3
    bb.1: (200 KB of code)              bb.1: (48 KB of code)  S_BRANCH %bb.4
    bb.2:                               bb.3: S_BRANCH %bb.5
                                        bb.4: (48 KB of code)  ...

Linear in the instructions and the hops. Branches to one block share their hops.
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
_SEGMENT: Final = 48 << 10
_MAX_HOPS: Final = 7000  # in one island, so that a branch can cross it and two segments
_CLAUSE: Final = opcode("S_CLAUSE")


def relax_branches(function: Function) -> None:
    instructions = function.instructions()
    padding = sum([block_alignment(block) for block in function.blocks if block.properties])
    if len(instructions) * LARGEST_SIZE + padding <= _REACH:
        return
    target = subtarget_of(function)
    encoder = Encoder(target.generation, target.wave_size)
    for instruction in instructions:
        instruction.number = encoder.size_of(instruction)
    if _has_far_branch(function):
        _Islands(function, _cut_into_segments(function)).route_branches()


def _has_far_branch(function: Function) -> bool:
    starts = [0]
    for block in function.blocks:
        starts.append(starts[-1] + block_alignment(block) - 4 + sum([step.number for step in block.instructions()]))
    for block in function.blocks:
        for successor in block.successors:
            first, last = starts[successor.number], starts[block.number + 1]
            if abs(first - last) + block_alignment(successor) + LARGEST_SIZE > _REACH:
                return True
    return False


def _cut_into_segments(function: Function) -> list[list[Block]]:
    """Split blocks where a segment is full, though not inside a clause, a bundle or a block's terminators."""
    segments: list[list[Block]] = [[]]
    size = 0
    for block in function.blocks.copy():
        if size >= _SEGMENT:
            segments.append([])
            size = 0
        size += block_alignment(block)
        segments[-1].append(block)
        cuts = []
        clause_left = 0
        for step in block.instructions():
            if (
                size >= _SEGMENT
                and clause_left <= 0
                and not step.flags & Mark.BUNDLED
                and not step.has(Trait.TERMINATOR)
            ):
                cuts.append(step)
                size = 0
            size += step.number
            clause_left = (
                (step.operands[0].value & 63) + 1 if step.opcode is _CLAUSE else clause_left - min(step.number, 1)
            )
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
            if len(hops) > _MAX_HOPS:
                raise self.function.source.error(f"more than {_MAX_HOPS} far branches cross one place in this function")
            if hops and segment[0] in layout[-1].successors and falls_through(layout[-1]):
                self._jump(layout[-1], segment[0])
            layout += [*hops.values(), *segment]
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


BRANCH_RELAXATION: Final = MachinePass("branch-relaxation", relax_branches, needs=Form.ALLOCATED)
