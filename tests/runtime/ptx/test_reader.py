"""PTX as people save it, and PTX that is wrong."""

import numpy as np
import pytest
from ptx_kernels import HEADER, module, run, words

from lanemask import Error
from lanemask.runtime.programs import load_ptx

# Each body has a ^ where the error must point.
ERRORS = [
    ("add.u32 %r0, %r1 ^%r2;", "expected ',' or ';', found '%r2'"),
    ("add.u32 %r0, %r1, ^;", "expected an operand"),
    ("^add.u32 %r0, %r1;", "add.u32 takes 3 operands, not 2"),
    ("add.u32 %r0, ^%r16, 1;", "%r16 is not declared"),
    ("add.u32 ^%d0, %r1, 1;", "%d0 is a .b64 register, but the operand is .u32"),
    ("add.u32 ^4, %r1, 1;", "expected a register"),
    ("add.f32 %r0, %r1, ^1;", "not a value of type .f32"),
    ("mov.u32 %r0, ^0x;", "malformed number '0x'"),
    ("mov.u32 %r0, 1 ^/ 0;", "'/' does not apply"),
    ("mov.u32 %r0, ^%pm0;", "special register that is not modelled"),
    ("ld.u32 %r0, ^%a0[1];", "only an array can have an index"),
    (".local .b8 x[4]; ld.local.u8 %r0, x[^x];", "an index is a whole number or a register"),
    (".local .b8 x[4]; ld.local.u8 %r0, x[^1.5];", "not a value of type .u64"),
    (".local .b8 x[4]; ld.shared.u8 %r0, ^x[1];", "x is in .local, not in .shared"),
    ("bra ^nowhere;", "nowhere is not declared"),
    ("here: ^here:", "here is defined twice"),
    ("ld.u32 %r0, ^%a0;", "expected an address in brackets"),
    ("ld.v4.u32 ^{%r0, %r1}, [%a0];", "expected a vector of 4"),
    ("ld.shared.u32 %r0, [^p0];", "p0 is in .param, not in .shared"),
    ("ld.param.u32 %r0, [^p0+8];", "offset 8 is outside p0"),
    (".param .b8 ^x[]; call %a0, (x);", "the parameter x has no size"),
    ("@^%r0 ret;", "%r0 is a .b32 register, but the operand is .pred"),
    (".local .align ^3 .b8 x[4];", "an alignment is a power of two"),
    (".shared .b8 x ^= 1;", "a .shared variable cannot be initialised"),
    (".global .b8 x[1] = ^{1, 2};", "does not have the shape of x"),
    (".global .b8 ^x[99999999999];", "x is over the limit"),
    (".reg ^.b24 x;", ".b24 is not supported"),
    ("mov.u32 %r0, " + "(" * 64 + "^" + "(" * 5000, "nested more than 64 deep"),
    ("{" * 64 + "^" + "{" * 100_000, "blocks are nested more than 64 deep"),
    (".local .b8 ^x" + "[9]" * 100_000, "x has more than 64 dimensions"),
    (".pragma ^" + "/* " * 100_000, "this /* is never closed"),
    (".pragma ^" + '"\\' * 100_000 + "a", 'this " is never closed'),
    (f"mov.u64 %d0, ^{1 << 64};", "does not fit in 64 bits"),
    (".global .b8 x[800000000], ^y[800000000]; mov.u64 %d0, x; mov.u64 %d0, y;", "1600000000 bytes of global memory"),
    ("^é", "expected an instruction, found 'é'"),
]


@pytest.mark.parametrize(("body", "message"), ERRORS, ids=[message for _, message in ERRORS])
def test_error_is_located(body, message):
    with pytest.raises(Error) as raised:
        run(module(body.replace("^", "")), np.zeros(32, np.uint32))
    assert message in raised.value.message
    assert str(raised.value.location) == f"k.ptx:9:{body.index('^') + 1}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: error: expected '.version'"),
        ("__global__ void k() {}", "1:1: error: this is C or C.. source, not PTX"),
        (".version 8.0 .address_size 32", "1:28: error: expected 64"),
        (HEADER + ".entry k() { ret;\n", "4:18: error: expected an instruction, found the end of the file"),
    ],
)
def test_error_outside_a_body(text, message):
    with pytest.raises(Error, match=message):
        load_ptx(text, "k.ptx")


@pytest.mark.parametrize(("declaration", "space"), [(".local", "local"), (".shared", "shared"), (".const", "constant")])
def test_too_much_memory_is_refused(declaration, space):
    with pytest.raises(Error, match=f"bytes of {space} memory"):
        run(module(f"{declaration} .b8 x[900000000]; mov.u64 %d0, x;"), np.zeros(32, np.uint32))


def test_parameters_have_a_limit():
    with pytest.raises(Error, match="1073741832 bytes of parameters, and the limit is 32764"):
        run(HEADER + ".entry k(.param .u64 a, .param .align 1073741824 .b8 b[8]) { ret; }", np.zeros(1), np.zeros(1))


def test_a_huge_range_of_registers_costs_only_those_in_use():
    assert words(".reg .b32 %x<4000000000>; mov.u32 %x3999999999, 5; mov.u32 %r0, %x3999999999;", block=1) == [5]


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("ld.global.u32 %r0, t[3];", 13),
        ("ld.u8 %r0, t[1+1];", 12),
        ("mov.u32 %r1, -1; ld.global.u32 %r0, t[%r1+2];", 11),
        ("mov.u64 %d0, 2; cvta.global.u64 %d1, t[%d0]; ld.u32 %r0, [%d1];", 12),
        (".shared .u32 s[2]; st.shared.u32 s[1], 7; mov.u32 %r1, s[1]; ld.shared.u32 %r0, [%r1];", 7),
        (".local .u32 s[2]; st.u32 s[1], 7; ld.local.u32 %r0, [s+4];", 7),
        ("mov.u32 %r0, %envreg31;", 0),
        ("mov.v4.u32 {%r0, %r1, %r2, %r3}, %ntid;", 32),
    ],
)
def test_operands_that_only_people_write(body, word):
    """ptxas makes the same code of an index as of that many scalars' bytes, whatever the shape and the access."""
    assert words(body, before=".global .u32 t[2][2] = {{10, 11}, {12, 13}};")[0] == word


def test_constants_wrap_at_64_bits():
    assert words("mov.u32 %r0, (0x8000000000000000 * 2 + 12) / 4 + (0x4000000000000000 * 4 >> 40);", block=1) == [3]


DECORATED = module(
    """.loc 1 2 3, function_name $L__info, inlined_at 1 4 5
    .pragma "nounroll"; /* a comment; with
    two lines, é */ ld .global.L1::no_allocate.u32 %r0, [ %e0 + 0 ];; // another
    { .param .b32 p; st.param.b32 [p], %r0; call.uni (%r1), other, (p); }
    $L__1: add.u32 %r0, %r1, 1; st.global.u32 [%e0], %r0;""",
    before=""".file 1 "a;b.cu", 0, 0
    .section .debug_str { $L__info: .b8 1, 0 }
    .weak .func (.reg .b32 r) twice(.param .align 4 .b8 x[4]) { ld.param.u32 r, [x]; shl.b32 r, r, 1; }
    .func (.reg .b32 r) other(.param .align 4 .b8 x[4]);
    .alias other, twice;""",
)


@pytest.mark.parametrize("text", [DECORATED, "\ufeff" + DECORATED.replace("\n", "\r\n").replace(" ", "\t")])
def test_comments_debug_information_and_spacing(text):
    values = np.arange(32, dtype=np.uint32)
    run(text, values)
    assert values.tolist() == list(range(1, 64, 2))
