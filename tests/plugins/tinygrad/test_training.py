"""The example's network learns, as it does on tinygrad's CPU device."""

import sys
from pathlib import Path

import judges
import numpy as np

EXAMPLE = Path(__file__).parents[3] / "examples" / "tinygrad_training.py"


def test_the_loss_falls_and_follows_that_of_the_cpu(monkeypatch, tmp_path):
    for name, value in {"CC": judges.llvm("clang"), "XDG_CACHE_HOME": tmp_path, "PARALLEL": 0, "SPEC": 0}.items():
        monkeypatch.setenv(name, str(value))
    header, *rows = judges.run(sys.executable, EXAMPLE, "gfx1201").splitlines()
    _, emulated, cpu = np.loadtxt(rows).T
    assert header.split() == ["step", "gfx1201", "CPU"]
    np.testing.assert_allclose(emulated, cpu, rtol=1e-3)
    assert emulated[-3:].mean() < emulated[0] / 2
