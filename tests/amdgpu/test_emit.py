"""Code objects and assembly, against what llc, llvm-mc and ld.lld make of the same code."""

import struct
from pathlib import Path

import judges
import mir_text
import pytest
from code_objects import CONTENTS, Contents, assembled_by_llvm, linked_by_llvm

from lanemask.amdgpu.emit.program import emit_assembly, emit_program, emit_relocatable
from lanemask.amdgpu.isa.assembler import assemble
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.core.errors import Error
from lanemask.mir.text.parser import parse_mir

CORPUS = Path(__file__).parent.parent / "corpus"
CASES = ["saxpy", "function_pointers", "recursion", "crc_tables", "struct_args", "reduce_lds"]

ARGUMENTS = """
%pair = type { i8, double }
define amdgpu_kernel void @arguments(i1 %flag, <3 x i16> %v, ptr addrspace(4) byref(%pair) align 32 %p, i8 %byte,
    ptr addrspace(3) align 16 %shared, ptr noalias readonly %in, ptr addrspace(1) noalias writeonly %out, %pair %s)
    "amdgpu-no-heap-ptr" "amdgpu-flat-work-group-size"="64,128" "denormal-fp-math-f32"="preserve-sign"
    "amdgpu-max-num-workgroups"="4,2,1" !reqd_work_group_size !0 {
  ret void
}
define amdgpu_kernel void @"no hidden"(i16 %x, ptr addrspace(4) %c) "amdgpu-no-implicitarg-ptr"
    !kernel_arg_type !1 !kernel_arg_type_qual !2 !kernel_arg_access_qual !3 {
  ret void
}
!0 = !{i32 32, i32 2, i32 1}
!1 = !{!"short", !"char*"}
!2 = !{!"", !"const restrict"}
!3 = !{!"none", !"read_only"}
!4 = !{i32 2, i32 0}
!5 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!opencl.ocl.version = !{!4}
!llvm.module.flags = !{!5}
"""

DATA = r"""
@small = internal addrspace(4) constant [3 x i8] c"a\00b"
@aligned = protected addrspace(4) constant <4 x float> <float 1.0, float 0.0, float 2.0, float 0.0>, align 256
@zeros = hidden addrspace(1) global [1000 x i32] zeroinitializer
@"a \22quoted\22 \5C; näme" = weak addrspace(1) global { i8, i64 } { i8 1, i64 -2 }
@v0 = addrspace(1) global i32 7
@outside = external addrspace(1) global i32
@table = addrspace(4) constant { i16, ptr addrspace(1), ptr, ptr addrspace(1) } { i16 5,
    ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @zeros, i64 12), ptr @helper, ptr addrspace(1) @outside }
@shared = addrspace(3) global i32 poison
@other_name = alias i32, ptr addrspace(1) @v0
@other_helper = hidden alias void (), ptr @helper
@llvm.used = appending addrspace(1) global [1 x ptr] [ptr @helper], section "llvm.metadata"
define internal void @helper() {
  ret void
}
define amdgpu_kernel void @"true"(ptr addrspace(1) %"out: #1") {
  store volatile ptr addrspace(1) @v0, ptr addrspace(1) %"out: #1"
  store volatile ptr addrspace(1) @outside, ptr addrspace(1) %"out: #1"
  store volatile ptr addrspace(1) @"a \22quoted\22 \5C; näme", ptr addrspace(1) %"out: #1"
  store volatile ptr addrspace(4) @small, ptr addrspace(1) %"out: #1"
  ret void
}
"""
SOURCES = {"arguments": ARGUMENTS, "data": DATA} | {name: (CORPUS / name / "gfx1030.ll").read_text() for name in CASES}


def llc(source, *options, features=""):
    flags = [f"-mtriple={HSA_TRIPLE}", "-mcpu=gfx1030", f"-mattr={features}"]
    # With these, a function's code does not depend on the order of functions, which -stop-after changes.
    flags += ["-enable-ipra=false", "-amdgpu-disable-loop-alignment"]
    return judges.run(judges.llvm("llc"), *flags, *options, stdin=source)


def final_code(source, features=""):
    """llc's last machine IR, so that only the emitters differ."""
    text = llc(source, "-stop-after=branch-relaxation", features=features)
    return parse_mir(text, "final.mir", Subtarget(HSA_TRIPLE, "gfx1030", features))


def module_of(ir, *functions):
    """Each function is a name, its frame's size, and its instructions."""
    documents = [
        mir_text.document(body, f"frameInfo: {{stackSize: {size}}}").replace("name: f", f"name: {name}")
        for name, size, body in functions
    ]
    text = "--- |\n" + "".join(f"  {line}\n" for line in ir.splitlines()) + "...\n" + "".join(documents)
    return parse_mir(text, "k.mir", Subtarget(HSA_TRIPLE, "gfx1030"))


