"""`postrapseudos`: writes out the moves from and to a register that an index chooses within a tuple.

    $vgpr9 = V_INDIRECT_REG_READ_GPR_IDX_B32_V8 $vgpr0_..., $sgpr4    =>    $m0 = S_MOV_B32 $sgpr4
                                                                            $vgpr9 = V_MOVRELS_B32 $vgpr0

gfx9 has no such instruction, but a mode in which a plain move is indexed. The move names the whole tuple as an implicit
operand, for the sake of waits and hazards. Needs physical registers; nothing may move afterwards. One walk.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode
from lanemask.amdgpu.isa.registers import M0, physical
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Role, immediate

_INDEXES_SOURCE: Final = 1  # in S_SET_GPR_IDX_ON's choice of operands
_INDEXES_RESULT: Final = 8


def expand_indexed_moves(function: Function) -> None:
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            following, operation = instruction.next, instruction.opcode
            if isinstance(operation, GcnOpcode) and operation.facts & Fact.INDEXES_TUPLE:
                _expand(instruction)
            instruction = following


def _expand(pseudo: Instruction) -> None:
    if "idx" not in pseudo.opcode.indices:
        raise pseudo.error(f"{pseudo.opcode.name} is not supported")
    block, whole, index = pseudo.block, pseudo.named("vsrc").register, pseudo.named("idx")
    is_write = "val" in pseudo.opcode.indices
    first = physical(whole.number, 1).operand(Role.UNDEF)
    operands = [first, pseudo.named("val")] if is_write else [pseudo.operands[0], first]
    is_relative = subtarget_of(block.function).has_opcode("V_MOVRELS_B32_e32")
    if is_relative:
        block.emit(pseudo, opcode("S_MOV_B32"), [M0.operand(Role.DEF), index])
        move = opcode("V_MOVRELD_B32_e32" if is_write else "V_MOVRELS_B32_e32")
    else:
        choice = immediate(_INDEXES_RESULT if is_write else _INDEXES_SOURCE)
        block.emit(pseudo, opcode("S_SET_GPR_IDX_ON"), [index, choice])
        move = opcode("V_MOV_B32_indirect_write" if is_write else "V_MOV_B32_indirect_read")
    moved = block.emit(pseudo, move, operands)
    written = [whole.operand(Role.IMPLICIT | Role.DEF)] if is_write else []
    tie = Role.TIED * (len(moved.operands) + 1) if is_write else 0
    moved.rewrite(move, [*moved.operands, *written, whole.operand(Role.IMPLICIT | Role.UNDEF | tie)])
    if not is_relative:
        block.emit(pseudo, opcode("S_SET_GPR_IDX_OFF"), [])
    pseudo.erase()


EXPAND_INDEXED_MOVES: Final = MachinePass("postrapseudos", expand_indexed_moves, needs=Form.ALLOCATED | Form.MOVABLE)
