"""The passes that move machine instructions: the scheduler, the pairing of accesses, and loop-invariant hoisting."""

import random
import re

import harness
import numpy as np
import pytest
from mir_text import listing, read, run_verified

from lanemask.amdgpu.passes.hoist_invariants import MACHINE_LICM
from lanemask.amdgpu.passes.pair_accesses import PAIR_ACCESSES
from lanemask.amdgpu.passes.schedule.driver import MACHINE_SCHEDULER
from lanemask.amdgpu.passes.schedule.reloads import HOIST_RELOADS

KERNEL = "machineFunctionInfo: {isEntryFunction: true}"
INPUTS = ["%0:vreg_64 = IMPLICIT_DEF", "%1:vreg_64 = IMPLICIT_DEF", "%2:vgpr_32 = IMPLICIT_DEF"]
INPUTS += ["%3:vgpr_32 = IMPLICIT_DEF", "%4:sreg_64 = IMPLICIT_DEF", "%5:sreg_32 = IMPLICIT_DEF"]
SET_EXEC = "$exec_lo = S_MOV_B32 %5"


def run(step, lines):
    """Registers from %10 on get names, so that reading does not renumber them."""
    return run_verified(step, read(re.sub(r"%(\d\d)", r"%r\1", "\n".join(lines)), KERNEL))


def numbered(code):
    return [line.replace("%r", "%") for line in listing(code) if "IMPLICIT_DEF" not in line]


def after(step, *lines):
    return numbered(run(step, [*INPUTS, *lines, "S_ENDPGM 0"]))[:-1]


def load(result, offset, base=0, flags=""):
    access = f"({flags} load (s32), addrspace 1)"
    return f"%{result}:vgpr_32 = GLOBAL_LOAD_DWORD %{base}, {offset}, 0, implicit $exec :: {access}"


def store(value, offset, base=0):
    return f"GLOBAL_STORE_DWORD %{base}, %{value}, {offset}, 0, implicit $exec :: (store (s32), addrspace 1)"


def add(result, left, right):
    return f"%{result}:vgpr_32 = V_ADD_U32_e64 %{left}, %{right}, 0, implicit $exec"


def lds_read(result, offset, base=2, flags=""):
    access = f"({flags} load (s32), addrspace 3)"
    return f"%{result}:vgpr_32 = DS_READ_B32_gfx9 %{base}, {offset}, 0, implicit $exec :: {access}"


def lds_write(value, offset, base=2):
    return f"DS_WRITE_B32_gfx9 %{base}, %{value}, {offset}, 0, implicit $exec :: (store (s32), addrspace 3)"


def position(code, start):
    (found,) = [index for index, line in enumerate(code) if line.startswith(start)]
    return found


@pytest.mark.parametrize(
    ("between", "second", "overlaps"),
    [
        (add(12, 11, 11), load(13, 8), True),
        (store(11, 4), load(13, 8), True),
        (store(11, 8), load(13, 8), False),
        (store(11, 6), load(13, 8), False),
        (store(11, 4, base=1), load(13, 8), False),
        (store(11, 4, base=1), load(13, 8, flags="invariant"), True),
        (store(11, 4), load(13, 8, flags="volatile"), False),
        ("ATOMIC_FENCE 4, 2", load(13, 8), False),
        ("S_BARRIER", load(13, 8), False),
        ("SCHED_BARRIER 0", load(13, 8, flags="invariant"), False),
        (SET_EXEC, load(13, 8, flags="invariant"), False),
    ],
)
def test_a_load_joins_an_earlier_one_unless_something_orders_it(between, second, overlaps):
    code = after(MACHINE_SCHEDULER, load(10, 0), add(11, 10, 10), between, second, store(13, 64))
    assert position(code, "%13") == (1 if overlaps else 3)


