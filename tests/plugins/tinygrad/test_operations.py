"""tinygrad's operations against PyTorch and NumPy. A case's seed gives its shapes, its values and its target.

LANEMASK_TINYGRAD_SEED gives every case another seed.
"""

import operator
import os
import zlib

import ml_dtypes
import numpy as np
import pytest

import lanemask.tinygrad

pytest.importorskip("tinygrad")
torch = pytest.importorskip("torch")
from tinygrad import Tensor, dtypes  # noqa: E402
from torch.nn import functional  # noqa: E402

TARGETS = ("gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx942")
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
EIGHT_BIT_FLOATS = {
    "fp8e4m3": ml_dtypes.float8_e4m3fn,
    "fp8e5m2": ml_dtypes.float8_e5m2,
    "fp8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "fp8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
}


@pytest.fixture
def random(request):
    """The case's generator, while the target that it drew is active."""
    seeds = [int(os.environ.get("LANEMASK_TINYGRAD_SEED", "0")), zlib.crc32(request.node.name.encode())]
    generator = np.random.default_rng(seeds)
    with lanemask.tinygrad.activate(str(generator.choice(TARGETS))):
        yield generator


def tensor(array, name):
    """By way of its bytes, since tinygrad takes only some of NumPy's types."""
    if name == "bool":
        return Tensor(array)
    return Tensor(array.view(f"u{array.itemsize}")).bitcast(getattr(dtypes, name)).realize()


def array_of(result, numpy_type):
    return np.frombuffer(bytes(result.contiguous().realize().uop.buffer.as_memoryview()), numpy_type)


