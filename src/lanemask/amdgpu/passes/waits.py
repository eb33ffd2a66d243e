"""`si-insert-waitcnts`: waits for each load before its register is read or overwritten, and hardly earlier.

    $vgpr0 = GLOBAL_LOAD_DWORD ...          $vgpr0 = GLOBAL_LOAD_DWORD ...
    $vgpr1 = GLOBAL_LOAD_DWORD ...    =>    $vgpr1 = GLOBAL_LOAD_DWORD ...
    ... = V_ADD_U32 $vgpr0, 1               S_WAITCNT vmcnt(1)

A counter counts accesses that are still outstanding, and they finish in order, so to wait for one is to wait until
only the later ones are left. Scalar loads and flat accesses finish in any order: with one of them outstanding, only 0
helps. A callee waits for its caller's loads, and for its own before it returns. Memory is waited for as a register
is, where two units could reach it out of order: LDS that a vector load fills, and what a scalar load reads.

Needs physical registers and the memory model's soft waits, and leaves only real ones; nothing may move afterwards.
A forward data-flow problem over the blocks, in which a loop's blocks are usually visited twice.
"""

from typing import Final

from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.opcodes import Counter, Fact, GcnOpcode, Unit
from lanemask.amdgpu.isa.registers import UNIT_COUNT
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.forward_flow import ForwardFlow, release_terminators
from lanemask.amdgpu.passes.loop_waits import LoopWaits
from lanemask.amdgpu.passes.wait_instructions import Counters
from lanemask.amdgpu.passes.wait_merging import WaitMerger
from lanemask.amdgpu.passes.wait_queues import LDS, LOADS, NO_WAIT, STORES, Outstanding, no_waits
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import reads_changing_memory
from lanemask.mir.model import Block, Function, Instruction, Kind, Role
from lanemask.mir.opcodes import Trait

_END: Final = opcode("S_ENDPGM")
_FILLED_LDS: Final = UNIT_COUNT
_SCALAR_READ_MEMORY: Final = UNIT_COUNT + 1
_CHANGES_COUNTERS: Final = Trait.LOADS | Trait.STORES | Trait.SIDE_EFFECTS | Trait.CALL | Trait.CONVERGENT
_UNLISTED_COUNTERS: Final = {  # of what is no access
    "GLOBAL_INV": Counter.LOAD,
    "GLOBAL_WB": Counter.STORE,
    "GLOBAL_WBINV": Counter.STORE,
    "BUFFER_WBL2": Counter.STORE,
    "S_BARRIER_SIGNAL_ISFIRST_IMM": Counter.SCALAR,
    "S_BARRIER_SIGNAL_ISFIRST_M0": Counter.SCALAR,
}
_NO_WAITS: Final = no_waits()


class _Decisions:
    """What the latest visit of a block found."""

    def __init__(self) -> None:
        self.waits: list[tuple[Instruction | None, list[int]]] = []  # before the instruction, or at the end
        self.soft_waits: list[Instruction] = []


