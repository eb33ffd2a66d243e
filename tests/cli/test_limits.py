"""What is too large, too foreign or lanemask's own fault ends in one error; docs/limits.md states the limits."""

import pickle
import shlex
import tempfile
from pathlib import Path

import harness
import numpy as np
import pytest

import lanemask
from lanemask.cli.main import main
from lanemask.cli.status import exit_status
from lanemask.core.errors import InternalError
from lanemask.driver import Compilation
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.lower_switch import LOWER_SWITCH
from lanemask.ir.target import Options
from lanemask.mir.manager import run_pass

EXAMPLES = Path(__file__).parents[2] / "examples"
SAXPY = (EXAMPLES / "saxpy.ll").read_text()
DOUBLINGS = "%t0 = type { i8 }\n" + "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(60))
HOST_LAYOUT = 'target datalayout = "e-m:e-p270:32:32-i64:64-f80:128-n8:16:32:64-S128"\n'


def kernel(target, body, parameters=""):
    convention = "ptx_kernel" if target == "sm_90" else "amdgpu_kernel"
    return f"define {convention} void @k({parameters}) {{\n{body}\nret void\n}}\n"


def refusal(text, target):
    with pytest.raises(lanemask.Error) as caught:
        lanemask.compile(text, target)
    assert not isinstance(caught.value, InternalError)
    return caught.value


@pytest.mark.parametrize(
    "type",
    ["[16385 x i8]", "[4000000000 x i64]", "[60000 x [60000 x i8]]", "[4000000000 x {}]", "<8193 x i128>", "%t60"],
)
@pytest.mark.parametrize(
    "function",
    [
        "define void @f(ptr %p) { %v = load volatile TYPE, ptr %p  ret void }",
        "define void @f(ptr %p) { store TYPE zeroinitializer, ptr %p  ret void }",
        "define TYPE @f() { ret TYPE poison }",
        "define void @f(TYPE %a) { ret void }",
        "define void @f(ptr byval(TYPE) %a) { ret void }",
        "define void @f(ptr %p) { call void %p(ptr byval(TYPE) %p)  ret void }",
    ],
    ids=["load", "store", "result", "parameter", "copied parameter", "copied argument"],
)
def test_a_huge_value_is_refused(function, type):
    error = refusal(DOUBLINGS + function.replace("TYPE", type), "sm_90")
    assert "too large: the limit is 16384" in error.message
    assert error.location.line == DOUBLINGS.count("\n") + 1


def test_the_largest_value_is_taken():
    program = lanemask.compile(kernel("gfx1030", "", "[16384 x i8] %a"), "gfx1030")
    assert program.kernels["k"].arguments[0].size == 16384


@pytest.mark.parametrize("target", harness.TARGETS)
def test_huge_memory_is_refused(target):
    huge = "[4000000000 x i64]"
    space = 0 if target == "sm_90" else 5
    stack = kernel(target, f"%a = alloca {huge}, addrspace({space})\nstore volatile i8 1, ptr addrspace({space}) %a")
    shared = kernel(target, "store volatile i8 1, ptr addrspace(3) @g") + f"@g = addrspace(3) global {huge} undef"
    data = f"@g = addrspace(1) global {{ {huge}, i64 }} {{ {huge} zeroinitializer, i64 1 }}"
    for text in (stack, shared, data):
        error = refusal(text, target)
        assert "320000000" in error.message
        assert error.location.line == 1


@pytest.mark.parametrize(
    "text", ["@g = addrspace(1) global i8 1, align 4294967296", "define void @g() align 4294967296 { ret void }"]
)
def test_a_huge_alignment_is_refused(text):
    assert "@g is aligned to 4294967296" in refusal(text, "gfx1030").message


def test_ptx_takes_as_many_bytes_of_arguments_as_a_gpu():
    assert "k" in lanemask.compile(kernel("sm_90", "", "[8191 x i32] %a"), "sm_90").kernels
    assert "32768 bytes of arguments" in refusal(kernel("sm_90", "", "[8192 x i32] %a"), "sm_90").message


