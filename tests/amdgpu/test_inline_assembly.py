"""Inline assembly with operands, in the emulator."""

import harness
import numpy as np
import pytest

from lanemask import Error

LANE = np.arange(64)


def kernel(body):
    return f"""
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  {body}
  store i32 %r, ptr addrspace(1) %at
  ret void
}}"""


CASES = {
    "each kind of input": (
        '%r = call i32 asm "v_add3_u32 $0, $1, $2, ${3} ; a comment", "=v,v,s,i"(i32 %lane, i32 %n, i32 -3)',
        LANE + 8,
    ),
    "a tied input that lives on": (
        '%x = call i32 asm "v_add_nc_u32 $0, 5, $0", "=v,0"(i32 %lane)\n%r = mul i32 %x, %lane',
        (LANE + 5) * LANE,
    ),
    "an early output": (
        '%r = call i32 asm "v_mov_b32 $0, 100\\0A\\09v_sub_nc_u32 $0, $0, $1", "=&v,v"(i32 %lane)',
        100 - LANE,
    ),
    "named and clobbered registers": (
        '%x = call i32 asm "v_mov_b32 v0, 2\\0Av_mov_b32 v1, 3\\0Av_mad_u32_u24 v9, v7, v0, v1", '
        '"={v9},{v7},~{v[0:1]},~{vcc},~{scc}"(i32 %lane)\n%r = add i32 %x, %lane',
        LANE * 3 + 3,
    ),
    "a mask and several results": (
        '%p = call {i32, i1} asm "v_add_co_u32 $0, $1, $2, -40", "=v,=s,v"(i32 %lane)\n'
        "%x = extractvalue {i32, i1} %p, 0\n%c = extractvalue {i32, i1} %p, 1\n%r = select i1 %c, i32 %x, i32 7",
        np.where(LANE >= 40, LANE - 40, 7),
    ),
    "a load after a store": (
        'store i32 %n, ptr addrspace(1) %at\n%x = call i32 asm sideeffect "global_load_dword $0, $1, off", '
        '"=v,v,~{memory}"(ptr addrspace(1) %at)\n%r = add i32 %x, %lane',
        LANE + 11,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_operands_reach_the_text(case):
    body, expected = CASES[case]
    out = np.zeros(64, np.int32)
    harness.run_kernel(kernel(body), [out, 11], features="+wavefrontsize64" if "mask" in case else "")
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("assembly", "message"),
    [
        ('"v_frobnicate $0", "=v"', "no instruction 'v_frobnicate'"),
        ('"v_mov_b32 $0, $1", "=v"', r"no operand \$1"),
        ('"s_endpgm", "=v"', "branches and symbols are not supported"),
        ('"", "=a"', "constraint 'a' is not supported"),
        ('"", "={v[0:1]}"', "i32 does not fit"),
    ],
)
def test_bad_assembly_is_a_located_error(assembly, message):
    with pytest.raises(Error, match=rf":5:\d+: error: .*{message}"):
        harness.compile_checked(kernel(f"%r = call i32 asm {assembly}()"))


ACROSS_THE_STACK = """%stack = alloca [4000 x i32], addrspace(5)
  %cell = getelementptr i32, ptr addrspace(5) %stack, i32 %n
  store volatile i32 %lane, ptr addrspace(5) %cell
  {}
  %r = load volatile i32, ptr addrspace(5) %cell"""
CALLEE = """
define void @f() noinline {{
  {}
  ret void
}}"""
CLOBBER = 'call void asm sideeffect "s_mov_b32 s0, 0", "~{s0}"()'
PINNED = 'call void asm sideeffect "", "{s[2:3]}"(i64 0)'
USES_STACK = "%own = alloca i32, addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %own"


@pytest.mark.parametrize("line", [CLOBBER, PINNED, CLOBBER + "\ncall void @f()"])
def test_a_kernel_moves_its_scratch_descriptor_out_of_the_way(line):
    out = np.zeros(64, np.int32)
    harness.run_kernel(kernel(ACROSS_THE_STACK.format(line)) + CALLEE.format(USES_STACK), [out, 11])
    np.testing.assert_array_equal(out, LANE)


@pytest.mark.parametrize("line", [CLOBBER, PINNED])
def test_a_function_may_not_overwrite_its_callers_descriptor(line):
    with pytest.raises(Error, match=r":3:3: error: inline assembly cannot change s0 to s3 here"):
        harness.compile_checked(CALLEE.format(line))


@pytest.mark.parametrize(
    ("clobber", "message"),
    [
        ("s105", "@k needs 106 SGPRs, and gfx942 allows 102"),
        ("v128", "@k needs 129 VGPRs in a workgroup of 1024, and gfx942 allows 128"),
        ("a127", "@k needs 132 VGPRs in a workgroup of 1024, and gfx942 allows 128"),
    ],
)
def test_a_register_beyond_the_limit_is_an_error_with_both_figures(clobber, message):
    body = f'%r = call i32 asm sideeffect "", "=v,~{{{clobber}}}"()'
    with pytest.raises(Error, match=message):
        harness.compile_checked(kernel(body), "gfx942")


def test_operands_beyond_the_budget_are_an_error_with_both_figures():
    results = ", ".join(["<32 x i32>"] * 5)
    body = f'%all = call {{{results}}} asm sideeffect "", "=v,=v,=v,=v,=v"()\n%r = add i32 %n, 1'
    with pytest.raises(Error, match=r":5:\d+: error: this instruction needs 160 VGPRs at once, and @k has 12\d free"):
        harness.compile_checked(kernel(body))
