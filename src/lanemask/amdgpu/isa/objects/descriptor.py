"""The 64 bytes that tell the hardware how to start a kernel, by the names of the `.amdhsa_` directives."""

from typing import Final

from lanemask.amdgpu.isa.processors import Feature, Processor

DESCRIPTOR_SIZE: Final = 64
ENTRY_FIELD: Final = 16  # where it holds the distance from itself to the kernel's code
_RSRC3: Final = 44 * 8
_RSRC1: Final = 48 * 8
_RSRC2: Final = 52 * 8
_PROPERTIES: Final = 56 * 8
_PRELOAD: Final = 58 * 8
_SGPR_BLOCK: Final = 8
EXTRA_SGPRS: Final = 6  # vcc, xnack_mask and flat_scratch, which gfx942 takes from a wave's own
ACCUMULATOR_BLOCK: Final = 4

# The first bit, the width, and the value when the directive is left out.
_FIELDS: Final = {
    "group_segment_fixed_size": (0, 32, 0),
    "private_segment_fixed_size": (32, 32, 0),
    "kernarg_size": (64, 32, 0),
    "user_sgpr_count": (_RSRC2 + 1, 5, 0),
    "user_sgpr_private_segment_buffer": (_PROPERTIES, 1, 0),
    "user_sgpr_dispatch_ptr": (_PROPERTIES + 1, 1, 0),
    "user_sgpr_queue_ptr": (_PROPERTIES + 2, 1, 0),
    "user_sgpr_kernarg_segment_ptr": (_PROPERTIES + 3, 1, 0),
    "user_sgpr_dispatch_id": (_PROPERTIES + 4, 1, 0),
    "user_sgpr_flat_scratch_init": (_PROPERTIES + 5, 1, 0),
    "user_sgpr_kernarg_preload_length": (_PRELOAD, 7, 0),
    "user_sgpr_kernarg_preload_offset": (_PRELOAD + 7, 9, 0),
    "user_sgpr_private_segment_size": (_PROPERTIES + 6, 1, 0),
    "wavefront_size32": (_PROPERTIES + 10, 1, 1),
    "uses_dynamic_stack": (_PROPERTIES + 11, 1, 0),
    "system_sgpr_private_segment_wavefront_offset": (_RSRC2, 1, 0),
    "enable_private_segment": (_RSRC2, 1, 0),
    "system_sgpr_workgroup_id_x": (_RSRC2 + 7, 1, 1),
    "system_sgpr_workgroup_id_y": (_RSRC2 + 8, 1, 0),
    "system_sgpr_workgroup_id_z": (_RSRC2 + 9, 1, 0),
    "system_sgpr_workgroup_info": (_RSRC2 + 10, 1, 0),
    "system_vgpr_workitem_id": (_RSRC2 + 11, 2, 0),
    "next_free_vgpr": (_RSRC1, 6, 0),  # held as a count of blocks, less one
    "next_free_sgpr": (_RSRC1 + 6, 4, 0),  # likewise
    "accum_offset": (_RSRC3, 6, 0),  # likewise
    "float_round_mode_32": (_RSRC1 + 12, 2, 0),
    "float_round_mode_16_64": (_RSRC1 + 14, 2, 0),
    "float_denorm_mode_32": (_RSRC1 + 16, 2, 0),
    "float_denorm_mode_16_64": (_RSRC1 + 18, 2, 3),
    "dx10_clamp": (_RSRC1 + 21, 1, 1),
    "ieee_mode": (_RSRC1 + 23, 1, 1),
    "fp16_overflow": (_RSRC1 + 26, 1, 0),
    "tg_split": (_RSRC3 + 16, 1, 0),
    "workgroup_processor_mode": (_RSRC1 + 29, 1, 1),
    "memory_ordered": (_RSRC1 + 30, 1, 1),
    "forward_progress": (_RSRC1 + 31, 1, 1),
    "shared_vgpr_count": (_RSRC3, 4, 0),
    "inst_pref_size": (_RSRC3 + 4, 8, 0),
    "round_robin_scheduling": (_RSRC1 + 21, 1, 0),
    "exception_fp_ieee_invalid_op": (_RSRC2 + 24, 1, 0),
    "exception_fp_denorm_src": (_RSRC2 + 25, 1, 0),
    "exception_fp_ieee_div_zero": (_RSRC2 + 26, 1, 0),
    "exception_fp_ieee_overflow": (_RSRC2 + 27, 1, 0),
    "exception_fp_ieee_underflow": (_RSRC2 + 28, 1, 0),
    "exception_fp_ieee_inexact": (_RSRC2 + 29, 1, 0),
    "exception_int_div_zero": (_RSRC2 + 30, 1, 0),
}
_SCRATCH_BUFFER: Final = (
    "user_sgpr_private_segment_buffer user_sgpr_flat_scratch_init system_sgpr_private_segment_wavefront_offset"
)
_CDNA: Final = "user_sgpr_kernarg_preload_length user_sgpr_kernarg_preload_offset next_free_sgpr accum_offset tg_split"
_RDNA: Final = "wavefront_size32 workgroup_processor_mode memory_ordered forward_progress shared_vgpr_count"
_MISSING: Final = {
    9: f"{_SCRATCH_BUFFER} {_RDNA} inst_pref_size round_robin_scheduling",
    10: f"{_CDNA} enable_private_segment inst_pref_size round_robin_scheduling",
    11: f"{_SCRATCH_BUFFER} {_CDNA} round_robin_scheduling",
    12: f"{_SCRATCH_BUFFER} {_CDNA} dx10_clamp ieee_mode shared_vgpr_count",
}
# From gfx10 on a wave has every SGPR, and on gfx942 always the extra ones, so these directives may leave no trace.
UNRECORDED: Final = ("next_free_sgpr", "reserve_vcc", "reserve_flat_scratch", "reserve_xnack_mask")

