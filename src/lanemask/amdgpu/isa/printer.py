"""Instructions with physical registers as assembly, spelled as LLVM spells it."""

import math
import struct
from typing import Final

from lanemask.amdgpu.isa import registers, syntax
from lanemask.amdgpu.isa.constants import (
    FIRST_FLOAT,
    INVERSE_TWO_PI,
    LITERAL,
    constant_number,
    is_64_bits,
    literal_word,
    signed,
)
from lanemask.amdgpu.isa.delays import delay_text
from lanemask.amdgpu.isa.dual import dual_mnemonic, split
from lanemask.amdgpu.isa.objects.model import symbol_name
from lanemask.amdgpu.isa.opcodes import Addressing, Cache, Format, GcnOpcode, GcnSlot, Modifier, Unit, ValueType
from lanemask.amdgpu.isa.waits import unpack_waitcnt, waitcnt_limits
from lanemask.core.patterns import regex
from lanemask.mir.model import Instruction, Kind, Operand, Register
from lanemask.mir.opcodes import Accepts

_PLAIN_SYMBOL: Final = r"[A-Za-z_][A-Za-z0-9_.$]*"
_RESERVED_WORD: Final = r"([sva]|acc|ttmp)[0-9]*|off|lit|neg|abs|sext|scc|vccz|execz|t[bm]a|(flat|xnack|src)_.*"


class Printer:
    """Blocks print as `label_prefix` and their number."""

    def __init__(self, generation: int, wave_size: int, label_prefix: str = ".LBB") -> None:
        self._label_prefix = label_prefix
        self._generation = generation
        self._vcc = "vcc_lo" if wave_size == 32 else "vcc"
        self._listed: dict[GcnOpcode, list[int]] = {}

    def instruction(self, instruction: Instruction) -> str:
        opcode = instruction.opcode
        column = self._generation - 9
        if not isinstance(opcode, GcnOpcode) or opcode.numbers[column] < 0:
            raise instruction.error(f"gfx{self._generation} has no encoding for this {opcode.name}")
        if opcode.components:
            return " :: ".join([self._component(part) for part in split(instruction)])
        if opcode not in self._listed:
            self._listed[opcode] = syntax.listed_operands(opcode)
        listed = self._listed[opcode]
        operands = instruction.operands
        words = [opcode.mnemonics[column] + syntax.encoding_suffix(opcode, column)]
        words.append(", ".join([self._listed_operand(opcode, operands, index) for index in listed]))
        fields = {slot.name: operands[index].value for index, slot in enumerate(opcode.slots) if index not in listed}
        if opcode.unit == Unit.VALU:
            words += [f"{name}:{fields[name]}" for name in syntax.numbered_fields(opcode) if fields[name]]
            words += _bit_list_words(opcode, operands) + _vector_words(fields) + _dpp_words(fields, self._generation)
        else:
            words += _memory_words(opcode, fields, self._generation)
        return " ".join([word for word in words if word])

    def _component(self, part: Instruction) -> str:
        opcode = part.opcode
        assert isinstance(opcode, GcnOpcode)
        listed = [index for index in syntax.listed_operands(opcode) if index != syntax.VCC]
        texts = [self._listed_operand(opcode, part.operands, index) for index in listed]
        return f"{dual_mnemonic(opcode, self._generation - 9)} {', '.join(texts)}"

    def _listed_operand(self, opcode: GcnOpcode, operands: list[Operand], index: int) -> str:
        if index < 0:
            return "off" if index == syntax.OFF else "m0" if index == syntax.M0 else self._vcc
        slot = opcode.gcn_slots[index]
        operand = operands[index]
        if operand.kind == Kind.REGISTER:
            text = register_text(operand.register)
        elif operand.kind == Kind.BLOCK:
            text = f"{self._label_prefix}{operand.target.number}"
        elif operand.kind != Kind.IMMEDIATE:
            suffix = syntax.SYMBOL_SUFFIXES.get(operand.target_flag, "")
            text = symbol_text(symbol_name(operand.text)) + suffix + (f"{operand.value:+}" if operand.value else "")
        else:
            text = _constant_text(slot, operand.value) if slot.type else self._field_text(opcode, operand.value)
        if slot.modifiers < 0 or "neg_lo" in opcode.indices:
            return text
        modifiers = operands[slot.modifiers].value
        if slot.type == ValueType.F64 and text.startswith("0x") and modifiers:
            return _modified_double(literal_word(operand.value, slot.type), modifiers)
        return _modified(text, modifiers, operand.is_register)

    def _field_text(self, opcode: GcnOpcode, value: int) -> str:
        if opcode.base == "S_WAITCNT":
            counts = zip(unpack_waitcnt(self._generation, value), waitcnt_limits(self._generation), strict=True)
            words = [
                (f"{name}({count})", count < limit)
                for name, (count, limit) in zip(syntax.WAIT_COUNTERS, counts, strict=True)
            ]
            return " ".join([word for word, waits in words if waits] or [word for word, _ in words])
        if opcode.unit == Unit.SMEM:
            return hex(value)
        if opcode.base == "S_DELAY_ALU":
            return delay_text(value)
        if opcode.base == "S_BARRIER_WAIT":
            return str(signed(value, 16))
        if opcode.base == "S_ENDPGM" and value == 0:
            return ""
        is_decimal = opcode.format == Format.SOPP and not opcode.base.startswith(("S_CLAUSE", "S_WAIT"))
        return str(value & 0xFFFF) if is_decimal else hex(value & 0xFFFF)


