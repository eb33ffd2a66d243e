"""`machine-sink`: moves a computation down to the paths that use it, so that the others do not pay for it.

    bb.0: %1 = ADD32ri %0, 1            bb.0: CBranch %p, %bb.2
          CBranch %p, %bb.2       =>    bb.1: %1 = ADD32ri %0, 1
    bb.1: ST_i32 %1, ...                      ST_i32 %1, ...

Needs SSA, and no particular shape of CFG: cycles may be irreducible, and exits shared. An instruction steps down the
dominator tree, to the child that dominates all its uses. One that is wanted only along a critical edge gets a new block
there. It never

- enters a cycle, or goes before the instructions with which a block restores its lanes;
- leaves a cycle that lanes leave at different times, if it reads memory or a register that the wave shares and the
  cycle writes. After the loop such a register holds the last lane's value, not each lane's own.

Convergent instructions stay, and so do loads before a divergent branch. Blocks are visited in reverse postorder and
each from its end, so a whole expression follows its root. An instruction takes a bounded number of steps, so the pass
is linear. Splitting edges takes a second round, with the analyses made anew.
"""

from bisect import bisect_right
from typing import Final

from lanemask.core.passes import Form
from lanemask.mir.edges import split_edges
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import Mobility, is_live_into, is_ordered, may_be_read, reads_changing_memory
from lanemask.mir.model import Block, Function, Instruction, Register, Role
from lanemask.mir.opcodes import COPY, LANE_MASK_WIDTH, PHI, SUBREG_TO_REG, Trait
from lanemask.mir.passes.sink_into_cycles import sink_into_cycles

_FARTHEST: Final = 48  # that one instruction moves, so that the pass is linear
_STEP: Final = 3  # the distance to a child in the dominator tree
_SHORT_STEP: Final = 1  # and that past a masked load
_CHANGES_MEMORY: Final = Trait.STORES | Trait.CALL | Trait.SIDE_EFFECTS


def sink_instructions(function: Function) -> None:
    if len(function.blocks) == 1:
        return
    sinker = _Sinker(function)
    sinker.run()
    if sinker.wanted_edges:
        split_edges(function, list(sinker.wanted_edges))
        _Sinker(function).run()
    if function.target.options.sink_to_avoid_spills:
        sink_into_cycles(function)


