"""Feeds a reader mutations of real files. It must accept each, or refuse it with a located error, and soon.

A reader is a module in `readers/` with:

- `seeds()`: a list of small valid inputs, `str` or `bytes`;
- `read(input)`: reads one, and raises `lanemask.Error` to refuse it;
- `EVERYDAY`: how many inputs the everyday test tries;
- optionally `mutate(random, seed, donor)` and `is_located(error, input)`, in place of the usual ones;
- optionally `cut(input)`, which makes a list of small seeds from a file that `--also` names.
"""

import contextlib
import importlib
import resource
import signal
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from mutations import edits

from lanemask.core.errors import Error, InternalError

READERS = sorted(path.stem for path in (Path(__file__).parent / "readers").glob("*.py"))
CPU_SECONDS = 10
GROWTH_BYTES = 512 << 20


class Hang(BaseException):
    """No `except Exception` in a reader can take it for a refusal."""


@dataclass
class Finding:
    count: int
    smallest: str | bytes
    report: str


@dataclass
class Tally:
    accepted: int = 0
    refused: int = 0
    findings: dict[str, Finding] = field(default_factory=dict)  # by what was raised, and where

    def __str__(self):
        inputs = self.accepted + self.refused + sum(finding.count for finding in self.findings.values())
        return f"{inputs} inputs, {self.accepted} accepted, {self.refused} refused, {len(self.findings)} findings"

    def note(self, kind, data, report):
        finding = self.findings.setdefault(kind, Finding(0, data, report))
        finding.count += 1
        if len(data) < len(finding.smallest):
            finding.smallest, finding.report = data, report


def load(name):
    return importlib.import_module(f"mutations.readers.{name}")


def mutants(reader, seeds, seed, count):
    mutate = getattr(reader, "mutate", edits.mutate)
    alike = {kind: [data for data in seeds if type(data) is kind] for kind in set(map(type, seeds))}
    random = Random(seed)
    for _ in range(count):
        data = random.choice(seeds)
        yield mutate(random, data, random.choice(alike[type(data)]))


def judge(reader, inputs):
    tally = Tally()
    is_located = getattr(reader, "is_located", _is_located)
    for data in inputs:
        peak = _peak_bytes()
        try:
            with _limited_time():
                reader.read(data)
            failure = None
        except (Exception, Hang) as error:
            failure = error
        if _peak_bytes() - peak > GROWTH_BYTES:
            tally.note("a huge allocation", data, repr(failure))
        elif failure is None:
            tally.accepted += 1
        elif isinstance(failure, Error) and not isinstance(failure, InternalError) and is_located(failure, data):
            tally.refused += 1
        else:
            tally.note(_origin(failure), data, "".join(traceback.format_exception(failure, limit=-4)))
    return tally


def _is_located(error, data):
    """In text, that takes a line."""
    return error.location is not None and (error.location.line > 0 or isinstance(data, bytes))


def _origin(error):
    if isinstance(error, Hang):
        return "a hang"
    while isinstance(error, InternalError) and error.__cause__:
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if "lanemask" in Path(frame.filename).parts] or frames)[-1]
    kind = "an unlocated error" if isinstance(error, Error) else type(error).__name__
    return f"{kind} at {Path(frame.filename).name}:{frame.lineno}"


def _peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _hang(*_):
    raise Hang


@contextlib.contextmanager
def _limited_time():
    signal.signal(signal.SIGPROF, _hang)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