def symbol_text(name: str) -> str:
    """In quotes, unless an assembler could take it for nothing but a symbol."""
    is_reserved = regex(_RESERVED_WORD).fullmatch(name) is not None or name in syntax.SPECIAL_REGISTERS
    if regex(_PLAIN_SYMBOL).fullmatch(name) and not is_reserved:
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def register_text(register: Register) -> str:
    if registers.is_half(register):
        return f"v{register.number - registers.FIRST_VGPR}.{'h' if registers.is_high_half(register) else 'l'}"
    for prefix, (first, count) in syntax.REGISTER_FILES.items():
        index = register.number - first
        if 0 <= index < count:
            return f"{prefix}{index}" if register.width == 1 else f"{prefix}[{index}:{index + register.width - 1}]"
    if register is registers.NULL or register is registers.NULL_64:
        return "null"
    return (
        register.name.removesuffix("_lo")
        if register.name.startswith("src_")
        else register.name.replace("_scr", "_scratch")
    )


def _constant_text(slot: GcnSlot, value: int) -> str:
    number = constant_number(value, slot.type)
    if number == LITERAL or slot.accepts == Accepts.IMMEDIATE:
        return hex(literal_word(value, slot.type))
    if number == INVERSE_TWO_PI and is_64_bits(slot.type):
        return syntax.INVERSE_TWO_PI_DOUBLE
    if number >= FIRST_FLOAT:
        return syntax.INLINE_FLOATS[number - FIRST_FLOAT]
    return str(number - 128 if number <= 192 else 192 - number)


def _modified(text: str, modifiers: int, is_register: bool) -> str:
    if modifiers & Modifier.SEXT:
        text = f"sext({text})"
    if modifiers & Modifier.ABS:
        text = f"|{text}|"
    if modifiers & Modifier.NEG:
        text = f"-{text}" if is_register or modifiers & Modifier.ABS else f"neg({text})"
    return text


def _modified_double(high_word: int, modifiers: int) -> str:
    """llvm-mc takes no modifier on a double that is written as bits, and an infinity or a NaN has no other spelling."""
    number: float = struct.unpack("<d", struct.pack("<II", 0, high_word))[0]
    if math.isfinite(number):
        return _modified(repr(number), modifiers, False)
    magnitude = high_word & 0x7FFFFFFF if modifiers & Modifier.ABS else high_word
    return hex(magnitude ^ (modifiers & Modifier.NEG) << 31)


def _bit_list_words(opcode: GcnOpcode, operands: list[Operand]) -> list[str]:
    """`op_sel` is left out where `.h` says it all."""
    words = []
    for name, entries, default in syntax.bit_lists(opcode):
        halves = [syntax.named_half(opcode, operands, index, bit) for index, bit in entries]
        bits = [int(index >= 0 and operands[index].value & bit != 0) for index, bit in entries]
        if [bit for bit, half in zip(bits, halves, strict=True) if bit != default and half is None]:
            merged = [bit if half is None else int(half) for bit, half in zip(bits, halves, strict=True)]
            words.append(f"{name}:{_list_text(merged)}")
    return words


def _list_text(numbers: list[int]) -> str:
    return "[" + ",".join([str(number) for number in numbers]) + "]"


def _vector_words(fields: dict[str, int]) -> list[str]:
    words = ["clamp"] if fields.get("clamp") else []
    if fields.get("omod"):
        words.append(syntax.OUTPUT_MODIFIERS[fields["omod"]])
    for name, values in syntax.SDWA_WORDS.items():
        if name in fields:
            words.append(f"{name}:{values[fields[name]] if fields[name] < len(values) else fields[name]}")
    return words


def _dpp_words(fields: dict[str, int], generation: int) -> list[str]:
    words = []
    if "dpp8" in fields:
        words.append("dpp8:" + _list_text([fields["dpp8"] >> 3 * lane & 7 for lane in range(8)]))
    if "dpp_ctrl" in fields:
        words += [
            _dpp_control(fields["dpp_ctrl"], generation),
            f"row_mask:{fields['row_mask']:#x} bank_mask:{fields['bank_mask']:#x}",
        ]
    return words + [f"{name}:1" for name in ("bound_ctrl", "fi") if fields.get(name)]


def _dpp_control(control: int, generation: int) -> str:
    if control < 0x100:
        return "quad_perm:" + _list_text([control >> 2 * lane & 3 for lane in range(4)])
    return syntax.dpp_controls(generation).get(control, f"dpp_ctrl:{control:#x}")


def _memory_words(opcode: GcnOpcode, fields: dict[str, int], generation: int) -> list[str]:
    words = [word for word, bit in syntax.ADDRESSING_WORDS.items() if opcode.addressing & bit and word != "lds"]
    for name in ("offset", "offset0", "offset1"):
        if opcode.unit == Unit.SMEM and name in fields:
            words.append(f"{name}:{fields[name]:#x}")
        elif fields.get(name):
            words.append(f"{name}:{fields[name]}")
    policy = fields.get("cpol", 0)
    words += [word for word, bit in syntax.cache_words(opcode, generation).items() if policy & bit]
    if generation >= 12 and policy & Cache.TEMPORAL:
        words.append("th:" + syntax.temporal_hints(opcode, policy)[policy & Cache.TEMPORAL])
    if generation >= 12 and policy & Cache.SCOPE:
        words.append("scope:" + syntax.SCOPES[(policy & Cache.SCOPE) // Cache.SCOPE_SE])
    return words + (["gds"] if fields.get("gds") else ["lds"] if opcode.addressing & Addressing.LDS else [])
