import re
from pathlib import Path

import judges
import pytest
from mir_text import document, listing, read

from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.core.errors import Error
from lanemask.core.passes import Form
from lanemask.ir.opcodes import Ordering
from lanemask.mir.frame import Access
from lanemask.mir.text.parser import parse_mir
from lanemask.mir.text.printer import print_mir
from lanemask.mir.verifier import verify_function
from lanemask.nvptx.target import PtxTarget

CORPUS = Path(__file__).parent.parent / "corpus"
TARGETS = {"gfx1030": Subtarget(HSA_TRIPLE, "gfx1030"), "sm_90": PtxTarget("nvptx64-nvidia-cuda", "sm_90")}
PROBABILITY = r"\(0x\w+\)"  # llc prints some that do not add up, and mends them when it reads them

EVERYTHING = """\
--- |
  @"a b" = addrspace(1) global i32 0
  define amdgpu_kernel void @f(ptr addrspace(1) %p) {
  entry:
    %slot = alloca i32, addrspace(5)
    ret void
  }
...
---
name: f
tracksRegLiveness: true
stack:
  - { id: 1, name: slot, size: 4, alignment: 4 }
fixedStack:
  - { id: 0, offset: 8, size: 4, alignment: 4 }
machineFunctionInfo:
  ldsSize: 64
  occupancy: 8
  argumentInfo:
    workItemIDY: { reg: '$vgpr0', mask: 1047552 }
body: |
  bb.0.entry (align 16):
    successors: %bb.2(0x20000000), %bb.1(0x60000000)
    liveins: $vgpr0_vgpr1:0x0000000000000003
    %p:vreg_64(p1) = COPY killed $vgpr0_vgpr1
    %1:vgpr_32 = nnan nofpexcept V_FRACT_F32_e32 %p.sub1(p1), implicit $mode, implicit $exec
    %2:sreg_32 = S_MOV_B32 %stack.1.slot
    %3:sreg_32 = S_MOV_B32 %fixed-stack.0
    %4:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @"a b" - 4
    GLOBAL_ATOMIC_CMPSWAP %p(p1), %p(p1), 0, 0, implicit $exec :: (volatile load store syncscope("agent") \
acq_rel monotonic (s32) on %ir.p + 4, basealign 16, addrspace 1)
    INLINEASM &"; a, b", 1 /* sideeffect attdialect */, 12 /* clobber */, implicit-def early-clobber $vgpr3
    BUNDLE implicit-def $sgpr0 {
      $sgpr0 = S_MOV_B32 1
      $sgpr0 = S_MOV_B32 internal $sgpr0
    }
    S_CBRANCH_SCC1 %bb.2, implicit undef $scc
  bb.1:
    successors:
  bb.2:
    S_ENDPGM 0
...
"""


def parse(text, processor="gfx1030"):
    return parse_mir(text, "f.mir", TARGETS[processor])


def code_lines(text):
    """The lines of every body."""
    bodies = "".join(re.findall(r"^body: +\|\n(.*?)^\.\.\.", text, re.MULTILINE | re.DOTALL))
    return [line.strip() for line in bodies.splitlines() if line.strip()]


def llc(processor, *flags, stdin):
    triple = TARGETS[processor].triple
    return judges.run(judges.llvm("llc"), f"-mtriple={triple}", f"-mcpu={processor}", *flags, "-o", "-", stdin=stdin)


def test_every_kind_of_operand_prints_as_it_was_written():
    printed = print_mir(parse(EVERYTHING))
    assert code_lines(printed) == code_lines(EVERYTHING)
    assert print_mir(parse(printed)) == printed


def test_llvm_reads_every_kind_of_operand():
    reprinted = llc("gfx1030", "-x", "mir", "-run-pass=none", stdin=print_mir(parse(EVERYTHING)))
    assert "occupancy:       8" in reprinted
    assert "acq_rel monotonic (s32) on %ir.p + 4, basealign 16, addrspace 1)" in reprinted


def test_what_is_read_is_in_the_model():
    (function,) = parse(EVERYTHING).functions
    (access,) = [access for instruction in function.instructions() for access in instruction.accesses]
    assert access.flags == Access.VOLATILE | Access.LOAD | Access.STORE
    assert (access.size, access.align, access.address_space, access.scope) == (4, 4, 1, "agent")
    assert (access.ordering, access.failure_ordering) == (Ordering.ACQ_REL, Ordering.MONOTONIC)
    assert access.pointer is function.source.arguments[0]
    assert [slot.kind for slot in function.frame.objects] == ["dead", "default"]
    assert (info_of(function).lds_size, info_of(function).input_masks) == (64, {"workItemIDY": 1047552})


