"""`lanemask reduce`. Every command imports this module, so the reducer is imported only inside its functions."""

from __future__ import annotations

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from lanemask.cli import files
from lanemask.cli.launching import add_shared_arguments, misfits_located, read_launch, step_limit, target_of
from lanemask.core.errors import Error, Location

if TYPE_CHECKING:
    from lanemask.validate.failures import Compiler
    from lanemask.validate.reduce.reducer import Reducer


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanemask reduce kernel.ll --launch kernel.json -o small.ll"
    parser.add_argument("input", metavar="FILE", help="LLVM IR on which `lanemask check` fails")
    add_shared_arguments(parser)
    parser.add_argument("--llc", default="", metavar="PATH", help="the failing pass is this llc's, and not lanemask's")
    parser.add_argument(
        "-o", dest="output", required=True, metavar="FILE", help="the lit test; its launch is written beside it"
    )


def execute(options: Namespace) -> int:
    from rich.console import Console

    from lanemask.validate.failures import Compiler
    from lanemask.validate.launches import from_file
    from lanemask.validate.reduce.reducer import Reducer

    output, text = Path(options.output), files.read_text(options.input)
    if options.input.lower().endswith(".mir"):
        raise Error("only LLVM IR can be reduced, and this is MIR", Location(options.input))
    is_writable = output.parent.is_dir() and os.access(output.parent, os.W_OK)
    if not is_writable or output.is_dir() or options.output == files.STANDARD_STREAM:
        raise Error("the output must be a file in a folder that exists and can be written", Location(options.output))
    launch_file = read_launch(options, [options.output, *map(str, _launch_paths(output) if options.launch else [])])
    target, features = target_of(options, launch_file, text, False)
    compiler = Compiler(target, features, options.level != "0", options.llc, step_limit(options))
    launch = from_file(launch_file).limited(compiler.max_steps) if launch_file else None
    with misfits_located(launch_file):
        reducer = Reducer(compiler, compiler.subject(text, options.input, options.link), launch)
    original, failure = reducer.size, reducer.failure
    print(f"{failure.culprit} fails: {failure.symptom}", flush=True)
    try:
        with Console(stderr=True, quiet=not sys.stderr.isatty()).status(f"{original} instructions") as status:
            reducer.reduce(lambda size: status.update(f"{size} of {original} instructions are left"))
    finally:  # an interrupt keeps what was gained
        _write_test(reducer, compiler, output)
        print(f"wrote {output}: {reducer.size} of {original} instructions are left")
    return 0


def _launch_paths(output: Path) -> tuple[Path, Path]:
    return output.with_suffix(".launch.json"), output.with_suffix(".launch.npz")


def _write_test(reducer: Reducer, compiler: Compiler, output: Path) -> None:
    """It fails until the pass is put right."""
    from lanemask.validate.launches import as_files

    run = f"lanemask check %s {compiler.flags}"
    if reducer.launch is not None:
        launch_path, data_path = _launch_paths(output)
        launch, arrays = as_files(reducer.launch, compiler.target, compiler.features, data_path.name)
        files.write_bytes(str(data_path), arrays)
        files.write_bytes(str(launch_path), launch)
        run += f" --launch %S/{shlex.quote(launch_path.name)}"
    whose = "LLVM's " * bool(compiler.llc)
    comments = f"RUN: {run}", f"{whose}{reducer.failure.culprit}: {reducer.failure.symptom}"
    header = "".join(f"; {' '.join(comment.splitlines())}\n" for comment in comments)
    files.write_bytes(str(output), f"{header}\n{reducer.text}".encode())
