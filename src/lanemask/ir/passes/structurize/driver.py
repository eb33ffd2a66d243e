"""`structurizecfg`: makes divergent control flow a nest of ifs and single-exit loops.

Needs reducible control flow, no `switch` and no unreachable block. Leaves the form that `ir.analysis.structure`
checks, with the blocks in an order where only a loop's latches branch backwards.

    entry: br %c, %a, %b                  entry: br %c, %a, %Flow
    a:     br %end                  =>    a:     br %Flow
    b:     br %end                        Flow:  %else = phi [true, %entry], [false, %a]
                                                 br %else, %b, %end

The new phis can make a branch divergent that was not, so uniformity is computed afresh and the layout repeated until
no such branch is left. A round is linear in the blocks, plus one phi for each value in each flow block that it passes.
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.builder import Builder
from lanemask.ir.model import Block, Function, Instruction
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.simplify_cfg import merge_into_predecessor
from lanemask.ir.passes.structurize.layout import Layout
from lanemask.ir.passes.structurize.values import close_divergent_loops, restore_dominance, share_partial_phis


def structurize(function: Function) -> None:
    if len(function.blocks) == 1:
        return
    uniformity = Uniformity(function)
    while True:
        layout = Layout(function, uniformity, _unify_returns(function))
        layout.run()
        _join_straight_runs(function)
        if not uniformity.has_divergent_branch:
            return
        restore_dominance(function)
        uniformity = Uniformity(function)
        if not _has_stray_divergence(function, uniformity, layout.mask_branches):
            break
    share_partial_phis(function, uniformity)
    close_divergent_loops(function, uniformity)


def _unify_returns(function: Function) -> Block | None:
    """A `ret` ends the whole wave, so it must come after every join."""
    returns = [block.terminator for block in function.blocks if block.terminator.opcode == Op.RET]
    if not returns:
        return None
    last = function.add_block("return")
    builder = Builder(last)
    result = function.value_type.result
    phi = None if result is types.VOID else builder.phi(result)
    last.insert(returns[0].clone([] if phi is None else [phi]))
    for instruction in returns:
        block = instruction.block
        if phi is not None:
            phi.add_incoming(instruction.operands[0], block)
        instruction.erase()
        Builder(block).jump(last)
    return last


def _join_straight_runs(function: Function) -> None:
    kept = [function.blocks[0]]
    for block in function.blocks[1:]:
        if len(block.predecessors) == 1 and kept[-1].successors == [block]:
            merge_into_predecessor(block)
        else:
            kept.append(block)
    function.set_blocks(kept)


def _has_stray_divergence(function: Function, uniformity: Uniformity, mask_branches: set[Instruction]) -> bool:
    for block in function.blocks:
        branch = block.terminator
        if len(branch.targets) > 1 and uniformity.is_divergent(branch) and branch not in mask_branches:
            return True
    return False


STRUCTURIZE: Final = FunctionPass(
    "structurizecfg", structurize, needs=Form.REACHABLE | Form.TWO_WAY | Form.REDUCIBLE, gives=Form.STRUCTURED
)