def test_nothing_comes_between_scc_and_its_reader():
    code = after(
        MACHINE_SCHEDULER,
        "%10:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %4, 0, 0 :: (invariant load (s32), addrspace 4)",
        "S_CMP_EQ_U32 %5, 0, implicit-def $scc",
        "%11:sreg_32 = S_CSELECT_B32 %10, 0, implicit $scc",
        "%12:sreg_64 = S_LSHL_B64 %4, 1, implicit-def dead $scc",
        "%13:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %12, 0, 0 :: (invariant load (s32), addrspace 4)",
    )
    assert [line.split()[0] for line in code] == ["%10", "%12", "%13", "S_CMP_EQ_U32", "%11"]


def most_loads_ahead(code):
    return max(np.cumsum([1 if "GLOBAL_LOAD" in line else -1 for line in code if "STORE" not in line]))


@pytest.mark.parametrize("loads_first", [False, True])
def test_loads_in_flight_keep_to_the_registers_of_full_occupancy(loads_first):
    loads = [load(100 + index, 4 * index) for index in range(100)]
    sums = [add(200 + index, 199 + index if index else 2, 100 + index) for index in range(100)]
    source = loads + sums if loads_first else [line for pair in zip(loads, sums, strict=True) for line in pair]
    assert 32 <= most_loads_ahead(after(MACHINE_SCHEDULER, *source, store(299, 0))) <= 64


def test_arithmetic_fills_a_wait_only_while_it_hardly_raises_the_peak_of_registers():
    lines = [load(10, 0), add(199, 10, 10)]
    for index in range(20):
        lines += [add(100 + index, 2, 3), add(200 + index, 199 + index, 100 + index)]
    fillers = position(after(MACHINE_SCHEDULER, *lines, store(219, 0)), "%199") - 1
    assert 1 <= fillers <= 4


def test_the_last_load_from_an_address_frees_its_registers():
    lines = []
    for index in range(0, 100, 2):
        lines += [f"%{300 + index}:vreg_64 = V_LSHLREV_B64_e64 {index % 32}, %0, implicit $exec"]
        for word in (index, index + 1):
            lines += [load(100 + word, 4 * word, 300 + index), add(200 + word, 199 + word if word else 2, 100 + word)]
    code = after(MACHINE_SCHEDULER, *lines, store(299, 0))
    assert 32 <= most_loads_ahead([line for line in code if "LSHL" not in line]) <= 64


def test_chains_that_share_their_inputs_advance_together():
    """Chain by chain, all 100 inputs would be live at once."""
    lines = [load(100 + index, 4 * index) for index in range(100)]
    for chain in (200, 300):
        lines += [add(chain + index, chain + index - 1 if index else 2, 100 + index) for index in range(100)]
    code = after(MACHINE_SCHEDULER, *lines, store(299, 0), store(399, 4))
    assert position(code, "%330") < position(code, "%199")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (64, 8, ["%9 = DS_READ2_B32_gfx9 %2, 2, 16, 0", "%12 = V_ADD_U32_e64 %9.sub1, %9.sub0, 0"]),
        (0, 1020, ["%9 = DS_READ2_B32_gfx9 %2, 0, 255, 0"]),
        (256, 2048, ["%9 = DS_READ2ST64_B32_gfx9 %2, 1, 8, 0"]),
        (2052, 2056, ["%9 = V_ADD_U32_e32 2048, %2", "%10 = DS_READ2_B32_gfx9 %9, 1, 2, 0"]),
        (4, 1024, ["%10 = DS_READ_B32_gfx9 %2, 4, 0"]),
        (0, 6, ["%10 = DS_READ_B32_gfx9 %2, 0, 0"]),
    ],
)
def test_a_pair_takes_the_form_that_reaches_both_offsets(first, second, expected):
    code = after(PAIR_ACCESSES, lds_read(10, first), lds_read(11, second), add(12, 10, 11))
    assert [line.split(" ::")[0] for line in code[: len(expected)]] == expected


