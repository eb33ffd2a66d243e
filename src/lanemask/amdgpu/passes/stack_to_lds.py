"""`amdgpu-promote-alloca`: moves a kernel's stack objects to LDS, which is ten times nearer than scratch memory.

    %a = alloca [12 x i32], addrspace(5)    =>    @k.a = addrspace(3) global [256 x [48 x i8]] poison
                                                  %a = getelementptr i8, ptr addrspace(3) @k.a, i32 %item.times.48

Each work-item of the largest workgroup gets a copy. An object moves if its address goes only to accesses, and if LDS
still leaves the kernel half of the SIMD's waves, or all that it had. A kernel with dynamic LDS, whose size only the
launch knows, is left alone. Smaller objects go first. Needs no constant expressions, which could hide a use of LDS.
Linear.
"""

from typing import Final

from lanemask.amdgpu.attributes import max_workgroup_size
from lanemask.amdgpu.call_graph import CallGraph
from lanemask.amdgpu.lds_layout import LdsLayout
from lanemask.amdgpu.occupancy import max_waves, requested_waves, waves_for_lds
from lanemask.amdgpu.target import Subtarget, subtarget_of_ir
from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.attributes import Attributes
from lanemask.ir.builder import at_start, before
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.effects import is_plain_access
from lanemask.ir.layout import align_up
from lanemask.ir.model import Function, Instruction, Module, Value, Variable
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.target import Space

_SHARED: Final = types.pointer(Space.SHARED)
_TRANSFERS: Final = ("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove", "llvm.memset", "llvm.memset.inline")
_JOINS: Final = (Op.PHI, Op.SELECT, Op.ICMP)
_BROKEN_PROMISES: Final = ("amdgpu-no-dispatch-ptr", "amdgpu-no-workitem-id-")
_SIZES_IN_PACKET: Final = 4  # where the dispatch packet has the workgroup's size in x and y, 16 bits each


def move_stack_to_lds(module: Module) -> None:
    target = subtarget_of_ir(module)
    found = [(kernel, _stack_objects(kernel)) for kernel in module.definitions() if kernel.is_kernel and target.is_hsa]
    if not any(objects for _, objects in found):
        return
    calls = CallGraph(module)
    sizes = LdsLayout(calls).sizes
    for kernel, objects in found:
        if objects and kernel in sizes and not _has_dynamic_lds(kernel, calls):
            _move_objects(target, kernel, objects, sizes[kernel])


def _stack_objects(kernel: Function) -> list[Instruction]:
    objects = []
    instruction = kernel.blocks[0].first
    while instruction is not None:
        is_private = instruction.opcode == Op.ALLOCA and instruction.type.address_space == Space.PRIVATE
        if is_private and _stride(instruction):
            objects.append(instruction)
        instruction = instruction.next
    return sorted(objects, key=_stride)


def _stride(alloca: Instruction) -> int:
    """0 if its size is not known."""
    count = alloca.operands[0]
    size = alloca.block.function.module.layout.size(alloca.subject_type)
    return align_up(size * count.bits, _alignment(alloca)) if isinstance(count, Constant) else 0


def _alignment(alloca: Instruction) -> int:
    return max(alloca.align or alloca.block.function.module.layout.align(alloca.subject_type), 4)


def _has_dynamic_lds(kernel: Function, calls: CallGraph) -> bool:
    needs, layout = calls.needs[kernel], kernel.module.layout
    if needs.calls_unknown_code or any(not layout.size(variable.value_type) for variable in needs.lds):
        return True
    return any(argument.type is _SHARED for argument in kernel.arguments)


