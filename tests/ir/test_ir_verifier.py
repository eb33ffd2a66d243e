"""One input for each rule. LLVM rejects each of them too."""

import subprocess

import judges
import pytest

from lanemask import Error
from lanemask.ir.checks.attributes import USES
from lanemask.ir.text.parser import parse_module
from lanemask.ir.verifier import verify_module

BODIES = {
    "add float %f, %f": "takes integers",
    "fmul i32 %i, %i": "takes floats",
    "and nsw i32 %i, 1": "cannot have the flag nsw",
    "trunc i32 %i to i64": "cannot turn i32 into i64",
    "bitcast ptr %p to i64": "cannot turn",
    "bitcast i32 %i to <3 x i8>": "cannot turn",
    "addrspacecast ptr %p to ptr": "cannot turn",
    "zext <2 x i8> %v to i32": "cannot turn",
    "icmp eq float %f, %f": "cannot compare",
    "select i32 %i, i32 1, i32 2": "condition of a select",
    "select i1 true, i32 1, i8 2": "one type",
    "getelementptr i8, i32 %i, i32 1": "must be a pointer",
    "getelementptr i8, ptr %p, float %f": "must be an integer",
    "getelementptr { i8 }, ptr %p, i32 0, i32 %i": "names a field",
    "getelementptr i8, ptr %p, i32 0, i32 0": "no members",
    "insertelement <2 x i8> %v, i32 %i, i32 0": "has the type i8",
    "extractelement <2 x i8> %v, float %f": "integer index",
    "insertvalue { i8 } undef, i32 %i, 0": "has the type i8",
    "shufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 4>": "neither vector",
    "alloca i8, float %f": "count of an alloca",
    "load i8, i32 %i": "must be a pointer",
    "load atomic i32, ptr %p release, align 4": "cannot release",
    "store atomic i24 0, ptr %p monotonic, align 4": "power of two",
    "atomicrmw fadd ptr %p, i32 1 monotonic": "cannot take i32",
    "atomicrmw add ptr %p, i32 1 unordered": "cannot be unordered",
    "cmpxchg ptr %p, i32 0, i32 1 seq_cst release": "that fails",
    "cmpxchg ptr %p, float %f, float %f seq_cst seq_cst": "two integers",
    "fence monotonic": "acquire or release",
    "call void (i32) %p(float %f)": "argument 1 has the type float",
    "call void (i32) %p()": "0 arguments",
    "call i32 @llvm.ctlz.i32(i32 %i, i1 poison)": "must be a literal",
    "call i32 @llvm.sqrt.i32(i32 %i)": "cannot have the type",
    "call float @llvm.vector.reduce.smax.v2f32(<2 x float> poison)": "cannot have the type",
    "call i32 @llvm.ptrmask.i32.i32(i32 %i, i32 %i)": "cannot have the type",
    'call i32 asm "", "=r,r"()': "do not fit",
    "store i8 trunc (i8 1 to i8), ptr %p": "cannot turn",
    "ret i32 0; dead:": "returns void",
    "br i32 %i, label %a, label %a; a:": "must be i1",
    "br label %entry; a:": "entry block",
    "switch i32 %i, label %a [ i32 1, label %a i32 1, label %a ]; a:": "two cases",
    "switch i32 %i, label %a [ i8 1, label %a ]; a:": "i32 literal",
    "%x = add i32 %y, 1; %y = add i32 %i, 1": "does not dominate",
    "%x = add i32 %x, 1": "does not dominate",
    "br i1 true, label %a, label %b; a:; %x = add i32 1, 1; br label %b; b:; add i32 %x, 1": "does not dominate",
    "br label %a; a:; phi i32 [ %x, %entry ]; %x = add i32 1, 1": "does not dominate",
    "br label %a; a:; phi i32 [ 0, %entry ], [ 0, %a ]": "one value for each edge",
    "br i1 true, label %a, label %a; a:; phi i32 [ 0, %entry ], [ 1, %entry ]": "different values",
    "br label %a; a:; fence acquire; phi i32 [ 0, %entry ]": "come first",
    "br i1 true, label %a, label %a; a:; phi i8 [ undef, %entry ], [ poison, %entry ]": "different values",
    "br i1 true, label %a, label %a; a:; phi <1 x i8> [ <i8 1>, %entry ], [ <i8 2>, %entry ]": "different values",
    "%3 = add i32 1, 1; %2 = add i32 1, 1": "numbers must rise",
    "select nnan i1 true, i32 1, i32 2": "fast-math flags",
    "select i1 true, token none, token none": "cannot give a token",
    "getelementptr { i8, i8 }, ptr %p, i32 0, <2 x i32> <i32 0, i32 1>": "names a field",
    "shufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 ptrtoint (ptr @f to i32)>": "constant vector of i32",
    "load atomic i32, ptr %p acquire": "must state its alignment",
    "alloca i8, i32 1, i32 2": "expected 'align'",
    "call void %p(metadata !{})": "only an intrinsic",
    "call amdgpu_ps void %p()": "cannot be called",
    "musttail call void %p()": "convention and the type",
    "musttail call void @f(i32 %i, float %f, ptr %p, <2 x i8> %v); fence acquire": "must follow a musttail",
    "call void %p(i32 nonnull %i)": "nonnull does not fit",
    "call noundef void %p()": "noundef does not fit",
    "call void @llvm.va_start.p0(ptr %p)": "only a variadic",
    "call i8 @llvm.bswap.i8(i8 1)": "cannot have the type",
    "call i1 @llvm.scmp.i1.i32(i32 1, i32 2)": "cannot have the type",
    "call i8 @llvm.is.fpclass.f32(float %f, i32 1)": "cannot have the type",
    "call ptr @llvm.ptrmask.p0.i32(ptr %p, i32 %i)": "cannot have the type",
    "call <2 x i8> @llvm.masked.load(ptr %p, <3 x i1> poison, <2 x i8> %v)": "cannot have the type",
    "call <4 x i8> @llvm.vector.interleave2(<2 x i8> %v, <2 x i1> poison)": "cannot have the type",
    "call i1 @llvm.is.fpclass.f32(float %f, i32 1024)": "from 0 to 1023",
    "call void @llvm.prefetch.p0(ptr %p, i32 0, i32 4, i32 0)": "from 0 to 3",
    "call <1 x i8> @llvm.vector.extract(<2 x i8> %v, i64 2)": "has no part",
    'call i32 asm "", "r,=r"(i32 1)': "out of place",
    'call void asm "", "~{memory},r"(i32 1)': "out of place",
    'call i32 asm "", "=r,1"(i32 1)': "malformed",
    'call void asm "", "{r0"(i32 1)': "malformed",
    'call { i32 } asm "", "=r"()': "do not fit",
    'call void asm "", "*m"(ptr %p)': "elementtype",
    "add i32 1, 1, !range !{i32 0, i32 4}": "for a load or a call",
    "load i32, ptr %p, !range !{i8 0, i8 4}": "pairs of integers of the type i32",
    "load i32, ptr %p, !range !{i32 4, i32 4}": "not empty",
    "load i32, ptr %p, !range !{i32 0, i32 4, i32 4, i32 9}": "apart from each other",
    "load i32, ptr %p, !range !{i32 0, i32 4, i32 9, i32 2}": "apart from each other",
    "load i32, ptr %p, !noalias.addrspace !{i32 5}": "pairs of integers",
    "load i32, ptr %p, !nonnull !{}": "load of a pointer",
    "load ptr, ptr %p, !align !{i64 3}": "power of two",
    "load ptr, ptr %p, !dereferenceable !{i32 4}": "one i64",
    "fdiv float %f, %f, !fpmath !{float -1.0}": "positive float",
    "add i32 1, 1, !fpmath !{float 1.0}": "result of floats",
    "fence acquire, !tag !{i32 %i}": "a function's value",
}
MODULES = {
    "declare internal void @f()": "has no body",
    "define amdgpu_kernel i32 @f() { ret i32 0 }": "must return void",
    "define amdgpu_kernel void @f() { call amdgpu_kernel void @f() ret void }": "cannot be called",
    "define void @llvm.trap() { ret void }": "cannot have a body",
    "declare void @f(metadata)": "only an intrinsic",
    "declare void @llvm.trap() define ptr @f() { ret ptr @llvm.trap }": "can only be called",
    "declare void @llvm.assume(i1) define void @f() { call void @llvm.assume(i8 0) ret void }": "is called as",
    "@a = alias i8, ptr @b\n@b = alias i8, ptr @a": "leads back",
    "@a = global i8 0, comdat($c)": "not defined",
    "$c = comdat any\n$c = comdat any": "defined twice",
    "$c = comdat any\ndeclare void @f() comdat($c)": "cannot be in a comdat",
    "@a = weak private global i8 0": "expected 'global'",
    "@a = private hidden global i8 0": "cannot be hidden",
    "@a = dllimport global i8 0": "cannot be dllimport",
    "@a = internal dllexport global i8 0": "cannot be dllexport",
    "@a = common global [1 x i8] [i8 1]": "starts as zero",
    "@a = appending global i8 0": "must be an array",
    "@a = external global token": "no variable",
    "@a = external global i8, !absolute_symbol !{i64 4}": "pairs of integers",
    '@"a\\00" = global i8 0': "null character",
    "@a = global ptr @llvm.trap\ndeclare void @llvm.trap()": "can only be called",
    "@llvm.used = global [0 x ptr] []": "must be appending",
    "@llvm.used = appending global [1 x ptr] [ptr null]": "addresses of symbols",
    "@llvm.global_ctors = appending global [1 x i32] [i32 0]": "must be an array of",
    "@a = external global i8\n@b = alias i8, ptr @a": "point to a definition",
    "@a = global i8 0\n@b = weak alias i8, ptr @a\n@c = alias i8, ptr @b": "an alias that is weak",
    "@a = global i8 0\n@b = common alias i8, ptr @a": "only a variable",
    "define extern_weak void @f() { ret void }": "cannot be extern_weak",
    "declare amdgpu_kernal void @f()": "expected a type",
    "declare ptx_kernel void @f(...)": "cannot be variadic",
    "declare amdgpu_kernel void @f(ptr byval(i8))": "byval or sret",
    'target datalayout = "A5"\ndeclare amdgpu_kernel void @f(ptr addrspace(5) byref(i8))': "point to the stack",
    "declare void @f(i8 immarg)": "of an intrinsic",
    "declare void @f() builtin": "for a call",
    "declare void @f(i8 signext zeroext)": "exclude each other",
    "declare void @f(ptr byval(i8) sret(i8))": "exclude each other",
    "declare void @f() noinline #0\nattributes #0 = { alwaysinline }": "exclude each other",
    "declare void @f() optnone": "needs noinline",
    "declare void @f(ptr sret(i8), ptr sret(i8))": "only one parameter",
    "declare i8 @f(ptr sret(i8))": "returns void",
    "declare i8 @f(i16 returned)": "type of the result",
    "%t = type opaque\ndeclare void @f(ptr byval(%t))": "has no size",
    "declare void @f(i8 range(i32 0, 4))": "range does not fit",
    "declare void @f(i8 range(i8 0, 256))": "malformed",
    "declare void @f(i8 range(i8 3, 3))": "malformed",
    "declare void @f(ptr captures(all))": "malformed",
    "declare void @f(ptr initializes((4, 8), (0, 2)))": "malformed",
    "declare void @f(ptr dereferenceable(0))": "cannot be 0",
    "declare void @f(float nofpclass(big))": "malformed",
    "declare void @f() memory(argmem: read, none)": "malformed",
    "declare void @f() uwtable(late)": "malformed",
    'declare void @f() "denormal-fp-math"="flush"': "cannot be",
    'declare void @f() "no-nans-fp-math"="yes"': "cannot be",
    'declare void @f()\ntarget datalayout = "e"': "before everything else",
    'target datalayout = "e-i32:24"': "malformed entry 'i32:24'",
    'target datalayout = "p:32:32:32:64"': "malformed entry",
    'target datalayout = "e--i64:64"': "malformed entry",
    'target datalayout = "amdgcn-amd-amdhsa"': "malformed entry 'amdgcn'",
    '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"a"}': "a behaviour, a name and a value",
    '!llvm.module.flags = !{!0}\n!0 = !{i32 9, !"a", i32 0}': "from 1 to 8",
    '!llvm.module.flags = !{!0}\n!0 = !{i32 7, !"a", !"b"}': "must be an integer",
    '!llvm.module.flags = !{!0, !0}\n!0 = !{i32 1, !"a", i32 0}': "given twice",
    "!0 = !DILocation(line: 1, line: 2)": "given twice",
}


