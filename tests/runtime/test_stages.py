"""Machine IR gives the corpus' arrays at every stage, ours and llc's, and breaks the rules that machine code breaks."""

import json
import textwrap

import amdgpu_kernels as kernels
import judges
import numpy as np
import pytest
from harness import CORPUS

from lanemask.cli.main import main
from lanemask.core.errors import Error
from lanemask.core.passes import Form
from lanemask.driver import Compilation
from lanemask.ir.target import Options
from lanemask.mir.text.printer import print_mir
from lanemask.runtime.launch_file import LaunchFile
from lanemask.runtime.stages import load_stage

LANES = np.arange(64)
AMDGPU = """\
--- |
  @table = addrspace(1) constant [2 x i32] [i32 5, i32 6]
  @after = addrspace(1) constant i32 7
  define amdgpu_kernel void @k(ptr addrspace(1) %out) { ret void }
  define void @f() { ret void }
...
---
name: k
frameInfo: {{ hasCalls: true, adjustsStack: true {frame} }}
machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  stackPtrOffsetReg: '$sgpr32'
  argumentInfo:
    kernargSegmentPtr: {{ reg: '$sgpr4_sgpr5' }}
    workItemIDX: {{ reg: '$vgpr0' }}
body: |
{kernel}
...
---
name: f
frameInfo: {{ hasCalls: true, adjustsStack: true {frame} }}
body: |
{callee}
...
""".replace("{ ret void }", "{{ ret void }}")
START = """\
bb.0:
  %id:vgpr_32 = COPY $vgpr0
  %out:sreg_64_xexec = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 0, 0
  %at:vgpr_32 = V_LSHLREV_B32_e32 2, %id, implicit $exec
"""
END = "  GLOBAL_STORE_DWORD_SADDR %at, %result, %out, 0, 0, implicit $exec\n  S_ENDPGM 0"
MASKS = "implicit-def $exec, implicit-def $scc, implicit $exec"
CALL = (
    "%f:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @f, target-flags(amdgpu-rel32-hi) @f, "
    "implicit-def $scc\n  $sgpr30_sgpr31 = SI_CALL %f, @f, csr_amdgpu"
)


def read(text, target, features=""):
    return Compilation("k.mir", target, features, Options()).read(text, is_mir=True)


def assert_right(case, target, module):
    path = CORPUS / case / f"{target}.json"
    launch, data = LaunchFile(path.read_text(), str(path)), np.load(CORPUS / case / "data.npz")
    load_stage(module).run(launch.request)
    for name, rule in json.loads(path.read_text())["expect"].items():
        np.testing.assert_allclose(launch.arrays[name], data[rule["array"]], rule.get("rtol", 0), rule.get("atol", 0))


@pytest.fixture
def run(tmp_path):
    """Runs 64 work-items of @k, and gives its buffer."""
    np.savez(tmp_path / "data.npz", out=np.zeros(64, np.uint32))
    described = {"kernel": "k", "grid": [1, 1, 1], "block": [64, 1, 1], "data": "data.npz", "args": [{"buffer": "out"}]}

    def run_text(text, target="gfx1030", features="", form=0):
        launch, module = LaunchFile(json.dumps(described), str(tmp_path / "k.json")), read(text, target, features)
        for function in module.functions:
            function.form |= form
        load_stage(module).run(launch.request)
        return launch.arrays["out"]

    return run_text


def amdgpu(kernel, callee="bb.0:\n  SI_RETURN", is_finished=False):
    kernel, callee = (textwrap.indent(text, "  ") for text in (kernel, callee))
    return AMDGPU.format(kernel=kernel, callee=callee, frame=", maxCallFrameSize: 0" * is_finished)


