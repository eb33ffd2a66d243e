"""Switching the plug-in on and off, what it needs, and `check=True`."""

import sys

import judges
import numpy as np
import pytest

import lanemask
import lanemask.tinygrad

pytest.importorskip("tinygrad")
from tinygrad import Context, Device, Tensor
from tinygrad.codegen import to_program_cache

from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.validate import subject

ELF_MACHINES = {"gfx1100": 0x41, "gfx942": 0x4C}

WITHOUT_LLVM = """
import sys
sys.modules["tinygrad.runtime.autogen.llvm"] = sys.modules["tinygrad.runtime.support.compiler_llvm"] = None
import lanemask.tinygrad
from tinygrad import Tensor
from tinygrad.engine import worker
lanemask.tinygrad.activate("gfx1201")
print(Tensor([1.0, 2.0, 3.0, 4.0]).softmax().sum().round().item(), worker.worker_pool is not None)
print("LLVM" in open("/proc/self/maps").read() if sys.platform == "linux" else False)
"""


def test_activations_nest_and_end():
    with Context(DEV="PYTHON"):
        with lanemask.tinygrad.activate("gfx1100"):
            with lanemask.tinygrad.activate("gfx942"):
                inner = Tensor([1, 2])
                lanemask.tinygrad.activate("gfx1030")
                assert Device.DEFAULT == "GFX1030"
            assert Device.DEFAULT == "GFX1100"
        assert Device.DEFAULT == "PYTHON"
        assert ((inner + 1).device, (inner + 1).tolist()) == ("GFX942", [2, 3])


def test_each_target_gets_its_own_code_from_the_caches(compiled):
    for _ in range(2):  # the second time from the disk
        to_program_cache.clear()
        for target in ELF_MACHINES:
            with lanemask.tinygrad.activate(target):
                assert (Tensor([1, 2, 3]) * 1234).tolist() == [1234, 2468, 3702]
        found = {program.arg.target.arch: program.src[3].arg[48] for program in to_program_cache.values()}
        assert (found, len(compiled)) == (ELF_MACHINES, 2)


def test_llvm_is_not_needed_here_or_in_the_workers(monkeypatch, tmp_path):
    (tmp_path / "libLLVM.so").write_text("not a library")
    for name, value in {"LLVM_PATH": tmp_path / "libLLVM.so", "XDG_CACHE_HOME": tmp_path, "PARALLEL": 1}.items():
        monkeypatch.setenv(name, str(value))
    assert judges.run(sys.executable, "-c", WITHOUT_LLVM).split() == ["1.0", "True", "False"]


@pytest.mark.parametrize("target", ["sm_90", "gfx900", "gfx950", "GFX1100", "", 1100])
def test_a_target_that_cannot_be_served(target):
    with pytest.raises(lanemask.Error, match=f"cannot use the target {target!r}: its targets are gfx942, "):
        lanemask.tinygrad.activate(target)


def test_a_missing_tinygrad_says_what_to_install(monkeypatch):
    monkeypatch.setattr(lanemask.tinygrad, "find_spec", lambda name: None)
    with pytest.raises(lanemask.Error, match=r"pip install 'lanemask\[tinygrad\]'"):
        lanemask.tinygrad.activate("gfx1100")


def test_a_check_leaves_the_arguments_as_they_were():
    with lanemask.tinygrad.activate("gfx942", check=True):
        x = Tensor([1.0, 2.0]).realize()
        assert x.assign(x * 3).tolist() == [3, 6]


def test_a_check_names_a_bad_pass(monkeypatch):
    def spoil(function):
        for instruction in function.instructions_with(Op.FMUL):
            instruction.set_operand(1, instruction.operands[0])

    scheduled = subject.scheduled
    monkeypatch.setattr(subject, "scheduled", lambda *given: [FunctionPass("planted", spoil), *scheduled(*given)])
    with lanemask.tinygrad.activate("gfx1100"):
        with lanemask.tinygrad.activate("gfx1100", check=True), pytest.raises(lanemask.Error) as raised:
            (Tensor([1.0, 2.0]) * 3).realize()
        assert (Tensor([1.0, 2.0]) * 3).tolist() == [3, 6]
    assert "the first bad pass is planted" in str(raised.value)
    assert "data0[1] is 4.0, not 6.0" in str(raised.value)


def test_a_check_goes_on_where_the_ir_has_no_defined_result():
    with lanemask.tinygrad.activate("gfx1100", check=True), pytest.warns(UserWarning, match="no pass is checked"):
        assert (Tensor([2**31 - 1]) + Tensor([1])).item() == np.iinfo(np.int32).min
