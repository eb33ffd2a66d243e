"""The NVPTX pipeline, from top to bottom. PTX needs no structurizer and no register allocator: ptxas has its own."""

from lanemask.core.passes import Pass
from lanemask.ir.passes.combine.driver import COMBINE
from lanemask.ir.passes.expand_constants import EXPAND_CONSTANTS
from lanemask.ir.passes.expand_memory import EXPAND_MEMORY
from lanemask.ir.passes.expand_variadics import EXPAND_VARIADICS
from lanemask.ir.passes.infer_address_spaces import INFER_ADDRESS_SPACES
from lanemask.ir.passes.inline import INLINE
from lanemask.ir.passes.lower_switch import LOWER_SWITCH
from lanemask.ir.passes.merge_accesses import MERGE_ACCESSES
from lanemask.ir.passes.promote_allocas import PROMOTE_ALLOCAS
from lanemask.ir.passes.remove_unreachable import REMOVE_UNREACHABLE
from lanemask.ir.passes.share_allocas import SHARE_ALLOCAS
from lanemask.ir.passes.simplify_cfg import SIMPLIFY_CFG
from lanemask.ir.passes.thread_jumps import THREAD_JUMPS
from lanemask.ir.passes.unroll import UNROLL
from lanemask.mir.passes.cse import MACHINE_CSE
from lanemask.mir.passes.dead_code import DEAD_INSTRUCTION_ELIMINATION
from lanemask.mir.passes.sink import MACHINE_SINK
from lanemask.mir.passes.tail_duplication import TAIL_DUPLICATION
from lanemask.nvptx.passes.annotations import ANNOTATIONS
from lanemask.nvptx.passes.frame import LAY_OUT_FRAME
from lanemask.nvptx.passes.invariant_loads import TAG_INVARIANT_LOADS
from lanemask.nvptx.passes.legalize import EXPAND_ATOMICS, LEGALIZE
from lanemask.nvptx.passes.lower_arguments import LOWER_ARGUMENTS
from lanemask.nvptx.passes.phi_elimination import PHI_ELIMINATION
from lanemask.nvptx.passes.proxy_erasure import PROXY_ERASURE
from lanemask.nvptx.passes.reflect import REFLECT
from lanemask.nvptx.passes.upgrade_intrinsics import UPGRADE_INTRINSICS
from lanemask.nvptx.select.function import SELECT


def pipeline() -> list[Pass]:
    return [
        ANNOTATIONS,
        UPGRADE_INTRINSICS,
        REFLECT,
        REMOVE_UNREACHABLE,
        EXPAND_CONSTANTS,
        EXPAND_VARIADICS,
        INLINE,
        PROMOTE_ALLOCAS,
        UNROLL,
        SHARE_ALLOCAS,
        LOWER_ARGUMENTS,
        INFER_ADDRESS_SPACES,
        EXPAND_MEMORY,
        EXPAND_ATOMICS,
        LOWER_SWITCH,
        LEGALIZE,
        SIMPLIFY_CFG,
        COMBINE,
        THREAD_JUMPS,
        MERGE_ACCESSES,
        TAG_INVARIANT_LOADS,
        SELECT,
        DEAD_INSTRUCTION_ELIMINATION,
        TAIL_DUPLICATION,
        MACHINE_CSE,
        MACHINE_SINK,
        PROXY_ERASURE,
        LAY_OUT_FRAME,
        PHI_ELIMINATION,
    ]
