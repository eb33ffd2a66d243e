"""`expand-constant-exprs`: turns constant expressions into instructions, and aliases into what they name.

Needs nothing. Leaves no `Expression` and no `Alias` among the operands of instructions, nor inside their constant
aggregates, so that later passes see every use of a global. The initialisers of variables keep theirs. One walk; the
instructions go right before each use, and value numbering merges the repeats.

    load i32, ptr getelementptr (i8, ptr @table, i64 8)   =>   %p = getelementptr i8, ptr @table, i64 8
                                                               load i32, ptr %p
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Aggregate, Expression, Undefined
from lanemask.ir.model import Alias, Function, Global, Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass


def expand_constants(function: Function) -> None:
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            for operand in instruction.operands:
                if not isinstance(operand, Instruction) and _needs_code(operand):
                    _expand_operands(instruction)
                    break
            instruction = instruction.next


def _needs_code(value: Value) -> bool:
    if isinstance(value, Aggregate):
        for member in value.members:
            if isinstance(member, Global) or _needs_code(member):
                return True
    return isinstance(value, (Expression, Alias))


def _expand_operands(user: Instruction) -> None:
    by_predecessor: dict[int, Value] = {}  # a phi's parallel edges must bring the same value
    for index, operand in enumerate(user.operands):
        if not _needs_code(operand):
            continue
        if user.opcode != Op.PHI:
            user.set_operand(index, _materialize(before(user), operand))
            continue
        predecessor = user.targets[index]
        if predecessor.number not in by_predecessor:
            by_predecessor[predecessor.number] = _materialize(before(predecessor.terminator), operand)
        user.set_operand(index, by_predecessor[predecessor.number])


def _materialize(build: Builder, value: Value) -> Value:
    """The verifier has bounded how deeply aliases and expressions nest."""
    if isinstance(value, Alias):
        return _materialize(build, value.aliasee)
    if isinstance(value, Expression):
        operands = [_materialize(build, operand) for operand in value.instruction.operands]
        instruction = value.instruction.clone(operands)
        instruction.position = build.position
        return build.block.insert(instruction, build.before)
    if not isinstance(value, Aggregate) or not _needs_code(value):
        return value
    result: Value = Undefined(value.type)
    for index, member in enumerate(value.members):
        part = _materialize(build, member)
        is_vector = value.type.is_vector
        result = build.insert_element(result, part, index) if is_vector else build.insert_value(result, part, index)
    return result


EXPAND_CONSTANTS: Final = FunctionPass("expand-constant-exprs", expand_constants, gives=Form.PLAIN_OPERANDS)
