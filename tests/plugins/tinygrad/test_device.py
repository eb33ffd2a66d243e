"""What tinygrad asks of a device, beyond running a kernel."""

import pickle

import numpy as np
import pytest

import lanemask
import lanemask.tinygrad

pytest.importorskip("tinygrad")
from tinygrad import Context, Device, GlobalCounters, Tensor, TinyJit, Variable, dtypes, nn
from tinygrad.device import TinyELF
from tinygrad.uop.ops import KernelInfo, UOp

from lanemask.runtime import dispatch
from lanemask.tinygrad import device


@pytest.fixture(autouse=True)
def emulator():
    with lanemask.tinygrad.activate("gfx1100"):
        yield


def test_a_captured_function_with_a_variable_loads_its_kernel_once(monkeypatch):
    loads, load = [], device.load_code_object
    monkeypatch.setattr(device, "load_code_object", lambda *given: loads.append(given) or load(*given))
    values = np.arange(30, dtype=np.float32).reshape(3, 10)
    x, total = Tensor(values).realize(), TinyJit(lambda x, n: (x[:, :n] * 3).sum(1).realize())
    for n in (4, 1, 10, 7):
        np.testing.assert_array_equal(total(x, Variable("n", 1, 10).bind(n)).numpy(), values[:, :n].sum(1) * 3)
    assert len(loads) == 1


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize("name", ["uint8", "float16", "float32"])
def test_a_view_that_starts_at_any_element(name, check):
    """The one work-item's addresses are uniform, and a scalar load would ignore their low bits."""
    values = np.arange(12).astype(name)
    x = Tensor(values).realize()
    view = x[1:9].contiguous().realize()
    assert view.uop.buffer.base is x.uop.buffer
    with lanemask.tinygrad.activate("gfx1100", check):
        assert view.float().sum().item() == sum(range(1, 9))


def test_a_store_to_a_view_leaves_the_rest():
    x = Tensor(np.zeros(10, np.float16)).realize()
    x[1:9] = Tensor(np.ones(8, np.float16)) * 2
    assert x.tolist() == [0, *[2] * 8, 0]


def test_copies_between_devices(tmp_path):
    values = np.arange(8, dtype=np.int32)
    x = Tensor(values) + 1
    with lanemask.tinygrad.activate("gfx942"):
        y = (x.to(Device.DEFAULT) * 2).to("GFX1100:1") + 1
    on_disk = y.to(f"DISK:{tmp_path / 'y'}").realize()
    np.testing.assert_array_equal(on_disk.to("GFX1100").numpy(), values * 2 + 3)
    assert pickle.loads(pickle.dumps(x.realize())).tolist() == (values + 1).tolist()


def test_a_sum_over_shards():
    values = np.arange(8, dtype=np.float32).reshape(4, 2)
    x = Tensor(values).shard(("GFX1100", "GFX1100:1"), axis=0)
    np.testing.assert_array_equal(x.sum(0).numpy(), values.sum(0))


def test_a_tensor_without_a_device_is_computed_here_too(compiled):
    assert (Tensor.arange(5) * 31).tolist() == [0, 31, 62, 93, 124]
    assert len(compiled) == 1
    assert (Tensor(-5).item(), Tensor(0.5).item(), Tensor.ones(2).numpy().tolist()) == (-5, 0.5, [1, 1])


def test_saving_and_loading_do_not_open_the_cpu_device(monkeypatch, tmp_path):
    opened, find = set(), type(Device).__getitem__
    monkeypatch.setattr(type(Device), "__getitem__", lambda self, name: opened.add(name) or find(self, name))
    saved, loaded, path = {"w": Tensor([1.0, 2]) * 2}, {"w": Tensor([0.0, 0])}, str(tmp_path / "model")
    nn.state.safe_save(saved, path)
    nn.state.load_state_dict(loaded, nn.state.safe_load(path), verbose=False)
    assert loaded["w"].tolist() == [2, 4]
    assert "GFX1100" in opened
    assert "CPU" not in opened


def test_the_memory_of_an_array_is_used_in_place():
    values = np.arange(4, dtype=np.float32)
    x = Tensor.from_blob(values.ctypes.data, (4,), dtype=dtypes.float, device=Device.DEFAULT)
    x.assign(x * 2).realize()
    assert values.tolist() == [0, 2, 4, 6]


def test_a_search_times_its_candidates(compiled):
    values = np.arange(4, dtype=np.float32)
    with Context(BEAM=1):
        np.testing.assert_array_equal((Tensor(values) * 7).numpy(), values * 7)
    assert len(compiled) > 1


def test_more_work_takes_more_time(capsys):
    def seconds(size):
        x = Tensor.empty(size).realize()
        GlobalCounters.reset()
        with Context(DEBUG=2):
            (x * 5).realize()
        return GlobalCounters.time_sum_s

    assert 0 < seconds(128) < seconds(1 << 21)


def test_no_step_limit_ends_a_long_kernel(monkeypatch):
    limits, run = [], device.run_on_host
    monkeypatch.setattr(device, "run_on_host", lambda *a, max_steps: limits.append(max_steps) or run(*a))
    assert (Tensor([1.0, 2.0]) * 9).tolist() == [9, 18]
    assert limits[0] > dispatch.DEFAULT_MAX_STEPS * 10**6


@pytest.mark.parametrize(
    "program",
    [
        lambda: Tensor.empty(5) + 1,
        lambda: Tensor([1.0, 2, 3]).pad((3, 4)).sum(),
        lambda: Tensor([4, 5]) // Tensor([0, 2]),
        lambda: Tensor([4, 5], dtype=dtypes.int64) % Tensor([0, 2], dtype=dtypes.int64),
        lambda: Tensor([4, 5]) // 0,
        lambda: Tensor([4, 5]) % 0,
        lambda: Tensor([1e30, float("nan"), -1e30]).cast(dtypes.int32),
        lambda: Tensor([1e30, float("nan"), -1e30]).cast(dtypes.uint64),
        lambda: Tensor([4, 5]) << 40,
        lambda: Tensor([4, 5]) >> Tensor([1, 40]),
        lambda: Tensor([2**31 - 1]) + Tensor([1]),
    ],
)
def test_what_a_gpu_runs_without_complaint_is_no_fault(program):
    result = program()
    assert result.numpy().shape == result.shape


def test_a_float_wraps_into_a_byte_as_it_does_with_llvm():
    assert Tensor([-1.5, 300.0]).cast(dtypes.uint8).tolist() == [255, 44]


def test_an_access_out_of_bounds_names_its_buffer():
    def one_too_far(out):
        index = UOp.range(4, 0)
        return out.index(index + 1).store(1.0).end(index).sink(arg=KernelInfo(name="too_far"))

    with pytest.raises(lanemask.Error, match=r"in too_far, .*outside .*data0"):
        Tensor.empty(4).custom_kernel(fxn=one_too_far)[0].realize()


def test_a_kernel_that_lanemask_did_not_compile_is_refused():
    gpu = Device[Device.DEFAULT]
    with pytest.raises(lanemask.Error, match="given as assembly or as a binary is not supported"):
        gpu.runtime(TinyELF(b"\x7fELF", "k", gpu.renderer.target, ()))
