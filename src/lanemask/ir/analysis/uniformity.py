"""Which values may differ between the lanes that compute them together.

Divergence starts at the target's sources and spreads in three ways: to the users of a value; to the phis where the
paths from a divergent branch meet again; and, from a cycle that lanes leave at different times, to every outside
user of a value that the cycle defines (temporal divergence). A branch's meeting points are found by pushing one label
for each successor through the blocks in order, skipping what a labelled block dominates, until one is left pending.
One walk in block order finds most divergent values, and a worklist the rest.
"""

from heapq import heappop, heappush
from typing import Final

from lanemask.core.cycles import Cycle
from lanemask.core.nesting import NestedOrder, cycle_exits
from lanemask.ir import types
from lanemask.ir.constants import Undefined, same_value
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op, is_terminator, may_have_effects
from lanemask.ir.target import Space

_UNIFORM_RESULTS: Final = frozenset(
    f"llvm.amdgcn.{name}"
    for name in ("readlane", "readfirstlane", "ballot", "icmp", "fcmp", "if.break", "s.getpc", "wave.id")
)
# The target intrinsics that give every lane the same result for the same operands. Any other is taken to diverge.
_LANE_BLIND_PREFIXES: Final = tuple(
    f"llvm.amdgcn.{name}"
    for name in (  # noqa: SIM905
        "workgroup. implicitarg. kernarg. dispatch. queue. groupstaticsize wavefrontsize s. is. rcp rsq sqrt exp2 log "
        "sin cos fract frexp. ldexp div. trig. class fmed3 fma fmul. mul cvt. ubfe sbfe sffbh alignb lerp sad. msad. "
        "qsad. mqsad. cube fdot sdot udot sudot wave.reduce. make.buffer."
    ).split()
) + tuple(f"llvm.nvvm.read.ptx.sreg.{name}" for name in ("ctaid", "nctaid", "ntid", "warpsize"))
_SHORT_RUN: Final = 8


