"""Runs LLVM 22's `llc`, to its end or up to one of its passes."""

import re
import subprocess
from functools import cache, cached_property
from itertools import groupby
from typing import Final

from lanemask.core.errors import Error, Location
from lanemask.runtime.programs import LoadedProgram, load_code_object, load_ptx
from lanemask.validate.report import numbered
from lanemask.validate.subject import Subject

_TIMEOUT_SECONDS: Final = 300
# The pipeline does not depend on the input, but a loop pass shows only if there is a loop.
_PROBE: Final = "define void @f(i1 %c) {\n br label %l\nl:\n br i1 %c, label %l, label %e\ne:\n ret void\n}\n"
_DUMP: Final = re.compile(r"\*\*\* IR Dump After .*\(([\w-]+)\) \*\*\*")
_COMPLAINTS: Final = ("(?i)error", r"Running pass .* on function", ".")
_SELECTORS: Final = ("amdgpu-isel", "nvptx-isel")
# llc cannot stop after these: they run only because another pass asks for them, or their names are not registered.
_NO_STOPS: Final = (
    *("loop-simplify", "lcssa", "lcssa-verification", "slotindexes", "livevars"),
    *("verify", "DummyCGSCCPass", "always-inline"),
)
# Or else callees stop saving registers, and a pipeline that is stopped never tells their callers.
_NO_IPRA: Final = "-enable-ipra=0"


class LlcFailure(Error):
    """llc ran, and crashed or refused its input. The excerpt is its complaint."""


class Pipeline:
    def __init__(self, subject: Subject, llc: str, features: str) -> None:
        self.subject = subject
        self.target = target = subject.compilation.backend.target
        level = "-O3" if target.options.optimize else "-O0"
        self._command = llc, level, f"-mtriple={target.triple}", f"-mcpu={target.processor}", f"-mattr={features}"

    def passes(self) -> tuple[list[str], list[str]]:
        """Those on IR and those from selection on, as `-stop-after` names them."""
        return _passes(self._command)

    def compile_until(self, place: str) -> str:
        return self._compile(_NO_IPRA, f"-stop-after={place}").decode(errors="replace")

    def stopped(self, place: str) -> str | Error:
        try:
            return self.compile_until(place)
        except Error as error:
            return error

    @cached_property
    def assembly(self) -> str:
        return self._compile().decode(errors="replace")

    def final_code(self) -> LoadedProgram:
        name = f"{self.subject.compilation.name} (compiled by llc)"
        if self.target.triple.startswith("nvptx"):
            return load_ptx(self.assembly, name)
        return load_code_object(self._compile("-filetype=obj"), name)

    def _compile(self, *flags: str) -> bytes:
        return _run((*self._command, *flags), self.subject.whole_text).stdout


@cache
def _passes(command: tuple[str, ...]) -> tuple[list[str], list[str]]:
    dumps = _run((*command, _NO_IPRA, "-print-after-all", "-filter-print-funcs=f"), _PROBE).stderr
    names = [name for name, _ in groupby(_DUMP.findall(dumps.decode(errors="replace"))) if name not in _NO_STOPS]
    places = numbered([name for name in names if not name.endswith("asm-printer")])
    selector = next((index for index, place in enumerate(places) if place in _SELECTORS), None)
    if selector is None:
        raise Error("this does not list its passes as LLVM 22's llc does", Location(command[0]))
    return places[:selector], places[selector:]


def _run(command: tuple[str, ...], text: str) -> subprocess.CompletedProcess[bytes]:
    llc = Location(command[0])
    try:
        done = subprocess.run([*command, "-o", "-"], input=text.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS)
    except OSError as error:
        raise Error(f"cannot run it: {error.strerror}", llc) from None
    except subprocess.TimeoutExpired:
        raise LlcFailure(f"it did not finish in {_TIMEOUT_SECONDS} seconds", llc) from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        complaints = (line for pattern in _COMPLAINTS for line in lines if re.search(pattern, line))
        raise LlcFailure(f"it failed with status {done.returncode}", llc, next(complaints, ""))
    return done
