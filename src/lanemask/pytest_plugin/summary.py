"""Says which tests really ran a kernel, so that a target in a test's name never claims too much."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass, field

import pytest

from lanemask.pytest_plugin.collection import target_of
from lanemask.pytest_plugin.targets import Targets
from lanemask.runtime import attended


@dataclass
class _Tally:
    launches: int = 0
    idle: list[str] = field(default_factory=list)  # the tests that passed without a launch


class Summary:
    """The counts travel in the tests' reports, which xdist's workers send home."""

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)
        self._launches_before = 0

    def pytest_report_header(self) -> str:
        checks = ", checking every pass" if self._targets.check else ""
        return f"lanemask: {' and '.join(self._targets.frameworks)} on {', '.join(self._targets.names)}{checks}"

    def pytest_runtest_logstart(self) -> None:
        self._launches_before = attended.launches

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" and (target := target_of(item)) is not None:
            if report.passed and self._targets.refusal:  # the test, or a subtest, has swallowed the skip
                report.outcome = "skipped"
                report.longrepr = str(item.path), (item.location[1] or 0) + 1, self._targets.refusal
            vars(report)["lanemask"] = target, attended.launches - self._launches_before
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "lanemask") and not hasattr(report, "context"):  # a subtest has one, and is counted later
            target, launches = report.lanemask
            self._tallies[target].launches += launches
            if report.passed and not launches:
                self._tallies[target].idle.append(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for framework, reason in self._targets.left_out.items():
            terminalreporter.write_line(f"lanemask: {framework} was not activated: {reason}", yellow=True)
        for target in filter(self._tallies.__contains__, self._targets.names):
            launches, idle = self._tallies[target].launches, self._tallies[target].idle
            line = f"lanemask: {launches} launch{'es' * (launches != 1)} on {target}"
            if idle:
                line += f"; {len(idle)} test{'s' * (len(idle) != 1)} passed without launching a kernel"
            terminalreporter.write_line(line, yellow=bool(idle))
            for test in sorted(idle) if terminalreporter.verbosity > 0 else []:
                terminalreporter.write_line(f"    {test}")
