"""`si-fold-literals`: gives an instruction the short encoding that has room for its constant.

    %1 = S_MOV_B32 1000
    %2 = V_ADD_U32_e64 %0, %1     =>    %2 = V_ADD_U32_e32 1000, %0

Before gfx10 a long encoding takes no literal, so selection puts it in an SGPR. That move goes if all its users have a
short form. On every generation, a fused multiply-add with a literal becomes V_FMAAK or V_FMAMK, which can be paired.
Needs SSA, and comes after the passes that look for long forms. One walk.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Format, GcnOpcode, ValueType
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import commuted, is_legal, is_literal, reshaped
from lanemask.amdgpu.passes.peephole import is_unmodified
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Operand
from lanemask.mir.opcodes import PHI

_FMA: Final = opcode("V_FMA_F32_e64")
_ADDING: Final = opcode("V_FMAAK_F32")
_MULTIPLYING: Final = opcode("V_FMAMK_F32")
_MOVES: Final = (opcode("S_MOV_B32"), opcode("V_MOV_B32_e32"))

_Change = tuple[GcnOpcode, list[Operand]]


def fold_literals(function: Function) -> None:
    target = subtarget_of(function)
    has_long_literals = target.allows_literal(_FMA, _FMA.gcn_slots[_FMA.sources[0]])
    for instruction in function.instructions():
        operation = instruction.opcode
        if operation is _FMA and has_long_literals:
            change = _fma_with_literal(target, instruction, instruction.operands)
            if change is not None:
                instruction.rewrite(change[0], change[1])
        elif not has_long_literals and operation in _MOVES and instruction.operands[1].is_immediate:
            _fold_move(target, instruction)


def _fold_move(target: Subtarget, move: Instruction) -> None:
    result, constant = move.result, move.operands[1]
    changes: dict[Instruction, _Change] = {}
    if not result.is_virtual or target.is_inline_constant(constant.value, ValueType.I32):
        return
    for user in result.users():
        if user.opcode is PHI:
            return
        change = _short_form(target, user, [constant if each.register is result else each for each in user.operands])
        if change is None:
            return
        changes[user] = change
    for user, change in changes.items():
        user.rewrite(change[0], change[1])
    move.erase()


def _short_form(target: Subtarget, user: Instruction, operands: list[Operand]) -> _Change | None:
    """A form that keeps a lane mask in `vcc`, or reaches only some registers, is for after allocation."""
    long = user.opcode
    if long is _FMA:
        return _fma_with_literal(target, user, operands)
    if not isinstance(long, GcnOpcode) or long.format != Format.VOP3 or len(long.sources) > 2 or long.def_count > 1:
        return None
    if long.swapped is not None and operands[long.sources[1]].is_immediate:
        long, operands = long.swapped, commuted(long, operands)
    short = long.short_form
    if short is None or short.format == Format.VOPC or not target.supports(short):
        return None
    moved = reshaped(target, long, operands, short)
    return (short, moved) if moved is not None and is_legal(target, short, moved) else None


def _fma_with_literal(target: Subtarget, fma: Instruction, operands: list[Operand]) -> _Change | None:
    """The literal is the addend of V_FMAAK, and the second factor of V_FMAMK."""
    first, second, addend = [operands[index] for index in _FMA.sources]
    if first.is_register and second.is_register and addend.is_register:
        return None
    slot = _FMA.gcn_slots[_FMA.sources[0]]
    form = _ADDING if is_literal(target, slot, addend) else _MULTIPLYING
    for factors in ([first, second], [second, first]):
        moved = [operands[0], *factors, addend, *target.implicit_operands(form)]
        if is_literal(target, slot, moved[form.indices["imm"]]) and is_legal(target, form, moved):
            return (form, moved) if target.supports(form) and is_unmodified(fma, _FMA) else None
    return None


FOLD_LITERALS: Final = MachinePass("si-fold-literals", fold_literals, needs=Form.SSA, optional=True)