@pytest.mark.parametrize(
    ("case", "target", "features"),
    [
        ("temporal_divergence", "gfx1030", "+wavefrontsize64"),
        ("short-circuit-phi", "gfx1030", ""),
        ("flat_pointers", "gfx1030", ""),
        ("function_pointers", "gfx1030", ""),
        ("reduce_lds", "gfx1030", ""),
        ("bool_liveout", "sm_90", ""),
        ("function_pointers", "sm_90", ""),
    ],
)
def test_our_code_is_right_after_every_pass(case, target, features):
    seen = set()

    def observe(step, module):
        if module.functions and (text := print_mir(module)) not in seen:
            seen.add(text)
            assert_right(case, target, module if len(seen) % 2 else read(text, target, features))
            assert print_mir(module) == text

    Compilation(case, target, features, Options()).lower((CORPUS / case / f"{target}.ll").read_text(), observe)
    assert len(seen) > 2


@pytest.mark.parametrize(
    ("case", "target", "stop"),
    [
        ("bool_liveout", "gfx1030", "si-fix-sgpr-copies"),
        ("bool_liveout", "gfx1030", "phi-node-elimination"),
        ("recursion", "gfx1030", "finalize-isel"),
        ("recursion", "gfx1030", "si-lower-sgpr-spills"),
        ("calls_noinline", "gfx1030", "si-fix-sgpr-copies"),
        ("reduce_lds", "gfx1030", "si-memory-legalizer"),
        ("function_pointers", "gfx1030", "si-insert-waitcnts"),
        ("recursion", "sm_90", "finalize-isel"),
    ],
)
def test_llc_code_is_right(case, target, stop):
    source = CORPUS / case / f"{target}.ll"
    text = judges.run(judges.llvm("llc"), f"-mcpu={target}", f"-stop-after={stop}", source, "-o", "-")
    assert_right(case, target, read(text, target))


@pytest.mark.parametrize(
    ("case", "cpu", "stop"),
    [
        ("half_ops", "gfx1100", "si-fix-sgpr-copies"),
        ("function_pointers", "gfx1201", "branch-relaxation"),
        ("recursion", "gfx942", "finalize-isel"),
    ],
)
def test_llc_code_for_later_generations_is_right(case, cpu, stop):
    source = kernels.for_any_processor((CORPUS / case / "gfx1030.ll").read_text())
    text = kernels.llc(source, f"-mcpu={cpu}", "-enable-ipra=0", f"-stop-after={stop}").decode()
    assert_right(case, "gfx1030", read(text, cpu))


@pytest.mark.parametrize("target", ["gfx1030", "sm_90"])
def test_the_command_runs_mir(target, tmp_path):
    module = Compilation("saxpy", target, "", Options()).lower((CORPUS / "saxpy" / f"{target}.ll").read_text())
    (tmp_path / "k.mir").write_text(print_mir(module))
    assert main(["run", str(tmp_path / "k.mir"), "--launch", str(CORPUS / "saxpy" / f"{target}.json")]) == 0


def loop(result):
    """Lane n leaves in turn n, counting from 0."""
    return amdgpu(f"""{START}
  %zero:sreg_32 = S_MOV_B32 0
  %start:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
bb.1:
  %left:sreg_32 = PHI %zero, %bb.0, %leaving, %bb.1
  %scalar:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
  %vector:vgpr_32 = PHI %start, %bb.0, %copy, %bb.1
  %next:sreg_32 = S_ADD_I32 %scalar, 1, implicit-def $scc
  %copy:vgpr_32 = COPY %next
  %done:sreg_32 = V_CMP_EQ_U32_e64 %scalar, %id, implicit $exec
  %leaving:sreg_32 = SI_IF_BREAK %done, %left, implicit-def $scc
  SI_LOOP %leaving, %bb.1, {MASKS}
  S_BRANCH %bb.2
bb.2:
  SI_END_CF %leaving, {MASKS}
  %result:vgpr_32 = COPY {result}
{END}""")


def test_a_lane_keeps_its_vector_phi_when_it_leaves_a_loop(run):
    assert run(loop("%vector")).tolist() == LANES.tolist()


def test_a_scalar_phi_is_the_whole_wave_s(run):
    assert run(loop("%scalar")).tolist() == (LANES | 31).tolist()


