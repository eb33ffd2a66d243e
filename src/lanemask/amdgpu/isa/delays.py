"""The operand of S_DELAY_ALU, which LLVM's MIR spells as `.id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_2`.

Assembly has `instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_2)`.
"""

from typing import Final

from lanemask.core.patterns import regex

_DEPENDENCES: Final = [
    "NONE",
    *[f"VALU_DEP_{distance}" for distance in (1, 2, 3, 4)],
    *[f"TRANS32_DEP_{distance}" for distance in (1, 2, 3, 4)],
    *[f"SALU_CYCLE_{cycles}" for cycles in (1, 2, 3, 4, 5, 6, 7)],
]
_SKIPS: Final = ["SAME", "NEXT", *[f"SKIP_{count}" for count in (1, 2, 3, 4, 5, 6)]]
_SPELLING: Final = r"\.id0_(\w+?)(?:_skip_(\w+?)_id1_(\w+))?"


def spelled_delay(text: str) -> int | None:
    match = regex(_SPELLING).fullmatch(text)
    if match is None:
        return None
    first, skip, second = match[1], match[2] or "SAME", match[3] or "NONE"
    if first not in _DEPENDENCES or skip not in _SKIPS or second not in _DEPENDENCES:
        return None
    return _DEPENDENCES.index(first) | _SKIPS.index(skip) << 4 | _DEPENDENCES.index(second) << 7


# For assembly: the first bit of each field, and the words for its values.
_INSTRUCTIONS: Final = ["NO_DEP", *_DEPENDENCES[1:8], "FMA_ACCUM_CYCLE_1", *_DEPENDENCES[9:12]]
DELAY_FIELDS: Final = {"instid0": (0, _INSTRUCTIONS), "instskip": (4, _SKIPS[:6]), "instid1": (7, _INSTRUCTIONS)}


def delay_text(value: int) -> str:
    numbers = [value & 15, value >> 4 & 7, value >> 7]
    parts = []
    for number, (name, (_, words)) in zip(numbers, DELAY_FIELDS.items(), strict=True):
        if not 0 <= number < len(words):
            return hex(value & 0xFFFF)
        parts += [f"{name}({words[number]})"] if number else []
    return " | ".join(parts) or "0"
