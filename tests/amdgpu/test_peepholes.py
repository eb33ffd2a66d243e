"""The passes that merge or shrink single instructions."""

import random

import harness
import numpy as np
import pytest
from mir_text import listing, read, run_verified

from lanemask.amdgpu.passes.fuse import FUSE_OPERATIONS
from lanemask.amdgpu.passes.select_parts import SELECT_PARTS
from lanemask.amdgpu.passes.shrink import SHRINK

INPUTS = [f"%{number}:vgpr_32 = IMPLICIT_DEF" for number in range(3)]
INPUTS += [f"%{number}:sreg_32 = IMPLICIT_DEF" for number in range(3, 6)]


def spelled(line):
    """With its class and its implicit operands."""
    result, equals, operation = line.rpartition(" = ")
    is_vector = operation.startswith("V_")
    kind = "" if not result.startswith("%") else ":vgpr_32" if is_vector else ":sreg_32"
    if "implicit" not in operation:
        mode = ", implicit $mode" if "_F32" in operation or "_F16" in operation else ""
        operation += (
            f"{mode}, implicit $exec"
            if is_vector
            else ", implicit $scc"
            if "CSELECT" in line
            else ", implicit-def $scc"
        )
    return result + kind + equals + operation


def after(step, lines):
    body = "\n".join([*INPUTS, *map(spelled, lines), "S_ENDPGM 0, implicit %last"])
    return listing(run_verified(step, read(body)))[len(INPUTS) : -1]


@pytest.mark.parametrize(
    ("lines", "fused"),
    [
        (["%6 = V_LSHLREV_B32_e64 2, %0", "%last = V_ADD_U32_e64 %1, %6, 0"], "V_LSHL_ADD_U32_e64 %0, 2, %1"),
        (["%6 = V_MAX_I32_e64 %0, -4", "%last = V_MIN_I32_e64 %6, 7"], "V_MED3_I32_e64 %0, -4, 7"),
        (["%6 = V_XOR_B32_e64 %0, -1", "%last = V_AND_B32_e64 %1, %6"], "V_BFI_B32_e64 %0, 0, %1"),
        (
            ["%6 = V_XOR_B32_e64 %1, %2", "%7 = V_AND_B32_e64 %0, %6", "%last = V_XOR_B32_e64 %7, %2"],
            "V_BFI_B32_e64 %0, %1, %2",
        ),
        (["%6 = V_XOR_B32_e64 %0, -1", "%last = V_OR_B32_e64 %1, %6"], "V_BFI_B32_e64 %0, %1, -1"),
        (["%last = V_MUL_LO_U32_e64 %0, 9"], "V_LSHL_ADD_U32_e64 %0, 3, %0"),
        (["%6 = S_XOR_B32 %3, -1", "%last = S_AND_B32 %6, %4"], "S_ANDN2_B32 %4, %3"),
        (["%6 = S_OR_B32 %3, %4", "%last = S_XOR_B32 %6, -1"], "S_NOR_B32 %3, %4"),
        (["%6 = S_LSHL_B32 %3, 2", "%last = S_ADD_I32 %4, %6"], "S_LSHL2_ADD_U32 %3, %4"),
    ],
)
def test_operations_fuse(lines, fused):
    assert after(FUSE_OPERATIONS, lines) == [f"%last = {fused}"]


def test_a_test_of_one_bit_needs_no_mask():
    lines = ["%6 = S_AND_B32 %3, 8", "S_CMP_EQ_U32 %6, 0", "%last = S_CSELECT_B32 1, 2"]
    assert after(FUSE_OPERATIONS, lines)[0] == "S_BITCMP0_B32 %3, 3"


@pytest.mark.parametrize(
    "lines",
    [
        ["%6 = V_LSHLREV_B32_e64 2, %0", "%last = V_ADD_U32_e64 %6, %6, 0"],
        ["%6 = V_LSHLREV_B32_e64 2, %0", "%last = V_ADD_U32_e64 %6, %1, 1"],
        ["%6 = V_ADD_U32_e64 %0, %1, 0", "%last = V_LSHLREV_B32_e64 %6, %2"],
        ["%6 = V_ADD_U32_e64 %3, %4, 0", "%last = V_ADD_U32_e64 %6, %5, 0"],
        ["%6 = V_ADD_U32_e64 %0, 1000, 0", "%last = V_ADD_U32_e64 %6, 2000, 0"],
        ["%6 = V_MAX_U32_e64 %0, -4", "%last = V_MIN_U32_e64 %6, 7"],
        ["%6 = S_LSHL_B32 %3, 2", "%7 = S_ADD_I32 %4, %6", "%last = S_CSELECT_B32 %7, 2"],
        ["%6 = S_AND_B32 %3, 12", "S_CMP_EQ_U32 %6, 0", "%last = S_CSELECT_B32 1, 2"],
    ],
    ids=["shared", "clamp", "amount", "bus", "literals", "crossed bounds", "overflow read", "two bits"],
)
def test_operations_stay_apart(lines):
    assert after(FUSE_OPERATIONS, lines) == lines


