"""IR as users save it, files that are no IR, and inputs past the limits of docs/limits.md."""

import os
import tracemalloc
from pathlib import Path

import pytest

import lanemask
from lanemask.cli.main import main
from lanemask.core import files
from lanemask.core.errors import InternalError

CORPUS = Path(__file__).parents[1] / "corpus"
KERNEL = """; Größe, 大小
@"größe" = addrspace(1) global [3 x i8] c"a
b"
define ptx_kernel void @k(ptr addrspace(1) %"出") {
"начало":
  store ptr addrspace(1) @"größe", ptr addrspace(1) %"出" ; the address
  ret void
}
"""
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "no final newline": lambda text: text.rstrip(),
    "a final comment": lambda text: text + "; end",
    "escaped names": lambda text: text.replace('@"größe"', r'@"gr\C3\B6\C3\9Fe"'),
}
HUGE = "[4000000000 x i64]"
DEPTH = 100_000


def refusal(text):
    with pytest.raises(lanemask.Error) as caught:
        lanemask.compile(text, "sm_90")
    assert not isinstance(caught.value, InternalError)
    return caught.value


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_users_save_it_gives_the_same_code(save, tmp_path):
    expected = lanemask.compile(KERNEL, "sm_90").text
    assert "{97, 10, 98}" in expected
    assert lanemask.compile(save(KERNEL), "sm_90").text == expected
    assert lanemask.compile(save(KERNEL).encode(), "sm_90").text == expected
    source, output = tmp_path / "ядро 核.ll", tmp_path / "ядро 核.ptx"
    source.write_bytes(save(KERNEL).encode())
    assert main(["compile", str(source), "--target", "sm_90", "-o", str(output)]) == 0
    assert output.read_text("utf-8") == expected


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_an_error_keeps_its_place(save):
    broken = save(KERNEL.replace("ret void", "ret wrong"))
    for text in (broken, broken.encode()):
        assert str(refusal(text).location) == "<input>:7:7"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (KERNEL.encode("utf-16"), "UTF-16"),
        (KERNEL.encode("utf-16-le"), "UTF-16"),
        (KERNEL.encode("utf-16-be"), "UTF-16"),
        ("; Größe".encode("latin-1"), "not UTF-8"),
        ('@g = global [1 x i8] c"\ud800"', "not UTF-8"),
        (b"\x7fELF\2\1\1", "an object file"),
        ("BC\xc0\xde", "bitcode"),
        ((CORPUS / "saxpy" / "source.cu").read_text(), "C or C++ source, not LLVM IR: turn it into LLVM IR"),
        ("/* first */\nint main() { return 0; }", "C or C++ source"),
        ("// made by NVVM\n.version 8.0\n.target sm_90", "this is PTX"),
        ('\t.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"', "this is AMDGCN assembly"),
        ("# RUN: llc\n---\nname: f", "this is MIR"),
        ('{"kernel": "k"}', "this is JSON"),
        ('target triple = "x86_64-pc-linux-gnu"\ndefine i32 @main() { ret i32 0 }', "for x86_64-pc-linux-gnu"),
        ('target triple = "amdgcn--"\ndeclare void @f() "target-features"="+wavefrontsize64"', "for amdgcn"),
        ("define i32 @f(i32* %p) { %v = load i32* %p  ret i32 %v }", "typed pointer"),
        ("define i32* @f(i32* %p) { %q = getelementptr i32* %p, i32 1  ret i32* %q }", "typed pointer"),
    ],
    ids=lambda value: ascii(value)[1:16],
)
def test_what_is_no_ir_for_a_gpu_is_named(text, cause):
    error = refusal(text)
    assert cause in error.message
    assert error.location.line


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("@g = global ", "[1 x "),
        ("@g = global ", "<1 x "),
        ("@g = global ", "{"),
        ("@g = global ", "<{"),
        ("declare ", "i8 ("),
        ("@g = global i64 ", "add (i64 "),
        ("@g = global ptr getelementptr inrange", "("),
        ("!0 = ", "!{"),
        ("!0 = ", "!DILocation(scope: "),
        ("!0 = !DIExpression", "("),
        ("declare void @f() memory", "("),
        ("declare void @f(ptr byval(", "{"),
    ],
)
def test_deep_nesting_is_refused(start, repeated):
    assert "nested more than 64 deep" in refusal(start + repeated * DEPTH).message


