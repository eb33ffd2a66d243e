"""One compilation: reads, verifies and links a module, and takes it through the passes."""

import os
from collections.abc import Sequence
from typing import Final

from lanemask.backends import NVPTX, Backend, find_backend
from lanemask.core.errors import Error, InternalError, Location, internal_error
from lanemask.core.files import as_text, read_file
from lanemask.core.passes import Pass
from lanemask.ir import model as ir
from lanemask.ir.layout import DataLayout
from lanemask.ir.link.library import Library
from lanemask.ir.target import Options, Space
from lanemask.ir.text.parser import parse_header, parse_module
from lanemask.ir.verifier import verify_module
from lanemask.mir.manager import Observer, SelectionPass, check_form, run_pass, run_pipeline, scheduled
from lanemask.mir.model import MachineTarget, Module

FP_CONTRACT_MODES: Final = ("on", "fast", "off")
_SPACES: Final = (Space.FLAT, Space.GLOBAL, Space.SHARED, Space.CONSTANT, Space.PRIVATE)


def free_ir(step: Pass, module: Module) -> None:
    """An observer that makes room for the machine passes, where no MIR is to be printed."""
    if isinstance(step, SelectionPass):
        module.source.release_bodies()


def read_ir(text: str, name: str, target: MachineTarget) -> Module:
    module = Module(parse_module(text, name, target.data_layout), target)
    _replace_foreign_layout(module)
    verify(module)
    return module


def read_mir(text: str, name: str, target: MachineTarget) -> Module:
    from lanemask.mir.text.parser import parse_mir

    module = parse_mir(text, name, target)
    _replace_foreign_layout(module)
    verify_module(module.source)
    verify(module)
    return module


def _replace_foreign_layout(module: Module) -> None:
    """As in llc, the target's data layout wins over one whose pointers the target does not have."""
    given, target = module.source.layout, module.target
    if not target.data_layout or given.text == target.data_layout:
        return
    native = DataLayout(target.data_layout)
    for space in _SPACES:
        bits = given.pointer_bits(space)
        if bits != native.pointer_bits(space) and not (bits == 32 and space in target.short_pointer_spaces):
            module.source.layout = native


def verify(module: Module, after: str = "") -> None:
    """The machine code if there is any, or else the IR. `after` is the pass that ran last."""
    if module.functions:
        from lanemask.mir.verifier import verify_function

        for function in module.functions:
            verify_function(function, after)
        return
    try:
        verify_module(module.source)
    except Error as error:
        raise Error(
            f"after {after}, {error.message}" if after else error.message, error.location, error.excerpt
        ) from None


def _missing_from_libdevice(source: ir.Module) -> ir.Function | None:
    if source.triple.startswith(NVPTX):
        for name, symbol in source.globals.items():
            if name.startswith("__nv_") and symbol.use_count and isinstance(symbol, ir.Function) and not symbol.blocks:
                return symbol
    return None


def _backend(name: str, processor: str, features: str, options: Options) -> Backend:
    try:
        return find_backend(processor, features, options)
    except Error as error:
        raise Error(error.message, Location(name)) from None


class Compilation:
    def __init__(self, name: str, processor: str, features: str, options: Options, link: Sequence[str] = ()) -> None:
        self.name = name
        self._stage = "the choice of a target"  # what gets the blame for a crash outside the passes
        self._flags = ["--target", processor, f"--features={features}", f"--fp-contract={options.fp_contract}"]
        self._flags += [] if options.optimize else ["-O0"]
        self._flags += [f"--disable-pass={step}" for step in options.disabled]
        self._flags += [f"--link={os.path.abspath(path)}" for path in link]
        try:
            self.backend: Backend = _backend(name, processor, features, options)
            self._stage = "the linker"
            self._libraries = [Library(path, as_text(read_file(path), path)) for path in link]
        except Exception as cause:
            raise self.reported(cause, "")  # noqa: B904, since it may be `cause` itself

    def read(self, text: str, is_mir: bool = False) -> Module:
        """The verified and linked module, before any pass."""
        target, self._stage = self.backend.target, "the reader"
        try:
            module = (read_mir if is_mir else read_ir)(text, self.name, target)
        except Error:
            if not is_mir:  # a host's module has much else to complain of, but this is what to tell
                self._check_architecture(parse_header(text, self.name))
            raise
        self._check_architecture(module.source)
        module.source.triple = module.source.triple or target.triple
        if module.source.triple.startswith("amdgpu"):  # so that LLVM 22 can read what is printed
            module.source.triple = "amdgcn" + "".join(module.source.triple.partition("-")[1:])
        if is_mir and self._libraries:
            raise Error("a library can be linked into LLVM IR only, and this is MIR", Location(self.name))
        if not is_mir:
            self._stage = "the linker"
            self._link(module.source)
        self._stage = "the emitter"  # each pass answers for itself
        return module

    def _link(self, source: ir.Module) -> None:
        architecture = self.backend.architecture
        missing = _missing_from_libdevice(source)
        if missing is None and not self._libraries:
            return
        from lanemask.ir.link.libdevice import ask_for_precise_roots, load_libdevice
        from lanemask.ir.link.linker import link as link_libraries

        if self._libraries:
            link_libraries(source, self._libraries, architecture)
        still_missing = _missing_from_libdevice(source) if self._libraries else missing
        if still_missing is not None:
            link_libraries(source, [load_libdevice(still_missing)], architecture)
        if source.source.linked:
            if missing is not None or still_missing is not None:
                ask_for_precise_roots(source)
            verify_module(source)

    def _check_architecture(self, source: ir.Module) -> None:
        if source.triple and not source.triple.startswith(self.backend.architecture):
            position = source.source.text.find(f'"{source.triple}"')
            processor = self.backend.target.processor
            raise source.source.error(position, f"this module is for {source.triple}, which {processor} is not")

    def lower(self, text: str, observer: Observer | None = None) -> Module:
        """The final machine IR."""
        module = self.read(text)
        run_pipeline(self.backend.pipeline, module, observer)
        return module

    def reported(self, cause: Exception, text: str, is_mir: bool = False) -> Error:
        """The error to raise for what compiling `text` has raised. A crash leaves a reproducer."""
        if isinstance(cause, MemoryError):
            return Error("out of memory", Location(self.name))
        error = cause if isinstance(cause, Error) else internal_error(self._stage, cause, Location(self.name))
        if isinstance(error, InternalError):
            from lanemask.core.reproducer import save_test

            save_test(error, text, self._flags, is_mir)
        return error

    def resume(self, text: str) -> Module:
        """The final machine IR, from MIR that lanemask printed on the way there."""
        from lanemask.mir.text.resuming import passes_done

        module = self.read(text, is_mir=True)
        for step in scheduled(self.backend.pipeline[passes_done(module, self.backend.pipeline) :], module):
            check_form(step, module)
            run_pass(step, module)
        return module
