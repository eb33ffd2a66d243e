"""Matrix products, dot products and conversions of 8-bit floats.

Accumulators are selected in VGPRs. The allocator moves them to AGPRs where that saves spilling.
"""

from collections.abc import Callable
from typing import Final

from lanemask.amdgpu.isa.matrix import ELEMENT_BITS, MatrixShape
from lanemask.amdgpu.isa.matrix_intrinsics import matrix_opcode
from lanemask.amdgpu.isa.opcodes import Format, GcnOpcode, Modifier, Selection, ValueType
from lanemask.amdgpu.select.arguments import bounded_argument, constant_argument, short_name
from lanemask.amdgpu.select.emitter import ALL_ONES, ZERO, in_vgpr, parts_of
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir.model import Instruction
from lanemask.mir.model import Operand, immediate

MATRIX_FAMILIES: Final = ("llvm.amdgcn.mfma.", "llvm.amdgcn.smfmac.", "llvm.amdgcn.wmma.", "llvm.amdgcn.swmmac.")
_DOT_PRODUCTS: Final = {
    "fdot2": "V_DOT2_F32_F16",
    "fdot2.f32.bf16": "V_DOT2_F32_BF16",
    "fdot2.f16.f16": "V_DOT2_F16_F16_fake16_e64",
    "fdot2.bf16.bf16": "V_DOT2_BF16_BF16_fake16_e64",
    "sdot2": "V_DOT2_I32_I16",
    "udot2": "V_DOT2_U32_U16",
    "sdot4": "V_DOT4_I32_I8",
    "udot4": "V_DOT4_U32_U8",
    "sudot4": "V_DOT4_I32_IU8",
    "sdot8": "V_DOT8_I32_I4",
    "udot8": "V_DOT8_U32_U4",
    "sudot8": "V_DOT8_I32_IU4",
    "dot4.f32.fp8.fp8": "V_DOT4_F32_FP8_FP8",
    "dot4.f32.fp8.bf8": "V_DOT4_F32_FP8_BF8",
    "dot4.f32.bf8.fp8": "V_DOT4_F32_BF8_FP8",
    "dot4.f32.bf8.bf8": "V_DOT4_F32_BF8_BF8",
}
_SIGNED_DOTS: Final = {"V_DOT4_I32_I8": "V_DOT4_I32_IU8", "V_DOT8_I32_I4": "V_DOT8_I32_IU4"}  # from gfx11 on
_FIELD_LIMITS: Final = {"cbsz": 7, "abid": 15, "blgp": 7, "clamp": 1}
_PLAIN: Final = immediate(Modifier.OP_SEL_HIGH)  # the modifiers of a packed source that has none
_SIGNED: Final = immediate(Modifier.OP_SEL_HIGH | Modifier.NEG)
_HIGH: Final = immediate(Modifier.OP_SEL_HIGH | Modifier.OP_SEL)


def select_matrix_product(select: Selector, call: Instruction) -> None:
    shape = _opcode(select, call, False).matrix
    assert shape is not None
    names = shape.argument_names()
    _check_widths(select, call, shape, names)
    named = {"src0_modifiers": _PLAIN, "src1_modifiers": _PLAIN, "src2_modifiers": _PLAIN}
    is_tied = False
    for index, name in enumerate(names):
        argument = call.operands[index]
        if name == "src2":
            constant = _inline_addend(select, shape, select.parts(argument))
            named[name] = constant or select.vgprs(select.parts(argument))
            is_tied = constant is None and (shape.writes_halves or argument.use_count == 1)
        elif name == "src0" or name == "src1":
            named[name] = select.vgprs(select.parts(argument))
        elif name == "idx":
            named[name] = select.to_vgpr(select.part(argument))
        elif name in _FIELD_LIMITS:
            named[name] = immediate(bounded_argument(call, index, _FIELD_LIMITS[name]))
        elif constant_argument(call, index):
            if name != "high":
                named[name.replace("signed", "modifiers")] = _SIGNED
            elif shape.writes_halves:
                named["src2_modifiers"] = _HIGH
            else:
                raise call.error(f"the last argument of {call.intrinsic} must be false on {select.target.processor}")
    select.define(call, parts_of(select.by_name(_opcode(select, call, is_tied).name, named).result.use()))


def _opcode(select: Selector, call: Instruction, prefers_tied: bool) -> GcnOpcode:
    found = matrix_opcode(call.intrinsic, select.target.column, select.target.wave_size, prefers_tied)
    if found is None or not select.target.supports(found):
        raise select.unsupported()
    return found


def _check_widths(select: Selector, call: Instruction, shape: MatrixShape, names: list[str]) -> None:
    """The intrinsics of RDNA take any vectors, though each processor and wave size has one layout."""
    for number, width in enumerate(shape.widths):
        index = names.index(f"src{number}")
        type = call.operands[index].type
        if select.layout.bits(type) != 32 * width or type.scalar.bits < 8:
            raise call.error(
                f"argument {index + 1} of {call.intrinsic} must have {32 * width} bits on {select.target.processor} "
                f"with waves of {shape.wave_size}, found {type}"
            )


