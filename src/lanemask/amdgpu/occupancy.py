"""How many registers a function may take, and how many waves fit on a SIMD with what it took."""

from typing import Final

from lanemask.amdgpu.attributes import attribute_numbers, max_workgroup_size
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.target import Subtarget
from lanemask.ir.layout import align_up
from lanemask.ir.model import Function

ADDRESSABLE_VGPRS: Final = 256
ACCUMULATOR_ALIGNMENT: Final = 4  # of the place in the VGPRs' file where the AGPRs start
_SHARED_SGPRS: Final = 800  # on a SIMD before gfx10


def max_waves(target: Subtarget) -> int:
    if target.generation >= 10:
        return 16 if target.has(Feature.GFX10_3_INSTRUCTIONS) else 20
    return 8 if target.has(Feature.ALIGNED_TUPLES) else 10


def requested_waves(target: Subtarget, function: Function) -> tuple[int, int]:
    """The fewest and the most waves for a SIMD that `"amdgpu-waves-per-eu"` asks for.

    As in LLVM, it is ignored if it makes no sense, or if its minimum is below what the largest workgroup brings.
    """
    most = max_waves(target)
    bounds = attribute_numbers(function, "amdgpu-waves-per-eu")
    if len(bounds) == 1:
        bounds.append(most)
    if not bounds or not _waves_of_a_workgroup(target, function) <= bounds[0] <= bounds[1] <= most:
        return 1, most
    return bounds[0], bounds[1]


def shares_vector_file(target: Subtarget) -> bool:
    """Whether AGPRs follow the VGPRs in one file, and count with them."""
    return target.has(Feature.AGPRS) and target.has(Feature.ALIGNED_TUPLES)


def vector_footprint(target: Subtarget, vgprs: int, agprs: int) -> int:
    """What a wave takes of the file. The functions here that count VGPRs for waves mean this."""
    return align_up(vgprs, ACCUMULATOR_ALIGNMENT) + agprs if agprs and shares_vector_file(target) else max(vgprs, agprs)


