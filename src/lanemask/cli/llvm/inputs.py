"""Chooses the target from the flags and the file, as LLVM does: a flag wins over what the module says."""

import re

from lanemask.backends import Backend, backend_for_triple, processor_in_triple, usual_triple, with_wave_size
from lanemask.cli.files import STANDARD_STREAM, read_text
from lanemask.cli.llvm.command_line import CommandLine
from lanemask.cli.status import UsageError
from lanemask.core.errors import Error, Location
from lanemask.driver import read_ir, read_mir
from lanemask.ir.target import Options
from lanemask.mir.model import Module

_TRIPLE = re.compile(r'^\s*?target\s+triple\s*=\s*"([^"\n]*)"', re.MULTILINE)
_PROCESSOR = re.compile(r'^[^;\n]*"target-cpu"\s*=\s*"([^"\n]*)"', re.MULTILINE)
# Features that only steer LLVM's choice among correct codes.
_TUNING = re.compile(
    r"promote-alloca|flat-for-global|load-store-opt|enable-ds128|si-scheduler|max-private-element-size-\d+"
    r"|fast-fmaf|fast-denormal-f32|half-rate-64-ops|unsafe-ds-offset-folding"
)


class Input:
    """`triple` is empty when neither the flags nor the module name one. The processor then decides the back end."""

    def __init__(self, line: CommandLine, options: Options) -> None:
        self.name = "<stdin>" if line.input == STANDARD_STREAM else line.input
        self.text = read_text(line.input)
        self.triple = line.text("mtriple") or self._find(_TRIPLE)
        if line.text("march"):
            self.triple = line.text("march") + "".join(self.triple.partition("-")[1:])
        self.processor = line.text("mcpu") or self._find(_PROCESSOR) or processor_in_triple(self.triple)
        self.backend = self._backend(line, options)

    def read(self, is_mir: bool) -> Module:
        module = (read_mir if is_mir else read_ir)(self.text, self.name, self.backend.target)
        module.source.triple = self.triple
        return module

    def error(self, message: str) -> Error:
        return Error(message, Location(self.name))

    def _find(self, pattern: re.Pattern[str]) -> str:
        found = pattern.search(self.text)
        return found[1] if found else ""

    def _features(self, line: CommandLine) -> str:
        features = [feature for feature in line.texts("mattr") if not _TUNING.fullmatch(feature.lstrip("+-"))]
        return with_wave_size(",".join(features), self.text, self.processor)

    def _backend(self, line: CommandLine, options: Options) -> Backend:
        triple = self.triple or usual_triple(self.processor)
        try:
            return backend_for_triple(triple, self.processor, self._features(line), options)
        except Error as error:
            if any(line.text(name) for name in ("mtriple", "march", "mcpu", "mattr")):
                raise UsageError(error.message) from None
            raise self.error(error.message) from None