def function_of(body):
    lines = body.replace("; ", "\n")
    return f"define void @f(i32 %i, float %f, ptr %p, <2 x i8> %v) {{\nentry:\n{lines}\nret void\n}}"


CASES = {function_of(body): cause for body, cause in BODIES.items()} | MODULES


@pytest.mark.parametrize(("text", "cause"), CASES.items(), ids=[*BODIES, *MODULES])
def test_a_broken_rule_is_named_and_located(text, cause):
    with pytest.raises(Error, match=rf"^k.ll:\d+:\d+: error: .*{cause}"):
        verify_module(parse_module(text, "k.ll"))


def test_an_exponent_has_the_shape_of_its_base():
    """LLVM's verifier overlooks this rule of its manual."""
    with pytest.raises(Error, match="cannot have the type"):
        verify_module(parse_module(function_of("call <5 x float> @llvm.ldexp(<5 x float> poison, <2 x i8> %v)")))


def test_llvm_rejects_them_too():
    command = [judges.llvm("llvm-as"), "-disable-output"]
    accepted = [
        text for text in CASES if not subprocess.run(command, input=text.encode(), capture_output=True).returncode
    ]
    assert accepted == []


ARGUMENTS = {
    **dict.fromkeys(["alignstack", "dereferenceable", "dereferenceable_or_null"], "(4)"),
    **dict.fromkeys(["byval", "byref", "sret", "inalloca", "preallocated", "elementtype"], "(i8)"),
    "align": " 4",
    "allockind": '("alloc")',
    "allocsize": "(0)",
    "captures": "(none)",
    "memory": "(none)",
    "initializes": "((0, 4))",
    "nofpclass": "(nan)",
    "range": "(i32 0, 4)",
    "vscale_range": "(1, 2)",
}
NEWER_THAN_LLVM_22 = ("denormal_fpenv", "flatten", "nooutline")


def accepts(read, refusal, text):
    try:
        read(text)
    except refusal:
        return False
    return True


def test_each_attribute_stands_where_llvm_lets_it():
    llvm = pytest.importorskip("llvmlite.binding")
    if llvm.llvm_version_info[0] != 22:
        pytest.skip("needs an llvmlite with LLVM 22")
    texts = []
    for keyword in USES.keys() - NEWER_THAN_LLVM_22:
        spelled = keyword + ARGUMENTS.get(keyword, "")
        texts.append(f"declare void @f(i32) unnamed_addr {spelled}")
        for type in ("i32", "ptr", "<2 x i32>", "<2 x ptr>", "[2 x float]"):
            texts += [f"declare void @f({type} {spelled})", f"declare {spelled} {type} @f()"]
    ours = {text for text in texts if accepts(lambda text: verify_module(parse_module(text)), Error, text)}
    assert ours == {
        text for text in texts if accepts(lambda text: llvm.parse_assembly(text).verify(), RuntimeError, text)
    }
