import pytest
from mir_text import read

from lanemask.core.errors import Error
from lanemask.core.passes import Form
from lanemask.mir.model import Block, Role, frame_index
from lanemask.mir.registers import NO_CLASS
from lanemask.mir.verifier import verify_function

V = "%v:vgpr_32 = IMPLICIT_DEF; "
S = "%s:sreg_32 = IMPLICIT_DEF; %t:sreg_32 = IMPLICIT_DEF; "
WIDE = "%w:vreg_64 = IMPLICIT_DEF; "
EXEC = "implicit $exec"
MAYBE = "S_CBRANCH_SCC1 %bb.2, implicit undef $scc"

BROKEN = [
    ("S_NOP 0, 0", "S_NOP takes 1 explicit operands, found 2"),
    ("S_MOV_B32 $m0, 0", "sdst must be a definition"),
    ("S_NOP 0, implicit undef $m0(tied-def 5)", "tied-def 5 must be on a use, and must name a definition"),
    ("$m0 = S_NOP", "simm16 must not be a definition"),
    ("S_NOP $m0", "simm16 cannot be a register"),
    ("S_NOP %bb.0", "simm16 cannot be a block"),
    ("S_BRANCH 0", "must be a block"),
    (f"%0:vgpr_32 = DS_READ_B32_gfx9 0, 0, 0, {EXEC}", "addr must be a register"),
    (V + "%0:sreg_32 = S_MOV_B32 %v", "src0 cannot be %v, which is a vgpr_32"),
    (WIDE + f"%0:vgpr_32 = V_MOV_B32_e32 %w, {EXEC}", "src0 takes 32 bits, found 64"),
    (V + f"%0:sreg_64 = V_CMP_EQ_U32_e64 %v, %v, {EXEC}", "sdst takes 32 bits, found 64"),
    (WIDE + "%0:vgpr_32 = COPY %w.sub2", "%w, a vreg_64, has no part sub2"),
    ("$vgpr0 = V_WRITELANE_B32 0, 0, undef $vgpr1", "vdst_in must be the same register as vdst"),
    ("%0:vgpr_32 = V_MOV_B32_e32 0", "the operand 'implicit $exec' is missing"),
    ("%0:vgpr_32 = COPY 0", "a copy's source must be a register"),
    (V + "%0:vreg_64 = REG_SEQUENCE %v", "REG_SEQUENCE takes pairs"),
    (V + "%0:vreg_64 = REG_SEQUENCE %v, %subreg.sub2", "has no part sub2"),
    (V + "bb.1:; %0:vgpr_32 = PHI %bb.0, %v", "a phi takes pairs"),
    ("bb.0:; bb.1:; %0:vgpr_32 = PHI $vgpr0, %bb.0", "a phi takes only virtual registers"),
    (V + "bb.1:; S_NOP 0; %0:vgpr_32 = PHI %v, %bb.0", "a phi must come before"),
    (V + "bb.1:; %0:vgpr_32 = PHI %v, %bb.0, %v, %bb.1", "bb.1, which is not a predecessor"),
    (V + f"{MAYBE}; bb.1:; bb.2:; %0:vgpr_32 = PHI %v, %bb.0", "no value for the predecessor bb.1"),
    ("S_ENDPGM 0; S_NOP 0", "only a terminator may follow a terminator"),
    ("successors: %bb.1; S_BRANCH %bb.2; bb.1:; bb.2:", "target bb.2 is not a successor"),
    ("successors: %bb.1, %bb.2; S_BRANCH %bb.1; bb.1:; bb.2:", "no fall-through leads to the successor bb.2"),
    (f"successors: %bb.2; {MAYBE}; bb.1:; bb.2:", "must fall through to a successor"),
    ("S_NOP 0, implicit %v:vgpr_32", "%v is read but never defined"),
    ("S_NOP 0, implicit %v; " + V, "does not dominate this use"),
    (f"{MAYBE}; bb.1:; {V} bb.2:; S_NOP 0, implicit %v", "does not dominate this use"),
    ("dead " + V + "S_NOP 0, implicit %v", "its definition is marked dead"),
    (V + "S_NOP 0, implicit killed %v; S_NOP 0, implicit %v", "%v is marked killed, but is read later"),
    (V + "S_NOP 0, implicit killed %v; bb.1:; S_NOP 0, implicit %v", "%v is marked killed, but is read later"),
    ("S_NOP 0, implicit $vgpr0", "$vgpr0 is read, but holds no value"),
    ("liveins: $vcc; S_NOP 0, implicit killed $vcc; S_NOP 0, implicit $vcc_lo", "$vcc_lo is read, but holds no"),
    ("S_NOP 0, implicit-def dead $scc; S_NOP 0, implicit $scc", "$scc is read, but holds no value"),
    (S + f"%0:vgpr_32 = V_ADD3_U32_e64 %s, %t, 99, {EXEC}", "two scalar sources here, found %s, %t and a literal"),
    (S + f"%0:vreg_64 = V_LSHLREV_B64_e64 %s, $exec, {EXEC}", "gfx1030 allows one scalar source here"),
    ("$sgpr0 = S_ADD_I32 100, 200, implicit-def $scc", "room for one literal, found two"),
    ("$sgpr0 = V_READLANE_B32 undef $vgpr0, 100", "src1 takes only inline constants"),
    (f"$sgpr0_sgpr1 = S_MOV_B64 {1 << 32}", "no 32-bit literal gives src0"),
    (WIDE + f"%0:vgpr_32 = GLOBAL_LOAD_DWORD %w, 2048, 0, {EXEC}", "offset must be from -2048 to 2047"),
    (V + f"%0:vreg_64 = DS_READ2_B32_gfx9 %v, 0, 256, 0, {EXEC}", "offset1 must be from 0 to 255"),
    ("%s:sgpr_128 = IMPLICIT_DEF; %0:sreg_64 = S_MOV_B64 %s.sub1_sub2", "src0 is not aligned"),
    ("$sgpr0 = COPY undef $vgpr0", "a copy cannot move a vector register to a scalar one"),
]


