"""`lanemask.compile`. It stays interpreted in every build, so that it keeps its docstring and checks its own types."""

import os
import sys
from collections.abc import Iterable, Sequence

from lanemask.backends import with_wave_size
from lanemask.core.collector import CollectorPause
from lanemask.core.errors import Error
from lanemask.core.files import as_text
from lanemask.core.program import Program
from lanemask.driver import FP_CONTRACT_MODES, Compilation, free_ir
from lanemask.ir.target import Options
from lanemask.mir.model import Module

_BYTES = (bytes, bytearray, memoryview)
_PATH = (str, bytes, os.PathLike)


def compile(
    text: str | bytes,
    target: str,
    features: str = "",
    fp_contract: str = "on",
    *,
    optimize: bool = True,
    name: str | os.PathLike[str] = "<input>",
    link: Sequence[str | os.PathLike[str]] = (),
) -> Program:
    """Compile LLVM IR for a processor such as "gfx1030" or "sm_90". Errors call the text `name`.

    Bytes may be bitcode. `link` has the paths of libraries, from which the module takes what it needs.
    A rejected input raises `lanemask.Error`. Several threads may call this at once.
    """
    _require("text", text, (str, *_BYTES), "the IR itself, as str or bytes")
    _require("target", target, (str,), "a str such as 'gfx1100'")
    _require("features", features, (str,), "a str such as '+cumode,-xnack'")
    _require("name", name, _PATH, "a str or a path")
    if fp_contract not in FP_CONTRACT_MODES:
        raise Error(f"fp_contract is '{fp_contract}', and must be one of {', '.join(FP_CONTRACT_MODES)}")
    name, paths = os.fsdecode(name), _paths(link)
    text = as_text(text if isinstance(text, str) else bytes(text), name)
    features = with_wave_size(features, text, target)
    compilation = Compilation(name, target, features, Options(bool(optimize), fp_contract), paths)
    with CollectorPause():
        try:
            module = compilation.lower(text, free_ir)
            program = compilation.backend.emit(module)
        except Exception as cause:
            raise compilation.reported(cause, text)  # noqa: B904, since it may be `cause` itself
        if program.binary is None:
            module.release()
            return program
        return Program(program.target, program.kernels, program.binary, _Listing(compilation, module, program).text)


def _require(argument: str, value: object, types: tuple[type, ...], wanted: str) -> None:
    if not isinstance(value, types):
        raise TypeError(f"lanemask.compile: {argument} must be {wanted}, not {type(value).__name__}")


def _paths(link: Sequence[str | os.PathLike[str]]) -> list[str]:
    """One path may stand for a list of one."""
    _require("link", link, (Iterable, os.PathLike), "a list of paths")
    paths = [link] if isinstance(link, _PATH) else list(link)
    for path in paths:
        _require("each of link", path, _PATH, "a path")
    return [os.fsdecode(path) for path in paths]


class _Listing:
    """Keeps a module for as long as its assembly may still be asked for, and then frees it."""

    def __init__(self, compilation: Compilation, module: Module, program: Program) -> None:
        self._compilation = compilation
        self._module = module
        self._program = program
        self._is_exiting = sys.is_finalizing  # by then, the globals of any module may be gone

    def text(self) -> str:
        try:
            return self._program.text
        except Exception as cause:
            raise self._compilation.reported(cause, self._module.source.source.text)  # noqa: B904, as above

    def __del__(self) -> None:
        if not self._is_exiting():
            self._module.release()
