"""Moves later arithmetic into the wait states that gfx942 needs after some results, where `s_nop` would go.

    %1 = V_CMP_LT_F32 %a, %b            %1 = V_CMP_LT_F32 %a, %b
    %2 = V_CNDMASK_B32 %a, %b, %1   =>  %3 = V_CMP_LT_F32 %c, %d
    %3 = V_CMP_LT_F32 %c, %d            %2 = V_CNDMASK_B32 %a, %b, %1

It knows only the common rules, and roughly: the hazard pass has the last word. A filler hardly brings a wait for a load
forward, or raises the peak of registers. Needs SSA. Each search has a window, so the whole is linear.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Extension, Fact, Format, GcnOpcode, Unit
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.passes.schedule.graph import NEAR_MEMORY_LATENCY, latency_of
from lanemask.amdgpu.pressure import Pressure, is_scalar
from lanemask.amdgpu.reordering import is_boundary
from lanemask.mir.model import Block, Function, Instruction, Kind, Role
from lanemask.mir.opcodes import COPY, PHI, REG_SEQUENCE, Trait

_WINDOW: Final = 40
_SAME_BATCH: Final = 4  # instructions between loads that arrive together
_UNSEEN: Final = 1 << 40
_MASK_STATES: Final = 2
_VECTOR_STATES: Final = 2  # before a matrix product or DPP
_DOT_STATES: Final = 3
_MATRIX_STATES: Final = 3  # beyond its passes
_SPARE_REGISTERS: Final = 5  # by which fillers may raise the peak of VGPRs, enough to interleave two chains


class _Filler:
    def __init__(self, function: Function) -> None:
        count = len(function.registers)
        self.function = function
        self.pressure: Pressure | None = None  # most functions have no gap to fill
        self.clock = _SAME_BATCH + 1  # so that the first load is not taken for awaited
        self.written = [_UNSEEN] * count  # the clock after each register's definition
        self.states = [0] * count  # that must pass before any arithmetic reads it
        self.is_from_alu = [False] * count
        self.loads = [0] * count  # the clock at its load, negated for LDS and scalar loads
        self.far_awaited = 0  # the latest such loads that have been read
        self.near_awaited = 0
        self.moved: list[Instruction] = []

    def run(self, block: Block) -> None:
        self.moved = []
        instruction = block.first
        while instruction is not None:
            operation = instruction.opcode
            if isinstance(operation, GcnOpcode) and operation.unit == Unit.VALU:
                missing = self._ready_at(instruction, operation) - self.clock
                if 0 < missing < _UNSEEN // 2:
                    self._fill(instruction, self.clock + missing)
            self._issue(instruction)
            instruction = instruction.next

    def _ready_at(self, instruction: Instruction, operation: GcnOpcode) -> int:
        """A product or a dot product may go on accumulating at once."""
        ready = 0
        is_slow_to_read = operation.matrix is not None or operation.extension == Extension.DPP
        for index in range(operation.def_count, len(operation.slots)):
            register = instruction.operands[index].register
            if not register.is_virtual:
                continue
            number = register.number
            states = self.states[number]
            if states >= _DOT_STATES and index == operation.indices.get("src2") and _states_after(operation) == states:
                states = 0
            elif is_slow_to_read and self.is_from_alu[number]:
                states = max(states, _VECTOR_STATES)
            ready = max(ready, self.written[number] + states)
        return ready

    def _issue(self, instruction: Instruction) -> None:
        operation = instruction.opcode
        if operation is COPY or operation is REG_SEQUENCE or operation is PHI:
            self._pass_on(instruction)
            return
        self.clock += 0 if operation.traits & Trait.META else 1
        states, latency = -1, latency_of(instruction)
        if isinstance(operation, GcnOpcode) and operation.unit == Unit.VALU:
            states = _states_after(operation)
        for operand in instruction.operands:
            register = operand.register
            if not register.is_virtual:
                continue
            number = register.number
            if not operand.flags & Role.DEF:
                self.far_awaited = max(self.far_awaited, self.loads[number])
                self.near_awaited = max(self.near_awaited, -self.loads[number])
                continue
            self.written[number] = self.clock
            if states >= 0:
                self.states[number] = _MASK_STATES if is_scalar(register) else states
                self.is_from_alu[number] = True
            elif latency:
                self.loads[number] = -self.clock if latency == NEAR_MEMORY_LATENCY else self.clock

    def _pass_on(self, copy: Instruction) -> None:
        """It will most likely take no instruction, so its result is as its latest source."""
        if not copy.result.is_virtual:
            return
        number = copy.result.number
        self.written[number] = 0
        for operand in copy.operands[1:]:
            source = operand.register.number
            if operand.register.is_virtual and self.written[number] <= self.written[source] < _UNSEEN:
                self.written[number], self.states[number] = self.written[source], self.states[source]
                self.is_from_alu[number], self.loads[number] = self.is_from_alu[source], self.loads[source]

    def _fill(self, current: Instruction, until: int) -> None:
        pressure = self.pressure = self.pressure or Pressure(self.function)
        self.moved = [filler for filler in self.moved if filler.number > current.number]
        vector_room = min(pressure.peak + _SPARE_REGISTERS, max(pressure.peak, pressure.vector_budget))
        scalar_room = pressure.scalar_budget
        for filler in self.moved:
            vector_room -= _growth(filler, Bank.VGPR)
            scalar_room -= _growth(filler, Bank.SGPR)
        vector = scalar = 0
        passed = current
        for _ in range(_WINDOW):
            candidate = passed.next
            if self.clock >= until or candidate is None or is_boundary(passed):
                break
            vector = max(vector, pressure.vector[passed.number], pressure.vector[max(current.number - 1, 0)])
            scalar = max(scalar, pressure.scalar[passed.number])
            if not self._can_issue(candidate):
                passed = candidate
                continue
            vector_growth, scalar_growth = _growth(candidate, Bank.VGPR), _growth(candidate, Bank.SGPR)
            if vector_growth > max(vector_room - vector, 0) or scalar_growth > max(scalar_room - scalar, 0):
                passed = candidate
                continue
            vector_room -= vector_growth
            scalar_room -= scalar_growth
            for operand in candidate.operands:
                if operand.flags & Role.KILL:
                    operand.register.clear_kill_flags()
            candidate.move(current.block, current)
            self.moved.append(candidate)
            self._issue(candidate)
        self.clock = max(self.clock, until)

    def _can_issue(self, instruction: Instruction) -> bool:
        operation = instruction.opcode
        if not isinstance(operation, GcnOpcode) or operation.unit != Unit.VALU or not operation.sources:
            return False
        if self._ready_at(instruction, operation) > self.clock or is_boundary(instruction):
            return False
        near_arrived = max(self.near_awaited + _SAME_BATCH, self.clock - NEAR_MEMORY_LATENCY)
        for operand in instruction.operands:
            register = operand.register
            if register.is_virtual:
                load = self.loads[register.number]
                has_arrived = -near_arrived <= load <= self.far_awaited + _SAME_BATCH
                if not operand.is_def and (self.written[register.number] == _UNSEEN or not has_arrived):
                    return False
            elif operand.kind == Kind.REGISTER and (operand.is_def or not self.function.target.is_ambient(register)):
                return False
        return True


def _states_after(operation: GcnOpcode) -> int:
    if operation.matrix is not None:
        return operation.matrix.passes + _MATRIX_STATES
    if operation.format == Format.VOP3P or operation.format == Format.VOP2:
        is_packed = "op_sel_hi" in operation.indices  # which looks like a write of half a register
        return _DOT_STATES if operation.has(Fact.DOT_PRODUCT) else int(is_packed)
    return int(operation.has(Fact.TRANSCENDENTAL))


def _growth(instruction: Instruction, bank: int) -> int:
    """The registers that it takes by running early."""
    growth = 0
    for operand in instruction.operands:
        register = operand.register
        if register.is_virtual and register.register_class.bank == bank:
            if operand.flags & Role.DEF:
                growth += register.width if register.use_count else 0
            elif register.use_count == 1:
                growth -= register.width
    return growth


def fill_wait_states(function: Function) -> None:
    filler = _Filler(function)
    for number in reversed(function.graph().search.postorder):
        filler.run(function.blocks[number])