@pytest.mark.parametrize(
    ("processor", "case", "stage"),
    [
        ("gfx1030", "temporal_divergence", "finalize-isel"),
        ("gfx1030", "struct_args", "phi-node-elimination"),
        ("gfx1030", "float_atomics", "branch-relaxation"),
        ("sm_90", "temporal_divergence", "finalize-isel"),
    ],
)
def test_llvms_code_is_accepted_and_printed_back(processor, case, stage):
    original = llc(processor, f"-stop-after={stage}", stdin=(CORPUS / case / f"{processor}.ll").read_text())
    module = parse(original, processor)
    for function in module.functions:
        verify_function(function)
    printed = print_mir(module)
    assert code_lines(re.sub(PROBABILITY, "", printed)) == code_lines(re.sub(PROBABILITY, "", original))
    assert print_mir(parse(printed, processor)) == printed


def test_a_loose_file_gets_its_successors_and_numbers():
    module = read("""
        bb.4: ; a comment
          S_CBRANCH_VCCZ /* taken */ %bb.9, implicit undef $vcc
        bb.2:
          %7 = S_MOV_B32 0
        bb.9:
          S_ENDPGM 0, implicit undef %7:sreg_32
    """)
    assert code_lines(print_mir(module))[:3] == [
        "bb.0:",
        "successors: %bb.2(0x40000000), %bb.1(0x40000000)",
        "S_CBRANCH_VCCZ %bb.2, implicit undef $vcc_lo",
    ]
    assert listing(module.functions[0].blocks[1]) == ["%0 = S_MOV_B32 0"]
    assert "successors" not in print_mir(module, simplify=True)


def test_a_printed_file_keeps_its_labels_and_numbers():
    module = read("bb.0:\n%0:sreg_32 = IMPLICIT_DEF\nbb.1:\n%named:sreg_32 = COPY %0\nbb.2:\n%1:sreg_32 = COPY %0")
    (function,) = module.functions
    function.blocks[1].label, function.blocks[2].label = 7, 1
    printed = print_mir(module)
    assert print_mir(parse(printed)) == printed
    assert parse(printed).functions[0].add_block().label == 8


@pytest.mark.parametrize(
    ("body", "header", "form"),
    [
        ("%0:sreg_32 = IMPLICIT_DEF", "", Form.SSA),
        ("%0:sreg_32 = IMPLICIT_DEF", "isSSA: false", 0),
        ("%0:sreg_32 = IMPLICIT_DEF\n%0 = IMPLICIT_DEF", "", 0),
        ("S_ENDPGM 0", "isSSA: false", Form.ALLOCATED),
    ],
)
def test_the_form_comes_from_the_code(body, header, form):
    assert read(body, header).functions[0].form & (Form.SSA | Form.ALLOCATED) == form


def test_a_file_as_an_editor_saved_it():
    untidy = "\ufeff" + EVERYTHING.replace(" = S_", "\t=\tS_").replace("name: f", "name:\tf").replace("\n", "  \r\n")
    assert print_mir(parse(untidy)) == print_mir(parse(EVERYTHING))


