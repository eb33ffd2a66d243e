"""Reductions, scans and the rearranging of blocks, against PyTorch."""

import pytest

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
assert_close = torch.testing.assert_close


@triton.jit
def reduce_both_ways(x, rows, columns, places, M: tl.constexpr, N: tl.constexpr):
    r, c = tl.arange(0, M), tl.arange(0, N)
    block = tl.load(x + r[:, None] * N + c[None, :])
    tl.store(rows + r, tl.sum(block, 1))
    tl.store(rows + M + r, tl.max(block, 1))
    tl.store(columns + c, tl.min(block, 0))
    tl.store(places + r, tl.argmax(block, 1))
    tl.store(places + M + c, tl.argmin(block, 0))


@pytest.mark.parametrize("dtype", [torch.int8, torch.int64, torch.bfloat16, torch.float64], ids=str)
def test_reductions(target, dtype):
    x = torch.randint(-7, 8, (8, 32)).to(dtype)
    rows, columns, places = torch.zeros(2, 8, dtype=torch.float64), torch.zeros(32, dtype=dtype), torch.zeros(40).int()
    reduce_both_ways[(1,)](x, rows, columns, places, 8, 32)
    assert_close(rows, torch.stack([x.double().sum(1), x.double().amax(1)]))
    assert_close(columns, x.amin(0))
    assert_close(places.long(), torch.cat([x.argmax(1), x.argmin(0)]))


@triton.jit
def welford(n1, mean1, m1, n2, mean2, m2):
    n, delta = n1 + n2, mean2 - mean1
    return n, mean1 + delta * n2 / n, m1 + m2 + delta * delta * n1 * n2 / n


@triton.jit
def moments_and_parity(x, bits, out, parity, N: tl.constexpr):
    i = tl.arange(0, N)
    n, mean, m = tl.reduce((tl.full([N], 1.0, tl.float32), tl.load(x + i), tl.zeros([N], tl.float32)), 0, welford)
    tl.store(out, mean)
    tl.store(out + 1, m / n)
    tl.store(parity, tl.xor_sum(tl.load(bits + i)))


def test_reduction_of_a_tuple(target):
    x, bits = torch.randn(512), torch.randint(1 << 30, (512,), dtype=torch.int32)
    out, parity = torch.zeros(2), torch.zeros(1, dtype=torch.int32)
    moments_and_parity[(1,)](x, bits, out, parity, 512)
    assert_close(out, torch.stack([x.mean(), x.var(correction=0)]))
    assert parity.item() == sum(((bits >> bit & 1).sum().item() & 1) << bit for bit in range(30))


@triton.jit
def compose(gain1, bias1, gain2, bias2):
    return gain1 * gain2, bias1 * gain2 + bias2


@triton.jit
def scans(x, gains, out, M: tl.constexpr, N: tl.constexpr):
    at = tl.arange(0, M)[:, None] * N + tl.arange(0, N)[None, :]
    block, gain = tl.load(x + at), tl.load(gains + at)
    tl.store(out + at, tl.cumsum(block, 1, reverse=True))
    tl.store(out + M * N + at, tl.cumprod(block, 0))
    tl.store(out + 2 * M * N + at, tl.associative_scan((gain, block), 1, compose)[1])


def test_scans(target):
    x, gains, out = torch.randn(4, 64), torch.rand(4, 64), torch.zeros(3, 4, 64)
    scans[(1,)](x, gains, out, 4, 64)
    state = x.clone()
    for step in range(1, 64):
        state[:, step] += state[:, step - 1] * gains[:, step]
    assert_close(out, torch.stack([x.flip(1).cumsum(1).flip(1), x.cumprod(0), state]))


@triton.jit
def order(x, ordered, largest, N: tl.constexpr, K: tl.constexpr):
    block = tl.load(x + tl.arange(0, N))
    tl.store(ordered + tl.arange(0, N), tl.flip(tl.sort(block, descending=True), 0))
    tl.store(largest + tl.arange(0, K), tl.topk(block, K))


