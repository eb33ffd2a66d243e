"""Vector arithmetic on floats. Modifiers, denormal modes and the sign of new NaNs are the caller's."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime import bits, floats
from lanemask.runtime.amdgpu.operations import division
from lanemask.runtime.amdgpu.operations.model import Denormals, FloatMode, Function, Operation, Spread
from lanemask.runtime.floats import Array, Rounding

_RELATIONS: Final[dict[str, Function]] = {
    "F": lambda a, b: np.zeros((1, 1), bool),
    "LT": np.less,
    "EQ": np.equal,
    "LE": np.less_equal,
    "GT": np.greater,
    "LG": lambda a, b: (a < b) | (a > b),
    "GE": np.greater_equal,
    "O": lambda a, b: (a == a) & (b == b),
}
_NEGATED_NAMES: Final = {"F": "TRU", "O": "U"}
_DOUBLE_ULPS: Final = 1 << 29  # approximations of doubles are as good as those of floats


def _rounded(signature: str, function: Function) -> Operation:
    """For a function whose last argument is the rounding."""
    return Operation(signature, lambda *sources: function(*sources[:-1], sources[-1].rounding), takes_mode=True)


def _quiet_bit(values: Array) -> int:
    return 1 << np.finfo(values.dtype).nmant - 1


def _extremum(pick: Callable[[Array, Array], Array]) -> Callable[[Array, Array, FloatMode], Array]:
    """In IEEE mode a signalling NaN wins, and becomes quiet."""

    def extremum(a: Array, b: Array, mode: FloatMode) -> Array:
        result = pick(a, b)
        for source in (b, a):
            is_nan = source != source
            if mode.is_ieee and np.count_nonzero(is_nan):
                quiet = floats.bits(source) | _quiet_bit(source)
                result = np.where(is_nan & (quiet != floats.bits(source)), quiet.view(source.dtype), result)
        return result

    return extremum


_minimum, _maximum = _extremum(floats.minimum), _extremum(floats.maximum)


def _extrema(binary: str, ternary: str) -> dict[str, Operation]:
    def chained(first: Function, second: Function) -> Operation:
        return Operation(ternary, lambda a, b, c, mode: second(first(a, b, mode), c, mode), takes_mode=True)

    def strict(pick: Callable[[Array, Array], Array]) -> Function:
        return lambda a, b, mode: np.where((a != a) | (b != b), np.nan, pick(a, b))

    rows = {}
    for pair in (
        {"MIN": _minimum, "MAX": _maximum},
        {"MINIMUM": strict(floats.minimum), "MAXIMUM": strict(floats.maximum)},
    ):
        for name, first in pair.items():
            rows[f"V_{name}"] = Operation(binary, first, takes_mode=True)
            for other, second in pair.items():
                rows[f"V_{name}{'3' if other == name else other}"] = chained(first, second)
    return rows


def _multiply_then_add(a: Array, b: Array, c: Array, mode: FloatMode) -> Array:
    return floats.add(floats.flush(floats.multiply(a, b, mode.rounding)), c, mode.rounding)


def _median(a: Array, b: Array, c: Array, mode: FloatMode) -> Array:
    low = _minimum(a, b, mode)
    median = _maximum(low, _minimum(_maximum(a, b, mode), c, mode), mode)
    return np.where(np.isnan(a) | np.isnan(b) | np.isnan(c), _minimum(low, c, mode), median)


def _fraction(value: Array, rounding: Rounding) -> Array:
    below_one = np.nextafter(np.ones(1, value.dtype), np.zeros(1, value.dtype))
    return np.minimum(floats.add(value, -np.floor(value), rounding), below_one)


def _zero_wins(a: Array, b: Array, if_zero: Array | float, otherwise: Array) -> Array:
    """Direct3D 9's rule that zero times anything is zero."""
    return np.where((a == 0) | (b == 0), if_zero, otherwise)


def _legacy_fma(a: Array, b: Array, c: Array, rounding: Rounding) -> Array:
    return _zero_wins(a, b, floats.add(np.zeros_like(c), c, rounding), floats.fma(a, b, c, rounding))


def _multiply_for_lighting(a: Array, b: Array, c: Array, rounding: Rounding) -> Array:
    lowest = np.finfo(np.float32).min
    return np.where((b > lowest) & (c > 0), _zero_wins(a, b, 0.0, floats.multiply(a, b, rounding)), lowest)


def _normalized(value: Array, dtype: type) -> Array:
    limits = np.iinfo(np.dtype(dtype).name)
    scaled = np.clip(value.astype(np.float64), -1, 1) * limits.max
    return floats.to_integer(scaled, dtype, Rounding.NEAREST)


