"""AMDGPU and NVPTX back ends for LLVM IR, with an emulator that runs their code without a GPU."""

TYPE_CHECKING = False  # importing `typing` takes longer than most compilations
if TYPE_CHECKING:
    from lanemask.api import compile
    from lanemask.core.errors import Error
    from lanemask.core.program import Kernel, Program
    from lanemask.runtime.faults import Fault
    from lanemask.runtime.launch import launch
    from lanemask.runtime.profiling import profile

__version__ = "0.1.0"
__all__ = ["Error", "Fault", "Kernel", "Program", "compile", "launch", "profile"]

# Each is imported on first use: the runtime needs NumPy, which takes longer to load than most kernels to compile.
_HOMES = {
    "Error": "lanemask.core.errors",
    "Fault": "lanemask.runtime.faults",
    "Kernel": "lanemask.core.program",
    "Program": "lanemask.core.program",
    "compile": "lanemask.api",
    "launch": "lanemask.runtime.launch",
    "profile": "lanemask.runtime.profiling",
}
_PLUG_INS = ("tinygrad", "triton")


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _PLUG_INS:
        return import_module(f"lanemask.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'lanemask' has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(_HOMES[name]), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
