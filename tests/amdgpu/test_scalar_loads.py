"""What the scalar unit asks of a load, though no result in the emulator shows it."""

import harness
import numpy as np
import pytest

from lanemask.amdgpu.isa.opcodes import Unit, unit_of


def kernel(body, type="i32"):
    return f"""
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %table, i32 %n) {{
  {body}
  store {type} %r, ptr addrspace(1) %out
  ret void
}}"""


def scalar_loads(text, target, features=""):
    (function,) = harness.lower(text, target, features)[1].functions
    return [each for each in function.instructions() if unit_of(each) == Unit.SMEM]


@pytest.mark.parametrize("target", ["gfx1030", "gfx1201", "gfx942"])
@pytest.mark.parametrize(
    ("offset", "is_folded"),
    [("add i64 0, 6", False), ("add i64 0, 260", True), ("zext i32 %n to i64", False), ("and i64 %wide, 252", True)],
)
def test_only_whole_words_are_added_to_a_base(target, offset, is_folded):
    """The hardware drops the two lowest bits of each term, and here only their sum is known to be aligned."""
    body = f"""%wide = zext i32 %n to i64
  %offset = {offset}
  %at = getelementptr inbounds i8, ptr addrspace(4) %table, i64 %offset
  %r = load i32, ptr addrspace(4) %at, align 4"""
    load = scalar_loads(kernel(body), target)[-1]
    assert ("soffset" in load.opcode.indices or load.named("offset").value != 0) == is_folded


def test_a_word_is_read_at_an_aligned_sum_of_unaligned_terms():
    body = """%wide = zext i32 %n to i64
  %odd = getelementptr inbounds i8, ptr addrspace(4) %table, i64 %wide
  %at = getelementptr inbounds i8, ptr addrspace(4) %odd, i64 6
  %r = load i32, ptr addrspace(4) %at, align 4"""
    out = np.zeros(1, np.int32)
    harness.run_kernel(kernel(body), [out, np.array([10, 11, 12, 13], np.int32), 2], block=1)
    assert out[0] == 12


@pytest.mark.parametrize(("addend", "field"), [(6, 0), (8, 8)])
def test_only_whole_words_leave_the_offset_of_a_buffer_load(addend, field):
    body = f"""%buffer = load <4 x i32>, ptr addrspace(4) %table
  %offset = add nuw i32 %n, {addend}
  %r = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 %offset, i32 0)"""
    assert scalar_loads(kernel(body), "gfx1100")[-1].named("offset").value == field


@pytest.mark.parametrize(("features", "align", "overlaps"), [("", 4, False), ("", 16, True), ("-xnack", 4, True)])
def test_a_load_that_may_be_replayed_halfway_keeps_its_address(features, align, overlaps):
    text = f"""
define void @f(ptr addrspace(4) inreg %table, ptr addrspace(1) %out) {{
  %r = load <4 x i32>, ptr addrspace(4) %table, align {align}
  store <4 x i32> %r, ptr addrspace(1) %out
  ret void
}}"""
    (load,) = scalar_loads(text, "gfx942", features)
    assert load.result.overlaps(load.named("sbase").register) == overlaps
