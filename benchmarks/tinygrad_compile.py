"""tinygrad's whole compile time, from a scheduled kernel to its code object, with LLVM and with lanemask.

    python benchmarks/tinygrad_compile.py [--target gfx1100] [--repeats 3]

It needs tinygrad and LLVM 22, or another libLLVM that LLVM_PATH names. Nothing is cached or run. Each figure
is the least CPU time of the repeats, after a compilation that warms both compilers up.
"""

import argparse
import os
import time

from llvm_library import folder
from tinygrad import Context, Device, Tensor
from tinygrad.codegen import do_to_program
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.uop.ops import Ops

import lanemask.tinygrad

empty = Tensor.empty
WORKLOADS = {
    "add": lambda: empty(1 << 20) + empty(1 << 20),
    "GELU": lambda: empty(1024, 1024).gelu(),
    "softmax": lambda: empty(1024, 1024).softmax(),
    "layer norm": lambda: empty(512, 768).layernorm(),
    "matrix product, f32": lambda: empty(1024, 1024) @ empty(1024, 1024),
    "matrix product, f16": lambda: empty(1024, 1024, dtype="half") @ empty(1024, 1024, dtype="half"),
    "3x3 convolution": lambda: empty(32, 64, 32, 32).conv2d(empty(64, 64, 3, 3), padding=1).relu(),
    "attention": lambda: Tensor.scaled_dot_product_attention(*[empty(8, 256, 64) for _ in "qkv"], is_causal=True),
    "normal random numbers": lambda: Tensor.randn(1 << 16),
}


def timed(work):
    start = time.process_time()
    result = work()
    return result, 1000 * (time.process_time() - start)


def measure(kernels, renderer):
    """Milliseconds for the whole, and for the part from LLVM IR on."""
    programs, whole = timed(lambda: [do_to_program(kernel, renderer) for kernel in kernels])
    return whole, timed(lambda: [renderer.compiler.compile(program.src[2].arg) for program in programs])[1]


def row(name, count, figures):
    llvm, llvm_part, ours, our_part = figures
    whole = f"{llvm:.0f} | {ours:.0f} | {llvm / ours:.2f}"
    print(f"| {name} | {count} | {whole} | {llvm_part:.1f} | {our_part:.1f} | {llvm_part / our_part:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--target", default="gfx1100")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if "LLVM_PATH" not in os.environ:
        os.environ["LLVM_PATH"] = str(folder("lib") / "libLLVM-22.so")
    lanemask.tinygrad.activate(options.target)
    renderers = AMDLLVMRenderer(Target("AMD", "LLVM", options.target)), Device.default.renderer
    print("| workload | kernels | whole, LLVM (ms) | whole, lanemask (ms) | ratio |", end=" ")
    print("from IR, LLVM (ms) | from IR, lanemask (ms) | ratio |\n" + "| --- " * 8 + "|")
    counts, rows = [], []
    for name, workload in WORKLOADS.items():
        calls = workload().linear_with_vars()[0].src
        kernels = [call.src[0] for call in calls if call.src[0].op is Ops.SINK]
        runs = [[ms for each in renderers for ms in measure(kernels, each)] for _ in range(options.repeats + 1)]
        counts.append(len(kernels))
        rows.append([min(column) for column in zip(*runs[1:], strict=True)])
        row(name, counts[-1], rows[-1])
    row("all", sum(counts), [sum(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    with Context(CACHELEVEL=0):
        main()
