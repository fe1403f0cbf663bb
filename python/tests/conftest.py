import warnings

import pytest
import tilesat
from tilesat._program import executable


@pytest.fixture(autouse=True)
def fresh_triton(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tilesat._summary, "_kernels", {})
    # A failure of tilesat's is only a warning, and must not pass unseen.
    warnings.simplefilter("error", tilesat.TilesatWarning)
    yield
    tilesat.disable()


@pytest.fixture
def doubling(tmp_path):
    """A rule that is wrong, so that its effect cannot be mistaken for anything else."""
    path = tmp_path / "mine.rules"
    path.write_text("(rule mine (math.sin ?x) => (arith.addf ?x ?x))")
    return path


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a shell script in the program's place. It can call the real one as `$REAL`."""
    monkeypatch.setenv("REAL", str(executable()))

    def install(script):
        path = tmp_path / "stand-in"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("TILESAT_BINARY", str(path))

    return install