@pytest.mark.parametrize(
    ("lines", "merged"),
    [
        (
            ["%6 = V_BFE_U32_e64 %0, 8, 8", "%last = V_ADD_U32_e64 %1, %6, 0"],
            "V_ADD_U32_sdwa 0, %1, 0, %0, 0, 6, 0, 6, 1",
        ),
        (
            ["%6 = V_ASHRREV_I32_e64 16, %0", "%last = V_OR_B32_e64 %6, %1"],
            "V_OR_B32_sdwa 16, %0, 0, %1, 0, 6, 0, 5, 6",
        ),
        (
            [
                "%6 = V_LSHRREV_B32_e64 16, %0",
                "%7 = V_CVT_F32_F16_e64 0, %6, 0, 0",
                "%last = V_FMA_F32_e64 1, %7, 0, %1, 0, %2, 0, 0",
            ],
            "V_FMA_MIX_F32 13, %0, 0, %1, 0, %2, 0, 0, 0",
        ),
        (
            [f"%6 = V_PERM_B32_e64 %0, %0, {0x07060302}", "%last = V_PK_MUL_F16 8, %6, 8, %1, 0, 0, 0, 0, 0"],
            "V_PK_MUL_F16 12, %0, 8, %1, 0, 0, 0, 0, 0",
        ),
        (
            ["%6 = V_LSHRREV_B32_e64 8, %0", f"%last = V_PERM_B32_e64 %6, %1, {0x07020400}"],
            f"V_PERM_B32_e64 %0, %1, {0x0C020500}",
        ),
    ],
)
def test_a_user_picks_its_own_part(lines, merged):
    assert after(SELECT_PARTS, lines) == [f"%last = {merged}"]


@pytest.mark.parametrize(
    "lines",
    [
        ["%6 = V_BFE_U32_e64 %0, 8, 16", "%last = V_OR_B32_e64 %1, %6"],
        ["%6 = V_BFE_U32_e64 %0, 4, 8", "%last = V_OR_B32_e64 %1, %6"],
        ["%6 = V_LSHRREV_B32_e64 8, %0", "%last = V_OR_B32_e64 %1, %6"],
        ["%6 = V_LSHRREV_B32_e64 16, %0", "%last = V_OR_B32_e64 1000, %6"],
        ["%6 = V_LSHRREV_B32_e64 16, %0", "%last = V_ADD_F32_e64 0, %6, 0, %1, 0, 0"],
        ["%6 = V_LSHRREV_B32_e64 16, %0", "%7 = V_OR_B32_e64 %1, %6", "%last = V_MUL_LO_U32_e64 %7, %6"],
        ["%6 = V_CVT_F32_F16_e64 0, %0, 1, 0", "%last = V_FMA_F32_e64 0, %6, 0, %1, 0, %2, 0, 0"],
    ],
    ids=["middle", "unaligned", "three bytes", "literal", "float", "one user cannot", "clamp"],
)
def test_an_extraction_stays(lines):
    assert after(SELECT_PARTS, lines) == lines


@pytest.mark.parametrize(
    ("line", "shrunk"),
    [
        ("$vgpr0 = V_SUB_U32_e64 $vgpr1, $sgpr0, 0", "$vgpr0 = V_SUBREV_U32_e32 $sgpr0, $vgpr1"),
        ("$vcc_lo = V_CMP_LT_I32_e64 $vgpr1, 5", "V_CMP_GT_I32_e32 5, $vgpr1"),
        ("$vgpr0 = V_FMA_F32_e64 0, 1, 0, $vgpr1, 0, $vgpr0, 0, 0", "$vgpr0 = V_FMAC_F32_e32 1, $vgpr1, $vgpr0"),
        ("$vgpr1 = V_FMA_F32_e64 0, 1, 0, $vgpr1, 0, $vgpr0, 0, 0", None),
        ("$sgpr1 = V_CMP_LT_I32_e64 5, $vgpr1", None),
        ("$vgpr0 = V_ADD_F32_e64 1, $vgpr0, 0, $vgpr1, 0, 0", None),
        ("$vgpr0 = V_ADD_U32_e64 $sgpr0, 5, 0", None),
    ],
)
def test_only_what_the_short_encoding_can_say_shrinks(line, shrunk):
    module = read(f"liveins: $vgpr0, $vgpr1, $sgpr0\n{spelled(line)}\nS_ENDPGM 0")
    assert listing(run_verified(SHRINK, module))[0] == (shrunk or line)


