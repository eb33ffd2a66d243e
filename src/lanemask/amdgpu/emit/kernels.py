"""What the hardware and the user are told about a kernel: its descriptor and its summary."""

from typing import Final

from lanemask.amdgpu.attributes import max_workgroup_size
from lanemask.amdgpu.emit.resources import Resources, count_spills
from lanemask.amdgpu.function_info import PADDED_SGPRS, USER_INPUTS, WORKGROUP_IDS, GcnFunctionInfo, Input, info_of
from lanemask.amdgpu.isa.objects.descriptor import USER_SGPRS
from lanemask.amdgpu.isa.objects.model import symbol_name
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.kernarg import KernargLayout, code_object_version
from lanemask.amdgpu.occupancy import (
    ACCUMULATOR_ALIGNMENT,
    addressable_sgprs,
    fewest_vgprs,
    launchable_vgprs,
    occupancy,
    occupancy_limit,
    shares_vector_file,
    vector_footprint,
)
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.program import Argument, Kernel
from lanemask.ir.layout import align_up
from lanemask.mir.model import Function

_SCRATCH_INPUTS: Final = (Input.PRIVATE_SEGMENT_BUFFER, Input.FLAT_SCRATCH_INIT)
_PREFETCH_GRANULE: Final = 128
KEEP_DENORMALS: Final = 3
_MAX_ARGUMENT_BYTES: Final = 0xFFFFFFFF
_SCRATCH_SIZE_BITS: Final = {11: 15, 12: 18}  # 13 before


