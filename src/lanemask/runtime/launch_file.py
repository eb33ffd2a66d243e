"""Reads launch files, whose format docs/launch-files.md describes."""

from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from lanemask.core.errors import Error, Location, Source
from lanemask.runtime import json_text
from lanemask.runtime.archives import Archive
from lanemask.runtime.dispatch import MAX_EXTENT, Extent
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

_MAX_LENGTH: Final = 1 << 20
_KEYS: Final = (
    *("kernel", "triple", "cpu", "features"),
    *("grid", "block", "shared_bytes"),
    *("data", "args", "expect", "ignore"),
)
_INTEGER_BITS: Final = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
_ARGUMENT_KINDS: Final = ("buffer", "null", "bytes", *_INTEGER_BITS, *FLOAT_TYPES)


class LaunchFile:
    """A launch with its data loaded. Running `request` changes `arrays`, which `expectations` then judge."""

    def __init__(self, text: str, path: str) -> None:
        if len(text) > _MAX_LENGTH:
            raise Error(f"this launch file is too long: the limit is {_MAX_LENGTH} characters", Location(path))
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
        self.paths = [path]  # of the files that it was read from
        self._data: Archive | None = None
        if data := members.get("data"):
            with data.blamed():
                self._data = Archive(Path(path).parent / data.string())
                self.paths.append(str(self._data.path))
            for name in self._named_arrays():  # before any is read
                with name.blamed():
                    self._data.reserve(name.string())
        self._given: dict[str, NDArray[Any]] = {}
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

    def _array(self, name: Node) -> NDArray[Any]:
        if self._data is None:
            raise name.error(f"array {name.string()!r} needs a file to come from, but 'data' is missing")
        with name.blamed():
            return self._data.array(name.string())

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
            self._given[name] = self._array(node)
            self.arrays[name] = array = self._given[name].copy()
            self._buffers[name] = Buffer(name, array.reshape(-1).view(np.uint8))
        return self._buffers[name]

    def _expectations(self) -> dict[str, Expectation | None]:
        """None for a buffer that is ignored."""
        rules = self._members["expect"].members(self.arrays, "buffer") if "expect" in self._members else {}
        expectations: dict[str, Expectation | None] = {
            name: self._expectation(name, rules[name]) if name in rules else Expectation(None, self._given[name])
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
        array, wanted = self._array(name), self.arrays[buffer].nbytes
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
    with node.blamed():
        if kind in FLOAT_TYPES:
            return float_value(node.number(), kind)
        number = int(node.value) if kind == "i1" and isinstance(node.value, bool) else node.integer()
        return integer_value(number, _INTEGER_BITS[kind], (_INTEGER_BITS[kind] + 7) // 8)


def _tolerance(node: Node) -> float:
    if not 0 <= node.number() < 1e300:
        raise node.expected("a finite number from 0 up")
    return float(node.number())
