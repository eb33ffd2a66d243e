"""Dominators and cycles on random graphs, against their definitions."""

from hypothesis import given, settings
from hypothesis import strategies as st

from lanemask.core.graph import FlowGraph
from lanemask.core.nesting import NestedOrder

graphs = st.integers(1, 10).flatmap(
    lambda size: st.lists(st.lists(st.integers(0, size - 1), max_size=3), min_size=size, max_size=size)
)
seeded = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def reached(successors, starts, without=()):
    seen = set()
    work = list(starts)
    while work:
        node = work.pop()
        if node not in seen and node not in without:
            seen.add(node)
            work += successors[node]
    return seen


@seeded
@given(graphs)
def test_a_dominator_lies_on_every_path(successors):
    tree = FlowGraph(successors).dominators()
    reachable = reached(successors, [0])
    for node in reachable:
        dominated = {other for other in reachable if tree.dominates(node, other)}
        assert dominated == reachable - reached(successors, [0], [node])


@seeded
@given(graphs)
def test_a_cycle_is_what_can_reach_its_header_again(successors):
    graph = FlowGraph(successors)
    forest, order = graph.cycles(), NestedOrder(graph)
    reachable = reached(successors, [0])
    for cycle in forest.cycles:
        parent = cycle.parent
        outside = set(range(len(successors))) - set(forest.nodes(parent)) | {parent.header} if parent else set()
        ahead = reached(successors, successors[cycle.header], outside)
        nodes = {node for node in ahead if cycle.header in reached(successors, [node], outside)}
        assert set(forest.nodes(cycle)) == nodes
        assert set(cycle.entries) == ({end for node in reachable - nodes for end in successors[node]} | {0}) & nodes
        assert set(order.nodes[order.position[cycle.header] : order.last_position(cycle) + 1]) == nodes
    assert all(forest.depth(node) for node in reachable if node in reached(successors, successors[node]))


def test_the_outermost_cycle_that_is_left_is_found_at_any_depth():
    depth = 40  # node n heads the nth cycle, and node 2 * depth + 1 - n is its latch
    successors = [[node + 1] for node in range(2 * depth + 1)] + [[]]
    for header in range(1, depth + 1):
        successors[2 * depth + 1 - header].append(header)
    forest = FlowGraph(successors).cycles()
    for node in range(depth + 1):
        for other in range(depth + 1):
            cycle = forest.outermost_without(node, other)
            assert (cycle and cycle.header) == (other + 1 if other < node else None)


def test_the_frontiers_of_a_nest_of_guarded_loops_stay_small():
    depth = 40  # node n heads the nth cycle, and goes into the next or skips to its own latch, 2 * depth + 1 - n
    guards = [[node + 1, 2 * depth + 1 - node] for node in range(1, depth + 1)]
    latches = [[node + 1, 2 * depth + 1 - node] for node in range(depth + 1, 2 * depth + 1)]
    order = NestedOrder(FlowGraph([[1], *guards, *latches, []]))
    assert max(map(len, order.frontiers)) <= 2
