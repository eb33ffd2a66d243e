"""Use-def chains under any edits, what a compilation leaves behind, and results that must stay small on deep inputs."""

import gc
import random
from itertools import pairwise

import harness
import numpy as np
import pytest

import lanemask
from lanemask.ir import types
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes import inline, promote_allocas
from lanemask.ir.text import words
from lanemask.ir.text.parser import parse_module

KERNEL = """
define {}_kernel void @k(ptr addrspace(1) %p, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}}"""


@pytest.mark.parametrize("seed", range(8))
def test_users_are_the_instructions_that_hold_a_value_however_wide_they_are(seed):
    chance = random.Random(seed)
    values = [Value(types.I32) for _ in range(40)]
    users = [Instruction(Op.PHI, types.I32, chance.choices(values, k=width)) for width in (1, 1, 2, 3, 24, 40)]
    for _ in range(200):
        user, old, new = chance.choice(users), chance.choice(values), chance.choice(values)
        match chance.randrange(8):
            case 0:
                expected = [[new if operand is old else operand for operand in each.operands] for each in users]
                old.replace_uses(new)
                assert [each.operands for each in users] == expected
            case 1:
                user.set_operands(chance.choices(values, k=len(user.operands)))
            case 2 | 3:
                holders = [id(each) for each in users for operand in each.operands if operand is old]
                assert sorted(map(id, old.users())) == sorted(holders)
            case _:
                user.set_operand(chance.randrange(len(user.operands)), new)


