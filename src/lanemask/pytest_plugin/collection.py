"""Collects and runs each test module once for each target.

A module is imported anew each time. Its skip conditions, parameters and constants often depend on the GPU, and this
also serves `unittest.TestCase`, which pytest cannot parametrise.
"""

import sys
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Final

import pytest

from lanemask.pytest_plugin.targets import Targets

_TARGET: Final = pytest.StashKey[str]()
_METHOD_NAME: Final = pytest.StashKey[str]()


def target_of(node: pytest.Item | pytest.Collector) -> str | None:
    return next((owner.stash[_TARGET] for owner in node.listchain() if _TARGET in owner.stash), None)


class PerTarget:
    def __init__(self, targets: Targets) -> None:
        self._targets = targets

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        session.config.args = [each for argument in session.config.args for each in self._with_targets(argument)]

    def _with_targets(self, argument: str) -> list[str]:
        """`test.py::test[3]` stands for that case on every target."""
        test, bracket, case = argument.partition("[")
        if "::" not in test or not bracket or case.removesuffix("]").partition("-")[0] in self._targets.names:
            return [argument]
        return [f"{test}[{target}-{case}" for target in self._targets.names]

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        collectors = []
        for collector in (yield):
            if not isinstance(collector, pytest.Module):
                collectors.append(collector)
                continue
            for target in self._targets.names:
                collectors.append(type(collector).from_parent(parent, path=file_path))
                collectors[-1].stash[_TARGET] = target
        return collectors

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """It is the innermost wrapper, so that `--last-failed` sees the names with their targets."""
        if _TARGET in collector.stash and type(collector).__name__ != "DoctestModule":  # which may be any library's
            _forget_module(collector.path)
        with self._activated(collector):
            report = yield
        if (target := target_of(collector)) is not None:
            for node in report.result:
                if isinstance(node, pytest.Item):
                    _label(node, target)
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Tests have been chosen by their names. Now unittest needs those of its methods back."""
        for item in session.items:
            if _METHOD_NAME in item.stash:
                item.location, item.name = item.location, item.stash[_METHOD_NAME]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if isinstance(item, pytest.Function) and (module := item.module) is not None:  # for patching and pickling
            sys.modules[module.__name__] = module
            package, _, name = module.__name__.rpartition(".")
            if package in sys.modules:
                setattr(sys.modules[package], name, module)
        with self._activated(item):
            return (yield)

    def _activated(self, node: pytest.Item | pytest.Collector) -> AbstractContextManager[object]:
        target = target_of(node)
        return nullcontext() if target is None else self._targets.activate(target)


def _forget_module(path: Path) -> None:
    for name in [name for name in sys.modules if name.rpartition(".")[2] == path.stem]:
        if Path(getattr(sys.modules[name], "__file__", None) or "").resolve() == path.resolve():
            del sys.modules[name]


def _label(item: pytest.Item, target: str) -> None:
    test, bracket, case = item.name.partition("[")
    name = f"{test}[{target}-{case}" if bracket else f"{test}[{target}]"
    if isinstance(item, pytest.Function) and hasattr(item.cls, "skipTest"):
        item.stash[_METHOD_NAME] = item.name
    _rename(item, name)


def _rename(item: Any, name: str) -> None:
    """pytest has no public way to change an id: xdist sets the same field. So this makes sure that it has worked."""
    nodeid, item.name = item.nodeid.removesuffix(item.name) + name, name
    if hasattr(item, "_nodeid"):  # before pytest 9.2
        item._nodeid = nodeid
    elif hasattr(item, "_id"):
        item._id = type(item.id).parse(nodeid)
    if item.nodeid != nodeid:
        raise pytest.UsageError(f"--lanemask cannot name tests by their targets in pytest {pytest.__version__}")
