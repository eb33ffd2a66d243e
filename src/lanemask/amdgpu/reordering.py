"""Which instructions of one block may change places, as far as memory and the state of the wave are concerned."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import LDS_STRIDE, Fact, GcnOpcode, Unit
from lanemask.amdgpu.isa.registers import SCC
from lanemask.ir.analysis.aliasing import Aliasing
from lanemask.mir.mobility import is_ordered, reads_changing_memory
from lanemask.mir.model import Instruction, Role
from lanemask.mir.opcodes import PHI, Trait

_BOUNDS: Final = Trait.TERMINATOR | Trait.CALL | Trait.RESTORES_LANES
_ACCESSES: Final = Trait.LOADS | Trait.STORES
_ADDRESS_FIELDS: Final = ("addr", "vaddr", "saddr", "sbase", "srsrc", "soffset")


def is_boundary(instruction: Instruction) -> bool:
    """Whether nothing at all may cross it: it changes `exec`, the mode or the stack, or does something unknown."""
    operation = instruction.opcode
    if operation.traits & _BOUNDS or operation is PHI:
        return True
    if operation.traits & Trait.SIDE_EFFECTS and not (
        isinstance(operation, GcnOpcode) and operation.has(Fact.ONLY_ORDERS)
    ):
        return True
    for operand in instruction.operands:
        register = operand.register
        is_physical = operand.flags & Role.DEF and not register.is_virtual and register is not SCC
        if is_physical and instruction.block.function.target.is_reserved(register):
            return True
    return False


def orders_memory(instruction: Instruction) -> bool:
    """Whether only a load of constant memory may cross it: a fence, a volatile or atomic access, an unknown one."""
    traits = instruction.opcode.traits
    if traits & _ACCESSES and (not instruction.accesses or is_ordered(instruction)):
        return True
    return traits & (Trait.SIDE_EFFECTS | Trait.CALL) != 0


def may_conflict(aliasing: Aliasing, first: Instruction, second: Instruction) -> bool:
    """Whether two instructions that access or order memory must stay in their order."""
    if _is_constant_load(first) or _is_constant_load(second):
        return False
    if orders_memory(first) or orders_memory(second):
        return True
    if not (first.opcode.traits | second.opcode.traits) & Trait.STORES:
        return False
    for one in first.accesses:
        for other in second.accesses:
            if one.pointer is None or other.pointer is None or aliasing.may_alias(one.pointer, other.pointer):
                return not _lie_apart(first, second)
    return False


def have_one_base(first: Instruction, second: Instruction) -> bool:
    """Whether their addresses differ only by their immediate offsets."""
    one, other = first.opcode, second.opcode
    if not isinstance(one, GcnOpcode) or not isinstance(other, GcnOpcode):
        return False
    if one.unit != other.unit or one.addressing != other.addressing:
        return False
    for name in _ADDRESS_FIELDS:
        if (name in one.indices) != (name in other.indices):
            return False
        if name in one.indices and not first.named(name).same_as(second.named(name)):
            return False
    return True


def _is_constant_load(instruction: Instruction) -> bool:
    is_load = instruction.opcode.traits & _ACCESSES == Trait.LOADS
    return is_load and not orders_memory(instruction) and not reads_changing_memory(instruction)


def _lie_apart(first: Instruction, second: Instruction) -> bool:
    if not have_one_base(first, second):
        return False
    start, end = _extent(first)
    other_start, other_end = _extent(second)
    return end <= other_start or other_end <= start


def _extent(instruction: Instruction) -> tuple[int, int]:
    """The bytes that it may reach, from its base."""
    operation = instruction.opcode
    assert isinstance(operation, GcnOpcode)
    size = operation.access_bytes or instruction.accesses[0].size or 1 << 32
    if operation.unit == Unit.DS and "offset0" in operation.indices:
        stride = LDS_STRIDE * size if operation.has(Fact.STRIDED) else size
        first, second = instruction.named("offset0").value, instruction.named("offset1").value
        return min(first, second) * stride, max(first, second) * stride + size
    offset = instruction.named("offset").value if "offset" in operation.indices else 0
    return offset, offset + size
