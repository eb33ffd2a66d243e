"""More live values than fit one chunk of a live set, or the slots that are packed."""

import random

import numpy as np

import lanemask
from lanemask.amdgpu.allocate.live_sets import NOTHING_LIVE


def test_live_sets_behave_as_sets():
    choice = random.Random(0)
    known = [(NOTHING_LIVE, set())]
    for _ in range(200):
        (first, one), (second, other) = choice.choice(known), choice.choice(known)
        bits = range(choice.choice([40, 1100, 3000]))
        removed, added = choice.sample(bits, 20) + sorted(one)[::3], choice.sample(bits, 10)
        known.append((first.changed(removed, added), one - set(removed) | set(added)))
        known.append((first.union(second), one | other))
        assert (first.union(second) is first) == (other <= one) or first is NOTHING_LIVE
        assert first.without(second) == sorted(one - other)
        assert first.intersection(second).without(NOTHING_LIVE) == sorted(one & other)
        assert first.difference(second).without(NOTHING_LIVE) == sorted(one - other)
        assert first.count() == len(one)
        assert [first.has(bit) for bit in removed] == [bit in one for bit in removed]


def test_a_thousand_values_live_past_early_exits():
    """Those that the middle reads make room for as many new ones."""
    count, stages = 1040, 4
    lines = [
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
        "%own = getelementptr i32, ptr addrspace(1) %out, i32 %lane",
    ]
    for index in range(count // 4):
        lines += [
            f"%p{index} = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 {index}",
            f"%q{index} = load volatile <4 x i32>, ptr addrspace(1) %p{index}",
        ]
    names, sums = [f"%q{index}" for index in range(count // 4)], "zeroinitializer"
    data = np.random.default_rng(0).integers(0, 1 << 32, (count // 4, 4), np.uint32)
    values, total, expected = list(data), np.zeros(4, np.uint32), []
    for stage in range(stages):
        for index in range(len(names) if stage == stages - 1 else 30):
            name = f"%s{stage}.{index}"
            lines.append(f"{name} = sub <4 x i32> {names.pop(len(names) // 2)}, {sums}")
            sums, total = name, values.pop(len(values) // 2) - total
            if stage < stages - 1:
                names.insert(0, name)
                values.insert(0, total)
        expected.append(np.bitwise_xor.reduce(total))
        lines += [
            f"%c{stage} = icmp ne i32 %stop, {stage}",
            f"br i1 %c{stage}, label %on{stage}, label %exit{stage}",
            f"exit{stage}:",
            f"%r{stage} = call i32 @llvm.vector.reduce.xor.v4i32(<4 x i32> {sums})",
            f"store i32 %r{stage}, ptr addrspace(1) %own",
            "ret void",
            f"on{stage}:",
        ]
    head = "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %stop) {"
    program = lanemask.compile("\n".join([head, *lines, "ret void", "}"]), "gfx1100")
    assert 4 * 800 < program.kernels["k"].scratch <= 4 * (count + 64)
    for stop in (1, stages - 1):
        out = np.zeros(32, np.uint32)
        lanemask.launch(program, "k", grid=(1,), block=(32,), args=[out, data, stop])
        assert out.tolist() == [expected[stop]] * 32
