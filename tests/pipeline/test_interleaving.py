"""Vectors interleaved in more than two ways, which the hosts' back ends cannot judge."""

import numpy as np
import pytest
from harness import TARGETS, run_kernel

import lanemask

PAIR = "<2 x i16>"


@pytest.mark.parametrize("target", TARGETS)
def test_three_vectors_are_taken_apart_and_put_together_in_another_order(target):
    triple = f"{{{PAIR}, {PAIR}, {PAIR}}}"
    text = f"""
define KERNEL void @k(ptr %p) {{
  %whole = load <6 x i16>, ptr %p, align 2
  %parts = call {triple} @llvm.vector.deinterleave3(<6 x i16> %whole)
  %r = extractvalue {triple} %parts, 0
  %g = extractvalue {triple} %parts, 1
  %b = extractvalue {triple} %parts, 2
  %again = call <6 x i16> @llvm.vector.interleave3({PAIR} %g, {PAIR} %b, {PAIR} %r)
  store <6 x i16> %again, ptr %p, align 2
  ret void
}}"""
    numbers = np.arange(6, dtype=np.int16)
    run_kernel(text, [numbers], target, block=1)
    assert numbers.tolist() == [1, 2, 0, 4, 5, 3]


def test_parts_that_do_not_make_up_the_whole_are_refused():
    call = f"call <4 x i16> @llvm.vector.interleave3({PAIR} %a, {PAIR} %a, {PAIR} %a)"
    with pytest.raises(lanemask.Error, match=r"error: .*interleave3") as caught:
        lanemask.compile(f"define <4 x i16> @f({PAIR} %a) {{\n%r = {call}\nret <4 x i16> %r\n}}", "sm_90")
    assert caught.value.__cause__ is None
