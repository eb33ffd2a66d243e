"""Shows on a terminal how far a long launch has come."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Final

_DELAY: Final = 1.5  # seconds
_REFRESH: Final = 0.1


@contextmanager
def shown(kernel: str, workgroups: int) -> Iterator[Callable[[int], None] | None]:
    """Gives what is told the number of finished workgroups, or None if standard error is not a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    bar = _Bar(kernel, workgroups)
    bar.start()
    try:
        yield bar.update
    finally:
        bar.is_over.set()
        bar.join()


class _Bar(threading.Thread):
    """A thread, because one batch of workgroups can run for minutes."""

    def __init__(self, kernel: str, workgroups: int) -> None:
        super().__init__(daemon=True)
        self.is_over = threading.Event()
        self._kernel = kernel
        self._workgroups = workgroups
        self._finished = 0

    def update(self, finished: int) -> None:
        self._finished = finished

    def run(self) -> None:
        began = monotonic()
        if self.is_over.wait(_DELAY):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

        figures = TextColumn("{task.completed:,} of {task.total:,} workgroups, {task.fields[seconds]:.0f} s")
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), figures
        with Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as progress:
            task = progress.add_task(self._kernel, total=self._workgroups, seconds=_DELAY)
            while not self.is_over.wait(_REFRESH):
                progress.update(task, completed=self._finished, seconds=monotonic() - began, refresh=True)
