"""A kernel that never ends is stopped, at a cost that does not grow with its grid."""

import numpy as np
import pytest
from harness import for_target
from planted import subject_of

import lanemask
from lanemask.runtime.host import loaded
from lanemask.runtime.programs import load_ir
from lanemask.runtime.request import Buffer, Pointer, Request

GROUPS, BLOCK = 32, 512
SPELLINGS = {
    "gfx1030": ("llvm.amdgcn.workgroup.id.x", "llvm.amdgcn.s.barrier()"),
    "sm_90": ("llvm.nvvm.read.ptx.sreg.ctaid.x", "llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"),
}
# Each workgroup counts its rounds in its own element.
COUNTING = """
define KERNEL void @k(ptr addrspace(1) %counts) {{
entry:
  %group = call i32 @GROUP()
  %own = getelementptr i32, ptr addrspace(1) %counts, i32 %group
  %last = getelementptr i32, ptr addrspace(1) %counts, i32 31
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %n, 1
  store volatile i32 %next, ptr addrspace(1) %own
  call void @BARRIER
  {again}
  br i1 %again, label %loop, label %done
done:
  ret void
}}"""
RECURSIVE = """
define KERNEL void @k(ptr addrspace(1) %out) {
  call void @f(ptr addrspace(1) %out)
  ret void
}
define void @f(ptr addrspace(1) %out) noinline {
  call void @f(ptr addrspace(1) %out)
  store volatile i32 1, ptr addrspace(1) %out
  ret void
}"""
on_each_executor = pytest.mark.parametrize(
    ("target", "interprets"), [(target, interprets) for target in SPELLINGS for interprets in (False, True)]
)


def run(text, target, interprets, counts, groups=GROUPS, max_steps=1600):
    text = text.replace("GROUP", SPELLINGS[target][0]).replace("BARRIER", SPELLINGS[target][1])
    if interprets:
        program = load_ir(subject_of(text, target).read().source)
    else:
        program = loaded(lanemask.compile(for_target(text, target), target))
    arguments = (Pointer(Buffer("counts", counts.view(np.uint8))),)
    program.run(Request("k", (groups, 1, 1), (BLOCK, 1, 1), arguments, max_steps=max_steps))


@on_each_executor
def test_one_workgroup_of_an_endless_kernel_goes_on_to_the_step_limit(target, interprets):
    counts = np.zeros(GROUPS, np.int32)
    with pytest.raises(lanemask.Fault, match="step limit of 1600") as caught:
        run(COUNTING.format(again="%again = icmp ne i32 %next, 0"), target, interprets, counts)
    assert caught.value.workgroup == (0, 0, 0)
    assert caught.value.excerpt
    assert counts[0] > 8 * counts[1:].max()


@on_each_executor
def test_the_others_follow_when_that_workgroup_ends(target, interprets):
    counts = np.zeros(GROUPS, np.int32)
    run(COUNTING.format(again="%again = icmp ne i32 %next, 60"), target, interprets, counts)
    assert counts.tolist() == [60] * GROUPS


@on_each_executor
def test_the_others_follow_when_that_workgroup_waits_for_them(target, interprets):
    again = "%seen = load atomic i32, ptr addrspace(1) %last monotonic, align 4\n %again = icmp slt i32 %seen, 60"
    counts = np.zeros(GROUPS, np.int32)
    run(COUNTING.format(again=again), target, interprets, counts)
    assert counts[-1] >= 60


@on_each_executor
def test_endless_recursion_overflows_the_stack(target, interprets):
    with pytest.raises(lanemask.Fault, match=r"the stack overflows|bytes of private memory"):
        run(RECURSIVE, target, interprets, np.zeros(1, np.int32), groups=1, max_steps=100_000)


def test_the_registers_of_nested_calls_have_a_limit(monkeypatch):
    monkeypatch.setattr("lanemask.runtime.threads.scheduler._MAX_FRAME_BYTES", 1 << 20)
    with pytest.raises(lanemask.Fault, match="registers of 4096 threads are over the limit of 1048576 bytes") as caught:
        run(RECURSIVE, "sm_90", True, np.zeros(1, np.int32), groups=8)
    assert caught.value.excerpt.startswith("call void @f")
