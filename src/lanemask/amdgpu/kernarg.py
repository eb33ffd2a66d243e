"""Where a kernel's arguments lie in its kernarg segment: the explicit ones, and then the hidden ones."""

from typing import Final

from lanemask.amdgpu.attributes import attribute_integer
from lanemask.amdgpu.isa.objects.model import VERSIONS
from lanemask.ir.constants import Constant
from lanemask.ir.layout import align_up
from lanemask.ir.model import Argument, Function, Module
from lanemask.ir.types import Type

_HIDDEN_BYTES: Final = 256
_OLD_HIDDEN_BYTES: Final = 56
_VERSION_FLAGS: Final = ("amdhsa_code_object_version", "amdgpu_code_object_version")
_HIDDEN_ALIGN: Final = 8
_LEGACY_HEADER_BYTES: Final = 36  # the grid's sizes, which come first when the triple names no operating system


class HiddenArgument:
    """A value that the runtime fills in. `offset` counts from the implicit argument pointer."""

    def __init__(self, offset: int, size: int, waiver: str = "") -> None:
        self.offset = offset
        self.size = size
        self.waiver = waiver  # the attribute by which a kernel says that it does not read it


# Code objects v5 and v6, by `.value_kind`.
HIDDEN_ARGUMENTS: Final = {
    "hidden_block_count_x": HiddenArgument(0, 4),
    "hidden_block_count_y": HiddenArgument(4, 4),
    "hidden_block_count_z": HiddenArgument(8, 4),
    "hidden_group_size_x": HiddenArgument(12, 2),
    "hidden_group_size_y": HiddenArgument(14, 2),
    "hidden_group_size_z": HiddenArgument(16, 2),
    "hidden_remainder_x": HiddenArgument(18, 2),
    "hidden_remainder_y": HiddenArgument(20, 2),
    "hidden_remainder_z": HiddenArgument(22, 2),
    "hidden_global_offset_x": HiddenArgument(40, 8),
    "hidden_global_offset_y": HiddenArgument(48, 8),
    "hidden_global_offset_z": HiddenArgument(56, 8),
    "hidden_grid_dims": HiddenArgument(64, 2),
    "hidden_printf_buffer": HiddenArgument(72, 8),
    "hidden_hostcall_buffer": HiddenArgument(80, 8, "amdgpu-no-hostcall-ptr"),
    "hidden_multigrid_sync_arg": HiddenArgument(88, 8, "amdgpu-no-multigrid-sync-arg"),
    "hidden_heap_v1": HiddenArgument(96, 8, "amdgpu-no-heap-ptr"),
    "hidden_default_queue": HiddenArgument(104, 8, "amdgpu-no-default-queue"),
    "hidden_completion_action": HiddenArgument(112, 8, "amdgpu-no-completion-action"),
    "hidden_dynamic_lds_size": HiddenArgument(120, 4),
    "hidden_queue_ptr": HiddenArgument(200, 8, "amdgpu-no-queue-ptr"),
}
# Code object v4, whose one buffer serves either `printf` or host calls.
OLD_HIDDEN_ARGUMENTS: Final = {
    "hidden_global_offset_x": HiddenArgument(0, 8),
    "hidden_global_offset_y": HiddenArgument(8, 8),
    "hidden_global_offset_z": HiddenArgument(16, 8),
    "hidden_printf_buffer": HiddenArgument(24, 8),
    "hidden_hostcall_buffer": HiddenArgument(24, 8, "amdgpu-no-hostcall-ptr"),
    "hidden_default_queue": HiddenArgument(32, 8, "amdgpu-no-default-queue"),
    "hidden_completion_action": HiddenArgument(40, 8, "amdgpu-no-completion-action"),
    "hidden_multigrid_sync_arg": HiddenArgument(48, 8, "amdgpu-no-multigrid-sync-arg"),
}


def code_object_version(module: Module) -> int:
    for name in _VERSION_FLAGS:
        flag = module.flag(name)
        if isinstance(flag, Constant):
            if flag.bits // 100 not in VERSIONS:
                message = f"code object version {flag.bits // 100} is not supported: only 4 to 6 are"
                raise module.source.error(module.source.text.find(name), message)
            return flag.bits // 100
    return VERSIONS[-1]


class PlacedArgument:
    """`type` is what the segment holds: for a `byref` argument, the pointee, whose address the argument is."""

    def __init__(self, argument: Argument, type: Type, offset: int, size: int, align: int) -> None:
        self.argument = argument
        self.type = type
        self.offset = offset
        self.size = size
        self.align = align
        self.is_byref = argument.attributes.has("byref")


class KernargLayout:
    """Offsets count from the kernarg segment pointer, which is aligned to at least 16 bytes."""

    def __init__(self, kernel: Function) -> None:
        layout = kernel.module.layout
        system = (kernel.module.target.triple or kernel.module.triple).split("-")[2:3]
        start = 0 if system and system[0] in ("amdhsa", "amdpal", "mesa3d") else _LEGACY_HEADER_BYTES
        self.arguments: list[PlacedArgument] = []
        self.align = 4
        end = 0
        for argument in kernel.arguments:
            pointee = argument.attributes.types.get("byref")
            type = pointee or argument.type
            align = (0 if pointee is None else argument.attributes.number("align")) or layout.align(type)
            end = align_up(end, align)
            self.arguments.append(PlacedArgument(argument, type, start + end, layout.size(type), align))
            self.align = max(self.align, align)
            end += layout.size(type)
        self.explicit_size = start + end
        self.implicit_offset = start + align_up(end, _HIDDEN_ALIGN)
        self.hidden_size = _hidden_size(kernel)
        if self.hidden_size:
            self.align = max(self.align, _HIDDEN_ALIGN)
        self.size = align_up(self.implicit_offset + self.hidden_size if self.hidden_size else self.explicit_size, 4)


def _hidden_size(kernel: Function) -> int:
    if "amdgpu-no-implicitarg-ptr" in kernel.attributes.strings:
        return 0
    default = _OLD_HIDDEN_BYTES if code_object_version(kernel.module) == 4 else _HIDDEN_BYTES
    return attribute_integer(kernel, "amdgpu-implicitarg-num-bytes", default)