def chain(first, link, count):
    return first + "\n" + "".join(link.replace("NEXT", str(n + 1)).replace("LAST", str(n)) + "\n" for n in range(count))


PADDED = "{ [60000000 x i8], i8 } { [60000000 x i8] zeroinitializer, i8 1 }"
TOO_LARGE = {
    "variable": (f"@g = addrspace(1) global {HUGE} zeroinitializer", "32000000000 bytes, and the limit is 4294967296"),
    "declared copy": (f"declare void @f(ptr byval({HUGE}))", "the limit is 16384"),
    "initialisers": (chain("", f"@gNEXT = addrspace(1) global {PADDED}", 100), "the limit is 1073741824"),
    "structs": (chain("%t0 = type { i8 }", "%tNEXT = type { %tLAST }", 1000), "nested more than 64"),
    "synonyms": (chain("%t0 = type [1 x i8]", "%tNEXT = type [1 x { %tLAST, %tLAST }]", 99), "at most 256 characters"),
    "aliases": (chain("@a0 = global i8 0", "@aNEXT = alias i8, ptr @aLAST", 1000), "more than 256 aliases"),
    "attributes": (chain("attributes #0 = {", '"keyNEXT"', 2000), "at most 1024"),
    "digits": ("@g = global float 0x1." + "0" * 9000 + "p0", "not a constant"),
}


@pytest.mark.parametrize(("text", "cause"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_what_is_too_large_is_refused_before_it_is_built(text, cause):
    tracemalloc.start()
    try:
        assert cause in refusal(text).message
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()


def test_an_input_is_read_up_to_the_limit(tmp_path):
    path = tmp_path / "k.ll"
    path.touch()
    os.truncate(path, 256 << 20)
    assert len(files.read_file(str(path))) == 256 << 20
    os.truncate(path, (256 << 20) + 1)
    with pytest.raises(lanemask.Error, match=r"k\.ll: error: this input is too large: the limit is 256 MiB"):
        files.read_file(str(path))


def test_an_endless_or_huge_input_is_refused():
    with pytest.raises(lanemask.Error, match="the limit is 256 MiB"):
        files.read_file("/dev/zero")
    assert "the limit is 256 MiB" in refusal(bytes((256 << 20) + 1)).message


def test_an_offset_from_a_symbol_wraps_as_an_address_does():
    sum = "add (i64 add (i64 ptrtoint (ptr @first to i64), i64 u0xFFFFFFFFFFFFFFFF), i64 9)"
    text = f"@first = global i8 0\n@b = addrspace(1) global i64 {sum}"
    assert ".quad first+8\n" in lanemask.compile(text, "gfx1100").text


def test_a_truncated_address_is_not_taken_for_the_whole():
    text = "@a = global i8 0\n@b = global ptr inttoptr (i32 ptrtoint (ptr @a to i32) to ptr)"
    assert "a part of the address of @a is not supported" in refusal(text).message


def test_too_many_registers_are_refused_with_both_figures():
    inputs = ", ".join(f"<32 x i32> splat (i32 {n})" for n in range(10))
    text = (
        f'define amdgpu_kernel void @k() {{ call void asm sideeffect "", "{",".join("v" * 10)}"({inputs}) ret void }}'
    )
    with pytest.raises(lanemask.Error, match=r"needs 320 VGPRs at once, and @k has \d+ free"):
        lanemask.compile(text, "gfx1100")
