"""lanemask in the shape of a tinygrad compiler.

tinygrad hands a device nothing but the bytes that the compiler gave, perhaps in another process or from its cache on
disk. So the IR follows the code object in those bytes, where no loader looks, and `check=True` finds it there.
"""

import re
from typing import Final

from tinygrad.device import Compiler
from tinygrad.runtime.support.elf import elf_loader

from lanemask import api
from lanemask.amdgpu.isa.objects.descriptor import DESCRIPTOR_SIZE
from lanemask.core.errors import Error, Location
from lanemask.core.program import Program
from lanemask.runtime.fingerprint import fingerprint

FEATURES: Final = "+cumode"  # as tinygrad asks of LLVM
_BEFORE_IR: Final = b"\0lanemask: LLVM IR follows\0"


class LanemaskCompiler(Compiler):
    def __init__(self, processor: str) -> None:
        super().__init__(f"compile_lanemask_{processor}_{fingerprint()}")
        self.arch = processor

    def compile(self, src: str) -> bytes:
        code = self._program(src).binary or b""
        if not _is_loadable(code):
            cause = "tinygrad's loader takes one kernel, and no constants or pointers in global variables"
            raise Error(f"this module is not supported: {cause}", Location(name_of(src)))
        return code + _BEFORE_IR + src.encode()

    def disassemble(self, lib: bytes) -> None:
        print(self._program(split(lib)[1]).text)

    def _program(self, text: str) -> Program:
        return api.compile(text, self.arch, FEATURES, name=name_of(text))


def _is_loadable(code: bytes) -> bool:
    """The loader takes the start of .rodata for the descriptor. What tinygrad itself renders always passes."""
    try:
        _, sections, _ = elf_loader(code)
    except StopIteration:  # at dynamic relocations
        return False
    return [len(section.content) for section in sections if section.name == ".rodata"] == [DESCRIPTOR_SIZE]


def split(lib: bytes) -> tuple[bytes, str]:
    """The code object and its IR."""
    code, found, text = lib.rpartition(_BEFORE_IR)
    if not found:
        raise Error("a kernel that is given as assembly or as a binary is not supported: lanemask did not compile it")
    return code, text.decode()


def name_of(text: str) -> str:
    """What an error calls this IR, which is in no file."""
    kernel = re.search(r"amdgpu_kernel void @(\w+)", text)
    return f"<tinygrad's IR of {kernel[1]}>" if kernel else "<tinygrad's kernel>"
