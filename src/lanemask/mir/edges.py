"""The edges that a block's instructions imply: how likely each is, splitting them, and where lanes part on them."""

from typing import Final

from lanemask.core.cycles import Cycle
from lanemask.mir.model import Block, Function, Instruction
from lanemask.mir.opcodes import PHI, Trait

CERTAIN: Final = 1 << 31


def layout_successor(block: Block) -> Block | None:
    blocks = block.function.blocks
    return blocks[block.number + 1] if block.number + 1 < len(blocks) else None


def falls_through(block: Block) -> bool:
    """Whether control can run past the block's last instruction."""
    last = block.last
    while last is not None and last.has(Trait.DEBUG):
        last = last.previous
    return last is None or not last.has(Trait.BARRIER)


def named_successors(block: Block) -> list[Block]:
    """The blocks that its instructions, phis aside, name."""
    named: dict[Block, None] = {}
    for instruction in block.instructions():
        if instruction.opcode is not PHI:
            for operand in instruction.operands:
                if operand.block is not None:
                    named[operand.block] = None
    return list(named)


def implied_successors(block: Block) -> list[Block]:
    """What a MIR file means when it lists no successors."""
    implied = named_successors(block)
    following = layout_successor(block)
    if following is not None and following not in implied and falls_through(block):
        implied.append(following)
    return implied


def edge_probabilities(block: Block) -> list[int]:
    """One for each successor, adding up to CERTAIN but for rounding. Edges that have none share what is left."""
    count = len(block.successors)
    unknown = count - len(block.probabilities)
    share = max(CERTAIN - sum(block.probabilities.values()), 0) // max(unknown, 1)
    weights = [block.probabilities.get(successor, share) for successor in block.successors]
    if len(set(weights)) == 1:
        weights = [1] * count
    total = sum(weights)
    if abs(total - CERTAIN) <= count:
        return weights
    return [(weight * CERTAIN + total // 2) // total for weight in weights]


def split_edges(function: Function, edges: list[tuple[Block, Block]]) -> None:
    """Each new block is laid out after its predecessor, which must then jump to wherever it fell through."""
    layout = function.blocks.copy()
    jump = function.target.jump_opcode()
    for block, _ in edges:
        following = layout_successor(block)
        if following is not None and falls_through(block):
            block.emit(None, jump, [following.operand()])
    added: dict[Block, list[Block]] = {}
    renamed: dict[Block, dict[Block, Block]] = {}
    for block, successor in edges:
        middle = function.add_block()
        middle.live_ins = successor.live_ins.copy()
        block.redirect(successor, middle)
        middle.emit(None, jump, [successor.operand()])
        middle.add_successor(successor)
        renamed.setdefault(successor, {})[block] = middle
        added.setdefault(block, []).append(middle)
    for successor, middles in renamed.items():
        successor.rename_predecessors(middles)
    function.set_blocks([placed for block in layout for placed in [block, *added.get(block, [])]])


def divergent_branch(block: Block) -> Instruction | None:
    """The terminator at which the block's lanes part, if it has one."""
    instruction = block.last
    while instruction is not None and instruction.has(Trait.TERMINATOR):
        if instruction.has(Trait.LEAVES_LANES):
            return instruction
        instruction = instruction.previous
    return None


class DivergentCycles:
    """The cycles that lanes leave at different times."""

    def __init__(self, function: Function) -> None:
        forest = function.graph().cycles()
        self._forest = forest
        self._nearest: list[Cycle | None] = [None] * len(forest.cycles)  # that encloses each cycle, or is it
        for block in function.blocks:
            if forest.innermost[block.number] is not None and divergent_branch(block) is not None:
                for successor in block.successors:
                    cycle = forest.innermost[block.number]
                    while cycle is not None and not forest.contains(cycle, successor.number):
                        self._nearest[cycle.number] = cycle
                        cycle = cycle.parent
        for each in forest.cycles:
            if self._nearest[each.number] is None and each.parent is not None:
                self._nearest[each.number] = self._nearest[each.parent.number]

    def innermost_left(self, start: Block, end: Block) -> Cycle | None:
        """Of those that hold `start` and not `end`."""
        return self._nearest_without(self._forest.innermost[start.number], end)

    def outermost_left(self, start: Block, end: Block) -> Cycle | None:
        found = None
        cycle = self.innermost_left(start, end)
        while cycle is not None:
            found, cycle = cycle, self._nearest_without(cycle.parent, end)
        return found

    def _nearest_without(self, inner: Cycle | None, end: Block) -> Cycle | None:
        cycle = None if inner is None else self._nearest[inner.number]
        return None if cycle is None or self._forest.contains(cycle, end.number) else cycle
