"""Checks lanemask's own passes: each one that changes the program is verified and executed, in order."""

import os
import traceback

from lanemask.core.errors import Error, InternalError
from lanemask.core.passes import Pass
from lanemask.driver import verify
from lanemask.mir.manager import check_form, run_pass
from lanemask.mir.model import Module
from lanemask.runtime.programs import load_compiled
from lanemask.validate.judge import Judge, Progress
from lanemask.validate.launches import Launch
from lanemask.validate.listing import list_module
from lanemask.validate.report import EMISSION, Report, Stage, Status, numbered
from lanemask.validate.subject import Subject, load


def check_passes(
    subject: Subject,
    launch: Launch | None,
    passes: list[Pass],
    *,
    emits: bool = True,
    trusted: int = 0,
    progress: Progress | None = None,
) -> Report:
    """With `emits`, the passes end a pipeline, and the final code is run too. The first `trusted` are not judged.

    If the input cannot be executed, only the verifier judges the passes.
    """
    judge = Judge(subject, launch, progress)
    if judge.input.status is Status.WRONG:
        return judge.report
    module = subject.read()
    code, _ = list_module(module)
    for index, (step, name) in enumerate(zip(passes, numbered([step.name for step in passes]), strict=True)):
        stage = _run(judge, step, name, module)
        if stage.status is Status.SKIPPED and index >= trusted:
            stage = _after_pass(judge, step, name, module, code)
        judge.record(stage)
        if stage.status in (Status.WRONG, Status.REFUSED):
            return judge.report
        code = stage.code or code
    if emits:
        judge.record(_after_emission(judge, subject, module))
    return judge.report


def _run(judge: Judge, step: Pass, name: str, module: Module) -> Stage:
    try:
        check_form(step, module)
        run_pass(step, module)
    except Exception as error:
        return _failed(judge, name, error)
    return Stage(name, Status.SKIPPED)


def _after_pass(judge: Judge, step: Pass, name: str, module: Module, earlier_code: str) -> Stage:
    code, language = "", judge.input.language
    try:
        code, language = list_module(module)
        if code == earlier_code:
            return Stage(name, Status.UNCHANGED)
        verify(module, step.name)
    except Error as error:
        return Stage(name, Status.WRONG, code, language, str(error))
    except Exception as error:
        judge.report.note_crash(f"after {name}, the printer or the verifier", error)
        return Stage(name, Status.WRONG, code, language, f"what it leaves is malformed: {_describe(error)}")
    return judge.judge(name, code, language, lambda: load(module))


def _after_emission(judge: Judge, subject: Subject, module: Module) -> Stage:
    try:
        program = subject.compilation.backend.emit(module)
        code = program.text
    except Exception as error:
        return _failed(judge, EMISSION, error)
    name = f"{subject.compilation.name} (compiled for {program.target})"
    return judge.judge(EMISSION, code, "assembly", lambda: load_compiled(program, name))


def _failed(judge: Judge, name: str, error: Exception) -> Stage:
    if isinstance(error, Error) and not isinstance(error, InternalError):
        return Stage(name, Status.REFUSED, problem=str(error))
    judge.report.note_crash(name, error)
    return Stage(name, Status.WRONG, problem=f"it crashes: {_describe(error.__cause__ or error)}")


def _describe(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} in {frame.name}, {os.path.basename(frame.filename)}:{frame.lineno}"