class _Inserter(ForwardFlow):
    def __init__(self, function: Function) -> None:
        self.function = function
        self.counters: Final = Counters(subtarget_of(function))
        self.loops = LoopWaits(function, self.counters)
        self.state: Final = Outstanding(self.counters.limits)
        self.entries = [Outstanding(self.counters.limits) for _ in function.blocks]
        self.decisions = [_Decisions() for _ in function.blocks]
        self.decided = self.decisions[0]
        self.merger = WaitMerger(self.state)
        self.asked = _NO_WAITS  # of the next instruction that makes code

    def run(self) -> None:
        blocks = self.function.blocks
        if not info_of(self.function).is_entry:
            self.counters.insert_entry_wait(blocks[0])
            self._return_from_outside()
            self.entries[0].absorb(self.state)
        self.solve(self.function)
        for block in blocks:
            for before, counts in self.decisions[block.number].waits:
                self.counters.insert_wait(block, before, counts)
            for instruction in self.decisions[block.number].soft_waits:
                instruction.erase()

    def flow_into(self, successor: Block) -> bool:
        return self.entries[successor.number].absorb(self.state)

    def visit(self, block: Block) -> None:
        self.state.clear()
        self.state.absorb(self.entries[block.number])
        self.decided = self.decisions[block.number]
        self.decided.waits.clear()
        self.decided.soft_waits.clear()
        self.merger = WaitMerger(self.state)
        terminator = block.first_terminator()
        instruction = block.first
        while instruction is not None:
            operation = instruction.opcode
            if instruction is terminator and self.loops.needs_flush(block, self.state.queues[LOADS]):
                self._ask(LOADS, 0)
            if not isinstance(operation, GcnOpcode):
                if not operation.traits & Trait.META:
                    self._ask_for_registers(instruction, False)
                    self._wait(instruction)
            elif operation.traits & _CHANGES_COUNTERS:
                self._step(instruction, operation)
            else:
                self._ask_for_registers(instruction, False)
                self._wait(instruction)
            if operation.traits & (Trait.SIDE_EFFECTS | Trait.CALL | Trait.TERMINATOR):
                self.merger.close()
            self.merger.clock += 1
            instruction = instruction.next
        if terminator is None and self.loops.needs_flush(block, self.state.queues[LOADS]):
            self._ask(LOADS, 0)
        self._wait(None)

    def _step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        if operation.has(Fact.WAITS):
            self._pass_wait(instruction, operation)
            return
        if operation.traits & Trait.META:
            return
        kinds = operation.counters or _UNLISTED_COUNTERS.get(operation.base, 0)
        self._ask_for_registers(instruction, kinds == Counter.LOAD and not self.counters.are_split)
        if operation.has(Fact.DROPS_LINES):  # a load that arrived later would put an old line back
            self._ask(LOADS, 0)
        if operation.unit & (Unit.DS | Unit.FLAT):
            self._ask_for(LOADS, _FILLED_LDS, 1)
        if operation.unit & (Unit.VECTOR_MEMORY ^ Unit.SCRATCH) and operation.traits & Trait.STORES:
            self._ask_for(self.counters.scalars, _SCALAR_READ_MEMORY, 1)
        self._wait(instruction)
        if kinds:
            self._issue(instruction, operation, kinds)
        elif operation.traits & Trait.CALL:
            self._return_from_outside()

    def _pass_wait(self, wait: Instruction, operation: GcnOpcode) -> None:
        counts = self.counters.counts_of(wait, operation)
        if operation.name.endswith("_soft"):
            self.decided.soft_waits.append(wait)
            for index, count in enumerate(counts):
                if count < self.counters.limits[index]:
                    self._ask(index, 0)
            if counts[LDS] == 0:
                self._ask_for(LOADS, _FILLED_LDS, 1)
        else:
            for index, count in enumerate(counts):
                self.state.queues[index].wait(count)

    def _ask_for_registers(self, instruction: Instruction, follows_loads: bool) -> None:
        """With `follows_loads`, its results cannot arrive before those of earlier vector loads."""
        operation = instruction.opcode
        if operation.traits & Trait.RETURN and operation is not _END:
            for index in (LOADS, LDS, self.counters.scalars):
                self._ask(index, 0)
        count = len(operation.slots) if operation.traits & Trait.CALL else len(instruction.operands)
        for index, queue in enumerate(self.state.queues):
            if not queue.may_write:
                continue
            for position in range(operation.def_count if follows_loads and index == LOADS else 0, count):
                operand = instruction.operands[position]
                if operand.kind == Kind.REGISTER:
                    self._ask_for(index, operand.register.number, operand.register.register_class.width)

    def _ask_for(self, index: int, first_unit: int, width: int) -> None:
        count = self.state.queues[index].count_for(first_unit, width)
        if count != NO_WAIT:
            self._ask(index, count)

    def _ask(self, index: int, count: int) -> None:
        if self.asked is _NO_WAITS:
            self.asked = no_waits()
        self.asked[index] = min(self.asked[index], count)

    def _wait(self, before: Instruction | None) -> None:
        if self.asked is not _NO_WAITS:
            counts = [self.state.queues[index].wait(count) for index, count in enumerate(self.asked)]
            self.asked = _NO_WAITS
            if counts != _NO_WAITS and not self.merger.absorbs(counts):
                self.decided.waits.append((before, counts))

    def _issue(self, instruction: Instruction, operation: GcnOpcode, kinds: int) -> None:
        queues = self.state.queues
        units: list[int] = []
        for operand in instruction.operands:
            if operand.flags & Role.DEF:
                for unit in range(operand.register.number, operand.register.number + operand.register.width):
                    units.append(unit)
        is_flat = operation.unit == Unit.FLAT
        if kinds & Counter.LOAD:
            queues[LOADS].issue([_FILLED_LDS] if operation.has(Fact.WRITES_LDS) else units, is_flat)
            self.merger.note_access(LOADS)
        if kinds & Counter.STORE:
            queues[self.counters.stores].issue([], is_flat or not operation.counters)
        if kinds & Counter.LDS:
            queues[LDS].issue(units, is_flat)
            self.merger.note_access(LDS)
        if kinds & Counter.SCALAR:
            if reads_changing_memory(instruction):
                units.append(_SCALAR_READ_MEMORY)
            queues[self.counters.scalars].issue(units, True)
            self.merger.note_access(self.counters.scalars)

    def _return_from_outside(self) -> None:
        """Another function leaves only stores outstanding, and those only where they have their own counter."""
        for queue in self.state.queues:
            queue.wait(0)
        if self.counters.stores == STORES:
            self.state.queues[STORES].issue([], True)


def insert_waits(function: Function) -> None:
    release_terminators(function)
    _Inserter(function).run()


INSERT_WAITS: Final = MachinePass("si-insert-waitcnts", insert_waits, needs=Form.ALLOCATED, ends=Form.MOVABLE)
