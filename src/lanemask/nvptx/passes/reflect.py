"""`nvvm-reflect`: answers the questions that libdevice asks about the target, so that one side of each test folds away.

    %arch = call i32 @__nvvm_reflect(ptr @"__CUDA_ARCH")    =>    i32 900

Needs the libraries linked, and leaves no such call. An unknown question is answered with 0. Only the calls are visited.
"""

from typing import Final

from lanemask.ir.constants import Bytes, Constant, Expression, is_constant
from lanemask.ir.model import Instruction, Module, Value, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import ModulePass
from lanemask.nvptx.target import ptx_target

_NAMES: Final = ("__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect")
_MODULE_FLAGS: Final = {"__CUDA_FTZ": "nvvm-reflect-ftz", "__CUDA_PREC_SQRT": "nvvm-reflect-prec-sqrt"}


def reflect(module: Module) -> None:
    for name in _NAMES:
        function = module.globals.get(name)
        if function is None:
            continue
        for call in function.users().copy():
            if call.callee is not function or len(call.operands) != 2 or not call.type.is_integer:
                raise call.error(f"@{name} can only be called, with one string, for an integer")
            call.replace_with(Constant(call.type, _answer(module, _question(call))))


def _question(call: Instruction) -> str:
    pointer: Value = call.operands[0]
    while isinstance(pointer, Instruction | Expression):
        step = pointer.instruction if isinstance(pointer, Expression) else pointer
        is_first_byte = step.opcode == Op.GEP and all(is_constant(index, 0) for index in step.operands[1:])
        if not is_first_byte and step.opcode != Op.ADDRSPACECAST and step.opcode != Op.BITCAST:
            break
        pointer = step.operands[0]
    if not isinstance(pointer, Variable) or not isinstance(pointer.initializer, Bytes):
        raise call.error(f"the argument of @{call.operands[-1].name} must be a constant string")
    return pointer.initializer.data.partition(b"\0")[0].decode("latin-1")


def _answer(module: Module, question: str) -> int:
    if question == "__CUDA_ARCH":
        return ptx_target(module).architecture * 10
    flag = module.flag(_MODULE_FLAGS[question]) if question in _MODULE_FLAGS else None
    return flag.bits if isinstance(flag, Constant) else 0


REFLECT: Final = ModulePass("nvvm-reflect", reflect)
