"""Each command as a process: Ctrl-C, closed and full streams, and locales."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENTRY_POINTS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
COMPILERS = [
    "lanemask compile k.ll --target gfx1030",
    "lanemask-llc k.ll -mcpu=gfx1030 -o -",
    "lanemask-opt k.ll -S",
]
OTHERS = ["lanemask run k.ll --launch saxpy.json", "lanemask check k.ll", "lanemask reduce k.ll -o small.ll"]
FUZZ = "lanemask fuzz --target sm_90 --count 1"
EVERY = [*COMPILERS, *(pytest.param(line, marks=pytest.mark.thorough) for line in OTHERS)]
INTERRUPTED = (130, -signal.SIGINT)  # a shell shows both as 130


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for suffix in ("json", "npz"):
        shutil.copy(ROOT / "examples" / f"saxpy.{suffix}", ".")
    shutil.copy(ROOT / "examples" / "saxpy.ll", "k.ll")


def start(line, prelude="", closed=(), **options):
    """As the script that pip writes would."""
    name, *words = line.split()
    module, function = ENTRY_POINTS[name].split(":")
    script = f"import os, sys\n{prelude}\nfrom {module} import {function}\nsys.exit({function}())"

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        for descriptor in closed:
            os.close(descriptor)

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True} | options
    return subprocess.Popen([sys.executable, "-c", script, *words], preexec_fn=prepare, **options)


def ending(process):
    """The status and standard error, once every process that holds the streams has ended."""
    try:
        errors = process.communicate(timeout=120)[1]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    return process.returncode, errors.decode()


def pipe_as(name):
    """Opening it to write returns when a command has opened it to read."""
    Path(name).unlink(missing_ok=True)
    os.mkfifo(name)
    return Path(name)


@pytest.mark.parametrize(
    ("line", "module"),
    [*((line, "lanemask.core.errors") for line in [*COMPILERS, OTHERS[0]]), (OTHERS[0], "datetime")],  # NumPy's, from C
)
def test_ctrl_c_during_imports_ends_quietly(line, module):
    hook = f"lambda event, args: event == 'import' and args[0] == {module!r} and os.kill(os.getpid(), 2)"
    status, errors = ending(start(line, f"sys.addaudithook({hook})"))
    assert (status in INTERRUPTED, errors) == (True, "")


@pytest.mark.parametrize("line", EVERY)
def test_ctrl_c_at_work_ends_quietly(line):
    pipe, process = pipe_as("k.ll"), start(line)
    with pipe.open("w"):
        process.send_signal(signal.SIGINT)
    # Python acts on a signal that comes just before a read only when the read returns, so the pipe must be closed.
    status, errors = ending(process)
    assert (status in INTERRUPTED, errors) == (True, "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_write_leaves_no_temporary_file(number):
    hook = f"lambda event, args: event == 'os.rename' and '.tmp' in args[0] and os.kill(os.getpid(), {number:d})"
    assert ending(start(f"{COMPILERS[0]} -o k.s", f"sys.addaudithook({hook})")) == (-number, "")
    assert not list(Path().glob("*.tmp"))
    assert "s_endpgm" in Path("k.s").read_text()


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "only the parent is interrupted", "the parent is killed"],
)
def test_parallel_compilations_end_with_their_command(send, number):
    pipe, process = pipe_as("endless.ll"), start("lanemask compile endless.ll k.ll --target gfx1030 -o out/")
    with pipe.open("w"):
        send(process.pid, number)
        status, errors = ending(process)
    assert status in (128 + number, -number)
    assert "Traceback" not in errors
    assert not list(Path().rglob("*.tmp"))


def test_a_worker_that_dies_is_reported():
    Path("j.ll").touch()
    prelude = "os.register_at_fork(after_in_child=lambda: os._exit(9))"
    status, errors = ending(start("lanemask compile j.ll k.ll --target gfx1030 -o out/", prelude))
    assert (status, errors.count("\n")) == (1, 1)
    assert "a compiling process was killed" in errors


@pytest.mark.parametrize(
    "line",
    [
        *COMPILERS,
        "lanemask --help",
        "lanemask compile k.ll --target gfx1030 -o /dev/stdout",
        "lanemask compile k.ll --target gfx1030 --stats -o k.s",
        *(pytest.param(line, marks=pytest.mark.thorough) for line in OTHERS[:2]),
    ],
)
def test_a_closed_pipe_ends_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as stdout:
        assert ending(start(line, stdout=stdout))[1] == ""


@pytest.mark.parametrize("line", [COMPILERS[0], "lanemask --version", "lanemask-llc --help"])
def test_a_full_standard_output_is_one_error_and_not_ours(line):
    with open("/dev/full", "w") as stdout:
        status, errors = ending(start(line, stdout=stdout, env=os.environ | {"PYTHONUNBUFFERED": ""}))
    assert (status, errors.count("\n")) == (1, 1)
    assert errors.endswith("No space left on device\n")


def test_streams_that_are_not_needed_may_be_closed():
    assert ending(start(f"{COMPILERS[0]} -o k.s", closed=(0, 1))) == (0, "")
    assert "s_endpgm" in Path("k.s").read_text()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/{}"])
def test_a_stream_that_appends_to_a_file_keeps_what_it_has(name):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        line = f"{COMPILERS[0]} -o {name.format(log.fileno())}"
        assert ending(start(line, stdout=log, pass_fds=[log.fileno()])) == (0, "")
    assert Path("log").read_text().startswith("earlier\n")
    assert "s_endpgm" in Path("log").read_text()


@pytest.mark.parametrize("utf8_mode", ["", "0"])
def test_names_in_any_script_work_in_the_c_locale(utf8_mode):
    Path("ядро.ll").write_text(Path("k.ll").read_text().replace("@saxpy", '@"核"'), "utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": utf8_mode}
    assert ending(start("lanemask compile ядро.ll --target gfx1030 --stats -o 核.o", env=environment)) == (0, "")
    assert "核".encode() in Path("核.o").read_bytes()


@pytest.mark.thorough
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_colour_unless_it_declines_colour(no_color):
    environment = {name: value for name, value in os.environ.items() if "COLOR" not in name} | {"TERM": "xterm"}
    screen, terminal = pty.openpty()
    process = start(FUZZ, stderr=terminal, env=environment | ({"NO_COLOR": no_color} if no_color else {}))
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as stream, suppress(OSError):  # which is how a terminal ends
        while piece := stream.read(4096):
            shown += piece
    assert b"\x1b" not in process.communicate(timeout=120)[0]
    assert b"1/1" in shown
    assert bool(re.search(rb"\x1b\[(\d+;)*[39]\d[;m]", shown)) == (not no_color)


@pytest.mark.thorough
def test_a_pipe_gets_no_progress():
    assert ending(start(FUZZ, env=os.environ | {"TERM": "xterm"})) == (0, "")
