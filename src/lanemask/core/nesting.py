"""An order of a graph's nodes in which every cycle is one run, and only edges to a header lead backwards."""

from lanemask.core.cycles import Cycle, CycleForest
from lanemask.core.graph import FlowGraph


class NestedOrder:
    """Reverse postorder with each cycle gathered behind its header.

    `frontiers` has, for each node, where control can go on to from the part of its cycle that the node dominates.
    """

    def __init__(self, graph: FlowGraph) -> None:
        forest = graph.cycles()
        members: list[list[int]] = [[] for _ in range(len(forest.cycles) + 1)]
        for node in graph.order:
            cycle = _level(forest, node)
            members[-1 if cycle is None else cycle.number].append(node)
        self.nodes: list[int] = []
        self.position = [-1] * len(graph.successors)
        self._sizes = [len(cycle.own_nodes) for cycle in forest.cycles]
        for cycle in reversed(forest.cycles):
            if cycle.parent is not None:
                self._sizes[cycle.parent.number] += self._sizes[cycle.number]
        work = members[-1][::-1]
        while work:
            node = work.pop()
            self.position[node] = len(self.nodes)
            self.nodes.append(node)
            cycle = forest.innermost[node]
            if cycle is not None and cycle.header == node:
                work.extend(members[cycle.number][::-1])
        self.frontiers = _frontiers(graph)

    def last_position(self, cycle: Cycle) -> int:
        return self.position[cycle.header] + self._sizes[cycle.number] - 1


def cycle_exits(graph: FlowGraph) -> list[list[int]]:
    """For each cycle, the nodes outside it that its edges lead to."""
    forest = graph.cycles()
    exits: list[list[int]] = [[] for _ in forest.cycles]
    listed_for = [-1] * len(graph.successors)
    for cycle in reversed(forest.cycles):
        ends = [end for node in cycle.own_nodes for end in graph.successors[node]]
        for child in cycle.children:
            ends.extend(exits[child.number])
        for end in ends:
            if listed_for[end] != cycle.number and not forest.contains(cycle, end):
                listed_for[end] = cycle.number
                exits[cycle.number].append(end)
    return exits


def _level(forest: CycleForest, node: int) -> Cycle | None:
    """The cycle that a node lies in, when a header stands for its whole cycle."""
    cycle = forest.innermost[node]
    return cycle.parent if cycle is not None and cycle.header == node else cycle


def _frontiers(graph: FlowGraph) -> list[list[int]]:
    """A node takes over the frontier of each node of its own cycle that it dominates, also behind an inner cycle."""
    forest, dominators = graph.cycles(), graph.dominators()
    frontiers = graph.successors.copy()
    seen_for = [-1] * len(frontiers)
    for node in graph.search.postorder:
        seen_for[node] = node
        frontier: list[int] = []
        ends = graph.successors[node].copy()
        for end in ends:
            if seen_for[end] == node:
                continue
            seen_for[end] = node
            if _level(forest, end) is forest.innermost[node] and dominators.dominates(node, end):
                ends.extend(frontiers[end])
            else:
                frontier.append(end)
        frontiers[node] = frontier
    return frontiers
