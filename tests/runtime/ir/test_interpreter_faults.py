"""What the interpreter refuses, and the undefined bits that it lets pass."""

import pytest
from interpreted import run_lanes

from lanemask import Error
from lanemask.runtime.faults import Fault

SHARED = "@tile = addrspace(3) global [64 x i32] poison; declare i32 @elsewhere(); @fixed = constant i32 1"
BARRIER = "call void @llvm.amdgcn.s.barrier()"
STORED = "poison or an uninitialised value is stored to global memory"
HALVES = "%low = icmp ult i32 %id, 16; br i1 %low, label %a, label %b; "


@pytest.mark.parametrize(
    ("body", "line", "lane", "cause"),
    [
        ("%r = shl i32 1, %id", 6, 32, STORED),
        ("%r = udiv exact i32 %id, 2", 6, 1, STORED),
        ("%r = lshr exact i32 %id, 2", 6, 1, STORED),
        ("%r = or disjoint i32 %id, 4", 6, 4, STORED),
        ("%x = trunc nuw i32 %id to i3; %r = zext i3 %x to i32", 7, 8, STORED),
        ("%x = trunc nsw i32 %id to i3; %r = zext i3 %x to i32", 7, 4, STORED),
        ("%x = trunc i32 %id to i3; %r = zext nneg i3 %x to i32", 7, 4, STORED),
        ("%r = call i32 @llvm.cttz(i32 %id, i1 true)", 6, 0, STORED),
        ("%r = extractelement <3 x i32> zeroinitializer, i32 %id", 6, 3, STORED),
        ("%x = uitofp i32 %id to float; %y = fptosi float %x to i4; %r = sext i4 %y to i32", 8, 8, STORED),
        ("%x = uitofp i32 %id to float; %y = fdiv nnan float %x, %x; %r = bitcast float %y to i32", 8, 0, STORED),
        (
            "%s = alloca i32, addrspace(5); store i16 1, ptr addrspace(5) %s; %r = load i32, ptr addrspace(5) %s",
            8,
            0,
            STORED,
        ),
        (
            "%s = alloca i32; store i32 1, ptr %s; call void @llvm.lifetime.start(ptr %s); %r = load i32, ptr %s",
            9,
            0,
            STORED,
        ),
        ("%r = call i32 @llvm.amdgcn.readlane(i32 %id, i32 9)", 6, 32, STORED),
        ("br i1 poison, label %a, label %a; a: %r = add i32 0, 0", 5, 0, "decides a branch"),
        ("switch i8 undef, label %a []; a: %r = add i32 0, 0", 5, 0, "decides a branch"),
        ("%p = getelementptr i8, ptr %out, i32 undef; %r = load i32, ptr %p", 6, 0, "decides an address"),
        ("%r = udiv i32 1, undef", 5, 0, "uninitialised value is a divisor"),
        ("%d = sub i32 %id, 5; %r = urem i32 1, %d", 6, 5, "division by zero"),
        ("%d = sub i32 -1, %id; %r = srem i32 -2147483648, %d", 6, 0, "signed division overflows"),
        ("%p = getelementptr i32, ptr %mine, i32 1; %r = load i32, ptr %p", 6, 39, "outside buffer b0"),
        ("%p = getelementptr i8, ptr %out, i32 %id; %r = load i32, ptr %p, align 2", 6, 1, "not aligned"),
        ("%s = alloca i8; %r = load i32, ptr %s, align 1", 6, 0, "outside the 1 bytes of local memory"),
        ("%r = atomicrmw add ptr @fixed, i32 1 monotonic", 5, 0, "read-only"),
        ("%r = atomicrmw add ptr %mine, i32 undef monotonic", 5, 0, "decides an atomic update"),
        ("store i32 1, ptr addrspace(3) @tile; %r = load i32, ptr addrspace(3) @tile", 6, 0, "race at byte 0"),
        (
            f"{HALVES}a: {BARRIER}; br label %c; b: {BARRIER}; br label %c; c: %r = add i32 0, 0",
            7,
            0,
            "divergent barrier",
        ),
        (f"{HALVES}a: br label %c; b: unreachable; c: %r = add i32 0, 0", 8, 16, "`unreachable` is reached"),
        ("%c = icmp ne i32 %id, 7; call void @llvm.assume(i1 %c); %r = add i32 0, 0", 6, 7, "does not hold"),
        ("call void @llvm.trap(); %r = add i32 0, 0", 5, 0, "trapped"),
        ("%r = call i32 @elsewhere()", 5, 0, "@elsewhere, which the module does not define"),
        ("%r = call i32 %out()", 5, 0, "where there is no function"),
        ("br label %a; a: br i1 true, label %a, label %b; b: %r = add i32 0, 0", 6, 0, "step limit"),
    ],
)
def test_fault_names_its_line_and_lane(body, line, lane, cause):
    with pytest.raises(Fault) as caught:
        run_lanes(body, block=40, prelude=SHARED, max_steps=200)
    fault = caught.value
    assert cause in fault.cause
    assert (fault.location.line, 32 * fault.wave + fault.lane) == (line, lane)


