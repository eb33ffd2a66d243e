"""The operands of one line of assembly, read as those of one opcode. Bad text raises ValueError."""

import re
import struct
from typing import Final

from lanemask.amdgpu.isa import syntax
from lanemask.amdgpu.isa.constants import (
    INVERSE_TWO_PI,
    LITERAL,
    constant_number,
    constant_value,
    is_64_bits,
    literal_value,
    signed,
)
from lanemask.amdgpu.isa.expressions import Scope
from lanemask.amdgpu.isa.opcodes import Extension, Fact, Format, GcnOpcode, GcnSlot, Modifier, ValueType
from lanemask.amdgpu.isa.packed_fields import cache_policy, packed_field, packed_list
from lanemask.amdgpu.isa.registers import Bank, half, operand_register
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.model import Instruction, Kind, Operand, Register, Role, immediate, symbolic
from lanemask.mir.opcodes import Accepts

_REGISTER: Final = re.compile(r"(s|v|a|ttmp)(?:([0-9]{1,3})|\[\s*([0-9]{1,3})\s*(?::\s*([0-9]{1,3})\s*)?\])")
_HALF: Final = re.compile(r"(v[^.]*)\.([lh])")
_FLOAT: Final = re.compile(r"-?[0-9]+(\.[0-9]*(e[-+]?[0-9]+)?|e[-+]?[0-9]+)")
_WRAPPERS: Final = (
    (re.compile(r"neg\((.*)\)|-\s*([a-z|].*)"), Modifier.NEG),
    (re.compile(r"abs\((.*)\)|\|(.*)\|"), Modifier.ABS),
    (re.compile(r"sext\((.*)\)"), Modifier.SEXT),
)
_PLAIN_FIELDS: Final = ("offset", "offset0", "offset1", "row_mask", "bank_mask", "fi", "clamp", "gds")
_DEFAULTS: Final = {"row_mask": 15, "bank_mask": 15, "dst_sel": 6, "src0_sel": 6, "src1_sel": 6, "dst_unused": 2}


