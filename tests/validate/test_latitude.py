"""What a correct compiler may change raises no alarm, and an error next to it still does."""

import numpy as np
import pytest
from harness import TARGETS, for_target
from planted import check_with, editing, kernel, launch_with

from lanemask.driver import Compilation
from lanemask.ir import types
from lanemask.ir.builder import before
from lanemask.ir.constants import float_constant
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Options
from lanemask.runtime.verdicts import Tolerance
from lanemask.validate.launches import Launch
from lanemask.validate.passes import check_passes
from lanemask.validate.subject import Subject

FLOATS = np.random.default_rng(1).uniform(1, 2, 64).astype(np.float32)
NUMBERS = np.arange(1, 65, dtype=np.int32)


def square_minus(flags):
    body = f"%p = fmul {flags} float %x, %x\n%y = fsub {flags} float %p, 2.25\nstore float %y, ptr addrspace(1) %at"
    return kernel(body, "float")


def fuse(difference):
    x = difference.operands[0].operands[0]
    difference.replace_with(before(difference).intrinsic("llvm.fma", x.type, [x, x, float_constant(x.type, -2.25)]))


@pytest.mark.parametrize("target", TARGETS)
def test_fusion_that_the_ir_allows_raises_no_alarm_though_it_cancels(target):
    report = check_with(square_minus("contract"), launch_with(FLOATS), target=target)
    assert report.has_passed
    assert report.notes == ["out may differ as far as the IR leaves float results open"]


@pytest.mark.parametrize("target", TARGETS)
def test_fusion_that_the_options_allow_raises_no_alarm(target):
    compilation = Compilation("k.ll", target, "", Options(fp_contract="fast"))
    subject = Subject(compilation, for_target(square_minus(""), target))
    report = check_passes(subject, launch_with(FLOATS), compilation.backend.pipeline)
    assert (report.has_passed, len(report.notes)) == (True, 1)


@pytest.mark.parametrize("target", TARGETS)
def test_fusing_one_of_two_products_that_cancel_raises_no_alarm(target):
    """The noise of a few variants may well move both products alike, so there are several such differences."""
    body = ""
    for index in range(6):
        body += f"""
  %near{index} = fmul float %x, {1 + (index + 1) / 65536}
  %p{index} = fmul contract float %x, %x
  %q{index} = fmul contract float %near{index}, %near{index}
  %d{index} = fsub contract float %p{index}, %q{index}
  %at{index} = getelementptr float, ptr addrspace(1) %at, i32 {64 * index}
  store float %d{index}, ptr addrspace(1) %at{index}"""
    assert check_with(kernel(body, "float"), None, target=target).has_passed


def test_reassociating_a_sum_that_cancels_raises_no_alarm():
    body = "%n = fneg float %x\n%s = fadd reassoc float %x, %n\n%y = fadd reassoc float %s, 0x3EB0001000000000"

    def reassociate(y):
        (x, negated), small = y.operands[0].operands, y.operands[1]
        y.replace_with(before(y).binary(Op.FADD, x, before(y).binary(Op.FADD, negated, small)))

    text = kernel(body + "\nstore float %y, ptr addrspace(1) %at", "float")
    assert check_with(text, launch_with(FLOATS), editing("y", reassociate)).has_passed


def test_fusion_that_the_ir_forbids_is_found():
    assert check_with(square_minus(""), launch_with(FLOATS), editing("y", fuse)).culprit.name == "planted"


def test_the_tolerance_of_the_launch_is_allowed():
    launch = launch_with(FLOATS, tolerance=Tolerance(0, 1e-6))
    assert check_with(square_minus(""), launch, editing("y", fuse)).has_passed


def test_a_small_error_beside_allowed_fusion_is_found():
    planted = editing("y", lambda y: y.set_operand(1, float_constant(types.FLOAT, 2.2501)))
    assert check_with(square_minus("contract"), launch_with(FLOATS), planted).culprit.name == "planted"


