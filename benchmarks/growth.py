"""How compile time and memory grow when the input grows tenfold, for each shape in shapes.py."""

import gc
import resource
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

from shapes import SHAPES, module

import lanemask
from lanemask.core.passes import Pass
from lanemask.driver import Compilation, free_ir
from lanemask.ir.target import Options
from lanemask.mir.model import Module

FACTOR = 10


@dataclass
class Cost:
    seconds: dict[str, float]  # for each pass
    added_megabytes: float
    peak_megabytes: float

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def time_passes(text: str, target: str) -> dict[str, float]:
    """What `lanemask.compile` does. Reading counts toward the first pass."""
    marks = [("", time.process_time())]
    compilation = Compilation("<shape>", target, "", Options())

    def observe(step: Pass, module: Module) -> None:
        free_ir(step, module)
        marks.append((step.name, time.process_time()))

    lowered = compilation.lower(text, observe)
    compilation.backend.emit(lowered)
    lowered.release()
    marks.append(("emission", time.process_time()))
    return {name: end - start for (_, start), (name, end) in pairwise(marks)}


def measure(shape: str, size: int, target: str, repeats: int) -> Cost:
    lanemask.compile(module(shape, 50, target), target)  # loads the code and the tables
    text = module(shape, size, target)
    gc.disable()  # as lanemask.compile does
    before = peak_megabytes()
    runs = [time_passes(text, target)]
    after = peak_megabytes()
    for _ in range(repeats - 1):
        gc.collect()
        runs.append(time_passes(text, target))
    return Cost(min(runs, key=lambda run: sum(run.values())), after - before, after)


def report(shape: str, target: str, small: Cost, large: Cost, shows_passes: bool) -> None:
    memory_growth = large.added_megabytes / max(small.added_megabytes, 0.1)
    print(
        f"{target:8} {shape:15} {small.total:6.2f} s {large.total:6.2f} s {large.total / small.total:5.1f}x"
        f"   memory {memory_growth:5.1f}x, peak {large.peak_megabytes:4.0f} MB",
        flush=True,
    )
    for name, seconds in large.seconds.items():
        if shows_passes and seconds > large.total / 25:
            print(f"    {name:32} {seconds:6.2f} s {seconds / small.seconds[name]:6.1f}x")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["gfx1030", "gfx1100", "gfx1201", "gfx942", "sm_90"])
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--size", type=int, default=5000, help="instructions of the smaller input")
    parser.add_argument("--repeats", type=int, default=1, help="the fastest counts")
    parser.add_argument("--passes", action="store_true", help="also show the passes that take most time")
    options = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # a process' peak memory never falls
        for target in options.targets:
            for shape in options.shapes:
                small, large = (
                    pool.submit(measure, shape, size, target, options.repeats).result()
                    for size in (options.size, options.size * FACTOR)
                )
                report(shape, target, small, large, options.passes)


if __name__ == "__main__":
    main()
