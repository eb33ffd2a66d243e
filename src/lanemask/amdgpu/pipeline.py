"""The AMDGPU pipeline, from top to bottom."""

from lanemask.amdgpu.allocate.accumulators import MOVE_ACCUMULATORS
from lanemask.amdgpu.allocate.passes import ALLOCATION
from lanemask.amdgpu.emit.relax import BRANCH_RELAXATION
from lanemask.amdgpu.passes.access_halves import ACCESS_HALVES
from lanemask.amdgpu.passes.branch_folding import FOLD_BRANCHES
from lanemask.amdgpu.passes.clauses import INSERT_CLAUSES
from lanemask.amdgpu.passes.combine_dpp import COMBINE_DPP
from lanemask.amdgpu.passes.delays import INSERT_DELAYS
from lanemask.amdgpu.passes.fold_literals import FOLD_LITERALS
from lanemask.amdgpu.passes.fold_operands.driver import FOLD_OPERANDS
from lanemask.amdgpu.passes.fuse import FUSE_OPERATIONS
from lanemask.amdgpu.passes.hazards.driver import FIX_HAZARDS
from lanemask.amdgpu.passes.hoist_invariants import MACHINE_LICM
from lanemask.amdgpu.passes.i1_copies import I1_COPIES
from lanemask.amdgpu.passes.indexed_moves import EXPAND_INDEXED_MOVES
from lanemask.amdgpu.passes.inline_assembly import EXPAND_INLINE_ASSEMBLY
from lanemask.amdgpu.passes.kernel_arguments import LOWER_KERNEL_ARGUMENTS
from lanemask.amdgpu.passes.large_results import DEMOTE_RESULTS
from lanemask.amdgpu.passes.late_prepare import LATE_PREPARE
from lanemask.amdgpu.passes.legalize import EXPAND_ATOMICS, LEGALIZE
from lanemask.amdgpu.passes.lower_intrinsics import LOWER_INTRINSICS
from lanemask.amdgpu.passes.memory_model import MEMORY_MODEL
from lanemask.amdgpu.passes.pair_accesses import PAIR_ACCESSES
from lanemask.amdgpu.passes.pair_operations import CREATE_VOPD, PAIR_MOVES
from lanemask.amdgpu.passes.release_vgprs import RELEASE_VGPRS
from lanemask.amdgpu.passes.schedule.driver import MACHINE_SCHEDULER
from lanemask.amdgpu.passes.schedule.reloads import HOIST_RELOADS
from lanemask.amdgpu.passes.select_parts import SELECT_PARTS
from lanemask.amdgpu.passes.serialize_lanes import SERIALIZE_LANES
from lanemask.amdgpu.passes.shrink import SHRINK
from lanemask.amdgpu.passes.stack_to_lds import STACK_TO_LDS
from lanemask.amdgpu.passes.waits import INSERT_WAITS
from lanemask.amdgpu.select.driver import SELECT
from lanemask.core.passes import Pass
from lanemask.ir.passes.combine.driver import COMBINE
from lanemask.ir.passes.expand_constants import EXPAND_CONSTANTS
from lanemask.ir.passes.expand_memory import EXPAND_MEMORY
from lanemask.ir.passes.expand_variadics import EXPAND_VARIADICS
from lanemask.ir.passes.fix_irreducible import FIX_IRREDUCIBLE
from lanemask.ir.passes.hoist_invariants import HOIST_INVARIANTS
from lanemask.ir.passes.infer_address_spaces import INFER_ADDRESS_SPACES
from lanemask.ir.passes.inline import INLINE
from lanemask.ir.passes.lower_switch import LOWER_SWITCH
from lanemask.ir.passes.merge_accesses import MERGE_ACCESSES
from lanemask.ir.passes.promote_allocas import PROMOTE_ALLOCAS
from lanemask.ir.passes.reduce_strength import REDUCE_STRENGTH
from lanemask.ir.passes.remove_unreachable import REMOVE_UNREACHABLE
from lanemask.ir.passes.share_allocas import SHARE_ALLOCAS
from lanemask.ir.passes.simplify_cfg import SIMPLIFY_CFG
from lanemask.ir.passes.structurize.driver import STRUCTURIZE
from lanemask.ir.passes.unroll import UNROLL
from lanemask.mir.passes.cse import MACHINE_CSE
from lanemask.mir.passes.dead_code import DEAD_INSTRUCTION_ELIMINATION
from lanemask.mir.passes.sink import MACHINE_SINK
from lanemask.mir.passes.tail_duplication import TAIL_DUPLICATION


def pipeline() -> list[Pass]:
    return [
        REMOVE_UNREACHABLE,
        EXPAND_CONSTANTS,
        EXPAND_VARIADICS,
        INLINE,
        DEMOTE_RESULTS,
        PROMOTE_ALLOCAS,
        UNROLL,
        SHARE_ALLOCAS,
        LOWER_INTRINSICS,
        LOWER_KERNEL_ARGUMENTS,
        INFER_ADDRESS_SPACES,
        STACK_TO_LDS,
        EXPAND_MEMORY,
        EXPAND_ATOMICS,
        LOWER_SWITCH,
        LATE_PREPARE,
        LEGALIZE,
        SIMPLIFY_CFG,
        COMBINE,
        HOIST_INVARIANTS,
        MERGE_ACCESSES,
        REDUCE_STRENGTH,
        SERIALIZE_LANES,
        FIX_IRREDUCIBLE,
        STRUCTURIZE,
        SELECT,
        I1_COPIES,
        TAIL_DUPLICATION,
        MACHINE_CSE,
        MACHINE_SINK,
        FOLD_OPERANDS,
        FUSE_OPERATIONS,
        SELECT_PARTS,
        ACCESS_HALVES,
        COMBINE_DPP,
        DEAD_INSTRUCTION_ELIMINATION,
        FOLD_LITERALS,
        MACHINE_LICM,
        PAIR_ACCESSES,
        MOVE_ACCUMULATORS,
        MACHINE_SCHEDULER,
        *ALLOCATION,
        SHRINK,
        HOIST_RELOADS,
        CREATE_VOPD,
        PAIR_MOVES,
        MEMORY_MODEL,
        FOLD_BRANCHES,
        EXPAND_INDEXED_MOVES,
        EXPAND_INLINE_ASSEMBLY,
        RELEASE_VGPRS,
        INSERT_WAITS,
        INSERT_CLAUSES,
        FIX_HAZARDS,
        INSERT_DELAYS,
        BRANCH_RELAXATION,
    ]
