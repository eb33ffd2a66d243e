"""`nvptx-lower-args`: decides where each `byval` argument lives.

    define ptx_kernel void @k(ptr byval(%pair) %p)    =>    %q = addrspacecast ptr %p to ptr addrspace(101)
    %v = load i32, ptr %p                                   %v = load i32, ptr addrspace(101) %q

One that is only read is read in place, in the `.param` space. The web of its address is collected first, and converted
whole or not at all. Otherwise a kernel works on a copy, unless it is a grid constant, and a device function on the copy
that ptxas makes in local memory. Pointers inside a kernel's arguments come from the host, so they are marked global for
`infer-address-spaces`. Only the arguments' users are visited.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import assume_space, cast_for_users
from lanemask.ir.attributes import NO_ATTRIBUTES
from lanemask.ir.builder import Builder, after, at_start, before
from lanemask.ir.constants import Constant
from lanemask.ir.model import Argument, CallSite, Function, Instruction, Value
from lanemask.ir.opcodes import Op, Ordering
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.target import Space
from lanemask.nvptx.isa.modifiers import PARAMETER_SPACE

_PARAMETER_POINTER: Final = types.pointer(PARAMETER_SPACE)
_COPIES: Final = ("llvm.memcpy", "llvm.memmove")


def lower_arguments(function: Function) -> None:
    for argument in function.arguments:
        if argument.type is types.PTR and argument.use_count and argument.attributes.has("byval"):
            _lower_by_value(at_start(function.blocks[0]), argument)


def _lower_by_value(build: Builder, argument: Argument) -> None:
    function = argument.function
    web = _reading_web(argument)
    if web is not None:
        cast_for_users(build, argument, _PARAMETER_POINTER)
        for instruction in web:
            _move_to_parameter_space(instruction)
    elif not function.is_kernel:
        assume_space(build, argument, Space.PRIVATE)
    elif "nvvm.grid_constant" not in argument.attributes.strings:
        _copy_to_stack(build, argument)


def _reading_web(argument: Argument) -> list[Instruction] | None:
    """All that uses the address, if that is only to read. Only a kernel's parameters have run-time addresses."""
    is_kernel = argument.function.is_kernel
    web = []
    work: list[Value] = [argument]
    while work:
        pointer = work.pop()
        for user in pointer.users():
            if user.opcode == Op.GEP and user.type is types.PTR:
                if not is_kernel and not all(isinstance(index, Constant) for index in user.operands[1:]):
                    return None
                work.append(user)
            elif not _only_reads(user, pointer, is_kernel):
                return None
            web.append(user)
    return web


def _only_reads(user: Instruction, pointer: Value, is_kernel: bool) -> bool:
    if user.opcode == Op.LOAD:
        return user.ordering == Ordering.NONE
    if user.opcode == Op.ADDRSPACECAST:
        return is_kernel and user.type is _PARAMETER_POINTER
    return is_kernel and user.intrinsic in _COPIES and user.operands[0] is not pointer


def _move_to_parameter_space(instruction: Instruction) -> None:
    if instruction.opcode == Op.GEP:
        instruction.type = _PARAMETER_POINTER
    elif instruction.opcode == Op.ADDRSPACECAST:
        instruction.replace_with(instruction.operands[0])
    elif instruction.opcode == Op.CALL:
        copy = before(instruction).intrinsic("llvm.memcpy", types.VOID, instruction.operands[:-1])
        copy.call = instruction.call
        instruction.erase()
    elif instruction.type is types.PTR and instruction.block.function.is_kernel:
        assume_space(after(instruction), instruction, Space.GLOBAL)


def _copy_to_stack(build: Builder, argument: Argument) -> None:
    layout = argument.function.module.layout
    type = argument.attributes.types["byval"]
    copy = build.alloca(type, max(argument.attributes.number("align"), layout.align(type)), Space.FLAT)
    argument.replace_uses(copy)
    source = build.cast(Op.ADDRSPACECAST, argument, _PARAMETER_POINTER)
    size = Constant(types.I64, layout.size(type))
    transfer = build.intrinsic("llvm.memcpy", types.VOID, [copy, source, size, Constant(types.I1, 0)])
    aligned = NO_ATTRIBUTES.with_keyword("align", str(copy.align))
    transfer.call = CallSite("", "", NO_ATTRIBUTES, NO_ATTRIBUTES, [aligned, aligned])


LOWER_ARGUMENTS: Final = FunctionPass("nvptx-lower-args", lower_arguments)
