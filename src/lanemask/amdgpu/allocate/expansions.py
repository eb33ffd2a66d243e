"""`amdgpu-expand-before-allocation`: replaces the instructions that the allocator could not treat as they are.

Needs SSA, and keeps it. A 64-bit constant becomes two halves, each of which can be made again on its own.
V_WRITELANE_B32 writes its lane even when that is off, and the register may then hold another value for that lane, so
it stays only where a lane that is off never runs: in the first block of a kernel. Under XNACK, a scalar load that
may straddle two pages may be replayed after it has written some words, so its result keeps off its address. Linear.

    %3 = V_WRITELANE_B32 %0, %1, %2           %4 = S_BFM_B32 1, %1
                                              %3 = V_CNDMASK_B32_e64 0, %2, 0, %0, %4
"""

from typing import Final

from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.opcodes import Unit, unit_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import sgpr_class, vgpr_class
from lanemask.amdgpu.isa.table import find_opcode, opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Role, immediate, sub_index
from lanemask.mir.opcodes import COPY, REG_SEQUENCE
from lanemask.mir.registers import sub_register


def _split_move(function: Function, move: Instruction, is_vector: bool) -> None:
    source = move.operands[1]
    if source.is_register:
        move.rewrite(COPY, move.operands[:2])
        return
    if not source.is_immediate:
        raise move.error(f"{move.opcode.name} of a symbol is not supported")
    sequence = [move.operands[0]]
    for index in range(2):
        half = function.new_register(vgpr_class(1) if is_vector else sgpr_class(1))
        bits = immediate(signed(source.value >> 32 * index, 32))
        Cursor(move.block, move).assign("V_MOV_B32_e32" if is_vector else "S_MOV_B32", half, [bits])
        sequence += [half.use(), sub_index(sub_register(index))]
    move.rewrite(REG_SEQUENCE, sequence)


def _select_lane(function: Function, write: Instruction) -> None:
    target = subtarget_of(function)
    at = Cursor(write.block, write)
    mask, value = function.new_register(target.mask_class), write.named("src0")
    at.assign(target.mask_opcode("S_BFM").name, mask, [immediate(1), write.named("src1")])
    if target.constant_bus_limit(opcode("V_CNDMASK_B32_e64")) < 2:
        copied = function.new_register(vgpr_class(1))
        at.assign("V_MOV_B32_e32", copied, [value])
        value = copied.use()
    plain = immediate(0)
    at.emit("V_CNDMASK_B32_e64", [write.operands[0], plain, write.named("vdst_in"), plain, value, mask.use()])
    write.erase()


def _keep_address(load: Instruction) -> None:
    """Give it the form whose result is an early clobber, unless it is one word or lies within one page."""
    accesses = load.accesses
    if not load.opcode.def_count or load.result.width == 1:
        return
    form = find_opcode(load.opcode.name + "_ec")
    if form is not None and not (len(accesses) == 1 and accesses[0].align >= 4 * load.result.width):
        load.rewrite(form, [load.result.operand(load.operands[0].flags | Role.EARLY_CLOBBER), *load.operands[1:]])


def expand_for_allocation(function: Function) -> None:
    vector_move, scalar_move = opcode("V_MOV_B64_PSEUDO"), opcode("S_MOV_B64_IMM_PSEUDO")
    lane_write = opcode("V_WRITELANE_B32")
    replays_loads = subtarget_of(function).has(Feature.XNACK)
    for instruction in function.instructions():
        kind = instruction.opcode
        if kind is vector_move or kind is scalar_move:
            _split_move(function, instruction, kind is vector_move)
        elif kind is lane_write and (instruction.block.number or not info_of(function).is_entry):
            _select_lane(function, instruction)
        elif replays_loads and unit_of(instruction) == Unit.SMEM:
            _keep_address(instruction)


EXPAND_FOR_ALLOCATION: Final = MachinePass("amdgpu-expand-before-allocation", expand_for_allocation, needs=Form.SSA)
