"""The rule for each intrinsic, and those rules that are too small for a module of their own."""

from collections.abc import Callable
from typing import Final

from lanemask.amdgpu.abi import leaves
from lanemask.amdgpu.call_graph import INPUT_OF_INTRINSIC, RETURN_ADDRESS_INPUT
from lanemask.amdgpu.select import booleans, buffers, casts, floats, integers, lanes, matrix, memory, packed
from lanemask.amdgpu.select.arguments import PREFIX, constant_argument, short_name
from lanemask.amdgpu.select.controls import CONTROL_RULES
from lanemask.amdgpu.select.emitter import ZERO, parts_of, word
from lanemask.amdgpu.select.inputs import input_value, wave_id
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir import types
from lanemask.ir.model import Instruction
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.target import Space
from lanemask.ir.types import Type
from lanemask.mir.model import immediate

Rule = Callable[[Selector, Instruction], None]

# The `llvm.amdgcn.` intrinsics that are one vector instruction on integers, with the arguments in its order.
_VECTOR: Final = {
    "mbcnt.lo": "V_MBCNT_LO_U32_B32",
    "mbcnt.hi": "V_MBCNT_HI_U32_B32",
    "mul.u24": "V_MUL_U32_U24",
    "mul.i24": "V_MUL_I32_I24",
    "mulhi.u24": "V_MUL_HI_U32_U24",
    "mulhi.i24": "V_MUL_HI_I32_I24",
    "ubfe": "V_BFE_U32",
    "sbfe": "V_BFE_I32",
    "sffbh": "V_FFBH_I32",
    "alignbyte": "V_ALIGNBYTE_B32_opsel",
    "perm": "V_PERM_B32",
    "lerp": "V_LERP_U8",
    "sad.u8": "V_SAD_U8",
    "sad.hi.u8": "V_SAD_HI_U8",
    "sad.u16": "V_SAD_U16",
    "msad.u8": "V_MSAD_U8",
    "cvt.pk.i16": "V_CVT_PK_I16_I32",
    "cvt.pk.u16": "V_CVT_PK_U16_U32",
    "cvt.off.f32.i4": "V_CVT_OFF_F32_I4",
    "qsad.pk.u16.u8": "V_QSAD_PK_U16_U8",
    "mqsad.pk.u16.u8": "V_MQSAD_PK_U16_U8",
    "mqsad.u32.u8": "V_MQSAD_U32_U8",
}
# Those that are one scalar instruction on a mask, with {} for its bits.
_SCALAR: Final = {"s.wqm": "S_WQM_B{}", "s.quadmask": "S_QUADMASK_B{}", "s.bitreplicate": "S_BITREPLICATE_B64_B{}"}
_TRAP: Final = 2
_DEBUG_TRAP: Final = 3


def select_intrinsic(select: Selector, call: Instruction) -> None:
    rule = _RULES.get(call.intrinsic)
    if rule is None and call.intrinsic.startswith(matrix.MATRIX_FAMILIES):
        rule = matrix.select_matrix_product
    if rule is None:
        raise call.error(f"the intrinsic {call.operands[-1].name} is not supported on {select.target.processor}")
    for argument in call.operands:
        if argument.type.is_aggregate and types.I1 in leaves(argument.type):  # a lane mask is no word to move
            raise call.error(f"{call.intrinsic} is not supported on {argument.type}")
    if call.type.is_vector and call.intrinsic in packed.PACKED:
        rule = packed.select_packed
    rule(select, call)


def _select_vector(select: Selector, call: Instruction) -> None:
    name = _VECTOR[short_name(call)] + "_e64"
    if select.layout.bits(call.type) != 32 * select.operation(name).slots[0].width:
        raise call.error(f"{call.intrinsic} is not supported on {call.type}")
    arguments = [select.parts(argument) for argument in call.operands[:-1]]
    sources = [select.whole(parts) if len(parts) <= 2 else select.vgprs(parts) for parts in arguments]
    select.define(call, parts_of(select.vector(name, sources)))


def _select_scalar(select: Selector, call: Instruction) -> None:
    mask = call.operands[0]
    if mask.type.bits not in (32, 64) or (call.type is not mask.type and not call.intrinsic.endswith("replicate")):
        raise call.error(f"{call.intrinsic} is not supported from {mask.type} to {call.type}")
    name = _SCALAR[short_name(call)].format(mask.type.bits)
    select.define(call, parts_of(select.scalar(name, [select.sgprs(select.parts(mask))])))


def _select_end(select: Selector, call: Instruction) -> None:
    """The `unreachable` that follows ends the wave."""
    if call.block.terminator.opcode != Op.UNREACHABLE:
        raise call.error(f"{call.intrinsic} must end its block: run amdgpu-lower-intrinsics first")


def _select_frame_address(select: Selector, call: Instruction) -> None:
    """Only a function's own return address is known. LLVM's answer to all else is null."""
    is_known = call.intrinsic == "llvm.returnaddress" and constant_argument(call, 0) == 0
    address = select.inputs.get(RETURN_ADDRESS_INPUT) if is_known else None
    select.define(call, address or [ZERO] * select.part_count(call.type))


def _select_input(select: Selector, call: Instruction) -> None:
    select.define(call, input_value(select, INPUT_OF_INTRINSIC[call.intrinsic]))


