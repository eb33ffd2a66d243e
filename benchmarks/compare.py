"""Compile time and code quality beside LLVM 22 at -O3, as the table and the chart of docs/performance.md."""

import contextlib
import io
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from llvm_library import CodeGenerator, folder

import lanemask
from lanemask.cli.main import main as lanemask_command

TARGETS = ("gfx1030", "gfx1100", "gfx1201", "gfx942", "sm_90")
SPEEDS = ("warm speed", "command speed")  # LLVM's time over ours
COSTS = ("instructions", "latency", "registers")  # ours over LLVM's
REPEATS = 3
Ratios = dict[str, dict[str, float]]  # by figure, then by kernel


@dataclass
class Case:
    name: str
    text: str
    launch_path: Path
    triple: str
    processor: str
    features: str


class Unusable(Exception):
    """LLVM gives no right code for the case, so there is nothing to compare with."""


def find_cases(corpus: Path, target: str) -> Iterator[Case]:
    """A corpus that has no IR for an AMD processor lends it gfx1030's."""
    origin = target if any(corpus.rglob(f"{target}.json")) else "gfx1030"
    for path in sorted(corpus.rglob(f"{origin}.json")):
        launch, text = json.loads(path.read_text()), path.with_suffix(".ll").read_text()
        if origin != target:
            text, launch["cpu"] = re.sub(r'"target-(cpu|features)"="[^"]*"', "", text), target
        name = path.parent.relative_to(corpus).as_posix()
        yield Case(name, text, path, launch["triple"], launch["cpu"], launch["features"])


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def least_seconds(work: Callable[[], object]) -> float:
    """Processor time, of this process and its children."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(REPEATS):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def costs(case: Case, code: Path) -> dict[str, int] | None:
    """None if the code does not give the expected arrays."""
    counts = code.with_suffix(".json")
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        if lanemask_command(["run", str(code), "--launch", str(case.launch_path), "--stats", str(counts)]):
            return None
    if code.suffix == ".o":
        stats, notes = json.loads(counts.read_text()), run(folder("bin") / "llvm-readelf", "--notes", code)
        return {
            "instructions": stats["instructions"],
            "latency": stats["instructions"] + stats["memory_stalls"],
            "registers": max(map(int, re.findall(r"\.vgpr_count: +(\d+)", notes))),
        }
    code.write_text(code.read_text().replace(", debug", ""))  # as Triton does, or ptxas would hardly optimise
    log = run("ptxas", "-v", f"-arch={case.processor}", code, "-o", code.with_suffix(".cubin"))
    sections = run(folder("bin") / "llvm-size", "-A", code.with_suffix(".cubin"))
    return {
        "instructions": sum(map(int, re.findall(r"\.text\.\S+ +(\d+)", sections))),
        "registers": max(map(int, re.findall(r"Used (\d+) registers", log))),
    }


@cache
def code_generator(triple: str, processor: str, features: str) -> CodeGenerator:
    return CodeGenerator(triple, processor, features)


def measure(case: Case, scratch: Path) -> dict[str, float]:
    source, is_ptx = scratch / "kernel.ll", case.processor.startswith("sm_")
    source.write_text(case.text)
    ours, theirs = (scratch / f"{name}.{'ptx' if is_ptx else 'o'}" for name in ("ours", "theirs"))
    our_flags = ["--target", case.processor, f"--features={case.features}", "-o", ours]
    llc_flags = [f"-mtriple={case.triple}", f"-mcpu={case.processor}", f"-mattr={case.features}", "-o", theirs]
    llc_flags += ["-O3", f"-filetype={'asm' if is_ptx else 'obj'}"]
    try:
        llc_seconds = least_seconds(lambda: run(folder("bin") / "llc", source, *llc_flags))
        their_costs = costs(case, theirs)
    except subprocess.CalledProcessError:
        their_costs = None
    if their_costs is None:
        raise Unusable
    our_seconds = least_seconds(lambda: run(Path(sys.executable).with_name("lanemask"), "compile", source, *our_flags))
    our_costs = costs(case, ours)
    if our_costs is None:
        sys.exit(f"lanemask's code for {case.name} on {case.processor} is wrong")
    generator = code_generator(case.triple, case.processor, case.features)
    return {
        "warm speed": least_seconds(lambda: generator.compile(case.text))
        / least_seconds(lambda: lanemask.compile(case.text, case.processor, case.features)),
        "command speed": llc_seconds / our_seconds,
        **{figure: our_costs[figure] / their_costs[figure] for figure in our_costs},
    }


def measure_target(cases: list[Case], target: str) -> Ratios:
    ratios: Ratios = {}
    for case in cases:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                for figure, ratio in measure(case, Path(scratch)).items():
                    ratios.setdefault(figure, {})[case.name] = ratio
        except Unusable:
            print(f"left out, since llc's code for {target} is missing or wrong: {case.name}", file=sys.stderr)
    return ratios


def print_table(results: dict[str, Ratios]) -> None:
    print("| target | kernels |", " | ".join([*SPEEDS, *COSTS]), "|")
    print("| --- " * (2 + len(SPEEDS) + len(COSTS)) + "|")
    for target, ratios in results.items():
        cells = [target, str(len(ratios["warm speed"]))]
        for figure in (*SPEEDS, *COSTS):
            values = list(ratios.get(figure, {}).values())
            worst = (min if figure in SPEEDS else max)(values, default=0)
            cells.append(f"**{geometric_mean(values):.2f}** ({worst:.2f})" if values else "")
        print("|", " | ".join(cells), "|")
    for target, ratios in results.items():
        worst = {figure: (min if figure in SPEEDS else max)(own, key=own.__getitem__) for figure, own in ratios.items()}
        print(f"\nworst on {target}:", "; ".join(f"{figure}, {name}" for figure, name in worst.items()))


def draw_chart(results: dict[str, Ratios], path: Path) -> None:
    import matplotlib.pyplot as plot

    plot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "lanemask"}
    figure, panels = plot.subplots(1, 2, figsize=(9, 3), sharey=True, layout="constrained")
    titles = {"warm speed": "compile speed (right is better)", "instructions": "instructions (left is better)"}
    for panel, (name, title) in zip(panels, titles.items(), strict=True):
        for row, ratios in enumerate(results.values()):
            values = list(ratios[name].values())
            panel.scatter(values, [row + (index % 7 - 3) / 14 for index in range(len(values))], s=9, color="tab:blue")
            panel.plot([geometric_mean(values)] * 2, [row - 0.35, row + 0.35], color="black")
        panel.axvline(1, color="tab:red", linewidth=1)
        panel.set(title=title, xlabel="ratio to LLVM; a dot is a kernel, a bar the mean")
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}x")
    panels[0].set_yticks(range(len(results)), list(results))
    panels[0].invert_yaxis()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=TARGETS, choices=TARGETS)
    parser.add_argument("--corpus", type=Path, default=Path(__file__).parents[1] / "tests/corpus", metavar="FOLDER")
    parser.add_argument("--kernels", nargs="+", metavar="NAME", help="only these")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw it, with matplotlib")
    options = parser.parse_args()
    results = {}
    for target in options.targets:
        cases = [case for case in find_cases(options.corpus, target) if case.name in (options.kernels or [case.name])]
        results[target] = measure_target(cases, target)
    if not all(results.values()):
        sys.exit("no kernel can be compared")
    print_table(results)
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
