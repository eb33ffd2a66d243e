"""A stage's code as text, in a form whose diffs show a pass's work and little else."""

import re
from dataclasses import replace
from itertools import count
from typing import Final

from lanemask.ir import model as ir
from lanemask.ir import types
from lanemask.ir.text.printer import print_module
from lanemask.mir.model import Module
from lanemask.mir.text.printer import print_mir
from lanemask.validate.report import Language, Stage

_REGISTER_ENTRY: Final = re.compile(r" *- \{ id: \d+, class: ")
_HEADER: Final = re.compile(r"^(name:.*\n)(?:.*\n)*?(?=body:)", re.MULTILINE)


def list_module(module: Module) -> tuple[str, Language]:
    """Text that reads back. It names the IR's unnamed values, or else one new value would renumber all after it."""
    if module.functions:
        return print_mir(module), "mir"
    for function in module.source.definitions():
        _name_values(function)
    return print_module(module.source), "ir"


def shown_lines(stage: Stage) -> list[str]:
    """Of MIR, without the IR that the file begins with, and the list of classes that the definitions repeat."""
    has_ir = stage.language == "mir" and stage.code.startswith("--- |")
    lines = (stage.code.partition("\n...\n")[2] if has_ir else stage.code).splitlines()
    return [line for line in lines if not _REGISTER_ENTRY.match(line)]


def compared_lines(before: Stage, after: Stage) -> tuple[list[str], list[str]]:
    """Beside another language every line differs, and the headers of MIR's functions would hide their code."""
    if before.language != after.language:
        before, after = (
            replace(stage, code=_HEADER.sub(r"\1", stage.code)) if stage.language == "mir" else stage
            for stage in (before, after)
        )
    return shown_lines(before), shown_lines(after)


def _name_values(function: ir.Function) -> None:
    """The input's %7 becomes %v7. Later values count on from the highest."""
    named: list[ir.Value | ir.Block] = list(function.arguments)
    for block in function.blocks:
        named += [block, *(instruction for instruction in block.instructions() if instruction.type is not types.VOID)]
    taken = [int(local.name[1:]) for local in named if re.fullmatch(r"v[0-9]{1,9}", local.name)]
    numbers = count(max(taken, default=-1) + 1)
    for local in named:
        local.name = local.name or f"v{next(numbers)}"
