"""Accesses to LDS."""

# ruff: noqa: E501

from typing import Final

ROWS: Final = {
    "DS": """\
DS_READ_U8                   1=                      03a 03a 03a 03a  load=1 gfx11=ds_load_u8
DS_READ_I8                   1=                      039 039 039 039  load=1 signed gfx11=ds_load_i8
DS_READ_U16                  1=                      03c 03c 03c 03c  load=2 gfx11=ds_load_u16
DS_READ_I16                  1=                      03b 03b 03b 03b  load=2 signed gfx11=ds_load_i16
DS_READ_B32                  1=                      036 036 036 036  load=4 gfx11=ds_load_b32
DS_READ_B64                  2=                      076 076 076 076  load=8 gfx11=ds_load_b64
DS_READ_B96                  3=                      0fe 0fe 0fe 0fe  load=12 gfx11=ds_load_b96
DS_READ_B128                 4=                      0ff 0ff 0ff 0ff  load=16 gfx11=ds_load_b128
DS_READ_U8_D16               1=                      056 0a2 0a2 0a2  load=1 d16 gfx11=ds_load_u8_d16
DS_READ_U8_D16_HI            1=                      057 0a3 0a3 0a3  load=1 d16 high gfx11=ds_load_u8_d16_hi
DS_READ_I8_D16               1=                      058 0a4 0a4 0a4  load=1 d16 signed gfx11=ds_load_i8_d16
DS_READ_I8_D16_HI            1=                      059 0a5 0a5 0a5  load=1 d16 signed high gfx11=ds_load_i8_d16_hi
DS_READ_U16_D16              1=                      05a 0a6 0a6 0a6  load=2 d16 gfx11=ds_load_u16_d16
DS_READ_U16_D16_HI           1=                      05b 0a7 0a7 0a7  load=2 d16 high gfx11=ds_load_u16_d16_hi
DS_WRITE_B8                  =1                      01e 01e 01e 01e  store=1 gfx11=ds_store_b8
DS_WRITE_B16                 =1                      01f 01f 01f 01f  store=2 gfx11=ds_store_b16
DS_WRITE_B32                 =1                      00d 00d 00d 00d  store=4 gfx11=ds_store_b32
DS_WRITE_B64                 =2                      04d 04d 04d 04d  store=8 gfx11=ds_store_b64
DS_WRITE_B96                 =3                      0de 0de 0de 0de  store=12 gfx11=ds_store_b96
DS_WRITE_B128                =4                      0df 0df 0df 0df  store=16 gfx11=ds_store_b128
DS_WRITE_B8_D16_HI           =1                      054 0a0 0a0 0a0  store=1 high gfx11=ds_store_b8_d16_hi
DS_WRITE_B16_D16_HI          =1                      055 0a1 0a1 0a1  store=2 high gfx11=ds_store_b16_d16_hi
DS_READ2_B32                 2=                      037 037 037 037  load=4 pair gfx11=ds_load_2addr_b32
DS_READ2ST64_B32             2=                      038 038 038 038  load=4 pair strided gfx11=ds_load_2addr_stride64_b32
DS_WRITE2_B32                =1,1                    00e 00e 00e 00e  store=4 pair gfx11=ds_store_2addr_b32
DS_WRITE2ST64_B32            =1,1                    00f 00f 00f 00f  store=4 pair strided gfx11=ds_store_2addr_stride64_b32
DS_READ2_B64                 4=                      077 077 077 077  load=8 pair gfx11=ds_load_2addr_b64
DS_READ2ST64_B64             4=                      078 078 078 078  load=8 pair strided gfx11=ds_load_2addr_stride64_b64
DS_WRITE2_B64                =2,2                    04e 04e 04e 04e  store=8 pair gfx11=ds_store_2addr_b64
DS_WRITE2ST64_B64            =2,2                    04f 04f 04f 04f  store=8 pair strided gfx11=ds_store_2addr_stride64_b64
DS_ADD_U32                   =1                      000 000 000 000  atomic=4
DS_ADD_RTN_U32               1=1                     020 020 020 020  atomic=4
DS_SUB_U32                   =1                      001 001 001 001  atomic=4
DS_SUB_RTN_U32               1=1                     021 021 021 021  atomic=4
DS_RSUB_U32                  =1                      002 002 002 002  atomic=4
DS_RSUB_RTN_U32              1=1                     022 022 022 022  atomic=4
DS_INC_U32                   =1                      003 003 003 003  atomic=4
DS_INC_RTN_U32               1=1                     023 023 023 023  atomic=4
DS_DEC_U32                   =1                      004 004 004 004  atomic=4
DS_DEC_RTN_U32               1=1                     024 024 024 024  atomic=4
DS_MIN_I32                   =1                      005 005 005 005  atomic=4
DS_MIN_RTN_I32               1=1                     025 025 025 025  atomic=4
DS_MAX_I32                   =1                      006 006 006 006  atomic=4
DS_MAX_RTN_I32               1=1                     026 026 026 026  atomic=4
DS_MIN_U32                   =1                      007 007 007 007  atomic=4
DS_MIN_RTN_U32               1=1                     027 027 027 027  atomic=4
DS_MAX_U32                   =1                      008 008 008 008  atomic=4
DS_MAX_RTN_U32               1=1                     028 028 028 028  atomic=4
DS_AND_B32                   =1                      009 009 009 009  atomic=4
DS_AND_RTN_B32               1=1                     029 029 029 029  atomic=4
DS_OR_B32                    =1                      00a 00a 00a 00a  atomic=4
DS_OR_RTN_B32                1=1                     02a 02a 02a 02a  atomic=4
DS_XOR_B32                   =1                      00b 00b 00b 00b  atomic=4
DS_XOR_RTN_B32               1=1                     02b 02b 02b 02b  atomic=4
DS_MIN_F32                   =1                      012 012 012 012  atomic=4 gfx12=ds_min_num_f32
DS_MIN_RTN_F32               1=1                     032 032 032 032  atomic=4 gfx12=ds_min_num_rtn_f32
DS_MAX_F32                   =1                      013 013 013 013  atomic=4 gfx12=ds_max_num_f32
DS_MAX_RTN_F32               1=1                     033 033 033 033  atomic=4 gfx12=ds_max_num_rtn_f32
DS_ADD_F32                   =1                      015 015 015 015  atomic=4
DS_ADD_RTN_F32               1=1                     035 055 079 079  atomic=4
DS_MSKOR_B32                 =1,1                    00c 00c 00c 00c  atomic=4
DS_MSKOR_RTN_B32             1=1,1                   02c 02c 02c 02c  atomic=4
DS_CMPST_B32                 =1,1                    010 010   x   x  atomic=4
DS_CMPST_RTN_B32             1=1,1                   030 030   x   x  atomic=4
DS_CMPST_F32                 =1,1                    011 011   x   x  atomic=4
DS_CMPST_RTN_F32             1=1,1                   031 031   x   x  atomic=4
DS_CMPSTORE_B32              =1,1                      -   - 010 010  atomic=4
DS_CMPSTORE_RTN_B32          1=1,1                     -   - 030 030  atomic=4
DS_CMPSTORE_F32              =1,1                      -   - 011   -  atomic=4
DS_CMPSTORE_RTN_F32          1=1,1                     -   - 031   -  atomic=4
DS_WRXCHG_RTN_B32            1=1                     02d 02d 02d 02d  atomic=4 gfx11=ds_storexchg_rtn_b32
DS_WRXCHG2_RTN_B32           2=1,1                   02e 02e 02e 02e  atomic=4 pair gfx11=ds_storexchg_2addr_rtn_b32
DS_WRXCHG2ST64_RTN_B32       2=1,1                   02f 02f 02f 02f  atomic=4 pair strided gfx11=ds_storexchg_2addr_stride64_rtn_b32
DS_ADD_U64                   =2                      040 040 040 040  atomic=8
DS_ADD_RTN_U64               2=2                     060 060 060 060  atomic=8
DS_SUB_U64                   =2                      041 041 041 041  atomic=8
DS_SUB_RTN_U64               2=2                     061 061 061 061  atomic=8
DS_RSUB_U64                  =2                      042 042 042 042  atomic=8
DS_RSUB_RTN_U64              2=2                     062 062 062 062  atomic=8
DS_INC_U64                   =2                      043 043 043 043  atomic=8
DS_INC_RTN_U64               2=2                     063 063 063 063  atomic=8
DS_DEC_U64                   =2                      044 044 044 044  atomic=8
DS_DEC_RTN_U64               2=2                     064 064 064 064  atomic=8
DS_MIN_I64                   =2                      045 045 045 045  atomic=8
DS_MIN_RTN_I64               2=2                     065 065 065 065  atomic=8
DS_MAX_I64                   =2                      046 046 046 046  atomic=8
DS_MAX_RTN_I64               2=2                     066 066 066 066  atomic=8
DS_MIN_U64                   =2                      047 047 047 047  atomic=8
DS_MIN_RTN_U64               2=2                     067 067 067 067  atomic=8
DS_MAX_U64                   =2                      048 048 048 048  atomic=8
DS_MAX_RTN_U64               2=2                     068 068 068 068  atomic=8
DS_AND_B64                   =2                      049 049 049 049  atomic=8
DS_AND_RTN_B64               2=2                     069 069 069 069  atomic=8
DS_OR_B64                    =2                      04a 04a 04a 04a  atomic=8
DS_OR_RTN_B64                2=2                     06a 06a 06a 06a  atomic=8
DS_XOR_B64                   =2                      04b 04b 04b 04b  atomic=8
DS_XOR_RTN_B64               2=2                     06b 06b 06b 06b  atomic=8
DS_MIN_F64                   =2                      052 052 052 052  atomic=8 gfx12=ds_min_num_f64
DS_MIN_RTN_F64               2=2                     072 072 072 072  atomic=8 gfx12=ds_min_num_rtn_f64
DS_MAX_F64                   =2                      053 053 053 053  atomic=8 gfx12=ds_max_num_f64
DS_MAX_RTN_F64               2=2                     073 073 073 073  atomic=8 gfx12=ds_max_num_rtn_f64
DS_ADD_F64                                           05c   -   -   -  atomic=8 $exec | = addr:v.1 data0:data.2 offset gds
DS_ADD_RTN_F64                                       07c   -   -   -  atomic=8 $exec | vdst:data.2 = addr:v.1 data0:data.2 offset gds
DS_MSKOR_B64                 =2,2                    04c 04c 04c 04c  atomic=8
DS_MSKOR_RTN_B64             2=2,2                   06c 06c 06c 06c  atomic=8
DS_CMPST_B64                 =2,2                    050 050   x   x  atomic=8
DS_CMPST_RTN_B64             2=2,2                   070 070   x   x  atomic=8
DS_CMPST_F64                 =2,2                    051 051   x   x  atomic=8
DS_CMPST_RTN_F64             2=2,2                   071 071   x   x  atomic=8
DS_CMPSTORE_B64              =2,2                      -   - 050 050  atomic=8
DS_CMPSTORE_RTN_B64          2=2,2                     -   - 070 070  atomic=8
DS_CMPSTORE_F64              =2,2                      -   - 051   -  atomic=8
DS_CMPSTORE_RTN_F64          2=2,2                     -   - 071   -  atomic=8
DS_WRXCHG_RTN_B64            2=2                     06d 06d 06d 06d  atomic=8 gfx11=ds_storexchg_rtn_b64
DS_WRXCHG2_RTN_B64           4=2,2                   06e 06e 06e 06e  atomic=8 pair gfx11=ds_storexchg_2addr_rtn_b64
DS_WRXCHG2ST64_RTN_B64       4=2,2                   06f 06f 06f 06f  atomic=8 pair strided gfx11=ds_storexchg_2addr_stride64_rtn_b64
DS_WRAP_RTN_B32              1=1,1                   034 034 034   -  atomic=4
DS_CONDXCHG32_RTN_B64        2=2                     07e 07e 07e 07e  atomic=8
DS_PERMUTE_B32                                       03e 0b2 0b2 0b2  lanes $exec | vdst:data.1 = addr:v.1 data0:data.1 offset
DS_BPERMUTE_B32                                      03f 0b3 0b3 0b3  lanes $exec | vdst:data.1 = addr:v.1 data0:data.1 offset
DS_SWIZZLE_B32                                       03d 035 035 035  lanes $exec | vdst:data.1 = addr:v.1 offset gds
DS_APPEND                                            0be 03e 03e 03e  atomic=4 convergent $m0 $exec | vdst:data.1 = offset gds
DS_CONSUME                                           0bd 03d 03d 03d  atomic=4 convergent $m0 $exec | vdst:data.1 = offset gds
DS_READ_ADDTID_B32                                   0b6 0b1 0b1 0b1  load=4 $m0 $exec gfx11=ds_load_addtid_b32 | vdst:data.1 = offset gds
DS_WRITE_ADDTID_B32                                  01d 0b0 0b0 0b0  store=4 $m0 $exec gfx11=ds_store_addtid_b32 | = data0:data.1 offset gds
DS_NOP                                               014 014 014 014  effects $m0 $exec | =
DS_PK_ADD_F16                =1                      017   -   - 09a  atomic=4 modern
DS_PK_ADD_RTN_F16            1=1                     0b7   -   - 0aa  atomic=4 modern
DS_PK_ADD_BF16               =1                      018   -   - 09b  atomic=4 modern
DS_PK_ADD_RTN_BF16           1=1                     0b8   -   - 0ab  atomic=4 modern
DS_COND_SUB_U32              =1                        -   -   - 098  atomic=4 modern
DS_COND_SUB_RTN_U32          1=1                       -   -   - 0a8  atomic=4 modern
DS_SUB_CLAMP_U32             =1                        -   -   - 099  atomic=4 modern
DS_SUB_CLAMP_RTN_U32         1=1                       -   -   - 0a9  atomic=4 modern
DS_BPERMUTE_FI_B32                                     -   -   - 0cd  lanes $m0 $exec | vdst:data.1 = addr:v.1 data0:data.1 offset
""",
}
