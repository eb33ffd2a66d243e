"""The reader and the printer, judged by LLVM's `opt` and by NumPy."""

import re
from pathlib import Path

import judges
import numpy as np
import pytest

from lanemask import Error
from lanemask.ir import types
from lanemask.ir.intrinsics import base_name, declare_intrinsic
from lanemask.ir.text.parser import parse_module
from lanemask.ir.text.printer import print_module
from lanemask.ir.verifier import verify_module

SYNTAX = Path(__file__).with_name("syntax.ll").read_text(encoding="utf-8")
CORPUS = sorted(Path(__file__).parent.parent.glob("corpus/*/*.ll"))


def canonical(text):
    return re.sub(r" *; preds.*", "", judges.run(judges.llvm("opt"), "-S", stdin=text))


def reprinted(text):
    module = parse_module(text)
    verify_module(module)
    return print_module(module)


@pytest.mark.parametrize(
    "path", [Path(__file__).with_name("syntax.ll"), *CORPUS[::17]], ids=lambda path: path.parent.name
)
def test_llvm_reads_our_print_as_the_original(path):
    text = path.read_text(encoding="utf-8")
    assert canonical(reprinted(text)) == canonical(text)


def test_a_print_prints_as_itself():
    assert reprinted(reprinted(SYNTAX)) == reprinted(SYNTAX)


def test_line_ends_a_mark_and_spacing_do_not_matter():
    odd = "\ufeff/* first */" + SYNTAX.replace("\n", " ; é\r\n").replace(" = ", "\t=\n") + "; no newline"
    assert reprinted(odd) == reprinted(SYNTAX)


def test_typed_pointers_and_old_annotations_are_upgraded_as_llvm_does():
    text = """
    target triple = "nvptx64-nvidia-cuda"
    target datalayout = "e-i64:64"
    @all = global [1 x i8*] [i8* bitcast (void (float addrspace(1)*, i8**)* @k to i8*)]
    define void @k(float addrspace(1)* nocapture %p, i8** %q) {
      %slot = alloca i8
      call void @llvm.lifetime.start.p0(i64 1, i8* %slot)
      store float 0.5, float addrspace(1)* %p
      ret void
    }
    declare void @llvm.lifetime.start.p0(i64, i8*)
    !nvvm.annotations = !{!0, !1}
    !0 = !{void (float addrspace(1)*, i8**)* @k, !"kernel", i32 1, !"maxntidy", i32 4, !"own", i32 2}
    !1 = !{void (float addrspace(1)*, i8**)* @k, !"maxntidx", i32 32, !"maxnreg", i32 20}
    """
    printed = reprinted(text)
    assert "define ptx_kernel" in printed
    assert '"nvvm.maxntid"="32,4"' in printed
    leftover = "declare void @llvm.lifetime.start.i64(i64)\n\n"  # of LLVM's own upgrade
    assert canonical(printed) == canonical(text).replace(leftover, "")


@pytest.mark.parametrize(
    ("literal", "bits"),
    [
        ("float f0x3F800000", 0x3F800000),
        ("float -inf", 0xFF800000),
        ("half +qnan", 0x7E00),
        ("float -nan(0x5)", 0xFFC00005),
        ("double +snan(0x1)", 0x7FF0000000000001),
        ("float 0.1", np.float32(0.1).view(np.uint32)),
        ("half 6.0e-8", np.float16(6e-8).view(np.uint16)),
        ("half 65520.0", 0x7C00),
        ("double 4.9e-324", 1),
        ("double 1.e+99999999", 0x7FF0000000000000),
        ("float 0x1.8p+1", np.float32(3).view(np.uint32)),
        ("bfloat -0.0", 0x8000),
        ("float 1.00000005960464477539062500000001", 0x3F800001),  # a double would hide that it is above the tie
    ],
)
def test_float_spellings(literal, bits):
    assert parse_module(f"@x = global {literal}").globals["x"].initializer.bits == bits


