"""A long launch shows its progress on a terminal, and Ctrl-C ends it."""

import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from ptx_kernels import HEADER

from lanemask.runtime import progress
from lanemask.runtime.programs import load_ptx
from lanemask.runtime.request import Request


def test_an_endless_launch_is_shown_and_ends_quietly(tmp_path):
    (tmp_path / "k.ptx").write_text(HEADER + ".entry spin() { again: bra again; }")
    (tmp_path / "k.json").write_text(json.dumps({"kernel": "spin", "grid": [7], "block": [32], "args": []}))
    script = "import sys, lanemask.runtime.progress as p, lanemask.cli.main as m; p._DELAY = 0; sys.exit(m.main())"
    flags = ["--launch", "k.json", "--save", "out.npz", "--stats", "s.json", "--max-steps", str(10**12)]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", script, "run", "k.ptx", *flags],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            shown = b""
            while b"0 of 7 workgroups" not in shown:
                assert select.select([screen], [], [], 60)[0], shown
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[0], process.returncode) == (b"", 130)
        finally:
            process.kill()
    while select.select([screen], [], [], 0)[0]:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l"), "the cursor stays hidden"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.json", "k.ptx"]


@pytest.mark.parametrize(("is_terminal", "delay"), [(False, 0), (True, 3600)], ids=["a pipe", "a short launch"])
def test_nothing_is_shown(monkeypatch, is_terminal, delay):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_DELAY", delay)
    with progress.shown("k", 1) as advance:
        assert (advance is not None) == is_terminal
    assert not stream.getvalue()


def test_finished_workgroups_are_counted():
    counts, request = [], Request("k", (1000, 1, 1), (1024, 1, 1), ())
    load_ptx(HEADER + ".entry k() { ret; }", "k.ptx").run(replace(request, progress=counts.append))
    assert counts == sorted(set(counts))
    assert 0 < counts[-1] < 1000
