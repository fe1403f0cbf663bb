"""Installs the Python package outside the checkout, and runs its tests there with real Triton and no GPU."""

import os
import shutil
import sys

from common import ROOT, TILESAT, expect, finish, run, scratch

with scratch() as folder:
    # Building writes beside the sources, so it works on a copy.
    source = shutil.copytree(ROOT / "python", folder / "source", ignore=shutil.ignore_patterns("build", "bin"))
    os.environ["TILESAT_BINARY"] = str(TILESAT)
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", folder / "site", source)
    del os.environ["TILESAT_BINARY"]
    tests = shutil.move(source / "tests", folder)
    shutil.rmtree(source)

    os.environ["PYTHONPATH"] = str(folder / "site")
    done = run(sys.executable, "-m", "pytest", "--quiet", "-p", "no:cacheprovider", tests, check=False)
    if done.returncode != 0:
        print(done.stdout, done.stderr)
    expect(done.returncode == 0, f"the installed package: {done.stdout.strip().splitlines()[-1]}")
finish()
