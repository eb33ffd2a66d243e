"""Every PTX opcode, and the intrinsics that are one instruction. `table.py` reads the four kinds of line:

`for T a/1 b/2` names an axis. In the rows below it, `<T>` is a or b, and `<T1>` is 1 or 2.

`NAME[rr,ri] | results = sources | template | traits` is a family of opcodes. A number is a register of so many bits and
`p` a predicate. A source marked `?` takes a register or an immediate, as its letter in the opcode's name says. `i` is
an immediate, `x` either, `address` a base and an offset, and any other word a modifier. `$2` prints the third, in hex.

`@name | NAME operands` selects an intrinsic, named without `llvm.`, with `.true` or `.false` if a constant flag chooses
the instruction, and with its type if it is overloaded. Among the operands, a digit is an argument, `*` all of them,
`=5` or `=5+16` a literal, `$name` a register, and `ftz` whether the function flushes denormals; `=5+ftz` is a
conversion's mode with that flag. Without a NAME it is the family just above, and without operands they are `*`. A last
word like `sm80` is what it needs beyond its family.

`# text` is a comment.
"""

from typing import Final

_INTEGERS: Final = """
for W 16 32 64
for O ADD/add.s MULT/mul.lo.s SMIN/min.s SMAX/max.s UMIN/min.u UMAX/max.u MUL_HI_S/mul.hi.s MUL_HI_U/mul.hi.u \
AND_b/and.b OR_b/or.b XOR_b/xor.b
<O><W>[rr,ri] | <W> = <W>? <W>? | <O1><W> $0, $1, $2 | commutes
for O SUB/sub.s SDIV/div.s UDIV/div.u SREM/rem.s UREM/rem.u
<O><W>[rr,ri,ir] | <W> = <W>? <W>? | <O1><W> $0, $1, $2
for O SHL/shl.b SRL/shr.u SRA/shr.s SHL_CLAMP/shl.b SRL_CLAMP/shr.u
<O><W>_[rr,ri] | <W> = <W>? 32? | <O1><W> $0, $1, $2
for O NOT_b/not.b NEG_S/neg.s ABS_S/abs.s
<O><W> | <W> = <W> | <O1><W> $0, $1
@abs.i<W> | ABS_S<W> 0
MAD_LO_S<W>[rrr,rir,rri,rii] | <W> = <W>? <W>? <W>? | mad.lo.s<W> $0, $1, $2, $3
SETP_i<W>[rr,ri,ir] | p = <W>? <W>? icmp | setp$3<W> $0, $1, $2
for O SMIN/smin/min.s SMAX/smax/max.s UMIN/umin/min.u UMAX/umax/max.u
@<O1>.i<W> | <O><W>
<O>16x2 | 32 = 32 32 | <O2>16x2 $0, $1, $2 | commutes sm90 ptx80
@<O1>.v2i16
ADD16x2 | 32 = 32 32 | add.s16x2 $0, $1, $2 | commutes sm90 ptx80
for O MIN/min MAX/max
for T 32 16x2
<O>_RELU_S<T> | 32 = 32 32 | <O1>.relu.s<T> $0, $1, $2 | sm90 ptx80
for S s/S u/U
for N 16/32 32/64
MUL_WIDE<S><N>_[rr,ri] | <N1> = <N>? <N>? | mul.wide.<S><N> $0, $1, $2 | commutes
MAD_WIDE_<S1><N>[rrr,rir,rri,rii] | <N1> = <N>? <N>? <N1>? | mad.wide.<S><N> $0, $1, $2, $3
for T s/S/16/s/S us/U/16/u/US i/S/32/s/I ui/U/32/u/UI ll/S/64/s/LL ull/U/64/u/ULL
@nvvm.mulhi.<T> | MUL_HI_<T1><T2>
INT_NVVM_SAD_<T4> | <T2> = <T2> <T2> <T2> | sad.<T3><T2> $0, $1, $2, $3
@nvvm.sad.<T>
for T i/I/s ui/UI/u
INT_NVVM_MUL24_<T1> | 32 = 32 32 | mul24.lo.<T2>32 $0, $1, $2
@nvvm.mul24.<T>
for T s u
DOT4_<S><T> | 32 = 32 32 32 | dp4a.<S>32.<T>32 $0, $1, $2, $3
@nvvm.idp4a.<S>.<T>
for H lo/false hi/true
DOT2_<H>_<S><T> | 32 = 32 32 32 | dp2a.<H>.<S>32.<T>32 $0, $1, $2, $3
@nvvm.idp2a.<S>.<T>.<H1> | DOT2_<H>_<S><T> 0 1 3
for W 32 64
for O ADDCC/add.cc ADDCCC/addc.cc SUBCC/sub.cc SUBCCC/subc.cc
<O>i<W>[rr,ri] | <W> = <W>? <W>? | <O1>.s<W> $0, $1, $2 | effects

# Bits
CLZr<W> | 32 = <W> | clz.b<W> $0, $1
@ctlz.i<W> | CLZr<W> 0
POPCr<W> | 32 = <W> | popc.b<W> $0, $1
@ctpop.i<W>
BREV_b<W> | <W> = <W> | brev.b<W> $0, $1
@bitreverse.i<W>
BFE_<S1><W>[rrr,rri,rii] | <W> = <W>? 32? 32? | bfe.<S><W> $0, $1, $2, $3
BFI_B<W>[rrrr,rrri,rrii,irrr,irri,irii] | <W> = <W>? <W>? 32? 32? | bfi.b<W> $0, $1, $2, $3, $4
for A //false _SHIFTAMT/.shiftamt/true
BFIND<A>_<S><W> | 32 = <W> | bfind<A1>.<S><W> $0, $1
@nvvm.flo.<S>.<A2>.i<W> | BFIND<A>_<S><W> 0
for D L/l R/r
for C WRAP/wrap CLAMP/clamp
SHF_<D>_<C>_[r,i] | 32 = 32 32 32? | shf.<D1>.<C1>.b32 $0, $1, $2, $3
@fsh<D1>.i32 | SHF_<D>_WRAP_ 1 0 2
@nvvm.fsh<D1>.clamp | SHF_<D>_CLAMP_ 1 0 2
BMSK_<C1>[rr,ri,ir] | 32 = 32? 32? | bmsk.<C1>.b32 $0, $1, $2 | ptx76
@nvvm.bmsk.<C1>
for E s/sext u/zext
SZEXT_<E>_<C1>[rr,ri,ir] | 32 = 32? 32? | szext.<C1>.<E>32 $0, $1, $2 | ptx76
@nvvm.<E1>.<C1>
INT_FNS_[rrr,rri,rir,rii,irr,iri,iir,iii] | 32 = 32? 32? 32? | fns.b32 $0, $1, $2, $3
@nvvm.fns
PRMT_B32[rrr,rri,rir,rii,irr,iri,iir] | 32 = 32? 32? 32? permute | prmt.b32$4 $0, $1, $2, $3
# 291 is 0x0123, the bytes in reverse
@bswap.i32 | PRMT_B32 0 =0 =291 =0
for M /0 .f4e/1 .b4e/2
@nvvm.prmt<M> | PRMT_B32 * =<M1>
for M rc8/3 ecl/4 ecr/5 rc16/6
@nvvm.prmt.<M> | PRMT_B32 0 =0 1 =<M1>

# Predicates and moves
for O AND/and OR/or XOR/xor
<O>_pred[rr,ri] | p = p? p? | <O1>.pred $0, $1, $2 | commutes
NOT_pred | p = p | not.pred $0, $1
for T b16/16 b32/32 b64/64 f16/16 bf16/16 f32/32 f64/64
SELP_<T>[rr,ri,ir,ii] | <T1> = <T1>? <T1>? p | selp.b<T1> $0, $1, $2, $3
for T 1/p/pred 16/16/b16 32/32/b32 64/64/b64
MOV_B<T>_i | <T1> = i | mov.<T2> $0, $1 | cheap
MOV_B<T>_r | <T1> = <T1> | mov.<T2> $0, $1
ProxyRegB<T> | <T1> = <T1> | mov.<T2> $0, $1 | proxy
MOV_B128_r | 128 = 128 | mov.b128 $0, $1 | ptx83
for T F16/16 BF16/16 F32/32 F64/64
MOV_<T>_i | <T1> = i | mov.b<T1> $0, $1 | cheap
for T i16/16/b i32/32/b i64/64/b float/32/f double/64/f
nvvm_move_<T> | <T1> = <T1> | mov.<T2><T1> $0, $1
@nvvm.move.<T>
for N 16/32 32/64
V2I<N>toI<N1> | <N1> = <N> <N> | mov.b<N1> $0, {$1, $2}
I<N1>toV2I<N> | <N> <N> = <N1> | mov.b<N1> {$0, $1}, $2
I<N1>toI<N>L_Sink | <N> = <N1> | mov.b<N1> {$0, _}, $1 | ptx71
I<N1>toI<N>H_Sink | <N> = <N1> | mov.b<N1> {_, $0}, $1 | ptx71
I<N1>toI<N>L | <N> = <N1> | { .reg .b<N> tmp; mov.b<N1> {$0, tmp}, $1; }
I<N1>toI<N>H | <N> = <N1> | { .reg .b<N> tmp; mov.b<N1> {tmp, $0}, $1; }
@nvvm.d2i.lo | I64toI32L
@nvvm.d2i.hi | I64toI32H
@nvvm.lohi.i2d | V2I32toI64
V4I16toI64 | 64 = 16 16 16 16 | mov.b64 $0, {$1, $2, $3, $4}
I64toV4I16 | 16 16 16 16 = 64 | mov.b64 {$0, $1, $2, $3}, $4
V2I64toI128 | 128 = 64 64 | mov.b128 $0, {$1, $2} | ptx83
I128toV2I64 | 64 64 = 128 | mov.b128 {$0, $1}, $2 | ptx83
"""

