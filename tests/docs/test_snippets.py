"""Every fenced block of the manual is run or used. docs/development.md says how one is written."""

import os
import re
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
from docs.manual import PAGES, ROOT
from docs.workspace import FILE_NAME, Workspace, commands_of

GENERATED = "targets.md"  # its blocks are lists, which tests/pipeline/test_targets_page.py checks
INSTALLS = ("installing.md#installing", "installing.md#wheels", "installing.md#extras")  # see test_installing.py
CHEAP = ("README.md#lanemask", "python.md#lanemaskcompile", "python.md#lanemasklaunch", "commands.md#compile")
# The commands that a test cannot run, with what covers them.
NOT_RUN = {
    r"uv sync|source \.venv/bin/activate": "the tests already run in that environment",
    r"(uv run )?pytest( -m '')?( +#|$)|\.ci/run": "is this suite",
}
# The nearest form of the others that cannot run as they stand.
STAND_INS = {
    r"^uv run (--no-editable )?": "",
    r"--count \d+": "--count 4",
    r"^PYTHONPATH=tests ": "PYTHONPATH=tests:$PYTHONPATH ",
    r"^lanemask (?=run .*--device cuda)": f"python {Path(__file__).parent / 'mock_gpu.py'} ",
    r"^chromium ": "chromium --user-data-dir=profile --disable-background-networking "
    + "--no-sandbox " * (os.geteuid() == 0),
}
SCHEDULER = r"(?<=--scheduler )\S+"
# What a how-to adds and lanemask already has is first taken out of the copy.
ALREADY_THERE = {"adding-an-instruction.md": r"(?m)^.*V_LERP_U8.*\n", "adding-a-processor.md": r" gfx1153:58"}


def walks():
    """What a reader does in one go: a section, or the whole of a how-to."""
    for page in PAGES.values():
        if page.name.startswith("adding-"):
            yield page.name, [block for blocks in page.sections().values() for block in blocks]
        elif page.name != GENERATED:
            yield from ((f"{page.name}#{anchor}", blocks) for anchor, blocks in page.sections().items())


WALKS = {name: blocks for name, blocks in walks() if name not in INSTALLS}
BLOCKS = [block for blocks in WALKS.values() for block in blocks]
COMMANDS = [command for block in BLOCKS if block.language == "sh" for command in commands_of(block)]


@pytest.fixture
def workspace(tmp_path):
    def stand_in(command):
        if any(re.match(pattern, command) for pattern in NOT_RUN):
            return None
        for pattern, replacement in STAND_INS.items():
            command = re.sub(pattern, replacement, command)
        return re.sub(SCHEDULER, lambda _: start_cluster(), command)

    def start_cluster():
        options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
        cluster = pytest.importorskip("distributed").LocalCluster(
            n_workers=1, threads_per_worker=1, local_directory=tmp_path, **options
        )
        return clusters.enter_context(cluster).scheduler_address

    with ExitStack() as clusters:
        yield Workspace(tmp_path, stand_in)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in CHEAP else pytest.mark.thorough) for name in WALKS]
)
def test_a_reader_can_follow(name, workspace):
    if any(block.language == "diff" for block in WALKS[name]):
        workspace.copy_the_source()
    if name in ALREADY_THERE:
        paths = [
            path for path in workspace.folder.glob("src/**/*.py") if re.search(ALREADY_THERE[name], path.read_text())
        ]
        assert paths
        for path in paths:
            path.write_text(re.sub(ALREADY_THERE[name], "", path.read_text()))
    for block in WALKS[name]:
        workspace.carry_out(block)


def test_every_block_is_of_a_kind_that_is_run_or_used():
    def is_accounted_for(block):
        return block.language in ("sh", "python", "diff", "json") or FILE_NAME.match(block.code)

    assert [block.place for block in BLOCKS if not is_accounted_for(block)] == []


def test_no_exception_outlives_its_command():
    patterns = [*NOT_RUN, *STAND_INS, SCHEDULER]
    assert [pattern for pattern in patterns if not any(re.search(pattern, command) for command in COMMANDS)] == []
    assert {*CHEAP, *ALREADY_THERE} <= set(WALKS)


def test_ci_runs_the_readmes_first_commands_as_they_stand():
    script = (ROOT / ".ci/run").read_text()
    for command in commands_of(WALKS["README.md#lanemask"][0]):
        assert f"\n{command.partition('#')[0].strip()}" in script


def test_the_extras_are_those_of_the_package():
    extras = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"])
    named = {
        name
        for page in PAGES.values()
        for names in re.findall(r"pip install '[^']*\[(.*?)\]", page.text)
        for name in names.split(",")
    }
    assert named <= extras <= set(PAGES["installing.md"].code_spans)
