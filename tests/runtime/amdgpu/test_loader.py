"""Loading objects, and the state in which a kernel starts."""

import io
import random

import amdgpu_kernels as kernels
import judges
import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import lanemask
from lanemask.amdgpu.isa.assembler import assemble
from lanemask.core.errors import Error
from lanemask.runtime.programs import load_code_object

GLOBALS = """
@table = addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]
@counter = addrspace(1) global i32 5
@zero = protected addrspace(1) global i32 0
@pointer = addrspace(1) global ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @table, i32 2)

define i32 @twice(i32 %x) noinline {
  %y = add i32 %x, %x
  ret i32 %y
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %place = load ptr addrspace(4), ptr addrspace(1) @pointer
  %a = load i32, ptr addrspace(4) %place
  %b = atomicrmw add ptr addrspace(1) @counter, i32 1 monotonic
  %c = load i32, ptr addrspace(1) @zero
  %d = call i32 @twice(i32 %a)
  %e = add i32 %b, %c
  %f = add i32 %d, %e
  store i32 %f, ptr addrspace(1) %out
  ret void
}
"""


@pytest.fixture(scope="module")
def relocatable():
    return kernels.llc(GLOBALS, "-filetype=obj")


@pytest.fixture(scope="module")
def linked(relocatable, tmp_path_factory):
    path = tmp_path_factory.mktemp("linked") / "k.o"
    path.write_bytes(relocatable)
    judges.run(judges.llvm("ld.lld"), "-shared", path, "-o", path.with_suffix(".hsaco"))
    return path.with_suffix(".hsaco").read_bytes()


@pytest.mark.parametrize("kind", ["relocatable", "linked"])
def test_relocations_and_fresh_globals(kind, request):
    program, out = load_code_object(request.getfixturevalue(kind), "k"), np.zeros(2, np.int32)
    for index in range(2):
        kernels.launch(program, "k", out[index : index + 1], block=1)
    assert out.tolist() == [65, 65]


@pytest.mark.parametrize("kind", ["relocatable", "linked"])
def test_a_damaged_file_is_an_error_or_runs(kind, request):
    data, dice, refused = request.getfixturevalue(kind), random.Random(0), 0
    for attempt in range(40):
        damaged = bytearray(data if attempt % 8 else data[: dice.randrange(len(data))])
        for _ in range(4):
            damaged[dice.randrange(len(damaged))] = dice.randrange(256)
        try:
            kernels.launch(load_code_object(bytes(damaged), "k"), "k", np.zeros(1, np.int32), block=1, max_steps=999)
        except Error:
            refused += 1
    assert refused >= 5


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (GLOBALS, ["-mcpu=gfx900"], "this code is for gfx900, and the emulator runs .*gfx1030"),
        (GLOBALS, ["-mtriple=amdgcn--"], "not an HSA code object"),
        (
            GLOBALS.replace("addrspace(1) global i32 5", "external addrspace(1) global i32"),
            [],
            "'counter' is not defined",
        ),
        ("", ["-mtriple=x86_64", "-mcpu=x86-64"], "for EM_X86_64, not for an AMD GPU"),
    ],
    ids=["processor", "metadata", "symbol", "machine"],
)
def test_refusals(text, flags, message):
    with pytest.raises(Error, match=f"^k.o: error: .*{message}"):
        kernels.compile_ir(text, *flags)


def with_field(data, offset, value, size=8):
    return data[:offset] + value.to_bytes(size, "little") + data[offset + size :]


def section_header(data, name):
    elf = ELFFile(io.BytesIO(data))
    return elf["e_shoff"] + 64 * elf.get_section_index(name)


@pytest.mark.parametrize(
    ("section", "offset", "value", "message"),
    [
        (".bss", 32, 4_000_000_000, r"segments take 4000\d+ bytes, and may take 1073741824"),
        (".text", 32, 4_000_000_000, "the section '.text' has 4000000000 bytes"),
        (".text", 48, 1 << 62, "segments take"),
        (".symtab", 56, 1, "the symbols of '.symtab' have 1 bytes each"),
        (".strtab", 32, 1, "the name of a symbol lies outside its table"),
        (".symtab", 32, 24, "a relocation names symbol"),
    ],
)
def test_a_wrong_section_header(relocatable, section, offset, value, message):
    with pytest.raises(Error, match=f"^k.o: error: .*{message}"):
        load_code_object(with_field(relocatable, section_header(relocatable, section) + offset, value), "k.o")


