"""The allocator under the symbolic checker, and the checker under planted faults."""

import pytest
from allocation_checker import AllocationChecker, WrongAllocation
from machine_programs import FLOW, machine_function, random_function
from mir_text import listing

from lanemask import Error
from lanemask.amdgpu.allocate.allocator import ALLOCATE_REGISTERS
from lanemask.amdgpu.allocate.passes import ALLOCATION
from lanemask.amdgpu.isa.registers import sgpr, vgpr
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.ir.target import Options
from lanemask.mir.manager import run_pipeline
from lanemask.mir.text.parser import parse_mir
from lanemask.mir.verifier import verify_function

BUDGETS = [(0, 0), (12, 16), (16, 20), (24, 40), (14, 14), (48, 56), (20, 24)]


def allocate(text, budget=(0, 0), processor="gfx1030", features="", plant=None):
    options = Options(max_vector_registers=budget[0], max_scalar_registers=budget[1])
    module = parse_mir(text, "f.mir", Subtarget(HSA_TRIPLE, processor, features, options))
    checker = AllocationChecker()

    def observe(step, module):
        if plant and step is ALLOCATE_REGISTERS:
            plant(module.functions[0])
        checker(step, module)

    run_pipeline(ALLOCATION, module, observe)
    assert checker.checked == 1
    verify_function(module.functions[0])
    return module.functions[0]


def named(function, prefix):
    return [instruction for instruction in function.instructions() if instruction.opcode.name.startswith(prefix)]


def add(result, left, right):
    return f"%{result}:vgpr_32 = V_ADD_U32_e64 %{left}, %{right}, 0, implicit $exec\n"


def store(value):
    return f"GLOBAL_STORE_DWORD %p, %{value}, 0, 0, implicit $exec\n"


def branch(name, condition, inside, after):
    return f"""%c{name}:sreg_32 = V_CMP_LT_U32_e64 %{condition}, %x, implicit $exec
        %{name}:sreg_32 = SI_IF %c{name}, %bb.{after}, {FLOW}
        S_BRANCH %bb.{inside}
        """


START = """bb.0:
    liveins: $vgpr0_vgpr1, $vgpr2, $vgpr3
    %p:vreg_64 = COPY $vgpr0_vgpr1
    %x:vgpr_32 = COPY $vgpr2
    %y:vgpr_32 = COPY $vgpr3
    """


@pytest.mark.parametrize("seed", range(35))
def test_random_functions_pass_the_checker(seed):
    wave_size = 64 if seed % 3 == 0 else 32
    function = allocate(random_function(seed, wave_size), BUDGETS[seed % 7], features=f"+wavefrontsize{wave_size}")
    assert not named(function, ("COPY", "PHI", "REG_SEQUENCE", "SI_IF", "SI_ELSE", "SI_LOOP", "SI_END", "SI_RETURN"))


@pytest.mark.parametrize("seed", range(35, 47))
def test_random_functions_pass_the_checker_with_flat_scratch(seed):
    processor, wave_size = [("gfx1100", 32), ("gfx1201", 64), ("gfx942", 64)][seed % 3]
    text = random_function(seed, wave_size, is_aligned=processor == "gfx942")
    function = allocate(text, BUDGETS[seed % 7], processor, f"+wavefrontsize{wave_size}")
    assert not named(function, ("COPY", "PHI", "BUFFER"))


def test_vector_tuples_start_at_even_registers_where_the_processor_needs_it():
    body = f"""{START}
        %4:vreg_128_align2 = GLOBAL_LOAD_DWORDX4 %p, 0, 0, implicit $exec
        %5:vreg_64_align2 = COPY %4.sub1_sub2
        GLOBAL_STORE_DWORDX2 %p, %5, 0, 0, implicit $exec
        {store("x")} S_ENDPGM 0"""
    function = allocate(machine_function(body), processor="gfx90a")
    assert named(function, "GLOBAL_LOAD")[0].result.number % 2 == 0
    assert named(function, "GLOBAL_STORE_DWORDX2")[0].operands[1].register.number % 2 == 0


def test_tuples_phis_and_ties_cost_no_copies():
    body = f"""{START}
        S_BRANCH %bb.1
        bb.1:
        %sum:vgpr_32 = PHI %y, %bb.0, %next, %bb.1
        %4:vreg_64 = GLOBAL_LOAD_DWORDX2 %p, 0, 0, implicit $exec
        %next:vgpr_32 = V_FMAC_F32_e64 0, %4.sub0, 0, %4.sub1, 0, %sum, 0, 0, implicit $mode, implicit $exec
        S_CBRANCH_EXECNZ %bb.1, implicit $exec
        S_BRANCH %bb.2
        bb.2:
        %6:vreg_64 = REG_SEQUENCE %x, %subreg.sub0, %next, %subreg.sub1
        GLOBAL_STORE_DWORDX2 %p, %6, 0, 0, implicit $exec
        S_ENDPGM 0"""
    assert not named(allocate(machine_function(body)), "V_MOV")


