"""Scalar arithmetic."""

from typing import Final

import numpy as np

from lanemask.runtime import bits
from lanemask.runtime.amdgpu.operations.floating import FLOAT_OPERATIONS
from lanemask.runtime.amdgpu.operations.model import Function, Operation, Spread
from lanemask.runtime.floats import Array

BITWISE, SUM, UPWARD = Spread.BITWISE, Spread.SUM, Spread.UPWARD

_LOGIC: Final[dict[str, Function]] = {
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
    "ANDN1": lambda a, b: ~a & b,
    "ANDN2": lambda a, b: a & ~b,
    "ORN1": lambda a, b: ~a | b,
    "ORN2": lambda a, b: a | ~b,
}
_RELATIONS: Final[dict[str, Function]] = {
    "EQ": np.equal,
    "LG": np.not_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
    "LT": np.less,
    "LE": np.less_equal,
}


def _tested(signature: str, function: Function, spread: Spread = Spread.EVERYWHERE) -> Operation:
    """SCC says whether the result is not zero."""

    def with_test(*sources: Array) -> tuple[Array, Array]:
        result = function(*sources)
        return result, result.astype(bool)

    return Operation(signature.replace("=", "bit@scc ="), with_test, spread)


def _writing_exec(word: str, function: Function, saves_old: bool) -> Operation:
    def update(source: Array, old: Array) -> tuple[Array, Array, Array]:
        new = function(source, old)
        return old if saves_old else new, new, new.astype(bool)

    return Operation(f"{word} {word}@exec bit@scc = {word} {word}@exec", update, BITWISE)


