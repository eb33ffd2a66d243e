"""`instcombine`: folds constants, applies identities, reuses equal values and moves offsets out of addresses.

Needs the legal form, and keeps it. It is one walk in preorder of the dominator tree, so that each instruction meets
operands that are simplified already; what a rule builds is simplified as it is built. A branch that has become
certain is folded and costs one more walk. Linear.

    %j = add nsw i32 %i, 1                      %w = sext i32 %i to i64
    %w = sext i32 %j to i64                     %o = shl i64 %w, 2
    %o = shl i64 %w, 2                    =>    %q = getelementptr i8, ptr %a, i64 %o
    %p = getelementptr i8, ptr %a, i64 %o       %p = getelementptr i8, ptr %q, i64 4
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.fold import fold, inserted_member, only_incoming
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import Op, is_cast, is_integer_binary
from lanemask.ir.passes.combine.addresses import simplify_address
from lanemask.ir.passes.combine.arithmetic import simplify_float, simplify_integer
from lanemask.ir.passes.combine.casts import simplify_cast, simplify_extraction, simplify_insertion, simplify_pair
from lanemask.ir.passes.combine.combiner import Combiner
from lanemask.ir.passes.combine.conditions import simplify_branch, simplify_comparison, simplify_select
from lanemask.ir.passes.dead_code import remove_dead_code
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.simplify_cfg import only_target, simplify_cfg

_WALK_LIMIT: Final = 4


class _Walk(Combiner):
    def simplify(self, instruction: Instruction) -> Value | None:
        return _simplify(self, instruction)


def combine(function: Function) -> None:
    for _ in range(_WALK_LIMIT):
        combiner = _Walk(function)
        for number in function.graph().dominators().preorder:
            combiner.visit_block(function.blocks[number])
        if not _has_certain_branch(function):
            break
        simplify_cfg(function)
    remove_dead_code(function)


def _has_certain_branch(function: Function) -> bool:
    for block in function.blocks:
        if only_target(block.terminator) is not None:
            return True
    return False


def _simplify(combiner: Combiner, instruction: Instruction) -> Value | None:
    """A value to replace the instruction with. A rule may instead reorder its operands, and give None."""
    opcode = instruction.opcode
    if opcode == Op.GEP:
        return simplify_address(combiner, instruction)
    if Op.ADD <= opcode <= Op.FCMP or (opcode == Op.CALL and instruction.intrinsic):
        folded = fold(instruction)
        if folded is not None or opcode == Op.CALL:
            return folded
        if is_cast(opcode) or opcode == Op.FREEZE:
            return simplify_cast(combiner, instruction)
        if instruction.type.is_vector:
            return simplify_pair(combiner, instruction)
        if is_integer_binary(opcode):
            return simplify_integer(combiner, instruction)
        if opcode == Op.ICMP or opcode == Op.FCMP:
            return simplify_comparison(combiner, instruction)
        return simplify_float(instruction)
    if opcode == Op.SELECT:
        return simplify_select(combiner, instruction)
    if opcode == Op.EXTRACTELEMENT:
        return simplify_extraction(combiner, instruction)
    if opcode == Op.INSERTELEMENT:
        return simplify_insertion(instruction)
    if opcode == Op.EXTRACTVALUE:
        return inserted_member(instruction.operands[0], instruction.indices)
    if opcode == Op.BR:
        simplify_branch(instruction)
    return only_incoming(instruction) if opcode == Op.PHI else None


COMBINE: Final = FunctionPass("instcombine", combine, needs=Form.LEGAL, optional=True)
