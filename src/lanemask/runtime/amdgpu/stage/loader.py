"""A module of AMDGPU machine IR as a program that can be launched."""

from typing import Final

from lanemask.amdgpu import convention
from lanemask.amdgpu.attributes import max_workgroup_size
from lanemask.amdgpu.function_info import USER_INPUTS, Input, info_of
from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.processors import Feature, encoded_names, has_encoder
from lanemask.amdgpu.kernarg import HIDDEN_ARGUMENTS, KernargLayout
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.errors import NO_POSITION, Error
from lanemask.core.passes import Form
from lanemask.ir import model as ir
from lanemask.ir.constants import Constant
from lanemask.ir.target import Space
from lanemask.mir.model import NO_REGISTER, Function, Module
from lanemask.runtime.amdgpu.binding import BINDERS
from lanemask.runtime.amdgpu.kernel import Argument, Declaration, Kernel
from lanemask.runtime.amdgpu.layers import word
from lanemask.runtime.amdgpu.machine import Machine, Resources
from lanemask.runtime.amdgpu.operands import units_of
from lanemask.runtime.amdgpu.operations.model import initial_mode
from lanemask.runtime.amdgpu.stage.code import ListedCode, address_of
from lanemask.runtime.amdgpu.stage.flow import list_function
from lanemask.runtime.amdgpu.stage.frames import FrameLayout, stack_scale
from lanemask.runtime.amdgpu.stage.listing import Listing
from lanemask.runtime.amdgpu.stage.steps import CALL_DEPTH, STEPS
from lanemask.runtime.amdgpu.startup import Inputs, Runs, architected_ids, kernarg_words, own_scratch, work_item_ids
from lanemask.runtime.dispatch import DYNAMIC_STACK_BYTES, Dispatch, Extent, Signature, Stats
from lanemask.runtime.memory import GlobalMemory

_SCALAR_INPUTS: Final = {
    **USER_INPUTS,
    "privateSegmentSize": "user_sgpr_private_segment_size",
    Input.WORKGROUP_ID_X: "system_sgpr_workgroup_id_x",
    Input.WORKGROUP_ID_Y: "system_sgpr_workgroup_id_y",
    Input.WORKGROUP_ID_Z: "system_sgpr_workgroup_id_z",
    "workGroupInfo": "system_sgpr_workgroup_info",
    Input.SCRATCH_WAVE_OFFSET: "system_sgpr_private_segment_wavefront_offset",
}
_WORKGROUP_IDS: Final = (Input.WORKGROUP_ID_X, Input.WORKGROUP_ID_Y, Input.WORKGROUP_ID_Z)
_VECTORS: Final = registers.FIRST_AGPR - registers.FIRST_VGPR
_BEFORE_WAITS: Final = ("ATOMIC_FENCE", "_soft", "S_WAITCNT_lds_direct")  # how their names end


class AmdgpuStage:
    def __init__(self, module: Module) -> None:
        _require_modelled(module)
        self._module = module
        self._has_waits = _has_waits(module)
        self._listing = Listing()
        functions = [function for function in module.functions if function.blocks]
        for function in functions:
            list_function(self._listing, function)
        callees = sum(_frame_bytes(function) for function in functions if not function.source.is_kernel)
        self._kernels = {
            function.name: _StagedKernel(function, address_of(self._listing.functions[function.name]), callees)
            for function in functions
            if function.source.is_kernel
        }

    @property
    def signatures(self) -> dict[str, Signature]:
        return {name: kernel.signature for name, kernel in self._kernels.items()}

    def run(self, dispatch: Dispatch, memory: GlobalMemory) -> Stats:
        code = ListedCode(self._module, self._listing, self._has_waits, memory)
        return self._kernels[dispatch.kernel].run(code, BINDERS | STEPS, dispatch, memory)


