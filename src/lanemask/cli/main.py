"""The `lanemask` command."""

import os
import sys

from lanemask.cli import compile
from lanemask.cli.options import read_plainly
from lanemask.cli.status import exit_status


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    return exit_status(lambda: _execute(words), ["lanemask", *words])


def _execute(words: list[str]) -> int:
    plain = read_plainly(words[1:], compile.OPTIONS) if words[:1] == ["compile"] else None
    if plain is not None:
        return compile.execute(plain)
    from lanemask.cli.commands import parse

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a spinning thread for each core
    options = parse(words)
    return int(options.execute(options))
