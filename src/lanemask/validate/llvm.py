"""Checks LLVM 22's pipeline, through what `llc -stop-after` prints.

The IR stages are all run, in order, because a later pass may hide the poison that an earlier one made. The machine
stages are many more, so they are bisected, and only if the final code is wrong.
"""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Final

from lanemask.core.errors import Error, Location
from lanemask.driver import read_ir, read_mir
from lanemask.ir.text.printer import print_module
from lanemask.mir.text.parser import embedded_ir
from lanemask.runtime.programs import LoadedProgram, load_code_object, load_ptx
from lanemask.validate.judge import Judge, Progress
from lanemask.validate.launches import Launch
from lanemask.validate.report import EMISSION, Report, Stage, Status, numbered
from lanemask.validate.subject import Subject, load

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


def check_llvm(
    subject: Subject, launch: Launch | None, llc: str, features: str = "", *, progress: Progress | None = None
) -> Report:
    """`llc` is the program's path. It raises `Error` if it cannot be run, or cannot compile the input."""
    pipeline = Pipeline(subject, llc, features)
    ir_passes, machine_passes = pipeline.passes()
    assembly = pipeline.compile().decode(errors="replace")
    judge = Judge(subject, launch, progress, is_llvm=True)
    if judge.input.status is Status.RIGHT and _walk_ir(judge, pipeline, ir_passes):
        for stage in _bisect(judge, pipeline, machine_passes, _final_stage(judge, pipeline, assembly)):
            judge.record(stage)
    return judge.report


def check_llvm_stages(pipeline: "Pipeline", launch: Launch | None, places: list[str]) -> Report:
    """Only the stages with these names, until one is not right."""
    judge = Judge(pipeline.subject, launch, None, is_llvm=True)
    for place in places:
        if judge.report.stages[-1].status is not Status.RIGHT:
            break
        if place == EMISSION:
            judge.record(_final_stage(judge, pipeline, pipeline.compile().decode(errors="replace")))
        elif place in pipeline.passes()[1]:
            judge.record(_machine_stage(judge, pipeline, place))
        else:
            judge.record(_ir_stage(judge, pipeline, place, embedded_ir(pipeline.compile_until(place))))
    return judge.report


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

    def compile(self, *flags: str) -> bytes:
        return _run((*self._command, *flags), self.subject.whole_text).stdout

    def compile_until(self, place: str) -> str:
        return self.compile(_NO_IPRA, f"-stop-after={place}").decode(errors="replace")

    def stopped(self, place: str) -> str | Error:
        try:
            return self.compile_until(place)
        except Error as error:
            return error

    def final_code(self, assembly: str = "") -> LoadedProgram:
        """`assembly` is what llc makes of the subject, if that is known already."""
        name = f"{self.subject.compilation.name} (compiled by llc)"
        if self.target.triple.startswith("nvptx"):
            return load_ptx(assembly or self.compile().decode(errors="replace"), name)
        return load_code_object(self.compile("-filetype=obj"), name)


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


def _walk_ir(judge: Judge, pipeline: Pipeline, places: list[str]) -> bool:
    """Whether none of the stages is wrong."""
    pool = ThreadPoolExecutor(os.cpu_count())
    earlier = ""
    try:
        for place, output in zip(places, pool.map(pipeline.stopped, places), strict=True):
            if isinstance(output, Error):
                judge.record(Stage(place, Status.NOT_CHECKED, problem=str(output)))
                continue
            text = embedded_ir(output)
            stage = Stage(place, Status.UNCHANGED) if text == earlier else _ir_stage(judge, pipeline, place, text)
            judge.record(stage)
            if stage.status is Status.WRONG:
                return False
            earlier = text
    finally:
        pool.shutdown(cancel_futures=True)
    return True


def _ir_stage(judge: Judge, pipeline: Pipeline, place: str, text: str) -> Stage:
    try:
        module = read_ir(text, f"<after {place}>", pipeline.target)
    except Error as error:
        return Stage(place, Status.NOT_CHECKED, text, "ir", str(error))
    return judge.judge(place, print_module(module.source), "ir", lambda: load(module))


def _machine_stage(judge: Judge, pipeline: Pipeline, place: str) -> Stage:
    output = pipeline.stopped(place)
    if isinstance(output, Error):
        return Stage(place, Status.NOT_CHECKED, problem=str(output))
    return judge.judge(place, output, "mir", lambda: load(read_mir(output, f"<after {place}>", pipeline.target)))


def _final_stage(judge: Judge, pipeline: Pipeline, assembly: str) -> Stage:
    return judge.judge(EMISSION, assembly, "assembly", lambda: pipeline.final_code(assembly))


def _bisect(judge: Judge, pipeline: Pipeline, places: list[str], final: Stage) -> list[Stage]:
    """The stages up to the first wrong one. One that cannot be executed decides nothing, and its neighbour is tried."""
    stages = [*(Stage(place, Status.SKIPPED) for place in places), final]
    undecided = list(range(len(places))) if final.status is Status.WRONG else []
    while undecided:
        middle = len(undecided) // 2
        index = undecided[middle]
        stages[index] = stage = _machine_stage(judge, pipeline, places[index])
        if stage.status is Status.WRONG:
            stages, undecided = stages[: index + 1], undecided[:middle]
        elif stage.status is Status.RIGHT:
            undecided = undecided[middle + 1 :]
        else:
            del undecided[middle]
    for index in reversed(range(1, len(stages))):
        if stages[index].status is Status.NOT_CHECKED and "" != stages[index].code == stages[index - 1].code:
            stages[index] = replace(stages[index], status=Status.UNCHANGED, code="", problem="")
    return stages
