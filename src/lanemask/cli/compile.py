"""`lanemask compile`. Its start-up is a part of every compilation, so what only some need is imported by those."""

from __future__ import annotations

import os
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Final

from lanemask.backends import with_wave_size
from lanemask.cli.files import LINK, STANDARD_STREAM, protect_inputs, read_text, write_bytes
from lanemask.cli.options import Option
from lanemask.core.errors import Error, Location
from lanemask.core.program import Kernel
from lanemask.driver import FP_CONTRACT_MODES, Compilation, free_ir
from lanemask.ir.target import Options
from lanemask.mir.model import Module

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_AMDGPU_FORMATS: Final = ("hsaco", "o", "s", "mir")
_NVPTX_FORMATS: Final = ("ptx", "s", "mir")
DISABLE_PASS: Final = Option("--disable-pass", "disabled", "leave out an optional pass; may be repeated", [], "NAME")
OPTIONS: Final = [
    Option("--target", "target", "a processor, such as gfx1030 or sm_90", None, "CPU"),
    Option("--features", "features", "as llc's -mattr: --features=+wavefrontsize64", "", "LIST"),
    Option(
        "--fp-contract",
        "fp_contract",
        "fuse a multiply and an add where the IR allows it (on, the default), everywhere, or nowhere",
        "on",
        choices=FP_CONTRACT_MODES,
    ),
    LINK,
    Option("-O", "level", "-O0 runs only the passes that it must", "3", choices=("0", "1", "2", "3")),
    DISABLE_PASS,
    Option("--stats", "stats", "print each kernel's registers, spills, LDS, code size and occupancy", False),
    Option(
        "-o",
        "output",
        "a file, whose suffix chooses the format, or a folder for several inputs (default: text on standard output)",
        STANDARD_STREAM,
        "PATH",
    ),
    Option(
        "--format",
        "format",
        "in place of the output's suffix (default in a folder: hsaco or ptx)",
        "",
        choices=("hsaco", "o", "s", "ptx", "mir"),
    ),
]


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanemask compile saxpy.ll --target gfx1030 -o saxpy.hsaco"
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="LLVM IR or bitcode, or a .mir that lanemask wrote; - is standard input. Several compile in parallel",
    )
    for option in OPTIONS:
        option.add_to(parser)


def execute(options: Namespace | SimpleNamespace) -> int:
    if len(options.inputs) > 1 or options.output.endswith(os.sep) or os.path.isdir(options.output):
        from lanemask.cli.batch import compile_into_folder

        return compile_into_folder(options)
    protect_inputs([*options.inputs, *options.link], [options.output])
    code, kernels = compile_file(options, options.inputs[0], options.output)
    write_bytes(options.output, code)
    if options.stats:
        from lanemask.cli.statistics import print_statistics

        print_statistics({options.inputs[0]: kernels}, sys.stderr if options.output == STANDARD_STREAM else sys.stdout)
    return 0


def formats_of(target: str) -> tuple[str, ...]:
    """The first is the one that a runtime loads."""
    return _NVPTX_FORMATS if target.startswith("sm_") else _AMDGPU_FORMATS


def compile_file(options: Namespace | SimpleNamespace, source: str, output: str) -> tuple[bytes, list[Kernel]]:
    """What is to be written to `output`, and for `--stats` the kernels."""
    settings = Options(options.level != "0", options.fp_contract, disabled=options.disabled)
    text = read_text(source)
    features = with_wave_size(options.features, text, options.target)
    compilation = Compilation(source, options.target, features, settings, options.link)
    format, formats = options.format or os.path.splitext(output)[1][1:].lower() or "s", formats_of(options.target)
    if format not in formats:
        message = f"cannot write .{format} for {options.target}: the suffix must be one of .{', .'.join(formats)}"
        raise Error(message, Location(output))
    is_mir = source.lower().endswith(".mir")
    try:
        module = compilation.resume(text) if is_mir else compilation.lower(text, None if format == "mir" else free_ir)
        return _code(compilation, module, format), compilation.backend.describe(module) if options.stats else []
    except Exception as cause:
        raise compilation.reported(cause, text, is_mir)  # noqa: B904, since it may be `cause` itself


def _code(compilation: Compilation, module: Module, format: str) -> bytes:
    backend = compilation.backend
    if format == "mir":
        from lanemask.mir.text.resuming import print_stopped

        return print_stopped(module, backend.pipeline, len(backend.pipeline)).encode()
    if format == "hsaco":
        return backend.emit(module).binary or b""
    if format == "o" and backend.emit_relocatable is not None:
        return backend.emit_relocatable(module)
    return backend.emit_assembly(module).encode()
