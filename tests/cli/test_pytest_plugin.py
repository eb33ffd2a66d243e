"""`pytest --lanemask`. Most tests put a recorder in place of the Triton plug-in, and so need no Triton."""

import sys
import tomllib
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

from lanemask.backends import find_backend
from lanemask.core.errors import Error
from lanemask.ir.target import Options
from lanemask.pytest_plugin import summary, targets  # noqa: F401

pytest_plugins = ["pytester"]
PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
PLUGIN = "-p", PROJECT["entry-points"]["pytest11"]["lanemask"]
BOTH = "--lanemask=gfx942,sm_90"
SUITE = """
import sys, unittest, pytest
from lanemask.triton import active

AT_IMPORT = active[-1]

@pytest.fixture(scope="module")
def made_for():
    yield active[-1]
    assert active[-1] == AT_IMPORT

def test_plain(request, made_for):
    assert made_for == active[-1] == AT_IMPORT == sys.modules[__name__].AT_IMPORT
    assert f"[{active[-1][0]}]" in request.node.nodeid

@pytest.mark.parametrize("size", [1, 2])
def test_sized(size):
    assert (active[-1][0], size) != ("sm_90", 2)

@pytest.mark.skipif(AT_IMPORT[0] == "gfx942", reason="NVIDIA only")
def test_skipped():
    pass

class TestOld(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.made_for = active[-1]

    def test_method(self):
        assert self.made_for == active[-1] == AT_IMPORT
"""
OUTCOMES = {
    "test_plain[gfx942]": "passed",
    "test_sized[gfx942-1]": "passed",
    "test_sized[gfx942-2]": "passed",
    "test_skipped[gfx942]": "skipped",
    "TestOld::test_method[gfx942]": "passed",
    "test_plain[sm_90]": "passed",
    "test_sized[sm_90-1]": "passed",
    "test_sized[sm_90-2]": "failed",
    "test_skipped[sm_90]": "passed",
    "TestOld::test_method[sm_90]": "passed",
}


@pytest.fixture(scope="module", autouse=True)
def imported_already():
    """pytester forgets the modules that a test imports, and ours must not be loaded twice."""
    for target in ("gfx942", "sm_90"):
        find_backend(target, "", Options())


@pytest.fixture(autouse=True)
def only_this_plugin(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def active(pytester, monkeypatch):
    stack = []

    def activate(target, check):
        stack.append((target, check))
        undo = ExitStack()
        undo.callback(stack.pop)
        return undo

    monkeypatch.setitem(sys.modules, "lanemask.triton", SimpleNamespace(activate=activate, active=stack))
    monkeypatch.setattr(targets, "find_spec", {"triton": True}.get)
    pytester.makepyfile(test_k=SUITE)
    yield stack
    assert not stack


def outcomes(pytester, *arguments):
    reports = pytester.inline_run(*PLUGIN, *arguments).getreports("pytest_runtest_logreport")
    decisive = [report for report in reports if report.when == "call" or not report.passed]
    return {report.nodeid.partition("::")[2]: report.outcome for report in decisive}


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_each_test_runs_once_for_each_target(pytester, active, mode):
    assert outcomes(pytester, BOTH, f"--import-mode={mode}") == OUTCOMES


@pytest.mark.parametrize(
    ("arguments", "chosen"),
    [
        (["-k", "sm_90 and method"], ["TestOld::test_method[sm_90]"]),
        (["test_k.py::TestOld::test_method[sm_90]"], ["TestOld::test_method[sm_90]"]),
        (["test_k.py::test_plain"], ["test_plain[gfx942]", "test_plain[sm_90]"]),
        (["test_k.py::test_sized[2]"], ["test_sized[gfx942-2]", "test_sized[sm_90-2]"]),
        (["test_k.py::test_sized[sm_90-1]"], ["test_sized[sm_90-1]"]),
    ],
)
def test_choosing_tests(pytester, active, arguments, chosen):
    assert outcomes(pytester, BOTH, *arguments) == {name: OUTCOMES[name] for name in chosen}


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_a_module_that_skips_itself_on_one_target(pytester, active, mode):
    pytester.makepyfile(
        test_k="""
        import pytest
        from lanemask.triton import active
        if active[-1][0] == "gfx942":
            pytest.skip("NVIDIA only", allow_module_level=True)
        def test_k():
            pass
        """
    )
    assert outcomes(pytester, BOTH, f"--import-mode={mode}") == {"test_k[sm_90]": "passed"}


def test_the_last_failure_runs_again(pytester, active):
    outcomes(pytester, BOTH)
    assert outcomes(pytester, BOTH, "--last-failed") == {"test_sized[sm_90-2]": "failed"}


def test_checking_reaches_a_conftest(pytester, active):
    pytester.makeconftest("from lanemask.triton import active; assert active[-1] == ('gfx1100', True)")
    assert outcomes(pytester, "--lanemask=gfx1100", "--lanemask-check", "-k", "plain") == {
        "test_plain[gfx1100]": "passed"
    }


def test_the_summary_names_the_tests_that_ran_no_kernel(pytester, active):
    result = pytester.runpytest(*PLUGIN, "--lanemask=sm_90", "-v", "-k", "plain")
    line = "lanemask: 0 launches on sm_90; 1 test passed without launching a kernel"
    result.stdout.fnmatch_lines(["lanemask: triton on sm_90", line, "    test_k.py::test_plain?sm_90?"])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--lanemask=gfx942,h100", "unknown target 'h100'"),
        ("--lanemask=sm_20", "sm_20"),
        ("--lanemask=", "unknown target ''"),
        ("--lanemask-check", "needs targets"),
    ],
)
def test_a_wrong_option_is_a_usage_error(pytester, active, option, message):
    result = pytester.runpytest(*PLUGIN, option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()


def test_it_is_an_error_to_have_neither_framework(pytester, monkeypatch):
    monkeypatch.setattr(targets, "find_spec", {}.get)
    assert "neither Triton nor tinygrad" in pytester.runpytest(*PLUGIN, BOTH).stderr.str()


def test_a_framework_that_cannot_be_used_is_left_out_unless_it_is_the_only_one(pytester, active, monkeypatch):
    def refuse(target, check):
        raise Error("it is too old")

    monkeypatch.setitem(sys.modules, "lanemask.tinygrad", SimpleNamespace(activate=refuse))
    monkeypatch.setattr(targets, "find_spec", {"triton": True, "tinygrad": True}.get)
    result = pytester.runpytest(*PLUGIN, BOTH, "-q", "-k", "plain")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["lanemask: tinygrad was not activated: it is too old"])
    monkeypatch.setattr(targets, "find_spec", {"tinygrad": True}.get)
    assert "--lanemask: it is too old" in pytester.runpytest(*PLUGIN, BOTH).stderr.str()


