"""The `n_regs` and `n_spills` of a compiled kernel, which a real driver reads off the binary too."""

import io
import struct
from functools import lru_cache
from typing import Final

import msgpack
from elftools.elf.elffile import ELFFile

from lanemask.runtime.amdgpu.image import read_image

_WORD: Final = 4
# A record in a cubin's `.nv.info`: its format, its attribute, and a value that in one format is the size of more.
_RECORD: Final = struct.Struct("<BBH")
_SIZED_FORMAT: Final = 4
_STACK_SIZE, _REGISTER_COUNT = 0x12, 0x2F  # each is followed by a symbol and a number


@lru_cache(maxsize=256)
def registers_and_spills(binary: bytes, name: str, backend: str) -> tuple[int, int]:
    """Triton counts every word of a work-item's stack as a spill."""
    registers, stack = _of_cubin(binary) if backend == "cuda" else _of_code_object(binary, name)
    return registers, stack // _WORD


def _of_code_object(binary: bytes, name: str) -> tuple[int, int]:
    kernels = [kernel for note in read_image(binary).metadata for kernel in msgpack.unpackb(note)["amdhsa.kernels"]]
    kernel = next(kernel for kernel in kernels if kernel[".name"] == name)
    return kernel[".vgpr_count"], kernel[".private_segment_fixed_size"]


def _of_cubin(binary: bytes) -> tuple[int, int]:
    section = ELFFile(io.BytesIO(binary)).get_section_by_name(".nv.info")
    records = b"" if section is None else section.data()
    offset = 0
    figures = {_REGISTER_COUNT: 0, _STACK_SIZE: 0}
    while offset < len(records):
        format, attribute, size = _RECORD.unpack_from(records, offset)
        offset += _RECORD.size
        if attribute in figures:
            figures[attribute] = max(figures[attribute], struct.unpack_from("<ii", records, offset)[1])
        offset += size * (format == _SIZED_FORMAT)
    return figures[_REGISTER_COUNT], figures[_STACK_SIZE]
