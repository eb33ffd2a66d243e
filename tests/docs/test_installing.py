"""The manual's ways to install, each into a fresh environment outside the clone, which must then run the example.

Builds are pure, since a compiled one takes minutes and CI makes that once. uv stands in for pip, for its cache.
"""

import os
import shutil
import sys

import judges
import pytest
from docs.manual import PAGES, ROOT
from docs.workspace import commands_of

pytestmark = pytest.mark.thorough
COMMANDS = {anchor: commands_of(blocks[0]) for anchor, blocks in PAGES["installing.md"].sections().items()}
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "*.so", "build", "dist", "tests")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs lines in a clone, with an empty environment active."""
    shutil.which("uv") or judges.missing("needs uv")
    monkeypatch.chdir(shutil.copytree(ROOT, tmp_path / "clone", ignore=NOT_SOURCE))
    for name in [name for name in os.environ if name == "PYTHONPATH" or name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LANEMASK_PURE", "1")
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "0")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "environment"))

    def run(*lines):
        return judges.run("bash", "-ec", "\n".join(lines).replace("pip install", "uv pip install"))

    judges.run("uv", "venv", "--python", sys.executable, tmp_path / "environment")
    run("git init -q", "git add .", "git -c user.name=test -c user.email=test@example.org commit -qm all")
    return run


@pytest.mark.parametrize("lines", [*[[line] for line in COMMANDS["installing"]], COMMANDS["wheels"]])
def test_what_is_installed_runs_the_example(lines, shell):
    shell(*lines, "rm -r src")
    output = shell('"$VIRTUAL_ENV/bin/lanemask" run examples/saxpy.ll --launch examples/saxpy.json')
    assert output.endswith("y: ok, matches y_expected\n")


def test_the_extras_resolve(shell):
    [line] = COMMANDS["extras"]
    plan = shell(f"{line} --dry-run 2>&1")  # they are hundreds of megabytes
    assert all(f"+ {package}==" in plan for package in ("triton", "llvmlite", "nvidia-nvvm"))
