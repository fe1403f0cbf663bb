"""Installs the Python package outside the checkout, and runs its tests there on several releases of Triton."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CORPUS, KERNEL_FOLDERS, ROOT, TILESAT, expect, finish, ir_files, run, scratch

# Beside the Triton of this Python: folders that each hold another, as `pip install --target` leaves it.
OTHER_TRITONS = [folder for folder in os.environ.get("OTHER_TRITONS", "").split(os.pathsep) if folder]
# The hook is tried on every so many-th kernel of the corpus.
CORPUS_STRIDE = int(os.environ.get("CORPUS_STRIDE", "20"))


def install(folder: Path) -> Path:
    """Returns where the tests are."""
    # Building writes beside the sources, so it works on a copy.
    source = shutil.copytree(ROOT / "python", folder / "source", ignore=shutil.ignore_patterns("build", "bin"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(folder / "site"), str(source)]
    run("env", f"TILESAT_BINARY={TILESAT}", *pip)
    tests = shutil.move(source / "tests", folder)
    shutil.rmtree(source)
    return Path(tests)


def test(folder: Path, tests: Path, triton: str) -> tuple[bool, str]:
    python = ["env", f"PYTHONPATH={os.pathsep.join(filter(None, [str(folder / 'site'), triton]))}", sys.executable]
    version = run(*python, "-c", "import triton; print(triton.__version__)").stdout.strip()
    options = ["--quiet", "-p", "no:cacheprovider", f"--basetemp={folder / version}"]
    done = run(*python, "-m", "pytest", *options, tests, check=False)
    passed = done.returncode == 0
    return passed, f"Triton {version}: {done.stdout.splitlines()[-1] if passed else done.stdout + done.stderr}"


with scratch() as folder, ThreadPoolExecutor() as pool:
    tests = install(folder)
    sample = ir_files(*(CORPUS / name for name in KERNEL_FOLDERS))[::CORPUS_STRIDE]
    os.environ["TILESAT_TEST_KERNELS"] = os.pathsep.join(map(str, sample))
    # Each test starts Python, which would otherwise compile all of Triton's sources again.
    os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(folder / "bytecode"))
    for passed, outcome in pool.map(lambda triton: test(folder, tests, triton), ["", *OTHER_TRITONS]):
        expect(passed, outcome)
finish()
