"""Activates whichever of Triton and tinygrad are installed."""

import sys
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Final, NoReturn
from unittest import mock

import pytest

from lanemask.backends import NVPTX, find_backend, usual_triple
from lanemask.core.errors import Error
from lanemask.ir.target import Options

_FRAMEWORKS: Final = ("triton", "tinygrad")
_COMMON_TARGET: Final = "gfx942"  # every supported version of both has it


class Targets:
    def __init__(self, option: str, check: bool) -> None:
        self.names = list(dict.fromkeys(name.strip() for name in option.split(",")))
        self.check = check
        self.frameworks: list[str] = []
        self.left_out: dict[str, str] = {}  # the frameworks that are installed but cannot be used, with the reason
        self.refusal = ""  # why a framework could not run something since the last activation
        try:
            for name in self.names:
                find_backend(name, "", Options())
            self._find_frameworks()
            for name in self.names:
                self.activate(name).close()
        except Error as error:
            raise pytest.UsageError(f"--lanemask: {error.message}") from None

    def _find_frameworks(self) -> None:
        """PyTorch brings a Triton of its own choice, which must not stand in the way of tinygrad's tests."""
        for name in filter(find_spec, _FRAMEWORKS):
            try:
                self._plug_in(name, _COMMON_TARGET).close()
                self.frameworks.append(name)
            except Error as error:
                self.left_out[name] = error.message
        if not self.frameworks:
            neither = "neither Triton nor tinygrad is installed, so no test would use it"
            raise Error("; ".join(self.left_out.values()) or neither)

    def activate(self, target: str) -> ExitStack:
        self.refusal = ""
        with ExitStack() as undo:
            for name in self.frameworks:
                if name == "tinygrad" and usual_triple(target).startswith(NVPTX):
                    self._skip_tinygrad(undo, target)
                    continue
                try:
                    undo.enter_context(self._plug_in(name, target))
                except Error as error:
                    if name != "triton" or self.frameworks == [name]:
                        raise
                    self._skip_triton(undo, error.message)
            return undo.pop_all()

    def _plug_in(self, framework: str, target: str) -> ExitStack:
        activation: ExitStack = import_module(f"lanemask.{framework}").activate(target=target, check=self.check)
        return activation

    def _skip(self, reason: str) -> NoReturn:
        self.refusal = reason
        pytest.skip(reason, allow_module_level=True)

    def _skip_triton(self, undo: ExitStack, reason: str) -> None:
        """Its driver becomes one that skips whatever asks it anything."""
        skip = self._skip

        class Driver:
            def __getattr__(self, name: str) -> NoReturn:
                skip(reason)

        undo.enter_context(mock.patch.object(import_module("triton.runtime").driver, "_active", Driver()))

    def _skip_tinygrad(self, undo: ExitStack, target: str) -> None:
        """Its default device becomes one that skips whatever opens it. Left alone, tinygrad would use the CPU."""
        from tinygrad.helpers import Context

        def open_device(name: str) -> NoReturn:
            self._skip(f"lanemask runs tinygrad on AMD targets only, not on {target}")

        module = f"tinygrad.runtime.ops_{target}"
        setattr(sys.modules.setdefault(module, ModuleType(module)), f"{target.upper()}Device", open_device)
        undo.enter_context(Context(DEV=target.upper()))
