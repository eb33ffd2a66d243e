"""The driver of the forward data-flow problems that place waits and keep hazards apart."""

from heapq import heappop, heappush

from lanemask.amdgpu.isa.table import opcode
from lanemask.mir.model import Block, Function


def release_terminators(function: Function) -> None:
    """Make plain instructions of the `exec` changes that were terminators, so that a wait may follow them."""
    for block in function.blocks:
        instruction = block.first_terminator()
        while instruction is not None and instruction.opcode.name.endswith("_term"):
            instruction.rewrite(opcode(instruction.opcode.name.removesuffix("_term")), instruction.operands.copy())
            instruction = instruction.next


class ForwardFlow:
    """Visits the blocks in layout order, and again those whose entry state has grown since."""

    def visit(self, block: Block) -> None:
        """Go from the block's entry state to its exit state."""
        raise NotImplementedError

    def flow_into(self, successor: Block) -> bool:
        """Add the exit state of the block just visited to an entry state. Returns whether that grew."""
        raise NotImplementedError

    def solve(self, function: Function) -> None:
        blocks = function.blocks
        is_stale = [True] * len(blocks)
        again: list[int] = []  # a heap of the stale blocks that have been visited
        unvisited = 0
        while again or unvisited < len(blocks):
            block = blocks[heappop(again) if again else unvisited]
            unvisited = max(unvisited, block.number + 1)
            is_stale[block.number] = False
            self.visit(block)
            for successor in block.successors:
                if self.flow_into(successor) and not is_stale[successor.number]:
                    is_stale[successor.number] = True
                    heappush(again, successor.number)
