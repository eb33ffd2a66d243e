"""Each operation, compiled and run in the emulator, against Python's integers and NumPy's floats."""

import itertools
import operator

import harness
import ml_dtypes
import numpy as np
import pytest
from integers import signed

import lanemask

FLOATS = {"half": np.float16, "bfloat": ml_dtypes.bfloat16, "float": np.float32, "double": np.float64}
NUMBERS = [0.0, -0.0, 1.0, -1.5, 2.5, 0.1, 100.25, -77.0, 3e-5, np.inf, np.nan]


def run(type, operands, steps, target="sm_90", attributes="", **options):
    """Each step is (result type, code that computes %r from %a, %b and %c). Gives each step's 8 bytes for each lane."""
    lanes = len(operands[0])
    inputs = np.zeros((lanes, 3, 8), np.uint8)
    for index, values in enumerate(operands):
        inputs[:, index, : values.itemsize] = values.view(np.uint8).reshape(lanes, -1)
    lines = [f"define KERNEL void @k(ptr %in, ptr %out) {attributes} {{", "%lane = call i32 @LANE()"]
    for index, name in enumerate("abc"):
        lines += [f"%p{name} = getelementptr [3 x i64], ptr %in, i32 %lane, i32 {index}"]
        lines += [f"%{name} = load {type}, ptr %p{name}"]
    for index, (result, code) in enumerate(steps):
        lines += code.replace("%r", f"%r{index}").replace("%t", f"%t{index}").replace("T", type).split("; ")
        lines += [f"%o{index} = getelementptr [{len(steps)} x i64], ptr %out, i32 %lane, i32 {index}"]
        lines += [f"store {result.replace('T', type)} %r{index}, ptr %o{index}"]
    out = np.zeros((lanes, len(steps)), np.uint64)
    program = harness.run_kernel("\n".join([*lines, "ret void", "}"]), [inputs, out], target, block=lanes, **options)
    return out.T, program.text


