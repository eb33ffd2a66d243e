"""The flags that scripts may rely on, and `--help`. A release may add flags, and may take none away."""

import re
import shlex

import pytest

from lanemask.cli import commands, llc, main, opt
from lanemask.cli.llvm.command_line import CommandLine

SHARED = """
    -o=x -O2 -mtriple=x -march=x -mcpu=x -mattr=x -fp-contract=fast -passes=x -print-before=x -print-after=x
    -print-before-all -print-after-all -filter-print-funcs=x -verify-each -time-passes -debug-pass=Structure
"""
EVERY_FLAG = {
    "lanemask compile": """
        k.ll --target=x --features=x --fp-contract=fast --link=x -O0 --disable-pass=x --stats -o x --format=o
    """,
    "lanemask run": "k.ll --launch=x --interpret --link=x --save=x --stats=x --profile --device=cuda --max-steps=1",
    "lanemask check": """
        k.ll --launch=x --target=x --link=x -O0 --max-steps=1 --llc=x --disable-pass=x --html=x; k.ll --pass=x
    """,
    "lanemask fuzz": "--target=x --seed=1 --count=1 --llc=x --scheduler=x --out=x",
    "lanemask reduce": "k.ll --max-steps=1 --launch=x --target=x --link=x -O0 --llc=x -o x",
    "lanemask-llc": f"""
        {SHARED} -filetype=obj -x=mir -run-pass=x -start-before=x -start-after=x -stop-before=x -stop-after=x
        -simplify-mir -verify-machineinstrs -sink-insts-to-avoid-spills
    """,
    "lanemask-opt": f"{SHARED} -S -disable-output",
}
LLVM_COMMANDS = {"lanemask-llc": llc, "lanemask-opt": opt}


def status_of(line):
    name, *words = line.split()
    try:
        return LLVM_COMMANDS.get(name, main).main(words)
    except SystemExit as ending:
        return ending.code


def assert_is_taken(name, *words):
    if name in LLVM_COMMANDS:
        assert CommandLine(LLVM_COMMANDS[name].FLAGS, list(words)).unknown == []
    else:
        assert commands.parse(list(words)).execute


@pytest.mark.parametrize("command", EVERY_FLAG)
def test_every_flag_is_taken_and_explained(command, capsys):
    for flags in EVERY_FLAG[command].split(";"):
        assert_is_taken(*command.split(), *flags.split())
    assert status_of(f"{command} --help") == 0
    explained = re.findall(r"(?m)^  (--?[a-zA-Z-]+)", capsys.readouterr().out)
    assert set(re.findall(r"(?<!\S)--?[a-zA-Z-]+", EVERY_FLAG[command])) <= set(explained)


@pytest.mark.parametrize("command", ["lanemask", *EVERY_FLAG])
def test_help_has_an_example_that_is_taken(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert status_of(f"{command} -h") == 0
    text = capsys.readouterr().out
    examples = re.findall(rf"{command} .*", text.partition("\nexample")[2].partition("\n\n")[0])
    assert examples
    assert "\x1b" not in text
    for example in examples:
        assert_is_taken(*shlex.split(example))


@pytest.mark.parametrize("command", ["lanemask", *LLVM_COMMANDS])
def test_the_version_names_the_build(command, capsys):
    assert status_of(f"{command} --version") == 0
    assert re.fullmatch(r"lanemask [\d.]+ \((compiled|interpreted)\)\n", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("lanemask", "compile"),
        ("lanemask compil k.ll", "compile"),
        ("lanemask compile k.ll", "required: --target"),
        ("lanemask compile k.ll --target gfx1030 --format elf", "hsaco"),
        ("lanemask compile k.ll j.ll --target gfx1030 -o k.s", "give -o FOLDER/"),
        ("lanemask compile k.ll - --target gfx1030 -o out/", "compile it alone"),
        ("lanemask run k.ll", "required: --launch"),
        ("lanemask check k.ll -O4", "choose from"),
        ("lanemask fuzz --target gfx1030 --count many", "whole number"),
        ("lanemask reduce k.ll", "required: -o"),
        ("lanemask-llc -mcpus=gfx1030", "did you mean '-mcpu'"),
        ("lanemask-opt -passes", "needs a value"),
    ],
)
def test_a_wrong_command_line_exits_with_2_and_advice(line, advice, capsys):
    assert status_of(line) == 2
    output, errors = capsys.readouterr()
    assert (output, errors.count("error:")) == ("", 1)
    assert advice in errors
