"""A set of seeds, kept as runs so that its size does not grow with a campaign's."""

from collections.abc import Iterable, Iterator


class Seeds:
    def __init__(self, runs: Iterable[range] = ()) -> None:
        self.runs = _merged(runs)

    def add(self, seeds: range) -> None:
        self.runs = _merged([*self.runs, seeds])

    def count_among(self, wanted: range) -> int:
        return sum(max(min(run.stop, wanted.stop) - max(run.start, wanted.start), 0) for run in self.runs)

    def missing(self, wanted: range, most: int) -> Iterator[range]:
        """The wanted seeds that are not in the set, in batches of at most `most`."""
        start = wanted.start
        for run in [*self.runs, range(wanted.stop, wanted.stop)]:
            stop = min(run.start, wanted.stop)
            yield from (range(first, min(first + most, stop)) for first in range(start, stop, most))
            start = max(start, run.stop)


def _merged(runs: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for run in sorted(runs, key=lambda run: run.start):
        if merged and run.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, run.stop))
        else:
            merged.append(run)
    return merged