def test_an_undefined_input_of_a_phi_is_followed_lane_by_lane(run):
    text = amdgpu(f"""{START}
  %nothing:vgpr_32 = IMPLICIT_DEF
  %low:sreg_32 = V_CMP_GT_U32_e64 37, %id, implicit $exec
  %saved:sreg_32 = SI_IF %low, %bb.2, {MASKS}
  S_BRANCH %bb.1
bb.1:
bb.2:
  %result:vgpr_32 = PHI %nothing, %bb.0, %id, %bb.1
  SI_END_CF %saved, {MASKS}
{END}""")
    line = text[: text.index("GLOBAL_STORE")].count("\n") + 1
    with pytest.raises(
        Error, match=rf"k.mir:{line}:5: .* wave 1, lane 5: an uninitialised.*\n *@k, bb.2: GLOBAL_STORE"
    ):
        run(text)


def test_lanes_come_back_before_the_vector_phis_wherever_the_pseudo_stands(run):
    text = amdgpu(f"""{START}
  %low:sreg_32 = V_CMP_GT_U32_e64 37, %id, implicit $exec
  %saved:sreg_32 = SI_IF %low, %bb.2, {MASKS}
  S_BRANCH %bb.1
bb.1:
bb.2:
  %result:vgpr_32 = PHI %at, %bb.0, %id, %bb.1
  %mask:sreg_32 = COPY %saved
  SI_END_CF %mask, {MASKS}
{END}""")
    assert run(text).tolist() == np.where(LANES < 37, LANES, 4 * LANES).tolist()


def test_empty_inline_assembly_passes_its_tied_operand_on(run):
    barrier = 'INLINEASM &"", 0, 10, def %result:vgpr_32, 2147483657, %id(tied-def 3)'
    assert run(amdgpu(f"{START}  {barrier}\n{END}")).tolist() == LANES.tolist()


def test_a_mask_from_a_boolean_says_nothing_of_inactive_lanes(run):
    text = amdgpu(f"""{START}
  %low:sreg_32 = V_CMP_GT_U32_e64 37, %id, implicit $exec
  %boolean:vreg_1 = COPY %low
  %saved:sreg_32 = SI_IF %low, %bb.2, {MASKS}
  S_BRANCH %bb.1
bb.1:
  %mask:sreg_32 = COPY %boolean
  %bits:sreg_32 = S_AND_B32 %mask, KEPT, implicit-def $scc
  %result:vgpr_32 = COPY %bits
  GLOBAL_STORE_DWORD_SADDR %at, %result, %out, 0, 0, implicit $exec
bb.2:
  S_ENDPGM 0""")
    assert run(text.replace("KEPT", "$exec_lo")).tolist() == [0xFFFFFFFF] * 32 + [31] * 5 + [0] * 27
    with pytest.raises(Error, match="wave 1, lane 0: an uninitialised value"):
        run(text.replace("KEPT", "-1"))


@pytest.mark.parametrize(("register", "expected"), [("$vgpr40", LANES), ("$vgpr39", np.full(64, 9))])
def test_a_function_without_a_prologue_keeps_only_what_the_convention_promises(run, register, expected):
    kernel = f"{START}  {register} = COPY %id\n  {CALL}\n  %result:vgpr_32 = COPY {register}\n{END}"
    callee = f"bb.0:\n  {register} = V_MOV_B32_e32 9, implicit $exec\n  SI_RETURN"
    assert run(amdgpu(kernel, callee)).tolist() == expected.tolist()


def test_endless_recursion_is_a_fault(run):
    with pytest.raises(Error, match="calls are nested more than 1024 deep"):
        run(amdgpu(f"bb.0:\n  {CALL}\n  S_ENDPGM 0", f"bb.0:\n  {CALL}\n  SI_RETURN"))


def test_each_variable_has_its_own_bounds(run):
    text = amdgpu(f"""{START}
  %table:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @table + 4, 0, implicit-def $scc
  %word:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %table, OFFSET, 0
  %result:vgpr_32 = COPY %word
{END}""")
    assert run(text.replace("OFFSET,", "0,")).tolist() == [6] * 64
    with pytest.raises(Error, match="offset 8 is outside @table"):
        run(text.replace("OFFSET,", "4,"))