def test_fault_shows_the_instruction():
    with pytest.raises(Fault) as caught:
        run_lanes("%r = sdiv i32 7, %id")
    place = "k.ll:5:3: error: in k, workgroup (0, 0, 0), work-item (0, 0, 0), wave 0, lane 0"
    assert str(caught.value) == f"{place}: a division by zero\n    %r = sdiv i32 7, %id"


def test_endless_recursion_overflows_the_stack():
    with pytest.raises(Fault, match="stack overflows"):
        run_lanes("%r = call i32 @f()", prelude="define i32 @f() { %r = call i32 @f(); ret i32 %r }")


@pytest.mark.parametrize(
    "body",
    [
        "%r = select i1 true, i32 7, i32 poison",
        "%x = freeze i32 poison; %y = sub i32 %x, %x; %r = add i32 %y, 7",
        "%x = insertelement <2 x i32> poison, i32 7, i32 1; %y = bitcast <2 x i32> %x to i64; "
        "%z = lshr i64 %y, 32; %r = trunc i64 %z to i32",
        "%x = insertelement <3 x i5> undef, i5 7, i32 0; %y = bitcast <3 x i5> %x to i15; "
        "%z = and i15 %y, 31; %r = zext i15 %z to i32",
        "%s = alloca i128; store i32 6, ptr %s; %x = load i128, ptr %s; %y = add i128 %x, 1; %r = trunc i128 %y to i32",
        "%s = alloca i64; %t = alloca i64; store i32 7, ptr %s; "
        "call void @llvm.memcpy(ptr %t, ptr %s, i32 8, i1 false); %r = load i32, ptr %t",
        "%x = shufflevector <1 x i32> <i32 7>, <1 x i32> poison, <2 x i32> <i32 poison, i32 0>; "
        "%r = extractelement <2 x i32> %x, i32 1",
    ],
)
def test_discarded_undefined_bits_are_no_fault(body):
    assert run_lanes(body) == [7] * 32


@pytest.mark.parametrize(
    ("target", "body", "message"),
    [
        ("gfx1030", "%r = call i32 @llvm.amdgcn.s.getreg(i32 1)", "does not model llvm.amdgcn.s.getreg"),
        ("gfx1030", "%r = call i32 @llvm.nvvm.activemask()", "does not model llvm.nvvm.activemask"),
        ("gfx1030", '%r = call i32 asm "s_memtime s[0:1]", "=v"()', "does not model s_memtime"),
        ("gfx1030", "%r = load i32, ptr addrspace(2) null", "does not model load in address space 2"),
        ("sm_90", "%x = fptosi fp128 undef to i32; %r = add i32 %x, 0", "does not model fptosi on floats of 128 bits"),
        ("sm_90", "%r = call i32 @llvm.nvvm.read.ptx.sreg.pm0()", "%pm0 .* not modelled"),
        ("sm_90", '%r = call i32 asm "vadd.u32.u32.u32 $0, 1, 2;", "=r"()', "does not model vadd.u32.u32.u32"),
        ("sm_90", '%r = call i32 asm "mov.u32 $0, $4;", "=r"()', r"\$4 names no operand"),
    ],
)
def test_what_is_not_modelled_is_an_error_by_name(target, body, message):
    with pytest.raises(Error, match=f"^k.ll:5:3: error: .*{message}") as caught:
        run_lanes(body, target)
    assert not isinstance(caught.value, Fault)
