"""RDNA's hazards between vector instructions. Only other vector instructions put distance between them."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode, Unit
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.hazards.mask_rule import VALU_VGPR_WRITES, MaskRule, drains_valu, insert_alu_wait
from lanemask.amdgpu.passes.hazards.spacing import leaves_function
from lanemask.amdgpu.passes.hazards.units import EXEC_UNITS, VECTORS, named_units, read_units, written_units
from lanemask.mir.model import Function, Instruction, Role

_VECTOR_NOP: Final = opcode("V_NOP_e32")
_TRANSCENDENTAL_REACH: Final = 6
_PENDING: Final = 2 * _TRANSCENDENTAL_REACH
_GAP: Final = 3  # ages at which a write may be the first of two that are forwarded together
_FORWARDING_REACH: Final = 5
# Where PartialForwarding keeps, by age: writes; those that `exec` has changed since; the firsts and seconds of pairs.
_STALE: Final = _GAP
_FIRSTS: Final = 2 * _GAP
_SECONDS: Final = _FIRSTS + _FORWARDING_REACH


def _age(masks: list[int], first: int, count: int, newest: int) -> None:
    for index in range(first + count - 1, first, -1):
        masks[index] = masks[index - 1]
    masks[first] = newest


class PermlaneAfterCmpx(MaskRule):
    """A permute may not be the next vector instruction after a comparison that writes `exec`. V_NOP does not count."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, 1)

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        if operation.unit != Unit.VALU or operation.base == _VECTOR_NOP.base:
            return
        if self.masks[0] and operation.has(Fact.PERMUTES_LANES):
            source = instruction.named("src0")
            operands = [source.register.operand(Role.DEF), source.register.operand(source.flags & Role.UNDEF)]
            instruction.block.emit(instruction, opcode("V_MOV_B32_e32"), operands)
        self.masks[0] = written_units(instruction) & EXEC_UNITS if operation.has(Fact.COMPARES) else 0


class WmmaFactor(MaskRule):
    """A product's result may not be a factor or the index of the very next vector instruction's product."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, 1)

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        if self.masks[0] and (operation.matrix is not None or leaves_function(instruction)):
            factors = VECTORS if operation.matrix is None else 0
            for name in ("src0", "src1", "idx"):
                factors |= named_units(instruction, name)
            if self.masks[0] & factors:
                instruction.block.emit(instruction, _VECTOR_NOP, [])
                self.masks[0] = 0
        if operation.unit == Unit.VALU:
            self.masks[0] = 0 if operation.matrix is None else written_units(instruction)


class TranscendentalUse(MaskRule):
    """A transcendental's result is not there for six vector instructions, or two other transcendentals.

    The sets hold results by age: first the latest transcendental's, and then those of the one before it. The
    last set is their union.
    """

    def __init__(self, function: Function) -> None:
        super().__init__(function, _PENDING + 1)

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        masks = self.masks
        pending = masks[_PENDING]
        if not pending and not operation.facts & Fact.TRANSCENDENTAL:
            return
        is_valu = operation.unit == Unit.VALU
        if pending:
            is_needed = read_units(instruction) & pending != 0 if is_valu else leaves_function(instruction)
            if is_needed:
                insert_alu_wait(instruction.block, instruction, VALU_VGPR_WRITES)
            if is_needed or drains_valu(instruction, operation):
                masks = self.masks = [0] * len(masks)
            elif is_valu:
                _age(masks, 0, _TRANSCENDENTAL_REACH, 0)
                _age(masks, _TRANSCENDENTAL_REACH, _TRANSCENDENTAL_REACH, 0)
        if operation.has(Fact.TRANSCENDENTAL):
            latest = [written_units(instruction) & VECTORS] + [0] * (_TRANSCENDENTAL_REACH - 1)
            self.masks = masks = latest + masks[:_TRANSCENDENTAL_REACH] + [0]
        pending = 0
        for age in range(_PENDING):
            if masks[age]:
                pending |= masks[age]
        masks[_PENDING] = pending


class PartialForwarding(MaskRule):
    """In wave64, two results with a scalar write of `exec` between them may not be read together soon afterwards."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, _SECONDS + _FORWARDING_REACH)

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        is_valu = operation.unit == Unit.VALU
        is_needed = self._joins_pair(read_units(instruction) if is_valu else VECTORS * leaves_function(instruction))
        if is_needed:
            insert_alu_wait(instruction.block, instruction, VALU_VGPR_WRITES)
        if is_needed or drains_valu(instruction, operation):
            self.masks = [0] * len(self.masks)
        masks = self.masks
        if is_valu:
            writes = written_units(instruction) & VECTORS
            stale = masks[_STALE] | masks[_STALE + 1] | masks[_STALE + 2]
            _age(masks, _FIRSTS, _FORWARDING_REACH, stale)
            _age(masks, _SECONDS, _FORWARDING_REACH, writes if stale else 0)
            _age(masks, _STALE, _GAP, 0)
            _age(masks, 0, _GAP, writes)
        elif operation.unit == Unit.SALU and written_units(instruction) & EXEC_UNITS:
            for age in range(_GAP):
                masks[_STALE + age] |= masks[age]

    def _joins_pair(self, reads: int) -> bool:
        for age in range(_FORWARDING_REACH):
            firsts, seconds = reads & self.masks[_FIRSTS + age], reads & self.masks[_SECONDS + age]
            if firsts and seconds and (firsts | seconds).bit_count() > 1:
                return True
        return False
