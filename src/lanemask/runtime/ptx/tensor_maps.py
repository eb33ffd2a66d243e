"""Tensor maps, which describe the boxes that bulk copies move.

A map is opaque, and the layout here is the emulator's own. So it reads those that a kernel has built with
`tensormap.replace`, or the host with `encode_map`, and not those that CUDA's driver has encoded.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np

from lanemask.runtime.faults import LaneFault
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes
from lanemask.runtime.ptx.types import TYPES, Type

MAP_BYTES: Final = 128
MAX_RANK: Final = 5
FIELDS: Final = np.dtype(
    [
        ("global_address", "u8"),
        ("global_stride", "u8", (MAX_RANK,)),
        ("global_dim", "u4", (MAX_RANK,)),
        ("box_dim", "u4", (MAX_RANK,)),
        ("element_stride", "u4", (MAX_RANK,)),
        *((name, "u4") for name in ("rank", "elemtype", "interleave_layout", "swizzle_mode", "fill_mode")),
    ]
)
# By `elemtype`.
_ELEMENTS: Final = ("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32", "f64", "bf16", "tf32", "tf32")
TF32_ELEMENT: Final = _ELEMENTS.index("tf32")
_MAX_BOX: Final = 256
_MAX_BOX_BYTES: Final = 1 << 18


def encode_map(
    shape: list[int], strides: list[int], box: list[int], element: int, swizzle: int, fills_with_nan: bool
) -> bytes:
    """What follows the address in a map. The innermost axis comes first, and has no stride; the others' are in bytes.

    `element` and `swizzle` are numbered as in `tensormap.replace`.
    """
    fields, rank = np.zeros((), FIELDS), len(shape)
    fields["global_stride"][: rank - 1], fields["global_dim"][:rank], fields["box_dim"][:rank] = strides, shape, box
    fields["element_stride"], fields["rank"], fields["elemtype"] = 1, rank - 1, element
    fields["swizzle_mode"], fields["fill_mode"] = swizzle, fills_with_nan
    return fields.tobytes().ljust(MAP_BYTES, b"\0")[FIELDS["global_address"].itemsize :]


def swizzled(address: Array, width: Array | int, phase: Array | int = 0) -> Array:
    """Within each `width` bytes, the pieces of 16 change places by the number of their line of 128, less `phase`."""
    return np.asarray(address ^ ((address >> 7) - phase) << 4 & width - 1)


@dataclass(frozen=True)
class Box:
    """The elements of a box, in the order of their places in shared memory before the swizzle."""

    type: Type
    source: Array  # their global addresses
    is_inside: Array  # of the tensor
    swizzle_width: int
    fills_with_nan: bool

    def shared_addresses(self, start: int) -> Array:
        return swizzled(start + self.type.size * np.arange(len(self.source)), self.swizzle_width)


def box_at(data: Bytes, corner: list[int]) -> Box:
    fields, rank = data.ravel().view(FIELDS)[0], len(corner)
    extents = fields["box_dim"][:rank].tolist()
    steps = fields["element_stride"][:rank].tolist()
    is_in_range = all(0 < size <= _MAX_BOX for size in extents + steps) and np.prod(extents) <= _MAX_BOX_BYTES
    if fields["rank"] != rank - 1 or fields["elemtype"] >= len(_ELEMENTS) or not is_in_range:
        raise LaneFault(0, f"this is not a tensor map of {rank} dimensions that tensormap.replace has built")
    of_type = TYPES[_ELEMENTS[fields["elemtype"]]]
    width = 16 << min(int(fields["swizzle_mode"]), 4)
    if fields["interleave_layout"] or width > 128 or (width > 16 and extents[0] * of_type.size != width):
        raise LaneFault(0, "the emulator does not model interleaved tensors, nor rows that do not fill their swizzle")
    source = np.array([int(fields["global_address"])], np.uint64)
    is_inside = np.ones(1, np.bool_)
    for axis, stride in enumerate([of_type.size, *fields["global_stride"][: rank - 1].tolist()]):
        index = corner[axis] + np.arange(0, extents[axis], steps[axis] if axis else 1)[:, None]
        source = (index.astype(np.uint64) * stride + source).ravel()
        is_inside = ((index >= 0) & (index < fields["global_dim"][axis]) & is_inside).ravel()
    return Box(of_type, source, is_inside, width, bool(fields["fill_mode"]) and of_type.is_float)
