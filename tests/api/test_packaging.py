"""The sdist and the pure wheel, built from a copy of the tree and used outside it. CI tests the compiled wheel."""

import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

import lanemask

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
STEM = f"lanemask-{lanemask.__version__}"
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "*.so", "build", "dist", "corpus")


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def build(kind, folder, **variables):
    script = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    environment = {name: value for name, value in os.environ.items() if name not in ("LANEMASK_PURE", "PYTHONPATH")}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return shutil.copytree(ROOT, tmp_path_factory.mktemp("tree") / "lanemask", ignore=NOT_SOURCE)


@pytest.fixture(scope="module")
def sdist(tree, tmp_path_factory):
    """Unpacked."""
    (tree / "examples" / "__pycache__").mkdir()
    (tree / "examples" / "__pycache__" / "junk.pyc").touch()
    done = build("sdist", tree)
    assert done.returncode == 0, done.stderr
    shutil.rmtree(tree / "examples" / "__pycache__")
    folder = tmp_path_factory.mktemp("sdist")
    with tarfile.open(tree / "dist" / f"{STEM}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / STEM


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    """Unpacked."""
    source = shutil.copytree(sdist, tmp_path_factory.mktemp("source") / STEM)
    (source / "build" / "lib" / "lanemask").mkdir(parents=True)
    (source / "build" / "lib" / "lanemask" / "left_by_an_earlier_build.py").touch()
    done = build("wheel", source, LANEMASK_PURE="1", CC="no-such-compiler")
    assert done.returncode == 0, done.stderr
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(source / "dist" / f"{STEM}-py3-none-any.whl") as archive:
        archive.extractall(folder)
    return folder


def test_the_two_versions_agree():
    assert PROJECT["version"] == lanemask.__version__


@pytest.mark.thorough
def test_the_sdist_has_what_a_build_and_a_reader_need_and_no_more(tree, sdist):
    wanted = {name for name in files_in(tree) if name.startswith(("src/lanemask/", "docs/", "examples/"))}
    wanted |= {"MANIFEST.in", "README.md", "pyproject.toml", "setup.py", "scripts/lean_imports.py", "scripts/mypyc.ini"}
    assert {name for name in files_in(sdist) if ".egg-info/" not in name} == wanted | {"PKG-INFO", "setup.cfg"}


@pytest.mark.thorough
def test_the_pure_wheel_has_every_file_of_the_package_and_no_more(tree, wheel):
    assert {path.name for path in wheel.iterdir()} == {"lanemask", f"{STEM}.dist-info"}
    assert files_in(wheel / "lanemask") == files_in(tree / "src" / "lanemask")


@pytest.mark.thorough
def test_the_pure_wheel_runs_the_example_and_writes_what_this_build_does(wheel, sdist, tmp_path):
    def output(*words):
        command, environment = [sys.executable, "-m", "lanemask", *words], os.environ | {"PYTHONPATH": str(wheel)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout

    example = sdist / "examples" / "saxpy.ll"
    assert b"interpreted" in output("--version")
    assert output("run", example, "--launch", example.with_suffix(".json"))
    for target, format in (("gfx1100", "hsaco"), ("gfx942", "hsaco"), ("sm_90", "ptx")):
        source = ROOT / "tests" / "corpus" / "sgemm_tiled" / ("sm_90.ll" if format == "ptx" else "gfx1030.ll")
        program = lanemask.compile(source.read_text(), target)
        expected = program.binary or program.text.encode()
        assert output("compile", source, "--target", target, "--format", format) == expected


@pytest.mark.thorough
def test_without_a_c_compiler_the_build_says_what_to_do(sdist, tmp_path):
    done = build("wheel", shutil.copytree(sdist, tmp_path / STEM), CC="no-such-compiler")
    assert done.returncode == 1
    assert "no-such-compiler" in done.stderr
    assert "LANEMASK_PURE=1 pip install" in done.stderr
    assert "Traceback" not in done.stderr
