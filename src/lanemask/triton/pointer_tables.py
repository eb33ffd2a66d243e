"""Finds the tensors whose `data_ptr()` a kernel is given as a number, as a grouped matrix product is."""

import gc
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray
from triton._utils import type_canonicalisation_dict

from lanemask.runtime.host import HostPointer, point_into_buffers
from lanemask.runtime.request import POINTER_BYTES, Buffer, Request, Value
from lanemask.triton.arguments import BYTE, numpy_type


def addressed_buffers(request: Request) -> dict[Buffer, np.dtype[Any]]:
    """The live tensors and arrays that any word of an argument, or of one of them, points into, with their types."""
    values = [np.frombuffer(each.data, np.uint8) for each in request.arguments if isinstance(each, Value)]
    unread = values + [buffer.data for buffer in request.buffers]
    alive = list(_live_memory())
    pointers = point_into_buffers({index: host for index, (_, host) in enumerate(alive)})
    types = {pointer.buffer: alive[index][0] for index, pointer in pointers.items() if pointer.buffer is not None}
    found: dict[Buffer, np.dtype[Any]] = {}
    while unread:
        words = np.unique(np.concatenate([_words(data) for data in unread]))
        reached = [buffer for buffer in types if _holds_any(buffer.data, words)]
        for buffer in reached:
            buffer.address = buffer.data.ctypes.data
            buffer.name, buffer.anchor = f"at {buffer.address:#x}", 0
            found[buffer] = numpy_type(type_canonicalisation_dict.get(types.pop(buffer), "")) or BYTE
        unread = [buffer.data for buffer in reached]
    return found


def _words(data: NDArray[np.uint8]) -> NDArray[np.uint64]:
    return data[: len(data) - len(data) % POINTER_BYTES].view(np.uint64)


def _holds_any(data: NDArray[np.uint8], sorted_addresses: NDArray[np.uint64]) -> bool:
    first, last = np.searchsorted(sorted_addresses, np.array(byte_bounds(data), np.uint64))
    return bool(first < last)


def _live_memory() -> Iterator[tuple[str, HostPointer]]:
    """With the names of their types. The collector knows an array only through a list or a tuple that holds it."""
    torch, objects = sys.modules.get("torch"), gc.get_objects()
    held = gc.get_referents(*[each for each in objects if type(each) is list or type(each) is tuple])
    for array in [each for each in held if type(each) is np.ndarray and each.size and _is_writeable(each)]:
        start, end = byte_bounds(array)
        yield str(array.dtype), HostPointer("", start, start, end, allows_overhang=False)
    if torch is None:
        return
    kinds = torch.Tensor, torch.nn.Parameter
    for tensor in [each for each in objects if type(each) in kinds]:
        if tensor.is_cpu and torch._C._has_storage(tensor) and tensor.numel():
            start, size = tensor.untyped_storage().data_ptr(), tensor.untyped_storage().nbytes()
            yield (
                str(tensor.dtype).removeprefix("torch."),
                HostPointer("", start, start, start + size, allows_overhang=False),
            )


def _is_writeable(array: NDArray[Any]) -> bool:
    """`flags.writeable` warns of a broadcast array, which may be anybody's."""
    return not array.__array_interface__["data"][1]
