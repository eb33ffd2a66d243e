"""A module's instructions as the executor will run them, in one list. The module itself is left as it is."""

from typing import Final, NamedTuple

from lanemask.amdgpu.isa.registers import sgpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.mir.model import Block, Instruction, Operand, Register
from lanemask.mir.opcodes import Opcode
from lanemask.mir.registers import RegisterClass
from lanemask.runtime.amdgpu.stage.steps import CALL_DEPTH

TAIL_CALLEE: Final = Register(CALL_DEPTH.number + 1, sgpr_class(2), True)  # outlasts the restoring of registers


class Line(NamedTuple):
    """`origin` is the instruction of `block` that it stands for, if there is one."""

    instruction: Instruction
    block: Block
    origin: Instruction | None


class Listing:
    """Virtual registers are numbered through the whole module, so only recursion makes a function share its own."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.blocks: dict[Block, int] = {}  # the index of each one's first line
        self.functions: dict[str, int] = {}
        self._register_count = TAIL_CALLEE.number + 1

    def reserve_numbers(self, count: int) -> int:
        """Gives the first. A register that keeps its number from stage to stage spares binding its users again."""
        self._register_count += count
        return self._register_count - count


class Writer:
    """Adds one function's lines to a listing."""

    def __init__(self, listing: Listing, block: Block) -> None:
        self.listing = listing
        self.block = block
        self.origin: Instruction | None = None
        self.registers: list[Operand] = []  # the function's own virtual ones

    def emit(self, kind: Opcode | str, *operands: Operand) -> None:
        instruction = Instruction(opcode(kind) if isinstance(kind, str) else kind, list(operands))
        self.listing.lines.append(Line(instruction, self.block, self.origin))

    def temporary(self, register_class: RegisterClass) -> Operand:
        """For the lines of one instruction."""
        return Register(self.listing.reserve_numbers(1), register_class, True).use()

    def variable(self, register_class: RegisterClass, number: int | None = None) -> Operand:
        number = self.listing.reserve_numbers(1) if number is None else number
        self.registers.append(Register(number, register_class, True).use())
        return self.registers[-1]