def function_of(lines, processor="gfx1030"):
    return read(lines.replace(";", "\n"), processor=processor).functions[0]


def complaint(function):
    with pytest.raises(Error) as caught:
        verify_function(function)
    return str(caught.value)


@pytest.mark.parametrize(("lines", "rule"), BROKEN)
def test_each_rule_has_an_input_that_breaks_it(lines, rule):
    assert rule in complaint(function_of(lines))


def test_final_code_has_only_the_processors_opcodes():
    function = function_of(f"$vgpr0 = V_ADD_CO_U32_e32 0, undef $vgpr0, implicit-def $vcc, {EXEC}")
    verify_function(function)
    function.form &= ~Form.MOVABLE
    with pytest.raises(Error, match="gfx1030 has no V_ADD_CO_U32_e32"):
        verify_function(function)


def test_vector_tuples_are_even_on_gfx942():
    assert "not aligned" in complaint(function_of(f"$vgpr1_vgpr2 = V_MOV_B64_e32 0, {EXEC}", "gfx942"))


def test_an_error_names_the_pass_function_block_rule_and_instruction():
    function = function_of(S + f"bb.1:;%9:vgpr_32 = V_AND_B32_e64 %s, %t, {EXEC}", "gfx942")
    with pytest.raises(Error) as caught:
        verify_function(function, "si-fold-operands")
    assert str(caught.value) == (
        "f.mir:10:3: error: after si-fold-operands, in @f, bb.1: "
        "gfx942 allows one scalar source here, found %s and %t\n"
        "    %2:vgpr_32 = V_AND_B32_e64 %s, %t, implicit $exec"
    )


@pytest.mark.parametrize(
    ("lines", "form", "rule"),
    [
        (V + V, Form.SSA, "%v must have one definition in SSA form"),
        ("undef %w.sub0:vreg_64 = IMPLICIT_DEF", Form.SSA, "%w must be defined whole in SSA form"),
        (V, Form.ALLOCATED, "%v is left after register allocation"),
    ],
)
def test_a_function_has_the_form_that_it_claims(lines, form, rule):
    function = function_of(lines)
    verify_function(function)
    function.form |= form
    assert rule in complaint(function)


def test_what_only_a_pass_can_break():
    def broken(edit):
        function = function_of(S + "%0:sreg_32 = S_MOV_B32 %s; bb.1:")
        edit(function, function.blocks[0].last)
        return complaint(function)

    def bypass_the_chains(function, move):
        move.operands[1] = function.registers[1].use()

    def drop_the_class(function, move):
        move.result.register_class = NO_CLASS

    def take_part_of_vcc(function, move):
        move.set_operand(1, function.target.vcc.operand(Role.UNDEF, 1))

    assert "use-def chain of %t" in broken(bypass_the_chains)
    assert "has no register class" in broken(drop_the_class)
    assert "cannot have a sub-register index" in broken(take_part_of_vcc)
    assert "names no stack object" in broken(lambda function, move: move.set_operand(1, frame_index(0)))
    assert "not in the function" in broken(lambda function, move: move.block.add_successor(Block(function)))
