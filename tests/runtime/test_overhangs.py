"""Accesses of which only some bytes are in a buffer, or initialised: narrow atomics and widened loads."""

import amdgpu_kernels
import harness
import interpreted
import numpy as np
import pytest

from lanemask.runtime.faults import Fault
from lanemask.runtime.programs import load_code_object, load_ir, load_ptx
from lanemask.runtime.request import Buffer, Pointer, Request

KERNEL = """
define KERNEL void @k(ptr addrspace(1) %cells, ptr addrspace(1) %out) {{
  %id = call i32 @LANE()
  {}
  ret void
}}
"""
ENGINES = [("interpreter", "gfx1030"), ("lanemask", "gfx1100"), ("lanemask", "sm_80"), ("llc", "gfx942")]


def load(engine, target, body, variables=""):
    text = variables + KERNEL.format(body.replace("; ", "\n"))
    if engine == "interpreter":
        return load_ir(interpreted.read(text, target))
    if engine == "llc":
        return amdgpu_kernels.compile_ir(harness.for_target(text, target), f"-mcpu={target}")
    program = harness.compile_checked(harness.for_target(text, target), target)
    return load_ptx(program.text, "k.ptx") if program.binary is None else load_code_object(program.binary, "k.hsaco")


def run(program, cells, block, **placement):
    out = np.zeros(4, np.uint32)
    buffers = Buffer("cells", cells.view(np.uint8), **placement), Buffer("out", out.view(np.uint8))
    program.run(Request("k", (1, 1, 1), (block, 1, 1), tuple(map(Pointer, buffers))))
    return out.tolist()


def counting(modulus):
    """Work-item i adds 1 to cell i modulo `modulus`, with an atomic of 16 bits."""
    cell = f"%at = urem i32 %id, {modulus}; %cell = getelementptr i16, ptr addrspace(1) %cells, i32 %at"
    return f"{cell}; %old = atomicrmw add ptr addrspace(1) %cell, i16 1 monotonic"


@pytest.mark.parametrize(("engine", "target"), ENGINES)
def test_a_narrow_atomic_at_either_end_leaves_its_neighbours_alone(engine, target):
    program = load(engine, target, counting(3))
    for skew in (0, 2):
        whole = np.full(5, 7, np.uint16)
        run(program, whole[1:4], 8, skew=skew, allows_overhang=False)
        assert whole.tolist() == [7, 10, 10, 9, 7]


@pytest.mark.parametrize(("engine", "target"), ENGINES)
def test_a_narrow_atomic_past_the_end_is_a_fault(engine, target):
    whole = np.full(4, 7, np.uint16)
    with pytest.raises(Fault, match=r"atomic update at offset [46] is outside buffer cells") as caught:
        run(load(engine, target, counting(4)), whole[:3], 4)
    assert (caught.value.lane, whole[3]) == (3, 7)


@pytest.mark.parametrize(("engine", "target"), ENGINES)
def test_a_swap_of_the_only_byte_at_an_address_that_all_lanes_share(engine, target):
    cells = np.uint8([5])
    run(
        load(engine, target, "%old = cmpxchg ptr addrspace(1) %cells, i8 5, i8 9 monotonic monotonic, align 4"),
        cells,
        4,
    )
    assert cells.tolist() == [9]


COPY = (
    "%from = getelementptr <4 x i32>, ptr addrspace(1) %cells, i32 %id; "
    "%all = load volatile <4 x i32>, ptr addrspace(1) %from, align 16; "
    "%one = extractelement <4 x i32> %all, i32 {}; store i32 %one, ptr addrspace(1) %out"
)


@pytest.mark.parametrize("engine", ["interpreter", "lanemask"])
def test_a_vector_load_overhangs_only_a_buffer_that_allows_it(engine):
    program, cells = load(engine, "gfx942", COPY.format(2)), np.uint32([1, 2, 3])
    assert run(program, cells, 1) == [3, 0, 0, 0]
    with pytest.raises(Fault, match="16-byte load at offset 0 is outside buffer cells, which has 12 bytes"):
        run(program, cells, 1, allows_overhang=False)