_FLOATS: Final = """
for O FADD/add/commutes FSUB/sub/ FMUL/mul/commutes
for R / _rn/.rn
for H f16/16 f16x2/32
for B bf16/16 bf16x2/32
<O><R>f32[rr,ri] | 32 = 32? 32? ftz | <O1><R1>$3.f32 $0, $1, $2 | <O2>
<O><R>f64[rr,ri] | 64 = 64? 64? | <O1><R1>.f64 $0, $1, $2 | <O2>
<O><R><H>[rr] | <H1> = <H1>? <H1>? ftz | <O1><R1>$3.<H> $0, $1, $2 | <O2>
<O><R><B>[rr] | <B1> = <B1>? <B1>? | <O1><R1>.<B> $0, $1, $2 | <O2> sm90
for H f16/16/f16/F16/F16 f16x2/32/v2f16/F16x2/F16X2
for B bf16/16/bf16/BF16/BF16 bf16x2/32/v2bf16/BF16x2/BF16X2
for I fma fmuladd
FMA_F32[rrr,rir,rri,rii,iir] | 32 = 32? 32? 32? ftz | fma.rn$4.f32 $0, $1, $2, $3
@<I>.f32 | FMA_F32 * ftz
FMA_F64[rrr,rir,rri,rii,iir] | 64 = 64? 64? 64? | fma.rn.f64 $0, $1, $2, $3
@<I>.f64
FMA_<H3>[rrr] | <H1> = <H1>? <H1>? <H1>? ftz | fma.rn$4.<H> $0, $1, $2, $3
@<I>.<H2> | FMA_<H3> * =0
FMA_<B3>[rrr] | <B1> = <B1>? <B1>? <B1>? | fma.rn.<B> $0, $1, $2, $3 | sm80
@<I>.<B2>
FMARELU_<H4> | <H1> = <H1> <H1> <H1> ftz | fma.rn$4.relu.<H> $0, $1, $2, $3 | sm80
FMARELU_<B4> | <B1> = <B1> <B1> <B1> | fma.rn.relu.<B> $0, $1, $2, $3 | sm80
FDIV32[rr,ri]_prec | 32 = 32? 32? ftz | div.rn$3.f32 $0, $1, $2
FDIV32[rr,ri] | 32 = 32? 32? ftz | div.full$3.f32 $0, $1, $2
DIV_APPROX_F32_[rr,ri] | 32 = 32? 32? ftz | div.approx$3.f32 $0, $1, $2
FDIV64[rr,ri] | 64 = 64? 64? | div.rn.f64 $0, $1, $2
FRCP32r_prec | 32 = 32 ftz | rcp.rn$2.f32 $0, $1
RCP_APPROX_F32_r | 32 = 32 ftz | rcp.approx$2.f32 $0, $1
FRCP64r | 64 = 64 | rcp.rn.f64 $0, $1
for O FNEG/neg FABS/abs FSQRT/sqrt.rn
<O>f32 | 32 = 32 ftz | <O1>$2.f32 $0, $1
<O>f64 | 64 = 64 | <O1>.f64 $0, $1
for O FNEG/neg FABS/abs
<O>_H<H> | <H1> = <H1> ftz | <O1>$2.<H> $0, $1 | ptx65
<O>_H<B> | <B1> = <B1> | <O1>.<B> $0, $1 | sm80
@sqrt.f32 | FSQRTf32 * ftz
@sqrt.f64 | FSQRTf64
@fabs.f32 | FABSf32 * =0
@fabs.f64 | FABSf64
@fabs.<H2> | FABS_H<H> * =0
@fabs.<B2> | FABS_H<B>
for W 32 64
COPYSIGN_F<W>RT | <W> = <W> <W> | copysign.f<W> $0, $1, $2
@copysign.f<W> | COPYSIGN_F<W>RT 1 0
TESTINF_f<W>r | p = <W> | testp.infinite.f<W> $0, $1
SETP_f32[rr,ri,ir] | p = 32? 32? fcmp ftz | setp$3$4.f32 $0, $1, $2
SETP_f64[rr,ri,ir] | p = 64? 64? fcmp | setp$3.f64 $0, $1, $2
SETP_f16[rr] | p = 16? 16? fcmp ftz | setp$3$4.f16 $0, $1, $2
SETP_bf16[rr] | p = 16? 16? fcmp ftz | setp$3.bf16 $0, $1, $2 | sm90
SETP_f16x2[rr] | p p = 32? 32? fcmp ftz | setp$4$5.f16x2 $0|$1, $2, $3
SETP_bf16x2[rr] | p p = 32? 32? fcmp ftz | setp$4.bf16x2 $0|$1, $2, $3 | sm90

# Minimum and maximum
for O MIN/min/FMIN/FMIN MAX/max/FMAX/FMAN
for N num imumnum
<O>_f64_[rr,ri] | 64 = 64? 64? | <O1>.f64 $0, $1, $2 | commutes
@<O1><N>.f64
@nvvm.f<O1>.d
for N //num/sm75/ _NAN/.NaN/imum/sm80/.nan
<O><N>_f32_[rr,ri] | 32 = 32? 32? ftz | <O1>$3<N1>.f32 $0, $1, $2 | commutes <N3>
<O><N>_<H>_[rr] | <H1> = <H1>? <H1>? ftz | <O1>$3<N1>.<H> $0, $1, $2 | commutes sm80
<O><N>_<B>_[rr] | <B1> = <B1>? <B1>? | <O1><N1>.<B> $0, $1, $2 | commutes sm80
for Z /0// .ftz/-1/_ftz/_FTZ
@nvvm.f<O1><Z><N4>.f | <O><N>_f32_ * =<Z1>
for N /num /imumnum _NAN/imum
@<O1><N1>.f32 | <O><N>_f32_ * ftz
@<O1><N1>.<H2> | <O><N>_<H>_ * =0
@<O1><N1>.<B2> | <O><N>_<B>_
for N /// .nan/.NaN/_NaN/_NAN
for X //sm80 .xorsign.abs/_xorsign_abs/sm86,ptx72
INT_NVVM_<O2><Z3><N3>_XORSIGN_ABS_F | 32 = 32 32 | <O1><Z><N1>.xorsign.abs.f32 $0, $1, $2 | sm86 ptx72
@nvvm.f<O1><Z><N>.xorsign.abs.f
INT_NVVM_<O3><Z2><N2><X1>_<H> | <H1> = <H1> <H1> | <O1><Z><N1><X>.<H> $0, $1, $2 | <X2>
@nvvm.f<O1><Z><N><X>.<H>
INT_NVVM_<O3><N2><X1>_<B> | <B1> = <B1> <B1> | <O1><N1><X>.<B> $0, $1, $2 | <X2>
@nvvm.f<O1><N><X>.<B>

# Arithmetic with a stated rounding
for R rn/RN rz/RZ rm/RM rp/RP
for A // .sat/_sat/_SAT
for O ADD/add MUL/mul DIV/div
INT_NVVM_<O>_<R1><Z3>_F | 32 = 32 32 | <O1>.<R><Z>.f32 $0, $1, $2
@nvvm.<O1>.<R><Z>.f
INT_NVVM_<O>_<R1>_D | 64 = 64 64 | <O1>.<R>.f64 $0, $1, $2
@nvvm.<O1>.<R>.d
INT_NVVM_ADD_<R1>_SAT<Z3>_F | 32 = 32 32 | add.<R><Z>.sat.f32 $0, $1, $2
@nvvm.add.<R><Z>.sat.f
INT_NVVM_SUB_<R><Z2><A1>_F | 32 = 32 32 | sub.<R><Z><A>.f32 $0, $1, $2
INT_NVVM_SUB_<R>_D | 64 = 64 64 | sub.<R>.f64 $0, $1, $2
for O RCP/rcp SQRT/sqrt
INT_NVVM_<O>_<R1><Z3>_F | 32 = 32 | <O1>.<R><Z>.f32 $0, $1
@nvvm.<O1>.<R><Z>.f
INT_NVVM_<O>_<R1>_D | 64 = 64 | <O1>.<R>.f64 $0, $1
@nvvm.<O1>.<R>.d
@nvvm.sqrt.f | FSQRTf32 * ftz
INT_NVVM_FMA_<R><Z2><A1>_f32 | 32 = 32 32 32 | fma.<R><Z><A>.f32 $0, $1, $2, $3
@nvvm.fma.<R><Z><A>.f
INT_NVVM_FMA_<R>_f64 | 64 = 64 64 64 | fma.<R>.f64 $0, $1, $2, $3
@nvvm.fma.<R>.d
for A //sm75 .sat/_sat/sm75 .relu/_relu/sm80
INT_NVVM_FMA_rn<Z2><A1>_<H> | <H1> = <H1> <H1> <H1> | fma.rn<Z><A>.<H> $0, $1, $2, $3 | <A2>
@nvvm.fma.rn<Z><A>.<H>
for A / .relu/_relu
INT_NVVM_FMA_rn<A1>_<B> | <B1> = <B1> <B1> <B1> | fma.rn<A>.<B> $0, $1, $2, $3 | sm80
@nvvm.fma.rn<A>.<B>
INT_NVVM_NEG_<B4> | <B1> = <B1> | neg.<B> $0, $1 | sm80
@nvvm.neg.<B>
ABS_F32<Z3> | 32 = 32 | abs<Z>.f32 $0, $1
@nvvm.fabs<Z>.f32
ABS_F64 | 64 = 64 | abs.f64 $0, $1
@nvvm.fabs.f64
ABS_<H4><Z3> | <H1> = <H1> | abs<Z>.<H> $0, $1 | ptx65
@nvvm.fabs<Z>.<H2>
ABS_<B4> | <B1> = <B1> | abs.<B> $0, $1 | sm80
@nvvm.fabs.<B2>

# Approximations
@nvvm.div.full<Z> | FDIV32 * =<Z1>
@nvvm.div.approx<Z>.f | DIV_APPROX_F32_ * =<Z1>
for O SIN/sin COS/cos LG2/lg2 EX2/ex2 RSQRT/rsqrt
<O>_APPROX_f32 | 32 = 32 ftz | <O1>.approx$2.f32 $0, $1
for O SIN/sin COS/cos LG2/lg2 RSQRT/rsqrt
@nvvm.<O1>.approx<Z>.f | <O>_APPROX_f32 * =<Z1>
@nvvm.ex2.approx<Z>.f32 | EX2_APPROX_f32 * =<Z1>
for O SIN/sin COS/cos LG2/log2 EX2/exp2
@<O1>.f32 | <O>_APPROX_f32 * ftz
TANH_APPROX_f32 | 32 = 32 | tanh.approx.f32 $0, $1 | ptx70
@tanh.f32
EX2_APPROX_<H> | <H1> = <H1> | ex2.approx.<H> $0, $1 | ptx70
@nvvm.ex2.approx.<H2>
EX2_APPROX_<B> | <B1> = <B1> | ex2.approx.ftz.<B> $0, $1 | sm90
@nvvm.ex2.approx.ftz.<B2>
RSQRT_APPROX_f64 | 64 = 64 ftz | rsqrt.approx$2.f64 $0, $1
@nvvm.rsqrt.approx<Z>.d | RSQRT_APPROX_f64 * =<Z1>
INT_NVVM_SQRT_APPROX<Z3>_F | 32 = 32 | sqrt.approx<Z>.f32 $0, $1
@nvvm.sqrt.approx<Z>.f
for T f/F/32 d/D/64
INT_NVVM_RCP_APPROX_FTZ_<T1> | <T2> = <T2> | rcp.approx.ftz.f<T2> $0, $1
@nvvm.rcp.approx.ftz.<T>
"""

