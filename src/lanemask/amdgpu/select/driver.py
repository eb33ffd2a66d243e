"""`amdgpu-isel`: one walk over each function's blocks, in order, with a rule for each opcode.

    %a = add i32 %uniform, 1          =>    %1:sreg_32 = S_ADD_I32 %0, 1
    %b = add i32 %divergent, %a             %3:vgpr_32 = V_ADD_U32_e64 %2, %1, 0

Needs legal, structured IR. Leaves SSA machine IR in which every operand is legal. An operation is scalar if its
operands are constants or SGPRs and the scalar unit has it; uniformity decides only for phis, branches, selects and
loads. A rule may read through an operand to what computed it, and code that this leaves unused is swept at the end.
"""

from typing import Final

from lanemask.amdgpu.abi import C_CONVENTIONS, GRAPHICS_CONVENTION, is_entry, is_shader
from lanemask.amdgpu.attributes import keeps_denormals
from lanemask.amdgpu.call_graph import CallGraph
from lanemask.amdgpu.convention import FRAME_POINTER, SCRATCH_DESCRIPTOR, STACK_POINTER
from lanemask.amdgpu.function_info import BUILT_DESCRIPTOR, info_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.lds_layout import LdsLayout
from lanemask.amdgpu.select import addresses, atomics, booleans, calls, casts, floats, inputs, integers, memory, shaders
from lanemask.amdgpu.select.branches import Branches
from lanemask.amdgpu.select.inline_assembly import assembly_names, select_assembly
from lanemask.amdgpu.select.intrinsics import Rule, select_intrinsic
from lanemask.amdgpu.select.selector import Selector
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.constants import InlineAssembly
from lanemask.ir.effects import writes_memory
from lanemask.ir.model import Function, Instruction
from lanemask.ir.opcodes import OPCODE_NAMES, Op, acquires
from lanemask.ir.target import Space
from lanemask.mir import model as mir
from lanemask.mir.manager import SelectionPass
from lanemask.mir.passes.dead_code import eliminate_dead_instructions

_HARMLESS_CALLS: Final = tuple(
    [f"llvm.amdgcn.{name}" for name in ("s.barrier", "wave.barrier", "sched.", "iglp.", "s.wait", "s.setprio")]
)


def select_module(module: mir.Module) -> None:
    call_graph = CallGraph(module.source)
    lds = LdsLayout(call_graph)
    for source in module.source.definitions():
        if source.linkage == "available_externally":
            continue
        function = mir.Function(source, module.target)
        for block in source.blocks:
            function.add_block(block.name)
        _select_function(Selector(function, subtarget_of(function), call_graph, lds))
        eliminate_dead_instructions(function)
        module.functions.append(function)


def _select_function(select: Selector) -> None:
    source = select.source
    _receive(select)
    branches = Branches(select)
    first_writes = _first_global_writes(source)
    for block in source.blocks:
        branches.enter(block)
        first_write = first_writes[block.number]
        instruction = block.first_non_phi()
        while instruction is not None:
            select.position = instruction.position
            select.memory_is_pristine = instruction.number < first_write
            if instruction.opcode == Op.BR:
                branches.leave(instruction)
            else:
                _select_instruction(select, instruction)
            instruction = instruction.next
    branches.finish()


def _receive(select: Selector) -> None:
    source = select.source
    info = info_of(select.function)
    info.is_entry = is_entry(source)
    if not select.target.has(Feature.FLAT_SCRATCH):
        is_displaced = info.is_entry and (not select.target.is_hsa or assembly_names(select, SCRATCH_DESCRIPTOR))
        info.scratch_descriptor = BUILT_DESCRIPTOR if is_displaced else SCRATCH_DESCRIPTOR
    info.stack_pointer, info.frame_pointer = STACK_POINTER, FRAME_POINTER
    strings = source.attributes.strings
    info.f64_f16_denormals = keeps_denormals(source, types.DOUBLE)
    info.f32_denormals = keeps_denormals(source, types.FLOAT)
    info.ieee = strings.get("amdgpu-ieee", "false" if is_shader(source) else "true") != "false"
    info.dx10_clamp = strings.get("amdgpu-dx10-clamp") != "false"
    info.lds_size = select.lds.sizes.get(source, 0)
    inputs.refuse_missing_inputs(select)
    if source.is_kernel:
        inputs.receive_kernel_inputs(select)
    elif is_shader(source):
        shaders.receive_arguments(select)
    elif source.convention in C_CONVENTIONS or source.convention == GRAPHICS_CONVENTION:
        inputs.receive_callee_inputs(select)
        calls.receive_arguments(select)
    else:
        raise source.error(f"the calling convention {source.convention} is not supported")


