"""Makes one instruction of two 32-bit vector operations that do not depend on each other.

`gcn-create-vopd` does so for waves of 32 lanes on gfx11 and gfx12, and `amdgpu-pair-moves` for the moves of gfx942:

    $vgpr0 = V_MOV_B32_e32 0                  $vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx11 0, 0
    $vgpr1 = V_MOV_B32_e32 0            or    $vgpr0_vgpr1 = V_MOV_B64_e32 0

Needs physical registers and short encodings. Each operation looks back over a window of those that are still single.
The earlier one sinks to the later, or else the later rises, though never over a memory access, which its wait would
then hold up. Linear.
"""

from typing import Final

from lanemask.amdgpu.isa.constants import is_inline_integer
from lanemask.amdgpu.isa.dual import DUAL_NUMBERS, ONLY_Y, clashing_position, dual_opcode, issues_pairs
from lanemask.amdgpu.isa.opcodes import GcnOpcode, Unit
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_VGPR, SGPR_COUNT, UNIT_COUNT, physical
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import commuted, exceeded_limit
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Kind, Operand, Role
from lanemask.mir.opcodes import Trait

_WINDOW: Final = 12
_BOUNDS: Final = Trait.SIDE_EFFECTS | Trait.CALL | Trait.TERMINATOR
_ONLY_SECOND: Final = frozenset([name for name, number in DUAL_NUMBERS.items() if number >= ONLY_Y])
_MOVE: Final = opcode("V_MOV_B32_e32")


class _Pairing:
    """Instructions are numbered in order, and one that moves takes its partner's number."""

    def __init__(self, target: Subtarget) -> None:
        self.target = target
        self.last_read: Final = [0] * UNIT_COUNT
        self.last_write: Final = [0] * UNIT_COUNT
        self.last_access = 0
        self.singles: list[Instruction] = []

    def accepts(self, operation: GcnOpcode) -> bool:
        raise NotImplementedError

    def merge(self, kept: Instruction, other: Instruction) -> bool:
        """Make `kept` do the work of both, if one instruction can."""
        raise NotImplementedError

    def run(self, function: Function) -> None:
        number = 0
        for block in function.blocks:
            self.singles = []
            for instruction in block.instructions():
                number += 1
                instruction.number = number
                self._visit(instruction)

    def _visit(self, instruction: Instruction) -> None:
        operation = instruction.opcode
        if not isinstance(operation, GcnOpcode) or operation.traits & _BOUNDS:
            self.singles = []
            return
        if operation.unit & Unit.MEMORY:
            self.last_access = instruction.number
        is_plain = len(instruction.operands) == len(operation.slots) + len(operation.implicit_wave32)
        if is_plain and self.accepts(operation):
            if self.singles and self._find_partner(instruction):
                return
            self.singles.append(instruction)
            if len(self.singles) > _WINDOW:
                del self.singles[0]
        if self.singles:
            self._note(instruction)

    def _find_partner(self, later: Instruction) -> bool:
        result = later.result.number
        inputs_ready = self._last_change(later)
        for index, earlier in enumerate(self.singles):
            own, place = earlier.result.number, earlier.number
            if not (own ^ result) & 1 or later.reads(earlier.result):
                continue
            if self._last_change(earlier) <= place and self.last_read[own] <= place:
                kept, other = later, earlier
            elif inputs_ready < place and self.last_read[result] <= place and self.last_access < place:
                kept, other = earlier, later
            else:
                continue
            if self.merge(kept, other):
                other.erase()
                self._note(kept)
                del self.singles[index]
                return True
        return False

    def _last_change(self, instruction: Instruction) -> int:
        """Of any register that it names."""
        last = 0
        for operand in instruction.operands:
            if operand.kind == Kind.REGISTER:
                register = operand.register
                for unit in range(register.number, register.number + register.register_class.width):
                    last = max(last, self.last_write[unit])
        return last

    def _note(self, instruction: Instruction) -> None:
        number = instruction.number
        for operand in instruction.operands:
            register = operand.register
            is_change = operand.flags & (Role.DEF | Role.KILL) != 0
            if is_change or register.number >= FIRST_VGPR:  # only those can be a result, whose reads matter
                times = self.last_write if is_change else self.last_read
                for unit in range(register.number, register.number + register.register_class.width):
                    if times[unit] < number:
                        times[unit] = number


