"""Operations on elements, and control flow, against PyTorch and NumPy."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
assert_close = torch.testing.assert_close

libdevice = pytest.importorskip("triton.language.extra.libdevice")


@triton.jit
def integer_operations(x, y, out, N: tl.constexpr):
    i = tl.arange(0, N)
    a, b = tl.load(x + i), tl.load(y + i)
    results = (a * b - a, a // b, a % b, a << (b & 7), a >> (b & 7), ~a ^ b | a & 9, tl.maximum(a, b), tl.abs(a), a < b)
    for row in tl.static_range(len(results)):
        tl.store(out + row * N + i, results[row])


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64, np.uint64])
def test_integers(target, dtype):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    a, b = random.integers(limits.min, limits.max, (2, 128), dtype)
    b = (b >> random.integers(limits.bits - 2, size=128).astype(dtype) | 1).astype(dtype)
    out = np.zeros((9, 128), dtype)
    integer_operations[(1,)](a, b, out, 128, num_warps=1)
    rest = np.fmod(a, b)
    expected = [a * b - a, (a - rest) // b, rest, a << (b & 7), a >> (b & 7), ~a ^ b | a & 9, np.maximum(a, b), abs(a)]
    np.testing.assert_array_equal(out, np.array([*expected, a < b], dtype))


@triton.jit
def float_functions(x, out, N: tl.constexpr):
    i = tl.arange(0, N)
    a = tl.load(x + i)
    results = (
        tl.exp(a), tl.log(a), tl.sqrt(a), tl.rsqrt(a), tl.sin(a), tl.cos(a), tl.erf(a), tl.sigmoid(a), tl.floor(a),
        tl.ceil(a), tl.clamp(a, 1.0, 2.0), 1 / a, a % 0.75, tl.exp2(a), tl.log2(a), tl.fma(a, a, a),
        libdevice.tanh(a), libdevice.pow(a, a), libdevice.atan2(a, 1 - a), libdevice.log1p(a), libdevice.expm1(a),
        libdevice.lgamma(a), libdevice.asin(a / 4), libdevice.rint(a),
    )  # fmt: skip
    for row in tl.static_range(len(results)):
        tl.store(out + row * N + i, results[row])


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_maths_and_libdevice(target, dtype):
    x, out = torch.rand(64, dtype=dtype) * 3 + 0.1, torch.zeros(24, 64, dtype=dtype)
    float_functions[(1,)](x, out, 64, num_warps=2)
    expected = [
        x.exp(), x.log(), x.sqrt(), x.rsqrt(), x.sin(), x.cos(), x.erf(), x.sigmoid(), x.floor(),
        x.ceil(), x.clamp(1, 2), 1 / x, x % 0.75, x.exp2(), x.log2(), x * x + x,
        x.tanh(), x.pow(x), x.atan2(1 - x), x.log1p(), x.expm1(),
        x.lgamma(), (x / 4).asin(), x.round(),
    ]  # fmt: skip
    assert_close(out, torch.stack(expected))


@triton.jit
def convert_to_each(x, outs, N: tl.constexpr):
    i = tl.arange(0, N)
    for index in tl.static_range(len(outs)):
        tl.store(outs[index] + i, tl.load(x + i).to(outs[index].dtype.element_ty))


@triton.jit
def convert_from_each(xs, out, N: tl.constexpr):
    i = tl.arange(0, N)
    for index in tl.static_range(len(xs)):
        tl.store(out + index * N + i, tl.load(xs[index] + i).to(out.dtype.element_ty))


def eight_bit_floats(target):
    return [torch.float8_e5m2, torch.float8_e4m3fn] + [torch.float8_e4m3fnuz, torch.float8_e5m2fnuz] * ("942" in target)


def test_conversions_from_singles(target):
    x = torch.randn(256) * torch.logspace(-5, 1.5, 256)
    others = [torch.bool, torch.int8, torch.int16, torch.int64, torch.float16, torch.bfloat16, torch.float64]
    outs = tuple(torch.zeros(256).to(dtype) for dtype in eight_bit_floats(target) + others)
    convert_to_each[(1,)](x, outs, 256, num_warps=1)
    assert_close([out.double() for out in outs], [x.to(out.dtype).double() for out in outs], rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
def test_every_eight_bit_float_widens(target, dtype):
    xs = [torch.arange(256, dtype=torch.uint8).view(narrow) for narrow in eight_bit_floats(target)]
    out = torch.zeros(len(xs), 256, dtype=dtype)
    convert_from_each[(1,)](tuple(xs), out, 256, num_warps=1)
    expected = torch.stack([x.to(dtype) for x in xs])
    assert_close(out[expected.isfinite()], expected[expected.isfinite()], rtol=0, atol=0)


@triton.jit
def draw(seed, bits, uniform, normal, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(bits + i, tl.randint(seed, i))
    tl.store(uniform + i, tl.rand(seed, i))
    tl.store(normal + i, tl.randn(seed, i))


def philox(seed, counters):
    """Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3"."""
    words, low = [counters, *np.zeros((3, len(counters)), np.uint64)], 0xFFFFFFFF
    for round in range(10):
        keys = (seed + round * 0x9E3779B9) & low, ((seed >> 32) + round * 0xBB67AE85) & low
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [second >> 32 ^ words[1] ^ keys[0], second & low, first >> 32 ^ words[3] ^ keys[1], first & low]
    return [word.astype(np.uint32) for word in words]


