"""Inline assembly in machine IR, as the instructions that its text names."""

from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.inline_text import read_inline
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.inline_assembly import groups_of
from lanemask.mir.model import Operand, Register
from lanemask.runtime.amdgpu.stage.listing import Writer
from lanemask.runtime.amdgpu.stage.steps import step_opcode

_FIRST_STAND_IN: Final = 48
_STAND_INS: Final = {Bank.SGPR: registers.sgpr, Bank.VGPR: registers.vgpr, Bank.AGPR: registers.agpr}


def list_assembly(out: Writer, target: Subtarget, operands: list[Operand]) -> None:
    """The assembler reads only physical registers, so one that texts seldom name stands in for each virtual one."""
    assert out.origin is not None
    groups, first = groups_of(out.origin), _FIRST_STAND_IN
    spelled: list[Operand] = []
    meant: dict[Register, Operand] = {}
    try:
        for group in groups:
            operand = operands[group.first]
            if group.tied_to >= 0:
                operand = spelled[group.tied_to]
            elif operand.register.is_virtual:
                stand_in = _STAND_INS[operand.register.register_class.bank](first, operand.width)
                first += operand.width + -operand.width % 4
                meant[stand_in], operand = operand, stand_in.use()
            spelled.append(operand)
        instructions = read_inline(operands[0].text, spelled, target)
    except (ValueError, LookupError):
        out.emit(step_opcode("this inline assembly"))
        return
    for instruction in instructions:
        named = [(each, meant.get(each.register)) for each in instruction.operands]
        out.emit(
            instruction.opcode,
            *[each if own is None else own.register.operand(each.flags, own.sub) for each, own in named],
        )
