"""Integer arithmetic, comparisons, selects and casts. An i8 lives in a 16-bit register with garbage above it."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant, is_constant
from lanemask.ir.legal_types import is_legal_scalar
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate, is_shift
from lanemask.mir.model import Operand, immediate
from lanemask.nvptx.isa.modifiers import Comparison
from lanemask.nvptx.isa.opcodes import PtxOpcode
from lanemask.nvptx.select import containers
from lanemask.nvptx.select.addresses import is_folded_everywhere
from lanemask.nvptx.select.selector import Selector

_FAMILIES: Final = {
    Op.ADD: "ADD",
    Op.SUB: "SUB",
    Op.MUL: "MULT",
    Op.UDIV: "UDIV",
    Op.SDIV: "SDIV",
    Op.UREM: "UREM",
    Op.SREM: "SREM",
    Op.AND: "AND_b",
    Op.OR: "OR_b",
    Op.XOR: "XOR_b",
    Op.SHL: "SHL",
    Op.LSHR: "SRL",
    Op.ASHR: "SRA",
}
_PREDICATE_FAMILIES: Final = {
    Op.ADD: "XOR_pred",
    Op.SUB: "XOR_pred",
    Op.MUL: "AND_pred",
    Op.AND: "AND_pred",
    Op.OR: "OR_pred",
    Op.XOR: "XOR_pred",
}
# By the outcomes for which a comparison holds.
COMPARISONS: Final = {
    Predicate.EQ: Comparison.EQUAL,
    Predicate.NE: Comparison.NOT_EQUAL,
    Predicate.ULT: Comparison.LESS,
    Predicate.ULE: Comparison.LESS_OR_EQUAL,
    Predicate.UGT: Comparison.GREATER,
    Predicate.UGE: Comparison.GREATER_OR_EQUAL,
}
_HIGH_PRODUCTS: Final = {"MUL_WIDEs32_": "MUL_HI_S32", "MUL_WIDEu32_": "MUL_HI_U32"}
_WIDTH_NAMES: Final = {8: "16", 16: "16", 32: "32", 64: "64"}
_NAMES: Final = {
    bits << 8 | opcode: family + width + ("_" if is_shift(opcode) else "")
    for opcode, family in _FAMILIES.items()
    for bits, width in _WIDTH_NAMES.items()
}


def _name(opcode: int, bits: int) -> str:
    return _NAMES[bits << 8 | opcode]


def select_binary(select: Selector, instruction: Instruction) -> None:
    opcode, left, right = instruction.opcode, instruction.operands[0], instruction.operands[1]
    if instruction.type is types.I1:
        _select_predicate_logic(select, instruction)
        return
    bits = select.bits(instruction.type)
    if opcode == Op.XOR and is_constant(right, -1):
        result = select.compute("NOT_b" + _WIDTH_NAMES[bits], [select.operand(left)])
    elif opcode == Op.SUB and is_constant(left, 0):
        result = select.compute("NEG_S" + _WIDTH_NAMES[bits], [select.operand(right)])
    else:
        name = "ADD16x2" if opcode == Op.ADD and instruction.type.is_vector else _name(opcode, bits)
        result = select.compute(name, [select.operand(left), select.operand(right)])
    if opcode == Op.AND and instruction.type is types.I8 and isinstance(right, Constant) and right.signed >= 0:
        select.clean_bytes.add(result.register)
    select.define(instruction, result)


def _select_predicate_logic(select: Selector, instruction: Instruction) -> None:
    opcode, left, right = instruction.opcode, instruction.operands[0], instruction.operands[1]
    if opcode == Op.XOR and is_constant(right, 1):
        result = select.compute("NOT_pred", [select.operand(left)])
    else:
        result = select.compute(_PREDICATE_FAMILIES[opcode], [select.operand(left), select.operand(right)])
    select.define(instruction, result)


def select_add(select: Selector, add: Instruction) -> None:
    """a * b + c is one instruction when nothing else needs the product."""
    if add.type is types.I32:
        for index in range(2):
            product = foldable(add, add.operands[index], Op.MUL)
            if product is not None:
                values = [product.operands[0], product.operands[1], add.operands[1 - index]]
                sources = [select.operand(value) for value in values]
                select.define(add, select.compute("MAD_LO_S32", sources))
                return
    select_binary(select, add)


def foldable(user: Instruction, value: Value, opcode: int) -> Instruction | None:
    """`value`, if it is this operation, in the user's block, and has no other use."""
    if isinstance(value, Instruction) and value.opcode == opcode and value.use_count == 1 and value.block is user.block:
        return value
    return None


def select_multiply(select: Selector, multiply: Instruction) -> None:
    if not (multiply.type is types.I64 and _select_widening(select, multiply, multiply.operands[1])):
        select_binary(select, multiply)


def select_shift(select: Selector, shift: Instruction) -> None:
    value, amount = shift.operands[0], shift.operands[1]
    bits = shift.type.bits
    if bits == 1:
        select.define(shift, select.operand(value))
        return
    if bits == 64 and shift.opcode == Op.SHL and isinstance(amount, Constant):
        factor = Constant(types.I64, 1 << amount.bits % 64)
        if _select_widening(select, shift, factor):
            return
    needs_clean_bits = bits == 8 and shift.opcode != Op.SHL
    shifted = select.resized(value, 16, shift.opcode == Op.ASHR) if needs_clean_bits else select.operand(value)
    name = _name(shift.opcode, bits)
    result = select.compute(name, [shifted, select.resized(amount, 32, False)])
    if bits == 8 and shift.opcode == Op.LSHR:
        select.clean_bytes.add(result.register)
    select.define(shift, result)


