"""Vector arithmetic on integers and bits."""

from typing import Final

import numpy as np

from lanemask.runtime import bits
from lanemask.runtime.amdgpu.operations.model import Function, Operation, Spread
from lanemask.runtime.floats import Array

BITWISE, SUM, UPWARD = Spread.BITWISE, Spread.SUM, Spread.UPWARD

_RELATIONS: Final[dict[str, Function]] = {
    "F": lambda a, b: np.zeros((1, 1), bool),
    "LT": np.less,
    "EQ": np.equal,
    "LE": np.less_equal,
    "GT": np.greater,
    "NE": np.not_equal,
    "GE": np.greater_equal,
    "T": lambda a, b: np.ones((1, 1), bool),
}


def _saturable(signature: str, function: Function, spread: Spread = Spread.EVERYWHERE) -> Operation:
    """For a function that is right at any width."""
    return Operation(signature, function, spread, unbounded=function)


def _from_unbounded(signature: str, function: Function, spread: Spread = Spread.EVERYWHERE) -> Operation:
    """For a function that computes in 64 bits."""
    return Operation(signature, lambda *sources: function(*sources).astype(np.uint32), spread, unbounded=function)


def _reversed(function: Function) -> Function:
    return lambda a, b, *rest: function(b, a, *rest)


def _low_24(value: Array, is_signed: bool) -> Array:
    return ((value & 0xFFFFFF ^ 0x800000) - 0x800000) if is_signed else np.bitwise_and(value, 0xFFFFFF)


