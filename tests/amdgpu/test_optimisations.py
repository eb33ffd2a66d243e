"""Optimisations that change how a result is computed: each must fire, and give what NumPy gives."""

import numpy as np
import pytest

import lanemask

RANDOM = np.random.default_rng(7)


def run(body, arrays, target="gfx1100", block=(64,), attributes=""):
    """`%i` is the work-item's number, and `%p0`, `%p1`, ... point at the arrays. Returns the program."""
    parameters = ", ".join(f"ptr addrspace(1) %p{index}" for index in range(len(arrays)))
    text = f"""define amdgpu_kernel void @k({parameters}) {attributes} {{
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
{body}
  ret void
}}"""
    program = lanemask.compile(text, target=target)
    lanemask.launch(program, "k", grid=(1,), block=block, args=arrays)
    return program


def load(name, type, array, index="%i"):
    return f"{name}.p = getelementptr {type}, ptr addrspace(1) %p{array}, i32 {index}\n{name} = load {type}, ptr addrspace(1) {name}.p\n"  # noqa: E501


def store(name, type, array, index="%i"):
    return f"{name}.q = getelementptr {type}, ptr addrspace(1) %p{array}, i32 {index}\nstore {type} {name}, ptr addrspace(1) {name}.q\n"  # noqa: E501


def same_numbers(actual, expected):
    is_number = ~np.isnan(expected)
    return (np.isnan(actual) != is_number).all() and actual[is_number].tobytes() == expected[is_number].tobytes()


PRIVATE_ROW = f"""
  %row = alloca [12 x i32], addrspace(5)
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %z3 = mul i32 %z, 3
  %yz = add i32 %y, %z3
  %yz5 = mul i32 %yz, 5
  %n = add i32 %yz5, %i
  %from = getelementptr [12 x i32], ptr addrspace(1) %p0, i32 %n
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 4 %row, ptr addrspace(1) align 4 %from, i32 48, i1 false)
  {load("%j", "i32", 1, "%n")}
  %at = getelementptr i32, ptr addrspace(5) %row, i32 %j
  %v = load i32, ptr addrspace(5) %at
  {store("%v", "i32", 2, "%n")}"""


@pytest.mark.parametrize(("target", "largest"), [("gfx1030", 64), ("gfx942", 256)])
def test_each_work_item_has_its_own_stack_object_in_lds(target, largest):
    rows, picks = RANDOM.integers(0, 1 << 30, (60, 12), np.int32), RANDOM.integers(0, 12, 60, np.int32)
    out = np.zeros(60, np.int32)
    limit = f'"amdgpu-flat-work-group-size"="1,{largest}"'
    program = run(PRIVATE_ROW, [rows, picks, out], target, (5, 3, 4), limit)
    assert (out == rows[np.arange(60), picks]).all()
    assert (program.kernels["k"].scratch, program.kernels["k"].lds) == (0, 48 * largest)


