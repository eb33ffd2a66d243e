"""`lanemask.launch`: runs a compiled kernel on NumPy arrays."""

from collections.abc import Collection, Sequence

import numpy as np

from lanemask.core.errors import Error
from lanemask.core.program import Program
from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS, Parameter, Stats
from lanemask.runtime.host import HostPointer, checked_array, loaded, run_on_host
from lanemask.runtime.request import check_argument_count, find_kernel


def launch(
    program: Program,
    kernel: str,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[object],
    *,
    shared_bytes: int = 0,
    device: str = "emulator",
    max_steps: int = DEFAULT_MAX_STEPS,
    perturb: bool = False,
) -> Stats | None:
    """Run `kernel` on `grid` workgroups of `block` work-items, and return the emulator's counts.

    A pointer takes a contiguous NumPy array, which is changed in place, or None. Arrays that overlap in the host's
    memory overlap in the same way on the device. A scalar takes a Python or NumPy number. A struct or a vector takes
    its bytes, or a NumPy array or record that holds them. `device` is "emulator" or "cuda". In the emulator, a wave
    may issue `max_steps` instructions, and `perturb` moves approximate instructions by their documented error.
    A launch that does not fit the kernel, and a kernel that breaks a rule, raise `lanemask.Error`.
    """
    _require(program, Program, "program takes what lanemask.compile returns")
    _require(kernel, str, "kernel takes a kernel's name")
    _require(args, Collection, "args takes a list with one value for each parameter")
    code = loaded(program)
    signature = find_kernel(code.signatures, kernel)
    check_argument_count(signature, len(args))
    arguments = [_argument(value, index, signature.parameters[index]) for index, value in enumerate(args)]
    return run_on_host(
        code,
        kernel,
        grid,
        block,
        arguments,
        shared_bytes=shared_bytes,
        device=device,
        max_steps=max_steps,
        perturb=perturb,
    )


def _require(value: object, kind: type, rule: str) -> None:
    if not isinstance(value, kind):
        raise Error(f"{rule}, not a value of type {type(value).__name__}")


def _argument(value: object, index: int, parameter: Parameter) -> object:
    if not isinstance(value, np.ndarray) or parameter.kind != "pointer":
        return value
    address = checked_array(value, index).ctypes.data
    name = parameter.name.removesuffix(".coerce")  # as clang calls a HIP kernel's pointers
    name = name if name and not name.isdecimal() else f"args[{index}]"
    return HostPointer(name, address, address, address + value.nbytes, value.flags.writeable)
