"""The launch and the target that a command line gives, for the commands that run a kernel."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lanemask.backends import AMDGPU, NVPTX, processor_in_triple, with_wave_size
from lanemask.cli import files
from lanemask.core.errors import Error, Location
from lanemask.ir.text.parser import parse_header, parse_module

if TYPE_CHECKING:
    from lanemask.runtime.launch_file import LaunchFile


def add_shared_arguments(parser: ArgumentParser) -> None:
    """Those of both `check` and `reduce`."""
    parser.add_argument("--launch", metavar="FILE", help="the launch file (default: invent a small launch)")
    parser.add_argument("--target", metavar="CPU", help="a processor (default: the launch's, or else the module's)")
    files.add_link_argument(parser)
    parser.add_argument("-O", dest="level", choices="0123", default="3", help="-O0 takes the unoptimised pipeline")
    add_step_limit(parser)


def add_step_limit(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-steps", type=_positive, metavar="N", help="the instructions that a wave may issue (default: a million)"
    )


def step_limit(options: Namespace) -> int:
    from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS

    return int(options.max_steps or DEFAULT_MAX_STEPS)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, found {text!r}")
    return int(text)


def read_launch(options: Namespace, outputs: list[str]) -> LaunchFile | None:
    """The last of the inputs is known only then, so this also keeps `outputs` off them."""
    from lanemask.runtime.launch_file import LaunchFile

    launch_file = LaunchFile(files.read_text(options.launch), options.launch) if options.launch else None
    files.protect_inputs([options.input, *options.link, *(launch_file.paths if launch_file else [])], outputs)
    return launch_file


@contextmanager
def misfits_located(launch_file: LaunchFile | None) -> Iterator[None]:
    from lanemask.runtime.request import Misfit

    try:
        yield
    except Misfit as misfit:
        raise (launch_file.locate(misfit) if launch_file else misfit) from None


def target_of(options: Namespace, launch_file: LaunchFile | None, text: str, is_mir: bool) -> tuple[str, str]:
    """The processor and its features."""
    processor = options.target or (launch_file and launch_file.cpu) or _processor_of(text, options.input, is_mir)
    return processor, with_wave_size(launch_file.features if launch_file else "", text, processor)


def _processor_of(text: str, name: str, is_mir: bool) -> str:
    from lanemask.mir.text.parser import embedded_ir

    text = embedded_ir(text) if is_mir else text
    header = parse_header(text, name)
    if header.triple and not header.triple.startswith((*AMDGPU, *NVPTX)):
        position = text.find(f'"{header.triple}"')
        raise header.source.error(position, f"this module is for {header.triple}, which is neither AMDGPU nor NVPTX")
    module = parse_module(text, name)
    for function in module.definitions():
        if processor := function.attributes.strings.get("target-cpu"):
            return processor
    if not module.triple:
        raise Error("the module names no target: give --target", Location(name))
    return "sm_90" if module.triple.startswith("nvptx") else processor_in_triple(module.triple) or "gfx1030"
