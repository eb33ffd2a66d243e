"""From the arguments of a Triton launch to those of its machine code."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np
from numpy.lib.array_utils import byte_bounds
from triton.runtime.jit import TensorWrapper

from lanemask.core.errors import Error
from lanemask.runtime.dispatch import Extent, Signature
from lanemask.runtime.floats import BFLOAT16
from lanemask.runtime.host import HostPointer, host_arguments
from lanemask.runtime.ptx.tensor_maps import TF32_ELEMENT, encode_map
from lanemask.runtime.request import Request

_FLOATS: Final[dict[str, np.dtype[Any]]] = {
    "fp16": np.dtype(np.float16),
    "bf16": np.dtype(BFLOAT16),
    "fp32": np.dtype(np.float32),
    "f32": np.dtype(np.float32),
    "fp64": np.dtype(np.float64),
}
BYTE: Final = np.dtype(np.uint8)
_NVIDIA_GRID_SIDE: Final = 65535
_INTEGER: Final = re.compile(r"([iu])(1|8|16|32|64)")


def numpy_type(name: str) -> np.dtype[Any] | None:
    """Of one of Triton's scalar types."""
    if integer := _INTEGER.fullmatch(name):
        return np.dtype(f"{integer[1]}{max(int(integer[2]) // 8, 1)}")
    return _FLOATS.get(name)


def unwrapped(tensor: Any) -> Any:
    """What `triton.reinterpret` was given."""
    return tensor.base if isinstance(tensor, TensorWrapper) else tensor


def host_pointer(name: str, tensor: Any) -> HostPointer:
    """A kernel may touch a view from its first element to its last, and not the rest of what it is a view of."""
    tensor = unwrapped(tensor)
    if isinstance(tensor, np.ndarray):
        return HostPointer(name, tensor.ctypes.data, *byte_bounds(tensor), tensor.flags.writeable)
    if getattr(getattr(tensor, "device", None), "type", "cpu") != "cpu":
        raise Error(f"{name} is on the device {tensor.device}, and the emulator takes tensors on the CPU")
    if hasattr(tensor, "untyped_storage"):
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
        size = (last + 1) * tensor.element_size() if tensor.numel() else 0
    elif hasattr(tensor, "data_ptr") and hasattr(tensor, "ptr_range"):
        size = tensor.ptr_range()
    else:
        raise Error(f"{name} is a pointer, and takes a tensor, an array or None, not {type(tensor).__name__}")
    address = tensor.data_ptr()
    if size and not address:
        raise Error(f"{name} has no memory")
    return HostPointer(name, address, address, address + size)


