"""`lanemask compile` for several inputs: one process for each core, and one output for each input."""

import gc
import multiprocessing
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from lanemask.backends import find_backend
from lanemask.cli.compile import compile_file, formats_of
from lanemask.cli.files import INPUTS, STANDARD_STREAM, protect_inputs, write_bytes
from lanemask.cli.statistics import print_statistics
from lanemask.cli.status import UsageError
from lanemask.core.errors import Error, Location
from lanemask.core.program import Kernel
from lanemask.core.signals import CTRL_C, SignalPause
from lanemask.core.workers import follow_parent, usable_cores
from lanemask.ir.target import Options

Result = tuple[bytes, list[Kernel]] | Error


def compile_into_folder(options: Namespace | SimpleNamespace) -> int:
    """A rejected input does not stop the others. Errors appear in the order of the inputs."""
    find_backend(options.target, options.features, Options(disabled=options.disabled))  # a mistake is told once
    outputs = _outputs(options.inputs, options.output, options.format or formats_of(options.target)[0])
    protect_inputs([*options.inputs, *options.link], list(outputs.values()))
    kernels = {}
    with closing(_compile_all(options, outputs)) as results:
        for (source, output), result in zip(outputs.items(), results, strict=True):
            try:
                kernels[source] = _write(output, result)
            except Error as error:
                print(error, file=sys.stderr, flush=True)
    if options.stats:
        print_statistics(kernels, sys.stdout)
    return 0 if len(kernels) == len(outputs) else 1


def _outputs(inputs: list[str], folder: str, format: str) -> dict[str, str]:
    """Each input keeps its path below the folder that they share, so that a/k.ll and b/k.ll stay apart."""
    if STANDARD_STREAM in inputs:
        raise UsageError("standard input has no name to give its output: compile it alone, to a file")
    if folder == STANDARD_STREAM or not (folder.endswith(os.sep) or os.path.isdir(folder)):
        raise UsageError(f"several inputs need a folder for their outputs: give -o FOLDER{os.sep}")
    paths = {Path(os.path.abspath(source)): source for source in inputs}
    shared = os.path.commonpath([path.parent for path in paths])
    sources: dict[str, str] = {}
    for path, source in paths.items():
        output = os.path.join(folder, f"{os.path.splitext(os.path.relpath(path, shared))[0]}.{format}")
        if sources.setdefault(output, source) != source:
            raise Error(f"this and {sources[output]} would both be written to {output}", Location(source))
    return {source: output for output, source in sources.items()}


def _write(output: str, result: Result) -> list[Kernel]:
    if isinstance(result, Error):
        raise result
    try:
        os.makedirs(os.path.dirname(output), exist_ok=True)
    except OSError as error:
        raise Error(f"cannot write it: {error.strerror}", Location(output)) from None
    write_bytes(output, result[0])
    return result[1]


def _compile_all(options: Namespace | SimpleNamespace, outputs: dict[str, str]) -> Generator[Result, None, None]:
    """The workers write nothing, so they can be ended at any moment."""
    bystanders = multiprocessing.active_children()
    pool = ProcessPoolExecutor(min(len(outputs), usable_cores()), initializer=follow_parent)
    try:
        with SignalPause(CTRL_C):
            waiting = [pool.submit(_attempt, options, *pair) for pair in outputs.items()][::-1]
        if signal.getsignal(signal.SIGINT) == signal.SIG_DFL:  # busy workers would outlive this process
            signal.signal(signal.SIGINT, signal.default_int_handler)
        while waiting:
            yield waiting.pop().result()
        pool.shutdown()
    except BrokenExecutor:
        raise Error("a compiling process was killed, perhaps for lack of memory: give fewer inputs at once") from None
    finally:
        for worker in multiprocessing.active_children():
            if worker not in bystanders:
                worker.kill()


def _attempt(options: Namespace | SimpleNamespace, source: str, output: str) -> Result:
    try:
        return compile_file(options, source, output)
    except Error as error:
        return error
    finally:
        INPUTS.clear()
        gc.collect()  # the collector is off, and this process goes on to other inputs
