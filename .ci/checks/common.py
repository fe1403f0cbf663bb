"""What the checks share: where things are, running tilesat, and reporting figures."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
TILESAT = Path(os.environ.get("TILESAT", ROOT / "target/release/tilesat")).resolve()
SHARED = Path(os.environ.get("SHARED", ROOT.parent / "shared")).resolve()
TRITON_ADAPTER_OPT = os.environ.get("TRITON_ADAPTER_OPT", "triton-adapter-opt")
CORPUS = SHARED / "corpus"
CASES = SHARED / "cases"
# The folders of the corpus that hold real TTIR with recorded launches.
KERNEL_FOLDERS = ("flaggems", "liger", "inductor")
IR_ENDINGS = (".ttir", ".ttgir", ".mlir")

Argument = str | Path

_misses: list[str] = []


def run(*command: Argument, check: bool = True, stdin: str | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a program and captures its output. With `check`, its failure ends the script."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if check and done.returncode != 0:
        sys.exit(f"`{' '.join(map(str, command))}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def tilesat(*args: Argument, check: bool = True, stdin: str | None = None) -> subprocess.CompletedProcess[str]:
    return run(TILESAT, *args, check=check, stdin=stdin)


def tool(name: str, *args: Argument) -> subprocess.CompletedProcess[str]:
    """Runs one of the shared judges, such as `triton_accepts.py`, whatever its verdict."""
    return run(sys.executable, SHARED / "tools" / name, *args, check=False)


def ir_files(*folders: Path) -> list[Path]:
    return sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in IR_ENDINGS)


def batch(paths: Iterable[Path], target: str, out: Path, *options: Argument) -> list[dict[str, Any]]:
    """Optimizes `paths` into `out`, and returns the report's kernels, failed ones included."""
    report = out / "report.json"
    report.unlink(missing_ok=True)
    done = tilesat("batch", *paths, "--target", target, "-o", out, "--report", report, *options, check=False)
    if not report.exists():
        sys.exit(f"`tilesat batch` exited with {done.returncode}:\n{done.stderr}")
    kernels: list[dict[str, Any]] = json.loads(report.read_text())["kernels"]
    return kernels


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="tilesat-") as folder:
        yield Path(folder)


def expect(holds: bool, figure: str) -> None:
    """Prints a figure, and remembers a miss for `finish`."""
    print(f"{'ok  ' if holds else 'MISS'} {figure}", flush=True)
    if not holds:
        _misses.append(figure)


def finish() -> NoReturn:
    sys.exit(f"{len(_misses)} missed" if _misses else 0)
