"""Hazards and `s_delay_alu`. llc says what each sequence needs; the compiler must agree, and the emulator insist."""

import random
import re
from types import SimpleNamespace

import amdgpu_kernels as kernels
import judges
import pytest
import wait_judge

from lanemask.amdgpu.isa.expressions import Scope
from lanemask.amdgpu.isa.objects.model import VERSIONS, CodeObject
from lanemask.amdgpu.isa.parser import parse_instruction
from lanemask.amdgpu.passes.delays import INSERT_DELAYS
from lanemask.amdgpu.passes.hazards.driver import FIX_HAZARDS
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.mir.manager import run_pass
from lanemask.mir.model import immediate
from lanemask.mir.text.body_printer import print_instruction
from lanemask.mir.text.parser import parse_mir
from lanemask.runtime.amdgpu.hazards.watch import HAZARDS, HazardWatch
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import WaveFault
from lanemask.runtime.faults import Fault

WAVE64 = "+wavefrontsize64"
GFX942, GFX1030, GFX1100, GFX1201 = (("gfx942", ""), ("gfx1030", ""), ("gfx1100", ""), ("gfx1201", ""))
GFX1100_64, GFX1151_64, GFX1201_64 = (("gfx1100", WAVE64), ("gfx1151", WAVE64), ("gfx1201", WAVE64))
SETS_S4, SETS_V0, USES_V0 = "v_readfirstlane_b32 s4, v9", "v_mov_b32 v0, v9", "v_not_b32 v8, v0"
SETS_EXEC, DPP = "v_cmpx_eq_u32 vcc, 0, v9", "v_mov_b32 v8, v0 row_mirror"
PRODUCTS = [
    "v_mfma_f32_4x4x4_16b_f16 v[0:3], v[40:41], v[42:43], v[0:3]",
    "v_mfma_f32_16x16x16_f16 v[0:3], v[40:41], v[42:43], v[4:7]",
    "v_mfma_f32_32x32x8_f16 v[0:15], v[40:41], v[42:43], v[0:15]",
    "v_mfma_f32_32x32x4_2b_f16 v[0:31], v[40:41], v[42:43], v[0:31]",
    "v_mfma_i32_16x16x32_i8 v[0:3], v[40:41], v[42:43], v[2:5]",
    "v_mfma_f32_4x4x1_16b_f32 v[0:3], v40, v42, v[0:3]",
    "v_mfma_f32_16x16x4_f32 v[0:3], v40, v42, v[0:3]",
    "v_mfma_f32_32x32x2_f32 v[0:15], v40, v42, v[0:15]",
    "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[40:41], v[42:43], v[0:1]",
    "v_mfma_f64_16x16x4_f64 v[0:7], v[40:41], v[42:43], v[0:7]",
    "v_smfmac_f32_16x16x32_f16 v[0:3], v[40:41], v[44:47], v9",
    "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[42:43], a[0:3]",
]
MASKED = "v_cndmask_b32 v8, 0, 1, s[4:5]"
WMMA = "v_wmma_f32_16x16x16_f16 v[0:7], v[16:23], v[24:31], v[0:7]"
WMMA_OF_IT = "v_wmma_f32_16x16x16_f16 v[32:39], v[0:7], v[24:31], v[32:39]"
NARROW_WMMA = "v_wmma_f32_16x16x16_f16 v[0:7], v[16:19], v[24:27], v[0:7]"
NARROW_WMMA_OF_IT = "v_wmma_f32_16x16x16_f16 v[32:39], v[0:3], v[24:27], v[32:39]"
CMPX, PERMLANE = "v_cmpx_eq_u32 0, v9", "v_permlanex16_b32 v8, v0, s4, s5"

