"""`early-tailduplication`: copies a very short block to the ends of its predecessors, which saves each a jump.

    bb.1: GOTO %bb.3                             bb.1: %4 = COPY %a; CBranch %4, %bb.4; GOTO %bb.5
    bb.2: GOTO %bb.3                       =>    bb.2: %5 = COPY %b; CBranch %5, %bb.4; GOTO %bb.5
    bb.3: %3 = PHI %a, %bb.1, %b, %bb.2
          CBranch %3, %bb.4; GOTO %bb.5

Needs SSA, and keeps it. Afterwards a block may have more predecessors than it had, even the exit of a loop. A block
stays if it is convergent, if lanes part or come back in it, or if it heads a cycle, whose copies would be new entries.
No two of the chosen blocks are neighbours, so all are copied first and SSA is then repaired once. Linear.
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.mir.edges import falls_through, layout_successor
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Mark, Operand, Register, Role
from lanemask.mir.opcodes import COPY, PHI, Trait
from lanemask.mir.ssa_updater import SsaUpdater, undefined_at_end

_SIZE_LIMIT: Final = 2  # instructions, branches included
_UNIQUE: Final = Trait.CONVERGENT | Trait.RESTORES_LANES | Trait.LEAVES_LANES | Trait.NOT_DUPLICABLE | Trait.CALL


def duplicate_tails(function: Function) -> None:
    tails: dict[Block, None] = {}
    receivers: set[Block] = set()
    for block in function.blocks[1:]:
        if block not in receivers and _can_duplicate(block) and tails.keys().isdisjoint(block.predecessors):
            tails[block] = None
            receivers.update(block.predecessors)
    if not tails:
        return
    versions: dict[Register, dict[Block, Register]] = {}
    receivers_of = {tail: _duplicate(tail, versions) for tail in tails}
    for successor in dict.fromkeys([successor for tail in tails for successor in tail.successors]):
        for phi in successor.phis():
            _spread_inputs(phi, receivers_of)
    function.set_blocks([block for block in function.blocks if block not in tails])
    updater = SsaUpdater(function)
    for original, by_block in versions.items():
        if original.use_count:
            _repair(updater, original, by_block)


def _can_duplicate(block: Block) -> bool:
    if not block.predecessors or not block.successors or block.properties or not _is_short_and_plain(block):
        return False
    graph = block.function.graph()
    for predecessor in block.predecessors:
        if not _only_jumps(predecessor) or not graph.is_reachable(predecessor.number):
            return False
        if graph.search.is_ancestor(block.number, predecessor.number):
            return False
    return True


def _is_short_and_plain(block: Block) -> bool:
    size = 0
    instruction = block.first_non_phi()
    while instruction is not None:
        size += not instruction.has(Trait.DEBUG)
        if size > _SIZE_LIMIT or instruction.has(_UNIQUE) or instruction.flags & Mark.BUNDLED:
            return False
        for operand in instruction.operands:
            if (
                operand.is_def
                and not operand.register.is_virtual
                and block.function.target.is_reserved(operand.register)
            ):
                return False
        instruction = instruction.next
    return True


def _only_jumps(block: Block) -> bool:
    branch = block.first_terminator()
    return len(block.successors) == 1 and (branch is None or branch.opcode is block.function.target.jump_opcode())


def _duplicate(tail: Block, versions: dict[Register, dict[Block, Register]]) -> list[Block]:
    """Returns the blocks that got a copy. The tail's registers keep their other users, for `_repair`."""
    following = layout_successor(tail)
    if following is not None and following in tail.successors and falls_through(tail):
        tail.emit(None, tail.function.target.jump_opcode(), [following.operand()])
    receivers = tail.predecessors.copy()
    for receiver in receivers:
        while receiver.last is not None and receiver.last.has(Trait.TERMINATOR):
            receiver.last.erase()
        receiver.remove_successor(tail)
        for successor in tail.successors:
            receiver.add_successor(successor)
        receiver.probabilities.update(tail.probabilities)
    for instruction in tail.instructions():
        if instruction.opcode is PHI:
            inputs = {instruction.block_of_use(index): index for index in range(1, len(instruction.operands), 2)}
            for receiver in receivers:
                operands = [instruction.operands[0], instruction.operands[inputs[receiver]]]
                _append(receiver, instruction.derive(COPY, operands), versions)
        else:
            for receiver in receivers:
                _append(receiver, instruction.derive(instruction.opcode, instruction.operands.copy()), versions)
    return receivers


def _append(receiver: Block, copy: Instruction, versions: dict[Register, dict[Block, Register]]) -> None:
    for index, operand in enumerate(copy.operands):
        register = operand.register
        if not register.is_virtual:
            continue
        if operand.is_def:
            versions.setdefault(register, {})[receiver] = receiver.function.new_register(register.register_class)
        if register in versions:
            register = versions[register].get(receiver, register)
        copy.operands[index] = _reading(operand, register)
    receiver.insert(copy)


def _spread_inputs(phi: Instruction, receivers_of: dict[Block, list[Block]]) -> None:
    operands = phi.operands[:1]
    for index in range(1, len(phi.operands), 2):
        source = phi.block_of_use(index)
        for block in receivers_of.get(source) or [source]:
            operands += [phi.operands[index], block.operand()]
    phi.rewrite(PHI, operands)


def _repair(updater: SsaUpdater, original: Register, versions: dict[Block, Register]) -> None:
    receivers = list(versions)
    root = receivers[0].number
    for receiver in receivers:
        root = updater.dominators.common_dominator(root, receiver.number)
    variable = updater.variable(original.register_class, receivers, root)
    for block, version in versions.items():
        variable.assign(block, version)
    for user in dict.fromkeys(original.users()):
        for index in user.reads_of(original):
            block = user.block_of_use(index)
            value = variable.value_at_end(block) or undefined_at_end(block, original.register_class)
            user.set_operand(index, _reading(user.operands[index], value))
    variable.finish()


def _reading(operand: Operand, register: Register) -> Operand:
    return register.operand(operand.flags & ~Role.KILL, operand.sub)


TAIL_DUPLICATION: Final = MachinePass("early-tailduplication", duplicate_tails, needs=Form.SSA, optional=True)
