"""Puts the `tilesat` program into the wheel, and its source into the source distribution."""
# mypy: disable-error-code="import-untyped, misc"

import json
import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
CRATE = HERE / "crate" if (HERE / "crate").is_dir() else HERE.parent


def cargo(*args: str) -> list[str]:
    if shutil.which("cargo") is None:
        raise SystemExit("building tilesat needs Rust (https://rustup.rs), or a built program in $TILESAT_BINARY")
    return subprocess.run(
        ["cargo", *args], cwd=CRATE, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()


def program() -> Path:
    if built := os.environ.get("TILESAT_BINARY"):
        return Path(built)
    messages = cargo("build", "--release", "--locked", "--bin=tilesat", "--message-format=json-render-diagnostics")
    return next(Path(message["executable"]) for message in map(json.loads, messages) if message.get("executable"))


class BuildWithProgram(build_py):
    def run(self) -> None:
        super().run()
        folder = (HERE if self.editable_mode else Path(self.build_lib)) / "tilesat" / "bin"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(program(), folder / ("tilesat.exe" if os.name == "nt" else "tilesat"))
        # Python runs this file when it starts, which is how `TILESAT_TARGET` works with no change to a script.
        shutil.copy(HERE / "tilesat.pth", self.build_lib)


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class SourceWithCrate(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for name in cargo("package", "--list", "--allow-dirty"):
            # The list also names files that cargo would generate.
            if (CRATE / name).is_file():
                copy = Path(base_dir, "crate", name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(CRATE / name, copy)


setup(
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithProgram, "bdist_wheel": WheelForAnyPython, "sdist": SourceWithCrate},
)
