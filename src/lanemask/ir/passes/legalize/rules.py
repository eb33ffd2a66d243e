"""What a target tells the legaliser."""

from lanemask.ir import types
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import OPCODE_NAMES, Op
from lanemask.ir.passes.legalize.emitter import Emitter


def operation_name(instruction: Instruction) -> str:
    """Such as "fdiv", or "llvm.fabs" for a call of an intrinsic."""
    return instruction.intrinsic or OPCODE_NAMES[instruction.opcode]


def arguments_of(instruction: Instruction) -> list[Value]:
    """The operands, without a call's callee."""
    return instruction.operands[:-1] if instruction.opcode == Op.CALL else instruction.operands


class Rules:
    """Each target has a subclass.

    Every target takes add, sub, mul, and, or, xor, the shifts, icmp, select, phi, freeze, trunc, zext, sext and bitcast
    on legal scalars, and is not asked about them. Expansions end in those, in ctlz, ctpop and bitreverse of i32, in the
    conversions between i32, float and double, and in the basic arithmetic, fma and trunc of float and double.
    """

    def keeps(self, instruction: Instruction) -> bool:
        """Whether the selector takes a division, a float operation or conversion, or a generic intrinsic.

        Its operands are legal scalars. An integer division by a constant never comes here.
        """
        raise NotImplementedError

    def piece_length(self, instruction: Instruction) -> int:
        """How many elements of an elementwise vector operation, phi or select the selector takes at once.

        Vectors are cut into pieces of this length, which stay as they are, and scalars for what is left over. A select
        is asked about only if its condition is a scalar.
        """
        return 1

    def keeps_index(self, instruction: Instruction) -> bool:
        """Whether the selector takes an extractelement or an insertelement whose index is not constant."""
        return False

    def expand(self, emit: Emitter, instruction: Instruction) -> Value | None:
        """The target's own replacement for an operation that it does not keep, or None for the generic one.

        Calls of the target's intrinsics come here too, with any types, and stay if the answer is None.
        """
        return None

    def multiply_high(self, emit: Emitter, left: Value, right: Value) -> Value:
        """The upper 64 bits of the unsigned product of two i64."""
        mask = 0xFFFFFFFF
        left_low, left_high = _half_words(emit, left)
        right_low, right_high = _half_words(emit, right)
        first = emit.add(emit.multiply(left_high, right_low), emit.lshr(emit.multiply(left_low, right_low), 32))
        second = emit.add(emit.multiply(left_low, right_high), emit.and_(first, mask))
        return emit.add(emit.add(emit.multiply(left_high, right_high), emit.lshr(first, 32)), emit.lshr(second, 32))

    def keeps_atomic(self, instruction: Instruction) -> bool:
        """Whether the selector takes an atomicrmw or a cmpxchg. It must take cmpxchg of i32 and of i64."""
        raise NotImplementedError

    def has_wide_swap(self) -> bool:
        """Whether it takes cmpxchg of i128 too."""
        return False

    def private_test(self, emit: Emitter, atomic: Instruction) -> Value | None:
        """Whether a flat atomic's address is private, for one that would not work there; None for any other."""
        return None


def _half_words(emit: Emitter, value: Value) -> tuple[Value, Value]:
    return emit.resize(emit.low_half(value), types.I64), emit.resize(emit.high_half(value), types.I64)