class Uniformity:
    """Numbers the function's values. It holds until the function changes."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self.value_count = function.number_values()
        self._divergent = [False] * self.value_count
        self._work: list[Instruction] = []
        self._graph = function.graph()
        self._order: NestedOrder | None = None
        self._is_join = [False] * len(function.blocks)
        self._divergent_cycles: set[int] = set()
        self._unswept: list[int] = []  # divergent cycles whose outside users are not marked yet
        self._swept: set[int] = set()
        self._states: set[tuple[int, ...]] = set()  # of `_Paths`
        self._is_reducible = True
        self._cycle_exits: list[list[int]] = []
        self.has_divergent_branch = False
        if not function.is_kernel:
            for argument in function.arguments:
                self._divergent[argument.number] = not argument.attributes.has("inreg")
        self._walk()
        self._spread()
        while self._unswept:
            self._mark_outside_users()
            self._spread()

    def is_divergent(self, value: Value) -> bool:
        """For a terminator, whether lanes may take different edges."""
        return value.number >= 0 and self._divergent[value.number]

    def is_join(self, block: Block) -> bool:
        """Whether lanes that a branch parted may enter it along different edges."""
        return self._is_join[block.number]

    def has_divergent_exit(self, cycle: Cycle) -> bool:
        return cycle.number in self._divergent_cycles

    def _mark(self, value: Instruction) -> None:
        if not self._divergent[value.number]:
            self._divergent[value.number] = True
            self._work.append(value)

    def _mark_user(self, user: Instruction) -> None:
        if not user.is_erased and not _is_always_uniform(user):
            self._mark(user)

    def _walk(self) -> None:
        divergent = self._divergent
        early_users: list[Instruction] = []  # they come before an operand
        for block in self._function.blocks:
            instruction = block.first
            while instruction is not None:
                is_early = is_reached = False
                for operand in instruction.operands:
                    if operand.number > instruction.number:
                        is_early = True
                    elif operand.number >= 0 and divergent[operand.number]:
                        is_reached = True
                        break
                if is_reached and is_terminator(instruction.opcode):
                    self._mark(instruction)
                elif is_reached:
                    divergent[instruction.number] = not _is_always_uniform(instruction)
                elif may_have_effects(instruction.opcode) and _is_source(instruction):
                    divergent[instruction.number] = True
                elif is_early:
                    early_users.append(instruction)
                instruction = instruction.next
        for user in early_users:
            for operand in user.operands:
                if self.is_divergent(operand):
                    self._mark_user(user)

    def _spread(self) -> None:
        while self._work:
            value = self._work.pop()
            if value.use_count:
                for user in value.users():
                    self._mark_user(user)
            elif is_terminator(value.opcode) and len(value.targets) > 1:
                self._part_lanes(value.block.number)

    def _part_lanes(self, branch: int) -> None:
        graph = self._graph
        if not graph.is_reachable(branch):
            return
        order = self._order
        if order is None:
            self._order = order = NestedOrder(graph)
            self.has_divergent_branch = True
            self._give_up_on_irreducible_cycles()
        paths = _Paths(self, order, branch)
        for successor in graph.successors[branch]:
            paths.follow(branch, successor, successor)
        paths.run()

    def _give_up_on_irreducible_cycles(self) -> None:
        """With several entries, lanes in one block need not be in the same iteration."""
        forest = self._graph.cycles()
        for cycle in forest.cycles:
            if not cycle.is_reducible:
                self._is_reducible = False
                self._leave_at_different_times(cycle)
                for node in [*forest.nodes(cycle), *self._exits(cycle)]:
                    self._join(node)

    def _exits(self, cycle: Cycle) -> list[int]:
        if not self._cycle_exits:
            self._cycle_exits = cycle_exits(self._graph)
        return self._cycle_exits[cycle.number]

    def _join(self, node: int) -> None:
        if not self._is_join[node]:
            self._is_join[node] = True
            for phi in self._function.blocks[node].phis():
                if only_value(phi) is None:
                    self._mark(phi)

    def _leave_at_different_times(self, cycle: Cycle) -> None:
        if cycle.number not in self._divergent_cycles:
            self._divergent_cycles.add(cycle.number)
            self._unswept.append(cycle.number)

    def _mark_outside_users(self) -> None:
        """Sweep each nest once, from its outermost new cycle, passing over what earlier sweeps have covered."""
        cycles = self._graph.cycles().cycles
        numbers, self._unswept = sorted(self._unswept), []
        for number in numbers:
            around = [cycles[number]]  # the divergent cycles that enclose the one being swept
            last = cycles[number].last_descendant
            while number <= last:
                cycle = cycles[number]
                if number in self._swept:
                    number = cycle.last_descendant + 1
                    continue
                while not around[-1].encloses(cycle):
                    around.pop()
                if number in self._divergent_cycles:
                    self._swept.add(number)
                    around.append(cycle)
                for node in cycle.own_nodes:
                    self._mark_users_outside(self._function.blocks[node], around[-1])
                number += 1

    def _mark_users_outside(self, block: Block, cycle: Cycle) -> None:
        forest = self._graph.cycles()
        instruction = block.first
        while instruction is not None:
            if instruction.use_count and not self._divergent[instruction.number]:
                for user in instruction.users():
                    if not forest.contains(cycle, user.block.number):
                        self._mark_user(user)
            instruction = instruction.next


class _Paths:
    """The labels of one divergent branch, under keys that sort in the order of the blocks.

    The keys just behind a cycle's last block stand for going round that cycle again, innermost first.
    """

    def __init__(self, uniformity: Uniformity, order: NestedOrder, branch: int) -> None:
        self._uniformity = uniformity
        self._graph = uniformity._graph
        self._forest = self._graph.cycles()
        self._order = order
        self._branch = branch
        self._stride = len(self._forest.cycles) + 1
        self._labels: dict[int, int] = {}
        self._cycles: dict[int, Cycle] = {}
        self._pending: list[int] = []

    def follow(self, start: int, end: int, label: int) -> None:
        position = self._order.position
        if position[end] > position[start]:
            self._arrive(position[end] * self._stride, end, label)
            return
        cycle = self._forest.innermost[end]
        if cycle is not None and self._forest.contains(cycle, self._branch):
            key = (self._order.last_position(cycle) + 1) * self._stride - cycle.depth
            self._cycles[key] = cycle
            self._arrive(key, end, label)

    def run(self) -> None:
        steps = 0
        while len(self._pending) > 1:
            steps += 1
            if steps > _SHORT_RUN and self._was_here_before():
                return
            key = heappop(self._pending)
            label = self._labels[key]
            cycle = self._cycles.get(key)
            if cycle is None:
                node = self._order.nodes[key // self._stride]
                ends = self._order.frontiers[node]
            else:
                self._uniformity._leave_at_different_times(cycle)
                node = cycle.header
                ends = self._uniformity._exits(cycle)
            for end in ends:
                self.follow(node, end, label)

    def _was_here_before(self) -> bool:
        """Whether another branch's labels stood just so. Each early exit from a deep nest would climb all of it."""
        if len(self._pending) > _SHORT_RUN or not self._uniformity._is_reducible:
            return False
        keys = sorted(self._pending)
        labels = [self._labels[key] for key in keys]
        state = tuple(keys + [labels.index(label) for label in labels])
        seen = self._uniformity._states
        was_seen = state in seen
        seen.add(state)
        return was_seen

    def _arrive(self, key: int, node: int, label: int) -> None:
        known = self._labels.get(key)
        if known is None:
            self._labels[key] = label
            heappush(self._pending, key)
        elif known != label:
            self._labels[key] = ~key
            self._uniformity._join(node)


def only_value(phi: Instruction) -> Value | None:
    """The value that a phi has on every edge where it has one.

    An undefined boolean counts as another value, since a scalar test of a lane mask reads every active lane.
    """
    only: Value | None = None
    for value in phi.operands:
        if value is phi or (isinstance(value, Undefined) and phi.type is not types.I1):
            continue
        if only is not None and not same_value(only, value):
            return None
        only = value
    return phi.operands[0] if only is None else only


def _is_always_uniform(instruction: Instruction) -> bool:
    return instruction.opcode == Op.CALL and instruction.intrinsic in _UNIFORM_RESULTS


def _is_source(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    if opcode == Op.LOAD:
        space = instruction.pointer.type.address_space
        return space == Space.PRIVATE or space == Space.FLAT
    if opcode != Op.CALL:
        return instruction.type is not types.VOID
    name = instruction.intrinsic
    if name.startswith(("llvm.amdgcn.", "llvm.nvvm.")):
        return name not in _UNIFORM_RESULTS and not name.startswith(_LANE_BLIND_PREFIXES)
    return not name or name.startswith("llvm.masked.")
