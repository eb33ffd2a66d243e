"""64-bit integer arithmetic on pairs of words, done in 32 bits wherever the upper word is known."""

from typing import Final

from lanemask.amdgpu.select import words
from lanemask.amdgpu.select.emitter import ONE, ZERO, any_in_vgpr, in_vgpr, is_word, parts_of, word
from lanemask.amdgpu.select.selector import Selector, produced_by
from lanemask.ir.constants import Constant, is_constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.mir.model import Operand


class Product:
    """A 64-bit value as the full product of two words."""

    def __init__(self, left: Operand, right: Operand, is_signed: bool) -> None:
        self.left = left
        self.right = right
        self.is_signed = is_signed


_WORD_MASK: Final = 0xFFFFFFFF
_SHIFT_ADD: Final = "V_LSHL_ADD_U64_e64"
_LONGEST_ADDED_SHIFT: Final = 4


def arithmetic(select: Selector, instruction: Instruction) -> list[Operand]:
    opcode = instruction.opcode
    left, right = instruction.operands
    if opcode >= Op.AND:
        return [words.bitwise(select, opcode, select.parts(left)[half], select.parts(right)[half]) for half in (0, 1)]
    if opcode == Op.LSHR or opcode == Op.ASHR:
        return _shift_right(select, instruction)
    is_word_shift = isinstance(right, Constant) and right.bits < 32
    if (opcode != Op.SHL or is_word_shift) and fits_unsigned(select, instruction):
        return [low_word(select, instruction), ZERO]
    if opcode == Op.ADD:
        return add_values(select, left, right)
    if opcode == Op.SUB:
        return _with_carry(select, "SUB", select.parts(left), select.parts(right))
    return _multiply(select, instruction) if opcode == Op.MUL else _shift_left(select, instruction)


def low_word(select: Selector, instruction: Instruction) -> Operand:
    """The low word of an operation in which no bit depends on a higher one."""
    opcode = instruction.opcode
    left, right = select.part(instruction.operands[0]), select.part(instruction.operands[1])
    if opcode == Op.ADD:
        return words.add(select, left, right)
    if opcode == Op.SUB:
        return words.subtract(select, left, right)
    if opcode == Op.SHL:
        return words.shift_left(select, left, right)
    if opcode != Op.MUL:
        return words.bitwise(select, opcode, left, right)
    is_power_of_two = right.is_immediate and right.value & right.value - 1 == 0
    if (in_vgpr(left) or in_vgpr(right)) and not is_power_of_two:
        # The 24-bit multipliers are four times as fast, and read no more than the operands' low 24 bits.
        bits = instruction.type.bits
        first, second = instruction.operands
        if bits <= 24 or (select.known.zeros(first) & select.known.zeros(second)) >> 24 & 0xFF == 0xFF:
            return select.vector("V_MUL_U32_U24_e64", [left, right])
        if select.known.sign_bits(second) > bits - 24 and select.known.sign_bits(first) > bits - 24:
            return select.vector("V_MUL_I32_I24_e64", [left, right])
    return words.multiply(select, left, right)


def fits_unsigned(select: Selector, value: Value) -> bool:
    return select.known.zeros(value) >> 32 == _WORD_MASK


def add_values(select: Selector, left: Value, right: Value) -> list[Operand]:
    """A product of two words joins a vector sum at no cost."""
    left_parts, right_parts = select.parts(left), select.parts(right)
    if any_in_vgpr(right_parts):
        product = _as_product(select, right)
        if product is not None:
            return _multiply_add(select, product, left_parts)
    if any_in_vgpr(left_parts):
        product = _as_product(select, left)
        if product is not None:
            return _multiply_add(select, product, right_parts)
    shift = produced_by(right, Op.SHL)
    if shift is not None and any_in_vgpr(right_parts) and select.target.has_opcode(_SHIFT_ADD):
        amount = select.part(shift.operands[1])
        if amount.is_immediate and 0 <= amount.value <= _LONGEST_ADDED_SHIFT:
            return parts_of(
                select.vector(_SHIFT_ADD, [select.operand(shift.operands[0]), amount, select.whole(left_parts)])
            )
    return add(select, left_parts, right_parts)


def add(select: Selector, left: list[Operand], right: list[Operand]) -> list[Operand]:
    if is_word(left[0], 0) or is_word(right[0], 0):
        return [words.add(select, left[0], right[0]), words.add(select, left[1], right[1])]
    return _with_carry(select, "ADD", left, right)


def constant_pair(value: int) -> list[Operand]:
    return [word(value), word(value >> 32)]