def _add_signed(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    return total, (total ^ a) & (total ^ b) < 0


def _subtract_signed(a: Array, b: Array) -> tuple[Array, Array]:
    difference = a - b
    return difference, (a ^ b) & (a ^ difference) < 0


def _shifting_add(amount: int) -> Operation:
    def shift_add(a: Array, b: Array) -> tuple[Array, Array]:
        total = (bits.widened(a) << amount) + b
        return total.astype(np.uint32), total > 0xFFFFFFFF

    return Operation("u32 bit@scc = u32 u32", shift_add, UPWARD)


def _regrouped(value: Array, count: int, source_width: int, result_width: int) -> Array:
    """For each of `count` groups of bits, a group of ones if it has any."""
    groups = [(value >> source_width * index & (1 << source_width) - 1) != 0 for index in range(count)]
    return bits.packed([-group.astype(np.int8) for group in groups], result_width, value.dtype.type)


def _by_width(size: int) -> dict[str, Operation]:
    word, signed, one = f"u{size}", f"i{size}", np.ones(1, f"u{size // 8}")

    def extract(value: Array, field: Array) -> Array:
        return bits.extract(value, field, field >> 16 & 0x7F)

    def has_bit(value: Array, index: Array) -> Array:
        return (bits.shift_right(value, index) & 1).astype(bool)

    def field_mask(width: Array, offset: Array) -> Array:
        return bits.shift_left(bits.shift_left(one, width) - one, offset)

    rows = {
        "S_MOV_B": Operation(f"{word} = {word}", bits.identity, BITWISE),
        "S_CMOV_B": Operation(f"{word} = {word}@dst {word} bit@scc", bits.choose, BITWISE),
        "S_CSELECT_B": Operation(f"{word} = {word} {word} bit@scc", lambda a, b, scc: np.where(scc, a, b), BITWISE),
        "S_NOT_B": _tested(f"{word} = {word}", np.invert, BITWISE),
        "S_WQM_B": _tested(f"{word} = {word}", lambda a: _regrouped(a, size // 4, 4, 4), BITWISE),
        "S_QUADMASK_B": _tested(f"{word} = {word}", lambda a: _regrouped(a, size // 4, 4, 1), BITWISE),
        "S_BREV_B": Operation(f"{word} = {word}", bits.reverse, BITWISE),
        "S_LSHL_B": _tested(f"{word} = {word} u32", bits.shift_left, BITWISE),
        "S_LSHR_B": _tested(f"{word} = {word} u32", bits.shift_right, BITWISE),
        "S_ASHR_I": _tested(f"{signed} = {signed} u32", bits.shift_right, BITWISE),
        "S_BFE_U": _tested(f"{word} = {word} u32", extract, BITWISE),
        "S_BFE_I": _tested(f"{signed} = {signed} u32", extract, BITWISE),
        "S_BFM_B": Operation(f"{word} = u32 u32", field_mask, BITWISE),
        "S_BCNT0_I32_B": _tested(f"u32 = {word}", lambda a: bits.count_ones(~a), UPWARD),
        "S_BCNT1_I32_B": _tested(f"u32 = {word}", bits.count_ones, UPWARD),
        "S_FF0_I32_B": Operation(f"u32 = {word}", lambda a: bits.trailing_zeros(~a), UPWARD),
        "S_FF1_I32_B": Operation(f"u32 = {word}", bits.trailing_zeros, UPWARD),
        "S_FLBIT_I32_B": Operation(f"u32 = {word}", bits.leading_zeros, UPWARD),
        "S_BITCMP0_B": Operation(f"bit@scc = {word} u32", lambda a, index: ~has_bit(a, index), BITWISE),
        "S_BITCMP1_B": Operation(f"bit@scc = {word} u32", has_bit, BITWISE),
        "S_BITSET0_B": Operation(f"{word} = u32 {word}@dst", lambda at, old: old & ~bits.shift_left(one, at), BITWISE),
        "S_BITSET1_B": Operation(f"{word} = u32 {word}@dst", lambda at, old: old | bits.shift_left(one, at), BITWISE),
    }
    for name, function in _LOGIC.items():
        rows[f"S_{name}_B"] = _tested(f"{word} = {word} {word}", function, BITWISE)
        rows[f"S_{name}_SAVEEXEC_B"] = _writing_exec(word, function, saves_old=True)
        rows[f"S_{name}_WREXEC_B"] = _writing_exec(word, function, saves_old=False)
    return {f"{name}{size}": operation for name, operation in rows.items()}


def _by_signedness(kind: str) -> dict[str, Operation]:
    word, suffix = f"{kind}32", f"{kind.upper()}32"
    rows = {
        f"S_MIN_{suffix}": Operation(f"{word} bit@scc = {word} {word}", lambda a, b: (np.minimum(a, b), a < b)),
        f"S_MAX_{suffix}": Operation(f"{word} bit@scc = {word} {word}", lambda a, b: (np.maximum(a, b), a > b)),
        f"S_MUL_HI_{suffix}": Operation(f"{word} = {word} {word}", bits.multiply_high),
    }
    for name, relation in _RELATIONS.items():
        rows[f"S_CMP_{name}_{suffix}"] = Operation(f"bit@scc = {word} {word}", relation)
        rows[f"S_CMPK_{name}_{suffix}"] = Operation(f"bit@scc = {word} {kind}16", relation)
    return rows


SCALAR_OPERATIONS: Final = {
    **{"S" + name[1:]: operation for name, operation in FLOAT_OPERATIONS.items()},  # as the vector unit does them
    "S_CVT_HI_F32_F16": FLOAT_OPERATIONS["V_CVT_F32_F16"],
    "S_CVT_PK_RTZ_F16_F32": FLOAT_OPERATIONS["V_CVT_PKRTZ_F16_F32"],
    **_by_width(32),
    **_by_width(64),
    **_by_signedness("i"),
    **_by_signedness("u"),
    **{f"S_LSHL{amount}_ADD_U32": _shifting_add(amount) for amount in range(1, 5)},
    "S_ADD_U32": Operation("u32 bit@scc = u32 u32", bits.add_carrying, SUM),
    "S_SUB_U32": Operation("u32 bit@scc = u32 u32", bits.subtract_borrowing, SUM),
    "S_ADDC_U32": Operation("u32 bit@scc = u32 u32 bit@scc", bits.add_carrying, SUM),
    "S_SUBB_U32": Operation("u32 bit@scc = u32 u32 bit@scc", bits.subtract_borrowing, SUM),
    "S_ADD_I32": Operation("i32 bit@scc = i32 i32", _add_signed, SUM),
    "S_SUB_I32": Operation("i32 bit@scc = i32 i32", _subtract_signed, SUM),
    "S_ADD_U64": Operation("u64 = u64 u64", np.add, SUM),
    "S_SUB_U64": Operation("u64 = u64 u64", np.subtract, SUM),
    "S_MUL_U64": Operation("u64 = u64 u64", np.multiply, UPWARD),
    "S_MUL_I32": Operation("u32 = u32 u32", np.multiply, UPWARD),
    "S_ABS_I32": _tested("i32 = i32", np.abs),
    "S_ABSDIFF_I32": _tested("i32 = i32 i32", lambda a, b: np.abs(a - b)),
    "S_FLBIT_I32": Operation("u32 = i32", bits.leading_sign_bits),
    "S_FLBIT_I32_I64": Operation("u32 = i64", bits.leading_sign_bits),
    "S_SEXT_I32_I8": Operation("i32 = i8", np.int32, BITWISE),
    "S_SEXT_I32_I16": Operation("i32 = i16", np.int32, BITWISE),
    "S_BITREPLICATE_B64_B32": Operation("u64 = u32", lambda a: _regrouped(bits.widened(a), 32, 1, 2), BITWISE),
    "S_PACK_LL_B32_B16": Operation("u32 = u32 u32", lambda a, b: a & 0xFFFF | b << 16, BITWISE),
    "S_PACK_LH_B32_B16": Operation("u32 = u32 u32", lambda a, b: a & 0xFFFF | b & 0xFFFF0000, BITWISE),
    "S_PACK_HL_B32_B16": Operation("u32 = u32 u32", lambda a, b: a >> 16 | b << 16, BITWISE),
    "S_PACK_HH_B32_B16": Operation("u32 = u32 u32", lambda a, b: a >> 16 | b & 0xFFFF0000, BITWISE),
    "S_CMP_EQ_U64": Operation("bit@scc = u64 u64", np.equal),
    "S_CMP_LG_U64": Operation("bit@scc = u64 u64", np.not_equal),
    "S_MOVK_I32": Operation("i32 = i16", np.int32),
    "S_CMOVK_I32": Operation("i32 = i32@dst i16 bit@scc", bits.choose, BITWISE),
    "S_ADDK_I32": Operation("i32 bit@scc = i32 i16", _add_signed, SUM),
    "S_MULK_I32": Operation("i32 = i32 i16", np.multiply, UPWARD),
}
