"""Files that users keep. `launch-1` and `findings-1` are as release 0.1 had them: add to them, but never edit them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from lanemask.cli.campaign import Campaign
from lanemask.cli.main import main
from lanemask.validate.failures import Compiler, Failure
from lanemask.validate.fuzz.trials import Finding, Harvest
from lanemask.validate.generate.kernels import generate

HERE = Path(__file__).parent
VERDICTS = """\
größe: ok, unchanged
out: ok, matches out_expected
near: ok, matches near_expected (rtol 0.001, atol 0)
halves: ok, matches halves_expected (rtol 0, atol 0.25)
scratch: ignored
"""
RUN = ["run", "every.ll", "--launch", "every.json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(HERE / "launch-1", tmp_path, dirs_exist_ok=True)
    shutil.copytree(HERE / "findings-1", tmp_path / "findings")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lanemask.cli.campaign._fingerprint", lambda llc: "stored")


def shape_of(path):
    return {key: type(value) for key, value in json.loads(Path(path).read_text()).items()}


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_a_launch_file_with_every_key(capsys, flags):
    assert (main([*RUN, *flags]), capsys.readouterr().out) == (0, VERDICTS)


@pytest.mark.parametrize(
    ("start", "line_end", "space"), [("\ufeff", "\r\n", " "), ("", "\r", "\t"), ("\n\n", "", "")], ids=range(3)
)
def test_it_means_the_same_however_it_is_saved(capsys, start, line_end, space):
    text = Path("every.json").read_text("utf-8").strip().replace("every.npz", "数据 é.npz")
    Path("пуск").mkdir()
    Path("every.npz").rename("пуск/数据 é.npz")
    Path("пуск/ü.json").write_bytes((start + text.replace("\n", line_end).replace(' "', f'{space}"')).encode())
    assert (main([*RUN[:-1], "пуск/ü.json"]), capsys.readouterr().out) == (0, VERDICTS)


def test_utf_16_is_named(capsys):
    Path("every.json").write_text(Path("every.json").read_text("utf-8"), "utf-16")
    assert main(RUN) == 1
    assert "UTF-16" in capsys.readouterr().err


def test_saved_buffers_and_counts():
    assert main([*RUN, "--save", "saved.npz", "--stats", "stats.json"]) == 0
    assert shape_of("stats.json") == {"instructions": int, "memory_stalls": int}
    with np.load("saved.npz") as saved, np.load("every.npz") as given:
        assert saved.files == ["größe", "out", "near", "halves", "scratch"]
        np.testing.assert_array_equal(saved["out"], given["out_expected"], strict=True)


def test_a_campaign_still_opens_and_its_command_runs():
    campaign = Campaign("findings", "gfx1030", "")
    assert (campaign.done.runs, campaign.findings) == ([range(24)], {"gfx1030-greedy-ddbb08": [2]})
    assert (campaign.opcodes, campaign.rules) == ({"BUFFER_GL0_INV", "BUFFER_GL1_INV"}, {"add <2 x i16>", "add i1"})
    finding = json.loads(Path("findings/gfx1030-greedy-ddbb08/seed-2.finding.json").read_text())
    assert main(finding["command"].split()[1:]) == 0  # a planted fault made it


def test_a_new_campaign_has_the_same_files_and_keys():
    shutil.rmtree("findings")
    failure = Failure("greedy", "its results are not those of the input")
    finding = Finding(2, Compiler("gfx1030"), generate(2, "gfx1030"), failure)
    Campaign("findings", "gfx1030", "").record(Harvest(range(24), [finding]))
    stored = sorted(path.relative_to(HERE / "findings-1") for path in (HERE / "findings-1").rglob("*"))
    assert sorted(path.relative_to("findings") for path in Path("findings").rglob("*")) == stored
    for path in stored:
        assert path.suffix != ".json" or shape_of("findings" / path) == shape_of(HERE / "findings-1" / path)


def test_a_run_of_seeds_cannot_end_before_it_begins(capsys):
    state = Path("findings/gfx1030.json")
    state.write_text(state.read_text().replace('"from": 0', '"from": 30'))
    assert main(["fuzz", "--target", "gfx1030"]) == 1
    assert capsys.readouterr().err.startswith("findings/gfx1030.json:7:13: error: expected a whole number from 30 up")
