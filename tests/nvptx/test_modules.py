"""What surrounds the code: variables, names, linkage, launch bounds and versions."""

import re

import harness
import judges
import numpy as np
import pytest

import lanemask
from lanemask.nvptx.isa.processors import FIRST_VERSIONS

VARIABLES = """
%S = type {i8, <8 x i1>, [2 x half], [3 x i8], double}
@chain = addrspace(1) global ptr getelementptr (i8, ptr @odd, i64 1)
@odd = global <{i8, ptr}> <{i8 1, ptr addrspacecast (
  ptr addrspace(4) getelementptr (%S, ptr addrspace(4) @s, i32 0, i32 2) to ptr)}>
@s = internal addrspace(4) constant %S {
  i8 -1, <8 x i1> splat (i1 1), [2 x half] [half 1.5, half 2.0], [3 x i8] c"abc", double 0.0}
@weak = weak addrspace(1) global i32 0
@common = common addrspace(1) global i32 0
@tile = internal addrspace(3) global [5 x i8] undef
@words = addrspace(3) global [2 x i64] zeroinitializer
@dynamic = external addrspace(3) global [0 x i32], align 16
@llvm.used = appending global [1 x ptr] [ptr @k], section "llvm.metadata"
define internal void @touch() noinline {
  %slot = alloca [3 x i64]
  store volatile i64 1, ptr %slot
  store i64 0, ptr addrspace(3) @words
  ret void
}
define KERNEL void @k(i8 %unused, ptr %out) {
  call void @touch()
  store volatile i8 0, ptr addrspace(3) @tile
  store volatile i32 0, ptr addrspace(3) @dynamic
  %p = load volatile ptr, ptr addrspace(1) @chain
  %q = load volatile ptr, ptr %p, align 1
  %v = load i32, ptr %q, align 2
  store i32 %v, ptr %out
  ret void
}"""
NAMES = ['"a.b"', '"a_$_b"', '"a-b"', '"9"', "_", "param0", "WARP_SZ", "k_param_0", '"x;\\0Aexit;"', '"\\C3\\A9"']


def ptx(text, target="sm_90", features=""):
    return lanemask.compile(harness.for_target(text, target), target, features).text


def assemble(text, folder, target="sm_90"):
    (folder / "k.ptx").write_text(text)
    judges.run(judges.ptxas(), "-c", f"-arch={target}", folder / "k.ptx", "-o", folder / "k.o")
    return (folder / "k.o").read_bytes()


def test_initialisers_and_resources():
    program = harness.compile_checked(harness.for_target(VARIABLES, "sm_90"), "sm_90")
    out = np.zeros(2, np.float16)
    lanemask.launch(program, "k", 1, 1, [0, out], shared_bytes=4)
    kernel = program.kernels["k"]
    assert out.tolist() == [1.5, 2.0]
    assert [(argument.name, argument.offset, argument.size) for argument in kernel.arguments] == [
        ("unused", 0, 1),
        ("out", 8, 8),
    ]
    assert (kernel.scratch, kernel.lds) == (24, 21)


def test_ptxas_takes_the_variables(tmp_path):
    text = ptx(VARIABLES + "\n@other = alias void (), ptr @touch", "sm_75")
    assert ".version 7.1" in text
    assert re.findall(r"\.(\w+) \.\w+ \.align \d+ \.\w+ (?:weak|common|dynamic)", text) == ["weak", "common", "extern"]
    assert b"other" in assemble(text, tmp_path, "sm_75")


def with_names():
    variables = "".join(f"@{name} = addrspace(1) global i32 {1 << index}\n" for index, name in enumerate(NAMES))
    sums = "".join(
        f'%v{n} = load volatile i32, ptr addrspace(1) @{name}\n%s{n + 1} = call i32 @"a+b"(i32 %s{n}, i32 %v{n})\n'
        for n, name in enumerate(NAMES)
    )
    return f"""{variables}
    define i32 @"a+b"(i32 %a, i32 %b) noinline {{ %r = add i32 %a, %b  ret i32 %r }}
    define KERNEL void @k(ptr %out, i32 %s0) {{ {sums} store i32 %s{len(NAMES)}, ptr %out  ret void }}"""