_CONVERSIONS: Final = """
for D s8/16 u8/16 s16/16 u16/16 s32/32 u32/32 s64/64 u64/64 f16/16 f32/32 f64/64
for S s8/16 u8/16 s16/16 u16/16 s32/32 u32/32 s64/64 u64/64 f16/16 f32/32 f64/64
CVT_<D>_<S> | <D1> = <S1> mode | cvt$2.<D>.<S> $0, $1
for S s16/16 u16/16 s32/32 u32/32 s64/64 u64/64 f16/16 f64/64
CVT_bf16_<S> | 16 = <S1> mode | cvt$2.bf16.<S> $0, $1 | sm90
CVT_<S>_bf16 | <S1> = 16 mode | cvt$2.<S>.bf16 $0, $1 | sm90
CVT_bf16_bf16 | 16 = 16 mode | cvt$2.bf16.bf16 $0, $1 | sm90
CVT_bf16_f32 | 16 = 32 mode | cvt$2.bf16.f32 $0, $1 | sm80
CVT_f32_bf16 | 32 = 16 mode | cvt$2.f32.bf16 $0, $1 | sm80 ptx71
for N 16/8 32/8 32/16 64/8 64/16 64/32
CVT_INREG_s<N>_s<N1> | <N> = <N> | cvt.s<N>.s<N1> $0, $1
for O floor/3 ceil/4 trunc/2 rint/1 nearbyint/1 roundeven/1
for T f16/ bf16/ f32/+ftz f64/
@<O>.<T> | CVT_<T>_<T> * =<O1><T1>
for T f/f32/0 ftz.f/f32/16 d/f64/0
for O floor/3 ceil/4 trunc/2 round/1 saturate/32
@nvvm.<O>.<T> | CVT_<T1>_<T1> * =<O1>+<T2>
for R rn/1/5 rz/2/6 rm/3/7 rp/4/8
for I i/s32 ui/u32 ll/s64 ull/u64
for Z /0 .ftz/16
@nvvm.f2<I>.<R><Z> | CVT_<I1>_f32 * =<R1>+<Z1>
@nvvm.d2<I>.<R> | CVT_<I1>_f64 * =<R1>
@nvvm.<I>2f.<R> | CVT_f32_<I1> * =<R2>
@nvvm.<I>2d.<R> | CVT_f64_<I1> * =<R2>
@nvvm.d2f.<R><Z> | CVT_f32_f64 * =<R2>+<Z1>
@nvvm.f2h.rn<Z> | CVT_f16_f32 * =5+<Z1>
for R rn/5 rz/6
for L /0// .relu/64/_relu/sm80
for F //ptx70/ .satfinite/_sf/ptx81/_satf
for T f16 bf16
CVT_<T>_f32_sf | 16 = 32 mode | cvt$2.satfinite.<T>.f32 $0, $1 | sm80 ptx81
@nvvm.f2<T>.<R><L><F> | CVT_<T>_f32<F1> * =<R1>+<L1> <L3>
CVT_<T>x2_f32<F1> | 32 = 32 32 mode | cvt$3<F>.<T>x2.f32 $0, $1, $2 | sm80 <F2>
@nvvm.ff2<T>x2.<R><L><F> | CVT_<T>x2_f32<F1> * =<R1>+<L1>
CVT_to_tf32_<R><L2> | 32 = 32 | cvt.<R><L>.tf32.f32 $0, $1 | sm90
@nvvm.f2tf32.<R><L>
CVT_to_tf32_rna<F3> | 32 = 32 | cvt.rna<F>.tf32.f32 $0, $1 | sm80 <F2>
@nvvm.f2tf32.rna<F>
for E e4m3x2 e5m2x2
CVT_<E>_f32 | 16 = 32 32 mode | cvt$3.satfinite.<E>.f32 $0, $1, $2 | sm89 ptx81
@nvvm.ff.to.<E>.rn<L> | CVT_<E>_f32 * =5+<L1>
CVT_<E>_f16x2 | 16 = 32 mode | cvt$2.satfinite.<E>.f16x2 $0, $1 | sm89 ptx81
@nvvm.f16x2.to.<E>.rn<L> | CVT_<E>_f16x2 * =5+<L1>
CVT_f16x2_<E> | 32 = 16 mode | cvt$2.f16x2.<E> $0, $1 | sm89 ptx81
@nvvm.<E>.to.f16x2.rn<L> | CVT_f16x2_<E> * =5+<L1>
"""