@pytest.mark.parametrize("name", ["null", "it's: a #name", "größe", "1"])
def test_any_name_survives(name):
    module = parse("name: '{}'\n".format(name.replace("'", "''")))
    assert parse(print_mir(module)).functions[0].name == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (document("S_NOPE 0"), "7:3: error: machine instruction 'S_NOPE' is unknown"),
        (document("S_NOP 0, implicit $r0"), "7:21: error: unknown register '$r0'"),
        (document("%0:gpr = IMPLICIT_DEF"), "7:6: error: unknown register class 'gpr'"),
        (document("%0:_(s32) = IMPLICIT_DEF"), "7:6: error: generic virtual registers"),
        (document("%0 = IMPLICIT_DEF"), "7:3: error: virtual register '%0' has no class"),
        (document("%0:sreg_32 = COPY %0:vgpr_32"), "7:24: error: conflicting register classes"),
        (document("%0:sreg_32 = COPY %0.sub"), "7:24: error: unknown sub-register index 'sub'"),
        (document("S_BRANCH %bb.3"), "7:12: error: use of undefined block '%bb.3'"),
        (document("bb.0:\nbb.0:"), "7:3: error: redefinition of block 'bb.0'"),
        (document("S_NOP @g"), "7:9: error: use of undefined global value '@g'"),
        (document("S_NOP 0 :: (load (s32) from %ir.p)"), "7:31: error: use of undefined IR value"),
        (document("S_NOP 0 :: (load (s32), align 3)"), "7:27: error: an alignment must be a power of two"),
        (document("S_NOP 0 :: (s32)"), "7:14: error: expected a memory operand"),
        (document(f"S_NOP {1 << 64}"), "7:9: error: an immediate must fit in 64 bits"),
        (document("BUNDLE {\nS_NOP 0"), "7:3: error: this bundle has no closing '}'"),
        (document("S_NOP %stack.99999999"), "7:9: error: an id must be below"),
        (document("", "stack: [{id: x}]"), "4:10: error: 'id' takes an integer, not 'x'"),
        (document("", "a: &a [1]\nb: *a"), "5:4: error: YAML aliases"),
        (document("", "a: &a [1]\na: 2"), "5:1: error: the key 'a' is given twice"),
        (document("", "a: " + "[" * 100), "4:19: error: this YAML nests more than 16 deep"),
        (document("", "[a]: 1"), "4:1: error: a key must be a word"),
        (document("", "registers: [{id: 999999, class: sreg_32}]"), "4:1: error: the id 999999 is too large"),
        ((document("S_NOP %stack.60000") * 2).replace("f", "g", 1), "15:9: error: the id 60000 is too large"),
        (document("", "stack: [{id: 0, size: -1}]"), "4:17: error: 'size' cannot be negative"),
        (document("", "stack: [{id: 0, alignment: 3}]"), "4:1: error: an alignment must be a power of two"),
        (document("", f"frameInfo: {{stackSize: {1 << 64:#x}}}"), "4:13: error: 'stackSize' must fit in 64 bits"),
        (document("bb.0 (align x):"), "6:9: error: expected an alignment"),
        (document(f"bb.0 (align {1 << 25}):"), "6:9: error: an alignment must be a power of two, up to 2^24"),
        (document(f"successors: %bb.0({1 << 32})"), "7:15: error: the weight of a successor"),
        (document(f"S_NOP 0 :: (load (s{1 << 64}))"), "7:14: error: the size of a memory operand"),
        ("---\nbody: |\n  bb.0:\n" + document(""), "1:4: error: a machine function needs a 'name'"),
        (document("", "a b: 1"), "4:1: error: 'a b' is not a valid key"),
        (document("", "stack: ]"), "4:8: error: malformed YAML"),
        (document("%0:sreg_32 = IMPLICIT_DEF", "noVRegs: true"), "4:1: error: 'noVRegs' is true, but"),
        (document("") * 2, "9:4: error: redefinition of machine function 'f'"),
        ("--- |\n  define void @g() { ret void }\n" + document(""), "4:1: error: function 'f' is not in the"),
        ("--- |\n  define void @f() { rat void }\n", "2:22: error:"),
        ("words", "1:1: error: expected a machine function"),
        ("define void @f()", "1:1: error: this is LLVM IR, not MIR"),
        ("#include <a.h>\nint main() {}", "1:1: error: this is C or C++ source, not MIR"),
    ],
)
def test_bad_input_gets_a_located_error(text, expected):
    with pytest.raises(Error) as caught:
        parse(text)
    assert str(caught.value).startswith(f"f.mir:{expected}")


@pytest.mark.parametrize(
    ("body", "header", "piece", "message"),
    [
        ("", "a: MANY", "[", "nest"),
        ("", "a: MANY", "{", "nest"),
        ("S_NOP MANY", "", "(", "expected a machine operand"),
        ("S_NOP 0 :: MANY", "", "(", "expected a memory operand"),
        ("S_NOP 0, MANY", "", "/* ", "expected a machine operand"),
        ("S_NOP 0, implicit $vgprMANY", "", "9", "unknown register"),
        ("bb.0.aMANYb", "", " ", "expected a block label"),
    ],
)
def test_a_long_repetition_is_refused(body, header, piece, message):
    with pytest.raises(Error, match=message):
        parse(document(body, header).replace("MANY", piece * 100_000))


def test_a_quoted_value_is_found_however_it_is_escaped():
    text = EVERYTHING.replace("(1) %p)", '(1) %"gr\\C3\\B6\\C3\\9Fe")').replace("%ir.p", '%ir."größe"')
    assert 'on %ir."gr\\C3\\B6\\C3\\9Fe" + 4' in print_mir(parse(text))
