import pytest


@pytest.fixture(scope="package", autouse=True)
def settings(tmp_path_factory):
    """The cache is the session's own. tinygrad starts no workers, and spends no time on checking itself."""
    helpers = pytest.importorskip("tinygrad.helpers")
    with pytest.MonkeyPatch.context() as patch, helpers.Context(PARALLEL=0, SPEC=0, TRACEMETA=0):
        patch.setattr(helpers, "CACHEDB", str(tmp_path_factory.mktemp("tinygrad") / "cache.db"))
        patch.setattr(helpers, "_db_connection", None)
        patch.setattr(helpers, "_db_tables", set())
        yield


@pytest.fixture
def compiled(monkeypatch):
    """The IR that reaches lanemask during the test."""
    from lanemask.tinygrad.compiler import LanemaskCompiler

    texts, compile = [], LanemaskCompiler.compile
    monkeypatch.setattr(LanemaskCompiler, "compile", lambda self, text: texts.append(text) or compile(self, text))
    return texts
