"""A long campaign on one reader: PYTHONPATH=tests python -m mutations ir --seed 1 --count 100000"""

import argparse
import resource
import tempfile
from pathlib import Path

from mutations import campaign

ADDRESS_SPACE = 4 << 30  # so that a huge allocation fails before the machine does

parser = argparse.ArgumentParser(prog="python -m mutations", description=__doc__)
parser.add_argument("reader", choices=campaign.READERS)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--count", type=int, default=10_000)
parser.add_argument("--also", type=Path, nargs="+", default=[], metavar="FILE", help="more files to mutate")
parser.add_argument("--out", type=Path, help="the folder for each finding's smallest input (default: a temporary one)")
arguments = parser.parse_args()

if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, resource.RLIM_INFINITY))
reader = campaign.load(arguments.reader)
seeds = reader.seeds()
for path in arguments.also:
    data = path.read_bytes() if isinstance(seeds[0], bytes) else path.read_text("utf-8")
    seeds += reader.cut(data) if hasattr(reader, "cut") else [data]
with tempfile.TemporaryDirectory() as tempfile.tempdir:  # a crash of the compiler leaves a reproducer there
    tally = campaign.judge(reader, campaign.mutants(reader, seeds, arguments.seed, arguments.count))
tempfile.tempdir = None

if tally.findings:
    folder = arguments.out or Path(tempfile.mkdtemp(prefix="mutations-"))
    folder.mkdir(parents=True, exist_ok=True)
    for number, (kind, finding) in enumerate(tally.findings.items()):
        path = folder / f"{number}.{arguments.reader}"
        path.write_bytes(finding.smallest if isinstance(finding.smallest, bytes) else finding.smallest.encode())
        print(f"{path}: {kind}, {finding.count} times\n{finding.report}")
print(f"{arguments.reader}, seed {arguments.seed}: {tally}")
raise SystemExit(bool(tally.findings))
