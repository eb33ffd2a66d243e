"""Prints Triton's whole compile time for a few kernels, with LLVM's code generators and with lanemask's.

Usage: python benchmarks/triton_compile.py [TARGET...]

No GPU is needed. Times are CPU milliseconds with ptxas', the least of a few compilations in a warm process. The part in
brackets is the stages after LLVM IR: all that comes before them is the same on both sides.
"""

import os
import resource
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext

import triton
import triton.language as tl
from triton.compiler import ASTSource

import lanemask.triton
from lanemask.triton.device import gpu_target

ROUNDS = 3
BACK_END_STAGES = ("amdgcn", "hsaco", "ptx", "cubin")


@triton.jit
def softmax(x, out, n):
    columns = tl.arange(0, 1024)
    at = tl.program_id(0) * n + columns
    tl.store(out + at, tl.softmax(tl.load(x + at, columns < n, float("-inf")).to(tl.float32)), columns < n)


@triton.jit
def dropout(x, out, n):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + i, tl.where(tl.rand(n, i) > 0.25, tl.load(x + i, i < n) / 0.75, 0), i < n)


@triton.jit
def matmul(x, y, out, n):
    rows, columns = tl.program_id(0) * 128 + tl.arange(0, 128), tl.program_id(1) * 64 + tl.arange(0, 64)
    total = tl.zeros((128, 64), tl.float32)
    for start in range(0, n, 32):
        inner = start + tl.arange(0, 32)
        left, right = (
            tl.load(x + rows[:, None] * n + inner[None, :]),
            tl.load(y + inner[:, None] * n + columns[None, :]),
        )
        total = tl.dot(left, right, total)
    tl.store(out + rows[:, None] * n + columns[None, :], total)


@triton.jit
def attention(q, k, v, out, n):
    tile = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    queries = tl.load(q + tl.program_id(0) * 4096 + tile)
    peak, weight_sum, total = (
        tl.full([64], -1e9, tl.float32),
        tl.zeros([64], tl.float32),
        tl.zeros([64, 64], tl.float32),
    )
    for start in range(0, 64 * n, 4096):
        scores = tl.dot(queries, tl.load(k + start + tile).T)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
        total = tl.dot(weights.to(tl.float16), tl.load(v + start + tile), total * decay[:, None])
        peak, weight_sum = new_peak, weight_sum * decay + tl.sum(weights, 1)
    tl.store(out + tl.program_id(0) * 4096 + tile, total / weight_sum[:, None])


def cpu_milliseconds():
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return 1000 * sum(usage.ru_utime + usage.ru_stime for usage in usages)


class StageTimer:
    """A stages hook, which lanemask calls after it has replaced its stages."""

    def __init__(self):
        self.milliseconds = 0

    def __call__(self, *arguments):
        if not arguments:
            return "", ""
        stages = arguments[1]
        stages.update({name: self.timed(stages[name]) for name in BACK_END_STAGES if name in stages})
        return None

    def timed(self, stage):
        def run(*arguments):
            start = cpu_milliseconds()
            result = stage(*arguments)
            self.milliseconds += cpu_milliseconds() - start
            return result

        return run


def compile_once(kernel, target, with_lanemask):
    """The whole time, and the back end's."""
    signature = {name: "i32" if name == "n" else "*fp16" for name in kernel.arg_names}
    source = ASTSource(
        kernel, signature, attrs={(index,): [["tt.divisibility", 16]] for index in range(len(signature))}
    )
    timer = triton.knobs.runtime.add_stages_inspection_hook = StageTimer()
    with lanemask.triton.activate() if with_lanemask else nullcontext():
        start = cpu_milliseconds()
        triton.compile(source, gpu_target(target), {"enable_fp_fusion": True})
        return cpu_milliseconds() - start, timer.milliseconds


def main(targets):
    print("| target | kernel | with LLVM | with lanemask | ratio |\n| --- | --- | --- | --- | --- |")
    for target in targets:
        for kernel in (softmax, dropout, matmul, attention):
            times = defaultdict(list)
            for with_lanemask in (False, True) * ROUNDS:
                times[with_lanemask].append(compile_once(kernel, target, with_lanemask))
            theirs, ours = min(times[False]), min(times[True])
            cells = [f"{whole:.0f} ({back_end:.0f})" for whole, back_end in (theirs, ours)]
            print(f"| {target} | {kernel.__name__} | {cells[0]} | {cells[1]} | {theirs[0] / ours[0]:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"TRITON_CACHE_DIR": cache, "TRITON_ALWAYS_COMPILE": "1"}
        main(sys.argv[1:] or ["gfx1100", "gfx942", "sm_90"])
