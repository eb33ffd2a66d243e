"""What a launch takes, and Triton's machinery around it."""

import runpy
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

import lanemask
from lanemask.triton import activate

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
assert_close = torch.testing.assert_close


@triton.jit
def copy(x, out, rows, columns, x_row, x_column, out_row, out_column):
    r, c = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    live = (r < rows) & (c < columns)
    tl.store(out + r * out_row + c * out_column, tl.load(x + r * x_row + c * x_column, live).to(tl.float32), live)


VIEWS = {
    "offset": lambda x: x[3:9, 1:12],
    "aligned offset": lambda x: x[4:, 16:],
    "strided": lambda x: x[::2, ::3],
    "transposed": lambda x: x[:7, :16].T,
    "empty": lambda x: x[:0, :5],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_of_tensors(vendor, view):
    x, out, expected = torch.randn(20, 32), torch.zeros(20, 32), torch.zeros(20, 32)
    copy[(1,)](view(x), view(out), *view(x).shape, *view(x).stride(), *view(out).stride())
    view(expected).copy_(view(x))
    assert_close(out, expected)


def test_expanded_and_overlapping_tensors(vendor):
    x = torch.randn(7, 16)
    copy[(1,)](x[0].expand(6, 16), x[1:], 6, 16, 0, 1, 16, 1)
    assert_close(x, x[0].expand(7, 16))
    copy[(1,)](x[:, 1::2], x[:, ::2], 7, 8, 16, 2, 16, 2)
    assert_close(x[:, ::2], x[:, 1::2])


def test_reversed_and_read_only_arrays(vendor):
    row, out = np.arange(9, dtype=np.float32), np.zeros((4, 9), np.float32)
    copy[(np.int64(1),)](np.broadcast_to(row[::-1], (4, 9)), out, np.int32(4), 9, 0, -1, 9, 1)
    assert (out == row[::-1]).all()
    with pytest.raises(lanemask.Fault, match="store to buffer out, which is read-only"):
        copy[(1,)](out, np.broadcast_to(row, (4, 9)), 4, 9, 9, 1, 0, 1)


def test_arrays_of_narrow_floats():
    with activate("gfx942"):
        for name in ("bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2fnuz"):
            x, out = np.array([1.5, -0.25, 6], getattr(ml_dtypes, name)), np.zeros(3, np.float32)
            copy[(1,)](x, out, 1, 3, 0, 1, 0, 1)
            assert out.tolist() == [1.5, -0.25, 6]


def test_a_tensor_may_be_reinterpreted_or_be_any_object_with_a_range(vendor):
    class Custom:
        dtype = tl.float32
        data_ptr = staticmethod(lambda: out.data_ptr())
        ptr_range = staticmethod(lambda: 12)

    out = torch.zeros(3)
    copy[(1,)](triton.reinterpret(torch.ones(3).view(torch.int32), tl.float32), Custom(), 1, 3, 0, 1, 0, 1)
    assert out.tolist() == [1, 1, 1]


def test_what_cannot_be_an_argument_is_refused(vendor):
    with pytest.raises(lanemask.Error, match="x is on the device meta"):
        copy[(1,)](torch.zeros(3, device="meta"), torch.zeros(3), 1, 3, 0, 1, 0, 1)
    with pytest.raises(lanemask.Error, match="no pointer to an array of complex64"):
        copy[(1,)](np.zeros(3, np.complex64), torch.zeros(3), 1, 3, 0, 1, 0, 1)


class Affine(NamedTuple):
    scale: float
    shifts: tuple


@triton.jit
def scalars(out, absent, nested, a, b, c, d, e: tl.int8, f: tl.uint16, g: tl.float16, h: tl.bfloat16, i: tl.float64):
    tl.static_assert(absent is None)
    values = (nested.scale, tl.load(nested.shifts[0]), nested.shifts[1], nested.shifts[2], a, b, c, d, e, f, g, h, i)
    for index in tl.static_range(len(values)):
        tl.store(out + index, values[index])


def test_scalars_and_tuples(target):
    values, out = [True, -7, -(2**40), 2**63, -100, 60000, 0.375, -3.5, 0.1], np.zeros(13)
    scalars[(1,)](out, None, Affine(2.5, (np.array([9.0]), 1, 16)), *values)
    assert out.tolist() == [2.5, 9, 1, 16, *values]


@triton.jit
def count(out):
    place = (tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(0) + tl.program_id(0)
    tl.atomic_add(out + place, place)


def test_grids_warmup_and_the_compiled_kernel(target):
    out = torch.zeros(24, dtype=torch.int32)
    kernel = count.warmup(torch.int32, grid=(1,), num_warps=16)
    count[(0, 5)](out, num_warps=16)
    count[lambda _: (4, 3, 2)](out, num_warps=16)
    kernel[2, 3, 4](out.numpy())
    assert out.tolist() == list(range(0, 48, 2))
    assert (kernel.n_regs > 0, kernel.n_spills) == (True, 0)
    assert {"ptx", "cubin"} <= kernel.asm.keys() if target == "sm_90" else "s_endpgm" in kernel.asm["amdgcn"]


@triton.jit
def multiply_add(x, out):
    tl.store(out, tl.load(x) * tl.load(x + 1) + tl.load(x + 2))


def test_options_for_floats(vendor):
    def result(*values, **options):
        out = np.zeros(1, np.float32)
        multiply_add[(1,)](np.array(values, np.float32), out, **options)
        return out[0]

    assert result(1 + 2**-20, 1 - 2**-20, -1, enable_fp_fusion=True) == -(2**-40)
    assert result(1 + 2**-20, 1 - 2**-20, -1, enable_fp_fusion=False) == 0
    assert result(2**-100, 2**-40, 0) == 2**-140
    if vendor == "gfx942":
        assert result(2**-100, 2**-40, 0, allow_flush_denorm=True) == 0


def test_each_compilation_of_one_source_runs_its_own_code():
    source = triton.compiler.ASTSource(multiply_add, {"x": "*fp32", "out": "*fp32"})
    x, out = np.array([1 + 2**-20, 1 - 2**-20, -1], np.float32), np.ones(2, np.float32)
    with activate("gfx942"):
        for fuses in (False, True):
            kernel = triton.compile(source, options={"enable_fp_fusion": fuses})
            kernel[1, 1, 1](x, out[int(fuses) :])
    assert out.tolist() == [0, -(2**-40)]
    with activate("sm_90"), pytest.raises(lanemask.Error, match="compiled for gfx942, and the active target is sm_90"):
        kernel[1, 1, 1](x, out)


@triton.jit
def subtract_mean(x, N: tl.constexpr):
    block = tl.load(x + tl.arange(0, N))
    tl.store(x + tl.arange(0, N), block - tl.sum(block) / N)


def test_limits_on_registers(vendor):
    limit = {"maxnreg": 64} if vendor == "sm_90" else {"waves_per_eu": 8}
    x = torch.randn(4096 if vendor == "sm_90" else 8192)
    expected = x - x.mean()
    kernel = subtract_mean[(1,)](x, len(x), num_warps=1, **limit)
    assert kernel.n_regs <= 64 < 64 + kernel.n_spills
    assert_close(x, expected)


def tuned():
    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in ((32, 1), (128, 2))]

    @triton.autotune(configs, ["n"], reset_to_zero=["total"], restore_value=["x"])
    @triton.heuristics({"EVEN": lambda arguments: len(arguments["x"]) % arguments["BLOCK"] == 0})
    @triton.jit
    def double_and_sum(x, total, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        block = 2 * (tl.load(x + i) if EVEN else tl.load(x + i, i < n, other=0))
        tl.store(x + i, block, i < n)
        tl.atomic_add(total, tl.sum(block))

    return double_and_sum


@pytest.mark.parametrize("library", [np, torch], ids=["numpy", "torch"])
def test_autotuning_and_heuristics(vendor, library):
    kernel, x, total = tuned(), library.arange(320), library.arange(1)
    kernel[lambda meta: (triton.cdiv(320, meta["BLOCK"]),)](x, total, 320)
    assert (x.tolist(), total[0], kernel.best_config.num_warps) == (list(range(0, 640, 2)), 320 * 319, 2)


def test_each_target_is_tuned_apart_and_skips_what_does_not_fit():
    from triton.runtime.errors import OutOfResources

    @triton.jit
    def reverse(x, N: tl.constexpr):
        i = tl.arange(0, N)
        tl.store(x + i, tl.gather(tl.load(x + i, i < 4), 3 - i & 3, 0), i < 4)

    sizes, x = [], torch.arange(4)
    configs = [triton.Config({"N": size}, num_warps=16) for size in (16384, 1024)]
    prefer_first = triton.autotune(configs, [], restore_value=["x"], do_bench=lambda call, **_: (call(), [0])[1])
    kernel = prefer_first(reverse)
    for target in ("sm_90", "gfx942"):
        with activate(target):
            kernel[(1,)](x)
            sizes.append(kernel.best_config.kwargs["N"])
    assert (sizes, x.tolist(), kernel.cache) == ([16384, 1024], [0, 1, 2, 3], {})
    with activate("gfx942"), pytest.raises(OutOfResources, match="shared memory"):
        reverse[(1,)](x, 16384, num_warps=16)


def test_do_bench_loads_the_kernel_once(vendor, monkeypatch):
    from triton.testing import do_bench

    out = torch.zeros(2, dtype=torch.int32)
    count[(2,)](out)
    monkeypatch.delattr("lanemask.triton.launcher.EmulatedKernel._load")
    assert do_bench(lambda: count[(2,)](out), warmup=1, rep=1) > 0
    assert 9 <= out[1] < 100


def test_the_example(capsys):
    example = runpy.run_path(Path(__file__).parents[3] / "examples" / "triton_attention.py")
    example["main"](["gfx1100", "gfx1201", "gfx942", "sm_90"])
    assert capsys.readouterr().out.count("matches PyTorch") == 4