def test_a_decision_that_fusion_flips_raises_no_alarm():
    text = kernel(
        """
  %p = fmul contract float %x, %x
  %rounded = call float @llvm.fma.f32(float %x, float %x, float 0.0)
  %error = fsub contract float %p, %rounded
  %is_above = fcmp ogt float %error, 0.0
  %y = select i1 %is_above, float 100.0, float 1.0
  store float %y, ptr addrspace(1) %at""",
        "float",
    )
    report = check_with(text, launch_with(FLOATS))
    assert report.has_passed
    assert report.notes


@pytest.mark.parametrize("operation", ["fdiv afn arcp float 3.0, %x", "call float @llvm.log.f32(float %x)"])
def test_approximations_raise_no_alarm(operation):
    report = check_with(kernel(f"%y = {operation}\nstore float %y, ptr addrspace(1) %at", "float"), launch_with(FLOATS))
    assert report.has_passed


NAN_BITS = """
  %odd = and i32 %i, 1
  %above = uitofp i32 %odd to float
  %x.float = bitcast i32 %x to float
  %y = fdiv float %above, %x.float
  %bits = bitcast float %y to i32
  store i32 %bits, ptr addrspace(1) %at"""


def flip_sign(bitcast):
    bitcast.set_operand(0, before(bitcast).emit(Op.FNEG, types.FLOAT, [bitcast.operands[0]]))


def test_the_bits_of_a_new_nan_are_open_and_those_of_its_neighbours_are_not():
    report = check_with(kernel(NAN_BITS), launch_with(np.zeros(64, np.int32)), editing("bits", flip_sign))
    assert report.culprit.differences[0].wrong == list(range(1, 64, 2))  # 1 / 0, between the NaNs of 0 / 0
    assert report.notes == ["out may differ because the IR leaves the sign and the payload of a NaN open"]


def test_the_bits_of_a_nan_that_is_only_moved_are_not_open():
    text = kernel(NAN_BITS.replace("fdiv float %above,", "fneg float"))
    report = check_with(text, launch_with(np.full(64, 0x7FC00001, np.int32)), editing("bits", flip_sign))
    assert report.culprit.name == "planted"


def update_in_another_order(atomic):
    """Work-item i now does the work of 63 - i."""
    lane = atomic.block.first
    mirrored = before(lane.next).with_constant(Op.XOR, lane, 63)
    lane.replace_uses(mirrored)
    mirrored.set_operand(0, lane)


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("%old = atomicrmw fadd ptr addrspace(1) %out, float %x monotonic", FLOATS),
        (
            "%old = atomicrmw add ptr addrspace(1) %in, i32 1 monotonic\n"
            "%slot = sub i32 %old, 1\n"
            "%there = getelementptr i32, ptr addrspace(1) %out, i32 %slot\n"
            "store i32 %i, ptr addrspace(1) %there",
            NUMBERS,
        ),
    ],
)
def test_the_order_of_atomics_raises_no_alarm(body, values):
    text = kernel(body, "float" if values is FLOATS else "i32")
    report = check_with(text, launch_with(values), editing("old", update_in_another_order))
    assert report.has_passed
    assert [note.split()[0] for note in report.notes][:1] == ["out"]


def test_an_atomic_sum_that_no_order_gives_is_found():
    text = kernel("%y = add i32 %x, 1\n%old = atomicrmw add ptr addrspace(1) %out, i32 %y monotonic")
    planted = editing("y", lambda y: y.replace_with(y.operands[0]))
    assert check_with(text, launch_with(NUMBERS), planted).culprit.name == "planted"


def test_an_ignored_buffer_is_not_compared():
    launch = launch_with(FLOATS)
    report = check_with(square_minus(""), Launch(launch.request, {"in": launch.outputs["in"]}), editing("y", fuse))
    assert report.has_passed
    assert "changes no buffer that is compared" in report.notes[0]