def vgprs_for_waves(target: Subtarget, waves: int) -> int:
    """The most VGPRs that a wave may take if so many are to share a SIMD."""
    size, granule = _vgpr_file(target)
    return min(size // waves // granule * granule, size if shares_vector_file(target) else ADDRESSABLE_VGPRS)


def waves_for_vgprs(target: Subtarget, count: int) -> int:
    size, granule = _vgpr_file(target)
    return min(size // align_up(max(count, 1), granule), max_waves(target))


def waves_for_lds(target: Subtarget, function: Function, lds_size: int) -> int:
    """Waves on a SIMD, when only LDS and the number of workgroups on a compute unit limit them."""
    simds = _simds_for_a_workgroup(target)
    is_paired = target.generation >= 10 and not target.has(Feature.CU_MODE)
    group_waves = _waves_in_a_workgroup(target, function)
    groups = max_waves(target) * simds // group_waves
    if group_waves > 1:
        groups = min(groups, 32 if is_paired else 16)  # each takes a barrier
    groups = min(groups, target.lds_limit * (2 if is_paired else 1) // max(lds_size, 1))
    return max(min(align_up(groups * group_waves, simds) // simds, max_waves(target)), 1)


def occupancy(target: Subtarget, function: Function, vgprs: int, lds_size: int, sgprs: int = 0) -> int:
    return min(_bounds_on_waves(target, function, vgprs, lds_size, sgprs).values())


def occupancy_limit(target: Subtarget, function: Function, vgprs: int, lds_size: int, sgprs: int) -> str:
    """What decides the occupancy, in words."""
    bounds = _bounds_on_waves(target, function, vgprs, lds_size, sgprs)
    return min(bounds, key=bounds.__getitem__)


def _bounds_on_waves(target: Subtarget, function: Function, vgprs: int, lds_size: int, sgprs: int) -> dict[str, int]:
    """Of two that tie, the earlier is named: relaxing the later alone would not help."""
    return {
        "nothing": max_waves(target),
        "workgroup size": waves_for_lds(target, function, 0),
        "amdgpu-waves-per-eu": waves_for_vgprs(target, fewest_vgprs(target, function)),
        "LDS": waves_for_lds(target, function, lds_size),
        "VGPRs": waves_for_vgprs(target, vgprs),
        "SGPRs": _SHARED_SGPRS // max(sgprs, 1) if target.generation < 10 else max_waves(target),
    }


def fewest_vgprs(target: Subtarget, function: Function) -> int:
    """A kernel claims at least these, so that no more waves share a SIMD than it asks for."""
    most = requested_waves(target, function)[1]
    if most == max_waves(target):
        return 1
    most = max(most, waves_for_vgprs(target, vgprs_for_waves(target, 1)))  # so many always fit
    return min(vgprs_for_waves(target, most + 1) + 1, _vector_budget(target, function))


def launchable_vgprs(target: Subtarget, function: Function) -> int:
    """With more VGPRs than this, the function's largest workgroup would not fit on the hardware."""
    return vgprs_for_waves(target, _waves_of_a_workgroup(target, function))


def vector_register_limit(target: Subtarget, function: Function, needs_agprs: bool = False) -> int:
    """The allocator keeps to v0 up to one below this. Code that names AGPRs leaves them half of a shared file."""
    budget = _vector_budget(target, function)
    if needs_agprs and shares_vector_file(target):
        budget = align_up(budget // 2, ACCUMULATOR_ALIGNMENT)
    return min(budget, _limit_of_each_kind(target, function))


def accumulator_limit(target: Subtarget, function: Function, needs_agprs: bool = False) -> int:
    """The same for AGPRs, which get what the VGPRs leave."""
    if not shares_vector_file(target):
        return 0
    vgprs = align_up(vector_register_limit(target, function, needs_agprs), ACCUMULATOR_ALIGNMENT)
    return min(_vector_budget(target, function) - vgprs, _limit_of_each_kind(target, function))


def addressable_sgprs(target: Subtarget) -> int:
    return 106 if target.generation >= 10 else 102 if target.generation >= 8 else 104


def scalar_register_limit(target: Subtarget, function: Function) -> int:
    """The allocator keeps to s0 up to one below this. `vcc` comes on top."""
    limit = addressable_sgprs(target)
    if target.generation < 10:
        limit = min(limit, _SHARED_SGPRS // requested_waves(target, function)[0] - extra_sgprs(target, True))
    limits = [limit, target.options.max_scalar_registers, *attribute_numbers(function, "amdgpu-num-sgpr")]
    return min([limit for limit in limits if limit])


def extra_sgprs(target: Subtarget, uses_vcc: bool) -> int:
    """Before gfx10, `flat_scratch` and `xnack_mask` lie between the numbered SGPRs and `vcc`."""
    return 6 if target.generation < 10 and target.has(Feature.ARCHITECTED_SCRATCH) else 2 if uses_vcc else 0


def _vector_budget(target: Subtarget, function: Function) -> int:
    return min(launchable_vgprs(target, function), vgprs_for_waves(target, requested_waves(target, function)[0]))


def _limit_of_each_kind(target: Subtarget, function: Function) -> int:
    limits = [ADDRESSABLE_VGPRS, target.options.max_vector_registers, *attribute_numbers(function, "amdgpu-num-vgpr")]
    return min([limit for limit in limits if limit])


def _vgpr_file(target: Subtarget) -> tuple[int, int]:
    """The VGPRs that a SIMD has for each lane of a wave, and how many are handed out at a time."""
    if target.generation < 10:
        return (512, 8) if target.has(Feature.ALIGNED_TUPLES) else (256, 4)
    size = 1536 if target.has(Feature.LARGE_VGPR_FILE) else 1024
    granule = size // 64 if target.has(Feature.GFX10_3_INSTRUCTIONS) else 8
    return size // target.mask_width, granule // target.mask_width


def _simds_for_a_workgroup(target: Subtarget) -> int:
    return 2 if target.generation >= 10 and target.has(Feature.CU_MODE) else 4


def _waves_of_a_workgroup(target: Subtarget, function: Function) -> int:
    """That it puts on one SIMD."""
    simds = _simds_for_a_workgroup(target)
    return align_up(_waves_in_a_workgroup(target, function), simds) // simds


def _waves_in_a_workgroup(target: Subtarget, function: Function) -> int:
    return align_up(max_workgroup_size(function), target.wave_size) // target.wave_size
