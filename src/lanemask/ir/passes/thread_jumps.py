"""`jump-threading`: sends paths straight on where they join only to branch again on the condition that parted them.

Needs reachable blocks, and keeps the legal form. Numba writes every `range` loop so. No code is copied; linear.

    head: br %c, %step, %join
    step: br %join                                      head: br %c, %step, %exit
    join: %i = phi [%a, %step], [%b, %head]       =>    step: br %body
          br %c, %body, %exit                           (%a for %i from %body on, and %b from %exit on)
"""

from typing import Final

from lanemask.core.dominators import DominatorTree
from lanemask.core.passes import Form
from lanemask.ir.model import Block, Function, Instruction
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.simplify_cfg import simplify_cfg


def thread_jumps(function: Function) -> None:
    joins = [block for block in function.blocks if _only_branches_again(block)]
    if not joins:
        return
    # Bypassing a join only removes paths, so a block that dominated another still does.
    dominators = function.graph().dominators()
    touched: set[Block] = set()
    for join in joins:
        sources = _sources(join, dominators)
        neighbours = [join, *join.predecessors, *join.successors]
        if sources and touched.isdisjoint(neighbours) and _are_uses_on_one_side(join, dominators):
            touched.update(neighbours)
            _bypass(join, sources, dominators)
    if touched:
        simplify_cfg(function)


def _only_branches_again(block: Block) -> bool:
    branch = block.terminator
    if len(block.predecessors) != 2 or branch.opcode != Op.BR or not branch.operands:
        return False
    if branch.operands[0].use_count < 2 or block.first_non_phi() is not branch:
        return False
    return len(branch.targets[0].predecessors) == 1 and len(branch.targets[1].predecessors) == 1


def _sources(join: Block, dominators: DominatorTree) -> list[Block]:
    """The predecessor on which the condition holds, and that on which it does not; nothing if that is unknown."""
    fork = join.function.blocks[dominators.parent[join.number]]
    branch = fork.terminator
    if branch.opcode != Op.BR or not branch.operands or branch.operands[0] is not join.terminator.operands[0]:
        return []
    sources = []
    for side in branch.targets:
        if side is join:
            sources.append(fork)
        elif len(side.predecessors) == 1:
            sources += [block for block in join.predecessors if dominators.dominates(side.number, block.number)][:1]
    return sources if len(sources) == 2 and sources[0] is not sources[1] else []


def _side_of_use(join: Block, user: Instruction, index: int, dominators: DominatorTree) -> int:
    """The index of the join's successor that an operand is read behind; -1 if it is neither."""
    block = user.targets[index] if user.opcode == Op.PHI else user.block
    for side, successor in enumerate(join.successors):
        if dominators.dominates(successor.number, block.number):
            return side
    return -1


def _are_uses_on_one_side(join: Block, dominators: DominatorTree) -> bool:
    for phi in join.phis():
        for user in phi.users():
            for index, operand in enumerate(user.operands):
                if operand is phi and _side_of_use(join, user, index, dominators) < 0:
                    return False
    return True


def _bypass(join: Block, sources: list[Block], dominators: DominatorTree) -> None:
    for phi in join.phis():
        for user in phi.users().copy():
            for index, operand in enumerate(user.operands):
                if operand is phi:
                    user.set_operand(index, phi.incoming(sources[_side_of_use(join, user, index, dominators)]))
    for side, successor in enumerate(join.successors):
        for phi in successor.phis():
            phi.replace_with(phi.operands[0])
        branch = sources[side].terminator
        branch.set_target(branch.targets.index(join), successor)


THREAD_JUMPS: Final = FunctionPass("jump-threading", thread_jumps, needs=Form.REACHABLE, optional=True)
