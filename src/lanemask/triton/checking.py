"""`check=True`: runs a kernel after every pass, on copies of a launch's own arguments."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from lanemask.core.errors import Error, Location
from lanemask.mir.manager import scheduled
from lanemask.runtime.dispatch import Signature
from lanemask.runtime.host import HostPointer
from lanemask.runtime.programs import LoadedProgram, load_ir
from lanemask.runtime.request import Pointer, Request
from lanemask.triton.arguments import Arguments, host_pointer, unwrapped
from lanemask.triton.stages import CachedStages
from lanemask.validate.launches import Launch, Output
from lanemask.validate.passes import check_passes
from lanemask.validate.report import Status
from lanemask.validate.subject import Subject
from lanemask.validate.text import closing_lines, stage_lines


class Checker:
    """Checks the launches of one kernel, but not one that is the same as an earlier one to the last byte."""

    def __init__(self, stages: CachedStages) -> None:
        self._stages = stages
        self._passed: set[bytes] = set()

    @cached_property
    def _subject(self) -> Subject:
        return Subject(self._stages.compilation(), self._stages.text("llir"))

    @cached_property
    def _input(self) -> LoadedProgram:
        return load_ir(self._subject.read().source)

    @property
    def signature(self) -> Signature:
        return next(iter(self._input.signatures.values()))

    def check(self, request: Request, arguments: Arguments) -> None:
        digest = _digest(request)
        if digest in self._passed:
            return
        subject, launch = self._subject, Launch(request, _outputs(request, arguments))
        report = check_passes(subject, launch, scheduled(subject.compilation.backend.pipeline, subject.read()))
        if report.stages[0].status is Status.WRONG:
            launch.run(self._input)  # the kernel's own fault, which this raises as a launch would
        if not report.has_passed:
            failed = [stage for stage in report.stages if stage.status is not Status.RIGHT]
            *diff_and_notes, verdict = closing_lines(report)
            details = [line for stage in failed for line in stage_lines(report, stage)] + diff_and_notes
            message = f"checking {request.kernel} for {report.target.processor} {verdict}"
            raise Error(message, Location(report.name), "\n    ".join(details))
        self._passed.add(digest)


def _digest(request: Request) -> bytes:
    places = {buffer: number << 48 for number, buffer in enumerate(request.buffers, 1)}
    sizes = [len(buffer.data) for buffer in places]
    digest = hashlib.sha256(repr((request.grid, request.argument_bytes(places), sizes)).encode())
    for buffer in places:
        digest.update(buffer.data.data)
    return digest.digest()


def _outputs(request: Request, arguments: Arguments) -> dict[str, Output]:
    """A buffer is compared as the elements that its pointers agree on, or else as bytes. Scratch memory is not."""
    types = {buffer: set[np.dtype[Any]]() for buffer in request.other_buffers}
    for pointer in request.arguments:
        if isinstance(pointer, Pointer) and pointer.buffer is not None and pointer.name in arguments.elements:
            types.setdefault(pointer.buffer, set()).add(arguments.elements[pointer.name])
    outputs = {}
    for buffer, dtypes in types.items():
        dtype = dtypes.pop() if len(dtypes) == 1 else np.dtype(np.uint8)
        dtype = np.dtype(np.uint8) if len(buffer.data) % dtype.itemsize else dtype
        outputs[buffer.name] = Output(dtype, (len(buffer.data) // dtype.itemsize,))
    return outputs


def checked_launchers(make_launcher: Callable[[Any, Any], Any], max_steps: int) -> Callable[[Any, Any], Any]:
    """In the place of a real driver's `launcher_cls`."""

    def make(source: Any, metadata: Any) -> Callable[..., Any]:
        stages, launch_on_device = CachedStages(source, metadata), make_launcher(source, metadata)
        checker = Checker(stages)

        def launch(x: int, y: int, z: int, *rest: Any) -> Any:
            if stages.makes_pointers:
                raise Error(f"{metadata.name} makes pointers of integers, so it can be checked only with a target")
            if x and y and z:
                given = rest[6:]  # after the stream, the function, two kinds of metadata and two hooks
                arguments = Arguments(source.signature, metadata, (x, y, z), given, _HostCopies().point_at)
                checker.check(arguments.request(checker.signature, max_steps), arguments)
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
