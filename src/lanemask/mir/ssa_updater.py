"""Puts a value that several blocks assign into SSA form.

Phis may stand on the iterated dominance frontier of the assigning blocks (Cytron and others), and are made only when a
query reaches them. The frontiers are computed once for a function. They leave out back edges, which would make them
quadratic in a nest of loops: instead a block leads to the header of the cycle around it (after Ramalingam). A variable
then costs what its own frontier and queries do, however many blocks lie between them.
"""

from __future__ import annotations

from bisect import bisect_right

from lanemask.core.dominators import NO_NODE
from lanemask.mir.model import Block, Function, Instruction, Register, Role
from lanemask.mir.opcodes import IMPLICIT_DEF, PHI
from lanemask.mir.registers import RegisterClass


def undefined_at_end(block: Block, register_class: RegisterClass) -> Register:
    register = block.function.new_register(register_class)
    block.emit(block.first_terminator(), IMPLICIT_DEF, [register.operand(Role.DEF)])
    return register


class SsaUpdater:
    """Serves any number of variables, for as long as the function's edges and blocks do not change."""

    def __init__(self, function: Function) -> None:
        graph = function.graph()
        self.function = function
        self.dominators = graph.dominators()
        self.ranks = [NO_NODE] * len(function.blocks)  # in the dominator tree's preorder
        for rank, node in enumerate(self.dominators.preorder):
            self.ranks[node] = rank
        self.frontiers: list[list[int]] = [[] for _ in function.blocks]
        parents = self.dominators.parent
        for join in graph.order:
            for node in graph.predecessors[join]:
                if not graph.is_reachable(node) or self.dominators.dominates(join, node):
                    continue
                while node != parents[join] and not (self.frontiers[node] and self.frontiers[node][-1] == join):
                    self.frontiers[node].append(join)
                    node = parents[node]
        for cycle in graph.cycles().cycles:
            for node in cycle.own_nodes:
                self.frontiers[node].append(cycle.header)
            if cycle.parent is not None:
                self.frontiers[cycle.header].append(cycle.parent.header)

    def dominators_first(self, blocks: list[Block]) -> list[Block]:
        """The reachable ones among `blocks`, each after those that dominate it."""
        ranks = sorted([self.ranks[block.number] for block in blocks])
        return [self.function.blocks[self.dominators.preorder[rank]] for rank in ranks if rank >= 0]

    def variable(self, register_class: RegisterClass, assigning: list[Block], root: int) -> Variable:
        """One that the blocks in `assigning` assign. It is undefined on each entry to `root`, which dominates them."""
        return Variable(self, register_class, assigning, root)


class Variable:
    """Assign each block before asking about one that it dominates, and end with `finish`. None is undefined."""

    def __init__(self, updater: SsaUpdater, register_class: RegisterClass, assigning: list[Block], root: int) -> None:
        self._updater = updater
        self._class = register_class
        self._assigning = {block.number for block in assigning}
        self._assigned: dict[int, Register] = {}
        self._phis: dict[int, Instruction] = {}
        self._unfinished: list[Instruction] = []
        self._joins = self._iterated_frontier(root)
        # The blocks where the value changes, as a tree of their own under dominance.
        self._ranks = sorted(
            [updater.ranks[node] for node in self._assigning | self._joins if updater.ranks[node] >= 0]
        )
        self._above: dict[int, int] = {}
        previous = NO_NODE
        for rank in self._ranks:
            node = updater.dominators.preorder[rank]
            self._above[node] = self._climb(previous, node)
            previous = node

    def assign(self, block: Block, value: Register) -> None:
        """Give the value that the variable has at the end of this assigning block."""
        self._assigned[block.number] = value

    def value_at_start(self, block: Block) -> Register | None:
        if block.number in self._joins:
            return self._phi(block.number).result
        return self._value_at_end(self._updater.dominators.parent[block.number])

    def value_at_end(self, block: Block) -> Register | None:
        return self._value_at_end(block.number)

    def finish(self) -> None:
        """Give the new phis their inputs."""
        while self._unfinished:
            phi = self._unfinished.pop()
            operands = phi.operands.copy()
            for predecessor in phi.block.predecessors:
                value = self.value_at_end(predecessor) or undefined_at_end(predecessor, self._class)
                value.clear_kill_flags()
                operands += [value.use(), predecessor.operand()]
            phi.rewrite(PHI, operands)

    def _iterated_frontier(self, root: int) -> set[int]:
        joins: set[int] = set()
        work = list(self._assigning)
        while work:
            for join in self._updater.frontiers[work.pop()]:
                if join not in joins and join != root and self._updater.dominators.dominates(root, join):
                    joins.add(join)
                    work.append(join)
        return joins

    def _climb(self, change: int, node: int) -> int:
        while change != NO_NODE and not self._updater.dominators.dominates(change, node):
            change = self._above[change]
        return change

    def _value_at_end(self, node: int) -> Register | None:
        if node in self._assigning:
            return self._assigned[node]
        index = 0 if node == NO_NODE else bisect_right(self._ranks, self._updater.ranks[node])
        change = self._climb(self._updater.dominators.preorder[self._ranks[index - 1]], node) if index else NO_NODE
        if change == NO_NODE:
            return None
        return self._assigned[change] if change in self._assigning else self._phi(change).result

    def _phi(self, node: int) -> Instruction:
        if node not in self._phis:
            block = self._updater.function.blocks[node]
            result = block.function.new_register(self._class)
            self._phis[node] = block.emit(block.first, PHI, [result.operand(Role.DEF)])
            self._unfinished.append(self._phis[node])
        return self._phis[node]
