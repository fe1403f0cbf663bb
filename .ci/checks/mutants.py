"""With generated inputs alone, `verify` tells wrong kernels from right ones, and can judge nearly the whole corpus.

Half of the kernels have their output verified, for one target each, and every third kernel is mutated. With
`--every-target` all of that is done for all, and each kernel is also verified against itself.
"""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CORPUS, KERNEL_FOLDERS, batch, expect, finish, ir_files, scratch, tilesat

TARGETS = ("sunrise", "tx81", "ascend", "sm90")
# A dot, with its accumulator and the type of its result.
DOT = re.compile(r"tt\.dot %[^,]+, %[^,]+, (%[\w#]+).* -> (tensor<[^>]+>)")


def verdict(kernel: Path, text: str) -> int:
    return tilesat("verify", kernel, "-", stdin=text, check=False).returncode


def tally(what: str, versions: dict[Path, str]) -> tuple[Counter[int], str]:
    """How often `verify` ends with each status for these versions of kernels, and that in words."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        codes = Counter(pool.map(verdict, versions, versions.values()))
    return codes, f"{what}: of {len(versions)}, {codes[0]} pass, {codes[1]} fail and {codes[2]} cannot be verified"


def outputs(kernels: list[Path], target: str) -> dict[Path, str]:
    with scratch() as out:
        for folder in KERNEL_FOLDERS:
            batch([kernel for kernel in kernels if kernel.parent.name == folder], target, out / folder)
        return {kernel: (out / kernel.parent.name / kernel.name).read_text() for kernel in kernels}


def main() -> None:
    kernels = ir_files(*(CORPUS / folder for folder in KERNEL_FOLDERS))
    originals = {kernel: kernel.read_text() for kernel in kernels}

    is_thorough = "--every-target" in sys.argv
    with_products = [kernel for kernel in kernels if "arith.mulf" in originals[kernel]][:: 1 if is_thorough else 3]
    mutants = {kernel: originals[kernel].replace("arith.mulf", "arith.subf") for kernel in with_products}
    codes, figure = tally("`arith.subf` for each `arith.mulf`", mutants)
    expect(codes[1] >= 0.95 * len(mutants), figure)

    mutants = {it: DOT.sub(r"tt.bitcast \1 : \2 -> \2", text) for it, text in originals.items() if DOT.search(text)}
    codes, figure = tally("dots deleted", mutants)
    expect(codes[0] == 0 and codes[1] >= 0.8 * len(mutants), figure)

    if is_thorough:
        codes, figure = tally("against themselves", originals)
        expect(codes[0] + codes[2] == len(kernels), figure)

    for turn, target in enumerate(TARGETS):
        share = kernels if is_thorough else kernels[turn :: 2 * len(TARGETS)]
        codes, figure = tally(f"outputs for {target}", outputs(share, target))
        expect(codes[0] + codes[2] == len(share) and codes[0] >= 0.97 * len(share), figure)
    finish()


if __name__ == "__main__":
    main()
