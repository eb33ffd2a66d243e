"""Tries each edit on all its places, then on halves and quarters of them, until none shrinks the kernel further."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Final

from lanemask.backends import with_wave_size
from lanemask.core.errors import Error, Location
from lanemask.ir.model import Module
from lanemask.runtime.programs import load_ir
from lanemask.validate.failures import Compiler, Failure
from lanemask.validate.launches import Launch
from lanemask.validate.reduce.edits import EDITS, Edit, instructions, tidy
from lanemask.validate.reduce.sharing import SharingMemory
from lanemask.validate.report import INPUT
from lanemask.validate.subject import Subject

_FEWEST_STEPS: Final = 1000
_STEPS_PER_IR_STEP: Final = 16


class Reducer:
    """`text` is the smallest kernel so far, of `size` instructions. `progress` hears of each smaller one."""

    def __init__(self, compiler: Compiler, subject: Subject, launch: Launch | None) -> None:
        name, failure = subject.compilation.name, compiler.failure(subject, launch)
        if failure is None:
            raise Error("every pass is right on it, so there is nothing to reduce", Location(name))
        if failure.culprit == INPUT:
            raise Error("no pass is to blame, so there is nothing to reduce", Location(name), failure.account.strip())
        self.failure: Failure = failure
        self.launch = launch and launch.without_expectations()
        module = subject.input.source
        self.text, self.size = subject.whole_text, len(instructions(module))
        self._compiler = compiler
        self._smallest = compiler.subject(self.text, name)
        self._tried: set[str] = set()
        self._may_share = True
        self._trial = self.launch
        if self.launch is not None:
            self._trial = self._shortest_trial(module, self.launch)

    def reduce(self, progress: Callable[[int], None]) -> None:
        self._attempt(self._module())
        while True:
            earlier = self.text
            for edit in EDITS:
                self._apply(edit, progress)
            if self.text == earlier:
                return

    def _shortest_trial(self, module: Module, launch: Launch) -> Launch:
        """A low step limit, since many edits make a loop endless."""
        with suppress(Error):
            launch = launch.after_input(load_ir(module))
        steps = _FEWEST_STEPS
        while steps < self._compiler.max_steps:
            with suppress(Error):
                launch.limited(steps).run(load_ir(module), memory := SharingMemory())
                self._may_share = memory.is_shared
                return launch.limited(steps)
            steps *= 2
        return launch

    def _apply(self, edit: Edit, progress: Callable[[int], None]) -> None:
        width = count = len(edit(self._smallest.input.source))
        while width:
            start = 0
            while start < count:
                module = self._module()
                for change in edit(module)[start : start + width]:
                    change()
                if self._attempt(module):
                    count = len(edit(self._smallest.input.source))
                    progress(self.size)
                else:
                    start += width
            width = min(width // 2, count)

    def _module(self) -> Module:
        return self._smallest.read().source

    def _attempt(self, module: Module) -> bool:
        text = tidy(module, self.launch.request.kernel if self.launch else None)
        if text == self.text or text in self._tried:
            return False
        self._tried.add(text)
        if self.launch is None and with_wave_size("", text, self._compiler.target) != self._compiler.features:
            return False  # only its attributes tell the test's RUN line of the wave size
        candidate = replace(self._smallest, text=text)
        if not self._still_fails(candidate):
            return False
        self._smallest, self.text, self.size = candidate, text, len(instructions(module))
        return True

    def _still_fails(self, subject: Subject) -> bool:
        launch = self._trial
        try:
            if launch is not None:
                results = launch.run(load_ir(subject.input.source), memory := SharingMemory())
                if not self._may_share and memory.is_shared:
                    return False
                steps = min(launch.request.max_steps * _STEPS_PER_IR_STEP, self._compiler.max_steps)
                launch = launch.limited(steps).knowing(results)
            return self._compiler.failure(subject, launch, self.failure) == self.failure
        except Error:
            return False
