"""What the manual points to exists, and what the product has is in the manual."""

import inspect
import re

import pytest
from docs.manual import PAGES, ROOT

import lanemask
from lanemask.cli.main import main

EVERY_PAGE = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
FOLDERS = ("src", "tests", "scripts", "benchmarks", "examples", "docs", ".ci")
PATHS = [
    path.as_posix() + "/" * path.is_dir()
    for path in [*ROOT.iterdir(), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))]
]
OTHER_PROJECTS = ("standard.py", "test_ops.py")


@EVERY_PAGE
def test_links_lead_to_files_and_headings(page):
    def is_sound(link):
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        return target.exists() and (not anchor or anchor in PAGES[target.name].anchors)

    assert [link for link in page.links if not link.startswith("https://") and not is_sound(link)] == []


@EVERY_PAGE
def test_the_source_files_that_it_names_exist(page):
    names = [span for span in page.code_spans if re.fullmatch(r"[\w./-]+(\.py|\.tsv|\.txt|/)", span)]
    missing = [name for name in names if not any(path.endswith(f"/{name}") for path in PATHS)]
    assert [name for name in missing if name not in OTHER_PROJECTS] == []


def test_the_readme_lists_every_page():
    table = PAGES["README.md"].text.partition("## Documentation")[2]
    assert {*re.findall(r"\(docs/([\w-]+\.md)\)", table), "README.md"} == set(PAGES)


def test_the_readmes_figures_are_those_of_the_performance_page():
    rows = re.findall(r"(?m)^\| (gfx|sm_)\w+ \| \d+ (\| \*\*.*)", PAGES["performance.md"].text)
    for column, (title, digits) in enumerate([("warm process", 1), ("start-up included", 1), ("lower is better", 2)]):
        cells = []
        for vendor in ("gfx", "sm_"):
            means = [float(row.split("**")[2 * column + 1]) for name, row in rows if name == vendor]
            cells.append(" to ".join(dict.fromkeys(f"{mean:.{digits}f}x" for mean in (min(means), max(means)))))
        assert re.search(rf"{title}\)? \| {cells[0]} \| {cells[1]} \|", PAGES["README.md"].text), cells


@pytest.mark.parametrize("command", ["compile", "run", "check", "fuzz", "reduce"])
def test_a_commands_section_has_its_options_and_no_others(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"(?m)^  (-[\w-]+)", capsys.readouterr().out)) - {"-h"}
    section = PAGES["commands.md"].text.partition(f"\n## `{command}`")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| (`-.*?) \|", section))
    assert set(re.findall(r"`(--[\w-]+|-\w)", first_cells)) == options


@pytest.mark.parametrize("name", lanemask.__all__)
def test_the_api_page_has_each_public_name_with_its_parameters(name):
    page, public = PAGES["python.md"], getattr(lanemask, name)
    assert f"lanemask.{name}" in page.text
    if not inspect.isclass(public):
        [written] = [span for span in page.code_spans if span.startswith(f"{name}(")]
        assert re.findall(r"(?:\(|, )(\w+)", written) == list(inspect.signature(public).parameters)
