"""The state of one run of `combine`: the values seen so far, and a builder that simplifies what it builds."""

from __future__ import annotations

from typing import Final

from lanemask.ir import types
from lanemask.ir.analysis.known_bits import KnownBits
from lanemask.ir.constants import Constant, same_value
from lanemask.ir.effects import effects_of, is_invariant_load, is_plain_access
from lanemask.ir.model import NO_METADATA, Block, Function, Instruction, Value
from lanemask.ir.opcodes import Effect, Op, is_commutative, is_computation, is_terminator, may_have_effects
from lanemask.ir.types import Type

_DEPTH_LIMIT: Final = 16
_HASH_MASK: Final = (1 << 29) - 1  # greater factors would leave the fast path of compiled integers
_SCRAMBLER: Final = 0x1E37_79B1
_MULTIPLIER: Final = 8191
# An operand's identity is its number, or lies in one of two ranges above all numbers.
_FIRST_SYMBOL: Final = 1 << 27
_FIRST_LITERAL: Final = 1 << 28
_LITERAL_MODULUS: Final = 268_435_399  # the greatest prime that stays in the range
_UNVISITED: Final = -1


class Combiner:
    """Blocks are entered in preorder of the dominator tree, so a value that no longer dominates never will again.

    A visited instruction's `number` is its identity in hashes. Memory has an epoch, which each write ends.
    """

    def __init__(self, function: Function) -> None:
        self.known = KnownBits(function)
        self.layout = function.module.layout
        self.has_narrow_registers = function.module.target.register_bits < 64
        self._dominators = function.graph().dominators()
        self._current = function.blocks[0].terminator
        self._available: dict[int, Instruction] = {}
        self._epoch_of: dict[Instruction, int] = {}  # of loads and stores
        self._final_epochs = [0] * len(function.blocks)
        self._epoch = 0
        self._symbols: dict[Value, int] = {}
        self._count = len(function.arguments)
        self._depth = 0
        for argument in function.arguments:
            argument.number = argument.index
        for block in function.blocks:
            instruction = block.first
            while instruction is not None:
                instruction.number = _UNVISITED
                instruction = instruction.next

    def simplify(self, instruction: Instruction) -> Value | None:
        """The rules, which the driver supplies."""
        raise NotImplementedError

    def visit_block(self, block: Block) -> None:
        predecessors = block.predecessors
        self._epoch = self._final_epochs[predecessors[0].number] if len(predecessors) == 1 else self._fresh_number()
        instruction = block.first
        while instruction is not None:
            following = instruction.next
            self._current = instruction
            self._settle(instruction)
            instruction = following
        self._final_epochs[block.number] = self._epoch

    def is_available(self, instruction: Instruction) -> bool:
        """Whether it has run on every path to the instruction that is being visited."""
        if instruction.number == _UNVISITED or instruction.is_erased:
            return False
        block = self._current.block
        return instruction.block is block or self._dominators.dominates(instruction.block.number, block.number)

    def find(self, opcode: int, type: Type, operands: list[Value]) -> Instruction | None:
        """An available instruction that computes this."""
        found = self._available.get(self._hash(opcode, type, operands, 0))
        return found if found is not None and self._matches(found, opcode, type, operands, 0) else None

    def emit(self, opcode: int, type: Type, operands: list[Value], flags: int = 0, variant: int = 0) -> Value:
        instruction = Instruction(opcode, type, operands)
        instruction.flags = flags
        instruction.variant = variant
        instruction.position = self._current.position
        if opcode == Op.GEP:
            instruction.subject_type = types.I8
        self._current.block.insert(instruction, self._current)
        return self._settle(instruction)

    def binary(self, opcode: int, left: Value, right: Value, flags: int = 0) -> Value:
        return self.emit(opcode, left.type, [left, right], flags)

    def with_constant(self, opcode: int, left: Value, bits: int, flags: int = 0) -> Value:
        return self.emit(opcode, left.type, [left, Constant(left.type, bits)], flags)

    def compare(self, predicate: int, left: Value, right: Value) -> Value:
        return self.emit(Op.ICMP, types.I1, [left, right], 0, predicate)

    def cast(self, opcode: int, value: Value, type: Type) -> Value:
        return value if value.type is type else self.emit(opcode, type, [value])

    def resize(self, value: Value, type: Type, extension: int = Op.ZEXT) -> Value:
        return self.cast(Op.TRUNC if type.bits < value.type.bits else extension, value, type)

    def _settle(self, instruction: Instruction) -> Value:
        """Replace an instruction by a simpler or an earlier value, or make it available."""
        replacement: Value | None = None
        if self._depth < _DEPTH_LIMIT:
            self._depth += 1
            replacement = self.simplify(instruction)
            self._depth -= 1
        if replacement is None:
            replacement = self._earlier(instruction)
        if replacement is None:
            instruction.number = self._fresh_number()
            return instruction
        operands = instruction.operands
        instruction.replace_with(replacement)
        if self._depth == 0:
            _erase_unused(operands, replacement)
        return replacement

    def _earlier(self, instruction: Instruction) -> Value | None:
        opcode = instruction.opcode
        if is_terminator(opcode) or opcode == Op.PHI or opcode == Op.ALLOCA:
            return None
        effects = effects_of(instruction) if may_have_effects(opcode) else 0
        if effects & (Effect.WRITES | Effect.MAY_NOT_RETURN):
            self._epoch = self._fresh_number()
        if (opcode == Op.LOAD or opcode == Op.STORE) and is_plain_access(instruction):
            return self._loaded(instruction)
        if effects & (Effect.READS | Effect.WRITES | Effect.MAY_NOT_RETURN):
            return None
        type, operands, variant = instruction.type, instruction.operands, instruction.variant
        key = self._hash(opcode, type, operands, variant + (instruction.indices[-1] if instruction.indices else 0))
        found = self._available.get(key)
        if (
            found is None
            or not self._matches(found, opcode, type, operands, variant)
            or (found.indices is not instruction.indices and found.indices != instruction.indices)
            or (effects & Effect.CONVERGENT and found.block is not instruction.block)
            or not _promises_no_more(found, instruction)
        ):
            self._available[key] = instruction
            return None
        found.flags &= instruction.flags
        return found

    def _loaded(self, access: Instruction) -> Value | None:
        """For a load, what was last read or written at its address."""
        pointer, type = access.pointer, access.access_type
        key = self._hash(Op.LOAD, type, [pointer], 0)
        found = self._available.get(key)
        if (
            access.opcode == Op.LOAD
            and found is not None
            and found in self._epoch_of
            and self.is_available(found)
            and found.pointer is pointer
            and found.access_type is type
            and (self._epoch_of[found] == self._epoch or is_invariant_load(access))
        ):
            if found.opcode == Op.STORE:
                return found.operands[0]
            if _promises_no_more(found, access):
                return found
        self._available[key] = access
        self._epoch_of[access] = self._epoch
        return None

    def _matches(self, found: Instruction, opcode: int, type: Type, operands: list[Value], variant: int) -> bool:
        if found.opcode != opcode or found.type is not type or found.variant != variant:
            return False
        if len(found.operands) != len(operands) or not self.is_available(found):
            return False
        for index in range(len(operands)):
            if not same_value(found.operands[index], operands[index]):
                return is_commutative(opcode) and found.operands[0] is operands[1] and found.operands[1] is operands[0]
        return True

    def _hash(self, opcode: int, type: Type, operands: list[Value], variant: int) -> int:
        """It has 58 bits, since a collision costs a missed reuse."""
        low = high = 0
        is_ordered = not is_commutative(opcode)
        for operand in operands:
            if operand.number >= 0:
                identity = operand.number
            elif isinstance(operand, Constant):
                identity = operand.bits % _LITERAL_MODULUS + _FIRST_LITERAL
            else:
                identity = self._symbols.setdefault(operand, len(self._symbols) + _FIRST_SYMBOL)
            if is_ordered:
                low, high = low * _MULTIPLIER & _HASH_MASK, high * _MULTIPLIER + low & _HASH_MASK
            low = low + identity & _HASH_MASK
            high = high + (identity * _SCRAMBLER >> 17 ^ identity * identity) & _HASH_MASK
        shape = (opcode * 131 + type.bits + type.count + type.address_space) * 67 + variant
        return (high ^ shape) << 29 | low ^ high

    def _fresh_number(self) -> int:
        self._count += 1
        return self._count


