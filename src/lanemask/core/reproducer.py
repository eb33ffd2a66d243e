"""Saves what it takes to repeat a crash. Each function adds the place to the error, or why there is none."""

import os
import shlex
import tempfile
import traceback
from pathlib import Path

import lanemask
from lanemask.core.errors import InternalError

_PREFIX = "lanemask-crash-"


def save_test(error: InternalError, text: str, flags: list[str], is_mir: bool) -> None:
    """The compiler's input, as a lit test. `flags` are those of `lanemask compile`."""
    suffix, comment = (".mir", "#") if is_mir else (".ll", ";")
    header = _notes(error, f"RUN: lanemask compile %s {shlex.join(flags)}", comment)
    try:
        with tempfile.NamedTemporaryFile(prefix=_PREFIX, suffix=suffix, delete=False) as file:
            file.write(header + text.encode(errors="backslashreplace"))
        _point_at(error, file.name)
    except OSError as failure:
        error.excerpt += f"\n    no reproducer was saved: {failure}"


def save_folder(error: InternalError, files: dict[str, bytes], command: str) -> None:
    """`files` under their relative paths, and crash.sh, which runs the shell's `command` among them."""
    script = _notes(error, "To repeat it: sh crash.sh", "#") + os.fsencode(f'cd "$(dirname "$0")" && {command}\n')
    try:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        for name, data in {**files, "crash.sh": script}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        _point_at(error, str(folder))
    except OSError as failure:
        error.excerpt += f"\n    no reproducer was saved: {failure}"


def _notes(error: InternalError, heading: str, comment: str) -> bytes:
    notes = [heading, f"lanemask {lanemask.__version__}: {error.message}"]
    frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
    notes += [f"  in {frame.name}, {frame.filename}:{frame.lineno}" for frame in frames]
    return "".join([f"{comment} {' '.join(note.splitlines())}\n" for note in notes]).encode(errors="backslashreplace")


def _point_at(error: InternalError, path: str) -> None:
    error.reproducer = path
    error.excerpt += f"\n    to report it, send {path}, which has the input and the command"
