import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mir_text import listing, read, run_verified
from wave_programs import DEAD_SCC, EXEC, FLOW, assert_observes, defined_observations, random_body

from lanemask.amdgpu.passes.i1_copies import I1_COPIES
from lanemask.mir.manager import run_pass
from lanemask.mir.passes.cse import MACHINE_CSE
from lanemask.mir.passes.sink import MACHINE_SINK
from lanemask.mir.text.parser import parse_mir

START = """
bb.0:
  liveins: $vgpr0, $vgpr1_vgpr2, $sgpr0
  %v:vgpr_32 = COPY $vgpr0
  %p:vreg_64 = COPY $vgpr1_vgpr2
  %s:sreg_32 = COPY $sgpr0
"""
ADD = f"%x:vgpr_32 = V_ADD_U32_e64 %v, 1, 0, {EXEC}"
LOAD = f"%x:vgpr_32 = GLOBAL_LOAD_DWORD %p, 0, 0, {EXEC} :: (load (s32), addrspace 1)"
STORE = f"GLOBAL_STORE_DWORD %p, %v, 0, 0, {EXEC} :: (store (s32), addrspace 1)"
USE = "S_NOP 0, implicit %x"


def branch(target):
    return f"S_CMP_EQ_U32 %s, 0, implicit-def $scc\nS_CBRANCH_SCC1 %bb.{target}, implicit $scc"


def after(step, body, **options):
    module = read("\n".join(line.strip() for line in (START + body).splitlines()))
    for name, value in options.items():
        setattr(module.target.options, name, value)
    return run_verified(step, module)


def home(function, name="x"):
    (register,) = [register for register in function.registers if register.name == name]
    return register.definition.block


def one_sided(code):
    return f"{code}\n{branch(2)}\nbb.1:\n{USE}\nbb.2:\nS_ENDPGM 0"


def divergent_loop(code, afterwards=USE):
    return f"""
    %zero:sreg_32 = S_MOV_B32 0
    bb.1:
    %count:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
    %left:sreg_32 = PHI %zero, %bb.0, %gone, %bb.1
    %next:sreg_32 = S_ADD_I32 %count, 1, {DEAD_SCC}
    {code}
    %done:sreg_32 = V_CMP_GE_U32_e64 %next, %v, {EXEC}
    %gone:sreg_32 = SI_IF_BREAK %done, %left, {DEAD_SCC}
    SI_LOOP %gone, %bb.1, {FLOW}
    S_BRANCH %bb.2
    bb.2:
    SI_END_CF %gone, {FLOW}
    {afterwards}
    S_ENDPGM 0"""


@pytest.mark.parametrize(
    ("code", "label"),
    [
        (ADD, 1),
        (LOAD, 1),
        (f"{LOAD}\n{STORE}", 0),
        (f"{LOAD.replace('(load', '(invariant load')}\n{STORE}", 1),
        (LOAD.replace("(load", "(volatile load"), 0),
        (f"%x:sreg_32_xm0 = V_READFIRSTLANE_B32 %v, {EXEC}", 0),
        (f"%x:sreg_32 = S_AND_B32 %s, $exec_lo, {DEAD_SCC}", 0),
        ("%x:sreg_32 = S_ADD_I32 %s, 1, implicit-def $scc", 1),
        ("%x:sreg_32 = S_ADD_U32 %s, 1, implicit-def $scc\n%y:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc", 0),
        (f"%x:vgpr_32 = V_ADD_F32_e32 %v, %v, implicit $mode, {EXEC}", 1),
        (f"%x:vgpr_32 = V_ADD_F32_e32 %v, %v, implicit $mode, {EXEC}\n$mode = IMPLICIT_DEF", 0),
    ],
)
def test_what_may_sink(code, label):
    assert home(after(MACHINE_SINK, one_sided(code))).label == label


@pytest.mark.parametrize(
    ("code", "masked", "label"), [(ADD, LOAD, 2), (ADD, STORE, 0), (LOAD.replace("(load", "(invariant load"), LOAD, 0)]
)
def test_arithmetic_sinks_past_a_masked_load_to_where_its_lanes_are_back(code, masked, label):
    body = f"""{code}
    %some:sreg_32 = V_CMP_GE_U32_e64 %s, %v, {EXEC}
    %saved:sreg_32 = SI_IF %some, %bb.2, {FLOW}
    S_BRANCH %bb.1
    bb.1:
    {masked.replace("%x", "%y")}
    bb.2:
    SI_END_CF %saved, {FLOW}
    {USE}
    S_ENDPGM 0"""
    function = after(MACHINE_SINK, body)
    assert home(function).label == label
    assert function.blocks[2].first.opcode.name == "SI_END_CF"


def test_an_expression_follows_its_root_in_order():
    code = f"%w:vgpr_32 = V_NOT_B32_e32 %v, {EXEC}\n%x:vgpr_32 = V_NOT_B32_e32 killed %w, {EXEC}"
    assert listing(after(MACHINE_SINK, one_sided(code)).blocks[1])[:2] == [
        "%w = V_NOT_B32_e32 %v",
        "%x = V_NOT_B32_e32 %w",
    ]


@pytest.mark.parametrize(("source", "label"), [("%next", 1), ("%s", 2), ("%v", 2)])
def test_only_what_the_loop_does_not_overwrite_for_the_whole_wave_leaves_it(source, label):
    function = after(MACHINE_SINK, divergent_loop(ADD.replace("%v", source)))
    assert home(function).label == label
    assert listing(function.blocks[2])[0].startswith("SI_END_CF")


def test_a_load_stays_in_a_loop_that_lanes_leave_at_different_times():
    assert home(after(MACHINE_SINK, divergent_loop(LOAD))).label == 1