SEQUENCES = {
    "transcendental to VALU": (GFX942, "v_rcp_f32 v0, v9", USES_V0),
    "partial write to VALU": (GFX942, "v_mov_b32_sdwa v0, v9 dst_sel:WORD_1 dst_unused:UNUSED_PAD", USES_V0),
    "VALU-written SGPR to VALU": (GFX942, SETS_S4, "v_mov_b32 v0, s4"),
    "VALU-written SGPR to memory": (GFX942, SETS_S4, "global_load_dword v0, v9, s[4:5]"),
    "VALU-written SGPR to lane select": (GFX942, SETS_S4, "v_readlane_b32 s6, v0, s4"),
    "VALU-written VCC to div_fmas": (GFX942, "v_cmp_eq_u32 vcc, 0, v0", "v_div_fmas_f32 v0, v1, v2, v3"),
    "VALU-written EXEC to DPP": (GFX942, SETS_EXEC, DPP),
    "VALU-written EXEC to MFMA": (GFX942, SETS_EXEC, PRODUCTS[0]),
    "VALU to DPP": (GFX942, SETS_V0, DPP),
    "VALU to lane read": (GFX942, SETS_V0, "v_readfirstlane_b32 s4, v0"),
    "VALU to MFMA": (GFX942, SETS_V0, PRODUCTS[0]),
    "wide store data": (GFX942, "global_store_dwordx4 v9, v[0:3], s[4:5]", SETS_V0),
    "setreg": (GFX942, "s_setreg_b32 hwreg(1, 0, 4), s4", "s_getreg_b32 s5, hwreg(1, 4, 4)"),
    "M0 write": (GFX942, "s_mov_b32 m0, 0", "s_movrels_b32 s4, s5"),
    "dot result": (GFX942, "v_dot4_i32_i8 v0, v1, v2, v0", USES_V0),
    "MFMA result": (GFX942, PRODUCTS[2], USES_V0),
    "MFMA result to factor": (GFX942, PRODUCTS[1], PRODUCTS[-1]),
    "MFMA result to accumulator": (GFX942, PRODUCTS[2], PRODUCTS[4]),
    "MFMA accumulator overwritten": (GFX942, PRODUCTS[1], "v_mov_b32 v4, 0"),
    "double MFMA to FMA": (GFX942, PRODUCTS[8], "v_fma_f64 v[8:9], v[8:9], v[8:9], v[8:9]"),
    "XNACK clause": (GFX942, "global_load_dword v0, v9, s[4:5]", "global_load_dword v9, v8, s[4:5]"),
    "stale VCCZ": (GFX942, "s_mov_b32 vcc_lo, 0", "s_cbranch_vccz 0"),
    "float atomic to denorm mode": (GFX1030, "global_atomic_fmin v9, v0, s[4:5]", "s_denorm_mode 15"),
    "transcendental use": (GFX1100, "v_rcp_f32 v0, v9", USES_V0),
    "partial forwarding": (GFX1100_64, SETS_V0, "s_mov_b64 exec, -1", "v_mov_b32 v1, 0", "v_or_b32 v2, v0, v1"),
    "mask write": (GFX1100_64, MASKED, "s_mov_b32 s4, 0", "s_not_b32 s6, s4"),
    "cmpx to permlane": (GFX1201, CMPX, PERMLANE),
    "WMMA result to factor": (GFX1100, WMMA, WMMA_OF_IT),
    "SGPR read": (GFX1201, "v_mov_b32 v0, s4", "s_mov_b32 s5, 0", "s_not_b32 s6, s5"),
}
EVERYWHERE = [
    *(f"v_{name} v{a}, v{b}" for name in ("mov_b32", "rcp_f32") for a, b in ((0, 1), (1, 2), (2, 0), (9, 8))),
    *("v_or_b32 v2, v0, v1", "v_fma_f32 v0, v1, v2, s4", "v_mul_lo_u32 v1, v0, v2", "v_pk_add_f16 v1, v0, v2", "v_nop"),
    *("s_not_b32 s4, s5", "s_not_b32 s5, s6", "s_mov_b32 s6, 1", "s_nop 1", "ds_write_b32 v0, v1", SETS_S4, DPP),
    *("global_load_dword v0, v9, s[4:5]", "global_store_dwordx4 v9, v[0:3], s[4:5]", "s_load_dword s6, s[4:5], 0"),
    *("v_readlane_b32 s6, v0, s4", "v_writelane_b32 v1, s6, 3", "v_div_fmas_f32 v0, v1, v2, v3"),
]
WIDE = [MASKED, "v_cmp_eq_u32 vcc, 0, v0", "v_cmp_eq_u32 s[4:5], 0, v1", "v_cndmask_b32 v1, v0, v2, vcc"]
WIDE += ["s_mov_b64 exec, -1", "s_mov_b64 exec, s[4:5]", "s_not_b64 vcc, vcc"]
NARROW = [re.sub(r"s\[4:5\]", "s4", re.sub(r"\b(vcc|exec)\b", r"\1_lo", line)).replace("b64", "b32") for line in WIDE]
TO_LDS = "global_load_lds_dword v0, s[4:5]"
POOLS = {
    GFX942: [
        *WIDE,
        *PRODUCTS,
        TO_LDS,
        *(line for target, *lines in SEQUENCES.values() if target == GFX942 for line in lines),
    ],
    GFX1100: [*NARROW, CMPX, PERMLANE, WMMA, WMMA_OF_IT],
    GFX1100_64: [*WIDE, CMPX, PERMLANE],
    GFX1151_64: [*WIDE, *WIDE],
    GFX1201: [*NARROW, CMPX, PERMLANE, NARROW_WMMA, NARROW_WMMA_OF_IT, "buffer_load_b32 v0, off, s[4:7], s6"],
    GFX1201_64: [*WIDE, CMPX, PERMLANE],
}
HAZARD_PASSES = "post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"


