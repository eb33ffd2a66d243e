"""Arithmetic on two elements at once: <2 x i16>, <2 x half>, and where the processor has it <2 x float>."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Modifier, ValueType
from lanemask.amdgpu.select.emitter import UNDEFINED, any_in_vgpr, parts_of, word
from lanemask.amdgpu.select.selector import Selector, produced_by
from lanemask.ir import types
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.legalize.rules import arguments_of, operation_name
from lanemask.mir.model import Operand
from lanemask.mir.registers import sub_offset, sub_register

PACKED: Final = {
    "add": "V_PK_ADD_U16",
    "sub": "V_PK_SUB_I16",
    "mul": "V_PK_MUL_LO_U16",
    "shl": "V_PK_LSHLREV_B16",
    "lshr": "V_PK_LSHRREV_B16",
    "ashr": "V_PK_ASHRREV_I16",
    "llvm.smin": "V_PK_MIN_I16",
    "llvm.smax": "V_PK_MAX_I16",
    "llvm.umin": "V_PK_MIN_U16",
    "llvm.umax": "V_PK_MAX_U16",
    "llvm.uadd.sat": "V_PK_ADD_U16",
    "llvm.usub.sat": "V_PK_SUB_U16",
    "llvm.sadd.sat": "V_PK_ADD_I16",
    "llvm.ssub.sat": "V_PK_SUB_I16",
}
_NEGATE_BOTH: Final = Modifier.NEG | Modifier.NEG_HIGH


def select_packed(select: Selector, instruction: Instruction) -> None:
    operation = operation_name(instruction)
    name = PACKED.get(operation)
    if name is None:
        raise instruction.error(f"{operation} is not supported on {instruction.type}")
    halves = [_halves(select, select.part(value)) for value in arguments_of(instruction)]
    if Op.SHL <= instruction.opcode <= Op.ASHR:
        halves.reverse()
    sources, modifiers = [source for source, _ in halves], [selectors for _, selectors in halves]
    emitted = select.vector_instruction(name, sources, modifiers, clamp=operation.endswith(".sat"))
    select.define_word(instruction, emitted.result.use())


def select_packed_floats(
    select: Selector, instruction: Instruction, name: str, values: list[Value], signs: list[int]
) -> None:
    """`name` is the operation on one element, and `signs` says which values to negate."""
    if instruction.type.count != 2 or not all(value.type is instruction.type for value in values):
        raise instruction.error(f"{operation_name(instruction)} is not supported on {values[0].type}")
    sources, modifiers = [], []
    for index, value in enumerate(values):
        negation = produced_by(value, Op.FNEG)
        parts = select.parts(value if negation is None else negation.operands[0])
        source, selectors = _floats(select, parts) if value.type.element is types.FLOAT else _halves(select, parts[0])
        sources.append(source)
        modifiers.append(selectors | (_NEGATE_BOTH if (negation is not None) != (signs[index] != 0) else 0))
    select.define(instruction, parts_of(select.vector("V_PK" + name[1:], sources, modifiers)))


def _halves(select: Selector, source: Operand) -> tuple[Operand, int]:
    """A source, and the modifiers that choose its elements."""
    if not source.is_immediate:
        return source, Modifier.OP_SEL_HIGH
    # Only a small integer means the same to every generation; it is in the low half, for both to read.
    if 0 <= source.value & 0xFFFF == source.value >> 16 <= 64:
        return word(source.value >> 16), 0
    return select.to_sgpr(source), Modifier.OP_SEL_HIGH


def _floats(select: Selector, parts: list[Operand]) -> tuple[Operand, int]:
    """Two floats come from one aligned pair of registers, in any order."""
    low, high = parts
    low, high = high if low is UNDEFINED else low, low if high is UNDEFINED else high
    first, second = sub_offset(low.sub), sub_offset(high.sub)
    register = low.register
    if low.is_register and register is high.register and first // 2 == second // 2 and first | 1 < register.width:
        pair = [register.operand(0, sub_register(index)) for index in (first & ~1, first | 1)]
        return select.whole(pair), Modifier.OP_SEL * (first & 1) | Modifier.OP_SEL_HIGH * (second & 1)
    is_splat = low.same_as(high)
    if is_splat and low.is_immediate and select.target.is_inline_constant(low.value, ValueType.F32):
        return low, 0
    pair = [low, UNDEFINED if is_splat else high]
    return select.vgprs(pair) if any_in_vgpr(pair) else select.sgprs(pair), 0 if is_splat else Modifier.OP_SEL_HIGH
