"""Runs passes over LLVM IR as LLVM's opt does. A pass is preceded by those that give it the form which it needs.

examples:
  lanemask-opt -S -mtriple=amdgcn-amd-amdhsa -passes=amdgpu-late-codegenprepare,verify kernel.ll
  lanemask-opt -mtriple=amdgcn -passes='print<uniformity>' -disable-output kernel.ll
"""

import sys

from lanemask.cli.files import STANDARD_STREAM, write_bytes
from lanemask.cli.llvm.catalog import Catalog
from lanemask.cli.llvm.command_line import CommandLine, Flag, run_command
from lanemask.cli.llvm.flags import OTHER_FLAGS, TARGET_FLAGS, WATCHING_FLAGS
from lanemask.cli.llvm.inputs import Input
from lanemask.cli.llvm.runner import Runner
from lanemask.cli.status import UsageError
from lanemask.core.passes import Form, Pass, with_prerequisites
from lanemask.driver import verify
from lanemask.ir import model as ir
from lanemask.ir.passes.dead_code import DEAD_CODE
from lanemask.ir.passes.kinds import FunctionPass, ModulePass
from lanemask.ir.target import Options
from lanemask.ir.text.print_uniformity import print_uniformity
from lanemask.ir.text.printer import print_module
from lanemask.ir.verifier import verify_module

FLAGS = [
    Flag("S", "", "write the IR as text, which is the only format"),
    Flag("o", "FILE", "the output (default: standard output)"),
    Flag("disable-output", "", "write no IR"),
    Flag("passes", "PIPELINE", "passes with commas between them; each may also be given as a flag, -PASS"),
    Flag("p", "PIPELINE"),
    Flag("O", "0|1|2|3", "above 0, first run the optimisations that take any IR"),
    *TARGET_FLAGS,
    *WATCHING_FLAGS,
    *OTHER_FLAGS,
]
EXTRA_PASSES: list[Pass] = [
    DEAD_CODE,
    ModulePass("verify", verify_module),
    FunctionPass("print<uniformity>", lambda function: print(print_uniformity(function), end="", file=sys.stderr)),
]


def main(arguments: list[str] | None = None) -> int:
    return run_command("lanemask-opt", __doc__, FLAGS, _execute, arguments)


def _execute(line: CommandLine) -> None:
    source = Input(line, Options(True, line.text("fp-contract", "on")))
    catalog = Catalog(source.backend.pipeline, EXTRA_PASSES)
    passes = _passes(line, catalog)
    runner = Runner(line, catalog)
    if not line.is_on("S") and not line.is_on("disable-output"):
        raise UsageError("bitcode is not supported: give -S or -disable-output")
    module = source.read(is_mir=False)
    _record_target(line, module.source)
    runner.run(with_prerequisites(passes, catalog.pipeline), module)
    verify(module, passes[-1].name if passes else "")
    if not line.is_on("disable-output"):
        write_bytes(line.text("o", STANDARD_STREAM), print_module(module.source).encode())


def _passes(line: CommandLine, catalog: Catalog) -> list[Pass]:
    passes = catalog.parse(f"default<O{line.text('O', '0')}>")
    for name in line.unknown:
        if name not in catalog.passes:
            raise line.unknown_flag(name, catalog.passes)
        passes.append(catalog.find(name))
    passes += catalog.parse(line.text("passes") or line.text("p"))
    for step in passes:
        if (step.needs | step.gives) & Form.MACHINE:
            raise UsageError(f"{step.name} works on machine code: run it with lanemask-llc")
    return passes


def _record_target(line: CommandLine, module: ir.Module) -> None:
    """As in LLVM, -mcpu and -mattr stay with the functions, for the tool that reads them next."""
    for function in module.definitions():
        strings = function.attributes.strings
        if line.text("mcpu") and "target-cpu" not in strings:
            function.attributes = function.attributes.with_string("target-cpu", line.text("mcpu"))
        if line.texts("mattr"):
            features = filter(None, [strings.get("target-features"), *line.texts("mattr")])
            function.attributes = function.attributes.with_string("target-features", ",".join(features))
