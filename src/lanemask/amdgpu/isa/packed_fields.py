"""The spellings of assembly that pack several values into one field: `vmcnt(0)`, `hwreg(...)`, `quad_perm:[...]`.

Bad text raises ValueError.
"""

from collections.abc import Sequence
from typing import Final

from lanemask.amdgpu.isa import syntax
from lanemask.amdgpu.isa.delays import DELAY_FIELDS
from lanemask.amdgpu.isa.expressions import Scope
from lanemask.amdgpu.isa.opcodes import Cache, GcnOpcode
from lanemask.amdgpu.isa.waits import pack_waitcnt, waitcnt_limits
from lanemask.core.patterns import regex

_CALL: Final = r"\b(\w+)\s*\(([^()]*)\)[\s&,|]*"
# What follows HW_REG_ and MSG_ in each generation.
_HARDWARE_REGISTERS: Final = {
    9: "MODE=1 STATUS=2 TRAPSTS=3 HW_ID=4 GPR_ALLOC=5 LDS_ALLOC=6 IB_STS=7 SH_MEM_BASES=15 TBA_LO=16 TBA_HI=17 "
    "TMA_LO=18 TMA_HI=19 XCC_ID=20",
    10: "MODE=1 STATUS=2 TRAPSTS=3 GPR_ALLOC=5 LDS_ALLOC=6 IB_STS=7 SH_MEM_BASES=15 FLAT_SCR_LO=20 FLAT_SCR_HI=21 "
    "HW_ID1=23 HW_ID2=24 SHADER_CYCLES=29",
    11: "MODE=1 STATUS=2 TRAPSTS=3 GPR_ALLOC=5 LDS_ALLOC=6 IB_STS=7 SH_MEM_BASES=15 FLAT_SCR_LO=20 FLAT_SCR_HI=21 "
    "HW_ID1=23 HW_ID2=24 SHADER_CYCLES=29",
    12: "MODE=1 STATUS=2 STATE_PRIV=4 GPR_ALLOC=5 LDS_ALLOC=6 IB_STS=7 EXCP_FLAG_PRIV=17 EXCP_FLAG_USER=18 "
    "TRAP_CTRL=19 SCRATCH_BASE_LO=20 SCRATCH_BASE_HI=21 HW_ID1=23 HW_ID2=24 SHADER_CYCLES_LO=29 SHADER_CYCLES_HI=30",
}
_OLD_MESSAGES: Final = "INTERRUPT=1 SAVEWAVE=4 STALL_WAVE_GEN=5 HALT_WAVES=6 GET_DOORBELL=10"
_NEW_MESSAGES: Final = (
    "INTERRUPT=1 DEALLOC_VGPRS=3 RTN_GET_DOORBELL=128 RTN_GET_DDID=129 RTN_GET_TMA=130 RTN_GET_REALTIME=131 "
    "RTN_SAVE_WAVE=132 RTN_GET_TBA=133"
)
_MESSAGES: Final = {
    9: _OLD_MESSAGES,
    10: _OLD_MESSAGES,
    11: _NEW_MESSAGES + " STALL_WAVE_GEN=5 HALT_WAVES=6",
    12: _NEW_MESSAGES,
}
_INDEXED_OPERANDS: Final = ("SRC0", "SRC1", "SRC2", "DST")
# The first bit and the width of each counter of S_WAITCNT_DEPCTR.
_DEPENDENCY_COUNTERS: Final = {
    "depctr_sa_sdst": (0, 1),
    "depctr_va_vcc": (1, 1),
    "depctr_vm_vsrc": (2, 3),
    "depctr_hold_cnt": (7, 1),
    "depctr_va_ssrc": (8, 1),
    "depctr_va_sdst": (9, 3),
    "depctr_va_vdst": (12, 4),
}


def packed_field(text: str, scope: Scope, generation: int) -> int:
    """Any of the spellings that look like calls, or else a plain expression."""
    calls: dict[str, str] = dict(regex(_CALL).findall(text)) if not regex(_CALL).sub("", text) else {}
    if calls and calls.keys() <= set(syntax.WAIT_COUNTERS):
        limits = zip(syntax.WAIT_COUNTERS, waitcnt_limits(generation), strict=True)
        counts = [bounded(scope.number(calls.get(name, str(limit))), limit) for name, limit in limits]
        return pack_waitcnt(generation, counts[0], counts[1], counts[2])
    if calls and calls.keys() <= _DEPENDENCY_COUNTERS.keys():
        packed = 0
        for name, (first, width) in _DEPENDENCY_COUNTERS.items():
            limit = (1 << width) - 1
            packed |= bounded(scope.number(calls.get(name, str(limit))), limit) << first
        return packed
    if calls and calls.keys() <= DELAY_FIELDS.keys():
        return sum([_position(word, DELAY_FIELDS[name][1]) << DELAY_FIELDS[name][0] for name, word in calls.items()])
    if list(calls) == ["gpr_idx"]:
        return sum({1 << _position(word, _INDEXED_OPERANDS) for word in _split(calls["gpr_idx"]) if word})
    if list(calls) == ["hwreg"]:
        return _hardware_register(_split(calls["hwreg"]), scope, generation)
    if list(calls) == ["sendmsg"]:
        name = calls["sendmsg"].strip()
        number = _named(_MESSAGES[generation], "MSG_", name)
        return number or bounded(scope.number(name), 15 if generation < 11 else 255)
    if list(calls) == ["swizzle"]:
        return _swizzle(_split(calls["swizzle"]), scope)
    return scope.number(text)


