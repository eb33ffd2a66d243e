"""Switches, memory intrinsics, atomics and constant expressions do what they did before they were expanded."""

import itertools

import host
import numpy as np
import pytest
from host import Case

from lanemask.core.errors import Error
from lanemask.ir.opcodes import RMW_NAMES, Op
from lanemask.ir.passes.lower_switch import lower_switches


def random_switch(random):
    """Some cases share a block, and some go straight to the join. Only the others, with a store, need a branch."""
    values = sorted({int(value) for value in random.integers(-6, 14, size=random.integers(12))})
    blocks = ["join", "t0", "t1", "t2"]
    targets = [str(random.choice(blocks)) for _ in values]
    default = str(random.choice([*blocks, "never"] if values else blocks))
    effect = "store i8 %a, ptr %pc; " if random.integers(3) else ""
    lines = [
        f"switch i8 %a, label %{default} ["
        + " ".join(f"i8 {v}, label %{t}" for v, t in zip(values, targets, strict=True))
        + "]"
    ]
    lines += [f"{block}:; {effect}br label %join" for block in blocks[1:]]
    incoming = [f"[ {index}, %{block} ]" for index, block in enumerate(blocks[1:])]
    incoming += ["[ 9, %entry ]"] * [*targets, default].count("join")
    lines += ["never:; unreachable", "join:; %r = phi i8 " + ", ".join(incoming)]
    return Case("; ".join(lines), ["i8"], "i8", host.rows_of(values if default == "never" else range(-8, 16)))


def test_switches():
    random = np.random.default_rng(0)
    host.assert_preserved([random_switch(random) for _ in range(80)])


def test_a_large_switch_takes_few_tests_on_every_path():
    cases = " ".join(f"i32 {3 * index}, label %t{index}" for index in range(256))
    blocks = "".join(f"t{index}:\n ret i32 {index}\n" for index in range(257))
    [function] = host.read(f"define i32 @f(i32 %x) {{\n switch i32 %x, label %t256 [{cases}]\n{blocks}}}").definitions()
    lower_switches(function)
    depth = [0] * len(function.blocks)
    for node in function.graph().order:
        for successor in function.graph().successors[node]:
            depth[successor] = max(depth[successor], depth[node] + 1)
    assert max(depth) == 9


def test_a_switch_that_picks_values_leaves_no_branch():
    body = "switch i8 %a, label %join [i8 1, label %one i8 2, label %one]; one:; br label %join; join:; "
    module = host.make_legal(host.read(Case(body + "%r = phi i8 [ 5, %one ], [ %a, %entry ]", ["i8"], "i8").text(0)))
    assert not [i for i in module.definitions()[0].instructions() if i.opcode == Op.BR and i.operands]


@pytest.mark.parametrize("target", ["gfx1030", "gfx803"])
def test_memory_intrinsics(target):
    """On gfx803 an unaligned transfer goes byte by byte, so the longer constant lengths become loops."""
    cases = []
    for align, length in itertools.product((1, 4), ("%n", 0, 7, 45, 135)):
        triples = list(itertools.product((0, 20, 40), (0, 4, 20, 24), (0, 1, 16, 35) if length == "%n" else (0,)))
        rows = host.edge_rows(["i512"] * 3, len(triples))
        rows[:, 0, :3] = triples
        start = "".join(
            f"%p{name}.at = getelementptr i8, ptr %out, i64 {index}; %{name} = load i8, ptr %p{name}.at; "
            for index, name in enumerate("ijn")
        )
        start += "%d = getelementptr i8, ptr %pa, i8 %i; %s = getelementptr i8, ptr %pa, i8 %j; "
        tail = f"i8 {length - 256 if length == 135 else length}, i1 false)"
        cases.append(
            Case(f"{start}call void @llvm.memmove(ptr align {align} %d, ptr align {align} %s, {tail}", [], rows=rows)
        )
        for byte in ("%j", "-3"):
            cases.append(Case(f"{start}call void @llvm.memset(ptr align {align} %d, i8 {byte}, {tail}", [], rows=rows))
        if length != 135:
            cases.append(
                Case(
                    f"{start}call void @llvm.memcpy(ptr align {align} %pc, ptr align {align} %s, {tail}", [], rows=rows
                )
            )
    host.assert_preserved(cases, target)


