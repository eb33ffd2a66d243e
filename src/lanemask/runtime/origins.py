"""How a fault names a machine instruction, or the edge of a block where there is none."""

from lanemask.core.errors import Location
from lanemask.ir.lines import source_line
from lanemask.mir.model import Block, Instruction
from lanemask.mir.text.body_printer import print_instruction
from lanemask.runtime.faults import in_source


def describe_origin(block: Block, instruction: Instruction | None) -> str:
    if instruction is None:
        return f"@{block.function.name}, bb.{block.label}"
    return f"{describe_origin(instruction.block, None)}: {print_instruction(instruction)}"


def locate_origin(block: Block, instruction: Instruction | None) -> Location | None:
    """The line of the user's source, or without debug information that of the input."""
    line = None if instruction is None else source_line(block.function.source.module, instruction.position)
    return in_source(line) if line else (instruction or block.function.source).error("").location
