"""Loops as tinygrad writes them: tested at the top, with their sums in allocas, and untouched by any optimiser."""

import harness
import numpy as np
import pytest

KERNEL = """
define KERNEL void @k(ptr %out, ptr %in) {{
entry:
  %sum = alloca i32
  %lane = call i32 @LANE()
  store i32 0, ptr %sum
  br label %head
head:
  %i = phi i32 [{start}, %entry], [%next, %foot]
  %next = add i32 %i, {stride}
  %more = icmp {test} i32 %i, {limit}
  br i1 %more, label %body, label %done
body:
  {body}
  %old = load i32, ptr %sum
  %new = add i32 %old, %term
  store i32 %new, ptr %sum
  br label %foot
foot:
  br label %head
done:
  %total = load i32, ptr %sum
  {after}
  %first = icmp eq i32 %lane, 0
  br i1 %first, label %then, label %end
then:
  store i32 %total, ptr %out
  br label %end
end:
  ret void
}}
"""
LOAD = "%at = getelementptr i32, ptr %in, i32 %i\n  %term = load i32, ptr %at"


def run(target, body, turns, test="ult", after=""):
    """The sum and the code. The input is 0, 1, 2 and so on."""
    out, values = np.zeros(1, np.int32), np.arange(64, dtype=np.int32)
    text = KERNEL.format(start=turns.start, stride=turns.step, limit=turns.stop, test=test, body=body, after=after)
    program = harness.run_kernel(text, [out, values], target, block=2)
    return out[0], program.text


@pytest.mark.parametrize("target", harness.TARGETS)
@pytest.mark.parametrize(
    ("turns", "test"),
    [(range(512), "ult"), (range(7, 1807, 3), "ult"), (range(600, 0, -2), "ugt"), (range(-300, 300), "slt")],
)
def test_a_division_of_the_counter(target, turns, test):
    total, _ = run(target, "%q = sdiv i32 %i, 65\n  %r = srem i32 %i, 7\n  %term = mul i32 %q, %r", turns, test)
    assert total == sum(int(i / 65) * int(np.fmod(i, 7)) for i in turns)


def test_a_counter_with_a_known_bound_is_divided_without_its_sign():
    assert "ashr" not in run("gfx1030", "%term = sdiv i32 %i, 65", range(512))[1]


def test_what_only_a_guarded_store_needs_is_loaded_behind_the_guard():
    total, code = run("gfx1030", LOAD, range(32))
    assert total == sum(range(32))
    assert code.partition("s_cbranch")[0].count("_load_") <= 1  # of the arguments


@pytest.mark.parametrize("target", harness.TARGETS)
def test_a_load_stays_before_a_store(target):
    assert run(target, LOAD, range(32), after="store i32 1000, ptr %in")[0] == sum(range(32))


@pytest.mark.parametrize("target", harness.TARGETS)
@pytest.mark.parametrize("product", ["%flag, %x", "%x, %flag"])
def test_a_product_with_a_condition(target, product):
    body = f"{LOAD.replace('%term', '%x')}\n  %c = icmp ugt i32 %x, 5\n  %flag = zext i1 %c to i32\n  %term = mul i32 "
    assert run(target, body + product, range(16))[0] == sum(range(6, 16))


@pytest.mark.parametrize("target", harness.TARGETS)
@pytest.mark.parametrize(
    ("test", "arms", "wanted"),
    [("slt", "%x, i32 3", (-8, 3)), ("sge", "%x, i32 3", (3, 7)), ("ule", "3, i32 %x", (-8, 7))],
)
def test_a_choice_by_order(target, test, arms, wanted):
    """Of -8 and of 7 against 3."""
    body = f"{LOAD.replace('%term', '%v')}\n  %w = mul i32 %v, 15\n  %x = sub i32 %w, 8\n  %c = icmp {test} i32 %x, 3"
    assert run(target, f"{body}\n  %term = select i1 %c, i32 {arms}", range(2))[0] == sum(wanted)
