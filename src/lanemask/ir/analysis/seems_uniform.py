"""A quick guess at whether a value is the same in all lanes, for choices where a wrong guess costs only speed."""

from typing import Final

from lanemask.ir.model import Argument, Instruction, Value
from lanemask.ir.opcodes import Op, is_computation
from lanemask.ir.target import Space

_SEARCH_LIMIT: Final = 48
_UNIFORM_CALLS: Final = (
    *("llvm.amdgcn.workgroup.id.", "llvm.amdgcn.kernarg.segment.ptr", "llvm.amdgcn.implicitarg.ptr"),
    *("llvm.amdgcn.dispatch.ptr", "llvm.amdgcn.readfirstlane", "llvm.amdgcn.readlane"),
)


def seems_uniform(value: Value) -> bool:
    """Whether it is made only from constants and what the launch gives every lane. Control flow is not looked at."""
    work = [value]
    seen = {value}
    for each in work:
        if isinstance(each, Argument) and not (each.function.is_kernel or each.attributes.has("inreg")):
            return False
        if not isinstance(each, Instruction) or each.intrinsic.startswith(_UNIFORM_CALLS):
            continue
        if len(work) + len(each.operands) > _SEARCH_LIMIT or not _follows_its_operands(each):
            return False
        for operand in each.operands:
            if operand not in seen:
                seen.add(operand)
                work.append(operand)
    return True


def _follows_its_operands(instruction: Instruction) -> bool:
    if instruction.opcode == Op.LOAD:
        return instruction.pointer.type.address_space in (Space.CONSTANT, Space.GLOBAL)
    if instruction.opcode == Op.CALL:
        return instruction.intrinsic != "" and not instruction.intrinsic.startswith("llvm.amdgcn.")
    return is_computation(instruction.opcode) or instruction.opcode == Op.PHI
