"""Intrinsics beyond plain arithmetic, in the emulator, against Python's integers and NumPy."""

import functools
import operator

import harness
import numpy as np
import pytest
from integers import signed

from lanemask import Error

LANE = np.arange(64)
RANDOM = np.random.default_rng(5).integers(0, 1 << 64, (2, 64), np.uint64)
WAVES = pytest.mark.parametrize(("features", "wave"), [("", 32), ("+wavefrontsize64", 64)])


def kernel(type, body):
    """Each lane loads %a and %b, and stores %r over %a."""
    body = body.replace("; ", "\n")
    return f"""
define amdgpu_kernel void @k(ptr addrspace(1) %first, ptr addrspace(1) %second) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr {type}, ptr addrspace(1) %first, i32 %lane
  %pb = getelementptr {type}, ptr addrspace(1) %second, i32 %lane
  %a = load {type}, ptr addrspace(1) %pa
  %b = load {type}, ptr addrspace(1) %pb
  {body}
  store {type} %r, ptr addrspace(1) %pa
  ret void
}}"""


def run(type, body, a, b=None, features="", prelude=""):
    a = a.copy()
    harness.run_kernel(prelude + kernel(type, body), [a, a.copy() if b is None else b], features=features)
    return a


REDUCTIONS = {
    "add": sum,
    "sub": lambda values: -sum(values),
    "umin": min,
    "umax": max,
    "min": lambda values: min(signed(value, 64) for value in values),
    "max": lambda values: max(signed(value, 64) for value in values),
    **{name: functools.partial(functools.reduce, getattr(operator, f"__{name}__")) for name in ("and", "or", "xor")},
}


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_wave_reduces_its_active_lanes(name):
    body = (
        "%third = urem i32 %lane, 3; %joins = icmp ne i32 %third, 0; br i1 %joins, label %some, label %end; some:; "
        f"%total = call i64 @llvm.amdgcn.wave.reduce.{name}(i64 %a, i32 0); br label %end; end:; "
        "%r = phi i64 [%total, %some], [0, %entry]"
    )
    features, wave = ("+wavefrontsize64", 64) if name in ("add", "umin") else ("", 32)
    values = RANDOM[0] | np.uint64(0x100) if name == "and" else RANDOM[0]
    joins = LANE % 3 != 0
    totals = [REDUCTIONS[name](values[joins & (LANE // wave == lane // wave)].tolist()) % (1 << 64) for lane in LANE]
    assert run("i64", body, values, features=features).tolist() == [
        int(j) * t for j, t in zip(joins, totals, strict=True)
    ]


@pytest.mark.parametrize(("name", "reduce"), [("fadd", np.sum), ("fsub", lambda x: -x.sum()), ("fmax", np.max)])
def test_a_wave_reduces_floats(name, reduce):
    values = (LANE * 7 % 23 - 30).astype(np.float32)
    result = run("float", f"%r = call float @llvm.amdgcn.wave.reduce.{name}(float %a, i32 0)", values)
    np.testing.assert_array_equal(result, np.repeat([reduce(values[:32]), reduce(values[32:])], 32))


@pytest.mark.parametrize("saturates", ["", ".sat"])
@pytest.mark.parametrize("name", ["smul", "umul", "sdiv", "udiv"])
def test_fixed_point(name, saturates):
    a, b = RANDOM[0].astype(np.uint16), (RANDOM[1].astype(np.int16) >> LANE % 16 | 1).astype(np.uint16)
    result = run("i16", f"%r = call i16 @llvm.{name}.fix{saturates}(i16 %a, i16 %b, i32 5)", a, b)
    dtype = np.int16 if name[0] == "s" else np.uint16
    x, y = a.view(dtype).astype(np.int64), b.view(dtype).astype(np.int64)
    exact = x * y >> 5 if "mul" in name else (x << 5) // y
    bounded = exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    is_defined = (exact == bounded) | bool(saturates)
    np.testing.assert_array_equal(result.view(dtype)[is_defined], bounded[is_defined])


@pytest.mark.parametrize("direction", ["upward", "downward", "towardzero"])
def test_truncation_in_a_direction(direction):
    values = np.float32([0, -0.0, 1, 1e-10, -1e-10, 65505, -1e9, np.inf, *np.linspace(-3, 3, 56) ** 3])
    body = f'%h = call half @llvm.fptrunc.round(float %a, metadata !"round.{direction}"); %r = fpext half %h to float'
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = np.unique(halves[~np.isnan(halves)].astype(np.float32))
    up, down = halves[np.searchsorted(halves, values)], halves[np.searchsorted(halves, values, "right") - 1]
    expected = {"upward": up, "downward": down, "towardzero": np.where(values < 0, up, down)}[direction]
    np.testing.assert_array_equal(run("float", body, values), expected)


@pytest.mark.parametrize(("number", "field"), [(0, 15), (1, 0), (2, 5), (3, 10), (8, 4), (13, 13), (19, 11)])
def test_rounding_modes_have_the_numbers_of_llvm(number, field):
    body = (
        "call void @llvm.set.rounding(i32 %a); %number = call i32 @llvm.get.rounding(); "
        "%mode = call i32 @llvm.get.fpmode.i32(); %high = shl i32 %mode, 8; %r = or i32 %high, %number"
    )
    assert set(run("i32", body, np.full(64, number, np.uint32)) & 0xFFF) == {field << 8 | number}


def low_24(value, is_signed):
    return signed(value, 24) if is_signed else value % (1 << 24)


def sliding_differences(a, b):
    data, pattern = a.to_bytes(8, "little"), b.to_bytes(8, "little")
    sums = [sum(abs(data[start + index] - pattern[index]) for index in range(4)) for start in range(4)]
    return sum(total << 16 * start for start, total in enumerate(sums))


WORDS = "%x = trunc i64 %a to i32; %y = trunc i64 %b to i32; "
ON_PAIRS = {
    "mul.u24(i32 %x, i32 %y)": lambda a, b: low_24(a, False) * low_24(b, False),
    "mul.i24(i32 %x, i32 %y)": lambda a, b: low_24(a, True) * low_24(b, True),
    "qsad.pk.u16.u8(i64 %a, i32 %y, i64 0)": sliding_differences,
}


@pytest.mark.parametrize("call", ON_PAIRS)
def test_results_of_two_words(call):
    result = run("i64", f"{WORDS}%r = call i64 @llvm.amdgcn.{call}", *RANDOM)
    assert result.tolist() == [ON_PAIRS[call](a, b) % (1 << 64) for a, b in zip(*RANDOM.tolist(), strict=True)]


def test_the_exponent_of_a_half_has_its_sign_in_32_bits():
    body = "%t = trunc i32 %a to i16; %h = bitcast i16 %t to half; %r = call i32 @llvm.amdgcn.frexp.exp(half %h)"
    values = np.float16(1.5 ** (LANE / 2 - 16))
    np.testing.assert_array_equal(run("i32", body, values.view(np.uint16).astype(np.int32)), np.frexp(values)[1])


@WAVES
def test_a_vote_in_quads(features, wave):
    body = "%c = icmp eq i32 %a, 0; %v = call i1 @llvm.amdgcn.wqm.vote(i1 %c); %r = zext i1 %v to i32"
    values = (LANE % 9).astype(np.int32)
    expected = np.repeat((values == 0).reshape(-1, 4).any(axis=1), 4)
    np.testing.assert_array_equal(run("i32", body, values, features=features), expected)


def test_a_shuffle():
    sources = (LANE * 5 % 32).astype(np.int32)
    result = run("i32", "%r = call i32 @llvm.amdgcn.wave.shuffle(i32 %a, i32 %b)", LANE.astype(np.int32), sources)
    np.testing.assert_array_equal(result, LANE // 32 * 32 + sources)


def test_a_counter_in_lds_counts_lanes():
    body = (
        "store volatile i32 5, ptr addrspace(3) @counter; "
        "%before = call i32 @llvm.amdgcn.ds.append(ptr addrspace(3) @counter, i1 false); "
        "%after = load volatile i32, ptr addrspace(3) @counter; %r = mul i32 %before, %after"
    )
    prelude = "@counter = addrspace(3) global i32 poison"
    assert set(run("i32", body, np.zeros(64, np.int32), None, "+wavefrontsize64", prelude)) == {5 * 69}


@pytest.mark.parametrize(
    ("call", "update"),
    [
        ("atomic.inc.i32.p1(ptr addrspace(1) %pb, i32 %a, i32 0, i32 0, i1 false)", lambda a, b: (b + 1) * (b < a)),
        ("global.atomic.csub.p1(ptr addrspace(1) %pb, i32 %a)", lambda a, b: np.maximum(b - a, 0)),
    ],
)
def test_atomics_that_were_once_intrinsics(call, update):
    a, b = (LANE % 7).astype(np.int32), (LANE % 5).astype(np.int32)
    memory = b.copy()
    np.testing.assert_array_equal(run("i32", f"%r = call i32 @llvm.amdgcn.{call}", a, memory), b)
    np.testing.assert_array_equal(memory, update(a, b))


def test_endpgm_ends_only_a_wave_that_reaches_it():
    body = (
        "%ends = icmp eq i32 %lane, 40; br i1 %ends, label %end, label %on; "
        "end:; call void @llvm.amdgcn.endpgm(); br label %on; on:; %r = add i32 %a, 1"
    )
    result = run("i32", body, np.zeros(64, np.int32))
    assert result[:32].tolist() == [1] * 32
    assert result[40] == 0


def test_a_function_knows_where_it_returns_to_after_a_call_of_its_own():
    prelude = """
define internal void @other() noinline { ret void }
define internal ptr @origin() noinline {
  call void @other()
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}"""
    body = (
        "%there = call ptr @origin(); %number = ptrtoint ptr %there to i64; "
        "%start = ptrtoint ptr @k to i64; %r = sub i64 %number, %start"
    )
    distances = run("i64", body, np.zeros(64, np.int64), prelude=prelude)
    assert 0 < distances[0] < 256


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %a)", "llvm.amdgcn.strict.wwm.i32 is not supported"),
        ("%r = call i32 @llvm.smul.fix(i32 %a, i32 %b, i32 32)", "the scale of llvm.smul.fix"),
        ("%r = call i32 @llvm.fptosi.sat.i32.v2f32(<2 x float> poison)", "cannot have the type"),
        ('%r = call i32 @llvm.read_register.i32(metadata !{!"m0"})', "only for exec"),
        (
            "%s = insertvalue {i32, i1} zeroinitializer, i32 %a, 0; "
            "%t = call {i32, i1} @llvm.amdgcn.readfirstlane({i32, i1} %s); %r = extractvalue {i32, i1} %t, 0",
            r"readfirstlane is not supported on \{ i32, i1 \}",
        ),
        (
            "%v = call <4 x i7> @llvm.amdgcn.raw.ptr.buffer.atomic.swap(<4 x i7> zeroinitializer, "
            "ptr addrspace(8) null, i32 %a, i32 0, i32 0); %e = extractelement <4 x i7> %v, i32 3; "
            "%r = zext i7 %e to i32",
            "swap is not supported on <4 x i7>",
        ),
        (
            "%h = bitcast i32 %a to <2 x half>; %v = call <2 x half> @llvm.amdgcn.trig.preop(<2 x half> %h, i32 %b); "
            "%r = bitcast <2 x half> %v to i32",
            "trig.preop is not supported on <2 x half>",
        ),
        (
            "call void @llvm.set.rounding(i32 0); %f = call float @llvm.experimental.constrained.sitofp(i32 %a, "
            'metadata !"round.dynamic", metadata !"fpexcept.strict"); %r = bitcast float %f to i32',
            "round.dynamic is not supported",
        ),
    ],
)
def test_refusals_name_their_cause(body, message):
    with pytest.raises(Error, match=message):
        harness.compile_checked(kernel("i32", body))


def test_dpp8_moves_every_word_of_a_struct():
    body = (
        "%half = insertvalue {i32, i32} poison, i32 %b, 0; %s = insertvalue {i32, i32} %half, i32 %a, 1; "
        "%t = call {i32, i32} @llvm.amdgcn.mov.dpp8({i32, i32} %s, i32 0); %r = extractvalue {i32, i32} %t, 1"
    )
    values = RANDOM[0].astype(np.uint32)
    np.testing.assert_array_equal(run("i32", body, values), values[LANE & ~7])


LOADED = "%p = load POINTER, ptr addrspace(1) %at, align 4"
ABOVE_A_CONSTANT = """%a = load i64, ptr addrspace(1) %at, align 4
  %long = zext i64 %a to WIDE
  %placed = shl WIDE %long, 64
  %all = or WIDE %placed, 5
  %p = inttoptr WIDE %all to POINTER"""


@pytest.mark.parametrize(("space", "bits"), [(8, 128), (7, 160), (9, 192)])
@pytest.mark.parametrize("body", [LOADED, ABOVE_A_CONSTANT], ids=["loaded", "computed"])
def test_a_buffer_pointer_is_put_together_from_unlike_pieces(space, bits, body):
    text = f"""
define void @keep(POINTER %p, ptr addrspace(1) %at) noinline {{
  store POINTER %p, ptr addrspace(1) %at, align 4
  ret void
}}
define amdgpu_kernel void @k(ptr addrspace(1) %rows, ptr addrspace(1) %copies) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr [{bits // 8} x i8], ptr addrspace(1) %rows, i32 %lane
  %to = getelementptr [{bits // 8} x i8], ptr addrspace(1) %copies, i32 %lane
  {body}
  call void @keep(POINTER %p, ptr addrspace(1) %to)
  ret void
}}"""
    rows = np.random.default_rng(bits).integers(0, 256, (64, bits // 8), np.uint8)
    copies = np.zeros_like(rows)
    harness.run_kernel(text.replace("POINTER", f"ptr addrspace({space})").replace("WIDE", f"i{bits}"), [rows, copies])
    expected = [int.from_bytes(row.tobytes(), "little") for row in rows]
    if body == ABOVE_A_CONSTANT:
        expected = [number % (1 << 64) << 64 | 5 for number in expected]
    assert [int.from_bytes(row.tobytes(), "little") for row in copies] == expected
