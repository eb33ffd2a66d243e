"""Reads input files. A failure is an `Error` that names the file."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Final

from lanemask.core.errors import Error, Location

if TYPE_CHECKING:
    from typing import BinaryIO

INPUT_LIMIT: Final = 256 << 20  # bytes
_BITCODE_MAGICS: Final = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")  # bare, and in a wrapper
_PIECE: Final = 1 << 16


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return read_stream(file, path)
    except OSError as error:
        raise Error(f"cannot read it: {error.strerror}", Location(path)) from None
    except ValueError as error:
        raise Error(f"cannot read it: {error}", Location(path)) from None


def read_stream(stream: BinaryIO, name: str) -> bytes:
    """It stops at the limit, since a device or a pipe may have no end."""
    pieces = [stream.read(_PIECE)]
    while len(pieces[-1]) == _PIECE:
        pieces.append(stream.read(_PIECE))
        _check_size((len(pieces) - 1) * _PIECE + len(pieces[-1]), name)
    return b"".join(pieces)


def as_text(data: str | bytes, name: str) -> str:
    """Without a byte-order mark, and with each kind of line end as a line feed. Bitcode is disassembled."""
    _check_size(len(data), name)
    if isinstance(data, str):
        if data.isascii() and data.find("\r") < 0:
            return data
        data = data.encode("utf-8", "surrogatepass")
    if data.startswith(_BITCODE_MAGICS):
        return _disassemble(data, name)
    if data.startswith(b"\x7fELF"):
        raise Error("this is an object file, not text", Location(name, 1, 1))
    if b"\0" in data[:4]:
        raise Error("this is UTF-16 or binary, not UTF-8 text: save it as UTF-8", Location(name, 1, 1))
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        location = Location(name, before.count(b"\n") + 1, len(before) - before.rfind(b"\n"))
        raise Error("this is not UTF-8 text", location) from None


def _check_size(size: int, name: str) -> None:
    if size > INPUT_LIMIT:
        raise Error(f"this input is too large: the limit is {INPUT_LIMIT >> 20} MiB", Location(name))


def _disassemble(bitcode: bytes, name: str) -> str:
    try:
        from llvmlite.binding import create_context, parse_bitcode
    except (ImportError, OSError):
        advice = "pip install 'lanemask[bitcode]' to read it, or turn it into text with llvm-dis"
        raise Error(f"this is bitcode: {advice}", Location(name)) from None
    try:
        # In a shared context, LLVM would rename the structs that an earlier module has named.
        with create_context() as context, parse_bitcode(bitcode, context) as module:
            return str(module)
    except RuntimeError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise Error(f"llvmlite cannot read this bitcode: {cause}", Location(name)) from None
