"""A launch as a user asks for it, on any device, and the check that it fits its kernel."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Final, SupportsFloat, TextIO

import numpy as np
from numpy.typing import DTypeLike

from lanemask.core.errors import Error
from lanemask.runtime import floats
from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS, Extent, Parameter, ParameterKind, Signature
from lanemask.runtime.memory import Bytes
from lanemask.runtime.watcher import Watcher

FLOAT_TYPES: Final[dict[str, DTypeLike]] = {
    "f16": np.float16,
    "bf16": floats.BFLOAT16,
    "f32": np.float32,
    "f64": np.float64,
}
POINTER_BYTES: Final = 8


@dataclass(eq=False)
class Buffer:
    """A global allocation. A run changes `data` in place."""

    name: str
    data: Bytes
    writable: bool = True
    anchor: int = 0  # the emulator aligns this byte, and counts a fault's offset from it
    skew: int = 0  # how far past an aligned address that byte lies instead
    address: int | None = None  # where it must be, if a kernel finds it by a number
    allows_overhang: bool = True  # False if the code is known to widen no load of it


@dataclass(frozen=True)
class Pointer:
    """An argument that points into a buffer, or is null."""

    buffer: Buffer | None
    offset: int = 0
    suffix: bytes = b""  # what follows the address in a struct that begins with it


@dataclass(frozen=True)
class Value:
    """An argument passed by value."""

    data: bytes
    kind: ParameterKind


@dataclass(frozen=True)
class Request:
    kernel: str
    grid: Extent
    block: Extent
    arguments: tuple[Pointer | Value, ...]
    shared_bytes: int = 0
    max_steps: int = DEFAULT_MAX_STEPS
    perturb: bool = False
    output: TextIO | None = None
    other_buffers: tuple[Buffer, ...] = ()  # no argument points into them, so each has an `address`
    watcher: Watcher | None = None
    progress: Callable[[int], None] | None = None

    @property
    def buffers(self) -> list[Buffer]:
        pointers = [argument for argument in self.arguments if isinstance(argument, Pointer)]
        given = dict.fromkeys(pointer.buffer for pointer in pointers if pointer.buffer is not None)
        return [*given, *self.other_buffers]

    def on_copies(self) -> "Request":
        """The same launch, which leaves these buffers as they are."""
        copies = {buffer: replace(buffer, data=buffer.data.copy()) for buffer in self.buffers if buffer.writable}
        arguments = tuple(
            replace(argument, buffer=copies[argument.buffer])
            if isinstance(argument, Pointer) and argument.buffer in copies
            else argument
            for argument in self.arguments
        )
        others = tuple(copies.get(buffer, buffer) for buffer in self.other_buffers)
        return replace(self, arguments=arguments, other_buffers=others)

    def argument_bytes(self, addresses: dict[Buffer, int]) -> tuple[bytes, ...]:
        """What the kernel receives, once a device has given each buffer an address."""

        def encode(argument: Pointer | Value) -> bytes:
            if isinstance(argument, Value):
                return argument.data
            address = 0 if argument.buffer is None else addresses[argument.buffer] + argument.offset
            return address.to_bytes(POINTER_BYTES, "little") + argument.suffix

        return tuple(encode(argument) for argument in self.arguments)


class Misfit(Error):
    """A launch that cannot be made. `path` leads to the part at fault, by the keys of a launch file."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


def integer_value(number: int, bits: int, size: int) -> Value:
    """`number`, signed or unsigned, as an integer of `bits` bits in `size` bytes."""
    if not -(1 << bits - 1) <= number < 1 << bits:
        raise Error(f"{number} does not fit in i{bits}")
    return Value((number % (1 << bits)).to_bytes(size, "little"), "integer")


def float_value(number: SupportsFloat, type_name: str) -> Value:
    try:
        with np.errstate(all="ignore"):
            rounded = floats.convert(np.array([float(number)]), FLOAT_TYPES[type_name])
        if np.isinf(rounded[0]) and not math.isinf(number):
            raise OverflowError
    except OverflowError:
        raise Error(f"{number} does not fit in {type_name}") from None
    return Value(rounded.tobytes(), "float")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the first few."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"did you mean {nearest[0]!r}?"
    return "there is " + (", ".join(repr(name) for name in names[:10]) or "none") + (" and more" * (len(names) > 10))


def find_kernel(signatures: dict[str, Signature], name: str) -> Signature:
    if name not in signatures:
        raise Misfit(f"the program has no kernel {name!r}; {suggestion(name, signatures)}", "kernel")
    return signatures[name]


def check_argument_count(signature: Signature, count: int) -> None:
    if count != len(signature.parameters):
        wanted = len(signature.parameters)
        raise Misfit(f"{signature.name} takes {wanted} argument{'s' * (wanted != 1)}, not {count}", "args")


def check(request: Request, signature: Signature) -> None:
    check_argument_count(signature, len(request.arguments))
    for index, (argument, parameter) in enumerate(zip(request.arguments, signature.parameters, strict=True)):
        if not _fits(argument, parameter):
            wanted, given = _describe(parameter.kind, parameter.size), _describe_argument(argument)
            raise Misfit(
                f"argument {index} of {signature.name} is {wanted}, but the launch gives {given}", "args", index
            )
    if math.prod(request.block) > signature.max_block:
        limit = f"{signature.name} allows {signature.max_block}"
        raise Misfit(f"a block of {math.prod(request.block)} work-items is too large: {limit}", "block")
    if signature.required_block not in (None, request.block):
        raise Misfit(f"{signature.name} requires a block of {signature.required_block}, not {request.block}", "block")
    if request.shared_bytes > signature.max_shared_bytes:
        limit = f"{signature.name} has room for {signature.max_shared_bytes}"
        raise Misfit(f"{request.shared_bytes} bytes of dynamic shared memory are too many: {limit}", "shared_bytes")


def _fits(argument: Pointer | Value, parameter: Parameter) -> bool:
    if isinstance(argument, Pointer):
        return parameter.size == POINTER_BYTES + len(argument.suffix) and parameter.kind in ("pointer", "opaque")
    kinds_agree = argument.kind == parameter.kind or "opaque" in (argument.kind, parameter.kind)
    return len(argument.data) == parameter.size and kinds_agree and parameter.kind != "pointer"


def _describe_argument(argument: Pointer | Value) -> str:
    if isinstance(argument, Value):
        return _describe(argument.kind, len(argument.data))
    return "a null pointer" if argument.buffer is None else "a buffer"


def _describe(kind: ParameterKind, size: int) -> str:
    noun = {"pointer": "a pointer", "integer": "an integer", "float": "a float", "opaque": "a value"}[kind]
    return f"{noun} of {size} byte{'s' * (size != 1)}"
