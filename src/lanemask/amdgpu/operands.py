"""Which operands may stand in which slots, and the other forms that an instruction can take.

Everything here works on an opcode and a list of operands, so a pass can judge a form before it commits to it.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import (
    Extension,
    Fact,
    Format,
    GcnOpcode,
    GcnSlot,
    Modifier,
    Unit,
    ValueType,
    gcn_opcode,
)
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import M0, NULL, NULL_64, VCC, Bank
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.model import Block, Kind, Operand, Role, immediate
from lanemask.mir.opcodes import Accepts
from lanemask.mir.registers import HIGH_HALF, LOW_HALF, sub_offset

_COUNTS: Final = ("no", "one", "two")


def is_legal(target: Subtarget, opcode: GcnOpcode, operands: list[Operand]) -> bool:
    """Whether each source fits its slot, and together they fit the encoding. A frame index counts as a literal."""
    for index in opcode.sources:
        if not fits_slot(target, opcode, index, operands[index]):
            return False
    return not exceeded_limit(target, opcode, operands, True)


def fits_slot(target: Subtarget, opcode: GcnOpcode, index: int, operand: Operand) -> bool:
    """Whether the slot can hold this operand, whatever the others are."""
    slot = opcode.gcn_slots[index]
    if operand.kind == Kind.REGISTER:
        bank = operand.register.register_class.bank
        width = target.slot_width(slot)
        if (
            not slot.accepts & Accepts.REGISTER
            or (slot.banks and bank & ~slot.banks)
            or (width and operand.width != width)
        ):
            return False
        if bank == Bank.SGPR and opcode.extension == Extension.SDWA and target.generation < 9:
            return index < opcode.def_count
        return not operand.sub & (LOW_HALF | HIGH_HALF) and is_aligned(target, operand)
    if not slot.accepts & Accepts.IMMEDIATE:
        return False
    if operand.kind == Kind.IMMEDIATE:
        return target.allows_immediate(opcode, slot, operand.value)
    return slot.width == 1 and target.allows_literal(opcode, slot)


def is_aligned(target: Subtarget, operand: Operand) -> bool:
    """Scalar pairs start at even registers and wider tuples at multiples of 4; on gfx90a vector tuples are even."""
    width = operand.width
    register = operand.register
    if width < 2:
        return True
    first = sub_offset(operand.sub) if register.is_virtual else register.number
    if register.register_class.bank == Bank.SGPR:
        return first % (2 if width == 2 else 4) == 0 or (not register.is_virtual and first > NULL.number)
    if not target.has(Feature.ALIGNED_TUPLES):
        return True
    return first % 2 == 0 and (register.register_class.alignment > 1 or not register.is_virtual)


def is_literal(target: Subtarget, slot: GcnSlot, operand: Operand) -> bool:
    """Whether it takes the word that follows the instruction."""
    if operand.kind == Kind.REGISTER or not slot.takes_literal:
        return False
    if operand.kind != Kind.IMMEDIATE or not slot.accepts & Accepts.REGISTER:
        return True
    return not target.is_inline_constant(operand.value, slot.type)


def exceeded_limit(target: Subtarget, opcode: GcnOpcode, operands: list[Operand], counts_frames: bool) -> str:
    """How the sources overfill the one literal or the constant bus, in words; "" if they do not."""
    if opcode.format == Format.PSEUDO and opcode.unit != Unit.VALU:
        return ""
    literal: Operand | None = None
    literal_type = ValueType.NONE
    scalars: list[Operand] = []
    for index in range(opcode.def_count, len(opcode.gcn_slots)):
        operand, slot = operands[index], opcode.gcn_slots[index]
        if operand.kind == Kind.REGISTER:
            _add_scalar(scalars, operand)
        elif is_literal(target, slot, operand) and (counts_frames or operand.kind != Kind.FRAME_INDEX):
            if literal is not None and not (literal.same_as(operand) and _share_words(literal_type, slot.type)):
                return "an instruction has room for one literal, found two"
            literal, literal_type = operand, slot.type
    if opcode.unit != Unit.VALU:
        return ""
    for operand in target.implicit_operands(opcode):
        if not operand.flags & Role.DEF and (operand.register is M0 or operand.register.overlaps(VCC)):
            _add_scalar(scalars, operand)
    if opcode.base == "V_WRITELANE_B32":  # m0 selects its lane without the bus
        scalars = [operand for operand in scalars if operand.register is not M0]
    limit = target.constant_bus_limit(opcode)
    if len(scalars) + (literal is not None) <= limit:
        return ""
    found = [repr(operand.register) for operand in scalars] + ([] if literal is None else ["a literal"])
    sources = f"{_COUNTS[limit]} scalar source{'s' if limit > 1 else ''}"
    return f"{target.chip.name} allows {sources} here, found {', '.join(found[:-1])} and {found[-1]}"


def _add_scalar(scalars: list[Operand], operand: Operand) -> None:
    register = operand.register
    if register.register_class.bank != Bank.SGPR or register is NULL or register is NULL_64:
        return
    for other in scalars:
        if other.sub == operand.sub and other.register.overlaps(register):
            return
    scalars.append(operand)


def _share_words(first: int, second: int) -> bool:
    """A double's literal is its high word, and any other's is its low one."""
    return (first == ValueType.F64) == (second == ValueType.F64)


def commuted(opcode: GcnOpcode, operands: list[Operand]) -> list[Operand]:
    """The operands for `opcode.swapped`: src0 and src1 change places, each with its modifiers."""
    first, second = opcode.sources[0], opcode.sources[1]
    swapped = operands.copy()
    swapped[first], swapped[second] = operands[second], operands[first]
    left, right = opcode.gcn_slots[first].modifiers, opcode.gcn_slots[second].modifiers
    if left >= 0 and right >= 0:
        stays = 0 if opcode.format == Format.VOP3P else operands[left].value & Modifier.DESTINATION_OP_SEL
        swapped[left] = immediate(operands[right].value | stays)
        swapped[right] = immediate(operands[left].value & ~stays)
    return swapped


class _Reshaping:
    def __init__(self, opcode: GcnOpcode, form: GcnOpcode) -> None:
        self.origins: Final = [opcode.indices.get(slot.name, -1) for slot in form.slots]
        self.lost_fields: Final = [
            index
            for index, slot in enumerate(opcode.slots)
            if slot.accepts == Accepts.IMMEDIATE and slot.name not in form.indices
        ]


_RESHAPINGS: Final[dict[tuple[GcnOpcode, GcnOpcode], _Reshaping]] = {}


def reshaped(target: Subtarget, opcode: GcnOpcode, operands: list[Operand], form: GcnOpcode) -> list[Operand] | None:
    """The operands for another `form`, matched by name, with its implicit ones. Fields that are new are 0.

    None if a modifier or another field that is set would be lost. A register that `form` has no slot for is the
    caller's, as is the carry that an _e32 form keeps in `vcc`.
    """
    reshaping = _RESHAPINGS.get((opcode, form)) or _RESHAPINGS.setdefault((opcode, form), _Reshaping(opcode, form))
    for index in reshaping.lost_fields:
        if operands[index].value:
            return None
    result = [immediate(0) if index < 0 else operands[index] for index in reshaping.origins]
    result.extend(target.implicit_operands(form))
    return result


def is_compared_in(mask: Operand, block: Block) -> bool:
    """Whether a comparison in this block made it. That clears the bits of the lanes that do not run the block."""
    definition = mask.register.definition
    if definition is None or definition.block is not block:
        return False
    kind = gcn_opcode(definition)
    return kind is not None and kind.has(Fact.COMPARES)
