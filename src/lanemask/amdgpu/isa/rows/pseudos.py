"""Opcodes that only MIR has."""

# ruff: noqa: E501

from typing import Final

from lanemask.amdgpu.isa.registers import WIDTHS

_INDEXED_MOVES: Final = """\
V_INDIRECT_REG_READ_GPR_IDX_B32_V{0}  +m0 $m0 $exec | vdst:v.1 = vsrc:v.{0} idx:scalar.i32 subreg
V_INDIRECT_REG_WRITE_GPR_IDX_B32_V{0} +m0 $m0 $exec | vdst:v.{0} = vsrc:v.{0}^0 val:any.i32 idx:scalar.i32 subreg
"""

ROWS: Final = {
    "PSEUDO": """\
SI_IF                           diverges +exec +scc $exec | dst:s.mask = vcc:s.mask target:label
SI_ELSE                         diverges +exec +scc $exec | dst:s.mask = src:s.mask target:label
SI_LOOP                         diverges +exec +scc $exec | = saved:s.mask target:label
SI_IF_BREAK                     unique +scc | dst:s.mask = vcc:s.mask src:s.mask
SI_END_CF                       restores load store +exec +scc $exec | = saved:s.mask
SI_WATERFALL_LOOP               diverges $exec | = target:label
SI_BR_UNDEF                     branch effects | = simm16:label
SI_MASKED_UNREACHABLE           meta effects load store | =
SI_RETURN                       return | =
SI_RETURN_TO_EPILOG             return variadic | =
SI_CALL_ISEL                    call variadic | = src0:scalar.i64 callee:unknown
ADJCALLSTACKUP                  effects +scc | = amt0 amt1
ADJCALLSTACKDOWN                effects +scc | = amt0 amt1
ENDPGM_TRAP                     effects | =
SIMULATED_TRAP                  effects | =
ATOMIC_FENCE                    meta effects orders | = ordering scope
WAVE_BARRIER                    meta effects convergent orders | =
SCHED_BARRIER                   meta effects convergent | = mask
IGLP_OPT                        meta effects convergent | = mask
SCHED_GROUP_BARRIER             meta effects convergent | = mask size syncid
SI_KILL_I1_PSEUDO               effects convergent load store +exec +scc $exec | = src:scalar.mask killvalue
SI_KILL_I1_TERMINATOR           terminator effects +exec +scc $exec | = src:scalar.mask killvalue
SI_DEMOTE_I1                    store +exec +scc $exec | = src:scalar.mask killvalue
SI_KILL_F32_COND_IMM_PSEUDO     effects convergent load store +vcc $exec | = src0:any.i32 src1 cond
SI_KILL_F32_COND_IMM_TERMINATOR terminator effects +vcc $exec | = src0:any.i32 src1 cond
SI_EARLY_TERMINATE_SCC0         effects $exec $scc | =
SI_PS_LIVE                      | dst:s.mask =
SI_LIVE_MASK                    load $exec | dst:s.mask =
SI_INIT_EXEC                    effects +exec | = src
SI_INIT_EXEC_FROM_INPUT         effects +exec | = input:scalar.i32 shift
SI_INIT_M0                      effects +m0 | = src:scalar.i32
WQM                             $exec | vdst:register = src0:unknown
SOFT_WQM                        $exec | vdst:register = src0:unknown
STRICT_WWM                      $exec | vdst:register& = src0:unknown
STRICT_WQM                      $exec | vdst:register& = src0:unknown
WWM_COPY                        convergent | dst:register = src:register
ENTER_STRICT_WWM                +exec +scc $exec | sdst:s.mask = src0
ENTER_STRICT_WQM                +exec +scc $exec | sdst:s.mask = src0
EXIT_STRICT_WWM                 | sdst:s.mask = src0:s.mask
EXIT_STRICT_WQM                 | sdst:s.mask = src0:s.mask
SI_SPILL_S32_TO_VGPR            lanes | vdst:v.1 = src0:s.1 src1 vdst_in:v.1^0
SI_RESTORE_S32_FROM_VGPR        lanes | sdst:s.1 = src0:v.1 src1
SI_SPILL_WWM_V32_SAVE           store effects convergent $exec | = vdata:v.1 vaddr soffset:s.1 offset
SI_SPILL_WWM_V32_RESTORE        load effects convergent $exec | vdata:v.1 = vaddr soffset:s.1 offset
SI_SPILL_S                      spill | data:s addr
SI_SPILL_V                      spill | vdata:v vaddr soffset:s.1 offset
SI_SPILL_A                      spill | vdata:a vaddr soffset:s.1 offset
SI_SPILL_AV                     spill | vdata:data vaddr soffset:s.1 offset
""",
    "SCALAR_PSEUDO": """\
SI_PC_ADD_REL_OFFSET            +scc | dst:s.i64 = ptr_lo ptr_hi
S_MOV_B64_IMM_PSEUDO            move | sdst:s.i64 = src0:literal.i64
GET_GROUPSTATICSIZE             | sdst:s.i32 =
S_ADD_U64_PSEUDO                i64=i64,i64 +scc
S_SUB_U64_PSEUDO                i64=i64,i64 +scc
S_MUL_U64_U32_PSEUDO            i64=i64,i64
S_MUL_I64_I32_PSEUDO            i64=i64,i64
S_INVERSE_BALLOT_U32            i32=i32
S_INVERSE_BALLOT_U64            i64=i64
S_UADDO_PSEUDO                  +scc | sdst:s.i32 carry:s.mask = src0:scalar.i32 src1:scalar.i32
S_USUBO_PSEUDO                  +scc | sdst:s.i32 carry:s.mask = src0:scalar.i32 src1:scalar.i32
S_ADD_CO_PSEUDO                 +scc | sdst:s.i32 carry:s.mask = src0:scalar.i32 src1:scalar.i32 src2:s.mask
S_SUB_CO_PSEUDO                 +scc | sdst:s.i32 carry:s.mask = src0:scalar.i32 src1:scalar.i32 src2:s.mask
""",
    "VECTOR_PSEUDO": """\
V_MOV_B64_PSEUDO                move $exec | vdst:v.i64 = src0:any.i64
AV_MOV_B32_IMM_PSEUDO           move $exec | vdst:data.i32 = src0:inline.i32
AV_MOV_B64_IMM_PSEUDO           move $exec | vdst:data.i64 = src0:literal.i64
V_ADD_U64_PSEUDO                +vcc $exec | vdst:v.i64 = src0:any.i64 src1:any.i64
V_SUB_U64_PSEUDO                +vcc $exec | vdst:v.i64 = src0:any.i64 src1:any.i64
V_CNDMASK_B64_PSEUDO            $exec | vdst:v.i64 = src0:any.i64 src1:any.i64 src2:scalar.i64
V_MOV_B64_DPP_PSEUDO            lanes $exec | vdst:v.i64 = old:v.i64^0 src0:v.i64 dpp_ctrl row_mask bank_mask bound_ctrl
V_SET_INACTIVE_B32              convergent $exec | vdst:v.i32 = src0_modifiers src0:any.i32 src1_modifiers src1:any.i32 src2:s.mask
"""
    + "".join([_INDEXED_MOVES.format(width) for width in WIDTHS]),
}
