"""A code object's metadata, read with its types checked."""

from typing import TypeVar

import msgpack

from lanemask.core.errors import Error

T = TypeVar("T")


class Metadata:
    """One map of it. A key without a default is required."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise Error("the AMDGPU metadata is malformed: expected a map")
        self._values: dict[object, object] = values

    def text(self, key: str, default: str | None = None) -> str:
        """LLVM's assembler takes a name such as `1` or `true` for a number or a boolean."""
        value = self._values.get(key, default)
        return str(value).lower() if isinstance(value, int | float) else _typed(key, value, str, "a string")

    def count(self, key: str, default: int | None = None) -> int:
        return _count(key, self._values.get(key, default))

    def extent(self, key: str) -> tuple[int, int, int] | None:
        counts = [_count(key, item) for item in _typed(key, self._values.get(key, [0, 0, 0]), list, "a list")]
        if len(counts) != 3:
            raise _malformed(key, "three numbers")
        return (counts[0], counts[1], counts[2]) if counts[0] else None

    def maps(self, key: str, default: list[object] | None = None) -> list["Metadata"]:
        return [Metadata(item) for item in _typed(key, self._values.get(key, default), list, "a list")]


def read_kernel_metadata(notes: list[bytes]) -> list[Metadata]:
    if not notes:
        raise Error("the file has no AMDGPU metadata, so its kernels' arguments are unknown")
    try:
        documents = [msgpack.unpackb(note, unicode_errors="surrogateescape") for note in notes]
    except (ValueError, msgpack.UnpackException) as error:
        raise Error(f"the AMDGPU metadata is malformed: {str(error) or 'it is not MessagePack'}") from error
    return [kernel for document in documents for kernel in Metadata(document).maps("amdhsa.kernels")]


def _typed(key: str, value: object, kind: type[T], description: str) -> T:
    if value is None:
        raise Error(f"the AMDGPU metadata lacks '{key}'")
    if not isinstance(value, kind):
        raise _malformed(key, description)
    return value


def _count(key: str, value: object) -> int:
    count = _typed(key, value, int, "a whole number")
    if count < 0:
        raise _malformed(key, "0 or more")
    return count


def _malformed(key: str, description: str) -> Error:
    return Error(f"the AMDGPU metadata is malformed: '{key}' must be {description}")
