"""`nvptx-proxyreg-erasure` and `phi-node-elimination`."""

import itertools
import re

import harness
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mir_text import document, listing, run_verified

from lanemask.mir.text.parser import parse_mir
from lanemask.nvptx.passes.phi_elimination import PHI_ELIMINATION
from lanemask.nvptx.passes.proxy_erasure import PROXY_ERASURE
from lanemask.nvptx.target import PtxTarget


def after(step, body):
    return run_verified(step, parse_mir(document(body), "f.mir", PtxTarget("nvptx64-nvidia-cuda", "sm_90")))


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.data())
def test_a_tree_of_proxies_collapses_in_any_layout(data):
    size = data.draw(st.integers(1, 8))
    blocks = {
        link: f"bb.{link}:\n%p{link}:b32 = ProxyRegB32 %p{data.draw(st.integers(0, link - 1))}\n"
        f"%u{link}:b32 = NOT_b32 %p{link}\n" + (f"GOTO %bb.{link + 1}" if link < size else "Return")
        for link in range(1, size + 1)
    }
    layout = [blocks[link] for link in data.draw(st.permutations(list(blocks)))]
    function = after(PROXY_ERASURE, "\n".join(["bb.0:\n%p0:b32 = MOV_B32_i 1\nGOTO %bb.1", *layout]))
    computations = [line for line in listing(function) if "=" in line]
    assert sorted(computations) == ["%p0 = MOV_B32_i 1"] + [f"%u{link} = NOT_b32 %p0" for link in blocks]


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("%u:b32 = NOT_b32 killed %p\nReturn", "%u = NOT_b32 killed %s"),
        ("%u:b32 = NOT_b32 killed %p\n%w:b32 = NOT_b32 %q\nReturn", "%u = NOT_b32 %s"),
        ("bb.1:\n%l:b32 = ProxyRegB32 %q\n%u:b32 = NOT_b32 killed %l\nGOTO %bb.1", "%u = NOT_b32 %s"),
    ],
)
def test_a_kill_survives_only_if_it_is_still_true(rest, expected):
    start = "bb.0:\n%s:b32 = MOV_B32_i 1\n%p:b32 = ProxyRegB32 %s\n%q:b32 = ProxyRegB32 killed %s\n"
    assert listing(after(PROXY_ERASURE, start + rest))[1] == expected


def test_a_counter_needs_no_copy():
    body = """bb.0:
    %zero:b32 = MOV_B32_i 0
    bb.1:
    %i:b32 = PHI %zero, %bb.0, %next, %bb.1
    %next:b32 = ADD32ri %i, 1
    %more:b1 = SETP_i32ri %next, 9, 2
    CBranch %more, %bb.1
    bb.2:
    Return"""
    function = after(PHI_ELIMINATION, "\n".join(line.strip() for line in body.splitlines()))
    opcodes = [instruction.opcode.name for instruction in function.instructions()]
    assert opcodes == ["MOV_B32_i", "ADD32ri", "SETP_i32ri", "CBranch", "Return"]


SOURCES = ["%a", "%b", "%c", "%sum"]


@pytest.mark.parametrize("first", SOURCES)
def test_every_parallel_copy_on_a_back_edge(first):
    """Swaps, rotations and shared sources. The old values are read after the loop, which is the lost-copy problem."""
    choices = [(first, *rest) for rest in itertools.product(SOURCES, repeat=2)]
    functions, calls, expected = [], [], []
    for number, (to_a, to_b, to_c) in enumerate(choices):
        functions.append(f"""
        define i32 @f{number}(i32 %laps) {{
        entry:
          br label %loop
        loop:
          %a = phi i32 [1, %entry], [{to_a}, %loop]
          %b = phi i32 [%laps, %entry], [{to_b}, %loop]
          %c = phi i32 [%laps, %entry], [{to_c}, %loop]
          %left = phi i32 [%laps, %entry], [%fewer, %loop]
          %sum = add i32 %a, %c
          %fewer = sub i32 %left, 1
          %more = icmp ne i32 %fewer, 0
          br i1 %more, label %loop, label %end
        end:
          %high = shl i32 %a, 16
          %r = add i32 %high, %b
          ret i32 %r
        }}""")
        calls.append(f"%r{number} = call i32 @f{number}(i32 5)\n%p{number} = getelementptr i32, ptr %out, i32 {number}")
        calls.append(f"store i32 %r{number}, ptr %p{number}")
        state = {"%a": 1, "%b": 5, "%c": 5}
        for _ in range(4):
            state["%sum"] = state["%a"] + state["%c"]
            state = {"%a": state[to_a], "%b": state[to_b], "%c": state[to_c]}
        expected.append((state["%a"] << 16) + state["%b"])
    out = np.zeros(len(choices), np.int32)
    text = "\n".join([*functions, "define KERNEL void @k(ptr %out) {", *calls, "ret void }"])
    harness.run_kernel(text, [out], "sm_90", block=1, optimize=False)
    assert out.tolist() == expected


def tied_loop(first, second, result):
    return f"""
    define KERNEL void @k(ptr %out, i32 %laps) {{
    entry:
      br label %loop
    loop:
      %a = phi i32 [1, %entry], [%x, %loop]
      %b = phi i32 [2, %entry], [%y, %loop]
      %left = phi i32 [%laps, %entry], [%fewer, %loop]
      %pair = call {{i32, i32}} asm "add.s32 $0, $0, 3; mul.lo.s32 $1, $1, 5;", "=r,=r,0,1"(i32 {first}, i32 {second})
      %x = extractvalue {{i32, i32}} %pair, 0
      %y = extractvalue {{i32, i32}} %pair, 1
      %fewer = sub i32 %left, 1
      %more = icmp ne i32 %fewer, 0
      br i1 %more, label %loop, label %end
    end:
      %r = xor i32 %y, {result}
      store i32 %r, ptr %out
      ret void
    }}"""


@pytest.mark.parametrize(
    ("first", "second", "result"), list(itertools.product(["%a", "%b"], ["%a", "%b"], ["%a", "%x"]))
)
def test_tied_operands_keep_their_values(first, second, result):
    state, out = {"%x": 1, "%y": 2}, np.zeros(1, np.int32)
    for _ in range(4):
        state["%a"], state["%b"] = state["%x"], state["%y"]
        state["%x"], state["%y"] = state[first] + 3, state[second] * 5
    harness.run_kernel(tied_loop(first, second, result), [out, 4], "sm_90", block=1)
    assert out[0] == state["%y"] ^ state[result]


def test_accumulators_of_inline_assembly_are_not_moved():
    text = harness.compile_checked(harness.for_target(tied_loop("%a", "%b", "%x"), "sm_90"), "sm_90").text
    assert not re.search(r"mov\S+ %r\d+, %r", text)
