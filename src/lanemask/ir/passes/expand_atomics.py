"""`atomic-expand`: rewrites the atomics that a target lacks.

Needs nothing. Leaves only the atomicrmw and cmpxchg that the target's rules keep. Private memory belongs to one thread,
so an atomic there is a plain load and store. An atomic narrower than 32 bits works on the aligned word around it. An
operation that has no instruction is a compare-and-swap loop. One walk.

    %old = atomicrmw nand ptr %p, i32 %v   =>   loop:
                                                  %old = phi [load %p, %entry], [%seen, %loop]
                                                  {%seen, %done} = cmpxchg ptr %p, %old, ~(%old & %v)
                                                  br %done, label %end, label %loop
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import offset_type
from lanemask.ir.constants import Constant
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import RMW_NAMES, Flag, Op, Ordering, Predicate, Rmw, acquires, is_access
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import Rules
from lanemask.ir.target import Space
from lanemask.ir.types import Type

_OPCODES: Final = {
    Rmw.ADD: Op.ADD,
    Rmw.SUB: Op.SUB,
    Rmw.AND: Op.AND,
    Rmw.OR: Op.OR,
    Rmw.XOR: Op.XOR,
    Rmw.FADD: Op.FADD,
    Rmw.FSUB: Op.FSUB,
}
_INTRINSICS: Final = {
    Rmw.MAX: "llvm.smax",
    Rmw.MIN: "llvm.smin",
    Rmw.UMAX: "llvm.umax",
    Rmw.UMIN: "llvm.umin",
    Rmw.FMAX: "llvm.maxnum",
    Rmw.FMIN: "llvm.minnum",
    Rmw.FMAXIMUM: "llvm.maximum",
    Rmw.FMINIMUM: "llvm.minimum",
    Rmw.USUB_SAT: "llvm.usub.sat",
}


def expand_atomics(function: Function, rules: Rules) -> None:
    work = []
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            if is_access(instruction.opcode) and instruction.ordering != Ordering.NONE:
                work.append(instruction)
            instruction = instruction.next
    work = [_guard(atomic, rules) if atomic.opcode in (Op.ATOMICRMW, Op.CMPXCHG) else atomic for atomic in work]
    while work:
        atomic = work.pop()
        is_private = atomic.pointer.type.address_space == Space.PRIVATE
        if atomic.opcode == Op.LOAD or atomic.opcode == Op.STORE:
            if is_private:
                atomic.ordering, atomic.scope = Ordering.NONE, ""
        elif is_private or not rules.keeps_atomic(atomic):
            emit = Emitter(atomic)
            atomic.replace_with(_make_plain(emit, atomic) if is_private else _expand(emit, atomic, rules))
            work += [new for new in emit.written if new.opcode == Op.ATOMICRMW]


def _guard(atomic: Instruction, rules: Rules) -> Instruction:
    """Where the rules ask for it, send private addresses round the atomic. Returns the atomic that is left."""
    emit = Emitter(atomic)
    is_private = rules.private_test(emit, atomic)
    if is_private is None:
        return atomic
    entry = emit.begin_if(is_private, "atomic.private")
    plain, private = _make_plain(emit, atomic), emit.block
    emit.end_if()
    emit.move_to_end(entry.function.add_block("atomic.shared"))
    entry.terminator.set_target(1, emit.block)
    shared = emit.repeat(atomic.type, atomic.operands.copy())
    emit.end_if()
    atomic.replace_with(emit.merge(plain, private, shared, shared.block))
    return shared


def _updated(emit: Emitter, operation: int, old: Value, operand: Value) -> Value:
    """What an atomicrmw leaves in memory."""
    if operation in _OPCODES:
        return emit.binary(_OPCODES[operation], old, operand)
    if operation in _INTRINSICS:
        return emit.apply(_INTRINSICS[operation], [old, operand])
    if operation == Rmw.NAND:
        return emit.xor(emit.and_(old, operand), -1)
    if operation == Rmw.UINC_WRAP:
        return emit.select(emit.compare(Predicate.UGE, old, operand), Constant(old.type, 0), emit.add(old, 1))
    if operation == Rmw.UDEC_WRAP:
        lowered = emit.subtract(old, 1)
        return emit.select(emit.compare(Predicate.UGE, lowered, operand), operand, lowered)
    if operation == Rmw.USUB_COND:
        return emit.select(emit.compare(Predicate.UGE, old, operand), emit.subtract(old, operand), old)
    return operand


def _make_plain(emit: Emitter, atomic: Instruction) -> Value:
    operand = atomic.operands[1]
    old = emit.load(operand.type, atomic.pointer, atomic.align)
    result: Value = old
    if atomic.opcode == Op.CMPXCHG:
        matches = emit.compare(Predicate.EQ, old, operand)
        new: Value = emit.select(matches, atomic.operands[2], old)
        result = emit.pair(old, matches)
    else:
        new = _updated(emit, atomic.variant, old, operand)
    old.flags = emit.store(new, atomic.pointer, atomic.align).flags = atomic.flags & Flag.VOLATILE
    return result


def _expand(emit: Emitter, atomic: Instruction, rules: Rules) -> Value:
    operand = atomic.operands[1]
    size = atomic.block.function.module.layout.store_size(operand.type)
    if not (size in (1, 2, 4, 8) or (size == 16 and rules.has_wide_swap())) or atomic.align < size:
        name = "cmpxchg" if atomic.opcode == Op.CMPXCHG else f"atomicrmw {RMW_NAMES[atomic.variant]}"
        raise atomic.error(f"{name} of {operand.type} with alignment {atomic.align} is not supported")
    cell = _Cell(emit, atomic, size)
    if atomic.opcode == Op.CMPXCHG:
        return _compare_and_swap(emit, cell, atomic)
    operation = atomic.variant
    if size < 4 and operation in (Rmw.AND, Rmw.OR, Rmw.XOR):
        placed = cell.place(operand)
        return cell.read(cell.modify(operation, emit.or_(placed, cell.others) if operation == Rmw.AND else placed))
    if 4 <= size <= 8 and operation == Rmw.SUB:
        return cell.modify(Rmw.ADD, emit.subtract_from(0, operand))
    if 4 <= size <= 8 and operation == Rmw.XCHG and not operand.type.is_integer:
        return cell.read(cell.modify(operation, cell.place(operand)))
    first = cell.load()
    word = emit.loop_variable(first, emit.begin_loop("atomic"))
    old = cell.read(word)
    seen, succeeded = cell.swap(word, cell.write(word, _updated(emit, operation, old, operand)))
    word.add_incoming(seen, emit.block)
    emit.end_loop(emit.xor(succeeded, 1))
    return cell.read(seen)


def _compare_and_swap(emit: Emitter, cell: "_Cell", atomic: Instruction) -> Value:
    """A narrow one tries again for as long as it fails only because the rest of the word changed."""
    expected, new = cell.place(atomic.operands[1]), cell.place(atomic.operands[2])
    if cell.size >= 4:
        seen, succeeded = cell.swap(expected, new)
        return emit.pair(cell.read(seen), succeeded)
    first = emit.and_(cell.load(), cell.others)
    rest = emit.loop_variable(first, emit.begin_loop("atomic"))
    seen, succeeded = cell.swap(emit.or_(rest, expected), emit.or_(rest, new))
    rest_seen = emit.and_(seen, cell.others)
    rest.add_incoming(rest_seen, emit.block)
    emit.end_loop(emit.compare(Predicate.NE, rest_seen, rest))
    return emit.pair(cell.read(seen), succeeded)


class _Cell:
    """The aligned i32, i64 or i128 that holds the value of an atomic."""

    def __init__(self, emit: Emitter, atomic: Instruction, size: int) -> None:
        self.emit = emit
        self.atomic = atomic
        self.size = size
        self.value_type = atomic.operands[1].type
        self.type = types.integer(max(8 * size, 32))
        self.pointer = atomic.pointer
        self.shift: Value = Constant(self.type, 0)
        self.others: Value = Constant(self.type, -1 << 8 * size)  # the mask of the rest of the word
        if atomic.align < 4:
            index_type = offset_type(atomic.block.function.module.layout, self.pointer.type)
            within = emit.and_(emit.cast(Op.PTRTOINT, self.pointer, index_type), 3)
            self.pointer = emit.offset(self.pointer, emit.subtract_from(0, within))
            self.shift = emit.shl(emit.resize(within, self.type), 3)
            self.others = emit.xor(emit.shl(Constant(self.type, (1 << 8 * size) - 1), self.shift), -1)

    def place(self, value: Value) -> Value:
        """`value` at its place in a word of zeros."""
        emit = self.emit
        bits = emit.cast(Op.PTRTOINT if value.type.is_pointer else Op.BITCAST, value, types.integer(8 * self.size))
        return emit.shl(emit.resize(bits, self.type), self.shift)

    def read(self, word: Value) -> Value:
        bits = self.emit.resize(self.emit.lshr(word, self.shift), types.integer(8 * self.size))
        return self.emit.cast(Op.INTTOPTR if self.value_type.is_pointer else Op.BITCAST, bits, self.value_type)

    def write(self, word: Value, value: Value) -> Value:
        return self.emit.or_(self.emit.and_(word, self.others), self.place(value))

    def load(self) -> Value:
        """A first guess. It is atomic only so that a race gives some value, and not poison."""
        if self.size > 8:  # no atomic load is as wide, and the first swap will tell
            return Constant(self.type, 0)
        load = self.emit.load(self.type, self.pointer, self.type.bits // 8)
        load.ordering, load.scope = Ordering.MONOTONIC, "singlethread"
        return load

    def modify(self, operation: int, operand: Value) -> Value:
        return self._like_the_original(Op.ATOMICRMW, self.type, [self.pointer, operand], operation)

    def swap(self, expected: Value, new: Value) -> tuple[Value, Value]:
        """The word that was there, and whether it was replaced."""
        atomic = self.atomic
        on_failure = atomic.variant if atomic.opcode == Op.CMPXCHG else _ordering_on_failure(atomic.ordering)
        pair = types.struct([self.type, types.I1])
        swap = self._like_the_original(Op.CMPXCHG, pair, [self.pointer, expected, new], on_failure)
        return self.emit.extract_value(swap, 0), self.emit.extract_value(swap, 1)

    def _like_the_original(self, opcode: int, type: Type, operands: list[Value], variant: int) -> Instruction:
        new = self.emit.emit(opcode, type, operands)
        new.variant = variant
        new.align = self.type.bits // 8
        new.flags = self.atomic.flags & Flag.VOLATILE
        new.ordering = self.atomic.ordering
        new.scope = self.atomic.scope
        new.metadata = self.atomic.metadata
        return new


def _ordering_on_failure(ordering: int) -> int:
    if ordering == Ordering.SEQ_CST:
        return ordering
    return Ordering.ACQUIRE if acquires(ordering) else Ordering.MONOTONIC
