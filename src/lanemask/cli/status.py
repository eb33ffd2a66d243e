"""How every command ends: with 0 if all is well, 1 for a wrong result or input, 2 for a wrong command line."""

import os
import sys
from collections.abc import Callable
from typing import Final

import lanemask
from lanemask import driver
from lanemask.core.errors import Error, internal_error

_INTERRUPTED: Final = 130


def version() -> str:
    return f"lanemask {lanemask.__version__} ({'interpreted' if driver.__file__.endswith('.py') else 'compiled'})"


def exit_status(execute: Callable[[], int]) -> int:
    try:
        status = execute()
        sys.stdout.flush()
        return status
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except MemoryError:
        print(Error("out of memory"), file=sys.stderr)
        return 1
    except Exception as cause:
        print(internal_error("the command", cause), file=sys.stderr)
        return 1
