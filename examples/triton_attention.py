"""Causal flash attention in Triton, compiled and run by lanemask without a GPU, and checked against PyTorch.

Usage: python examples/triton_attention.py [TARGET...]
"""

import sys

import torch
import triton
import triton.language as tl

import lanemask.triton


@triton.jit
def attention(q, k, v, out, length, scale, WIDTH: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    head = tl.program_id(1) * length * WIDTH
    rows, columns = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES), tl.arange(0, WIDTH)
    query_places = head + rows[:, None] * WIDTH + columns[None, :]
    queries = tl.load(q + query_places, rows[:, None] < length, other=0.0)
    peak = tl.full([QUERIES], float("-inf"), tl.float32)
    weight_sum = tl.zeros([QUERIES], tl.float32)
    total = tl.zeros([QUERIES, WIDTH], tl.float32)
    for start in range(0, tl.minimum((tl.program_id(0) + 1) * QUERIES, length), KEYS):
        seen = start + tl.arange(0, KEYS)
        key_places = head + seen[:, None] * WIDTH + columns[None, :]
        keys = tl.load(k + key_places, seen[:, None] < length, other=0.0)
        values = tl.load(v + key_places, seen[:, None] < length, other=0.0)
        scores = tl.where(seen[None, :] <= rows[:, None], tl.dot(queries, keys.T) * scale, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        weight_sum = weight_sum * decay + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), values, total * decay[:, None])
        peak = new_peak
    tl.store(out + query_places, total / weight_sum[:, None], rows[:, None] < length)


def main(targets):
    torch.manual_seed(0)
    heads, length, width = 2, 100, 32
    q, k, v = torch.randn(3, heads, length, width, dtype=torch.float16)
    expected = torch.nn.functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
    for target in targets:
        out = torch.zeros_like(q)
        with lanemask.triton.activate(target):
            grid = (triton.cdiv(length, 64), heads)
            kernel = attention[grid](q, k, v, out, length, width**-0.5, width, 64, 32, enable_fp_fusion=True)
        torch.testing.assert_close(out.float(), expected, rtol=2e-3, atol=2e-3)
        print(f"{target}: matches PyTorch, with {kernel.n_regs} registers and {kernel.metadata.shared} bytes shared")


if __name__ == "__main__":
    main(sys.argv[1:] or ["gfx942", "sm_90"])
