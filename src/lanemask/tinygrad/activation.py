"""Installs the plug-in in tinygrad and takes it out again.

Each target is a device of its own, such as GFX1100. tinygrad keys its tensors, programs, searches and captured graphs
by device, so none of them can meet another target's.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from types import ModuleType
from typing import Any, Final
from unittest import mock

from tinygrad import Device, Tensor
from tinygrad.helpers import DEV, Context, Target

from lanemask.amdgpu.isa.processors import PROCESSORS, encoded_names, has_encoder
from lanemask.core.errors import Error
from lanemask.tinygrad.checking import checked_on_gpu
from lanemask.tinygrad.device import EmulatedDevice
from lanemask.tinygrad.renderer import renderer_for

_stack: Final[list[ExitStack]] = []  # what undoes each activation, outermost first


def enter(target: str | None, check: bool) -> ExitStack:
    with ExitStack() as changes:
        if target is None:
            _replace_compiler(changes, check)
        else:
            _emulate(changes, target, check)
        _stack.append(changes.pop_all())
    undo = ExitStack()
    undo.callback(_leave, _stack[-1])
    return undo


def _leave(changes: ExitStack) -> None:
    """What was activated later, and is still active, ends with it."""
    while changes in _stack:
        _stack.pop().close()


def _emulate(changes: ExitStack, target: str, check: bool) -> None:
    """tinygrad finds a device by the names of its module and its class. Those stay, for the tensors that are on it."""
    _require_supported(target)
    module = f"tinygrad.runtime.ops_{target}"
    setattr(sys.modules.setdefault(module, ModuleType(module)), f"{target.upper()}Device", EmulatedDevice)
    changes.enter_context(Context(DEV=[Target(target.upper()), *_own_targets()]))
    changes.enter_context(mock.patch.object(EmulatedDevice, "checks", check))
    changes.enter_context(mock.patch.object(Tensor, "_buffer", _read_on_emulator(Tensor._buffer)))
    changes.enter_context(mock.patch.object(Tensor, "assign", _assign_from_emulator(Tensor.assign)))


def _read_on_emulator(read: Callable[[Tensor], Any]) -> Callable[[Tensor], Any]:
    """tinygrad would compute a tensor that has no device, such as `arange`, or gather a sharded one, with clang."""

    def buffer(tensor: Tensor) -> Any:
        devices = tensor.uop.device or (Device.DEFAULT,)
        if isinstance(devices, tuple) and _is_emulated(devices[0]):
            tensor = tensor.contiguous().clone(devices[0])
        return read(tensor)

    return buffer


def _assign_from_emulator(assign: Callable[[Tensor, Any], Tensor]) -> Callable[[Tensor, Any], Tensor]:
    """tinygrad would take a list for a file, as in `safe_save`, through its CPU device, which needs clang."""

    @wraps(assign)
    def assign_to(tensor: Tensor, x: Any) -> Tensor:
        if not isinstance(x, Tensor) and str(tensor.device).startswith("DISK") and _is_emulated(Device.DEFAULT):
            x = Tensor(x, dtype=tensor.dtype)
        return assign(tensor, x)

    return assign_to


def _is_emulated(device: str) -> bool:
    return device.partition(":")[0].lower() in PROCESSORS


def _replace_compiler(changes: ExitStack, check: bool) -> None:
    """In the classes, so that AMD:1 and the others are covered whenever they are opened."""
    gpu = _own_gpu()
    _require_supported(gpu.arch)
    changes.enter_context(Context(DEV=_own_targets()))
    renderer = property(lambda device: renderer_for(device.device, device.arch))
    changes.enter_context(mock.patch.object(type(gpu), "renderer", renderer))
    launch = getattr(gpu.runtime_t.__call__, "__wrapped__", gpu.runtime_t.__call__)
    changes.enter_context(mock.patch.object(gpu.runtime_t, "__call__", checked_on_gpu(launch) if check else launch))


def _own_targets() -> list[Target]:
    """What the user's DEV says, which still chooses the renderers and interfaces of the other devices."""
    return [target for target in DEV.value if not _is_emulated(target.device)] or [Target()]


def _own_gpu() -> Any:
    try:
        return Device["AMD"]
    except Exception as error:
        raise Error(f"tinygrad finds no AMD GPU on this machine ({error}): give a target, such as 'gfx1100'") from error


def _require_supported(processor: object) -> None:
    if not isinstance(processor, str) or processor not in PROCESSORS or not has_encoder(PROCESSORS[processor]):
        raise Error(f"tinygrad cannot use the target {processor!r}: its targets are {encoded_names()}")
