"""`check=True`: before a launch, its kernel runs after every pass, on copies of the buffers."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from lanemask.driver import Compilation
from lanemask.ir.target import Options
from lanemask.runtime.dispatch import Extent
from lanemask.runtime.host import host_arguments
from lanemask.runtime.memory import Bytes
from lanemask.runtime.programs import load_code_object
from lanemask.runtime.request import Request
from lanemask.tinygrad.arguments import MAX_STEPS, arguments_of, numpy_type
from lanemask.tinygrad.compiler import FEATURES, name_of, split


def check(kernel: Any, buffers: Sequence[Bytes], grid: Extent, block: Extent, values: Sequence[int]) -> None:
    """`kernel` is the emulator's or a GPU's. Where tinygrad's IR has no defined result, this warns and goes on."""
    from lanemask.validate.live import check_launch
    from lanemask.validate.subject import Subject

    code, text = split(kernel.lib)
    signature = load_code_object(code, kernel.name).signatures[kernel.name]
    arguments = host_arguments(signature, arguments_of(kernel.signature, buffers, values))
    subject = Subject(Compilation(name_of(text), kernel.dev.arch, FEATURES, Options()), text)
    request = Request(kernel.name, grid, block, arguments, max_steps=MAX_STEPS)
    check_launch(subject, request, [numpy_type(dtype) for _, _, dtype, _ in kernel.signature])


def checked_on_gpu(launch: Callable[..., float | None]) -> Callable[..., float | None]:
    """`launch` is the `__call__` of a real device's kernels."""

    @wraps(launch)
    def checked(kernel: Any, *buffers: Any, **options: Any) -> float | None:
        copies = [np.empty(buffer.size, np.uint8) for buffer in buffers]
        for copy, buffer in zip(copies, buffers, strict=True):
            kernel.dev.allocator._copyout(copy.data, buffer)
        check(kernel, copies, options["global_size"], options["local_size"], options["vals"])
        return launch(kernel, *buffers, **options)

    return checked
