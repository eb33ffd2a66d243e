"""`amdgpu-demote-results`: a result that the result registers cannot hold goes through the caller's stack.

    %r = call [40 x i32] @f(i32 %a)    =>    %slot = alloca [40 x i32], addrspace(5)
                                             call void @f(ptr addrspace(5) %slot, i32 %a)
                                             %r = load [40 x i32], ptr addrspace(5) %slot

The address comes before the other arguments, as in LLVM. Needs nothing; one walk.
"""

from typing import Final

from lanemask.amdgpu.abi import is_shader, result_register_count, word_count
from lanemask.ir import types
from lanemask.ir.attributes import NO_ATTRIBUTES
from lanemask.ir.builder import at_start, before
from lanemask.ir.constants import InlineAssembly
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Argument, CallSite, Function, Instruction, Module
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.target import Space
from lanemask.ir.types import Type

_SLOT: Final = types.pointer(Space.PRIVATE)


def demote_results(module: Module) -> None:
    layout = module.layout
    for function in module.functions():
        if function.intrinsic:
            continue
        if _is_too_large(layout, function.value_type.result, function.convention) and not is_shader(function):
            _store_result(function)
        for instruction in function.instructions():
            if instruction.opcode == Op.CALL and _is_too_large(layout, instruction.type, instruction.call.convention):
                _load_result(function, instruction)


def _is_too_large(layout: DataLayout, type: Type, convention: str) -> bool:
    return not 0 < type.bits <= 64 and word_count(layout, type) > result_register_count(convention)


def _with_slot(signature: Type) -> Type:
    return types.function(types.VOID, [_SLOT, *signature.parameters], signature.is_variadic)


def _store_result(function: Function) -> None:
    align = function.module.layout.align(function.value_type.result)
    function.value_type = _with_slot(function.value_type)
    function.result_attributes = NO_ATTRIBUTES
    function.attributes = function.attributes.without_effects()
    for argument in function.arguments:
        argument.index += 1
    function.arguments.insert(0, Argument(_SLOT, 0, function))
    for block in function.blocks:
        end = block.terminator
        if end.opcode == Op.RET:
            before(end).store(end.operands[0], function.arguments[0], align)
            end.set_operands([])


def _load_result(caller: Function, call: Instruction) -> None:
    if call.intrinsic or isinstance(call.operands[-1], InlineAssembly):
        return
    slot = at_start(caller.blocks[0]).alloca(call.type, caller.module.layout.align(call.type), Space.PRIVATE)
    site, build = call.call, before(call)
    attributes = [NO_ATTRIBUTES] + [site.argument(index) for index in range(len(call.operands) - 1)]
    demoted = build.emit(Op.CALL, types.VOID, [slot, *call.operands])
    demoted.subject_type = _with_slot(call.subject_type)
    demoted.call = CallSite(site.convention, "", site.function.without_effects(), NO_ATTRIBUTES, attributes)
    call.replace_with(build.load(call.type, slot, slot.align))


DEMOTE_RESULTS: Final = ModulePass("amdgpu-demote-results", demote_results)
