"""A campaign's folder: how far it got, and a subfolder for each distinct finding. docs/fuzzing.md has the format."""

import hashlib
import json
import os
import re
import shlex
from pathlib import Path
from typing import Any, Final

import lanemask
from lanemask.cli import files
from lanemask.core.errors import Error, Location, Source
from lanemask.runtime import json_text
from lanemask.validate.fuzz.seeds import Seeds
from lanemask.validate.fuzz.trials import Finding, Harvest
from lanemask.validate.launches import as_files

FORMAT_VERSION: Final = 1


class Campaign:
    """`findings` has the seeds that showed each finding, under the name of its subfolder."""

    def __init__(self, folder: str, target: str, llc: str) -> None:
        self.folder = Path(folder)
        self.done = Seeds()
        self.findings: dict[str, list[int]] = {}
        self.opcodes: set[str] = set()
        self.rules: set[str] = set()
        self.unchecked = 0
        self._name = "llc-" * bool(llc) + target
        self._path = self.folder / f"{self._name}.json"
        self._build = _fingerprint(llc)
        _make_folder(self.folder)
        if self._path.exists():
            self._resume(json_text.parse(Source(str(self._path), files.read_text(str(self._path)))))

    def _resume(self, state: json_text.Node) -> None:
        if state.member("version").integer(1) > FORMAT_VERSION:
            raise state.member("version").error("a later release of lanemask wrote this campaign")
        if state.member("build").string() != self._build:  # what another compiler passed says nothing about this one
            return
        self.done = Seeds(map(_run_of_seeds, state.member("done").items()))
        findings = state.member("findings").members().items()
        self.findings = {name: [seed.integer() for seed in seeds.items()] for name, seeds in findings}
        self.opcodes, self.rules = (
            {name.string() for name in state.member(key).items()} for key in ("opcodes", "rules")
        )
        self.unchecked = state.member("unchecked").integer(0)

    def record(self, harvest: Harvest) -> list[tuple[Finding, str]]:
        """The findings that are new, each with its command. They are on disk before their seeds count as done."""
        new = []
        for finding in harvest.findings:
            digest = hashlib.sha256(finding.failure.symptom.encode()).hexdigest()[:6]
            name = re.sub(r"[^\w-]", "-", f"{self._name}-{finding.failure.culprit}-{digest}")
            if name not in self.findings:
                new.append((finding, self._save(finding, name)))
            self.findings.setdefault(name, []).append(finding.seed)
        self.done.add(harvest.seeds)
        self.opcodes |= harvest.opcodes
        self.rules |= harvest.rules
        self.unchecked += harvest.unchecked
        state = {"build": self._build, "done": [{"from": run.start, "until": run.stop} for run in self.done.runs]}
        counts = {"unchecked": self.unchecked, "opcodes": sorted(self.opcodes), "rules": sorted(self.rules)}
        _write_json(self._path, {**state, "findings": self.findings, **counts})
        return new

    def _save(self, finding: Finding, name: str) -> str:
        """Files are named by their seed, so those of earlier campaigns stay."""
        compiler, failure, stem = finding.compiler, finding.failure, self.folder / name / f"seed-{finding.seed}"
        launch, arrays = as_files(finding.case.launch, compiler.target, compiler.features, f"{stem.name}.npz")
        command = f"lanemask check {shlex.join([f'{stem}.ll', '--launch', f'{stem}.json'])} {compiler.flags}"
        _make_folder(stem.parent)
        for suffix, data in ((".ll", finding.case.text.encode()), (".npz", arrays), (".json", launch)):
            files.write_bytes(f"{stem}{suffix}", data)
        facts = {"target": compiler.target, "seed": finding.seed, "pass": failure.culprit, "symptom": failure.symptom}
        _write_json(Path(f"{stem}.finding.json"), {**facts, "command": command, "report": failure.account.split("\n")})
        return command


def _run_of_seeds(run: json_text.Node) -> range:
    start = run.member("from").integer(0)
    return range(start, run.member("until").integer(start))


def _fingerprint(llc: str) -> str:
    paths = [*Path(lanemask.__file__).parent.rglob("*"), *[Path(llc)] * bool(llc)]
    stamps = [(path.name, path.stat()) for path in sorted(paths) if path.is_file() and path.suffix != ".pyc"]
    return hashlib.sha256(repr([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stamps]).encode()).hexdigest()


def _make_folder(path: Path) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make this folder: {error.strerror}", Location(str(path))) from None


def _write_json(path: Path, members: dict[str, Any]) -> None:
    files.write_bytes(str(path), json.dumps({"version": FORMAT_VERSION, **members}, indent=1).encode() + b"\n")
