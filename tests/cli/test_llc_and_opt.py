import io
import re
import shutil
from pathlib import Path

import judges
import pytest
from harness import CORPUS, TARGETS
from mir_text import document

from lanemask.backends import find_backend
from lanemask.cli import llc, opt
from lanemask.cli.main import main
from lanemask.core.passes import Form
from lanemask.ir.target import Options

DOCS = Path(__file__).parents[2] / "docs"
SAXPY = CORPUS / "saxpy" / "gfx1030.ll"
AMD = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1030"]
# A switch, an irreducible cycle, a constant expression, and an unreachable block whose values use themselves.
AWKWARD = """
@g = addrspace(1) global [2 x i32] zeroinitializer
define i32 @f(i32 %x, i1 %c) {
entry:
  switch i32 %x, label %p [ i32 0, label %q  i32 2, label %end ]
p:
  %v = phi i32 [ 0, %entry ], [ %w, %q ], [ %u, %dead ]
  store i32 %v, ptr addrspacecast (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 4) to ptr)
  br i1 %c, label %q, label %end
q:
  %w = phi i32 [ 1, %entry ], [ %v, %p ]
  br label %p
dead:
  %u = add i32 %u, 1
  br label %p
end:
  ret i32 %x
}
"""
LOOP = """
define amdgpu_kernel void @k(ptr %p) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  br label %latch
latch:
  %done = icmp eq i32 %lane, 4
  br i1 %done, label %end, label %loop
end:
  store i32 %next, ptr %p
  ret void
}
define i32 @f(i32 %a, i32 inreg %b) {
  ret i32 %a
}
define amdgpu_kernel void @uniform() {
  ret void
}
"""


