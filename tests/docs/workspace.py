"""A folder that looks like a clone, in which the manual's blocks are carried out as a reader would."""

import doctest
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig

import judges
import pytest
from docs.manual import ROOT

from lanemask.runtime.launch_file import LaunchFile

FILE_NAME = re.compile(r"[#;] ([\w./-]+\.\w+)\n")
FAILURE = re.compile(r"# exits (\d+)$")
COMPARISON = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FRAMEWORKS = ("triton", "tinygrad")


def commands_of(block):
    return block.code.replace("\\\n", "").splitlines()


class Workspace:
    """`stand_in` gives the command to run for one of the manual's, or None."""

    def __init__(self, folder, stand_in):
        self.folder, self._stand_in = folder, stand_in
        self.environment = os.environ | {
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "TRITON_CACHE_DIR": str(folder / "cache"),
            "TRITON_DEFAULT_FP_FUSION": "1",  # or else Triton 3.9 warns
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copy(ROOT / "pyproject.toml", folder)
        (folder / "docs").mkdir()
        (folder / "tests").mkdir()
        for path in (ROOT / "tests").iterdir():
            if path.name != "lit":  # to which a how-to adds a file
                (folder / "tests" / path.name).symlink_to(path)

    def copy_the_source(self):
        """From here on, commands run this folder's source, whichever build is installed."""
        for name in ("src", "scripts", "docs", "tests/lit"):
            shutil.copytree(ROOT / name, self.folder / name, ignore=shutil.ignore_patterns("*.so"), dirs_exist_ok=True)
        self.environment |= {"PYTHONPATH": str(self.folder / "src"), "PYTHONDONTWRITEBYTECODE": ""}

    def carry_out(self, block):
        if name := FILE_NAME.match(block.code):
            (self.folder / name[1]).write_text(block.code)
        elif block.language == "diff":
            self._patch(block)
        elif block.language == "json":
            LaunchFile(block.code, str(self.folder / "examples/launch.json"))
        else:
            _require_tools(block.code)
            output = self._run_python(block) if block.language == "python" else self._run_commands(block)
            is_as_shown = block.output is None or doctest.OutputChecker().check_output(block.output, output, COMPARISON)
            assert is_as_shown, f"{block.place} prints:\n{output}"

    def _run_python(self, block):
        (self.folder / "snippet.py").write_text(block.code)
        return self._run(block, [sys.executable, "snippet.py"], 0)

    def _run_commands(self, block):
        output = ""
        for written in commands_of(block):
            failure = FAILURE.search(written)
            if command := self._stand_in(written):
                output += self._run(block, ["bash", "-o", "pipefail", "-c", command], int(failure[1]) if failure else 0)
        return output

    def _run(self, block, command, status):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, cwd=self.folder, env=self.environment, text=True, check=False, **pipes)
        assert done.returncode == status, f"{block.place}: {command[-1]} exits {done.returncode}:\n{done.stdout}"
        return done.stdout

    def _patch(self, block):
        """A hunk has no line numbers: it goes where its old text begins a line, which must be in one place."""
        for name, hunks in re.findall(r"(?ms)^\+\+\+ (\S+)\n(.*?)(?=^\+\+\+ |\Z)", block.code):
            text = "\n" + (self.folder / name).read_text()
            for hunk in hunks.split("@@\n"):
                old, new = (
                    "".join(f"\n{line[1:]}" for line in hunk.splitlines() if line[:1] != other) for other in "+-"
                )
                assert text.count(old) == 1, f"{block.place}: {name} must have this once:{old}"
                text = text.replace(old, new)
            (self.folder / name).write_text(text[1:])


def _require_tools(code):
    for name in re.findall(r"\b(llc|llvm-mc|llvm-readobj|clang)-22\b", code):
        judges.llvm(name)
    for name in re.findall(r"(?m)^(ptxas|chromium) ", code):
        getattr(judges, name)()
    for name in FRAMEWORKS:
        if re.search(rf"import .*{name}|--lanemask=", code) and importlib.util.find_spec(name) is None:
            pytest.skip(f"needs {name}")
