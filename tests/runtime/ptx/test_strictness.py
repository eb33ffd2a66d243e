"""What a GPU would let pass and the emulator does not, and correct code that looks like it."""

import numpy as np
import pytest
from ptx_kernels import module, run, words

from lanemask import Error
from lanemask.runtime.faults import Fault

SHARED = ".shared .b32 cells[64]; mov.u32 %r8, cells; mad.lo.u32 %r8, %t, 4, %r8; setp.ge.u32 %p7, %t, 32;"
# %r9 is never written, so the upper half of %r10 is uninitialised, and its lower half is 0x1234.
HALF = "mov.b32 {%h0, _}, %r9; mov.b16 %h1, 0x1234; mov.b32 %r10, {%h1, %h0};"

FAULTS = [
    ("ld.global.u32 %r0, [%e0+4];", "4-byte load at offset 256 is outside buffer b0, which has 256 bytes", 1, 31),
    ("st.u8 [%e0+-1], 0;", "1-byte store at offset -1 is outside buffer b0", 0, 0),
    ("ld.u32 %r0, [0];", "at address 0x0 is outside every allocation", 0, 0),
    ("red.add.u32 [%e0+16], 1;", "atomic update at offset 256 is outside", 1, 28),
    (SHARED + "st.shared.u32 [%r8+8], 0;", "offset 256 is outside the 256 bytes of shared memory", 1, 30),
    (SHARED + "cvta.shared.u64 %d0, cells; ld.shared.u32 %r0, [%d0];", "outside the 256 bytes of shared", 0, 0),
    (SHARED + "cvta.shared.u64 %d0, cells; selp.b64 %d0, %d0, %e0, %p7; ld.u32 %r0, [%d0+-4];", "outside", 0, 0),
    (SHARED + "cvta.shared.u64 %d0, cells+256; selp.b64 %d0, %d0, %e0, %p7; ld.u32 %r0, [%d0];", "of shared", 1, 0),
    (".local .b32 own[2]; st.local.u32 [own+8], 0;", "offset 8 is outside the 8 bytes of local memory", 0, 0),
    ("cvta.param.u64 %d0, p0; st.u32 [%d0], 0;", "store to the kernel's parameters, which is read-only", 0, 0),
    ("ld.global.v2.u32 {%r0, %r1}, [%e0];", "is not aligned for an access of 8 bytes", 0, 1),
    (SHARED + "st.shared.u32 [%r8], 1; ld.shared.u32 %r0, [cells];", "this load from the store by wave 0", 1, 0),
    (SHARED + "ld.shared.u8 %r1, [cells+3]; st.shared.u32 [%r8], 1;", "byte 3 of shared memory", 0, 0),
    (SHARED + "selp.u32 %r1, 1, 2, %p7; st.shared.u32 [cells], %r1;", "this store from the store by another", 0, 0),
    (SHARED + "@!%p7 st.shared.u32 [cells], 0; @%p7 red.shared.add.u32 [cells], 1;", "atomic update from", 1, 0),
    (SHARED + "@%p7 bra other; bar.sync 0; bra end; other: bar.sync 0; end:", "a divergent barrier", None, 0),
    ("setp.eq.u32 %p0, %t, 3; @%p0 bar.sync 1, 64; bar.sync 1, 64;", "others of this warp wait at a different", 0, 0),
    (SHARED + "@%p7 barrier.sync 1; @!%p7 barrier.sync 2;", "waits for never reach it", 1, 0),
    (SHARED + "setp.ne.u32 %p0, %t, 5; @%p0 bar.sync 0; st.shared.u32 [%r8], 1;", "went around the one", 0, 5),
    ("bar.sync 0, 96;", "waits for never reach it", 0, 0),
    ("setp.eq.u32 %p0, %t, 3; @%p0 bar.warp.sync -1; barrier.sync 0;", "mask of members never reach", 0, 3),
    ("shfl.sync.idx.b32 %r0, %t, 0, 31, 0xFF;", "not in its own mask of members", 0, 8),
    ("setp.eq.u32 %p0, %r9, 0; @%p0 bra end; end:", "an uninitialised value decides a branch", 0, 0),
    ("add.u64 %d0, %e0, %d1; ld.u32 %r0, [%d0];", "an uninitialised value decides an address", 0, 0),
    ("setp.ne.u32 %p0, %t, 37; @%p0 mov.u32 %r0, 1;", "an uninitialised value is stored to global memory", 1, 5),
    (HALF + "shr.u32 %r0, %r10, 15;", "is stored to global memory", 0, 0),
    (HALF + "add.f32 %r1, %r10, 1.0; and.b32 %r0, %r1, 1;", "is stored to global memory", 0, 0),
    (HALF + "shl.b32 %r0, 1, %r10;", "is stored to global memory", 0, 0),
    ("and.b32 %r1, %r9, 1; add.u32 %r1, %r1, %t; and.b32 %r0, %r1, 4;", "is stored to global memory", 0, 0),
    (
        HALF + ".local .b32 own; st.local.u32 [own], %r10; ld.local.s8 %r1, [own+2]; shr.u32 %r0, %r1, 20;",
        "stored",
        0,
        0,
    ),
    (SHARED + "st.shared.u16 [%r8], 1; ld.shared.u32 %r0, [%r8];", "is stored to global memory", 0, 0),
    (SHARED + "red.shared.add.u32 [%r8], 1;", "atomic update of uninitialised shared memory", 0, 0),
    ("red.global.add.u32 [%e0], %r9;", "an uninitialised value decides an atomic update", 0, 0),
    ("setp.eq.u32 %p0, %t, 7; @%p0 ret; shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;", "is stored to global memory", 0, 6),
    ("setp.ne.u32 %p0, %t, 7; @%p0 mov.u32 %r1, 1; shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;", "is stored", 0, 6),
    ("setp.ne.u32 %p0, %t, 40; @%p0 ret; again: bra again;", "past the step limit of 500 instructions", 1, 8),
    ("setp.eq.u32 %p0, %t, 33; @%p0 trap; ret;", "the kernel trapped", 1, 1),
    ("list: .branchtargets a, a; brx.idx %t, list; a:", "outside the list of 2 targets", 0, 2),
    ("call %a0, ();", "where there is no function", 0, 0),
    ("alloca.u64 %d0, 20000;", "the stack overflows", 0, 0),
]