# The shapes of the operands, in which each letter is a random size; tinygrad's function; PyTorch's if it differs.
DIFFERENTIABLE = {
    "arithmetic": ("ab ab b", lambda x, y, z: (x - y) * z / (y * y + 1)),
    "exp, log": ("ab", lambda x: (x.exp() + 1).log()),
    "sin, cos": ("a", lambda x: (x * 40).sin() + x.cos()),
    "roots, powers": ("ab ab", lambda x, y: (x.abs() + 1).sqrt() + (x * x + 1).rsqrt() + (x.abs() + 1).pow(y)),
    "activations": ("ab", lambda x: x.relu() + x.sigmoid() * x.tanh()),
    "erf, atan": ("a", lambda x: x.erf() + x.atan()),
    "gelu": ("ab", lambda x: x.gelu(), lambda x: functional.gelu(x, approximate="tanh")),
    "rounding": ("ab", lambda x: x * (x.floor() + x.ceil() + x.round() + x.trunc() + x.sign())),
    "choices": ("ab ab", lambda x, y: (x > y).where(x.clip(-1, 1), y), lambda x, y: x.clip(-1, 1).where(x > y, y)),
    "sum, mean": ("abc", lambda x: x.sum(1) + x.mean(1)),
    "long sum": ("L", lambda x: (x * x).sum()),
    "max, min": ("abc", lambda x: x.max(2) * x.min(2), lambda x: x.amax(2) * x.amin(2)),
    "prod": ("ab", lambda x: x.prod(1)),
    "var": ("aT", lambda x: x.var(1)),
    "cumsum": ("ab", lambda x: x.cumsum(1)),
    "softmax": ("aT", lambda x: x.softmax(1)),
    "logsumexp": ("ab", lambda x: x.logsumexp(0)),
    "layernorm": ("aT", lambda x: x.layernorm(), lambda x: functional.layer_norm(x, x.shape[1:])),
    "matmul": ("aT Tb", operator.matmul),
    "batched matmul": ("2ab 2bc", operator.matmul),
    "convolution": (
        "2255 3233 3",
        lambda x, w, b: x.conv2d(w, b, padding=1),
        lambda x, w, b: functional.conv2d(x, w, b, padding=1),
    ),
    "pooling": (
        "2246",
        lambda x: x.max_pool2d(2) + x.avg_pool2d(2),
        lambda x: functional.max_pool2d(x, 2) + functional.avg_pool2d(x, 2),
    ),
    "attention": (
        "2a8 2a8 2a8",
        lambda q, k, v: q.scaled_dot_product_attention(k, v, is_causal=True),
        lambda q, k, v: functional.scaled_dot_product_attention(q, k, v, is_causal=True),
    ),
    "pad": ("ab", lambda x: x.pad((2, 1, 0, 3), value=5.0), lambda x: functional.pad(x, (2, 1, 0, 3), value=5.0)),
    "cat": ("ab ac", lambda x, y: x.cat(y, dim=1), lambda x, y: torch.cat([x, y], 1)),
    "movement": ("abc", lambda x: x.permute(2, 0, 1).flip(1)[1:, ::2].reshape(-1).repeat(2)),
    "tril": ("ab", lambda x: x.tril(1)),
    "gather": ("9a", lambda x: x[[7, 0, 3, 3]]),
}


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_values_and_gradients(name, random):
    shapes, ours, theirs = (*DIFFERENTIABLE[name], DIFFERENTIABLE[name][1])[:3]
    sizes = {letter: int(random.integers(2, 13)) for letter in "abc"} | {"T": int(random.integers(17, 49)), "L": 2048}
    arrays = [
        random.uniform(-2, 2, [sizes.get(letter) or int(letter) for letter in shape]).astype(np.float32)
        for shape in shapes.split()
    ]
    references = [torch.tensor(array, requires_grad=True) for array in arrays]
    wanted = theirs(*references)
    weights = random.uniform(-1, 1, tuple(wanted.shape)).astype(np.float32)
    wanted_gradients = torch.autograd.grad(wanted, references, torch.tensor(weights))

    operands = [Tensor(array) for array in arrays]
    found = ours(*operands)
    gradients = found.gradient(*operands, gradient=Tensor(weights))
    for value, reference in zip([found, *gradients], [wanted, *wanted_gradients], strict=True):
        np.testing.assert_allclose(value.numpy(), reference.detach().numpy(), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", INTEGERS)
def test_integers(name, random):
    limits = np.iinfo(name)
    a, b = random.integers(limits.min, limits.max, (2, 37), name, endpoint=True)
    a[:2], b[2:4] = (limits.min, limits.max), (limits.min, limits.max)
    b[(b == 0) | (b == np.array(-1).astype(name))] = 3
    x, y = Tensor(a), Tensor(b)
    for operations in (
        lambda x, y: (x * y - (x ^ ~y), (x >> 3 | y << 2) & x, x // 7 + x % 5),
        lambda x, y: (x // y + x % y,),
    ):
        for found, wanted in zip(operations(x, y), operations(a, b), strict=True):
            np.testing.assert_array_equal(found.numpy(), wanted, strict=True)
    np.testing.assert_array_equal(((x < y).where(x, y) ^ x.maximum(y)).numpy(), a ^ b)
    assert x.max().item() == a.max()


@pytest.mark.parametrize("name", FLOATS)
def test_floats(name, random):
    a, b = random.uniform(0.5, 4, (2, 6, 12)).astype(name)
    x, y = tensor(a, name), tensor(b, name)
    a, b = a.astype(np.float64), b.astype(np.float64)
    tolerance = max(8 * float(ml_dtypes.finfo(name).eps), 1e-9)  # tinygrad's own series for doubles stop early
    for found, wanted in (
        (x * y + x / y, a * b + a / b),
        (x.sqrt() + x.exp2() + (y + 1).log2(), np.sqrt(a) + np.exp2(a) + np.log2(b + 1)),
        (x @ y.T, a @ b.T),
    ):
        assert found.dtype == getattr(dtypes, name)
        np.testing.assert_allclose(array_of(found, name).astype(np.float64), wanted.ravel(), rtol=tolerance)


@pytest.mark.parametrize("source", ["bool", *INTEGERS, *FLOATS])
def test_casts(source, random):
    """To three other types. Floats that are out of an integer's range have no defined result."""
    for destination in random.choice(["bool", *INTEGERS, *FLOATS], 3, replace=False):
        is_signed = not source.startswith("u") and not (source in FLOATS and destination.startswith("u"))
        values = (random.integers(-400 * is_signed, 400, 21) / 4 * (random.random(21) < 0.8)).astype(source)
        found = array_of(tensor(values, source).cast(getattr(dtypes, destination)), destination)
        np.testing.assert_array_equal(
            found, values.astype(np.float64 if source in FLOATS else source).astype(destination)
        )


@pytest.mark.parametrize("name", EIGHT_BIT_FLOATS)
def test_eight_bit_floats(name, random):
    """tinygrad emulates them, and flushes their denormals."""
    a = (random.uniform(0.25, 8, 10) * random.choice([-1, 1], 10)).astype(EIGHT_BIT_FLOATS[name])
    x = tensor(a, name)
    np.testing.assert_array_equal(x.float().numpy(), a.astype(np.float32))
    np.testing.assert_array_equal(array_of(x * x, a.dtype), a * a)


def test_orders_and_indices(random):
    a = random.permutation(48).reshape(6, 8).astype(np.float32)
    rows, x = random.integers(0, 6, 5).astype(np.int32), Tensor(a)
    np.testing.assert_array_equal(x.argmax(1).numpy(), a.argmax(1))
    np.testing.assert_array_equal(x[0, :4].sort()[0].numpy(), np.sort(a[0, :4]))
    np.testing.assert_array_equal(x[Tensor(rows)].numpy(), a[rows])
    np.testing.assert_array_equal(((x > 9).all(1) | (x == 0).any(1)).numpy(), (a > 9).all(1) | (a == 0).any(1))


@pytest.mark.parametrize(
    ("target", "operands", "sums", "instruction"),
    [
        ("gfx1100", "float16", "float32", "v_wmma_f32_16x16x16_f16"),
        ("gfx1102", "float16", "float16", "v_wmma_f16_16x16x16_f16"),
        ("gfx1150", "bfloat16", "float32", "v_wmma_f32_16x16x16_bf16"),
        ("gfx1101", "int8", "int32", "v_wmma_i32_16x16x16_iu8"),
        ("gfx1201", "float16", "float32", "v_wmma_f32_16x16x16_f16"),
        ("gfx1201", "float16", "float16", "v_wmma_f16_16x16x16_f16"),
        ("gfx1200", "bfloat16", "float32", "v_wmma_f32_16x16x16_bf16"),
        ("gfx1201", "bfloat16", "bfloat16", "v_wmma_bf16_16x16x16_bf16"),
        ("gfx942", "float16", "float32", "v_mfma_f32_16x16x16_f16"),
        ("gfx942", "bfloat16", "float32", "v_mfma_f32_16x16x16_bf16"),
        ("gfx1030", "float16", "float32", "v_"),
    ],
)
def test_tensor_cores(target, operands, sums, instruction, compiled):
    """Small whole numbers, whose sums are exact in every type."""
    a, b = np.random.default_rng(0).integers(-2, 3, (2, 16, 32))
    with lanemask.tinygrad.activate(target):
        x, y = tensor(a.astype(operands), operands), tensor(b.T.astype(operands, order="C"), operands)
        found = array_of(x.matmul(y, dtype=getattr(dtypes, sums)), sums)
    np.testing.assert_array_equal(found.astype(np.float64), (a @ b.T).ravel())
    assert instruction in lanemask.compile(compiled[-1], target).text
