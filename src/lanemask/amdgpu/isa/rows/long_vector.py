"""Vector arithmetic that has only a long encoding."""

# ruff: noqa: E501

from typing import Final

ROWS: Final = {
    "VOP3": """\
V_FMA_F32                    f32=f32,f32,f32         1cb 14b 213 213  commutes
V_FMA_LEGACY_F32             f32=f32,f32,f32           - 140 209 209  commutes plain needs=gfx10-3-insts gfx11=v_fma_dx9_zero_f32
V_MAD_F32                    f32=f32,f32,f32         1c1 141   -   -  commutes needs=mad-mac-f32-insts
V_MIN3_F32                   f32=f32,f32,f32         1d0 151 219 229  gfx12=v_min3_num_f32
V_MAX3_F32                   f32=f32,f32,f32         1d3 154 21c 22a  gfx12=v_max3_num_f32
V_MED3_F32                   f32=f32,f32,f32         1d6 157 21f 231  gfx12=v_med3_num_f32
V_DIV_FIXUP_F32              f32=f32,f32,f32         1de 15f 227 227  plain
V_CUBEID_F32                 f32=f32,f32,f32         1c4 144 20c 20c
V_CUBESC_F32                 f32=f32,f32,f32         1c5 145 20d 20d
V_CUBETC_F32                 f32=f32,f32,f32         1c6 146 20e 20e
V_CUBEMA_F32                 f32=f32,f32,f32         1c7 147 20f 20f
V_MULLIT_F32                 f32=f32,f32,f32           - 150 218 218
V_DIV_SCALE_F32              f32,mask=f32,f32,f32    1e0 16d 2fc 2fc  plain
V_DIV_FMAS_F32               f32=f32,f32,f32         1e2 16f 237 237  commutes reads-vcc
V_ADD_F64                    f64=f64,f64             280 164 327   x  commutes
V_MUL_F64                    f64=f64,f64             281 165 328   x  commutes
V_MIN_F64                    f64=f64,f64             282 166 329   x  commutes
V_MAX_F64                    f64=f64,f64             283 167 32a   x  commutes
V_FMA_F64                    f64=f64,f64,f64         1cc 14c 214 214  commutes
V_DIV_FIXUP_F64              f64=f64,f64,f64         1df 160 228 228
V_DIV_SCALE_F64              f64,mask=f64,f64,f64    1e1 16e 2fd 2fd
V_DIV_FMAS_F64               f64=f64,f64,f64         1e3 170 238 238  commutes reads-vcc
V_LDEXP_F64                  f64=f64,i32             284 168 32b 32b
V_TRIG_PREOP_F64             f64=f64,i32             292 174 32f 32f
V_FMA_F16_gfx9               f16=f16,f16,f16         206 34b 248 248  commutes opsel
V_DIV_FIXUP_F16_gfx9         f16=f16,f16,f16         207 35f 254 254  opsel
V_MIN3_F16                   f16=f16,f16,f16         1f4 351 249 22b  opsel gfx12=v_min3_num_f16
V_MAX3_F16                   f16=f16,f16,f16         1f7 354 24c 22c  opsel gfx12=v_max3_num_f16
V_MED3_F16                   f16=f16,f16,f16         1fa 357 24f 232  opsel gfx12=v_med3_num_f16
V_FMA_F16                    f16=f16,f16,f16         1ee   x   x   x  commutes gfx9=v_fma_legacy_f16
V_MAD_F16                    f16=f16,f16,f16         1ea   x   x   x  commutes gfx9=v_mad_legacy_f16
V_DIV_FIXUP_F16              f16=f16,f16,f16         1ef   x   x   x  gfx9=v_div_fixup_legacy_f16
V_PACK_B32_F16               i32=f16,f16             2a0 311 311 311  opsel
V_CVT_PKNORM_I16_F16         i32=f16,f16             299 312 312 312  opsel gfx11=v_cvt_pk_norm_i16_f16
V_CVT_PKNORM_U16_F16         i32=f16,f16             29a 313 313 313  opsel gfx11=v_cvt_pk_norm_u16_f16
V_CVT_PK_U8_F32              i32=f32,i32,i32         1dd 15e 226 226
V_MUL_LO_U32                 i32=i32,i32             285 169 32c 32c  commutes plain slow
V_MUL_HI_U32                 i32=i32,i32             286 16a 32d 32d  commutes plain slow
V_MUL_HI_I32                 i32=i32,i32             287 16c 32e 32e  commutes plain slow
V_ADD_I32                    i32=i32,i32             29c 37f 326 326  commutes clamp gfx10=v_add_nc_i32
V_SUB_I32                    i32=i32,i32             29d 376 325 325  clamp gfx10=v_sub_nc_i32
V_MAD_I32_I24                i32=i32,i32,i32         1c2 142 20a 20a  commutes clamp
V_MAD_U32_U24                i32=i32,i32,i32         1c3 143 20b 20b  commutes clamp
V_SAD_U8                     i32=i32,i32,i32         1d9 15a 222 222  commutes clamp
V_SAD_HI_U8                  i32=i32,i32,i32         1da 15b 223 223  commutes clamp
V_SAD_U16                    i32=i32,i32,i32         1db 15c 224 224  commutes clamp
V_SAD_U32                    i32=i32,i32,i32         1dc 15d 225 225  commutes clamp
V_MSAD_U8                    i32=i32,i32,i32         1e4 171 239 239  clamp
V_MIN3_I32                   i32=i32,i32,i32         1d1 152 21a 21a  commutes
V_MIN3_U32                   i32=i32,i32,i32         1d2 153 21b 21b  commutes
V_MAX3_I32                   i32=i32,i32,i32         1d4 155 21d 21d  commutes
V_MAX3_U32                   i32=i32,i32,i32         1d5 156 21e 21e  commutes
V_MED3_I32                   i32=i32,i32,i32         1d7 158 220 220  commutes
V_MED3_U32                   i32=i32,i32,i32         1d8 159 221 221  commutes
V_LERP_U8                    i32=i32,i32,i32         1cd 14d 215 215  commutes
V_XOR3_B32                   i32=i32,i32,i32           - 178 240 240  commutes
V_ADD3_U32                   i32=i32,i32,i32         1ff 36d 255 255  commutes needs=gfx9-insts
V_ADD_LSHL_U32               i32=i32,i32,i32         1fe 347 247 247  commutes needs=gfx9-insts
V_AND_OR_B32                 i32=i32,i32,i32         201 371 257 257  commutes needs=gfx9-insts
V_OR3_B32                    i32=i32,i32,i32         202 372 258 258  commutes needs=gfx9-insts
V_XAD_U32                    i32=i32,i32,i32         1f3 345 245 245  commutes needs=gfx9-insts
V_BFE_U32                    i32=i32,i32,i32         1c8 148 210 210
V_BFE_I32                    i32=i32,i32,i32         1c9 149 211 211
V_BFI_B32                    i32=i32,i32,i32         1ca 14a 212 212
V_PERM_B32                   i32=i32,i32,i32         1ed 344 244 244
V_LSHL_ADD_U32               i32=i32,i32,i32         1fd 346 246 246  needs=gfx9-insts
V_LSHL_OR_B32                i32=i32,i32,i32         200 36f 256 256  needs=gfx9-insts
V_ALIGNBIT_B32_opsel         i32=i32,i32,i32         1ce 14e   x   x  opsel
V_ALIGNBYTE_B32_opsel        i32=i32,i32,i32         1cf 14f   x   x  opsel
V_ALIGNBIT_B32               i32=i32,i32,i32         1ce   x 216 216  halves=i32=i32,i32,i16 opsel16
V_ALIGNBYTE_B32              i32=i32,i32,i32         1cf   x 217 217  halves=i32=i32,i32,i16 opsel16
V_MAD_U64_U32                i64,mask=i32,i32,i64    1e8 176 2fe 2fe  commutes clamp slow gfx12=v_mad_co_u64_u32
V_MAD_I64_I32                i64,mask=i32,i32,i64    1e9 177 2ff 2ff  commutes clamp slow gfx12=v_mad_co_i64_i32
V_LSHLREV_B64                i64=i32,i64             28f 2ff 33c   x  one-scalar
V_LSHRREV_B64                i64=i32,i64             290 300 33d 33d  one-scalar
V_ASHRREV_I64                i64=i32,i64             291 301 33e 33e  one-scalar
V_LSHL_B64                   i64=i64,i32               -   -   -   -
V_LSHR_B64                   i64=i64,i32               -   -   -   -
V_ASHR_I64                   i64=i64,i32               -   -   -   -
V_LSHL_ADD_U64               i64=i64,i32,i64         208   -   -   -  needs=gfx940-insts
V_QSAD_PK_U16_U8             i64=i64,i32,i64         1e5 172 23a 23a  clamp clobbers slow
V_MQSAD_PK_U16_U8            i64=i64,i32,i64         1e6 173 23b 23b  clamp clobbers slow
V_MQSAD_U32_U8_e64                                   1e7 175 23d 23d  slow $exec | vdst:v.4& = src0:any.i64 src1:any.i32 src2:v.4 clamp
V_ADD_NC_U16                 i16=i16,i16               - 303 303 303  commutes opsel
V_ADD_I16                    i16=i16,i16             29e 30d 30d 30d  commutes opsel gfx10=v_add_nc_i16
V_SUB_NC_U16                 i16=i16,i16               - 304 304 304  opsel
V_SUB_I16                    i16=i16,i16             29f 30e 30e 30e  opsel gfx10=v_sub_nc_i16
V_MUL_LO_U16_opsel           i16=i16,i16               x 305   x   x  commutes opsel
V_MIN_U16_opsel              i16=i16,i16               x 30b   x   x  commutes opsel
V_MAX_U16_opsel              i16=i16,i16               x 309   x   x  commutes opsel
V_MIN_I16_opsel              i16=i16,i16               x 30c   x   x  commutes opsel
V_MAX_I16_opsel              i16=i16,i16               x 30a   x   x  commutes opsel
V_LSHLREV_B16_opsel          i16=i16,i16               x 314   x   x  opsel
V_LSHRREV_B16_opsel          i16=i16,i16               x 307   x   x  opsel
V_ASHRREV_I16_opsel          i16=i16,i16               x 308   x   x  opsel
V_MAD_U16_gfx9               i16=i16,i16,i16         204 340 241 241  commutes opsel
V_MAD_I16_gfx9               i16=i16,i16,i16         205 35e 253 253  commutes opsel
V_MAD_U16                    i16=i16,i16,i16         1eb   x   x   x  commutes clamp gfx9=v_mad_legacy_u16
V_MAD_I16                    i16=i16,i16,i16         1ec   x   x   x  commutes clamp gfx9=v_mad_legacy_i16
V_MIN3_I16                   i16=i16,i16,i16         1f5 352 24a 24a  opsel
V_MIN3_U16                   i16=i16,i16,i16         1f6 353 24b 24b  opsel
V_MAX3_I16                   i16=i16,i16,i16         1f8 355 24d 24d  opsel
V_MAX3_U16                   i16=i16,i16,i16         1f9 356 24e 24e  opsel
V_MED3_I16                   i16=i16,i16,i16         1fb 358 250 250  opsel
V_MED3_U16                   i16=i16,i16,i16         1fc 359 251 251  opsel
V_MAD_U32_U16                i32=i16,i16,i32         1f1 373 259 259  commutes opsel
V_MAD_I32_I16                i32=i16,i16,i32         1f2 375 25a 25a  commutes opsel
V_S_EXP_F32_e64                                        -   -   - 280  transcendental $mode $exec | vdst:s.f32 = src0_modifiers src0:scalar.f32 clamp omod
V_S_LOG_F32_e64                                        -   -   - 282  transcendental $mode $exec | vdst:s.f32 = src0_modifiers src0:scalar.f32 clamp omod
V_S_RCP_F32_e64                                        -   -   - 284  transcendental $mode $exec | vdst:s.f32 = src0_modifiers src0:scalar.f32 clamp omod
V_S_RSQ_F32_e64                                        -   -   - 286  transcendental $mode $exec | vdst:s.f32 = src0_modifiers src0:scalar.f32 clamp omod
V_S_SQRT_F32_e64                                       -   -   - 288  transcendental $mode $exec | vdst:s.f32 = src0_modifiers src0:scalar.f32 clamp omod
V_S_EXP_F16_e64                                        -   -   - 281  transcendental $mode $exec | vdst:s.f16 = src0_modifiers src0:scalar.f16 clamp omod
V_S_LOG_F16_e64                                        -   -   - 283  transcendental $mode $exec | vdst:s.f16 = src0_modifiers src0:scalar.f16 clamp omod
V_S_RCP_F16_e64                                        -   -   - 285  transcendental $mode $exec | vdst:s.f16 = src0_modifiers src0:scalar.f16 clamp omod
V_S_RSQ_F16_e64                                        -   -   - 287  transcendental $mode $exec | vdst:s.f16 = src0_modifiers src0:scalar.f16 clamp omod
V_S_SQRT_F16_e64                                       -   -   - 289  transcendental $mode $exec | vdst:s.f16 = src0_modifiers src0:scalar.f16 clamp omod
V_PERMLANE16_SWAP_B32_e64                              -   -   -   -  lanes $exec | vdst:v.i32 vdst1:v.i32 = vdst_in:v.i32^0 src0:v.i32^1 fi bound_ctrl
V_PERMLANE32_SWAP_B32_e64                              -   -   -   -  lanes $exec | vdst:v.i32 vdst1:v.i32 = vdst_in:v.i32^0 src0:v.i32^1 fi bound_ctrl
V_READLANE_B32                                       289 360 360 360  lanes | vdst:s.i32 = src0:v.i32 src1:lane.i32
V_WRITELANE_B32                                      28a 361 361 361  lanes | vdst:v.i32 = src0:lane.i32 src1:lane.i32 vdst_in:v.i32^0
V_PERMLANE16_B32_e64                                   - 377 25b 25b  lanes $exec | vdst:v.i32 = src0_modifiers src0:v.i32 src1_modifiers src1:scalar.i32 src2_modifiers src2:scalar.i32 vdst_in:v.i32^0 op_sel
V_PERMLANEX16_B32_e64                                  - 378 25c 25c  lanes $exec | vdst:v.i32 = src0_modifiers src0:v.i32 src1_modifiers src1:scalar.i32 src2_modifiers src2:scalar.i32 vdst_in:v.i32^0 op_sel
V_MINMAX_F32                 f32=f32,f32,f32           -   - 25f 268  gfx12=v_minmax_num_f32
V_MINMAX_F16                 f16=f16,f16,f16           -   - 261 26a  opsel gfx12=v_minmax_num_f16
V_MINMAX_I32                 i32=i32,i32,i32           -   - 265 265
V_MINMAX_U32                 i32=i32,i32,i32           -   - 263 263
V_MAXMIN_F32                 f32=f32,f32,f32           -   - 25e 269  gfx12=v_maxmin_num_f32
V_MAXMIN_F16                 f16=f16,f16,f16           -   - 260 26b  opsel gfx12=v_maxmin_num_f16
V_MAXMIN_I32                 i32=i32,i32,i32           -   - 264 264
V_MAXMIN_U32                 i32=i32,i32,i32           -   - 262 262
V_MINIMUM_F32                f32=f32,f32               -   -   - 365  commutes nomode
V_MINIMUM_F64                f64=f64,f64               -   -   - 341  commutes nomode
V_MINIMUM_F16                f16=f16,f16               -   -   - 367  commutes nomode opsel
V_MAXIMUM_F32                f32=f32,f32               -   -   - 366  commutes nomode
V_MAXIMUM_F64                f64=f64,f64               -   -   - 342  commutes nomode
V_MAXIMUM_F16                f16=f16,f16               -   -   - 368  commutes nomode opsel
V_MINIMUM3_F32               f32=f32,f32,f32           -   -   - 22d  nomode
V_MINIMUM3_F16               f16=f16,f16,f16           -   -   - 22f  nomode opsel
V_MAXIMUM3_F32               f32=f32,f32,f32           -   -   - 22e  nomode
V_MAXIMUM3_F16               f16=f16,f16,f16           -   -   - 230  nomode opsel
V_MINIMUMMAXIMUM_F32         f32=f32,f32,f32           -   -   - 26c  nomode
V_MINIMUMMAXIMUM_F16         f16=f16,f16,f16           -   -   - 26e  nomode opsel
V_MAXIMUMMINIMUM_F32         f32=f32,f32,f32           -   -   - 26d  nomode
V_MAXIMUMMINIMUM_F16         f16=f16,f16,f16           -   -   - 26f  nomode opsel
V_MAD_F16_gfx9               f16=f16,f16,f16         203   -   -   -  commutes opsel
V_CNDMASK_B16                i16=i16,i16,mask          -   - 25d 25d  modifiers
V_AND_B16                    i16=i16,i16               -   - 362 362  commutes
V_OR_B16                     i16=i16,i16               -   - 363 363  commutes
V_XOR_B16                    i16=i16,i16               -   - 364 364  commutes
V_CVT_PK_I16_F32             v2i16=f32,f32             -   - 306 306
V_CVT_PK_U16_F32             v2i16=f32,f32             -   - 307 307
V_MAD_U64_U32_gfx11          i64,mask=i32,i32,i64      x   x 2fe   x  commutes clamp clobbers slow needs=mad-intra-fwd-bug
V_MAD_I64_I32_gfx11          i64,mask=i32,i32,i64      x   x 2ff   x  commutes clamp clobbers slow needs=mad-intra-fwd-bug
V_PERMLANE16_VAR_B32_e64                               -   -   - 30f  lanes $exec | vdst:v.i32 = src0_modifiers src0:v.i32 src1_modifiers src1:v.i32 vdst_in:v.i32^0 op_sel
V_PERMLANEX16_VAR_B32_e64                              -   -   - 310  lanes $exec | vdst:v.i32 = src0_modifiers src0:v.i32 src1_modifiers src1:v.i32 vdst_in:v.i32^0 op_sel
""",
    "VOP3P": """\
V_PK_ADD_F16                 v2f16=v2f16,v2f16       00f 00f 00f 00f  commutes
V_PK_MUL_F16                 v2f16=v2f16,v2f16       010 010 010 010  commutes
V_PK_MIN_F16                 v2f16=v2f16,v2f16       011 011 011 01b  commutes gfx12=v_pk_min_num_f16
V_PK_MAX_F16                 v2f16=v2f16,v2f16       012 012 012 01c  commutes gfx12=v_pk_max_num_f16
V_PK_FMA_F16                 v2f16=v2f16,v2f16,v2f16 00e 00e 00e 00e  commutes
V_PK_ADD_U16                 v2i16=v2i16,v2i16       00a 00a 00a 00a  commutes
V_PK_ADD_I16                 v2i16=v2i16,v2i16       002 002 002 002  commutes
V_PK_MUL_LO_U16              v2i16=v2i16,v2i16       001 001 001 001  commutes
V_PK_MIN_U16                 v2i16=v2i16,v2i16       00d 00d 00d 00d  commutes
V_PK_MIN_I16                 v2i16=v2i16,v2i16       008 008 008 008  commutes
V_PK_MAX_U16                 v2i16=v2i16,v2i16       00c 00c 00c 00c  commutes
V_PK_MAX_I16                 v2i16=v2i16,v2i16       007 007 007 007  commutes
V_PK_SUB_U16                 v2i16=v2i16,v2i16       00b 00b 00b 00b
V_PK_SUB_I16                 v2i16=v2i16,v2i16       003 003 003 003
V_PK_LSHLREV_B16             v2i16=v2i16,v2i16       004 004 004 004
V_PK_LSHRREV_B16             v2i16=v2i16,v2i16       005 005 005 005
V_PK_ASHRREV_I16             v2i16=v2i16,v2i16       006 006 006 006
V_PK_MAD_U16                 v2i16=v2i16,v2i16,v2i16 009 009 009 009  commutes
V_PK_MAD_I16                 v2i16=v2i16,v2i16,v2i16 000 000 000 000  commutes
V_FMA_MIX_F32                f32=f16,f16,f16         020 020 020 020  commutes mix needs=fma-mix-insts
V_FMA_MIXLO_F16              f16=f16,f16,f16         021 021 021 021  commutes mix d16 needs=fma-mix-insts
V_FMA_MIXHI_F16              f16=f16,f16,f16         022 022 022 022  commutes mix d16 high needs=fma-mix-insts
V_MAD_MIX_F32                f32=f16,f16,f16         020   -   -   -  commutes mix needs=mad-mix-insts
V_MAD_MIXLO_F16              f16=f16,f16,f16         021   -   -   -  commutes mix d16 needs=mad-mix-insts
V_MAD_MIXHI_F16              f16=f16,f16,f16         022   -   -   -  commutes mix d16 high needs=mad-mix-insts
V_ACCVGPR_READ_B32_e64                               058   -   -   -  $exec needs=mai-insts | vdst:v.i32 = src0:a.i32
V_ACCVGPR_WRITE_B32_e64                              059   -   -   -  move $exec needs=mai-insts | vdst:a.i32 = src0:inline.i32
V_PK_ADD_F32                 v2f32=v2f32,v2f32       032   -   -   -  commutes needs=gfx90a-insts
V_PK_MUL_F32                 v2f32=v2f32,v2f32       031   -   -   -  commutes needs=gfx90a-insts
V_PK_FMA_F32                 v2f32=v2f32,v2f32,v2f32 030   -   -   -  commutes needs=gfx90a-insts
V_PK_MOV_B32                 v2i32=v2i32,v2i32       033   -   -   -  needs=gfx90a-insts
V_PK_MINIMUM_F16             v2f16=v2f16,v2f16         -   -   - 01d  commutes nomode
V_PK_MAXIMUM_F16             v2f16=v2f16,v2f16         -   -   - 01e  commutes nomode
""",
}
