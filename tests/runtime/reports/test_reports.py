"""Planted bugs in CUDA and HIP source, each of which must be reported at its line."""

import functools
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import lanemask
from lanemask.cli.main import main
from lanemask.runtime import programs
from lanemask.runtime.host import HostPointer, loaded, run_on_host

HERE = Path(__file__).parent
LINES = (HERE / "bugs.cu").read_text().splitlines()
pytestmark = pytest.mark.parametrize("target", ["gfx1201", "gfx942", "sm_90"])


def module_for(target):
    return HERE / ("bugs.nvptx.ll" if target.startswith("sm_") else "bugs.amdgcn.ll")


@functools.cache
def compiled(target):
    return lanemask.compile(module_for(target).read_text(), target)


@pytest.fixture(autouse=True)
def beside_the_source(monkeypatch):
    monkeypatch.chdir(HERE)


def floats(count):
    return np.arange(count, dtype=np.float32)


def fault_of(target, kernel, grid, block, *args):
    """As another process would receive it."""
    with pytest.raises(lanemask.Fault) as raised:
        lanemask.launch(compiled(target), kernel, grid, block, args)
    fault = pickle.loads(pickle.dumps(raised.value))
    context = raised.value
    while context := context.__context__:  # once Dask is imported, these travel with it
        assert str(pickle.loads(pickle.dumps(context))) == str(context)
    assert isinstance(fault, lanemask.Error)
    assert (str(fault), fault.kernel) == (str(raised.value), kernel)
    return fault


def line_of(marker):
    [number] = [number for number, line in enumerate(LINES, 1) if line.endswith(f"// {marker}")]
    return number


def assert_at(report, marker, text):
    line = line_of(marker)
    assert (report.location.file, report.location.line, report.source) == ("bugs.cu", line, LINES[line - 1].strip())
    assert f"bugs.cu:{line}:" in text
    assert f"\n    {report.source}\n" in text


def test_a_missing_bounds_check(target):
    fault = fault_of(target, "missing_check", 2, 128, floats(256), floats(200))
    assert_at(fault, "unchecked", str(fault))
    assert (fault.workgroup, fault.work_item) == ((1, 0, 0), (72, 0, 0))
    assert (fault.argument, fault.offset, fault.size, fault.buffer_size) == ("to", 800, 4, 800)
    assert "work-item (72, 0, 0)" in str(fault)


def test_a_wrong_stride(target):
    fault = fault_of(target, "wrong_stride", 1, (4, 8), floats(32), floats(32), 8, 4)
    assert_at(fault, "strided", str(fault))
    assert (fault.work_item, fault.argument, fault.offset) == ((0, 4, 0), "matrix", 128)


def test_a_missing_barrier_shows_both_accesses(target):
    data = floats(256)
    fault = fault_of(target, "missing_barrier", 2, 128, data)
    assert_at(fault, "read", str(fault))
    assert_at(fault.other, "written", str(fault))
    assert f"by work-item ({127 - fault.work_item[0]}, 0, 0)" in fault.other.message
    assert np.array_equal(data, floats(256))


@pytest.mark.parametrize("limit", [64, 100], ids=["whole waves", "some lanes"])
def test_a_divergent_barrier(target, limit):
    fault = fault_of(target, "divergent_barrier", 1, 128, floats(128), limit)
    assert "divergent barrier" in fault.cause
    assert_at(fault, "skipped", str(fault))
    assert_at(fault.other, "reached", str(fault))
    assert fault.work_item == (limit, 0, 0)


def test_an_offset_counts_from_the_pointer(target):
    source, whole = floats(128), floats(100)
    view = HostPointer("view", whole[3:].ctypes.data, whole.ctypes.data, whole.ctypes.data + 400)
    given = HostPointer("source", source.ctypes.data, source.ctypes.data, source.ctypes.data + 512)
    with pytest.raises(
        lanemask.Fault, match="at offset 388 is outside buffer view, which has 400 bytes from offset -12"
    ):
        run_on_host(loaded(compiled(target)), "missing_check", 1, 128, [given, view])


def test_a_source_that_is_not_at_hand(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fault = fault_of(target, "missing_check", 1, 128, floats(128), floats(1))
    assert (fault.location.line, fault.source) == (line_of("unchecked"), "")


def test_a_program_is_loaded_once(target, monkeypatch):
    loaded(compiled(target))
    monkeypatch.setattr(programs, "LoadedProgram", None)
    lanemask.launch(compiled(target), "missing_check", 1, 128, [floats(128), floats(128)])


def test_a_profile_has_the_lines_of_the_source(target):
    with lanemask.profile() as profile:
        stats = lanemask.launch(compiled(target), "divergent_barrier", 1, 128, [floats(128), 128])
    [row] = [row for row in profile.rows if row.lds_accesses and not row.memory_accesses]
    assert (row.kernel, row.file, row.line) == ("divergent_barrier", "bugs.cu", line_of("reached"))
    assert sum(row.instructions for row in profile.rows) == stats.instructions
    assert any(
        line.startswith(f"bugs.cu:{row.line} ") and line.endswith("// reached") for line in str(profile).split("\n")
    )


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_the_command(target, flags, tmp_path, capsys):
    def run(kernel, *arguments):
        launch = {"kernel": kernel, "cpu": target, "grid": [1], "block": [128], "data": "d.npz", "ignore": ["x"]}
        (tmp_path / "k.json").write_text(json.dumps(launch | {"args": [{"buffer": "x"}, *arguments]}))
        status = main(["run", str(module_for(target)), "--launch", str(tmp_path / "k.json"), "--profile", *flags])
        return status, *capsys.readouterr()

    np.savez(tmp_path / "d.npz", x=floats(128))
    status, output, errors = run("missing_barrier")
    assert (status, output) == (1, "")
    assert errors.startswith(f"bugs.cu:{line_of('read')}:")
    assert f"\nbugs.cu:{line_of('written')}:" in errors
    status, output, errors = run("divergent_barrier", {"i32": 128})
    assert (status, errors) == (0, "")
    assert f"\nbugs.cu:{line_of('reached')} " in output