@pytest.fixture
def call(capsys, monkeypatch):
    """Gives a command's standard output and standard error, once it has ended with this status."""

    def run(tool, *arguments, stdin="", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        ended = tool.main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        assert ended == status, captured.err
        return captured

    return run


def pipeline(target):
    return find_backend(target, "", Options()).pipeline


@pytest.mark.parametrize(
    "flags",
    [
        "--mtriple amdgcn-amd-amdhsa --mcpu=gfx1030",
        "-march=amdgcn -mcpu gfx1030 -O3 -filetype asm -x=ir",
        "-mcpu=gfx1030 -global-isel=0 -verify-machineinstrs=true -mattr=-promote-alloca -enable-misched=false -",
    ],
)
def test_every_spelling_gives_the_code_of_lanemask_compile(call, capsys, flags):
    assert main(["compile", str(SAXPY), "--target", "gfx1030"]) == 0
    expected = capsys.readouterr().out
    assert call(llc, *flags.split(), stdin=SAXPY.read_text()).out == expected


@pytest.mark.parametrize(("kind", "names"), [("asm", ["k.s"]), ("obj", ["k.o"]), ("null", [])])
def test_the_output_is_named_after_the_input(call, tmp_path, kind, names):
    call(llc, *AMD, f"-filetype={kind}", shutil.copy(SAXPY, tmp_path / "k.ll"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.ll", *names]


def test_a_failure_leaves_the_output_alone(call, tmp_path):
    output = tmp_path / "k.s"
    output.write_text("before")
    assert call(llc, *AMD, "-o", output, stdin="define void @f( {", status=1).err.startswith("<stdin>:1:")
    assert output.read_text() == "before"


@pytest.mark.parametrize(
    ("tool", "flags", "message"),
    [
        (llc, "-stop-aftr=greedy", "did you mean '-stop-after'?"),
        (llc, "-simplify-mr", "did you mean '-simplify-mir'?"),
        (llc, "-run-pass=si-fold-operand", "did you mean 'si-fold-operands'?"),
        (llc, "-print-after=gredy", "did you mean 'greedy'?"),
        (opt, "-S -structurize-cfg", "did you mean '-structurizecfg'?"),
        (llc, "-global-isel", "-global-isel is not supported"),
        (llc, "-O4", "-O takes 0, 1, 2, 3"),
        (llc, "-o", "-o needs a value"),
        (llc, "-simplify-mir=maybe", "takes true, false"),
        (llc, "a.ll b.ll", "expected one input file"),
        (llc, "-mcpu=gfx9999", "unknown AMDGPU processor"),
        (llc, "-mtriple=x86_64", "must be amdgcn or nvptx64"),
        (llc, "-stop-after=greedy,7", "counted from 0"),
        (llc, "-stop-after=greedy,x", "expected an instance number"),
        (llc, "-start-after=greedy -stop-after=sroa", "comes before the place to start"),
        (llc, "-stop-before=greedy -stop-after=greedy", "cannot be used together"),
        (llc, "-run-pass=none -stop-after=greedy", "cannot be used together"),
        (llc, "-mtriple=nvptx64 -mcpu=sm_90 -filetype=obj", "ptxas makes the object"),
        (opt, "-S -passes=function(verify", "unbalanced"),
        (opt, "-S -passes=machine-sink", "run it with lanemask-llc"),
        (opt, "-passes=verify", "give -S"),
    ],
)
def test_a_wrong_command_line(call, tool, flags, message):
    assert message in call(tool, *AMD, *flags.split(), status=2).err


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("", "", "names no target"),
        ("-mcpu=gfx900", AWKWARD, "gfx900 is not supported"),
        ("-mcpu=sm_70", AWKWARD, "sm_70 is not supported"),
        ("-mcpu=gfx1030 -mattr=+tgsplit", AWKWARD, "feature 'tgsplit'"),
        ("-mcpu=gfx1030 -run-pass=machine-sink", AWKWARD, "takes machine code, and @f has only IR"),
        ("-mcpu=gfx1030 -x=mir -run-pass=sroa", document("S_NOP 0"), "takes IR"),
        ("-mcpu=gfx1030 -x=mir", document("S_NOP 0"), "give lanemask-llc -start-before"),
        ("-mcpu=gfx1030 -x=mir -run-pass=machine-sink", document("S_NOP 0", "isSSA: false"), "needs code in SSA"),
    ],
)
def test_a_refused_input(call, flags, text, message):
    assert re.match(f"<stdin>.*: error: .*{message}", call(llc, *flags.split(), stdin=text, status=1).err)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("-mtriple=amdgcn", "EXP_DONE 0, undef $vgpr0, undef $vgpr0, undef $vgpr0, undef $vgpr0, -1, 0, 15"),
        ("-mcpu=gfx1200 -mtriple=amdgcn -mattr=+precise-memory", "S_DELAY_ALU .id0_TRANS32_DEP_2_skip_NEXT_id1_NONE"),
        ("-mcpu=gfx11-generic -mtriple=amdgcn", "S_DELAY_ALU .id0_VALU_DEP_3_skip_SKIP_2_id1_SALU_CYCLE_3"),
        ("-mtriple=nvptx -mcpu=sm_35", "Return"),
    ],
)
def test_single_passes_take_any_processor_and_opcode(call, flags, code):
    text = document(code + (", implicit $exec" if code.startswith("EXP") else ""))
    flags = [*flags.split(), "-x=mir", "-run-pass=none", "-o", "-"]
    again = judges.run(judges.llvm("llc"), *flags, stdin=call(llc, *flags, stdin=text).out)
    assert again.partition("body:")[2] == judges.run(judges.llvm("llc"), *flags, stdin=text).partition("body:")[2]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.thorough
def test_stopping_anywhere_and_starting_again_changes_nothing(call, target):
    flags = [f"-mcpu={target}", "-o", "-"]
    source = CORPUS / "calls_noinline" / f"{target}.ll"
    final = call(llc, *flags, source).out
    names = [step.name for step in pipeline(target)]
    places = [f"{name},{names[:index].count(name)}" for index, name in enumerate(names)]
    text = call(llc, *flags, f"-stop-before={places[0]}", source).out
    for place in places:
        text = call(llc, *flags, "-x=mir", f"-start-before={place}", f"-stop-after={place}", stdin=text).out
    assert call(llc, *flags, "-x=mir", f"-start-after={places[-1]}", stdin=text).out == final


