"""Splits structs and arrays into their members."""

from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.legalize.bundles import Bundle, Slicer
from lanemask.ir.passes.legalize.emitter import Emitter


def extract_member(slicer: Slicer, instruction: Instruction) -> Value | None:
    value = instruction.operands[0]
    if len(instruction.indices) == 1 and isinstance(value, Instruction) and not isinstance(value, Bundle):
        return None
    for index in instruction.indices:
        value = slicer.member(value, index)
    return value


def insert_member(slicer: Slicer, aggregate: Value, member: Value, indices: list[int]) -> Value:
    """A bundle that nothing else uses is changed in place, so that a chain of insertions is linear."""
    if isinstance(aggregate, Bundle) and aggregate.use_count == 1:
        bundle = aggregate
    else:
        members = [slicer.member(aggregate, index) for index in range(aggregate.type.member_count)]
        bundle = slicer.group(aggregate.type, members)
    if len(indices) > 1:
        member = insert_member(slicer, bundle.operands[indices[0]], member, indices[1:])
    bundle.set_operand(indices[0], member)
    return bundle


def split_memberwise(emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value:
    """A select or a freeze."""
    type = instruction.type
    shared = instruction.operands[:1] if instruction.opcode == Op.SELECT else []
    members: list[Value] = []
    for index in range(type.member_count):
        operands = [slicer.member(operand, index) for operand in instruction.operands[len(shared) :]]
        members.append(emit.repeat(type.member(index), shared + operands))
    return slicer.group(type, members)
