"""Lanes, barriers, launches and the two targets' intrinsics, in the interpreter."""

import struct

import numpy as np
import pytest
from interpreted import launch, read, run_lanes

ONLY_ODD = (
    "%odd = trunc i32 %id to i1; br i1 %odd, label %a, label %b; a: {}; br label %b; "
    "b: %r = phi i32 [%x, %a], [99, %entry]"
)
WAVE64 = "+wavefrontsize64"


def amd(call):
    return f"%x = call i32 @llvm.amdgcn.{call}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (amd("ballot(i1 true)"), lambda _: 0xAAAAAAAA),
        (amd("icmp(i32 %id, i32 6, i32 36)"), lambda _: 0b101010),
        (amd("readfirstlane(i32 %id)"), lambda _: 1),
        (amd("readlane(i32 %id, i32 7)"), lambda _: 7),
        (amd("writelane(i32 50, i32 3, i32 %id)"), lambda i: 50 if i == 3 else i),
        (amd("mbcnt.lo(i32 255, i32 1)"), lambda i: min(i, 8) + 1),
        ("%at = mul i32 %id, 12; " + amd("ds.bpermute(i32 %at, i32 %id)"), lambda i: 3 * i % 32),
        (amd("ds.bpermute(i32 8, i32 %id)"), lambda _: 0),
        ("%n = add i32 %id, 2; %at = mul i32 %n, 4; " + amd("ds.permute(i32 %at, i32 %id)"), lambda i: (i - 2) % 32),
        (amd(f"ds.swizzle(i32 %id, i32 {4 << 10 | 31})"), lambda i: i ^ 4),
        (amd("update.dpp(i32 77, i32 %id, i32 274, i32 1, i32 15, i1 false)"), lambda i: i - 2 if 2 <= i < 16 else 77),
        (amd("mov.dpp(i32 %id, i32 274, i32 15, i32 15, i1 true)"), lambda i: i - 2 if i % 16 >= 2 else 0),
        (amd(f"mov.dpp8(i32 %id, i32 {0o33333333})"), lambda i: i // 8 * 8 + 3),
        (
            amd(f"permlanex16(i32 77, i32 %id, i32 {0x55555555}, i32 0, i1 0, i1 0)"),
            lambda i: 77 if i & 8 else (i & 16 ^ 16) + 5,
        ),
        (amd("wave.reduce.add(i32 %id, i32 0)"), lambda _: 256),
        (amd("wave.reduce.umin(i32 %id, i32 0)"), lambda _: 1),
        (amd("wave.shuffle(i32 %id, i32 5)"), lambda _: 5),
        (amd("ubfe(i32 %id, i32 1, i32 2)"), lambda i: i >> 1 & 3),
        (amd("mul.i24(i32 %id, i32 16777215)"), lambda i: -i % 2**32),
        (amd("udot4(i32 %id, i32 2, i32 -9, i1 true)"), lambda i: min(2**32 - 9 + 2 * i, 2**32 - 1)),
        ("%f = uitofp i32 %id to double; " + amd("frexp.exp(double %f)"), int.bit_length),
    ],
)
def test_amdgcn_intrinsics_see_the_active_lanes(body, expected):
    assert run_lanes(ONLY_ODD.format(body)) == [expected(i) if i & 1 else 99 for i in range(32)]


def test_wave64():
    body = (
        "%c = icmp ugt i32 %id, 40; %m = call i64 @llvm.amdgcn.ballot(i1 %c); %h = lshr i64 %m, 32; "
        "%r = trunc i64 %h to i32"
    )
    assert run_lanes(body, block=70, features=WAVE64) == [0xFFFFFE00] * 64 + [0] * 6


def test_lanes_reconverge_after_a_loop_that_polls():
    """The scheduler lets such a loop rest, which must not let the lanes that have left it run ahead."""
    loop = (
        "br label %loop; loop: %n = phi i32 [0, %entry], [%m, %loop]; %m = add i32 %n, 1; "
        "%v = load volatile i32, ptr %mine; %more = icmp ult i32 %n, %id; br i1 %more, label %loop, label %end; end: "
    )
    assert run_lanes(loop + "%r = call i32 @llvm.amdgcn.ballot(i1 true)") == [2**32 - 1] * 32