class _DualIssue(_Pairing):
    def __init__(self, target: Subtarget) -> None:
        super().__init__(target)
        self.has_overwrite_hazard = target.has(Feature.DUAL_OVERWRITE_HAZARD)
        self.has_parity_hazard = target.has(Feature.DUAL_PARITY_HAZARD)

    def accepts(self, operation: GcnOpcode) -> bool:
        return operation.name in DUAL_NUMBERS

    def merge(self, kept: Instruction, other: Instruction) -> bool:
        is_second = not self._may_be_first(kept, other)
        if is_second and not self._may_be_first(other, kept):
            return False
        others = self._forms(other)
        for x, first in self._forms(kept):
            for y, second in others:
                if self._join(kept, y, second, x, first) if is_second else self._join(kept, x, first, y, second):
                    return True
        return False

    def _may_be_first(self, x: Instruction, y: Instruction) -> bool:
        if x.opcode.name in _ONLY_SECOND:
            return False
        return not (self.has_overwrite_hazard and y.reads(x.result))

    def _forms(self, instruction: Instruction) -> list[tuple[GcnOpcode, list[Operand]]]:
        """Its sources may fall into free banks if they change places."""
        operation = instruction.opcode
        assert isinstance(operation, GcnOpcode)
        operands = instruction.operands
        forms = [(operation, operands)]
        if operation.swapped is not None and _is_vgpr(operands[1]):
            forms.append((operation.swapped, commuted(operation, operands)))
        return forms

    def _join(self, kept: Instruction, x: GcnOpcode, first: list[Operand], y: GcnOpcode, second: list[Operand]) -> bool:
        if clashing_position(x, first, y, second, self.target.column, self.has_parity_hazard) >= 0:
            return False
        dual = dual_opcode(x, y, self.target.column)
        if dual is None:
            return False
        operands = [first[0], second[0], *first[1 : len(x.slots)], *second[1 : len(y.slots)], *dual.implicit_wave32]
        if exceeded_limit(self.target, dual, operands, True):
            return False
        kept.rewrite(dual, [_without_kill(operand) for operand in operands])
        return True


class _WideMoves(_Pairing):
    def accepts(self, operation: GcnOpcode) -> bool:
        return operation is _MOVE

    def merge(self, kept: Instruction, other: Instruction) -> bool:
        low, high = (other, kept) if kept.result.number & 1 else (kept, other)
        source, upper = low.operands[1], high.operands[1]
        if high.result.number != low.result.number + 1 or source.kind != upper.kind:
            return False
        if source.kind == Kind.REGISTER:
            number = source.register.number
            is_pair = number % 2 == 0 and upper.register.number == number + 1
            if not is_pair or SGPR_COUNT <= number < FIRST_VGPR or (source.flags | upper.flags) & Role.UNDEF:
                return False
            source = physical(number, 2).use()
        elif source.kind != Kind.IMMEDIATE or not is_inline_integer(source.value) or upper.value != source.value >> 32:
            return False
        wide = opcode("V_MOV_B64_e32")
        kept.rewrite(wide, [physical(low.result.number, 2).operand(Role.DEF), source, *wide.implicit_wave64])
        return True


def _is_vgpr(operand: Operand) -> bool:
    return operand.kind == Kind.REGISTER and operand.register.number >= FIRST_VGPR


def _without_kill(operand: Operand) -> Operand:
    return operand.register.operand(operand.flags & ~Role.KILL) if operand.flags & Role.KILL else operand


def create_dual_instructions(function: Function) -> None:
    target = subtarget_of(function)
    if issues_pairs(target.generation, target.wave_size):
        _DualIssue(target).run(function)


def pair_moves(function: Function) -> None:
    target = subtarget_of(function)
    if target.has_opcode("V_MOV_B64_e32"):
        _WideMoves(target).run(function)


_NEEDS: Final = Form.ALLOCATED | Form.MOVABLE
CREATE_VOPD: Final = MachinePass("gcn-create-vopd", create_dual_instructions, needs=_NEEDS, optional=True)
PAIR_MOVES: Final = MachinePass("amdgpu-pair-moves", pair_moves, needs=_NEEDS, optional=True)
