"""Where the lanes on an edge are headed, and what they carry there."""

from __future__ import annotations

from lanemask.ir import types
from lanemask.ir.builder import Builder, at_start
from lanemask.ir.constants import Constant, Undefined, is_constant, same_value
from lanemask.ir.model import Block, Instruction, Value
from lanemask.ir.opcodes import Op, inverted_predicate, is_terminator


class Route:
    """How lanes that are headed for one block of the original graph have come this far.

    Either an original edge out of `block`, taken when `condition` is `sense`, or the meeting of `legs` in `block`.
    """

    def __init__(self, block: Block, condition: Value | None = None, sense: bool = True) -> None:
        self.block = block
        self.condition = condition
        self.sense = sense
        self.legs: list[Leg] = []
        self.carried: Value | None = None  # the value of the phi that is being rebuilt
        self._tests: list[Value | None] = [None, None]

    def test(self, sense: bool) -> Value:
        """A boolean, available at the end of `block`, that is `sense` in the lanes on this route."""
        unfilled: list[tuple[Route, bool, Instruction]] = []
        result = self._declare_test(sense, unfilled)
        while unfilled:
            route, sense, phi = unfilled.pop()
            for leg in route.legs:
                if leg.route is None or leg.is_certain:
                    phi.add_incoming(Constant(types.I1, int(leg.is_certain == sense)), leg.source)
                else:
                    phi.add_incoming(leg.route._declare_test(sense, unfilled), leg.source)
        return result

    def carry(self, phi: Instruction, incoming: dict[Block, Value]) -> None:
        """Set `carried`, once the legs' routes have theirs. Lanes that are headed elsewhere carry poison."""
        if not self.legs:
            self.carried = incoming[self.block]
            return
        poison = Undefined(phi.type)
        values = [poison if leg.route is None else leg.route.carried or poison for leg in self.legs]
        defined = [value for value in values if not isinstance(value, Undefined)] or [poison]
        is_available = len(defined) == len(values) or not isinstance(defined[0], Instruction)
        if is_available and all(same_value(value, defined[0]) for value in defined):
            self.carried = defined[0]
        else:
            self.carried = self.block.insert(phi.clone(values, [leg.source for leg in self.legs]), self.block.first)

    def _declare_test(self, sense: bool, unfilled: list[tuple[Route, bool, Instruction]]) -> Value:
        test = self._tests[sense]
        if test is not None:
            return test
        if self.condition is not None:
            test = self.condition if sense == self.sense else _negation(self.condition, self.block)
        else:
            phi = at_start(self.block).phi(types.I1)
            unfilled.append((self, sense, phi))
            test = phi
        self._tests[sense] = test
        return test


class Leg:
    """One edge into a meeting. `route` is None if no lane on it is headed our way; `is_certain` if all are."""

    def __init__(self, source: Block, route: Route | None, is_certain: bool) -> None:
        self.source = source
        self.route = route
        self.is_certain = is_certain


class OpenEdge:
    """An edge whose far end is not decided. The wave takes at most one of the open edges.

    It is the target `index` of its block's terminator, or with -1 the way out of a block that has none yet.
    """

    def __init__(self, source: Block, index: int, routes: dict[Block, Route]) -> None:
        self.source = source
        self.index = index
        self.routes = routes
        self.is_open = True

    def connect(self, target: Block) -> None:
        self.is_open = False
        if self.index < 0:
            Builder(self.source).jump(target)
        elif self.source.successors[self.index] is not target:
            self.source.terminator.set_target(self.index, target)

    def leg(self, destination: Block) -> Leg:
        route = self.routes.get(destination)
        return Leg(self.source, route, route is not None and len(self.routes) == 1)


def _negation(condition: Value, block: Block) -> Value:
    if isinstance(condition, Instruction):
        if condition.opcode == Op.XOR and is_constant(condition.operands[1], 1):
            return condition.operands[0]
        if condition.opcode in (Op.ICMP, Op.FCMP) and condition.use_count == 0:
            inverse = condition.clone(condition.operands.copy())
            inverse.variant = inverted_predicate(condition.opcode, condition.variant)
            return condition.block.insert(inverse, condition)
    last = block.last
    return Builder(block, last if last and is_terminator(last.opcode) else None).with_constant(Op.XOR, condition, 1)
