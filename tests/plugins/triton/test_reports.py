"""Faults, assertions, printing and refusals, each at its line of Python."""

import re
from pathlib import Path

import pytest

import lanemask
from lanemask.triton import activate

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language


def assert_blames(error, text):
    assert error.location.file == __file__
    assert text in Path(__file__).read_text().splitlines()[error.location.line - 1]


@triton.jit
def add(x, y, out, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    a = tl.load(x + i, i < n)
    b = tl.load(y + i)
    tl.store(out + i, a + b, i < n)


def test_a_missing_mask(target):
    x, y, out = torch.zeros(3, 300)
    with pytest.raises(lanemask.Fault, match="outside buffer y") as caught:
        add[(2,)](x, y, out, 300)
    assert_blames(caught.value, "b = tl.load(y + i)")
    assert (caught.value.argument, caught.value.workgroup, caught.value.offset) == ("y", (1, 0, 0), 1200)


@triton.jit
def copy_without_load_mask(x, out, n):
    i = tl.arange(0, 256)
    tl.store(out + i, tl.load(x + i), i < n)


def test_a_missing_mask_whose_overrun_stays_inside_one_vector(vendor):
    with pytest.raises(lanemask.Fault, match="16-byte load at offset 1008 is outside buffer x") as caught:
        copy_without_load_mask[(1,)](torch.zeros(255), torch.zeros(256), 240, num_warps=1)
    assert_blames(caught.value, "tl.load(x + i)")


@triton.jit
def differences(x, out):
    i = tl.arange(0, 128)
    tl.store(out + i, tl.load(x + i) - tl.load(x + (i - 1)))


def test_a_missing_mask_at_the_start(target):
    with pytest.raises(lanemask.Fault) as caught:
        differences[(1,)](torch.zeros(128), torch.zeros(128))
    assert_blames(caught.value, "x + (i - 1)")
    assert (caught.value.argument, caught.value.offset) == ("x", -4)


@triton.jit
def copy_aligned(x, out):
    i = tl.arange(0, 256)
    tl.store(out + i, tl.load(tl.multiple_of(x + i, 16)))


def test_a_view_that_is_less_aligned_than_the_kernel_says():
    x, out = torch.arange(260.0), torch.zeros(256)
    with activate("sm_90"):
        copy_aligned[(1,)](x[4:], out, num_warps=1)
        assert out.tolist() == x[4:].tolist()
        with pytest.raises(lanemask.Fault, match="not aligned") as caught:
            copy_aligned[(1,)](x[1:], out, num_warps=1)
    assert_blames(caught.value, "tl.multiple_of")


@triton.jit
def sum_after_barrier(x, ASSEMBLY: tl.constexpr, CONSTRAINT: tl.constexpr):
    if tl.inline_asm_elementwise(ASSEMBLY, CONSTRAINT, [], tl.int32, False, 1) < 7:
        tl.debug_barrier()
    tl.store(x, tl.sum(tl.load(x + tl.arange(0, 1024))))


def test_a_divergent_barrier(vendor):
    lane = ("mov.u32 $0, %tid.x;", "=r") if vendor == "sm_90" else ("v_mbcnt_lo_u32_b32 $0, -1, 0", "=v")
    with pytest.raises(lanemask.Fault, match=r"work-item.*divergent barrier") as caught:
        sum_after_barrier[(1,)](torch.zeros(1024), *lane)
    assert_blames(caught.value, "tl.debug_barrier()")


@triton.jit
def store_rows(places, block):
    tl.store(places, block)


@triton.jit
def transpose(pair, x_stride, out_stride):
    r, c = tl.arange(0, 8)[:, None], tl.arange(0, 32)[None, :]
    block = tl.load(pair[0] + r * x_stride + c)
    store_rows(pair[1] + c * x_stride + r, block)


def test_a_wrong_stride(target):
    with pytest.raises(lanemask.Fault) as caught:
        transpose[(1,)]((torch.zeros(8, 32), torch.zeros(32, 8)), 32, 8)
    assert_blames(caught.value, "tl.store(places, block)")
    assert caught.value.argument == "pair[1]"


@triton.jit
def look_up(table, indices, size):
    index = tl.load(indices + tl.arange(0, 256))
    tl.device_assert(index >= 0, "negative")
    tl.device_assert(index < size, "beyond the table")
    tl.store(indices + tl.arange(0, 256), tl.load(table + index))


def test_an_assertion(target):
    indices = torch.arange(256) % 10
    look_up[(1,)](torch.arange(10) * 2, indices, 10, debug=True, sanitize_overflow=False)
    indices[:200] = 0
    with pytest.raises(lanemask.Fault, match=r"assertion failed.*beyond the table") as caught:
        look_up[(1,)](torch.arange(10), indices, 10, debug=True, sanitize_overflow=False)
    assert_blames(caught.value, "index < size")


@triton.jit
def show(x):
    tl.device_print("x", tl.load(x + tl.arange(0, 64)))
    tl.device_print("program", tl.program_id(0).to(tl.int64) + (255 << 32), hex=True)


def test_printing(target, capsys):
    show[(2,)](torch.arange(64) / -4, num_warps=1)
    text = capsys.readouterr().out
    elements = re.findall(r"pid \((\d), 0, 0\) idx \( ?(\d+)\) x: (\S+)", text)
    assert sorted(elements) == sorted((pid, str(index), f"{index / -4:f}") for pid in "01" for index in range(64))
    assert "pid (1, 0, 0) idx () program: 0x000000ff00000001\n" in text


@triton.jit
def jump(out):
    tl.store(out, tl.inline_asm_elementwise("again: s_branch again", "=v", [], tl.int32, False, 1))


def test_what_does_not_compile_is_refused_at_its_line():
    with activate("gfx942"), pytest.raises(lanemask.Error, match="inline assembly") as caught:
        jump[(1,)](torch.zeros(1))
    assert_blames(caught.value, "s_branch")


def test_clusters_are_refused():
    with activate("sm_90"), pytest.raises(lanemask.Error, match="num_ctas=2"):
        add[(1,)](*torch.zeros(3, 256), 256, num_ctas=2)


def test_a_grid_that_nvidia_would_not_launch():
    with activate("sm_90"), pytest.raises(lanemask.Error, match="65535 in y and z"):
        add[(1, 65536)](*torch.zeros(3, 256), 256)


@triton.jit
def wait(flag):
    while tl.atomic_add(flag, 0) == 0:
        pass


def test_the_step_limit():
    with activate("gfx942", max_steps=500), pytest.raises(lanemask.Fault, match="step limit of 500"):
        wait[(1,)](torch.zeros(1, dtype=torch.int32))
