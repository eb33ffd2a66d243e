"""Lets NumPy's arrays and scalars stand where Triton expects a torch tensor or a Python number."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray
from triton import language, reinterpret
from triton._utils import type_canonicalisation_dict

from lanemask.core.errors import Error


class TensorLike(np.ndarray[Any, Any]):
    """A view with the methods that Triton's specialiser, autotuner and descriptors call."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def ptr_range(self) -> int:
        """Within 2 GiB, AMD's back end takes offsets to be positive, which those into a reversed view are not."""
        start, end = byte_bounds(self)
        return end - start if start == self.data_ptr() else sys.maxsize

    def stride(self) -> tuple[int, ...]:
        return tuple(stride // self.itemsize for stride in self.strides)

    def zero_(self) -> None:
        self[...] = 0

    def clone(self) -> NDArray[Any]:
        return self.copy()

    def copy_(self, other: NDArray[Any]) -> None:
        self[...] = other


def taking_arrays(
    function: Callable[..., Any], finish: Callable[[TensorLike], object] = lambda array: array
) -> Callable[..., Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if str(value.dtype) not in type_canonicalisation_dict:
                raise Error(f"Triton has no pointer to an array of {value.dtype}")
            return finish(value.view(TensorLike))
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, tuple):
            return value
        parts = [convert(part) for part in value]
        if all(new is old for new, old in zip(parts, value, strict=True)):
            return value
        return getattr(value, "_make", tuple)(parts)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return function(*map(convert, arguments), **{name: convert(value) for name, value in keywords.items()})

    return call


def with_distinct_dtype(array: TensorLike) -> object:
    """Triton tells types apart by their hashes, and NumPy gives its 8-bit floats the same one."""
    if not array.dtype.name.startswith("float8"):
        return array
    return reinterpret(array.view(np.uint8), language.str_to_ty(type_canonicalisation_dict[array.dtype.name], None))


def without_torch(is_within_2gb: Callable[[Any], bool]) -> Callable[[Any], bool]:
    """AMD's back end imports torch to ask this of any tensor."""
    return lambda tensor: tensor.ptr_range() < 1 << 31 if hasattr(tensor, "ptr_range") else is_within_2gb(tensor)
