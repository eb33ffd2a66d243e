"""Spreads batches of seeds over this machine's cores, or over a Dask cluster."""

import multiprocessing
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import Final

from lanemask.core.errors import Error
from lanemask.core.signals import CTRL_C, SignalPause
from lanemask.core.workers import follow_parent, usable_cores
from lanemask.validate.fuzz.trials import Harvest, try_seeds

_QUEUED_PER_WORKER: Final = 2
_CONNECT_SECONDS: Final = 10


def harvests(batches: Iterable[range], target: str, llc: str, scheduler: str | None) -> Generator[Harvest]:
    """One for each batch, in the order in which they finish."""
    waiting = iter(batches)
    running: dict[Future[Harvest], range] = {}
    with _cluster(scheduler) if scheduler else _cores() as (executor, workers):
        while True:
            for seeds in islice(waiting, workers * _QUEUED_PER_WORKER - len(running)):
                with SignalPause(CTRL_C):  # a worker may start here
                    running[executor.submit(try_seeds, seeds, target, llc)] = seeds
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if (error := future.exception()) is not None:
                    suspects = ", ".join(f"{each[0]} to {each[-1]}" for each in running.values())
                    raise Error(f"a worker failed with {error!r}, on one of the seeds {suspects}")
                del running[future]
                yield future.result()


@contextmanager
def _cores() -> Iterator[tuple[Executor, int]]:
    count = usable_cores()
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), follow_parent)
    try:
        yield pool, count
    finally:
        for worker in multiprocessing.active_children():  # or else an interrupt would wait for their batches
            worker.kill()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Dask gives the batch of a worker that dies to another."""
    try:
        from distributed import Client
    except ImportError:
        raise Error("--scheduler needs Dask: pip install 'lanemask[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach the scheduler {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 1)