class _StagedKernel(Kernel):
    def __init__(self, function: Function, entry: int, callee_bytes: int) -> None:
        self._function = function
        self._frame_bytes = FrameLayout(function).size
        scratch = self._frame_bytes + (callee_bytes + DYNAMIC_STACK_BYTES if convention.grows_stack(function) else 0)
        try:
            super().__init__(subtarget_of(function), entry, _declaration(function, scratch))
        except Error as error:
            raise function.source.error(error.message) from None

    def preloads(self, machine: Machine, inputs: Inputs) -> Runs:
        info = info_of(self._function)
        wanted = info.inputs
        dimensions = 3 if Input.WORKITEM_ID_Z in wanted else 2 if Input.WORKITEM_ID_Y in wanted else 1
        runs = [(wanted[name].number, inputs[field]) for name, field in _SCALAR_INPUTS.items() if name in wanted]
        runs += [(registers.FIRST_VGPR, work_item_ids(machine, dimensions)), (units_of(CALL_DEPTH.use())[0], [word(0)])]
        if "firstKernArgPreloadReg" in wanted and str(count := info.header.get("numKernargPreloadSGPRs")).isdecimal():
            runs.append((wanted["firstKernArgPreloadReg"].number, kernarg_words(inputs, 0, int(str(count)))))
        if self.target.has(Feature.ARCHITECTED_IDS):
            runs += architected_ids(machine, inputs, True, self._asks_for_z())
        return runs if self._function.frame.is_finished else runs + self._stack(machine, inputs)

    def _asks_for_z(self) -> bool:
        """llc does not list architected ids among the inputs."""
        wanted = info_of(self._function).inputs
        if any(name in wanted for name in _WORKGROUP_IDS):
            return Input.WORKGROUP_ID_Z in wanted
        return "amdgpu-no-workgroup-id-z" not in self._function.source.attributes.strings

    def _stack(self, machine: Machine, inputs: Inputs) -> Runs:
        """What the prologue will set up."""
        info, (low, high) = info_of(self._function), own_scratch(machine)
        descriptor = inputs[_SCALAR_INPUTS[Input.PRIVATE_SEGMENT_BUFFER]]
        descriptor = [low, descriptor[1] >> 16 << 16 | high, *descriptor[2:]]
        runs = [
            (registers.FLAT_SCRATCH, [low, high]),
            (registers.UNCHOSEN_SCRATCH_DESCRIPTOR, descriptor),
            (info.scratch_descriptor, descriptor),
        ]
        if convention.grows_stack(self._function) or info.stack_pointer is not NO_REGISTER:
            runs.append((convention.STACK_POINTER, [word(self._frame_bytes * stack_scale(self.target))]))
        return [(register.number, words) for register, words in runs if register is not NO_REGISTER]


def _require_modelled(module: Module) -> None:
    target = module.target
    assert isinstance(target, Subtarget)
    if not has_encoder(target.chip) or not target.is_hsa:
        message = f"this code is for {target.triple} {target.chip.name}, and the emulator runs {encoded_names()}"
        raise module.source.source.error(NO_POSITION, f"{message} on amdhsa")


def _has_waits(module: Module) -> bool:
    """A MIR file does not say whether its waits are placed. They are if it has more than its IR asks for by name."""
    if not any(function.form & Form.MOVABLE for function in module.functions):
        return True
    if not all(function.frame.is_finished for function in module.functions):
        return False
    names = [instruction.opcode.name for function in module.functions for instruction in function.instructions()]
    by_name = [value for name, value in module.source.globals.items() if name.startswith("llvm.amdgcn.s.wait")]
    placed = sum(name.startswith("S_WAIT") for name in names) - sum(value.use_count for value in by_name)
    return placed > 0 and not any(name.endswith(_BEFORE_WAITS) for name in names)


def _frame_bytes(function: Function) -> int:
    return FrameLayout(function).size + convention.frame_alignment(function)


def _declaration(function: Function, scratch: int) -> Declaration:
    info, layout = info_of(function), KernargLayout(function.source)
    arguments = []
    for placed in layout.arguments:
        is_buffer = placed.type.is_pointer and placed.type.address_space != Space.SHARED
        kind = "global_buffer" if is_buffer else "by_value"
        arguments.append(Argument(placed.argument.name, kind, placed.offset, placed.size))
    arguments += [
        Argument("", kind, layout.implicit_offset + hidden.offset, hidden.size)
        for kind, hidden in HIDDEN_ARGUMENTS.items()
        if hidden.offset + hidden.size <= layout.hidden_size
    ]
    mode = initial_mode(
        f32_denormals=info.f32_denormals,
        f64_f16_denormals=info.f64_f16_denormals,
        dx10_clamp=info.dx10_clamp,
        ieee=info.ieee,
    )
    return Declaration(
        function.name,
        arguments,
        layout.size,
        Resources(_VECTORS, registers.SGPR_COUNT, info.lds_size, scratch, _VECTORS),
        max_workgroup_size(function.source),
        _required_block(function.source),
        mode,
    )


def _required_block(kernel: ir.Function) -> Extent | None:
    node = kernel.metadata.get("reqd_work_group_size")
    sizes = [] if node is None else [operand.bits for operand in node.operands if isinstance(operand, Constant)]
    return (sizes[0], sizes[1], sizes[2]) if len(sizes) == 3 else None
