"""`sroa`: turns allocas into SSA values, so that their contents live in registers.

Needs constant expressions expanded. An alloca whose address goes nowhere but to accesses at known offsets is cut into
cells at the edges of those accesses, and each cell becomes a variable of the classic SSA construction. A small array
that is indexed at run time becomes selects over its cells, on a target where that beats private memory. Promoting
one alloca can free another whose address it held, so the work repeats a few times; each round is nearly linear.

    %pair = alloca { i32, float }
    store i32 %x, ptr %pair
    %y = load i32, ptr %pair        =>   ret i32 %x
    ret i32 %y
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.fold import inserted_member
from lanemask.ir.model import Function
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.dead_code import remove_dead_code
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.promote.cells import Cells
from lanemask.ir.passes.promote.ssa import Variables
from lanemask.ir.passes.promote.uses import find_uses
from lanemask.ir.passes.remove_unreachable import remove_unreachable_blocks

_ROUND_LIMIT: Final = 8


def promote_allocas(function: Function) -> None:
    for _ in range(_ROUND_LIMIT):
        allocas = function.instructions_with(Op.ALLOCA)
        if not allocas:
            return
        remove_unreachable_blocks(function)
        variables = Variables(function)
        promoted = 0
        for alloca in allocas:
            uses = None if alloca.is_erased else find_uses(alloca)
            if uses is not None:
                Cells(uses, variables).rewrite()
                promoted += 1
        if not promoted:
            return
        variables.promote()
        _forward_members(function)
        remove_dead_code(function)


def _forward_members(function: Function) -> None:
    """A pointer that only passed through a struct must show its origin to the next round, and to later passes."""
    for extraction in function.instructions_with(Op.EXTRACTVALUE):
        member = inserted_member(extraction.operands[0], extraction.indices)
        if member is not None:
            extraction.replace_with(member)


PROMOTE_ALLOCAS: Final = FunctionPass(
    "sroa", promote_allocas, needs=Form.REACHABLE | Form.PLAIN_OPERANDS, optional=True
)