def test_sort(target):
    x, ordered, largest = torch.randn(16).half(), torch.zeros(16).half(), torch.zeros(4).half()
    order[(1,)](x, ordered, largest, 16, 4, num_warps=1)
    assert_close(ordered, x.sort().values)
    assert_close(largest, x.topk(4).values)


@triton.jit
def count_and_look_up(samples, counts, frequencies, n, BINS: tl.constexpr, N: tl.constexpr):
    i = tl.arange(0, N)
    block = tl.load(samples + i, i < n, other=0)
    bins = tl.histogram(block, BINS, mask=i < n)
    tl.store(counts + tl.arange(0, BINS), bins)
    tl.store(frequencies + i, tl.gather(bins, block, 0), i < n)


def test_histogram_and_gather(target):
    samples, counts, frequencies = torch.randint(32, (250,)).int(), torch.zeros(32).long(), torch.zeros(250).long()
    count_and_look_up[(1,)](samples, counts, frequencies, 250, 32, 256)
    assert_close(counts, samples.bincount(minlength=32))
    assert_close(frequencies, counts[samples.long()])


@triton.jit
def rearrange(x, y, mixed, turned, halves, N: tl.constexpr):
    i, twice = tl.arange(0, N), tl.arange(0, 2 * N)
    a, b = tl.load(x + i), tl.load(y + i)
    tl.store(mixed + twice, tl.interleave(a, b))
    tl.store(turned + twice, tl.join(a, b).reshape(4, N // 8, 4).permute(2, 0, 1).ravel())
    even, odd = tl.split(a.reshape(N // 2, 2))
    tl.store(halves + tl.arange(0, N // 2), even - odd)


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16], ids=str)
def test_join_split_and_permute(target, dtype):
    x, y = torch.randint(-50, 50, (2, 256)).to(dtype)
    mixed, turned, halves = (torch.zeros(size, dtype=dtype) for size in (512, 512, 128))
    rearrange[(1,)](x, y, mixed, turned, halves, 256)
    assert_close(mixed, torch.stack([x, y], 1).ravel())
    assert_close(turned, torch.stack([x, y], 1).reshape(4, 32, 4).permute(2, 0, 1).ravel())
    assert_close(halves, x[::2] - x[1::2])


@triton.jit
def layer_norm_backward(dx, dy, dw, db, x, w, means, scales, locks, n, GROUPS: tl.constexpr, N: tl.constexpr):
    """As in Triton's tutorial: rows add their parts of the weights' gradients under a lock."""
    row, c = tl.program_id(0), tl.arange(0, N)
    live, group = c < n, row % GROUPS
    gradient = tl.load(dy + row * n + c, live, other=0).to(tl.float32)
    scale = tl.load(scales + row)
    normal = tl.where(live, (tl.load(x + row * n + c, live, other=0) - tl.load(means + row)) * scale, 0.0)
    weighted = tl.load(w + c, live, other=0) * gradient
    tl.store(dx + row * n + c, (weighted - (normal * tl.sum(normal * weighted) + tl.sum(weighted)) / n) * scale, live)
    while tl.atomic_cas(locks + group, 0, 1) == 1:
        pass
    tl.store(dw + group * n + c, tl.load(dw + group * n + c, live) + gradient * normal, live)
    tl.store(db + group * n + c, tl.load(db + group * n + c, live) + gradient, live)
    tl.debug_barrier()
    tl.atomic_xchg(locks + group, 0)


def test_layer_norm_backward(target):
    x, w, b = (torch.randn(shape, requires_grad=True) for shape in ((8, 200), 200, 200))
    dy, dx, dw, db = torch.randn(8, 200), torch.zeros(8, 200), torch.zeros(2, 200), torch.zeros(2, 200)
    torch.nn.functional.layer_norm(x, (200,), w, b).backward(dy)
    scales = (x.var(1, correction=0) + 1e-5).rsqrt()
    layer_norm_backward[(8,)](dx, dy, dw, db, x, w, x.mean(1), scales, torch.zeros(2).int(), 200, 2, 256)
    assert_close((dx, dw.sum(0), db.sum(0)), (x.grad, w.grad, b.grad))
