"""Puts right the values whose paths the new layout changed. Blocks must be in the layout's order."""

from lanemask.core.cycles import Cycle
from lanemask.core.dominators import DominatorTree
from lanemask.ir import types
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.builder import at_start
from lanemask.ir.constants import Undefined
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op


class _Use:
    """An operand, and the block that reads it: for a phi, the predecessor."""

    def __init__(self, user: Instruction, index: int, place: Block) -> None:
        self.user = user
        self.index = index
        self.place = place


def restore_dominance(function: Function) -> None:
    """A definition in a loop stops dominating a use behind it when the exits are merged. Add the phis that it needs."""
    escapes = _uses_beyond_loops(function)
    if not escapes:
        return
    dominators = function.graph().dominators()
    for definition in [each for each in function.instructions() if each in escapes]:
        reaching: _Reaching | None = None
        for use in escapes[definition]:
            if not dominators.dominates(definition.block.number, use.place.number):
                reaching = reaching or _Reaching(definition, dominators)
                use.user.set_operand(use.index, reaching.value_at(use.place))


def share_partial_phis(function: Function, uniformity: Uniformity) -> None:
    """A phi of a value and poison gives way to a phi of that value and another, so that one register serves both.

    A loop with a second exit has such pairs: what the next turn starts with, and what the loop ends with.
    """
    for block in function.blocks:
        if len(block.predecessors) == 2:
            phis = block.phis()
            if len(phis) > 1:
                for side in block.predecessors:
                    _share_phis_from(side, phis, uniformity)


def _share_phis_from(side: Block, phis: list[Instruction], uniformity: Uniformity) -> None:
    whole: dict[Value, Instruction] = {}  # by their value from `side`
    partial: list[Instruction] = []
    for phi in phis:
        if not phi.is_erased and phi.type is not types.I1:
            other = phi.operands[1 if phi.targets[0] is side else 0]
            if isinstance(other, Undefined) and other.is_poison:
                partial.append(phi)
            else:
                whole[phi.incoming(side)] = phi
    for phi in partial:
        sibling = whole.get(phi.incoming(side))
        if sibling is not None and uniformity.is_divergent(phi):
            phi.replace_with(sibling)


def close_divergent_loops(function: Function, uniformity: Uniformity) -> None:
    """Send each value that leaves a loop with a divergent exit through a phi, where each lane keeps its own."""
    forest = function.graph().cycles()
    around: list[Cycle | None] = []  # for each cycle, the innermost divergent one that encloses it
    exits: dict[Cycle, Block] = {}
    for cycle in forest.cycles:
        if uniformity.has_divergent_exit(cycle):
            around.append(cycle)
            latch = max(predecessor.number for predecessor in function.blocks[cycle.header].predecessors)
            exits[cycle] = function.blocks[latch + 1]
        else:
            around.append(None if cycle.parent is None else around[cycle.parent.number])
    if not exits:
        return
    escapes = _uses_beyond_loops(function)
    for block in function.blocks:
        innermost = forest.innermost[block.number]
        loop = None if innermost is None else around[innermost.number]
        if loop is None:
            continue
        exit = exits[loop]
        for definition in block.instructions():
            if definition not in escapes:
                continue
            uses = [use for use in escapes[definition] if not forest.contains(loop, use.place.number)]
            if uses:
                phi = at_start(exit).phi(definition.type)
                phi.add_incoming(definition, exit.predecessors[0])
                escapes[phi] = uses
                for use in uses:
                    use.user.set_operand(use.index, phi)


def _uses_beyond_loops(function: Function) -> dict[Instruction, list[_Use]]:
    """For each definition in a loop, the uses that are outside that loop or that it does not dominate."""
    forest = function.graph().cycles()
    escapes: dict[Instruction, list[_Use]] = {}
    if not forest.cycles:
        return escapes
    for block in function.blocks:
        user = block.first
        while user is not None:
            for index, operand in enumerate(user.operands):
                place = user.targets[index] if user.opcode == Op.PHI else block
                if isinstance(operand, Instruction) and operand.block is not place:
                    loop = forest.innermost[operand.block.number]
                    if loop is not None and not (
                        forest.contains(loop, place.number) and _dominates(operand.block, place)
                    ):
                        escapes.setdefault(operand, []).append(_Use(user, index, place))
            user = user.next
    return escapes


def _dominates(dominator: Block, block: Block) -> bool:
    return block.function.graph().dominators().dominates(dominator.number, block.number)


class _Reaching:
    """The value of one definition at the ends of later blocks: poison along paths that pass it by."""

    def __init__(self, definition: Instruction, dominators: DominatorTree) -> None:
        self._definition = definition
        self._dominators = dominators
        self._values: dict[Block, Value] = {definition.block: definition}
        self._unfilled: list[Instruction] = []

    def value_at(self, block: Block) -> Value:
        value = self._find(block)
        while self._unfilled:
            phi = self._unfilled.pop()
            for predecessor in phi.block.predecessors:
                phi.add_incoming(self._find(predecessor), predecessor)
        return value

    def _find(self, block: Block) -> Value:
        start = self._definition.block.number
        if block.number < start:
            return Undefined(self._definition.type)
        passed = []
        while block not in self._values and self._dominators.parent[block.number] >= start:
            passed.append(block)
            block = block.function.blocks[self._dominators.parent[block.number]]
        if block not in self._values:
            self._values[block] = self._meeting_in(block)
        for dominated in passed:
            self._values[dominated] = self._values[block]
        return self._values[block]

    def _meeting_in(self, block: Block) -> Value:
        if len(block.predecessors) == 1:
            return Undefined(self._definition.type)
        phi = at_start(block).phi(self._definition.type)
        self._unfilled.append(phi)
        return phi
