"""The calling convention, LDS across calls, and stack objects."""

import harness
import numpy as np
import pytest

import lanemask

WORDS = 40
CALLEE = f"""
target triple = "amdgcn-amd-amdhsa"
define hidden {{ i1, <3 x i8>, i64 }} @callee(i1 %flag, i8 signext %byte, <3 x i8> %bytes, i32 inreg %step,
                                     [{WORDS} x i32] %many, ptr addrspace(5) byval([3 x i32]) %copy) noinline {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %early = extractvalue [{WORDS} x i32] %many, 1
  %late = extractvalue [{WORDS} x i32] %many, {WORDS - 1}
  %at = getelementptr i32, ptr addrspace(5) %copy, i32 2
  %copied = load i32, ptr addrspace(5) %at
  store i32 0, ptr addrspace(5) %at
  %wide = sext i8 %byte to i32
  %a = add i32 %early, %late
  %b = add i32 %a, %copied
  %c = add i32 %b, %wide
  %d = mul i32 %lane, %step
  %e = add i32 %c, %d
  %sum = sext i32 %e to i64
  %not = xor i1 %flag, true
  %turned = shufflevector <3 x i8> %bytes, <3 x i8> poison, <3 x i32> <i32 2, i32 0, i32 1>
  %r0 = insertvalue {{ i1, <3 x i8>, i64 }} poison, i1 %not, 0
  %r1 = insertvalue {{ i1, <3 x i8>, i64 }} %r0, <3 x i8> %turned, 1
  %r2 = insertvalue {{ i1, <3 x i8>, i64 }} %r1, i64 %sum, 2
  ret {{ i1, <3 x i8>, i64 }} %r2
}}
"""
DECLARATION = f"""
target triple = "amdgcn-amd-amdhsa"
declare hidden {{ i1, <3 x i8>, i64 }} @callee(i1, i8 signext, <3 x i8>, i32 inreg, [{WORDS} x i32],
                                              ptr addrspace(5) byval([3 x i32]))
"""
CALLER = f"""
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %step) {{
  %array = alloca [3 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store [3 x i32] [i32 1, i32 2, i32 3000], ptr addrspace(5) %array
  %flag = trunc i32 %lane to i1
  %byte = trunc i32 %lane to i8
  %bytes = insertelement <3 x i8> <i8 7, i8 8, i8 9>, i8 %byte, i32 2
  %m0 = insertvalue [{WORDS} x i32] zeroinitializer, i32 100, 1
  %many = insertvalue [{WORDS} x i32] %m0, i32 %lane, {WORDS - 1}
  %callee = select i1 %flag, ptr @callee, ptr @callee
  %r = call {{ i1, <3 x i8>, i64 }} CALLEE(i1 %flag, i8 signext -5, <3 x i8> %bytes, i32 inreg %step,
                                          [{WORDS} x i32] %many, ptr addrspace(5) byval([3 x i32]) %array)
  %not = extractvalue {{ i1, <3 x i8>, i64 }} %r, 0
  %turned = extractvalue {{ i1, <3 x i8>, i64 }} %r, 1
  %sum = extractvalue {{ i1, <3 x i8>, i64 }} %r, 2
  %first = extractelement <3 x i8> %turned, i32 0
  %wide = zext i8 %first to i64
  %negated = sub i64 %wide, %sum
  %chosen = select i1 %not, i64 %sum, i64 %negated
  %last = getelementptr i32, ptr addrspace(5) %array, i32 2
  %kept = load volatile i32, ptr addrspace(5) %last
  %kept64 = zext i32 %kept to i64
  %result = add i64 %chosen, %kept64
  %at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i64 %result, ptr addrspace(1) %at
  ret void
}}
"""
LANE = np.arange(64)
SUM = 100 + LANE + 3000 - 5 + LANE * 11
EXPECTED = np.where(LANE % 2 == 0, SUM, LANE - SUM) + 3000


@pytest.mark.parametrize("features", ["", "+wavefrontsize64"])
@pytest.mark.parametrize("callee", ["@callee", "%callee"])
def test_every_kind_of_argument_and_result(callee, features):
    out = np.zeros(64, np.int64)
    harness.run_kernel(
        CALLEE + CALLER.replace("CALLEE", callee), [out, 11], features=features, optimize=callee[0] == "@"
    )
    np.testing.assert_array_equal(out, EXPECTED)


