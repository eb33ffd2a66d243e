"""A short seeded campaign on each reader, and the judge itself."""

from types import SimpleNamespace

import pytest
from mutations import campaign

from lanemask.core.errors import Error, InternalError, Location


@pytest.mark.parametrize("name", campaign.READERS)
def test_a_mutant_is_accepted_or_refused_with_its_place(name):
    reader = campaign.load(name)
    tally = campaign.judge(reader, campaign.mutants(reader, reader.seeds(), 0, reader.EVERYDAY))
    assert not tally.findings
    assert tally.accepted
    assert tally.refused


def _misread(text):
    while text == "hang":
        pass
    if text == "unlocated":
        raise Error("no", Location("file"))
    if text in ("refused", "internal"):
        raise (Error if text == "refused" else InternalError)("no", Location("file", 1, 1))
    return int(text)


def test_the_judge_tells_each_kind_of_failure(monkeypatch):
    monkeypatch.setattr(campaign, "CPU_SECONDS", 0.2)
    inputs = ["1", "refused", "crash", "x", "unlocated", "internal", "hang"]
    tally = campaign.judge(SimpleNamespace(read=_misread), inputs)
    assert str(tally) == "7 inputs, 1 accepted, 1 refused, 4 findings"
    assert [finding.smallest for finding in tally.findings.values()] == ["x", "unlocated", "internal", "hang"]
