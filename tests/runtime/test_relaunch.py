"""A loaded program keeps its bound instructions. Nothing else of one launch may reach the next."""

import gc
import weakref

import numpy as np
import pytest

import lanemask
from lanemask.runtime.host import loaded
from lanemask.runtime.memory import GlobalMemory
from lanemask.runtime.regions import PrivateMemory
from lanemask.runtime.request import Buffer, Pointer, Request

KERNEL = """
@counter = addrspace(1) global i32 7
@dynamic = external addrspace(3) global [0 x i32]
define CONVENTION_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %place) {
  %index = load i32, ptr addrspace(1) %place
  %old = atomicrmw add ptr addrspace(1) @counter, i32 1 monotonic
  %slot = getelementptr i32, ptr addrspace(3) @dynamic, i32 %index
  store volatile i32 %old, ptr addrspace(3) %slot
  %back = load volatile i32, ptr addrspace(3) %slot
  %sum = atomicrmw add ptr addrspace(1) %out, i32 %back monotonic
  ret void
}
"""


@pytest.fixture(params=[("gfx1201", "amdgpu"), ("sm_90", "ptx")], ids=lambda param: param[0])
def program(request):
    target, convention = request.param
    return lanemask.compile(KERNEL.replace("CONVENTION", convention), target=target)


def launch(program, groups, index, shared_bytes):
    out = np.zeros(1000 * groups, np.int32)
    stats = lanemask.launch(program, "k", groups, 1, [out, np.array([index], np.int32)], shared_bytes=shared_bytes)
    return out[0], stats


def test_each_launch_starts_afresh(program):
    first = launch(program, 1, 0, 4)
    assert first[0] == 7
    assert launch(program, 3, 100, 404)[0] == 7 + 8 + 9
    with pytest.raises(lanemask.Error, match="outside the 8 bytes of shared memory"):
        launch(program, 2, 100, 8)
    assert launch(program, 1, 0, 4) == first


def test_a_program_lets_go_of_the_memory_of_a_launch(program):
    buffers = tuple(Pointer(Buffer(name, np.zeros(4, np.uint8))) for name in "ab")
    memory = GlobalMemory()
    loaded(program).run(Request("k", (1, 1, 1), (1, 1, 1), buffers, 4), memory=memory)
    is_alive = weakref.ref(memory)
    del memory
    gc.collect(1)
    assert is_alive() is None


def test_private_memory_keeps_its_bytes_as_it_grows():
    memory, lanes, data = PrivateMemory(3, 5000), np.arange(3), np.arange(12, dtype=np.uint8).reshape(3, 4)
    for address in (8, 700, 4996):
        memory.store(lanes, np.full(3, address), data + address % 100)
    for address in (8, 700, 4996):
        found, undefined = memory.load(lanes, np.full(3, address), 4)
        assert (found.tolist(), undefined) == ((data + address % 100).tolist(), None)
    assert memory.load(lanes, np.full(3, 600), 4)[1].all()
