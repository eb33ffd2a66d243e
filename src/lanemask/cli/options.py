"""A command's options as data, and a short cut past argparse, whose import takes longer than most compilations."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser


class Option:
    """A `default` of False makes it a switch, a list makes it collect its values, and None makes it required."""

    def __init__(
        self,
        flag: str,
        name: str,
        help: str,
        default: str | bool | list[str] | None,
        metavar: str | None = None,
        choices: tuple[str, ...] | None = None,
    ) -> None:
        self.flag = flag
        self.name = name
        self.help = help
        self.default = default
        self.metavar = metavar
        self.choices = choices

    def add_to(self, parser: ArgumentParser) -> None:
        if self.default is False:
            parser.add_argument(self.flag, dest=self.name, help=self.help, action="store_true")
            return
        parser.add_argument(
            self.flag,
            dest=self.name,
            help=self.help,
            action="append" if isinstance(self.default, list) else "store",
            default=self.default,
            required=self.default is None,
            metavar=self.metavar,
            choices=self.choices,
        )


def read_plainly(words: list[str], options: list[Option]) -> SimpleNamespace | None:
    """The options, and the other words as `inputs`. None leaves a mistake, an abbreviation or `--help` to argparse."""
    by_flag = {option.flag: option for option in options}
    values = {option.name: option.default for option in options}
    inputs: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            inputs.append(word)
            continue
        flag, joint, value = word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        option = by_flag.get(flag)
        if option is None or (option.default is False and joint):
            return None
        if option.default is False:
            values[option.name] = True
            continue
        value = value if joint else next(remaining, "-")
        if value.startswith("=" if joint else "-") or (option.choices is not None and value not in option.choices):
            return None
        earlier = values[option.name]
        values[option.name] = [*earlier, value] if isinstance(earlier, list) else value
    return SimpleNamespace(inputs=inputs, **values) if inputs and None not in values.values() else None
