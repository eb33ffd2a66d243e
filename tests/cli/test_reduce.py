import re
import shlex
from pathlib import Path

import judges
import numpy as np
import pytest
from faults import FAULTS, SOURCE, Planted
from harness import CORPUS
from planted import TRIPLES, kernel, launch_with, subject_of

from lanemask.cli import llc
from lanemask.cli.main import main
from lanemask.ir.passes.lower_switch import LOWER_SWITCH
from lanemask.runtime.programs import load_ir
from lanemask.validate.reduce.sharing import SharingMemory

LIT = Path(__file__).parents[1] / "lit"


def run_line(path):
    line = re.match(r"; RUN: lanemask (.*)", path.read_text())[1]
    return shlex.split(line.replace("%s", shlex.quote(str(path))).replace("%S", shlex.quote(str(path.parent))))


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_can_still_be_planted(name):
    assert (SOURCE / FAULTS[name].file).read_text().count(FAULTS[name].old) == 1


@pytest.mark.parametrize(
    ("name", "test", "flags"),
    [
        ("proxy-chain", "proxy-chain.mir", "-mtriple=nvptx64"),
        ("stale-operand-index", "fold-select-of-equals.mir", "-mcpu=gfx1030"),
    ],
)
def test_a_fault_that_selection_never_exposes_fails_its_own_test(tmp_path, name, test, flags):
    fault = FAULTS[name]
    arguments = [
        flags,
        f"-run-pass={fault.culprit}",
        "-verify-machineinstrs",
        str(LIT / test),
        "-o",
        str(tmp_path / "o"),
    ]
    assert llc.main(arguments) == 0
    assert Planted(fault, tmp_path).start(*arguments, command="llc").wait() == 1


@pytest.mark.thorough
def test_a_planted_fault_is_found_named_and_reduced_to_a_test_that_only_it_fails(tmp_path):
    planted = Planted(FAULTS["dead-round-the-loop"], tmp_path)
    finding = planted.first_finding()
    lines, status = planted.run("check", *finding)
    assert (status, lines[-1]) == (1, "FAILED: the first bad pass is greedy")
    assert planted.reduced_size(finding) < 40
    assert planted.run(*run_line(tmp_path / "small.ll"))[0][-1] == lines[-1]
    assert main(run_line(tmp_path / "small.ll")) == 0


@pytest.mark.thorough
def test_llvms_fault_is_reduced_and_the_same_pass_still_fails(tmp_path, capsys):
    case, output = CORPUS / "widened-sdiv" / "gfx1030.ll", tmp_path / "a test.ll"
    arguments = [case, "--launch", case.with_suffix(".json"), "--llc", judges.llvm("llc"), "-o", output]
    assert main(["reduce", *map(str, arguments)]) == 0
    assert "sdiv i64" in output.read_text()
    assert output.read_text().count("\n  ") < case.read_text().count("\n  ")
    assert main(run_line(output)) == 1
    assert capsys.readouterr().out.endswith("FAILED: LLVM's first bad pass is amdgpu-codegenprepare\n")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [(TRIPLES, "every pass is right"), (kernel("store i32 poison, ptr addrspace(1) %at"), "no pass is to blame")],
)
def test_without_a_bad_pass_nothing_is_written(tmp_path, capsys, text, complaint):
    (tmp_path / "k.ll").write_text(subject_of(text).text)
    assert main(["reduce", str(tmp_path / "k.ll"), "--target", "gfx1030", "-o", str(tmp_path / "small.ll")]) == 1
    assert complaint in capsys.readouterr().err
    assert not (tmp_path / "small.ll").exists()


def test_the_step_limit_is_obeyed_and_handed_on_to_the_test(tmp_path, capsys, monkeypatch):
    words = ["reduce", str(tmp_path / "k.ll"), "--target", "sm_90", "-o", str(tmp_path / "small.ll")]
    (tmp_path / "k.ll").write_text(subject_of(TRIPLES, "sm_90").text)
    assert main([*words, "--max-steps", "2"]) == 1
    assert "past the step limit of 2 instructions" in capsys.readouterr().err
    monkeypatch.setattr(LOWER_SWITCH, "run", lambda *_: [][0])
    assert main([*words, "--max-steps", "2000000"]) == 0
    assert run_line(tmp_path / "small.ll")[-2:] == ["--max-steps", "2000000"]


@pytest.mark.parametrize(
    ("body", "is_shared"),
    [
        ("%y = load i32, ptr addrspace(1) %in\n store i32 %y, ptr addrspace(1) %at", False),
        ("store i32 %x, ptr addrspace(1) %out", True),
        ("%y = load i32, ptr addrspace(1) %out\n store i32 %y, ptr addrspace(1) %at", True),
    ],
)
def test_a_store_that_another_work_item_could_see_is_noticed(body, is_shared):
    program = load_ir(subject_of(kernel(body)).read().source)
    launch_with(np.arange(8, dtype=np.int32)).run(program, memory := SharingMemory())
    assert memory.is_shared == is_shared
