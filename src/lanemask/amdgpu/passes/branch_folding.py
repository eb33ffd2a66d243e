"""`branch-folder`: removes the branches that the layout makes needless.

    S_CBRANCH_SCC1 %bb.1                  S_CBRANCH_SCC0 %bb.2
    S_BRANCH %bb.2                  =>    bb.1:
    bb.1:

A branch to a block that only jumps goes straight to that block's target. The branch that skips a body when no lane
runs it goes too, if the body is a few instructions that do no harm with no lane active.
Needs physical registers, since a block is known to be empty only once its copies are. Linear.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode
from lanemask.amdgpu.isa.table import opcode
from lanemask.core.passes import Form
from lanemask.mir.edges import falls_through, layout_successor
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function
from lanemask.mir.opcodes import Opcode, Trait

_JUMP: Final = opcode("S_BRANCH")
_SKIP: Final = opcode("S_CBRANCH_EXECZ")
_OPPOSITES: Final[dict[Opcode, Opcode]] = {
    opcode(f"S_CBRANCH_{pair[side]}"): opcode(f"S_CBRANCH_{pair[1 - side]}")
    for pair in (("SCC0", "SCC1"), ("VCCZ", "VCCNZ"), ("EXECZ", "EXECNZ"))
    for side in (0, 1)
}
_LONGEST_UNSKIPPED: Final = 6
_HARMFUL: Final = Trait.SIDE_EFFECTS | Trait.CALL | Trait.RETURN | Trait.BRANCH | Trait.LOADS | Trait.STORES


def fold_branches(function: Function) -> None:
    _bypass_jumps(function)
    for block in reversed(function.blocks):
        _fall_through(block)
        _drop_skip(block)


def _bypass_jumps(function: Function) -> None:
    kept = function.blocks[:1]
    for block in function.blocks[1:]:
        jump = block.first
        is_entered_by_branches = not falls_through(function.blocks[block.number - 1])
        if jump is None or jump.opcode is not _JUMP or block.successors[0] is block or not is_entered_by_branches:
            kept.append(block)
            continue
        for predecessor in block.predecessors.copy():
            predecessor.redirect(block, block.successors[0])
    if len(kept) < len(function.blocks):
        function.set_blocks(kept)


def _fall_through(block: Block) -> None:
    following = layout_successor(block)
    jump = block.last
    if jump is None or jump.opcode is not _JUMP:
        return
    branch = jump.previous
    if branch is not None and branch.opcode in _OPPOSITES:
        if branch.operands[0].block is jump.operands[0].block:
            branch.erase()
        elif branch.operands[0].block is following:
            branch.rewrite(_OPPOSITES[branch.opcode], [jump.operands[0], *branch.operands[1:]])
            jump.erase()
            return
        elif jump.operands[0].target.number <= block.number < branch.operands[0].target.number:
            leave = branch.operands[0]  # a loop repeats more often than it ends
            branch.rewrite(_OPPOSITES[branch.opcode], [jump.operands[0], *branch.operands[1:]])
            jump.set_operand(0, leave)
    if jump.operands[0].block is following:
        jump.erase()


def _drop_skip(block: Block) -> None:
    skip = block.last
    if skip is None or skip.opcode is not _SKIP:
        return
    join = skip.operands[0].target
    if not 0 < join.number - block.number <= _LONGEST_UNSKIPPED:
        return
    room = _LONGEST_UNSKIPPED
    for body in block.function.blocks[block.number + 1 : join.number]:
        instruction = body.first
        while instruction is not None:
            operation = instruction.opcode
            room -= 1
            if room < 0 or operation.traits & _HARMFUL:
                return
            if isinstance(operation, GcnOpcode) and operation.has(Fact.CROSSES_LANES):
                return
            instruction = instruction.next
    skip.erase()
    if join.number > block.number + 1:
        block.remove_successor(join)


FOLD_BRANCHES: Final = MachinePass("branch-folder", fold_branches, needs=Form.ALLOCATED | Form.MOVABLE, optional=True)
