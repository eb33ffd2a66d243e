import subprocess
import sys

import pytest

import lanemask


def test_without_triton_the_plug_in_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(lanemask.Error, match=r"pip install 'lanemask\[triton\]'"):
        lanemask.triton.activate("gfx942")


def test_a_triton_that_lacks_what_the_plug_in_imports_is_named(tmp_path):
    (tmp_path / "triton.py").write_text("__version__ = '3.1.0'")
    command = [sys.executable, "-c", "import lanemask; lanemask.triton.activate('gfx942')"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    assert "Error: error: this is not Triton 3.7 to 3.9" in errors
