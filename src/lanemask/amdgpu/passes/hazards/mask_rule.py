"""The form of RDNA's rules: a few sets of register units that flow forward, and are united where paths meet."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode, Unit
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.forward_flow import ForwardFlow
from lanemask.mir.model import Block, Function, Instruction, immediate

# The fields of S_WAITCNT_DEPCTR. One that is 0 waits until no such write is left.
SALU_SGPR_WRITES: Final = 0x0001  # sa_sdst
VALU_VCC_WRITES: Final = 0x0002  # va_vcc
VALU_SGPR_WRITES: Final = 0x0E00  # va_sdst
VALU_VGPR_WRITES: Final = 0xF000  # va_vdst
_NO_WAIT: Final = 0xFF9F
_ALU_WAIT: Final = opcode("S_WAITCNT_DEPCTR")


def waits_for(instruction: Instruction, field: int) -> bool:
    return instruction.opcode is _ALU_WAIT and not instruction.operands[0].value & field


def drains_valu(instruction: Instruction, operation: GcnOpcode) -> bool:
    """Whether it waits until every earlier vector instruction has written its VGPRs."""
    return operation.unit & (Unit.VECTOR_MEMORY | Unit.DS) != 0 or waits_for(instruction, VALU_VGPR_WRITES)


def insert_alu_wait(block: Block, before: Instruction | None, fields: int) -> None:
    """It joins one that is already there."""
    previous = block.last if before is None else before.previous
    if previous is not None and previous.opcode is _ALU_WAIT:
        previous.set_operand(0, immediate(previous.operands[0].value & ~fields))
    else:
        block.emit(before, _ALU_WAIT, [immediate(_NO_WAIT & ~fields)])


class MaskRule(ForwardFlow):
    """A cure is inserted at once. A later visit meets it as it would any other, and adds only what is missing."""

    def __init__(self, function: Function, count: int) -> None:
        self.entries = [[0] * count for _ in function.blocks]
        self.masks = [0] * count

    def step(self, instruction: Instruction, operation: GcnOpcode) -> None:
        raise NotImplementedError

    def visit(self, block: Block) -> None:
        self.masks = self.entries[block.number].copy()
        instruction = block.first
        while instruction is not None:
            operation = instruction.opcode
            if isinstance(operation, GcnOpcode) and operation.unit:
                self.step(instruction, operation)
            instruction = instruction.next

    def flow_into(self, successor: Block) -> bool:
        entry, has_grown = self.entries[successor.number], False
        for index, mask in enumerate(self.masks):
            if mask & ~entry[index]:
                entry[index] |= mask
                has_grown = True
        return has_grown
