"""What the hardware puts into a wave's registers before its first instruction."""

from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.processors import Feature
from lanemask.runtime.amdgpu.buffers import scratch_descriptor
from lanemask.runtime.amdgpu.lanes import mask_of
from lanemask.runtime.amdgpu.layers import word
from lanemask.runtime.amdgpu.machine import SCRATCH_BASE, Machine
from lanemask.runtime.floats import Array

# What the hardware can preload into registers, as words, under the `.amdhsa_` name of the field that enables it.
Inputs = dict[str, list[Array]]
Runs = list[tuple[int, list[Array]]]  # of words, each with the unit where it starts

KERNARG_WORDS: Final = "kernarg"  # among the inputs: the whole segment, of which a part may be preloaded
WORKGROUP_IDS: Final = tuple(f"system_sgpr_workgroup_id_{axis}" for axis in "xyz")
_WAVE_ID_SHIFT: Final = 25  # in ttmp8


def inputs_of(machine: Machine, pointers: dict[str, int], kernarg: bytes) -> Inputs:
    """In the order in which the hardware fills registers."""
    waves = np.arange(machine.wave_count)[:, None]
    group, in_group = np.divmod(waves, machine.waves_per_group)
    ids = np.unravel_index(machine.groups.start + group, machine.dispatch.grid[::-1])[::-1]
    return {
        "user_sgpr_private_segment_buffer": [word(value) for value in scratch_descriptor(machine.wave_size)],
        **{f"user_sgpr_{name}": [word(value), word(value >> 32)] for name, value in pointers.items()},
        "user_sgpr_private_segment_size": [word(machine.resources.scratch)],
        KERNARG_WORDS: [np.frombuffer(kernarg, np.uint32)[:, None]],
        **{name: [bits] for name, bits in zip(WORKGROUP_IDS, ids, strict=True)},
        "system_sgpr_workgroup_info": [(in_group == 0) << 31 | in_group << 20 | machine.waves_per_group],
        "system_sgpr_private_segment_wavefront_offset": [machine.scratch_offsets(waves)],
    }


def kernarg_words(inputs: Inputs, first: int, count: int) -> list[Array]:
    return list(inputs[KERNARG_WORDS][0][first : first + count, None])


def own_scratch(machine: Machine) -> list[Array]:
    """The two words of the address of each wave's scratch."""
    base = SCRATCH_BASE + machine.scratch_offsets(np.arange(machine.wave_count))[:, None]
    return [base, base >> 32]


def work_item_ids(machine: Machine, dimensions: int) -> list[Array]:
    """The first vector registers."""
    ids = np.unravel_index(machine.local_ids * machine.work_items, machine.dispatch.block[::-1])[::-1][:dimensions]
    if machine.target.has(Feature.PACKED_IDS):
        return [np.sum([bits << 10 * axis for axis, bits in enumerate(ids)], axis=0)]
    return list(ids)


def architected_ids(machine: Machine, inputs: Inputs, has_y: bool, has_z: bool) -> Runs:
    """The workgroup's x is in ttmp9, and its y and z share ttmp7, where z is zero unless it is asked for."""
    (x,), (y,), (z,) = (inputs[name] for name in WORKGROUP_IDS)
    in_group = np.arange(machine.wave_count)[:, None] % machine.waves_per_group
    runs = [(registers.FIRST_TRAP_TEMPORARY + 8, [in_group << _WAVE_ID_SHIFT, x])]
    if has_y or has_z:
        runs.append((registers.FIRST_TRAP_TEMPORARY + 7, [y | z * has_z << 16]))
    return runs


def unasked(machine: Machine) -> Runs:
    """What every wave gets, whatever its descriptor says."""
    runs = [(registers.EXEC_LO.number, np.hsplit(mask_of(machine.work_items), machine.wave_size // 32))]
    if machine.target.has(Feature.ARCHITECTED_SCRATCH):
        runs.append((registers.FLAT_SCRATCH.number, own_scratch(machine)))
    return runs
