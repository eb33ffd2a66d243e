"""Reads the text of inline assembly into instructions, for the compiler and for the executors."""

from lanemask.amdgpu.isa.expressions import Scope
from lanemask.amdgpu.isa.objects.model import VERSIONS, CodeObject
from lanemask.amdgpu.isa.parser import parse_instruction
from lanemask.amdgpu.isa.printer import register_text
from lanemask.amdgpu.target import Subtarget
from lanemask.core.patterns import regex
from lanemask.mir.model import Instruction, Kind, Operand
from lanemask.mir.opcodes import Trait


def read_inline(template: str, operands: list[Operand], target: Subtarget) -> list[Instruction]:
    """`$0`, `$1` and so on are constants or physical registers. Raises ValueError with the whole message."""
    instructions = []
    for line in template.splitlines():
        pieces = regex(r"\$\{?([0-9]{1,4})\}?").split(line.partition(";")[0].partition("//")[0])
        for index in range(1, len(pieces), 2):
            if int(pieces[index]) >= len(operands):
                raise ValueError(f"this inline assembly has no operand ${pieces[index]}")
            operand = operands[int(pieces[index])]
            pieces[index] = register_text(operand.register) if operand.is_register else str(operand.value)
        statement = "".join(pieces).strip()
        if statement:
            instructions.append(_read(statement, target))
    return instructions


def _read(statement: str, target: Subtarget) -> Instruction:
    try:
        parsed = parse_instruction(statement, target, Scope(CodeObject(target.chip, VERSIONS[-1])))
    except ValueError as error:
        raise ValueError(f"in the inline assembly '{statement}': {error}") from None
    if parsed.has(Trait.TERMINATOR | Trait.CALL) or any(each.kind == Kind.EXTERNAL for each in parsed.operands):
        raise ValueError(f"in the inline assembly '{statement}': branches and symbols are not supported")
    return parsed