def _select_widening(select: Selector, product: Instruction, right: Value) -> bool:
    """A 64-bit product of two values that were extended alike from 32 bits or fewer is `mul.wide`."""
    left = product.operands[0]
    for is_signed in [False, True]:
        if _fits_word(left, is_signed) and _fits_word(right, is_signed):
            sources = [_word(select, left), _word(select, right)]
            select.define(product, select.compute("MUL_WIDEs32_" if is_signed else "MUL_WIDEu32_", sources))
            return True
    return False


def _fits_word(value: Value, is_signed: bool) -> bool:
    if isinstance(value, Constant):
        return -(1 << 31) <= value.signed < 1 << 31 if is_signed else value.bits < 1 << 32
    if not isinstance(value, Instruction) or (value.opcode != Op.ZEXT and value.opcode != Op.SEXT):
        return False
    source = value.operands[0].type
    if value.opcode == Op.SEXT:
        return is_signed
    return is_legal_scalar(source) and (not is_signed or source.bits < 32 or value.flags & Flag.NNEG != 0)


def _word(select: Selector, value: Value) -> Operand:
    """The low 32 bits of a constant or an extension."""
    if isinstance(value, Instruction):
        return select.resized(value.operands[0], 32, value.opcode == Op.SEXT)
    return select.resized(value, 32, False)


def select_comparison(select: Selector, compare: Instruction) -> None:
    left, right = compare.operands[0], compare.operands[1]
    is_signed = compare.variant & Predicate.SIGNED != 0
    outcomes = compare.variant & ~Predicate.SIGNED
    mode = COMPARISONS[outcomes]
    if not is_signed and outcomes != Predicate.EQ and outcomes != Predicate.NE:
        mode += Comparison.UNORDERED_TOO
    bits = select.bits(left.type)
    if bits < 16:
        bits = 16
        sources = [select.resized(left, bits, is_signed), select.resized(right, bits, is_signed), immediate(mode)]
    else:
        sources = [select.operand(left), select.operand(right), immediate(mode)]
    select.define(compare, select.compute("SETP_i" + _WIDTH_NAMES[bits], sources))


def select_choice(select: Selector, choice: Instruction) -> None:
    condition, if_true, if_false = choice.operands[0], choice.operands[1], choice.operands[2]
    if choice.type is types.I1:
        select.define(choice, _choose_predicate(select, select.operand(condition), if_true, if_false))
        return
    kind = "bf" if choice.type is types.BFLOAT else "f" if choice.type.is_float else "b"
    name = "SELP_" + kind + _WIDTH_NAMES[select.bits(choice.type)]
    sources = [select.operand(if_true), select.operand(if_false), select.operand(condition)]
    select.define(choice, select.compute(name, sources))


def _choose_predicate(select: Selector, condition: Operand, if_true: Value, if_false: Value) -> Operand:
    if is_constant(if_false, 0):
        return select.compute("AND_pred", [condition, select.operand(if_true)])
    if is_constant(if_true, 1):
        return select.compute("OR_pred", [condition, select.operand(if_false)])
    opposite = select.compute("NOT_pred", [condition])
    if is_constant(if_false, 1):
        return select.compute("OR_pred", [opposite, select.operand(if_true)])
    when_false = select.compute("AND_pred", [opposite, select.operand(if_false)])
    if is_constant(if_true, 0):
        return when_false
    return select.compute("OR_pred", [select.compute("AND_pred", [condition, select.operand(if_true)]), when_false])


def select_resize(select: Selector, cast: Instruction) -> None:
    value = cast.operands[0]
    if cast.type is types.I32 and value.type is types.I64 and isinstance(value, Instruction) and _is_high_word(value):
        select.define(cast, _high_word(select, value.operands[0]))
    elif is_legal_scalar(value.type) and is_legal_scalar(cast.type):
        select.define(cast, select.resized(value, cast.type.bits, cast.opcode == Op.SEXT))
    else:
        containers.select_odd_resize(select, cast)


def _is_high_word(shift: Instruction) -> bool:
    return (shift.opcode == Op.LSHR or shift.opcode == Op.ASHR) and is_constant(shift.operands[1], 32)


def _high_word(select: Selector, value: Value) -> Operand:
    """Of a widening product it is `mul.hi`, which ptxas can pair with a `mul.lo`."""
    whole = select.register(value)
    product = whole.register.definition
    if product is not None and isinstance(product.opcode, PtxOpcode) and product.opcode.family.name in _HIGH_PRODUCTS:
        return select.compute(_HIGH_PRODUCTS[product.opcode.family.name], product.operands[1:])
    return select.emit("I64toV2I32", [whole]).operands[1].register.use()


def select_offset(select: Selector, offset: Instruction) -> None:
    if is_folded_everywhere(offset):
        return
    base, index = offset.operands[0], offset.operands[1]
    name = _name(Op.ADD, select.bits(offset.type))
    select.define(offset, select.compute(name, [select.operand(base), select.operand(index)]))
