import os

import pytest

import lanemask.triton


@pytest.fixture(scope="session", autouse=True)
def cold_cache(tmp_path_factory):
    """Triton's cache is the session's own, unless the environment names one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", os.environ.get("TRITON_CACHE_DIR", str(tmp_path_factory.mktemp("triton"))))
        patch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
        yield


@pytest.fixture(autouse=True)
def seed():
    pytest.importorskip("torch").manual_seed(0)


@pytest.fixture(params=["gfx1100", "gfx1201", "gfx942", "sm_90"])
def target(request):
    with lanemask.triton.activate(request.param):
        yield request.param


@pytest.fixture(params=["gfx942", "sm_90"])
def vendor(request):
    """For what does not depend on the generation."""
    with lanemask.triton.activate(request.param):
        yield request.param