def test_integer_atomics():
    cases = []
    for bits, offset in ((8, 0), (16, 2), (64, 8)):
        t, place = f"i{bits}", f"%p = getelementptr i8, ptr %pa, i64 {offset}"
        align = f"align {bits // 8 if offset else 4}"
        for name in RMW_NAMES:
            if not name.startswith("f"):
                cases.append(
                    Case(f"{place}; %r = atomicrmw {name} ptr %p, {t} %b seq_cst, {align}", [f"<8 x {t}>", t], t)
                )
        expected = f"%old = load {t}, ptr %p; %odd = trunc {t} %c to i1; %e = select i1 %odd, {t} %old, {t} %b"
        swap = f"%x = cmpxchg ptr %p, {t} %e, {t} %c acq_rel monotonic, {align}; %r = extractvalue {{{t}, i1}} %x, 0"
        flag = f"%ok = extractvalue {{{t}, i1}} %x, 1; %z = zext i1 %ok to i8; store i8 %z, ptr %pc"
        cases.append(Case(f"{place}; {expected}; {swap}; {flag}", [f"<8 x {t}>", t, t], t))
    host.assert_preserved(cases)


def test_float_and_pointer_atomics():
    cases = [Case("%r = atomicrmw xchg ptr %pa, ptr %b monotonic", ["ptr", "ptr"], "ptr")]
    for t, scalar in (("half", np.float16), ("float", np.float32), ("double", np.float64), ("<2 x half>", np.float16)):
        rows = (
            np.random.default_rng(0).normal(size=(20, 4, host.SLOT // scalar().itemsize)).astype(scalar).view(np.uint8)
        )
        for name in ("fadd", "fsub", "fmax", "fminimum") + (() if "<" in t else ("xchg",)):
            cases.append(Case(f"%r = atomicrmw {name} ptr %pa, {t} %b monotonic", [t, t], t, rows))
    host.assert_preserved(cases)


def test_private_atomics_become_plain_accesses():
    module = host.make_legal(
        host.read("""define i32 @f(ptr addrspace(5) %p) {
          %a = atomicrmw add ptr addrspace(5) %p, i32 1 seq_cst
          %b = cmpxchg ptr addrspace(5) %p, i32 %a, i32 2 seq_cst seq_cst
          %c = load atomic i32, ptr addrspace(5) %p acquire, align 4
          ret i32 %c
        }""")
    )
    accesses = [i for i in module.definitions()[0].instructions() if Op.LOAD <= i.opcode <= Op.CMPXCHG]
    assert [(i.opcode, i.ordering) for i in accesses] == [(Op.LOAD, 0), (Op.STORE, 0)] * 2 + [(Op.LOAD, 0)]


@pytest.mark.parametrize(
    ("type", "metadata", "is_guarded"),
    [("i64", "", True), ("i32", "", False), ("i64", ", !noalias.addrspace !{i32 5, i32 6}", False)],
)
def test_a_wide_flat_atomic_avoids_scratch(type, metadata, is_guarded):
    text = Case(f"%r = atomicrmw add ptr %pa, {type} 1 monotonic{metadata}", [], type).text(0)
    assert ("llvm.amdgcn.is.private" in host.make_legal(host.read(text)).globals) == is_guarded


def test_a_misaligned_atomic_is_refused():
    text = Case("%r = atomicrmw add ptr %pa, i32 1 monotonic, align 2", [], "i32").text(0)
    with pytest.raises(Error, match=r"3:\d+: error: atomicrmw add of i32 with alignment 2 is not supported"):
        host.make_legal(host.read(text))


def test_constant_expressions_and_aliases():
    prelude = "@table = global [4 x i32] [i32 10, i32 11, i32 12, i32 13]\n"
    prelude += "@second = private alias i32, getelementptr (i32, ptr @table, i64 1)\n"
    last = "getelementptr (i32, ptr @second, i64 2)"
    host.assert_preserved(
        [
            Case(f"%r = load i32, ptr {last}", [], "i32"),
            Case(
                f"%p = extractelement <2 x ptr> <ptr @table, ptr {last}>, i1 %a; %r = load i32, ptr %p", ["i1"], "i32"
            ),
            Case(
                f"br i1 %a, label %end, label %end; end:; %p = phi ptr [ {last}, %entry ], [ {last}, %entry ]; "
                "%r = load i32, ptr %p",
                ["i1"],
                "i32",
            ),
        ],
        prelude=prelude,
    )


@pytest.mark.thorough
def test_a_long_block_is_cut_behind_an_expansion_with_branches():
    sums = "; ".join(f"%s{n + 1} = add i32 %s{n}, %b" for n in range(2100))
    quotient = "%d = or i128 %a, 1; %q = udiv i128 -1, %d; %s0 = trunc i128 %q to i32"
    case = Case(f"{quotient}; {sums}; %r = xor i32 %s2100, %s0", ["i128", "i32"], "i32")
    host.assert_preserved([case])
    function = host.make_legal(host.read(host.source_of([case]))).globals["case0"]
    assert max(len(block.instructions()) for block in function.blocks) < 300
