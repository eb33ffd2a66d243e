"""Accesses of which only some bytes are in a buffer: narrow atomics and widened loads."""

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


def load(engine, target, body):
    text = KERNEL.format(body.replace("; ", "\n"))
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
