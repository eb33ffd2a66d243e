"""The metadata from which a runtime learns how to launch each kernel, with its keys in LLVM's order."""

from typing import Final

from lanemask.amdgpu.attributes import attribute_numbers, max_workgroup_size
from lanemask.amdgpu.emit.kernels import FinishedKernel
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.kernarg import HIDDEN_ARGUMENTS, OLD_HIDDEN_ARGUMENTS, PlacedArgument, code_object_version
from lanemask.amdgpu.target import HSA_TRIPLE
from lanemask.ir.constants import Constant
from lanemask.ir.model import Function, Metadata, Module
from lanemask.ir.target import Space

_SPACE_NAMES: Final = {0: "generic", 1: "global", 2: "region", 3: "local", 4: "constant", 5: "private"}
_ACCESSES: Final = ("read_only", "write_only", "read_write")
_QUALIFIERS: Final = ("const", "restrict", "volatile")
_PRINTF_FORMATS: Final = "llvm.printf.fmts"
_UNBOUNDED: Final = 0xFFFFFFFF


def target_name(target_id: str) -> str:
    return f"{HSA_TRIPLE}--{target_id}"


def module_metadata(module: Module, target_id: str, kernels: list[FinishedKernel]) -> dict[str, object]:
    shared = [variable for variable in module.variables() if variable.type.address_space == Space.SHARED]
    has_dynamic_lds = 0 in [module.layout.size(variable.value_type) for variable in shared]
    metadata: dict[str, object] = {"amdhsa.kernels": [_kernel_metadata(kernel, has_dynamic_lds) for kernel in kernels]}
    if _PRINTF_FORMATS in module.named_metadata:
        metadata["amdhsa.printf"] = [_text(node, 0) for node in module.named_metadata[_PRINTF_FORMATS] if node.operands]
    metadata["amdhsa.target"] = target_name(target_id)
    metadata["amdhsa.version"] = [1, 1 if code_object_version(module) == 4 else 2]
    return metadata


def _kernel_metadata(kernel: FinishedKernel, has_dynamic_lds: bool) -> dict[str, object]:
    source, resources = kernel.function.source, kernel.resources
    arguments = [_argument_metadata(source, placed) for placed in kernel.layout.arguments]
    entries: dict[str, object] = {
        ".args": arguments + _hidden_arguments(kernel, has_dynamic_lds),
        ".group_segment_fixed_size": kernel.info.lds_size,
        ".kernarg_segment_align": kernel.layout.align,
        ".kernarg_segment_size": kernel.layout.size,
        ".max_flat_workgroup_size": max_workgroup_size(source),
        ".name": kernel.name,
        ".private_segment_fixed_size": kernel.stack,
        ".sgpr_count": resources.sgprs,
        ".sgpr_spill_count": kernel.scalar_spills,
        ".symbol": kernel.name + ".kd",
        ".vgpr_count": resources.footprint,
        ".vgpr_spill_count": kernel.spills,
        ".wavefront_size": kernel.target.wave_size,
    }
    if kernel.version > 4:
        entries[".uses_dynamic_stack"] = resources.has_dynamic_stack
        if "workgroup_processor_mode" in kernel.descriptor:
            entries[".workgroup_processor_mode"] = kernel.descriptor["workgroup_processor_mode"]
    if kernel.target.has(Feature.AGPRS):
        entries[".agpr_count"] = resources.agprs
    for version in source.module.named_metadata.get("opencl.ocl.version", [])[:1]:
        entries[".language"] = "OpenCL C"
        entries[".language_version"] = _numbers(version)
    for key, kind in (
        (".reqd_workgroup_size", "reqd_work_group_size"),
        (".workgroup_size_hint", "work_group_size_hint"),
    ):
        if kind in source.metadata and len(_numbers(source.metadata[kind])) == 3:
            entries[key] = _numbers(source.metadata[kind])
    if source.attributes.strings.get("uniform-work-group-size") == "true":
        entries[".uniform_work_group_size"] = 1
    for axis, count in zip("xyz", attribute_numbers(source, "amdgpu-max-num-workgroups"), strict=False):
        if 0 < count < _UNBOUNDED:
            entries[f".max_num_workgroups_{axis}"] = count
    return _sorted(entries)


def _argument_metadata(source: Function, placed: PlacedArgument) -> dict[str, object]:
    argument = placed.argument
    attributes = argument.attributes
    entries: dict[str, object] = {".offset": placed.offset, ".size": placed.size, ".value_kind": "by_value"}
    name = _text(source.metadata.get("kernel_arg_name"), argument.index) or argument.name
    if name:
        entries[".name"] = name
    if placed.type.is_pointer:
        space = placed.type.address_space
        entries[".value_kind"] = "dynamic_shared_pointer" if space == Space.SHARED else "global_buffer"
        if space in _SPACE_NAMES:
            entries[".address_space"] = _SPACE_NAMES[space]
        if space == Space.SHARED:
            entries[".pointee_align"] = attributes.number("align") or 1
    if argument.type.is_pointer and attributes.has("noalias"):
        if attributes.has("readonly") or attributes.has("readnone"):
            entries[".actual_access"] = "read_only"
        elif attributes.has("writeonly"):
            entries[".actual_access"] = "write_only"
    return _sorted({**entries, **_opencl_entries(source, argument.index)})


def _opencl_entries(source: Function, index: int) -> dict[str, object]:
    entries: dict[str, object] = {}
    type_name = _text(source.metadata.get("kernel_arg_type"), index)
    if type_name:
        entries[".type_name"] = type_name
    access = _text(source.metadata.get("kernel_arg_access_qual"), index)
    if access in _ACCESSES:
        entries[".access"] = access
    for qualifier in _text(source.metadata.get("kernel_arg_type_qual"), index).split():
        if qualifier in _QUALIFIERS:
            entries[f".is_{qualifier}"] = True
    return entries


def _hidden_arguments(kernel: FinishedKernel, has_dynamic_lds: bool) -> list[dict[str, object]]:
    source, layout = kernel.function.source, kernel.layout
    spaces = [placed.type.address_space for placed in layout.arguments if placed.type.is_pointer]
    prints = _PRINTF_FORMATS in source.module.named_metadata
    is_wanted = {
        "hidden_printf_buffer": prints,
        "hidden_hostcall_buffer": kernel.version > 4 or not prints,
        "hidden_dynamic_lds_size": has_dynamic_lds or Space.SHARED in spaces,
    }
    return [
        {".offset": layout.implicit_offset + hidden.offset, ".size": hidden.size, ".value_kind": kind}
        for kind, hidden in (HIDDEN_ARGUMENTS if kernel.version > 4 else OLD_HIDDEN_ARGUMENTS).items()
        if hidden.offset + hidden.size <= layout.hidden_size
        and is_wanted.get(kind, True)
        and hidden.waiver not in source.attributes.strings
    ]


def _text(node: Metadata | None, index: int) -> str:
    operand = node.operands[index] if node is not None and index < len(node.operands) else None
    return operand if isinstance(operand, str) else ""


def _numbers(node: Metadata) -> list[int]:
    return [operand.bits & _UNBOUNDED for operand in node.operands if isinstance(operand, Constant)]


def _sorted(entries: dict[str, object]) -> dict[str, object]:
    return {key: entries[key] for key in sorted(entries)}
