"""Saves the input on which the compiler crashed, as a lit test that crashes it again."""

import shlex
import tempfile

from lanemask.core.errors import InternalError


def save_reproducer(error: InternalError, text: str, flags: list[str], is_mir: bool) -> None:
    """Adds the file's path to the error, or why there is none. `flags` are those of `lanemask compile`."""
    suffix, comment = (".mir", "#") if is_mir else (".ll", ";")
    notes = [f"RUN: lanemask compile %s {shlex.join(flags)}", error.message]
    header = "".join([f"{comment} {' '.join(note.splitlines())}\n" for note in notes])
    try:
        with tempfile.NamedTemporaryFile(prefix="lanemask-crash-", suffix=suffix, delete=False) as file:
            file.write((header + text).encode(errors="backslashreplace"))
        error.excerpt += f"\n    to report it, send {file.name}, which has the input and the command"
    except OSError as failure:
        error.excerpt += f"\n    no reproducer was saved: {failure}"
