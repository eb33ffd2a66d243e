"""On every AMD target, llc's verifier accepts the final code, and its wait and hazard passes add nothing."""

import re

import harness
import pytest
import wait_judge

from lanemask.driver import Compilation
from lanemask.ir.target import Options

TARGETS = ("gfx1030", "gfx1100", "gfx1201", "gfx942")
CASES = ["bfs_step", "flat_pointers", "function_pointers", "sgemm_tiled", "half_ops", "reduce_shuffle", "spmv_csr"]
WAVE64 = "+wavefrontsize64"


def final_code(text, cpu, features):
    text = re.sub(r'"target-(cpu|features)"="[^"]*"', "", text)
    return Compilation("<test>", cpu, features, Options()).lower(text)


@pytest.mark.parametrize(
    ("cpu", "features", "cases"),
    [
        *[(cpu, "", CASES) for cpu in TARGETS],
        *[pytest.param(cpu, "", sorted({*harness.CASES} - {*CASES}), marks=pytest.mark.thorough) for cpu in TARGETS],
        *[(cpu, f"{WAVE64},+cumode", CASES[:3]) for cpu in ("gfx1102", "gfx1151", "gfx1200")],
    ],
)
def test_llc_verifies_the_final_code_and_adds_nothing(cpu, features, cases):
    for case in cases:
        module = final_code((harness.CORPUS / case / "gfx1030.ll").read_text(), cpu, features)
        assert wait_judge.llc_additions(module, features) == [], case


@pytest.mark.parametrize(
    ("cpu", "missing"),
    [("gfx942", "S_NOP"), ("gfx942", "S_WAITCNT"), ("gfx1201", "S_WAITCNT_DEPCTR"), ("gfx1201", "S_WAIT_LOADCNT")],
)
def test_the_judge_sees_what_is_missing(cpu, missing):
    module = final_code((harness.CORPUS / "spmv_csr" / "gfx1030.ll").read_text(), cpu, "")
    for instruction in module.functions[0].instructions():
        if instruction.opcode.name == missing:
            instruction.erase()
    assert wait_judge.llc_additions(module) != []