def _promises_no_more(earlier: Instruction, later: Instruction) -> bool:
    """Whether the earlier result is poison only if the later one is, flags apart."""
    if earlier.call.result is not later.call.result and earlier.call.result.keywords != later.call.result.keywords:
        return False
    if earlier.metadata is NO_METADATA:
        return True
    for kind in ("range", "nonnull", "align", "fpmath"):
        if kind in earlier.metadata and earlier.metadata[kind] is not later.metadata.get(kind):
            return False
    return True


def _erase_unused(operands: list[Value], kept: Value) -> None:
    """Rules ask whether a value has one use, so what has just died must not linger."""
    work = operands
    while work:
        value = work.pop()
        if (
            value.use_count == 0
            and isinstance(value, Instruction)
            and value is not kept
            and not value.is_erased
            and is_computation(value.opcode)
        ):
            work.extend(value.operands)
            value.erase()


def operand_if(value: Value, opcode: int) -> Value | None:
    """The first operand of an instruction with this opcode."""
    return value.operands[0] if isinstance(value, Instruction) and value.opcode == opcode else None


def constant_operand(value: Value, opcode: int) -> int:
    """The bits of the literal that is the second operand of an instruction with this opcode; else -1."""
    if isinstance(value, Instruction) and value.opcode == opcode:
        operand = value.operands[1]
        if isinstance(operand, Constant):
            return operand.bits
    return -1
