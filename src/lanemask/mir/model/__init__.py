"""Machine registers, operands, instructions, blocks and functions, with the one API that edits them.

Operands are immutable and shared. Read any field, but change an instruction's `operands`, a block's edges and a
function's `blocks` only through the methods here: they keep use-def chains right and drop the cached flow graph.
"""

from lanemask.mir.model.code import DETACHED, NO_ACCESSES, Block, Function, Instruction, Mark, Module, RegisterNote
from lanemask.mir.model.operands import (
    NO_REGISTER,
    Kind,
    Operand,
    Register,
    Role,
    frame_index,
    immediate,
    sub_index,
    symbolic,
)
from lanemask.mir.model.target import FunctionInfo, MachineTarget

__all__ = [
    "DETACHED",
    "NO_ACCESSES",
    "NO_REGISTER",
    "Block",
    "Function",
    "FunctionInfo",
    "Instruction",
    "Kind",
    "MachineTarget",
    "Mark",
    "Module",
    "Operand",
    "Register",
    "RegisterNote",
    "Role",
    "frame_index",
    "immediate",
    "sub_index",
    "symbolic",
]
