import json
import tempfile
from pathlib import Path

import judges
import pytest
from harness import CORPUS, for_target
from planted import TRIPLES

from lanemask.cli import llc
from lanemask.cli.main import main
from lanemask.ir.passes.lower_switch import LOWER_SWITCH

SAXPY = Path(__file__).parents[2] / "examples" / "saxpy.ll"
LAUNCH = SAXPY.with_suffix(".json")


@pytest.fixture
def check(capsys):
    def run(*arguments):
        status = main(["check", *map(str, arguments)])
        output = capsys.readouterr()
        return status, (output.out + output.err).splitlines()

    return run


def test_the_example_passes_and_writes_its_page(check, tmp_path):
    status, lines = check(SAXPY, "--launch", LAUNCH, "--html", tmp_path / "report.html")
    assert status == 0
    assert lines[-1].startswith("ok: no bad pass for gfx1030")
    assert lines[-1] in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("case", ["struct_args", "reduce_lds"])
def test_without_a_launch_one_is_invented_for_the_modules_target(check, case):
    status, lines = check(CORPUS / case / "sm_90.ll")
    assert status == 0
    assert lines[0].startswith(f"invented a launch for @{case}")
    assert "sm_90" in lines[-1]


@pytest.mark.parametrize("launch", [[], ["--launch", LAUNCH]])
def test_the_step_limit_holds_for_any_launch(check, launch):
    status, lines = check(SAXPY, "--max-steps", 3, *launch)
    assert status == 1
    assert "past the step limit of 3 instructions" in "".join(lines)


def test_a_hosts_module_is_named_as_such(check, tmp_path):
    path = tmp_path / "k.ll"
    path.write_text('target triple = "x86_64-pc-linux-gnu"\ndefine void @f() "target-cpu"="x86-64" { ret void }')
    assert check(path)[1][0].startswith(f"{path}:1:17: error: this module is for x86_64-pc-linux-gnu, which is neither")


def test_a_module_that_names_no_target_needs_one(check, tmp_path):
    path = tmp_path / "k.ll"
    path.write_text(for_target(TRIPLES, "gfx1030"))
    assert check(path) == (1, [f"{path}: error: the module names no target: give --target"])
    assert check(path, "--target", "gfx1030")[0] == 0


def test_a_launch_that_does_not_fit_is_an_error_in_the_launch_file(check, tmp_path):
    launch = tmp_path / "k.json"
    launch.write_text(json.dumps({"kernel": "saxpy", "grid": [1], "block": [1], "args": []}))
    status, [line, *_] = check(SAXPY, "--launch", launch)
    assert status == 1
    assert line.startswith(f"{launch}:1:")
    assert "saxpy takes 4 arguments" in line


def test_one_pass_or_the_rest_of_the_pipeline_is_checked_on_mir(check, tmp_path):
    path = tmp_path / "k.mir"
    assert llc.main([str(SAXPY), "-mcpu=gfx1030", "-stop-before=si-lower-control-flow", "-o", str(path)]) == 0
    status, lines = check(path, "--pass", "si-lower-control-flow")
    assert status == 0
    assert [line.split() for line in lines[1:-1]] == [["input", "ok"], ["si-lower-control-flow", "ok"]]
    status, lines = check(path, "--launch", LAUNCH)
    assert (status, lines[1].split()[0], lines[-2].split()) == (0, "si-lower-control-flow", ["emission", "ok"])


def test_an_unknown_pass_is_a_wrong_command_line(check):
    with pytest.raises(SystemExit, match="2"):
        check(SAXPY, "--pass", "si-fold-operand")


def test_a_missing_llc_is_an_error(check, tmp_path):
    status, [line] = check(SAXPY, "--llc", tmp_path / "llc")
    assert (status, line) == (1, f"{tmp_path / 'llc'}: error: cannot run it: No such file or directory")


def test_llvms_wrong_pass_is_named(check):
    case = CORPUS / "irreducible"
    status, lines = check(case / "gfx1030.ll", "--launch", case / "gfx1030.json", "--llc", judges.llvm("llc"))
    assert (status, lines[-1]) == (1, "FAILED: LLVM's first bad pass is fix-irreducible")


def test_bisection_finds_a_machine_pass_and_admits_what_it_could_not_run(check, tmp_path):
    """This llc cannot stop after machine-cse, and changes a constant from machine-sink on."""
    path, wrapper = tmp_path / "k.ll", tmp_path / "llc"
    path.write_text(for_target(TRIPLES, "sm_90"))
    wrapper.write_text(f"""#!/bin/sh
case "$*" in
  *-stop-after=machine-cse*) exit 1 ;;
  *-stop-after=*isel*|*-stop-after=early-*|*=opt-phis*|*=stack-coloring*|*=localstackalloc*|*=dead-mi-*) ;;
  *) edit='/^--- |/,/^[.][.][.]/!s/77777/77776/' ;;
esac
{judges.llvm("llc")} "$@" | sed "$edit"
""")
    wrapper.chmod(0o755)
    status, lines = check(path, "--target", "sm_90", "--llc", wrapper)
    assert status == 1
    assert ["machine-cse", "not", "checked"] in [line.split() for line in lines]
    assert lines[-1] == "FAILED: LLVM's first bad pass is one of the 2 from machine-cse to machine-sink"


@pytest.mark.parametrize(
    ("command", "victim", "place", "verdict"),
    [
        ("check", (LOWER_SWITCH, "run"), "the pass lower-switch", "FAILED: the first bad pass is lower-switch"),
        ("check", ("lanemask.runtime.ir.loader.IrExecutable.run",), "the emulator", ""),
        ("check", ("lanemask.runtime.amdgpu.loader.CodeObject.run",), "after emission, the emulator", "FAILED"),
        ("run", ("lanemask.runtime.amdgpu.loader.CodeObject.run",), "the emulator", ""),
    ],
)
def test_a_crash_is_called_ours_and_saved(capsys, monkeypatch, tmp_path, command, victim, place, verdict):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(*victim, lambda *_: 1 // 0)
    assert main([command, str(SAXPY), "--launch", str(LAUNCH)]) == 1
    output, [saved] = capsys.readouterr(), tmp_path.iterdir()
    assert f"error: {place} crashed with ZeroDivisionError" in output.err
    assert "lanemask's own fault" in output.err
    assert str(saved) in output.err
    assert output.out.strip().rpartition("\n")[2].startswith(verdict)
    assert {path.name for path in saved.rglob("*.*")} == {"crash.sh", "saxpy.ll", "saxpy.json", "saxpy.npz"}
