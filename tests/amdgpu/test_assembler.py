"""The assembly reader, against llvm-mc and ld.lld."""

from pathlib import Path

import judges
import pytest
from code_objects import Contents, assembled_by_llvm, linked_by_llvm

from lanemask.amdgpu.isa.assembler import assemble
from lanemask.core.errors import Error

CORPUS = Path(__file__).parent.parent / "corpus"
HEAD = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"\n'

BY_HAND = (
    HEAD
    + r"""
    .set words, max(2, later) + 1     ; refers ahead
    step=4
    .text
    .globl k
    .p2align 8
    .type k,@function
k:  s_mov_b32 s0, step * 2            // inline
    s_getpc_b64 s[2:3]
.Lhere:
    s_add_u32 s2, s2, (.Lthere-.Lhere)&4294967295
    s_addc_u32 s3, s3, (.Lthere-.Lhere)>>32
    s_cbranch_scc0 .Lhere
    .p2align 6
.Lthere: s_endpgm
    .size k, .Lthere - k + 4
    .section .rodata,"a",@progbits
    .amdhsa_kernel k
        .amdhsa_next_free_vgpr alignto(words, 16)
        .amdhsa_next_free_sgpr 8
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .end_amdhsa_kernel
    .data
text: .asciz "a;b\n\042\x41\\", "c"
    .size text, 10
    .balign 8
numbers: .byte -1, 010, 0b11, 7 % 4 - -7 / 2
    .short 0x1234, 3 < 4
    .fill 2, 2, 0x5678
    .zero 4, 9
    .size numbers, 16
    .quad k + 4, numbers
    .byte 1
    .p2align 2, 0x77
    .balign 16,, 3
    .fill 1, 8, -2
    .balign 8, 5, 7
    .set "an alias", numbers + 1
    "its twin" = "an alias" - 1
    .quad "its twin"
    .weak unused
    .protected unused
    .globl twin
    .set twin, numbers
    .local spare
    .comm spare, 100, 16
    .set later, 20
    .amdgpu_metadata
---
amdhsa.kernels: []
amdhsa.printf: [!str 12, yes-no]
amdhsa.version: [1, 2]
...
    .end_amdgpu_metadata
"""
)


def assert_same_program(ours, theirs):
    assert ours.file.header["e_flags"] == theirs.file.header["e_flags"]
    assert ours.metadata() == theirs.metadata()
    assert ours.symbols(".dynsym") == theirs.symbols(".dynsym")
    assert ours.pointers() == theirs.pointers()
    assert ours.section(".data") == theirs.section(".data")
    for name, (section, *_) in ours.symbols().items():
        if name.endswith(".kd"):
            assert (
                ours.bytes_of(name)[:16] + ours.bytes_of(name)[24:]
                == theirs.bytes_of(name)[:16] + theirs.bytes_of(name)[24:]
            )
        elif section != ".text":
            assert ours.bytes_of(name) == theirs.bytes_of(name)


def without_addresses(linked, relocatable):
    """.text, with zeros where the two linkers' layouts show."""
    code = bytearray(linked.section(".text"))
    table = relocatable.file.get_section_by_name(".rela.text")
    for relocation in table.iter_relocations() if table else []:
        code[relocation["r_offset"] : relocation["r_offset"] + 4] = bytes(4)
    return code


def check(text, folder, features="", processor="gfx1030"):
    relocatable = assembled_by_llvm(text, folder, features, processor)
    ours, theirs = Contents(assemble(text, "k.s")), Contents(linked_by_llvm(relocatable, folder))
    assert_same_program(ours, theirs)
    assert without_addresses(ours, Contents(relocatable)) == without_addresses(theirs, Contents(relocatable))


@pytest.mark.parametrize("name", ["function_pointers", "half_ops", "crc_tables"])
def test_llcs_assembly(name, tmp_path):
    check(judges.run(judges.llvm("llc"), "-mcpu=gfx1030", CORPUS / name / "gfx1030.ll", "-o", "-"), tmp_path)