def test_a_value_for_the_else_side_takes_no_register_on_the_then_side():
    body = f"""{START} {branch("m", "y", 1, 2)}
        bb.1:
        {add("t", "x", "x")} {store("t")} {store("x")} S_BRANCH %bb.2
        bb.2:
        %e:sreg_32 = SI_ELSE %m, %bb.4, {FLOW}
        S_BRANCH %bb.3
        bb.3:
        {store("y")} {store("x")} S_BRANCH %bb.4
        bb.4:
        SI_END_CF %e, {FLOW}
        S_ENDPGM 0"""
    function = allocate(machine_function(body))
    assert named(function, "V_ADD")[0].result is vgpr(3)
    assert [len(named(function, name)) for name in ("S_ANDN2_SAVEEXEC", "S_XOR", "S_OR")] == [1, 0, 0]


def test_nested_ifs_that_end_together_restore_exec_once():
    body = f"""{START} {branch("outer", "y", 1, 4)}
        bb.1:
        {branch("inner", "y", 2, 3)}
        bb.2:
        {store("x")} S_BRANCH %bb.3
        bb.3:
        SI_END_CF %inner, {FLOW}
        S_BRANCH %bb.4
        bb.4:
        SI_END_CF %outer, {FLOW}
        {store("y")} S_ENDPGM 0"""
    function = allocate(machine_function(body))
    assert len(named(function, "S_AND_SAVEEXEC")) == 2
    assert [restore.block.number for restore in named(function, "S_OR")] == [4]
    assert listing(function.blocks[0])[0] == "$vcc_lo = V_CMP_LT_U32_e64 $vgpr3, $vgpr2"


def test_constants_are_made_again_rather_than_stored():
    constants = "".join(f"%k{index}:vgpr_32 = V_MOV_B32_e32 {1000 + index}, implicit $exec\n" for index in range(30))
    stores = "".join(store(f"k{index}") for index in range(30))
    function = allocate(machine_function(f"{START} {constants} {stores} S_ENDPGM 0"), (8, 0))
    assert function.frame.size == 0
    assert not named(function, "BUFFER")


def test_what_a_loop_does_not_read_is_spilled_first():
    values = "".join(add(f"v{index}", "x", "y") for index in range(12))
    inside = "".join(store(f"v{index}") for index in range(0, 12, 3))
    after = "".join(store(f"v{index}") for index in range(12))
    body = f"""{START} {values} S_BRANCH %bb.1
        bb.1:
        {inside} S_CBRANCH_EXECNZ %bb.1, implicit $exec
        S_BRANCH %bb.2
        bb.2:
        {after} S_ENDPGM 0"""
    blocks = {access.block.number for access in named(allocate(machine_function(body), (10, 0)), "BUFFER")}
    assert blocks == {0, 2}


def test_reloads_come_in_batches_but_not_before_their_values_exist():
    """Each `%w` is read soon after a reload, and is not yet defined there."""
    values = "".join(add(f"v{index}", "x", "y") for index in range(100))
    uses = "".join(add(f"w{index}", f"v{index}", "x") + store(f"w{index}") for index in range(100))
    function = allocate(machine_function(f"{START} {values} {uses} S_ENDPGM 0"), (64, 0))
    reloads = named(function, "BUFFER_LOAD")
    batches = [reload for reload in reloads if reload.previous not in reloads]
    assert 3 * len(batches) <= len(reloads) <= 45


def test_a_far_spill_keeps_scc():
    values = "".join(add(f"v{index}", "x", "y") for index in range(10))
    body = f"""{START} {values}
        S_CMP_EQ_U32 0, 1, implicit-def $scc
        {"".join(store(f"v{index}") for index in range(10))}
        %s:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc
        SI_RETURN"""
    function = allocate(machine_function(body, is_entry=False, stack="{ id: 0, size: 8000, alignment: 4 }"), (10, 0))
    assert named(function, "S_ADD_I32")
    assert named(function, "S_BITCMP1")


@pytest.mark.parametrize(("file", "move"), [("vgpr_32", "V_SWAP"), ("sreg_32", "S_MOV")])
def test_phis_that_trade_places(file, move):
    source = "V_READFIRSTLANE_B32" if file == "sreg_32" else "V_NOT_B32_e32"
    body = f"""{START}
        %4:{file} = {source} %x, implicit $exec
        %5:{file} = {source} %y, implicit $exec
        S_BRANCH %bb.1
        bb.1:
        %a:{file} = PHI %4, %bb.0, %b, %bb.1
        %b:{file} = PHI %5, %bb.0, %a, %bb.1
        %d:vgpr_32 = V_SUB_U32_e64 %a, %b, 0, implicit $exec
        {store("d")} S_CBRANCH_EXECNZ %bb.1, implicit $exec
        S_BRANCH %bb.2
        bb.2:
        S_ENDPGM 0"""
    assert len(named(allocate(machine_function(body)), move)) == (1 if file == "vgpr_32" else 3)