@pytest.mark.parametrize(("target", "convention"), [("sm_90", "ptx"), ("gfx1030", "amdgpu")])
def test_a_program_can_be_printed_late_and_frees_its_ir_without_the_collector(target, convention):
    def count():
        return sum(type(each) is Instruction and each.opcode == Op.STORE for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = count()
        program = lanemask.compile(KERNEL.format(convention), target)
        assert ("st.volatile" if target == "sm_90" else "global_store") in program.text
        assert count() == before
    finally:
        gc.enable()


def test_names_that_end_alike_stay_apart():
    names = [f"{head}{'t' * words.KEY_LENGTH}" for head in ("", "a", "c", "ab", "cb")] + ["-", "--", "0a", "00a"]
    body = "\n".join(f"%{name} = add i32 %{last}, 1" for last, name in pairwise(["x", *names]))
    chain = parse_module(f"define void @f(i32 %x) {{\n{body}\nret void\n}}").definitions()[0].instructions()[:-1]
    assert [each.name for each in chain] == names
    assert all(user.operands[0] is each for each, user in pairwise(chain))


def test_floats_that_are_written_as_doubles_keep_their_bits():
    edges = [0, 1, 0x007FFFFF, 0x00800000, 0x7F7FFFFF, 0x7F800000, 0x80000000, 0x80800001, 0x3EAAAAAB]
    doubles = np.array(edges * 2, np.uint32).view(np.float32).astype(np.float64).view(np.uint64)
    module = parse_module("\n".join(f"@g{n} = global float 0x{bits:016X}" for n, bits in enumerate(doubles)))
    assert [variable.initializer.bits for variable in module.variables()] == edges * 2


def test_a_chain_of_calls_does_not_grow_with_the_square_of_its_length():
    def link(n):
        work = "\n".join(f"%v{step + 1} = mul i32 %v{step}, %v0" for step in range(100))
        return f"define i32 @f{n}(i32 %v0) {{\n{work}\n%r = call i32 @f{n + 1}(i32 %v100)\nret i32 %r\n}}"

    module = parse_module("\n".join([*map(link, range(40)), "declare i32 @f40(i32)"]))
    inline.inline_calls(module)
    assert 10_000 < sum(len(function.instructions()) for function in module.definitions()) < 25_000  # of 82,000


def test_a_counter_in_memory_gets_a_phi_in_its_own_loop_only():
    depth = 12
    heads = "".join(
        f"store i32 0, ptr %a{n}\nbr label %h{n}\nh{n}:\n%i{n} = load i32, ptr %a{n}\n"
        f"%c{n} = icmp ult i32 %i{n}, %n\nbr i1 %c{n}, label %b{n}, label %e{n}\nb{n}:\n"
        for n in range(depth)
    )
    tails = "".join(
        f"%j{n} = add i32 %i{n}, 1\nstore i32 %j{n}, ptr %a{n}\nbr label %h{n}\ne{n}:\n" for n in reversed(range(depth))
    )
    allocas = "".join(f"%a{n} = alloca i32\n" for n in range(depth))
    function = parse_module(f"define void @f(i32 %n) {{\n{allocas}{heads}{tails}ret void\n}}").definitions()[0]
    variables = promote_allocas.Variables(function)
    for alloca in function.instructions_with(Op.ALLOCA):
        promote_allocas.Cells(promote_allocas.find_uses(alloca), variables).rewrite()
    variables.promote()
    assert [phi.block.name for phi in function.instructions_with(Op.PHI)] == [f"h{n}" for n in range(depth)]


@pytest.mark.parametrize("divergent", [{0}, {3}, {1, 4}, {5}])
def test_a_counter_diverges_behind_the_innermost_loop_that_lanes_leave_apart(divergent):
    depth = 6
    heads = "".join(f"br label %h{n}\nh{n}:\n" for n in range(depth))
    latches = "".join(
        f"%seen{n} = add i32 %counter, 1\n%c{n} = icmp ult i32 %n, %{'lane' if n in divergent else 'n'}\n"
        f"br i1 %c{n}, label %h{n}, label %l{n}\nl{n}:\n"
        for n in reversed(range(depth))
    )
    function = parse_module(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {\n%lane = call i32 @llvm.amdgcn.workitem.id.x()\n"
        f"{heads}%counter = load volatile i32, ptr addrspace(1) %p\n{latches}ret void\n}}"
    ).definitions()[0]
    uniformity = Uniformity(function)
    seen = {each.name for each in function.instructions_with(Op.ADD) if uniformity.is_divergent(each)}
    assert seen == {f"seen{n}" for n in range(max(divergent))}


def test_machine_passes_still_know_where_pointers_come_from_once_the_ir_is_freed():
    copies = "".join(
        f"%at{n} = mul i32 %lane, {2 * n + 3}\n%from{n} = getelementptr i32, ptr addrspace(1) %in, i32 %at{n}\n"
        f"%to{n} = getelementptr i32, ptr addrspace(1) %out, i32 %at{n}\n"
        f"%v{n} = load i32, ptr addrspace(1) %from{n}\nstore i32 %v{n}, ptr addrspace(1) %to{n}\n"
        for n in range(2)
    )
    text = lanemask.compile(
        "define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {\n"
        f"%lane = call i32 @llvm.amdgcn.workitem.id.x()\n{copies}ret void\n}}",
        "gfx1030",
    ).text
    assert text.rindex("global_load") < text.index("global_store")


@pytest.mark.parametrize("default", ["done", "other", "trap"])
def test_a_very_wide_switch_picks_each_case(default):
    """Some cases share a block, go straight to the join, or fall into the next."""
    count = 140
    labels = {3 * n: "done" if n == 50 else "c20" if n == 90 else f"c{n}" for n in range(count)} | {31: "c10"}
    own = [n for n in range(count) if n not in (50, 90)]
    blocks = "".join(f"c{n}:\n%v{n} = add i32 %x, {n * n}\nbr label %{'c71' if n == 70 else 'done'}\n" for n in own)
    entries = [f"[%v{n}, %c{n}]" for n in own if n != 70] + ["[-1, %entry]"] * (1 + (default == "done"))
    text = (
        "define ptx_kernel void @k(ptr addrspace(1) %p) {\nentry:\n%lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
        "%at = getelementptr i32, ptr addrspace(1) %p, i32 %lane\n%x = load i32, ptr addrspace(1) %at\n"
        f"switch i32 %x, label %{default} [{' '.join(f'i32 {x}, label %{to}' for x, to in labels.items())}]\n"
        f"{blocks}other:\nbr label %done\ntrap:\nunreachable\ndone:\n%r = phi i32 {', '.join(entries)}, [-2, %other]\n"
        "store i32 %r, ptr addrspace(1) %at\nret void\n}"
    )
    given = [*labels, *([] if default == "trap" else range(2, 3 * count + 9, 9))]
    added = {f"c{n}": (71 if n == 70 else n) ** 2 for n in own}
    expected = [
        x + added[to] if to in added else -1 if to == "done" else -2 for x in given for to in [labels.get(x, default)]
    ]
    data = np.array(given, np.int32)
    harness.run_kernel(text, [data], "sm_90", block=len(given))
    assert data.tolist() == expected


def test_types_that_nothing_uses_are_dropped_and_the_others_stay_the_same():
    held = types.struct([types.array(types.integer(77), 12345), types.PTR])
    for count in range(10_000):
        types.function(types.VOID, [types.array(types.I16, count)])
    assert len(types.I16.derived) < 2500
    assert types.struct([types.array(types.integer(77), 12345), types.PTR]) is held