@pytest.mark.parametrize("target", ["gfx1030", "sm_90"])
def test_a_wave_that_spins_lets_another_run(target):
    body = (
        "%first = icmp ult i32 %id, 32; br i1 %first, label %spin, label %set; "
        "spin: %v = load atomic i32, ptr @flag acquire, align 4; %wait = icmp eq i32 %v, 0; "
        "br i1 %wait, label %spin, label %end; "
        "set: store atomic i32 5, ptr @flag release, align 4; br label %end; end: %r = phi i32 [%v, %spin], [1, %set]"
    )
    assert run_lanes(body, target, 64, "@flag = global i32 0") == [5] * 32 + [1] * 32


def test_phis_swap_in_an_irreducible_cycle():
    body = (
        "%odd = trunc i32 %id to i1; br i1 %odd, label %a, label %b; "
        "a: %x = phi i32 [1, %entry], [%y, %a], [%z, %b]; %y = phi i32 [2, %entry], [%x, %a], [3, %b]; "
        "%n = phi i32 [0, %entry], [%m, %a], [%k, %b]; %m = add i32 %n, 1; "
        "switch i32 %m, label %a [i32 2, label %b  i32 5, label %end]; "
        "b: %z = phi i32 [8, %entry], [%x, %a]; %k = phi i32 [3, %entry], [%m, %a]; br label %a; "
        "end: %tens = mul i32 %x, 10; %r = add i32 %tens, %y"
    )
    assert run_lanes(body, block=4) == [38, 23, 38, 23]


@pytest.mark.parametrize(
    ("target", "barrier"), [("gfx1030", "llvm.amdgcn.s.barrier()"), ("sm_90", "llvm.nvvm.barrier0()")]
)
def test_flat_pointer_to_dynamic_shared_memory(target, barrier):
    body = (
        "store i32 1, ptr addrspace(3) @fixed; %p = getelementptr i32, ptr addrspace(3) @dynamic, i32 %id; "
        f"store i32 %id, ptr addrspace(3) %p; call void @{barrier}; %other = sub i32 63, %id; "
        "%q = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @dynamic to ptr), i32 %other; "
        "%r = load i32, ptr %q"
    )
    prelude = "@fixed = addrspace(3) global i32 poison; @dynamic = external addrspace(3) global [0 x i32]"
    assert run_lanes(body, target, 64, prelude, shared_bytes=256) == list(range(63, -1, -1))


def test_null_of_lds_is_all_ones():
    body = "%p = addrspacecast ptr null to ptr addrspace(3); %r = ptrtoint ptr addrspace(3) %p to i32"
    assert run_lanes(body, block=1) == [2**32 - 1]


def test_upper_bits_of_a_short_constant_address():
    body = "%p = addrspacecast ptr addrspace(6) null to ptr; %n = ptrtoint ptr %p to i64; %h = lshr i64 %n, 32; "
    attributes = '"amdgpu-32bit-address-high-bits"="0xffff8000"'
    assert run_lanes(body + "%r = trunc i64 %h to i32", block=1, attributes=attributes) == [0xFFFF8000]


def test_amdgcn_launch_inputs():
    reads = [("kernarg.segment", 8), ("kernarg.segment", 20), ("implicitarg", 4), ("dispatch", 16)]
    lines = [
        f"%s{at} = call ptr addrspace(4) @llvm.amdgcn.{name}.ptr()  "
        f"%p{at} = getelementptr i8, ptr addrspace(4) %s{at}, i64 {offset}"
        for at, (name, offset) in enumerate(reads)
    ]
    lines += ["%p4 = getelementptr i32, ptr addrspace(4) %pair, i64 0"]
    lines += [
        f"%v{at} = load i32, ptr addrspace(4) %p{at}  %o{at} = getelementptr i32, ptr %out, i64 {at}  "
        f"store i32 %v{at}, ptr %o{at}"
        for at in range(5)
    ]
    header = "define KERNEL void @k(ptr %out, i32 %n, ptr addrspace(4) byref([2 x i32]) align 16 %pair) {"
    out = np.zeros(5, np.int32)
    module = read("\n".join([header, *lines, "ret void }"]))
    launch(module, [out, struct.pack("i", 11), struct.pack("2i", 12, 13)], (2, 5, 1), (2, 3, 1))
    assert out.tolist() == [11, 13, 3, 15, 12]


