"""`lanemask run`: runs a kernel as a launch file says, and judges its buffers.

Every command imports this module, so the runtime and NumPy are imported only inside its functions.
"""

from __future__ import annotations

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import lanemask
from lanemask.cli import files
from lanemask.cli.launching import add_step_limit, misfits_located, step_limit
from lanemask.cli.status import UsageError
from lanemask.core.errors import Error, Location

if TYPE_CHECKING:
    from lanemask.runtime.launch_file import LaunchFile
    from lanemask.runtime.programs import LoadedProgram

_IR_SUFFIXES = (".ll", ".bc")
_PTX_START = r"(?m)^[ \t]*\.version\s+\d+\.\d"


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanemask run saxpy.ll --launch saxpy.json --save out.npz"
    parser.add_argument("program", metavar="PROGRAM", help="a .ll, .bc, .mir, .ptx, .s, .o or .hsaco file")
    parser.add_argument("--launch", required=True, metavar="FILE", help="the launch file (JSON)")
    parser.add_argument("--interpret", action="store_true", help="run the IR itself, without compiling it")
    files.add_link_argument(parser)
    parser.add_argument("--save", metavar="FILE", help="write every buffer to this .npz file")
    parser.add_argument("--stats", metavar="FILE", help="write the emulator's counts to this JSON file")
    parser.add_argument("--profile", action="store_true", help="show what each line of the source costs")
    parser.add_argument("--device", choices=("emulator", "cuda"), default="emulator", help="default: emulator")
    add_step_limit(parser)


def execute(options: Namespace) -> int:
    import json
    from contextlib import nullcontext
    from dataclasses import asdict, replace

    from lanemask.runtime.archives import as_archive
    from lanemask.runtime.attended import run_attended
    from lanemask.runtime.launch_file import LaunchFile
    from lanemask.runtime.verdicts import judge

    if (options.stats or options.profile) and options.device != "emulator":
        flag = "--stats" if options.stats else "--profile"
        raise UsageError(f"{flag} needs the emulator: a GPU does not give its counts")
    if options.interpret and (options.stats or options.device != "emulator"):
        flag = "--stats" if options.stats else "--device"
        raise UsageError(f"{flag} needs compiled code, and --interpret makes none")
    launch = LaunchFile(files.read_text(options.launch), options.launch)
    files.protect_inputs([options.program, *launch.paths, *options.link], [options.save, options.stats])
    console = sys.stderr if files.STANDARD_STREAM in (options.save, options.stats) else sys.stdout
    request = replace(launch.request, max_steps=step_limit(options), output=console)
    with misfits_located(launch):
        program = _load(options.program, launch, options.interpret, options.link)
        with lanemask.profile() if options.profile else nullcontext() as profile:
            stats = run_attended(program, request, options.device, saves_crash=False)  # the command is saved
    verdicts = [judge(name, array, launch.expectations[name]) for name, array in launch.arrays.items()]
    for verdict in verdicts:
        print(verdict.text, file=console)
    if profile is not None:
        print(f"\n{profile}", file=console)
    if options.save:
        files.write_bytes(options.save, as_archive(launch.arrays))
    if options.stats and stats is not None:
        files.write_bytes(options.stats, json.dumps(asdict(stats), indent=2).encode() + b"\n")
    return 0 if all(verdict.is_right for verdict in verdicts) else 1


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _load(path: str, launch: LaunchFile, interprets: bool, link: list[str]) -> LoadedProgram:
    from lanemask.runtime import programs

    suffix = _suffix(path)
    if interprets and suffix not in _IR_SUFFIXES:
        raise Error("--interpret runs LLVM IR; give a .ll file", Location(path))
    if link and suffix not in _IR_SUFFIXES:
        raise Error("--link adds to LLVM IR; give a .ll file", Location(path))
    if suffix in _IR_SUFFIXES or suffix == ".mir":
        return _load_for_target(path, launch, interprets, link)
    if suffix == ".ptx":
        return programs.load_ptx(files.read_text(path), path)
    if suffix in (".o", ".hsaco"):
        return programs.load_code_object(files.read_bytes(path), path)
    if suffix == ".s":
        from lanemask.amdgpu.isa.assembler import assemble

        text = files.read_text(path)
        if re.search(_PTX_START, text):  # llc writes PTX under this suffix too
            return programs.load_ptx(text, path)
        return programs.load_code_object(assemble(text, path), path)
    problem = "the name does not tell what kind of program this is"
    raise Error(f"{problem}; give a .ll, .bc, .mir, .ptx, .s, .o or .hsaco file", Location(path))


def _load_for_target(path: str, launch: LaunchFile, interprets: bool, link: list[str]) -> LoadedProgram:
    """IR or MIR, for which the launch file names the processor."""
    from lanemask.backends import find_backend, with_wave_size
    from lanemask.driver import Compilation
    from lanemask.ir.target import Options
    from lanemask.runtime.programs import load_compiled, load_ir
    from lanemask.runtime.request import Misfit
    from lanemask.runtime.stages import load_stage

    is_mir = _suffix(path) == ".mir"
    if not launch.cpu:
        purpose = "run MIR" if is_mir else "interpret LLVM IR" if interprets else "compile LLVM IR"
        raise Misfit(f"'cpu' is missing, and is needed to {purpose}")
    for key, features in (("cpu", ""), ("features", launch.features)):  # so that the launch file gets the blame
        try:
            find_backend(launch.cpu, features, Options())
        except Error as error:
            raise Misfit(error.message, key) from None
    text = files.read_text(path)
    if is_mir or interprets:
        features = with_wave_size(launch.features, text, launch.cpu)
        module = Compilation(path, launch.cpu, features, Options(), link).read(text, is_mir)
        return load_stage(module) if is_mir else load_ir(module.source)
    program = lanemask.compile(text, target=launch.cpu, features=launch.features, name=path, link=link)
    return load_compiled(program, f"{path} (compiled for {launch.cpu})")
