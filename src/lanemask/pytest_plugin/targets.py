"""Activates whichever of Triton and tinygrad are installed."""

import sys
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Final, NoReturn

import pytest

from lanemask.backends import NVPTX, find_backend, usual_triple
from lanemask.core.errors import Error
from lanemask.ir.target import Options

_FRAMEWORKS: Final = ("triton", "tinygrad")


class Targets:
    def __init__(self, option: str, check: bool) -> None:
        self.names = list(dict.fromkeys(name.strip() for name in option.split(",")))
        self.check = check
        self.frameworks = [name for name in _FRAMEWORKS if find_spec(name) is not None]
        self.refusal = ""  # why tinygrad could not run something since the last activation
        try:
            for name in self.names:
                find_backend(name, "", Options())
                self.activate(name).close()
        except Error as error:
            raise pytest.UsageError(f"--lanemask: {error.message}") from None
        if not self.frameworks:
            raise pytest.UsageError("--lanemask: neither Triton nor tinygrad is installed, so no test would use it")

    def activate(self, target: str) -> ExitStack:
        self.refusal = ""
        with ExitStack() as undo:
            for name in self.frameworks:
                if name == "tinygrad" and usual_triple(target).startswith(NVPTX):
                    self._skip_tinygrad(undo, target)
                else:
                    undo.enter_context(import_module(f"lanemask.{name}").activate(target=target, check=self.check))
            return undo.pop_all()

    def _skip_tinygrad(self, undo: ExitStack, target: str) -> None:
        """Its default device becomes one that skips whatever opens it. Left alone, tinygrad would use the CPU."""
        from tinygrad.helpers import Context

        def open_device(name: str) -> NoReturn:
            self.refusal = f"lanemask runs tinygrad on AMD targets only, not on {target}"
            pytest.skip(self.refusal, allow_module_level=True)

        module = f"tinygrad.runtime.ops_{target}"
        setattr(sys.modules.setdefault(module, ModuleType(module)), f"{target.upper()}Device", open_device)
        undo.enter_context(Context(DEV=target.upper()))
