"""Launches one of Triton's compiled kernels in the emulator."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lanemask.runtime.attended import run_attended
from lanemask.runtime.dispatch import Extent, Stats
from lanemask.runtime.faults import Fault, SourceLine, source_text
from lanemask.runtime.programs import LoadedProgram, load_code_object, load_ptx
from lanemask.triton.arguments import Arguments
from lanemask.triton.checking import Checker
from lanemask.triton.pointer_tables import addressed_buffers
from lanemask.triton.stages import CachedStages


class EmulatedKernel:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = source.signature
        self._metadata = metadata
        self._stages = CachedStages(source, metadata)
        self._checker = Checker(self._stages)
        self._program: LoadedProgram | None = None

    def launch(self, binary: bytes, grid: Extent, given: Sequence[object], check: bool, max_steps: int) -> Stats:
        if 0 in grid:
            return Stats()
        self._program = self._program or self._load(binary)
        arguments = Arguments(self._signature, self._metadata, grid, given)
        request = arguments.request(self._program.signatures[self._metadata.name], max_steps)
        others = addressed_buffers(request) if self._stages.makes_pointers else {}
        request = replace(request, other_buffers=tuple(others))
        if check:
            self._checker.check(request, [*arguments.types, *others.values()])
        try:
            return run_attended(self._program, replace(request, output=sys.stdout), "emulator") or Stats()
        except Fault as fault:
            _move_to_assertion(fault)
            raise

    def _load(self, binary: bytes) -> LoadedProgram:
        if self._metadata.target.backend == "cuda":
            return load_ptx(self._stages.text("ptx"), f"{self._metadata.name}.ptx")
        return load_code_object(binary, f"{self._metadata.name}.hsaco")


def _move_to_assertion(fault: Fault) -> None:
    """On AMD one function reports all of a kernel's assertions, so only the message tells which has failed."""
    if match := re.fullmatch(r"device assertion failed: .*, in \S+ at (.+):(\d+)", fault.cause, re.DOTALL):
        fault.location = SourceLine(match[1], int(match[2]))
        fault.source = source_text(fault.location)
