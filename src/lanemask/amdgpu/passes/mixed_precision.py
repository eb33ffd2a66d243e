"""The rules of `si-peephole-sdwa` that let V_FMA_MIX do a conversion between half and float on the way.

    %1 = V_CVT_F32_F16 %0
    %3 = V_MUL_F32 %1, %2       =>    %3 = V_FMA_MIX_F32 %0, %2, -0

Multiplying by 1 and adding -0 change nothing, so each result is rounded once, as before.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode, Modifier
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import is_legal
from lanemask.amdgpu.passes.peephole import joins_low_halves, replace_sources
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.mobility import Mobility
from lanemask.mir.model import Instruction, Operand, immediate

_MIX: Final = "V_FMA_MIX_F32"
_MIX_HIGH: Final = "V_FMA_MIXHI_F16"
_IS_HALF: Final = Modifier.OP_SEL_HIGH
_ONE: Final = [immediate(_IS_HALF), immediate(0x3C00)]  # a source's modifiers, and the source
_MINUS_ZERO: Final = [immediate(Modifier.NEG), immediate(0)]
_MOST_SIMPLE_USERS: Final = 2  # more of them do better as they are, since they can pair


def merge_widening(target: Subtarget, mobility: Mobility, widening: Instruction, half: Operand, is_high: bool) -> bool:
    """Have all its users read the half themselves, if all can."""
    form, value = opcode(_MIX), widening.result
    selectors = Modifier.HALF_SELECTORS if is_high else _IS_HALF
    changes: list[tuple[Instruction, list[Operand]]] = []
    for user in dict.fromkeys(value.users()) if target.supports(form) else []:
        sources = _as_multiply_add(mobility, user, value.use_count) if user.block is widening.block else None
        if sources is None:
            return False
        for index in range(1, len(sources), 2):  # each follows its modifiers
            if sources[index].register is value:
                if sources[index].sub or sources[index - 1].value & Modifier.HALF_SELECTORS:
                    return False
                sources[index - 1 : index + 1] = [immediate(sources[index - 1].value | selectors), half]
        operands = _operands(target, form, user.operands[0], [*sources, user.named("clamp")])
        if not is_legal(target, form, operands):
            return False
        changes.append((user, operands))
    for user, operands in changes:
        replace_sources(user, form, operands)
    return bool(changes)


def widen_high_half(target: Subtarget, mobility: Mobility, widening: Instruction, word: Operand) -> None:
    """In place of a shift and a conversion."""
    form = opcode(_MIX)
    sources = [immediate(Modifier.HALF_SELECTORS), word, *_ONE, *_MINUS_ZERO, immediate(0)]
    operands = _operands(target, form, widening.operands[0], sources)
    if target.supports(form) and is_legal(target, form, operands) and mobility.is_computation(widening):
        replace_sources(widening, form, operands)


def narrow_into_high_half(target: Subtarget, mobility: Mobility, permute: Instruction) -> bool:
    """In place of a conversion, and a permutation that joins its result to another half."""
    high, low = permute.named("src0"), permute.named("src1")
    narrowing = high.register.definition
    if narrowing is None or not joins_low_halves(permute) or low.sub:
        return False
    operation = narrowing.opcode
    if (
        not isinstance(operation, GcnOpcode)
        or operation.base != "V_CVT_F16_F32"
        or operation.long_form is not operation
    ):
        return False
    if high.register.use_count != 1 or low.register.use_count != 1 or low.register.register_class.bank != Bank.VGPR:
        return False
    if narrowing.block is not permute.block or narrowing.named("omod").value or narrowing.named("clamp").value:
        return False
    form = opcode(_MIX_HIGH)
    sources = [*_source(narrowing, "src0"), *_ONE, *_MINUS_ZERO, immediate(0), low]
    operands = _operands(target, form, permute.operands[0], sources)
    if not (sources[1].register.is_virtual and target.supports(form) and is_legal(target, form, operands)):
        return False
    if mobility.is_computation(narrowing):
        replace_sources(permute, form, operands)
    return permute.opcode is form


def _as_multiply_add(mobility: Mobility, user: Instruction, use_count: int) -> list[Operand] | None:
    """The modifiers and sources of `a * b + c`. A constant would be read as a half, so none may be among its own."""
    operation = user.opcode
    if not isinstance(operation, GcnOpcode):
        return None
    base = operation.base
    if base == _MIX:
        return _source(user, "src0") + _source(user, "src1") + _source(user, "src2")
    if operation.long_form is not operation or base not in ("V_FMA_F32", "V_MUL_F32", "V_ADD_F32", "V_SUB_F32"):
        return None
    if user.named("omod").value or not all(user.operands[index].is_register for index in operation.sources):
        return None
    first, second = _source(user, "src0"), _source(user, "src1")
    if base == "V_FMA_F32":
        return first + second + _source(user, "src2")
    if use_count > _MOST_SIMPLE_USERS or not mobility.is_computation(user):  # in another rounding mode, 0 + -0 is -0
        return None
    if base == "V_SUB_F32":
        second[0] = immediate(second[0].value ^ Modifier.NEG)
    return first + second + _MINUS_ZERO if base == "V_MUL_F32" else first + _ONE + second


def _source(instruction: Instruction, name: str) -> list[Operand]:
    return [instruction.named(name + "_modifiers"), instruction.named(name)]


def _operands(target: Subtarget, form: GcnOpcode, result: Operand, sources: list[Operand]) -> list[Operand]:
    return [result, *sources, immediate(0), immediate(0), *target.implicit_operands(form)]
