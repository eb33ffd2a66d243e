"""Checks that a module is well formed: its symbols, its flow of control, dominance, `type_rules` and `limits`.

One walk over each function, and a dominator tree for one that has several blocks.
"""

from typing import Final

from lanemask.core.dominators import DominatorTree
from lanemask.ir import types
from lanemask.ir.constants import Aggregate, Constant, Expression, InlineAssembly, same_value
from lanemask.ir.intrinsics import find_intrinsic
from lanemask.ir.limits import ALIGNMENT_LIMIT, copy_problem, size_problem
from lanemask.ir.model import PLAIN_CALL, Alias, Argument, Block, Function, Global, Instruction, Module, Value, Variable
from lanemask.ir.opcodes import Op, is_terminator
from lanemask.ir.type_rules import broken_rule
from lanemask.ir.types import Kind, Type

_ELEMENTWISE: Final = frozenset(
    f"llvm.{name}"
    for name in "fptosi.sat fptoui.sat fptrunc.round frexp lround llround lrint llrint scmp ucmp is.fpclass".split()  # noqa: SIM905
)


def verify_module(module: Module) -> None:
    for symbol in module.globals.values():
        if isinstance(symbol, Function):
            _verify_prototype(symbol)
            if symbol.blocks:
                verify_function(symbol)
        elif isinstance(symbol, Alias):
            _verify_alias(symbol)
        elif isinstance(symbol, Variable) and symbol.initializer is not None:
            problem = _constant_problem(symbol.initializer, module)
            if problem or symbol.initializer.type is not symbol.value_type:
                raise symbol.error(problem or f"the initializer of @{symbol.name} must be a {symbol.value_type}")
        if symbol.align > ALIGNMENT_LIMIT:
            raise symbol.error(f"@{symbol.name} is aligned to {symbol.align} bytes, and the limit is {ALIGNMENT_LIMIT}")
        if symbol.comdat and symbol.comdat not in module.comdats:
            raise symbol.error(f"the comdat ${symbol.comdat} is not defined")


def verify_function(function: Function) -> None:
    blocks = function.blocks
    if blocks[0].predecessors:
        raise blocks[0].predecessors[0].terminator.error("nothing may branch to the entry block")
    for argument in function.arguments:
        problem = size_problem(argument.type) or copy_problem(argument.attributes)
        if problem:
            raise function.error(problem)
    function.number_values()
    dominators = function.graph().dominators() if len(blocks) > 1 else None
    for block in blocks:
        _verify_block(block, dominators)


def _verify_prototype(function: Function) -> None:
    signature = function.value_type
    if function.is_declaration and function.linkage not in ("", "extern_weak"):
        raise function.error(f"@{function.name} has no body, so it cannot be {function.linkage}")
    if function.is_kernel and function.convention != "ptx_kernel" and signature.result is not types.VOID:
        raise function.error(f"the kernel @{function.name} must return void")
    if not function.intrinsic:
        if types.METADATA in signature.fields or types.TOKEN in signature.fields:
            raise function.error("only an intrinsic can take or give metadata or a token")
        return
    if function.blocks:
        raise function.error(f"the intrinsic @{function.name} cannot have a body")
    known = find_intrinsic(function.intrinsic)
    if (
        known is not None
        and function.use_count  # as in LLVM, a stale declaration does no harm
        and (known.overloads(signature) is None or not _overloads_agree(function.intrinsic, signature))
        and not _is_older_form(function, len(known.patterns) - known.result_count)
    ):
        raise function.error(f"the intrinsic @{function.name} cannot have the type {signature}")