_MEMORY: Final = """
for W 16 32 64
LD_i<W> | <W> = order scope space sign i i address | ld$1$2$3$4$5 $0, [$7] | loads
LDV_i<W>_v2 | <W> <W> = order scope space sign i i address | ld$2$3$4.v2$5$6 {$0, $1}, [$8] | loads
LDV_i<W>_v4 | <W> <W> <W> <W> = order scope space sign i i address | ld$4$5$6.v4$7$8 {$0, $1, $2, $3}, [$A] | loads
LD_GLOBAL_NC_i<W> | <W> = sign i i address | ld.global.nc$1$2 $0, [$4]
LD_GLOBAL_NC_v2i<W> | <W> <W> = sign i i address | ld.global.nc.v2$2$3 {$0, $1}, [$5]
LD_GLOBAL_NC_v4i<W> | <W> <W> <W> <W> = sign i i address | ld.global.nc.v4$4$5 {$0, $1, $2, $3}, [$7]
LDU_GLOBAL_i<W> | <W> = i address | ldu.global.b$1 $0, [$2] | loads
LDU_GLOBAL_v2i<W> | <W> <W> = i address | ldu.global.v2.b$2 {$0, $1}, [$3] | loads
ST_i<W> | = x order scope space i address | st$1$2$3.b$4 [$5], $0 | stores
STV_i<W>_v2 | = x x order scope space i address | st$2$3$4.v2.b$5 [$6], {$0, $1} | stores
STV_i<W>_v4 | = x x x x order scope space i address | st$4$5$6.v4.b$7 [$8], {$0, $1, $2, $3} | stores

# Addresses
for W 32/ 64/_64
MOV_B<W>_sym | <W> = i | mov.b<W> $0, $1 | cheap
MOV<W>_PARAM | <W> = i | mov.b<W> $0, $1
MOV_DEPOT_ADDR<W1> | <W> = i | mov.b<W> $0, __local_depot
DYNAMIC_STACKALLOC<W> | <W> = <W> i | alloca.u<W> $0, $1, $2 | effects ptx73
STACKSAVE_<W> | <W> = | stacksave.u<W> $0 | effects ptx73
STACKRESTORE_<W> | = <W> | stackrestore.u<W> $0 | effects ptx73
@stacksave | STACKSAVE_64
@stackrestore | STACKRESTORE_64
LEA_ADDRi64 | 64 = x i | add.u64 $0, $1, $2 | cheap
for S global/global/ptx63 shared/shared/ptx63 const/const/ptx63 local/local/ptx63 param/param/ptx77 \
shared_cluster/shared::cluster/sm90
cvta_<S>_64 | 64 = 64 | cvta.<S1>.u64 $0, $1 | <S2>
cvta_to_<S>_64 | 64 = 64 | cvta.to.<S1>.u64 $0, $1 | <S2>
for S global shared const local
isspace_<S>_64 | p = 64 | isspacep.<S> $0, $1
@nvvm.isspacep.<S>
isspace_shared_cluster_64 | p = 64 | isspacep.shared::cluster $0, $1 | sm90
@nvvm.isspacep.shared.cluster
for S // _shared_cluster/.shared::cluster/.shared.cluster
mapa<S>_64 | 64 = 64 32 | mapa<S1>.u64 $0, $1, $2 | sm90
@nvvm.mapa<S2>
getctarank<S>_64 | 32 = 64 | getctarank<S1>.u64 $0, $1 | sm90
@nvvm.getctarank<S2>
for S / _GLOBAL/.global _LOCAL/.local
for L L1 L2
PREFETCH<S>_<L> | = address | prefetch<S1>.<L> [$0] | effects
@nvvm.prefetch<S1>.<L>
for E LAST/last NORMAL/normal
PREFETCH_GLOBAL_L2_EVICT_<E> | = address | prefetch.global.L2::evict_<E1> [$0] | effects sm80 ptx74
@nvvm.prefetch.global.L2.evict.<E1>
PREFETCHU_L1 | = address | prefetchu.L1 [$0] | effects
@nvvm.prefetchu.L1
for S / _GLOBAL/.global
APPLYPRIORITY<S>_L2_EVICT_NORMAL | = address i | applypriority<S1>.L2::evict_normal [$0], $1 | effects sm80 ptx74
@nvvm.applypriority<S1>.L2.evict.normal
DISCARD<S>_L2 | = address i | discard<S1>.L2 [$0], $1 | effects sm80 ptx74
@nvvm.discard<S1>.L2

# Atomics. Those marked `atomic` take their order and scope from their memory operand.
for W 32 64
for S G/.global S/.shared S_C/.shared::cluster GEN/
for O ATOM_ADD/add.u ATOM_AND/and.b ATOM_OR/or.b ATOM_XOR/xor.b ATOM_SWAP/exch.b ATOMIC_MAX/max.s ATOMIC_MIN/min.s \
ATOMIC_UMAX/max.u ATOMIC_UMIN/min.u
INT_PTX_<O>_<W>_<S>[r,i] | <W> = address <W>? | atom<S1>.<O1><W> $0, [$1], $2 | atomic
for O INC_32/inc.u32/32 DEC_32/dec.u32/32 ADD_F32/add.f32/32 ADD_F64/add.f64/64
INT_PTX_ATOM_<O>_<S>[r,i] | <O2> = address <O2>? | atom<S1>.<O1> $0, [$1], $2 | atomic
for T F16/f16/sm75 BF16/bf16/sm90
INT_PTX_ATOM_ADD_<T>_<S>[r] | 16 = address 16? | atom<S1>.add.noftz.<T1> $0, [$1], $2 | atomic <T2>
for C cta sys
INT_PTX_SATOM_ADD_<T1>_<C>gen[r] | 16 = address 16? | atom.<C>.add.noftz.<T1> $0, [$1], $2 | loads stores <T2>
for O ADD_u/add.u ADD_f/add.f AND_b/and.b OR_b/or.b XOR_b/xor.b EXCH_b/exch.b MAX_s/max.s MIN_s/min.s MAX_u/max.u \
MIN_u/min.u
INT_PTX_SATOM_<O><W>_<C>gen[r,i] | <W> = address <W>? | atom.<C>.<O1><W> $0, [$1], $2 | loads stores
for O ADD_s/add.s INC_u/inc.u DEC_u/dec.u
INT_PTX_SATOM_<O>32_<C>gen[r,i] | 32 = address 32? | atom.<C>.<O1>32 $0, [$1], $2 | loads stores
for W 16 32 64
INT_PTX_ATOM_CAS_<W>_[rr,ri,ir,ii] | <W> = address <W>? <W>? order scope space | \
atom$4$5$6.cas.b<W> $0, [$1], $2, $3 | loads stores
ATOM_CAS_B128 | 64 64 = address 64 64 64 64 order scope space | { .reg .b128 %old, %new; mov.b128 %old, {$3, $4}; \
mov.b128 %new, {$5, $6}; atom$7$8$9.cas.b128 %old, [$2], %old, %new; mov.b128 {$0, $1}, %old; } | \
loads stores sm90 ptx84
for C cta/sm75 cluster/sm90 gpu/sm75 sys/sm75
for O seq_cst/sc/ptx63 acq_rel/acq_rel/ptx63 acquire/acquire/sm90,ptx86 release/release/sm90,ptx86
atomic_thread_fence_<O>_<C> | = | fence.<O1>.<C> | effects <C1> <O2>
for C CTA/cta GL/gl SYS/sys
INT_MEMBAR_<C> | = | membar.<C1> | effects
@nvvm.membar.<C1>
@nvvm.fence.sc.cluster | atomic_thread_fence_seq_cst_cluster
INT_FENCE_SC_CLUSTER | = | fence.sc.cluster | effects sm90
INT_FENCE_MBARRIER_INIT_RELEASE_CLUSTER | = | fence.mbarrier_init.release.cluster | effects sm90 ptx80
@nvvm.fence.mbarrier_init.release.cluster
anonymous_15045 | = | fence.proxy.alias | effects ptx75
@nvvm.fence.proxy.alias
for P 15046// 15047/.global/.global 15048/.shared::cta/.shared_cta 15049/.shared::cluster/.shared_cluster
anonymous_<P> | = | fence.proxy.async<P1> | effects sm90 ptx80
@nvvm.fence.proxy.async<P2>
for C CTA/cta CLUSTER/cluster GPU/gpu SYS/sys
INT_FENCE_PROXY_TENSORMAP_GENERIC_RELEASE_<C> | = | fence.proxy.tensormap::generic.release.<C1> | effects sm90 ptx83
@nvvm.fence.proxy.tensormap_generic.release.<C1>

# Asynchronous copies, and barriers in memory
for C CA/ca/4 CA/ca/8 CA/ca/16 CG/cg/16
CP_ASYNC_<C>_SHARED_GLOBAL_<C2> | = address address | cp.async.<C1>.shared.global [$0], [$1], <C2> | effects sm80
@nvvm.cp.async.<C1>.shared.global.<C2>
CP_ASYNC_<C>_SHARED_GLOBAL_<C2>_s | = address address 32 | \
cp.async.<C1>.shared.global [$0], [$1], <C2>, $2 | effects sm80
@nvvm.cp.async.<C1>.shared.global.<C2>.s
for B //sm80 _BULK/.bulk/sm90,ptx80
CP_ASYNC<B>_COMMIT_GROUP | = | cp.async<B1>.commit_group | effects <B2>
@nvvm.cp.async<B1>.commit.group
CP_ASYNC<B>_WAIT_GROUP | = i | cp.async<B1>.wait_group $0 | effects <B2>
@nvvm.cp.async<B1>.wait.group
CP_ASYNC_BULK_WAIT_GROUP_READ | = i | cp.async.bulk.wait_group.read $0 | effects sm90 ptx80
@nvvm.cp.async.bulk.wait.group.read
CP_ASYNC_WAIT_ALL | = | cp.async.wait_all | effects sm80
@nvvm.cp.async.wait.all
for S / _SHARED/.shared
for N / _NOINC/.noinc
CP_ASYNC_MBARRIER_ARRIVE<N><S> | = address | cp.async.mbarrier.arrive<N1><S1>.b64 [$0] | effects convergent sm80
@nvvm.cp.async.mbarrier.arrive<N1><S1>
MBARRIER_INIT<S> | = address 32 | mbarrier.init<S1>.b64 [$0], $1 | effects convergent sm80
@nvvm.mbarrier.init<S1>
MBARRIER_INVAL<S> | = address | mbarrier.inval<S1>.b64 [$0] | effects convergent sm80
@nvvm.mbarrier.inval<S1>
for D // _DROP/_drop/.drop
MBARRIER_ARRIVE<D><S> | 64 = address | mbarrier.arrive<D1><S1>.b64 $0, [$1] | effects convergent sm80
@nvvm.mbarrier.arrive<D2><S1>
MBARRIER_ARRIVE<D>_NOCOMPLETE<S> | 64 = address 32 | \
mbarrier.arrive<D1>.noComplete<S1>.b64 $0, [$1], $2 | effects convergent sm80
@nvvm.mbarrier.arrive<D2>.noComplete<S1>
MBARRIER_TEST_WAIT<S> | p = address 64 | mbarrier.test_wait<S1>.b64 $0, [$1], $2 | effects convergent sm80
@nvvm.mbarrier.test.wait<S1>
MBARRIER_PENDING_COUNT | 32 = 64 | mbarrier.pending_count.b64 $0, $1 | sm80
@nvvm.mbarrier.pending.count

# Matrices. The last operand is the PTX version, on which LLVM's spelling depends.
for M //p0/20730/20733/20736/20844/20847/20850 /.shared/p3/20675/20687/20697/20829/20836/20841 \
.trans//p0/20802/20805/20808/20880/20883/20886 .trans/.shared/p3/20758/20762/20766/20854/20858/20862
anonymous_<M3> | 32 = address i | ldmatrix.sync.aligned.m8n8.x1<M><M1>.b16 {$0}, [$1] | effects convergent ptx65
@nvvm.ldmatrix.sync.aligned.m8n8.x1<M>.b16.<M2> | anonymous_<M3> * =65
anonymous_<M4> | 32 32 = address i | \
ldmatrix.sync.aligned.m8n8.x2<M><M1>.b16 {$0, $1}, [$2] | effects convergent ptx65
@nvvm.ldmatrix.sync.aligned.m8n8.x2<M>.b16.<M2> | anonymous_<M4> * =65
anonymous_<M5> | 32 32 32 32 = address i | \
ldmatrix.sync.aligned.m8n8.x4<M><M1>.b16 {$0, $1, $2, $3}, [$4] | effects convergent ptx65
@nvvm.ldmatrix.sync.aligned.m8n8.x4<M>.b16.<M2> | anonymous_<M5> * =65
anonymous_<M6> | = address 32 i | stmatrix.sync.aligned.m8n8.x1<M><M1>.b16 [$0], {$1} | effects convergent sm90
@nvvm.stmatrix.sync.aligned.m8n8.x1<M>.b16.<M2> | anonymous_<M6> * =78
anonymous_<M7> | = address 32 32 i | \
stmatrix.sync.aligned.m8n8.x2<M><M1>.b16 [$0], {$1, $2} | effects convergent sm90
@nvvm.stmatrix.sync.aligned.m8n8.x2<M>.b16.<M2> | anonymous_<M7> * =78
anonymous_<M8> | = address 32 32 32 32 i | \
stmatrix.sync.aligned.m8n8.x4<M><M1>.b16 [$0], {$1, $2, $3, $4} | effects convergent sm90
@nvvm.stmatrix.sync.aligned.m8n8.x4<M>.b16.<M2> | anonymous_<M8> * =78
for O FENCE/fence COMMIT_GROUP/commit_group
WGMMA_<O>_SYNC_ALIGNED | = | wgmma.<O1>.sync.aligned | effects convergent sm90 specific
@nvvm.wgmma.<O1>.sync.aligned
WGMMA_WAIT_GROUP_SYNC_ALIGNED | = i | wgmma.wait_group.sync.aligned $0 | effects convergent sm90 specific
@nvvm.wgmma.wait_group.sync.aligned
"""

