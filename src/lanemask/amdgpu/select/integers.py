"""Integer arithmetic. An i8 or an i16 lies in the low bits of a word, and is extended only where that matters."""

from typing import Final

from lanemask.amdgpu.select import booleans, pairs, words
from lanemask.amdgpu.select.emitter import ALL_ONES, ZERO, any_in_vgpr, in_vgpr, word
from lanemask.amdgpu.select.packed import select_packed
from lanemask.amdgpu.select.selector import Selector, Upper, produced_by
from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.mir.model import Operand

_EXTREMES: Final = {
    "llvm.smin": "MIN_I32",
    "llvm.smax": "MAX_I32",
    "llvm.umin": "MIN_U32",
    "llvm.umax": "MAX_U32",
}
_SATURATING: Final = {
    "llvm.uadd.sat": "V_ADD_U32_e64",
    "llvm.usub.sat": "V_SUB_U32_e64",
    "llvm.sadd.sat": "V_ADD_I32_e64",
    "llvm.ssub.sat": "V_SUB_I32_e64",
}


def select_binary(select: Selector, instruction: Instruction) -> None:
    type = instruction.type
    if type is types.I1:
        booleans.select_logic(select, instruction)
    elif type is types.I64:
        select.define(instruction, pairs.arithmetic(select, instruction))
    elif type.bits > 64:
        select.define(instruction, _join_words(select, instruction))
    elif instruction.opcode >= Op.AND:
        _select_bitwise(select, instruction)
    elif type.is_vector:
        select_packed(select, instruction)
    elif instruction.opcode == Op.LSHR or instruction.opcode == Op.ASHR:
        _select_right_shift(select, instruction)
    else:
        select.define_word(instruction, pairs.low_word(select, instruction))


def _join_words(select: Selector, instruction: Instruction) -> list[Operand]:
    """Legalisation puts a buffer pointer together as one integer, from pieces that it masks and shifts into place."""
    left, right = instruction.operands
    parts = select.parts(left)
    if instruction.opcode >= Op.AND:
        others = select.parts(right)
        return [words.bitwise(select, instruction.opcode, part, others[index]) for index, part in enumerate(parts)]
    if instruction.opcode != Op.SHL or not isinstance(right, Constant):
        raise instruction.error(f"arithmetic on {instruction.type} must be legalised before selection")
    skipped, amount = divmod(min(right.bits, left.type.bits), 32)
    moved = [ZERO] * (skipped + 1) + parts  # with the word below the lowest
    shifted = []
    for index in range(len(parts)):
        carried = words.shift_right(select, moved[index], word(32 - amount), False) if amount else ZERO
        shifted.append(words.or_(select, words.shift_left(select, moved[index + 1], word(amount)), carried))
    return shifted


def _select_bitwise(select: Selector, instruction: Instruction) -> None:
    left, right = instruction.operands
    if instruction.opcode == Op.AND and isinstance(right, Constant):
        select.define_word(instruction, _masked(select, left, right.bits), Upper.ZEROS)
    else:
        upper = select.upper(left) if select.upper(left) == select.upper(right) else Upper.ANYTHING
        select.define_word(instruction, pairs.low_word(select, instruction), upper)


def _masked(select: Selector, value: Value, mask: int) -> Operand:
    """(a >> n) & (2**m - 1) is one bit-field extraction."""
    shift = produced_by(value, Op.LSHR)
    if shift is not None and shift.use_count == 1 and mask and mask & mask + 1 == 0:
        amount = shift.operands[1]
        if isinstance(amount, Constant) and amount.bits < value.type.bits:
            width = min(mask.bit_length(), value.type.bits - amount.bits)
            return words.extract_bits(select, select.part(shift.operands[0]), amount.bits, width, False)
    return words.and_(select, select.part(value), word(mask))


