"""One NVIDIA processor, with a PTX version and the options of a compilation."""

from typing import Final

from lanemask.core.errors import Error
from lanemask.ir import model as ir
from lanemask.ir.target import Options, Space
from lanemask.mir.model import Instruction, MachineTarget, Register
from lanemask.mir.opcodes import Opcode
from lanemask.mir.registers import RegisterClass
from lanemask.nvptx.isa import table
from lanemask.nvptx.isa.modifiers import Scope
from lanemask.nvptx.isa.opcodes import PtxOpcode
from lanemask.nvptx.isa.processors import DEFAULT_PROCESSOR, FIRST_VERSIONS
from lanemask.nvptx.isa.registers import CLASSES, ENVIRONMENT, FRAME_POINTERS
from lanemask.nvptx.isa.requirements import Requirement

DATA_LAYOUT: Final = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"


class PtxTarget(MachineTarget):
    """`version` is the least that the PTX declares: an instruction that needs a later one raises it."""

    def __init__(self, triple: str, processor: str, features: str = "", options: Options | None = None) -> None:
        processor = processor or DEFAULT_PROCESSOR
        if processor not in FIRST_VERSIONS:
            raise Error(f"unknown NVPTX processor '{processor}'; the known ones are {', '.join(FIRST_VERSIONS)}")
        super().__init__(triple, processor, options)
        self.data_layout = DATA_LAYOUT
        self.short_pointer_spaces = (Space.FLAT, Space.GLOBAL, Space.SHARED, Space.CONSTANT, Space.PRIVATE)
        self.architecture = int(processor.removeprefix("sm_").rstrip("af"))
        self.version = FIRST_VERSIONS[processor]
        for feature in features.replace(",", " ").split():
            name = feature.lstrip("+-")
            if name.startswith("ptx") and name[3:].isdecimal():
                self.version = max(self.version, 0 if feature.startswith("-") else int(name[3:]))
            elif name not in FIRST_VERSIONS:
                raise Error(f"unknown NVPTX feature '{feature}'; a PTX version is written like +ptx80")

    def supports(self, needs: Requirement) -> bool:
        return self.architecture >= needs.architecture and (self.processor.endswith("a") or not needs.is_specific)

    def has(self, name: str) -> bool:
        """Whether there is a family of opcodes by this name that the processor has."""
        family = table.find_family(name)
        return family is not None and self.supports(family)

    def nearest_scope(self, scope: int) -> int:
        """A processor without clusters uses the next wider scope."""
        return Scope.DEVICE if scope == Scope.CLUSTER and self.architecture < 90 else scope

    def find_opcode(self, name: str) -> Opcode | None:
        return table.find_opcode(name)

    def find_register(self, name: str) -> Register | None:
        return ENVIRONMENT.get(name) or FRAME_POINTERS.get(name)

    def is_reserved(self, register: Register) -> bool:
        return True

    def find_register_class(self, name: str) -> RegisterClass | None:
        return CLASSES.get(name)

    def jump_opcode(self) -> Opcode:
        return table.opcode("GOTO")

    def broken_rule(self, instruction: Instruction) -> str:
        opcode = instruction.opcode
        if isinstance(opcode, PtxOpcode):
            for slot, operand in zip(opcode.ptx_slots, instruction.operands, strict=False):
                if slot.is_modifier and operand.value not in slot.spellings:
                    return f"{operand.value} is not a value of the {slot.name} modifier"
        return ""


def ptx_target(module: ir.Module) -> PtxTarget:
    assert isinstance(module.target, PtxTarget)
    return module.target