@pytest.mark.parametrize(
    ("lines", "pairs"),
    [
        ([lds_read(10, 0), lds_write(3, 0), lds_read(11, 8)], True),
        ([lds_read(10, 0), lds_write(3, 8), lds_read(11, 8)], False),
        ([lds_read(10, 0), lds_write(3, 16, base=3), lds_read(11, 8)], False),
        ([lds_write(3, 0), lds_read(10, 8), lds_write(10, 8)], True),
        ([lds_write(3, 0), lds_read(10, 0), lds_write(10, 8)], False),
        ([lds_write(3, 0), lds_write(2, 0)], False),
        ([lds_read(10, 0), lds_read(11, 8, base=3)], False),
        ([lds_read(10, 0, flags="volatile"), lds_read(11, 8)], False),
        ([lds_read(10, 0), "S_BARRIER", lds_read(11, 8)], False),
        ([lds_read(10, 0), SET_EXEC, lds_read(11, 8)], False),
    ],
)
def test_accesses_pair_only_if_the_one_that_moves_may(lines, pairs):
    assert len(after(PAIR_ACCESSES, *lines)) == len(lines) - pairs


@pytest.mark.parametrize(("offsets", "widths"), [([4, 0, 8, 12], ["X4"]), ([0, 8], ["", ""]), ([0, 4, 12], ["X2", ""])])
def test_neighbouring_scalar_loads_merge(offsets, widths):
    access = "(invariant load (s32), addrspace 4)"
    loads = [f"%{10 + offset}:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %4, {offset}, 0 :: {access}" for offset in offsets]
    assert [line.split()[2] for line in after(PAIR_ACCESSES, *loads)] == [f"S_LOAD_DWORD{x}_IMM" for x in widths]


def hoisted(lines, entry=("S_BRANCH %bb.1",)):
    body = ["bb.0:", "successors: %bb.1" + ", %bb.2" * (len(entry) > 1), *INPUTS, *entry]
    body += ["bb.1:", "successors: %bb.1, %bb.2", "%9:vgpr_32 = PHI %2, %bb.0, %8, %bb.1", add(8, 9, 9), *lines]
    body += ["S_CMP_EQ_U32 %5, 0, implicit-def $scc", "S_CBRANCH_SCC1 %bb.1, implicit $scc", "bb.2:", "S_ENDPGM 0"]
    return [line.split()[0] for line in numbered(run(MACHINE_LICM, body).blocks[0]) if line.startswith("%")]


def test_only_invariant_arithmetic_leaves_a_loop():
    lines = ["%10:vgpr_32 = V_MOV_B32_e32 7, implicit $exec", add(11, 10, 2), add(12, 11, 9), load(13, 0)]
    lines += ["%14:sreg_32 = V_CMP_EQ_U32_e64 %2, %3, implicit $exec"]
    lines += [
        "%15:sreg_32 = S_ADD_U32 %5, 1, implicit-def $scc",
        "%16:sreg_32 = S_ADDC_U32 %5, 0, implicit-def dead $scc, implicit $scc",
    ]
    assert hoisted(lines) == ["%10", "%11"]


def test_hoisting_does_not_clobber_the_condition_of_a_branch():
    lines = ["%10:sreg_32 = S_ADD_I32 %5, 1, implicit-def dead $scc"]
    assert hoisted(lines) == ["%10"]
    assert hoisted(lines, ["S_CMP_EQ_U32 %5, 0, implicit-def $scc", "S_CBRANCH_SCC1 %bb.2, implicit $scc"]) == []


def test_hoisting_takes_few_vector_registers():
    constants = [f"%{10 + index}:vgpr_32 = V_MOV_B32_e32 {index}, implicit $exec" for index in range(40)]
    assert 1 <= len(hoisted(constants)) <= 8


SLOT = "$sgpr0_sgpr1_sgpr2_sgpr3, 0, {}, 0, 0, implicit $exec :: ({} (s32), addrspace 5)"


