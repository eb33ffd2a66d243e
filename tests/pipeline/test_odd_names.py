"""A name stays a name in assembly, its metadata, PTX and MIR, whatever is in it; and what is printed reads back."""

import harness
import judges
import numpy as np
import pytest
from code_objects import Contents, assembled_by_llvm
from mutations import compiled

import lanemask
from lanemask.amdgpu.isa.assembler import assemble
from lanemask.driver import read_mir
from lanemask.mir.text.printer import print_mir
from lanemask.runtime.programs import load_code_object, load_ptx
from lanemask.runtime.request import Buffer, Pointer, Request
from lanemask.runtime.stages import load_stage

# SYMBOL is for symbols, which on AMD cannot have a control character, and TEXT for every other name.
MODULE = """
source_filename = "TEXT"
@"SYMBOL.v" = addrspace(1) global i32 7, section "TEXT"
@"SYMBOL.p" = addrspace(1) global ptr addrspace(1) @"SYMBOL.v"
define i32 @"SYMBOL.f"(i32 %"TEXT") noinline section "TEXT" {
  %sum = add i32 %"TEXT", 1
  ret i32 %sum
}
define KERNEL void @"SYMBOL"(ptr addrspace(1) %"TEXT") !dbg !3 !kernel_arg_type !4 {
"TEXT.b":
  %"TEXT.a" = alloca i32, addrspace(5)
  %p = load ptr addrspace(1), ptr addrspace(1) @"SYMBOL.p"
  %x = load i32, ptr addrspace(1) %p
  store volatile i32 %x, ptr addrspace(5) %"TEXT.a"
  %y = call i32 @"SYMBOL.f"(i32 %x), !dbg !DILocation(line: 3, column: 7, scope: !3)
  store i32 %y, ptr addrspace(1) %"TEXT"
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!llvm.printf.fmts = !{!4}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "TEXT", directory: "TEXT")
!3 = distinct !DISubprogram(name: "TEXT", file: !2, type: !DISubroutineType(types: !{}), unit: !0)
!4 = !{!"TEXT"}
"""
NAMES = {
    "lines": "a\ninjected\n...\n---\n.end_amdgpu_metadata\r\ninjected:",
    "quotes": 'a"; injected \'` \\" \\',
    "comments": "a /* b */ c // d ; e # f /*",
    "punctuation": "- a, (b :: [c] = {d}: glc {",
    "scripts": "größe\u2028injected\x85名前\U0001f600\xa0",
    "number": "1",
}


def spelled(name):
    return "".join(f"\\{byte:02X}" for byte in name.encode(errors="surrogateescape"))


def module_naming(name, processor):
    """With the name of its kernel."""
    symbol = name if processor == "sm_90" else name.replace("\n", " ").replace("\r", " ")
    text = harness.for_target(MODULE, processor).replace("SYMBOL", spelled(symbol)).replace("TEXT", spelled(name))
    return (text.replace(", addrspace(5)", "").replace(" addrspace(5)", "") if processor == "sm_90" else text), symbol


def assert_runs(program, kernel):
    out = np.zeros(1, np.uint32)
    program.run(Request(kernel, (1, 1, 1), (1, 1, 1), (Pointer(Buffer("out", out.view(np.uint8))),)))
    assert out[0] == 8


def assert_no_injected_line(text):
    assert not [line for line in text.split("\n") if line.strip().startswith("injected")]


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_assembly(name, tmp_path):
    text, kernel = module_naming(name, "gfx1100")
    assembly = lanemask.compile(text, "gfx1100").text
    assert_no_injected_line(assembly)
    ours = assemble(assembly, "k.s")
    assert_runs(load_code_object(ours, "k.s"), kernel)
    for data in (ours, assembled_by_llvm(assembly, tmp_path, processor="gfx1100")):
        metadata = Contents(data).metadata()
        (entry,) = metadata["amdhsa.kernels"]
        assert (entry[".name"], entry[".args"][0][".name"], metadata["amdhsa.printf"]) == (kernel, name, [name])
        assert f"\0{kernel}.f\0".encode() in data
        assert name.encode() in Contents(data).section(".debug_line") + Contents(data).section(".debug_line_str")


@pytest.mark.parametrize("name", [*NAMES.values(), "a\udcff"], ids=[*NAMES, "bytes"])
def test_ptx(name, tmp_path):
    text, kernel = module_naming(name, "sm_90")
    program = lanemask.compile(text, "sm_90")
    assert_no_injected_line(program.text)
    assert_runs(load_ptx(program.text, "k.ptx"), program.kernels[kernel].name)
    (tmp_path / "k.ptx").write_text(program.text, "ascii")
    judges.run(judges.ptxas(), "-arch=sm_90", tmp_path / "k.ptx", "-o", tmp_path / "k.cubin")


@pytest.mark.parametrize("processor", ["gfx1100", "sm_90"])
@pytest.mark.parametrize("name", [*NAMES.values(), "a\udcff"], ids=[*NAMES, "bytes"])
def test_mir(name, processor):
    text, kernel = module_naming(name, processor)
    backend, module = compiled.lowered(text, processor)
    printed = print_mir(module)
    assert_no_injected_line(printed)
    again = read_mir(printed, "k.mir", backend.target)
    assert print_mir(again) == printed
    assert_runs(load_stage(again), kernel)


@pytest.mark.parametrize("place", ['@"a\\FF"(i32 %x)', '@k(i32 %"a\\FF")'])
def test_assembly_refuses_a_name_that_is_not_utf_8(place):
    program = lanemask.compile(f"\ndefine amdgpu_kernel void {place} {{ ret void }}", "gfx1100")
    assert b"a\xff" in program.binary
    with pytest.raises(lanemask.Error, match=r'^<input>:2:\d+: error: assembly cannot spell "a\\FF"'):
        print(program.text)
