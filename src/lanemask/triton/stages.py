"""Puts lanemask in the place of LLVM's code generators, among the stages of a Triton compilation."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Final

from triton import knobs
from triton.backends.nvidia.compiler import get_ptx_version_from_options, sm_arch_from_capability
from triton.runtime.cache import get_cache_manager

from lanemask import api, driver
from lanemask.core.errors import POSITION_BITS, Error
from lanemask.core.program import Program
from lanemask.ir.lines import source_line
from lanemask.ir.target import Options
from lanemask.ir.text.parser import parse_module
from lanemask.runtime.fingerprint import fingerprint

Metadata = dict[str, Any]

_SETTINGS: Final = "lanemask"  # the key in Triton's metadata
_LONGEST_FILE_STEM: Final = 150  # in Triton's cache


class StagesHook:
    """Triton's `add_stages_inspection_hook`. One that was there before it still runs, and sees our stages."""

    def __init__(self, earlier: Callable[..., Any] | None, check: bool) -> None:
        self._earlier = earlier
        self._check = check

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        """Without arguments, it gives what to add to the keys of the cache on disk and of those in memory."""
        if not arguments:
            on_disk, in_memory = ("", "") if self._earlier is None else self._earlier()
            return f"lanemask-{fingerprint()}{on_disk}", f"lanemask-{fingerprint()}-{self._check}{in_memory}"
        backend, stages, options = arguments[:3]
        generator = _Generator(backend.target, options)
        if backend.target.backend == "cuda":
            stages["ptx"] = generator.assembly  # ptxas still makes the cubin
        else:
            stages["amdgcn"], stages["hsaco"] = generator.assembly, generator.code_object
        if self._earlier is not None:
            self._earlier(*arguments)
        return None


def keyed_by_file(get_cache_key: Callable[..., str]) -> Callable[..., str]:
    """Triton takes the same kernel in another file from its cache, and a fault would then name that file."""

    def key(source: Any, *arguments: Any, **keywords: Any) -> str:
        file = source.fn.fn.__code__.co_filename if hasattr(source, "fn") else ""
        return f"{get_cache_key(source, *arguments, **keywords)}-{file}"

    return key


class _Generator:
    """The last stages of one compilation."""

    def __init__(self, target: Any, options: Any) -> None:
        if target.backend == "cuda":
            processor = sm_arch_from_capability(target.arch)
            features = f"+ptx{get_ptx_version_from_options(options, target.arch)}"
        elif target.backend == "hip":
            processor = options.arch
            features = "+cumode" if getattr(options, "wgp_cu_mode", "") == "cu" else ""
        else:
            raise Error(f"Triton's back end '{target.backend}' is not supported: only 'cuda' and 'hip' are")
        if knobs.compilation.enable_asan:
            raise Error("TRITON_ENABLE_ASAN is not supported; the emulator checks every access without it")
        self._settings = processor, features, "fast" if options.enable_fp_fusion else "on"
        self._program: Program | None = None

    def assembly(self, text: str, metadata: Metadata) -> str:
        try:
            self._program = api.compile(text, *self._settings, name="<Triton's LLVM IR>")
        except Error as error:
            _move_to_python_line(error, text)
            raise
        if len(self._program.kernels) != 1:
            raise Error(f"Triton needs one kernel in a module, and this has {len(self._program.kernels)}")
        metadata["name"] = next(iter(self._program.kernels.values())).name
        metadata[_SETTINGS] = self._settings
        return self._program.text

    def code_object(self, text: str, metadata: Metadata) -> bytes | None:
        if self._program is not None and text == self._program.text:
            return self._program.binary
        return _assemble(text, f"{metadata['name']}.amdgcn")


def _assemble(text: str, name: str) -> bytes:
    """For assembly that the user has overridden."""
    from lanemask.amdgpu.isa.assembler import assemble

    return assemble(text, name)


def _move_to_python_line(error: Error, text: str) -> None:
    """An error at an instruction of the IR is placed at the line that the instruction came from."""
    if error.location is None or not error.location.line:
        return
    try:
        module = parse_module(text, error.location.file)
    except Error:
        return
    lines = text.split("\n")[: error.location.line]
    end = sum(len(line) + 1 for line in lines)
    for function in module.definitions():
        for instruction in function.instructions():
            if end - len(lines[-1]) - 1 <= instruction.position % (1 << POSITION_BITS) < end:
                error.location = source_line(module, instruction.position) or error.location
                return


class CachedStages:
    """What a compiled kernel left in Triton's cache. A launcher is not shown the kernel's `asm`."""

    def __init__(self, source: Any, metadata: Any) -> None:
        if not hasattr(metadata, _SETTINGS):
            causes = "it was compiled before `activate`, or something has replaced Triton's add_stages_inspection_hook"
            raise Error(f"{metadata.name} was not compiled by lanemask: {causes}")
        self._metadata = metadata
        self._cache = get_cache_manager(metadata.hash)
        self._stem = source.name[:_LONGEST_FILE_STEM]

    @cached_property
    def makes_pointers(self) -> bool:
        """Whether the kernel casts an integer to a pointer."""
        return "tt.int_to_ptr" in self.text("ttgir")

    def text(self, stage: str) -> str:
        path = self._cache.get_file(f"{self._stem}.{stage}")
        if path is None:
            causes = "it has been moved or emptied since the compilation, or TRITON_STORE_BINARY_ONLY is set"
            raise Error(f"Triton's cache lacks the {stage} of {self._metadata.name}: {causes}")
        return Path(path).read_text()

    def compilation(self) -> driver.Compilation:
        """One like that which made the kernel."""
        processor, features, fp_contract = getattr(self._metadata, _SETTINGS)
        return driver.Compilation(f"{self._metadata.name}.llir", processor, features, Options(True, fp_contract))
