"""Vectors, aggregates, addresses and accesses give what they gave before legalisation."""

import host
import numpy as np
import pytest
from host import Case

VECTORS = [(1, 32), (3, 8), (4, 8), (5, 16), (5, 32), (3, 1), (3, 24), (2, 128)]


def elementwise(v, count, bits):
    t, mask = f"i{bits}", f"<{count} x i1>"
    yield Case(f"%x = mul {v} %a, %b; %r = sub {v} %x, splat ({t} 1)", [v, v], v)
    yield Case(f"%m = icmp slt {v} %a, %b; %r = select {mask} %m, {v} %b, {v} %c", [v, v, v], v)
    yield Case(f"%f = freeze {v} %a; %r = select i1 %c, {v} %f, {v} %b", [v, v, "i1"], v)
    yield Case(f"%x = xor {v} %a, splat ({t} 1); %r = select i1 %c, {v} %x, {v} %b", [v, v, "i1"], v)
    yield Case(f"%r = call {v} @llvm.umax({v} %a, {v} %b)", [v, v], v)
    yield Case(f"%p = call {{{v}, {mask}}} @llvm.uadd.with.overflow({v} %a, {v} %b); "
               f"%o = extractvalue {{{v}, {mask}}} %p, 1; %s = extractvalue {{{v}, {mask}}} %p, 0; "
               f"%r = select {mask} %o, {v} %s, {v} %a", [v, v], v)  # fmt: skip
    wide = f"<{count} x i{bits + 8}>"
    yield Case(f"%r = sext {v} %a to {wide}", [v], wide)
    for name in ("add", "xor", "smin"):
        yield Case(f"%r = call {t} @llvm.vector.reduce.{name}({v} %a)", [v], t)


def movement(v, count, bits):
    t, whole = f"i{bits}", f"i{count * bits}"
    index = f"%i = urem i8 %c, {count}"
    yield Case(f"{index}; %r = extractelement {v} %a, i8 %i", [v, v, "i8"], t)
    yield Case(f"{index}; %r = insertelement {v} %a, {t} %b, i8 %i", [v, t, "i8"], v)
    yield Case(f"%r = insertelement {v} %a, {t} %b, i32 {count // 2}", [v, t], v)
    yield Case(
        f"%x = bitcast {v} %a to {whole}; %y = add {whole} %x, %b; %r = bitcast {whole} %y to {v}", [v, whole], v
    )
    yield Case(f"%r = call {v} @llvm.vector.reverse({v} %a)", [v], v)
    random = np.random.default_rng(count)
    for length in (2, 4):
        mask = ", ".join(f"i32 {index}" for index in random.integers(2 * count, size=length))
        result = f"<{length} x {t}>"
        yield Case(f"%r = shufflevector {v} %a, {v} %b, <{length} x i32> <{mask}>", [v, v], result)
    loop = f"%r = phi {v} [ %a, %entry ], [ %next, %loop ]; %n = phi i8 [ %c, %entry ], [ %m, %loop ]"
    step = f"%next = add {v} %r, %b; %m = lshr i8 %n, 1; %more = icmp ne i8 %m, 0"
    yield Case(f"br label %loop; loop:; {loop}; {step}; br i1 %more, label %loop, label %end; end:", [v, v, "i8"], v)


@pytest.mark.parametrize("family", [elementwise, movement])
def test_vectors(family):
    host.assert_preserved([case for n, bits in VECTORS for case in family(f"<{n} x i{bits}>", n, bits)])


def test_bitcasts_between_all_shapes():
    shapes = ["i96", "<12 x i8>", "<6 x i16>", "<3 x i32>", "<4 x i24>", "<2 x i48>", "<8 x i12>"]
    cases = [
        Case(f"%x = xor {old} %a, %b; %y = bitcast {old} %x to {new}; %r = xor {new} %y, %c", [old, old, new], new)
        for old in shapes
        for new in shapes[shapes.index(old) % 2 :: 2]
    ]
    floats = ["<6 x half>", "<6 x bfloat>", "<3 x float>"]
    cases += [Case(f"%y = bitcast i96 %a to {new}; %r = fneg {new} %y", ["i96"], new) for new in floats]
    host.assert_preserved(cases)


