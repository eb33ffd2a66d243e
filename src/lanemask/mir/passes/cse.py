"""`machine-cse`: reuses the results of an identical instruction that dominates this one.

    %2 = ADD32rr %0, %1          %2 = ADD32rr %0, %1
    %3 = ADD32rr %0, %1    =>
    %4 = MULT32rr %2, %3         %4 = MULT32rr %2, %2

Needs SSA. A dominator runs with at least the lanes of the blocks below it, so reading `exec` as a mask is no obstacle,
except before a block has restored its lanes and across the exit of a loop that lanes leave at different times.
Convergent instructions are reused only in their own block, and cheap ones only nearby, to keep live ranges short.

One walk of the dominator tree in preorder with a hash table. An entry that does not dominate the instruction at hand
will dominate no later one, so it is simply overwritten and the table needs no scopes. Linear.
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import Mobility, reads_changing_memory
from lanemask.mir.model import Block, Function, Instruction, Kind, Role
from lanemask.mir.opcodes import COPY, Opcode, Trait

# Multiply-with-carry, since compiled code multiplies quickly only below 2**30.
_HASH_BITS: Final = 30
_HASH_MASK: Final = (1 << _HASH_BITS) - 1
_HASH_FACTOR: Final = 1_000_000_007
_WORD_LIMIT: Final = 1 << 32
_WIDE_MODULUS: Final = (1 << 40) - 1


def eliminate_common_subexpressions(function: Function) -> None:
    eliminator = _Eliminator(function)
    for number in eliminator.dominators.preorder:
        eliminator.visit(function.blocks[number])


class _Eliminator:
    def __init__(self, function: Function) -> None:
        self.dominators = function.graph().dominators()
        self.mobility = Mobility(function)
        self.available: dict[int, Instruction] = {}
        self.opcode_numbers: dict[Opcode, int] = {}  # numbered as met, so that hashes are the same in every run
        self.text_numbers: dict[str, int] = {}

    def visit(self, block: Block) -> None:
        first_entered: Instruction | None = None
        following = block.first
        while following is not None:
            instruction, following = following, following.next
            if self._is_candidate(instruction):
                key = self._hash(instruction)
                earlier = self.available.setdefault(key, instruction)
                if earlier is not instruction:
                    if self._can_reuse(earlier, instruction):
                        self._replace(instruction, earlier)
                        continue
                    self.available[key] = instruction
                first_entered = first_entered or instruction
            elif first_entered is not None and self.mobility.restores_lanes(instruction):
                self._forget(first_entered, instruction)
                first_entered = None

    def _forget(self, first: Instruction, end: Instruction) -> None:
        instruction: Instruction | None = first
        while instruction is not None and instruction is not end:
            if self._is_candidate(instruction):
                self.available.pop(self._hash(instruction), instruction)
            instruction = instruction.next

    def _is_candidate(self, instruction: Instruction) -> bool:
        return (
            not instruction.has(Trait.META | Trait.NOT_DUPLICABLE)
            and self.mobility.is_computation(instruction)
            and not reads_changing_memory(instruction)
        )

    def _hash(self, instruction: Instruction) -> int:
        key = self.opcode_numbers.get(instruction.opcode, 0)
        if not key:
            key = self.opcode_numbers[instruction.opcode] = len(self.opcode_numbers) + 1
        for operand in instruction.operands:
            if operand.flags & Role.DEF:
                continue
            if operand.kind == Kind.REGISTER:
                part = (operand.register.number << 9) + operand.sub * 7919 + 257
            else:
                part = operand.value + operand.sub
                if not -_WORD_LIMIT < part < _WORD_LIMIT:
                    part %= _WIDE_MODULUS
                if operand.kind != Kind.IMMEDIATE and operand.text:
                    part += self.text_numbers.setdefault(operand.text, len(self.text_numbers)) << 20
            key = (key & _HASH_MASK) * _HASH_FACTOR + (key >> _HASH_BITS) + part
        return key

    def _can_reuse(self, earlier: Instruction, instruction: Instruction) -> bool:
        if not _compute_the_same(earlier, instruction) or not self.mobility.leaves_no_flags(instruction):
            return False
        source, block = earlier.block, instruction.block
        if source is block:
            return True
        if instruction.has(Trait.CONVERGENT) or not self.dominators.dominates(source.number, block.number):
            return False
        is_cheap = instruction.has(Trait.MOVES_IMMEDIATE) or instruction.opcode is COPY
        if is_cheap and block not in source.successors:
            return False
        return not self.mobility.leaves_divergent_cycle(source, block)

    def _replace(self, instruction: Instruction, earlier: Instruction) -> None:
        earlier.flags &= instruction.flags
        for index, operand in enumerate(instruction.operands):
            if operand.flags & Role.DEF and operand.register.is_virtual:
                kept = earlier.operands[index]
                if kept.flags & Role.DEAD:
                    earlier.set_operand(index, kept.register.operand(kept.flags & ~Role.DEAD))
                kept.register.clear_kill_flags()
                operand.register.replace_uses(kept.register)
        instruction.erase()


def _compute_the_same(first: Instruction, second: Instruction) -> bool:
    if first.opcode is not second.opcode or len(first.operands) != len(second.operands):
        return False
    for index, operand in enumerate(first.operands):
        other = second.operands[index]
        if operand.flags & Role.DEF and operand.register.is_virtual:
            if operand.register.register_class is not other.register.register_class:
                return False
        elif not operand.same_as(other) or (operand.flags ^ other.flags) & Role.UNDEF:
            return False
    return True


MACHINE_CSE: Final = MachinePass("machine-cse", eliminate_common_subexpressions, needs=Form.SSA, optional=True)
