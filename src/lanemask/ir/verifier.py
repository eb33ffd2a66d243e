"""Checks that a module is well formed: its flow of control, dominance, `limits`, and the rules in `checks/`.

One walk over each function, and a dominator tree for one that has several blocks.
"""

from lanemask.core.dominators import DominatorTree
from lanemask.ir import types
from lanemask.ir.checks.instructions import broken_rule
from lanemask.ir.checks.metadata import attachments_problem, module_flags_problem
from lanemask.ir.checks.symbols import constant_problem, symbol_problem
from lanemask.ir.constants import Aggregate, Constant, InlineAssembly, same_value
from lanemask.ir.limits import ALL_IMAGES_LIMIT, IMAGE_LIMIT, size_problem
from lanemask.ir.model import NO_METADATA, Argument, Block, Function, Instruction, Module, Value
from lanemask.ir.opcodes import Op, is_terminator
from lanemask.ir.types import Kind


def verify_module(module: Module) -> None:
    for symbol in module.globals.values():
        problem = symbol_problem(symbol)
        if problem:
            raise symbol.error(problem)
        if isinstance(symbol, Function) and symbol.blocks:
            verify_function(symbol)
    _verify_initializers(module)
    problem = module_flags_problem(module)
    if problem:
        raise module.source.error(module.source.text.find("!llvm.module.flags"), problem)


def verify_function(function: Function) -> None:
    blocks = function.blocks
    if blocks[0].predecessors:
        raise blocks[0].predecessors[0].terminator.error("nothing may branch to the entry block")
    function.number_values()
    dominators = function.graph().dominators() if len(blocks) > 1 else None
    for block in blocks:
        _verify_block(block, dominators)


def _verify_initializers(module: Module) -> None:
    """A few words can stand for megabytes of zeros, so the sum is limited before any is laid out."""
    total = 0
    for variable in module.variables():
        if isinstance(variable.initializer, Aggregate):
            total += min(module.layout.size(variable.value_type), IMAGE_LIMIT)
            if total > ALL_IMAGES_LIMIT:
                raise variable.error(f"the initialisers so far have {total} bytes, and the limit is {ALL_IMAGES_LIMIT}")


def _verify_block(block: Block, dominators: DominatorTree | None) -> None:
    function = block.function
    layout = function.module.layout
    last = block.last
    if last is None or not is_terminator(last.opcode):
        raise function.module.source.error(max(block.position, function.position), "this block has no terminator")
    is_reachable = dominators is None or function.graph().is_reachable(block.number)
    instruction = block.first
    while instruction is not None:
        opcode = instruction.opcode
        problem = _terminator_problem(instruction) if is_terminator(opcode) else broken_rule(instruction, layout)
        if not problem and opcode == Op.PHI:
            problem = _phi_problem(instruction)
        if not problem and instruction.type.kind >= Kind.VECTOR:
            problem = size_problem(instruction.type)
        if not problem and instruction.metadata is not NO_METADATA:
            problem = attachments_problem(instruction)
        if problem:
            raise instruction.error(problem)
        operands = instruction.operands
        for index in range(len(operands)):
            operand = operands[index]
            if isinstance(operand, Instruction):
                if operand.block is not block or operand.number >= instruction.number or opcode == Op.PHI:
                    _verify_dominance(instruction, index, operand, dominators, is_reachable)
            elif not isinstance(operand, Constant):
                _verify_operand(instruction, index)
        instruction = instruction.next


def _verify_dominance(
    user: Instruction, index: int, definition: Instruction, dominators: DominatorTree | None, is_reachable: bool
) -> None:
    function = user.block.function
    if definition.block.function is not function:
        raise user.error(f"{_describe(definition)} is not in @{function.name}")
    block = user.block
    if user.opcode == Op.PHI:
        block = user.targets[index]
        if block is definition.block or not function.graph().is_reachable(block.number):
            return
    elif not is_reachable:
        return
    if (
        block is definition.block
        or dominators is None
        or not dominators.dominates(definition.block.number, block.number)
    ):
        raise user.error(f"{_describe(definition)} is used where its definition does not dominate")


def _describe(instruction: Instruction) -> str:
    return f"%{instruction.name}" if instruction.name else "an operand"


def _verify_operand(user: Instruction, index: int) -> None:
    operand = user.operands[index]
    function = user.block.function
    is_callee = user.opcode == Op.CALL and index == len(user.operands) - 1
    if isinstance(operand, Argument):
        problem = "" if operand.function is function else "this uses an argument of another function"
    elif isinstance(operand, InlineAssembly):
        problem = "" if is_callee else "inline assembly can only be called"
    elif is_callee and isinstance(operand, Function) and function.module.globals.get(operand.name) is operand:
        return
    else:
        problem = size_problem(operand.type) or constant_problem(operand, function.module)
    if problem:
        raise user.error(problem)


def _terminator_problem(terminator: Instruction) -> str:
    operands = terminator.operands
    function = terminator.block.function
    if terminator.next is not None:
        return "a terminator must end its block"
    for target in terminator.targets:
        if target.function is not function or target.number < 0:
            return f"this branches to a block that is not in @{function.name}"
    if terminator.opcode == Op.RET:
        type, result = operands[0].type if operands else types.VOID, function.value_type.result
        return "" if type is result else f"@{function.name} returns {result}, not {type}"
    if terminator.opcode == Op.SWITCH:
        return _switch_problem(operands)
    if operands and operands[0].type is not types.I1:
        return f"the condition of a branch must be i1, not {operands[0].type}"
    return ""


def _switch_problem(operands: list[Value]) -> str:
    type = operands[0].type
    if not type.is_integer:
        return f"switch takes an integer, not {type}"
    seen: set[int] = set()
    for case in operands[1:]:
        if not isinstance(case, Constant) or case.type is not type:
            return f"each case of this switch must be an {type} literal"
        if case.bits in seen:
            return f"this switch has two cases for {case.signed}"
        seen.add(case.bits)
    return ""


def _phi_problem(phi: Instruction) -> str:
    if phi.previous is not None and phi.previous.opcode != Op.PHI:
        return "phis must come first in their block"
    sources = phi.targets
    predecessors = phi.block.predecessors
    if len(sources) == 2 == len(predecessors) and sources[0] is not sources[1]:
        first, second = predecessors[0], predecessors[1]
        if (sources[0] is first and sources[1] is second) or (sources[0] is second and sources[1] is first):
            return ""
    if sorted([block.number for block in sources]) != sorted([block.number for block in predecessors]):
        return "a phi must have one value for each edge into its block, and no other"
    values: dict[Block, Value] = {}
    for index, block in enumerate(sources):
        if not _are_equal(values.setdefault(block, phi.operands[index]), phi.operands[index]):
            return "this phi has different values for one predecessor"
    return ""


def _are_equal(first: Value, second: Value) -> bool:
    if same_value(first, second):
        return True
    if isinstance(first, Instruction | Argument | Constant) or isinstance(second, Instruction | Argument):
        return False
    from lanemask.ir.text.print_values import Names

    names = Names()
    return names.value(first) == names.value(second)
