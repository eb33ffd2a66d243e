"""`lanemask compile` for several inputs: one process for each core, and one output for each input."""

import gc
import os
import signal
import sys
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

from lanemask.backends import find_backend
from lanemask.cli.compile import compile_file, formats_of
from lanemask.cli.files import STANDARD_STREAM, protect_inputs
from lanemask.cli.statistics import print_statistics
from lanemask.core.errors import Error, Location
from lanemask.core.program import Kernel
from lanemask.ir.target import Options


def compile_into_folder(options: Namespace | SimpleNamespace) -> int:
    """A rejected input does not stop the others. Errors appear in the order of the inputs."""
    find_backend(options.target, options.features, Options(disabled=options.disabled))  # a mistake is told once
    outputs = _outputs(options.inputs, options.output, options.format or formats_of(options.target)[0])
    protect_inputs([*options.inputs, *options.link], list(outputs.values()))
    kernels = {}
    jobs = min(len(outputs), os.cpu_count() or 1)
    with ProcessPoolExecutor(jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)) as pool:
        results = pool.map(_attempt, repeat(options), outputs, outputs.values())
        for source, result in zip(outputs, results, strict=True):
            if isinstance(result, Error):
                print(result, file=sys.stderr, flush=True)
            else:
                kernels[source] = result
    if options.stats:
        print_statistics(kernels, sys.stdout)
    return 0 if len(kernels) == len(outputs) else 1


def _outputs(inputs: list[str], folder: str, format: str) -> dict[str, str]:
    """Each input keeps its path below the folder that they share, so that a/k.ll and b/k.ll stay apart."""
    if STANDARD_STREAM in inputs:
        raise Error("standard input has no name to give its output: compile it alone, to a file")
    if folder == STANDARD_STREAM or not (folder.endswith(os.sep) or os.path.isdir(folder)):
        raise Error(f"several inputs need a folder for their outputs: give -o FOLDER{os.sep}")
    paths = {Path(os.path.abspath(source)): source for source in inputs}
    shared = os.path.commonpath([path.parent for path in paths])
    sources: dict[str, str] = {}
    for path, source in paths.items():
        output = os.path.join(folder, f"{os.path.splitext(os.path.relpath(path, shared))[0]}.{format}")
        if sources.setdefault(output, source) != source:
            raise Error(f"this and {sources[output]} would both be written to {output}", Location(source))
    return {source: output for output, source in sources.items()}


def _attempt(options: Namespace | SimpleNamespace, source: str, output: str) -> list[Kernel] | Error:
    try:
        os.makedirs(os.path.dirname(output), exist_ok=True)
        return compile_file(options, source, output)
    except OSError as error:
        return Error(f"cannot write it: {error.strerror}", Location(output))
    except Error as error:
        return error
    finally:
        gc.collect()  # the collector is off, and this process goes on to other inputs
