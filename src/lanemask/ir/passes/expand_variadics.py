"""`expand-variadics`: passes the variable arguments of a call in a buffer on the stack, as CUDA's `vprintf` takes them.

    call i32 (ptr, ...) @f(ptr %s, i32 %a, double %b)    =>    %buffer = alloca {i32, double}; (two stores)
                                                               call i32 @f(ptr %s, ptr %buffer)

Needs nothing. The target says how the arguments are aligned, and a `va_list` is a pointer to the next. Leaves no
variadic function or call, no `va_arg`, and none of the `llvm.va_*` intrinsics. One walk.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import advance
from lanemask.ir.builder import at_start, before
from lanemask.ir.constants import Constant
from lanemask.ir.layout import align_up
from lanemask.ir.model import Argument, CallSite, Function, Instruction, Module, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.types import Type

_POINTER_ALIGN: Final = 8
_LIST_INTRINSICS: Final = ("llvm.va_start", "llvm.va_copy", "llvm.va_end")


def expand_variadics(module: Module) -> None:
    for function in module.functions():
        buffer = None
        if function.value_type.is_variadic and not function.intrinsic:
            function.value_type = _with_buffer(function.value_type)
            function.attributes = function.attributes.without_effects()
            buffer = Argument(types.PTR, len(function.arguments), function)
            function.arguments.append(buffer)
        for instruction in function.instructions_with(Op.VA_ARG):
            _take_argument(instruction)
        for call in function.instructions_with(Op.CALL):
            if call.intrinsic in _LIST_INTRINSICS:
                _expand_list_intrinsic(call, buffer)
            elif call.subject_type.is_variadic and not call.intrinsic:
                _pass_buffer(function, call)


def _with_buffer(signature: Type) -> Type:
    return types.function(signature.result, [*signature.parameters, types.PTR])


def _pass_buffer(function: Function, call: Instruction) -> None:
    module = function.module
    layout = module.layout
    fixed = len(call.subject_type.parameters)
    buffer = at_start(function.blocks[0]).alloca(types.I8, _POINTER_ALIGN, layout.alloca_space)  # it is sized below
    build = before(call)
    size = 0
    for index in range(fixed, len(call.operands) - 1):
        value = call.operands[index]
        attributes = call.call.argument(index)
        if "byval" in attributes.types:
            value = build.load(attributes.types["byval"], value, attributes.number("align") or 1)
        align = module.target.variadic_align or layout.align(value.type)
        offset = align_up(size, align)
        build.store(value, advance(build, buffer, offset), align)
        size = offset + layout.size(value.type)
        buffer.align = max(buffer.align, align)
    buffer.subject_type = types.array(types.I8, size)
    site = call.call
    call.call = CallSite(
        site.convention, "", site.function.without_effects(), site.result, [site.argument(i) for i in range(fixed)]
    )
    call.subject_type = _with_buffer(call.subject_type)
    call.set_operands([*call.operands[:fixed], build.cast(Op.ADDRSPACECAST, buffer, types.PTR), call.operands[-1]])


def _expand_list_intrinsic(call: Instruction, buffer: Value | None) -> None:
    build = before(call)
    if call.intrinsic == "llvm.va_copy":
        build.store(build.load(types.PTR, call.operands[1], _POINTER_ALIGN), call.operands[0], _POINTER_ALIGN)
    elif call.intrinsic == "llvm.va_start":
        if buffer is None:
            raise call.error("llvm.va_start is in a function that is not variadic")
        build.store(buffer, call.operands[0], _POINTER_ALIGN)
    call.erase()


def _take_argument(instruction: Instruction) -> None:
    module = instruction.block.function.module
    layout = module.layout
    type, cursor = instruction.type, instruction.operands[0]
    align = module.target.variadic_align or layout.align(type)
    build = before(instruction)
    unaligned = build.load(types.PTR, cursor, _POINTER_ALIGN)
    negated = build.binary(Op.SUB, Constant(types.I64, 0), build.cast(Op.PTRTOINT, unaligned, types.I64))
    address = build.offset(unaligned, build.with_constant(Op.AND, negated, align - 1))
    build.store(build.offset(address, Constant(types.I64, layout.size(type))), cursor, _POINTER_ALIGN)
    instruction.replace_with(build.load(type, address, align))


EXPAND_VARIADICS: Final = ModulePass("expand-variadics", expand_variadics)
