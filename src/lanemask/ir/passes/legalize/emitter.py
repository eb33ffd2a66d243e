"""The builder that expansions write with."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.builder import Builder
from lanemask.ir.constants import Constant, Undefined, float_constant, is_constant
from lanemask.ir.model import NO_METADATA, Block, Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.types import Type

_LONG_BLOCK: Final = 2048  # instructions
_SHORT_BLOCK: Final = 128


class Emitter(Builder):
    """Writes the replacement of one instruction, in any types and operations: all that it writes is legalised next.

    A Python int stands for a constant of the other operand's type. Arithmetic on zero is not written.
    """

    def __init__(self, replaced: Instruction) -> None:
        super().__init__(replaced.block, replaced)
        self.replaced = replaced
        self.written: list[Instruction] = []

    def emit(self, opcode: int, type: Type, operands: list[Value], targets: list[Block] | None = None) -> Instruction:
        instruction = super().emit(opcode, type, operands, targets)
        self.written.append(instruction)
        return instruction

    def repeat(self, result: Type, arguments: list[Value]) -> Instruction:
        """The replaced operation again, on other types."""
        replaced = self.replaced
        if replaced.opcode == Op.CALL:
            copy = self.intrinsic(replaced.intrinsic, result, arguments, replaced.flags)
        else:
            copy = replaced.clone(arguments)
            copy.type = result
            self.written.append(self.block.insert(copy, self.before))
        copy.metadata = replaced.metadata if "range" not in replaced.metadata else NO_METADATA
        return copy

    def apply(self, name: str, arguments: list[Value]) -> Value:
        """Call an intrinsic whose result has the type of its first argument."""
        return self.intrinsic(name, arguments[0].type, arguments)

    def add(self, left: Value, right: Value | int) -> Value:
        return self._unless_zero(Op.ADD, left, _like(left, right))

    def subtract(self, left: Value, right: Value | int) -> Value:
        other = _like(left, right)
        return left if is_constant(other, 0) else self.binary(Op.SUB, left, other)

    def subtract_from(self, number: int, right: Value) -> Value:
        return self.binary(Op.SUB, Constant(right.type, number), right)

    def multiply(self, left: Value, right: Value | int) -> Value:
        return self._absorbing_zero(Op.MUL, left, _like(left, right))

    def and_(self, left: Value, right: Value | int) -> Value:
        return self._absorbing_zero(Op.AND, left, _like(left, right))

    def or_(self, left: Value, right: Value | int) -> Value:
        return self._unless_zero(Op.OR, left, _like(left, right))

    def xor(self, left: Value, right: Value | int) -> Value:
        return self._unless_zero(Op.XOR, left, _like(left, right))

    def shift(self, opcode: int, value: Value, amount: Value | int) -> Value:
        other = _like(value, amount)
        return value if is_constant(value, 0) or is_constant(other, 0) else self.binary(opcode, value, other)

    def shl(self, value: Value, amount: Value | int) -> Value:
        return self.shift(Op.SHL, value, amount)

    def lshr(self, value: Value, amount: Value | int) -> Value:
        return self.shift(Op.LSHR, value, amount)

    def ashr(self, value: Value, amount: Value | int) -> Value:
        return self.shift(Op.ASHR, value, amount)

    def sign_mask(self, value: Value) -> Value:
        """All ones if an integer is negative, otherwise zero."""
        return self.ashr(value, value.type.bits - 1)

    def negate_where(self, mask: Value, value: Value) -> Value:
        """`-value` if `mask` is all ones, `value` if it is zero."""
        return self.subtract(self.xor(value, mask), mask)

    def test(self, predicate: int, left: Value, right: Value | int) -> Value:
        return self.compare(predicate, left, _like(left, right))

    def is_negative(self, value: Value) -> Value:
        return self.test(Predicate.SLT, value, 0)

    def choose(self, condition: Value, type: Type, if_true: int, if_false: int) -> Value:
        return self.select(condition, Constant(type, if_true), Constant(type, if_false))

    def resize(self, value: Value, type: Type, is_signed: bool = False) -> Value:
        if isinstance(value, Constant):
            return Constant(type, value.signed if is_signed else value.bits)
        return super().resize(value, type, is_signed)

    def low_half(self, value: Value) -> Value:
        return self.resize(value, types.integer(value.type.bits // 2))

    def high_half(self, value: Value) -> Value:
        half = value.type.bits // 2
        if isinstance(value, Constant):
            return Constant(types.integer(half), value.bits >> half)
        return self.low_half(self.lshr(value, half))

    def join(self, low: Value, high: Value) -> Value:
        """The integer with these halves."""
        pair = Undefined(types.vector(low.type, 2))
        halves = self.insert_element(self.insert_element(pair, low, 0), high, 1)
        return self.cast(Op.BITCAST, halves, types.integer(2 * low.type.bits))

    def bits_of(self, number: Value) -> Value:
        return self.cast(Op.BITCAST, number, types.integer(number.type.bits))

    def fneg(self, number: Value) -> Value:
        return self.emit(Op.FNEG, number.type, [number])

    def fabs(self, number: Value) -> Value:
        return self.apply("llvm.fabs", [number])

    def fadd(self, left: Value, right: Value) -> Value:
        return self.binary(Op.FADD, left, right)

    def fsub(self, left: Value, right: Value) -> Value:
        return self.binary(Op.FSUB, left, right)

    def fmul(self, left: Value, right: Value) -> Value:
        return self.binary(Op.FMUL, left, right)

    def fma(self, left: Value, right: Value, addend: Value) -> Value:
        return self.apply("llvm.fma", [left, right, addend])

    def scale(self, number: Value, factor: float) -> Value:
        return self.fmul(number, float_constant(number.type, factor))

    def ldexp(self, number: Value, exponent: Value) -> Value:
        return self.apply("llvm.ldexp", [number, exponent])

    def test_float(self, predicate: int, number: Value, bound: float) -> Value:
        return self.compare(predicate, number, float_constant(number.type, bound))

    def resize_float(self, number: Value, type: Type) -> Value:
        return self.cast(Op.FPTRUNC if type.bits < number.type.bits else Op.FPEXT, number, type)

    def pair(self, first: Value, second: Value) -> Value:
        """The struct of two values that the replaced intrinsic returns."""
        return self.insert_value(self.insert_value(Undefined(self.replaced.type), first, 0), second, 1)

    def begin_if(self, condition: Value, name: str) -> Block:
        """Continue in a block that runs if `condition` holds, until `end_if`. Returns the block before it."""
        entry = self.block
        body = self._open_block(name)
        Builder(entry).branch(condition, body, self.replaced.block)
        return entry

    def end_if(self) -> None:
        self.jump(self.replaced.block)
        self._resume()

    def merge(self, first: Value, first_block: Block, second: Value, second_block: Block) -> Value:
        phi = self.phi(first.type)
        phi.set_incoming([first, second], [first_block, second_block])
        return phi

    def begin_loop(self, name: str) -> Block:
        """Continue in a block that `end_loop` makes a loop, which runs at least once. Returns the block before it."""
        entry = self.block
        Builder(entry).jump(self._open_block(name))
        return entry

    def loop_variable(self, initial: Value, entry: Block) -> Instruction:
        phi = self.phi(initial.type)
        phi.add_incoming(initial, entry)
        return phi

    def end_loop(self, repeats: Value) -> None:
        self.branch(repeats, self.block, self.replaced.block)
        self._resume()

    def _open_block(self, name: str) -> Block:
        body = self.block.function.add_block(name)
        _cut_if_long(self.block.split_before(self.replaced, f"{name}.end"))
        self.move_to_end(body)
        return body

    def _resume(self) -> None:
        self.block = self.replaced.block
        self.before = self.replaced

    def _unless_zero(self, opcode: int, left: Value, right: Value) -> Value:
        if is_constant(left, 0):
            return right
        return left if is_constant(right, 0) else self.binary(opcode, left, right)

    def _absorbing_zero(self, opcode: int, left: Value, right: Value) -> Value:
        if is_constant(left, 0):
            return left
        return right if is_constant(right, 0) else self.binary(opcode, left, right)


def _cut_if_long(block: Block) -> None:
    """Each expansion with branches moves the rest of its block, so many in one long block would be quadratic."""
    instructions = block.instructions()
    if len(instructions) > _LONG_BLOCK:
        for index in range(len(instructions) - _SHORT_BLOCK, 0, -_SHORT_BLOCK):
            rest = block.split_before(instructions[index])
            Builder(block).jump(rest)


def _like(model: Value, operand: Value | int) -> Value:
    return Constant(model.type, operand) if isinstance(operand, int) else operand