def _with_carry(select: Selector, name: str, left: list[Operand], right: list[Operand]) -> list[Operand]:
    carried = "ADDC" if name == "ADD" else "SUBB"
    if any_in_vgpr(left) or any_in_vgpr(right):
        if name == "ADD" and select.target.has_opcode(_SHIFT_ADD):
            return parts_of(select.vector(_SHIFT_ADD, [select.whole(left), ZERO, select.whole(right)]))
        low = select.vector_instruction(f"V_{name}_CO_U32_e64", [left[0], right[0]])
        carry = low.operands[1].register.use()
        return [low.result.use(), select.vector(f"V_{carried}_U32_e64", [left[1], right[1], carry])]
    if (
        select.target.has_opcode(f"S_{name}_U64")
        and _is_scalar_source(select, left)
        and _is_scalar_source(select, right)
    ):
        return parts_of(select.scalar(f"S_{name}_U64", [select.whole(left), select.whole(right)]))
    low_word = select.scalar(f"S_{name}_U32", [left[0], right[0]], keeps_scc=True)
    return [low_word, select.scalar(f"S_{carried}_U32", [left[1], right[1]])]


def _is_scalar_source(select: Selector, parts: list[Operand]) -> bool:
    """Whether a 64-bit scalar operation takes them without a move."""
    if parts[0].is_immediate and parts[1].is_immediate:
        return -16 <= select.whole(parts).value < 1 << 31
    return select.is_one_operand(parts)


def _as_product(select: Selector, value: Value) -> Product | None:
    if not isinstance(value, Instruction):
        return None
    if value.opcode == Op.SEXT:
        return Product(select.part(value), ONE, True)
    if value.opcode != Op.MUL and value.opcode != Op.SHL:
        return None
    left, right = value.operands
    if value.opcode == Op.SHL:
        if not isinstance(right, Constant) or right.bits > 30:
            return None
        right = Constant(right.type, 1 << right.bits)
    if fits_unsigned(select, left) and fits_unsigned(select, right):
        return Product(select.part(left), select.part(right), False)
    if select.known.sign_bits(left) > 32 and select.known.sign_bits(right) > 32:
        return Product(select.part(left), select.part(right), True)
    return None


def _multiply_add(select: Selector, product: Product, addend: list[Operand]) -> list[Operand]:
    name = "V_MAD_I64_I32_e64" if product.is_signed else "V_MAD_U64_U32_e64"
    return parts_of(select.vector(name, [product.left, product.right, select.whole(addend)]))


def _multiply(select: Selector, instruction: Instruction) -> list[Operand]:
    left, right = select.parts(instruction.operands[0]), select.parts(instruction.operands[1])
    exact = _as_product(select, instruction)
    if exact is None and not any_in_vgpr(left + right) and select.target.has_opcode("S_MUL_U64"):
        return parts_of(select.scalar("S_MUL_U64", [select.whole(left), select.whole(right)]))
    product = exact or Product(left[0], right[0], False)
    if in_vgpr(product.left) or in_vgpr(product.right):
        low, high = _multiply_add(select, product, [ZERO, ZERO])
    else:
        low = words.multiply(select, product.left, product.right)
        high = words.multiply_high(select, product.left, product.right, product.is_signed)
    if exact is None:
        high = words.add(select, high, words.multiply(select, left[0], right[1]))
        high = words.add(select, high, words.multiply(select, left[1], right[0]))
    return [low, high]


def _shift_left(select: Selector, instruction: Instruction) -> list[Operand]:
    value, amount = select.parts(instruction.operands[0]), select.part(instruction.operands[1])
    if amount.is_immediate and amount.value & 32:
        return [ZERO, words.shift_left(select, value[0], word(amount.value & 31))]
    if any_in_vgpr(value) and is_word(value[1], 0):
        product = _as_product(select, instruction)
        if product is not None:
            return _multiply_add(select, product, [ZERO, ZERO])
    return _shift(select, "S_LSHL_B64", "V_LSHLREV_B64_e64", value, amount)


def _shift_right(select: Selector, instruction: Instruction) -> list[Operand]:
    is_signed = instruction.opcode == Op.ASHR
    source = instruction.operands[0]
    value, amount = select.parts(source), select.part(instruction.operands[1])
    if amount.is_immediate and amount.value & 32:
        high = value[1]
        multiply = produced_by(source, Op.MUL)
        product = None if multiply is None or multiply.use_count > 1 else _as_product(select, multiply)
        if product is not None:
            high = words.multiply_high(select, product.left, product.right, product.is_signed)
        low = words.shift_right(select, high, word(amount.value & 31), is_signed)
        return [low, words.sign_of(select, high) if is_signed else ZERO]
    if amount.is_immediate and is_word(value[1], 0):
        return [words.shift_right(select, value[0], amount, False), ZERO]
    if is_constant(instruction.operands[1], 0):
        return value
    if is_signed:
        return _shift(select, "S_ASHR_I64", "V_ASHRREV_I64_e64", value, amount)
    return _shift(select, "S_LSHR_B64", "V_LSHRREV_B64_e64", value, amount)


def _shift(select: Selector, scalar: str, reversed_vector: str, value: list[Operand], amount: Operand) -> list[Operand]:
    if any_in_vgpr(value) or in_vgpr(amount):
        return parts_of(select.vector(reversed_vector, [amount, select.whole(value)]))
    return parts_of(select.scalar(scalar, [select.whole(value), amount]))
