import pytest
import tilesat


@pytest.fixture(autouse=True)
def fresh_triton(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    yield
    tilesat.disable()


@pytest.fixture
def doubling(tmp_path):
    """A rule that is wrong, so that its effect cannot be mistaken for anything else."""
    path = tmp_path / "mine.rules"
    path.write_text("(rule mine (math.sin ?x) => (arith.addf ?x ?x))")
    return path