def test_an_instruction_that_cannot_fit_is_refused():
    body = f"""{START}
        %4:vreg_128 = GLOBAL_LOAD_DWORDX4 %p, 0, 0, implicit $exec
        GLOBAL_STORE_DWORDX4 %p, %4, 0, 0, implicit $exec
        S_ENDPGM 0"""
    with pytest.raises(Error, match=r"this instruction needs 6 VGPRs at once, and @\w+ has 4 free"):
        allocate(machine_function(body), (5, 0))


def crowded_function():
    """It spills both files, and reloads after a divergent `if` while SCC is live."""
    vectors = "".join(add(f"v{index}", "x", "y") for index in range(10))
    scalars = "".join(f"%s{index}:sreg_32 = V_READFIRSTLANE_B32 %v{index}, implicit $exec\n" for index in range(10))
    uses = "".join(
        f"%u{index}:vgpr_32 = V_ADD_U32_e64 %s{index}, %v{index}, 0, implicit $exec\n{store(f'u{index}')}"
        for index in range(10)
    )
    body = f"""{START} {vectors} {scalars} {branch("m", "y", 1, 2)}
        bb.1:
        {add("t", "x", "y")} S_BRANCH %bb.2
        bb.2:
        %r:vgpr_32 = PHI %x, %bb.0, %t, %bb.1
        SI_END_CF %m, {FLOW}
        {uses} {store("r")} {store("x")}
        early-clobber %w:vreg_64 = GLOBAL_LOAD_DWORDX2 %p, 0, 0, implicit $exec
        %a:sreg_64 = S_GETPC_B64
        S_ENDPGM 0"""
    return machine_function(body)


def replace_register(instruction, index, register):
    instruction.set_operand(index, register.operand(instruction.operands[index].flags))


def reload_before_the_restore(function):
    block = function.blocks[2]
    next(load for load in named(function, "BUFFER_LOAD") if load.block is block).move(block, block.first)


def store_after_the_branch(function):
    named(function, "BUFFER_STORE")[-1].move(function.blocks[0], function.blocks[0].last)


def store_on_one_side_only(function):
    named(function, "BUFFER_STORE")[-1].move(function.blocks[1], function.blocks[1].first)


def share_a_slot(function):
    first, second = named(function, "BUFFER_STORE")[:2]
    second.set_operand(3, first.operands[3])


def share_a_lane(function):
    first, second = named(function, "V_WRITELANE")[:2]
    second.set_operand(2, first.operands[2])


def overwrite_a_live_register(function):
    replace_register(named(function, "V_ADD")[1], 0, named(function, "V_ADD")[1].operands[1].register)


def write_to_the_lanes_of_scalars(function):
    replace_register(named(function, "V_ADD")[-1], 0, named(function, "V_WRITELANE")[0].result)


def overlap_an_early_clobber(function):
    load = named(function, "GLOBAL_LOAD")[0]
    replace_register(load, 0, load.operands[1].register)


@pytest.mark.parametrize(
    ("plant", "complaint"),
    [
        (reload_before_the_restore, "before the block's lanes are restored"),
        (store_after_the_branch, "follows a terminator"),
        (store_on_one_side_only, "lacks"),
        (share_a_slot, "lacks"),
        (share_a_lane, "lacks"),
        (overwrite_a_live_register, "lacks"),
        (write_to_the_lanes_of_scalars, "lanes hold scalars"),
        (overlap_an_early_clobber, "overlaps"),
        (lambda function: named(function, "BUFFER_LOAD")[0].erase(), "lacks"),
        (lambda function: replace_register(named(function, "S_GETPC")[0], 0, sgpr(5, 2)), "not aligned"),
        (lambda function: replace_register(named(function, "S_GETPC")[0], 0, sgpr(50, 2)), "beyond the budget"),
    ],
)
def test_the_checker_rejects_a_planted_fault(plant, complaint):
    allocate(crowded_function(), (10, 12))
    with pytest.raises(WrongAllocation, match=complaint):
        allocate(crowded_function(), (10, 12), plant=plant)


def test_the_checker_rejects_a_value_in_a_register_that_a_call_destroys():
    body = f"""{START} {add("kept", "x", "y")}
        %f:sreg_64 = S_GETPC_B64
        $sgpr30_sgpr31 = SI_CALL %f, @callee, csr_amdgpu
        {store("kept")} S_ENDPGM 0"""

    def plant(function):
        replace_register(named(function, "V_ADD")[0], 0, vgpr(9))
        replace_register(named(function, "GLOBAL_STORE")[0], 1, vgpr(9))

    assert named(allocate(machine_function(body, has_calls=True)), "V_ADD")[0].result.number >= vgpr(40).number
    with pytest.raises(WrongAllocation, match="lacks"):
        allocate(machine_function(body, has_calls=True), plant=plant)
