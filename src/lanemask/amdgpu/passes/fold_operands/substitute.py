"""Putting a value in one slot of one instruction, in whichever form of that instruction allows it."""

from typing import Final

from lanemask.amdgpu.isa.constants import is_64_bits, signed
from lanemask.amdgpu.isa.opcodes import Extension, Format, GcnOpcode, GcnSlot, Modifier, Unit, ValueType
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.isa.table import find_opcode
from lanemask.amdgpu.operands import commuted, fits_slot, is_legal, reshaped
from lanemask.amdgpu.passes.fold_operands.frame_indices import fold_frame_index
from lanemask.amdgpu.passes.fold_operands.moves import is_dead_after, read_count
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.model import Instruction, Kind, Operand, Role, immediate
from lanemask.mir.opcodes import COPY, Trait

# The forms that take anything where these take a register: src2 is no longer the destination.
_FREER_FORMS: Final = {
    "V_MAC_F32_e64": "V_MAD_F32_e64",
    "V_MAC_F16_e64": "V_MAD_F16_e64",
    "V_FMAC_F32_e64": "V_FMA_F32_e64",
    "V_FMAC_F16_e64": "V_FMA_F16_gfx9_e64",
    "V_FMAC_F64_e64": "V_FMA_F64_e64",
    "V_FMAC_LEGACY_F32_e64": "V_FMA_LEGACY_F32_e64",
}
# The forms that take a literal where these take a register, with the operands in the same places.
_LITERAL_FORMS: Final = {
    ("S_SETREG_B32", 0): "S_SETREG_IMM32_B32",
    ("S_SETREG_B32_mode", 0): "S_SETREG_IMM32_B32_mode",
    ("S_FMAC_F32", 3): "S_FMAAK_F32",
}
_CARRYING: Final = frozenset(["V_ADD_CO_U32_e64", "V_SUB_CO_U32_e64", "V_SUBREV_CO_U32_e64"])


def substitute(target: Subtarget, user: Instruction, opcode: GcnOpcode, index: int, value: Operand) -> bool:
    """Decides and applies in one step. Afterwards the user's opcode and the places of its operands may differ."""
    if opcode.extension == Extension.SDWA or _must_stay(target, user, opcode, index, value):
        return False
    slot = opcode.gcn_slots[index]
    if value.kind == Kind.FRAME_INDEX and fold_frame_index(user, opcode, index, value):
        return True
    if not value.is_register and (slot.type == ValueType.NONE or opcode.traits & Trait.CALL):
        return False
    operands = user.operands.copy()
    operands[index] = value
    if value.is_immediate and not _prepare_halves(target, opcode, slot, index, operands):
        return False
    keeps_tie = slot.tied_to < 0 or (value.is_register and not value.sub)
    if keeps_tie and _try_form(target, user, opcode, index, operands):
        return True
    if _try_commuted(target, user, opcode, index, operands) or _try_freer_form(target, user, opcode, index, operands):
        return True
    if not value.is_register:
        _make_room_for_literal(target, user, opcode, index)
    return value.is_immediate and _try_literal_form(target, user, opcode, index, operands)


def _must_stay(target: Subtarget, user: Instruction, opcode: GcnOpcode, index: int, value: Operand) -> bool:
    """Limits that no slot states."""
    register = user.operands[index].register
    for other in range(len(opcode.slots), len(user.operands)):
        if user.operands[other].register is register:  # as the tuple that an indexed move's source is a part of
            return True
    bank = value.register.register_class.bank
    if opcode.unit & Unit.MEMORY:  # its data and its result must be in one file
        was_open = register.register_class.bank == Bank.VGPR | Bank.AGPR
        return value.is_register and bank != register.register_class.bank and not (was_open and bank == Bank.VGPR)
    return bank == Bank.SGPR and opcode.base == "V_ACCVGPR_WRITE_B32" and not target.has(Feature.ALIGNED_TUPLES)


def _try_form(target: Subtarget, user: Instruction, form: GcnOpcode, index: int, operands: list[Operand]) -> bool:
    if not fits_slot(target, form, index, operands[index]) or not is_legal(target, form, operands):
        return False
    user.rewrite(form, operands)
    return True


