"""On every target, each optimized kernel gives its original's bits in the interpreter, and reads no other memory.

Each kernel of the corpus is tried on two of the four targets, and each case on all. Targets that are named as arguments
get the whole corpus.
"""

from __future__ import annotations

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CASES, CORPUS, KERNEL_FOLDERS, batch, expect, finish, scratch, tilesat

TARGETS = sys.argv[1:] or ("sunrise", "tx81", "ascend", "sm90")
FOLDERS = [
    *(CORPUS / name for name in (*KERNEL_FOLDERS, "ttgir", "extracts")),
    *(CASES / name for name in ("wrong-code", "bubble-up", "staging", "tiles")),
]
# A TTGIR file has the launch of the TTIR file that it was made from.
LAUNCHES = {path.name: path for folder in KERNEL_FOLDERS for path in (CORPUS / folder).glob("*.launch.json")}


def launch_of(kernel: Path) -> Path | None:
    beside = kernel.with_suffix(".launch.json")
    return beside if kernel.with_suffix(".safetensors").exists() else LAUNCHES.get(beside.name)


def difference(pair: tuple[Path, Path]) -> str | None:
    """Kernels with no recorded launch are run on generated inputs, where those can be made."""
    original, optimized = pair
    launch = launch_of(original)
    options = [*(["--launch", str(launch)] if launch else []), *(["--lenient-memory"] * ("extracts" in original.parts))]
    done = tilesat("verify", original, optimized, "--same-reads", *options, check=False)
    is_beyond_reach = done.returncode == 2 and done.stderr.startswith(str(original))
    if is_beyond_reach and (launch is None or original.parent.name == "ttgir"):
        return None
    return done.stderr.splitlines()[0] if done.returncode else ""


def check(target: str, out: Path) -> None:
    pairs, failed = [], []
    for folder in FOLDERS:
        inputs = sorted(path for path in folder.iterdir() if path.suffix in (".ttir", ".ttgir", ".mlir"))
        if not sys.argv[1:] and folder.name in KERNEL_FOLDERS:
            inputs = inputs[TARGETS.index(target) % 2 :: 2]
        for kernel in batch(inputs, target, out / folder.name):
            if kernel["status"] == "improved":
                pairs.append((folder / kernel["path"], out / folder.name / kernel["path"]))
            elif kernel["status"] == "failed":
                failed.append(kernel["error"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(difference, pairs))
    wrong = failed + [verdict for verdict in verdicts if verdict]
    for why in wrong:
        print(f"     {why}")
    same, skipped = verdicts.count(""), verdicts.count(None)
    expect(not wrong, f"{target}: {same} changed kernels are the same, {len(wrong)} are not, {skipped} cannot be run")


for name in TARGETS:
    with scratch() as folder:
        check(name, folder)
finish()
