"""Scalar loads, and accesses through buffer descriptors."""

# ruff: noqa: E501

from typing import Final

ROWS: Final = {
    "SMEM": """\
S_LOAD_DWORD                 1=2                     000 000 000 000  load=4 gfx11=s_load_b32
S_LOAD_DWORDX2               2=2                     001 001 001 001  load=8 gfx11=s_load_b64
S_LOAD_DWORDX3               3=2                       -   -   - 005  load=12 gfx12=s_load_b96
S_LOAD_DWORDX4               4=2                     002 002 002 002  load=16 gfx11=s_load_b128
S_LOAD_DWORDX8               8=2                     003 003 003 003  load=32 gfx11=s_load_b256
S_LOAD_DWORDX16              16=2                    004 004 004 004  load=64 gfx11=s_load_b512
S_LOAD_U8                    1=2                       -   -   - 009  load=1
S_LOAD_I8                    1=2                       -   -   - 008  load=1 signed
S_LOAD_U16                   1=2                       -   -   - 00b  load=2
S_LOAD_I16                   1=2                       -   -   - 00a  load=2 signed
S_BUFFER_LOAD_DWORD          1=4                     008 008 008 010  load=4 gfx11=s_buffer_load_b32
S_BUFFER_LOAD_DWORDX2        2=4                     009 009 009 011  load=8 gfx11=s_buffer_load_b64
S_BUFFER_LOAD_DWORDX3        3=4                       -   -   - 015  load=12 gfx12=s_buffer_load_b96
S_BUFFER_LOAD_DWORDX4        4=4                     00a 00a 00a 012  load=16 gfx11=s_buffer_load_b128
S_BUFFER_LOAD_DWORDX8        8=4                     00b 00b 00b 013  load=32 gfx11=s_buffer_load_b256
S_BUFFER_LOAD_DWORDX16       16=4                    00c 00c 00c 014  load=64 gfx11=s_buffer_load_b512
S_BUFFER_LOAD_U8             1=4                       -   -   - 019  load=1
S_BUFFER_LOAD_I8             1=4                       -   -   - 018  load=1 signed
S_BUFFER_LOAD_U16            1=4                       -   -   - 01b  load=2
S_BUFFER_LOAD_I16            1=4                       -   -   - 01a  load=2 signed
S_STORE_DWORD                =2,1                    010 010   -   -  store=4 needs=scalar-stores
S_STORE_DWORDX2              =2,2                    011 011   -   -  store=8 needs=scalar-stores
S_STORE_DWORDX4              =2,4                    012 012   -   -  store=16 needs=scalar-stores
S_MEMTIME                                            024 024   -   -  effects | sdst:s.2 =
S_MEMREALTIME                                        025 025   -   -  effects | sdst:s.2 =
S_DCACHE_INV                                         020 020 021 021  effects | =
S_GL1_INV                                              - 01f 020   -  effects | =
S_DCACHE_WB                                          021 021   -   -  effects needs=scalar-stores | =
S_PREFETCH_INST                                        -   -   - 024  load store | = sbase:s.2 offset soffset:s.1 size
S_PREFETCH_DATA                                        -   -   - 026  load store | = sbase:s.2 offset soffset:s.1 size
S_BUFFER_PREFETCH_DATA                                 -   -   - 027  load store | = sbase:s.4 offset soffset:s.1 size
S_PREFETCH_INST_PC_REL                                 -   -   - 025  load store | = offset soffset:s.1 size
S_PREFETCH_DATA_PC_REL                                 -   -   - 028  load store | = offset soffset:s.1 size
S_DCACHE_INV_VOL                                     022   -   -   -  effects | =
""",
    "MUBUF": """\
BUFFER_LOAD_UBYTE            1=                      010 008 010 010  load=1 gfx11=buffer_load_u8
BUFFER_LOAD_SBYTE            1=                      011 009 011 011  load=1 signed gfx11=buffer_load_i8
BUFFER_LOAD_USHORT           1=                      012 00a 012 012  load=2 gfx11=buffer_load_u16
BUFFER_LOAD_SSHORT           1=                      013 00b 013 013  load=2 signed gfx11=buffer_load_i16
BUFFER_LOAD_DWORD            1=                      014 00c 014 014  load=4 gfx11=buffer_load_b32
BUFFER_LOAD_DWORDX2          2=                      015 00d 015 015  load=8 gfx11=buffer_load_b64
BUFFER_LOAD_DWORDX3          3=                      016 00f 016 016  load=12 gfx11=buffer_load_b96
BUFFER_LOAD_DWORDX4          4=                      017 00e 017 017  load=16 gfx11=buffer_load_b128
BUFFER_LOAD_UBYTE_D16        1=                      020 020 01e 01e  load=1 d16 gfx11=buffer_load_d16_u8
BUFFER_LOAD_UBYTE_D16_HI     1=                      021 021 021 021  load=1 d16 high gfx11=buffer_load_d16_hi_u8
BUFFER_LOAD_SBYTE_D16        1=                      022 022 01f 01f  load=1 d16 signed gfx11=buffer_load_d16_i8
BUFFER_LOAD_SBYTE_D16_HI     1=                      023 023 022 022  load=1 d16 signed high gfx11=buffer_load_d16_hi_i8
BUFFER_LOAD_SHORT_D16        1=                      024 024 020 020  load=2 d16 gfx11=buffer_load_d16_b16
BUFFER_LOAD_SHORT_D16_HI     1=                      025 025 023 023  load=2 d16 high gfx11=buffer_load_d16_hi_b16
BUFFER_STORE_BYTE            =1                      018 018 018 018  store=1 gfx11=buffer_store_b8
BUFFER_STORE_SHORT           =1                      01a 01a 019 019  store=2 gfx11=buffer_store_b16
BUFFER_STORE_DWORD           =1                      01c 01c 01a 01a  store=4 gfx11=buffer_store_b32
BUFFER_STORE_DWORDX2         =2                      01d 01d 01b 01b  store=8 gfx11=buffer_store_b64
BUFFER_STORE_DWORDX3         =3                      01e 01f 01c 01c  store=12 gfx11=buffer_store_b96
BUFFER_STORE_DWORDX4         =4                      01f 01e 01d 01d  store=16 gfx11=buffer_store_b128
BUFFER_STORE_BYTE_D16_HI     =1                      019 019 024 024  store=1 high gfx11=buffer_store_d16_hi_b8
BUFFER_STORE_SHORT_D16_HI    =1                      01b 01b 025 025  store=2 high gfx11=buffer_store_d16_hi_b16
BUFFER_ATOMIC_SWAP           1=1                     040 030 033 033  atomic=4 gfx11=buffer_atomic_swap_b32
BUFFER_ATOMIC_ADD            1=1                     042 032 035 035  atomic=4 gfx11=buffer_atomic_add_u32
BUFFER_ATOMIC_SUB            1=1                     043 033 036 036  atomic=4 gfx11=buffer_atomic_sub_u32
BUFFER_ATOMIC_SMIN           1=1                     044 035 038 038  atomic=4 gfx11=buffer_atomic_min_i32
BUFFER_ATOMIC_UMIN           1=1                     045 036 039 039  atomic=4 gfx11=buffer_atomic_min_u32
BUFFER_ATOMIC_SMAX           1=1                     046 037 03a 03a  atomic=4 gfx11=buffer_atomic_max_i32
BUFFER_ATOMIC_UMAX           1=1                     047 038 03b 03b  atomic=4 gfx11=buffer_atomic_max_u32
BUFFER_ATOMIC_AND            1=1                     048 039 03c 03c  atomic=4 gfx11=buffer_atomic_and_b32
BUFFER_ATOMIC_OR             1=1                     049 03a 03d 03d  atomic=4 gfx11=buffer_atomic_or_b32
BUFFER_ATOMIC_XOR            1=1                     04a 03b 03e 03e  atomic=4 gfx11=buffer_atomic_xor_b32
BUFFER_ATOMIC_INC            1=1                     04b 03c 03f 03f  atomic=4 gfx11=buffer_atomic_inc_u32
BUFFER_ATOMIC_DEC            1=1                     04c 03d 040 040  atomic=4 gfx11=buffer_atomic_dec_u32
BUFFER_ATOMIC_CMPSWAP        1=2                     041 031 034 034  atomic=4 gfx11=buffer_atomic_cmpswap_b32
BUFFER_ATOMIC_FCMPSWAP       1=2                       - 03e 050   -  atomic=4 gfx11=buffer_atomic_cmpswap_f32
BUFFER_ATOMIC_SWAP_X2        2=2                     060 050 041 041  atomic=8 gfx11=buffer_atomic_swap_b64
BUFFER_ATOMIC_ADD_X2         2=2                     062 052 043 043  atomic=8 gfx11=buffer_atomic_add_u64
BUFFER_ATOMIC_SUB_X2         2=2                     063 053 044 044  atomic=8 gfx11=buffer_atomic_sub_u64
BUFFER_ATOMIC_SMIN_X2        2=2                     064 055 045 045  atomic=8 gfx11=buffer_atomic_min_i64
BUFFER_ATOMIC_UMIN_X2        2=2                     065 056 046 046  atomic=8 gfx11=buffer_atomic_min_u64
BUFFER_ATOMIC_SMAX_X2        2=2                     066 057 047 047  atomic=8 gfx11=buffer_atomic_max_i64
BUFFER_ATOMIC_UMAX_X2        2=2                     067 058 048 048  atomic=8 gfx11=buffer_atomic_max_u64
BUFFER_ATOMIC_AND_X2         2=2                     068 059 049 049  atomic=8 gfx11=buffer_atomic_and_b64
BUFFER_ATOMIC_OR_X2          2=2                     069 05a 04a 04a  atomic=8 gfx11=buffer_atomic_or_b64
BUFFER_ATOMIC_XOR_X2         2=2                     06a 05b 04b 04b  atomic=8 gfx11=buffer_atomic_xor_b64
BUFFER_ATOMIC_INC_X2         2=2                     06b 05c 04c 04c  atomic=8 gfx11=buffer_atomic_inc_u64
BUFFER_ATOMIC_DEC_X2         2=2                     06c 05d 04d 04d  atomic=8 gfx11=buffer_atomic_dec_u64
BUFFER_ATOMIC_CMPSWAP_X2     2=4                     061 051 042 042  atomic=8 gfx11=buffer_atomic_cmpswap_b64
BUFFER_ATOMIC_FCMPSWAP_X2    2=4                       - 05e   -   -  atomic=8
BUFFER_ATOMIC_FMIN           1=1                       - 03f 051 051  atomic=4 gfx11=buffer_atomic_min_f32 gfx12=buffer_atomic_min_num_f32
BUFFER_ATOMIC_FMAX           1=1                       - 040 052 052  atomic=4 gfx11=buffer_atomic_max_f32 gfx12=buffer_atomic_max_num_f32
BUFFER_ATOMIC_ADD_F32        1=1                     04d   - 056 056  atomic=4
BUFFER_ATOMIC_PK_ADD_F16     1=1                     04e   -   - 059  atomic=4
BUFFER_ATOMIC_ADD_F64        2=2                     04f   -   -   -  atomic=8
BUFFER_ATOMIC_MIN_F64        2=2                     050 05f   -   -  atomic=8 gfx10=buffer_atomic_fmin_x2
BUFFER_ATOMIC_MAX_F64        2=2                     051 060   -   -  atomic=8 gfx10=buffer_atomic_fmax_x2
BUFFER_ATOMIC_CSUB           1=1                       - 034 037 037  atomic=4 needs=gfx10-3-insts gfx11=buffer_atomic_csub_u32 gfx12=buffer_atomic_sub_clamp_u32
BUFFER_LOAD_FORMAT_X         1=                      000 000 000 000  load=4
BUFFER_LOAD_FORMAT_XY        2=                      001 001 001 001  load=8
BUFFER_LOAD_FORMAT_XYZ       3=                      002 002 002 002  load=12
BUFFER_LOAD_FORMAT_XYZW      4=                      003 003 003 003  load=16
BUFFER_STORE_FORMAT_X        =1                      004 004 004 004  store=4
BUFFER_STORE_FORMAT_XY       =2                      005 005 005 005  store=8
BUFFER_STORE_FORMAT_XYZ      =3                      006 006 006 006  store=12
BUFFER_STORE_FORMAT_XYZW     =4                      007 007 007 007  store=16
BUFFER_LOAD_FORMAT_D16_X     1=                      008 080 008 008  load=2 gfx11=buffer_load_d16_format_x
BUFFER_LOAD_FORMAT_D16_XY    1=                      009 081 009 009  load=4 gfx11=buffer_load_d16_format_xy
BUFFER_LOAD_FORMAT_D16_XYZ   2=                      00a 082 00a 00a  load=6 gfx11=buffer_load_d16_format_xyz
BUFFER_LOAD_FORMAT_D16_XYZW  2=                      00b 083 00b 00b  load=8 gfx11=buffer_load_d16_format_xyzw
BUFFER_STORE_FORMAT_D16_X    =1                      00c 084 00c 00c  store=2 gfx11=buffer_store_d16_format_x
BUFFER_STORE_FORMAT_D16_XY   =1                      00d 085 00d 00d  store=4 gfx11=buffer_store_d16_format_xy
BUFFER_STORE_FORMAT_D16_XYZ  =2                      00e 086 00e 00e  store=6 gfx11=buffer_store_d16_format_xyz
BUFFER_STORE_FORMAT_D16_XYZW =2                      00f 087 00f 00f  store=8 gfx11=buffer_store_d16_format_xyzw
BUFFER_GL0_INV                                         - 071 02b   -  effects invalidates $exec | =
BUFFER_GL1_INV                                         - 072 02c   -  effects invalidates $exec | =
BUFFER_WBINVL1                                       03e   -   -   -  effects invalidates $exec needs=l1-invalidate | =
BUFFER_WBINVL1_VOL                                   03f   -   -   -  effects invalidates $exec needs=l1-invalidate | =
BUFFER_INV                                           029   -   -   -  effects $exec | = cpol
BUFFER_WBL2                                          028   -   -   -  effects $exec | = cpol
BUFFER_ATOMIC_PK_ADD_BF16    1=1                       -   -   - 05a  atomic=4
BUFFER_ATOMIC_COND_SUB_U32   1=1                       -   -   - 050  atomic=4
BUFFER_LOAD_UBYTE_LDS        =                       010 008   x   x  load=1 store to-lds gfx9=buffer_load_ubyte
BUFFER_LOAD_SBYTE_LDS        =                       011 009   x   x  load=1 store signed to-lds gfx9=buffer_load_sbyte
BUFFER_LOAD_USHORT_LDS       =                       012 00a   x   x  load=2 store to-lds gfx9=buffer_load_ushort
BUFFER_LOAD_SSHORT_LDS       =                       013 00b   x   x  load=2 store signed to-lds gfx9=buffer_load_sshort
BUFFER_LOAD_DWORD_LDS        =                       014 00c   x   x  load=4 store to-lds gfx9=buffer_load_dword
""",
}