def _inline_addend(select: Selector, shape: MatrixShape, parts: list[Operand]) -> Operand | None:
    """The constant that all of C is, if the instruction can hold it."""
    bits = ELEMENT_BITS[shape.result]
    count = 2 if bits == 64 else 1
    if shape.is_sparse or shape.writes_halves:
        return None
    for index, part in enumerate(parts):
        if not part.is_immediate or part.value != parts[index % count].value:
            return None
    value = select.whole(parts[:count]).value
    fits = select.target.is_inline_constant(value, ValueType.F64 if bits == 64 else ValueType.F32)
    return immediate(value) if fits and (bits > 16 or value == 0) else None


def _select_dot_product(select: Selector, call: Instruction) -> None:
    name = _DOT_PRODUCTS[short_name(call)]
    arguments = [select.part(value) for value in call.operands[:-1]]
    operation = select.operation(
        name if name not in _SIGNED_DOTS or select.target.has_opcode(name) else _SIGNED_DOTS[name]
    )
    is_packed = operation.format == Format.VOP3P
    modifiers = [
        Modifier.OP_SEL_HIGH * int(is_packed and operation.gcn_slots[index].modifiers >= 0)
        for index in operation.sources
    ]
    if len(arguments) == 6:  # a flag before each factor says that it is signed
        for number in range(2):
            modifiers[number] |= Modifier.NEG if arguments.pop(number) is ALL_ONES else 0
    elif operation.name != name:
        modifiers[0] = modifiers[1] = _SIGNED.value
    factors = [select.to_sgpr(part) if part.is_immediate and part.value else part for part in arguments[:2]]
    addend = select.to_sgpr(arguments[2]) if call.type.bits == 16 and arguments[2].is_immediate else arguments[2]
    emitted = select.vector_instruction(
        operation.name, [*factors, addend], modifiers, arguments[-1] is ALL_ONES and len(arguments) > 3
    )
    select.define_word(call, emitted.result.use())


def _conversion_name(call: Instruction) -> str:
    return "V_" + short_name(call).upper().replace(".", "_")


def _select_widening(select: Selector, call: Instruction) -> None:
    """One byte of a word, or the two of one half, to floats. gfx942 picks them with SDWA."""
    name, part = _conversion_name(call), bounded_argument(call, 1, 3)
    source = select.part(call.operands[0])
    source = source if in_vgpr(source) else select.to_sgpr(source)
    is_pair = call.type.is_vector
    if select.target.has_opcode(name + "_sdwa"):
        selector = immediate(Selection.WORD_1 if is_pair else part)
        emitted = select.by_name(name + ("_sdwa" if part else "_e32"), {"src0": source, "src0_sel": selector})
    elif is_pair:
        emitted = select.vector_instruction(name + "_fake16_e64", [source], [Modifier.OP_SEL * part])
    else:
        emitted = select.by_name(name + "_OP_SEL_e64", {"src0": source, "byte_sel": immediate(part)})
    select.define(call, parts_of(emitted.result.use()))


def _select_narrowing(select: Selector, call: Instruction) -> None:
    """Two floats into one half of a word, or one into a byte, rounded by chance."""
    name, part = _conversion_name(call), bounded_argument(call, 3, 3)
    is_pair = ".pk." in call.intrinsic
    newer = name + ("_fake16_e64" if is_pair else "_gfx12_e64")
    old = select.part(call.operands[2])
    old = select.kept_vgpr(old)
    sources = [select.part(call.operands[0]), select.part(call.operands[1])]
    emitted = select.vector_instruction(newer if select.target.has_opcode(newer) else name + "_e64", sources)
    indices = emitted.opcode.indices
    emitted.set_operand(indices["vdst_in"], old)
    if "byte_sel" in indices:
        emitted.set_operand(indices["byte_sel"], immediate(part))
    elif part:
        is_high = is_pair or part >= 2
        emitted.set_operand(indices["src0_modifiers"], immediate(Modifier.DESTINATION_OP_SEL) if is_high else ZERO)
        if not is_pair:
            emitted.set_operand(indices["src2_modifiers"], immediate(Modifier.OP_SEL * (part & 1)))
    select.define_word(call, emitted.result.use())


RULES: Final[dict[str, Callable[[Selector, Instruction], None]]] = {
    **dict.fromkeys(_DOT_PRODUCTS, _select_dot_product),
    **dict.fromkeys(("cvt.f32.fp8", "cvt.f32.bf8", "cvt.pk.f32.fp8", "cvt.pk.f32.bf8"), _select_widening),
    **dict.fromkeys(("cvt.pk.fp8.f32", "cvt.pk.bf8.f32", "cvt.sr.fp8.f32", "cvt.sr.bf8.f32"), _select_narrowing),
}
