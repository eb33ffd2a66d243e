"""`activate()` without a target, on a stand-in for an AMD GPU. Nothing here opens a real one.

tinygrad's own AMDProgram loads each code object into the stand-in's memory. The emulator then runs it.
"""

import itertools
import sys
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

import lanemask
import lanemask.tinygrad

pytest.importorskip("tinygrad")
from elftools.elf.elffile import ELFFile
from tinygrad import Context, Device, Tensor
from tinygrad.device import Compiled, TinyELF
from tinygrad.renderer import Renderer
from tinygrad.runtime.ops_amd import AMDProgram

from lanemask.tinygrad import checking
from lanemask.tinygrad.device import EmulatedKernel, HostAllocator
from lanemask.tinygrad.renderer import renderer_for

# Its array is indexed by what it loads, so it needs scratch memory, and it has LDS.
KERNEL = """@local = internal addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @k(i32* noalias %data0, i32 %n) {
  %array = alloca [4000 x i32]
  %i = load i32, i32* %data0
  %at = getelementptr i32, i32* %array, i32 %i
  store volatile i32 %n, i32* %at
  store volatile i32 %n, ptr addrspace(3) @local
  ret void
}"""


class StandInKernel(EmulatedKernel):
    pass


class StandIn(Compiled):
    processor = "gfx1100"

    def __init__(self, device):
        super().__init__(device, HostAllocator(self), [Renderer], StandInKernel, arch=self.processor)


def forget_devices():
    Device.get_class.cache_clear()
    Device._Device__get_canonicalized_item.cache_clear()
    Device._opened_devices -= {"AMD", "AMD:1"}


@pytest.fixture
def gpu(monkeypatch):
    module = ModuleType("tinygrad.runtime.ops_amd")
    module.AMDDevice = StandIn
    monkeypatch.setitem(sys.modules, module.__name__, module)
    forget_devices()
    with Context(DEV="AMD"):
        yield
    forget_devices()


def test_only_the_compiler_is_replaced(gpu, compiled):
    with lanemask.tinygrad.activate("gfx942"), lanemask.tinygrad.activate():
        assert (Device.DEFAULT, type(Device.default)) == ("AMD", StandIn)
        assert (Tensor([1, 2]) * 77).tolist() == [77, 154]
        assert (Tensor([1, 2], device="AMD:1") * 78).tolist() == [78, 156]
        assert Device.default.renderer.suffix != Renderer.suffix  # the key of a BEAM search's result
    assert len(compiled) == 2
    assert type(Device.default.renderer) is type(Device["AMD:1"].renderer) is Renderer


def test_a_check_sees_the_contents_of_the_buffers(gpu, monkeypatch):
    seen, check = [], checking.check
    monkeypatch.setattr(checking, "check", lambda *given: seen.append(given[1][1].view(np.int32)) or check(*given))
    with lanemask.tinygrad.activate(check=True):
        assert (Tensor([1, 2]) * 77).tolist() == [77, 154]
        with lanemask.tinygrad.activate():
            assert (Tensor([3, 4]) * 77).tolist() == [231, 308]
    assert [buffer.tolist() for buffer in seen] == [[1, 2]]


def test_a_gpu_that_lanemask_has_no_code_for(gpu, monkeypatch):
    monkeypatch.setattr(StandIn, "processor", "gfx950")
    with pytest.raises(lanemask.Error, match="cannot use the target 'gfx950'"):
        lanemask.tinygrad.activate()


def test_no_gpu(gpu, monkeypatch):
    monkeypatch.setattr(StandIn, "__init__", lambda self, device: open("/no/such/driver"))  # noqa: SIM115
    with pytest.raises(lanemask.Error, match=r"finds no AMD GPU on this machine .*: give a target"):
        lanemask.tinygrad.activate()


@pytest.mark.parametrize(("processor", "version"), [("gfx1100", 11), ("gfx1201", 12), ("gfx942", 9)])
def test_tinygrad_loads_the_code_object(processor, version, tmp_path):
    renderer, images, scratch = renderer_for("AMD", processor), [], []
    lib = renderer.compiler.compile(KERNEL)
    device = SimpleNamespace(
        allocator=SimpleNamespace(
            alloc=lambda size, _: SimpleNamespace(va_addr=0, size=size),
            _copyin=lambda _, image: images.append(bytes(image)),
            free=lambda *_: None,
        ),
        iface=SimpleNamespace(props={"lds_size_in_kb": 64}),
        target=(version,),
        sqtt_enabled=False,
        prof_prg_counter=itertools.count(),
        synchronize=lambda: None,
        _ensure_has_local_memory=scratch.append,
    )
    loaded = AMDProgram(device, TinyELF(lib, "k", renderer.target, ()))

    (tmp_path / "k.hsaco").write_bytes(lib)
    with (tmp_path / "k.hsaco").open("rb") as file:
        elf = ELFFile(file)
        code, symbols = elf.get_section_by_name(".text").data(), elf.get_section_by_name(".dynsym")
        assert [symbols.get_symbol_by_name(name)[0]["st_value"] for name in ("k", "k.kd")] == [
            loaded.prog_addr,
            loaded.aql_prog_addr,
        ]
    assert images[0][loaded.prog_addr :].startswith(code)
    assert (loaded.group_segment_size, loaded.wave32) == (256, version != 9)
    assert loaded.kernargs_segment_size >= 12
    assert scratch[0] >= 16000
    # Of the user SGPRs, tinygrad fills only those of the scratch buffer, the dispatch packet and the arguments.
    assert images[0][loaded.aql_prog_addr + 56] & 0x7F & ~0b1011 == 0


@pytest.mark.parametrize("variable", ["constant i32 5", "global ptr addrspace(1) @table"])
def test_what_the_loader_would_get_wrong_is_refused(variable):
    with pytest.raises(lanemask.Error, match="no constants or pointers in global variables"):
        renderer_for("AMD", "gfx1100").compiler.compile(f"@table = addrspace(1) {variable}\n{KERNEL}")
