"""What the rules for intrinsics read off a call."""

from typing import Final

from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction

PREFIX: Final = "llvm.amdgcn."


def short_name(call: Instruction) -> str:
    """Of one of the target's own intrinsics, without `PREFIX`."""
    return call.intrinsic[len(PREFIX) :]


def constant_argument(call: Instruction, index: int) -> int:
    argument = call.operands[index]
    if not isinstance(argument, Constant):
        raise call.error(f"argument {index + 1} of {call.intrinsic} must be a constant")
    return argument.bits


def bounded_argument(call: Instruction, index: int, limit: int) -> int:
    value = constant_argument(call, index)
    if value > limit:
        raise call.error(f"argument {index + 1} of {call.intrinsic} must be from 0 to {limit}")
    return value
