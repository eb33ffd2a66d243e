"""The nest of cycles in a graph, irreducible ones included, by Havlak's algorithm."""

from __future__ import annotations

from lanemask.core.dominators import DepthFirstSearch


class Cycle:
    """A maximal strongly connected region of its parent without the parent's header."""

    def __init__(self, header: int) -> None:
        self.header = header
        self.entries = [header]
        self.parent: Cycle | None = None
        self.children: list[Cycle] = []
        self.own_nodes = [header]  # those in no child
        self.depth = 1
        self.number = 0  # in `CycleForest.cycles`, where its descendants follow it
        self.last_descendant = 0
        self.skip = 0  # the number of an ancestor, such that skips reach any ancestor in logarithmic time (Myers)

    @property
    def is_reducible(self) -> bool:
        return len(self.entries) == 1

    def encloses(self, other: Cycle | None) -> bool:
        """A cycle encloses itself."""
        return other is not None and self.number <= other.number <= self.last_descendant


class CycleForest:
    """`cycles` lists parents before children; `innermost` is indexed by node."""

    def __init__(self, search: DepthFirstSearch, predecessors: list[list[int]]) -> None:
        self.innermost: list[Cycle | None] = [None] * len(predecessors)
        self.cycles: list[Cycle] = []
        self._outermost_header = list(range(len(predecessors)))
        found = []
        for header in reversed(search.preorder):
            latches = [node for node in predecessors[header] if search.is_ancestor(header, node)]
            if latches:
                found.append(self._collect(header, latches, search, predecessors))
        self._number([cycle for cycle in found if cycle.parent is None])

    def depth(self, node: int) -> int:
        cycle = self.innermost[node]
        return 0 if cycle is None else cycle.depth

    def contains(self, cycle: Cycle, node: int) -> bool:
        return cycle.encloses(self.innermost[node])

    def outermost_without(self, node: int, other: int) -> Cycle | None:
        """The outermost cycle that holds `node` and not `other`."""
        cycle = self.innermost[node]
        if cycle is None or self.contains(cycle, other):
            return None
        while cycle.parent is not None and not self.contains(cycle.parent, other):
            far = self.cycles[cycle.skip]
            cycle = cycle.parent if self.contains(far, other) else far
        return cycle

    def nodes(self, cycle: Cycle) -> list[int]:
        """All of a cycle's nodes, its header first."""
        return [node for inner in self.cycles[cycle.number : cycle.last_descendant + 1] for node in inner.own_nodes]

    def _collect(self, header: int, work: list[int], search: DepthFirstSearch, predecessors: list[list[int]]) -> Cycle:
        cycle = Cycle(header)
        self.innermost[header] = cycle
        while work:
            node = self._find(work.pop())
            if node == header:
                continue
            self._outermost_header[node] = header
            inner = self.innermost[node]
            if inner is None:
                self.innermost[node] = cycle
                cycle.own_nodes.append(node)
            else:
                inner.parent = cycle
                cycle.children.append(inner)
            for entry in [node] if inner is None else inner.entries:
                entered_from_outside = False
                for predecessor in predecessors[entry]:
                    if search.is_ancestor(header, predecessor):
                        work.append(predecessor)
                    elif search.rank[predecessor] >= 0:
                        entered_from_outside = True
                if entered_from_outside:
                    cycle.entries.append(entry)
        return cycle

    def _find(self, node: int) -> int:
        headers = self._outermost_header
        while headers[node] != node:
            headers[node] = headers[headers[node]]
            node = headers[node]
        return node

    def _number(self, work: list[Cycle]) -> None:
        while work:
            cycle = work.pop()
            cycle.number = cycle.last_descendant = len(self.cycles)
            cycle.skip = cycle.number if cycle.parent is None else self._skip_from_child(cycle.parent)
            self.cycles.append(cycle)
            for child in cycle.children:
                child.depth = cycle.depth + 1
                work.append(child)
        for cycle in reversed(self.cycles):
            if cycle.parent is not None:
                cycle.parent.last_descendant = max(cycle.parent.last_descendant, cycle.last_descendant)

    def _skip_from_child(self, parent: Cycle) -> int:
        near = self.cycles[parent.skip]
        far = self.cycles[near.skip]
        return far.number if parent.depth - near.depth == near.depth - far.depth else parent.number