def test_a_file_of_another_kind(relocatable):
    for data, message in [
        (b"", "not an ELF file: it is empty"),
        (b"int main() {}", "not an ELF file: it begins with b'int main"),
        (b"__CLANG_OFFLOAD_BUNDLE__", "this is an offload bundle"),
        (with_field(relocatable, 18, 190, 2), "this is a cubin"),
        (relocatable[:100], "not a well-formed ELF file"),
    ]:
        with pytest.raises(Error, match=f"^k.o: error: .*{message}"):
            load_code_object(data, "k.o")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (".vgpr_count", "-1", "'.vgpr_count' must be 0 or more"),
        (".vgpr_count", "many", "'.vgpr_count' must be a whole number"),
        (".symbol", "[k]", "'.symbol' must be a string"),
        (".args", "[1]", "expected a map"),
        (".reqd_workgroup_size", "[1, 1]", "must be three numbers"),
        (".sgpr_count", None, "lacks '.sgpr_count'"),
    ],
)
def test_metadata_of_the_wrong_shape(key, value, message):
    text = lanemask.compile('define amdgpu_kernel void @k() "amdgpu-no-implicitarg-ptr" { ret void }', "gfx1030").text
    line = "" if value is None else f"    {key}: {value}\n"
    text = text.replace(f" {key}:", " .other:").replace("    .name:", line + "    .name:")
    with pytest.raises(Error, match=message):
        load_code_object(assemble(text, "k.s"), "k.s")


@pytest.mark.parametrize("cpu", ["gfx1030", "gfx1100", "gfx1201", "gfx942"])
def test_ids_hidden_arguments_and_the_dispatch_packet_over_several_batches(cpu):
    ids = [f"call i32 @llvm.amdgcn.{kind}.id.{axis}()" for kind in ("workgroup", "workitem") for axis in "zyx"]
    grid, block = (7, 5, 15), (3, 4, 5)
    lines = ["%i0 = add i32 0, 0"]
    for index, (call, size) in enumerate(zip(ids, grid[::-1] + block[::-1], strict=True)):
        lines += [
            f"%id{index} = {call}",
            f"%m{index} = mul i32 %i{index}, {size}",
            f"%i{index + 1} = add i32 %m{index}, %id{index}",
        ]
    text = f"""
    define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %hidden, ptr addrspace(1) %packet) {{
      {" ".join(lines)}
      %place = getelementptr i32, ptr addrspace(1) %out, i32 %i6
      store i32 %i6, ptr addrspace(1) %place
      %p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
      call void @llvm.memcpy(ptr addrspace(1) align 4 %hidden, ptr addrspace(4) align 4 %p, i64 24, i1 false)
      %q = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
      call void @llvm.memcpy(ptr addrspace(1) align 4 %packet, ptr addrspace(4) align 4 %q, i64 24, i1 false)
      ret void
    }}"""
    out, (hidden, packet) = np.zeros(np.prod(grid + block), np.int32), np.zeros((2, 12), np.uint16)
    kernels.launch(kernels.compile_ir(text, f"-mcpu={cpu}"), "k", out, hidden, packet, block=block, grid=grid)
    assert out.tolist() == list(range(len(out)))
    assert hidden.tolist() == [7, 0, 5, 0, 15, 0, 3, 4, 5, 0, 0, 0]
    assert packet.tolist()[1:] == [3, 3, 4, 5, 0, 21, 0, 20, 0, 75, 0]


def test_kernels_whose_names_are_not_utf_8_stay_apart():
    kernel = 'define amdgpu_kernel void @"\\{0:X}"(ptr %p) {{ store i32 {0}, ptr %p ret void }}\n'
    program = lanemask.compile(kernel.format(254) + kernel.format(255), "gfx1030")
    outputs = np.zeros((2, 1), np.int32)
    for name, output in zip(program.kernels, outputs, strict=True):
        lanemask.launch(program, name, 1, 1, [output])
    assert outputs.tolist() == [[254], [255]]
