"""`lanemask.launch`."""

import functools
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import lanemask

MODULE = """
define KERNEL void @next(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %lane = call i32 @LANE()
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %lane
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %lane
  %value = load volatile i32, ptr addrspace(1) %source
  %next = add i32 %value, 1
  store volatile i32 %next, ptr addrspace(1) %target
  %again = load volatile i32, ptr addrspace(1) %source
  %sum = add i32 %again, %next
  store volatile i32 %sum, ptr addrspace(1) %target
  ret void
}
declare i32 @LANE()
"""
ECHO = """
define KERNEL void @echo(ptr addrspace(1) %out, TYPE %value) {
  store TYPE %value, ptr addrspace(1) %out
  ret void
}
"""
SPELLINGS = {
    "gfx1030": ("amdgpu_kernel", "llvm.amdgcn.workitem.id.x"),
    "sm_90": ("ptx_kernel", "llvm.nvvm.read.ptx.sreg.tid.x"),
}
on_each_target = pytest.mark.parametrize("target", SPELLINGS)


@functools.cache
def compiled(target, text=MODULE):
    kernel, lane = SPELLINGS[target]
    return lanemask.compile(text.replace("KERNEL", kernel).replace("LANE", lane), target=target)


def run_next(*args, target="sm_90", **changes):
    return lanemask.launch(compiled(target), **{"kernel": "next", "grid": 1, "block": (4,), "args": args, **changes})


def echo(target, llvm_type, value, size):
    out = np.zeros(size, np.uint8)
    lanemask.launch(compiled(target, ECHO.replace("TYPE", llvm_type)), "echo", 1, 1, [out, value])
    return out.tobytes()


@on_each_target
def test_arrays_change_in_place(target):
    source, result = np.arange(4, dtype=np.int32), np.zeros((2, 2), np.int32)
    source.flags.writeable = False
    assert run_next(source, result, target=target).instructions > 0
    assert result.tolist() == [[1, 3], [5, 7]]


@on_each_target
def test_arrays_that_overlap_still_do_on_the_device(target):
    same = np.arange(4, dtype=np.int32)
    run_next(same, same, target=target)
    assert same.tolist() == [2, 4, 6, 8]
    whole = np.array([-1, 0, 10, 20, 30, 40, -1], np.int32)
    run_next(whole[2:6], whole[1:5], target=target)
    assert whole.tolist() == [-1, 11 + 21, 21 + 31, 31 + 41, 41 + 40, 40, -1]


def test_a_view_is_no_larger_than_it_is():
    whole = np.zeros(8, np.int32)
    with pytest.raises(lanemask.Error, match=r"outside buffer to, which has 12 bytes"):
        run_next(whole[4:], whole[:3])


SCALARS = [
    ("i1", True, b"\1"),
    ("i8", -2, b"\xfe"),
    ("i16", np.int64(65535), b"\xff\xff"),
    ("i64", -(2**63), struct.pack("q", -(2**63))),
    ("half", 1.5, struct.pack("e", 1.5)),
    ("bfloat", ml_dtypes.bfloat16(2), b"\0\x40"),
    ("float", 3, struct.pack("f", 3)),
    ("float", np.float64(0.1), struct.pack("f", 0.1)),
    ("double", np.float32(0.5), struct.pack("d", 0.5)),
    ("ptr", None, bytes(8)),
    ("{i32, float}", struct.pack("if", 1, 2), struct.pack("if", 1, 2)),
    ("{i32, float}", np.array([(1, 2)], "i4,f4")[0], struct.pack("if", 1, 2)),
    ("<4 x i16>", np.arange(4, dtype=np.int16), struct.pack("4h", 0, 1, 2, 3)),
]


@on_each_target
@pytest.mark.parametrize(("llvm_type", "value", "expected"), SCALARS, ids=[row[0] for row in SCALARS])
def test_values_take_the_parameter_s_type(target, llvm_type, value, expected):
    assert echo(target, llvm_type, value, len(expected)) == expected