class Arguments:
    """Constants are left out, tuples and descriptors are taken apart, and two pointers to scratch memory come last."""

    def __init__(
        self,
        signature: dict[Any, Any],
        metadata: Any,
        grid: Extent,
        given: Sequence[object],
        point_at: Callable[[str, Any], HostPointer] = host_pointer,
    ) -> None:
        if metadata.num_ctas > 1:
            raise Error(f"{metadata.name} has num_ctas={metadata.num_ctas}, and the emulator does not model clusters")
        if min(grid) < 0:
            raise Error(f"{metadata.name} is launched on the grid {grid}, which has a negative size")
        if metadata.target.backend == "cuda" and max(grid[1:]) > _NVIDIA_GRID_SIDE:
            limit = f"NVIDIA's GPUs take {_NVIDIA_GRID_SIDE} in y and z"
            raise Error(f"{metadata.name} is launched on the grid {grid}, which is too large: {limit}")
        if len(given) != len(signature):
            raise Error(f"{metadata.name} takes {len(signature)} arguments with its constants, not {len(given)}")
        self._values: list[HostPointer | bytes | None] = []
        self._elements: dict[int, np.dtype[Any]] = {}
        self._metadata = metadata
        self._grid = grid
        self._point_at = point_at
        self._descriptors = iter(getattr(metadata, "tensordesc_meta", None) or [])
        for (name, type), value in zip(signature.items(), given, strict=True):
            self._add(name if isinstance(name, str) else f"argument {name}", type, value)
        self._scratch = []
        for kind in ("global", "profile"):
            size = math.prod(grid) * (getattr(metadata, f"{kind}_scratch_size", 0) or 0)
            self._scratch.append(np.zeros(size, np.uint8))
            self._values.append(host_pointer(f"Triton's {kind} scratch", self._scratch[-1]) if size else None)

    @property
    def types(self) -> list[np.dtype[Any]]:
        """What each argument points at."""
        return [self._elements.get(index, BYTE) for index in range(len(self._values))]

    def request(self, signature: Signature, max_steps: int) -> Request:
        """It is valid while this object and the tensors live."""
        metadata, arguments = self._metadata, host_arguments(signature, self._values)
        block = metadata.num_warps * metadata.target.warp_size, 1, 1
        return Request(metadata.name, self._grid, block, arguments, metadata.shared, max_steps)

    def _add(self, name: str, type: str | tuple[Any, ...], value: Any) -> None:
        if isinstance(type, tuple):
            places = [f".{field}" for field in getattr(value, "_fields", ())] or [f"[{n}]" for n in range(len(type))]
            for place, part_type, part in zip(places, type, value, strict=True):
                self._add(name + place, part_type, part)
        elif type.startswith("*"):
            self._add_pointer(name, type.lstrip("*k"), value)
        elif type.startswith("tensordesc"):
            self._add_descriptor(name, type, value)
        elif type != "constexpr":
            self._values.append(_scalar(name, type, value))

    def _add_pointer(self, name: str, element: str, tensor: Any, suffix: bytes = b"") -> None:
        self._elements[len(self._values)] = numpy_type(element) or BYTE
        if tensor is None:
            self._values.append(None)
            return
        # A view on a GPU is no better aligned, and lanemask widens only the loads of constant memory.
        pointer = self._point_at(name, tensor)
        self._values.append(pointer._replace(suffix=suffix, stays_misaligned=True, allows_overhang=False))

    def _add_descriptor(self, name: str, type: str, descriptor: Any) -> None:
        """Where the target has no tensor maps, the kernel takes the descriptor's fields."""
        element, layout = re.split(r"[<\[]", type)[1], next(self._descriptors, None)
        shape, strides = list(descriptor.shape), list(descriptor.strides)
        if layout is None:
            self._add_pointer(name, element, descriptor.base)
            self._values += [_scalar(name, "i64", size) for size in shape + strides]
            self._values += [bytes([descriptor.padding == "nan"]), bytes([descriptor.round_f32_to_tf32])]
        else:
            self._add_pointer(name, element, descriptor.base, _tensor_map(name, descriptor, layout))
        self._values += [_scalar(name, "i32", size) for size in shape] + [_scalar(name, "i64", n) for n in strides]


def _tensor_map(name: str, descriptor: Any, layout: dict[str, Any]) -> bytes:
    """All but the address, with which a map begins."""
    if layout.get("is_im2col") or layout["fp4_padded"]:
        raise Error(f"{name} is a descriptor for im2col or padded 4-bit floats, which the emulator does not model")
    return encode_map(
        shape=list(descriptor.shape)[::-1],
        strides=[stride * layout["elem_size"] for stride in list(descriptor.strides)[-2::-1]],
        box=layout["block_size"][::-1],
        element=TF32_ELEMENT if descriptor.round_f32_to_tf32 else layout["elem_type"],
        swizzle=layout["swizzle"],
        fills_with_nan=descriptor.padding == "nan",
    )


def _scalar(name: str, type: str, value: Any) -> bytes:
    """Converted as by C, which is what Triton's own launchers do."""
    dtype = numpy_type(type)
    if dtype is None:
        raise Error(f"{name} has the type {type}, which Triton cannot pass by value")
    try:
        if type == "bf16":  # Triton cuts a float's low half off
            return np.float32(float(value)).tobytes()[2:]
        if type in _FLOATS:
            with np.errstate(over="ignore"):
                return np.array(float(value), dtype).tobytes()
        return (int(value.__index__()) % (1 << 8 * dtype.itemsize)).to_bytes(dtype.itemsize, "little")
    except (AttributeError, TypeError, ValueError):
        raise Error(f"{name} has the type {type}, and cannot take {value!r}") from None
