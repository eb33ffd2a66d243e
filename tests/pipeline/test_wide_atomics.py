"""Atomics of 128 bits, which only sm_90 has."""

import judges
import numpy as np
import pytest
from harness import run_kernel

import lanemask

KERNEL = """
define KERNEL void @k(ptr %cell, ptr %out) {{
  %i = call i32 @LANE()
  %at = getelementptr i32, ptr %out, i32 %i
  %wide = zext i32 %i to i128
  {}
  ret void
}}"""
TOP = 1 << 64


def run(body, first, target="sm_90"):
    cell, out = np.array([first % TOP, first // TOP], np.uint64), np.zeros(8, np.int32)
    program = run_kernel(KERNEL.format(body.replace("; ", "\n")), [cell, out], target, block=8)
    return program, int(cell[0]) + TOP * int(cell[1]), out.tolist()


def test_a_swap_compares_both_halves():
    body = (
        "%high = shl i128 %wide, 64; %expected = or i128 %high, 5; "
        "%pair = cmpxchg ptr %cell, i128 %expected, i128 -2 acq_rel acquire; "
        "%won = extractvalue {i128, i1} %pair, 1; %flag = zext i1 %won to i32; store i32 %flag, ptr %at"
    )
    assert run(body, 3 * TOP + 5)[1:] == (TOP * TOP - 2, [0, 0, 0, 1, 0, 0, 0, 0])
    assert run(body, 3 * TOP + 6)[1:] == (3 * TOP + 6, [0] * 8)


@pytest.mark.parametrize(("operation", "last"), [("add", TOP + 27), ("sub", TOP - 29), ("umin", 0)])
def test_updates_are_loops_of_swaps(operation, last):
    assert run(f"%old = atomicrmw {operation} ptr %cell, i128 %wide monotonic", TOP - 1)[1] == last


def test_ptxas_takes_it(tmp_path):
    program, _, _ = run("%old = atomicrmw fadd ptr %cell, <4 x float> splat (float 1.0) seq_cst", 0)
    (tmp_path / "k.ptx").write_text(program.text)
    judges.run(judges.ptxas(), "-arch=sm_90", tmp_path / "k.ptx", "-o", tmp_path / "k.o")


@pytest.mark.parametrize("target", ["sm_89", "gfx942"])
def test_other_processors_refuse_it(target):
    with pytest.raises(lanemask.Error, match="atomicrmw add of i128 with alignment 16 is not supported"):
        run("%old = atomicrmw add ptr %cell, i128 %wide monotonic", 0, target)
