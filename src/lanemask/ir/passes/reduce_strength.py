"""`loop-reduce`: steps a value along with its loop's counter, where computing it afresh takes more.

    loop: %i = phi [0, %entry], [%j, %loop]          loop: %p = phi [%a, %entry], [%q, %loop]
          %w = sext i32 %i to i64              =>          %q = getelementptr i8, ptr %p, i64 4
          %o = shl i64 %w, 2
          %p = getelementptr i8, ptr %a, i64 %o

Needs the legal form with invariants hoisted, and keeps it. It takes a product of the counter plus an invariant, and an
address that the scalar unit would compute; one instruction scales and adds a vector address anyway. The start and the
stride are computed in the result's width, which is exact wherever the narrow arithmetic's flags held. Each search from
a counter is bounded, so the whole is linear.
"""

from typing import Final

from lanemask.core.cycles import Cycle, CycleForest
from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.analysis.known_bits import KnownBits
from lanemask.ir.analysis.seems_uniform import seems_uniform
from lanemask.ir.builder import Builder, at_start, before
from lanemask.ir.constants import Constant, is_constant
from lanemask.ir.fold import integer_operation
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.types import Type

_SEARCH_LIMIT: Final = 24  # values that follow one counter
_MOST_STEPPED: Final = 4  # for one counter, as each holds registers throughout the loop
_NO_WRAP: Final = Flag.NSW | Flag.NUW
_NOT_LINEAR: Final = -1


class _Linear:
    """A value that is linear in a counter. `source` leads one step back to that counter."""

    def __init__(self, value: Instruction, source: "_Linear | None", exact: int) -> None:
        self.value = value
        self.source = source
        self.exact = exact  # NSW and NUW: the extensions that give what wider arithmetic would


class _Counter:
    def __init__(self, forest: CycleForest, cycle: Cycle, phi: Instruction, entry: Block, step: Instruction) -> None:
        self.forest = forest
        self.cycle = cycle
        self.phi = phi
        self.entry = entry
        self.step = step

    def is_invariant(self, value: Value) -> bool:
        return not isinstance(value, Instruction) or not self.forest.contains(self.cycle, value.block.number)

    def find_worthwhile(self, known: KnownBits) -> list[_Linear]:
        followers = [_Linear(self.phi, None, self.step.flags & _NO_WRAP)]
        addresses: list[_Linear] = []
        sums: list[_Linear] = []
        for source in followers:
            if source.value.use_count > _SEARCH_LIMIT:
                continue
            for user in source.value.users():
                exact = self._exactness(source, user)
                if exact == _NOT_LINEAR or len(followers) >= _SEARCH_LIMIT:
                    continue
                follower = _Linear(user, source, exact)
                if user.opcode != Op.GEP:
                    followers.append(follower)
                    if user.opcode == Op.ADD and source.value.opcode == Op.MUL and source.value.use_count == 1:
                        sums.append(follower)
                elif source.value.opcode != Op.PHI and known.maximum(source.value) >> 32 and seems_uniform(user):
                    addresses.append(follower)  # a smaller offset would go into the load as it is
        on_the_way = [each for address in addresses for each in _path(address)]
        sums = [each for each in sums if each.value.type is types.I32 and each not in on_the_way]
        sums = [each for each in sums if not any(earlier in sums for earlier in _path(each)[:-1])]
        return (addresses + sums)[:_MOST_STEPPED]

    def _exactness(self, source: _Linear, user: Instruction) -> int:
        """What `_Linear.exact` is for `user`, or _NOT_LINEAR."""
        opcode = user.opcode
        if user is self.step or self.forest.innermost[user.block.number] is not self.cycle:
            return _NOT_LINEAR
        if opcode == Op.SEXT or opcode == Op.ZEXT:
            exact = source.exact & _flags_that_widen(user)
            return exact if exact and source.value.type is types.I32 else _NOT_LINEAR
        if not (opcode == Op.ADD or opcode == Op.MUL or opcode == Op.SHL or opcode == Op.GEP):
            return _NOT_LINEAR
        other = user.operands[1 if user.operands[0] is source.value else 0]
        if not self.is_invariant(other) or (opcode == Op.SHL and not _is_small_shift(user)):
            return _NOT_LINEAR
        return source.exact if user.type is not self.phi.type else source.exact & user.flags

    def step_along(self, linear: _Linear) -> None:
        path, root = _path(linear), linear.value
        type = path[-2].value.type if root.opcode == Op.GEP else root.type
        is_signed = linear.exact & Flag.NSW != 0
        build = before(self.entry.terminator)
        start = _widened(build, self.phi.incoming(self.entry), type, is_signed)
        stride = _widened(build, self.step.operands[1], type, is_signed)
        for index in range(1, len(path)):
            operation = path[index].value
            if operation.opcode == Op.SEXT or operation.opcode == Op.ZEXT:
                continue
            other = operation.operands[1 if operation.operands[0] is path[index - 1].value else 0]
            if operation.opcode == Op.GEP:
                start = other if is_constant(start, 0) else build.offset(other, start)
                continue
            other = _widened(build, other, type, is_signed)
            start = _computed(build, operation.opcode, start, other)
            stride = stride if operation.opcode == Op.ADD else _computed(build, operation.opcode, stride, other)
        header = self.phi.block
        latch = header.predecessors[1 if header.predecessors[0] is self.entry else 0]
        stepped, build = at_start(header).phi(root.type), before(latch.terminator)
        following = build.offset(stepped, stride) if root.opcode == Op.GEP else build.binary(Op.ADD, stepped, stride)
        stepped.set_incoming([start, following], [self.entry, latch])
        root.replace_uses(stepped)


