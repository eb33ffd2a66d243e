"""SSA construction after Cytron et al.: phis at iterated dominance frontiers, then renaming down the dominator tree.

A variable gets phis only where it is live, or a nest of loops would have one for each counter at every level.
"""

from lanemask.core.dominators import NO_NODE
from lanemask.ir.builder import at_start
from lanemask.ir.constants import Undefined
from lanemask.ir.fold import only_incoming
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.types import Type


class Variables:
    """Loads and stores that are attached to a variable stand for its reads and writes, whatever their address.

    Their `number`, and that of its phis, is the variable's.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._types: list[Type] = []
        self._attached: list[Instruction] = []

    def add(self, type: Type) -> int:
        self._types.append(type)
        return len(self._types) - 1

    def attach(self, access: Instruction, variable: int) -> None:
        access.number = variable
        self._attached.append(access)

    def promote(self) -> None:
        for access in self._attached:
            access.is_marked = True
        accesses = [_unmark(block) for block in self._function.blocks]
        phis = self._place_phis(accesses)
        self._rename(accesses, phis)
        for number in self._function.graph().order:
            for phi in phis[number]:
                value = only_incoming(phi)
                if value is not None:
                    phi.replace_with(value)

    def _place_phis(self, accesses: list[list[Instruction]]) -> list[list[Instruction]]:
        blocks = self._function.blocks
        writers: list[list[int]] = [[] for _ in self._types]
        readers: list[list[int]] = [[] for _ in self._types]  # the blocks that read it before they write it
        for number, listed in enumerate(accesses):
            for access in listed:
                written = writers[access.number]
                if not written or written[-1] != number:
                    (written if access.opcode == Op.STORE else readers[access.number]).append(number)
        frontiers = _dominance_frontiers(self._function)
        phis: list[list[Instruction]] = [[] for _ in blocks]
        last_visited = [-1] * len(blocks)
        liveness = _Liveness(self._function)
        for variable, written in enumerate(writers):
            if not readers[variable] or not written:
                continue
            liveness.start(readers[variable], written)
            work = written.copy()
            while work:
                for join in frontiers[work.pop()]:
                    if last_visited[join] != variable and liveness.is_live_into(join):
                        phi = at_start(blocks[join]).phi(self._types[variable])
                        phi.number = variable
                        phis[join].append(phi)
                        work.append(join)
                    last_visited[join] = variable
        return phis

    def _rename(self, accesses: list[list[Instruction]], phis: list[list[Instruction]]) -> None:
        dominators = self._function.graph().dominators()
        current: list[Value] = [Undefined(type, is_poison=False) for type in self._types]
        shadowed: list[tuple[int, Value]] = []
        marks: list[int] = []  # for each dominator of the block, the length of `shadowed` on entering it
        for number in dominators.preorder:
            while len(marks) > dominators.depth[number]:
                mark = marks.pop()
                while len(shadowed) > mark:
                    variable, value = shadowed.pop()
                    current[variable] = value
            marks.append(len(shadowed))
            for access in phis[number] + accesses[number]:
                variable = access.number
                if access.opcode == Op.LOAD:
                    access.replace_with(current[variable])
                    continue
                shadowed.append((variable, current[variable]))
                current[variable] = access if access.opcode == Op.PHI else access.operands[0]
                if access.opcode == Op.STORE:
                    access.erase()
            block = self._function.blocks[number]
            for successor in block.successors:
                for phi in phis[successor.number]:
                    phi.add_incoming(current[phi.number], block)


class _Liveness:
    """Of one variable at a time. Its blocks are searched only for a question that dominance cannot answer."""

    def __init__(self, function: Function) -> None:
        self._graph = function.graph()
        self._stamp = 0  # what the next two hold for the current variable
        self._live = [0] * len(function.blocks)
        self._written = [0] * len(function.blocks)
        self._unsearched: list[int] = []
        self._initializer = NO_NODE  # a block that writes it before every read

    def start(self, readers: list[int], writers: list[int]) -> None:
        dominators = self._graph.dominators()
        self._stamp += 1
        self._unsearched = readers
        first = writers[0]
        for number in writers:
            self._written[number] = self._stamp
            first = number if dominators.depth[number] < dominators.depth[first] else first
        for number in readers:
            self._live[number] = self._stamp
            first = first if first != NO_NODE and number != first and dominators.dominates(first, number) else NO_NODE
        self._initializer = first

    def is_live_into(self, block: int) -> bool:
        live, stamp, work = self._live, self._stamp, self._unsearched
        if self._initializer != NO_NODE and not self._graph.dominators().dominates(self._initializer, block):
            return False
        while work and live[block] != stamp:
            for number in self._graph.predecessors[work.pop()]:
                if live[number] != stamp and self._written[number] != stamp:
                    live[number] = stamp
                    work.append(number)
        return live[block] == stamp


def _unmark(block: Block) -> list[Instruction]:
    """Its marked instructions."""
    marked = []
    instruction = block.first
    while instruction is not None:
        if instruction.is_marked:
            instruction.is_marked = False
            marked.append(instruction)
        instruction = instruction.next
    return marked


def _dominance_frontiers(function: Function) -> list[list[int]]:
    graph = function.graph()
    parent = graph.dominators().parent
    frontiers: list[list[int]] = [[] for _ in function.blocks]
    for join, predecessors in enumerate(graph.predecessors):
        for node in predecessors:
            while node != parent[join] and not (frontiers[node] and frontiers[node][-1] == join):
                frontiers[node].append(join)
                node = parent[node]
    return frontiers