def _insert_byte(value: Array, index: Array, word: Array) -> Array:
    shift = 8 * (index & 3)
    byte = floats.to_integer(value, np.uint8, Rounding.NEAREST).astype(np.uint32)
    inserted: Array = word & ~(0xFF << shift) | byte << shift
    return inserted


def _cube(faces: Callable[[Array, Array, Array], list[Array | float]]) -> Operation:
    """`faces` gives the result for each major axis: +x, -x, +y, -y, +z, -z."""

    def select(x: Array, y: Array, z: Array) -> Array:
        is_z = (np.abs(z) >= np.abs(x)) & (np.abs(z) >= np.abs(y))
        face = np.where(is_z, 4 + (z < 0), np.where(np.abs(y) >= np.abs(x), 2 + (y < 0), x < 0))
        return np.asarray(np.choose(face, np.broadcast_arrays(*faces(x, y, z))), np.float32)

    return Operation("f32 = f32 f32 f32", select)


def _by_type(size: int) -> dict[str, Operation]:
    word, integer = f"f{size}", "16" if size == 16 else "32"
    unary, binary, ternary = (f"{word} =" + f" {word}" * count for count in (1, 2, 3))
    fused = _rounded(ternary, floats.fma)
    unfused = Operation(ternary, _multiply_then_add, takes_mode=True, denormals=Denormals.FLUSHED)

    def approximate(function: Function, denormals: Denormals = Denormals.FLUSHED) -> Operation:
        ulps = _DOUBLE_ULPS if size == 64 else 1 if size == 32 else 0
        return Operation(unary, function, denormals=denormals if size == 32 else Denormals.BY_MODE, ulps=ulps)

    rows = {
        "V_ADD": _rounded(binary, floats.add),
        "V_SUB": _rounded(binary, lambda a, b, rounding: floats.add(a, -b, rounding)),
        "V_SUBREV": _rounded(binary, lambda a, b, rounding: floats.add(b, -a, rounding)),
        "V_MUL": _rounded(binary, floats.multiply),
        **dict.fromkeys(("V_FMA", "V_FMAC", "V_FMAAK", "V_FMAMK"), fused),
        **dict.fromkeys(("V_MAD", "V_MAC", "V_MADAK", "V_MADMK"), unfused),
        "V_LDEXP": _rounded(f"{word} = {word} i{integer}", floats.ldexp),
        "V_FRACT": _rounded(unary, _fraction),
        **_extrema(binary, ternary),
        "V_MED3": Operation(ternary, _median, takes_mode=True),
        "V_TRUNC": Operation(unary, np.trunc),
        "V_CEIL": Operation(unary, np.ceil),
        "V_FLOOR": Operation(unary, np.floor),
        "V_RNDNE": Operation(unary, np.rint),
        "V_FREXP_MANT": Operation(unary, lambda a: np.frexp(a)[0]),
        f"V_FREXP_EXP_I{integer}": Operation(
            f"i{integer} = {word}", lambda a: (np.frexp(a)[1] * np.isfinite(a)).astype(f"int{integer}")
        ),
        f"V_CVT_I{integer}": Operation(f"i{integer} = {word}", lambda a: floats.to_integer(a, f"int{integer}")),
        f"V_CVT_U{integer}": Operation(f"u{integer} = {word}", lambda a: floats.to_integer(a, f"uint{integer}")),
        "V_CVT_PKNORM_I16": Operation(f"u32 = {word} {word}", lambda *pair: _pack_normalized(pair, np.int16)),
        "V_CVT_PKNORM_U16": Operation(f"u32 = {word} {word}", lambda *pair: _pack_normalized(pair, np.uint16)),
        "V_RCP": approximate(floats.reciprocal),
        "V_RCP_IFLAG": approximate(floats.reciprocal),
        "V_RSQ": approximate(floats.reciprocal_sqrt),
        "V_SQRT": approximate(floats.sqrt),
        "V_EXP": approximate(lambda a: floats.evaluate(np.exp2, a)),
        "V_LOG": approximate(lambda a: floats.evaluate(np.log2, a)),
        "V_SIN": approximate(lambda a: floats.evaluate(floats.sin_of_turns, a), Denormals.BY_MODE),
        "V_COS": approximate(lambda a: floats.evaluate(floats.cos_of_turns, a), Denormals.BY_MODE),
        "V_DIV_SCALE": Operation(ternary.replace("=", "bit ="), division.scale_operand),
        "V_DIV_FMAS": Operation(f"{ternary} bit", division.fma_and_scale, takes_mode=True),
        "V_DIV_FIXUP": Operation(ternary, division.fix_up, takes_mode=True),
        "V_CMP_CLASS": Operation(f"bit = {word} u16", floats.is_in_class, denormals=Denormals.KEPT),
    }
    for name, relation in _RELATIONS.items():
        rows[f"V_CMP_{name}"] = Operation(f"bit = {word} {word}", relation)
        rows[f"V_CMP_{_NEGATED_NAMES.get(name, 'N' + name)}"] = Operation(f"bit = {word} {word}", _negated(relation))
    return {f"{name}_F{size}": operation for name, operation in rows.items()}


