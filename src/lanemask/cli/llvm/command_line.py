"""LLVM's style of command line: one dash or two, `=` or a space before a value, and `-switch=0`."""

import sys
from collections.abc import Callable, Iterable

from lanemask.cli.files import STANDARD_STREAM
from lanemask.cli.status import UsageError, exit_status, version

_TRUTHS = {"1": True, "true": True, "0": False, "false": False}
_HELP_COLUMN = 34


class Flag:
    """`value` is empty for a switch, a placeholder in capitals, or the choices joined by `|`.

    A flag without a summary is accepted and ignored, and `--help` leaves it out.
    """

    def __init__(self, name: str, value: str = "", summary: str = "", refusal: str = "") -> None:
        self.name = name
        self.value = value
        self.summary = summary
        self.refusal = refusal  # why it may only be switched off

    def spelling(self) -> str:
        return f"-{self.name}={self.value}" if self.value else f"-{self.name}"


class CommandLine:
    """`unknown` holds the switches that are no flags, which may be passes."""

    def __init__(self, flags: list[Flag], arguments: list[str]) -> None:
        self.flags = {flag.name: flag for flag in flags}
        self.unknown: list[str] = []
        self._values: dict[str, list[str]] = {}
        self._inputs: list[str] = []
        rest = arguments[::-1]
        while rest:
            word = rest.pop()
            if word == "--":
                self._inputs += rest[::-1]
                break
            if word.startswith("-") and word != STANDARD_STREAM:
                self._read_flag(word, rest)
            else:
                self._inputs.append(word)

    @property
    def input(self) -> str:
        if len(self._inputs) > 1:
            raise UsageError(f"expected one input file, found {' and '.join(self._inputs)}")
        return self._inputs[0] if self._inputs else STANDARD_STREAM

    def text(self, name: str, default: str = "") -> str:
        """The last value given."""
        return self._values.get(name, [default])[-1]

    def texts(self, name: str) -> list[str]:
        """The items of a flag that takes a list with commas, and may be repeated."""
        return [item for value in self._values.get(name, []) for item in value.split(",") if item]

    def is_on(self, name: str) -> bool:
        return _TRUTHS[self.text(name, "0").lower()]

    def unknown_flag(self, name: str, others: Iterable[str] = ()) -> UsageError:
        return UsageError(f"unknown flag '-{name}'{suggestion(name, [*self.flags, *others], '-')}")

    def _read_flag(self, word: str, rest: list[str]) -> None:
        name, equals, value = word.removeprefix("-").removeprefix("-").partition("=")
        if len(name) == 2 and name[0] == "O" and not equals:
            name, equals, value = "O", "=", name[1]
        flag = self.flags.get(name)
        if flag is None:
            if equals:
                raise self.unknown_flag(name)
            self.unknown.append(name)
            return
        if not equals:
            if flag.value and not rest:
                raise UsageError(f"-{name} needs a value: {flag.spelling()}")
            value = rest.pop() if flag.value else "1"
        _check(flag, value)
        self._values.setdefault(name, []).append(value)


def _check(flag: Flag, value: str) -> None:
    if flag.refusal and _TRUTHS.get(value.lower(), True):
        raise UsageError(f"-{flag.name} is not supported: {flag.refusal}")
    if not flag.value and value.lower() not in _TRUTHS:
        raise UsageError(f"-{flag.name} takes true, false, 1 or 0, not '{value}'")
    if flag.value and not flag.value.isupper() and value not in flag.value.split("|"):
        raise UsageError(f"-{flag.name} takes {flag.value.replace('|', ', ')}, not '{value}'")


def suggestion(word: str, known: Iterable[str], prefix: str = "") -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(word, sorted(known), 1, cutoff=0.4)
    return f"; did you mean '{prefix}{nearest[0]}'?" if nearest else ""


def run_command(
    name: str, about: str, flags: list[Flag], execute: Callable[[CommandLine], None], arguments: list[str] | None
) -> int:
    flags = [*flags, Flag("help", "", "show this text"), Flag("h"), Flag("version", "", "show the version")]
    words = sys.argv[1:] if arguments is None else arguments

    def run() -> int:
        line = CommandLine(flags, words)
        if line.is_on("help") or line.is_on("h"):
            print(f"usage: {name} [flags] [FILE]\n\n{about.strip()}\n\nflags (one dash or two; = or a space):")
            for flag in flags:
                if flag.summary:
                    print(f"  {flag.spelling():{_HELP_COLUMN}} {flag.summary}")
        elif line.is_on("version"):
            print(version())
        else:
            execute(line)
        return 0

    return exit_status(run, [name, *words])
