"""`loop-unroll`: unrolls the loops that run a known number of times and test for their end at the top.

Needs reachable blocks and plain operands. An optimiser leaves the test at the bottom, so only a front end's own loops
are touched. A short loop disappears, and the allocas that it indexed get another chance to be promoted. A longer one
does several turns at a time, with one test at the bottom. Inner loops come first; linear in the code that results.

    head: %i = phi [0, %entry], [%j, %body]
          br (%i < 2), %body, %exit             =>   call @f(0)
    body: call @f(%i); %j = add %i, 1                call @f(1)
"""

from typing import Final

from lanemask.core.cycles import Cycle
from lanemask.core.passes import Form
from lanemask.ir.analysis.trip_counts import Counter, find_counter, stated_unroll_count
from lanemask.ir.builder import Builder
from lanemask.ir.constants import Constant
from lanemask.ir.effects import is_speculatable
from lanemask.ir.fold import fold
from lanemask.ir.model import NO_METADATA, Block, Function, Instruction, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.promote_allocas import promote_allocas
from lanemask.ir.passes.simplify_cfg import simplify_cfg
from lanemask.ir.passes.sink_to_stores import sink_to_stores

# In instructions after unrolling.
_WHOLE_LIMIT: Final = 900
_WHOLE_LIMIT_WITH_ALLOCA: Final = 8000  # the alternative is scratch memory
_PARTIAL_LIMIT: Final = 300
_GROWTH_LIMIT: Final = 30_000  # for a function
_BRANCH_COST: Final = 8
_FACTOR_LIMIT: Final = 16
_DEPTH_LIMIT: Final = 6
_FEWEST_BLOCKS: Final = 4  # an entry, a header, a latch and an exit
_CHAIN_LIMIT: Final = 16
_ADDRESS_STEPS: Final = (Op.GEP, Op.ADDRSPACECAST, Op.BITCAST)
_FREE: Final = (Op.BR, Op.GEP, Op.EXTRACTELEMENT, Op.INSERTELEMENT)


class _Loop:
    """Only the header, whose work has no effect, leaves it, and only `latch` goes back there."""

    def __init__(self, blocks: list[Block], entry: Block, latch: Block, stay: int, counter: Counter) -> None:
        self.blocks = blocks  # in reverse postorder
        self.header = blocks[0]
        self.entry = entry
        self.latch = latch
        self.stay = stay  # the index of the header's successor that is in the loop
        self.counter = counter
        self.instructions = [instruction for block in blocks for instruction in block.instructions()]


def unroll_loops(function: Function) -> None:
    room = _GROWTH_LIMIT
    for _ in range(_DEPTH_LIMIT):
        if len(function.blocks) < _FEWEST_BLOCKS:
            break
        loops = _innermost_loops(function)
        if not loops:
            break
        replaced: set[Block] = set()
        for loop in loops:
            if loop.entry not in replaced:  # else its phis have just changed, and it waits for the next round
                factor = _factor(loop, room)
                room -= factor * len(loop.instructions)
                _Unroller(loop).run(factor)
                replaced.update(loop.blocks)
        function.set_blocks([block for block in function.blocks if block not in replaced])
        simplify_cfg(function)
        function.set_blocks([function.blocks[number] for number in function.graph().order])
    if room < _GROWTH_LIMIT:
        promote_allocas(function)
        sink_to_stores(function)


def _innermost_loops(function: Function) -> list[_Loop]:
    graph = function.graph()
    if not graph.cycles().cycles:
        return []
    bodies: dict[Cycle, list[Block]] = {}
    for number in graph.order:
        cycle = graph.cycles().innermost[number]
        if cycle is not None and not cycle.children and cycle.is_reducible:
            bodies.setdefault(cycle, []).append(function.blocks[number])
    found = [_loop_of(cycle, blocks) for cycle, blocks in bodies.items()]
    return [loop for loop in found if loop is not None]


def _loop_of(cycle: Cycle, blocks: list[Block]) -> _Loop | None:
    header = blocks[0]
    if len(header.predecessors) != 2 or len(header.successors) != 2 or header.terminator.opcode != Op.BR:
        return None
    innermost = header.function.graph().cycles().innermost
    is_first_inside = innermost[header.predecessors[0].number] is cycle
    entry, latch = header.predecessors[int(is_first_inside)], header.predecessors[int(not is_first_inside)]
    stay = 0 if innermost[header.successors[0].number] is cycle else 1
    if latch is header or innermost[entry.number] is cycle or innermost[header.successors[1 - stay].number] is cycle:
        return None
    counter = find_counter(header, entry, latch, stay == 0)
    if counter is None or stated_unroll_count(latch.terminator):
        return None
    loop = _Loop(blocks, entry, latch, stay, counter)
    for instruction in loop.instructions:
        if instruction.block is header:
            if instruction.opcode != Op.PHI and instruction is not header.last and not is_speculatable(instruction):
                return None
        elif not _can_be_copied(instruction):
            return None
        elif instruction is instruction.block.last:
            for target in instruction.targets:
                if innermost[target.number] is not cycle:
                    return None
    return loop


def _can_be_copied(instruction: Instruction) -> bool:
    callee = instruction.callee
    if callee is not None and callee.attributes.has("noduplicate"):
        return False
    return instruction.opcode != Op.ALLOCA and not instruction.call.function.has("noduplicate")