def test_hazards_are_followed_through_implicit_operands(run):
    kernel = """bb.0:
  $vcc = S_MOV_B64 0
  $vgpr1 = V_CNDMASK_B32_e64 0, 0, 0, 1, $vcc, implicit $exec
  V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec
  S_WAITCNT_DEPCTR 65437
  $vcc = S_MOV_B64 -1
  $vgpr1 = V_CNDMASK_B32_e32 0, $vgpr0, implicit $vcc, implicit $exec
  $vcc = S_MOV_B64 1
  S_WAITCNT_DEPCTR 65438
  $sgpr6_sgpr7 = S_NOT_B64 $vcc, implicit-def $scc
  S_ENDPGM 0"""
    spaced = {"target": "gfx1100", "features": "+wavefrontsize64", "form": Form.SPACED}
    run(amdgpu(kernel, is_finished=True), **spaced)
    for wait, field in (("65437", "va_vcc"), ("65438", "sa_sdst")):
        unsafe = kernel.replace(f"S_WAITCNT_DEPCTR {wait}", "$vgpr1 = V_MOV_B32_e32 $vcc_lo, implicit $exec")
        with pytest.raises(Error, match=f"hazard 'mask write': no wait on {field}"):
            run(amdgpu(unsafe, is_finished=True), **spaced)


def test_waits_are_enforced_once_they_are_placed(run):
    kernel = """bb.0:
  WAIT
  $sgpr6_sgpr7 = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 0, 0
  $vgpr1 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
  GLOBAL_STORE_DWORD_SADDR $vgpr1, $vgpr0, $sgpr6_sgpr7, 0, 0, implicit $exec
  S_ENDPGM 0"""
    for wait in ("", "S_WAITCNT_soft 0"):
        assert run(amdgpu(kernel.replace("WAIT", wait), is_finished=True)).tolist() == LANES.tolist()
    with pytest.raises(Error, match=r"s6 is read before a wait on lgkmcnt has covered its load, @k, bb.0: .*S_LOAD"):
        run(amdgpu(kernel.replace("WAIT", "S_WAITCNT 0"), is_finished=True))


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [
        ("%scalar:sreg_32 = COPY %id", "does not model a scalar register whose lanes differ"),
        ("%whole:vgpr_32 = STRICT_WWM %id, implicit $exec", "does not model strict_wwm"),
        ('INLINEASM &"s_branch away", 1', "does not model this inline assembly"),
        ("%copy:vgpr_32 = COPY %id", "control runs off the end of a block"),
    ],
)
def test_nothing_is_skipped(run, instruction, cause):
    with pytest.raises(Error, match=cause):
        run(amdgpu(f"{START}  {instruction}"))


PTX_SWAP = """\
--- |
  define ptx_kernel void @k(ptr %out) { ret void }
...
---
name: k
body: |
  bb.0:
    %out:b64 = LD_i64 0, 0, 101, 3, 64, -1, &k_param_0, 0
    %id:b32 = INT_PTX_SREG_TID_x
    %zero:b32 = MOV_B32_i 0
    %one:b32 = MOV_B32_i 1
  bb.1:
    %turn:b32 = PHI %zero, %bb.0, %next, %bb.1
    %a:b32 = PHI %zero, %bb.0, %b, %bb.1
    %b:b32 = PHI %one, %bb.0, %a, %bb.1
    %next:b32 = ADD32ri %turn, 1
    %again:b1 = SETP_i32rr %turn, %id, 1
    CBranch %again, %bb.1
    GOTO %bb.2
  bb.2:
    %result:b32 = ProxyRegB32 %a
    %offset:b64 = MUL_WIDEu32_ri %id, STRIDE
    %at:b64 = ADD64rr %out, %offset
    ST_i32 %result, 0, 0, 0, 32, %at, 0
    Return
...
"""


def test_ptx_phis_swap_at_once_and_keep_their_values_after_the_loop(run):
    assert run(PTX_SWAP.replace("STRIDE", "4"), "sm_90").tolist() == (LANES % 2).tolist()


def test_a_ptx_fault_names_the_machine_instruction(run):
    with pytest.raises(Error, match=r"k.mir:24:5: .* wave 1, lane 0: .* outside buffer out.*\n *@k, bb.2: ST_i32"):
        run(PTX_SWAP.replace("STRIDE", "8"), "sm_90")
