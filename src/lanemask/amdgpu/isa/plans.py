"""A layout applied to one opcode: the bits that never change, and how each operand makes up the others."""

from typing import Final

from lanemask.amdgpu.isa.layouts import ACCUMULATOR, HIGH_HALF, layout_of, layouts_of
from lanemask.amdgpu.isa.opcodes import Cache, Extension, Fact, Format, GcnOpcode, GcnSlot, Modifier, Unit
from lanemask.amdgpu.isa.registers import FIRST_VGPR, Bank
from lanemask.mir.opcodes import Accepts


class Coding:
    """How an operand becomes a number."""

    UNSIGNED: Final = 0
    SIGNED: Final = 1
    EITHER_SIGN: Final = 2
    SOURCE: Final = 3  # a register, an inline constant or the literal
    LITERAL: Final = 4  # always the literal
    BRANCH: Final = 5  # signed words from the next instruction
    TIED: Final = 6  # no bits: it is a definition again
    SDWA_MASK: Final = 7  # 0 for vcc, else the register with bit 7 set


# They tell the compiler something, or repeat what the source modifiers hold.
_UNENCODED: Final = ("callee", "fpdiff", "swz", "op_sel", "op_sel_hi", "neg_lo", "neg_hi")


class Piece:
    """The bits `mask << first` of an operand's number, XORed with `flip`, lie at `position` in one of the words."""

    def __init__(self, first: int, width: int, position: int, is_inverted: bool) -> None:
        self.first = first
        self.mask = (1 << width) - 1
        self.flip = self.mask if is_inverted else 0
        self.word = position // 32
        self.position = position % 32
        self.repeats = False  # an earlier register has set these bits, and this one must agree


class Field:
    def __init__(self, index: int, slot: GcnSlot, coding: int) -> None:
        self.index: Final = index
        self.slot: Final = slot
        self.coding = coding
        self.pieces: Final[list[Piece]] = []
        self.free = 0  # the bits of its number that the operand may choose
        self.given = 0  # and what the others must be
        self.zero_is_free = False  # the immediate 0 fits, and sets no bit


class Plan:
    """An instruction is the fixed words with every piece ORed in."""

    def __init__(self, words: int, fields: list[Field], fixed: int, checked: int) -> None:
        self.words = words
        self.fields: Final = fields
        self.fixed = fixed
        self.first = fixed & 0xFFFFFFFF
        self.second = fixed >> 32 & 0xFFFFFFFF
        self.third = fixed >> 64
        self.checked = checked  # the bits, of all its words, in which another opcode's encoding differs from `fixed`


_PLANS: Final[dict[int, dict[GcnOpcode, Plan]]] = {}


def plans_of(generation: int) -> dict[GcnOpcode, Plan]:
    """Those made so far, for a caller that looks many up."""
    layouts_of(generation)
    return _PLANS.setdefault(generation, {})


def plan_of(opcode: GcnOpcode, generation: int) -> Plan:
    """The generation must have the opcode."""
    plans = plans_of(generation)
    return plans.get(opcode) or plans.setdefault(opcode, _make_plan(opcode, generation))


def _make_plan(opcode: GcnOpcode, generation: int) -> Plan:
    layout = layout_of(opcode, generation)
    fields = {
        slot.name: Field(index, slot, _coding(opcode, slot, generation))
        for index, slot in enumerate(opcode.gcn_slots)
        if slot.name not in _UNENCODED
    }
    fixed = layout.prefix | opcode.numbers[generation - 9] << layout.position
    checked = (1 << 32 * layout.words) - 1
    taken = 0  # by registers
    for token in layout.fields.split():
        operand, _, place = token.removesuffix("~").replace("?", "=").partition("@")
        name, _, first = operand.partition(".")
        place, _, default = place.partition("=")
        position, width = int(place.partition(":")[0]), int(place.partition(":")[2] or "1")
        field = fields.get(name)
        bits = ((1 << width) - 1) << position
        piece = Piece(int(first or "0"), width, position, token.endswith("~"))
        if name == "addressing":
            fixed |= (opcode.addressing >> piece.first & piece.mask) << position
        elif name.endswith("!"):
            fixed |= int(name[:-1] in fields) << position
        if field is None or not _has_bits(opcode, field, piece):
            fixed |= int(default or "0") << position
            checked &= ~bits if "?" in token else -1
            continue
        dictated, value = _dictated_bits(opcode, name)
        if dictated >> piece.first & 1:
            fixed |= (value >> piece.first & 1) << position
            field.given |= value
            continue
        field.pieces.append(piece)
        field.free |= piece.mask << piece.first
        if field.coding == Coding.SOURCE:
            piece.repeats = taken & bits != 0
            taken |= bits
        checked &= ~bits
    for field in fields.values():
        banks = field.slot.banks
        if banks & (Bank.VGPR | Bank.AGPR):
            field.given = (FIRST_VGPR | (ACCUMULATOR if banks == Bank.AGPR else 0)) & ~field.free
        if field.free == 1:
            field.coding = Coding.EITHER_SIGN  # LLVM writes true as 1 or as -1
        if field.coding <= Coding.EITHER_SIGN and field.free and not field.given:
            field.zero_is_free = not any(piece.flip or piece.repeats for piece in field.pieces)
    return Plan(layout.words, list(fields.values()), fixed, checked)


def _has_bits(opcode: GcnOpcode, field: Field, piece: Piece) -> bool:
    """A tied source is not encoded, and neither are its modifiers, but for those of a matrix."""
    if field.coding == Coding.SOURCE and 1 << piece.first == HIGH_HALF and not field.slot.is_half:
        return False
    source = opcode.indices.get(field.slot.name.removesuffix("_modifiers"), field.index)
    return opcode.slots[field.index if opcode.matrix is not None else source].tied_to < 0


def _dictated_bits(opcode: GcnOpcode, name: str) -> tuple[int, int]:
    """Single bits of an operand that follow from the opcode: which they are, and their values."""
    if name == "cpol" and opcode.has(Fact.ATOMIC):
        return Cache.GLC, Cache.GLC if opcode.def_count else 0
    if opcode.format == Format.VOP3P and name.endswith("_modifiers") and "op_sel" not in opcode.indices:
        return Modifier.OP_SEL | Modifier.OP_SEL_HIGH, Modifier.OP_SEL_HIGH
    return 0, 0


def _coding(opcode: GcnOpcode, slot: GcnSlot, generation: int) -> int:
    if slot.tied_to >= 0:
        return Coding.TIED
    if slot.accepts == Accepts.BLOCK:
        return Coding.BRANCH
    if slot.accepts & Accepts.REGISTER:
        return Coding.SDWA_MASK if opcode.extension == Extension.SDWA and slot.name == "sdst" else Coding.SOURCE
    if slot.takes_literal:
        return Coding.LITERAL
    if slot.name == "simm16" and not opcode.has(Fact.SIGN_EXTENDS):
        return Coding.UNSIGNED if opcode.has(Fact.COMPARES) else Coding.EITHER_SIGN
    signed_units = Unit.SMEM | Unit.GLOBAL | Unit.SCRATCH | (Unit.FLAT if generation >= 12 else 0)
    is_signed_offset = slot.name == "offset" and opcode.unit & signed_units != 0
    return Coding.SIGNED if is_signed_offset or slot.name == "simm16" else Coding.UNSIGNED
