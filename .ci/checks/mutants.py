"""With generated inputs alone, `verify` tells a kernel from one with `arith.subf` for every `arith.mulf`."""

from __future__ import annotations

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CORPUS, KERNEL_FOLDERS, expect, finish, ir_files, tilesat


def verdict(kernel: Path, text: str) -> int:
    return tilesat("verify", kernel, "-", stdin=text, check=False).returncode


kernels = ir_files(*(CORPUS / folder for folder in KERNEL_FOLDERS))
originals = {kernel: kernel.read_text() for kernel in kernels}
mutants = {
    kernel: text.replace("arith.mulf", "arith.subf") for kernel, text in originals.items() if "arith.mulf" in text
}
with ThreadPoolExecutor(os.cpu_count()) as pool:
    caught = Counter(pool.map(verdict, mutants, mutants.values()))
    itself = Counter(pool.map(verdict, originals, originals.values()))
expect(
    caught[1] >= 0.8 * len(mutants),
    f"mutants: {caught[1]} of {len(mutants)} caught, {caught[0]} passed, {caught[2]} cannot be verified",
)
expect(
    itself[0] + itself[2] == len(kernels),
    f"against themselves: {itself[0]} of {len(kernels)} passed, {itself[1]} failed, {itself[2]} cannot be verified",
)
finish()
