"""The command line of `lanemask`, with all its commands."""

from argparse import ArgumentParser, Namespace

import lanemask
from lanemask.cli import check, compile, fuzz, reduce, run
from lanemask.cli.status import version

_COMMANDS = (
    ("compile", compile, "compile LLVM IR to a code object, assembly or PTX"),
    ("run", run, "run a kernel in the emulator or on a GPU, and compare its buffers with the expected ones"),
    ("check", check, "run a kernel after every pass, and name the first pass that changes its results"),
    ("fuzz", fuzz, "compile and run random kernels, and save those whose results are wrong"),
    ("reduce", reduce, "shrink a kernel while the same pass fails on it, and write it as a lit test"),
)


def parse(words: list[str]) -> Namespace:
    """Its `execute` carries the command out, and `words` repeat it."""
    parser = ArgumentParser(
        prog="lanemask", description=lanemask.__doc__, epilog="example: lanemask run saxpy.ll --launch saxpy.json"
    )
    parser.add_argument("--version", action="version", version=version())
    parser.set_defaults(words=["lanemask", *words])
    commands = parser.add_subparsers(required=True, title="commands")
    for name, module, summary in _COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser.parse_args(words)
