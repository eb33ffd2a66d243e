"""`lanemask run`, and the launch files that it reads."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import judges
import numpy as np
import pytest
from ptx_kernels import HEADER

from lanemask.cli.main import main

CORPUS = Path(__file__).parents[1] / "corpus"
SCALE = (
    HEADER
    + """.visible .entry scale(.param .u64 .ptr x, .param .u64 y, .param .f32 factor, .param .u32 count) .maxntid 64 {
    .reg .b32 i, n; .reg .f32 v, f; .reg .b64 from, to; .reg .pred done;
    ld.param.u64 from, [x]; ld.param.u64 to, [y]; ld.param.f32 f, [factor]; ld.param.u32 n, [count];
    mov.u32 i, %tid.x; setp.ge.u32 done, i, n; @done ret;
    mad.wide.u32 from, i, 4, from; mad.wide.u32 to, i, 4, to; ld.f32 v, [from]; mul.f32 v, v, f; st.f32 [to], v;
}"""
)
LAUNCH = """{
  "kernel": "scale", "cpu": "sm_90",
  "grid": [1, 1, 1], "block": [32, 1, 1],
  "data": "data.npz",
  "args": [{"buffer": "x"}, {"buffer": "y"}, {"f32": 2.0}, {"i32": 12}],
  "expect": {"y": {"array": "doubled"}}
}"""
X = np.arange(1, 13, dtype=np.float32).reshape(3, 4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.ptx").write_text(SCALE)
    patterns = (2 * X).view(np.uint16).reshape(-1)
    arrays = {"x": X, "y": np.zeros_like(X), "doubled": 2 * X, "short": X[0], "patterns": patterns}
    np.savez("data.npz", **arrays, odd=np.asfortranarray(X.astype(">f4")), objects=np.array([{}]))


@pytest.fixture
def run(capsys):
    def run(*changes, program="k.ptx", flags=()):
        text = LAUNCH
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        Path("k.json").write_bytes(text.encode())
        status = main(["run", program, "--launch", "k.json", *flags])
        return status, "".join(capsys.readouterr())

    return run


def test_a_right_result(run):
    assert run() == (0, "x: ok, unchanged\ny: ok, matches doubled\n")


def test_a_wrong_result_is_shown_and_still_saved(run):
    status, output = run('"i32": 12', '"i32": 2', flags=["--save", "out", "--stats", "stats.json"])
    assert status == 1
    assert "y: WRONG, 10 of 12 elements differ from doubled\n  y[0, 2] is 0.0, expected 6.0\n" in output
    assert output.endswith("  y[2, 1] is 0.0, expected 20.0\n  and 2 more\n")
    saved = np.load("out")
    assert (saved["y"].dtype, saved["y"].tolist()) == (np.float32, [[2, 4, 0, 0], [0] * 4, [0] * 4])
    assert saved["x"].tolist() == X.tolist()
    assert json.loads(Path("stats.json").read_text()) == {"instructions": 13, "memory_stalls": 299}


def test_a_buffer_without_an_expectation_must_not_change(run):
    assert "y: WRONG, 12 of 12 elements changed" in run('"y": {"array": "doubled"}', "")[1]
    assert run('"expect": {"y": {"array": "doubled"}}', '"ignore": ["y"]') == (0, "x: ok, unchanged\ny: ignored\n")


@pytest.mark.parametrize(("rule", "status"), [('"rtol": 1e-3', 0), ('"rtol": 1e-5', 1), ('"atol": 0.01', 0)])
def test_tolerances(run, rule, status):
    assert run("2.0", "2.0002", '"doubled"', f'"doubled", {rule}')[0] == status


def test_bfloat_patterns_are_compared_as_numbers(run):
    assert run("2.0", "2.25", '"doubled"', '"patterns", "dtype": "bfloat16", "rtol": 0.2')[0] == 0
    assert run("2.0", "2.5", '"doubled"', '"patterns", "dtype": "bfloat16", "rtol": 0.2')[0] == 1


@pytest.mark.parametrize(
    "changes",
    [
        ("\n", "\r\n", "{\r\n", "\ufeff {\r\n", " ", "\t"),
        ('"x"', '"odd"'),
        ("[1, 1, 1]", "[1]", "[32, 1, 1]", "[12, 2]"),
        ('{"f32": 2.0}', '{"bytes": "00000040"}'),
        ('{"f32": 2.0}', '{"f32": 2}'),
        ('"cpu": "sm_90",', '"triple": "nvptx64-nvidia-cuda", "features": "", "shared_bytes": 64,'),
    ],
)
def test_other_ways_to_say_the_same(run, changes):
    assert run(*changes)[0] == 0


def test_a_buffer_named_twice_is_one_allocation(run):
    assert run('{"buffer": "y"}', '{"buffer": "x"}', '"y":', '"x":') == (0, "x: ok, matches doubled\n")


# Each replacement has a ^ where the error must point.
MISTAKES = [
    ('"data": ', '"data" ^', "malformed JSON: expecting ':' delimiter"),
    ("12}]", "12}^}", "malformed JSON"),
    ('"cpu"', '^"kernel"', "'kernel' is given twice"),
    ('"block"', '^"blocks"', "unknown key 'blocks'; did you mean 'block'?"),
    ('{\n  "kernel": "scale",', "^{", "'kernel' is missing"),
    ('"scale"', '^"scal"', "the program has no kernel 'scal'; did you mean 'scale'?"),
    ('"scale"', '^"\\ud800"', "half of a surrogate pair"),
    ('"data.npz"', '^"/dev/zero"', "cannot read /dev/zero: it is not an .npz file"),
    ('"data.npz"', '^"\\u0000"', "cannot read"),
    ('"sm_90"', "^90", "expected a string, found 90"),
    ("[1, 1, 1]", "^4", "expected a list, found 4"),
    ("[1, 1, 1]", "^[]", "expected one to three sizes, found 0"),
    ("[1, 1, 1]", "[1, ^0]", "expected a whole number from 1 up, found 0"),
    ("[1, 1, 1]", "[^true]", "expected a whole number"),
    ("[1, 1, 1]", "[^4294967296]", "expected a size of at most"),
    ("[1, 1, 1]", "^[65535, 65535, 65535]", "work-items are too many"),
    ("[32, 1, 1]", "^[32, 4]", "a block of 128 work-items is too large: scale allows 64"),
    ('"data":', '"shared_bytes": ^999999, "data":', "999999 bytes of dynamic shared memory are too many"),
    ('"data.npz"', '^"absent.npz"', "cannot read absent.npz: No such file"),
    ('"data.npz"', '^"k.ptx"', "it is not an .npz file"),
    ('"data": "data.npz",\n  "args": [{"buffer": ', '"args": [{"buffer": ^', "'data' is missing"),
    ('[{"buffer": "x"}, ', "^[", "scale takes 4 arguments, not 3"),
    ('"x"', '^"z"', "data.npz has no array 'z'"),
    ('"x"', '^"objects"', "cannot read array 'objects'"),
    ('{"buffer": "x"}', '^{"i64": 0}', "argument 0 of scale is a pointer of 8 bytes, but the launch gives an integer"),
    ('{"buffer": "x"}', '{"null": ^false}', "expected true, found false"),
    ('{"f32": 2.0}', '^{"i32": 2}', "is a float of 4 bytes, but the launch gives an integer of 4 bytes"),
    ('{"f32": 2.0}', '^{"f64": 2}', "gives a float of 8 bytes"),
    ('{"f32": 2.0}', '^{"null": true}', "gives a null pointer"),
    ('{"f32": 2.0}', '^{"f32": 2, "i32": 2}', "an argument has exactly one key"),
    ('"f32"', '^"float"', "unknown kind of argument 'float'"),
    ('"f32": 2.0', '"bytes": ^"0g"', "expected pairs of hexadecimal digits"),
    ("2.0", "^1e60", "1e+60 does not fit in f32"),
    ("2.0", '^"2"', "expected a number"),
    ("12", "^4294967296", "4294967296 does not fit in i32"),
    ("12", "^1.5", "expected a whole number, found 1.5"),
    ('"y": {', '^"w": {', "unknown buffer 'w'"),
    ('"doubled"', '^"short"', "array 'short' has 16 bytes, but buffer 'y' has 48"),
    ('"doubled"', '"doubled", "rtol": ^-1', "expected a finite number from 0 up"),
    ('"doubled"', '"doubled", "dtype": ^"bfloat16"', "holds float32, not 16-bit patterns"),
    ('"data":', '"ignore": [^"w"], "data":', "unknown buffer 'w'"),
]


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES, ids=[message for *_, message in MISTAKES])
def test_a_mistake_is_located(run, old, new, message):
    before = LAUNCH.replace(old, new).partition("^")[0].split("\n")
    status, output = run(old, new.replace("^", ""))
    assert status == 1
    assert output.startswith(f"k.json:{len(before)}:{len(before[-1]) + 1}: error: ")
    assert message in output


def test_json_that_is_nested_without_end(run):
    assert "k.json:3:74: error: lists and objects may be nested 64 deep" in run("[1, 1, 1]", "[" * 100_000)[1]
    assert "has no kernel" in run('"scale"', '"\\"' + "[" * 100 + '"')[1]


def test_too_much_data_is_refused_before_it_is_read(run):
    with zipfile.ZipFile("data.npz", "w") as archive:
        archive.writestr("x.npy", b"")
        archive.getinfo("x.npy").file_size = 1 << 40
    assert "the launch's data is over the limit of 2147483648 bytes" in run()[1]


@pytest.mark.parametrize(
    ("stored", "sizes", "method", "message"),
    [
        (12, 1 << 30, zipfile.ZIP_DEFLATED, "with array 'x', the data would grow from 12 to 1073741824 bytes"),
        (12, 200_000_000, zipfile.ZIP_DEFLATED, "with array 'y', the data would grow from 24 to 400000000 bytes"),
        (1 << 30, 1 << 30, zipfile.ZIP_DEFLATED, "with array 'x', the data would grow from 2"),
        (100, 100, zipfile.ZIP_BZIP2, "array 'x' is not compressed as NumPy does it"),
    ],
)
def test_a_bomb_is_refused_before_any_array_is_read(run, stored, sizes, method, message):
    with zipfile.ZipFile("data.npz", "w", method) as archive:
        for name in ("x.npy", "y.npy"):
            archive.writestr(name, b"not an array")
            archive.getinfo(name).compress_size, archive.getinfo(name).file_size = stored, sizes
    assert message in run()[1]


@pytest.mark.parametrize(("dtype", "shape"), [("|V0", (1 << 40,)), ("<f4", (1 << 40,)), ("<f4", (0, 1 << 70))])
def test_an_array_whose_header_promises_too_much(run, dtype, shape):
    with zipfile.ZipFile("data.npz", "w") as archive:
        for name in ("x", "y", "doubled"):
            with archive.open(f"{name}.npy", "w") as entry:
                np.lib.format.write_array_header_1_0(entry, {"descr": dtype, "fortran_order": False, "shape": shape})
    status, output = run()
    assert (status, output[:19]) == (1, "k.json:5:23: error:")


@pytest.mark.parametrize("header", [b"{'descr': '<f4", b"{'descr': '(', 'fortran_order': False, 'shape': ()}"])
def test_an_array_whose_header_is_malformed(run, header):
    with zipfile.ZipFile("data.npz", "w") as archive:
        for name in ("x", "y", "doubled"):
            archive.writestr(f"{name}.npy", b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
    assert run()[1].startswith("k.json:5:23: error: cannot read array 'x' of data.npz")


def test_a_pickle_is_never_loaded(run):
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung"),)

    np.savez("data.npz", x=np.array([Trap()]), y=X, doubled=X)
    assert "cannot read array 'x'" in run()[1]
    assert not Path("sprung").exists()


def test_a_wrong_element_that_is_no_number_is_shown_as_bytes(run):
    np.savez("data.npz", x=X, y=X, doubled=np.array(["a"] * 12))
    assert "y[0] is bytes 00000040, expected bytes 61000000" in run()[1]


def test_a_fault_leaves_an_earlier_output_alone(run):
    Path("out.npz").write_text("earlier")
    status, output = run('"i32": 12', '"i32": 13', flags=["--save", "out.npz"])
    assert (status, Path("out.npz").read_text()) == (1, "earlier")
    assert "lane 12: 4-byte load at offset 48 is outside buffer x" in output


@pytest.mark.parametrize(
    ("program", "flags", "message"),
    [
        ("k.ptx", [], "k.ptx: error: --interpret runs LLVM IR"),
        ("k.ll", ["--stats", "s.json"], "error: --stats needs compiled code"),
        ("k.ll", ["--device", "cuda"], "error: --device needs compiled code"),
    ],
)
def test_what_cannot_be_interpreted(run, program, flags, message):
    status, output = run(program=program, flags=["--interpret", *flags])
    assert status == (2 if flags else 1)
    assert message in output


def test_two_outputs_may_not_share_a_file(run):
    status, output = run(flags=["--save", "out", "--stats", "./out"])
    assert (status, output) == (1, "./out: error: two outputs would be written to this file: give each its own name\n")
    assert not Path("out").exists()


def test_counts_on_standard_output_stand_alone(capsys):
    Path("k.json").write_text(LAUNCH)
    assert main(["run", "k.ptx", "--launch", "k.json", "--stats", "-"]) == 0
    output = capsys.readouterr()
    assert list(json.loads(output.out)) == ["instructions", "memory_stalls"]
    assert "y: ok" in output.err


def test_a_launch_file_has_a_limit(run):
    assert run("[1, 1, 1]", "[" + "1," * 600_000 + "1]") == (
        1,
        "k.json: error: this launch file is too long: the limit is 1048576 characters\n",
    )


def test_the_step_limit(run):
    assert "past the step limit of 5 instructions" in run(flags=["--max-steps", "5"])[1]
    with pytest.raises(SystemExit, match="2"):
        run(flags=["--max-steps", "0"])


@pytest.mark.parametrize(
    ("program", "changes", "message"),
    [
        ("k.mir", ('"cpu": "sm_90",', ""), "k.json:1:1: error: 'cpu' is missing, and is needed to run MIR"),
        ("k.txt", (), "k.txt: error: the name does not tell"),
        ("absent.ptx", (), "absent.ptx: error: cannot read it"),
        ("k.ll", ('"sm_90"', '"z80"'), "k.json:2:29: error: unknown target 'z80'"),
        ("k.ll", ('"cpu": "sm_90",', ""), "k.json:1:1: error: 'cpu' is missing"),
    ],
)
def test_a_program_that_cannot_be_loaded(run, program, changes, message):
    status, output = run(*changes, program=program)
    assert (status, output[: len(message)]) == (1, message)


@pytest.mark.parametrize(
    ("target", "suffix"), [("sm_90", "ll"), ("sm_90", "ptx"), *(("gfx1030", end) for end in ("ll", "s", "o", "hsaco"))]
)
def test_every_kind_of_program(target, suffix):
    program = source = str(CORPUS / "saxpy" / f"{target}.ll")
    if suffix != "ll":
        program = f"saxpy.{suffix}"
        assert main(["compile", source, "--target", target, "-o", program]) == 0
    assert main(["run", program, "--launch", str(CORPUS / "saxpy" / f"{target}.json")]) == 0


@pytest.mark.parametrize("case", sorted(path.parent.name for path in CORPUS.glob("*/source.cu")))
def test_the_ptx_that_llc_writes_gives_the_expected_outputs(case):
    launch = CORPUS / case / "sm_90.json"
    features = json.loads(launch.read_text())["features"]
    judges.run(judges.llvm("llc"), "-O3", "-mcpu=sm_90", f"-mattr={features}", launch.with_suffix(".ll"), "-o", "k.ptx")
    assert main(["run", "k.ptx", "--launch", str(launch)]) == 0


def test_importing_the_command_does_not_import_numpy():
    script = "import sys, lanemask.cli.run; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
