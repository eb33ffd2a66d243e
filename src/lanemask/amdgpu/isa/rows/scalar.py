"""Scalar arithmetic, branches and waits."""

# ruff: noqa: E501

from typing import Final

ROWS: Final = {
    "SOP1": """\
S_MOV_B32                    i32=i32                 000 003 000 000  move also=_term,_sideeffects
S_MOV_B64                    i64=i64                 001 004 001 001  move also=_term
S_CMOV_B32                   i32=i32                 002 005 002 002  $scc
S_CMOV_B64                   i64=i64                 003 006 003 003  $scc
S_NOT_B32                    i32=i32                 004 007 01e 01e  +scc
S_WQM_B32                    i32=i32                 006 009 01c 01c  +scc
S_QUADMASK_B32               i32=i32                 028 02c 01a 01a  +scc
S_ABS_I32                    i32=i32                 030 034 015 015  +scc
S_BCNT0_I32_B32              i32=i32                 00a 00d 016 016  +scc
S_BCNT1_I32_B32              i32=i32                 00c 00f 018 018  +scc
S_NOT_B64                    i64=i64                 005 008 01f 01f  +scc
S_WQM_B64                    i64=i64                 007 00a 01d 01d  +scc
S_QUADMASK_B64               i64=i64                 029 02d 01b 01b  +scc
S_BCNT0_I32_B64              i32=i64                 00b 00e 017 017  +scc
S_BCNT1_I32_B64              i32=i64                 00d 010 019 019  +scc
S_BREV_B32                   i32=i32                 008 00b 004 004
S_FF0_I32_B32                i32=i32                 00e 011   -   -
S_FF1_I32_B32                i32=i32                 010 013 008 008  gfx11=s_ctz_i32_b32
S_FLBIT_I32_B32              i32=i32                 012 015 00a 00a  gfx11=s_clz_i32_u32
S_FLBIT_I32                  i32=i32                 014 017 00c 00c  gfx11=s_cls_i32
S_SEXT_I32_I8                i32=i32                 016 019 00e 00e
S_SEXT_I32_I16               i32=i32                 017 01a 00f 00f
S_BREV_B64                   i64=i64                 009 00c 005 005
S_FF0_I32_B64                i32=i64                 00f 012   -   -
S_FF1_I32_B64                i32=i64                 011 014 009 009  gfx11=s_ctz_i32_b64
S_FLBIT_I32_B64              i32=i64                 013 016 00b 00b  gfx11=s_clz_i32_u64
S_FLBIT_I32_I64              i32=i64                 015 018 00d 00d  gfx11=s_cls_i32_i64
S_BITREPLICATE_B64_B32       i64=i32                 037 03b 014 014
S_BITSET0_B32                                        018 01b 010 010  | sdst:s.i32 = src0:scalar.i32 sdst_in:s.i32^0
S_BITSET1_B32                                        01a 01d 012 012  | sdst:s.i32 = src0:scalar.i32 sdst_in:s.i32^0
S_BITSET0_B64                                        019 01c 011 011  | sdst:s.i64 = src0:scalar.i32 sdst_in:s.i64^0
S_BITSET1_B64                                        01b 01e 013 013  | sdst:s.i64 = src0:scalar.i32 sdst_in:s.i64^0
S_AND_SAVEEXEC_B32           i32=i32                   - 03c 020 020  effects +exec +scc $exec also=_term
S_OR_SAVEEXEC_B32            i32=i32                   - 03d 022 022  effects +exec +scc $exec
S_XOR_SAVEEXEC_B32           i32=i32                   - 03e 024 024  effects +exec +scc $exec
S_ANDN2_SAVEEXEC_B32         i32=i32                   - 03f 030 030  effects +exec +scc $exec gfx11=s_and_not1_saveexec_b32
S_ORN2_SAVEEXEC_B32          i32=i32                   - 040 032 032  effects +exec +scc $exec gfx11=s_or_not1_saveexec_b32
S_NAND_SAVEEXEC_B32          i32=i32                   - 041 026 026  effects +exec +scc $exec
S_NOR_SAVEEXEC_B32           i32=i32                   - 042 028 028  effects +exec +scc $exec
S_XNOR_SAVEEXEC_B32          i32=i32                   - 043 02a 02a  effects +exec +scc $exec
S_ANDN1_SAVEEXEC_B32         i32=i32                   - 044 02c 02c  effects +exec +scc $exec gfx11=s_and_not0_saveexec_b32
S_ORN1_SAVEEXEC_B32          i32=i32                   - 045 02e 02e  effects +exec +scc $exec gfx11=s_or_not0_saveexec_b32
S_ANDN1_WREXEC_B32           i32=i32                   - 046 034 034  effects +exec +scc $exec gfx11=s_and_not0_wrexec_b32
S_ANDN2_WREXEC_B32           i32=i32                   - 047 036 036  effects +exec +scc $exec gfx11=s_and_not1_wrexec_b32
S_AND_SAVEEXEC_B64           i64=i64                 020 024 021 021  effects +exec +scc $exec also=_term
S_OR_SAVEEXEC_B64            i64=i64                 021 025 023 023  effects +exec +scc $exec
S_XOR_SAVEEXEC_B64           i64=i64                 022 026 025 025  effects +exec +scc $exec
S_ANDN2_SAVEEXEC_B64         i64=i64                 023 027 031 031  effects +exec +scc $exec gfx11=s_and_not1_saveexec_b64
S_ORN2_SAVEEXEC_B64          i64=i64                 024 028 033 033  effects +exec +scc $exec gfx11=s_or_not1_saveexec_b64
S_NAND_SAVEEXEC_B64          i64=i64                 025 029 027 027  effects +exec +scc $exec
S_NOR_SAVEEXEC_B64           i64=i64                 026 02a 029 029  effects +exec +scc $exec
S_XNOR_SAVEEXEC_B64          i64=i64                 027 02b 02b 02b  effects +exec +scc $exec
S_ANDN1_SAVEEXEC_B64         i64=i64                 033 037 02d 02d  effects +exec +scc $exec gfx11=s_and_not0_saveexec_b64
S_ORN1_SAVEEXEC_B64          i64=i64                 034 038 02f 02f  effects +exec +scc $exec gfx11=s_or_not0_saveexec_b64
S_ANDN1_WREXEC_B64           i64=i64                 035 039 035 035  effects +exec +scc $exec gfx11=s_and_not0_wrexec_b64
S_ANDN2_WREXEC_B64           i64=i64                 036 03a 037 037  effects +exec +scc $exec gfx11=s_and_not1_wrexec_b64
S_MOVRELS_B32                                        02a 02e 040 040  $m0 | sdst:s.i32 = src0:s.i32
S_MOVRELD_B32                                        02c 030 042 042  $m0 effects | = sdst:s.i32 src0:scalar.i32
S_MOVRELS_B64                                        02b 02f 041 041  $m0 | sdst:s.i64 = src0:s.i64
S_MOVRELD_B64                                        02d 031 043 043  $m0 effects | = sdst:s.i64 src0:scalar.i64
S_MOVRELSD_2_B32             i32=i32                   - 049 044 044  $m0 effects
S_GETPC_B64                  i64=                    01c 01f 047 047  also=_pseudo
S_SETPC_B64                                          01d 020 048 048  jump also=_return | = src0:s.i64
S_SWAPPC_B64                 i64=i64                 01e 021 049 049  call
S_RFE_B64                                            01f 022 04a 04a  effects | = src0:s.i64
SI_CALL                                              01e 021 049 049  call effects gfx9=s_swappc_b64 | sdst:s.i64 = src0:scalar.i64 callee:unknown
SI_TCRETURN                                          01d 020 048 048  call return gfx9=s_setpc_b64 | = src0:s.i64 callee:unknown fpdiff
SI_TCRETURN_GFX                                      01d 020 048 048  call return gfx9=s_setpc_b64 | = src0:s.i64 callee:unknown fpdiff
S_CEIL_F32                   i32=i32                   -   - 060 060  $mode needs=salu-float
S_FLOOR_F32                  i32=i32                   -   - 061 061  $mode needs=salu-float
S_TRUNC_F32                  i32=i32                   -   - 062 062  $mode needs=salu-float
S_RNDNE_F32                  i32=i32                   -   - 063 063  $mode needs=salu-float
S_CVT_F32_I32                i32=i32                   -   - 064 064  $mode needs=salu-float
S_CVT_F32_U32                i32=i32                   -   - 065 065  $mode needs=salu-float
S_CVT_I32_F32                i32=i32                   -   - 066 066  $mode needs=salu-float
S_CVT_U32_F32                i32=i32                   -   - 067 067  $mode needs=salu-float
S_CVT_F16_F32                i32=i32                   -   - 068 068  $mode needs=salu-float
S_CVT_F32_F16                i32=i32                   -   - 069 069  $mode needs=salu-float
S_CVT_HI_F32_F16             i32=i32                   -   - 06a 06a  $mode needs=salu-float
S_CEIL_F16                   i32=i32                   -   - 06b 06b  $mode needs=salu-float
S_FLOOR_F16                  i32=i32                   -   - 06c 06c  $mode needs=salu-float
S_TRUNC_F16                  i32=i32                   -   - 06d 06d  $mode needs=salu-float
S_RNDNE_F16                  i32=i32                   -   - 06e 06e  $mode needs=salu-float
S_SENDMSG_RTN_B32                                      -   - 04c 04c  effects message | sdst:s.i32 = simm16
S_SENDMSG_RTN_B64                                      -   - 04d 04d  effects message | sdst:s.i64 = simm16
S_BARRIER_SIGNAL_M0                                    -   -   - 04e  effects convergent $m0 gfx12=s_barrier_signal | =
S_BARRIER_SIGNAL_IMM                                   -   -   - 04e  effects convergent orders gfx12=s_barrier_signal | = src0:lane.i32
S_BARRIER_SIGNAL_ISFIRST_M0                            -   -   - 04f  effects convergent +scc $m0 $scc gfx12=s_barrier_signal_isfirst | =
S_BARRIER_SIGNAL_ISFIRST_IMM                           -   -   - 04f  effects convergent +scc $scc gfx12=s_barrier_signal_isfirst | = src0:lane.i32
S_GET_BARRIER_STATE_M0                                 -   -   - 050  effects convergent message $m0 gfx12=s_get_barrier_state | sdst:s.i32 =
S_GET_BARRIER_STATE_IMM                                -   -   - 050  effects convergent message gfx12=s_get_barrier_state | sdst:s.i32 = src0:lane.i32
S_SLEEP_VAR                  =i32                      -   -   - 058  effects
S_SET_GPR_IDX_IDX            =i32                    032   -   -   -  +m0 +mode $m0 $mode
""",
    "SOP2": """\
S_ADD_U32                    i32=i32,i32             000 000 000 000  +scc commutes gfx12=s_add_co_u32
S_ADD_I32                    i32=i32,i32             002 002 002 002  +scc commutes gfx12=s_add_co_i32
S_MIN_I32                    i32=i32,i32             006 006 012 012  +scc commutes
S_MIN_U32                    i32=i32,i32             007 007 013 013  +scc commutes
S_MAX_I32                    i32=i32,i32             008 008 014 014  +scc commutes
S_MAX_U32                    i32=i32,i32             009 009 015 015  +scc commutes
S_ABSDIFF_I32                i32=i32,i32             02a 02c 006 006  +scc commutes
S_SUB_U32                    i32=i32,i32             001 001 001 001  +scc gfx12=s_sub_co_u32
S_SUB_I32                    i32=i32,i32             003 003 003 003  +scc gfx12=s_sub_co_i32
S_ADDC_U32                   i32=i32,i32             004 004 004 004  +scc $scc commutes gfx12=s_add_co_ci_u32
S_SUBB_U32                   i32=i32,i32             005 005 005 005  +scc $scc gfx12=s_sub_co_ci_u32
S_MUL_I32                    i32=i32,i32             024 026 02c 02c  commutes
S_MUL_HI_U32                 i32=i32,i32             02c 035 02d 02d  commutes needs=gfx9-insts
S_MUL_HI_I32                 i32=i32,i32             02d 036 02e 02e  commutes needs=gfx9-insts
S_CSELECT_B32                i32=i32,i32             00a 00a 030 030  $scc
S_AND_B32                    i32=i32,i32             00c 00e 016 016  +scc commutes also=_term
S_OR_B32                     i32=i32,i32             00e 010 018 018  +scc commutes also=_term
S_XOR_B32                    i32=i32,i32             010 012 01a 01a  +scc commutes also=_term
S_NAND_B32                   i32=i32,i32             016 018 01c 01c  +scc commutes
S_NOR_B32                    i32=i32,i32             018 01a 01e 01e  +scc commutes
S_XNOR_B32                   i32=i32,i32             01a 01c 020 020  +scc commutes
S_ANDN2_B32                  i32=i32,i32             012 014 022 022  +scc also=_term gfx11=s_and_not1_b32
S_ORN2_B32                   i32=i32,i32             014 016 024 024  +scc gfx11=s_or_not1_b32
S_LSHL_B32                   i32=i32,i32             01c 01e 008 008  +scc
S_LSHR_B32                   i32=i32,i32             01e 020 00a 00a  +scc
S_ASHR_I32                   i32=i32,i32             020 022 00c 00c  +scc
S_BFE_U32                    i32=i32,i32             025 027 026 026  +scc
S_BFE_I32                    i32=i32,i32             026 028 027 027  +scc
S_BFM_B32                    i32=i32,i32             022 024 02a 02a
S_CSELECT_B64                i64=i64,i64             00b 00b 031 031  $scc
S_AND_B64                    i64=i64,i64             00d 00f 017 017  +scc commutes also=_term
S_OR_B64                     i64=i64,i64             00f 011 019 019  +scc commutes also=_term
S_XOR_B64                    i64=i64,i64             011 013 01b 01b  +scc commutes also=_term
S_NAND_B64                   i64=i64,i64             017 019 01d 01d  +scc commutes
S_NOR_B64                    i64=i64,i64             019 01b 01f 01f  +scc commutes
S_XNOR_B64                   i64=i64,i64             01b 01d 021 021  +scc commutes
S_ANDN2_B64                  i64=i64,i64             013 015 023 023  +scc also=_term gfx11=s_and_not1_b64
S_ORN2_B64                   i64=i64,i64             015 017 025 025  +scc gfx11=s_or_not1_b64
S_LSHL_B64                   i64=i64,i32             01d 01f 009 009  +scc
S_LSHR_B64                   i64=i64,i32             01f 021 00b 00b  +scc
S_ASHR_I64                   i64=i64,i32             021 023 00d 00d  +scc
S_BFE_U64                    i64=i64,i32             027 029 028 028  +scc
S_BFE_I64                    i64=i64,i32             028 02a 029 029  +scc
S_BFM_B64                    i64=i32,i32             023 025 02b 02b
S_LSHL1_ADD_U32              i32=i32,i32             02e 02e 00e 00e  +scc needs=gfx9-insts
S_LSHL2_ADD_U32              i32=i32,i32             02f 02f 00f 00f  +scc needs=gfx9-insts
S_LSHL3_ADD_U32              i32=i32,i32             030 030 010 010  +scc needs=gfx9-insts
S_LSHL4_ADD_U32              i32=i32,i32             031 031 011 011  +scc needs=gfx9-insts
S_PACK_LL_B32_B16            i32=i32,i32             032 032 032 032  needs=gfx9-insts
S_PACK_LH_B32_B16            i32=i32,i32             033 033 033 033  needs=gfx9-insts
S_PACK_HH_B32_B16            i32=i32,i32             034 034 034 034  needs=gfx9-insts
S_PACK_HL_B32_B16            i32=i32,i32               -   - 035 035  needs=gfx9-insts
S_ADD_F32                    f32=f32,f32               -   - 040 040  $mode commutes needs=salu-float
S_MUL_F32                    f32=f32,f32               -   - 044 044  $mode commutes needs=salu-float
S_MIN_F32                    f32=f32,f32               -   - 042 042  $mode commutes needs=salu-float gfx12=s_min_num_f32
S_MAX_F32                    f32=f32,f32               -   - 043 043  $mode commutes needs=salu-float gfx12=s_max_num_f32
S_SUB_F32                    f32=f32,f32               -   - 041 041  $mode needs=salu-float
S_FMAC_F32                                             -   - 047 047  $mode commutes needs=salu-float | sdst:s.f32 = src0:scalar.f32 src1:scalar.f32 src2:s.f32^0
S_ADD_F16                    f16=f16,f16               -   - 049 049  $mode commutes needs=salu-float
S_MUL_F16                    f16=f16,f16               -   - 04d 04d  $mode commutes needs=salu-float
S_MIN_F16                    f16=f16,f16               -   - 04b 04b  $mode commutes needs=salu-float gfx12=s_min_num_f16
S_MAX_F16                    f16=f16,f16               -   - 04c 04c  $mode commutes needs=salu-float gfx12=s_max_num_f16
S_SUB_F16                    f16=f16,f16               -   - 04a 04a  $mode needs=salu-float
S_FMAC_F16                                             -   - 04e 04e  $mode commutes needs=salu-float | sdst:s.f16 = src0:scalar.f16 src1:scalar.f16 src2:s.f16^0
S_FMAAK_F32                                            -   - 045 045  $mode commutes needs=salu-float | sdst:s.f32 = src0:scalar.f32 src1:scalar.f32 imm:literal.f32
S_FMAMK_F32                                            -   - 046 046  $mode needs=salu-float | sdst:s.f32 = src0:scalar.f32 imm:literal.f32 src1:scalar.f32
S_ADD_U64                    i64=i64,i64               -   -   - 053  commutes gfx12=s_add_nc_u64
S_MUL_U64                    i64=i64,i64               -   -   - 055  commutes
S_SUB_U64                    i64=i64,i64               -   -   - 054  gfx12=s_sub_nc_u64
S_MINIMUM_F32                f32=f32,f32               -   -   - 04f  commutes needs=salu-float
S_MAXIMUM_F32                f32=f32,f32               -   -   - 050  commutes needs=salu-float
S_MINIMUM_F16                f16=f16,f16               -   -   - 051  commutes needs=salu-float
S_MAXIMUM_F16                f16=f16,f16               -   -   - 052  commutes needs=salu-float
S_CVT_PK_RTZ_F16_F32         v2f16=f32,f32             -   - 048 048  $mode needs=salu-float
""",
    "SOPC": """\
S_CMP_EQ_I32                 =i32,i32                000 000 000 000  +scc commutes
S_CMP_LG_I32                 =i32,i32                001 001 001 001  +scc commutes
S_CMP_GT_I32                 =i32,i32                002 002 002 002  +scc swapped=S_CMP_LT_I32
S_CMP_GE_I32                 =i32,i32                003 003 003 003  +scc swapped=S_CMP_LE_I32
S_CMP_LT_I32                 =i32,i32                004 004 004 004  +scc swapped=S_CMP_GT_I32
S_CMP_LE_I32                 =i32,i32                005 005 005 005  +scc swapped=S_CMP_GE_I32
S_CMP_EQ_U32                 =i32,i32                006 006 006 006  +scc commutes
S_CMP_LG_U32                 =i32,i32                007 007 007 007  +scc commutes
S_CMP_GT_U32                 =i32,i32                008 008 008 008  +scc swapped=S_CMP_LT_U32
S_CMP_GE_U32                 =i32,i32                009 009 009 009  +scc swapped=S_CMP_LE_U32
S_CMP_LT_U32                 =i32,i32                00a 00a 00a 00a  +scc swapped=S_CMP_GT_U32
S_CMP_LE_U32                 =i32,i32                00b 00b 00b 00b  +scc swapped=S_CMP_GE_U32
S_CMP_EQ_U64                 =i64,i64                012 012 010 010  +scc commutes
S_CMP_LG_U64                 =i64,i64                013 013 011 011  +scc commutes
S_BITCMP0_B32                =i32,i32                00c 00c 00c 00c  +scc
S_BITCMP1_B32                =i32,i32                00d 00d 00d 00d  +scc
S_BITCMP0_B64                =i64,i32                00e 00e 00e 00e  +scc
S_BITCMP1_B64                =i64,i32                00f 00f 00f 00f  +scc
S_CMP_LT_F32                 =f32,f32                  -   - 041 041  +scc $mode swapped=S_CMP_GT_F32 needs=salu-float
S_CMP_EQ_F32                 =f32,f32                  -   - 042 042  +scc $mode commutes needs=salu-float
S_CMP_LE_F32                 =f32,f32                  -   - 043 043  +scc $mode swapped=S_CMP_GE_F32 needs=salu-float
S_CMP_GT_F32                 =f32,f32                  -   - 044 044  +scc $mode swapped=S_CMP_LT_F32 needs=salu-float
S_CMP_LG_F32                 =f32,f32                  -   - 045 045  +scc $mode commutes needs=salu-float
S_CMP_GE_F32                 =f32,f32                  -   - 046 046  +scc $mode swapped=S_CMP_LE_F32 needs=salu-float
S_CMP_O_F32                  =f32,f32                  -   - 047 047  +scc $mode commutes needs=salu-float
S_CMP_U_F32                  =f32,f32                  -   - 048 048  +scc $mode commutes needs=salu-float
S_CMP_NGE_F32                =f32,f32                  -   - 049 049  +scc $mode swapped=S_CMP_NLE_F32 needs=salu-float
S_CMP_NLG_F32                =f32,f32                  -   - 04a 04a  +scc $mode commutes needs=salu-float
S_CMP_NGT_F32                =f32,f32                  -   - 04b 04b  +scc $mode swapped=S_CMP_NLT_F32 needs=salu-float
S_CMP_NLE_F32                =f32,f32                  -   - 04c 04c  +scc $mode swapped=S_CMP_NGE_F32 needs=salu-float
S_CMP_NEQ_F32                =f32,f32                  -   - 04d 04d  +scc $mode commutes needs=salu-float
S_CMP_NLT_F32                =f32,f32                  -   - 04e 04e  +scc $mode swapped=S_CMP_NGT_F32 needs=salu-float
S_CMP_LT_F16                 =i16,i16                  -   - 051 051  +scc $mode swapped=S_CMP_GT_F16 needs=salu-float
S_CMP_EQ_F16                 =i16,i16                  -   - 052 052  +scc $mode commutes needs=salu-float
S_CMP_LE_F16                 =i16,i16                  -   - 053 053  +scc $mode swapped=S_CMP_GE_F16 needs=salu-float
S_CMP_GT_F16                 =i16,i16                  -   - 054 054  +scc $mode swapped=S_CMP_LT_F16 needs=salu-float
S_CMP_LG_F16                 =i16,i16                  -   - 055 055  +scc $mode commutes needs=salu-float
S_CMP_GE_F16                 =i16,i16                  -   - 056 056  +scc $mode swapped=S_CMP_LE_F16 needs=salu-float
S_CMP_O_F16                  =i16,i16                  -   - 057 057  +scc $mode commutes needs=salu-float
S_CMP_U_F16                  =i16,i16                  -   - 058 058  +scc $mode commutes needs=salu-float
S_CMP_NGE_F16                =i16,i16                  -   - 059 059  +scc $mode swapped=S_CMP_NLE_F16 needs=salu-float
S_CMP_NLG_F16                =i16,i16                  -   - 05a 05a  +scc $mode commutes needs=salu-float
S_CMP_NGT_F16                =i16,i16                  -   - 05b 05b  +scc $mode swapped=S_CMP_NLT_F16 needs=salu-float
S_CMP_NLE_F16                =i16,i16                  -   - 05c 05c  +scc $mode swapped=S_CMP_NGE_F16 needs=salu-float
S_CMP_NEQ_F16                =i16,i16                  -   - 05d 05d  +scc $mode commutes needs=salu-float
S_CMP_NLT_F16                =i16,i16                  -   - 05e 05e  +scc $mode swapped=S_CMP_NGT_F16 needs=salu-float
S_SET_GPR_IDX_ON                                     011   -   -   -  effects +m0 +mode $m0 $mode | = src0:scalar.i32 simm16
""",
    "SOPK": """\
S_MOVK_I32                                           000 000 000 000  move signed | sdst:s.i32 = simm16
S_CMOVK_I32                                          001 002 002 002  $scc signed | sdst:s.i32 = simm16
S_CMPK_EQ_I32                =i32                    002 003 003   -  +scc compares signed
S_CMPK_LG_I32                =i32                    003 004 004   -  +scc compares signed
S_CMPK_GT_I32                =i32                    004 005 005   -  +scc compares signed
S_CMPK_GE_I32                =i32                    005 006 006   -  +scc compares signed
S_CMPK_LT_I32                =i32                    006 007 007   -  +scc compares signed
S_CMPK_LE_I32                =i32                    007 008 008   -  +scc compares signed
S_CMPK_EQ_U32                =i32                    008 009 009   -  +scc compares
S_CMPK_LG_U32                =i32                    009 00a 00a   -  +scc compares
S_CMPK_GT_U32                =i32                    00a 00b 00b   -  +scc compares
S_CMPK_GE_U32                =i32                    00b 00c 00c   -  +scc compares
S_CMPK_LT_U32                =i32                    00c 00d 00d   -  +scc compares
S_CMPK_LE_U32                =i32                    00d 00e 00e   -  +scc compares
S_ADDK_I32                                           00e 00f 00f 00f  +scc signed gfx12=s_addk_co_i32 | sdst:s.i32 = src0:s.i32^0 simm16
S_MULK_I32                                           00f 010 010 010  signed | sdst:s.i32 = src0:s.i32^0 simm16
S_GETREG_B32                                         011 012 011 011  effects $mode | sdst:s.i32 = simm16
S_SETREG_B32                 =i32                    012 013 012 012  effects +mode $mode also=_mode
S_SETREG_IMM32_B32                                   014 015 013 013  effects +mode $mode also=_mode | = imm:literal.i32 simm16
S_CALL_B64                                           015 016 014 014  call | sdst:s.i64 = simm16:label
S_VERSION                                              - 001 001 001  effects | = simm16
S_WAITCNT_VSCNT              =i32                      - 017 018   -  effects load store also=_soft
S_WAITCNT_VMCNT              =i32                      - 018 019   -  effects load store
S_WAITCNT_EXPCNT             =i32                      - 019 01a   -  effects load store
S_WAITCNT_LGKMCNT            =i32                      - 01a 01b   -  effects load store
S_SUBVECTOR_LOOP_BEGIN                                 - 01b 016   -  branch +exec $exec | = simm16:label sdst:s.i32
S_SUBVECTOR_LOOP_END                                   - 01c 017   -  branch +exec $exec | = simm16:label sdst:s.i32
""",
    "SOPP": """\
S_ENDPGM                     =i16                    001 001 030 030  return effects
S_ENDPGM_SAVED               =                       01b 01b 031 031  return
S_CODE_END                   =                         - 01f 01f 01f  return
S_BRANCH                     =label                  002 002 020 020  jump
S_CBRANCH_SCC0               =label                  004 004 021 021  branch $scc
S_CBRANCH_SCC1               =label                  005 005 022 022  branch $scc
S_CBRANCH_VCCZ               =label                  006 006 023 023  branch $vcc
S_CBRANCH_VCCNZ              =label                  007 007 024 024  branch $vcc
S_CBRANCH_EXECZ              =label                  008 008 025 025  branch $exec
S_CBRANCH_EXECNZ             =label                  009 009 026 026  branch $exec
S_CBRANCH_CDBGSYS            =label                  017 017 027   -  branch
S_CBRANCH_CDBGUSER           =label                  018 018 028   -  branch
S_CBRANCH_CDBGSYS_OR_USER    =label                  019 019 029   -  branch
S_CBRANCH_CDBGSYS_AND_USER   =label                  01a 01a 02a   -  branch
S_BARRIER                    =                       00a 00a 03d   -  effects convergent orders
S_BARRIER_WAIT               =i16                      -   -   - 014  effects convergent orders
S_WAITCNT                    =i16                    00c 00c 009 009  effects also=_soft
S_NOP                        =i16                    000 000 000 000  effects
S_SLEEP                      =i16                    00e 00e 003 003  effects
S_SETPRIO                    =i16                    00f 00f 035 035  effects
S_SETHALT                    =i16                    00d 00d 002 002  effects
S_SETKILL                    =i16                    00b 00b 001 001  effects
S_TRAP                       =i16                    012 012 010 010  effects
S_INCPERFLEVEL               =i16                    014 014 038 038  effects
S_DECPERFLEVEL               =i16                    015 015 039 039  effects
S_TTRACEDATA_IMM             =i16                      - 028 03b 03b  effects
S_CLAUSE                     =i16                      - 021 005 005  effects
S_INST_PREFETCH              =i16                      - 020 004   -  effects gfx11=s_set_inst_prefetch_distance
S_DELAY_ALU                  =i16                      -   - 007 007  effects
S_WAITCNT_DEPCTR             =i16                      - 023 008 008  effects gfx12=s_wait_alu
S_WAIT_LOADCNT               =i16                      -   -   - 040  effects also=_soft
S_WAIT_STORECNT              =i16                      -   -   - 041  effects also=_soft
S_WAIT_DSCNT                 =i16                      -   -   - 046  effects also=_soft
S_WAIT_KMCNT                 =i16                      -   -   - 047  effects also=_soft
S_WAIT_LOADCNT_DSCNT         =i16                      -   -   - 048  effects
S_WAIT_STORECNT_DSCNT        =i16                      -   -   - 049  effects
S_WAKEUP                     =                       003 003 034 034  effects load store
S_ICACHE_INV                 =                       013 013 03c 03c  effects
S_WAIT_IDLE                  =                         - 022 00a 00a  effects
S_TTRACEDATA                 =                       016 016 03a 03a  effects $m0
S_SENDMSG                    =i16                    010 010 036 036  effects message $exec $m0
S_SENDMSGHALT                =i16                    011 011 037 037  effects message $exec $m0
S_ROUND_MODE                 =i16                      - 024 011 011  +mode $mode
S_DENORM_MODE                =i16                      - 025 012 012  +mode $mode
S_WAIT_SAMPLECNT             =i16                      -   -   - 042  effects also=_soft
S_WAIT_BVHCNT                =i16                      -   -   - 043  effects also=_soft
S_WAIT_EXPCNT                =i16                      -   -   - 044  effects
S_WAIT_EVENT                 =i16                      -   - 00b 00b  effects
S_SET_GPR_IDX_OFF            =                       01c   -   -   -  effects +mode $mode
S_SET_GPR_IDX_MODE           =i16                    01d   -   -   -  +m0 +mode $mode
""",
}