class _Sinker:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.graph = function.graph()
        self.dominators = self.graph.dominators()
        self.cycles = self.graph.cycles()
        self.mobility = Mobility(function)
        self.rank = [-1] * len(function.blocks)  # in the dominator tree's preorder
        self.child_ranks: list[list[int]] = [[] for _ in function.blocks]
        for rank, number in enumerate(self.dominators.preorder):
            self.rank[number] = rank
            if rank:
                self.child_ranks[self.dominators.parent[number]].append(rank)
        self.steps = [0] * len(function.registers)  # of each register's definition
        self.entrances: dict[Block, _Entrance] = {}
        self.follows_load: dict[Block, bool] = {}
        self.wanted_edges: dict[tuple[Block, Block], None] = {}

    def run(self) -> None:
        for number in self.graph.order:
            block = self.function.blocks[number]
            if len(block.successors) > 1:
                self._empty(block)

    def _empty(self, block: Block) -> None:
        memory_changes = False
        previous = block.last
        while previous is not None:
            instruction, previous = previous, previous.previous
            if instruction.has(_CHANGES_MEMORY) or is_ordered(instruction):
                memory_changes = True
            elif not (instruction.opcode is COPY and _forward_copy(instruction)):
                self._try_to_sink(instruction, memory_changes)

    def _try_to_sink(self, instruction: Instruction, memory_changes: bool) -> None:
        block = instruction.block
        if _is_used_in(instruction, block) or instruction.has(Trait.CONVERGENT):
            return
        if not self.mobility.is_computation(instruction) or self.steps[instruction.result.number] >= _FARTHEST:
            return
        is_load = reads_changing_memory(instruction)
        if is_load and memory_changes:
            return
        places = _places_of_use(instruction)
        target = self._child_above(block, places)
        if target is None:
            self._consider_edge(instruction, _only_phi_block(instruction))
        elif self._enters_cycle(block, target) or (is_load and len(target.predecessors) > 1):
            self._consider_edge(instruction, target if self._is_only_way_in(block, target) else None)
        elif self._passes_masked_load(block, target):
            # Arithmetic that waits for an earlier load would hold this one up, and a load gains nothing by waiting.
            if not instruction.has(Trait.LOADS) and self._is_safe(instruction, target, is_load):
                self._move(instruction, target, _SHORT_STEP)
        elif self._is_profitable(block, target, places) and self._is_safe(instruction, target, is_load):
            self._move(instruction, target, _STEP)

    def _passes_masked_load(self, block: Block, target: Block) -> bool:
        """Whether `target` is where the lanes meet again after some of them ran a block that loads."""
        if len(target.predecessors) != 2 or block not in target.predecessors:
            return False
        if target not in self.follows_load:
            body = target.predecessors[1 if target.predecessors[0] is block else 0]
            is_masked = body in block.successors and len(body.successors) == 1 and not self._branches_plainly(block)
            self.follows_load[target] = is_masked and any(each.has(Trait.LOADS) for each in body.instructions())
        return self.follows_load[target]

    def _child_above(self, block: Block, places: list[Block]) -> Block | None:
        """The child of `block` in the dominator tree that dominates all these. With no places, any successor does."""
        if not places:
            only_ours = [successor for successor in block.successors if len(successor.predecessors) == 1]
            return only_ours[0] if only_ours else None
        ranks = self.child_ranks[block.number]
        index = bisect_right(ranks, self.rank[places[0].number]) - 1
        if index < 0:
            return None
        child = self.dominators.preorder[ranks[index]]
        for place in places:
            if not self.dominators.dominates(child, place.number):
                return None
        return self.function.blocks[child]

    def _enters_cycle(self, block: Block, target: Block) -> bool:
        cycle = self.cycles.innermost[target.number]
        return cycle is not None and not self.cycles.contains(cycle, block.number)

    def _is_only_way_in(self, block: Block, target: Block) -> bool:
        """Whether a block on the edge from `block` to `target` would dominate `target`."""
        for predecessor in target.predecessors:
            if predecessor is not block and not self.dominators.dominates(target.number, predecessor.number):
                return False
        return True

    def _is_profitable(self, block: Block, target: Block, places: list[Block]) -> bool:
        """It will run less often, or may go further. In a cycle a shorter live range is gain enough."""
        if target not in places or self.cycles.depth(block.number) > 0:
            return True
        return not self.graph.post_dominators().dominates(target.number, block.number)

    def _is_safe(self, instruction: Instruction, target: Block, is_load: bool) -> bool:
        if is_load and self.mobility.leaves_divergent_cycle(instruction.block, target):
            return False
        if not _collects_leaving_lanes(instruction):
            for operand in instruction.operands:
                is_source = operand.register.is_virtual and not operand.flags & Role.DEF
                if is_source and self._is_overwritten_before(operand.register, target):
                    return False
        if target not in self.entrances:
            self.entrances[target] = _Entrance(target, self.mobility)
        return self.mobility.leaves_no_flags(instruction) and self.entrances[target].admits(instruction)

    def _is_overwritten_before(self, register: Register, target: Block) -> bool:
        """Whether a lane that reaches `target` could find another iteration's value in it."""
        definition = register.definition
        return (
            definition is not None
            and self.function.target.is_shared_by_lanes(register)
            and self.mobility.leaves_divergent_cycle(definition.block, target)
        )

    def _move(self, instruction: Instruction, target: Block, distance: int) -> None:
        self.steps[instruction.result.number] += distance
        last = self.entrances[target].last
        instruction.move(target, target.first if last is None else last.next)
        for operand in instruction.operands:
            if not operand.flags & Role.DEF:
                operand.register.clear_kill_flags()

    def _consider_edge(self, instruction: Instruction, successor: Block | None) -> None:
        """A new block costs a jump, which is more than a move is worth, and too much on the way round a loop."""
        block = instruction.block
        if successor is None or instruction.has(Trait.MOVES_IMMEDIATE | Trait.META) or instruction.opcode is COPY:
            return
        if successor not in block.successors or self.graph.search.is_ancestor(successor.number, block.number):
            return
        if self._branches_plainly(block) and self._is_safe_on_edge(instruction, successor):
            self.wanted_edges[block, successor] = None

    def _is_safe_on_edge(self, instruction: Instruction, successor: Block) -> bool:
        leaves = self.mobility.leaves_divergent_cycle(instruction.block, successor)
        return not leaves and self.mobility.leaves_no_flags(instruction)

    def _branches_plainly(self, block: Block) -> bool:
        """Whether all lanes take the same edge out of it, and keep their mask."""
        branch = block.first_terminator()
        while branch is not None:
            if not branch.has(Trait.BRANCH) or branch.has(Trait.LEAVES_LANES):
                return False
            for operand in branch.operands:
                if self.function.target.is_ambient(operand.register):
                    return False
            branch = branch.next
        return True