def test_random_numbers(target):
    bits, uniform, normal = np.zeros(256, np.uint32), np.zeros(256, np.float32), np.zeros(256, np.float32)
    draw[(2,)](0x123456789AB, bits, uniform, normal, 128)
    words = philox(0x123456789AB, np.arange(256, dtype=np.uint64))
    first, second = (np.where(word >> 31, ~word, word) / 2**31 for word in words[:2])
    np.testing.assert_array_equal(bits, words[0])
    np.testing.assert_allclose(uniform, first, rtol=1e-6)
    np.testing.assert_allclose(normal, np.sqrt(-2 * np.log(first)) * np.cos(2 * np.pi * second), atol=1e-4)


@triton.jit
def assembled(x, y, out, TEXT: tl.constexpr, CONSTRAINTS: tl.constexpr, N: tl.constexpr):
    i = tl.arange(0, N)
    operands = [tl.load(x + i), tl.load(y + i)]
    total, larger = tl.inline_asm_elementwise(TEXT, CONSTRAINTS, operands, (tl.float16, tl.float16), True, 2)
    tl.store(out + i, total * larger)


def test_inline_assembly(target):
    text, constraints = "v_pk_add_f16 $0, $2, $3\nv_pk_mul_f16 $1, $2, $3", "=&v,=v,v,v"
    if target == "sm_90":
        text, constraints = "{ .reg .b32 t; add.f16x2 t, $2, $3; mul.f16x2 $1, $2, $3; mov.b32 $0, t; }", "=r,=r,r,r"
    x, y, out = torch.randn(3, 512).half()
    assembled[(1,)](x, y, out, text, constraints, 512)
    assert_close(out, (x + y) * (x * y))


@triton.jit(noinline=True)
def digit_sum(number, out):
    total = 0
    while number > 0:
        total += number % 10
        number //= 10
    tl.store(out, total)


@triton.jit
def collatz(starts, steps, digits, skipped, N: tl.constexpr):
    row = tl.program_id(0)
    if row == skipped:
        return
    value, count = tl.load(starts + row * N + tl.arange(0, N)), tl.zeros([N], tl.int32)
    while tl.max(value) > 1:
        count += value > 1
        value = tl.where(value == 1, 1, tl.where(value % 2 == 0, value // 2, 3 * value + 1))
    if row % 2 == 0:
        count = -count
    tl.store(steps + row * N + tl.arange(0, N), count)
    digit_sum(1234 * row + 7, digits + row)


def test_loops_branches_and_calls(target):
    def length(value):
        return 0 if value == 1 else 1 + length(3 * value + 1 if value % 2 else value // 2)

    starts, steps, digits = torch.randint(1, 27, (4, 128)), torch.zeros(4, 128).long(), torch.zeros(4).int()
    collatz[(4,)](starts, steps, digits, 2, 128)
    assert_close(steps, starts.clone().apply_(length) * torch.tensor([[-1], [1], [0], [1]]))
    assert digits.tolist() == [7, 8, 0, 19]