def _overloads_agree(name: str, signature: Type) -> bool:
    """The rules between an intrinsic's types that its row cannot state. `signature` fits that row."""
    result, first = signature.result, signature.fields[min(1, len(signature.fields) - 1)]
    if name in _ELEMENTWISE or name.endswith(".with.overflow"):
        results = result.fields if result.is_aggregate else [result]
        return all(each.count == first.count for each in results)
    if name.startswith("llvm.vector.reduce."):
        element = signature.fields[-1].scalar
        are_elements = all(each is element for each in signature.fields[:-1])
        return are_elements and element.is_float == name.startswith("llvm.vector.reduce.f")
    if name == "llvm.masked.gather" or name == "llvm.masked.scatter":
        data, pointers = (result, first) if name.endswith("gather") else (first, signature.fields[2])
        return pointers.scalar.is_pointer and pointers.count == data.count
    if name == "llvm.vector.interleave2":
        return result.count == 2 * first.count
    if name == "llvm.vector.deinterleave2":
        return first.count == 2 * result.fields[0].count
    return name != "llvm.ptrmask" or first.scalar.is_pointer


def _is_older_form(intrinsic: Function, parameter_count: int) -> bool:
    """NVVM's bfloat intrinsics once took integers."""
    return (
        len(intrinsic.arguments) == parameter_count
        and intrinsic.name.startswith("llvm.nvvm.")
        and "bf16" in intrinsic.name
    )


def _verify_alias(alias: Alias) -> None:
    seen: set[Value] = {alias}
    target = alias.aliasee
    while isinstance(target, Alias | Expression):
        if target in seen:
            raise alias.error(f"the alias @{alias.name} leads back to itself")
        seen.add(target)
        target = target.aliasee if isinstance(target, Alias) else target.instruction.operands[0]
    if not alias.aliasee.type.is_pointer or (isinstance(target, Function) and target.is_declaration):
        raise alias.error(f"the alias @{alias.name} must point to a definition")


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
        if not problem and instruction.call is not PLAIN_CALL:
            problem = _copied_argument_problem(instruction)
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


def _copied_argument_problem(call: Instruction) -> str:
    for index in range(len(call.operands) - 1):
        problem = copy_problem(call.call.argument(index))
        if problem:
            return problem
    return ""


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
    elif not is_callee and (
        isinstance(operand, InlineAssembly) or (isinstance(operand, Function) and operand.intrinsic)
    ):
        problem = "an intrinsic or inline assembly can only be called"
    else:
        problem = size_problem(operand.type) or _constant_problem(operand, function.module)
    if problem:
        raise user.error(problem)


def _constant_problem(constant: Value, module: Module) -> str:
    """Recursion is as deep as the constant nests, which the parser limits."""
    if isinstance(constant, Global):
        return "" if module.globals.get(constant.name) is constant else f"@{constant.name} is not in the module"
    if isinstance(constant, Expression):
        problem = broken_rule(constant.instruction, module.layout)
        parts = constant.instruction.operands
    elif isinstance(constant, Aggregate):
        problem = ""
        parts = constant.members
    else:
        return ""
    for part in parts:
        if not problem and not isinstance(part, Constant):
            problem = _constant_problem(part, module)
    return problem


def _terminator_problem(terminator: Instruction) -> str:
    operands = terminator.operands
    function = terminator.block.function
    if terminator.next is not None:
        return "a terminator must end its block"
    for target in terminator.targets:
        if target.function is not function or target.number < 0:
            return f"this branches to a block that is not in @{function.name}"
    if terminator.opcode == Op.RET:
        type = operands[0].type if operands else types.VOID
        return (
            ""
            if type is function.value_type.result
            else f"@{function.name} returns {function.value_type.result}, not {type}"
        )
    if terminator.opcode == Op.SWITCH:
        return _switch_problem(operands)
    return (
        f"the condition of a branch must be i1, not {operands[0].type}"
        if operands and operands[0].type is not types.I1
        else ""
    )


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
        value = phi.operands[index]
        other = values.setdefault(block, value)
        if not same_value(other, value) and (
            isinstance(value, Instruction | Argument | Constant) or type(other) is not type(value)
        ):
            return "this phi has different values for one predecessor"
    return ""