def test_without_the_option_nothing_changes(pytester):
    pytester.makepyfile("""
        import sys
        def test_k(request):
            assert request.node.name == "test_k"
            assert not {"numpy", "triton", "tinygrad", "lanemask.backends", "lanemask.runtime"} & set(sys.modules)
    """)
    result = pytester.runpytest_subprocess(*PLUGIN)
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("lanemask:*")


def test_real_kernels_under_xdist(pytester):
    for name in ("triton", "tinygrad"):
        if targets.find_spec(name) is None:
            pytest.skip(f"needs {name}")
    pytester.makepyfile(
        test_triton_user="""
        import numpy as np, triton, triton.language as tl

        BACKEND = triton.runtime.driver.active.get_current_target().backend

        @triton.jit
        def count(out, BLOCK: tl.constexpr):
            tl.store(out + tl.arange(0, BLOCK), tl.arange(0, BLOCK))

        AT_IMPORT = np.zeros(16, np.int32)
        count[(1,)](AT_IMPORT, 16)

        def test_count(request):
            out = np.zeros(16, np.int32)
            kernel = count[(1,)](out, 16)
            assert out.tolist() == AT_IMPORT.tolist() == list(range(16))
            assert ("ptx" in kernel.asm) == (BACKEND == "cuda") == ("sm_90" in request.node.name)
        """,
        test_tinygrad_user="""
        import unittest
        from tinygrad import Tensor

        class TestOps(unittest.TestCase):
            def test_add(self):
                total = Tensor([1, 2]) + 1
                self.assertEqual((total.tolist(), total.device), ([2, 3], "GFX942"))

            def test_forgiving(self):
                try:
                    (Tensor([1, 2]) * 3).tolist()
                except BaseException:
                    pass
        """,
    )
    result = pytester.runpytest_subprocess(*PLUGIN, BOTH, "-p", "xdist.plugin", "-n2", "-rs")
    result.assert_outcomes(passed=4, skipped=2)
    result.stdout.fnmatch_lines(
        ["lanemask: 3 launches on gfx942", "lanemask: 1 launch on sm_90", "SKIPPED*AMD targets only*"]
    )


def test_a_target_that_only_tinygrad_has(pytester):
    if not all(map(targets.find_spec, ("triton", "tinygrad"))) or version("triton").startswith(("3.7", "3.8")):
        pytest.skip("needs tinygrad, and a Triton without RDNA 2")
    pytester.makepyfile("""
        import triton
        from tinygrad import Device

        def test_triton():
            assert triton.runtime.driver.active.get_current_target().arch == "gfx1100"

        def test_tinygrad(request):
            assert Device.default.arch in request.node.name
    """)
    result = pytester.runpytest_subprocess(*PLUGIN, "--lanemask=gfx1100,gfx1030", "-rs")
    result.assert_outcomes(passed=3, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*no longer supports gfx1030*"])