@pytest.mark.parametrize(
    ("earlier", "passes"),
    [
        ("$vgpr2 = V_MOV_B32_e32 $vgpr0, implicit $exec", True),
        ("$vgpr2 = V_MOV_B32_e32 $vgpr1, implicit $exec", False),
        ("$vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec", False),
        ("$sgpr0 = S_MOV_B32 0", False),
        ("$exec_lo = S_MOV_B32 -1", False),
        (f"BUFFER_STORE_DWORD_OFFSET $vgpr0, {SLOT.format(0, 'store')}", True),
        (f"BUFFER_STORE_DWORD_OFFSET $vgpr0, {SLOT.format(4, 'store')}", False),
    ],
)
def test_a_reload_rises_as_far_as_its_register_and_its_slot_allow(earlier, passes):
    reload = f"$vgpr1 = BUFFER_LOAD_DWORD_OFFSET {SLOT.format(4, 'load')}"
    body = f"liveins: $vgpr0, $vgpr1, $sgpr0_sgpr1_sgpr2_sgpr3\n{earlier}\n{reload}\nS_ENDPGM 0"
    code = listing(run_verified(HOIST_RELOADS, read(body, "stack: [{id: 0, type: spill-slot, size: 8}]")))
    assert ("BUFFER_LOAD" in code[0]) == passes


CELLS = 12


@pytest.mark.parametrize("seed", range(6))
def test_random_accesses_keep_their_meaning(seed):
    """Each lane owns a row of global memory and one of LDS, and reaches each by two pointers that overlap."""
    choose = random.Random(seed)
    rows = np.arange(32 * CELLS, dtype=np.uint32).reshape(32, CELLS) * np.uint32(2654435761)
    memory = {1: rows.copy(), 3: np.zeros_like(rows)}
    values = {"%lane": np.arange(32, dtype=np.uint32)}
    lines = []

    def address(space, cell):
        shift = choose.choice([0, 0, 2])
        pointer = f"ptr addrspace({space})"
        lines.append(f"%p{len(lines)} = getelementptr i32, {pointer} %row{space}.{shift}, i32 {cell - shift}")
        return f"{pointer} %p{len(lines) - 1}"

    def write(space, cell, name):
        lines.append(f"store i32 {name}, {address(space, cell)}")
        memory[space][:, cell] = values[name]

    def read_and_mix(space, cell, other):
        name = f"%v{len(values)}"
        lines.append(f"{name}.old = load i32, {address(space, cell)}")
        lines.append(f"{name} = sub i32 {name}.old, {other}")
        values[name] = memory[space][:, cell] - values[other]
        return name

    for cell in range(CELLS):
        write(3, cell, read_and_mix(1, cell, "%lane"))
    for _ in range(60):
        action = choose.choice([write, read_and_mix])
        action(choose.choice([1, 3]), choose.randrange(CELLS), choose.choice(list(values)[-6:]))
    for cell in range(CELLS):
        write(1, cell, read_and_mix(3, cell, read_and_mix(1, cell, list(values)[-1])))
    body = "\n".join(lines)
    text = f"""
        @lds = addrspace(3) global [{32 * CELLS} x i32] poison
        declare i32 @LANE()
        define KERNEL void @k(ptr addrspace(1) %rows, i32 %two) {{
          %lane = call i32 @LANE()
          %row1.0 = getelementptr [{CELLS} x i32], ptr addrspace(1) %rows, i32 %lane
          %row3.0 = getelementptr [{CELLS} x i32], ptr addrspace(3) @lds, i32 %lane
          %row1.2 = getelementptr i32, ptr addrspace(1) %row1.0, i32 %two
          %row3.2 = getelementptr i32, ptr addrspace(3) %row3.0, i32 %two
          {body}
          ret void
        }}"""
    harness.run_kernel(text, [rows, 2], block=32)
    np.testing.assert_array_equal(rows, memory[1])
