"""Compiles LLVM IR or MIR as LLVM's llc does, or runs some of the passes and prints MIR.

examples:
  lanemask-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 saxpy.ll -o saxpy.s
  lanemask-llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=si-fold-operands fold.mir -o -
"""

import re

from lanemask.cli.files import STANDARD_STREAM, write_bytes
from lanemask.cli.llvm.catalog import Catalog
from lanemask.cli.llvm.command_line import CommandLine, Flag, run_command
from lanemask.cli.llvm.flags import OTHER_FLAGS, TARGET_FLAGS, WATCHING_FLAGS
from lanemask.cli.llvm.inputs import Input
from lanemask.cli.llvm.runner import Runner
from lanemask.cli.status import UsageError
from lanemask.core.passes import Form, Pass, with_prerequisites
from lanemask.ir.target import Options
from lanemask.mir.manager import scheduled
from lanemask.mir.model import Module

FLAGS = [
    Flag("o", "FILE", "the output; - is standard output (default: the input's name with .s or .o)"),
    Flag("filetype", "asm|obj|null", "assembly or PTX, a relocatable object, or nothing"),
    Flag("x", "ir|mir", "the input's language (default: mir if its name ends in .mir)"),
    Flag("O", "0|1|2|3", "-O0 runs only the passes that it must; the others run them all"),
    *TARGET_FLAGS,
    Flag("run-pass", "PASSES", "run only these passes, and print MIR; 'none' runs none"),
    Flag("passes", "PIPELINE", "the same, in the syntax of LLVM's new pass manager"),
    Flag("start-before", "PASS", "skip the passes before this one; PASS,1 is its second instance"),
    Flag("start-after", "PASS", "and this one too"),
    Flag("stop-before", "PASS", "stop before this pass, and print MIR"),
    Flag("stop-after", "PASS", "stop after it"),
    Flag("simplify-mir", "", "leave out of printed MIR what a reader can infer"),
    Flag("verify-machineinstrs", "", "verify the machine code after every pass"),
    Flag("sink-insts-to-avoid-spills", "", "let machine-sink move instructions into cycles"),
    *WATCHING_FLAGS,
    *OTHER_FLAGS,
]
_PLACES = ("start-before", "start-after", "stop-before", "stop-after")
_SUFFIXES = {"asm": ".s", "obj": ".o"}


def main(arguments: list[str] | None = None) -> int:
    return run_command("lanemask-llc", __doc__, FLAGS, _execute, arguments)


def _execute(line: CommandLine) -> None:
    if line.unknown:
        raise line.unknown_flag(line.unknown[0])
    options = Options(line.text("O") != "0", line.text("fp-contract", "on"))
    options.sink_to_avoid_spills = line.is_on("sink-insts-to-avoid-spills")
    source = Input(line, options)
    if not source.triple and not source.processor:
        raise source.error("the module names no target: give -mtriple and -mcpu")
    catalog = Catalog(source.backend.pipeline, [])
    runner = Runner(line, catalog, line.is_on("verify-machineinstrs"))
    is_listed = line.text("run-pass") or line.text("passes")
    output = (_run_listed_passes if is_listed else _run_pipeline)(line, source, catalog, runner)
    if line.text("filetype") != "null":
        write_bytes(line.text("o") or _default_output(line), output)


def _run_listed_passes(line: CommandLine, source: Input, catalog: Catalog, runner: Runner) -> bytes:
    from lanemask.mir.text.printer import print_mir

    given = [name for name in ("run-pass", "passes", *_PLACES) if line.text(name)]
    if len(given) > 1:
        raise UsageError(f"-{given[0]} and -{given[1]} cannot be used together")
    passes = [catalog.find(name) for name in line.texts("run-pass") if name != "none"]
    passes = with_prerequisites(passes + catalog.parse(line.text("passes")), catalog.pipeline)
    module = _read(line, source)
    _require_code_generator(source, passes, emits_code=False)
    runner.run(passes, module)
    return print_mir(module, line.is_on("simplify-mir")).encode()


def _run_pipeline(line: CommandLine, source: Input, catalog: Catalog, runner: Runner) -> bytes:
    from lanemask.mir.text.resuming import is_resumable, passes_done, print_stopped

    start, stop = _place(line, catalog, "start"), _place(line, catalog, "stop")
    module = _read(line, source)
    if start is None:
        start = passes_done(module, catalog.pipeline)
    if stop is not None and stop < start:
        raise UsageError("the place to stop comes before the place to start")
    passes = scheduled(catalog.pipeline[start:stop], module)
    if not is_resumable(module):  # nothing says that the passes which are skipped have run
        passes = with_prerequisites(passes, catalog.pipeline)
    _require_code_generator(source, passes, emits_code=stop is None)
    runner.run(passes, module)
    if stop is None:
        return _code(line, source, module)
    return print_stopped(module, catalog.pipeline, stop, line.is_on("simplify-mir")).encode()


def _read(line: CommandLine, source: Input) -> Module:
    return source.read(line.text("x", "mir" if line.input.lower().endswith(".mir") else "ir") == "mir")


def _require_code_generator(source: Input, passes: list[Pass], emits_code: bool) -> None:
    if source.backend.refusal and (emits_code or any(step.gives & (Form.MACHINE | Form.ALLOCATED) for step in passes)):
        raise source.error(source.backend.refusal)


def _place(line: CommandLine, catalog: Catalog, verb: str) -> int | None:
    """The number of passes before the place where the flags say to start or to stop."""
    before, after = line.text(f"{verb}-before"), line.text(f"{verb}-after")
    if before and after:
        raise UsageError(f"-{verb}-before and -{verb}-after cannot be used together")
    if after:
        return catalog.position(after) + 1
    return catalog.position(before) if before else None


def _code(line: CommandLine, source: Input, module: Module) -> bytes:
    if line.text("filetype") != "obj":
        return source.backend.emit_assembly(module).encode()
    if source.backend.emit_relocatable is None:
        raise UsageError("-filetype=obj is not supported for NVPTX: ptxas makes the object")
    return source.backend.emit_relocatable(module)


def _default_output(line: CommandLine) -> str:
    if line.input == STANDARD_STREAM:
        return STANDARD_STREAM
    return re.sub(r"\.(ll|mir)$", "", line.input) + _SUFFIXES[line.text("filetype", "asm")]
