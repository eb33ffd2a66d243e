"""`pytest --lanemask=gfx942,sm_90`. Every run of pytest imports this module, so the work is in the others."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lanemask", "running Triton and tinygrad kernels in lanemask's emulator")
    group.addoption("--lanemask", metavar="TARGETS", help="run each test once for each target, as in gfx942,sm_90")
    group.addoption("--lanemask-check", action="store_true", help="also run each kernel after every compiler pass")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This early, since a conftest.py may already ask Triton for its device."""
    options = early_config.known_args_namespace
    if options.lanemask is None:
        if options.lanemask_check:
            raise pytest.UsageError("--lanemask-check needs targets: add --lanemask=gfx942, for example")
        return
    from lanemask.pytest_plugin.collection import PerTarget
    from lanemask.pytest_plugin.summary import Summary
    from lanemask.pytest_plugin.targets import Targets

    targets = Targets(options.lanemask, options.lanemask_check)
    early_config.add_cleanup(targets.activate(targets.names[0]).close)
    early_config.pluginmanager.register(PerTarget(targets))
    early_config.pluginmanager.register(Summary(targets))
