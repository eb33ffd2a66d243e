"""tinygrad's AMD LLVM renderer, with lanemask as its compiler."""

from functools import cache
from typing import Any, Final

from tinygrad.codegen.opt import tc
from tinygrad.helpers import Target
from tinygrad.renderer import Renderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer, base_rewrite, render_wmma_amd
from tinygrad.uop.ops import Ops, PatternMatcher, UOp, UPat

from lanemask.amdgpu.isa.processors import PROCESSORS
from lanemask.tinygrad.compiler import LanemaskCompiler

# By generation: tinygrad's tensor cores, and its rules that give their operands the types of LLVM's intrinsics.
# It picks them by the names of a few processors, and so would give gfx1030 some, and gfx1101 the wrong types.
_TENSOR_CORES: Final = {
    9: (tc.amd_cdna3, tc.pm_validate_wmma_cdna),
    10: ([], PatternMatcher([])),
    11: (tc.amd_rdna3, tc.pm_validate_wmma_rdna3),
    12: (tc.amd_rdna4, tc.pm_validate_wmma_rdna4),
}


def _render_vector_access(ctx: dict[UOp, str], access: UOp) -> str | None:
    """A view of a buffer can start at any element, so a vector in it is no better aligned than that."""
    address = access.src[0]
    if address.buf_uop.op is not Ops.PARAM or address.max_numel() == 1:
        return None
    lines = base_rewrite.rewrite(access, ctx=ctx).split("\n")  # a gated load has several
    suffix = f", align {address.dtype.itemsize}"
    return "\n".join(line + suffix * (" load " in line or " store " in line) for line in lines)


class LanemaskRenderer(AMDLLVMRenderer):
    """tinygrad's worker processes make one anew from its class and target, so it holds no other state."""

    string_rewrite = (
        PatternMatcher([(UPat((Ops.LOAD, Ops.STORE), name="access"), _render_vector_access)])
        + AMDLLVMRenderer.string_rewrite
    )

    def __init__(self, target: Target) -> None:
        Renderer.__init__(self, target)  # the constructor in between would load libLLVM
        self.compiler = LanemaskCompiler(target.arch)
        self.suffix = f"lanemask_{target.arch}"  # keeps the results of BEAM searches apart from LLVM's
        generation = PROCESSORS[target.arch].generation
        cores, operand_rules = _TENSOR_CORES[generation]
        self.tensor_cores = [core for core in cores if core.dtype_in in self.supported_dtypes()]
        self.is_cdna = generation == 9
        self.extra_matcher = AMDLLVMRenderer.extra_matcher + operand_rules

        def render_product(ctx: dict[UOp, str], product: UOp, generation: int = generation) -> Any:
            """A rule may not be a closure."""
            return render_wmma_amd(ctx, product, cdna=generation == 9, rdna4=generation == 12)

        self.string_rewrite += PatternMatcher([(UPat(Ops.WMMA, name="product"), render_product)])

    def _render_fn(self, *parts: Any) -> str:
        """Without the promise that every buffer is aligned to 32 bytes, which views break."""
        return str(super()._render_fn(*parts)).replace(" noalias align 32 ", " noalias ")


@cache
def renderer_for(device: str, processor: str) -> LanemaskRenderer:
    """`device` may have an index, as in AMD:1."""
    return LanemaskRenderer(Target(device.partition(":")[0], "LANEMASK", processor))
