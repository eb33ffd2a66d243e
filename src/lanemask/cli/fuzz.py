"""`lanemask fuzz`. Every command imports this module, so the fuzzer is imported only inside its functions."""

from __future__ import annotations

import os
import shutil
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from lanemask.cli.campaign import Campaign

_BATCH: Final = 8


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanemask fuzz --target gfx1100 --count 500"
    parser.add_argument("--target", required=True, metavar="CPU", help="a processor, such as gfx1100 or sm_90")
    parser.add_argument("--seed", type=_natural, default=0, metavar="N", help="of the first kernel (default: 0)")
    parser.add_argument("--count", type=_natural, default=1000, metavar="N", help="of kernels (default: 1000)")
    parser.add_argument("--llc", default="", metavar="PATH", help="fuzz this llc, of LLVM 22, and not lanemask")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: this machine's cores)")
    parser.add_argument(
        "--out", default="findings", metavar="DIR", help="for findings, and progress to resume from (default: findings)"
    )


def _natural(text: str) -> int:
    if not text.isdecimal() or int(text) >> 62:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2^62")
    return int(text)


def execute(options: Namespace) -> int:
    from lanemask.cli.campaign import Campaign
    from lanemask.validate.failures import Compiler
    from lanemask.validate.llc import Pipeline

    llc = options.llc and os.path.abspath(shutil.which(options.llc) or options.llc)
    probe = Compiler(options.target).subject("", "--target")
    if llc:
        Pipeline(probe, llc, "").passes()
    campaign, seeds = Campaign(options.out, options.target, llc), range(options.seed, options.seed + options.count)
    if earlier := campaign.done.count_among(seeds):
        print(f"resuming from {options.out}: {earlier} of {len(seeds)} kernels are done", flush=True)
    start = time.monotonic()
    _run(campaign, seeds, options.target, llc, options.scheduler)
    found = {name: count for name, each in campaign.findings.items() if (count := sum(seed in seeds for seed in each))}
    for name, count in found.items():
        print(f"{campaign.folder / name}: {count} of the kernels")
    if campaign.unchecked:
        print(f"note: llc's code for {campaign.unchecked} kernels could not be executed")
    tried = _counted(len(seeds) - earlier, "kernel")
    print(f"tried {tried} in {time.monotonic() - start:.0f} s, and reached {_reach(campaign)}")
    verdict = f"FAILED: {_counted(len(found), 'distinct finding')}" if found else "ok: no finding"
    print(f"{verdict} in {_counted(len(seeds), 'kernel')} for {options.target}")
    return 1 if found else 0


def _run(campaign: Campaign, seeds: range, target: str, llc: str, scheduler: str | None) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from lanemask.validate.fuzz.workers import harvests

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with progress, closing(harvests(campaign.done.missing(seeds, _BATCH), target, llc, scheduler)) as results:
        task = progress.add_task(target, total=len(seeds), completed=campaign.done.count_among(seeds))
        for harvest in results:
            for finding, command in campaign.record(harvest):
                print(f"seed {finding.seed}: {finding.failure.culprit}: {finding.failure.symptom}")
                print(f"  {command}", flush=True)
            summary = f"{len(campaign.findings)} findings, {_reach(campaign)}"
            progress.update(task, advance=len(harvest.seeds), description=summary)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _reach(campaign: Campaign) -> str:
    opcodes = f"{len(campaign.opcodes)} opcodes and " * bool(campaign.opcodes)
    return f"{opcodes}{len(campaign.rules)} selection rules"
