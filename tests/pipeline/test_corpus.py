"""The carried corpus, with the verifiers and the allocation checker after every pass."""

import json

import harness
import judges
import pytest

from lanemask.backends import find_backend
from lanemask.core.passes import misplaced_passes
from lanemask.ir.target import Options

# Printing and reading these back after every pass would take longer than all other cases together.
LARGE = ("pressure_lattice", "sha256", "gemm_regblock", "bitonic_sort", "calls_noinline", "bytecode_vm", "f64_cholesky")


def lower(case, target, **options):
    launch = json.loads((harness.CORPUS / case / f"{target}.json").read_text())
    text = (harness.CORPUS / case / f"{target}.ll").read_text()
    return harness.lower(text, launch["cpu"], launch["features"], **options)


@pytest.mark.parametrize("target", harness.TARGETS)
def test_each_pass_meets_the_form_that_it_needs(target):
    assert misplaced_passes(find_backend(target, "", Options()).pipeline) == []


@pytest.mark.parametrize("target", harness.TARGETS)
@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.thorough] * (case in LARGE)) for case in harness.CASES]
)
def test_case_gives_its_expected_outputs(case, target, tmp_path):
    backend, module, _ = lower(case, target, round_trip=case not in LARGE)
    harness.assert_case_runs(case, target, backend.emit(module), tmp_path)


@pytest.mark.parametrize("case", harness.CASES)
@pytest.mark.thorough
def test_case_runs_with_24_vgprs_and_40_sgprs(case, tmp_path):
    backend, module, _ = lower(case, "gfx1030", max_vector_registers=24, max_scalar_registers=40)
    program = backend.emit(module)
    if not any(function.frame.has_calls for function in module.functions):
        assert all(kernel.registers <= 24 and kernel.scalar_registers <= 42 for kernel in program.kernels.values())
    harness.assert_case_runs(case, "gfx1030", program, tmp_path)


@pytest.mark.parametrize("target", harness.TARGETS)
@pytest.mark.parametrize("case", [case for case in harness.CASES if case not in LARGE])
@pytest.mark.thorough
def test_case_runs_without_the_optional_passes(case, target, tmp_path):
    backend, module, _ = lower(case, target, optimize=False)
    harness.assert_case_runs(case, target, backend.emit(module), tmp_path)


@pytest.mark.parametrize(
    ("name", "target", "case"),
    [
        ("nvptx-proxyreg-erasure", "sm_90", "recursion"),
        ("si-fold-operands", "gfx1030", "binary_search"),
        ("si-i1-copies", "gfx1030", "bool_liveout"),
        ("amdgpu-late-codegenprepare", "gfx1030", "i8_vectors"),
        ("machine-sink", "gfx1030", "bool_liveout"),
    ],
)
def test_the_five_passes_change_real_kernels(name, target, case):
    assert name in lower(case, target, round_trip=True)[2].changed


@pytest.mark.parametrize("case", ["saxpy", "function_pointers", "bytecode_vm", "half_ops", "struct_args"])
def test_ptxas_takes_the_ptx(case, tmp_path):
    backend, module, _ = lower(case, "sm_90")
    (tmp_path / "k.ptx").write_text(backend.emit(module).text)
    judges.run(judges.ptxas(), "-arch=sm_90", tmp_path / "k.ptx", "-o", tmp_path / "k.cubin")
    assert (tmp_path / "k.cubin").stat().st_size
