"""Switching the plug-in on and off, `check`, and a driver that stands in for a GPU's own."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import lanemask
from lanemask.triton import activate

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language


@triton.jit
def triple(x, n):
    i = tl.arange(0, 64)
    tl.store(x + i, tl.load(x + i, i < n) * 1234567.0, i < n)


def launch(n=60):
    x = torch.ones(60)
    return triple[(1,)](x, n, num_warps=1), x


def launched_for():
    kernel, x = launch()
    assert (x == 1234567).all()
    return kernel.metadata.target.arch


def test_activations_nest_and_leave_nothing_behind():
    owners = triton.JITFunction, triton.runtime.Autotuner, triton.runtime.driver, triton.compiler.compiler
    before = [dict(vars(owner)) for owner in owners]
    with activate("gfx942"):
        with activate("sm_90"):
            assert launched_for() == 90
            activate("gfx1100")
            assert launched_for() == "gfx1100"
        assert launched_for() == "gfx942"
        activation = activate("sm_80")
        assert launched_for() == 80
        activation.close()
        with pytest.raises(lanemask.Error, match="gfx906 is not supported"):
            activate("gfx906")
        assert launched_for() == "gfx942"
    assert [dict(vars(owner)) for owner in owners] == before
    assert triton.knobs.runtime.add_stages_inspection_hook is None


@pytest.mark.skipif(triton.__version__.startswith(("3.7", "3.8")), reason="it still has RDNA 2")
def test_a_target_that_triton_lacks_is_refused():
    with pytest.raises(lanemask.Error, match="no longer supports gfx1030"):
        activate("gfx1030")


def test_without_a_target_a_launch_needs_a_gpu(monkeypatch):
    for backend in triton.backends.backends.values():
        monkeypatch.setattr(backend.driver, "is_active", lambda: False)
    with activate("sm_90"), activate(), pytest.raises(lanemask.Error, match=r"no GPU.*give a target"):
        launch()


def test_an_earlier_hook_still_runs(monkeypatch):
    seen = []
    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", lambda *all: seen.append(all) or ("a", "b"))
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    with activate("gfx942"):
        assert launched_for() == "gfx942"
    assert any(seen)


@pytest.fixture(params=[("hip", "gfx1100", 32), ("cuda", 90, 32)], ids=["hip", "cuda"])
def launched(request, monkeypatch):
    """Makes a driver active that runs nothing, and lists the binaries that it is asked to launch."""
    binaries = []
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: triton.backends.compiler.GPUTarget(*request.param),
        launcher_cls=lambda source, metadata: lambda x, y, z, stream, function, *rest: binaries.append(function),
        utils=SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": 1 << 16},
            load_binary=lambda name, binary, shared, device: (None, binary, 0, 0, 1024),
        ),
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    yield binaries
    triple.device_caches.clear()


def is_ours(kernel):
    text = kernel.asm.get("ptx") or kernel.asm["amdgcn"]
    settings = getattr(kernel.metadata, "lanemask", None)
    return settings is not None and text == lanemask.compile(kernel.asm["llir"], *settings).text


def test_without_a_target_the_driver_stays_and_no_cache_mixes_the_code(launched):
    for _ in ("compiled", "from the disk"):
        theirs, _ = launch()
        with activate():
            ours, x = launch()
        with activate("gfx942"):
            assert launched_for() == "gfx942"
        assert launch()[0] is theirs
        assert (is_ours(ours), is_ours(theirs), x.max()) == (True, False, 1)
        assert launched[-3:] == [theirs.kernel, ours.kernel, theirs.kernel]
        assert ours.kernel != theirs.kernel
        triple.device_caches.clear()


@pytest.mark.parametrize("hook", [None, lambda *all: ("a", "b")], ids=["none", "another"])
def test_a_later_hook_does_not_bring_llvm_back(launched, hook):
    with activate():
        triton.knobs.runtime.add_stages_inspection_hook = hook
        with pytest.raises(lanemask.Error, match="replaced Triton's add_stages_inspection_hook"):
            launch()
        with pytest.raises(lanemask.Error, match="replaced Triton's add_stages_inspection_hook"):
            triton.compile(triton.compiler.ASTSource(triple, {"x": "*fp32", "n": "i32"}))
    assert not launched


def test_another_build_does_not_use_the_cache(vendor, monkeypatch):
    first, _ = launch()
    monkeypatch.setattr("lanemask.triton.stages.fingerprint", lambda: "another")
    assert launch()[0].hash != first.hash


def test_code_from_llvm_is_not_emulated(launched):
    theirs = triple.warmup(torch.float32, 60, grid=(1,), num_warps=1)
    with activate("gfx942"), pytest.raises(lanemask.Error, match="triple was not compiled by lanemask"):
        theirs[1, 1, 1](torch.ones(60), 60)


@pytest.fixture
def bad_pass(monkeypatch):
    from lanemask.ir.passes.kinds import FunctionPass
    from lanemask.validate import subject

    def square(function):
        product = next(each for each in function.instructions() if each.type.bits == 32 and each.type.is_float and
                       len(each.operands) == 2 and each.operands[0].type is each.type)  # fmt: skip
        product.set_operand(1, product.operands[0])

    schedule = subject.scheduled
    monkeypatch.setattr(subject, "scheduled", lambda *all: [FunctionPass("planted", square), *schedule(*all)])
    triple.device_caches.clear()


@pytest.mark.parametrize("target", ["gfx1201", "sm_90"])
def test_check_passes_good_code_and_blames_a_bad_kernel(target):
    with activate(target, check=True):
        launched_for()
        with pytest.warns(match="the IR itself fails"), pytest.raises(lanemask.Fault, match="outside buffer x"):
            launch(61)


def test_check_names_a_bad_pass(bad_pass):
    with activate("gfx942", check=True), pytest.raises(lanemask.Error, match="first bad pass is planted"):
        launch()


def test_check_with_the_machines_driver(launched, request):
    with activate(check=True):
        assert (launch()[1].max(), len(launched)) == (1, 1)
        request.getfixturevalue("bad_pass")
        with pytest.raises(lanemask.Error, match="first bad pass is planted"):
            launch()


WITHOUT_TORCH = """
import sys
import lanemask
assert "triton" not in sys.modules

class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoTorch())
import numpy as np, triton, triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

@triton.jit
def increment(x):
    x.store([0], x.load([0]) + 1)

x = np.zeros(40, np.int32)
for target in ("gfx1201", "sm_90"):
    lanemask.triton.activate(target)
    triton.testing.do_bench(lambda: None, 0, 0)
    increment[(1,)](TensorDescriptor.from_tensor(x, [64]))
assert (x == 2).all()
"""


def test_numpy_needs_no_torch(tmp_path):
    (tmp_path / "script.py").write_text(WITHOUT_TORCH)
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True)
