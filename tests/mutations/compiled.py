"""Real machine code in every form, as seeds. A campaign's speed depends on their size, so most are short excerpts."""

import functools
import re
from pathlib import Path

import harness

from lanemask.driver import Compilation
from lanemask.ir.target import Options

TESTS = Path(__file__).parents[1]
AMD = ("gfx1030", "gfx1100", "gfx1201", "gfx942")
MNEMONIC = re.compile(r"(?<!\S)(?:[A-Z]\w*|[a-z]+\d*[._][\w.:]+)|\w+;?$")  # not a flag or a guard

# Small, but with arguments, a loop, variables of each kind, a pointer to relocate, and debug information.
KERNEL = """
@table = addrspace(4) constant [2 x i32] [i32 10, i32 20]
@total = addrspace(1) global i32 0
@pointer = addrspace(1) global ptr addrspace(1) @total
define KERNEL void @k(ptr addrspace(1) %out, i32 %n) "amdgpu-no-implicitarg-ptr" !dbg !3 {
  br label %loop
loop:
  %i = phi i32 [0, %0], [%next, %loop]
  %place = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %x = load i32, ptr addrspace(4) %place, !dbg !DILocation(line: 3, column: 7, scope: !3)
  store volatile i32 %x, ptr addrspace(1) %out, !dbg !DILocation(line: 4, column: 2, scope: !3)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "k.c", directory: "/")
!3 = distinct !DISubprogram(name: "k", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
"""


def lowered(text, processor, observer=None):
    """The back end, and the final machine IR."""
    compilation = Compilation("k.ll", processor, "", Options())
    return compilation.backend, compilation.lower(text, observer)


def small_kernel(processor, has_lines=True):
    text = KERNEL if has_lines else KERNEL.replace("!llvm.", "!other.").replace("!dbg", "!other")
    return harness.for_target(text, processor)


def corpus_kernel(case, processor):
    return (TESTS / "corpus" / case / ("gfx1030.ll" if processor in AMD else "sm_90.ll")).read_text("utf-8")


@functools.cache
def listing(text, processor):
    backend, module = lowered(text, processor)
    return backend.emit_assembly(module)


def excerpts(lines, size):
    """Runs of instructions, with one of each mnemonic in all."""
    by_mnemonic = {}
    for line in lines:
        by_mnemonic.setdefault(MNEMONIC.search(line.rpartition(" = ")[2])[0], line)
    kept = list(by_mnemonic.values())
    return ["\n".join(kept[start : start + size]) for start in range(0, len(kept), size)]
