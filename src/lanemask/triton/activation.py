"""Installs the plug-in in Triton, and takes it out. Activations form a stack, of which only the top is installed."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Final
from unittest import mock

import triton
from triton import knobs
from triton.backends.amd.compiler import HIPBackend
from triton.compiler import compiler
from triton.runtime import Autotuner, JITFunction, driver
from triton.tools.tensor_descriptor import TensorDescriptor

from lanemask.core.errors import Error
from lanemask.runtime.fingerprint import fingerprint
from lanemask.triton import tuning
from lanemask.triton.arrays import taking_arrays, with_distinct_dtype, without_torch
from lanemask.triton.checking import checked_launchers
from lanemask.triton.device import EmulatedDriver, gpu_target, triton_version
from lanemask.triton.stages import StagesHook, keyed_by_file

_OLDEST: Final = (3, 7)


@dataclass(eq=False)
class _Activation:
    target: str | None
    check: bool
    max_steps: int


_stack: Final[list[_Activation]] = []
_installed: Final = ExitStack()


def enter(target: str | None, check: bool, max_steps: int) -> ExitStack:
    if triton_version() < _OLDEST:
        raise Error(f"Triton {triton.__version__} is too old: pip install 'lanemask[triton]'")
    if knobs.runtime.interpret:
        raise Error("TRITON_INTERPRET is set, so Triton would compile nothing: unset it")
    if not isinstance(max_steps, int) or max_steps < 1:
        raise Error(f"max_steps takes whole numbers from 1 up, not {max_steps!r}")
    activation = _Activation(target, check, max_steps)
    _stack.append(activation)
    with ExitStack() as undo:
        undo.callback(_leave, activation)
        _install_top()
        return undo.pop_all()


def _leave(activation: _Activation) -> None:
    """What was activated later, and is still active, ends with it."""
    if activation in _stack:
        del _stack[_stack.index(activation) :]
        _install_top()


def _install_top() -> None:
    _installed.close()
    if not _stack:
        return
    top = _stack[-1]
    if top.target is not None:
        _install_emulator(top.target, top.check, top.max_steps)
    else:
        _wrap(JITFunction, "run", partial(_after, _require_our_stages))
        _wrap(compiler, "get_cache_key", partial(_after, _require_our_stages))
        _wrap(JITFunction, "run", partial(_after, _own_driver))  # `triton.compile` needs no GPU
        if top.check:
            _wrap(_own_driver(), "launcher_cls", partial(checked_launchers, max_steps=top.max_steps))
    _wrap(knobs.runtime, "add_stages_inspection_hook", partial(StagesHook, check=top.check))
    _wrap(Autotuner, "run", partial(tuning.kept_apart, setting=(top.target, top.check), undo=_installed))


def _install_emulator(target: str, check: bool, max_steps: int) -> None:
    # `driver.active` cannot be asked for what it was, since it raises an error on a machine without a GPU.
    _wrap(driver, "_active", partial(EmulatedDriver, gpu_target(target), check, max_steps))
    _wrap(HIPBackend, "is_within_2gb", lambda function: staticmethod(without_torch(function)))
    _wrap(compiler, "get_cache_key", keyed_by_file)
    _wrap(JITFunction, "run", partial(taking_arrays, finish=with_distinct_dtype))
    _wrap(Autotuner, "run", taking_arrays)
    _wrap(TensorDescriptor, "__init__", partial(taking_arrays, finish=with_distinct_dtype))
    _wrap(TensorDescriptor, "from_tensor", lambda function: staticmethod(taking_arrays(function)))


def _own_driver() -> Any:
    try:
        return driver.active
    except RuntimeError:
        raise Error("Triton finds no GPU on this machine: give a target, such as 'gfx942' or 'sm_90'") from None


def _require_our_stages() -> None:
    """A real driver would run LLVM's code without a word."""
    hook = knobs.runtime.add_stages_inspection_hook
    if hook is None or fingerprint() not in hook()[0]:
        raise Error("something has replaced Triton's add_stages_inspection_hook: set such a hook before `activate`")


def _after(require: Callable[[], object], function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        require()
        return function(*arguments, **keywords)

    return call


def _wrap(owner: object, name: str, replacement: Callable[[Any], object]) -> None:
    _installed.enter_context(mock.patch.object(owner, name, replacement(getattr(owner, name))))
