"""Checks LLVM 22's pipeline, through what `llc -stop-after` prints.

The IR stages are all run, in order, because a later pass may hide the poison that an earlier one made. The machine
stages are many more, so they are bisected, and only if the final code is wrong.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from lanemask.core.errors import Error
from lanemask.driver import read_ir, read_mir
from lanemask.ir.text.printer import print_module
from lanemask.mir.text.parser import embedded_ir
from lanemask.validate.judge import Judge, Progress
from lanemask.validate.launches import Launch
from lanemask.validate.llc import Pipeline
from lanemask.validate.report import EMISSION, Report, Stage, Status
from lanemask.validate.subject import Subject, load


def check_llvm(
    subject: Subject, launch: Launch | None, llc: str, features: str = "", *, progress: Progress | None = None
) -> Report:
    """`llc` is the program's path. It raises `Error` if it cannot be run, or cannot compile the input."""
    pipeline = Pipeline(subject, llc, features)
    ir_passes, machine_passes = pipeline.passes()
    assembly = pipeline.assembly  # llc's refusal comes before any stage
    judge = Judge(subject, launch, progress, is_llvm=True)
    if judge.input.status is Status.RIGHT and _walk_ir(judge, pipeline, ir_passes):
        for stage in _bisect(judge, pipeline, machine_passes, _final_stage(judge, pipeline, assembly)):
            judge.record(stage)
    return judge.report


def check_llvm_stages(pipeline: Pipeline, launch: Launch | None, places: list[str]) -> Report:
    """Only the stages with these names, until one is not right."""
    judge = Judge(pipeline.subject, launch, None, is_llvm=True)
    for place in places:
        if judge.report.stages[-1].status is not Status.RIGHT:
            break
        if place == EMISSION:
            judge.record(_final_stage(judge, pipeline, pipeline.assembly))
        elif place in pipeline.passes()[1]:
            judge.record(_machine_stage(judge, pipeline, place))
        else:
            judge.record(_ir_stage(judge, pipeline, place, embedded_ir(pipeline.compile_until(place))))
    return judge.report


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
    return judge.judge(EMISSION, assembly, "assembly", pipeline.final_code)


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
