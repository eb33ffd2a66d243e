"""Holds signals back during work that must not be cut short."""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`, which takes as long as a small compilation
import os
from typing import Final

CTRL_C: Final[int] = int(_signal.SIGINT)
TERMINATE: Final[int] = int(_signal.SIGTERM)


class SignalPause:
    """A context manager. The signals arrive at its end; a process that starts meanwhile never gets them."""

    def __init__(self, *numbers: int) -> None:
        self._numbers = numbers
        self._held_before: object = None

    def __enter__(self) -> None:
        if os.name == "posix":
            self._held_before = _signal.pthread_sigmask(_signal.SIG_BLOCK, self._numbers)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if os.name == "posix":
            _signal.pthread_sigmask(_signal.SIG_SETMASK, self._held_before)