def test_every_name_stays_its_own(tmp_path):
    out = np.zeros(1, np.int32)
    program = harness.run_kernel(with_names(), [out, 0], "sm_90", block=1)
    assert out == [(1 << len(NAMES)) - 1]
    assert "exit;" not in program.text
    assert assemble(program.text, tmp_path)


def test_a_kernel_is_launched_by_its_name_in_the_ir():
    program = lanemask.compile('define ptx_kernel void @"my.k"(ptr %p) { store i8 3, ptr %p  ret void }', "sm_90")
    out = np.zeros(1, np.int8)
    lanemask.launch(program, "my.k", 1, 1, [out])
    assert (out[0], program.kernels["my.k"].name) == (3, "my_$_k")


def test_annotations_give_kernels_and_their_bounds(tmp_path):
    text = ptx("""
    define void @k() "nvvm.cluster_dim"="2,1,1" { ret void }
    @image = internal addrspace(1) global i64 0
    @unified = addrspace(1) global i32 0
    !nvvm.annotations = !{!0, !1, !2, !3}
    !2 = !{ptr addrspace(1) @image, !"texture", i32 1}
    !3 = !{ptr addrspace(1) @unified, !"managed", i32 1}
    !0 = !{ptr @k, !"kernel", i32 1, !"maxntidy", i32 4}
    !1 = !{ptr @k, !"maxntidx", i32 32, !"minctasm", i32 2}""")
    assert ".global .texref image;\n.visible .global .attribute(.managed) " in text
    assert ".entry k()\n.maxntid 32, 4\n.minnctapersm 2\n.explicitcluster\n.reqnctapercluster 2, 1, 1\n" in text
    assert assemble(text, tmp_path)


@pytest.mark.parametrize("target", FIRST_VERSIONS)
def test_the_version_is_that_of_llc(target):
    theirs = judges.run(judges.llvm("llc"), "-mtriple=nvptx64", f"-mcpu={target}", stdin="")
    assert ptx("", target).split() == theirs.partition(".version")[2].join([".version", ""]).split()[:6]
    assert ptx("", target, "+ptx87").startswith(".version 8.7")


@pytest.mark.parametrize(("question", "answer"), [("__CUDA_ARCH", 860), ("__CUDA_FTZ", 1), ("__UNHEARD_OF", 0)])
def test_reflection(question, answer):
    text = f"""
    @q = private addrspace(1) constant [{len(question) + 1} x i8] c"{question}\\00"
    declare i32 @__nvvm_reflect(ptr)
    define KERNEL void @k(ptr %out) {{
      %a = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(1) @q to ptr))
      store i32 %a, ptr %out
      ret void
    }}
    !llvm.module.flags = !{{!0}}
    !0 = !{{i32 4, !"nvvm-reflect-ftz", i32 1}}"""
    out = np.full(1, -1, np.int32)
    harness.run_kernel(text, [out], "sm_86", block=1)
    assert out == [answer]


def test_a_loop_is_kept_rolled_on_request():
    text = ptx("""
    define void @f(ptr %p, i32 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      store volatile i32 %i, ptr %p
      %next = add i32 %i, 1
      %more = icmp ult i32 %i, %n
      br i1 %more, label %loop, label %end, !llvm.loop !0
    end:
      ret void
    }
    !0 = distinct !{!0, !1}
    !1 = !{!"llvm.loop.unroll.disable"}""")
    assert re.search(r'(\$\w+):\s*\.pragma "nounroll";.*bra \1;', text.replace("$L__", "$"), re.DOTALL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@a = global ptr @b\n@b = global ptr @a", "leads back to it"),
        ("@a = addrspace(3) global i32 1", "cannot have an initial value"),
        ("@a = addrspace(5) global i32 0", "address space 5 is not supported"),
        ('define ptx_kernel void @k() "nvvm.maxntid"="1;exit" { ret void }', "must be up to three numbers"),
        ('target datalayout = "e-p:32:32"', "32-bit pointers"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(lanemask.Error, match=f"^<input>.*{message}"):
        ptx(text)


def test_a_function_that_no_kernel_calls_is_held_to_the_limit_of_local_memory():
    with pytest.raises(lanemask.Error, match="@f needs 800000 bytes of local memory"):
        ptx("define void @f() {\n%a = alloca [100000 x i64]\nstore volatile i64 0, ptr %a\nret void }")