def _select_right_shift(select: Selector, instruction: Instruction) -> None:
    value, amount = instruction.operands
    is_signed = instruction.opcode == Op.ASHR
    bits = value.type.bits
    if isinstance(amount, Constant) and amount.bits < bits:
        offset = amount.bits
        raised = produced_by(value, Op.SHL)
        left = None if raised is None or raised.use_count > 1 else raised.operands[1]
        if raised is not None and isinstance(left, Constant) and left.bits <= offset:
            value, offset = raised.operands[0], offset - left.bits
        result = words.extract_bits(select, select.part(value), offset, bits - amount.bits, is_signed)
    else:
        result = words.shift_right(select, select.extended(value, is_signed), select.part(amount), is_signed)
    select.define_word(instruction, result, Upper.SIGN if is_signed else Upper.ZEROS)


def select_extreme(select: Selector, call: Instruction) -> None:
    name = _EXTREMES[call.intrinsic]
    select.define_word(call, words.either(select, f"S_{name}", f"V_{name}_e64", _sources(select, call, 2)))


def select_saturating(select: Selector, call: Instruction) -> None:
    result = select.vector_instruction(_SATURATING[call.intrinsic], _sources(select, call, 2), clamp=True).result
    select.define_word(call, result.use())


def select_with_overflow(select: Selector, call: Instruction) -> None:
    sources = _sources(select, call, 2)
    name = "ADD" if call.intrinsic == "llvm.uadd.with.overflow" else "SUB"
    if any_in_vgpr(sources):
        results = select.vector_instruction(f"V_{name}_CO_U32_e64", sources).operands
        select.define(call, [results[0].register.use(), results[1].register.use()])
    else:
        select.define(call, [select.scalar(f"S_{name}_U32", sources, keeps_scc=True), booleans.mask_from_scc(select)])


def select_absolute(select: Selector, call: Instruction) -> None:
    value = select.part(call.operands[0])
    if in_vgpr(value):
        select.define_word(call, select.vector("V_MAX_I32_e64", [value, words.subtract(select, ZERO, value)]))
    else:
        select.define_word(call, select.scalar("S_ABS_I32", [value]))


def select_zero_count(select: Selector, call: Instruction) -> None:
    """The instructions give -1 for 0."""
    value = select.part(call.operands[0])
    if call.intrinsic == "llvm.ctlz":
        count = words.either(select, "S_FLBIT_I32_B32", "V_FFBH_U32_e64", [value])
    else:
        count = words.either(select, "S_FF1_I32_B32", "V_FFBL_B32_e64", [value])
    if select.part(call.operands[1]) is not ALL_ONES:
        count = words.either(select, "S_MIN_U32", "V_MIN_U32_e64", [count, word(32)])
    select.define_word(call, count)


def select_population_count(select: Selector, call: Instruction) -> None:
    value = select.part(call.operands[0])
    if in_vgpr(value):
        select.define_word(call, select.vector("V_BCNT_U32_B32_e64", [value, ZERO]))
    else:
        select.define_word(call, select.scalar("S_BCNT1_I32_B32", [value]))


def select_bit_reversal(select: Selector, call: Instruction) -> None:
    select.define_word(call, words.either(select, "S_BREV_B32", "V_BFREV_B32_e64", _sources(select, call, 1)))


def select_byte_swap(select: Selector, call: Instruction) -> None:
    select.define_word(call, select.vector("V_PERM_B32_e64", [ZERO, select.part(call.operands[0]), word(0x00010203)]))


def select_funnel_shift(select: Selector, call: Instruction) -> None:
    high, low, amount = _sources(select, call, 3)
    if call.intrinsic == "llvm.fshr":
        result = words.funnel_right(select, high, low, amount)
    elif amount.is_immediate and amount.value % 32 == 0:
        result = high
    elif amount.is_immediate or high.same_as(low):
        amount = word(-amount.value % 32) if amount.is_immediate else words.subtract(select, ZERO, amount)
        result = words.funnel_right(select, high, low, amount)
    else:
        # Shifting right by 1 and then by 31 - n also serves n = 0.
        one = word(1)
        high, low = words.shift_right(select, high, one, False), words.funnel_right(select, high, low, one)
        result = words.funnel_right(select, high, low, words.xor(select, amount, ALL_ONES))
    select.define_word(call, result)


def _sources(select: Selector, call: Instruction, count: int) -> list[Operand]:
    return [select.part(call.operands[index]) for index in range(count)]