def _flags_that_widen(extension: Instruction) -> int:
    """Narrow arithmetic with one of these may be done on extended operands instead."""
    if extension.opcode == Op.SEXT:
        return Flag.NSW
    return _NO_WRAP if extension.flags & Flag.NNEG else Flag.NUW


def _is_small_shift(shift: Instruction) -> bool:
    """Whether it multiplies by a positive i32."""
    amount = shift.operands[1]
    return isinstance(amount, Constant) and amount.bits < 31


def _path(linear: _Linear) -> list[_Linear]:
    """From the counter to it."""
    path = [linear]
    while (source := path[-1].source) is not None:
        path.append(source)
    return path[::-1]


def _widened(build: Builder, value: Value, type: Type, is_signed: bool) -> Value:
    if isinstance(value, Constant):
        return Constant(type, value.signed if is_signed else value.bits)
    return build.resize(value, type, is_signed)


def _computed(build: Builder, opcode: int, left: Value, right: Value) -> Value:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return Constant(left.type, integer_operation(opcode, left.type.bits, left.bits, right.bits) or 0)
    if is_constant(left, 0):
        return right if opcode == Op.ADD else left
    return right if opcode == Op.MUL and is_constant(left, 1) else build.binary(opcode, left, right)


def _counters(function: Function, forest: CycleForest, cycle: Cycle) -> list[_Counter]:
    """Of an innermost loop with one entry and one latch."""
    header = function.blocks[cycle.header]
    if cycle.children or not cycle.is_reducible or len(header.predecessors) != 2:
        return []
    entry, latch = header.predecessors
    if forest.contains(cycle, entry.number):
        entry, latch = latch, entry
    counters = []
    for phi in header.phis():
        step = phi.incoming(latch)
        is_counted = phi.type is types.I32 or phi.type is types.I64
        if is_counted and isinstance(step, Instruction) and step.opcode == Op.ADD and step.operands[0] is phi:
            counter = _Counter(forest, cycle, phi, entry, step)
            if counter.is_invariant(step.operands[1]):
                counters.append(counter)
    return counters


def reduce_strength(function: Function) -> None:
    if len(function.blocks) == 1:
        return
    forest, known = function.graph().cycles(), KnownBits(function)
    for cycle in forest.cycles:
        for counter in _counters(function, forest, cycle):
            found = counter.find_worthwhile(known)
            for linear in found:
                counter.step_along(linear)
            for linear in found:
                for each in reversed(_path(linear)[1:]):
                    if each.value.use_count == 0 and not each.value.is_erased:
                        each.value.erase()


REDUCE_STRENGTH: Final = FunctionPass("loop-reduce", reduce_strength, needs=Form.LEGAL, optional=True)
