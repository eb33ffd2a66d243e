"""From instructions with physical registers to machine code. Whatever its field cannot hold is an error."""

from typing import Final

from lanemask.amdgpu.isa.constants import LITERAL, constant_number, literal_word
from lanemask.amdgpu.isa.layouts import ACCUMULATOR
from lanemask.amdgpu.isa.opcodes import Format, GcnOpcode, GcnSlot
from lanemask.amdgpu.isa.operand_numbers import OPERAND_NUMBERS
from lanemask.amdgpu.isa.plans import Coding, Field, Plan, plan_of, plans_of
from lanemask.amdgpu.isa.registers import VCC
from lanemask.core.errors import Error
from lanemask.mir.model import Instruction, Kind, Operand
from lanemask.mir.opcodes import LANE_MASK_WIDTH, Accepts, Trait

_NO_LITERAL: Final = -1
_SYMBOLIC_LITERAL: Final = -2
LARGEST_SIZE: Final = 32  # bytes, which SI_PC_ADD_REL_OFFSET takes on gfx12


class Fixup:
    """A word that waits for an address: a branch's, whose low half is 0, or a literal that is 0."""

    def __init__(self, word: int, operand: Operand, instruction: Instruction, is_branch: bool) -> None:
        self.word = word
        self.operand = operand
        self.instruction = instruction
        self.is_branch = is_branch


class Encoder:
    """Appends to `words`, and to `fixups` for each block or symbol that an instruction names."""

    def __init__(self, generation: int, wave_size: int) -> None:
        self.words: Final[list[int]] = []
        self.fixups: list[Fixup] = []
        self._generation = generation
        self._mask_width = wave_size // 32
        self._plans: Final = plans_of(generation)
        self._numbers: Final = OPERAND_NUMBERS[generation]
        self._literal = _NO_LITERAL

    def encode(self, instruction: Instruction) -> None:
        plan = self._plan(instruction)
        operands = instruction.operands
        first, second, third = plan.first, plan.second, plan.third
        self._literal = _NO_LITERAL
        for field in plan.fields:
            operand = operands[field.index]
            if field.zero_is_free and operand.kind == Kind.IMMEDIATE and not operand.value:
                continue
            if field.coding == Coding.TIED:
                if operand.register is not operands[field.slot.tied_to].register:
                    raise _misfit(instruction, field)
                continue
            number = self._number(instruction, plan, field, operand)
            if number & ~field.free != field.given:
                raise _misfit(instruction, field)
            for piece in field.pieces:
                bits = (number >> piece.first & piece.mask ^ piece.flip) << piece.position
                if piece.repeats and (second if piece.word else first) & piece.mask << piece.position != bits:
                    raise _misfit(instruction, field)
                if piece.word == 0:
                    first |= bits
                elif piece.word == 1:
                    second |= bits
                else:
                    third |= bits
        self.words.append(first)
        if plan.words > 1:
            self.words.append(second)
        if plan.words > 2:
            self.words.append(third)
        if self._literal != _NO_LITERAL:
            self.words.append(max(self._literal, 0))

    def resolve_branch(self, fixup: Fixup, target: int) -> bool:
        """Make the branch lead to the word at index `target`, if it reaches that far."""
        distance = target - fixup.word - 1
        self.words[fixup.word] |= distance & 0xFFFF
        return -0x8000 <= distance < 0x8000

    def size_of(self, instruction: Instruction) -> int:
        """In bytes. For a pseudo, no less than what the emitter makes of it."""
        opcode = instruction.opcode
        if opcode.traits & Trait.META:
            return 0
        if not isinstance(opcode, GcnOpcode) or opcode.format == Format.PSEUDO:
            return LARGEST_SIZE
        plan = self._plan(instruction)
        for field in plan.fields:
            operand = instruction.operands[field.index]
            if field.slot.takes_literal and operand.kind != Kind.REGISTER:
                is_number = field.coding == Coding.SOURCE and operand.kind == Kind.IMMEDIATE
                if not is_number or constant_number(operand.value, field.slot.type) == LITERAL:
                    return 4 * plan.words + 4
        return 4 * plan.words

    def _plan(self, instruction: Instruction) -> Plan:
        opcode = instruction.opcode
        if isinstance(opcode, GcnOpcode) and len(instruction.operands) >= len(opcode.slots):
            plan = self._plans.get(opcode)
            if plan is not None:
                return plan
            if opcode.numbers[self._generation - 9] >= 0:
                return plan_of(opcode, self._generation)
        raise instruction.error(f"gfx{self._generation} has no encoding for this {opcode.name}")

    def _number(self, instruction: Instruction, plan: Plan, field: Field, operand: Operand) -> int:
        """What the field holds for the operand; negative if it cannot."""
        coding = field.coding
        slot = field.slot
        if operand.kind == Kind.REGISTER:
            number = self._register_number(slot, operand)
            if coding == Coding.SDWA_MASK:
                return 0 if number == VCC.number else number | 0x80 if number < 0x80 else -1
            return number
        if coding == Coding.SOURCE or coding == Coding.LITERAL:
            return self._constant_number(instruction, plan, field, operand)
        if operand.kind != Kind.IMMEDIATE:
            if coding != Coding.BRANCH:
                return -1
            self.fixups.append(Fixup(len(self.words), operand, instruction, True))
            return 0
        value = operand.value
        if coding == Coding.UNSIGNED:
            return value
        half = field.free + 1 >> 1
        limit = 2 * half if coding == Coding.EITHER_SIGN else half
        return value & field.free if -half <= value < limit and coding != Coding.SDWA_MASK else -1

    def _register_number(self, slot: GcnSlot, operand: Operand) -> int:
        register = operand.register
        if register.is_virtual or operand.sub or not register.register_class.bank & slot.banks:
            return -1
        return self._numbers.number(register, slot, self._mask_width if slot.width == LANE_MASK_WIDTH else slot.width)

    def _constant_number(self, instruction: Instruction, plan: Plan, field: Field, operand: Operand) -> int:
        slot = field.slot
        if not slot.accepts & Accepts.IMMEDIATE:
            return -1
        if operand.kind == Kind.IMMEDIATE:
            number = constant_number(operand.value, slot.type)
            if number != LITERAL and field.coding == Coding.SOURCE:
                return number | field.given & ACCUMULATOR
            word = literal_word(operand.value, slot.type)
            if word < 0 or (self._literal != _NO_LITERAL and self._literal != word):
                return -1
        elif (operand.kind == Kind.GLOBAL or operand.kind == Kind.EXTERNAL) and self._literal == _NO_LITERAL:
            self.fixups.append(Fixup(len(self.words) + plan.words, operand, instruction, False))
            word = _SYMBOLIC_LITERAL
        else:
            return -1
        self._literal = word
        has_room = slot.takes_literal and (plan.words == 1 or self._generation > 9)
        return -1 if not has_room else LITERAL if field.coding == Coding.SOURCE else 0


def _misfit(instruction: Instruction, field: Field) -> Error:
    operand = instruction.operands[field.index]
    text = str(operand.register) if operand.is_register else operand.text or str(operand.value)
    return instruction.error(f"{instruction.opcode.name} cannot have {text} as its {field.slot.name}")
