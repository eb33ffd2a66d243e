"""The figures of a profile, against answers worked out from the models that docs/profiling.md states."""

import functools

import numpy as np
import pytest
from harness import for_target
from ptx_kernels import HEADER

import lanemask
from lanemask.runtime.host import run_on_host
from lanemask.runtime.memory_models import MemoryModel
from lanemask.runtime.programs import load_ptx
from lanemask.runtime.watcher import Access

# The work-items below `limit` each access element `lane * stride` of a shared and of a global array.
STRIDED = """
@tile = internal addrspace(3) global [8192 x i8] poison, align 16
define KERNEL void @k(ptr addrspace(1) %out, i32 %stride, i32 %limit) {
  %lane = call i32 @LANE()
  %works = icmp ult i32 %lane, %limit
  br i1 %works, label %work, label %done
work:
  %index = mul i32 %lane, %stride
  %slot = getelementptr TYPE, ptr addrspace(3) @tile, i32 %index
  store volatile TYPE zeroinitializer, ptr addrspace(3) %slot
  %place = getelementptr TYPE, ptr addrspace(1) %out, i32 %index
  store TYPE zeroinitializer, ptr addrspace(1) %place
  br label %done
done:
  ret void
}
"""


@functools.cache
def strided(target, type="i32"):
    return lanemask.compile(for_target(STRIDED, target).replace("TYPE", type), target)


def launch(target, type="i32", stride=1, limit=64, grid=1):
    return lanemask.launch(strided(target, type), "k", grid, 64, [np.zeros(8192, np.int32), stride, limit])


def accesses(profile):
    [shared], [far] = (
        [row for row in profile.rows if row.lds_accesses],
        [row for row in profile.rows if row.memory_accesses],
    )
    return shared, far


@pytest.mark.parametrize(
    ("type", "stride", "conflicts", "sectors", "lines"),  # for every 32 lanes
    [
        ("i32", 1, 0, 4, 1),
        ("i32", 2, 1, 8, 2),
        ("i32", 3, 0, 12, 3),
        ("i32", 32, 31, 32, 32),
        ("i8", 128, 31, 32, 32),
        ("i8", 4, 0, 4, 1),
        ("<4 x i32>", 1, 0, 16, 4),
        ("<4 x i32>", 2, 4, 32, 8),  # four phases of eight lanes, two to a bank
    ],
)
@pytest.mark.parametrize(("target", "waves"), [("gfx1100", 2), ("gfx942", 1), ("sm_90", 2)])
def test_strides(target, waves, type, stride, conflicts, sectors, lines):
    with lanemask.profile() as profile:
        launch(target, type, stride)
    shared, far = accesses(profile)
    assert (shared.lds_accesses, shared.bank_conflicts) == (waves, 2 * conflicts)
    assert (far.memory_accesses, far.transactions) == (waves, 2 * (sectors if target == "sm_90" else lines))


@pytest.mark.parametrize(("target", "share"), [("gfx1100", 8 / 32), ("gfx942", 8 / 64), ("sm_90", 8 / 32)])
def test_active_lanes_and_the_total(target, share):
    with lanemask.profile() as profile:
        stats = launch(target, limit=8, grid=3)
    assert [row.active for row in accesses(profile)] == [share, share]
    assert sum(row.instructions for row in profile.rows) == stats.instructions


@pytest.mark.parametrize("target", ["gfx1100", "sm_90"])
def test_launches_add_up_in_every_open_profile(target):
    with lanemask.profile() as outer:
        launch(target)
        with lanemask.profile() as inner:
            launch(target, grid=600)  # more than one batch
    launch(target)
    assert [accesses(profile)[0].lds_accesses for profile in (outer, inner)] == [1202, 1200]


def test_without_debug_information_the_rows_are_instructions():
    with lanemask.profile() as profile:
        launch("gfx942")
        launch("sm_90")
    amd, ptx = [row for row in profile.rows if row.memory_accesses]
    assert (amd.target, amd.line, "global_store_dword" in amd.text) == ("gfx942", 0, True)
    assert strided("sm_90").text.splitlines()[ptx.line - 1].split() == ptx.text.split()
    assert "k (gfx942): " in str(profile)


def test_an_empty_profile_says_so():
    with lanemask.profile() as profile:
        pass
    assert (profile.rows, str(profile)) == ([], "no kernel ran in the emulator")


def test_guards_atomics_and_the_stack_in_ptx():
    text = """.entry k(.param .u32 n) {
        .shared .align 16 .b8 tile[512]; .local .align 8 .b8 stack[8]; .reg .b32 t, a, v; .reg .pred p;
        ld.param.u32 v, [n]; mov.u32 t, %tid.x; setp.lt.u32 p, t, 4; st.shared.u32 [tile], 0;
        @p red.shared.add.u32 [tile], 1;
        st.local.u64 [stack], 0;
    }"""
    with lanemask.profile() as profile:
        run_on_host(load_ptx(HEADER + text, "k.ptx"), "k", 1, 32, [bytes(4)])
    rows = {row.text.split(" [")[0]: row for row in profile.rows}
    assert rows["ld.param.u32 v,"].memory_accesses == 0
    assert rows["st.shared.u32"].bank_conflicts == 0
    assert (rows["@p red.shared.add.u32"].active, rows["@p red.shared.add.u32"].bank_conflicts) == (4 / 32, 3)
    assert rows["st.local.u64"].transactions == 8


@pytest.mark.parametrize(
    ("processor", "verb", "lanes", "conflicts"),
    [
        ("gfx942", "load", [0, 20], 1),
        ("gfx942", "load", [0, 4], 0),
        ("gfx942", "load", [44, 56], 1),
        ("gfx942", "store", [0, 4], 1),
        ("gfx942", "store", [0, 20], 0),
        ("gfx1100", "load", [0, 4], 1),
        ("PTX", "load", [7, 8], 0),
    ],
)
def test_the_phases_of_sixteen_bytes(processor, verb, lanes, conflicts):
    access = Access("shared", verb, np.zeros(2, int), np.array(lanes), np.array([0, 128]), 16)
    assert MemoryModel(processor, 64).bank_conflicts(access) == conflicts


def test_an_access_that_straddles_two_lines():
    access = Access("global", "load", np.array([0, 1]), np.array([0, 0]), np.array([124, 120], np.uint64), 8)
    assert MemoryModel("gfx942", 64).transactions(access) == 3
