"""A kernel of a code object, started as its descriptor and its metadata say."""

from typing import Final

from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_VGPR, SGPR_COUNT
from lanemask.amdgpu.target import Subtarget
from lanemask.core.errors import Error
from lanemask.runtime.amdgpu.kernel import Argument, Declaration, Kernel
from lanemask.runtime.amdgpu.machine import Machine, Resources
from lanemask.runtime.amdgpu.metadata import Metadata
from lanemask.runtime.amdgpu.operations import model
from lanemask.runtime.amdgpu.startup import WORKGROUP_IDS, Inputs, Runs, architected_ids, kernarg_words, work_item_ids
from lanemask.runtime.dispatch import DYNAMIC_STACK_BYTES, MAX_BLOCK
from lanemask.runtime.floats import Array

_MODE_FIELDS: Final = {
    "float_round_mode_32": model.ROUNDING_SHIFT,
    "float_round_mode_16_64": model.ROUNDING_SHIFT + 2,
    "float_denorm_mode_32": model.DENORMAL_SHIFT,
    "float_denorm_mode_16_64": model.DENORMAL_SHIFT + 2,
    "dx10_clamp": model.DX10_CLAMP_SHIFT,
    "ieee_mode": model.IEEE_SHIFT,
    "fp16_overflow": model.HALF_OVERFLOW_SHIFT,
}
_PRELOAD_HEADER: Final = 256  # bytes of code that load the arguments, which firmware that preloads them skips


class DescribedKernel(Kernel):
    """`descriptor` has the fields under their `.amdhsa_` names."""

    def __init__(self, target: Subtarget, entry: int, descriptor: dict[str, int], metadata: Metadata) -> None:
        self._descriptor = descriptor
        self._preloaded = descriptor.get("user_sgpr_kernarg_preload_length", 0)
        super().__init__(target, entry + _PRELOAD_HEADER * bool(self._preloaded), _declaration(descriptor, metadata))

    def preloads(self, machine: Machine, inputs: Inputs) -> Runs:
        descriptor, has_architected_ids = self._descriptor, self.target.has(Feature.ARCHITECTED_IDS)

        def enabled(kind: str) -> list[Array]:
            names = [name for name in inputs if name.startswith(kind) and descriptor.get(name)]
            return [
                bits for name in names for bits in inputs[name] if not (has_architected_ids and name in WORKGROUP_IDS)
            ]

        user, user_count = enabled("user"), descriptor["user_sgpr_count"]
        user += kernarg_words(inputs, descriptor.get("user_sgpr_kernarg_preload_offset", 0), self._preloaded)
        if len(user) > user_count:
            raise Error(f"the descriptor of {self.name} enables {len(user)} user SGPRs, more than its count of them")
        ids = work_item_ids(machine, descriptor["system_vgpr_workitem_id"] + 1)
        runs = [(0, user), (user_count, enabled("system")), (FIRST_VGPR, ids)]
        if has_architected_ids:
            runs += architected_ids(machine, inputs, *(bool(descriptor[name]) for name in WORKGROUP_IDS[1:]))
        return runs


def _declaration(descriptor: dict[str, int], metadata: Metadata) -> Declaration:
    scratch = min(descriptor["private_segment_fixed_size"], metadata.count(".private_segment_fixed_size"))
    vectors = min(descriptor["next_free_vgpr"], metadata.count(".vgpr_count"))
    first_agpr = descriptor.get("accum_offset", vectors)  # the two kinds share a file, and both counts cover it
    resources = Resources(
        vgprs=min(vectors, first_agpr),
        agprs=max(min(metadata.count(".agpr_count", vectors), descriptor["next_free_vgpr"] - first_agpr), 0),
        sgprs=min(descriptor.get("next_free_sgpr", SGPR_COUNT), metadata.count(".sgpr_count")),
        lds=min(descriptor["group_segment_fixed_size"], metadata.count(".group_segment_fixed_size")),
        scratch=scratch + DYNAMIC_STACK_BYTES * descriptor["uses_dynamic_stack"],
    )
    return Declaration(
        metadata.text(".name"),
        [
            Argument(entry.text(".name", ""), entry.text(".value_kind"), entry.count(".offset"), entry.count(".size"))
            for entry in metadata.maps(".args", [])
        ],
        metadata.count(".kernarg_segment_size"),
        resources,
        min(metadata.count(".max_flat_workgroup_size", MAX_BLOCK), MAX_BLOCK),
        metadata.extent(".reqd_workgroup_size"),
        sum(descriptor.get(field, 0) << shift for field, shift in _MODE_FIELDS.items()),
    )
