"""AMDGPU's own state for a machine function, under the names that MIR's `machineFunctionInfo` has."""

from typing import Final

from lanemask.amdgpu.isa.registers import sgpr
from lanemask.mir.model import NO_REGISTER, Function, FunctionInfo, Register

# The scratch descriptor's place where s0 to s3 are taken: past every argument and result, and kept across calls.
BUILT_DESCRIPTOR: Final = sgpr(96, 4)


class Input:
    """What the hardware or a caller may preload into registers: the keys of `argumentInfo`."""

    PRIVATE_SEGMENT_BUFFER: Final = "privateSegmentBuffer"
    DISPATCH_POINTER: Final = "dispatchPtr"
    QUEUE_POINTER: Final = "queuePtr"
    KERNARG_POINTER: Final = "kernargSegmentPtr"
    DISPATCH_ID: Final = "dispatchID"
    FLAT_SCRATCH_INIT: Final = "flatScratchInit"
    WORKGROUP_ID_X: Final = "workGroupIDX"
    WORKGROUP_ID_Y: Final = "workGroupIDY"
    WORKGROUP_ID_Z: Final = "workGroupIDZ"
    SCRATCH_WAVE_OFFSET: Final = "privateSegmentWaveByteOffset"
    IMPLICIT_ARGUMENT_POINTER: Final = "implicitArgPtr"
    WORKITEM_ID_X: Final = "workItemIDX"
    WORKITEM_ID_Y: Final = "workItemIDY"
    WORKITEM_ID_Z: Final = "workItemIDZ"


WORKITEM_IDS: Final = (Input.WORKITEM_ID_X, Input.WORKITEM_ID_Y, Input.WORKITEM_ID_Z)
WORKGROUP_IDS: Final = (Input.WORKGROUP_ID_X, Input.WORKGROUP_ID_Y, Input.WORKGROUP_ID_Z)
# The descriptor's field for each input that comes in user SGPRs, in their order. The workgroup's ids follow them.
USER_INPUTS: Final = {
    Input.PRIVATE_SEGMENT_BUFFER: "user_sgpr_private_segment_buffer",
    Input.DISPATCH_POINTER: "user_sgpr_dispatch_ptr",
    Input.QUEUE_POINTER: "user_sgpr_queue_ptr",
    Input.KERNARG_POINTER: "user_sgpr_kernarg_segment_ptr",
    Input.DISPATCH_ID: "user_sgpr_dispatch_id",
    Input.FLAT_SCRATCH_INIT: "user_sgpr_flat_scratch_init",
}
PADDED_SGPRS: Final = 16  # with `Feature.PADDED_INPUTS`, the user SGPRs and the ids together take at least so many


class GcnFunctionInfo(FunctionInfo):
    def __init__(self) -> None:
        self.is_entry = False
        self.inputs: dict[str, Register] = {}
        self.input_masks: dict[str, int] = {}  # for work-item ids that share a register
        self.lds_size = 0
        self.scratch_descriptor = NO_REGISTER
        self.stack_pointer = NO_REGISTER
        self.frame_pointer = NO_REGISTER
        self.whole_wave_registers: list[Register] = []  # VGPRs whose lanes hold spilled SGPRs
        self.stack_argument_bytes = 0
        self.ieee = True
        self.dx10_clamp = True
        self.f32_denormals = True
        self.f64_f16_denormals = True
        self.header: dict[str, object] = {}  # what else a MIR file said, kept for printing

    @property
    def builds_descriptor(self) -> bool:
        """Whether its prologue must put the scratch descriptor in place: only HSA preloads one, and only in s0."""
        return self.is_entry and self.scratch_descriptor is BUILT_DESCRIPTOR


def info_of(function: Function) -> GcnFunctionInfo:
    info = function.info
    assert isinstance(info, GcnFunctionInfo)
    return info
