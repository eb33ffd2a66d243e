"""`tl.dot` in each type, against PyTorch."""

import pytest

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
assert_close = torch.testing.assert_close


@triton.jit
def matmul(a, b, out, k, PRECISION: tl.constexpr, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    r, c, inner = tl.arange(0, M)[:, None], tl.arange(0, N)[None, :], tl.arange(0, K)
    total = tl.load(out + r * N + c)
    for start in range(0, k, K):
        left, right = tl.load(a + r * k + start + inner[None, :]), tl.load(b + c * k + start + inner[:, None])
        total = tl.dot(left, right, total, input_precision=PRECISION, out_dtype=total.dtype)
    tl.store(out + r * N + c, total)


@pytest.mark.parametrize(
    ("factors", "sums"),
    [
        ("float16", "float32"),
        ("float16", "float16"),
        ("bfloat16", "float32"),
        ("int8", "int32"),
        ("float8_e5m2", "float32"),
        ("float8_e4m3fn", "float32"),
        ("float64", "float64"),
    ],
)
def test_dot_is_exact_on_small_integers(target, factors, sums):
    m, n, k = (16, 16, 16) if factors == "float64" else (64, 16, 32)
    a, b, out = (torch.randint(-4, 5, shape) for shape in ((m, 2 * k), (n, 2 * k), (m, n)))
    expected, out = out + a @ b.T, out.to(getattr(torch, sums))
    matmul[(1,)](a.to(getattr(torch, factors)), b.to(getattr(torch, factors)), out, 2 * k, None, m, n, k)
    assert_close(out.long(), expected)


@pytest.mark.parametrize("target", ["gfx942"], indirect=True)
@pytest.mark.parametrize("dtype", [torch.float8_e4m3fnuz, torch.float8_e5m2fnuz], ids=str)
def test_dot_of_cdna_floats(target, dtype):
    a, b, out = torch.randn(32, 64).to(dtype), torch.randn(32, 64).to(dtype), torch.zeros(32, 32)
    matmul[(1,)](a, b, out, 64, None, 32, 32, 32)
    assert_close(out, a.float() @ b.float().T)


@pytest.mark.parametrize(("precision", "error"), [("ieee", 1e-5), ("bf16x3", 1e-3), ("tf32", 3e-2), ("tf32x3", 1e-4)])
def test_dot_of_singles(target, precision, error):
    if target not in {"tf32": ("gfx942", "sm_90"), "tf32x3": ("sm_90",)}.get(precision, (target,)):
        pytest.skip("Triton lacks this precision here")
    a, b, out = torch.randn(16, 32), torch.randn(16, 32), torch.zeros(16, 16)
    matmul[(1,)](a, b, out, 32, precision, 16, 16, 16)
    assert_close(out, a @ b.T, rtol=0, atol=error)


@triton.jit
def batched(a, b, out, B: tl.constexpr, T: tl.constexpr):
    at = (tl.arange(0, B)[:, None, None] * T + tl.arange(0, T)[None, :, None]) * T + tl.arange(0, T)[None, None, :]
    first = tl.dot(tl.load(a + at), tl.load(b + at))
    tl.store(out + at, tl.dot(first.to(tl.float16), tl.load(a + at)))


def test_chain_of_batched_dots(target):
    a, b, out = *torch.randint(-3, 4, (2, 2, 16, 16)).half(), torch.zeros(2, 16, 16)
    batched[(1,)](a, b, out, 2, 16)
    assert_close(out, a.float() @ b.float() @ a.float())


@triton.jit
def scaled_matmul(a, a_scales, b, b_scales, out, T: tl.constexpr, K: tl.constexpr):
    """Four-bit floats by eight-bit ones, each with a power of two for every 32."""
    t = tl.arange(0, T)
    left = tl.load(a + t[:, None] * (K // 2) + tl.arange(0, K // 2)[None, :])
    right = tl.load(b + tl.arange(0, K)[:, None] * T + t[None, :])
    at = t[:, None] * (K // 32) + tl.arange(0, K // 32)[None, :]
    product = tl.dot_scaled(left, tl.load(a_scales + at), "e2m1", right, tl.load(b_scales + at), "e5m2")
    tl.store(out + t[:, None] * T + t[None, :], product)


def test_dot_scaled(target):
    codes, b, out = torch.randint(16, (32, 64)), torch.randn(64, 32).to(torch.float8_e5m2), torch.zeros(32, 32)
    a_scales, b_scales = torch.randint(125, 130, (2, 32, 2), dtype=torch.uint8)
    a = (codes[:, ::2] | codes[:, 1::2] << 4).to(torch.uint8)
    scaled_matmul[(1,)](a, a_scales, b, b_scales, out, 32, 64)
    left = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes & 7] * (1 - 2 * (codes >> 3))
    left_scale, right_scale = (
        (scales.float() - 127).exp2().repeat_interleave(32, 1) for scales in (a_scales, b_scales)
    )
    assert_close(out, (left * left_scale) @ (b.float() * right_scale.T))


@triton.jit
def specialised_matmul(a, b, out, k, T: tl.constexpr):
    left, right = (
        tl.make_tensor_descriptor(a, [T, k], [k, 1], [T, 32]),
        tl.make_tensor_descriptor(b, [32, k], [k, 1], [32, 32]),
    )
    result, total = tl.make_tensor_descriptor(out, [T, 32], [32, 1], [T, 32]), tl.zeros((T, 32), tl.float32)
    row = tl.program_id(0) * T
    for step in tl.range(0, k, 32, warp_specialize=True):
        total = tl.dot(left.load([row, step]), right.load([0, step]).T, total)
    result.store([row, 0], total)


@pytest.mark.parametrize("target", ["sm_90"], indirect=True)
def test_warps_that_only_load(target):
    a, b, out = torch.randn(128, 128).half(), torch.randn(32, 128).half(), torch.zeros(128, 32)
    kernel = specialised_matmul[(1,)](a, b, out, 128, 128, num_stages=2)
    assert kernel.metadata.num_warps > 4
    assert_close(out, a.float() @ b.float().T, rtol=1e-4, atol=1e-4)
