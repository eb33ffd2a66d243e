"""`lanemask check`: runs a kernel after every pass, and names the first bad one.

Every command imports this module, so the checker and NumPy are imported only inside its functions.
"""

from __future__ import annotations

import gc
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from lanemask.cli import files
from lanemask.cli.compile import DISABLE_PASS
from lanemask.cli.launching import add_shared_arguments, misfits_located, read_launch, step_limit, target_of
from lanemask.driver import Compilation
from lanemask.ir.target import Options

if TYPE_CHECKING:
    from lanemask.core.passes import Pass
    from lanemask.runtime.launch_file import LaunchFile
    from lanemask.validate.report import Report, Stage
    from lanemask.validate.subject import Subject

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's 700, collections take an eighth of a large kernel's check


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanemask check saxpy.ll --launch saxpy.json"
    parser.add_argument("input", metavar="FILE", help="LLVM IR or bitcode, or a .mir file")
    add_shared_arguments(parser)
    passes = parser.add_mutually_exclusive_group()
    passes.add_argument("--llc", metavar="PATH", help="check the passes of this llc, of LLVM 22, and not lanemask's")
    passes.add_argument("--pass", dest="only", metavar="NAME", help="check only this pass")
    DISABLE_PASS.add_to(parser)
    parser.add_argument("--html", metavar="FILE", help="also write the report as one self-contained page")
    parser.set_defaults(reject=parser.error)


def execute(options: Namespace) -> int:
    from lanemask.cli.crash import save_command
    from lanemask.validate.text import closing_lines

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    launch_file = read_launch(options, [options.html])
    with misfits_located(launch_file):
        report = _check(options, launch_file)
    if report.crash is not None:
        save_command(report.crash, options.words, files.INPUTS)
        print(report.crash, file=sys.stderr, flush=True)
    print(*closing_lines(report), sep="\n", flush=True)
    if options.html:
        from lanemask.validate.page import render

        files.write_bytes(options.html, render(report).encode(errors="backslashreplace"))
    return 0 if report.has_passed else 1


def _check(options: Namespace, launch_file: LaunchFile | None) -> Report:
    from lanemask.validate.launches import from_file
    from lanemask.validate.llvm import check_llvm
    from lanemask.validate.passes import check_passes
    from lanemask.validate.subject import Subject

    is_mir = options.input.lower().endswith(".mir")
    if is_mir and options.llc:
        options.reject("--llc takes LLVM IR, not MIR")
    if options.disabled and (options.llc or options.only):
        options.reject("--disable-pass changes lanemask's whole pipeline, so it goes with neither --llc nor --pass")
    text = files.read_text(options.input)
    processor, features = target_of(options, launch_file, text, is_mir)
    settings = Options(options.level != "0", disabled=options.disabled)
    compilation = Compilation(options.input, processor, features, settings, options.link)
    subject = Subject(compilation, text, is_mir, step_limit(options))
    launch = from_file(launch_file).limited(subject.max_steps) if launch_file else None
    if options.llc:
        return check_llvm(subject, launch, options.llc, features, progress=_show)
    return check_passes(subject, launch, _passes(options, subject), emits=not options.only, progress=_show)


def _passes(options: Namespace, subject: Subject) -> list[Pass]:
    from lanemask.cli.llvm.catalog import Catalog
    from lanemask.cli.status import UsageError
    from lanemask.core.passes import with_prerequisites
    from lanemask.mir.manager import scheduled
    from lanemask.mir.text.resuming import passes_done

    pipeline = subject.compilation.backend.pipeline
    if not options.only:
        return scheduled(pipeline[passes_done(subject.input, pipeline) :], subject.input)
    try:
        step = Catalog(pipeline, []).find(options.only)
    except UsageError as error:
        options.reject(str(error))
    return with_prerequisites([step], pipeline)


def _show(report: Report, stage: Stage) -> None:
    from lanemask.validate.text import stage_lines

    for line in stage_lines(report, stage):
        print(line, flush=True)
