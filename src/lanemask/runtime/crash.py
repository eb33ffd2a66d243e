"""Saves a launch from Python on which the emulator crashed, as the files of a `lanemask run`."""

from dataclasses import replace

from lanemask.core.errors import InternalError
from lanemask.core.reproducer import save_folder
from lanemask.runtime.archives import as_archive
from lanemask.runtime.launch_writer import launch_text
from lanemask.runtime.request import Buffer, Pointer, Request, Value


def save_launch(error: InternalError, code: str | bytes, request: Request) -> None:
    """`code` is PTX or a code object. The buffers are as the crash left them, since copies would slow every launch."""
    request = replace(request, arguments=tuple(map(_from_its_start, request.arguments)), other_buffers=())
    arrays = {buffer.name: buffer.data for buffer in request.buffers}
    name, data = ("kernel.ptx", code.encode()) if isinstance(code, str) else ("kernel.hsaco", code)
    launch = launch_text(request, "launch.npz", list(arrays), {})
    files = {name: data, "launch.json": launch, "launch.npz": as_archive(arrays)}
    save_folder(error, files, f"lanemask run {name} --launch launch.json --max-steps {request.max_steps}")


def _from_its_start(argument: Pointer | Value) -> Pointer | Value:
    """A launch file cannot point into a buffer, so the rest of it becomes one."""
    if isinstance(argument, Value) or argument.buffer is None or not argument.offset:
        return argument
    return Pointer(Buffer(f"{argument.buffer.name}+{argument.offset}", argument.buffer.data[argument.offset :]))