ACCUMULATES = """
define void @helper() noinline {
  call void asm sideeffect "", "~{v41},~{s70}"()
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, half %x, i32 %index) {
  %cells = alloca [64 x half], addrspace(5)
  %cell = getelementptr half, ptr addrspace(5) %cells, i32 %index
  store volatile half %x, ptr addrspace(5) %cell
  call void asm sideeffect "", "~{a9}"()
  call void @helper()
  %square = fmul half %x, %x
  store atomic half %square, ptr addrspace(1) %out seq_cst, align 2
  ret void
}
"""


@pytest.mark.parametrize(
    ("processor", "features"),
    [
        ("gfx942", ""),
        ("gfx942", "+xnack,-sramecc"),
        ("gfx1100", ""),
        ("gfx1150", "+wavefrontsize64,+cumode"),
        ("gfx1201", ""),
    ],
)
def test_each_generations_descriptors_and_flags(processor, features, tmp_path):
    module = ACCUMULATES if processor == "gfx942" else ACCUMULATES.replace("a9", "v9")
    options = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={features}"]
    check(judges.run(judges.llvm("llc"), *options, stdin=module), tmp_path, features, processor)


def test_assembly_as_people_write_it(tmp_path):
    check(BY_HAND, tmp_path)


def test_a_byte_order_mark_and_carriage_returns_change_nothing():
    assert assemble("\ufeff" + BY_HAND.replace("\n", "\r\n").replace("    s_", "\ts_"), "k.s") == assemble(
        BY_HAND, "k.s"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("  v_frob v0", "2:3: error: gfx1030 has no instruction 'v_frob'"),
        ("v_mac_f32 v0, v1, v2", "2:1: error: gfx1030 has no instruction 'v_mac_f32'"),
        ("v_mov_b32 v0", "expected 2 operands, found 1"),
        ("v_mov_b32 v256, 0", "there is no register v256"),
        ("s_mov_b64 s[1:2], 0", r"there is no register s\[1:2\]"),
        ("v_mov_b32 v0, v1 glc", "this instruction has no 'glc'"),
        ("global_load_dword v0, v[0:1], off offset:5000", "cannot have 5000 as its offset"),
        ("s_waitcnt vmcnt(64)", "64 is out of range"),
        ("s_nop 0\ns_branch nowhere", "3:1: error: there is no label nowhere"),
        ("s_mov_b32 s0, 1 +", "'1 \\+' is not an expression"),
        ("s_mov_b32 s0, missing", "'missing' is not defined"),
        ("s_add_u32 s0, s0, f@rel32@lo+4", "2:1: error: 'f' is not defined, so this module must be linked"),
        ("a:\na:", "3:1: error: the symbol 'a' is defined twice"),
        (".set a, b\n.set b, a\n.long a", "refers to itself"),
        (".long " + "(" * 500 + "1" + ")" * 500, "nests more than"),
        (".long " + "1||1&&1==1+1|1*(" * 99, "nests more than 128"),
        (".long 1 / 0", "divides by zero"),
        (".byte 256", "256 does not fit in 1 bytes"),
        (".zero 99999999999", "would have 99999999999 bytes"),
        (".space 4000000000", "would have 4000000000 bytes, and may have 268435456"),
        (".fill 4000000000, 8, 1", "would have 32000000000 bytes"),
        (".bss\n.fill 1000000000, 1, 1", "only zeros"),
        (".comm a, 4000000000", "would have 4000000000 bytes"),
        (".zero -1", "expected a count"),
        (".p2align 25", "25 is out of range"),
        (".quad 0x10000000000000000", "does not fit in 64 bits"),
        (".byte 0\ns_nop 0", "3:1: error: an instruction must be in .text, at a multiple of 4"),
        ("a:\ns_branch a+2", "there is no label a\\+2"),
        ("a:\n.set a, 1", "'a' is defined twice"),
        (".set a, 1\na:", "'a' is defined twice"),
        ("a:\n.globl b\n.set b, a - 8\n", "4:1: error: -8 is out of range"),
        (".globl", "needs 1 operands"),
        ('.globl "a', "expected the name of a symbol"),
        ('"a\0b":', "expected the name of a symbol"),
        ('.amdhsa_kernel "a\\"b"\n.amdhsa_next_free_vgpr 1\n.end_amdhsa_kernel', "2:1: error: .* is not defined"),
        (".amdgpu_metadata\na: &a [1]\nb: [*a, *a]\n.end_amdgpu_metadata", "4:5: error: YAML aliases"),
        (".amdgpu_metadata\na: 1\na: 2\n.end_amdgpu_metadata", "4:1: error: the key 'a' is given twice"),
        (".amdgpu_metadata\na:\n\t- b: 1\n\t\tc: 2\n.end_amdgpu_metadata", "5:7: error: .* indent it with spaces"),
        (".amdgpu_metadata\n- 1\n.end_amdgpu_metadata", "must be a YAML mapping"),
        (".macro m", "the directive .macro is not supported"),
        (".bss\n.byte 1", "only zeros"),
        (".amdhsa_kernel k\n.amdhsa_colour 1", "3:1: error: gfx1030 has no .amdhsa_colour"),
        ("k:\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 600\n.end_amdhsa_kernel", "600 is out of range"),
        (".amdgpu_metadata\na: [1\nb: 2\n.end_amdgpu_metadata", "4:2: error: malformed YAML"),
        (".amdgpu_metadata\na: 1", "the file ends inside"),
    ],
)
def test_bad_assembly_gives_one_located_error(text, message):
    with pytest.raises(Error, match=message) as caught:
        assemble(HEAD + text, "k.s")
    assert caught.value.location.line >= 2


