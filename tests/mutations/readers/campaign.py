"""The file in which `lanemask fuzz` keeps its progress, as far as the seeds that are left to try."""

import functools
import tempfile
from pathlib import Path
from unittest import mock

from mutations import json_edits

from lanemask.cli.campaign import Campaign
from lanemask.validate.fuzz.trials import Harvest

EVERYDAY = 500
STORED = Path(__file__).parents[2] / "cli" / "findings-1" / "gfx1030.json"
WANTED = range(64)

mutate = json_edits.mutate
_folder = functools.cache(tempfile.TemporaryDirectory)


def seeds():
    text = STORED.read_text()
    return [text, text.replace('"done": [', '"done": [{"from": 40, "until": 48}, {"from": 32, "until": 33},')]


def read(text):
    Path(_folder().name, STORED.name).write_text(text, "utf-8")
    with mock.patch("lanemask.cli.campaign._fingerprint", lambda llc: "stored"):
        campaign = Campaign(_folder().name, "gfx1030", "")
    left = [seed for batch in campaign.done.missing(WANTED, 8) for seed in batch]
    assert len(set(left)) == len(left) == len(WANTED) - campaign.done.count_among(WANTED)
    "".join(campaign.findings).encode()
    campaign.record(Harvest(WANTED))
