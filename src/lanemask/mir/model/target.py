"""What target-independent machine code may ask of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanemask.ir.target import Options, Target
from lanemask.mir.fields import Fields
from lanemask.mir.model.operands import Operand, Register
from lanemask.mir.opcodes import Opcode, Slot
from lanemask.mir.registers import RegisterClass

if TYPE_CHECKING:
    from lanemask.mir.model.code import Function, Instruction


class FunctionInfo:
    """A target's own state for one function: MIR's `machineFunctionInfo`."""


class MachineTarget(Target):
    """What target-independent machine code knows about the target. Each back end has a subclass."""

    def __init__(self, triple: str = "", processor: str = "", options: Options | None = None) -> None:
        super().__init__(triple, processor, options)
        self.data_layout = ""  # for a module that has none

    def find_opcode(self, name: str) -> Opcode | None:
        """One of the target's own opcodes, by its name in MIR."""
        return None

    def find_register(self, name: str) -> Register | None:
        """A physical register, by its name in MIR without the `$`."""
        return None

    def find_register_class(self, name: str) -> RegisterClass | None:
        return None

    def find_immediate(self, text: str) -> int | None:
        """The value of an immediate that MIR spells by name, beginning with a dot."""
        return None

    def new_function_info(self) -> FunctionInfo:
        return FunctionInfo()

    def read_function_info(self, function: Function, fields: Fields) -> None:
        """Take in `machineFunctionInfo`, once the rest of the function has been read."""

    def function_info_fields(self, function: Function) -> dict[str, object]:
        """What to print as `machineFunctionInfo`."""
        return {}

    def broken_rule(self, instruction: Instruction) -> str:
        """Which of the target's own rules an instruction breaks, in words; "" if none."""
        return ""

    def is_reserved(self, register: Register) -> bool:
        """Whether a write of this physical register counts even when no operand reads it."""
        return False

    def is_always_live(self, function: Function, register: Register) -> bool:
        """Whether this physical register may be read anywhere, with no definition or live-in before it."""
        return True

    def slot_width(self, slot: Slot) -> int:
        return slot.width

    def implicit_operands(self, opcode: Opcode) -> list[Operand]:
        """Those that every instruction with this opcode ends in. The list is shared."""
        return []

    def jump_opcode(self) -> Opcode:
        """The unconditional branch, whose one explicit operand is a block."""
        raise NotImplementedError

    def is_ambient(self, register: Register) -> bool:
        """Whether reading this physical register leaves an instruction free to move: `$mode`, `$exec` as a mask."""
        return False

    def is_shared_by_lanes(self, register: Register) -> bool:
        """Whether a whole wave has one copy of it, which a loop overwrites even for the lanes that have left."""
        return False
