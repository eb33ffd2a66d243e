"""The `lanemask` command, with a mock of the CUDA driver whose GPU knows one kernel: saxpy."""

import ctypes
import runpy
import struct
import sys
from pathlib import Path

from lanemask.cli.main import main

sys.path.insert(0, str(Path(__file__).parents[1]))
mock = runpy.run_path(str(Path(__file__).parents[1] / "runtime/test_cuda.py"))


class SaxpyDriver(mock["MockDriver"]):
    def cuModuleLoadDataEx(self, image, *_):
        assert b".entry saxpy" in image
        return self._acquire("module")

    def cuLaunchKernel(self, *arguments):
        slots = struct.unpack("4Q", ctypes.string_at(arguments[-2], 32))
        x, y = (ctypes.POINTER(ctypes.c_float).from_address(slot) for slot in slots[:2])
        a, n = ctypes.c_float.from_address(slots[2]).value, ctypes.c_int.from_address(slots[3]).value
        for i in range(n):
            y[i] += a * x[i]
        return self._succeed()


sys.modules["cuda.bindings.driver"] = SaxpyDriver()
sys.exit(main())
