"""An internal error says that it is ours and where it was, and saves what repeats it."""

import io
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import lanemask
from lanemask.cli import llc, main, opt
from lanemask.core.errors import Source
from lanemask.core.program import Program
from lanemask.driver import Compilation
from lanemask.ir.passes.lower_switch import LOWER_SWITCH
from lanemask.ir.target import Options
from lanemask.runtime import verdicts

EXAMPLES = Path(__file__).parents[2] / "examples"
SAXPY = (EXAMPLES / "saxpy.ll").read_text()
COMMANDS = {"lanemask": main.main, "lanemask-llc": llc.main, "lanemask-opt": opt.main}


def crash(*_):
    return [][0]


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """The folder of the reproducers. The commands run in a copy of the examples."""
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "my work"))
    (tmp_path / "saved").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "saved"))
    return tmp_path / "saved"


def run(words, monkeypatch):
    if "<" in words:
        words, stdin = words[:-2], words[-1]
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(stdin).read_bytes())))
    return COMMANDS[words[0]](words[1:])


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("lanemask-llc -mcpu=gfx1030 '{}/saxpy.ll'", "the pass lower-switch"),
        ("lanemask-opt -S -passes=lower-switch < saxpy.ll", "the pass lower-switch"),
        ("lanemask run saxpy.ll --interpret '--launch={}/saxpy.json'", "the command"),
    ],
)
def test_a_command_is_saved_with_all_that_it_read(line, place, saved, monkeypatch, capsys):
    monkeypatch.setattr(LOWER_SWITCH, "run", crash)
    monkeypatch.setattr(verdicts, "judge", crash)
    message = f"error: {place} crashed with IndexError('list index out of range'); this is lanemask's own fault"
    assert run(shlex.split(line.format(Path.cwd())), monkeypatch) == 1
    [folder] = saved.iterdir()
    report = capsys.readouterr().err
    assert message in report
    assert f"send {folder}," in report

    shutil.rmtree(Path.cwd())
    monkeypatch.chdir(folder)
    assert run(shlex.split(Path("crash.sh").read_text().rpartition(" && ")[2]), monkeypatch) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("target", ["gfx1030", "sm_90"])
@pytest.mark.parametrize("part", ["Dispatch", "load_compiled"])
def test_a_launch_from_python_is_saved_as_a_command(target, part, saved, monkeypatch, capsys):
    text = Path("saxpy-nvptx.ll" if target == "sm_90" else "saxpy.ll").read_text().replace("@saxpy", '@"a.b"')
    program, both = lanemask.compile(text, target), np.arange(8, dtype=np.float32)
    with monkeypatch.context() as patch:
        patch.setattr(f"lanemask.runtime.{'programs' if part == 'Dispatch' else 'host'}.{part}", crash)
        with pytest.raises(lanemask.Error, match=r"the emulator.* crashed .* own fault") as caught:
            lanemask.launch(program, "a.b", 1, 64, [both, both[4:], 2.0, 4])
    [folder] = saved.iterdir()
    assert f"send {folder}," in str(caught.value)

    monkeypatch.chdir(folder)
    status = run([*shlex.split(Path("crash.sh").read_text().rpartition(" && ")[2]), "--save=out.npz"], monkeypatch)
    if part == "Dispatch":
        assert status == 0
        assert [array.view(np.float32).tolist() for array in np.load("out.npz").values()][1] == [4, 7, 10, 13]
    else:
        assert "the program has no kernel ''" in capsys.readouterr().err  # so it has been loaded


def test_each_of_several_inputs_is_saved_alone(saved, monkeypatch, capsys):
    monkeypatch.setattr(LOWER_SWITCH, "run", crash)
    shutil.copy("saxpy.ll", "other.ll")
    assert main.main(["compile", "saxpy.ll", "other.ll", "--target", "gfx1030", "-o", "out/"]) == 1
    assert capsys.readouterr().err.count("the pass lower-switch crashed") == 2
    assert [path.read_text().endswith(SAXPY) for path in saved.iterdir()] == [True, True]


def test_a_crash_in_printing_the_text_later_is_reported_too(saved, monkeypatch):
    def with_broken_printer(*arguments):
        compilation = Compilation(*arguments)
        compilation.backend.emit = lambda module: Program("gfx1030", {}, b"", crash)
        return compilation

    monkeypatch.setattr("lanemask.api.Compilation", with_broken_printer)
    program = lanemask.compile(SAXPY, "gfx1030")
    with pytest.raises(lanemask.Error, match=r"the emitter crashed .* own fault"):
        _ = program.text
    assert [path.read_text().endswith(SAXPY) for path in saved.iterdir()] == [True]


def test_a_crash_is_reported_where_nothing_can_be_saved(saved, monkeypatch):
    monkeypatch.setattr(LOWER_SWITCH, "run", crash)
    saved.rmdir()
    with pytest.raises(lanemask.Error, match=r"(?s)lower-switch crashed.*no reproducer was saved"):
        lanemask.compile(SAXPY, "gfx1030")


def test_a_lack_of_memory_is_no_crash(saved):
    compilation = Compilation("k.ll", "gfx1030", "", Options())
    assert str(compilation.reported(MemoryError(), SAXPY)) == "k.ll: error: out of memory"
    assert not list(saved.iterdir())


def test_a_message_that_quotes_a_long_word_keeps_both_its_ends():
    message = Source("k.ll", "x").error(0, f"expected a type, found '{'x' * 100_000}' here").message
    assert len(message) < 1000
    assert message.startswith("expected a type, found 'x")
    assert message.endswith("x' here")


def test_a_name_cannot_add_a_line_or_a_terminals_command_to_a_message():
    with pytest.raises(lanemask.Error) as caught:
        lanemask.compile('define i32 @f() { ret i32 %"я\\0Aok\\1B[2J" }', "sm_90")
    assert r"я\nok\x1b[2J" in caught.value.message
