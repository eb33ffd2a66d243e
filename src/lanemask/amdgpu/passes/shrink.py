"""`si-shrink-instructions`: uses the 32-bit encoding of a vector instruction wherever its operands allow.

    $vgpr0 = V_FMA_F32_e64 0, $vgpr1, 0, $sgpr0, 0, $vgpr0, 0, 0    =>    $vgpr0 = V_FMAC_F32_e32 $sgpr0, $vgpr1, $vgpr0

That encoding has no modifiers, takes a VGPR as its second source, and keeps lane masks in `vcc`. From gfx11 on, its
16-bit operands reach only the first 128 VGPRs. So it needs physical registers. One walk.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Format, GcnOpcode, ValueType
from lanemask.amdgpu.isa.registers import FIRST_VGPR, SHORT_HALF_VGPRS
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import commuted, is_legal, reshaped
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Operand

_FMA: Final = opcode("V_FMA_F32_e64")
_ACCUMULATING_FMA: Final = opcode("V_FMAC_F32_e64")


def shrink_instructions(function: Function) -> None:
    target = subtarget_of(function)
    for instruction in function.instructions():
        operation = instruction.opcode
        if not isinstance(operation, GcnOpcode) or operation.format != Format.VOP3:
            continue
        if operation is _FMA and instruction.named("src2").register is instruction.result:
            operation = _ACCUMULATING_FMA
        if operation.short_form is None or not _masks_are_in_vcc(target, operation, instruction.operands):
            continue
        if not _shrink(target, instruction, operation, instruction.operands) and operation.swapped is not None:
            _shrink(target, instruction, operation.swapped, commuted(operation, instruction.operands))


def _masks_are_in_vcc(target: Subtarget, operation: GcnOpcode, operands: list[Operand]) -> bool:
    for index, slot in enumerate(operation.gcn_slots):
        if slot.type == ValueType.MASK and operands[index].register is not target.vcc:
            return False
    return True


def _shrink(target: Subtarget, instruction: Instruction, operation: GcnOpcode, operands: list[Operand]) -> bool:
    short_form = operation.short_form
    if short_form is None or not target.supports(short_form):
        return False
    short = reshaped(target, operation, operands, short_form)
    if short is None or not is_legal(target, short_form, short) or not _is_within_reach(short_form, short):
        return False
    instruction.rewrite(short_form, short)
    return True


def _is_within_reach(operation: GcnOpcode, operands: list[Operand]) -> bool:
    for index, slot in enumerate(operation.gcn_slots):
        if slot.is_low_128 and operands[index].register.number >= FIRST_VGPR + SHORT_HALF_VGPRS:
            return False
    return True


SHRINK: Final = MachinePass(
    "si-shrink-instructions", shrink_instructions, needs=Form.ALLOCATED | Form.MOVABLE, optional=True
)
