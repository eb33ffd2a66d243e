"""Finds passes by LLVM's names, alone or as places in a pipeline."""

import re

from lanemask.cli.llvm.command_line import suggestion
from lanemask.cli.status import UsageError
from lanemask.core.passes import Form, Pass

# LLVM's other names for a pass, or for the end of the several passes that it stands for.
_ALIASES = {
    "finalize-isel": ("amdgpu-isel", "nvptx-isel"),
    "virtregrewriter": ("greedy",),
    "prolog-epilog": ("prologepilog", "nvptx-prolog-epilog"),
    "si-lower-i1-copies": ("si-i1-copies",),
    "lowerswitch": ("lower-switch",),
    "dce": ("adce",),
    "mem2reg": ("sroa",),
}
_ADAPTOR = re.compile(r"\b(?:module|cgscc|function|machine-function)(?:<[^()]*>)?\(")
_OPTIMIZING_LEVEL = re.compile(r"default<O[123sz]>")
_NO_PASS = re.compile(r"(?:require|invalidate)<.*>|default<O0>|no-op-[a-z-]+")


class Catalog:
    """The passes of one pipeline, and some that only run alone."""

    def __init__(self, pipeline: list[Pass], others: list[Pass]) -> None:
        self.pipeline = pipeline
        self.passes = {step.name: step for step in pipeline + others}
        for alias, names in _ALIASES.items():
            for name in names:
                if name in self.passes:
                    self.passes[alias] = self.passes[name]

    def find(self, name: str) -> Pass:
        if name not in self.passes:
            raise UsageError(f"unknown pass '{name}' for this target{suggestion(name, self.passes)}")
        return self.passes[name]

    def parse(self, text: str) -> list[Pass]:
        """A `-passes` list. Each pass knows what it runs on, so adaptors such as `function(...)` only group."""
        flat, opened = _ADAPTOR.subn("", text)
        if flat.count(")") != opened or "(" in flat:
            raise UsageError(f"-passes has unbalanced parentheses, or an unknown word before one: '{text}'")
        passes = []
        for name in flat.replace(")", "").replace(",", " ").split():
            if _OPTIMIZING_LEVEL.fullmatch(name):
                passes += [step for step in self.pipeline if step.optional and _takes_any_ir(step)]
            elif not _NO_PASS.fullmatch(name):
                passes.append(self.find(name))
        return passes

    def position(self, place: str) -> int:
        """Of `name` or `name,N` in the pipeline. Instances count from 0."""
        name, comma, instance = place.partition(",")
        if comma and not (instance.isdecimal() and len(instance) < 9):
            raise UsageError(f"expected an instance number after the comma in '{place}'")
        step = self.find(name)
        positions = [index for index, other in enumerate(self.pipeline) if other is step]
        if int(instance or "0") >= len(positions):
            raise UsageError(f"the pipeline has no '{place}': {name} has {len(positions)} instances, counted from 0")
        return positions[int(instance or "0")]


def _takes_any_ir(step: Pass) -> bool:
    return step.needs & (Form.LEGAL | Form.MACHINE) == 0