def _negated(relation: Function) -> Function:
    return lambda a, b: ~relation(a, b)


def _pack_normalized(pair: tuple[Array, ...], dtype: type) -> Array:
    return bits.packed([_normalized(value, dtype) for value in pair], 16)


def _pack_integers(pair: tuple[Array, ...], dtype: type) -> Array:
    return bits.packed([floats.to_integer(value, dtype) for value in pair], 16)


def _pack_halves(*halves: Array) -> Array:
    return bits.packed([floats.bits(half) for half in halves], 16)


def _conversion(result: str, source: str) -> Operation:
    return _rounded(f"{result} = {source}", lambda a, rounding: floats.convert(a, f"float{result[1:]}", rounding))


def _from_byte(index: int) -> Operation:
    return Operation("f32 = u32", lambda a: (a >> 8 * index & 0xFF).astype(np.float32), Spread.BITWISE)


_CONVERSIONS: Final = "f16:f32 f16:i16 f16:u16 f32:f16 f32:f64 f32:i32 f32:u32 f64:f32 f64:i32 f64:u32"

FLOAT_OPERATIONS: Final = {
    **_by_type(16),
    **_by_type(32),
    **_by_type(64),
    **{f"V_CVT_{pair.upper().replace(':', '_')}": _conversion(*pair.split(":")) for pair in _CONVERSIONS.split()},
    **{f"V_CVT_F32_UBYTE{index}": _from_byte(index) for index in range(4)},
    "V_CVT_RPI_I32_F32": Operation(
        "i32 = f32", lambda a: floats.to_integer(a + np.float64(0.5), np.int32, Rounding.DOWN)
    ),
    "V_CVT_FLR_I32_F32": Operation("i32 = f32", lambda a: floats.to_integer(a, np.int32, Rounding.DOWN)),
    "V_CVT_OFF_F32_I4": Operation("f32 = i32", lambda a: (a << 28 >> 28).astype(np.float32) / 16),
    "V_CVT_NORM_I16_F16": Operation("i16 = f16", lambda a: _normalized(a, np.int16)),
    "V_CVT_NORM_U16_F16": Operation("u16 = f16", lambda a: _normalized(a, np.uint16)),
    "V_CVT_PKRTZ_F16_F32": Operation(
        "u32 = f32 f32",
        lambda *pair: _pack_halves(*(floats.convert(a, np.float16, Rounding.ZERO) for a in pair)),
        Spread.BITWISE,
    ),
    "V_CVT_PK_I16_F32": Operation("u32 = f32 f32", lambda *pair: _pack_integers(pair, np.int16), Spread.BITWISE),
    "V_CVT_PK_U16_F32": Operation("u32 = f32 f32", lambda *pair: _pack_integers(pair, np.uint16), Spread.BITWISE),
    "V_CVT_PK_U8_F32": Operation("u32 = f32 u32 u32", _insert_byte, Spread.BITWISE),
    "V_PACK_B32_F16": Operation("u32 = f16 f16", _pack_halves, Spread.BITWISE),
    "V_MUL_LEGACY_F32": _rounded("f32 = f32 f32", lambda a, b, how: _zero_wins(a, b, 0.0, floats.multiply(a, b, how))),
    **dict.fromkeys(("V_FMA_LEGACY_F32", "V_FMAC_LEGACY_F32"), _rounded("f32 = f32 f32 f32", _legacy_fma)),
    "V_MULLIT_F32": _rounded("f32 = f32 f32 f32", _multiply_for_lighting),
    "V_TRIG_PREOP_F64": Operation("f64 = f64 u32", division.two_over_pi_segment),
    "V_CUBEID_F32": _cube(lambda x, y, z: [0, 1, 2, 3, 4, 5]),
    "V_CUBESC_F32": _cube(lambda x, y, z: [-z, z, x, x, x, -x]),
    "V_CUBETC_F32": _cube(lambda x, y, z: [-y, -y, z, -z, -y, -y]),
    "V_CUBEMA_F32": _cube(lambda x, y, z: [2 * axis for axis in (x, x, y, y, z, z)]),
}