@pytest.mark.parametrize(
    ("attribute", "strings"),
    [
        ("denormal_fpenv(preservesign)", {"denormal-fp-math": "preserve-sign,preserve-sign"}),
        ("denormal_fpenv(float: positivezero|ieee)", {"denormal-fp-math-f32": "positive-zero,ieee"}),
        (
            "denormal_fpenv(dynamic, float: ieee)",
            {"denormal-fp-math": "dynamic,dynamic", "denormal-fp-math-f32": "ieee,ieee"},
        ),
        ('"uniform-work-group-size"', {"uniform-work-group-size": "true"}),
    ],
)
def test_attributes_of_a_newer_llvm(attribute, strings):
    attributes = parse_module(f"declare void @f() #0\nattributes #0 = {{ {attribute} }}").globals["f"].attributes
    assert (attributes.keywords, attributes.strings) == ({}, strings)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("define void @f() {\n  %x = add i32 %y, 1\n  ret void }", "2:16", "%y is not defined"),
        ("define void @f(i8 %y) {\n  %x = add i32 %y, 1\n  ret void }", "2:16", "has the type i8"),
        ("define void @f() {\n  %x = add i32 %y, 1\n  %y = add i8 1, 1\n  ret void }", "2:16", "has the type i8"),
        ("define void @f(i8 %x) {\n  %x = add i8 1, 1\n  ret void }", "2:3", "defined twice"),
        ("define void @f() {\n  br label %gone }", "2:12", "block %gone is not defined"),
        ("define void @f() {\n  fence acquire\nnext:\n  ret void }", "3:1", "no terminator"),
        ("define void @f() {\n  invoke void @f() to label %a unwind label %a }", "2:3", "invoke is not supported"),
        ('define void @f() {\n  call void @f() [ "deopt"() ] }', "2:20", "bundle"),
        ("define void @f() {\n  call void @g()\n  ret void }", "2:13", "@g is not defined"),
        ("declare void @f()\n@f = global i8 0", "2:1", "defined twice"),
        ("@x = global i9999999 0", "1:13", "1 to 8192 bits"),
        ("@x = global <99999999 x i8> zeroinitializer", "1:14", "a vector has"),
        ("@x = global <vscale x 2 x i8> zeroinitializer", "1:14", "scalable"),
        ("@x = global " + "[1 x " * 5000, "1:333", "nested more than"),
        ("%t = type { %t }", "1:1", "contains itself"),
        ("%t = type opaque\n@x = global %t undef", "2:13", "has no size"),
        ("@x = global [2 x i8] [i8 1]", "1:22", "2 members"),
        ("@x = global float 0x3FB999999999999A", "1:19", "not a constant of the type float"),
        ("@x = global half 0xH3_00", "1:18", "not a constant of the type half"),
        ("@x = global i8 u0x-1", "1:16", "not a constant of the type i8"),
        ("@x = global i8 0, align 3", "1:25", "power of two"),
        ('@x = global [1 x i8] c"é', "1:23", "no end"),
        ("!a = !{!1}", "1:8", "!1 is not defined"),
        ('target datalayout = "p:x"', "1:21", "malformed"),
        ('target datalayout = "E"', "1:21", "big-endian"),
    ],
)
def test_malformed_text_gets_a_located_error(text, place, cause):
    with pytest.raises(Error, match=f"^k.ll:{place}: error: .*{re.escape(cause)}"):
        parse_module(text, "k.ll")


def test_a_nan_is_read_alike_whatever_came_before():
    for before in ("", "@a = global float +qnan\n"):
        with pytest.raises(Error, match=r"found '\('"):
            parse_module(before + "@b = global float +qnan(0x1)")


def test_functions_that_share_a_group_share_its_alignment():
    module = parse_module("declare void @f() #0\ndeclare void @g() #0\nattributes #0 = { align=64 }")
    assert [function.align for function in module.functions()] == [64, 64]


def test_every_valid_construct_is_taken():
    text = Path(__file__).with_name("constructs.ll").read_text(encoding="utf-8")
    assert re.findall(r"@\w+", canonical(reprinted(text))) == re.findall(r"@\w+", canonical(text))


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("llvm.memcpy.inline.p0.p1.i64", "llvm.memcpy.inline"),
        ("llvm.nvvm.shfl.sync.up.i32", "llvm.nvvm.shfl.sync.up.i32"),
        ("llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16", "llvm.amdgcn.wmma.f32.16x16x16.f16"),
        ("llvm.nvvm.atomic.load.add.f32.p0f32", "llvm.nvvm.atomic.load.add"),
        ("llvm.nvvm.rotate.b64", "llvm.nvvm.rotate.b64"),
    ],
)
def test_base_names(name, base):
    assert base_name(name) == base


def test_intrinsics_are_declared_under_the_names_that_llvm_gives_them():
    module = parse_module("")
    pair = types.vector(types.BFLOAT, 2)
    signatures = {
        "llvm.ldexp": types.function(pair, [pair, types.vector(types.I16, 2)]),
        "llvm.frexp": types.function(types.struct([types.HALF, types.I32]), [types.HALF]),
        "llvm.memset": types.function(types.VOID, [types.pointer(3), types.I8, types.I32, types.I1]),
        "llvm.amdgcn.workitem.id.x": types.function(types.I32, []),
    }
    names = [declare_intrinsic(module, name, signature).name for name, signature in signatures.items()]
    assert re.findall(r"@([\w.]+)", canonical(print_module(module))) == names