def signed(words):
    return words.view(np.int32)


OPERATIONS = {
    "and i32 {}, {}": np.bitwise_and,
    "or i32 {}, {}": np.bitwise_or,
    "xor i32 {}, {}": np.bitwise_xor,
    "add i32 {}, {}": np.add,
    "sub i32 {}, {}": np.subtract,
    "xor i32 {}, -1": lambda a, _: ~a,
    "mul i32 {}, 17": lambda a, _: a * 17,
    "and i32 {}, 255": lambda a, _: a & 255,
    "and i32 {}, 65535": lambda a, _: a & 65535,
    "call i32 @llvm.smax.i32(i32 {}, i32 -99)": lambda a, _: np.maximum(signed(a), -99),
    "call i32 @llvm.smin.i32(i32 {}, i32 60)": lambda a, _: np.minimum(signed(a), 60),
    "call i32 @llvm.bswap.i32(i32 {})": lambda a, _: a.byteswap(),
}
for amount in (2, 8, 16, 24):
    OPERATIONS[f"shl i32 {{}}, {amount}"] = lambda a, _, amount=amount: a << amount
    OPERATIONS[f"lshr i32 {{}}, {amount}"] = lambda a, _, amount=amount: a >> amount
    OPERATIONS[f"ashr i32 {{}}, {amount}"] = lambda a, _, amount=amount: signed(a) >> amount


@pytest.mark.parametrize("seed", range(5))
def test_random_bit_expressions_keep_their_values(seed):
    choose = random.Random(seed)
    words = np.random.default_rng(seed).integers(0, 1 << 32, (42, 32), np.uint32)
    scalars = words[:2, 0].copy()
    values = {
        "%a": words[0].copy(),
        "%b": words[1].copy(),
        "%s": np.full(32, scalars[0]),
        "%t": np.full(32, scalars[1]),
    }
    lines = []

    def expression(depth, leaves):
        if not depth:
            return choose.choice(leaves)
        template = choose.choice(list(OPERATIONS)[: choose.choice([6, len(OPERATIONS)])])
        left, right = expression(depth - 1, leaves), expression(choose.randrange(depth) * (template[-1] == "}"), leaves)
        name = f"%v{len(values)}"
        values[name] = OPERATIONS[template](values[left], values[right]).view(np.uint32)
        lines.append(f"{name} = {template.format(left, right)}")
        return name

    expected = words.copy()
    for row in range(2, len(words)):
        name = expression(3, choose.choice([["%a", "%b"], ["%a", "%b", "%s"], ["%s", "%t"]]))
        lines += [f"%p{row} = getelementptr i32, ptr addrspace(1) %p0, i32 {32 * row}"]
        lines += [f"store i32 {name}, ptr addrspace(1) %p{row}"]
        expected[row] = values[name]
    body = "\n".join(lines)
    text = f"""
        define KERNEL void @k(ptr addrspace(1) %words, i32 %s, i32 %t) {{
          %lane = call i32 @LANE()
          %p0 = getelementptr i32, ptr addrspace(1) %words, i32 %lane
          %p1 = getelementptr i32, ptr addrspace(1) %p0, i32 32
          %a = load i32, ptr addrspace(1) %p0
          %b = load i32, ptr addrspace(1) %p1
          {body}
          ret void
        }}"""
    harness.run_kernel(text, [words, *map(int, signed(scalars))], block=32)
    np.testing.assert_array_equal(words, expected)


@pytest.mark.parametrize("target", ["gfx1030", "gfx942"])
@pytest.mark.parametrize(("low", "high"), [(1, 1), (0, 3)])
def test_a_dot_product_takes_a_pair_of_constants(target, low, high):
    """gfx942 has no `op_sel` there, which would let an inline constant serve."""
    text = f"""
define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %lane = call i32 @LANE()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %pair = load <2 x i16>, ptr addrspace(1) %at
  %r = call i32 @llvm.amdgcn.sdot2(<2 x i16> %pair, <2 x i16> <i16 {low}, i16 {high}>, i32 0, i1 false)
  store i32 %r, ptr addrspace(1) %at
  ret void
}}"""
    pairs = np.arange(-64, 64, dtype=np.int16).reshape(64, 2)
    words = pairs.view(np.int32).ravel().copy()
    harness.run_kernel(text, [words], target)
    np.testing.assert_array_equal(words, pairs @ [low, high])