def _select_wave_id(select: Selector, call: Instruction) -> None:
    select.define_word(call, wave_id(select))


def _select_wave_size(select: Selector, call: Instruction) -> None:
    select.define_word(call, word(select.target.wave_size))


def _select_static_lds_size(select: Selector, call: Instruction) -> None:
    if not select.source.is_kernel:
        raise call.error(f"{call.intrinsic} is supported only in a kernel")
    select.define_word(call, word(select.lds.sizes[select.source]))


def _select_space_test(select: Selector, call: Instruction) -> None:
    aperture = casts.aperture(select, Space.SHARED if call.intrinsic.endswith("shared") else Space.PRIVATE)
    select.define_word(
        call, booleans.compare(select, Predicate.EQ, select.parts(call.operands[0])[1:], [aperture], call)
    )


def _select_trap(select: Selector, call: Instruction) -> None:
    select.by_name("S_TRAP", {"simm16": immediate(_DEBUG_TRAP if call.intrinsic == "llvm.debugtrap" else _TRAP)})


def _select_stack_save(select: Selector, call: Instruction) -> None:
    _check_stack_pointer(call, call.type)
    select.define_word(call, memory.stack_top(select))


def _select_stack_restore(select: Selector, call: Instruction) -> None:
    _check_stack_pointer(call, call.operands[0].type)
    memory.set_stack_top(select, select.part(call.operands[0]))


def _check_stack_pointer(call: Instruction, type: Type) -> None:
    if type.address_space != Space.PRIVATE:
        raise call.error(f"{call.intrinsic} is not supported on {type}: the stack is address space 5")


def _rules() -> dict[str, Rule]:
    generic: list[tuple[str, Rule]] = [
        ("smin smax umin umax", integers.select_extreme),
        ("uadd.sat usub.sat sadd.sat ssub.sat", integers.select_saturating),
        ("uadd.with.overflow usub.with.overflow", integers.select_with_overflow),
        ("abs", integers.select_absolute),
        ("ctlz cttz", integers.select_zero_count),
        ("ctpop", integers.select_population_count),
        ("bitreverse", integers.select_bit_reversal),
        ("bswap", integers.select_byte_swap),
        ("fshl fshr", integers.select_funnel_shift),
        ("fabs", floats.select_sign_change),
        ("copysign", floats.select_copy_sign),
        ("canonicalize", floats.select_canonicalize),
        ("ldexp amdgcn.ldexp", floats.select_scale),
        ("trap debugtrap ubsantrap", _select_trap),
        ("returnaddress frameaddress", _select_frame_address),
        ("stacksave", _select_stack_save),
        ("stackrestore", _select_stack_restore),
    ]
    own: list[tuple[str, Rule]] = [
        (" ".join(_VECTOR), _select_vector),
        *CONTROL_RULES,
        (" ".join(_SCALAR), _select_scalar),
        ("endpgm", _select_end),
        ("ds.append ds.consume", memory.select_counter),
        ("make.buffer.rsrc", buffers.select_make_descriptor),
        ("s.buffer.load", buffers.select_scalar_load),
        ("frexp.exp", floats.select_exponent),
        ("div.scale", floats.select_division_scale),
        ("div.fmas", floats.select_division_fma),
        ("readfirstlane", lanes.select_read_first_lane),
        ("readlane", lanes.select_read_lane),
        ("writelane", lanes.select_write_lane),
        ("ballot", lanes.select_ballot),
        ("icmp fcmp", lanes.select_lane_comparison),
        ("inverse.ballot", lanes.select_inverse_ballot),
        ("ds.bpermute ds.permute", lanes.select_permute),
        ("ds.swizzle", lanes.select_swizzle),
        ("mov.dpp update.dpp", lanes.select_dpp),
        ("mov.dpp8", lanes.select_dpp8),
        ("permlane16 permlanex16", lanes.select_permute_sixteen),
        ("permlane16.var permlanex16.var", lanes.select_permute_sixteen_by_lane),
        ("permlane64", lanes.select_swap_halves),
        ("global.load.lds load.to.lds", buffers.select_global_load_to_lds),
        ("wave.id", _select_wave_id),
        ("wavefrontsize", _select_wave_size),
        ("groupstaticsize", _select_static_lds_size),
        ("is.shared is.private", _select_space_test),
    ]
    for family in buffers.BUFFER_FAMILIES:
        own += [
            (f"{family}.buffer.load {family}.buffer.load.format {family}.atomic.buffer.load", buffers.select_load),
            (f"{family}.buffer.store {family}.buffer.store.format", buffers.select_store),
            (f"{family}.buffer.load.lds", buffers.select_load_to_lds),
            *[(f"{family}.buffer.atomic.{name}", buffers.select_atomic) for name in buffers.BUFFER_ATOMICS],
        ]
    rules = {f"llvm.{name}": rule for names, rule in generic for name in names.split()}
    rules |= {PREFIX + name: rule for names, rule in own for name in names.split()}
    rules |= dict.fromkeys(floats.SINGLE_INSTRUCTIONS, floats.select_single_instruction)
    rules |= {PREFIX + name: rule for name, rule in matrix.RULES.items()}
    return rules | dict.fromkeys(INPUT_OF_INTRINSIC, _select_input)


_RULES: Final = _rules()
