"""Reads the commands' inputs and replaces their outputs. A failure is an `Error` that names the file."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from lanemask.cli.options import Option
from lanemask.core.errors import Error, Location
from lanemask.core.files import as_text, read_file, read_stream
from lanemask.core.signals import CTRL_C, TERMINATE, SignalPause

if TYPE_CHECKING:
    from argparse import ArgumentParser

STANDARD_STREAM: Final = "-"
LINK: Final = Option("--link", "link", "a library of IR or bitcode; may be repeated", [], "FILE")
INPUTS: Final[dict[str, bytes | None]] = {}  # of the running command, for its reproducer; with what was read of each
_DESCRIPTORS: Final = {STANDARD_STREAM: "1", "/dev/stdout": "1", "/dev/stderr": "2"}
_PERMISSIONS: Final = 0o777


def add_link_argument(parser: ArgumentParser) -> None:
    LINK.add_to(parser)


def read_bytes(path: str) -> bytes:
    data = INPUTS[path] = read_stream(sys.stdin.buffer, path) if path == STANDARD_STREAM else read_file(path)
    return data


def read_text(path: str) -> str:
    return as_text(read_bytes(path), path)


def protect_inputs(inputs: Sequence[str], outputs: Sequence[str | None]) -> None:
    """Refuses an output that is one of the inputs, or another output, under whatever name."""
    sources = _identities(inputs)
    for source in sources.values():
        INPUTS.setdefault(source, None)
    for identity, output in _identities(outputs).items():
        if identity in sources:
            raise Error("the output would overwrite this input: give it another name", Location(output))
    taken: set[str] = set()
    for path in outputs:
        if path and path != STANDARD_STREAM and (os.path.isfile(path) or not os.path.exists(path)):
            if os.path.realpath(path) in taken:
                raise Error("two outputs would be written to this file: give each its own name", Location(path))
            taken.add(os.path.realpath(path))


def _identities(paths: Sequence[str | None]) -> dict[tuple[int, int], str]:
    """Of the files that exist."""
    found = {path: os.stat(path) for path in paths if path and path != STANDARD_STREAM and os.path.isfile(path)}
    return {(status.st_dev, status.st_ino): path for path, status in found.items()}


def write_bytes(path: str, data: bytes) -> None:
    """A file is either replaced whole or left as it was. A stream, a device or a pipe is written to."""
    descriptor = _DESCRIPTORS.get(path, path.removeprefix("/dev/fd/") if path.startswith("/dev/fd/") else "")
    try:
        if descriptor == "1":
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif descriptor.isdecimal() and os.path.exists(path):  # opening it anew would empty a file behind `>>`
            with open(int(descriptor), "wb", closefd=False) as file:
                file.write(data)
        elif not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "wb") as file:
                file.write(data)
        else:
            with SignalPause(CTRL_C, TERMINATE):  # they would leave the temporary file behind
                _replace(os.path.realpath(path), data)  # a link keeps pointing at its file
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "<stdout>" if path == STANDARD_STREAM else path
        raise Error(f"cannot write it: {error.strerror}", Location(name)) from None


def _replace(path: str, data: bytes) -> None:
    temporary = os.path.join(os.path.dirname(path), f".lanemask-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if os.path.lexists(path):
                os.chmod(temporary, os.stat(path).st_mode & _PERMISSIONS)
            file.write(data)
        os.replace(temporary, path)
    finally:
        if os.path.lexists(temporary):
            os.remove(temporary)
