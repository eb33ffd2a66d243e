"""`check=True`: runs a kernel after every pass, on copies of a launch's own arguments."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lanemask.core.errors import Error
from lanemask.runtime.dispatch import Signature
from lanemask.runtime.host import HostPointer
from lanemask.runtime.programs import load_ir
from lanemask.runtime.request import Request
from lanemask.triton.arguments import Arguments, host_pointer, unwrapped
from lanemask.triton.stages import CachedStages
from lanemask.validate.live import check_launch
from lanemask.validate.subject import Subject


class Checker:
    """Checks the launches of one kernel, but not one that is the same as an earlier one to the last byte."""

    def __init__(self, stages: CachedStages) -> None:
        self._stages = stages
        self._checked: set[bytes] = set()

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self._stages.compilation(), self._stages.text("llir"))

    @cached_property
    def signature(self) -> Signature:
        return next(iter(load_ir(self._subject.read().source).signatures.values()))

    def check(self, request: Request, types: Sequence[np.dtype[Any]]) -> None:
        """A bad pass raises an error. If the IR itself fails, this warns, and leaves the launch to report a fault."""
        digest = _digest(request)
        if digest not in self._checked:
            check_launch(self._subject, request, types)
        self._checked.add(digest)


def _digest(request: Request) -> bytes:
    places = {buffer: number << 48 for number, buffer in enumerate(request.buffers, 1)}
    layouts = [(len(buffer.data), buffer.skew) for buffer in places]
    digest = hashlib.sha256(repr((request.grid, request.argument_bytes(places), layouts)).encode())
    for buffer in places:
        digest.update(buffer.data.data)
    return digest.digest()


def checked_launchers(make_launcher: Callable[[Any, Any], Any], max_steps: int) -> Callable[[Any, Any], Any]:
    """In the place of a real driver's `launcher_cls`."""

    def make(source: Any, metadata: Any) -> Callable[..., Any]:
        stages = CachedStages(source, metadata)
        launch_on_device = make_launcher(source, metadata)
        checker = Checker(stages)

        def launch(x: int, y: int, z: int, *rest: Any) -> Any:
            if stages.makes_pointers:
                raise Error(f"{metadata.name} makes pointers of integers, so it can be checked only with a target")
            if x and y and z:
                given = rest[6:]  # after the stream, the function, two kinds of metadata and two hooks
                copies = _HostCopies()
                arguments = Arguments(source.signature, metadata, (x, y, z), given, copies.point_at)
                checker.check(arguments.request(checker.signature, max_steps), arguments.types)
            return launch_on_device(x, y, z, *rest)

        return launch

    return make


class _HostCopies:
    """Tensors that share memory on the device share it here too."""

    def __init__(self) -> None:
        self._storages: dict[int, Any] = {}

    def point_at(self, name: str, tensor: Any) -> HostPointer:
        tensor = unwrapped(tensor)
        if not hasattr(tensor, "untyped_storage"):
            raise Error(f"{name} is not a torch tensor, so it cannot be copied from the GPU to be checked")
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self._storages:
            self._storages[storage.data_ptr()] = storage.cpu()
        copy = self._storages[storage.data_ptr()]
        view = tensor.new_empty(0, device="cpu").set_(copy, tensor.storage_offset(), tensor.shape, tensor.stride())
        return host_pointer(name, view)
