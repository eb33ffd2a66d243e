"""LLVM 22's code generators, loaded into this process, which is how Triton and tinygrad use them."""

import ctypes
import os
import subprocess
from functools import cache
from pathlib import Path

_AGGRESSIVE, _PIC, _DEFAULT_CODE_MODEL = 3, 2, 0


@cache
def folder(kind: str) -> Path:
    """`kind` is "bin" or "lib"."""
    config = os.environ.get("LLVM_CONFIG", "llvm-config-22")
    return Path(subprocess.check_output([config, f"--{kind}dir"], text=True).strip())


class CodeGenerator:
    """At -O3. Give it only what llc has accepted, since LLVM ends the process on many errors."""

    def __init__(self, triple: str, processor: str, features: str) -> None:
        self._library = ctypes.CDLL(str(folder("lib") / "libLLVM-22.so"))
        self._triple = triple.encode()
        self._writes_object = processor.startswith("gfx")
        parts = ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] + ["AsmParser"] * self._writes_object
        for part in parts:
            self._call(f"Initialize{'AMDGPU' if self._writes_object else 'NVPTX'}{part}")
        target = ctypes.c_void_p()
        self._call("GetTargetFromTriple", self._triple, ctypes.byref(target), None)
        names = (self._triple, processor.encode(), features.encode())
        self._machine = self._call("CreateTargetMachine", target, *names, _AGGRESSIVE, _PIC, _DEFAULT_CODE_MODEL)

    def compile(self, text: str) -> None:
        data, module, code = text.encode(), ctypes.c_void_p(), ctypes.c_void_p()
        context = self._call("ContextCreate")
        source = self._call("CreateMemoryBufferWithMemoryRangeCopy", data, ctypes.c_size_t(len(data)), b"")
        self._call("ParseIRInContext", context, source, ctypes.byref(module), None)
        self._call("SetTarget", module, self._triple)
        arguments = (self._machine, module, self._writes_object, None, ctypes.byref(code))
        self._call("TargetMachineEmitToMemoryBuffer", *arguments)
        self._call("DisposeMemoryBuffer", code)
        self._call("ContextDispose", context)

    def _call(self, name: str, *arguments: object) -> ctypes.c_void_p:
        function = self._library[f"LLVM{name}"]
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))