@pytest.mark.parametrize(
    ("start", "piece", "message"),
    [
        (".long ", "(", "nests more than 128"),
        (".long ", "-", "nests more than 128"),
        ("v_mov_b32 v0, ", "(", "nests more than 128"),
        ("v_mov_b32 v0, v", "9", "is not defined"),
        ("v_mov_b32 v0, v0", ".l", "is not defined"),
        ("v_mov_b32 v0, v0", " a:[", "is not an expression"),
        ("v_mov_b32 v0, ", '\\"', "is not an expression"),
        ("s_nop ", "a", "is not defined"),
        (".amdgpu_metadata\n", "[", "nest"),
    ],
)
def test_a_long_repetition_is_refused(start, piece, message):
    with pytest.raises(Error, match=message):
        assemble(HEAD + start + piece * 100_000 + "\n.end_amdgpu_metadata" * ("metadata" in start), "k.s")


def test_a_name_is_evaluated_once():
    chain = "".join(f".set a{n + 1}, a{n} - a{n} + a{n}\n" for n in range(40))
    assert Contents(assemble(f"{HEAD}.data\na0:\n{chain}.quad a40 - a0 + 5", "k.s")).section(".data")[0] == 5


def test_an_addend_wraps():
    linked = Contents(assemble(f"{HEAD}.data\na: .quad a + 0x7fffffffffffffff", "k.s"))
    (relocation,) = linked.file.get_section_by_name(".rela.dyn").iter_relocations()
    assert relocation["r_addend"] == linked.file.get_section_by_name(".data")["sh_addr"] - 1 - 2**63


def test_metadata_with_tabs_for_eight_spaces_and_a_tag_that_names_python():
    metadata = "a:\n    b:\n\tc: !!python/name:os.getcwd x"
    linked = Contents(assemble(f"{HEAD}.amdgpu_metadata\n{metadata}\n.end_amdgpu_metadata", "k.s"))
    assert linked.metadata() == {"a": {"b": {"c": "x"}}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s_endpgm", "expected a line such as"),
        (HEAD.replace("1030", "90a"), "gfx90a is not supported"),
        ("int main() {}", "this is C or C.. source, not AMDGCN assembly"),
    ],
)
def test_the_target_must_be_named_and_supported(text, message):
    with pytest.raises(Error, match=message):
        assemble(text, "k.s")