def kernel_with(body, ir="", attributes="", stack=0):
    return module_of(f"{ir}\ndefine amdgpu_kernel void @k() {attributes} {{ ret void }}", ("k", stack, body))


@pytest.mark.parametrize(
    ("name", "features"), [*[(name, "") for name in SOURCES], ("arguments", "+wavefrontsize64,+cumode")]
)
def test_every_form_agrees_with_llvm(name, features, tmp_path):
    module = final_code(SOURCES[name], features)
    program, relocatable = emit_program(module), emit_relocatable(module)
    llc(SOURCES[name], "-filetype=obj", "-o", tmp_path / "llc.o", features=features)
    ours, llcs = Contents(relocatable), Contents((tmp_path / "llc.o").read_bytes())

    assert ours.header() == llcs.header()
    assert ours.section(".text")[-192:] == llcs.section(".text")[-192:]
    expected = llcs.metadata()
    for kernel in expected["amdhsa.kernels"]:
        descriptor = bytearray(llcs.bytes_of(kernel[".symbol"]))
        if kernel[".uses_dynamic_stack"]:  # llc leaves out some frames of a cycle
            stack = max(kernel[".private_segment_fixed_size"], program.kernels[kernel[".name"]].scratch)
            kernel[".private_segment_fixed_size"] = stack
            struct.pack_into("<I", descriptor, 4, stack)
        assert ours.bytes_of(kernel[".symbol"]).hex(" ") == descriptor.hex(" ")
    assert ours.metadata() == expected
    for symbol, (section, _, size, *kind) in llcs.symbols().items():
        if section and not symbol.endswith(".kd"):
            assert (ours.bytes_of(symbol), ours.symbols()[symbol][2:]) == (llcs.bytes_of(symbol), (size, *kind))

    from_text = assembled_by_llvm(program.text, tmp_path, features)
    assert [Contents(from_text).section(name) for name in CONTENTS] == [ours.section(name) for name in CONTENTS]
    assert Contents(from_text).symbols() == ours.symbols()
    assert Contents(from_text).metadata() == ours.metadata()

    loadable = Contents(program.binary)
    for linked in (Contents(linked_by_llvm(data, tmp_path)) for data in (relocatable, from_text)):
        assert loadable.symbols(".dynsym") == linked.symbols(".dynsym")
        assert sorted(loadable.pointers().values()) == sorted(linked.pointers().values())
        assert distances(loadable, ours) == distances(linked, ours)
    assert Contents(assemble(program.text, "k.s")).metadata() == loadable.metadata()
    assert distances(Contents(assemble(program.text, "k.s")), ours) == distances(loadable, ours)


def distances(linked, relocatable):
    """Where each distance that the linker filled in leads; through the offset table, to what that entry holds."""
    ends = []
    for name, addends in ((".text", {8: 4, 10: 4}), (".rodata", {5: 16})):
        table = relocatable.file.get_section_by_name(".rela" + name)
        for relocation in table.iter_relocations() if table else []:
            if relocation["r_info_type"] in addends:
                offset = relocation["r_offset"]
                (distance,) = struct.unpack_from("<i", linked.section(name), offset)
                start = linked.file.get_section_by_name(name)["sh_addr"] + offset - addends[relocation["r_info_type"]]
                end = linked.place(start + distance)
                ends.append(linked.pointers()[end] if end[0] == ".got" else end)
    return ends


def test_llvms_reader_finds_each_export_through_the_hash_table(tmp_path):
    (tmp_path / "k.hsaco").write_bytes(emit_program(final_code(DATA)).binary)
    listing = judges.run(judges.llvm("llvm-readelf"), "--hash-symbols", tmp_path / "k.hsaco")
    exports = Contents((tmp_path / "k.hsaco").read_bytes()).symbols(".dynsym")
    assert set(exports) >= {"true", "true.kd", "table", "outside"}
    assert [name for name in exports if f" {name}\n" not in listing] == []
    table = Contents((tmp_path / "k.hsaco").read_bytes()).file.get_section_by_name(".hash")
    assert [table.get_symbol(name).name for name in exports] == list(exports)


def test_an_aligned_block_is_padded_as_llvm_mc_pads_it(tmp_path):
    ir = "define void @a() { ret void }\ndefine void @b() { ret void }"
    module = module_of(ir, ("a", 0, "S_NOP 1"), ("b", 0, "bb.0:\n  S_NOP 2\nbb.1 (align 64):\n  S_BRANCH %bb.1"))
    code = Contents(emit_relocatable(module)).section(".text")
    assert code == Contents(assembled_by_llvm(emit_assembly(module), tmp_path)).section(".text")
    assert code[64:68] == struct.pack("<I", 0xBF82FFFF)


def call(name):
    return f"$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, {name}\n"


def using(register):
    return f"$vgpr{register} = V_MOV_B32_e32 0, implicit $exec\n"


