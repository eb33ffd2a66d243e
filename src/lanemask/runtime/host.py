"""Runs a kernel on the host's own memory, for `lanemask.launch` and the plug-ins."""

import numbers
import sys
from collections.abc import Sequence
from itertools import islice
from types import SimpleNamespace
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanemask.core.errors import Error, internal_error
from lanemask.core.program import Program
from lanemask.runtime.attended import run_attended
from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS, MAX_EXTENT, Extent, Parameter, Signature, Stats
from lanemask.runtime.floats import BFLOAT16
from lanemask.runtime.memory import Bytes
from lanemask.runtime.programs import FLOAT_TYPE_NAMES, LoadedProgram, integer_width, load_compiled
from lanemask.runtime.request import (
    Buffer,
    Pointer,
    Request,
    Value,
    check_argument_count,
    find_kernel,
    float_value,
    integer_value,
)

_DIMENSIONS: Final = 3
_WIDEST_ACCESS: Final = 16


class HostPointer(NamedTuple):
    """The kernel gets `address`, and may touch the bytes from `start` up to `end`. The caller keeps them alive."""

    name: str
    address: int
    start: int
    end: int
    writable: bool = True
    suffix: bytes = b""  # as in `Pointer`
    stays_misaligned: bool = False  # else it is aligned, as a copy on a GPU would be
    allows_overhang: bool = True  # as in `Buffer`


def loaded(program: Program) -> LoadedProgram:
    """It is loaded on first use, and lives as long as `program`."""
    if not isinstance(program._loaded, LoadedProgram):
        try:
            program._loaded = load_compiled(program, f"<{program.target} code>")
        except (Error, MemoryError):
            raise
        except Exception as cause:
            from lanemask.runtime.crash import save_launch

            error = internal_error("the emulator's loader", cause)
            save_launch(error, program.binary or program.text, Request("", (1, 1, 1), (1, 1, 1), ()))
            raise error from cause
    return program._loaded


def run_on_host(
    program: LoadedProgram,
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
    """An argument is a `HostPointer`, None for a null pointer, a number, or the bytes of a value."""
    signature = find_kernel(program.signatures, kernel)
    request = Request(
        kernel,
        _extent(grid, "grid"),
        _extent(block, "block"),
        host_arguments(signature, args),
        _count(shared_bytes, "shared_bytes", 0),
        _count(max_steps, "max_steps", 1),
        perturb,
        sys.stdout,
    )
    return run_attended(program, request, device)


def host_arguments(signature: Signature, args: Sequence[object]) -> tuple[Pointer | Value, ...]:
    check_argument_count(signature, len(args))
    pointers = point_into_buffers({index: value for index, value in enumerate(args) if isinstance(value, HostPointer)})
    return tuple(
        pointers.get(index) or _by_value(value, index, signature.parameters[index]) for index, value in enumerate(args)
    )


def checked_array(array: NDArray[Any], index: int) -> NDArray[Any]:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise Error(f"argument {index} has the type {array.dtype}, which a kernel cannot read")
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise Error(f"argument {index} is not contiguous; pass a copy, or the array that it is a view of")
    return array


def _count(value: object, name: str, least: int) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise Error(f"{name} takes whole numbers from {least} up, not {value!r}")
    return int(value)


def _extent(value: int | Sequence[int], name: str) -> Extent:
    given = list(islice(value, _DIMENSIONS + 1)) if np.iterable(value) else [value]
    if not 1 <= len(given) <= _DIMENSIONS:
        raise Error(f"{name} has one to three dimensions, not {'more' if given else 'none'}")
    sizes = [_count(size, name, 1) for size in given]
    if max(sizes) > MAX_EXTENT:
        raise Error(f"{name} takes sizes up to {MAX_EXTENT}, not {max(sizes)}")
    x, y, z = sizes + [1] * (_DIMENSIONS - len(sizes))
    return x, y, z


def point_into_buffers(hosts: dict[int, HostPointer]) -> dict[int, Pointer]:
    """Pointers whose bytes overlap share a buffer, which is the host memory that they cover together."""
    groups: list[dict[int, HostPointer]] = []
    end = 0
    for index, host in sorted(hosts.items(), key=lambda item: (item[1].start, item[1].end)):
        if not groups or host.start >= end:
            groups.append({})
        groups[-1][index], end = host, max(end, host.end)
    pointers: dict[int, Pointer] = {}
    for group in groups:
        members = list(group.values())
        start, end = members[0].start, max(host.end for host in members)
        if len({host.writable for host in members}) > 1:
            raise Error(f"arguments {sorted(group)} overlap, but only some of them are writeable")
        # A kernel may have been specialised for a pointer's alignment, so the best aligned must stay so.
        anchor = max(members, key=lambda host: min(host.address & -host.address, _WIDEST_ACCESS))
        name = " and ".join(dict.fromkeys(host.name for host in (anchor, *members)))
        skew = anchor.address % _WIDEST_ACCESS * anchor.stays_misaligned
        buffer = Buffer(name, _host_bytes(start, end), anchor.writable, anchor.address - start, skew)
        buffer.allows_overhang = anchor.allows_overhang
        pointers |= {index: Pointer(buffer, host.address - start, host.suffix) for index, host in group.items()}
    return pointers


def _host_bytes(start: int, end: int) -> Bytes:
    if start == end:
        return np.empty(0, np.uint8)
    interface = {"version": 3, "shape": (end - start,), "typestr": "|u1", "data": (start, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface), np.uint8)


def _by_value(value: object, index: int, parameter: Parameter) -> Pointer | Value:
    if value is None:
        return Pointer(None)
    if isinstance(value, bytes | bytearray | memoryview):
        return Value(bytes(value), "opaque")
    if isinstance(value, np.ndarray) and value.ndim == 0 and parameter.kind != "opaque":
        value = value[()]
    bits, float_type = integer_width(parameter.llvm_type), FLOAT_TYPE_NAMES.get(parameter.llvm_type)
    try:
        if bits and isinstance(value, int | np.integer | np.bool_):
            return integer_value(int(value), bits, parameter.size)
        if float_type and isinstance(value, numbers.Real | BFLOAT16.type):
            return float_value(value, float_type)
    except Error as error:
        raise Error(f"argument {index}: {error.message}") from None
    if parameter.kind == "opaque" and isinstance(value, np.ndarray | np.void):
        return Value(checked_array(np.array(value), index).tobytes(), "opaque")
    raise Error(
        f"argument {index} has the type {parameter.llvm_type}, and cannot take a value of type {type(value).__name__}"
    )