def _move_objects(target: Subtarget, kernel: Function, objects: list[Instruction], used: int) -> None:
    wanted = max(max_waves(target) // 2, requested_waves(target, kernel)[0])
    fewest_waves = min(waves_for_lds(target, kernel, used), wanted)
    item: Value | None = None
    for alloca in objects:
        total = used + (_alignment(alloca) if used else 0) + _stride(alloca) * max_workgroup_size(kernel)
        if total > target.lds_limit or waves_for_lds(target, kernel, total) < fewest_waves:
            return
        pointers = _derived_pointers(alloca)
        if pointers is not None:
            item = item or _flat_item(kernel)
            _move(alloca, pointers, item)
            used = total


def _derived_pointers(alloca: Instruction) -> list[Instruction] | None:
    """Itself and all that point into it. None if one of them escapes, or meets a pointer to something else."""
    pointers = [alloca]
    seen: set[Value] = {alloca}
    joins = []
    for pointer in pointers:
        for user in pointer.users():
            if user.opcode in _JOINS:
                joins.append(user)
            elif user.opcode != Op.GEP and not _only_accesses(user, pointer):
                return None
            if user.opcode != Op.ICMP and (user.opcode == Op.GEP or user.opcode in _JOINS) and user not in seen:
                if not user.type.is_pointer:
                    return None
                seen.add(user)
                pointers.append(user)
    for join in joins:
        if any(operand.type.is_pointer and operand not in seen for operand in join.operands):
            return None
    return pointers


def _only_accesses(user: Instruction, pointer: Value) -> bool:
    if user.opcode == Op.LOAD or user.opcode == Op.STORE:
        return is_plain_access(user) and (user.opcode == Op.LOAD or user.operands[0] is not pointer)
    return user.intrinsic in _TRANSFERS or user.intrinsic.startswith("llvm.lifetime.")


def _flat_item(kernel: Function) -> Value:
    """The work-item's number in its workgroup, computed at the kernel's start."""
    old = kernel.attributes
    kept = {key: text for key, text in old.strings.items() if not key.startswith(_BROKEN_PROMISES)}
    kernel.attributes = Attributes(old.keywords, kept, old.types)
    build = at_start(kernel.blocks[0])
    packet = build.intrinsic("llvm.amdgcn.dispatch.ptr", types.pointer(Space.CONSTANT), [])
    sizes = build.load(types.I32, build.offset(packet, Constant(types.I64, _SIZES_IN_PACKET)), 4)
    x, y, z = [build.intrinsic("llvm.amdgcn.workitem.id." + axis, types.I32, []) for axis in "xyz"]
    row = build.binary(Op.ADD, build.binary(Op.MUL, z, build.with_constant(Op.LSHR, sizes, 16)), y)
    item = build.binary(Op.ADD, build.binary(Op.MUL, row, build.with_constant(Op.AND, sizes, 0xFFFF)), x)
    return build.with_constant(Op.AND, item, (1 << (max_workgroup_size(kernel) - 1).bit_length()) - 1)


def _move(alloca: Instruction, pointers: list[Instruction], item: Value) -> None:
    kernel, stride = alloca.block.function, _stride(alloca)
    module = kernel.module
    name = f"{kernel.name}.{alloca.name or 'stack'}"
    while name in module.globals:
        name += f".{len(module.globals)}"
    copies = types.array(types.array(types.I8, stride), max_workgroup_size(kernel))
    variable = module.globals[name] = Variable(module, name, copies, Space.SHARED)
    variable.linkage, variable.initializer, variable.align = "internal", Undefined(copies, True), _alignment(alloca)
    calls = dict.fromkeys([user for pointer in pointers for user in pointer.users() if user.opcode == Op.CALL])
    for pointer in pointers:
        pointer.type = _SHARED
    build = before(alloca)
    alloca.replace_with(build.offset(variable, build.with_constant(Op.MUL, item, stride), Flag.INBOUNDS))
    for call in calls:
        if call.intrinsic in _TRANSFERS:
            before(call).intrinsic(call.intrinsic, types.VOID, call.operands[:-1]).call = call.call
        call.erase()


STACK_TO_LDS: Final = ModulePass("amdgpu-promote-alloca", move_stack_to_lds, needs=Form.PLAIN_OPERANDS, optional=True)
