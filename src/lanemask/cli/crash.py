"""Saves a command that crashed, with the files that it read, so that it runs again anywhere."""

import os
import shlex
from contextlib import suppress

from lanemask.cli.files import STANDARD_STREAM
from lanemask.core.errors import Error, InternalError
from lanemask.core.files import read_file
from lanemask.core.reproducer import save_folder

_FOLDER = "inputs"


def save_command(error: InternalError, words: list[str], inputs: dict[str, bytes | None]) -> None:
    """The files keep their places relative to each other, since a launch file names its arrays in that way."""
    paths = [path for path in inputs if path != STANDARD_STREAM]
    shared = os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in paths] or [""])
    copies = {path: os.path.join(_FOLDER, os.path.relpath(path, shared)) for path in paths}
    files = {}
    for path, data in inputs.items():
        with suppress(Error):  # what cannot be read is missing there too
            files[copies.get(path, "stdin")] = read_file(path) if data is None else data
    command = shlex.join([words[0], *[_moved(word, copies) for word in words[1:]]])
    save_folder(error, files, command + " < stdin" * ("stdin" in files))


def _moved(word: str, copies: dict[str, str]) -> str:
    flag, _, value = word.partition("=")
    return f"{flag}={copies[value]}" if flag.startswith("-") and value in copies else copies.get(word, word)
