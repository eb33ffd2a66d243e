"""`amdgpu-insert-delay-alu`: tells the hardware which earlier result an instruction needs, so it runs other waves.

    $vgpr0 = V_ADD_F32 ...                   $vgpr0 = V_ADD_F32 ...
    $vgpr1 = V_MUL_F32 $vgpr0, ...    =>     S_DELAY_ALU VALU_DEP_1
                                             $vgpr1 = V_MUL_F32 $vgpr0, ...

From gfx11 on, a wave that stalls on its own result would hold up the vector unit. The hint changes no result. A second
one within six instructions shares the first's word. One walk: what a backward branch carries is not known.
"""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode, Unit, ValueType
from lanemask.amdgpu.isa.registers import FIRST_VGPR
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.hazards.mask_rule import drains_valu
from lanemask.amdgpu.passes.hazards.spacing import wait_states_of
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Kind, Register, immediate

_DELAY: Final = opcode("S_DELAY_ALU")
_WRITE_LANE: Final = opcode("V_WRITELANE_B32")
_VALU: Final = 0  # the pipes
_TRANSCENDENTAL: Final = 1
_SALU: Final = 2
_TRANSCENDENTAL_BASE: Final = 4  # where a pipe's values start in a hint
_SALU_BASE: Final = 8
_FARTHEST_VALU: Final = 4  # that a hint can name
_FARTHEST_OTHER: Final = 3
_NONE: Final = 99
_SKIP_SHIFT: Final = 4
_SECOND_SHIFT: Final = 7
_LONGEST_SKIP: Final = 5
_MOST_KEPT: Final = 16
_LATENCIES: Final[dict[GcnOpcode, int]] = {}


def _latency(operation: GcnOpcode) -> int:
    """In cycles, as llc reckons."""
    types = [slot.type for slot in operation.gcn_slots]
    if operation.unit == Unit.SALU:
        return 4 if ValueType.F32 in types or ValueType.F16 in types else 2
    if ValueType.F64 in types:
        return 40 if operation.has(Fact.TRANSCENDENTAL) else 38
    if operation.has(Fact.TRANSCENDENTAL):
        return 10
    return 8 if operation.has(Fact.QUARTER_RATE) else 6 if ValueType.I64 in types else 5


class _Result:
    """A register that is being computed. The counts are of what has issued since the start of the block."""

    def __init__(self, register: Register, pipe: int, ready: int, number: int, valus: int) -> None:
        self.register = register
        self.first = register.number
        self.end = register.number + register.register_class.width
        self.units = (1 << self.end - self.first) - 1  # from `first` on: those that nothing has awaited or overwritten
        self.pipe = pipe
        self.ready = ready  # in cycles
        self.number = number  # of earlier instructions in its pipe
        self.valus = valus
        self.distance = _NONE  # from the current instruction

    def forget(self, first: int, end: int) -> bool:
        """Whether it had any of these units."""
        if end <= self.first or self.end <= first:
            return False
        known = self.units
        self.units &= ~((1 << min(end, self.end) - self.first) - (1 << max(first - self.first, 0)))
        return self.units != known


