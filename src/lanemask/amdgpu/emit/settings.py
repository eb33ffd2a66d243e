"""Without HSA there are no descriptors: a driver writes the hardware's registers, with values that the code lists."""

from typing import Final

from lanemask.amdgpu.abi import PixelInputs
from lanemask.amdgpu.emit.kernels import KEEP_DENORMALS, check_limits, last_workitem_axis, scratch_granule
from lanemask.amdgpu.emit.resources import Resources
from lanemask.amdgpu.function_info import WORKGROUP_IDS, Input, info_of
from lanemask.amdgpu.isa.objects.model import symbol_name
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_VGPR, SGPR_COUNT
from lanemask.amdgpu.occupancy import shares_vector_file
from lanemask.amdgpu.target import subtarget_of
from lanemask.ir.layout import align_up
from lanemask.mir.model import Function


class _Stage:
    """`program` is the address of its first register of resources, and the second follows. The rest are their bits."""

    def __init__(self, program: int, always: int, paired_units: int, wave32_register: int, wave32_bit: int) -> None:
        self.program = program
        self.always = always  # loads return in order; a compute wave also gets its turn
        self.paired_units = paired_units
        self.wave32_register = wave32_register
        self.wave32_bit = wave32_bit


_STAGES_ENABLED: Final = 0x28B54
_STAGES: Final = {
    "ps": _Stage(0xB028, 1 << 25, 0, 0x286D8, 1 << 15),
    "vs": _Stage(0xB128, 1 << 27, 0, _STAGES_ENABLED, 1 << 23),
    "gs": _Stage(0xB228, 1 << 25, 1 << 27, _STAGES_ENABLED, 1 << 22),
    "es": _Stage(0xB328, 0, 0, 0, 0),
    "hs": _Stage(0xB428, 1 << 24, 1 << 26, _STAGES_ENABLED, 1 << 21),
    "ls": _Stage(0xB528, 0, 0, 0, 0),
    "cs": _Stage(0xB848, 3 << 30, 1 << 29, 0xB800, 1 << 15),
}
_COMPUTE_SCRATCH: Final = 0xB860
_GRAPHICS_SCRATCH: Final = 0x286E8
_PIXEL_INPUTS_LOADED: Final = 0x286CC
_PIXEL_INPUTS_PLACED: Final = 0x286D0
_LDS_GRANULE: Final = 512


class EntrySettings:
    """For a shader or a kernel. `registers` holds values by their addresses."""

    def __init__(self, function: Function, resources: Resources) -> None:
        check_limits(function, resources)
        source, target = function.source, subtarget_of(function)
        self.function = function
        self.resources = resources
        self.stage = "cs" if source.is_kernel else source.convention.removeprefix("amdgpu_")
        self.scratch = resources.assumed_stack
        stage = _STAGES[self.stage]
        self.registers = {stage.program: self._first_word(stage), stage.program + 4: self._second_word()}
        if self.stage == "ps":
            pixel_inputs = PixelInputs(source)
            self.registers |= {_PIXEL_INPUTS_LOADED: pixel_inputs.loaded, _PIXEL_INPUTS_PLACED: pixel_inputs.placed}
        if not target.is_pal:
            granule = scratch_granule(target)
            granules = align_up(self.scratch * target.wave_size, granule) // granule
            self.registers[_COMPUTE_SCRATCH if self.stage == "cs" else _GRAPHICS_SCRATCH] = granules << 12
        elif target.wave_size == 32 and stage.wave32_bit:
            self.registers[stage.wave32_register] = stage.wave32_bit

    def _first_word(self, stage: _Stage) -> int:
        info, target = info_of(self.function), subtarget_of(self.function)
        vgprs = max(
            [self.resources.footprint, 1] + [each.number - FIRST_VGPR + 1 for each in self.function.blocks[0].live_ins]
        )
        granules = (vgprs - 1) // (8 if shares_vector_file(target) else 8 // target.mask_width)
        if target.generation < 10:
            granules |= (max(self.resources.sgprs, 1) - 1) // 8 << 6
        if not target.is_pal and self.stage != "cs":  # such a driver chooses the modes itself
            return granules
        denormals = KEEP_DENORMALS * (info.f32_denormals | info.f64_f16_denormals << 2)
        modes = denormals << 16 | (info.dx10_clamp << 21 | info.ieee << 23 if target.generation < 12 else 0)
        if target.generation < 10:
            return granules | modes
        units = 0 if target.has(Feature.CU_MODE) else stage.paired_units
        return granules | modes | stage.always | units

    def _second_word(self) -> int:
        """The driver adds how many SGPRs it fills for a shader."""
        info = info_of(self.function)
        word = int(self.scratch > 0 or self.function.frame.has_calls)
        lds = align_up(info.lds_size, _LDS_GRANULE) // _LDS_GRANULE
        if self.stage != "cs":
            return word | lds << 8 if self.stage == "ps" else word
        if self.function.source.is_kernel:
            word |= self._user_sgprs() << 1 | last_workitem_axis(info) << 11
        word |= sum([1 << 7 + axis for axis, name in enumerate(WORKGROUP_IDS) if name in info.inputs])
        return word | lds << 15

    def _user_sgprs(self) -> int:
        inputs = info_of(self.function).inputs
        if not subtarget_of(self.function).has(Feature.ARCHITECTED_IDS):
            return inputs[Input.WORKGROUP_ID_X].number
        return max([0] + [each.number + each.width for each in inputs.values() if each.number < SGPR_COUNT])


def pal_metadata(entries: list[EntrySettings], callees: list[tuple[Function, Resources]]) -> dict[str, object]:
    """It describes one pipeline, so entries of the same stage share their registers."""
    stages: dict[str, object] = {}
    registers: dict[int, int] = {}
    for entry in entries:
        stages[f".{entry.stage}"] = {
            ".entry_point_symbol": symbol_name(entry.function.name),
            ".scratch_memory_size": align_up(entry.scratch, 16),
            ".sgpr_count": entry.resources.sgprs,
            ".vgpr_count": entry.resources.footprint,
        }
        shared = registers.get(_STAGES_ENABLED // 4, 0)
        registers |= {address // 4: value for address, value in entry.registers.items()}
        if shared:
            registers[_STAGES_ENABLED // 4] |= shared
    pipeline: dict[str, object] = {".hardware_stages": stages, ".registers": dict(sorted(registers.items()))}
    if callees:
        pipeline[".shader_functions"] = {
            symbol_name(function.name): {
                ".sgpr_count": resources.sgprs,
                ".stack_frame_size_in_bytes": function.frame.size,
                ".vgpr_count": resources.footprint,
            }
            for function, resources in callees
        }
    return {"amdpal.pipelines": [pipeline]}