def test_a_shared_exit_of_a_divergent_loop():
    body = f"""
    bb.1:
    %count:sreg_32 = S_GETREG_B32 0, implicit $mode
    {ADD.replace("%v", "%count")}
    {branch(3)}
    bb.2:
    SI_LOOP %s, %bb.1, {FLOW}
    S_BRANCH %bb.3
    bb.3:
    {USE}
    S_ENDPGM 0"""
    assert home(after(MACHINE_SINK, body)).label == 1


def test_nothing_enters_an_irreducible_cycle():
    body = f"{ADD}\n{branch(2)}\nbb.1:\n{USE}\nbb.2:\n{branch(1)}\nbb.3:\nS_ENDPGM 0"
    assert home(after(MACHINE_SINK, body)).label == 0


def test_a_loop_gets_a_block_before_it():
    function = after(MACHINE_SINK, f"{ADD}\n{branch(2)}\nbb.1:\n{USE}\n{branch(1)}\nbb.2:\nS_ENDPGM 0")
    block = home(function)
    assert [other.label for other in block.predecessors + block.successors] == [0, 1]


def test_a_value_for_one_edge_is_computed_on_it():
    join = "bb.1:\nbb.2:\n%y:vgpr_32 = PHI %x, %bb.0, %v, %bb.1\nS_ENDPGM 0, implicit %y"
    block = home(after(MACHINE_SINK, f"{ADD}\n{branch(2)}\n{join}"))
    assert [other.label for other in block.predecessors + block.successors] == [0, 2]
    assert home(after(MACHINE_SINK, f"{ADD}\n%m:sreg_32 = SI_IF %s, %bb.2, {FLOW}\nS_BRANCH %bb.1\n{join}")).label == 0


@pytest.mark.parametrize(("budget", "repeated"), [(1, True), (64, False)])
def test_sinking_into_a_loop_to_avoid_spills(budget, repeated):
    body = f"{ADD}\nbb.1:\n{USE}, implicit %v\n{branch(1)}\nbb.2:\nS_ENDPGM 0"
    function = after(MACHINE_SINK, body, sink_to_avoid_spills=True, max_vector_registers=budget)
    assert ("V_ADD_U32" in listing(function.blocks[1])[0]) == repeated


def count(function, opcode):
    return sum(instruction.opcode.name == opcode for instruction in function.instructions())


@pytest.mark.parametrize(
    ("code", "between", "left"),
    [
        (ADD, "", 1),
        (ADD, f"{branch(1)}\nbb.1:", 1),
        (ADD, f"SI_END_CF %s, {FLOW}", 2),
        (ADD, "$exec_lo = S_MOV_B32 1", 2),
        (LOAD, "", 2),
        (LOAD.replace("(load", "(invariant load"), STORE, 1),
        (f"%x:sreg_32 = V_CMP_EQ_U32_e64 %v, 0, {EXEC}", "", 1),
        (f"%x:sreg_32 = V_CMP_EQ_U32_e64 %v, 0, {EXEC}", f"{branch(1)}\nbb.1:", 2),
        ("%x:sreg_32 = S_ADD_I32 %s, 1, implicit-def $scc", "", 1),
        (f"%x:sreg_32 = S_AND_B32 %s, $exec_lo, {DEAD_SCC}", "", 2),
    ],
)
def test_what_is_reused(code, between, left):
    function = after(MACHINE_CSE, f"{code}\n{between}\n{code.replace('%x', '%y')}\n{USE}, implicit %y\nS_ENDPGM 0")
    assert count(function, code.split()[2]) == left


def test_a_flag_that_is_read_is_computed_again():
    add = "S_ADD_U32 %s, 1, implicit-def $scc"
    body = f"""%x:sreg_32 = {add}
    S_CMP_EQ_U32 %s, 0, implicit-def $scc
    %y:sreg_32 = {add}
    %z:sreg_32 = S_CSELECT_B32 %x, %y, implicit $scc
    S_ENDPGM 0, implicit %z"""
    assert count(after(MACHINE_CSE, body), "S_ADD_U32") == 2


def test_a_carry_mask_from_a_divergent_loop_is_not_reused():
    add = f"%x:vgpr_32, %c:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 %v, 1, 0, {EXEC}"
    again = add.replace("%x", "%y").replace("%c", "%d")
    assert count(after(MACHINE_CSE, divergent_loop(add, f"{again}\nS_NOP 0, implicit %d")), "V_ADD_CO_U32_e64") == 2


def test_reuse_drops_kills_and_keeps_only_common_flags():
    first, second = ADD.replace("V_", "nuw nsw V_"), ADD.replace("%x", "%y").replace("V_", "nsw V_")
    body = f"{first}\nS_NOP 0, implicit killed %x\n{second}"
    assert listing(after(MACHINE_CSE, f"{body}\nS_ENDPGM 0, implicit %y"))[3:] == [
        "%x = nsw V_ADD_U32_e64 %v, 1, 0",
        "S_NOP 0, implicit %x",
        "S_ENDPGM 0, implicit %x",
    ]


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(0, 1 << 32), st.sampled_from([32, 64]))
def test_every_lane_sees_the_same_values(seed, wave_size):
    module = read(random_body(seed, wave_size), features=f"+wavefrontsize{wave_size}")
    expected = defined_observations(module.functions[0])
    for step in (I1_COPIES, MACHINE_CSE, MACHINE_SINK):
        assert_observes(run_verified(step, module), expected)


def test_a_function_without_blocks_is_left_alone():
    module = parse_mir("name: f\n", "f.mir", read("S_ENDPGM 0").target)
    run_pass(MACHINE_SINK, module)
    assert [function.blocks for function in module.functions] == [[]]
