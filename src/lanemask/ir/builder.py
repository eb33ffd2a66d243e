"""Writes new instructions at one place in a function. It folds nothing."""

from lanemask.core.errors import NO_POSITION
from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.intrinsics import declare_intrinsic
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.types import Type


class Builder:
    """Inserts before `before`, whose source position and debug location the new code inherits, or at the end."""

    def __init__(self, block: Block, before: Instruction | None = None) -> None:
        self.block = block
        self.before = before
        self.position = NO_POSITION if before is None else before.position

    def move_to_end(self, block: Block) -> None:
        self.block = block
        self.before = None

    def emit(self, opcode: int, type: Type, operands: list[Value], targets: list[Block] | None = None) -> Instruction:
        instruction = Instruction(opcode, type, operands, targets)
        instruction.position = self.position
        return self.block.insert(instruction, self.before)

    def binary(self, opcode: int, left: Value, right: Value, flags: int = 0) -> Instruction:
        instruction = self.emit(opcode, left.type, [left, right])
        instruction.flags = flags
        return instruction

    def with_constant(self, opcode: int, left: Value, bits: int) -> Instruction:
        return self.binary(opcode, left, Constant(left.type, bits))

    def cast(self, opcode: int, value: Value, type: Type) -> Value:
        return value if value.type is type else self.emit(opcode, type, [value])

    def resize(self, value: Value, type: Type, is_signed: bool = False) -> Value:
        """Truncate or extend an integer."""
        widen = Op.SEXT if is_signed else Op.ZEXT
        return self.cast(Op.TRUNC if type.scalar.bits < value.type.scalar.bits else widen, value, type)

    def compare(self, predicate: int, left: Value, right: Value) -> Instruction:
        opcode = Op.FCMP if left.type.scalar.is_float else Op.ICMP
        instruction = self.emit(opcode, left.type.with_scalar(types.I1), [left, right])
        instruction.variant = predicate
        return instruction

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Instruction:
        return self.emit(Op.SELECT, if_true.type, [condition, if_true, if_false])

    def offset(self, pointer: Value, byte_offset: Value, flags: int = 0) -> Instruction:
        instruction = self.emit(Op.GEP, pointer.type, [pointer, byte_offset])
        instruction.subject_type = types.I8
        instruction.flags = flags
        return instruction

    def alloca(self, type: Type, align: int, address_space: int) -> Instruction:
        instruction = self.emit(Op.ALLOCA, types.pointer(address_space), [Constant(types.I32, 1)])
        instruction.subject_type = type
        instruction.align = align
        return instruction

    def load(self, type: Type, pointer: Value, align: int) -> Instruction:
        instruction = self.emit(Op.LOAD, type, [pointer])
        instruction.align = align
        return instruction

    def store(self, value: Value, pointer: Value, align: int) -> Instruction:
        instruction = self.emit(Op.STORE, types.VOID, [value, pointer])
        instruction.align = align
        return instruction

    def extract_element(self, vector: Value, index: int) -> Instruction:
        return self.emit(Op.EXTRACTELEMENT, vector.type.element, [vector, Constant(types.I64, index)])

    def insert_element(self, vector: Value, element: Value, index: int) -> Instruction:
        return self.emit(Op.INSERTELEMENT, vector.type, [vector, element, Constant(types.I64, index)])

    def extract_value(self, aggregate: Value, index: int) -> Instruction:
        instruction = self.emit(Op.EXTRACTVALUE, aggregate.type.member(index), [aggregate])
        instruction.indices = [index]
        return instruction

    def insert_value(self, aggregate: Value, member: Value, index: int) -> Instruction:
        instruction = self.emit(Op.INSERTVALUE, aggregate.type, [aggregate, member])
        instruction.indices = [index]
        return instruction

    def call(self, callee: Function, arguments: list[Value], flags: int = 0) -> Instruction:
        instruction = self.emit(Op.CALL, callee.value_type.result, [*arguments, callee])
        instruction.subject_type = callee.value_type
        instruction.flags = flags
        return instruction

    def intrinsic(self, name: str, result: Type, arguments: list[Value], flags: int = 0) -> Instruction:
        """Call an intrinsic by its name without type suffixes, such as "llvm.fabs", declaring it if need be."""
        signature = types.function(result, [argument.type for argument in arguments])
        return self.call(declare_intrinsic(self.block.function.module, name, signature), arguments, flags)

    def phi(self, type: Type) -> Instruction:
        return self.emit(Op.PHI, type, [], [])

    def jump(self, target: Block) -> Instruction:
        return self.emit(Op.BR, types.VOID, [], [target])

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> Instruction:
        return self.emit(Op.BR, types.VOID, [condition], [if_true, if_false])


def before(instruction: Instruction) -> Builder:
    return Builder(instruction.block, instruction)


def after(instruction: Instruction) -> Builder:
    """For a phi, after all the phis of its block."""
    block = instruction.block
    return Builder(block, block.first_non_phi() if instruction.opcode == Op.PHI else instruction.next)


def at_start(block: Block) -> Builder:
    return Builder(block, block.first)
