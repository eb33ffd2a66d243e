"""What clang writes for ordinary OpenCL and HIP raises no alarm, and an error next to it still does."""

import numpy as np
import pytest
from planted import check_with, editing, kernel, launch_with

from lanemask.ir.opcodes import Op
from lanemask.runtime.programs import load_ptx

QUADS = np.arange(64, dtype=np.uint32) * 0x01030507
PADDED = {
    "a vector of three": """
  %three = shufflevector <4 x i8> %x, <4 x i8> poison, <3 x i32> <i32 2, i32 1, i32 0>
  %y = add <3 x i8> %three, splat (i8 3)
  %four = shufflevector <3 x i8> %y, <3 x i8> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 poison>
  store <4 x i8> %four, ptr addrspace(1) %at""",
    "a struct": """
  %s = alloca {i8, i16}, align 4, addrspace(5)
  %first = extractelement <4 x i8> %x, i32 0
  %y = add i8 %first, 3
  store i8 %y, ptr addrspace(5) %s
  %second = getelementptr i8, ptr addrspace(5) %s, i32 2
  store i16 7, ptr addrspace(5) %second
  call void @llvm.memcpy(ptr addrspace(1) align 4 %at, ptr addrspace(5) align 4 %s, i32 4, i1 false)""",
    "bit fields": """
  %word = bitcast <4 x i8> %x to i32
  %y = add i32 %word, 3
  %fields = and i32 %y, u0x0FFFFFFF
  %unused = and i32 undef, u0xF0000000
  %whole = or i32 %fields, %unused
  store i32 %whole, ptr addrspace(1) %at""",
}
SUBTRACTS = editing("y", lambda y: setattr(y, "opcode", Op.SUB))


@pytest.mark.parametrize("target", ["gfx1030", "sm_90"])
@pytest.mark.parametrize("case", PADDED)
def test_padding_is_stored_but_not_compared(case, target):
    text = kernel(PADDED[case], "<4 x i8>")
    report = check_with(text, launch_with(QUADS), target=target)
    assert report.has_passed
    assert report.notes == ["64 bytes of out are not compared: the input stores them as padding or poison"]
    assert check_with(text, launch_with(QUADS), SUBTRACTS, target=target).culprit.name == "planted"


def test_padding_meets_any_expectation():
    expected = ((QUADS + 3) & 0xFF) | 0x0007AB00
    assert check_with(kernel(PADDED["a struct"], "<4 x i8>"), launch_with(QUADS, expected=expected)).has_passed


def test_a_pass_may_not_widen_the_padding():
    planted = editing("four", lambda four: setattr(four, "indices", [0, 1, -1, -1]))
    report = check_with(kernel(PADDED["a vector of three"], "<4 x i8>"), launch_with(QUADS), planted)
    assert report.culprit.name == "planted"
    assert "stored to global memory" in report.culprit.problem


@pytest.mark.parametrize("target", ["gfx1030", "sm_90"])
def test_local_pointers_are_invented_apart_from_each_other_and_from_variables(target):
    body = """
  %in.a = getelementptr i32, ptr addrspace(3) %a, i32 %i
  %in.b = getelementptr i32, ptr addrspace(3) %b, i32 %i
  %in.c = getelementptr i32, ptr addrspace(3) @c, i32 %i
  store volatile i32 1, ptr addrspace(3) %in.a
  store volatile i32 2, ptr addrspace(3) %in.b
  store volatile i32 4, ptr addrspace(3) %in.c
  %one = load volatile i32, ptr addrspace(3) %in.a
  %two = load volatile i32, ptr addrspace(3) %in.b
  %y = add i32 %one, %two
  %are_apart = icmp eq i32 %y, 3
  call void @llvm.assume(i1 %are_apart)
  store i32 %y, ptr addrspace(1) %at"""
    text = kernel(body, extra="@c = addrspace(3) global [64 x i32] poison")
    text = text.replace("%out)", "%out, ptr addrspace(3) %a, ptr addrspace(3) %b)")
    assert check_with(text, None, target=target).has_passed


@pytest.mark.parametrize(
    "body",
    [
        "%slot = alloca ptr; store ptr %p, ptr %slot; %again = load ptr, ptr %slot; store double 1.0, ptr %again",
        "%own = alloca double; store double 1.0, ptr %own; call void @llvm.memcpy(ptr %p, ptr %own, i32 8, i1 false)",
        "%member = getelementptr {double, [2 x double]}, ptr %p, i32 1; store i64 1, ptr %member",
    ],
    ids=["unoptimised", "copied", "moved as integers"],
)
def test_a_buffer_of_floats_is_invented_as_floats(body):
    text = "define KERNEL void @k(ptr %p) {\n" + body.replace(";", "\n") + "\nret void\n}"
    assert "random float64" in check_with(text, None, target="sm_90").invented["k"]


def test_a_launch_may_give_ptx_an_offset_for_a_pointer_to_shared_memory():
    text = ".version 8.0 .target sm_90 .address_size 64 .entry k(.param .u64 .ptr .shared .align 4 p) { ret; }"
    assert load_ptx(text, "k.ptx").signatures["k"].parameters[0].kind == "opaque"


def test_no_pass_is_blamed_for_a_constant_pointer_that_ptx_cannot_be_given():
    text = kernel("%y = load i32, ptr addrspace(4) %c\nstore i32 %y, ptr addrspace(1) %at")
    report = check_with(text.replace("%out)", "%out, ptr addrspace(4) %c)"), None, target="sm_90")
    assert report.culprit is None
    assert "which a launch of PTX cannot give" in report.stages[0].problem


def test_variable_arguments_lie_where_clang_looks_for_them_on_amd():
    callee = """
define i32 @f(i32 %n, ...) noinline {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start(ptr addrspace(5) %list)
  %first = load ptr, ptr addrspace(5) %list
  %second = getelementptr i8, ptr %first, i32 4
  %wide = load i64, ptr %second, align 4
  %low = trunc i64 %wide to i32
  ret i32 %low
}"""
    body = "%y = call i32 (i32, ...) @f(i32 0, i32 1, i64 9)\nstore i32 %y, ptr addrspace(1) %at"
    assert check_with(kernel(body, extra=callee), launch_with(QUADS, expected=np.full(64, 9, np.uint32))).has_passed
