"""Reads the commands' inputs and replaces their outputs. A failure is an `Error` that names the file."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from lanemask.cli.options import Option
from lanemask.core.errors import Error, Location
from lanemask.core.files import as_text, read_file

if TYPE_CHECKING:
    from argparse import ArgumentParser

STANDARD_STREAM: Final = "-"
LINK: Final = Option("--link", "link", "a library of IR or bitcode; may be repeated", [], "FILE")


def add_link_argument(parser: ArgumentParser) -> None:
    LINK.add_to(parser)


def read_bytes(path: str) -> bytes:
    return sys.stdin.buffer.read() if path == STANDARD_STREAM else read_file(path)


def read_text(path: str) -> str:
    return as_text(read_bytes(path), path)


def protect_inputs(inputs: Sequence[str], outputs: Sequence[str | None]) -> None:
    """Refuses an output that is one of the inputs, under whatever name."""
    sources = _identities(inputs)
    for identity, output in _identities(outputs).items():
        if identity in sources:
            raise Error("the output would overwrite this input: give it another name", Location(output))


def _identities(paths: Sequence[str | None]) -> dict[tuple[int, int], str]:
    """Of the files that exist."""
    found = {path: os.stat(path) for path in paths if path and path != STANDARD_STREAM and os.path.isfile(path)}
    return {(status.st_dev, status.st_ino): path for path, status in found.items()}


def write_bytes(path: str, data: bytes) -> None:
    """The file is either replaced whole or left as it was."""
    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    # A device or a pipe is written to, and a link keeps pointing at its file.
    is_special = os.path.exists(path) and not os.path.isfile(path)
    destination = os.path.realpath(path)
    temporary = f"{destination}.{os.getpid()}.tmp"
    try:
        with open(path if is_special else temporary, "wb") as file:
            file.write(data)
        if not is_special:
            os.replace(temporary, destination)
    except OSError as error:
        raise Error(f"cannot write it: {error.strerror}", Location(path)) from None
    finally:
        if os.path.lexists(temporary):
            os.remove(temporary)
