"""Moves what only a guarded store needs, loads too, behind its guard. It is the last step of unrolling.

A front end writes the last loop of a workgroup's sum for every work-item, and lets only the first store the result.
Once that loop is gone, the other waves can skip all of it. Blocks are walked from their ends, so a whole expression
follows its root; linear.

    %x = load float, ptr %sums                  br i1 %first, label %then, label %end
    br i1 %first, label %then, label %end  =>   then: %x = load float, ptr %sums
    then: store float %x, ptr %out                    store float %x, ptr %out
"""

from lanemask.ir.effects import is_plain_access, is_speculatable, writes_memory
from lanemask.ir.model import Block, Function, Instruction
from lanemask.ir.opcodes import Op


def sink_to_stores(function: Function) -> None:
    innermost = function.graph().cycles().innermost
    for block in function.blocks:
        if len(block.successors) == 2:
            for guarded in block.successors:
                is_in_same_loop = innermost[guarded.number] is innermost[block.number]
                if len(guarded.predecessors) == 1 and is_in_same_loop and _has_store(guarded):
                    _sink(block, guarded)


def _has_store(block: Block) -> bool:
    for instruction in block.instructions():
        if instruction.opcode == Op.STORE:
            return True
    return False


def _sink(block: Block, guarded: Block) -> None:
    """Nothing passes a write, a fence or a barrier."""
    first = guarded.first_non_phi()
    instruction = block.terminator.previous
    while instruction is not None and not writes_memory(instruction):
        previous = instruction.previous
        is_movable = is_plain_access(instruction) if instruction.opcode == Op.LOAD else is_speculatable(instruction)
        if is_movable and _is_used_only_in(instruction, guarded):
            instruction.detach()
            first = guarded.insert(instruction, first)
        instruction = previous


def _is_used_only_in(instruction: Instruction, block: Block) -> bool:
    for user in instruction.users():
        if user.block is not block or user.opcode == Op.PHI:
            return False
    return True
