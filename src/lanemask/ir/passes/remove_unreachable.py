"""`unreachableblockelim`: removes the blocks that no path from the entry reaches.

Needs nothing. Leaves only reachable blocks, so that every use follows its definition in reverse postorder. One
depth-first search; linear.

    entry: br %end                         entry: br %end
    dead:  br %end                    =>   end:   phi [0, %entry]
    end:   phi [0, %entry], [1, %dead]
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.model import Function
from lanemask.ir.passes.kinds import FunctionPass


def remove_unreachable_blocks(function: Function) -> None:
    graph = function.graph()
    if len(graph.order) == len(function.blocks):
        return
    reachable = [block for block in function.blocks if graph.is_reachable(block.number)]
    for block in reachable:
        for phi in block.phis():
            kept = [index for index, source in enumerate(phi.targets) if graph.is_reachable(source.number)]
            if len(kept) != len(phi.targets):
                phi.set_incoming([phi.operands[index] for index in kept], [phi.targets[index] for index in kept])
    function.set_blocks(reachable)


REMOVE_UNREACHABLE: Final = FunctionPass("unreachableblockelim", remove_unreachable_blocks, gives=Form.REACHABLE)
