"""What needs a process of its own: the switch in the environment, and PyTorch's threads and workers."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent
COMPILE = """
import sys, triton, kernels
for kernel in (kernels.sigmoid, kernels.upsampled):
    asm = triton.compile(kernels.source(kernel, kernels.TYPES), target=kernels.H100).asm
    print("tilesat.versioned" in asm["ttir"])
"""


def python(*args, **variables):
    path = os.pathsep.join([str(HERE), os.environ.get("PYTHONPATH", "")])
    environment = {**os.environ, "PYTHONPATH": path, **variables}
    done = subprocess.run([sys.executable, *args], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


# Python reads `.pth` files only in its own site folders, and the tests install the package elsewhere.
START = f"import site; site.addsitedir({str(Path(find_spec('tilesat').origin).parents[1])!r})\n"


def test_a_variable_switches_it_on_with_no_change_to_the_script():
    done = python("-c", START + COMPILE, TILESAT_TARGET="sm90", TILESAT_SUMMARY="1")
    assert done.stdout.split() == ["True", "False"]
    assert "tilesat: 1 changed, 1 unchanged, 0 failed" in done.stderr


def test_it_costs_a_script_nothing_that_does_not_ask_for_it():
    listed = START + "import sys; print([name in sys.modules for name in ('tilesat', 'triton')])"
    assert python("-c", listed).stdout == "[False, False]\n"
    assert python("-c", listed, TILESAT_TARGET="auto").stdout == "[True, False]\n"


def test_a_wrong_variable_gives_a_warning():
    done = python("-c", START + "import triton", TILESAT_TARGET="sm9")
    assert "tilesat stays off" in done.stderr and "sm90" in done.stderr


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_inductor_keeps_its_workers_and_they_have_the_hook(tmp_path):
    variables = {"TORCHINDUCTOR_COMPILE_THREADS": "2", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor")}
    assert python(HERE / "inductor_workers.py", **variables).stdout.endswith("all is well\n")
