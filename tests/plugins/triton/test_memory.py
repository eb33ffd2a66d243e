"""Atomics, block pointers, descriptors and tables of pointers, against PyTorch."""

import pytest

from lanemask.triton import activate

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
assert_close = torch.testing.assert_close


@triton.jit
def update_atomically(values, slots, out, old, IS_INTEGER: tl.constexpr, IS_WIDE: tl.constexpr, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    value, at, live = tl.load(values + i), out + tl.load(slots + i), i % 5 != 0
    tl.atomic_add(at, value, live, sem="relaxed")
    if IS_WIDE:
        tl.atomic_max(at + 8, value, live, sem="acquire", scope="sys")
        tl.atomic_min(at + 16, value, live, sem="release")
        tl.store(values + i, tl.atomic_xchg(old + i, value))
    if IS_INTEGER:
        tl.atomic_and(at + 24, value | 0x55, live)
        tl.atomic_or(at + 32, value & 0x55, live)
        tl.atomic_xor(at + 40, value, live)


@pytest.mark.parametrize("name", ["int32", "int64", "float16", "bfloat16", "float32", "float64"])
def test_atomics(target, name):
    dtype = getattr(torch, name)
    values, slots = torch.randint(-8, 9, (128,)).to(dtype), torch.randint(8, (128,))
    out, old = torch.randint(-3, 4, (6, 8)).to(dtype), torch.arange(128).to(dtype)
    is_integer, is_wide = not dtype.is_floating_point, dtype.itemsize > 2
    if is_integer and target == "gfx942":  # Triton's IR takes the unsigned extreme of the lanes that share an address
        values = values.abs()
    expected, swapped = out.clone(), (old.clone(), values.clone())
    for i, (value, slot) in enumerate(zip(values, slots, strict=True)):
        column = expected[:, slot]
        if i % 5:
            column[0] += value
        if i % 5 and is_wide:
            column[1], column[2] = max(column[1], value), min(column[2], value)
        if i % 5 and is_integer:
            column[3], column[4], column[5] = column[3] & (value | 0x55), column[4] | value & 0x55, column[5] ^ value
    update_atomically[(2,)](values, slots, out, old, is_integer, is_wide, 64, num_warps=1)
    assert_close(out, expected, rtol=0, atol=0)
    assert_close((values, old), swapped if is_wide else swapped[::-1])


@triton.jit
def count_to_three(out):
    tl.atomic_add(out + tl.arange(0, 64) % 3, 1.0)


@pytest.mark.parametrize(("processor", "check"), [("gfx1100", False), ("gfx942", True), ("sm_80", False)])
@pytest.mark.parametrize("start", [0, 1])
def test_narrow_atomics_at_the_ends_of_a_tensor(processor, check, start):
    whole = torch.full((5,), 2, dtype=torch.bfloat16)
    with activate(processor, check):
        count_to_three[(1,)](whole[start : start + 3], num_warps=1)
    assert whole.tolist() == [2] * start + [24, 23, 23] + [2] * (2 - start)


@triton.jit
def swap_and_queue(cells, guesses, found, counter, tickets, N: tl.constexpr):
    i = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(found + i, tl.atomic_cas(cells + i, tl.load(guesses + i), -i.to(tl.int64)))
    tl.store(tickets + tl.program_id(0), tl.atomic_add(counter, 1))


def test_compare_and_swap(target):
    cells, guesses = torch.randint(2, (2, 3 * 256)) << 40
    before, found, counter, tickets = cells.clone(), cells * 0, torch.zeros(1).int(), torch.zeros(3).int()
    swap_and_queue[(3,)](cells, guesses, found, counter, tickets, 256)
    assert_close((cells, found), (torch.where(before == guesses, -torch.arange(3 * 256), before), before))
    assert (counter.item(), sorted(tickets.tolist())) == (3, [0, 1, 2])


@triton.jit
def transpose_by_blocks(x, out, rows, columns, B: tl.constexpr):
    source = tl.make_block_ptr(x, (rows, columns), (columns, 1), (tl.program_id(0) * B, 0), (B, B), (1, 0))
    target = tl.make_block_ptr(out, (columns, rows), (rows, 1), (0, tl.program_id(0) * B), (B, B), (1, 0))
    for _ in range(0, columns, B):
        block = tl.load(source, boundary_check=(0, 1), padding_option="zero")
        tl.store(target, tl.trans(block), boundary_check=(0, 1))
        source, target = tl.advance(source, (0, B)), tl.advance(target, (B, 0))


@pytest.mark.skipif(not triton.__version__.startswith(("3.7", "3.8")), reason="Triton 3.9 has removed them")
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_block_pointers(target):
    x, out = torch.randn(37, 50), torch.zeros(50, 37)
    transpose_by_blocks[(3,)](x, out, 37, 50, 16)
    assert_close(out, x.T)


@triton.jit
def double_by_descriptors(source, target, total):
    corner = [tl.program_id(0) * source.block_shape[0], tl.program_id(1) * source.block_shape[1]]
    block = source.load(corner)
    target.store(corner, 2 * block)
    total.atomic_add([0, 0], block)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_descriptors_from_the_host(target, dtype):
    from triton.tools.tensor_descriptor import TensorDescriptor

    x = torch.randint(9, (20, 64)).to(dtype)[:, :40]
    out, total = torch.zeros(20, 40, dtype=dtype), torch.zeros(16, 32, dtype=dtype)
    double_by_descriptors[(2, 2)](*(TensorDescriptor.from_tensor(tensor, [16, 32]) for tensor in (x, out, total)))
    assert_close(out, 2 * x)
    assert_close(total, torch.nn.functional.pad(x, (0, 24, 0, 12)).reshape(2, 16, 2, 32).sum((0, 2)))


def test_a_descriptor_may_round_to_tf32(vendor):
    from triton.tools.tensor_descriptor import TensorDescriptor

    x, (out, total) = 1 + torch.rand(16, 32), torch.zeros(2, 16, 32)
    source = TensorDescriptor.from_tensor(x, [16, 32], round_f32_to_tf32=True)
    double_by_descriptors[(1, 1)](source, *(TensorDescriptor.from_tensor(each, [16, 32]) for each in (out, total)))
    assert_close(total, x.half().float(), rtol=0, atol=0)  # which has as many bits


@triton.jit
def persistent_matmul(a, b, out, m, n, k, PROGRAMS: tl.constexpr, T: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [T, 32])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [T, 32])
    result = tl.make_tensor_descriptor(out, [m, n], [n, 1], [T, T])
    across = tl.cdiv(n, T)
    for tile in tl.range(tl.program_id(0), tl.cdiv(m, T) * across, PROGRAMS, flatten=True):
        row, column, total = tile // across * T, tile % across * T, tl.zeros((T, T), tl.float32)
        for step in range(0, k, 32):
            total = tl.dot(left.load([row, step]), right.load([column, step]).T, total)
        result.store([row, column], total.to(tl.float16))