class FinishedKernel:
    """Raises an error for a kernel that the hardware could not start."""

    def __init__(self, function: Function, resources: Resources, code_size: int) -> None:
        self.function = function
        self.name = symbol_name(function.name)
        self.target = subtarget_of(function)
        self.info = info_of(function)
        self.resources = resources
        self.layout = KernargLayout(function.source)
        self.version = code_object_version(function.source.module)
        self.stack = resources.assumed_stack if self.version == 4 else resources.stack
        self.next_sgpr = 0  # after those that the hardware fills
        self.code_size = code_size
        self.spills, self.scalar_spills = count_spills(function)
        self.descriptor = self._descriptor(code_size)
        check_limits(function, resources)
        if self.layout.size > _MAX_ARGUMENT_BYTES:
            raise _too_much(function, self.layout.size, _MAX_ARGUMENT_BYTES, "bytes of arguments")

    def summary(self) -> Kernel:
        arguments = [
            Argument(placed.argument.name, placed.type.text, placed.offset, placed.size)
            for placed in self.layout.arguments
        ]
        kernel = Kernel(self.name, arguments, self.resources.stack, self.info.lds_size)
        vectors, scalars = self.resources.footprint, self.resources.sgprs
        kernel.registers, kernel.scalar_registers = vectors, scalars
        kernel.occupancy = occupancy(self.target, self.function.source, vectors, self.info.lds_size, scalars)
        kernel.occupancy_limit = occupancy_limit(self.target, self.function.source, vectors, kernel.lds, scalars)
        kernel.spills, kernel.scalar_spills, kernel.code_size = self.spills, self.scalar_spills, self.code_size
        return kernel

    def _descriptor(self, code_size: int) -> dict[str, int]:
        info, resources, target = self.info, self.resources, self.target
        vgprs = max(resources.vgprs, 1 if target.has(Feature.PACKED_IDS) else last_workitem_axis(info) + 1)
        claimed = max(vector_footprint(target, vgprs, resources.agprs), fewest_vgprs(target, self.function.source))
        fields = {
            "group_segment_fixed_size": info.lds_size,
            "private_segment_fixed_size": self.stack,
            "kernarg_size": self.layout.size,
            **self._enable_inputs(),
            **({} if self.version == 4 else {"uses_dynamic_stack": int(resources.has_dynamic_stack)}),
            "next_free_vgpr": claimed,
            "next_free_sgpr": max(resources.numbered_sgprs, self.next_sgpr if target.generation < 10 else 0, 1),
            "reserve_vcc": int(resources.uses_vcc),
            "float_denorm_mode_32": KEEP_DENORMALS if info.f32_denormals else 0,
            "float_denorm_mode_16_64": KEEP_DENORMALS if info.f64_f16_denormals else 0,
        }
        if shares_vector_file(target):
            fields["accum_offset"] = align_up(vgprs, ACCUMULATOR_ALIGNMENT)
        if target.generation < 12:
            fields |= {"dx10_clamp": int(info.dx10_clamp), "ieee_mode": int(info.ieee)}
        if target.generation >= 10:
            fields["wavefront_size32"] = int(target.wave_size == 32)
            fields["workgroup_processor_mode"] = int(not target.has(Feature.CU_MODE))
        if target.generation >= 11:
            lines = align_up(code_size, _PREFETCH_GRANULE) // _PREFETCH_GRANULE
            fields["inst_pref_size"] = min(lines, 63 if target.generation == 11 else 255)
        return fields

    def _enable_inputs(self) -> dict[str, int]:
        inputs, resources, target = self.info.inputs, self.resources, self.target
        is_architected = target.has(Feature.ARCHITECTED_SCRATCH)
        fields = {}
        for key, field in USER_INPUTS.items():
            if not (is_architected and key in _SCRATCH_INPUTS):
                fields[field] = self._preload(key, USER_SGPRS[field])
        ids = [key for key in WORKGROUP_IDS if key in inputs]
        if target.has(Feature.PADDED_INPUTS) and target.wave_size == 32:
            self.next_sgpr = max(self.next_sgpr, PADDED_SGPRS - len(ids))
        fields["user_sgpr_count"] = self.next_sgpr
        for axis, key in enumerate(WORKGROUP_IDS):
            field = "system_sgpr_workgroup_id_" + "xyz"[axis]
            fields[field] = int(key in inputs) if target.has(Feature.ARCHITECTED_IDS) else self._preload(key, 1)
        has_scratch = resources.stack > 0 or resources.has_dynamic_stack
        if is_architected:
            fields["enable_private_segment"] = int(has_scratch)
        else:
            offset = self._preload(Input.SCRATCH_WAVE_OFFSET, 1) if has_scratch or self.function.frame.has_calls else 0
            fields["system_sgpr_private_segment_wavefront_offset"] = offset
        fields["system_vgpr_workitem_id"] = last_workitem_axis(self.info)
        return fields

    def _preload(self, key: str, width: int) -> int:
        """1 if the kernel has this input, which then takes the next SGPRs."""
        register = self.info.inputs.get(key)
        if register is None:
            return 0
        if register.number != self.next_sgpr:
            message = f"@{self.name} expects {key} in {register}, but the hardware puts it in s{self.next_sgpr}"
            raise self.function.source.error(message)
        self.next_sgpr += width
        return 1


def scratch_granule(target: Subtarget) -> int:
    """The hardware counts a wave's scratch in units of so many bytes."""
    return 256 if target.generation >= 11 else 1024


def last_workitem_axis(info: GcnFunctionInfo) -> int:
    return 2 if Input.WORKITEM_ID_Z in info.inputs else 1 if Input.WORKITEM_ID_Y in info.inputs else 0


def check_limits(entry: Function, resources: Resources) -> None:
    target, source = subtarget_of(entry), entry.source
    wave_scratch = ((1 << _SCRATCH_SIZE_BITS.get(target.generation, 13)) - 1) * scratch_granule(target)
    workgroup = max_workgroup_size(source)
    for used, limit, what in (
        (info_of(entry).lds_size, target.lds_limit, "bytes of LDS"),
        (resources.footprint, launchable_vgprs(target, source), f"VGPRs in a workgroup of {workgroup}"),
        (resources.numbered_sgprs, addressable_sgprs(target), "SGPRs"),
        (resources.stack, wave_scratch // target.wave_size, "bytes of scratch for each work-item"),
    ):
        if used > limit:
            raise _too_much(entry, used, limit, what)


def _too_much(entry: Function, used: int, limit: int, what: str) -> Exception:
    return entry.source.error(f"@{entry.name} needs {used} {what}, and {entry.target.processor} allows {limit}")
