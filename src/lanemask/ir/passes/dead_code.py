"""`adce`: removes instructions on which no side effect depends, cycles of phis included.

Needs nothing, and changes no edge. Mark and sweep; linear.

    %i = phi [0, %entry], [%next, %loop]
    %next = add %i, 1                       =>   store %x, %p
    store %x, %p
"""

from typing import Final

from lanemask.ir.effects import has_side_effects
from lanemask.ir.model import Function, Instruction
from lanemask.ir.opcodes import is_terminator, may_have_effects
from lanemask.ir.passes.kinds import FunctionPass


def remove_dead_code(function: Function) -> None:
    work: list[Instruction] = []
    for block in function.blocks:
        root = block.first
        while root is not None:
            may_be_root = may_have_effects(root.opcode) or is_terminator(root.opcode)
            if may_be_root and not root.is_marked and has_side_effects(root):
                _mark_live(root, work)
            root = root.next
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            following = instruction.next
            if instruction.is_marked:
                instruction.is_marked = False
            else:
                instruction.erase()
            instruction = following


def _mark_live(root: Instruction, work: list[Instruction]) -> None:
    """`work` is empty before and after. A chain of single operands is followed without it."""
    root.is_marked = True
    user: Instruction | None = root
    while user is not None:
        operands, user = user.operands, None
        for operand in operands:
            if isinstance(operand, Instruction) and not operand.is_marked:
                operand.is_marked = True
                if user is not None:
                    work.append(user)
                user = operand
        if user is None and work:
            user = work.pop()


DEAD_CODE: Final = FunctionPass("adce", remove_dead_code, optional=True)