def integer_rules(bits):
    """Code, and what it gives for unsigned a and b. %t is a + 1 with garbage above it in a wider register."""
    dirty = "%t = sub T %a, -1; "
    mask = (1 << bits) - 1

    def up(a):
        return signed(a + 1 & mask, bits)

    rules = {
        f"%r = {name} T %a, %b": compute
        for name, compute in [("add", operator.add), ("sub", operator.sub), ("mul", operator.mul)]
        + [("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)]
    }
    rules["%r = sub T 0, %a"] = lambda a, b: -a
    rules["%r = xor T %a, -1"] = lambda a, b: ~a
    rules["%t = mul T %a, %b; %r = add T %b, %t"] = lambda a, b: a * b + b
    amount = f"%ts = and T %b, {bits - 1}; "
    rules[f"{amount}%r = shl T %a, %ts"] = lambda a, b: a << b % bits
    rules[f"{dirty}{amount}%r = lshr T %t, %ts"] = lambda a, b: (up(a) & mask) >> b % bits
    rules[f"{dirty}{amount}%r = ashr T %t, %ts"] = lambda a, b: up(a) >> b % bits
    rules[f"{dirty}%td = or T %b, 1; %r = udiv T %t, %td"] = lambda a, b: (up(a) & mask) // (b | 1)
    rules[f"{dirty}%td = or T %b, 1; %r = urem T %t, %td"] = lambda a, b: (up(a) & mask) % (b | 1)
    for name, compare in [("eq", operator.eq), ("ne", operator.ne)] + [
        (sign + name, getattr(operator, name)) for sign in "us" for name in ("lt", "le", "gt", "ge")
    ]:
        read = (lambda v: signed(v & mask, bits)) if name[0] == "s" else (lambda v: v & mask)
        code = f"{dirty}%tc = icmp {name} T %t, %b; %r = select i1 %tc, T %b, T -1"
        rules[code] = lambda a, b, compare=compare, read=read: b if compare(read(a + 1), read(b)) else -1
    if bits > 1:
        rules["%r = call T @llvm.smin.T(T %a, T %b)"] = lambda a, b: min(signed(a, bits), signed(b, bits))
        rules["%r = call T @llvm.umax.T(T %a, T %b)"] = max
        rules["%r = call T @llvm.abs.T(T %a, i1 0)"] = lambda a, b: abs(signed(a, bits))
        rules["%r = call T @llvm.ctpop.T(T %a)"] = lambda a, b: a.bit_count()
        rules["%r = call T @llvm.ctlz.T(T %a, i1 0)"] = lambda a, b: bits - a.bit_length()
        rules["%r = call T @llvm.cttz.T(T %a, i1 0)"] = lambda a, b: (a & -a).bit_length() - 1 if a else bits
        rules["%r = call T @llvm.fshl.T(T %a, T %b, T %b)"] = lambda a, b: (a << bits | b) << b % bits >> bits
        rules["%r = call T @llvm.fshr.T(T %a, T %b, T 3)"] = lambda a, b: (a << bits | b) >> 3
    if bits > 8:
        rules["%r = call T @llvm.bswap.T(T %a)"] = lambda a, b: int.from_bytes(a.to_bytes(bits // 8, "big"), "little")
    wide = {}
    if bits < 64:
        wide[f"{dirty}%r = zext T %t to i64"] = lambda a, b: up(a) & mask
        wide[f"{dirty}%r = sext T %t to i64"] = lambda a, b: up(a)
        wide["%t = sext T %a to i64; %r = shl i64 %t, 31"] = lambda a, b: signed(a, bits) << 31
        wide["%t = zext T %a to i64; %r = mul i64 %t, -3"] = lambda a, b: a * -3
        for first, second in itertools.product(("zext", "sext"), repeat=2):
            product = f"%ta = {first} T %a to i64; %tb = {second} T %b to i64; %tp = mul i64 %ta, %tb; "
            high = "%th = lshr i64 %tp, 32; %tw = trunc i64 %th to i32; %r = zext i32 %tw to i64"

            def multiply(a, b, first=first, second=second):
                return (signed(a, bits) if first == "sext" else a) * (signed(b, bits) if second == "sext" else b)

            wide[product + "%r = add i64 %tp, 0"] = multiply
            wide[product + high] = lambda a, b, multiply=multiply: multiply(a, b) >> 32 & 0xFFFFFFFF
    return [("T", code, compute, bits) for code, compute in rules.items()] + [
        ("i64", code, compute, 64) for code, compute in wide.items()
    ]


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("bits", [1, 8, 16, 32, 64])
def test_integers(bits, optimize):
    mask = (1 << bits) - 1
    edges = sorted({value & mask for value in (0, 1, 5, -1, -2, mask >> 1, mask // 2 + 1, 0x123456789ABCDEF3)})
    pairs = list(itertools.product(edges, repeat=2))
    rules = integer_rules(bits)
    operands = [np.array(values, np.uint64) for values in zip(*pairs, strict=True)]
    results, _ = run(f"i{bits}", operands, [rule[:2] for rule in rules], optimize=optimize)
    for (_, code, compute, width), got in zip(rules, results, strict=True):
        assert got.tolist() == [compute(a, b) % (1 << width) for a, b in pairs], code


def as_type(row, dtype):
    return np.ascontiguousarray(row).view(dtype)[:: 8 // np.dtype(dtype).itemsize].astype(np.float64)


FLOAT_RULES = {
    "%r = fadd T %a, %b": operator.add,
    "%r = fsub T 1.0, %b": lambda a, b: 1 - b,
    "%r = fmul T %a, %b": operator.mul,
    "%r = fdiv T %a, %b": operator.truediv,
    "%r = fdiv T 1.0, %b": lambda a, b: 1 / b,
    "%r = fneg T %a": lambda a, b: -a,
    "%r = call T @llvm.fabs.N(T %a)": lambda a, b: abs(a),
    "%r = call T @llvm.sqrt.N(T %a)": lambda a, b: np.sqrt(a),
    "%r = call T @llvm.floor.N(T %a)": lambda a, b: np.floor(a),
    "%r = call T @llvm.ceil.N(T %a)": lambda a, b: np.ceil(a),
    "%r = call T @llvm.trunc.N(T %a)": lambda a, b: np.trunc(a),
    "%r = call T @llvm.rint.N(T %a)": lambda a, b: np.rint(a),
    "%r = call T @llvm.minnum.N(T %a, T %b)": np.fmin,
    "%r = call T @llvm.maximum.N(T %a, T %b)": np.maximum,
    "%r = call T @llvm.copysign.N(T %a, T -1.0)": lambda a, b: -abs(a),
    "%t = fcmp olt T %a, 2.5; %r = select i1 %t, T %b, T 1.0": lambda a, b: np.where(a < 2.5, b, 1),
}
SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
COMPARISONS = {"eq": operator.eq, "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
COMPARISONS["ne"] = lambda a, b: (a < b) | (a > b)


def float_pairs(type):
    return [np.array(values).astype(FLOATS[type]) for values in zip(*itertools.product(NUMBERS, repeat=2), strict=True)]


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_90"])
@pytest.mark.parametrize("type", FLOATS)
def test_floats(type, target):
    a, b = float_pairs(type)
    steps = [("T", code.replace("N", SUFFIXES[type])) for code in FLOAT_RULES]
    steps += [("i1", f"%r = fcmp {order}{name} T %a, %b") for name in COMPARISONS for order in "ou"]
    results, _ = run(type, [a, b], steps, target)
    a, b = a.astype(np.float64), b.astype(np.float64)
    with np.errstate(all="ignore"):
        for (code, compute), got in zip(FLOAT_RULES.items(), results, strict=False):
            expected = compute(a, b).astype(FLOATS[type]).astype(np.float64)
            np.testing.assert_array_equal(as_type(got, FLOATS[type]), expected, code)
    verdicts = [holds(a, b) | extra for holds in COMPARISONS.values() for extra in (False, np.isnan(a) | np.isnan(b))]
    np.testing.assert_array_equal(results[len(FLOAT_RULES) :], verdicts)


@pytest.mark.parametrize("target", ["sm_75", "sm_90"])
@pytest.mark.parametrize("type", FLOATS)
def test_conversions(type, target):
    a = np.array([0.0, 1.0, 0.75, 100.5, 126.0, 2.5]).astype(FLOATS[type])
    steps, expected = [], []
    for integer in ("i8", "i16", "i32", "i64"):
        steps += [("T", f"%t = fptoui T %a to {integer}; %tn = add {integer} %t, 1; %r = uitofp {integer} %tn to T")]
        steps += [("T", f"%tm = fneg T %a; %t = fptosi T %tm to {integer}; %r = sitofp {integer} %t to T")]
        expected += [np.trunc(a.astype(float)) + 1, -np.trunc(a.astype(float))]
    if type != "double":
        steps += [("T", "%t = fpext T %a to double; %tn = fadd double %t, 1.0; %r = fptrunc double %tn to T")]
        expected += [a.astype(float) + 1]
    results, _ = run(type, [a], steps, target)
    np.testing.assert_array_equal([as_type(row, FLOATS[type]) for row in results], expected)


@pytest.mark.parametrize("target", ["sm_75", "sm_90"])
@pytest.mark.parametrize("element", ["half", "bfloat", "i16", "i8"])
def test_packed_vectors(element, target):
    dtype = FLOATS.get(element) or np.dtype(f"int{element[1:]}")
    count = 8 // np.dtype(dtype).itemsize
    a, b = np.random.default_rng(1).integers(-9, 10, (2, 32, count)).astype(dtype)
    prefix, compare = ("f", "fcmp olt") if element in FLOATS else ("", "icmp slt")
    picks = [(3 * index + 1) % (2 * count) for index in range(count)]
    mask = ", ".join(f"i32 {pick}" for pick in picks)
    rules = {
        f"%r = {prefix}add T %a, %b": a + b,
        f"%r = {prefix}mul T %a, %b": a * b,
        f"%t = {compare} T %a, %b; %r = select <{count} x i1> %t, T %a, T %b": np.minimum(a, b),
        f"%r = shufflevector T %a, T %b, <{count} x i32> <{mask}>": np.hstack([a, b])[:, picks],
        f"%r = shufflevector T %a, T zeroinitializer, <{count} x i32> <{mask}>": np.hstack([a, b * 0])[:, picks],
    }
    operands = [values.view(np.uint64)[:, 0] for values in (a, b)]
    results, text = run(f"<{count} x {element}>", operands, [("T", code) for code in rules], target)
    for (code, expected), got in zip(rules.items(), results, strict=True):
        got = np.ascontiguousarray(got).view(dtype).reshape(a.shape)
        np.testing.assert_array_equal(got.astype(float), expected.astype(float), code)
    assert ("x2 " in text) == (element == "half" or (target == "sm_90" and element != "i8"))


@pytest.mark.parametrize(
    ("setting", "flag", "is_fused"),
    [("on", "contract", True), ("on", "", False), ("fast", "", True), ("off", "contract", False)],
)
def test_contraction(setting, flag, is_fused):
    a, one = np.float32([1 + 2**-12]), np.float32([1 + 2**-11])
    product = f"%t = fmul {flag} T %a, %b; "
    steps = [("T", f"{product}%r = fsub {flag} T {operands}") for operands in ("%t, %c", "%c, %t")]
    for step, sign in zip(steps, (1, -1), strict=True):
        (result,), text = run("float", [a, a, one], [step], fp_contract=setting)
        assert as_type(result, np.float32) == [sign * 2**-24 * is_fused]
        assert ("mul.rn.f32" in text) != is_fused


@pytest.mark.parametrize(("mode", "expected"), [("ieee", 2**-139), ("preserve-sign", 0)])
def test_denormals_follow_the_attribute(mode, expected):
    attribute = f'"denormal-fp-math-f32"="{mode},{mode}"'
    steps = [
        ("T", "%r = fadd T %a, %b"),
        ("T", "%r = call T @llvm.canonicalize(T %a)"),
        ("T", "%r = call T @llvm.ceil(T %a)"),
        ("T", "%t = fneg T %a; %r = call T @llvm.floor(T %t)"),
        ("T", "%r = frem T %a, 1.0"),
        ("T", "%r = call T @llvm.maximum(T %a, T -1.0)"),
        ("T", "%t = call {T, i32} @llvm.frexp(T %a); %r = extractvalue {T, i32} %t, 0"),
        ("double", "%r = fpext T %a to double"),
    ]
    (*results, widened), _ = run("float", [np.float32([2**-140])] * 2, steps, "sm_75", attribute)
    seen, sign = expected / 2, int(expected != 0)
    assert [as_type(result, np.float32)[0] for result in results] == [expected, seen, sign, -sign, seen, seen, sign / 2]
    assert as_type(widened, np.float64) == [seen]


@pytest.mark.parametrize("type", ["half", "float", "double"])
def test_canonicalize_quiets_a_nan_and_keeps_all_else(type):
    numbers = np.array([np.inf, -0.0, 0.0, -1.5], FLOATS[type])
    bits = numbers.view(f"u{numbers.itemsize}")
    bits[0] += 1
    (result,), _ = run(type, [numbers], [("T", "%r = call T @llvm.canonicalize(T %a)")])
    assert result[1:].tolist() == bits[1:].tolist()
    assert int(result[0]) >> np.finfo(FLOATS[type]).nmant - 1 & 1


@pytest.mark.parametrize("type", ["float", "<2 x float>", "<2 x half>"])
def test_nothing_is_fused_across_a_fence(type):
    code = "%t = fmul contract T %a, %b; %tf = call T @llvm.arithmetic.fence(T %t); %r = fadd contract T %tf, %c"
    _, text = run(type, [np.float32([1])], [("T", code)])
    assert "mul.rn" in text
    assert "fma" not in text


def test_approximations_need_afn():
    a = np.float32([0.25, 1.0, 2.5])
    names = {"sin": np.sin, "cos": np.cos, "tan": np.tan, "exp": np.exp, "log": np.log, "log10": np.log10}
    results, _ = run("float", [a], [("T", f"%r = call afn T @llvm.{name}.f32(T %a)") for name in names])
    expected = [function(a) for function in names.values()]
    np.testing.assert_allclose([as_type(row, np.float32) for row in results], expected, 1e-5)
    with pytest.raises(lanemask.Error, match=r"llvm\.sin of float is not supported"):
        run("float", [a], [("T", "%r = call T @llvm.sin.f32(T %a)")])


def test_intrinsics_of_older_versions():
    a = np.uint32([0x80000001, 0x00F0FF00, 7] + [0] * 29)
    lanes = np.arange(32)
    pair = "call {i32, i1} @llvm.nvvm."
    rules = {
        "%r = call T @llvm.nvvm.rotate.b32(T %a, T 4)": a << 4 | a >> 28,
        "%r = call T @llvm.nvvm.max.ui(T %a, T 9)": np.maximum(a, 9),
        "%r = call T @llvm.nvvm.min.i(T %a, T 9)": np.minimum(a.view(np.int32), 9).view(np.uint32),
        "%r = call T @llvm.nvvm.popc.i(T %a)": np.bitwise_count(a),
        "%r = call T @llvm.nvvm.barrier0.popc(T %a)": np.full(32, 3),
        "%r = call T @llvm.nvvm.ldg.global.i.i32.p0(ptr %pa, T 4)": a,
        f"%t = {pair}shfl.sync.i32(T -1, T 3, T %a, T 1, T 31); %r = extractvalue {{T, i1}} %t, 0": a[lanes ^ 1],
        f"%tp = icmp ne T %a, 0; %t = {pair}vote.sync(T -1, T 3, i1 %tp); %r = extractvalue {{T, i1}} %t, 0": lanes * 0
        + 7,
        "%t = call T @llvm.nvvm.atomic.load.inc.32.p0(ptr %pb, T 5); %r = load volatile T, ptr %pb": lanes * 0 + 1,
    }
    results, _ = run("i32", [a], [("T", code) for code in rules])
    np.testing.assert_array_equal(results, list(rules.values()))