def test_garbage_from_past_the_end_is_traced_to_its_load():
    with pytest.raises(Fault, match=r"uninitialised value is stored.*16-byte load at offset 0 is outside buffer cells"):
        run(load("lanemask", "gfx942", COPY.format(3)), np.uint32([1, 2, 3]), 1)


SHARED = (
    "%first = getelementptr i16, ptr addrspace(3) @shared, i32 %id; store i16 7, ptr addrspace(3) %first; "
    "%at = add i32 %id, {step}; %cell = getelementptr i16, ptr addrspace(3) @shared, i32 %at; "
    "%old = {atomic}; %now = load volatile i16, ptr addrspace(3) %cell; "
    "%slot = getelementptr i32, ptr addrspace(1) %out, i32 %id; store i16 %now, ptr addrspace(1) %slot"
)
ADD = "atomicrmw add ptr addrspace(3) %cell, i16 1 monotonic"
SWAP = "cmpxchg ptr addrspace(3) %cell, i16 7, i16 8 monotonic monotonic"
XOR = "atomicrmw xor ptr addrspace(3) %cell, i16 15 monotonic"


def shared_cells(count):
    return f"@shared = addrspace(3) global [{count} x i16] undef, align 4"


@pytest.mark.parametrize(("engine", "target"), ENGINES)
@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("atomic", [ADD, SWAP, XOR])
def test_a_narrow_atomic_in_shared_memory_needs_only_its_own_bytes(engine, target, count, atomic):
    program = load(engine, target, SHARED.format(step=0, atomic=atomic), shared_cells(count))
    assert run(program, np.uint8([0]), 3) == [8, 8, 8, 0]


@pytest.mark.parametrize(("engine", "target"), ENGINES)
@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("atomic", [ADD, XOR])
def test_a_narrow_atomic_on_bytes_of_shared_memory_that_are_not_there_is_a_fault(engine, target, count, atomic):
    is_padded = count == 4 or target == "sm_80"  # up to where PTX's dynamic shared memory would begin
    cause = "uninitialised shared" if is_padded else "outside the 6 bytes of shared"
    with pytest.raises(Fault, match=cause) as caught:
        run(load(engine, target, SHARED.format(step=1, atomic=atomic), shared_cells(count)), np.uint8([0]), 3)
    assert caught.value.lane == 2


@pytest.mark.parametrize(("engine", "target"), ENGINES)
def test_a_whole_word_atomic_may_not_depend_on_its_uninitialised_half(engine, target):
    atomic = "atomicrmw umax ptr addrspace(3) %cell, i32 9 monotonic"
    with pytest.raises(Fault, match="atomic update of uninitialised shared memory"):
        run(load(engine, target, SHARED.format(step=0, atomic=atomic), shared_cells(2)), np.uint8([0]), 1)


EXCHANGE = (
    "%old = atomicrmw volatile xchg ptr addrspace({space}) {cell}, i32 %id monotonic; "
    "%is_first = icmp eq i32 %id, {hidden}; %kept = select i1 %is_first, i32 9, i32 %old; "
    "%slot = getelementptr i32, ptr addrspace(1) %out, i32 %id; store i32 %kept, ptr addrspace(1) %slot"
)


@pytest.mark.parametrize(("engine", "target"), ENGINES)
def test_only_the_first_exchange_on_new_shared_memory_finds_garbage(engine, target):
    def hiding(lane):
        return load(engine, target, EXCHANGE.format(space=3, cell="@shared", hidden=lane), shared_cells(2))

    assert run(hiding(0), np.uint8([0]), 4) == [9, 0, 1, 2]
    with pytest.raises(Fault, match="uninitialised value is stored") as caught:
        run(hiding(1), np.uint8([0]), 4)
    assert caught.value.lane == 0


def test_an_exchange_on_new_private_memory_finds_garbage():
    body = "%own = alloca i32, addrspace(5); " + EXCHANGE.format(space=5, cell="%own", hidden=0)
    with pytest.raises(Fault, match="uninitialised value is stored") as caught:
        run(load("interpreter", "gfx1030", body), np.uint8([0]), 2)
    assert caught.value.lane == 1
