"""Keeps an autotuner's choices for each target apart. Triton keys them by the arguments alone."""

from collections.abc import Callable, Hashable
from contextlib import ExitStack
from functools import wraps
from typing import Any, Final
from weakref import WeakKeyDictionary, WeakSet

_choices: Final[WeakKeyDictionary[object, dict[Hashable, dict[object, object]]]] = WeakKeyDictionary()


def kept_apart(run: Callable[..., Any], setting: Hashable, undo: ExitStack) -> Callable[..., Any]:
    """`Autotuner.run`, with the choices that were made in this `setting` until `undo` closes."""
    switched: WeakSet[object] = WeakSet()

    @wraps(run)
    def run_apart(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        if tuner not in switched:
            switched.add(tuner)
            undo.callback(_switch, tuner, tuner.cache, tuner.cache_results)
            # The key of the choices on disk does not tell who generated the code, nor who timed it.
            _switch(tuner, _choices.setdefault(tuner, {}).setdefault(setting, {}), False)
        return run(tuner, *arguments, **keywords)

    return run_apart


def _switch(tuner: Any, choices: dict[object, object], keeps_on_disk: bool) -> None:
    tuner.cache, tuner.cache_results = choices, keeps_on_disk
    vars(tuner).pop("do_bench", None)  # a cached property, which came from the driver