def document(bodies):
    """Each function is one block, followed by one that ends the program."""
    head = "machineFunctionInfo: {isEntryFunction: true}\nbody: |\n  bb.0:\n"
    kernels = "".join(f"  define amdgpu_kernel void @f{index}() {{ ret void }}\n" for index in range(len(bodies)))
    return f"--- |\n{kernels}...\n" + "".join(
        f"---\nname: f{index}\n{head}" + "".join(f"    {line}\n" for line in body) + "  bb.1:\n    S_ENDPGM 0\n...\n"
        for index, body in enumerate(bodies)
    )


def from_assembly(machine, sequences):
    target = Subtarget(HSA_TRIPLE, *machine)
    scope = Scope(CodeObject(target.chip, VERSIONS[-1]))
    module = parse_mir(document([[]] * len(sequences)), "f.mir", target)
    for function, lines in zip(module.functions, sequences, strict=True):
        for line in lines:
            instruction = function.blocks[0].insert(parse_instruction(line, target, scope))
            if line.startswith("s_cbranch"):
                instruction.set_operand(0, function.blocks[1].operand())
    return module


def bodies_of(module):
    return [[print_instruction(each) for each in function.blocks[0].instructions()] for function in module.functions]


def after_llc(module, passes, features=""):
    text = re.sub(r"(implicit(?:-def)? \$vcc)_lo", r"\1", document(bodies_of(module)))
    flags = f"-mtriple={HSA_TRIPLE}", f"-mcpu={module.target.processor}", f"-mattr={features}", f"-run-pass={passes}"
    return parse_mir(judges.run(judges.llvm("llc"), *flags, "-x=mir", "-o", "-", stdin=text), "llc.mir", module.target)


def complaints(function):
    """What the emulator's rules say about the function's first block."""
    code = SimpleNamespace(has_hazards=True, describe=str)
    machine, cohort = SimpleNamespace(target=function.target, code=code), SimpleNamespace(hazards=frozenset())
    watch = HazardWatch(machine)
    try:
        for address, instruction in enumerate(function.blocks[0].instructions()):
            site = Site(instruction, instruction.opcode, address, address + 1, machine)
            if (transitions := watch.transitions(site, watch.beginnings(site))) is not None:
                cohort.hazards = transitions[cohort.hazards]
    except WaveFault as fault:
        return fault.cause
    return ""


def plain(body):
    """Without implicit operands, and with a run of `s_nop` as single wait states."""
    lines = [re.sub(r",? implicit.*|killed ", "", line) for line in body]
    return [each for line in lines for each in (["S_NOP"] * (int(line[6:]) + 1) if "S_NOP" in line else [line])]


def test_every_rule_has_a_sequence():
    assert sorted(SEQUENCES) == sorted(rule.name for rule in HAZARDS)


@pytest.mark.parametrize("machine", sorted({machine for machine, *_ in SEQUENCES.values()}))
def test_each_rule_is_cured_as_llc_cures_it_and_is_refused_with_less(machine):
    names = [name for name, (where, *_) in SEQUENCES.items() if where == machine]
    module = from_assembly(machine, [SEQUENCES[name][1:] for name in names])
    theirs = after_llc(module, HAZARD_PASSES, machine[1])
    lengths = [len(body) for body in bodies_of(module)]
    run_pass(FIX_HAZARDS, module)
    for name, length, function, ours, required in zip(
        names, lengths, module.functions, bodies_of(module), bodies_of(theirs), strict=True
    ):
        if name != "stale VCCZ":  # llc does that with the waits
            assert plain(ours) == plain(required), name
        assert len(ours) == length + 1, name
        assert complaints(function) == "", name
        cure = function.blocks[0].last.previous
        if cure.opcode.name == "S_NOP" and cure.operands[0].value:
            cure.set_operand(0, immediate(cure.operands[0].value - 1))
        else:
            cure.erase()
        assert f"hazard '{name}'" in complaints(function)