def test_values_cross_signatures_whole():
    kinds = ["i3", "i24", "i100", "i128", "<3 x i8>", "<4 x i1>", "<2 x i24>", "<2 x i128>", "<4 x i16>"]
    prelude = "".join(
        f"define {{{t}, [1 x {t}]}} @f{index}({t} %x, {{{t}}} %s) {{\n %y = extractvalue {{{t}}} %s, 0\n"
        f" %z = sub {t} %x, %y\n %r = insertvalue {{{t}, [1 x {t}]}} zeroinitializer, {t} %z, 1, 0\n"
        f" ret {{{t}, [1 x {t}]}} %r\n}}\n"
        for index, t in enumerate(kinds)
    )
    cases = [
        Case(
            f"%x = add {t} %a, %b; %s = insertvalue {{{t}}} poison, {t} %b, 0; "
            f"%p = call {{{t}, [1 x {t}]}} @f{index}({t} %x, {{{t}}} %s); "
            f"%y = extractvalue {{{t}, [1 x {t}]}} %p, 1, 0; %r = mul {t} %y, %b",
            [t, t],
            t,
        )
        for index, t in enumerate(kinds)
    ]
    host.assert_preserved(cases, prelude=prelude)


def test_aggregates():
    t = "{i8, [2 x {i16, <2 x i32>}], ptr, {}}"
    diamond = "br i1 %c, label %then, label %end; then:"
    host.assert_preserved(
        [
            Case(f"%f = freeze {t} %a; %r = select i1 %c, {t} %f, {t} %b", [t, t, "i1"], t),
            Case(f"%r = insertvalue {t} %a, i16 %b, 1, 1, 0", [t, "i16"], t),
            Case(f"%r = extractvalue {t} %a, 1, 1, 1", [t], "<2 x i32>"),
            Case(
                f"{diamond}; %x = insertvalue {t} zeroinitializer, i8 %b, 0; br label %end; end:; "
                f"%r = phi {t} [ %a, %entry ], [ %x, %then ]",
                [t, "i8", "i1"],
                t,
            ),
        ]
    )


def test_an_insertion_leaves_the_value_that_others_still_use():
    v, t = "<4 x i24>", "{i8, [2 x i16]}"
    insertions = f"%x = insertelement {v} %a, i24 %b, i32 2; %y = insertelement {v} %x, i24 5, i32 0"
    members = f"%x = insertvalue {t} %a, i16 %b, 1, 0; %y = insertvalue {t} %x, i16 5, 1, 0"
    inner = f"%x = insertvalue {t} %a, i16 %b, 1, 0; %m = extractvalue {t} %x, 1; %y = insertvalue {t} %x, i16 5, 1, 0"
    host.assert_preserved(
        [
            Case(f"{insertions}; %r = insertelement {v} %y, i24 7, i32 3", [v, "i24"], v),
            Case(f"{insertions}; %r = sub {v} %x, %y", [v, "i24"], v),
            Case(f"{members}; %r = select i1 %c, {t} %x, {t} %y", [t, "i16", "i1"], t),
            Case(f"{inner}; %r = insertvalue {t} %y, [2 x i16] %m, 1", [t, "i16"], t),
        ]
    )


def test_misaligned_and_odd_accesses_touch_only_their_bytes():
    cases = [
        Case(
            f"%p = getelementptr i8, ptr %pa, i64 {align}; %q = getelementptr i8, ptr %pb, i64 {align}; "
            f"%v = load {t}, ptr %p, align {align}; store {t} %v, ptr %q, align {align}",
            ["i512", "i512"],
        )
        for t in (
            "i16",
            "i24",
            "i56",
            "i64",
            "i136",
            "double",
            "ptr",
            "<3 x i16>",
            "<7 x i8>",
            "<5 x float>",
            "<2 x ptr>",
        )
        for align in (1, 2, 4)
    ]
    host.assert_preserved(cases, target="gfx803")


