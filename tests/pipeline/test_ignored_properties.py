"""What front ends write for a host's sake, and a GPU has no use for."""

import numpy as np
import pytest
from harness import TARGETS, run_kernel


@pytest.mark.parametrize("target", TARGETS)
def test_a_personality_and_thread_local_storage_change_nothing(target):
    text = """
@seven = thread_local addrspace(1) global i32 7
define KERNEL void @k(ptr %out) unnamed_addr personality ptr @rust_eh_personality !note !{} {
  %at = call ptr addrspace(1) @llvm.threadlocal.address(ptr addrspace(1) @seven)
  %x = load i32, ptr addrspace(1) %at
  store i32 %x, ptr %out
  ret void
}
declare i32 @rust_eh_personality(...)"""
    out = np.zeros(1, np.int32)
    run_kernel(text, [out], target, block=1)
    assert out[0] == 7