@pytest.mark.parametrize(
    ("first", "second", "states"),
    [
        ("buffer_store_dwordx4 v[0:3], v9, s[4:7], s8 offen", SETS_V0, 1),
        ("buffer_store_dwordx4 v[0:3], v9, s[4:7], 0 offen", SETS_V0, 2),
        (PRODUCTS[1], "v_mfma_f32_16x16x16_bf16 v[0:3], v[40:41], v[42:43], v[0:3]", 5),
        (PRODUCTS[1], "v_mfma_f32_16x16x16_f16 v[0:3], v[40:41], v[42:43], v[0:3]", 0),
    ],
)
def test_gfx942_waits_where_later_llvm_does(first, second, states):
    module = from_assembly(GFX942, [[first, second]])
    run_pass(FIX_HAZARDS, module)
    assert plain(bodies_of(module)[0]).count("S_NOP") == states


def test_the_emulator_takes_two_halves_of_one_operand_as_llc_does():
    module = from_assembly(GFX1100_64, [[*SEQUENCES["partial forwarding"][1:4], "v_cmp_lt_i64 vcc, 0, v[0:1]"]])
    [theirs] = after_llc(module, HAZARD_PASSES, GFX1100_64[1]).functions
    assert len(theirs.blocks[0].instructions()) == 4
    assert complaints(theirs) == ""


def random_sequences(machine, count=60):
    choices, pool = random.Random(0), [line for line in EVERYWHERE + POOLS[machine] if "branch" not in line]
    return [choices.choices(choices.sample(pool, 7), k=10) for _ in range(count)]


@pytest.mark.parametrize("machine", POOLS)
def test_on_random_code_llc_adds_nothing_and_the_emulator_accepts_both(machine):
    module = from_assembly(machine, random_sequences(machine))
    theirs = after_llc(module, HAZARD_PASSES, machine[1])
    assert sum(bool(complaints(function)) for function in module.functions) > 1
    run_pass(FIX_HAZARDS, module)
    for function, body in zip(module.functions + theirs.functions, bodies_of(module) + bodies_of(theirs), strict=True):
        assert complaints(function) == "", "\n".join(body)
    again = after_llc(module, HAZARD_PASSES, machine[1])
    for ours, checked in zip(bodies_of(module), bodies_of(again), strict=True):
        assert wait_judge.additions(ours, checked) == [], "\n".join(checked)
    costs = [sum(len(plain(body)) for body in bodies_of(each)) for each in (module, theirs)]
    assert costs[0] <= 1.03 * costs[1]


@pytest.mark.parametrize("machine", [GFX1100, GFX1201_64])
def test_delays_are_llcs(machine):
    module = from_assembly(machine, random_sequences(machine))
    theirs = after_llc(module, "amdgpu-insert-delay-alu", machine[1])
    run_pass(INSERT_DELAYS, module)
    for ours, required in zip(bodies_of(module), bodies_of(theirs), strict=True):
        assert plain(ours) == plain(required)


@pytest.mark.parametrize(("cpu", "cure"), [("gfx942", "s_nop 0"), ("gfx1100", "s_waitcnt_depctr 0xfff")])
def test_a_hazard_follows_the_waves_that_took_its_path(cpu, cure):
    fork = "v_readfirstlane_b32 s20, v0 | v_mov_b32 v3, 0 | s_cmp_eq_u32 s20, 0 | s_cbranch_scc1 1f | v_rcp_f32 v3, v10"
    program = kernels.assemble([f"{fork} | 1: {between} | v_not_b32 v20, v3" for between in (cure, "")], cpu=cpu)
    kernels.run(program, 0, block=128)
    kernels.run(program, 1, block=32)
    with pytest.raises(Fault, match=r"hazard 'transcendental.*v_rcp_f32"):
        kernels.run(program, 1, block=128)
