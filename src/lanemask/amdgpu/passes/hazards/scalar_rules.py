"""RDNA's hazards of an SGPR that a vector instruction has read: however long ago, its next write may be missed."""

from typing import Final

from lanemask.amdgpu.bit_sets import span
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.opcodes import GcnOpcode, Unit, ValueType
from lanemask.amdgpu.isa.registers import M0, VCC
from lanemask.amdgpu.passes.hazards.mask_rule import (
    SALU_SGPR_WRITES,
    VALU_SGPR_WRITES,
    VALU_VCC_WRITES,
    MaskRule,
    insert_alu_wait,
    waits_for,
)
from lanemask.amdgpu.passes.hazards.spacing import leaves_function
from lanemask.amdgpu.passes.hazards.units import SGPRS, VCC_UNITS, units_of, written_units
from lanemask.mir.model import Function, Instruction, Role
from lanemask.mir.opcodes import Trait

_READ: Final = 0
_SALU_WRITTEN: Final = 1
_VALU_WRITTEN: Final = 2
# SgprRead counts its units from `vcc` on, and the numbered SGPRs last, so that its sets are mostly machine integers.
_VCC: Final = 3
_ALL: Final = -1


def _valu_fields(units: int, vcc: int) -> int:
    return (VALU_VCC_WRITES if units & vcc else 0) | (VALU_SGPR_WRITES if units & ~vcc else 0)


class MaskOverwritten(MaskRule):
    """In gfx11's wave64, the first write of an SGPR that has served as a lane mask is waited for at once."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, 1)
        self.entries[0][_READ] = 0 if info_of(function).is_entry else SGPRS

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        writes = written_units(instruction)
        overwritten = writes & self.masks[_READ]
        if overwritten and operation.unit & (Unit.SALU | Unit.VALU) and not operation.traits & _JUMPS:
            fields = SALU_SGPR_WRITES if operation.unit == Unit.SALU else _valu_fields(overwritten, VCC_UNITS)
            following = instruction.next
            if following is None or not waits_for(following, fields):
                insert_alu_wait(instruction.block, following, fields)
        self.masks[_READ] = SGPRS if operation.traits & Trait.CALL else self.masks[_READ] ^ overwritten
        if operation.unit != Unit.VALU:
            return
        for index in range(operation.def_count, len(instruction.operands)):
            operand = instruction.operands[index]
            is_implicit = index >= len(operation.slots)
            if not operand.flags & Role.DEF and (is_implicit or operation.gcn_slots[index].type == ValueType.MASK):
                self.masks[_READ] |= units_of(operand.register) & (VCC_UNITS if is_implicit else SGPRS)


class SgprRead(MaskRule):
    """On gfx12, a write of a pair that a vector instruction has ever read is waited for before it is used.

    The scalar unit waits for vector writes by itself, and a scalar or buffer access for all writes.
    """

    def __init__(self, function: Function) -> None:
        super().__init__(function, 3)
        self.entries[0][_READ] = 0 if info_of(function).is_entry else _ALL

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        masks = self.masks
        if operation.unit & (Unit.SMEM | Unit.MUBUF):
            masks[_SALU_WRITTEN] = masks[_VALU_WRITTEN] = 0
        if not operation.unit & (Unit.SALU | Unit.VALU):
            return
        reads = pairs_read = writes = 0
        for operand in instruction.operands:
            first, width = operand.register.number, operand.register.register_class.width
            if 0 <= first < M0.number:
                first += M0.number - VCC.number if first < VCC.number else -VCC.number
                if operand.flags & Role.DEF:
                    writes |= span(first, width)
                else:
                    reads |= span(first, width)
                    pairs_read |= span(first & ~1, (first & 1) + width + 1 & ~1)
        is_valu = operation.unit == Unit.VALU
        if is_valu and not reads and not writes:
            return
        if masks[_SALU_WRITTEN] or masks[_VALU_WRITTEN]:
            self._wait(instruction, reads, is_valu)
        if is_valu and reads:
            masks[_READ] |= pairs_read
        if operation.traits & Trait.CALL:
            masks[_READ] = _ALL
        if not writes:
            return
        writes &= masks[_READ]
        if writes & _VCC:  # both its halves go the way of its latest write
            writes |= _VCC
            masks[_SALU_WRITTEN if is_valu else _VALU_WRITTEN] &= ~_VCC
        masks[_VALU_WRITTEN if is_valu else _SALU_WRITTEN] |= writes

    def _wait(self, instruction: Instruction, reads: int, is_valu: bool) -> None:
        masks = self.masks
        if leaves_function(instruction):
            reads = _ALL
        elif not is_valu:
            if reads & masks[_READ] & ~_VCC:
                masks[_VALU_WRITTEN] &= _VCC
            if reads & masks[_READ] & _VCC:
                masks[_VALU_WRITTEN] &= ~_VCC
        fields = _valu_fields(reads & masks[_VALU_WRITTEN], _VCC)
        fields |= SALU_SGPR_WRITES if reads & masks[_SALU_WRITTEN] else 0
        if fields:
            insert_alu_wait(instruction.block, instruction, fields)
        if fields & SALU_SGPR_WRITES or waits_for(instruction, SALU_SGPR_WRITES):
            masks[_SALU_WRITTEN] = 0
        if fields & VALU_SGPR_WRITES or waits_for(instruction, VALU_SGPR_WRITES):
            masks[_VALU_WRITTEN] &= _VCC
        if fields & VALU_VCC_WRITES or waits_for(instruction, VALU_VCC_WRITES):
            masks[_VALU_WRITTEN] &= ~_VCC


_JUMPS: Final = Trait.BRANCH | Trait.CALL | Trait.RETURN