@pytest.mark.parametrize("target", TARGETS)
def test_compile_goes_on_from_where_its_input_stopped(call, capsys, tmp_path, target):
    source = CORPUS / "saxpy" / f"{target}.ll"
    final = call(llc, f"-mcpu={target}", source, "-o", "-").out
    call(llc, f"-mcpu={target}", "-stop-after=finalize-isel", source, "-o", tmp_path / "early.mir")
    assert main(["compile", str(tmp_path / "early.mir"), "--target", target, "-o", str(tmp_path / "late.mir")]) == 0
    assert main(["compile", str(tmp_path / "late.mir"), "--target", target]) == 0
    assert capsys.readouterr().out == final


@pytest.mark.parametrize("target", TARGETS)
def test_every_ir_pass_runs_alone_on_any_verified_input(call, target):
    for step in pipeline(target):
        if step.needs & Form.IR:
            assert "@f" in call(llc, f"-mcpu={target}", f"-run-pass={step.name}", "-verify-each", stdin=AWKWARD).out


def test_a_pass_is_preceded_by_what_it_needs_and_no_more(call):
    ran = call(opt, "-S", "-structurizecfg", "-debug-pass=Arguments", stdin=AWKWARD)
    assert ran.err.split()[2:] == ["-unreachableblockelim", "-lower-switch", "-fix-irreducible", "-structurizecfg"]
    assert "switch i32" not in judges.run(judges.llvm("opt"), "-S", "-passes=verify", stdin=ran.out)


def test_starting_late_in_ir_that_llc_printed(call):
    text = judges.run(judges.llvm("llc"), *AMD, "-stop-after=structurizecfg", "-o", "-", stdin=LOOP)
    assert "s_endpgm" in call(llc, *AMD, "-x=mir", "-start-before=amdgpu-isel", stdin=text).out


def test_watching_the_passes(call):
    flags = ["-print-before=sroa", "-print-after=greedy", "-filter-print-funcs=k", "-time-passes"]
    report = call(llc, *AMD, *flags, stdin=LOOP).err
    assert re.findall(r"IR Dump (\w+ \S+)", report) == ["Before sroa", "After greedy"]
    assert set(re.findall(r"%\)  (\S+)", report)) == {step.name for step in pipeline("gfx1030")}
    structure = call(llc, *AMD, "-O0", "-debug-pass=Structure", stdin=LOOP).err
    assert "greedy" in structure and "optional" not in structure


def test_uniformity_is_printed_as_by_llvm(call, tmp_path):
    flags = ["-mtriple=amdgcn", "-passes=print<uniformity>", "-disable-output"]
    theirs = judges.run("sh", "-c", '"$@" 2>&1', "sh", judges.llvm("opt"), *flags, stdin=LOOP)
    assert tuple(call(opt, *flags, stdin=LOOP)) == ("", theirs)


@pytest.mark.parametrize("tool", [llc, opt])
def test_the_manual_has_every_flag_of_the_help(call, tool):
    listed = re.findall(r"^  (-[\w-]+)", call(tool, "--help").out, re.MULTILINE)
    manual = set(re.findall(r"`(-[\w-]+)", (DOCS / "llc-and-opt.md").read_text()))
    assert len(listed) > 10 and [flag for flag in listed if flag not in manual] == []


def test_the_manual_has_every_pass_with_its_targets_and_needs():
    forms = {name.lower().replace("_", " "): bit for name, bit in vars(Form).items() if name.isupper()}
    rows = re.findall(r"^\| `(\S+)` \| (AMD|PTX|both)(, optional)? \| (.*?) \|", (DOCS / "passes.md").read_text(), re.M)
    for target, word in (("gfx1030", "AMD"), ("sm_90", "PTX")):
        documented = {
            name: (bool(optional), sum(forms[need.lower()] for need in needs.split(", ")))
            for name, where, optional, needs in rows
            if where in (word, "both")
        }
        assert documented == {step.name: (step.optional, step.needs) for step in pipeline(target)}
