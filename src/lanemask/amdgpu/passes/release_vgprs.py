"""`amdgpu-release-vgprs`: a wave on gfx11 or gfx12 gives its VGPRs back before it ends.

    S_ENDPGM 0        =>    S_NOP 0
                            S_SENDMSG 3
                            S_ENDPGM 0

The end waits for the wave's stores, and meanwhile another wave can have the registers. That pays only if VGPRs limit
occupancy. It also gives back the wave's scratch, to which no store may be pending, so a kernel with a stack keeps both.
Needs the finished frame, and comes before the waits. Linear.
"""

from typing import Final

from lanemask.amdgpu.emit.resources import own_resources
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.opcodes import Unit, unit_of
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.occupancy import max_waves, waves_for_vgprs
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, immediate
from lanemask.mir.opcodes import Trait

_DEALLOCATE_VGPRS: Final = 3
_END: Final = opcode("S_ENDPGM")


def release_vgprs(function: Function) -> None:
    target, frame = subtarget_of(function), function.frame
    if target.generation < 11 or not info_of(function).is_entry or frame.size or frame.objects or frame.has_calls:
        return
    if waves_for_vgprs(target, own_resources(function).vgprs) == max_waves(target):
        return
    if not any(each.has(Trait.STORES) and unit_of(each) & Unit.VECTOR_MEMORY for each in function.instructions()):
        return
    for block in function.blocks:
        end = block.last
        if end is not None and end.opcode is _END and end is block.first_terminator():
            block.emit(end, opcode("S_NOP"), [immediate(0)])
            block.emit(end, opcode("S_SENDMSG"), [immediate(_DEALLOCATE_VGPRS)])


RELEASE_VGPRS: Final = MachinePass(
    "amdgpu-release-vgprs", release_vgprs, needs=Form.ALLOCATED | Form.MOVABLE, optional=True
)