class Attempt:
    """Reads the operands as one opcode's. `progress` says how far it got, so that the best failure is reported."""

    def __init__(self, opcode: GcnOpcode, target: Subtarget, scope: Scope, named: dict[str, str]) -> None:
        self.opcode = opcode
        self.target = target
        self.scope = scope
        self.named = named
        self.operands = [immediate(_DEFAULTS.get(slot.name, 0)) for slot in opcode.slots]
        self.progress = 0

    def read(self, texts: list[str]) -> Instruction:
        opcode = self.opcode
        listed = syntax.listed_operands(opcode)
        texts = texts or ["0"] * int(opcode.base == "S_ENDPGM")
        if opcode.format == Format.VOPC and len(texts) == len(listed) - 1 and listed[0] == syntax.VCC:
            listed = listed[1:]  # a short comparison need not name it
        if len(texts) != len(listed):
            raise ValueError(f"expected {len(listed)} operands, found {len(texts)}")
        for index, text in zip(listed, texts, strict=True):
            self.progress += 1
            if index >= 0:
                self._listed_operand(index, text)
            elif text != (word := {syntax.OFF: "off", syntax.M0: "m0"}.get(index, self.target.vcc.name)):
                raise ValueError(f"expected {word}, found '{text}'")
        self._memory_fields()
        self._vector_fields()
        self._dpp_fields()
        self.progress += 1
        if self.named:
            raise ValueError(f"this instruction has no '{next(iter(self.named))}'")
        for index, slot in enumerate(opcode.slots):
            if slot.tied_to >= 0 and index not in listed:
                self.operands[index] = self.operands[slot.tied_to].register.use()
        self.progress += 1
        return Instruction(opcode, self.operands + self.target.implicit_operands(opcode))

    def _set(self, name: str, value: int) -> None:
        self.operands[self.opcode.indices[name]] = immediate(value)

    def _listed_operand(self, index: int, text: str) -> None:
        slot = self.opcode.gcn_slots[index]
        if slot.modifiers >= 0 and "neg_lo" not in self.opcode.indices:
            for pattern, bit in _WRAPPERS:
                if (match := pattern.fullmatch(text)) is not None:
                    text = (match[1] or match[match.lastindex or 1]).strip()
                    self.operands[slot.modifiers] = immediate(self.operands[slot.modifiers].value | bit)
        register = self._register(slot, text)
        if register is not None:
            flags = (Role.DEF if index < self.opcode.def_count else 0) | Role.EARLY_CLOBBER * slot.is_early_clobber
            self.operands[index] = register.operand(flags)
        elif slot.accepts == Accepts.REGISTER or text == "off":
            raise ValueError(f"expected a register, found '{text}'")
        elif slot.type:
            self.operands[index] = self._constant(slot, text)
        elif slot.accepts == Accepts.BLOCK and self.scope.evaluate(text).symbol is not None:
            self.operands[index] = symbolic(Kind.EXTERNAL, text)
        else:
            value = packed_field(text, self.scope, self.target.generation)
            is_signed = slot.accepts == Accepts.BLOCK or (slot.name == "simm16" and self.opcode.has(Fact.SIGN_EXTENDS))
            self.operands[index] = immediate(signed(value, 16) if is_signed and 0 <= value <= 0xFFFF else value)

    def _register(self, slot: GcnSlot, text: str) -> Register | None:
        if (part := _HALF.fullmatch(text)) is not None and (whole := self._register(slot, part[1])) is not None:
            if whole.width != 1 or whole.register_class.bank != Bank.VGPR:
                raise ValueError(f"there is no register {text}")
            return half(whole.number, part[2] == "h")
        match = _REGISTER.fullmatch(text)
        if match is not None:
            file_start, file_size = syntax.REGISTER_FILES[match[1]]
            first = int(match[2] or match[3])
            last = int(match[4] or first)
            register = operand_register(file_start + first, last - first + 1) if first <= last < file_size else None
            if register is None:
                raise ValueError(f"there is no register {text}")
            return register
        special = syntax.SPECIAL_REGISTERS.get(text)
        if special is not None and (text == "null" or text.startswith("src_")):
            return operand_register(special.number, self.target.slot_width(slot))
        return special

    def _constant(self, slot: GcnSlot, text: str) -> Operand:
        if _FLOAT.fullmatch(text):
            return immediate(_float_bits(text, slot))
        try:
            value = self.scope.number(text)
        except ValueError:
            return symbolic(Kind.EXTERNAL, text)  # it may be known once every label is
        if is_64_bits(slot.type) and constant_number(value, slot.type) == LITERAL and -(1 << 31) <= value < 1 << 32:
            value = literal_value(value & 0xFFFFFFFF, slot.type)  # it is the literal's word that is written
        return immediate(value)

    def _memory_fields(self) -> None:
        indices, named = self.opcode.indices, self.named
        listed = syntax.listed_operands(self.opcode)
        for name in [*_PLAIN_FIELDS, *syntax.numbered_fields(self.opcode)]:
            if name in named and name in indices and indices[name] not in listed:
                self._set(name, packed_field(named.pop(name), self.scope, self.target.generation))
        if "cpol" in indices:
            self._set("cpol", cache_policy(self.opcode, named, self.target.generation))
        for word, bit in syntax.ADDRESSING_WORDS.items():
            if self.opcode.addressing & bit and not named.pop(word, ""):
                raise ValueError(f"this address needs {word}")

    def _vector_fields(self) -> None:
        indices, named = self.opcode.indices, self.named
        for word in ("mul", "div"):
            if "omod" in indices and f"{word}:{named.get(word)}" in syntax.OUTPUT_MODIFIERS:
                self._set("omod", syntax.OUTPUT_MODIFIERS.index(f"{word}:{named.pop(word)}"))
        for name, words in syntax.SDWA_WORDS.items():
            if name in indices and named.get(name, "") in words:
                self._set(name, words.index(named.pop(name)))
        lists = syntax.bit_lists(self.opcode)
        if self.opcode.format == Format.VOP3P and "op_sel_hi" not in indices:
            lists.append(
                ("", [(index, Modifier.OP_SEL_HIGH) for name, index in indices.items() if "_modifiers" in name], 1)
            )
        for name, entries, default in lists:
            self._bit_list(name, entries, default)

    def _bit_list(self, name: str, entries: list[tuple[int, int]], default: int) -> None:
        is_given = name in self.named
        bits = packed_list(self.named.pop(name), self.scope, len(entries), 1) if is_given else -default
        for position, (index, bit) in enumerate(entries):
            is_set = bits >> position & 1 != 0
            is_high = syntax.named_half(self.opcode, self.operands, index, bit)
            if index < 0 and is_set:
                raise ValueError(f"entry {position + 1} of {name} must be 0")
            if is_given and is_high is not None and is_set != is_high:
                raise ValueError("op_sel contradicts the .l or .h of a register")
            is_accumulator = index + 1 == self.opcode.indices.get("src2") and self.opcode.base.startswith("V_FMAC")
            if (is_set or is_high) and not is_accumulator:
                self.operands[index] = immediate(self.operands[index].value | bit)

    def _dpp_fields(self) -> None:
        if self.opcode.extension == Extension.DPP8:
            self._set("dpp8", packed_list(self.named.pop("dpp8", ""), self.scope, 8, 3))
        elif self.opcode.extension == Extension.DPP:
            self._set("dpp_ctrl", self._dpp_control())
            self._set("bound_ctrl", int(bool(self.named.pop("bound_ctrl", ""))))  # old code writes `:0` for on

    def _dpp_control(self) -> int:
        controls = {text: control for control, text in syntax.dpp_controls(self.target.generation).items()}
        for name in self.named.keys() & {text.partition(":")[0] for text in controls}:
            amount = self.scope.number(self.named.pop(name))
            control = controls.get(name) or controls.get(f"{name}:{amount}")
            if control is None:
                raise ValueError(f"{amount} is out of range for {name}")
            return control
        return packed_list(self.named.pop("quad_perm", ""), self.scope, 4, 2)


def _float_bits(text: str, slot: GcnSlot) -> int:
    if text in (syntax.INLINE_FLOATS[-1], syntax.INVERSE_TWO_PI_DOUBLE):
        return constant_value(INVERSE_TWO_PI, slot.type) or 0
    if slot.type == ValueType.BF16:
        single = _float_bits(text, GcnSlot(slot.name, slot.accepts)) & 0xFFFFFFFF
        return single + 0x7FFF + (single >> 16 & 1) >> 16
    code = "<d" if is_64_bits(slot.type) else "<e" if slot.type in (ValueType.F16, ValueType.V2F16) else "<f"
    try:
        return int.from_bytes(struct.pack(code, float(text)), "little", signed=code != "<e")
    except OverflowError:
        raise ValueError(f"{text} is too large for this operand") from None
