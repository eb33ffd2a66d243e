"""Adds instructions, by their names, at one place in a block."""

from lanemask.amdgpu.isa.table import opcode
from lanemask.mir.model import Block, Instruction, Operand, Register, Role


class Cursor:
    def __init__(self, block: Block, before: Instruction | None) -> None:
        self.block = block
        self.before = before

    def emit(self, name: str, operands: list[Operand]) -> Instruction:
        return self.block.emit(self.before, opcode(name), operands)

    def assign(self, name: str, result: Register, sources: list[Operand]) -> Instruction:
        return self.emit(name, [result.operand(Role.DEF), *sources])