_THREADS: Final = """
for D x y z w
for R TID/tid/tid/sm75 NTID/ntid/ntid/sm75 CTAID/ctaid/ctaid/sm75 NCTAID/nctaid/nctaid/sm75 \
CLUSTERID/clusterid/clusterid/sm90 NCLUSTERID/nclusterid/nclusterid/sm90 \
CLUSTER_CTAID/cluster_ctaid/cluster.ctaid/sm90 CLUSTER_NCTAID/cluster_nctaid/cluster.nctaid/sm90
INT_PTX_SREG_<R>_<D> | 32 = | mov.u32 $0, %<R1>.<D> | <R3>
@nvvm.read.ptx.sreg.<R2>.<D>
for R CTARANK/ctarank NCTARANK/nctarank
INT_PTX_SREG_CLUSTER_<R> | 32 = | mov.u32 $0, %cluster_<R1> | sm90
@nvvm.read.ptx.sreg.cluster.<R1>
for R EQ/eq LE/le LT/lt GE/ge GT/gt
INT_PTX_SREG_LANEMASK_<R> | 32 = | mov.u32 $0, %lanemask_<R1>
@nvvm.read.ptx.sreg.lanemask.<R1>
for R DYNAMIC_SMEM_SIZE/dynamic_smem_size/ TOTAL_SMEM_SIZE/total_smem_size/ AGGR_SMEM_SIZE/aggr_smem_size/sm90,ptx81 \
PM0/pm0/effects PM1/pm1/effects PM2/pm2/effects PM3/pm3/effects
INT_PTX_SREG_<R> | 32 = | mov.u32 $0, %<R1> | <R2>
@nvvm.read.ptx.sreg.<R1>
for R LANEID/laneid/32/ WARPID/warpid/32/effects NWARPID/nwarpid/32/ SMID/smid/32/effects NSMID/nsmid/32/ \
GRIDID/gridid/32/ CLOCK/clock/32/effects CLOCK64/clock64/64/effects GLOBALTIMER/globaltimer/64/effects
SREG_<R> | <R2> = | mov.u<R2> $0, %<R1> | <R3>
@nvvm.read.ptx.sreg.<R1>
SREG_GLOBALTIMER_LO | 32 = | mov.u32 $0, %globaltimer_lo | effects
@nvvm.read.ptx.sreg.globaltimer.lo
@readcyclecounter | SREG_CLOCK64
@readsteadycounter | SREG_GLOBALTIMER
INT_PTX_SREG_WARPSIZE | 32 = | mov.u32 $0, WARP_SZ
@nvvm.read.ptx.sreg.warpsize
MOV_SPECIAL | 32 = 32 | mov.b32 $0, $1
for N 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
@nvvm.read.ptx.sreg.envreg<N> | MOV_SPECIAL $envreg<N>
is_explicit_cluster | p = | mov.pred $0, %is_explicit_cluster | sm90
@nvvm.is_explicit_cluster

# Barriers
for A /barrier//_COUNT _ALIGNED/bar/.aligned/
BARRIER_CTA_SYNC<A>_ALL_[r,i] | = 32? | <A1>.sync $0 | effects convergent
@nvvm.barrier.cta.sync<A2>.all
for O SYNC/sync ARRIVE/arrive
BARRIER_CTA_<O><A>_[rr,ri,ir,ii] | = 32? 32? | <A1>.<O1> $0, $1 | effects convergent
@nvvm.barrier.cta.<O1><A2>.count
for O AND/and/p/pred OR/or/p/pred POPC/popc/32/u32
BARRIER_CTA_RED_<O><A>_ALL_[r,i]p | <O2> = 32? p | <A1>.red.<O1>.<O3> $0, $1, $2 | effects convergent
@nvvm.barrier.cta.red.<O1><A2>.all
BARRIER_CTA_RED_<O><A><A3>_[rr,ri,ir,ii]p | <O2> = 32? 32? p | <A1>.red.<O1>.<O3> $0, $1, $2, $3 | effects convergent
@nvvm.barrier.cta.red.<O1><A2>.count
INT_BAR_WARP_SYNC_[R,I] | = 32? | bar.warp.sync $0 | effects convergent
@nvvm.bar.warp.sync
for A / _aligned/.aligned
for O arrive/arrive/ptx78 arrive_relaxed/arrive.relaxed/ptx80 wait/wait/ptx78
barrier_cluster_<O><A> | = | barrier.cluster.<O1><A1> | effects convergent sm90 <O2>
@nvvm.barrier.cluster.<O1><A1>

# Between the lanes of a warp. LLVM has no names for the shuffles: each has eight numbers, one for each of its forms.
for M up/i32/14893/14901 up/f32/14909/14917 down/i32/14925/14933 down/f32/14941/14949 \
bfly/i32/14957/14965 bfly/f32/14973/14981 idx/i32/14989/14997 idx/f32/15005/15013
anonymous_<M2> | 32 = 32 32? 32? 32? | shfl.sync.<M>.b32 $0, $1, $2, $3, $4 | effects convergent
@nvvm.shfl.sync.<M>.<M1> | anonymous_<M2> 1 2 3 0
anonymous_<M3> | 32 p = 32 32? 32? 32? | shfl.sync.<M>.b32 $0|$1, $2, $3, $4, $5 | effects convergent
@nvvm.shfl.sync.<M>.<M1>p | anonymous_<M3> 1 2 3 0
for O ALL/all/p/pred ANY/any/p/pred UNI/uni/p/pred BALLOT/ballot/32/b32
VOTE_SYNC_<O>[r,i] | <O2> = p 32? | vote.sync.<O1>.<O3> $0, $1, $2 | effects convergent
@nvvm.vote.<O1>.sync | VOTE_SYNC_<O> 1 0
for W 32 64
MATCH_ANY_SYNC_<W>[rr,ri,ir,ii] | 32 = <W>? 32? | match.any.sync.b<W> $0, $1, $2 | effects convergent
@nvvm.match.any.sync.i<W> | MATCH_ANY_SYNC_<W> 1 0
MATCH_ALLP_SYNC_<W>[rr,ri,ir,ii] | 32 p = <W>? 32? | match.all.sync.b<W> $0|$1, $2, $3 | effects convergent
@nvvm.match.all.sync.i<W>p | MATCH_ALLP_SYNC_<W> 1 0
for O 15027/umin/min.u 15028/umax/max.u 15029/add/add.s 15030/min/min.s 15031/max/max.s 15032/and/and.b \
15033/xor/xor.b 15034/or/or.b
anonymous_<O> | 32 = 32 32 | redux.sync.<O2>32 $0, $1, $2 | effects convergent sm80
@nvvm.redux.sync.<O1>
ACTIVEMASK | 32 = | activemask.b32 $0 | effects convergent
@nvvm.activemask
INT_ELECT_SYNC_[R,I] | 32 p = 32? | elect.sync $0|$1, $2 | effects convergent sm90 ptx80
@nvvm.elect.sync

# Scheduling
INT_NVVM_NANOSLEEP_[R,I] | = 32? | nanosleep.u32 $0 | effects convergent
@nvvm.nanosleep
INT_PM_EVENT_MASK | = i | pmevent.mask $0 | effects
@nvvm.pm.event.mask
for O WAIT/wait/wait LAUNCH_DEPENDENTS/launch_dependents/launch.dependents
GRIDDEPCONTROL_<O> | = | griddepcontrol.<O1> | effects sm90
@nvvm.griddepcontrol.<O2>
for O 22212/inc 22214/dec
anonymous_<O> | = i | setmaxnreg.<O1>.sync.aligned.u32 $0 | effects convergent sm90 specific
@nvvm.setmaxnreg.<O1>.sync.aligned.u32
"""

