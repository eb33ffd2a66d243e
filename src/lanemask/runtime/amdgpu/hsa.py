"""What the HSA runtime tells a kernel about its launch."""

import struct
from typing import Final

import numpy as np

from lanemask.ir.layout import align_up
from lanemask.runtime.amdgpu.hostcall import place_hostcall_buffer
from lanemask.runtime.dispatch import Dispatch
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW, GlobalMemory

HOSTCALL_BUFFER: Final = "hidden_hostcall_buffer"
_ALIGNMENT: Final = 64
_DISPATCH_PACKET: Final = struct.Struct("<6H5I4Q")
_PACKET_HEADER: Final = 0x1502  # a kernel dispatch, between system-wide fences
QUEUE: Final = struct.pack("<64xII184x", SHARED_WINDOW >> 32, PRIVATE_WINDOW >> 32)  # only the apertures are filled


def kernarg_room(size: int) -> int:
    """The bytes of a segment of arguments. llc's code loads past the last one."""
    return align_up(max(size, 1), _ALIGNMENT)


def place(memory: GlobalMemory, name: str, data: bytes) -> int:
    """The address of something for the kernel to read."""
    return memory.allocate(name, np.frombuffer(data, np.uint8).copy(), writable=False, alignment=_ALIGNMENT).address


def dispatch_packet(dispatch: Dispatch, kernarg: int, scratch_bytes: int, lds_bytes: int) -> bytes:
    sizes = [min(groups * size, 0xFFFFFFFF) for groups, size in zip(dispatch.grid, dispatch.block, strict=True)]
    fields = (*dispatch.block, 0, *sizes, scratch_bytes, lds_bytes, 0, kernarg, 0, 0)
    return _DISPATCH_PACKET.pack(_PACKET_HEADER, _dimensions(dispatch), *fields)


def hidden_arguments(dispatch: Dispatch, memory: GlobalMemory, makes_host_calls: bool) -> dict[str, int]:
    """By `.value_kind`. The others are zero."""
    hidden = {
        "hidden_grid_dims": _dimensions(dispatch),
        "hidden_dynamic_lds_size": dispatch.shared_bytes,
        "hidden_shared_base": SHARED_WINDOW >> 32,
        "hidden_private_base": PRIVATE_WINDOW >> 32,
    }
    for axis, groups, size in zip("xyz", dispatch.grid, dispatch.block, strict=True):
        hidden |= {f"hidden_block_count_{axis}": groups, f"hidden_group_size_{axis}": size}
    if makes_host_calls:
        hidden[HOSTCALL_BUFFER] = place_hostcall_buffer(dispatch, memory)
    return hidden


def _dimensions(dispatch: Dispatch) -> int:
    return max((axis + 1 for axis in range(3) if dispatch.grid[axis] * dispatch.block[axis] > 1), default=1)
