"""Finds the back end for a processor or a triple, and imports only that one."""

from collections.abc import Callable
from typing import Final

from lanemask.core.errors import Error
from lanemask.core.passes import Pass
from lanemask.core.patterns import regex
from lanemask.core.program import Kernel, Program
from lanemask.ir.target import Options
from lanemask.mir.model import MachineTarget, Module

AMDGPU: Final = ("amdgcn", "amdgpu")
NVPTX: Final = ("nvptx",)
_WAVE_64: Final = "+wavefrontsize64"


class Backend:
    """`architecture` is how the triples of its modules begin.

    Single passes take targets for which there is no code generator; `refusal` then says so. The assembly and the
    relocatable object may name symbols that only a linker can supply, which `emit` refuses.
    """

    def __init__(
        self,
        target: MachineTarget,
        architecture: tuple[str, ...],
        pipeline: list[Pass],
        emit: Callable[[Module], Program],
        emit_assembly: Callable[[Module], str],
    ) -> None:
        self.target = target
        self.architecture = architecture
        self.pipeline = pipeline
        self.emit = emit
        self.emit_assembly = emit_assembly
        self.emit_relocatable: Callable[[Module], bytes] | None = None
        self.describe: Callable[[Module], list[Kernel]] = lambda module: list(emit(module).kernels.values())
        self.refusal = ""


def find_backend(processor: str, features: str, options: Options) -> Backend:
    """One that can compile for this processor, under its usual triple."""
    if not processor.startswith(("gfx", "sm_")):
        raise Error(f"unknown target '{processor}': expected a processor such as gfx1030 or sm_90")
    backend = backend_for_triple(usual_triple(processor), processor, features, options)
    if backend.refusal:
        raise Error(backend.refusal)
    for name in options.disabled:
        optional = dict.fromkeys([step.name for step in backend.pipeline if step.optional])
        if name not in optional:
            raise Error(f"{processor} has no optional pass '{name}': it has {', '.join(optional)}")
    return backend


def with_wave_size(features: str, text: str, processor: str) -> str:
    """clang records -mwavefrontsize64 only in the functions of the module `text`. A size in `features` wins."""
    if processor.startswith("sm_") or "wavefrontsize" in features or _WAVE_64 not in text:
        return features
    is_wanted = regex(r'(?m)^[^;\n]*"target-features"\s*=\s*"[^"\n]*\+wavefrontsize64').search(text) is not None
    return f"{features},{_WAVE_64}".lstrip(",") if is_wanted else features


def usual_triple(processor: str) -> str:
    return "nvptx64-nvidia-cuda" if processor.startswith("sm_") else "amdgcn-amd-amdhsa"


def processor_in_triple(triple: str) -> str:
    """After LLVM 22 a triple may name one: amdgpu9.42-amd-amdhsa is for gfx942."""
    match = regex(r"amdgpu(\d+)\.(\w\w)(?:-|$)").match(triple)
    return "" if match is None else f"gfx{match[1]}{match[2]}"


def backend_for_triple(triple: str, processor: str, features: str, options: Options) -> Backend:
    """`processor` may be any of the architecture's, or empty, and `features` any of LLVM's."""
    if triple.startswith(AMDGPU):
        return _amdgpu(triple, processor, features, options)
    if triple.startswith(NVPTX):
        return _nvptx(triple, processor, features, options)
    raise Error(f"the triple '{triple}' is not supported: its architecture must be amdgcn or nvptx64")


def _amdgpu(triple: str, processor: str, features: str, options: Options) -> Backend:
    from lanemask.amdgpu.emit.program import describe_kernels, emit_assembly, emit_program, emit_relocatable
    from lanemask.amdgpu.isa.processors import SWITCHES, encoded_names, has_encoder
    from lanemask.amdgpu.pipeline import pipeline
    from lanemask.amdgpu.target import Subtarget

    switches = features.replace(",", " ").split()
    others = [switch for switch in switches if switch.lstrip("+-") not in SWITCHES]
    target = Subtarget(triple, processor, ",".join([switch for switch in switches if switch not in others]), options)
    target.features.update([switch.lstrip("+") for switch in others if not switch.startswith("-")])
    backend = Backend(target, AMDGPU, pipeline(), emit_program, emit_assembly)
    backend.emit_relocatable = emit_relocatable
    backend.describe = describe_kernels
    if others:
        backend.refusal = f"unknown AMDGPU feature '{others[0].lstrip('+-')}': there are {', '.join(SWITCHES)}"
    if not has_encoder(target.chip):
        backend.refusal = f"{target.chip.name} is not supported: the AMD targets are {encoded_names()}"
    return backend


def _nvptx(triple: str, processor: str, features: str, options: Options) -> Backend:
    # mypyc makes globals of these, so under the names that `_amdgpu` uses, two threads would swap them.
    from lanemask.nvptx.emit.program import emit_program as emit_ptx
    from lanemask.nvptx.isa.processors import FIRST_VERSIONS, OTHER_PROCESSORS
    from lanemask.nvptx.pipeline import pipeline as ptx_pipeline
    from lanemask.nvptx.target import PtxTarget

    is_other = processor not in FIRST_VERSIONS and regex(OTHER_PROCESSORS).fullmatch(processor) is not None
    target = PtxTarget(triple, "" if is_other else processor, features, options)
    backend = Backend(target, ("nvptx64",), ptx_pipeline(), emit_ptx, lambda module: emit_ptx(module).text)
    if is_other:
        backend.refusal = f"{processor} is not supported: the NVIDIA targets are {', '.join(FIRST_VERSIONS)}"
    if not triple.startswith("nvptx64"):
        backend.refusal = f"{triple} is not supported: pointers must have 64 bits, as in nvptx64"
    return backend
