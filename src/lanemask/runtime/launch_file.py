"""Reads launch files, whose format docs/launch-files.md describes."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from lanemask.core.errors import Error, Source
from lanemask.runtime import json_text
from lanemask.runtime.dispatch import Extent
from lanemask.runtime.json_text import Node
from lanemask.runtime.request import (
    FLOAT_TYPES,
    Buffer,
    Misfit,
    Pointer,
    Request,
    Value,
    float_value,
    integer_value,
    suggestion,
)
from lanemask.runtime.verdicts import Expectation, Tolerance

MAX_DATA_BYTES: Final = 1 << 31
# An array of zeros shrinks a thousandfold, so that is allowed too, but only up to this many bytes beyond the ratio.
MAX_BOMB_BYTES: Final = 1 << 28
_USUAL_RATIO: Final = 100
MAX_EXTENT: Final = (1 << 31) - 1
_KEYS: Final = (
    *("kernel", "triple", "cpu", "features"),
    *("grid", "block", "shared_bytes"),
    *("data", "args", "expect", "ignore"),
)
_INTEGER_BITS: Final = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
_ARGUMENT_KINDS: Final = ("buffer", "null", "bytes", *_INTEGER_BITS, *FLOAT_TYPES)
# What zipfile and NumPy raise for a damaged archive, an encrypted one, or an array of pickled objects.
_UNREADABLE: Final = (
    OSError,
    ValueError,
    OverflowError,
    EOFError,
    MemoryError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


class LaunchFile:
    """A launch with its data loaded. Running `request` changes `arrays`, which `expectations` then judge."""

    def __init__(self, text: str, path: str) -> None:
        self._root = root = json_text.parse(Source(path, text))
        self._members = members = root.members(_KEYS)
        _, self.cpu, self.features = (
            members[key].string() if key in members else "" for key in ("triple", "cpu", "features")
        )
        kernel, grid, block = (
            root.member("kernel").string(),
            _extent(root.member("grid")),
            _extent(root.member("block")),
        )
        shared_bytes = members["shared_bytes"].integer(0) if "shared_bytes" in members else 0
        self._data = _Data(members.get("data"), Path(path).parent)
        self.paths = [path] if self._data.path is None else [path, str(self._data.path)]
        self._data.require_room(self._named_arrays())
        self._buffers: dict[str, Buffer] = {}
        self.arrays: dict[str, NDArray[Any]] = {}
        arguments = tuple(self._argument(node) for node in root.member("args").items())
        self.request = Request(kernel, grid, block, arguments, shared_bytes)
        self.expectations = self._expectations()

    def locate(self, misfit: Misfit) -> Error:
        """The same complaint, at the part of the file that it is about."""
        node = self._root
        for step in misfit.path:
            node = node.items()[step] if isinstance(step, int) else node.members().get(step, node)
        return node.error(misfit.message)

    def _named_arrays(self) -> list[Node]:
        arguments = [node.members(_ARGUMENT_KINDS, "kind of argument") for node in self._root.member("args").items()]
        rules = (
            [node.members() for node in self._members["expect"].members().values()] if "expect" in self._members else []
        )
        return [each["buffer"] for each in arguments if "buffer" in each] + [
            each["array"] for each in rules if "array" in each
        ]

    def _argument(self, node: Node) -> Pointer | Value:
        members = node.members(_ARGUMENT_KINDS, "kind of argument")
        if len(members) != 1:
            raise node.error('an argument has exactly one key, as in {"buffer": "x"} or {"i32": 250}')
        [(kind, value)] = members.items()
        if kind == "buffer":
            return Pointer(self._buffer(value))
        if kind == "null":
            if value.value is not True:
                raise value.expected("true")
            return Pointer(None)
        return _by_value(kind, value)

    def _buffer(self, node: Node) -> Buffer:
        name = node.string()
        if name not in self._buffers:
            self.arrays[name] = array = self._data.array(node).copy()
            self._buffers[name] = Buffer(name, array.reshape(-1).view(np.uint8))
        return self._buffers[name]

    def _expectations(self) -> dict[str, Expectation | None]:
        """None for a buffer that is ignored."""
        rules = self._members["expect"].members(self.arrays, "buffer") if "expect" in self._members else {}
        expectations: dict[str, Expectation | None] = {
            name: self._expectation(name, rules[name]) if name in rules else Expectation(None, self._data.loaded[name])
            for name in self.arrays
        }
        for node in self._members["ignore"].items() if "ignore" in self._members else []:
            name = node.string()
            if name not in self.arrays:
                raise node.error(f"unknown buffer {name!r}; {suggestion(name, self.arrays)}")
            expectations[name] = None
        return expectations

    def _expectation(self, buffer: str, node: Node) -> Expectation:
        members, name = node.members(("array", "rtol", "atol", "dtype")), node.member("array")
        array, wanted = self._data.array(name), self.arrays[buffer].nbytes
        if array.nbytes != wanted:
            raise name.error(f"array {name.value!r} has {array.nbytes} bytes, but buffer {buffer!r} has {wanted}")
        is_bfloat = "dtype" in members
        if is_bfloat and members["dtype"].value != "bfloat16":
            raise members["dtype"].expected('"bfloat16"')
        if is_bfloat and array.itemsize != 2:
            raise members["dtype"].error(f"array {name.value!r} holds {array.dtype}, not 16-bit patterns")
        if "rtol" not in members and "atol" not in members:
            return Expectation(name.string(), array, None, is_bfloat)
        if array.dtype.kind not in "biufc" and not is_bfloat:
            raise node.error(f"a tolerance needs numbers, but array {name.value!r} holds {array.dtype}")
        tolerance = Tolerance(*(_tolerance(members[key]) if key in members else 0.0 for key in ("rtol", "atol")))
        return Expectation(name.string(), array, tolerance, is_bfloat)


class _Data:
    """The arrays of an .npz file, each read when the launch first names it."""

    def __init__(self, node: Node | None, folder: Path) -> None:
        self.loaded: dict[str, NDArray[Any]] = {}
        self.path = None if node is None else folder / node.string()
        self._entries: dict[str, zipfile.ZipInfo] = {}
        if node is None or self.path is None:
            return
        try:
            with zipfile.ZipFile(self.path) as archive:
                entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
        except _UNREADABLE as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not an .npz file"
            raise node.error(f"cannot read {self.path}: {reason}") from None
        self._entries = {entry.filename.removesuffix(".npy"): entry for entry in entries}

    def require_room(self, names: list[Node]) -> None:
        """Before any is read. zipfile holds deflated data to its declared size, but no other kind."""
        total = excess = 0
        for name, node in {node.string(): node for node in names}.items():
            if (entry := self._entries.get(name)) is None:
                continue
            total += entry.file_size
            excess += max(entry.file_size - _USUAL_RATIO * entry.compress_size, 0)
            if total > MAX_DATA_BYTES:
                raise node.error(f"with array {name!r}, the launch's data is over the limit of {MAX_DATA_BYTES} bytes")
            if excess > MAX_BOMB_BYTES:
                growth = f"would grow from {entry.compress_size} to {entry.file_size} bytes"
                raise node.error(f"array {name!r} {growth}, which is over the limit; save it without compression")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise node.error(f"array {name!r} is not compressed as NumPy does it; use numpy.savez_compressed")

    def array(self, node: Node) -> NDArray[Any]:
        name = node.string()
        if self.path is None:
            raise node.error(f"array {name!r} needs a file to come from, but 'data' is missing")
        if name not in self._entries:
            raise node.error(f"{self.path} has no array {name!r}; {suggestion(name, self._entries)}")
        if name in self.loaded:
            return self.loaded[name]
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(f"{name}.npy") as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
        except _UNREADABLE as error:
            raise node.error(f"cannot read array {name!r} of {self.path}: {error}") from None
        if not array.itemsize:  # any number of them fit in the file
            raise node.error(f"the elements of array {name!r} have no bytes")
        self.loaded[name] = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
        return self.loaded[name]


def as_archive(arrays: dict[str, NDArray[Any]], compression: int = zipfile.ZIP_STORED) -> bytes:
    """An .npz file. `numpy.savez` takes the names as keywords, and so cannot save an array called `file`."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)
    return stream.getvalue()


def _extent(node: Node) -> Extent:
    items = node.items()
    if not 1 <= len(items) <= 3:
        raise node.error(f"expected one to three sizes, found {len(items)}")
    for item in items:
        if item.integer(1) > MAX_EXTENT:
            raise item.expected(f"a size of at most {MAX_EXTENT}")
    x, y, z = [item.integer() for item in items] + [1] * (3 - len(items))
    return x, y, z


def _by_value(kind: str, node: Node) -> Value:
    if kind == "bytes":
        try:
            return Value(bytes.fromhex(node.string()), "opaque")
        except ValueError:
            raise node.expected("pairs of hexadecimal digits") from None
    try:
        if kind in FLOAT_TYPES:
            return float_value(node.number(), kind)
        number = int(node.value) if kind == "i1" and isinstance(node.value, bool) else node.integer()
        return integer_value(number, _INTEGER_BITS[kind], (_INTEGER_BITS[kind] + 7) // 8)
    except Error as error:
        raise node.error(error.message) from None


def _tolerance(node: Node) -> float:
    if not 0 <= node.number() < 1e300:
        raise node.expected("a finite number from 0 up")
    return float(node.number())
