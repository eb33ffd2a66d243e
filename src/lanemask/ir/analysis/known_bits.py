"""Which bits of an integer or a pointer are the same in every execution.

Facts are computed on demand, to a limited depth, and kept. They never rest on `nsw` and its kin, so they stay true
when a pass drops such flags.
"""

from typing import Final

from lanemask.ir.analysis.ranges import declared_maximum
from lanemask.ir.analysis.trip_counts import counter_maximum
from lanemask.ir.constants import Constant, sign_extend
from lanemask.ir.model import Argument, Function, Instruction, Value, Variable
from lanemask.ir.opcodes import Op, is_integer_binary, is_resize, is_shift

_DEPTH_LIMIT: Final = 14
_PHI_LIMIT: Final = 8
_CHOICES: Final = ("llvm.umin", "llvm.umax", "llvm.smin", "llvm.smax")
_COUNTS: Final = ("llvm.ctpop", "llvm.ctlz", "llvm.cttz")


class Bits:
    """Masks of the bits that are 0 and of those that are 1, and how many leading bits equal the sign."""

    def __init__(self, zeros: int, ones: int, sign_bits: int = 1) -> None:
        self.zeros = zeros
        self.ones = ones
        self.sign_bits = sign_bits

    @property
    def trailing_zeros(self) -> int:
        return (self.zeros ^ self.zeros + 1).bit_length() - 1


_UNKNOWN: Final = Bits(0, 0)
_NEUTRAL: Final = Bits(-1, -1, 1 << 16)  # of `_either`


