"""How often a loop runs, if its header compares a counter with a literal, and what its source says about that."""

from lanemask.ir.analysis.ranges import NO_BOUND
from lanemask.ir.constants import Constant
from lanemask.ir.model import Block, Instruction, Metadata
from lanemask.ir.opcodes import Op, Predicate, inverted_predicate


class Counter:
    """`step` gives the counter's next value. The body runs `turns` times, and at least once."""

    def __init__(self, step: Instruction, turns: int, counts_up: bool, is_non_negative: bool) -> None:
        self.step = step
        self.turns = turns
        self.counts_up = counts_up
        self.is_non_negative = is_non_negative  # every value that `step` reads or gives


def find_counter(header: Block, entry: Block, latch: Block, stays_if_true: bool) -> Counter | None:
    test = header.terminator.operands[0]
    if not isinstance(test, Instruction) or test.opcode != Op.ICMP or test.block is not header:
        return None
    phi, limit = test.operands[0], test.operands[1]
    if not isinstance(phi, Instruction) or phi.opcode != Op.PHI or phi.block is not header or not phi.type.is_integer:
        return None
    start, step = phi.incoming(entry), phi.incoming(latch)
    if not isinstance(step, Instruction) or step.opcode != Op.ADD or step.operands[0] is not phi:
        return None
    stride = step.operands[1]
    if not isinstance(start, Constant) or not isinstance(limit, Constant) or not isinstance(stride, Constant):
        return None
    predicate = test.variant if stays_if_true else inverted_predicate(Op.ICMP, test.variant)
    half = 1 << phi.type.bits - 1
    least = -half if predicate & Predicate.SIGNED else 0
    first, last = (start.signed, limit.signed) if least else (start.bits, limit.bits)
    turns = _turns(predicate & ~Predicate.SIGNED, last - first, stride.signed)
    end = first + turns * stride.signed
    if turns < 1 or not least <= end < least + 2 * half:
        return None
    beyond = end + stride.signed  # a step in the header is taken once more
    return Counter(step, turns, stride.signed > 0, min(first, end, beyond) >= 0 and max(first, beyond) < half)


def counter_maximum(phi: Instruction) -> int:
    """The greatest value of a phi that starts at a literal, and gets back only what was tested to be below another.

    It is NO_BOUND for any other phi.
    """
    maximum = NO_BOUND
    for index, value in enumerate(phi.operands):
        if isinstance(value, Constant):
            maximum = max(maximum, value.bits)
            continue
        branch = phi.targets[index].last
        if branch is None or branch.opcode != Op.BR or not branch.operands or branch.targets[1] is phi.block:
            return NO_BOUND
        test = branch.operands[0]
        if not isinstance(test, Instruction) or test.opcode != Op.ICMP or test.variant != Predicate.ULT:
            return NO_BOUND
        limit = test.operands[1]
        if test.operands[0] is not value or not isinstance(limit, Constant) or branch.targets[0] is not phi.block:
            return NO_BOUND
        maximum = max(maximum, limit.bits - 1)
    return maximum


def stated_unroll_count(latch: Instruction) -> int:
    """How many turns at a time the `!llvm.loop` of a branch asks for: 1 if it forbids unrolling, 0 if it is silent."""
    loop = latch.metadata.get("llvm.loop")
    if loop is None:
        return 0
    count = 0
    for hint in loop.operands:
        if isinstance(hint, Metadata) and hint.operands:
            name, argument = hint.operands[0], hint.operands[-1]
            if name == "llvm.loop.unroll.disable":
                return 1
            if name == "llvm.loop.unroll.count" and isinstance(argument, Constant):
                count = argument.bits
    return count


def _turns(predicate: int, distance: int, stride: int) -> int:
    """Not positive if the counter does not run into the limit."""
    if stride == 0:
        return 0
    if predicate == Predicate.NE:
        return 0 if distance % stride else distance // stride
    if predicate & ~Predicate.EQUAL != (Predicate.LESS if stride > 0 else Predicate.GREATER):
        return 0
    return distance // stride + 1 if predicate & Predicate.EQUAL else -(-distance // stride)