RETURN = "S_SETPC_B64_return undef $sgpr30_sgpr31"
CALLERS = "\n".join(
    [f"define void @{name}() {{ ret void }}" for name in ("a", "b", "c", "unused")]
    + ["define amdgpu_kernel void @k() { ret void }", "declare void @outside()"]
)


@pytest.mark.parametrize(
    ("last_call", "registers", "is_dynamic"),
    [("", 31, False), (call("@a"), 31, True), (call("0"), 71, True), (call("@outside"), 128, True)],
    ids=["tree", "recursion", "pointer", "outside"],
)
def test_a_kernel_is_given_what_its_callees_need(last_call, registers, is_dynamic):
    module = module_of(
        CALLERS,
        ("k", 4, call("@a") + call("@c") + "S_ENDPGM 0"),
        ("a", 16, using(10) + call("@b") + RETURN),
        ("b", 32, using(30) + last_call + RETURN),
        ("c", 40, using(20) + RETURN),
        ("unused", 400, using(70) + RETURN),
    )
    program = emit_program(module)
    (kernel,) = Contents(program.binary).metadata()["amdhsa.kernels"]
    assert (program.kernels["k"].registers, program.kernels["k"].scratch) == (registers, 4 + 16 + 32)
    assert kernel[".uses_dynamic_stack"] == is_dynamic


def test_a_kernel_is_given_what_a_whole_cycle_needs_wherever_it_enters():
    module = module_of(
        CALLERS + "\ndefine amdgpu_kernel void @l() { ret void }",
        ("k", 0, call("@a") + "S_ENDPGM 0"),
        ("l", 0, call("@b") + "S_ENDPGM 0"),
        ("a", 16, call("@b") + call("@c") + RETURN),
        ("b", 16, call("@a") + RETURN),
        ("c", 0, using(40) + RETURN),
        ("unused", 0, using(70) + RETURN),
    )
    assert [kernel.registers for kernel in emit_program(module).kernels.values()] == [41, 41]


def test_limits_are_errors_with_both_figures():
    with pytest.raises(Error, match="@k needs 129 VGPRs in a workgroup of 1024, and gfx1030 allows 128"):
        emit_program(kernel_with(using(128)))
    assert emit_program(kernel_with(using(128), attributes='"amdgpu-flat-work-group-size"="1,512"')).binary
    with pytest.raises(Error, match="needs 300000 bytes of scratch for each work-item, and gfx1030 allows 262112"):
        emit_program(kernel_with("S_ENDPGM 0", stack=300000))
    module = kernel_with("S_ENDPGM 0")
    module.functions[0].info.lds_size = 65540
    with pytest.raises(Error, match=r"k\.mir:\d+:\d+: error: @k needs 65540 bytes of LDS, and gfx1030 allows 65536"):
        emit_program(module)


def test_a_module_that_needs_a_linker_is_not_made_loadable():
    address = "target-flags(amdgpu-rel32-lo) @f, target-flags(amdgpu-rel32-hi) @f"
    module = kernel_with(
        f"$sgpr4_sgpr5 = SI_PC_ADD_REL_OFFSET {address}, implicit-def $scc", "declare hidden void @f()"
    )
    assert "s_add_u32 s4, s4, f@rel32@lo+4\n\ts_addc_u32 s5, s5, f@rel32@hi+12\n" in emit_assembly(module)
    assert Contents(emit_relocatable(module)).symbols()["f"][0] == ""
    with pytest.raises(Error, match=r"k\.mir:2:\d+: error: 'f' is not defined, so this module must be linked"):
        emit_program(module)


@pytest.mark.parametrize(
    ("ir", "message"),
    [
        (r'@"x\0A\09s_endpgm" = addrspace(1) global i32 1', "cannot be a symbol"),
        ("@.LBB0_1 = addrspace(1) global i32 1", "cannot be a symbol"),
        ("@k.kd = addrspace(1) global i32 1", "the descriptor of @k needs this name"),
        ("@huge = addrspace(1) global [99999999999 x i8] zeroinitializer", "would have 99999999999 bytes"),
        ("@s = addrspace(3) global i32 poison\n@p = addrspace(1) global ptr addrspace(3) @s", "in other than 64 bits"),
        ("@.text = addrspace(1) global i32 0", "is a section's"),
        ('module asm "s_nop 0"', "module asm is not supported"),
        ('!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 300}', "version 3 is not"),
    ],
)
def test_what_an_object_cannot_hold_is_a_located_error(ir, message):
    with pytest.raises(Error, match=rf"k\.mir:\d+:\d+: error: .*{message}"):
        emit_program(kernel_with("S_ENDPGM 0", ir))


def test_other_generations_are_refused():
    with pytest.raises(Error, match="gfx90a is not supported"):
        emit_program(mir_text.read("S_ENDPGM 0", processor="gfx90a"))