@on_each_target
@pytest.mark.parametrize(
    ("llvm_type", "value", "message"),
    [
        ("i8", 256, "argument 1: 256 does not fit in i8"),
        ("half", 1e6, "does not fit in f16"),
        ("i32", 1.5, "has the type i32, and cannot take a value of type float"),
        ("i64", np.zeros(1), "cannot take a value of type ndarray"),
        ("i64", None, "gives a null pointer"),
        ("ptr", 4096, "cannot take a value of type int"),
        ("ptr", [1, 2], "cannot take a value of type list"),
        ("{i32, float}", b"abc", "is a value of 8 bytes, but the launch gives a value of 3 bytes"),
    ],
)
def test_values_that_do_not_fit(target, llvm_type, value, message):
    with pytest.raises(lanemask.Error, match=message):
        echo(target, llvm_type, value, 8)


def zeros(dtype=np.int32):
    return np.zeros(8, dtype)


@pytest.mark.parametrize(
    ("args", "changes", "message"),
    [
        ([zeros()], {}, "next takes 2 arguments, not 1"),
        ([zeros(), zeros()[::2]], {}, "argument 1 is not contiguous"),
        ([zeros(">i4"), zeros()], {}, "which a kernel cannot read"),
        ([zeros(object), zeros()], {}, "which a kernel cannot read"),
        ([zeros(), np.frombuffer(bytes(16), np.int32)], {}, "which is read-only"),
        ([zeros(), np.zeros(0)], {}, "which has 0 bytes"),
        ([zeros(), zeros()], {"kernel": "nxt"}, "did you mean 'next'"),
        ([zeros(), zeros()], {"grid": (1, 0)}, "grid takes whole numbers from 1 up, not 0"),
        ([zeros(), zeros()], {"grid": 1.0}, "grid takes whole numbers"),
        ([zeros(), zeros()], {"block": (1, 1, 1, 1)}, "block has one to three dimensions"),
        ([zeros(), zeros()], {"grid": range(1, 1 << 40)}, "grid has one to three dimensions, not more"),
        ([zeros(), zeros()], {"grid": "4"}, "grid takes whole numbers from 1 up, not '4'"),
        ([zeros(), zeros()], {"grid": 1 << 31, "device": "cuda"}, "grid takes sizes up to 2147483647"),
        ([zeros(), zeros()], {"kernel": None}, "kernel takes a kernel's name, not a value of type NoneType"),
        ([], {"args": iter([])}, "args takes a list"),
        ([zeros(), zeros()], {"block": 2048}, "too large"),
        ([zeros(), zeros()], {"shared_bytes": -1}, "shared_bytes takes whole numbers"),
        ([zeros(), zeros()], {"device": "tpu"}, "unknown device 'tpu'"),
        ([zeros(), zeros()], {"device": "cuda", "target": "gfx1030"}, "runs PTX only"),
    ],
)
def test_launches_that_are_refused(args, changes, message):
    with pytest.raises(lanemask.Error, match=message):
        run_next(*args, **changes)


def test_a_kernel_goes_by_its_name_in_the_ir():
    out = np.zeros(1, np.int32)
    program = compiled("sm_90", ECHO.replace("TYPE", "i32").replace("@echo", '@"an.echo"'))
    lanemask.launch(program, "an.echo", 1, 1, [out, 7])
    assert out.tolist() == [7]


def test_text_is_no_program():
    with pytest.raises(lanemask.Error, match=r"program takes what lanemask\.compile returns, not a value of type str"):
        lanemask.launch(MODULE, "next", 1, 1, [])


@on_each_target
def test_threads_launch_one_program_at_once(target):
    program = compiled(target, MODULE + "; not loaded yet")

    def work(start):
        source, result = np.arange(start, start + 64, dtype=np.int32), np.zeros(64, np.int32)
        lanemask.launch(program, "next", 1, 1 + start, [source, result])
        return result[: 1 + start].tolist()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(work, range(64)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [[2 * value + 1 for value in range(start, 2 * start + 1)] for start in range(64)]