def _multiply_add_wide(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """With bit 64 of the sum."""
    product = bits.widened(a) * b
    total = product + c
    return total, total < c if c.dtype.kind == "u" else (product & c | (product | c) & total) < 0


def _shift_add_wide(a: Array, amount: Array, c: Array) -> Array:
    """The shifter goes up to 4, and takes a greater amount for none."""
    total: Array = (a << (amount & 7) * (amount & 7 <= 4)) + c
    return total


def _permute_bytes(high: Array, low: Array, selectors: Array) -> Array:
    """Selectors 0 to 7 pick a byte, 8 to 11 the sign of an odd one, 12 zeros, and the rest ones."""
    if selectors.size == 1 and not selectors.item() & 0xF8F8F8F8:
        places = selectors.item().to_bytes(4, "little")
        moved = [(high if at & 4 else low) >> 8 * (at & 3) << 24 >> 24 - 8 * to for to, at in enumerate(places)]
        return np.asarray(moved[0] | moved[1] | moved[2] | moved[3])
    pair = bits.widened(high) << 32 | low
    picked = []
    for selector in (selectors >> shift & 0xFF for shift in range(0, 32, 8)):
        byte = pair >> 8 * selector
        if selector.max() > 7:
            sign = -(pair >> 16 * (selector & 3) + 15 & 1)
            byte = np.where(selector < 8, byte, np.where(selector < 12, sign, (selector > 12) * np.uint64(0xFF)))
        picked.append(byte)
    return bits.packed(picked, 8)


def _align(high: Array, low: Array, amount: Array) -> Array:
    aligned: Array = low >> amount | high << 32 - amount
    return aligned


def _differences(a: Array, b: Array, width: int = 8, skips_zeros: bool = False) -> Array:
    """The sum of the fields' absolute differences, perhaps without those where `b` has a zero."""
    pairs = zip(bits.parts(a.astype(np.uint32), width), bits.parts(b.astype(np.uint32), width), strict=True)
    return sum((np.abs(x - y) * (y != 0 if skips_zeros else 1) for x, y in pairs), np.zeros(1, np.int64))


def _sliding_differences(skips_zeros: bool) -> Operation:
    def slide(a: Array, b: Array, c: Array) -> Array:
        sums = [_differences(a >> 8 * at, b, 8, skips_zeros) + (c >> 16 * at).astype(np.int64) for at in range(4)]
        return bits.packed(sums, 16, np.uint64)

    return Operation("u64 = u64 u32 u64", slide)


def _average_bytes(a: Array, b: Array, c: Array) -> Array:
    triples = zip(bits.parts(a, 8), bits.parts(b, 8), bits.parts(c, 8), strict=True)
    return bits.packed([x + y + (z & 1) >> 1 for x, y, z in triples], 8)


def _median(a: Array, b: Array, c: Array) -> Array:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _by_type(word: str) -> dict[str, Operation]:
    binary, ternary = f"{word} = {word} {word}", f"{word} = {word} {word} {word}"
    rows = {
        "V_ADD": _saturable(binary, np.add, SUM),
        "V_SUB": _saturable(binary, np.subtract, SUM),
        "V_SUBREV": _saturable(binary, _reversed(np.subtract), SUM),
        "V_MAD": _saturable(ternary, lambda a, b, c: a * b + c, UPWARD),
        "V_MUL_LO": Operation(binary, np.multiply, UPWARD),
        "V_MIN": Operation(binary, np.minimum),
        "V_MAX": Operation(binary, np.maximum),
        "V_MIN3": Operation(ternary, lambda a, b, c: np.minimum(np.minimum(a, b), c)),
        "V_MAX3": Operation(ternary, lambda a, b, c: np.maximum(np.maximum(a, b), c)),
        "V_MED3": Operation(ternary, _median),
        "V_MINMAX": Operation(ternary, lambda a, b, c: np.maximum(np.minimum(a, b), c)),
        "V_MAXMIN": Operation(ternary, lambda a, b, c: np.minimum(np.maximum(a, b), c)),
    }
    for name, relation in _RELATIONS.items():
        is_monotonic = word[0] == "u" and name not in ("EQ", "NE")
        rows[f"V_CMP_{name}"] = Operation(
            f"bit = {word} {word}", relation, BITWISE if is_monotonic else Spread.EVERYWHERE
        )
    return {f"{name}_{word.upper()}": operation for name, operation in rows.items()}


def _by_signedness(kind: str) -> dict[str, Operation]:
    word, letter, half = f"{kind}32", kind.upper(), np.iinfo(f"{kind}2")
    binary, ternary = f"{word} = {word} {word}", f"{word} = {word} {word} {word}"

    def product_24(a: Array, b: Array) -> Array:
        return np.multiply(_low_24(a, kind == "i"), _low_24(b, kind == "i"))

    return {
        f"V_MUL_HI_{letter}32": Operation(binary, bits.multiply_high),
        f"V_MUL_{letter}32_{letter}24": _saturable(binary, product_24, UPWARD),
        f"V_MAD_{letter}32_{letter}24": _saturable(ternary, lambda a, b, c: product_24(a, b) + c, UPWARD),
        f"V_MUL_HI_{letter}32_{letter}24": Operation(
            binary, lambda a, b: (product_24(bits.widened(a), b) >> 32).astype(np.uint32), UPWARD
        ),
        f"V_MAD_{letter}32_{letter}16": _saturable(
            f"{word} = {kind}16 {kind}16 {word}", lambda a, b, c: a.astype(c.dtype) * b + c, UPWARD
        ),
        f"V_MAD_{letter}64_{letter}32": Operation(f"{kind}64 bit = {word} {word} {kind}64", _multiply_add_wide, UPWARD),
        f"V_CVT_{letter}32_{letter}16": Operation(f"{word} = {kind}16", lambda a: a.astype(f"{kind}4"), BITWISE),
        f"V_BFE_{letter}32": Operation(f"{word} = {word} u32 u32", lambda a, b, c: bits.extract(a, b, c & 31), BITWISE),
        f"V_CVT_PK_{letter}16_{letter}32": Operation(
            binary, lambda *halves: bits.packed([np.clip(value, half.min, half.max) for value in halves], 16), UPWARD
        ),
    }


def _by_width(size: int) -> dict[str, Operation]:
    amount = "u16" if size == 16 else "u32"
    unary = f"u{size} = u{size}"
    binary = f"u{size} = u{size} u{size}"
    return {
        f"V_MOV_B{size}": Operation(unary, bits.identity, BITWISE),
        f"V_CNDMASK_B{size}": Operation(f"{binary} bit", bits.choose, BITWISE),
        f"V_NOT_B{size}": Operation(unary, np.invert, BITWISE),
        f"V_AND_B{size}": Operation(binary, np.bitwise_and, BITWISE),
        f"V_OR_B{size}": Operation(binary, np.bitwise_or, BITWISE),
        f"V_XOR_B{size}": Operation(binary, np.bitwise_xor, BITWISE),
        f"V_LSHLREV_B{size}": Operation(f"u{size} = {amount} u{size}", _reversed(bits.shift_left), BITWISE),
        f"V_LSHRREV_B{size}": Operation(f"u{size} = {amount} u{size}", _reversed(bits.shift_right), BITWISE),
        f"V_ASHRREV_I{size}": Operation(f"i{size} = {amount} i{size}", _reversed(bits.shift_right), BITWISE),
    }


def _carrying(function: Function, unbounded: Function, carry_in: str = "") -> Operation:
    return Operation(f"u32 bit = u32 u32 {carry_in}", function, SUM, unbounded=unbounded)


_UNARY, _BINARY, _TERNARY = "u32 = u32", "u32 = u32 u32", "u32 = u32 u32 u32"

INTEGER_OPERATIONS: Final = {
    **{name: row for word in ("i16", "u16", "i32", "u32", "i64", "u64") for name, row in _by_type(word).items()},
    **{name: row for size in (16, 32, 64) for name, row in _by_width(size).items()},
    **_by_signedness("i"),
    **_by_signedness("u"),
    **{f"V_ACCVGPR_{verb}_B32": Operation(_UNARY, bits.identity, BITWISE) for verb in ("READ", "WRITE", "MOV")},
    "V_XNOR_B32": Operation(_BINARY, lambda a, b: ~(a ^ b), BITWISE),
    "V_OR3_B32": Operation(_TERNARY, lambda a, b, c: a | b | c, BITWISE),
    "V_XOR3_B32": Operation(_TERNARY, lambda a, b, c: a ^ b ^ c, BITWISE),
    "V_AND_OR_B32": Operation(_TERNARY, lambda a, b, c: a & b | c, BITWISE),
    "V_LSHL_OR_B32": Operation(_TERNARY, lambda a, b, c: a << (b & 31) | c, BITWISE),
    "V_BFI_B32": Operation(_TERNARY, lambda a, b, c: a & b | ~a & c, BITWISE),
    "V_BFM_B32": Operation(_BINARY, lambda a, b: bits.low_mask(a, a & 31) << (b & 31), BITWISE),
    "V_BFREV_B32": Operation(_UNARY, bits.reverse, BITWISE),
    "V_ALIGNBIT_B32": Operation(_TERNARY, lambda a, b, c: _align(a, b, c & 31), BITWISE),
    "V_ALIGNBYTE_B32": Operation(_TERNARY, lambda a, b, c: _align(a, b, 8 * (c & 3)), BITWISE),
    "V_PERM_B32": Operation(_TERNARY, _permute_bytes, BITWISE),
    "V_BCNT_U32_B32": Operation(_BINARY, lambda a, b: bits.count_ones(a) + b, UPWARD),
    "V_FFBH_U32": Operation(_UNARY, bits.leading_zeros, UPWARD),
    "V_FFBH_I32": Operation("u32 = i32", bits.leading_sign_bits),
    "V_FFBL_B32": Operation(_UNARY, bits.trailing_zeros, UPWARD),
    "V_MBCNT_LO_U32_B32": Operation(
        "u32 = u32 u32 u32@lane", lambda a, b, lane: bits.count_ones(a & bits.low_mask(a, lane)) + b, UPWARD
    ),
    "V_MBCNT_HI_U32_B32": Operation(
        "u32 = u32 u32 u32@lane",
        lambda a, b, lane: bits.count_ones(a & bits.low_mask(a, np.maximum(lane, 32) - 32)) + b,
        UPWARD,
    ),
    "V_ADD3_U32": Operation(_TERNARY, lambda a, b, c: a + b + c, SUM),
    "V_XAD_U32": Operation(_TERNARY, lambda a, b, c: (a ^ b) + c, SUM),
    "V_LSHL_ADD_U32": Operation(_TERNARY, lambda a, b, c: (a << (b & 31)) + c, UPWARD),
    "V_LSHL_ADD_U64": Operation("u64 = u64 u32 u64", _shift_add_wide, UPWARD),
    "V_ADD_LSHL_U32": Operation(_TERNARY, lambda a, b, c: a + b << (c & 31), UPWARD),
    "V_ADD_CO_U32": _carrying(bits.add_carrying, np.add),
    "V_SUB_CO_U32": _carrying(bits.subtract_borrowing, np.subtract),
    "V_SUBREV_CO_U32": _carrying(_reversed(bits.subtract_borrowing), _reversed(np.subtract)),
    "V_ADDC_U32": _carrying(bits.add_carrying, lambda a, b, c: a + b + c, "bit"),
    "V_SUBB_U32": _carrying(bits.subtract_borrowing, lambda a, b, c: a - b - c, "bit"),
    "V_SUBBREV_U32": _carrying(_reversed(bits.subtract_borrowing), lambda a, b, c: b - a - c, "bit"),
    "V_SAD_U8": _from_unbounded(_TERNARY, lambda a, b, c: _differences(a, b) + c),
    "V_SAD_HI_U8": _from_unbounded(_TERNARY, lambda a, b, c: (_differences(a, b) << 16) + c),
    "V_SAD_U16": _from_unbounded(_TERNARY, lambda a, b, c: _differences(a, b, 16) + c),
    "V_SAD_U32": _from_unbounded(_TERNARY, lambda a, b, c: _differences(a, b, 32) + c),
    "V_MSAD_U8": _from_unbounded(_TERNARY, lambda a, b, c: _differences(a, b, skips_zeros=True) + c),
    "V_QSAD_PK_U16_U8": _sliding_differences(skips_zeros=False),
    "V_MQSAD_PK_U16_U8": _sliding_differences(skips_zeros=True),
    "V_LERP_U8": Operation(_TERNARY, _average_bytes),
    "V_SAT_PK_U8_I16": Operation("u32 = i32", lambda a: bits.packed([x.clip(0, 255) for x in bits.parts(a, 16)], 8)),
}
