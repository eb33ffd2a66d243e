"""Every way to run a kernel refuses what is past the limits of docs/launch-files.md."""

import json
from pathlib import Path

import pytest
from harness import TARGETS, for_target

import lanemask
from lanemask.cli.main import main

HUGE = "[4000000000 x i64]"
COMMANDS = ("run", "run --interpret", "check", "reduce -o small.ll")
TOUCH = "store volatile i8 1, ptr addrspace({}) {}\n"
# A kernel's body, its variables, changes to its launch, and a figure that the refusal gives.
EXCESSES = {
    "grid": ("", "", {"grid": [1 << 16, 1 << 15]}, "2147483648 work-items"),
    "shared_bytes": ("", "", {"shared_bytes": 1 << 70}, str(1 << 70)),
    "global": (TOUCH.format(1, "@g"), f"@g = addrspace(1) global {HUGE} zeroinitializer", {}, "4294967296"),
    "smaller global": (TOUCH.format(1, "@g"), f"@g = addrspace(1) global [{1 << 31} x i8] undef", {}, "1073741824"),
    "globals": (
        "".join(TOUCH.format(1, f"@g{n}") for n in range(64)),
        "".join(f"@g{n} = addrspace(1) global [{1 << (30 if n else 4)} x i8] zeroinitializer\n" for n in range(64)),
        {},
        "1073741824",
    ),
    "alloca": (f"%a = alloca {HUGE}, addrspace(STACK)\n" + TOUCH.format("STACK", "%a"), "", {}, "32000000000"),
    "lds": (TOUCH.format(3, "@g"), f"@g = addrspace(3) global {HUGE} undef", {}, "32000000000"),
}
pytestmark = [pytest.mark.parametrize("target", TARGETS), pytest.mark.parametrize("excess", EXCESSES)]


@pytest.fixture
def case(excess, target, tmp_path, monkeypatch):
    body, variables, changes, figure = EXCESSES[excess]
    text = f"define KERNEL void @k() {{\n{body}ret void\n}}\n{variables}"
    text = for_target(text.replace("STACK", "0" if target == "sm_90" else "5"), target)
    monkeypatch.chdir(tmp_path)
    return text, {"kernel": "k", "grid": [1], "block": [1], "args": [], **changes}, figure


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_refuses(case, target, command, capsys):
    text, launch, figure = case
    Path("k.ll").write_text(text)
    Path("k.json").write_text(json.dumps({"cpu": target, **launch}))
    assert main([*command.split(), "k.ll", "--launch", "k.json"]) == 1
    assert figure in "".join(capsys.readouterr())
    assert not Path("small.ll").exists()


def test_python_refuses(case, target):
    text, launch, figure = case
    with pytest.raises(lanemask.Error, match=figure):
        lanemask.launch(lanemask.compile(text, target), **launch)
