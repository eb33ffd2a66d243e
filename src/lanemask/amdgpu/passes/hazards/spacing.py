"""Inserts the `s_nop`s that the rules about wait states ask for.

The state is the few latest instructions that could still matter; a block starts with those of all its predecessors.
A call or a return waits for them all, since the other function cannot know them.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Unit, unit_of
from lanemask.amdgpu.isa.registers import VCC
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.forward_flow import ForwardFlow
from lanemask.amdgpu.passes.hazards.issued import Is, Issued, kinds_of
from lanemask.amdgpu.passes.hazards.units import read_units, written_units
from lanemask.amdgpu.passes.hazards.wait_states import Rule
from lanemask.mir.model import Block, Function, Instruction, Role, immediate
from lanemask.mir.opcodes import INLINEASM, Trait

_NOP: Final = opcode("S_NOP")
_END: Final = opcode("S_ENDPGM")
_VCC_BRANCHES: Final = (opcode("S_CBRANCH_VCCZ"), opcode("S_CBRANCH_VCCNZ"))
_LONGEST_NOP: Final = 16
_FARTHEST: Final = 20


def leaves_function(instruction: Instruction) -> bool:
    return instruction.opcode.traits & (Trait.CALL | Trait.RETURN) != 0 and instruction.opcode is not _END


def wait_states_of(instruction: Instruction) -> int:
    operation = instruction.opcode
    if operation is _NOP:
        return (instruction.operands[0].value & _LONGEST_NOP - 1) + 1
    return 0 if operation.traits & Trait.META or operation is INLINEASM else 1


class _Threat:
    """The rules that an instruction of some kinds starts."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        self.reach = max([rule.reach for rule in rules] + [0])
        self.kinds = 0
        for rule in rules:
            self.kinds |= rule.second


class Spacing(ForwardFlow):
    """An instruction's `number` holds its kinds. Rules that nothing in the function could break are left out."""

    def __init__(self, function: Function, rules: list[Rule]) -> None:
        present = 0
        for instruction in function.instructions():
            instruction.number = kinds_of(instruction)
            present |= -1 if leaves_function(instruction) else instruction.number
        self.rules = [rule for rule in rules if rule.second & present]
        self.firsts = 0
        for rule in self.rules:
            self.firsts |= rule.first
        self.threats: dict[int, _Threat] = {}
        self.entries: list[dict[Instruction, int]] = [{} for _ in function.blocks]  # with the wait states since
        self.is_visited = [False] * len(function.blocks)
        self.recent: list[Issued] = []
        self.now = 0

    def visit(self, block: Block) -> None:
        self.recent = []
        for earlier, age in self.entries[block.number].items():
            self.now = -age
            self._remember(Issued(earlier, earlier.number))
        self.now = 0
        instruction = block.first
        while instruction is not None:
            if self.now > _FARTHEST and self.is_visited[block.number]:
                self.recent = []  # the rest is as it was
                return
            if self.recent or instruction.number & self.firsts:
                issued = Issued(instruction, instruction.number)
                if self.recent:
                    self._pad(instruction, self._missing(issued))
                self.now += wait_states_of(instruction)
                if issued.kinds & self.firsts:
                    self._remember(issued)
            else:
                self.now += wait_states_of(instruction)
            instruction = instruction.next
        self.is_visited[block.number] = True

    def flow_into(self, successor: Block) -> bool:
        entry, has_grown = self.entries[successor.number], False
        for earlier in self.recent:
            age = self.now - earlier.time
            if age < entry.get(earlier.instruction, earlier.reach):
                entry[earlier.instruction] = age
                has_grown = True
        return has_grown

    def _remember(self, issued: Issued) -> None:
        threat = self.threats.get(issued.kinds)
        if threat is None:
            threat = self.threats[issued.kinds] = _Threat([rule for rule in self.rules if rule.first & issued.kinds])
        if threat.reach:
            issued.time, issued.reach, issued.threatens = self.now, threat.reach, threat.kinds
            self.recent.append(issued)

    def _missing(self, issued: Issued) -> int:
        missing = kept = 0
        leaves = leaves_function(issued.instruction)
        for earlier in self.recent:
            age = self.now - earlier.time
            if age >= earlier.reach:
                continue
            self.recent[kept] = earlier
            kept += 1
            if leaves:
                missing = max(missing, earlier.reach - age - (1 if earlier.kinds & Is.MFMA else 2))
            elif earlier.threatens & issued.kinds:
                for rule in self.threats[earlier.kinds].rules:
                    if rule.second & issued.kinds and rule.reach - age > missing:
                        missing = max(missing, rule.needs(earlier, issued) - age)
        while len(self.recent) > kept:
            self.recent.pop()
        return missing

    def _pad(self, before: Instruction, count: int) -> None:
        self.now += count
        while count > 0:
            before.block.emit(before, _NOP, [immediate(min(count, _LONGEST_NOP) - 1)])
            count -= _LONGEST_NOP


def break_replayed_clauses(function: Function) -> None:
    """After a page fault, a run of accesses starts again from its first, so none may overwrite another's source."""
    kind = read = written = 0
    for instruction in function.instructions():
        if not wait_states_of(instruction):
            continue
        unit = unit_of(instruction)
        previous, kind = kind, Unit.VECTOR_MEMORY if unit & Unit.VECTOR_MEMORY else unit & Unit.SMEM
        if not kind:
            continue
        reads, writes = read_units(instruction), written_units(instruction)
        if kind != previous:
            read = written = 0
        elif written and (instruction.has(Trait.STORES) or (read | reads) & (written | writes)):
            instruction.block.emit(instruction, _NOP, [immediate(0)])
            read = written = 0
        read |= reads
        written |= writes


def refresh_vccz(function: Function) -> None:
    """Before gfx10, only a write of all of `vcc` updates the flag that a branch on it tests."""
    for block in function.blocks:
        branch = block.first_terminator()
        while branch is not None:
            if branch.opcode in _VCC_BRANCHES and not _follows_whole_write(branch):
                block.emit(block.first_terminator(), opcode("S_MOV_B64"), [VCC.operand(Role.DEF), VCC.use()])
            branch = branch.next


def _follows_whole_write(branch: Instruction) -> bool:
    instruction = branch.previous
    while instruction is not None and not instruction.has(Trait.CALL):
        for operand in instruction.operands:
            if operand.flags & Role.DEF and operand.register.overlaps(VCC):
                return operand.register is VCC
        instruction = instruction.previous
    return False
