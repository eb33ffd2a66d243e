"""Copies that no choice of registers can remove: between two files, and to or from a reserved register."""

from typing import Final

from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.isa.registers import SCC, Bank, agpr_class, physical, sgpr_class
from lanemask.amdgpu.target import subtarget_of
from lanemask.mir.model import Function, Instruction, Operand, Register, Role, immediate, sub_index
from lanemask.mir.opcodes import COPY, IMPLICIT_DEF, REG_SEQUENCE
from lanemask.mir.registers import compose, sub_register

_PER_LANE: Final = Bank.VGPR | Bank.AGPR


def new_in_file(function: Function, bank: int, width: int) -> Register:
    if bank == Bank.SGPR:
        return function.new_register(sgpr_class(width))
    if bank == Bank.AGPR:
        return function.new_register(agpr_class(width, 2))
    return function.new_register(subtarget_of(function).vector_class(width))


def isolate(user: Instruction, index: int, at: Cursor) -> None:
    """Make a phi or a sequence read a copy of one source, in its own register file."""
    source = user.operands[index]
    copied = new_in_file(user.block.function, user.result.register_class.bank, source.width)
    at.block.emit(at.before, COPY, [copied.operand(Role.DEF), source])
    user.set_operand(index, copied.use())


def expand_copy(copy: Instruction) -> None:
    """Replace a COPY by the instructions that do it."""
    at = Cursor(copy.block, copy)
    result, source = copy.result, copy.operands[1]
    definition = source.register.definition
    if result.is_virtual and definition is not None and definition.opcode is IMPLICIT_DEF:
        at.block.emit(copy, IMPLICIT_DEF, [copy.operands[0]])
    elif result.register_class.bank & _PER_LANE and source.register is not SCC:
        _move_units(at, lane_move(result, source.register), result, source)
    elif (source.register.register_class.bank | result.register_class.bank) & _PER_LANE:
        raise copy.error("a copy from a vector register to a scalar one, or from SCC to a vector one, is not possible")
    elif result is SCC:
        at.emit("S_CMP_LG_U32" if source.width == 1 else "S_CMP_LG_U64", [source, immediate(0)])
    elif source.register is SCC:
        at.assign("S_CSELECT_B32" if result.width == 1 else "S_CSELECT_B64", result, [immediate(-1), immediate(0)])
    elif result.width == 2 and source.sub == 0:
        at.assign("S_MOV_B64", result, [source])
    elif result is not source.register:
        _move_units(at, "S_MOV_B32", result, source)
    copy.erase()


def lane_move(result: Register, source: Register) -> str:
    """The opcode that copies 32 bits into a VGPR or an AGPR."""
    from_accumulator = source.register_class.bank == Bank.AGPR
    if result.register_class.bank == Bank.AGPR:
        return "V_ACCVGPR_MOV_B32" if from_accumulator else "V_ACCVGPR_WRITE_B32_e64"
    return "V_ACCVGPR_READ_B32_e64" if from_accumulator else "V_MOV_B32_e32"


def _move_units(at: Cursor, name: str, result: Register, source: Operand) -> None:
    if result.width == 1:
        at.assign(name, result, [source])
    elif result.is_virtual:
        sequence = [result.operand(Role.DEF)]
        for index in range(min(result.width, source.width)):
            unit = new_in_file(at.block.function, result.register_class.bank, 1)
            at.assign(name, unit, [_unit(source, index)])
            sequence += [unit.use(), sub_index(sub_register(index))]
        at.block.emit(at.before, REG_SEQUENCE, sequence)
    else:
        for index in range(result.width):
            at.assign(name, physical(result.number + index), [_unit(source, index)])


def _unit(operand: Operand, index: int) -> Operand:
    register = operand.register
    if register.is_virtual:
        return register.operand(operand.flags & Role.UNDEF, compose(operand.sub, sub_register(index)))
    return physical(register.number + index).use()
