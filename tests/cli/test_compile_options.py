"""Several inputs, `--stats`, `--disable-pass`, and the command line that skips argparse."""

import re
import subprocess
import sys
from pathlib import Path

import harness
import judges
import pytest

import lanemask
from lanemask.cli import commands, compile
from lanemask.cli.main import main
from lanemask.cli.options import read_plainly
from lanemask.cli.status import version

SAXPY, TILED = (harness.CORPUS / name / "gfx1030.ll" for name in ("saxpy", "sgemm_tiled"))


def compile_command(*words):
    return main(["compile", "--target", "gfx1030", *map(str, words)])


@pytest.mark.parametrize(
    "line",
    [
        "k.ll --target gfx942",
        "--target=sm_90 a.ll b.ll -o out/ --format mir --stats",
        "k.ll --target x --features=-xnack,+cumode --fp-contract=fast -O0 -ok.s",
        "k.ll --link a --target x --link=b --disable-pass licm -O 2 --features= --target y",
    ],
)
def test_a_plain_command_line_means_what_argparse_reads(line):
    plain, parsed = vars(read_plainly(line.split(), compile.OPTIONS)), vars(commands.parse(["compile", *line.split()]))
    assert plain == {name: value for name, value in parsed.items() if name not in ("execute", "words")}


@pytest.mark.parametrize(
    "line", ["k.ll", "--target x", "k.ll --tar x", "k.ll --target", "k.ll --target x -O9", "k.ll --target x --stats=1"]
)
def test_any_other_line_is_left_to_argparse(line):
    assert read_plainly(line.split(), compile.OPTIONS) is None


@pytest.mark.parametrize("target", harness.TARGETS)
def test_the_command_imports_little(target, tmp_path):
    source = harness.CORPUS / "sgemm_tiled" / f"{target}.ll"
    script = "from lanemask.__main__ import start; start()"
    command = [sys.executable, "-X", "importtime", "-c", script, "compile", source, "--target", target, "-O3"]
    done = subprocess.run(
        [*command, "-o", tmp_path / ("k.o" if target[0] == "g" else "k.ptx")],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = set(re.findall(r"\| +(\S+)$", done.stderr.rpartition("| site\n")[2], re.MULTILINE))
    assert "lanemask" in imported
    assert not imported & ({"argparse", "numpy", "re", "typing"} if "compiled" in version() else {"numpy"})


def test_several_inputs_keep_their_paths_and_a_bad_one_stops_no_other(tmp_path, capsys):
    sources = {"a/k.ll": SAXPY.read_text(), "b/k.ll": TILED.read_text(), "bad.ll": "\n  nonsense"}
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert compile_command(*(tmp_path / name for name in sources), "-o", f"{tmp_path}/out/") == 1
    assert capsys.readouterr().err.startswith(f"{tmp_path}/bad.ll:2:3: error: ")
    written = {str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.rglob("*.hsaco")}
    assert written == {
        f"out/{name}/k.hsaco": lanemask.compile(sources[f"{name}/k.ll"], "gfx1030").binary for name in "ab"
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["k.ll", "k.mir", "-o", "."], "would both be written to ./k.hsaco"),
        (["k.ll", "j.ll", "--disable-pass", "greedy", "-o", "."], "no optional pass 'greedy'"),
        (["k.mir", "j.ll", "--format", "mir", "-o", "."], "would overwrite this input"),
    ],
)
def test_outputs_that_cannot_be_written_are_refused_once(words, cause, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("k.ll", "j.ll", "k.mir"):
        Path(name).write_text(SAXPY.read_text())
    assert compile_command(*words) == 1
    assert capsys.readouterr().err.count(cause) == 1
    assert len(list(tmp_path.iterdir())) == 3


def test_the_statistics_are_those_of_the_object_file(tmp_path, capsys):
    assert compile_command(TILED, "--stats", "-o", tmp_path / "k.o") == 0
    figures = dict(zip(*(re.split(r"  +", line) for line in capsys.readouterr().out.splitlines()), strict=True))
    notes = judges.run(judges.llvm("llvm-readelf"), "--notes", "--symbols", tmp_path / "k.o")
    for heading, field in {"VGPRs": "vgpr_count", "SGPRs": "sgpr_count", "LDS": "group_segment_fixed_size"}.items():
        assert re.search(rf"\.{field}: +{figures[heading]}\n", notes)
    assert re.search(rf" {figures['code']} FUNC .* {figures['kernel']}\n", notes)


def test_statistics_stay_out_of_code_on_standard_output(capsys):
    assert compile_command(SAXPY, "--stats") == 0
    code, statistics = capsys.readouterr()
    assert "limited by" in statistics
    assert "limited by" not in code


def test_a_pass_can_be_switched_off_in_compile_and_check(capsys):
    command = ["compile", str(TILED), "--target", "gfx1100"]
    assert main(command) == 0
    assert "s_delay_alu" in capsys.readouterr().out
    assert main([*command, "--disable-pass", "amdgpu-insert-delay-alu"]) == 0
    assert "s_delay_alu" not in capsys.readouterr().out
    assert main(["check", str(SAXPY), "--disable-pass", "instcombine"]) == 0
    report = capsys.readouterr().out
    assert "instcombine" not in report
    assert "amdgpu-isel" in report