class KnownBits:
    """Nothing is known of a float, a vector or an aggregate."""

    def __init__(self, function: Function) -> None:
        self._layout = function.module.layout
        self._known: dict[Value, Bits] = {}

    def zeros(self, value: Value) -> int:
        return self._bits(value, _DEPTH_LIMIT).zeros

    def ones(self, value: Value) -> int:
        return self._bits(value, _DEPTH_LIMIT).ones

    def sign_bits(self, value: Value) -> int:
        """At least 1."""
        return self._bits(value, _DEPTH_LIMIT).sign_bits

    def maximum(self, value: Value) -> int:
        """An upper bound of the unsigned value, and the mask of the bits that may be 1."""
        return self.zeros(value) ^ (1 << self._layout.bits(value.type)) - 1

    def is_non_negative(self, value: Value) -> bool:
        return self.zeros(value) >> self._layout.bits(value.type) - 1 != 0

    def alignment(self, value: Value) -> int:
        """The greatest power of two that is known to divide it."""
        return 1 << self._bits(value, _DEPTH_LIMIT).trailing_zeros

    def _bits(self, value: Value, depth: int) -> Bits:
        bits = self._known.get(value)
        if bits is not None:
            return bits
        type = value.type
        if not (type.is_integer or type.is_pointer) or (depth == 0 and isinstance(value, Instruction)):
            return _UNKNOWN
        width = self._layout.bits(type)
        mask = (1 << width) - 1
        if isinstance(value, Instruction):
            self._known[value] = _UNKNOWN  # what a cycle through a phi finds
            bits = self._of_instruction(value, width, depth - 1)
        elif isinstance(value, Constant):
            bits = Bits(~value.bits, value.bits)
        elif isinstance(value, Argument):
            is_copy = value.attributes.has("byval")
            bits = _aligned(0 if is_copy else value.attributes.number("align")) if type.is_pointer else _declared(value)
        else:
            bits = _aligned(value.align) if isinstance(value, Variable) else _UNKNOWN
        if bits is not _UNKNOWN:
            bits.zeros &= mask
            bits.ones &= mask
            known_top = bits.zeros if bits.zeros > bits.ones else bits.ones
            bits.sign_bits = max(max(1, min(bits.sign_bits, width)), width - (known_top ^ mask).bit_length())
        self._known[value] = bits
        return bits

    def _of_instruction(self, instruction: Instruction, width: int, depth: int) -> Bits:
        opcode = instruction.opcode
        operands = instruction.operands
        if is_integer_binary(opcode):
            left, right = self._bits(operands[0], depth), self._bits(operands[1], depth)
            if is_shift(opcode):
                return _of_shift(opcode, left, right, width)
            return _of_binary(opcode, left, right, width)
        if is_resize(opcode) or opcode == Op.PTRTOINT or opcode == Op.INTTOPTR:
            source = operands[0]
            return _resized(self._bits(source, depth), self._layout.bits(source.type), width, opcode == Op.SEXT)
        if opcode == Op.SELECT:
            return _either(self._bits(operands[1], depth), self._bits(operands[2], depth))
        if opcode == Op.PHI:
            return self._of_phi(instruction, depth)
        if opcode == Op.GEP:
            if len(operands) != 2 or self._layout.size(instruction.subject_type) != 1:
                return _UNKNOWN
            base, offset = self._bits(operands[0], depth), self._bits(operands[1], depth)
            return _aligned(1 << min(base.trailing_zeros, offset.trailing_zeros))
        if opcode == Op.ALLOCA:
            return _aligned(instruction.align)
        if opcode == Op.CALL:
            return self._of_call(instruction, width, depth)
        return _declared(instruction) if opcode == Op.LOAD else _UNKNOWN

    def _of_phi(self, phi: Instruction, depth: int) -> Bits:
        if not 0 < len(phi.operands) <= _PHI_LIMIT:
            return _UNKNOWN
        merged = _NEUTRAL
        is_recurrence = False
        for value in phi.operands:
            step = _step_of(phi, value)
            is_recurrence = is_recurrence or step is not None
            merged = _either(merged, self._bits(value if step is None else step, depth))
        if not is_recurrence:
            return merged
        maximum = counter_maximum(phi)
        low = _aligned(1 << merged.trailing_zeros)
        return low if maximum < 0 else Bits(low.zeros | _at_most(maximum).zeros, 0)

    def _of_call(self, call: Instruction, width: int, depth: int) -> Bits:
        name = call.intrinsic
        operands = call.operands
        if name in _CHOICES:
            left, right = self._bits(operands[0], depth), self._bits(operands[1], depth)
            bits = _either(left, right)
            mask = (1 << width) - 1
            if name == "llvm.umin":
                bits.zeros |= _at_most(min(left.zeros ^ mask, right.zeros ^ mask)).zeros
            elif name == "llvm.smax":
                bits.zeros |= (left.zeros | right.zeros) & 1 << width - 1
            return bits
        if name in _COUNTS:
            return _at_most(width)
        if name == "llvm.amdgcn.readfirstlane":
            bits = self._bits(operands[0], depth)
            return Bits(bits.zeros, bits.ones, bits.sign_bits)
        if name == "llvm.amdgcn.mbcnt.lo" or name == "llvm.amdgcn.mbcnt.hi":
            return _at_most(32 + (self._bits(operands[1], depth).zeros ^ (1 << width) - 1))
        return _aligned(call.call.result.number("align")) if call.type.is_pointer else _declared(call)


def _step_of(phi: Instruction, value: Value) -> Value | None:
    """What `value` adds to the phi or takes from it."""
    if isinstance(value, Instruction) and (value.opcode == Op.ADD or value.opcode == Op.SUB):
        return value.operands[1] if value.operands[0] is phi else None
    return None


def _declared(value: Value) -> Bits:
    maximum = declared_maximum(value)
    return _UNKNOWN if maximum < 0 else _at_most(maximum)


def _at_most(maximum: int) -> Bits:
    return Bits(-1 << maximum.bit_length(), 0)


def _aligned(align: int) -> Bits:
    return Bits(align - 1, 0) if align > 1 else _UNKNOWN