def test_long_divisions_of_small_and_large_operands():
    magnitudes = [1, 7, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 5, 2**62 + 3]
    a = np.array([m * (-1 if index == 5 else 1) for m in magnitudes for index in range(8)])
    b = np.array([m * (-1 if index == 1 else 1) for index in range(8) for m in magnitudes])
    operations = [(name, left) for left in ("%a", "%word") for name in ("udiv", "sdiv", "urem", "srem")]
    body = load("%a", "i64", 0) + load("%b", "i64", 1) + "%word = and i64 %a, 4294967295\n"
    for index, (name, left) in enumerate(operations):
        body += f"%r{index} = {name} i64 {left}, %b\n" + store(f"%r{index}", "i64", 2 + index)
    results = [np.zeros(64, np.int64) for _ in operations]
    assert "v_rcp_f32" in run(body, [a, b, *results]).text
    for (name, left), result in zip(operations, results, strict=True):
        x = a if left == "%a" else a & 0xFFFFFFFF
        x, y = (x.view(np.uint64), b.view(np.uint64)) if name[0] == "u" else (x, b)
        remainder = np.fmod(x, y)
        assert (result.view(x.dtype) == (remainder if "rem" in name else (x - remainder) // y)).all(), (name, left)


@pytest.mark.parametrize("count", [8, 11, 13])
def test_an_element_is_chosen_by_the_bits_of_its_index(count):
    table, picks, out = (
        np.arange(100, 100 + count, dtype=np.int32),
        np.arange(64, dtype=np.int32) % count,
        np.zeros(64, np.int32),
    )
    body = load("%t", f"<{count} x i32>", 0, "0") + load("%j", "i32", 1)
    body += f"%v = extractelement <{count} x i32> %t, i32 %j\n" + store("%v", "i32", 2)
    assert run(body, [table, picks, out]).text.count("v_cmp") <= 4
    assert (out == table[picks]).all()


@pytest.mark.parametrize("target", ["gfx1030", "gfx1201"])
def test_mixed_precision_keeps_zeros_denormals_and_infinities(target):
    edges = np.array([0.0, -0.0, 6e-8, -1.5, 65504, np.inf, np.nan, 0.333], np.float16)
    pairs = np.stack([np.repeat(edges, 8), np.repeat(edges[::-1], 8)], 1)
    y = np.tile(np.array([0.0, -0.0, 1e-40, 1.5, -3e38, 1.0004883, -np.inf, 0.1], np.float32), 8)
    narrow, wide = np.zeros((64, 2), np.float16), np.zeros(64, np.float32)
    body = f"""{load("%h", "<2 x half>", 0)}{load("%y", "float", 1)}
  %low = extractelement <2 x half> %h, i32 0
  %high = extractelement <2 x half> %h, i32 1
  %a = fpext half %low to float
  %b = fpext half %high to float
  %difference = fsub float %y, %a
  %product = fmul float %a, %y
  %first = fptrunc float %difference to half
  %second = fptrunc float %product to half
  %one = insertelement <2 x half> poison, half %first, i32 0
  %both = insertelement <2 x half> %one, half %second, i32 1
  {store("%both", "<2 x half>", 2)}{store("%b", "float", 3)}"""
    text = run(body, [pairs, y, narrow, wide], target).text
    assert "v_fma_mixhi_f16" in text and text.count("v_fma_mix_f32") >= 2
    a = pairs[:, 0].astype(np.float32)
    with np.errstate(all="ignore"):
        assert same_numbers(narrow, np.stack([y - a, a * y], 1).astype(np.float16))
    assert same_numbers(wide, pairs[:, 1].astype(np.float32))


def test_a_select_becomes_an_extreme_only_where_zeros_and_nans_agree():
    x = np.resize(np.array([0.0, -0.0, np.nan, 1.0, -1.0, 2.5, 3.0, -np.inf], np.float32), 64)
    tests = {"ogt": np.greater, "oge": np.greater_equal, "olt": np.less, "ult": lambda x, c: ~(x >= c)}
    cases = [(name, bound, keeps) for name in tests for bound in (0.0, -0.0, 2.5) for keeps in (True, False)]
    body = load("%w", "float", 0)
    for index, (name, bound, keeps) in enumerate(cases):
        choices = f"float %x, float {bound}" if keeps else f"float {bound}, float %x"
        body += f"%x{index} = fmul float %w, {index + 2}.0\n%c{index} = fcmp {name} float %x{index}, {bound}\n"
        body += f"%r{index} = select i1 %c{index}, {choices.replace('%x', f'%x{index}')}\n"
        body += f"%at{index} = add i32 %i, {64 * index}\n" + store(f"%r{index}", "float", 1, f"%at{index}")
    out = np.zeros((len(cases), 64), np.float32)
    text = run(body, [x, out]).text
    assert "max_f32" in text and "min_f32" in text
    for index, (name, bound, keeps) in enumerate(cases):
        value = x * np.float32(index + 2)
        expected = np.where(tests[name](value, bound) == keeps, value, np.float32(bound))
        assert same_numbers(out[index], expected), (name, bound, keeps)


INDEXED = """define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %read, i32 %written) {1} {{
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [20 x i32], ptr addrspace(1) %data, i32 %i
  %row = load <{0} x i32>, ptr addrspace(1) %p, align 4
  %is_odd = trunc i32 %i to i1
  br i1 %is_odd, label %odd, label %join
odd:
  br label %join
join:
  %either = phi i32 [ %read, %0 ], [ %written, %odd ]
  %first = extractelement <{0} x i32> %row, i32 %read
  %second = extractelement <{0} x i32> %row, i32 %either
  %sum = add i32 %first, %second
  %changed = insertelement <{0} x i32> %row, i32 %sum, i32 %written
  %again = insertelement <{0} x i32> %changed, i32 %i, i32 %either
  store <{0} x i32> %again, ptr addrspace(1) %p, align 4
  ret void
}}"""


@pytest.mark.parametrize(
    ("target", "count", "attributes", "mark"),
    [
        ("gfx1201", 7, "", "v_movreld"),
        ("gfx942", 14, "", "s_set_gpr_idx_on"),
        ("gfx1100", 17, '"amdgpu-num-vgpr"="32"', "v_cndmask"),
    ],
)
def test_registers_are_indexed_where_the_wave_has_one_index_and_room(target, count, attributes, mark):
    """`%either` seems to be the same in all lanes, and is not."""
    program = lanemask.compile(INDEXED.format(count, attributes), target=target)
    assert mark in program.text
    data = RANDOM.integers(0, 1 << 20, (64, 20), np.int32)
    expected, items = data.copy(), np.arange(64)
    either = np.where(items % 2, count - 1, 2)
    expected[:, count - 1] = data[:, 2] + data[items, either]
    expected[items, either] = items
    lanemask.launch(program, "k", grid=(1,), block=(64,), args=[data, 2, count - 1])
    assert (data == expected).all()


@pytest.mark.parametrize(
    ("target", "extension", "type"),
    [("gfx1100", "sext", np.int8), ("gfx942", "sext", np.int8), ("gfx1030", "zext", np.uint8)],
)
def test_products_of_bytes_become_dot_products(target, extension, type):
    """Seven products make one dot product and three terms. The second row is the same in all lanes."""
    a, b = (RANDOM.integers(0, 256, shape, np.uint8).view(type) for shape in ((64, 8), 8))
    body = load("%a", "<8 x i8>", 0) + load("%b", "<8 x i8>", 1, "0") + "%s0 = add i32 %i, 1000\n"
    for step, at in enumerate([2, 5, 0, 3, 4, 1, 7]):
        for name in "ab":
            body += f"%{name}{at} = extractelement <8 x i8> %{name}, i32 {at}\n"
            body += f"%{name}w{at} = {extension} i8 %{name}{at} to i32\n"
        body += f"%m{at} = mul i32 %aw{at}, %bw{at}\n%s{step + 1} = add i32 %s{step}, %m{at}\n"
    out = np.zeros(64, np.int32)
    assert run(body + store("%s7", "i32", 2), [a, b, out], target).text.count("v_dot4") == 1
    assert (out == np.delete(a.astype(np.int32) * b, 6, 1).sum(1) + np.arange(1000, 1064)).all()


@pytest.mark.parametrize(
    ("element", "type", "count"), [("i8", np.uint8, 8), ("i8", np.uint8, 4), ("half", np.uint16, 4)]
)
def test_a_small_element_is_inserted_under_a_mask(element, type, count):
    rows, picks = RANDOM.integers(0, 256, (64, count)).astype(type), np.arange(64, dtype=np.int32) % count
    values, vector = RANDOM.integers(128, 256, 64).astype(type), f"<{count} x {element}>"
    body = load("%v", vector, 0) + load("%j", "i32", 1) + load("%e", element, 2)
    body += f"%w = insertelement {vector} %v, {element} %e, i32 %j\n" + store("%w", vector, 0)
    expected = rows.copy()
    expected[np.arange(64), picks] = values
    assert "v_cmp" not in run(body, [rows, picks, values]).text
    assert (rows == expected).all()


def test_a_choice_by_one_bit_takes_no_comparison():
    x, y = RANDOM.integers(-(2**63), 2**63, 64), RANDOM.integers(1, 2**31, 64, np.int32)
    body = f"""{load("%x", "i64", 0)}{load("%y", "i32", 1)}
  %byte = trunc i64 %x to i8
  %short = trunc i64 %x to i16
  %bit = and i64 %x, {1 << 37}
  %c0 = icmp slt i8 %byte, 0
  %c1 = icmp sgt i16 %short, -1
  %c2 = icmp eq i64 %bit, 0
  %r0 = select i1 %c0, i32 %y, i32 0
  %r1 = select i1 %c1, i32 0, i32 %y
  %r2 = select i1 %c2, i32 0, i32 %y
  {store("%r0", "i32", 2)}{store("%r1", "i32", 3)}{store("%r2", "i32", 4)}"""
    results = [np.zeros(64, np.int32) for _ in range(3)]
    assert "v_cmp" not in run(body, [x, y, *results], "gfx942").text
    for bit, result in zip((7, 15, 37), results, strict=True):
        assert (result == (x >> bit & 1) * y).all()
