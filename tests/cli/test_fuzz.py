import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import judges
import pytest

from lanemask.cli.main import main
from lanemask.validate.fuzz.seeds import Seeds
from lanemask.validate.fuzz.trials import try_seeds

COMMAND = [sys.executable, "-c", "import sys, lanemask.cli.main as m; sys.exit(m.main())", "fuzz"]


@pytest.fixture
def fuzz(capsys, tmp_path):
    def run(*arguments):
        status = main(["fuzz", "--out", str(tmp_path), *map(str, arguments)])
        output = capsys.readouterr()
        return status, (output.out + output.err).splitlines()

    return run


def wait_for(condition):
    while not condition():
        time.sleep(0.05)


@pytest.mark.parametrize("target", ["gfx1030", "gfx1100", "gfx1201", "gfx942", "sm_75", "sm_90"])
def test_a_short_campaign_finds_nothing(target):
    harvest = try_seeds(range(12), target, "")
    assert [(finding.seed, finding.failure.account) for finding in harvest.findings] == []
    assert len(harvest.opcodes) > 60


@pytest.mark.thorough
def test_a_killed_campaign_goes_on_where_it_was(fuzz, tmp_path):
    state = tmp_path / "sm_90.json"
    with subprocess.Popen([*COMMAND, "--target", "sm_90", "--count", "100000", "--out", tmp_path]) as process:
        wait_for(lambda: state.exists() or process.poll() is not None)
        process.kill()
    runs = json.loads(state.read_text())["done"]
    done, count = sum(run["until"] - run["from"] for run in runs), runs[-1]["until"] + 3
    status, lines = fuzz("--target", "sm_90", "--count", count)
    assert (status, lines[0]) == (0, f"resuming from {tmp_path}: {done} of {count} kernels are done")
    assert lines[1].startswith(f"tried {count - done} kernels")
    assert json.loads(state.read_text())["done"] == [{"from": 0, "until": count}]


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ctrl_c_is_quiet_while_the_workers_start_and_leaves_none(tmp_path):
    def handles_interrupts(child):
        caught = Path(f"/proc/{child}/status").read_text().partition("SigCgt:")[2].split()[0]
        is_worker = b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes()
        return is_worker and int(caught, 16) >> signal.SIGINT - 1 & 1

    def heed_interrupts():  # a background job, as CI may be, inherits that they are ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    arguments = [*COMMAND, "--target", "sm_90", "--out", tmp_path]
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "preexec_fn": heed_interrupts}
    with subprocess.Popen(arguments, **options) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        wait_for(lambda: process.poll() is not None or any(map(handles_interrupts, children.read_text().split())))
        # A terminal interrupts the parent at the same moment, and then a worker's complaint only sometimes gets out.
        for worker in filter(handles_interrupts, children.read_text().split()):
            os.kill(int(worker), signal.SIGINT)
        wait_for(lambda: (tmp_path / "sm_90.json").exists() or process.poll() is not None)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)  # a worker that lived would hold the pipe open


def test_a_missing_dask_is_named(fuzz, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert fuzz("--target", "sm_90", "--scheduler", "unused") == (
        1,
        ["error: --scheduler needs Dask: pip install 'lanemask[cluster]'"],
    )


@pytest.mark.thorough
def test_a_cluster_finishes_the_batch_of_a_worker_that_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        arguments = ["--target", "sm_90", "--count", "32", "--out", tmp_path, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as process:
            victim = cluster.workers[0]
            is_busy = lambda: cluster.scheduler.workers[victim.worker_address].processing  # noqa: E731
            wait_for(lambda: is_busy() or process.poll() is not None)
            assert is_busy()
            victim.process.process._process.kill()
            assert process.stdout.read().endswith("ok: no finding in 32 kernels for sm_90\n")
    assert json.loads((tmp_path / "sm_90.json").read_text())["done"] == [{"from": 0, "until": 32}]


@pytest.mark.thorough
def test_llc_is_fuzzed_too(fuzz):
    status, lines = fuzz("--target", "sm_90", "--count", 2, "--llc", judges.llvm("llc"))
    assert (status, lines[-1]) == (0, "ok: no finding in 2 kernels for sm_90")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["--target", "z80"], "unknown target 'z80'"), (["--target", "sm_90", "--llc", "no-such-llc"], "cannot run it")],
)
def test_what_cannot_work_is_refused_before_any_kernel(fuzz, tmp_path, arguments, complaint):
    status, [line] = fuzz(*arguments)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert complaint in line


@pytest.mark.parametrize(("text", "complaint"), [('{"version": 99}', "a later release"), ('{"version": 1, "bu', "1:")])
def test_a_state_that_cannot_be_read_is_left_alone(fuzz, tmp_path, text, complaint):
    (tmp_path / "sm_90.json").write_text(text)
    status, lines = fuzz("--target", "sm_90")
    assert (status, (tmp_path / "sm_90.json").read_text()) == (1, text)
    assert complaint in lines[0]


def test_seeds_are_missing_until_added_in_any_order():
    seeds = Seeds([range(8, 12), range(2, 4), range(4, 5)])
    assert seeds.runs == [range(2, 5), range(8, 12)]
    assert list(seeds.missing(range(1, 15), 2)) == [range(1, 2), range(5, 7), range(7, 8), range(12, 14), range(14, 15)]
    assert seeds.count_among(range(3, 9)) == 3
