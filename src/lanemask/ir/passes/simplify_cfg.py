"""`simplifycfg`: folds branches that can go only one way, merges chains of blocks, and drops blocks that only jump.

Needs nothing, and keeps the legal form. An empty block where paths join stays, so lanes reconverge where they did.
One walk for each step; linear.

    entry: br true, %a, %b
    a:     store ...; br %end     =>   entry: store ...; ret
    b:     br %end
    end:   ret
"""

from typing import Final

from lanemask.ir.builder import before
from lanemask.ir.constants import Constant, Undefined, same_value
from lanemask.ir.model import Block, Function, Instruction
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.remove_unreachable import remove_unreachable_blocks

_JOIN_LIMIT: Final = 64  # redirecting one edge costs as much as the join is wide


def simplify_cfg(function: Function) -> None:
    if len(function.blocks) == 1:
        return
    for block in function.blocks:
        _fold_branch(block.terminator)
    remove_unreachable_blocks(function)
    order = [function.blocks[number] for number in function.graph().order]
    for block in order:
        if len(block.predecessors) == 1 and len(block.predecessors[0].successors) == 1:
            merge_into_predecessor(block)
    for block in order:
        if len(block.predecessors) == 1 and block.first is block.last and len(block.successors) == 1:
            _bypass(block)
    kept = [block for block in function.blocks if block.first is not None]
    if len(kept) != len(function.blocks):
        function.set_blocks(kept)


def only_target(terminator: Instruction) -> Block | None:
    """Where a conditional branch or a switch is certain to go."""
    if terminator.opcode == Op.RET or not terminator.operands:
        return None
    condition, targets = terminator.operands[0], terminator.targets
    if isinstance(condition, Constant):
        if terminator.opcode == Op.BR:
            return targets[0 if condition.bits else 1]
        for index in range(1, len(targets)):
            if same_value(terminator.operands[index], condition):
                return targets[index]
        return targets[0]
    if isinstance(condition, Undefined):
        return targets[-1]
    for target in targets:
        if target is not targets[0]:
            return None
    return targets[0]


def _fold_branch(terminator: Instruction) -> None:
    taken = only_target(terminator)
    if taken is None:
        return
    dropped = terminator.targets.copy()
    dropped.remove(taken)
    for target in dropped:
        for phi in target.phis():
            phi.remove_incoming(terminator.block)
    before(terminator).jump(taken)
    terminator.erase()


def merge_into_predecessor(block: Block) -> None:
    predecessor = block.predecessors[0]
    for phi in block.phis():
        phi.replace_with(phi.operands[0])
    predecessor.terminator.erase()
    for instruction in block.instructions():
        instruction.detach()
        predecessor.insert(instruction)
    for successor in predecessor.successors:
        successor.rename_edge(block, predecessor)


def _bypass(block: Block) -> None:
    predecessor, successor = block.predecessors[0], block.successors[0]
    branch = predecessor.terminator
    if branch.opcode != Op.BR or successor is predecessor or len(successor.predecessors) > _JOIN_LIMIT:
        return
    if successor in branch.targets:
        for phi in successor.phis():
            if not same_value(phi.incoming(block), phi.incoming(predecessor)):
                return
    branch.set_target(branch.targets.index(block), successor)
    successor.rename_predecessor(block, predecessor)
    block.terminator.erase()
    _fold_branch(branch)


SIMPLIFY_CFG: Final = FunctionPass("simplifycfg", simplify_cfg, optional=True)