def cache_policy(opcode: GcnOpcode, named: dict[str, str], generation: int) -> int:
    """Takes the words that make up `cpol` out of `named`."""
    if generation < 12:
        return sum([bit for word, bit in syntax.cache_words(opcode, generation).items() if named.pop(word, "")])
    policy = _position(named.pop("scope", syntax.SCOPES[0]), syntax.SCOPES) * Cache.SCOPE_SE
    hints = syntax.temporal_hints(opcode, policy)
    return policy | _position(named.pop("th", hints[0]).replace("RT_RETURN", "RETURN"), hints)


def _position(word: str, words: Sequence[str]) -> int:
    if word.strip() not in words:
        raise ValueError(f"expected one of {', '.join(words)}, found '{word}'")
    return words.index(word.strip())


def _named(names: str, prefix: str, name: str) -> int:
    """0 if it is not among them."""
    numbers = dict([(prefix + entry).split("=") for entry in names.split()])
    return int(numbers.get(name, "0"))


def bounded(value: int, limit: int) -> int:
    if not 0 <= value <= limit:
        raise ValueError(f"{value} is out of range: expected 0 to {limit}")
    return value


def packed_list(text: str, scope: Scope, count: int, width: int) -> int:
    """`[a,b,...]`, of up to `count` numbers of `width` bits, the first of them lowest."""
    items = _split(text[1:-1])
    if text[:1] + text[-1:] != "[]" or len(items) > count or (width > 1 and len(items) < count):
        raise ValueError(f"expected a list of {count} numbers, found '{text}'")
    return sum([bounded(scope.number(item), (1 << width) - 1) << index * width for index, item in enumerate(items)])


def _split(arguments: str) -> list[str]:
    return [argument.strip() for argument in arguments.split(",")]


def _hardware_register(arguments: list[str], scope: Scope, generation: int) -> int:
    if len(arguments) not in (1, 3):
        raise ValueError("hwreg takes a register, and perhaps an offset and a width")
    name = arguments[0].replace("_REG_WAVE_", "_REG_") if generation >= 12 else arguments[0]
    register = _named(_HARDWARE_REGISTERS[generation], "HW_REG_", name) or bounded(scope.number(name), 63)
    offset, width = [scope.number(argument) for argument in arguments[1:]] or [0, 32]
    return register | bounded(offset, 31) << 6 | bounded(width - 1, 31) << 11


def _swizzle(arguments: list[str], scope: Scope) -> int:
    """Apart from QUAD_PERM, a lane reads lane `(own & keep | force) ^ flip`, with five bits for each mask."""
    mode, rest = arguments[0], arguments[1:]
    if mode == "QUAD_PERM":
        return 0x8000 | packed_list(f"[{','.join(rest)}]", scope, 4, 2)
    if mode == "BITMASK_PERM" and len(rest) == 1 and regex(r'"[01pi]{5}"').fullmatch(rest[0]):
        keep, force, flip = [
            int("".join([str(int(letter in wanted)) for letter in rest[0][1:-1]]), 2) for wanted in ("pi", "1", "i")
        ]
        return keep | force << 5 | flip << 10
    numbers = [scope.number(argument) for argument in rest]
    if mode == "FFT" and len(numbers) == 1:
        return 0xE000 | bounded(numbers[0], 31)
    if mode == "ROTATE" and len(numbers) == 2:
        return 0xC000 | bounded(numbers[0], 1) << 10 | bounded(numbers[1], 31) << 5
    if numbers and numbers[0] in (1, 2, 4, 8, 16, 32):
        if mode == "BROADCAST" and len(numbers) == 2:
            return 32 - numbers[0] | bounded(numbers[1], numbers[0] - 1) << 5
        if mode in ("SWAP", "REVERSE") and len(numbers) == 1:
            return 31 | bounded(numbers[0] - int(mode == "REVERSE"), 31) << 10
    raise ValueError(f"swizzle({', '.join(arguments)}) is not a swizzle")
