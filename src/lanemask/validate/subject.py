"""The program under check, and the forms that it takes on its way to machine code."""

from dataclasses import dataclass
from functools import cached_property

from lanemask.core.passes import Pass
from lanemask.driver import Compilation
from lanemask.ir.text.printer import print_module
from lanemask.mir.manager import scheduled
from lanemask.mir.model import Module
from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS
from lanemask.runtime.programs import LoadedProgram, load_ir
from lanemask.runtime.stages import load_stage


@dataclass(frozen=True)
class Subject:
    compilation: Compilation
    text: str
    is_mir: bool = False
    max_steps: int = DEFAULT_MAX_STEPS  # for the launches that are made up for it

    @property
    def passes(self) -> list[Pass]:
        """Those of the whole pipeline that run on it."""
        return scheduled(self.compilation.backend.pipeline, self.input)

    def read(self) -> Module:
        """A fresh, verified copy."""
        return self.compilation.read(self.text, self.is_mir)

    @cached_property
    def input(self) -> Module:
        """One copy for all who only look at it or run it. A listing may give its values names."""
        return self.read()

    @cached_property
    def whole_text(self) -> str:
        """With what it takes from libraries."""
        return print_module(self.read().source) if self.input.source.source.linked else self.text


def load(module: Module) -> LoadedProgram:
    """The machine code if there is any, or else the IR. The module must not change until the last run."""
    return load_stage(module) if module.functions else load_ir(module.source)