def test_buffer_range_check():
    body = (
        "%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr %out, i16 0, i64 16, i32 822165504); "
        "%at = mul i32 %id, 4; "
        "call void @llvm.amdgcn.raw.ptr.buffer.store(i32 5, ptr addrspace(8) %b, i32 %at, i32 0, i32 0); "
        "%o = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add(i32 %id, ptr addrspace(8) %b, i32 %at, i32 0, i32 0); "
        "%v = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %b, i32 %at, i32 0, i32 0); "
        "%r = extractelement <2 x i32> %v, i32 1"
    )
    assert run_lanes(body, block=6) == [6, 7, 8, 0, 0, 0]


def nvvm(call):
    return f"%r = call i32 @llvm.nvvm.{call}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (nvvm("shfl.sync.bfly.i32(i32 -1, i32 %id, i32 4, i32 31)"), lambda i: i ^ 4),
        (
            "%p = call {i32, i1} @llvm.nvvm.shfl.sync.i32(i32 -1, i32 2, i32 %id, i32 1, i32 31); "
            "%r = extractvalue {i32, i1} %p, 0",
            lambda i: i + (i % 32 < 31),
        ),
        ("%c = trunc i32 %id to i1; " + nvvm("vote.ballot.sync(i32 -1, i1 %c)"), lambda _: 0xAAAAAAAA),
        (nvvm("redux.sync.umax(i32 %id, i32 -1)"), lambda i: i | 31),
        (nvvm("barrier0.popc(i32 %id)"), lambda _: 63),
        (nvvm("read.ptx.sreg.lanemask.lt()"), lambda i: (1 << i % 32) - 1),
        (nvvm("mulhi.ui(i32 %id, i32 -2147483648)"), lambda i: i // 2),
        (
            "%f = uitofp i32 %id to float; %h = call float @llvm.nvvm.mul.rn.ftz.f(float %f, float 0.5); "
            + nvvm("f2i.rp(float %h)"),
            lambda i: (i + 1) // 2,
        ),
        ("%d = call double @llvm.nvvm.lohi.i2d(i32 1, i32 %id); " + nvvm("d2i.hi(double %d)"), lambda i: i),
        (nvvm("atomic.load.inc.32.p0(ptr @count, i32 9)"), lambda i: i % 10),
        ("%r = call i32 @__nvvm_reflect(ptr @question)", lambda _: 900),
        (
            '%c = trunc i32 %id to i1; %r = call i32 asm "@$2 add.u32 $0, $0, $3;", "=r,0,b,n"(i32 %id, i1 %c, i32 9)',
            lambda i: i + i % 2 * 9,
        ),
        (
            '%r = call i32 asm "{ .reg .pred p;mov.u32 $0, 0;'
            'L: add.u32 $0, $0, 3;setp.le.u32 p, $0, $1;@p bra L;}", "=&r,r"(i32 %id)',
            lambda i: i // 3 * 3 + 3,
        ),
    ],
)
def test_nvvm_intrinsics_and_inline_ptx(body, expected):
    prelude = (
        '@count = global i32 0; @question = constant [12 x i8] c"__CUDA_ARCH\\00"; declare i32 @__nvvm_reflect(ptr)'
    )
    assert run_lanes(body, "sm_90", 64, prelude) == [expected(i) for i in range(64)]


def test_a_weak_symbol_that_nothing_defines_is_null_on_amd():
    body = "%a = ptrtoint ptr @f to i32; %b = ptrtoint ptr addrspace(1) @v to i32; %r = or i32 %a, %b"
    prelude = "declare extern_weak void @f(); @v = extern_weak addrspace(1) global i32"
    assert run_lanes(body, block=1, prelude=prelude) == [0]


@pytest.mark.parametrize("target", ["gfx1030", "sm_90"])
def test_a_kernel_has_only_the_shared_memory_that_it_names(target):
    others = "; ".join(f"@other{number} = addrspace(3) global [49152 x i8] poison" for number in range(5))
    fill = "define void @fill() {; store i32 7, ptr addrspace(3) @own; ret void; }"
    prelude = f"{others}; @own = addrspace(3) global i32 poison; @table = global ptr @fill; {fill}"
    body = "%f = load ptr, ptr @table; call void %f(); %r = add i32 1, 0"
    assert run_lanes(body, target, block=1, prelude=prelude) == [1]