@pytest.mark.parametrize(("body", "cause", "wave", "lane"), FAULTS)
def test_fault(body, cause, wave, lane):
    with pytest.raises(Fault) as raised:
        words(body, block=64, max_steps=500)
    assert cause in raised.value.cause
    assert wave in (None, raised.value.wave)
    assert raised.value.lane == lane


def test_a_fault_names_the_place_and_the_instruction():
    text = module("mov.u32 %r0, 1;\n  st.global.u32   [%e0],\t%r0;")
    with pytest.raises(Fault) as raised:
        run(text, np.zeros(100, np.uint32), block=64, grid=2)
    assert str(raised.value) == (
        "k.ptx:10:3: error: in k, workgroup (1, 0, 0), work-item (36, 0, 0), wave 1, lane 4: "
        "4-byte store at offset 400 is outside buffer b0, which has 400 bytes\n"
        "    st.global.u32 [%e0], %r0;"
    )


CALL_FAULTS = [
    (".extern .func f();", "call f;", "a call of f, which the module does not define"),
    (".func f() { call f; }", "call f;", "the stack overflows"),
    (".func f(.param .b64 x) { }", ".param .b32 p; call f, (p);", "4 bytes for 8 (argument of f)"),
    (".func f() { }", "call (%r0), f;", "0 given, 1 taken (result of f)"),
    (
        ".func (.reg .b64 r) f() { .local .b32 own; st.local.u32 [own], 1; mov.u64 r, own; }",
        "call (%d0), f; ld.local.u32 %r0, [%d0];",
        "is outside the 0 bytes of local memory",
    ),
    (
        """.func (.reg .b32 r) f(.reg .b32 fills) { .local .b32 own; .reg .pred p;
           setp.ne.u32 p, fills, 0; @p st.local.u32 [own], 1; ld.local.u32 r, [own]; }""",
        "call (%r0), f, (1); call (%r0), f, (0);",
        "an uninitialised value is stored",
    ),
]