class _Walk:
    def __init__(self, results: list[_Result]) -> None:
        self.results = results
        self.cycle = 0
        self.valus = 0  # issued, and likewise
        self.transcendentals = 0
        self.open_hint: Instruction | None = None  # one with room for a second
        self.skipped = 0  # instructions since that
        self.scalar_result: _Result | None = None  # the vector unit's latest

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        if drains_valu(instruction, operation):
            self.results = []
        elif self.scalar_result is not None and operation.unit != Unit.VALU and _waits_for_sgprs(instruction):
            last = self.scalar_result.valus
            self.results = [result for result in self.results if result.pipe != _VALU or result.number > last]
            self.scalar_result = None
        if operation.unit & (Unit.VALU | Unit.SALU):
            if self.results:
                self._hint(instruction, operation)
            self._issue(instruction, operation)
        self.cycle += wait_states_of(instruction)
        self.skipped += 1

    def leftovers(self) -> list[_Result]:
        """As the next block counts them."""
        self._drop_finished()
        carried = []
        for result in self.results:
            number = result.number - self._issued(result.pipe)
            copy = _Result(result.register, result.pipe, result.ready - self.cycle, number, result.valus - self.valus)
            copy.units = result.units
            carried.append(copy)
        return carried

    def _issued(self, pipe: int) -> int:
        return self.valus if pipe == _VALU else self.transcendentals if pipe == _TRANSCENDENTAL else 0

    def _drop_finished(self) -> None:
        """And measure how far away the others are."""
        results, kept = self.results, 0
        for index, result in enumerate(results):
            pipe = result.pipe
            result.distance = result.ready - self.cycle if pipe == _SALU else self._issued(pipe) - result.number
            is_near = result.distance <= (_FARTHEST_VALU if pipe == _VALU else _FARTHEST_OTHER)
            if is_near and result.units and result.ready > self.cycle:
                if kept != index:
                    results[kept] = result
                kept += 1
        while len(results) > kept:
            results.pop()

    def _hint(self, instruction: Instruction, operation: GcnOpcode) -> None:
        valu = transcendental = valus_since = _NONE
        salu = 0
        self._drop_finished()
        # V_WRITELANE_B32 does not read the lanes that it keeps.
        count = operation.indices["vdst_in"] if operation is _WRITE_LANE else len(operation.slots)
        for index in range(operation.def_count, count):
            operand = instruction.operands[index]
            if operand.kind != Kind.REGISTER:
                continue
            first = operand.register.number
            end = first + operand.register.register_class.width
            for result in self.results:
                if not result.forget(first, end):
                    continue
                if result.pipe == _VALU:
                    valu = min(valu, result.distance)
                elif result.pipe == _SALU:
                    salu = max(salu, result.distance)
                elif result.distance < transcendental:
                    transcendental, valus_since = result.distance, self.valus - result.valus
        hint = 0 if transcendental == _NONE else _TRANSCENDENTAL_BASE + transcendental
        if valu != _NONE and valu <= valus_since:  # else waiting for the transcendental covers it
            hint |= valu << _SECOND_SHIFT if hint else valu
        if salu and not hint >> _SECOND_SHIFT:
            hint |= _SALU_BASE + salu << (_SECOND_SHIFT if hint else 0)
        if hint:
            self._emit(instruction, hint)

    def _emit(self, before: Instruction, hint: int) -> None:
        earlier, is_single = self.open_hint, not hint >> _SECOND_SHIFT
        if is_single and earlier is not None and self.skipped <= _LONGEST_SKIP:
            packed = earlier.operands[0].value | self.skipped << _SKIP_SHIFT | hint << _SECOND_SHIFT
            earlier.set_operand(0, immediate(packed))
            self.open_hint = None
        else:
            emitted = before.block.emit(before, _DELAY, [immediate(hint)])
            self.open_hint, self.skipped = emitted if is_single else None, 0

    def _issue(self, instruction: Instruction, operation: GcnOpcode) -> None:
        pipe = (
            _SALU if operation.unit == Unit.SALU else _TRANSCENDENTAL if operation.has(Fact.TRANSCENDENTAL) else _VALU
        )
        latency = _LATENCIES.get(operation) or _LATENCIES.setdefault(operation, _latency(operation))
        for index in range(operation.def_count):
            register = instruction.operands[index].register
            if register.number < 0:
                continue
            result = _Result(register, pipe, self.cycle + latency, self._issued(pipe), self.valus)
            for older in self.results:
                older.forget(result.first, result.end)
            self.results.append(result)
            if pipe != _SALU and register.number < FIRST_VGPR:
                self.scalar_result = result
        self.valus += pipe == _VALU
        self.transcendentals += pipe == _TRANSCENDENTAL


def _waits_for_sgprs(instruction: Instruction) -> bool:
    """The scalar unit holds back whatever names a register until the vector unit has written its SGPRs."""
    for operand in instruction.operands:
        if operand.register.number >= 0:
            return True
    return False


def insert_delays(function: Function) -> None:
    if not subtarget_of(function).supports(_DELAY):
        return
    leftovers: list[list[_Result]] = []
    for block in function.blocks:
        arriving: list[_Result] = []
        for earlier in block.predecessors:
            if earlier.number < block.number and len(arriving) < _MOST_KEPT:
                arriving += leftovers[earlier.number][: _MOST_KEPT - len(arriving)]
        walk = _Walk(arriving)
        instruction = block.first
        while instruction is not None:
            operation = instruction.opcode
            if isinstance(operation, GcnOpcode) and operation.unit:
                walk.step(instruction, operation)
            instruction = instruction.next
        leftovers.append(walk.leftovers())


INSERT_DELAYS: Final = MachinePass("amdgpu-insert-delay-alu", insert_delays, needs=Form.ALLOCATED, optional=True)