class _Entrance:
    """Where instructions arrive in a block: after `last`, the end of its phis and of what restores its lanes."""

    def __init__(self, block: Block, mobility: Mobility) -> None:
        self.block = block
        self.last: Instruction | None = None
        self.prologue: list[Instruction] = []
        self.late_restore: Instruction | None = None  # one that follows other code
        instruction = block.first
        while instruction is not None:
            is_restore = mobility.restores_lanes(instruction)
            if instruction.previous is self.last and (is_restore or instruction.opcode is PHI):
                self.last = instruction
                if is_restore:
                    self.prologue.append(instruction)
            elif is_restore and self.late_restore is None:
                self.late_restore = instruction
            instruction = instruction.next

    def admits(self, instruction: Instruction) -> bool:
        for operand in instruction.operands:
            if operand.flags & Role.DEF and not self._may_define(operand.register):
                return False
        return True

    def _may_define(self, register: Register) -> bool:
        if not register.is_virtual:
            if self.prologue:
                return not may_be_read(register, self.prologue[-1])
            return not is_live_into(self.block, register)
        for restore in self.prologue:
            if restore in register.users():
                return False
        return self.late_restore is None or self._is_used_only_before(register, self.late_restore)

    def _is_used_only_before(self, register: Register, restore: Instruction) -> bool:
        """Until then only some lanes run, and only they would get the value."""
        uses = 0
        instruction = restore.previous
        while instruction is not None and instruction is not self.last:
            uses += instruction.read_count(register)
            instruction = instruction.previous
        return uses == register.use_count


def _is_used_in(instruction: Instruction, block: Block) -> bool:
    """The quick test that stops most instructions."""
    if instruction.opcode.def_count == 0:
        return True
    for user in instruction.result.users():
        if user.block is block and user.opcode is not PHI:
            return True
    return False


def _collects_leaving_lanes(instruction: Instruction) -> bool:
    """SI_IF_BREAK. Its sources are masks that keep each lane's bit after that lane has left an inner loop."""
    return instruction.has(Trait.NOT_DUPLICABLE) and instruction.opcode.slots[0].width == LANE_MASK_WIDTH


def _results(instruction: Instruction) -> list[Register]:
    return [operand.register for operand in instruction.operands if operand.is_def and operand.register.is_virtual]


def _places_of_use(instruction: Instruction) -> list[Block]:
    """A phi reads its operand at the end of the predecessor."""
    places = []
    for register in _results(instruction):
        users = register.users()
        for user in users if len(users) < 2 else list(dict.fromkeys(users)):
            if user.opcode is PHI:
                places += [user.block_of_use(index) for index in user.reads_of(register)]
            else:
                places.append(user.block)
    return places


def _only_phi_block(instruction: Instruction) -> Block | None:
    """The successor whose phis, on the edge from the instruction's block, are all that use it."""
    users = [user for register in _results(instruction) for user in register.users()]
    if not users or any(user.opcode is not PHI or user.block is not users[0].block for user in users):
        return None
    return users[0].block if all(place is instruction.block for place in _places_of_use(instruction)) else None


def _forward_copy(copy: Instruction) -> bool:
    """Erase a copy that is the only use of a register of its own class, so that the definition itself can sink."""
    result, source = copy.operands[0], copy.operands[1]
    definition = source.register.definition
    if definition is None or result.register.definition is not copy or result.sub or source.sub:
        return False
    if source.register.use_count != 1 or source.register.register_class is not result.register.register_class:
        return False
    if definition.opcode is COPY or definition.opcode is SUBREG_TO_REG or definition.block is not copy.block:
        return False
    result.register.replace_uses(source.register)
    copy.erase()
    return True


MACHINE_SINK: Final = MachinePass("machine-sink", sink_instructions, needs=Form.SSA, optional=True)