@pytest.mark.parametrize(("before", "body", "cause"), CALL_FAULTS)
def test_fault_in_a_call(before, body, cause):
    with pytest.raises(Fault) as raised:
        words(body, block=1, before=before)
    assert cause in raised.value.cause


HARMLESS = [
    ("and.b32 %r0, %r9, 0;", 0),
    ("or.b32 %r0, %r9, -1;", 0xFFFFFFFF),
    ("mul.lo.u32 %r0, %r9, 0;", 0),
    ("setp.lt.u32 %p0, %t, 99; selp.u32 %r0, 4, %r9, %p0;", 4),
    ("setp.gt.u32 %p0, %t, 99; and.pred %p0, %p0, %p1; selp.u32 %r0, 4, 5, %p0;", 5),
    ("mov.u32 %r0, %r9; mov.u32 %r0, 3;", 3),
    (HALF + "shl.b32 %r0, %r10, 16;", 0x12340000),
    (HALF + "mad.lo.u32 %r1, %r10, 2, %r10; cvt.u32.u16 %r0, %r1;", 0x369C),
    (HALF + "prmt.b32 %r0, %r10, %r9, 0x0101;", 0x34123412),
    (HALF + "bfe.u32 %r0, %r10, 4, 12;", 0x123),
    (HALF + "bfi.b32 %r0, 7, %r10, 16, 16;", 0x71234),
    (HALF + "add.f16x2 %r1, %r10, %r10; and.b32 %r0, %r1, 0xFFFF;", 0x1634),
    (HALF + "setp.eq.f16x2 %p0|%p1, %r10, %r10; selp.u32 %r0, 1, 0, %p0;", 1),
    ("cvt.rn.f16x2.f32 %r1, %r9, 1.0; and.b32 %r0, %r1, 0xFFFF;", 0x3C00),
    (HALF + ".local .b32 own; st.local.u32 [own], %r10; ld.local.u16 %r0, [own];", 0x1234),
    (HALF + SHARED + "st.shared.u32 [%r8], %r10; ld.shared.u8 %r0, [%r8+1];", 0x12),
    (HALF + "shfl.sync.bfly.b32 %r1, %r10, 1, 31, -1; and.b32 %r0, %r1, 0xFF;", 0x34),
    (SHARED + "mov.u32 %r0, 1; @%p7 bra leave; bar.sync 0; bra end; leave: st.shared.u32 [%r8], 1; end:", 1),
    (SHARED + "mov.u32 %r0, 1; @!%p7 bra stay; st.shared.u32 [%r8], 1; bra end; stay: bar.sync 0; end:", 1),
    (SHARED + "st.shared.u32 [cells], 8; bar.sync 0; ld.shared.u32 %r0, [cells];", 8),
    (SHARED + "atom.shared.exch.b32 %r1, [cells], 0; bar.sync 0; red.shared.add.u32 [cells], 1;"
     "ld.volatile.shared.u32 %r1, [cells]; bar.sync 0; ld.shared.u32 %r0, [cells];", 64),
    (SHARED + "st.shared.u32 [%r8], 2; bar.warp.sync -1; xor.b32 %r8, %r8, 4; ld.shared.u32 %r0, [%r8];", 2),
]  # fmt: skip


@pytest.mark.parametrize(("body", "value"), HARMLESS)
def test_no_false_alarm(body, value):
    assert words(body, block=64) == [value] * 64


@pytest.mark.parametrize("mnemonic", ["vadd4.u32.u32.u32", "add.novel.u32", "mul.wide.u64", "cvt.f32.s32"])
def test_what_is_not_modelled_is_named(mnemonic):
    with pytest.raises(Error, match=rf"k.ptx:9:1: error: the emulator does not model {mnemonic}\n"):
        words(f"{mnemonic} %r0, %r1, %r2;")


def test_what_the_kernel_cannot_reach_need_not_be_modelled():
    before = ".global .texref t; .func other() { tex.1d.v4.f32.s32 {a, b, c, d}, [t, {x}]; }"
    assert words("mov.u32 %r0, 1;", before=before) == [1] * 32
