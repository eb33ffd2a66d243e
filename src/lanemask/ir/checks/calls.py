"""The rules for a call: its arguments, its convention, and the constraints of inline assembly."""

from typing import Final

from lanemask.core.patterns import DIGITS, is_made_of
from lanemask.ir import types
from lanemask.ir.checks.intrinsics import arguments_problem
from lanemask.ir.constants import InlineAssembly, Undefined
from lanemask.ir.limits import copy_problem
from lanemask.ir.model import PLAIN_CALL, Function, Instruction
from lanemask.ir.opcodes import Op
from lanemask.ir.types import Kind

_UNCALLABLE: Final = frozenset(
    ["spir_kernel", *[f"amdgpu_{stage}" for stage in ("kernel", "cs", "es", "gs", "hs", "ls", "ps", "vs", "cs_chain")]]
)


def call_problem(call: Instruction) -> str:
    operands = call.operands
    signature = call.subject_type
    expected = len(signature.fields) - 1
    if len(operands) - 1 != expected and not (signature.is_variadic and len(operands) > expected):
        return f"this call has {len(operands) - 1} arguments, but its type is {signature}"
    for index in range(expected):
        if operands[index].type is not signature.fields[index + 1]:
            return f"argument {index + 1} has the type {operands[index].type}, but the call's type is {signature}"
    return _callee_problem(call) or ("" if call.call is PLAIN_CALL else _site_problem(call))


def _callee_problem(call: Instruction) -> str:
    callee, signature = call.operands[-1], call.subject_type
    if isinstance(callee, Function) and callee.intrinsic:
        if signature is not callee.value_type:
            return f"@{callee.name} has the type {callee.value_type}, but is called as {signature}"
        if callee.intrinsic == "llvm.va_start" and not call.block.function.value_type.is_variadic:
            return "only a variadic function can call llvm.va_start"
        return arguments_problem(callee, call.operands)
    if call.type is types.TOKEN or call.type is types.METADATA:
        return "only an intrinsic can take or give metadata or a token"
    for operand in call.operands:
        if operand.type is types.TOKEN or operand.type is types.METADATA:
            return "only an intrinsic can take or give metadata or a token"
    if isinstance(callee, InlineAssembly):
        return _assembly_problem(call, callee.constraints)
    if isinstance(callee, Function) and callee.convention == "amdgpu_kernel":
        return f"@{callee.name} is a kernel, which cannot be called"
    return ""


def _site_problem(call: Instruction) -> str:
    site = call.call
    if site.convention and site.convention in _UNCALLABLE:
        return f"a function that is {site.convention} cannot be called"
    for index in range(len(call.operands) - 1):
        problem = copy_problem(site.argument(index))
        if problem:
            return problem
    return ""


def musttail_problem(call: Instruction) -> str:
    caller = call.block.function
    is_free = caller.convention == "tailcc" or caller.convention == "swifttailcc"
    if call.call.convention != caller.convention or not (is_free or call.subject_type is caller.value_type):
        return f"a musttail call must have the convention and the type of @{caller.name}"
    result, following = call, call.next
    if following is not None and following.opcode == Op.BITCAST and following.operands[0] is call:
        result, following = following, following.next
    if following is not None and following.opcode == Op.RET:
        returned = following.operands[0] if following.operands else result
        if returned is result or isinstance(returned, Undefined):
            return ""
    return "a ret of its result must follow a musttail call"


def _assembly_problem(call: Instruction, constraints: str) -> str:
    """Outputs come first, then inputs, then clobbers. An output through a pointer is an argument."""
    outputs = results = arguments = 0
    has_inputs = has_clobbers = False
    signature = call.subject_type
    for constraint in constraints.split(",") if constraints else []:
        code = constraint.lstrip("=*&%")
        is_output, is_clobber = constraint.startswith("="), constraint.startswith("~{")
        is_in_order = is_clobber or not (has_clobbers or (is_output and has_inputs))
        if not is_in_order or not (code.isalpha() or _is_code(code, is_output, outputs)):
            return f'the constraint "{constraint}" is malformed or out of place'
        has_clobbers = is_clobber
        has_inputs = has_inputs or not (is_output or is_clobber)
        outputs += is_output
        is_indirect = constraint.startswith(("=*", "*"))
        if is_output and not is_indirect:
            results += 1
        elif not is_clobber:
            if is_indirect != ("elementtype" in call.call.argument(arguments).types):
                return f"argument {arguments + 1} must have an elementtype if its constraint has a *, and only then"
            arguments += 1
    result = signature.result
    if result.kind == Kind.STRUCT:
        has_results = results == len(result.fields) > 1
    else:
        has_results = results == (0 if result is types.VOID else 1)
    if not has_results or arguments != len(signature.fields) - 1 or signature.is_variadic:
        return f'the constraints "{constraints}" do not fit the type {signature}'
    return ""


def _is_code(code: str, is_output: bool, outputs: int) -> bool:
    """A number ties an input to that output."""
    if is_made_of(code, DIGITS):
        return not is_output and len(code) < 10 and int(code) < outputs
    if code.startswith(("~", "!")) and not code.startswith("~{"):
        return False
    return bool(code) and code.rfind("{") <= code.rfind("}")
