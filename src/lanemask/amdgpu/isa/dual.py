"""VOPD: two 32-bit vector operations, X and Y, as one instruction, in a wave of 32 lanes on gfx11 and gfx12.

The opcodes are LLVM's, such as V_DUAL_MUL_F32_e32_X_MOV_B32_e32_gfx11. The operands are X's result, Y's result, X's
sources and Y's sources, with X or Y after each name. Both operations read before either writes.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Format, GcnOpcode, GcnSlot, Unit
from lanemask.amdgpu.isa.registers import FIRST_VGPR
from lanemask.amdgpu.isa.table import find_opcode
from lanemask.mir.model import Instruction, Operand

# The number of each operation. Those from ONLY_Y on cannot be X.
DUAL_NUMBERS: Final = {
    "V_FMAC_F32_e32": 0,
    "V_FMAAK_F32": 1,
    "V_FMAMK_F32": 2,
    "V_MUL_F32_e32": 3,
    "V_ADD_F32_e32": 4,
    "V_SUB_F32_e32": 5,
    "V_SUBREV_F32_e32": 6,
    "V_MUL_LEGACY_F32_e32": 7,
    "V_MOV_B32_e32": 8,
    "V_CNDMASK_B32_e32": 9,
    "V_MAX_F32_e32": 10,
    "V_MIN_F32_e32": 11,
    "V_DOT2C_F32_F16_e32": 12,
    "V_DOT2C_F32_BF16_e32": 13,
    "V_ADD_U32_e32": 16,
    "V_LSHLREV_B32_e32": 17,
    "V_AND_B32_e32": 18,
}
ONLY_Y: Final = 16
_COLUMNS: Final = {"gfx11": 2, "gfx12": 3}
# The operands at each position must differ in these bits of their VGPRs' numbers, which choose a bank.
_BANK_BITS: Final = [1, 3, 3, 1]
_OPCODES: Final[dict[tuple[GcnOpcode, GcnOpcode, int], GcnOpcode]] = {}


def issues_pairs(generation: int, wave_size: int) -> bool:
    return generation >= 11 and wave_size == 32


def dual_opcode(x: GcnOpcode, y: GcnOpcode, column: int) -> GcnOpcode | None:
    """None if these two cannot be X and Y in this column of the table."""
    known = _OPCODES.get((x, y, column))
    if known is not None:
        return known
    if column < 2 or DUAL_NUMBERS.get(x.name, ONLY_Y) >= ONLY_Y or y.name not in DUAL_NUMBERS:
        return None
    name = f"V_DUAL_{x.name[2:]}_X_{y.name[2:]}_gfx{column + 9}"
    return _OPCODES.setdefault((x, y, column), _make_dual(name, x, y, column))


def find_dual(name: str) -> GcnOpcode | None:
    pair, _, generation = name.removeprefix("V_DUAL_").rpartition("_")
    first, _, second = pair.partition("_X_")
    if generation not in _COLUMNS or "V_" + first not in DUAL_NUMBERS or "V_" + second not in DUAL_NUMBERS:
        return None
    x, y = find_opcode("V_" + first), find_opcode("V_" + second)
    return None if x is None or y is None else dual_opcode(x, y, _COLUMNS[generation])


def numbered_dual(number: int, column: int) -> GcnOpcode | None:
    names = {code: name[2:] for name, code in DUAL_NUMBERS.items()}
    return find_dual(f"V_DUAL_{names.get(number >> 5)}_X_{names.get(number & 31)}_gfx{column + 9}")


def dual_mnemonic(component: GcnOpcode, column: int) -> str:
    return "v_dual_" + component.mnemonics[column][2:].replace("dot2c", "dot2acc")


def dual_operands(x: Instruction, y: Instruction) -> list[Operand]:
    """The explicit ones."""
    return [x.operands[0], y.operands[0], *x.operands[1 : len(x.opcode.slots)], *y.operands[1 : len(y.opcode.slots)]]


def split(instruction: Instruction) -> tuple[Instruction, Instruction]:
    """X and Y as instructions of their own, in no block."""
    opcode = instruction.opcode
    assert isinstance(opcode, GcnOpcode)
    x, y = opcode.components
    first, second = _component_operands(opcode, instruction.operands)
    return Instruction(x, first + x.implicit_wave32), Instruction(y, second + y.implicit_wave32)


def bank_conflict(opcode: GcnOpcode, operands: list[Operand], by_parity: bool = False) -> str:
    """Why these physical registers cannot be read or written in one cycle; "" if they can."""
    first, second = _component_operands(opcode, operands)
    x, y = opcode.components
    index = clashing_position(x, first, y, second, 3 if opcode.numbers[3] >= 0 else 2, by_parity)
    if index < 0:
        return ""
    return (
        f"{first[index].register} and {second[index].register} are in one bank, so a dual instruction cannot have both"
    )


def clashing_position(
    x: GcnOpcode, first: list[Operand], y: GcnOpcode, second: list[Operand], column: int, by_parity: bool
) -> int:
    """Where the operands of X and of Y are in one bank, or -1.

    `by_parity` takes all even registers for one bank, and all odd ones for another.
    """
    only_moves = x is y and column == 3 and x.base == "V_MOV_B32"  # gfx12 reads Y's through another port
    for index in range(1 if only_moves else min(len(x.slots), len(y.slots))):
        left, right = first[index].register, second[index].register
        are_vgprs = min(left.number, right.number) >= FIRST_VGPR and not left.is_virtual and not right.is_virtual
        if are_vgprs and not (left.number ^ right.number) & (1 if by_parity else _BANK_BITS[index]):
            return index
    return -1


def _component_operands(opcode: GcnOpcode, operands: list[Operand]) -> tuple[list[Operand], list[Operand]]:
    middle = len(opcode.components[0].slots) + 1
    return [operands[0], *operands[2:middle]], [operands[1], *operands[middle : len(opcode.slots)]]


def _make_dual(name: str, x: GcnOpcode, y: GcnOpcode, column: int) -> GcnOpcode:
    first, second = [_renamed(slot, "X", 0) for slot in x.gcn_slots], [_renamed(slot, "Y", 1) for slot in y.gcn_slots]
    slots = [first[0], second[0], *first[1:], *second[1:]]
    dual = GcnOpcode(name, "V_DUAL", Format.VOPD, 2, slots, 0)
    dual.unit = Unit.VALU
    dual.components = [x, y]
    dual.sources = [index for index, slot in enumerate(slots) if slot.name.startswith("src")]
    dual.numbers[column] = DUAL_NUMBERS[x.name] << 5 | DUAL_NUMBERS[y.name]
    dual.implicit_wave32 = _united(x.implicit_wave32, y.implicit_wave32)
    dual.implicit_wave64 = _united(x.implicit_wave64, y.implicit_wave64)
    return dual


def _renamed(slot: GcnSlot, letter: str, result: int) -> GcnSlot:
    copy = GcnSlot(slot.name + letter, slot.accepts, slot.banks, slot.width, slot.type)
    copy.takes_literal = slot.takes_literal
    copy.tied_to = result if slot.tied_to >= 0 else -1
    return copy


def _united(first: list[Operand], second: list[Operand]) -> list[Operand]:
    named = [operand.register for operand in first]
    return first + [operand for operand in second if operand.register not in named]