@pytest.mark.parametrize("layout", [HOST_LAYOUT, 'target datalayout = "e-p:16:16-p1:7:8"\n'])
@pytest.mark.parametrize("target", harness.TARGETS)
def test_pointers_have_the_width_that_the_target_gives_them(target, layout):
    body = """
        %size = ptrtoint ptr addrspace(3) getelementptr (ptr addrspace(3), ptr addrspace(3) null, i32 1) to i32
        store i32 %size, ptr addrspace(1) %out"""
    program = lanemask.compile(layout + kernel(target, body, "ptr addrspace(1) %out"), target)
    out = np.zeros(1, np.int32)
    lanemask.launch(program, "k", 1, 1, [out])
    assert out[0] == (8 if target == "sm_90" else 4)


def test_a_host_module_is_refused_for_its_triple():
    text = 'target triple = "x86_64-pc-linux-gnu"\ndeclare x86_fp80 @sqrtl(x86_fp80)'
    assert "this module is for x86_64" in refusal(text, "gfx1030").message


def test_an_overflow_flag_has_the_shape_of_its_operands():
    text = "define void @f(<3 x i8> %x) { call { <3 x i8>, i1 } @llvm.smul.with.overflow(<3 x i8> %x, <3 x i8> %x)"
    assert "cannot have the type" in refusal(text + " ret void }", "gfx1030").message


@pytest.mark.parametrize("type", ['target("x")', '{ i8, [2 x target("x")] }'])
@pytest.mark.parametrize("target", harness.TARGETS)
def test_a_target_extension_type_is_refused(target, type):
    text = kernel(target, f"store {type} %in, ptr addrspace(1) %out", f"ptr addrspace(1) %out, {type} %in")
    assert "target extension types are not supported" in refusal(text, target).message


def test_a_crash_names_its_pass():
    module = Compilation("k.ll", "gfx1030", "", Options()).read(SAXPY)
    with pytest.raises(InternalError, match=r"k.ll: error: the pass broken crashed .*IndexError.* own fault") as caught:
        run_pass(FunctionPass("broken", lambda function: function.blocks[9]), module)
    assert isinstance(caught.value.__cause__, IndexError)


def test_a_crash_saves_an_input_that_crashes_again(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(LOWER_SWITCH, "run", lambda function: function.blocks[9])
    with pytest.raises(InternalError, match="the pass lower-switch crashed") as caught:
        lanemask.compile(SAXPY, "gfx1100", "+cumode", optimize=False)
    [saved] = tmp_path.iterdir()
    assert str(saved) in str(caught.value)
    command = saved.read_text().partition("\n")[0].removeprefix("; RUN: lanemask ")
    assert command == "compile %s --target gfx1100 --features=+cumode --fp-contract=on -O0"
    assert main(shlex.split(command.replace("%s", str(saved)))) == 1
    assert "the pass lower-switch crashed" in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 2


def test_a_command_that_crashes_shows_no_traceback(capsys):
    assert exit_status(lambda: 1 // 0, ["lanemask"]) == 1
    assert capsys.readouterr().err.startswith("error: the command crashed with ZeroDivisionError")


@pytest.mark.parametrize("target", harness.TARGETS)
def test_a_program_survives_pickling(target):
    program = lanemask.compile((harness.CORPUS / "saxpy" / f"{target}.ll").read_text(), target)
    copy = pickle.loads(pickle.dumps(program))
    assert repr(copy) == f"Program('{target}', kernels=['saxpy'])"
    assert (copy.text, copy.binary, repr(copy.kernels)) == (program.text, program.binary, repr(program.kernels))
    x, y = np.arange(64, dtype=np.float32), np.ones(64, np.float32)
    lanemask.launch(copy, "saxpy", 1, 64, [x, y, np.array(2.0), np.array(64)])
    np.testing.assert_array_equal(y, 2 * x + 1)


def test_an_error_survives_pickling():
    error = pickle.loads(pickle.dumps(refusal("\n  nonsense", "sm_90")))
    assert (repr(error.location), error.excerpt) == ("Location('<input>', 2, 3)", "nonsense")


def test_ptx_runs_under_the_suffix_of_assembly(tmp_path):
    case = harness.CORPUS / "saxpy"
    assert main(["compile", str(case / "sm_90.ll"), "--target", "sm_90", "-o", str(tmp_path / "k.s")]) == 0
    assert main(["run", str(tmp_path / "k.s"), "--launch", str(case / "sm_90.json")]) == 0