def _either(first: Bits, second: Bits) -> Bits:
    return Bits(first.zeros & second.zeros, first.ones & second.ones, min(first.sign_bits, second.sign_bits))


def _resized(source: Bits, source_width: int, width: int, is_signed: bool) -> Bits:
    added = width - source_width
    if is_signed:
        return Bits(
            sign_extend(source.zeros, source_width), sign_extend(source.ones, source_width), source.sign_bits + added
        )
    return Bits(source.zeros | -1 << source_width, source.ones, source.sign_bits + added if added <= 0 else 1)


def _of_binary(opcode: int, left: Bits, right: Bits, width: int) -> Bits:
    mask = (1 << width) - 1
    sign_bits = min(left.sign_bits, right.sign_bits)
    if opcode == Op.AND:
        return Bits(left.zeros | right.zeros, left.ones & right.ones, sign_bits)
    if opcode == Op.OR:
        return Bits(left.zeros & right.zeros, left.ones | right.ones, sign_bits)
    if opcode == Op.XOR:
        known = (left.zeros | left.ones) & (right.zeros | right.ones)
        return Bits(~(left.ones ^ right.ones) & known, (left.ones ^ right.ones) & known, sign_bits)
    if opcode == Op.ADD:
        return _of_sum(left, right.zeros, right.ones, 0, mask, sign_bits - 1)
    if opcode == Op.SUB:
        return _of_sum(left, right.ones, right.zeros, 1, mask, sign_bits - 1)
    most_left, most_right = left.zeros ^ mask, right.zeros ^ mask
    if opcode == Op.MUL:
        low_zeros = (1 << left.trailing_zeros + right.trailing_zeros) - 1
        return Bits(_at_most(most_left * most_right).zeros | low_zeros, 0, left.sign_bits + right.sign_bits - width - 1)
    if opcode == Op.UDIV or (opcode == Op.SDIV and (most_left | most_right) <= mask >> 1):
        return _at_most(most_left // max(right.ones, 1))
    if opcode == Op.UREM or (opcode == Op.SREM and most_left <= mask >> 1):
        is_positive = opcode == Op.UREM or most_right <= mask >> 1
        return _at_most(min(most_left, max(most_right - 1, 0)) if is_positive else most_left)
    return Bits(0, 0, left.sign_bits - 1 if opcode == Op.SDIV else max(left.sign_bits, right.sign_bits))


def _of_sum(left: Bits, zeros: int, ones: int, carry: int, mask: int, sign_bits: int) -> Bits:
    """Carries only grow with the operands, so one that the least and the greatest sum agree on is known."""
    most_left, most_right = left.zeros ^ mask, zeros ^ mask
    least, most = left.ones + ones + carry, most_left + most_right + carry
    doubtful = least ^ most | most_left ^ left.ones | most_right ^ ones
    return Bits(~(least | doubtful), least & ~doubtful, sign_bits)


def _of_shift(opcode: int, value: Bits, amount: Bits, width: int) -> Bits:
    mask = (1 << width) - 1
    least = min(amount.ones, width)
    most = min(amount.zeros ^ mask, width)
    if opcode == Op.SHL:
        if least == most:
            return Bits(~(~value.zeros << least), value.ones << least, value.sign_bits - least)
        high_zeros = _at_most((value.zeros ^ mask) << most).zeros
        return Bits(high_zeros | (1 << value.trailing_zeros + least) - 1, 0, value.sign_bits - most)
    if opcode == Op.LSHR:
        if least == most:
            return Bits(~((value.zeros ^ mask) >> least), value.ones >> least)
        return _at_most((value.zeros ^ mask) >> least)
    zeros, ones = sign_extend(value.zeros, width) >> least, sign_extend(value.ones, width) >> least
    if least == most:
        return Bits(zeros, ones, value.sign_bits + least)
    return Bits(_at_most(~zeros).zeros if zeros < 0 else 0, 0, value.sign_bits + least)