@pytest.mark.parametrize("ours", ["caller", "callee"])
@pytest.mark.parametrize("target", ["gfx1030", "gfx1100", "gfx1201", "gfx942"])
def test_calls_cross_to_code_from_llc(ours, target, tmp_path):
    caller = DECLARATION + CALLER.replace("CALLEE", "@callee")
    # llc passes an inreg argument in s0, over the scratch descriptor.
    texts = {"caller": caller.replace(" inreg", ""), "callee": CALLEE.replace(" inreg", "")}
    harness.assert_runs_linked_with_llc(texts.pop(ours), texts.popitem()[1], EXPECTED, [{"i32": 11}], tmp_path, target)


def test_lds_of_a_callee_and_of_the_kernel_do_not_overlap():
    text = """
@shared = internal addrspace(3) global [64 x i32] poison
@own = internal addrspace(3) global [64 x i8] poison
@dynamic = external addrspace(3) global [0 x i64], align 8
define internal void @put(i32 %lane) noinline {
  %a = getelementptr i32, ptr addrspace(3) @shared, i32 %lane
  store i32 %lane, ptr addrspace(3) %a
  %b = getelementptr i64, ptr addrspace(3) @dynamic, i32 %lane
  store i64 500, ptr addrspace(3) %b
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %c = getelementptr i8, ptr addrspace(3) @own, i32 %lane
  store i8 20, ptr addrspace(3) %c
  call void @put(i32 %lane)
  %a = getelementptr i32, ptr addrspace(3) @shared, i32 %lane
  %b = getelementptr i64, ptr addrspace(3) @dynamic, i32 %lane
  %x = load i32, ptr addrspace(3) %a
  %y = load i32, ptr addrspace(3) %b
  %byte = load i8, ptr addrspace(3) %c
  %z = zext i8 %byte to i32
  %xy = add i32 %x, %y
  %sum = add i32 %xy, %z
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %at
  ret void
}"""
    out = np.zeros(64, np.int32)
    program = harness.compile_checked(text)
    lanemask.launch(program, "k", grid=1, block=64, args=[out], shared_bytes=512)
    assert program.kernels["k"].lds == 320
    np.testing.assert_array_equal(out, LANE + 520)


def test_allocas_of_a_size_known_only_at_run_time():
    text = """
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %count) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = alloca i32, i32 %count, addrspace(5)
  %second = alloca i32, i32 %count, align 64, addrspace(5)
  %index = urem i32 %lane, %count
  %a = getelementptr i32, ptr addrspace(5) %first, i32 %index
  %b = getelementptr i32, ptr addrspace(5) %second, i32 %index
  store volatile i32 %lane, ptr addrspace(5) %a
  store volatile i32 1000, ptr addrspace(5) %b
  %x = load volatile i32, ptr addrspace(5) %a
  %y = load volatile i32, ptr addrspace(5) %b
  %sum = add i32 %x, %y
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %at
  ret void
}"""
    out = np.zeros(64, np.int32)
    harness.run_kernel(text, [out, 21])
    np.testing.assert_array_equal(out, LANE + 1000)


def test_lds_keeps_an_address_that_is_given():
    text = """
@given = addrspace(3) global i32 poison, !absolute_symbol !{i32 0, i32 1}
@later = addrspace(3) global i32 poison, !absolute_symbol !{i32 40, i32 41}
@free = addrspace(3) global i64 poison
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store <3 x ptr addrspace(3)> <ptr addrspace(3) @given, ptr addrspace(3) @later, ptr addrspace(3) @free>,
        ptr addrspace(1) %out
  ret void
}"""
    out = np.zeros(3, np.int32)
    harness.run_kernel(text, [out], block=1)
    assert out.tolist() == [0, 40, 48]


@pytest.mark.parametrize(("stored", "address", "size"), [("null", 0, 1000), ("@own", 1000, 1004)])
def test_lds_that_an_attribute_has_given_out_is_reserved(stored, address, size):
    text = f"""
@own = addrspace(3) global i32 poison
define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-lds-size"="1000,2000" {{
  store volatile i32 1, ptr addrspace(3) inttoptr (i32 996 to ptr addrspace(3))
  store ptr addrspace(3) {stored}, ptr addrspace(1) %out
  ret void
}}"""
    out = np.ones(1, np.int32)
    program = harness.run_kernel(text, [out], block=1)
    assert (out[0], program.kernels["k"].lds) == (address, size)
