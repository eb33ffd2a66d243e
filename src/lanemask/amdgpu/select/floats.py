"""Float arithmetic, comparisons and conversions. Negation and absolute value ride on the user as modifiers."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Modifier
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.select import booleans, words
from lanemask.amdgpu.select.emitter import ALL_ONES, ZERO, in_vgpr, parts_of, word
from lanemask.amdgpu.select.packed import select_packed_floats
from lanemask.amdgpu.select.selector import Comparison, Selector, produced_by
from lanemask.core.errors import Error
from lanemask.ir import types
from lanemask.ir.model import Argument, Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.types import Type
from lanemask.mir import model as mir
from lanemask.mir.model import Operand

# By predicate.
_RELATIONS: Final = "F EQ GT GE LT LE LG O U NLG NLE NLT NGE NGT NEQ TRU".split()  # noqa: SIM905
# The intrinsics that are one instruction, whose name ends in the type of the first operand.
SINGLE_INSTRUCTIONS: Final = {
    "llvm.fma": "V_FMA_",
    "llvm.fmuladd": "V_FMA_",
    "llvm.minnum": "V_MIN_",
    "llvm.maxnum": "V_MAX_",
    "llvm.minimum": "V_MINIMUM_",
    "llvm.maximum": "V_MAXIMUM_",
    "llvm.floor": "V_FLOOR_",
    "llvm.ceil": "V_CEIL_",
    "llvm.trunc": "V_TRUNC_",
    "llvm.rint": "V_RNDNE_",
    "llvm.amdgcn.rcp": "V_RCP_",
    "llvm.amdgcn.rsq": "V_RSQ_",
    "llvm.amdgcn.sqrt": "V_SQRT_",
    "llvm.amdgcn.exp2": "V_EXP_",
    "llvm.amdgcn.log": "V_LOG_",
    "llvm.amdgcn.sin": "V_SIN_",
    "llvm.amdgcn.cos": "V_COS_",
    "llvm.amdgcn.fract": "V_FRACT_",
    "llvm.amdgcn.frexp.mant": "V_FREXP_MANT_",
    "llvm.amdgcn.div.fixup": "V_DIV_FIXUP_",
    "llvm.amdgcn.trig.preop": "V_TRIG_PREOP_",
    "llvm.amdgcn.fmed3": "V_MED3_",
    "llvm.amdgcn.class": "V_CMP_CLASS_",
    "llvm.amdgcn.fmul.legacy": "V_MUL_LEGACY_",
    "llvm.amdgcn.fma.legacy": "V_FMA_LEGACY_",
    "llvm.amdgcn.cubeid": "V_CUBEID_",
    "llvm.amdgcn.cubema": "V_CUBEMA_",
    "llvm.amdgcn.cubesc": "V_CUBESC_",
    "llvm.amdgcn.cubetc": "V_CUBETC_",
    "llvm.amdgcn.cvt.pkrtz": "V_CVT_PKRTZ_F16_",
    "llvm.amdgcn.cvt.pknorm.i16": "V_CVT_PKNORM_I16_",
    "llvm.amdgcn.cvt.pknorm.u16": "V_CVT_PKNORM_U16_",
    "llvm.amdgcn.cvt.pk.u8.f32": "V_CVT_PK_U8_",
}
_SUFFIXES: Final = {types.HALF: "F16", types.FLOAT: "F32", types.DOUBLE: "F64", types.I32: "I32", types.I16: "I16"}
_MOST_FUSED_USERS: Final = 4


def select_arithmetic(select: Selector, instruction: Instruction) -> None:
    suffix = _suffix(select, instruction.type.scalar)
    left, right = instruction.operands
    sign = Modifier.NEG if instruction.opcode == Op.FSUB else 0
    if instruction.opcode == Op.FMUL:
        _define(select, instruction, f"V_MUL_{suffix}", [left, right], [0, 0])
        return
    first, second = _fusable(select, instruction, left), _fusable(select, instruction, right)
    if first is not None and (second is None or first.use_count <= second.use_count):
        _define(select, instruction, f"V_FMA_{suffix}", [*first.operands, right], [0, 0, sign])
    elif second is not None:
        _define(select, instruction, f"V_FMA_{suffix}", [*second.operands, left], [sign, 0, 0])
    elif sign and (instruction.type is types.FLOAT or instruction.type is types.HALF):
        _define(select, instruction, f"V_SUB_{suffix}", [left, right], [0, 0])
    else:
        _define(select, instruction, f"V_ADD_{suffix}", [left, right], [0, sign])


def _fusable(select: Selector, sum: Instruction, operand: Value) -> Instruction | None:
    """A product is fused only if all its users can take it, so that it need not be computed as well."""
    product = produced_by(operand, Op.FMUL)
    if product is None or product.block is not sum.block or product.use_count > _MOST_FUSED_USERS:
        return None
    flags = product.flags
    for user in product.users():
        if (user.opcode != Op.FADD and user.opcode != Op.FSUB) or user.block is not sum.block:
            return None
        flags &= user.flags
    mode = select.target.options.fp_contract
    return product if mode == "fast" or (mode == "on" and flags & Flag.CONTRACT) else None


def select_comparison(select: Selector, instruction: Instruction) -> None:
    left, right = instruction.operands
    select.define_word(instruction, compare(select, instruction.variant, left, right, instruction))


def compare(select: Selector, predicate: int, left: Value, right: Value, result: Value | None = None) -> Operand:
    """A scalar comparison is remembered as `result`, to be repeated."""
    if predicate == Predicate.FALSE or predicate == Predicate.TRUE:
        return ALL_ONES if predicate else ZERO
    name = f"V_CMP_{_RELATIONS[predicate]}_{_suffix(select, left.type)}"
    if not _is_scalar(select, name, [left, right]):
        return _emit(select, name, [left, right], [0, 0]).result.use()
    comparison = Comparison("S" + name[1:], select.part(left), select.part(right))
    if result is not None:
        select.comparisons[result] = comparison
    select.scalar(comparison.name, [comparison.left, comparison.right], keeps_scc=True)
    return booleans.mask_from_scc(select)


def select_conversion(select: Selector, instruction: Instruction) -> None:
    source = instruction.operands[0]
    if instruction.type is types.HALF and isinstance(source, Instruction) and _is_from_short(select, source):
        name = "V_CVT_F16_I16" if source.opcode == Op.SITOFP else "V_CVT_F16_U16"
        select.define_word(instruction, select.vector(name + "_e64", [select.part(source.operands[0])]))
        return
    name = f"V_CVT_{_suffix(select, instruction.type)}_{_suffix(select, source.type)}"
    if instruction.opcode == Op.FPTOUI or instruction.opcode == Op.UITOFP:
        name = name.replace("_I", "_U")
    _define(select, instruction, name, [source], [0])


def _is_from_short(select: Selector, conversion: Instruction) -> bool:
    """Whether it makes a float of a vector integer that 16 bits hold, which is exact."""
    if conversion.opcode != Op.SITOFP and conversion.opcode != Op.UITOFP:
        return False
    integer = conversion.operands[0]
    fits = (
        select.known.sign_bits(integer) > 16
        if conversion.opcode == Op.SITOFP
        else select.known.maximum(integer) < 1 << 16
    )
    return fits and in_vgpr(select.part(integer))


def select_single_instruction(select: Selector, call: Instruction) -> None:
    arguments = call.operands[:-1]
    name = SINGLE_INSTRUCTIONS[call.intrinsic] + _suffix(select, arguments[0].type.scalar)
    _define(select, call, name, arguments, [0] * len(arguments))


def select_canonicalize(select: Selector, call: Instruction) -> None:
    _define(select, call, f"V_MAX_{_suffix(select, call.type)}", [call.operands[0]] * 2, [0, 0])


def select_exponent(select: Selector, call: Instruction) -> None:
    source = call.operands[0]
    is_half = source.type is types.HALF
    if call.type is not types.I32 and call.type is not types.I16:
        raise call.error(f"{call.intrinsic} is not supported with a result of {call.type}")
    name = f"V_FREXP_EXP_{'I16' if is_half else 'I32'}_{_suffix(select, source.type)}"
    exponent = _emit(select, name, [source], [0]).result.use()
    is_widened = is_half and call.type is types.I32
    select.define_word(call, words.extract_bits(select, exponent, 0, 16, True) if is_widened else exponent)


def select_scale(select: Selector, call: Instruction) -> None:
    """`llvm.ldexp`. The half instruction reads only 16 bits of the exponent."""
    value, exponent = call.operands[0], select.extended(call.operands[1], True)
    if call.type is types.HALF:
        exponent = select.vector("V_MED3_I32_e64", [exponent, word(-64), word(64)])
    source, modifiers = _strip_modifiers(value, 0)
    result = select.vector(f"V_LDEXP_{_suffix(select, call.type)}_e64", [select.operand(source), exponent], [modifiers])
    select.define(call, parts_of(result))


def select_sign_change(select: Selector, instruction: Instruction) -> None:
    """`fneg` and `llvm.fabs` touch only the sign bit, also of a NaN."""
    parts = select.parts(instruction.operands[0])
    sign = _sign_bits(instruction.type)
    kept = 1 if instruction.type is types.DOUBLE else 0
    if instruction.opcode == Op.FNEG:
        changed = [words.xor(select, part, word(sign)) for part in parts[kept:]]
    else:
        changed = [words.and_(select, part, word(~sign)) for part in parts[kept:]]
    select.define(instruction, parts[:kept] + changed)


def select_copy_sign(select: Selector, call: Instruction) -> None:
    magnitude, sign = select.parts(call.operands[0]), select.parts(call.operands[1])
    top = words.blend(select, word(~_sign_bits(call.type)), magnitude[-1], sign[-1])
    select.define(call, [*magnitude[:-1], top])


def select_division_scale(select: Selector, call: Instruction) -> None:
    """The instruction tells which operand to scale by finding its first source again among the other two."""
    numerator, denominator = select.vgprs(select.parts(call.operands[0])), select.vgprs(select.parts(call.operands[1]))
    scaled = numerator if select.part(call.operands[2]) is ALL_ONES else denominator
    name = _checked(select, f"V_DIV_SCALE_{_suffix(select, call.operands[0].type)}_e64", call.operands[0].type)
    results = select.vector_instruction(name, [scaled, denominator, numerator]).operands
    select.define(call, [*parts_of(results[0].register.use()), results[1].register.use()])


def select_division_fma(select: Selector, call: Instruction) -> None:
    sources = []
    modifiers = []
    for argument in call.operands[:3]:
        source, modifier = _strip_modifiers(argument, 0)
        sources.append(select.vgprs(select.parts(source)))
        modifiers.append(modifier)
    select.copy_to(select.target.vcc, select.to_mask_register(select.part(call.operands[3])))
    name = _checked(select, f"V_DIV_FMAS_{_suffix(select, call.type)}_e64", call.type)
    select.define(call, parts_of(select.vector(name, sources, modifiers)))


def _define(select: Selector, instruction: Instruction, name: str, values: list[Value], modifiers: list[int]) -> None:
    if values[0].type.is_vector:
        select_packed_floats(select, instruction, name, values, modifiers)
        return
    if not any(modifier != 0 for modifier in modifiers) and _is_scalar(select, name, values):
        sources = [select.part(value) for value in values]
        if len(sources) == 3:
            sources[2] = select.to_sgpr(sources[2])
        select.define_word(instruction, select.scalar(_scalar_name(name), sources))
        return
    emitted = _emit(select, name, values, modifiers)
    emitted.flags = instruction.flags & Flag.FAST
    result = emitted.result.use()
    select.define(instruction, [result] if instruction.type is types.I1 else parts_of(result))


def _scalar_name(name: str) -> str:
    return "S" + name[1:].replace("_FMA_", "_FMAC_")


def _is_scalar(select: Selector, name: str, values: list[Value]) -> bool:
    """The scalar unit has no modifiers, so what would need one is left to the vector unit."""
    if not select.target.has(Feature.SCALAR_FLOAT):
        return False
    for value in values:
        if isinstance(value, Instruction) and (in_vgpr(select.part(value)) or _strip_modifiers(value, 0)[1]):
            return False
        if isinstance(value, Argument) and in_vgpr(select.part(value)):
            return False
    return select.target.has_opcode(_scalar_name(name))


def _emit(select: Selector, name: str, values: list[Value], modifiers: list[int]) -> mir.Instruction:
    sources = []
    for index, value in enumerate(values):
        if isinstance(value, Instruction) and value.type.is_float:
            value, modifiers[index] = _strip_modifiers(value, modifiers[index])
        sources.append(select.operand(value))
    name += "_gfx9_e64" if name in ("V_FMA_F16", "V_DIV_FIXUP_F16") else "_e64"
    return select.vector_instruction(_checked(select, name, values[0].type), sources, modifiers)


def _checked(select: Selector, name: str, type: Type) -> str:
    if not select.target.has_opcode(name):
        raise _lacking(select, type)
    return name


def _strip_modifiers(value: Value, modifiers: int) -> tuple[Value, int]:
    while isinstance(value, Instruction):
        if value.opcode == Op.FNEG:
            modifiers ^= 0 if modifiers & Modifier.ABS else Modifier.NEG
        elif value.opcode == Op.CALL and value.intrinsic == "llvm.fabs":
            modifiers |= Modifier.ABS
        else:
            break
        value = value.operands[0]
    return value, modifiers


def _sign_bits(type: Type) -> int:
    return 0x80008000 if type.scalar.bits == 16 else 0x80000000


def _suffix(select: Selector, type: Type) -> str:
    suffix = _SUFFIXES.get(type)
    if suffix is None:
        raise _lacking(select, type)
    return suffix


def _lacking(select: Selector, type: Type) -> Error:
    return select.refuse(f"{select.target.processor} has no instruction for this operation on {type}")
