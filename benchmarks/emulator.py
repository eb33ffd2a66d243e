"""The emulator's speed with all its checks on, as the table of docs/performance.md.

Each figure is processor time for the first launch of a compiled kernel, so it includes loading and decoding. Every
result is compared with NumPy's. matmul-f16/ has the IR that Triton 3.7.1 makes of its source.py.
"""

import json
import os
import re
import time
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads spin, and would count as processor time

import numpy as np
from numpy.typing import NDArray

import lanemask

TARGETS = ("gfx1030", "gfx1100", "gfx1201", "gfx942", "sm_90")
CORPUS = Path(__file__).parents[1] / "tests/corpus"
TRITON = Path(__file__).parent / "matmul-f16"
WAVES = 1024
MANY_WAVES = 32 * WAVES
SMALL_LAUNCHES = 200
RANDOM = np.random.default_rng(0)


class Job(NamedTuple):
    grid: tuple[int, ...]
    block: tuple[int, ...]
    args: list[object]
    is_right: Callable[[], bool]


@dataclass
class Kernel:
    program: lanemask.Program
    launch_file: dict[str, Any]

    def run(self, job: Job, times: int = 1) -> tuple[float, int]:
        """The seconds and the instructions of one launch."""
        name, shared_bytes = self.launch_file["kernel"], self.launch_file["shared_bytes"]
        start = time.process_time()
        for _ in range(times):
            stats = lanemask.launch(self.program, name, job.grid, job.block, job.args, shared_bytes=shared_bytes)
        seconds = (time.process_time() - start) / times
        if stats is None or not job.is_right():
            raise SystemExit(f"{name} gives wrong results on {self.program.target}")
        return seconds, stats.instructions


def compiled(folder: Path, target: str) -> Kernel:
    """A folder that has no IR for an AMD processor lends it gfx1030's."""
    origin = target if (folder / f"{target}.ll").exists() else "gfx1030"
    text, launch_file = (folder / f"{origin}.ll").read_text(), json.loads((folder / f"{origin}.json").read_text())
    if origin != target:
        text, launch_file["cpu"] = re.sub(r'"target-(cpu|features)"="[^"]*"', "", text), target
    return Kernel(lanemask.compile(text, target=launch_file["cpu"], features=launch_file["features"]), launch_file)


def uniform(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    return RANDOM.uniform(-1, 1, shape).astype(dtype)


def sha256(lanes: int) -> Job:
    """Of the message "abc"."""
    messages, digests = np.zeros((lanes, 48), ">u4"), np.zeros((lanes, 8), ">u4")
    messages[:, 0], messages[:, 15] = 0x61626380, 24
    args = [messages.view(np.uint32), np.ones(lanes, np.uint8), digests.view(np.uint32), lanes]
    return Job((lanes // 256,), (256,), args, lambda: bool((digests[:, 0] == 0xBA7816BF).all()))


def saxpy(lanes: int) -> Job:
    x, y = uniform(lanes), uniform(lanes)
    expected, block = 2 * x + y, min(lanes, 256)
    return Job((lanes // block,), (block,), [x, y, 2.0, lanes], lambda: np.array_equal(y, expected))


def sgemm_tiled(lanes: int) -> Job:
    rows, columns, depth = lanes // 256, 256, 128
    a, b, c = uniform(rows, depth), uniform(depth, columns), np.zeros((rows, columns), np.float32)
    args = [a, b, c, rows, columns, depth, 1.0, 0.0]
    return Job((columns // 16, rows // 16), (16, 16), args, lambda: np.allclose(c, a @ b, atol=1e-4))


def reduce_lds(lanes: int) -> Job:
    x, sums = uniform(8, lanes // 128, 128), np.zeros(lanes // 128, np.float32)
    return Job((lanes // 128,), (128,), [x, sums, x.size], lambda: np.allclose(sums, (x * x).sum(axis=(0, 2))))


def mandelbrot(lanes: int) -> Job:
    """Only points well inside the set, or far outside, are compared."""
    counts, pitch = np.zeros((lanes // 256, 256), np.uint16), 1 / 96
    x, y = np.meshgrid(np.arange(256) * pitch - 2, (np.arange(len(counts)) - len(counts) / 2) * pitch)
    inside, outside = np.hypot(x, y) < 0.2, np.hypot(x, y) > 2.01
    args = [counts, 256, len(counts), x[0, 0], y[0, 0], pitch, 100]
    return Job(
        (16, len(counts) // 8),
        (16, 8),
        args,
        lambda: bool((counts[inside] == 100).all() & (counts[outside] == 1).all()),
    )


def binary_search(lanes: int) -> Job:
    keys, places, found = np.arange(1 << 12) * 3, RANDOM.integers(1 << 12, size=lanes), np.zeros(lanes, np.int32)
    args = [keys, keys[places], found, len(keys), lanes]
    return Job((lanes // 64,), (64,), args, lambda: np.array_equal(found, places))


def matmul(kernel: Kernel, rows: int, columns: int, depth: int) -> Job:
    a, b = uniform(rows, depth, dtype=np.float16), uniform(depth, columns, dtype=np.float16)
    out, expected = np.zeros((rows, columns), np.float16), a.astype(np.float32) @ b.astype(np.float32)
    args = [a, b, out, rows, columns, depth, None, None]
    block = tuple(kernel.launch_file["block"])
    return Job((rows // 32, columns // 32), block, args, lambda: np.allclose(out, expected, rtol=2e-3, atol=1e-3))


def wave_size(target: str) -> int:
    return 64 if target == "gfx942" else 32


def rate(make: Callable[[int], Job], waves: int = WAVES) -> Callable[[str], str]:
    def measure(target: str) -> str:
        seconds, instructions = compiled(CORPUS / make.__name__, target).run(make(waves * wave_size(target)))
        return f"{instructions / seconds / 1e6:.1f} M/s"

    return measure


def product(target: str) -> str:
    """Its 256 workgroups have four waves each."""
    kernel = compiled(TRITON, target)
    seconds, instructions = kernel.run(matmul(kernel, 512, 512, 512))
    return f"{instructions / seconds / 1e6:.1f} M/s, {seconds:.1f} s"


def small_launch(target: str) -> str:
    kernel, job = compiled(CORPUS / "saxpy", target), saxpy(64)
    kernel.run(job)
    return f"{1e3 * kernel.run(job._replace(is_right=lambda: True), SMALL_LAUNCHES)[0]:.2f} ms"


ROWS = {
    "a later launch of saxpy, 64 work-items": small_launch,  # it also imports the executor
    "integer arithmetic: sha256": rate(sha256),
    "global memory: saxpy": rate(saxpy),
    "LDS and barriers: sgemm_tiled": rate(sgemm_tiled),
    "LDS, barriers and divergence: reduce_lds": rate(reduce_lds),
    "a divergent float loop: mandelbrot": rate(mandelbrot),
    "divergent loads: binary_search": rate(binary_search),
    "Triton's f16 matrix product, 512 x 512 x 512": product,
    f"saxpy on {MANY_WAVES:,} waves": rate(saxpy, MANY_WAVES),
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=TARGETS, choices=TARGETS)
    parser.add_argument("--rows", metavar="REGEX", default="", help="only the rows whose names match")
    options = parser.parse_args()
    print(f"| wave-instructions a second, on {WAVES:,} waves |", " | ".join(options.targets), "|")
    print("| --- " * (1 + len(options.targets)) + "|")
    for name, measure in ROWS.items():
        if re.search(options.rows, name):
            print(f"| {name} |", " | ".join(map(measure, options.targets)), "|", flush=True)


if __name__ == "__main__":
    main()