def _select_instruction(select: Selector, instruction: Instruction) -> None:
    opcode = instruction.opcode
    if Op.ADD <= opcode <= Op.MUL or Op.SHL <= opcode <= Op.XOR:
        integers.select_binary(select, instruction)
    elif Op.FADD <= opcode <= Op.FMUL:
        floats.select_arithmetic(select, instruction)
    elif opcode == Op.CALL:
        _select_call(select, instruction)
    else:
        rule = _RULES.get(opcode)
        if rule is None:
            raise instruction.error(f"{OPCODE_NAMES[opcode]} is not supported on {instruction.type}")
        rule(select, instruction)


def _select_call(select: Selector, call: Instruction) -> None:
    callee = call.operands[-1]
    if call.intrinsic:
        select.intrinsic = callee.name
        select_intrinsic(select, call)
        select.intrinsic = ""
    elif isinstance(callee, InlineAssembly):
        select_assembly(select, call, callee)
    else:
        calls.select_call(select, call)


def _select_return(select: Selector, instruction: Instruction) -> None:
    if not info_of(select.function).is_entry:
        calls.select_return(select, instruction)
    elif instruction.operands:
        shaders.select_return(select, instruction)
    else:
        select.by_name("S_ENDPGM", {})


def _select_unreachable(select: Selector, instruction: Instruction) -> None:
    """No lane comes here, but a wave that did would run on into other code."""
    select.by_name("S_ENDPGM", {})


def _first_global_writes(function: Function) -> list[int]:
    """For each block, the number of the first instruction at which the kernel may have changed global memory."""
    first_writes = [-1] * len(function.blocks)
    if not function.is_kernel:
        return first_writes
    work = []
    for block in function.blocks:
        instruction = block.first
        while instruction is not None and not (
            instruction.opcode >= Op.LOAD and _may_change_global_memory(instruction)
        ):
            instruction = instruction.next
        first_writes[block.number] = (instruction or block.terminator).number
        if instruction is not None:
            work.append(block)
    while work:
        for successor in work.pop().successors:
            if first_writes[successor.number] >= 0:
                first_writes[successor.number] = -1
                work.append(successor)
    return first_writes


def _may_change_global_memory(instruction: Instruction) -> bool:
    """Within a workgroup, an acquire reveals only stores that lie before it in this same kernel."""
    opcode = instruction.opcode
    if acquires(instruction.ordering) and (opcode != Op.FENCE or not instruction.scope.startswith(("work", "wave"))):
        return True
    if opcode == Op.CALL:
        return not instruction.intrinsic.startswith(_HARMLESS_CALLS) and writes_memory(instruction)
    if opcode == Op.LOAD or opcode == Op.FENCE:
        return False
    return instruction.pointer.type.address_space not in (Space.SHARED, Space.PRIVATE)


_RULES: Final[dict[int, Rule]] = {
    Op.RET: _select_return,
    Op.UNREACHABLE: _select_unreachable,
    Op.TRUNC: casts.select_truncation,
    Op.ZEXT: casts.select_extension,
    Op.SEXT: casts.select_extension,
    Op.PTRTOINT: casts.select_same_bits,
    Op.INTTOPTR: casts.select_same_bits,
    Op.BITCAST: casts.select_same_bits,
    Op.ADDRSPACECAST: casts.select_address_space_cast,
    Op.FREEZE: casts.select_freeze,
    Op.FPTRUNC: floats.select_conversion,
    Op.FPEXT: floats.select_conversion,
    Op.FPTOUI: floats.select_conversion,
    Op.FPTOSI: floats.select_conversion,
    Op.UITOFP: floats.select_conversion,
    Op.SITOFP: floats.select_conversion,
    Op.FNEG: floats.select_sign_change,
    Op.ICMP: booleans.select_integer_comparison,
    Op.FCMP: floats.select_comparison,
    Op.SELECT: booleans.select_choice,
    Op.GEP: addresses.select_offset,
    Op.EXTRACTELEMENT: casts.select_element,
    Op.INSERTELEMENT: casts.select_element_insertion,
    Op.EXTRACTVALUE: casts.select_member,
    Op.INSERTVALUE: casts.select_member_insertion,
    Op.ALLOCA: memory.select_alloca,
    Op.LOAD: memory.select_load,
    Op.STORE: memory.select_store,
    Op.ATOMICRMW: atomics.select_atomic,
    Op.CMPXCHG: atomics.select_atomic,
    Op.FENCE: memory.select_fence,
}

SELECT: Final = SelectionPass("amdgpu-isel", select_module, needs=Form.LEGAL | Form.STRUCTURED)
