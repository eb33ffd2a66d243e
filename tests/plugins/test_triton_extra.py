import sys

import pytest

import lanemask


def test_without_triton_the_plug_in_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(lanemask.Error, match=r"pip install 'lanemask\[triton\]'"):
        lanemask.triton.activate("gfx942")