_CONTROL: Final = """
GOTO | = block | bra.uni $0 | branch barrier
CBranch | = p block | @$0 bra $1 | branch
BRX_START | = i | $L_brx_$0: .branchtargets | branch unfinished
BRX_ITEM | = block | $0, | branch unfinished
BRX_END | = block 32 i | $0; brx.idx $1, $L_brx_$2 | branch barrier
Return | = | ret | return barrier
EXIT | = | exit | effects convergent
@nvvm.exit
trapinst | = | trap | effects
@trap
trapexitinst | = | trap; exit | effects
debugtrapinst | = | brkpt | effects
@debugtrap

# A call's operands are its callee, whether it has a result, how many parameters it has, and its prototype's number.
Callseq_Start | = i i | { | effects unfinished
Callseq_End | = i i | } | effects unfinished
DECLARE_PARAM_scalar | = i i | .param .b$1 $0 | effects
DECLARE_PARAM_array | = i i i | .param .align $1 .b8 $0[$2] | effects
CALL_PROTOTYPE | = text | $0 | effects unfinished
for C / _conv/convergent
CALL_UNI<C> | = i i i | call.uni | call effects loads stores <C1>
CALL<C> | = x i i i | call | call effects loads stores <C1>
"""

ROWS: Final = _INTEGERS + _FLOATS + _CONVERSIONS + _MEMORY + _THREADS + _CONTROL
