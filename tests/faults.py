"""Faults to plant in a copy of the package. Run as a script, it measures how `fuzz`, `check` and `reduce` find each."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).parents[1] / "src" / "lanemask"
SECONDS_TO_FIND = 300


class Fault(NamedTuple):
    culprit: str
    file: str
    old: str
    new: str
    target: str = "gfx1030"


# The first five are those that LLVM's passes of the same names once had.
FAULTS = {
    "proxy-chain": Fault(
        "nvptx-proxyreg-erasure",
        "nvptx/passes/proxy_erasure.py",
        "_root(proxy, sources) for",
        "sources[proxy.result] for",
        "sm_90",
    ),
    "stale-operand-index": Fault(
        "si-fold-operands",
        "amdgpu/passes/fold_operands/driver.py",
        "            index = 0\n            while index < len(user.operands):\n",
        "            for index in [i for i, o in enumerate(user.operands) if o.register is result and o.is_use]:\n",
    ),
    "removed-lcssa-phi": Fault(
        "si-i1-copies",
        "amdgpu/passes/i1_copies.py",
        "        for boolean in self._booleans:\n            phi = boolean.definition\n",
        "        self._is_boolean = set(self._function.registers)\n"
        "        read_phis = {each: self._behind_copy(self._behind_copy(each)) for each in self._function.registers}\n"
        "        self._behind_copy = read_phis.__getitem__\n"
        "        for boolean in self._booleans:\n            phi = boolean.definition\n",
    ),
    "half-a-web": Fault(
        "amdgpu-late-codegenprepare",
        "amdgpu/passes/late_prepare.py",
        "if all(_can_pack(value) for member in web for value in member.operands):",
        "if web := [member for member in web if all(map(_can_pack, member.operands))]:",
    ),
    "one-predecessor-of-an-exit": Fault(
        "machine-sink",
        "mir/passes/sink.py",
        "        definition = register.definition\n        return (",
        "        definition = register.definition\n"
        "        cycle = definition and self.cycles.innermost[definition.block.number]\n"
        "        if cycle and not self.cycles.contains(cycle, target.number):\n"
        "            [_] = target.predecessors\n"
        "        return (",
    ),
    "25-bit-multiply": Fault("amdgpu-isel", "amdgpu/select/pairs.py", ">> 24 & 0xFF == 0xFF", ">> 25 & 0x7F == 0x7F"),
    "dropped-carry": Fault(
        "amdgpu-isel", "amdgpu/select/pairs.py", "is_word(left[0], 0) or is_word(right[0], 0)", "is_word(right[1], -1)"
    ),
    "unsigned-high-word": Fault(
        "amdgpu-isel", "amdgpu/select/pairs.py", "words.sign_of(select, high) if is_signed else ZERO", "ZERO"
    ),
    "open-divergent-loops": Fault(
        "structurizecfg",
        "ir/passes/structurize/values.py",
        "phi.add_incoming(definition, exit.predecessors[0])",
        "phi.add_incoming(definition if definition.type.bits > 1 else Undefined(phi.type), exit.predecessors[0])",
    ),
    "stale-dominance": Fault(
        "structurizecfg", "ir/passes/structurize/driver.py", "        restore_dominance(function)\n", ""
    ),
    "unmerged-booleans": Fault(
        "si-i1-copies", "amdgpu/passes/i1_copies.py", "        self._merge_waiting_lanes(phi, inputs)\n", ""
    ),
    "dead-round-the-loop": Fault("greedy", "amdgpu/allocate/liveness.py", "        self._spread_over_cycles()\n", ""),
    "overwritten-copy-source": Fault(
        "greedy", "amdgpu/allocate/parallel_copy.py", " and readers.get(target, 0) == 0:", ":"
    ),
    "ordered-scalar-loads": Fault(
        "si-insert-waitcnts", "amdgpu/passes/waits.py", "scalars].issue(units, True)", "scalars].issue(units, False)"
    ),
    "waits-ignore-back-edges": Fault(
        "si-insert-waitcnts", "amdgpu/passes/forward_flow.py", "heappush(again, successor.number)", "pass"
    ),
}


class Planted:
    """The commands of a copy of lanemask that has one fault."""

    def __init__(self, fault, folder):
        self.fault, self.folder = fault, folder
        shutil.copytree(SOURCE, folder / "lanemask")
        path = folder / "lanemask" / fault.file
        path.write_text(path.read_text().replace(fault.old, fault.new))

    def start(self, *arguments, command="main"):
        script = f"import sys, lanemask.cli.{command} as command; sys.exit(command.main())"
        command = [sys.executable, "-c", script, *map(str, arguments)]
        environment = {**os.environ, "PYTHONPATH": str(self.folder), "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True)

    def run(self, *arguments):
        process = self.start(*arguments)
        return process.communicate()[0].splitlines(), process.returncode

    def first_finding(self):
        """The arguments of its `check` command, or None if the time is up."""
        with self.start("fuzz", "--target", self.fault.target, "--count", 1_000_000) as fuzz:
            timer = threading.Timer(SECONDS_TO_FIND, fuzz.kill)
            timer.start()
            command = next((line for line in fuzz.stdout if line.startswith("  lanemask check")), None)
            timer.cancel()
            fuzz.kill()
        return command and shlex.split(command)[2:]

    def reduced_size(self, finding):
        lines, _ = self.run("reduce", *finding, "-o", "small.ll")
        return int(re.search(r"(\d+) of \d+ instructions", lines[-1])[1])


def measure(name):
    with tempfile.TemporaryDirectory() as folder:
        planted, start = Planted(FAULTS[name], Path(folder)), time.monotonic()
        if not (finding := planted.first_finding()):
            return "escapes"
        seconds, verdict = time.monotonic() - start, planted.run("check", *finding)[0][-1]
        return (
            f"{Path(finding[0]).stem} after {seconds:.0f} s | {verdict} | {planted.reduced_size(finding)} instructions"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or FAULTS:
        print(f"{name} | {measure(name)}", flush=True)
