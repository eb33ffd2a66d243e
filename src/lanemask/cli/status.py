"""How every command ends: with 0 if all is well, 1 for a wrong result or input, 2 for a wrong command line."""

import os
import sys
from collections.abc import Callable
from typing import Final

import lanemask
from lanemask import driver
from lanemask.cli.files import INPUTS
from lanemask.core.errors import Error, InternalError, Location, internal_error

_INTERRUPTED: Final = 130
_SIGNALS: Final[list[int]] = []  # that `interrupt` has had


class UsageError(Exception):
    """A wrong command line."""


def version() -> str:
    return f"lanemask {lanemask.__version__} ({'interpreted' if driver.__file__.endswith('.py') else 'compiled'})"


def interrupt(number: int, frame: object) -> None:
    """A handler that remembers Ctrl-C, since NumPy makes an ImportError of one that comes while it loads."""
    _SIGNALS.append(number)
    raise KeyboardInterrupt


def exit_status(execute: Callable[[], int], words: list[str]) -> int:
    """Tells what went wrong, with no traceback. `words` are the command line, from the program's name on."""
    try:
        try:
            return execute()
        finally:
            sys.stdout.flush()
    except UsageError as mistake:
        print(f"{words[0]}: error: {mistake}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _abandon_unwritten_output()
        return 1
    except Exception as cause:
        if _SIGNALS:
            return _INTERRUPTED
        print(_as_error(cause, words), file=sys.stderr)
        _abandon_unwritten_output()
        return 1
    finally:
        INPUTS.clear()


def _as_error(cause: Exception, words: list[str]) -> Error:
    if isinstance(cause, MemoryError):
        return Error("out of memory")
    if isinstance(cause, OSError) and cause.strerror:  # a full disk, say, or too many processes
        return Error(str(cause.strerror), Location(str(cause.filename or words[0])))
    error = cause if isinstance(cause, Error) else internal_error("the command", cause)
    if isinstance(error, InternalError) and not error.reproducer:
        from lanemask.cli.crash import save_command

        save_command(error, words, INPUTS)
    return error


def _abandon_unwritten_output() -> None:
    """Python flushes both streams once more as it exits, and would complain of a failure."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
