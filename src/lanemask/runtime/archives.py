"""Reads and writes `.npz` files: never a pickle, and never much more data than the file could honestly hold."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from lanemask.core.errors import Error
from lanemask.runtime.request import suggestion

MAX_DATA_BYTES: Final = 1 << 31
# An array of zeros shrinks a thousandfold, so that is allowed too, but only up to this many bytes beyond the ratio.
MAX_BOMB_BYTES: Final = 1 << 28
_USUAL_RATIO: Final = 100


class Archive:
    """Its errors have no location. zipfile and NumPy raise all kinds of exception for a damaged file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._arrays: dict[str, NDArray[Any]] = {}
        self._reserved: set[str] = set()
        self._unpacked_bytes = self._packed_bytes = 0
        try:
            self._file_bytes = path.stat().st_size
            if not path.is_file():  # a pipe or a device may never end
                raise zipfile.BadZipFile
            with zipfile.ZipFile(path) as archive:
                entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
        except Exception as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not an .npz file"
            raise Error(f"cannot read {path}: {reason}") from None
        self._entries = {entry.filename.removesuffix(".npy"): entry for entry in entries}

    def reserve(self, name: str) -> None:
        """Count an array against the limits. zipfile holds deflated data to its declared size, but no other kind."""
        if name not in self._entries:
            raise Error(f"{self.path} has no array {name!r}; {suggestion(name, self._entries)}")
        if name in self._reserved:
            return
        self._reserved.add(name)
        entry = self._entries[name]
        self._unpacked_bytes += entry.file_size
        self._packed_bytes = min(self._packed_bytes + entry.compress_size, self._file_bytes)  # the entry may lie
        if self._unpacked_bytes > MAX_DATA_BYTES:
            raise Error(f"with array {name!r}, the launch's data is over the limit of {MAX_DATA_BYTES} bytes")
        if self._unpacked_bytes > _USUAL_RATIO * self._packed_bytes + MAX_BOMB_BYTES:
            growth = f"the data would grow from {self._packed_bytes} to {self._unpacked_bytes} bytes"
            raise Error(f"with array {name!r}, {growth}, which is over the limit; save it without compression")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Error(f"array {name!r} is not compressed as NumPy does it; use numpy.savez_compressed")

    def array(self, name: str) -> NDArray[Any]:
        """In C order and little-endian. It is read once, so callers share it."""
        self.reserve(name)
        if name not in self._arrays:
            try:
                with warnings.catch_warnings(action="ignore"):  # of headers in an old spelling
                    self._arrays[name] = self._read(self._entries[name])
            except Exception as error:
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise Error(f"cannot read array {name!r} of {self.path}: {cause}") from None
        return self._arrays[name]

    def _read(self, entry: zipfile.ZipInfo) -> NDArray[Any]:
        with zipfile.ZipFile(self.path) as archive, archive.open(entry) as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        if not array.itemsize:  # any number of them fit in the file
            raise ValueError("its elements have no bytes")
        return np.asarray(array, array.dtype.newbyteorder("<"), order="C")


def as_archive(arrays: dict[str, NDArray[Any]], compression: int = zipfile.ZIP_STORED) -> bytes:
    """`numpy.savez` takes the names as keywords, and so cannot save an array called `file`."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)
    return stream.getvalue()