def test_addresses():
    distance = "%x = ptrtoint ptr %p to i64; %y = ptrtoint ptr %out to i64; %r = sub i64 %x, %y"
    distances = "%x = ptrtoint <2 x ptr> %p to <2 x i16>; %s = ptrtoint ptr %out to i16; "
    distances += "%e = extractelement <2 x i16> %x, i1 1; %r = sub i16 %e, %s"
    t = "{i8, [5 x {i16, i64}], [3 x i8]}"
    host.assert_preserved(
        [
            Case(f"%p = getelementptr {t}, ptr %out, i8 %a, i32 1, i128 %b, i32 1; {distance}", ["i8", "i128"], "i64"),
            Case(f"%p = getelementptr {t}, ptr %out, i32 -2, i32 2, i24 %a; {distance}", ["i24"], "i64"),
            Case(f"%p = getelementptr {t}, ptr %out; {distance}", [], "i64"),
            Case(f"%p = getelementptr {t}, ptr %out, <2 x i32> %a, i32 2; {distances}", ["<2 x i32>"], "i16"),
            Case("%p = inttoptr i24 %a to ptr; %r = ptrtoint ptr %p to i128", ["i24"], "i128"),
            Case("%r = call ptr @llvm.ptrmask(ptr %a, i64 %b)", ["ptr", "i64"], "ptr"),
            Case("%r = call i32 @llvm.expect(i32 %a, i32 0); call void @llvm.assume(i1 true)", ["i32"], "i32"),
        ]
    )


def test_masked_accesses():
    v, m = "<4 x i16>", "<4 x i1>"
    pointers = "%p = getelementptr i16, ptr %pb, <4 x i32> <i32 9, i32 0, i32 4, i32 2>"
    host.assert_preserved(
        [
            Case(f"%r = call {v} @llvm.masked.load(ptr align 2 %pb, {m} %c, {v} %a)", [v, v, m], v),
            Case(f"call void @llvm.masked.store({v} %a, ptr align 2 %pb, {m} %c)", [v, v, m]),
            Case(f"call void @llvm.masked.store({v} %a, ptr align 2 %pb, {m} <i1 0, i1 1, i1 1, i1 0>)", [v, v]),
            Case(
                f"{pointers}; %r = call {v} @llvm.masked.gather(<4 x ptr> align 2 %p, {m} %c, {v} %a)",
                [v, "i512", m],
                v,
            ),
            Case(f"%r = call {v} @llvm.masked.expandload(ptr align 8 %pb, {m} %c, {v} %a)", [v, v, m], v),
            Case(f"call void @llvm.masked.compressstore({v} %a, ptr align 8 %pb, {m} %c)", [v, v, m]),
            Case(f"call void @llvm.masked.compressstore({v} %a, ptr %pb, {m} <i1 0, i1 1, i1 0, i1 1>)", [v, v]),
            Case(f"{pointers}; call void @llvm.masked.scatter({v} %a, <4 x ptr> align 2 %p, {m} %c)", [v, v, m]),
        ]
    )


def test_splices_lane_masks_and_carryless_products():
    v = "<3 x i16>"
    cases = [
        Case(f"%r = call {v} @llvm.vector.splice.{side}({v} %a, {v} %b, i32 {by})", [v, v], v)
        for side in ("left", "right")
        for by in (1, 2)
    ]
    cases += [
        Case(f"%r = call <9 x i1> @llvm.get.active.lane.mask({t} %a, {t} %b)", [t, t], "<9 x i1>")
        for t in ("i8", "i32")
    ]
    cases += [Case(f"%r = call {t} @llvm.clmul({t} %a, {t} %b)", [t, t], t) for t in ("i1", "i3", "i32", "i65", v)]
    host.assert_preserved(cases)


def test_legal_code_is_left_alone():
    body = "%x = fmul float %a, %a; %i = fptosi float %x to i32; %p = getelementptr i8, ptr %pa, i64 %b; "
    module = host.read(Case(body + "%y = load i32, ptr %p; %r = add i32 %i, %y", ["float", "i64"], "i32").text(0))
    [function] = module.definitions()
    instructions = function.instructions()
    host.make_legal(module)
    assert function.instructions() == instructions
