"""Inline constants, which an operand field holds by itself, and literals, which take another word."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import ValueType

LITERAL: Final = 255  # the operand number which says that a literal follows
FIRST_FLOAT: Final = 240
INVERSE_TWO_PI: Final = 248

# 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / (2 pi), in the order of their operand numbers.
_HALVES: Final = (0x3800, 0xB800, 0x3C00, 0xBC00, 0x4000, 0xC000, 0x4400, 0xC400, 0x3118)
_FLOATS: Final = (
    0x3F000000, 0xBF000000, 0x3F800000, 0xBF800000, 0x40000000, 0xC0000000, 0x40800000, 0xC0800000, 0x3E22F983,
)  # fmt: skip
_BFLOATS: Final = [pattern >> 16 for pattern in _FLOATS]
_DOUBLES: Final = (
    0x3FE0 << 48, 0xBFE0 << 48, 0x3FF0 << 48, 0xBFF0 << 48, 0x4000 << 48, 0xC000 << 48, 0x4010 << 48, 0xC010 << 48,
    0x3FC45F306DC9C882,
)  # fmt: skip


def signed(value: int, bits: int) -> int:
    """The low bits of `value`, read as two's complement."""
    sign = 1 << bits - 1
    return (value + sign & sign + sign - 1) - sign


def hardware_field(register: int, width: int) -> int:
    """How S_GETREG and S_SETREG name the low `width` bits of a hardware register."""
    return register | width - 1 << 11


def is_inline_integer(value: int) -> bool:
    """Whether it is an inline constant in an operand of any type and width."""
    return -16 <= value <= 64


def is_64_bits(type: int) -> bool:
    """Whether its constants are. Those of a pair of words, or of a matrix of them, have 32."""
    return type == ValueType.I64 or type == ValueType.F64


def _numbers(patterns: list[int], bits: int) -> dict[int, int]:
    """From each pattern, zero-extended or sign-extended, to its operand number."""
    numbers = {}
    for index, pattern in enumerate(patterns):
        numbers[pattern] = numbers[signed(pattern, bits)] = FIRST_FLOAT + index
    for value in range(-16, 0):
        numbers[value + (1 << bits)] = 192 - value
    return numbers


_NUMBERS_16: Final = _numbers(list(_HALVES), 16)
_NUMBERS_32: Final = _numbers(list(_FLOATS), 32)
_NUMBERS_64: Final = _numbers(list(_DOUBLES), 64)
_NUMBERS_SHORT: Final = _numbers([], 16)
_NUMBERS_PAIR: Final = {**_numbers([], 32), **{pattern: FIRST_FLOAT + index for index, pattern in enumerate(_HALVES)}}
_NUMBERS_BFLOAT: Final = {pattern: FIRST_FLOAT + index for index, pattern in enumerate(_BFLOATS)}


def constant_number(value: int, type: int) -> int:
    """The operand number of an inline constant, or LITERAL. Only the low half of a packed constant is set."""
    if is_inline_integer(value):
        return 128 + value if value >= 0 else 192 - value
    if type == ValueType.BF16:
        return _NUMBERS_BFLOAT.get(value, LITERAL)
    if type == ValueType.I32 or type == ValueType.F32 or type == ValueType.V2I16 or type >= ValueType.V2I32:
        return _NUMBERS_32.get(value, LITERAL)
    if is_64_bits(type):
        return _NUMBERS_64.get(value, LITERAL)
    if type == ValueType.F16:
        return _NUMBERS_16.get(value, LITERAL)
    if type == ValueType.V2F16:
        return _NUMBERS_PAIR.get(value, LITERAL)
    return _NUMBERS_SHORT.get(value, LITERAL) if type == ValueType.I16 else LITERAL


def constant_value(number: int, type: int) -> int | None:
    """The immediate that an operand number stands for, if it is an inline constant."""
    if 128 <= number <= 208:
        return number - 128 if number <= 192 else 192 - number
    if not FIRST_FLOAT <= number <= INVERSE_TWO_PI:
        return None
    if is_64_bits(type):
        return signed(_DOUBLES[number - FIRST_FLOAT], 64)
    if type == ValueType.F16 or type == ValueType.V2F16:
        return _HALVES[number - FIRST_FLOAT]
    return _BFLOATS[number - FIRST_FLOAT] if type == ValueType.BF16 else signed(_FLOATS[number - FIRST_FLOAT], 32)


def literal_word(value: int, type: int) -> int:
    """The 32 bits that give `value` in an operand of this type, or -1 if none do.

    A double's literal is its high word. A 64-bit integer's is its low word, which a signed operation sign-extends.
    """
    if type == ValueType.F64:
        return value >> 32 & 0xFFFFFFFF if value & 0xFFFFFFFF == 0 else -1
    if type == ValueType.I64:
        return value if 0 <= value < 1 << 32 else -1
    if type == ValueType.I16 or type == ValueType.F16:
        return value & 0xFFFF if -(1 << 15) <= value < 1 << 16 else -1
    return value & 0xFFFFFFFF if -(1 << 31) <= value < 1 << 32 else -1


def literal_value(word: int, type: int) -> int:
    """The immediate that a literal stands for. A 64-bit integer's comes zero-extended."""
    if type == ValueType.F64:
        return signed(word << 32, 64)
    if type == ValueType.I16 or type == ValueType.F16:
        return word & 0xFFFF
    return word if type == ValueType.I64 else signed(word, 32)
