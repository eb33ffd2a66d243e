"""Operations on single 32-bit parts. Each folds what it can, and is scalar when its operands are."""

from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.select.emitter import ALL_ONES, UNDEFINED, ZERO, Emitter, in_vgpr, is_word, word
from lanemask.ir.opcodes import Op
from lanemask.mir.model import Operand
from lanemask.mir.registers import sub_register


def either(emit: Emitter, scalar: str, vector: str, sources: list[Operand]) -> Operand:
    for source in sources:
        if in_vgpr(source):
            return emit.vector(vector, sources)
    return emit.scalar(scalar, sources)


def add(emit: Emitter, left: Operand, right: Operand) -> Operand:
    if left.is_immediate:
        left, right = right, left
    if left.is_immediate:
        return word(left.value + right.value)
    return left if is_word(right, 0) else either(emit, "S_ADD_I32", "V_ADD_U32_e64", [left, right])


def subtract(emit: Emitter, left: Operand, right: Operand) -> Operand:
    if right.is_immediate:
        return add(emit, left, word(-right.value))
    return either(emit, "S_SUB_I32", "V_SUB_U32_e64", [left, right])


def multiply(emit: Emitter, left: Operand, right: Operand) -> Operand:
    if left.is_immediate:
        left, right = right, left
    if left.is_immediate:
        return word(left.value * right.value)
    if is_word(right, 0):
        return ZERO
    if right.is_immediate and right.value > 0 and right.value & right.value - 1 == 0:
        return shift_left(emit, left, word(right.value.bit_length() - 1))
    return either(emit, "S_MUL_I32", "V_MUL_LO_U32_e64", [left, right])


def multiply_high(emit: Emitter, left: Operand, right: Operand, is_signed: bool) -> Operand:
    if is_signed:
        return either(emit, "S_MUL_HI_I32", "V_MUL_HI_I32_e64", [left, right])
    return either(emit, "S_MUL_HI_U32", "V_MUL_HI_U32_e64", [left, right])


def and_(emit: Emitter, left: Operand, right: Operand) -> Operand:
    if left.is_immediate:
        left, right = right, left
    if left.is_immediate:
        return word(left.value & right.value)
    if is_word(right, 0):
        return ZERO
    return left if is_word(right, -1) else either(emit, "S_AND_B32", "V_AND_B32_e64", [left, right])


def or_(emit: Emitter, left: Operand, right: Operand) -> Operand:
    if left.is_immediate:
        left, right = right, left
    if left.is_immediate:
        return word(left.value | right.value)
    if is_word(right, -1):
        return ALL_ONES
    return left if is_word(right, 0) else either(emit, "S_OR_B32", "V_OR_B32_e64", [left, right])


def xor(emit: Emitter, left: Operand, right: Operand) -> Operand:
    if left.is_immediate:
        left, right = right, left
    if left.is_immediate:
        return word(left.value ^ right.value)
    return left if is_word(right, 0) else either(emit, "S_XOR_B32", "V_XOR_B32_e64", [left, right])


def bitwise(emit: Emitter, opcode: int, left: Operand, right: Operand) -> Operand:
    """The IR's `and`, `or` or `xor`."""
    if opcode == Op.AND:
        return and_(emit, left, right)
    return or_(emit, left, right) if opcode == Op.OR else xor(emit, left, right)


def shift_left(emit: Emitter, value: Operand, amount: Operand) -> Operand:
    if value.is_immediate and amount.is_immediate:
        return word(value.value << (amount.value & 31))
    return _shift(emit, "S_LSHL_B32", "V_LSHLREV_B32_e64", value, amount)


def shift_right(emit: Emitter, value: Operand, amount: Operand, is_signed: bool) -> Operand:
    if value.is_immediate and amount.is_immediate:
        return word((value.value if is_signed else value.value & 0xFFFFFFFF) >> (amount.value & 31))
    if is_signed:
        return _shift(emit, "S_ASHR_I32", "V_ASHRREV_I32_e64", value, amount)
    return _shift(emit, "S_LSHR_B32", "V_LSHRREV_B32_e64", value, amount)


def _shift(emit: Emitter, scalar: str, reversed_vector: str, value: Operand, amount: Operand) -> Operand:
    if is_word(amount, 0):
        return value
    if is_word(value, 0):
        return ZERO
    if in_vgpr(value) or in_vgpr(amount):
        return emit.vector(reversed_vector, [amount, value])
    return emit.scalar(scalar, [value, amount])


def sign_of(emit: Emitter, value: Operand) -> Operand:
    return shift_right(emit, value, word(31), True)


def extract_bits(emit: Emitter, value: Operand, offset: int, width: int, is_signed: bool) -> Operand:
    """A field of `value`, extended to 32 bits."""
    if offset + width >= 32:
        return shift_right(emit, value, word(offset), is_signed)
    if value.is_immediate:
        field = value.value >> offset
        return word(signed(field, width) if is_signed else field & (1 << width) - 1)
    if offset == 0 and not is_signed:
        return and_(emit, value, word((1 << width) - 1))
    if in_vgpr(value):
        return emit.vector("V_BFE_I32_e64" if is_signed else "V_BFE_U32_e64", [value, word(offset), word(width)])
    return emit.scalar("S_BFE_I32" if is_signed else "S_BFE_U32", [value, word(width << 16 | offset)])


def insert_bytes(emit: Emitter, base: Operand, value: Operand, first: int, count: int) -> Operand:
    """`base`, with `count` bytes from the byte `first` on replaced by the low bytes of `value`."""
    if value is UNDEFINED:
        return base
    if base is UNDEFINED:
        return shift_left(emit, value, word(8 * first))
    if in_vgpr(base) or in_vgpr(value):
        selector = 0
        for byte in range(4):
            selector |= (4 + byte - first if first <= byte < first + count else byte) << 8 * byte
        return emit.vector("V_PERM_B32_e64", [value, base, word(selector)])
    if count == 2 and not (base.is_immediate and value.is_immediate):
        return (
            emit.scalar("S_PACK_LL_B32_B16", [base, value])
            if first
            else emit.scalar("S_PACK_LH_B32_B16", [value, base])
        )
    return blend(emit, word((1 << 8 * count) - 1 << 8 * first), shift_left(emit, value, word(8 * first)), base)


def blend(emit: Emitter, mask: Operand, chosen: Operand, other: Operand) -> Operand:
    """The bits of `chosen` where the constant `mask` has ones, and those of `other` elsewhere."""
    if in_vgpr(chosen) or in_vgpr(other):
        return emit.vector("V_BFI_B32_e64", [mask, chosen, other])
    return or_(emit, and_(emit, chosen, mask), and_(emit, other, word(~mask.value)))


def funnel_right(emit: Emitter, high: Operand, low: Operand, amount: Operand) -> Operand:
    """The low word of high:low, shifted right by the amount modulo 32."""
    if in_vgpr(high) or in_vgpr(low) or in_vgpr(amount):
        return emit.vector("V_ALIGNBIT_B32_opsel_e64", [high, low, amount])
    shifted = emit.scalar("S_LSHR_B64", [emit.sgprs([low, high]), and_(emit, amount, word(31))])
    return shifted.register.operand(0, sub_register(0))
