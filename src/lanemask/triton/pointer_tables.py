"""Finds the tensors whose `data_ptr()` a kernel is given as a number, as a grouped matrix product is."""

import gc
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from lanemask.runtime.host import HostPointer, point_into_buffers
from lanemask.runtime.request import POINTER_BYTES, Buffer, Request, Value


def addressed_buffers(request: Request) -> tuple[Buffer, ...]:
    """The live tensors and arrays that any word of an argument, or of one of them, points into, each at its address."""
    values = [np.frombuffer(each.data, np.uint8) for each in request.arguments if isinstance(each, Value)]
    unread = values + [buffer.data for buffer in request.buffers]
    alive = list(_live_memory())  # which also keeps them from the collector meanwhile
    pointers = point_into_buffers({index: host for index, (_, host) in enumerate(alive)})
    others = list(dict.fromkeys(pointer.buffer for pointer in pointers.values() if pointer.buffer is not None))
    found: list[Buffer] = []
    while unread:
        words = np.unique(np.concatenate([_words(data) for data in unread]))
        reached = [buffer for buffer in others if buffer not in found and _holds_any(buffer.data, words)]
        found += reached
        unread = [buffer.data for buffer in reached]
    return tuple(replace(each, name=f"at {each.data.ctypes.data:#x}", address=each.data.ctypes.data) for each in found)


def _words(data: NDArray[np.uint8]) -> NDArray[np.uint64]:
    return data[: len(data) - len(data) % POINTER_BYTES].view(np.uint64)


def _holds_any(data: NDArray[np.uint8], sorted_addresses: NDArray[np.uint64]) -> bool:
    first, last = np.searchsorted(sorted_addresses, np.array(byte_bounds(data), np.uint64))
    return bool(first < last)


def _live_memory() -> Iterator[tuple[object, HostPointer]]:
    """The collector knows every tensor. It knows an array only through what holds it, such as a list."""
    torch, objects = sys.modules.get("torch"), gc.get_objects()
    tensor_types = () if torch is None else (torch.Tensor, torch.nn.Parameter)
    for each in objects + gc.get_referents(*[holder for holder in objects if type(holder) in (list, tuple, dict)]):
        if type(each) is np.ndarray and each.size and each.flags.writeable:
            start, end = byte_bounds(each)
        elif torch and type(each) in tensor_types and each.is_cpu and torch._C._has_storage(each) and each.numel():
            storage = each.untyped_storage()
            start, end = storage.data_ptr(), storage.data_ptr() + storage.nbytes()
        else:
            continue
        yield each, HostPointer("", start, start, end)
