"""`lower-switch`: turns each switch into two-way branches, or into selects where it only picks values.

Needs nothing. Leaves no `switch`: lanes of a wave may take different cases, so a jump table is of no use. Neighbouring
cases with one destination become a range, and a balanced binary search finds the range, knowing at each leaf which
bounds the path has already checked. In a very wide switch, a few neighbouring cases that all go on to one block
are tested in turn, which takes half the blocks once they are structurized. O(n log n) in the cases.

    switch i32 %x, label %other [ i32 0, label %a        %low = icmp ult i32 %x, 2
                                  i32 1, label %a   =>   br i1 %low, label %a, label %switch
                                  i32 7, label %b ]    switch:
                                                         %is = icmp eq i32 %x, 7
                                                         br i1 %is, label %b, label %other
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant, Undefined, same_value
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.remove_unreachable import remove_unreachable_blocks

_MAX_SELECTS: Final = 24  # about what the branches of a search cost when lanes disagree
_VERY_WIDE: Final = 128  # ranges
_MAX_IN_TURN: Final = 8


class _Range:
    """The unsigned values from `low` to `high`, both included."""

    def __init__(self, low: int, high: int, target: Block) -> None:
        self.low = low
        self.high = high
        self.target = target


def lower_switches(function: Function) -> None:
    switches = [block.terminator for block in function.blocks if block.terminator.opcode == Op.SWITCH]
    for switch in switches:
        ranges, default = _ranges_of(switch)
        if not _pick_with_selects(switch, ranges, default):
            _Search(switch, default).replace(ranges)
    if switches:
        remove_unreachable_blocks(function)


def _ranges_of(switch: Instruction) -> tuple[list[_Range], Block]:
    """The cases in order, and the default. An unreachable default lets each range grow over the gap before it."""
    default = switch.targets[0]
    cases: dict[int, Block] = {}
    for case, target in zip(switch.operands[1:], switch.targets[1:], strict=True):
        assert isinstance(case, Constant)
        if target is not default:
            cases[case.bits] = target
    first = default.first_non_phi()
    is_exhaustive = len(cases) > 0 and first is not None and first.opcode == Op.UNREACHABLE
    ranges: list[_Range] = []
    for value in sorted(cases):
        following = ranges[-1].high + 1 if ranges else 0
        if ranges and ranges[-1].target is cases[value] and (is_exhaustive or following == value):
            ranges[-1].high = value
        else:
            ranges.append(_Range(following if is_exhaustive else value, value, cases[value]))
    if is_exhaustive:
        ranges[-1].high = (1 << switch.operands[0].type.bits) - 1
        default = ranges[-1].target
    return ranges, default


def _test_range(build: Builder, value: Value, tested: _Range, least: int, greatest: int) -> Value:
    """Whether `value`, which lies from `least` to `greatest`, is in the range."""
    type = value.type
    if tested.low == tested.high:
        return build.compare(Predicate.EQ, value, Constant(type, tested.low))
    if tested.low == least:
        return build.compare(Predicate.ULE, value, Constant(type, tested.high))
    if tested.high == greatest:
        return build.compare(Predicate.UGE, value, Constant(type, tested.low))
    offset = build.with_constant(Op.SUB, value, tested.low)
    return build.compare(Predicate.ULE, offset, Constant(type, tested.high - tested.low))


def _forwarded(block: Block) -> Block:
    """Where a block that only jumps leads; any other block itself."""
    jump = block.terminator
    return jump.targets[0] if jump is block.first and jump.opcode == Op.BR and not jump.operands else block


def _pick_with_selects(switch: Instruction, ranges: list[_Range], default: Block) -> bool:
    """Every case may lead straight to one block, so that the switch does no more than choose for its phis."""
    block, value = switch.block, switch.operands[0]
    join = _forwarded(default)
    phis = join.phis()
    if len(ranges) * (len(phis) + 1) > _MAX_SELECTS:
        return False
    for case in ranges:
        if case.target is not join and _forwarded(case.target) is not join:
            return False
    build, edge_counts = before(switch), _edge_counts(switch)
    tests = [_test_range(build, value, case, 0, (1 << value.type.bits) - 1) for case in ranges]
    for phi in phis:
        fallback = picked = phi.incoming(block if default is join else default)
        for case, test in zip(ranges, tests, strict=True):
            choice = phi.incoming(block if case.target is join else case.target)
            if not same_value(choice, fallback):
                picked = build.select(test, choice, picked)
        _drop_edges(phi, block, edge_counts.get(join, 0))
        phi.add_incoming(picked, block)
    for target, count in edge_counts.items():
        if target is not join:
            for phi in target.phis():
                _drop_edges(phi, block, count)
    build.jump(join)
    switch.erase()
    return True


def _edge_counts(switch: Instruction) -> dict[Block, int]:
    counts: dict[Block, int] = {}
    for target in switch.targets:
        counts[target] = counts.get(target, 0) + 1
    return counts


def _drop_edges(phi: Instruction, source: Block, count: int) -> None:
    for _ in range(count):
        phi.remove_incoming(source)


class _Search:
    def __init__(self, switch: Instruction, default: Block) -> None:
        self.switch = switch
        self.value = switch.operands[0]
        self.default = default
        self.build = before(switch)
        self.sources: dict[Block, list[Block]] = {target: [] for target in switch.targets}
        self.range_counts: dict[Block, int] = {}  # of each target of a very wide switch
        self.default_values: list[Value] = []  # for the phis of the default

    def replace(self, ranges: list[_Range]) -> None:
        block, edge_counts = self.switch.block, _edge_counts(self.switch)
        if len(ranges) > _VERY_WIDE:
            self.default_values = [phi.incoming(block) for phi in self.default.phis()]
            for case in ranges:
                self.range_counts[case.target] = self.range_counts.get(case.target, 0) + 1
        self.switch.erase()
        greatest = (1 << self.value.type.bits) - 1
        only = self._only_target(ranges, 0, greatest)
        if only is None:
            self._decide(block, ranges, 0, greatest)
        else:
            Builder(block).jump(only)
            self.sources[only].append(block)
        for target, sources in self.sources.items():
            for phi in target.phis():
                value = phi.incoming(block)
                _drop_edges(phi, block, edge_counts[target])
                for source in sources:
                    phi.add_incoming(value, source)

    def _only_target(self, ranges: list[_Range], least: int, greatest: int) -> Block | None:
        if not ranges:
            return self.default
        return ranges[0].target if ranges[0].low == least and ranges[0].high == greatest else None

    def _decide(self, block: Block, ranges: list[_Range], least: int, greatest: int) -> None:
        """End `block` with the first test of a value that lies from `least` to `greatest`."""
        build = self.build
        build.move_to_end(block)
        if 1 < len(ranges) <= _MAX_IN_TURN and self._share_a_successor(ranges):
            self._run_in_turn(ranges, [_test_range(build, self.value, case, least, greatest) for case in ranges])
            return
        if len(ranges) <= 2:
            first = ranges[0]
            condition = _test_range(build, self.value, first, least, greatest)
            if_true = self._enter(block, [first], first.low, first.high)
            if_false = self._enter(block, ranges[1:], first.high + 1 if first.low == least else least, greatest)
        else:
            middle = len(ranges) // 2
            pivot = ranges[middle].low
            condition = build.compare(Predicate.ULT, self.value, Constant(self.value.type, pivot))
            if_true = self._enter(block, ranges[:middle], least, pivot - 1)
            if_false = self._enter(block, ranges[middle:], pivot, greatest)
        build.move_to_end(block)
        build.branch(condition, if_true, if_false)

    def _share_a_successor(self, ranges: list[_Range]) -> bool:
        """Whether each range has a block of its own, and all those jump to the same one."""
        for case in ranges:
            target = case.target
            if self.range_counts.get(target) != 1 or target is self.default or target.predecessors or target.phis():
                return False
            if target.last is None or target.last.opcode != Op.BR or len(target.successors) != 1:
                return False
            if target.successors[0] is not ranges[0].target.successors[0]:
                return False
        return True

    def _run_in_turn(self, ranges: list[_Range], tests: list[Value]) -> None:
        """Each case goes on to the next test, which it fails. Phis hand on what it has for the join."""
        build, join = self.build, ranges[0].target.successors[0]
        phis, values = join.phis(), self.default_values.copy()
        if join is not self.default:
            values = [Undefined(phi.type) for phi in phis]
            is_any = tests[0]
            for test in tests[1:]:
                is_any = build.binary(Op.OR, is_any, test)
            first = join.function.add_block("switch")
            self.sources[self.default].append(build.block)
            build.branch(is_any, first, self.default)
            build.move_to_end(first)
        for case, test in zip(ranges, tests, strict=True):
            fork, after = build.block, join.function.add_block("switch")
            build.branch(test, case.target, after)
            case.target.terminator.set_target(0, after)
            build.move_to_end(after)
            for index, phi in enumerate(phis):
                incoming = [values[index], phi.remove_incoming(case.target)]
                values[index] = build.emit(Op.PHI, phi.type, incoming, [fork, case.target])
        build.jump(join)
        for index, phi in enumerate(phis):
            phi.add_incoming(values[index], build.block)

    def _enter(self, source: Block, ranges: list[_Range], least: int, greatest: int) -> Block:
        """The block that `source` goes to for values from `least` to `greatest`."""
        target = self._only_target(ranges, least, greatest)
        if target is None:
            target = source.function.add_block("switch")
            self._decide(target, ranges, least, greatest)
        else:
            self.sources[target].append(source)
        return target


LOWER_SWITCH: Final = FunctionPass("lower-switch", lower_switches, gives=Form.TWO_WAY)