def test_persistent_matmul_with_descriptors_from_the_device(target):
    a, b, out = torch.randn(100, 72).half(), torch.randn(80, 72).half(), torch.zeros(100, 80).half()
    persistent_matmul[(3,)](a, b, out, 100, 80, 72, 3, 64)
    assert_close(out, (a.float() @ b.float().T).half(), rtol=2e-3, atol=2e-3)


@triton.jit
def scale_group(sources, targets, sizes, N: tl.constexpr):
    member, i = tl.program_id(0), tl.arange(0, N)
    source = tl.load(sources + member).to(tl.pointer_type(tl.float32))
    target = tl.load(targets + member).to(tl.pointer_type(tl.float32))
    live = i < tl.load(sizes + member)
    tl.store(target + i, tl.load(source + i, live) * member, live)


def test_table_of_pointers(target):
    sources = [torch.randn(size + 1)[1:] for size in (5, 64, 33)]
    targets = [torch.ones_like(source) for source in sources]
    tables = [torch.tensor([tensor.data_ptr() for tensor in group]) for group in (sources, targets)]
    scale_group[(3,)](*tables, torch.tensor([5, 64, 33]), 64)
    assert_close(targets, [source * member for member, source in enumerate(sources)])


@triton.jit
def copy_with_hints(x, out, N: tl.constexpr):
    i = tl.arange(0, N)
    a, b = tl.load(x + i, cache_modifier=".cg"), tl.load(x + N + i, eviction_policy="evict_last")
    tl.store(out + i, a + tl.load(x + 2 * N + i, volatile=True), cache_modifier=".cs")
    tl.store(out + N + i, b, cache_modifier=".wt")
    tl.store(out + 2 * N + i, tl.load(x + i, cache_modifier=".ca"), eviction_policy="evict_first")


def test_cache_hints(target):
    x, out = torch.randn(3, 512), torch.zeros(3, 512)
    copy_with_hints[(1,)](x, out, 512)
    assert_close(out, torch.stack([x[0] + x[2], x[1], x[0]]))
