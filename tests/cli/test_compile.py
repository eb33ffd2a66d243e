"""`lanemask compile` and `lanemask.compile`, as their users meet them."""

import re
from pathlib import Path

import harness
import judges
import numpy as np
import pytest

import lanemask
from lanemask.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
SAXPY = (EXAMPLES / "saxpy.ll").read_text()


def compile_file(folder, text, target="gfx1030", output="k.hsaco"):
    (folder / "k.ll").write_bytes(text if isinstance(text, bytes) else text.encode())
    return main(["compile", str(folder / "k.ll"), "--target", target, "-o", str(folder / output)])


@pytest.mark.parametrize("target", harness.TARGETS)
def test_compile_and_launch_from_python(target):
    text = (harness.CORPUS / "saxpy" / f"{target}.ll").read_text()
    program = lanemask.compile(text, target=target, features="", fp_contract="on")
    x, y = np.arange(256, dtype=np.float32), np.ones(256, np.float32)
    lanemask.launch(program, "saxpy", grid=(4,), block=(64,), args=[x, y, 2.0, 250])
    np.testing.assert_array_equal(y, np.where(x < 250, 2 * x + 1, 1))
    kernel = program.kernels["saxpy"]
    assert [(argument.offset, argument.size) for argument in kernel.arguments] == [(0, 8), (8, 8), (16, 4), (20, 4)]
    assert (kernel.scratch, kernel.lds) == (0, 0)
    assert "saxpy" in program.text
    assert program.binary is None if target == "sm_90" else program.binary.startswith(b"\x7fELF")


@pytest.mark.parametrize("suffix", [".hsaco", ".o", ".s"])
def test_each_format_runs(suffix, tmp_path):
    assert compile_file(tmp_path, SAXPY, output=f"k{suffix}") == 0
    assert main(["run", str(tmp_path / f"k{suffix}"), "--launch", str(EXAMPLES / "saxpy.json")]) == 0


def test_llvm_assembles_and_links_the_assembly(tmp_path):
    assert compile_file(tmp_path, SAXPY, output="k.s") == 0
    target = ("-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1030")
    judges.run(judges.llvm("llvm-mc"), *target, "-filetype=obj", tmp_path / "k.s", "-o", tmp_path / "k.o")
    judges.run(judges.llvm("ld.lld"), "-shared", tmp_path / "k.o", "-o", tmp_path / "k.hsaco")
    assert main(["run", str(tmp_path / "k.hsaco"), "--launch", str(EXAMPLES / "saxpy.json")]) == 0


@pytest.mark.parametrize(
    "saved",
    [
        SAXPY.replace("\n", "\r\n"),
        SAXPY.replace("\n", "\r"),
        "\ufeff" + SAXPY,
        SAXPY.replace("  ", "\t").rstrip(),
        SAXPY.replace("%product", '%"произведение"'),
        SAXPY.replace('target triple = "amdgcn-amd-amdhsa"', ""),
    ],
    ids=["CRLF", "CR", "BOM", "tabs", "Cyrillic", "no triple"],
)
def test_a_file_as_users_save_it_gives_the_same_code(saved, tmp_path):
    assert compile_file(tmp_path, saved) == 0
    assert (tmp_path / "k.hsaco").read_bytes() == lanemask.compile(SAXPY, "gfx1030").binary
    assert lanemask.compile(saved, "gfx1030").binary == lanemask.compile(SAXPY, "gfx1030").binary


@pytest.mark.parametrize(
    ("text", "target", "place", "cause"),
    [
        (SAXPY.replace("= mul i32", "= mull i32"), "gfx1030", r":8:\d+", "mull"),
        (SAXPY.replace("add i32 %first", "add i64 %first"), "gfx1030", r":9:\d+", "i64"),
        (SAXPY.replace("workitem.id.x", "workitem.id.w"), "gfx1030", r":\d+:\d+", "workitem.id.w"),
        (SAXPY.replace("%y_value\n", "%sum\n"), "gfx1030", r":19:\d+", ""),
        (SAXPY, "sm_90", ":2:17", "amdgcn-amd-amdhsa"),
        (SAXPY, "gfx9999", "", "gfx9999"),
        (SAXPY, "x86-64", "", "x86-64"),
        (SAXPY.encode("utf-16"), "gfx1030", ":1:1", "UTF-8"),
    ],
    ids=["syntax", "type", "intrinsic", "dominance", "other architecture", "processor", "target", "encoding"],
)
def test_a_rejected_input_gives_one_located_error_and_keeps_the_output(text, target, place, cause, tmp_path, capsys):
    (tmp_path / "k.s").write_text("earlier")
    assert compile_file(tmp_path, text, target, "k.s") == 1
    errors = [line for line in capsys.readouterr().err.splitlines() if "error:" in line]
    assert len(errors) == 1
    assert re.match(rf"{re.escape(str(tmp_path / 'k.ll'))}{place}: error: .*{cause}", errors[0])
    assert (tmp_path / "k.s").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.ll", "k.s"]


@pytest.mark.parametrize(("features", "size"), [("", 64), ("+cumode", 64), ("+wavefrontsize32", 32)])
def test_the_wave_size_is_that_of_the_functions_unless_it_is_given(features, size, tmp_path):
    text = SAXPY.replace("i32 %n) {", 'i32 %n) "target-features"="+dpp,+wavefrontsize64" {')
    (tmp_path / "k.ll").write_text(text)
    output = tmp_path / "k.s"
    main(["compile", str(tmp_path / "k.ll"), "--target", "gfx1030", f"--features={features}", "-o", str(output)])
    for assembly in (output.read_text(), lanemask.compile(text, "gfx1030", features).text):
        assert re.search(rf"\.wavefront_size: +{size}", assembly)


def test_the_exception_has_the_location():
    with pytest.raises(lanemask.Error) as caught:
        lanemask.compile("\n  nonsense", "sm_90", name="k.ll")
    location = caught.value.location
    assert (location.file, location.line, location.column) == ("k.ll", 2, 3)
