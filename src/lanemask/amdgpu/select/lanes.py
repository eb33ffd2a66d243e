"""Intrinsics that move data between the lanes of a wave."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Modifier
from lanemask.amdgpu.isa.registers import M0
from lanemask.amdgpu.operands import is_compared_in
from lanemask.amdgpu.select import booleans, floats
from lanemask.amdgpu.select.arguments import constant_argument
from lanemask.amdgpu.select.emitter import UNDEFINED, ZERO, in_vgpr, parts_of, word
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir.model import Instruction
from lanemask.ir.opcodes import Predicate
from lanemask.mir.model import Operand, immediate

_FIRST_INTEGER_PREDICATE: Final = 32  # as LLVM numbers them for `llvm.amdgcn.icmp`, in this order
_INTEGER_PREDICATES: Final = (
    Predicate.EQ, Predicate.NE, Predicate.UGT, Predicate.UGE, Predicate.ULT, Predicate.ULE,
    Predicate.SGT, Predicate.SGE, Predicate.SLT, Predicate.SLE,
)  # fmt: skip
_DPP_FIELDS: Final = (("dpp_ctrl", 0x1FF), ("row_mask", 15), ("bank_mask", 15), ("bound_ctrl", 1))


def select_read_first_lane(select: Selector, call: Instruction) -> None:
    select.define(call, [select.to_scalar(part) for part in select.parts(call.operands[0])])


def select_read_lane(select: Selector, call: Instruction) -> None:
    lane = _lane_number(select, call)
    parts = select.parts(call.operands[0])
    select.define(call, [_apply(select, "V_READLANE_B32", part, lane) if in_vgpr(part) else part for part in parts])


def select_write_lane(select: Selector, call: Instruction) -> None:
    lane = _lane_number(select, call)
    parts = []
    for index, old in enumerate(select.parts(call.operands[2])):
        value = select.to_sgpr(select.parts(call.operands[0])[index])
        operands = {"src0": value, "src1": lane, "vdst_in": select.kept_vgpr(old)}
        if not lane.is_immediate and select.target.constant_bus_limit(select.operation("V_WRITELANE_B32")) == 1:
            select.copy_to(M0, lane)  # which does not count as a scalar source here
            operands["src1"] = M0.use()
        parts.append(select.by_name("V_WRITELANE_B32", operands).result.use())
    select.define(call, parts)


def select_ballot(select: Selector, call: Instruction) -> None:
    mask = select.part(call.operands[0])
    _define_mask(select, call, mask if is_compared_in(mask, select.block) else booleans.active_lanes(select, mask))


def select_lane_comparison(select: Selector, call: Instruction) -> None:
    """`llvm.amdgcn.icmp` and `fcmp`, which are ballots of a comparison."""
    left, right = call.operands[0], call.operands[1]
    number = constant_argument(call, 2)
    is_float, position = left.type.is_float, number - _FIRST_INTEGER_PREDICATE
    if not (number <= Predicate.TRUE if is_float else 0 <= position < len(_INTEGER_PREDICATES)):
        select.define(call, [UNDEFINED] * select.part_count(call.type))  # as LLVM has it for any other number
        return
    if is_float:
        mask = floats.compare(select, number, left, right)
    else:
        mask = booleans.compare_values(select, _INTEGER_PREDICATES[position], left, right, None)
    _define_mask(select, call, booleans.active_lanes(select, mask))


def select_inverse_ballot(select: Selector, call: Instruction) -> None:
    select.define_word(call, select.sgprs([*select.parts(call.operands[0]), ZERO][: select.target.mask_width]))


def select_permute(select: Selector, call: Instruction) -> None:
    name = "DS_BPERMUTE_B32" if call.intrinsic.endswith("bpermute") else "DS_PERMUTE_B32"
    operands = {"addr": _vgpr(select, call, 0), "data0": _vgpr(select, call, 1)}
    select.define_word(call, select.by_name(name, operands).result.use())


def select_swizzle(select: Selector, call: Instruction) -> None:
    operands = {"addr": _vgpr(select, call, 0), "offset": immediate(constant_argument(call, 1) & 0xFFFF)}
    select.define_word(call, select.by_name("DS_SWIZZLE_B32", operands).result.use())


def select_dpp(select: Selector, call: Instruction) -> None:
    """`update.dpp` names what a lane keeps if it is not written; for `mov.dpp` that is its own value."""
    source = 1 if call.intrinsic == "llvm.amdgcn.update.dpp" else 0
    controls = {
        name: immediate(constant_argument(call, source + 1 + index) & mask)
        for index, (name, mask) in enumerate(_DPP_FIELDS)
    }
    if not _has_dpp_control(select, controls["dpp_ctrl"].value):
        raise call.error(f"{select.target.processor} has no DPP control {controls['dpp_ctrl'].value:#x}")
    writes_all = controls["row_mask"].value & controls["bank_mask"].value == 15 and controls["bound_ctrl"].value != 0
    parts = []
    for index, part in enumerate(select.parts(call.operands[source])):
        old = UNDEFINED if writes_all else select.parts(call.operands[0])[index]
        operands = {"old": select.kept_vgpr(old), "src0": select.to_vgpr(part)}
        parts.append(select.by_name("V_MOV_B32_dpp", operands | controls).result.use())
    select.define(call, parts)


def _has_dpp_control(select: Selector, control: int) -> bool:
    from lanemask.amdgpu.isa.syntax import QUAD_PERMUTATIONS, dpp_controls  # few modules have DPP

    return control < QUAD_PERMUTATIONS or control in dpp_controls(select.target.generation)


def select_dpp8(select: Selector, call: Instruction) -> None:
    lanes = immediate(constant_argument(call, 1) & 0xFFFFFF)
    parts = []
    for part in select.parts(call.operands[0]):
        value = select.to_vgpr(part)
        parts.append(select.by_name("V_MOV_B32_dpp8", {"old": value, "src0": value, "dpp8": lanes}).result.use())
    select.define(call, parts)


def select_permute_sixteen(select: Selector, call: Instruction) -> None:
    name = "V_PERMLANEX16_B32_e64" if call.intrinsic.endswith("x16") else "V_PERMLANE16_B32_e64"
    controls = {
        "src1": select.to_sgpr(select.part(call.operands[2])),
        "src2": select.to_sgpr(select.part(call.operands[3])),
    }
    _permute_rows(select, call, name, controls)


def select_permute_sixteen_by_lane(select: Selector, call: Instruction) -> None:
    name = "V_PERMLANEX16_VAR_B32_e64" if "x16" in call.intrinsic else "V_PERMLANE16_VAR_B32_e64"
    _permute_rows(select, call, name, {"src1": _vgpr(select, call, 2)})


def _permute_rows(select: Selector, call: Instruction, name: str, controls: dict[str, Operand]) -> None:
    """The last two arguments say that an inactive lane is read all the same, or else as 0. Either writes every lane."""
    flags = [constant_argument(call, len(call.operands) - back) for back in (3, 2)]
    controls |= {f"src{index}_modifiers": immediate(Modifier.OP_SEL * flag) for index, flag in enumerate(flags)}
    parts = []
    for index, part in enumerate(select.parts(call.operands[1])):
        old = UNDEFINED if sum(flags) else select.parts(call.operands[0])[index]
        operands = {"vdst_in": select.kept_vgpr(old), "src0": select.to_vgpr(part)}
        parts.append(select.by_name(name, operands | controls).result.use())
    select.define(call, parts)


def select_swap_halves(select: Selector, call: Instruction) -> None:
    """In a wave of 32 lanes, there is no other half and the value stays."""
    select.operation("V_PERMLANE64_B32")
    parts = select.parts(call.operands[0])
    if select.target.wave_size == 64:
        parts = [select.by_name("V_PERMLANE64_B32", {"src0": select.to_vgpr(part)}).result.use() for part in parts]
    select.define(call, parts)


def _define_mask(select: Selector, call: Instruction, mask: Operand) -> None:
    if call.type.bits not in (32, 64):
        raise call.error(f"{call.intrinsic} is not supported with a result of {call.type}")
    select.define(call, [*parts_of(mask), ZERO][: select.part_count(call.type)])


def _lane_number(select: Selector, call: Instruction) -> Operand:
    lane = select.to_scalar(select.part(call.operands[1]))
    return word(lane.value % select.target.wave_size) if lane.is_immediate else lane


def _apply(select: Selector, name: str, first: Operand, second: Operand) -> Operand:
    return select.by_name(name, {"src0": first, "src1": second}).result.use()


def _vgpr(select: Selector, call: Instruction, index: int) -> Operand:
    return select.to_vgpr(select.part(call.operands[index]))