# What the hardware preloads from s0 on, in this order, and how many SGPRs each takes.
USER_SGPRS: Final = {
    "user_sgpr_private_segment_buffer": 4,
    "user_sgpr_dispatch_ptr": 2,
    "user_sgpr_queue_ptr": 2,
    "user_sgpr_kernarg_segment_ptr": 2,
    "user_sgpr_dispatch_id": 2,
    "user_sgpr_flat_scratch_init": 2,
    "user_sgpr_private_segment_size": 1,
}


def _fields_in(generation: int) -> dict[str, tuple[int, int, int]]:
    missing = _MISSING[generation].split()
    fields = {name: place for name, place in _FIELDS.items() if name not in missing}
    if generation == 11:
        fields["inst_pref_size"] = (_RSRC3 + 4, 6, 0)
    return fields


_GENERATIONS: Final = {generation: _fields_in(generation) for generation in _MISSING}


def fields_of(processor: Processor) -> dict[str, tuple[int, int, int]]:
    """Those that its descriptors hold, in llc's order, each with its first bit, its width and its default."""
    return _GENERATIONS[processor.generation]


def user_sgpr_count(fields: dict[str, int]) -> int:
    preloaded = fields.get("user_sgpr_kernarg_preload_length", 0)
    return sum([width for name, width in USER_SGPRS.items() if fields.get(name)]) + preloaded


def pack_descriptor(fields: dict[str, int], processor: Processor) -> bytes:
    """With 0 for the distance to the code. Raises ValueError for a value that does not fit."""
    values = {"user_sgpr_count": user_sgpr_count(fields), **fields}
    values["next_free_vgpr"] = (max(fields["next_free_vgpr"], 1) - 1) // _vgpr_block(fields, processor)
    values["next_free_sgpr"] = (fields.get("next_free_sgpr", 0) + EXTRA_SGPRS - 1) // _SGPR_BLOCK
    blocks, rest = divmod(fields.get("accum_offset", ACCUMULATOR_BLOCK), ACCUMULATOR_BLOCK)
    values["accum_offset"] = -1 if rest else blocks - 1
    bits = 0
    for name, (first, width, default) in fields_of(processor).items():
        value = values.get(name, default)
        if value >> width:
            raise ValueError(f"{fields.get(name, value)} is out of range for .amdhsa_{name}")
        if value:
            bits |= value << first
    return bits.to_bytes(DESCRIPTOR_SIZE, "little")


def unpack_descriptor(data: bytes, processor: Processor) -> dict[str, int]:
    """Counts of registers come rounded up to a block. `kernel_code_entry_byte_offset` is the distance to the code."""
    bits = int.from_bytes(data, "little")
    fields = {name: bits >> first & (1 << width) - 1 for name, (first, width, _) in fields_of(processor).items()}
    fields["next_free_vgpr"] = (fields["next_free_vgpr"] + 1) * _vgpr_block(fields, processor)
    if "accum_offset" in fields:
        fields["accum_offset"] = (fields["accum_offset"] + 1) * ACCUMULATOR_BLOCK
        fields["next_free_sgpr"] = (fields["next_free_sgpr"] + 1) * _SGPR_BLOCK - EXTRA_SGPRS
    fields["kernel_code_entry_byte_offset"] = int.from_bytes(data[ENTRY_FIELD : ENTRY_FIELD + 8], "little", signed=True)
    return fields


def _vgpr_block(fields: dict[str, int], processor: Processor) -> int:
    return 8 if Feature.ALIGNED_TUPLES in processor.features or fields.get("wavefront_size32", 1) else 4