def _factor(loop: _Loop, room: int) -> int:
    """How many turns to do at a time. It divides their number."""
    turns, size = loop.counter.turns, len(loop.instructions)
    saves_memory = any(_indexes_an_alloca(instruction) for instruction in loop.instructions)
    if not saves_memory and loop.header.function.attributes.asks_for_small_code:
        return 1
    if turns * size <= room and turns * _cost(loop) <= (_WHOLE_LIMIT_WITH_ALLOCA if saves_memory else _WHOLE_LIMIT):
        return turns
    for factor in range(min(_FACTOR_LIMIT, min(room, _PARTIAL_LIMIT) // size), 1, -1):
        if turns % factor == 0:
            return factor
    return 1


def _cost(loop: _Loop) -> int:
    """Of one turn when the loop is gone. Addresses fold into accesses, and vectors are only packed and taken apart."""
    cost = 1
    for instruction in loop.instructions:
        if instruction.block is loop.header:
            continue
        if instruction.opcode not in _FREE:
            cost += 1
        elif instruction.opcode == Op.BR and instruction.operands:
            cost += _BRANCH_COST
    return cost


def _indexes_an_alloca(address: Instruction) -> bool:
    is_indexed = False
    for _ in range(_CHAIN_LIMIT):
        if address.opcode not in _ADDRESS_STEPS:
            break
        is_indexed = is_indexed or (address.opcode == Op.GEP and isinstance(address.operands[-1], Instruction))
        base = address.operands[0]
        if not isinstance(base, Instruction):
            break
        address = base
    return is_indexed and address.opcode == Op.ALLOCA


class _Unroller:
    """Builds a new loop beside the old one, whose blocks are left for the caller to drop."""

    def __init__(self, loop: _Loop) -> None:
        self._loop = loop
        self._function = loop.header.function
        self._phis = loop.header.phis()
        self._values: dict[Value, Value] = {}  # the latest copy of each

    def run(self, factor: int) -> None:
        loop, header, counter = self._loop, self._loop.header, self._loop.counter
        if counter.is_non_negative:
            counter.step.flags |= Flag.NSW | (Flag.NUW if counter.counts_up else 0)
        top = block = self._function.add_block(header.name)
        loop.entry.terminator.set_target(loop.entry.successors.index(header), top)
        carriers = [] if factor == counter.turns else [self._carrier(phi, top) for phi in self._phis]
        for index, phi in enumerate(self._phis):
            self._values[phi] = carriers[index] if carriers else phi.incoming(loop.entry)
        first = self._values[counter.step.operands[0]]
        for turn in range(factor):
            block = self._copy_turn(block)
            self._step_from(first, turn + 1)
        self._copy_header(block)
        exit = header.successors[1 - loop.stay]
        if carriers:
            targets = [top, exit] if loop.stay == 0 else [exit, top]
            block.insert(header.terminator.clone([self._values[header.terminator.operands[0]]], targets))
            for index, carrier in enumerate(carriers):
                carrier.add_incoming(self._values[self._phis[index]], block)
        else:
            Builder(block).jump(exit)
        exit.rename_predecessor(header, block)
        for instruction in header.instructions()[:-1]:
            instruction.replace_uses(self._values[instruction])

    def _step_from(self, first: Value, turns: int) -> None:
        """The counter is one addition away from its carrier, whose bound then shows in every copy."""
        counter = self._loop.counter
        step, stride = self._values[counter.step], counter.step.operands[1]
        if counter.is_non_negative and isinstance(step, Instruction) and isinstance(stride, Constant):
            step.set_operands([first, Constant(stride.type, turns * stride.bits)])

    def _carrier(self, phi: Instruction, top: Block) -> Instruction:
        entry = self._loop.entry
        return top.insert(phi.clone([phi.incoming(entry)], [entry]))

    def _copy_turn(self, start: Block) -> Block:
        """From the end of `start` to the block that is returned, where the phis have their next values."""
        loop, values = self._loop, self._values
        blocks = {block: self._function.add_block(block.name) for block in [*loop.blocks[1:], loop.header]}
        self._copy_header(start)
        Builder(start).jump(blocks[loop.header.successors[loop.stay]])
        for original in loop.instructions:
            if original.block is not loop.header:
                is_phi = original.opcode == Op.PHI
                targets = [start if is_phi and block is loop.header else blocks[block] for block in original.targets]
                self._copy(original, blocks[original.block], targets)
        following = [phi.incoming(loop.latch) for phi in self._phis]
        following = [values.get(value, value) for value in following]
        for index, phi in enumerate(self._phis):
            values[phi] = following[index]
        return blocks[loop.header]

    def _copy_header(self, block: Block) -> None:
        for original in self._loop.header.instructions()[len(self._phis) : -1]:
            self._copy(original, block, [])

    def _copy(self, original: Instruction, block: Block, targets: list[Block]) -> None:
        copy = original.clone([self._values.get(operand, operand) for operand in original.operands], targets or None)
        if "llvm.loop" in copy.metadata:
            copy.metadata = NO_METADATA
        folded = fold(copy) if Op.ADD <= copy.opcode <= Op.FCMP else None
        if folded is None:
            self._values[original] = block.insert(copy)
        else:
            self._values[original] = folded
            copy.set_operands([])


UNROLL: Final = FunctionPass("loop-unroll", unroll_loops, needs=Form.REACHABLE | Form.PLAIN_OPERANDS, optional=True)