def _try_commuted(target: Subtarget, user: Instruction, opcode: GcnOpcode, index: int, operands: list[Operand]) -> bool:
    swapped = opcode.swapped
    if swapped is None or index not in opcode.sources[:2]:
        return False
    other = opcode.sources[0] + opcode.sources[1] - index
    return _try_form(target, user, swapped, other, commuted(opcode, operands))


def _try_freer_form(
    target: Subtarget, user: Instruction, opcode: GcnOpcode, index: int, operands: list[Operand]
) -> bool:
    form = find_opcode(_FREER_FORMS[opcode.name]) if opcode.name in _FREER_FORMS else None
    if form is None or opcode.slots[index].tied_to < 0:
        return False
    moved = reshaped(target, opcode, operands, form)
    return moved is not None and _try_form(target, user, form, form.indices["src2"], moved)


def _try_literal_form(
    target: Subtarget, user: Instruction, opcode: GcnOpcode, index: int, operands: list[Operand]
) -> bool:
    name = _LITERAL_FORMS.get((opcode.name, index))
    form = None if name is None else find_opcode(name)
    return form is not None and _try_form(target, user, form, index, operands)


def _make_room_for_literal(target: Subtarget, user: Instruction, opcode: GcnOpcode, index: int) -> None:
    """Before gfx10 only the short form, whose carry is `vcc`, takes a literal. A later round of folding puts it in."""
    if opcode.name not in _CARRYING or index not in opcode.sources or target.generation >= 10:
        return
    operands = user.operands
    if index != opcode.sources[0] and opcode.swapped is not None:
        opcode, operands = opcode.swapped, commuted(opcode, operands)
    short = opcode.short_form
    other, carry = operands[opcode.sources[1]], operands[1]
    if short is None or other.register.register_class.bank != Bank.VGPR or not carry.register.is_virtual:
        return
    moved = reshaped(target, opcode, operands, short)
    if moved is None or other.same_as(operands[opcode.sources[0]]) or not is_dead_after(user, target.vcc):
        return
    user.rewrite(short, moved)
    if read_count(carry.register):
        user.block.emit(user.next, COPY, [carry, target.vcc.operand(Role.KILL)])


def _prepare_halves(target: Subtarget, opcode: GcnOpcode, slot: GcnSlot, index: int, operands: list[Operand]) -> bool:
    """Whether a constant means what the register did where modifiers choose halves. It may rewrite both to match."""
    value = operands[index].value
    is_wide = is_64_bits(slot.type)
    if slot.width > 2 and is_wide:  # a tuple of equal words is not one of equal doubles
        return value == 0
    if slot.modifiers < 0 or opcode.unit != Unit.VALU:
        return True
    modifiers = operands[slot.modifiers].value
    if slot.width == 2 and not is_wide:  # a pair of floats, where a constant is only the first
        return value == 0 or not modifiers & Modifier.HALF_SELECTORS
    if slot.type == ValueType.F16 or slot.type == ValueType.I16:
        is_mixed = opcode.format == Format.VOP3P  # the modifiers say whether the source is a half or a float
        return value == 0 or not (is_mixed or modifiers & Modifier.OP_SEL)
    is_packed = opcode.format == Format.VOP3P and (slot.type == ValueType.V2F16 or slot.type == ValueType.V2I16)
    if not is_packed or target.is_inline_constant(value, slot.type) or not target.selects_halves(opcode):
        return True
    low = value >> (16 if modifiers & Modifier.OP_SEL else 0) & 0xFFFF
    high = value >> (16 if modifiers & Modifier.OP_SEL_HIGH else 0) & 0xFFFF
    choices = [(high << 16 | low, Modifier.OP_SEL_HIGH), (low << 16 | high, Modifier.OP_SEL)]
    if low == high:
        choices += [(low, 0), (signed(low, 16), 0), (low << 16, Modifier.HALF_SELECTORS)]
    for pattern, selectors in choices:
        if target.is_inline_constant(pattern, slot.type):
            operands[index] = immediate(signed(pattern, 32))
            operands[slot.modifiers] = immediate(modifiers & ~Modifier.HALF_SELECTORS | selectors)
            break
    return True
