"""What the passes that merge an instruction into its users have in common."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode, Unit
from lanemask.amdgpu.isa.registers import SCC
from lanemask.amdgpu.reordering import is_boundary
from lanemask.mir.mobility import may_be_read
from lanemask.mir.model import Instruction, Operand, Role
from lanemask.mir.opcodes import Accepts, Trait

_LOW_HALVES: Final = 0x05040100


def is_unmodified(instruction: Instruction, operation: GcnOpcode) -> bool:
    """Whether it is scalar or a long form, on virtual registers and constants, with no modifier set."""
    if operation.long_form is not operation and (operation.unit != Unit.SALU or operation.traits & Trait.TERMINATOR):
        return False
    for index, slot in enumerate(operation.slots):
        operand = instruction.operands[index]
        if slot.accepts == Accepts.IMMEDIATE:
            if operand.value:
                return False
        elif operand.is_register and not operand.register.is_virtual:
            return False
    return True


def plain_operation(user: Instruction, producer: Instruction | None) -> str:
    """The row's name, if `producer` is an unmodified operation in the user's block; else ""."""
    if producer is None or producer.block is not user.block:
        return ""
    operation = producer.opcode
    return operation.base if isinstance(operation, GcnOpcode) and is_unmodified(producer, operation) else ""


def joins_low_halves(permute: Instruction) -> bool:
    """Whether a V_PERM_B32 puts the low half of src0 above that of src1."""
    selector = permute.named("src2")
    return selector.is_immediate and selector.value == _LOW_HALVES


def replace_sources(user: Instruction, operation: GcnOpcode, operands: list[Operand]) -> None:
    """Rewrite it, and erase the arithmetic that only its old form needed, so that use counts stay true."""
    dropped = user.operands.copy()
    user.rewrite(operation, operands)
    for operand in operands:
        if operand.flags & Role.KILL or operand.register.use_count > 1:
            operand.register.clear_kill_flags()
    while dropped:
        operand = dropped.pop()
        producer = operand.register.definition
        if producer is None or operand.flags & Role.DEF or operand.register.use_count:
            continue
        if _is_arithmetic(producer) and not (producer.writes(SCC) and may_be_read(SCC, producer)):
            dropped += producer.operands
            producer.erase()


def _is_arithmetic(instruction: Instruction) -> bool:
    operation = instruction.opcode
    if not isinstance(operation, GcnOpcode) or operation.def_count != 1 or not operation.sources:
        return False
    return not is_boundary(instruction)
