"""Ordinary tests of a Triton kernel and of tinygrad, to run with `pytest --lanemask=gfx942,sm_90`."""

import numpy as np
import triton
import triton.language as tl
from tinygrad import Tensor


@triton.jit
def double(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, 2 * tl.load(x + i, i < n), i < n)


def test_triton():
    x = np.arange(300, dtype=np.float32)
    double[(2,)](x, 300, BLOCK=256)
    assert x.tolist() == list(range(0, 600, 2))


def test_tinygrad():
    assert Tensor([1, 2, 3]).sum().item() == 6
