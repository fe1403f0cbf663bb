"""Hunts for faults of Tx81's compiler that tilesat walks into, by executing random kernels before and after it.

    python benches/tx81_fuzz.py path/to/tsingmicro-opt --kernels 2000 --seed 7 --out found [-- TILESAT_OPTIONS]

The right answers are those of tilesat's interpreter. Only kernels that tilesat changes and calls legal are executed.
The exit status is 1 if a kernel was right and no longer is, or newly lowers and is wrong with no warning.
"""

from __future__ import annotations

import argparse
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from tx81_runs import Job, Result, add_answers, describe, execute, parse_arguments

from common import batch, expect, finish, scratch, tilesat  # isort: skip

# The judge lacks these ops and types, and its addresses are not the interpreter's.
FOREIGN = re.compile(r"\b(ttg|tle|dsa)\.|f8E|ptr_to_int")
CASES_AT_ONCE = 500

Report = dict[str, Any]


def changed_kernels(args: argparse.Namespace, folder: Path) -> Iterator[tuple[Path, Report]]:
    """Each has its launch beside it, and its optimized form in the folder `after`."""
    for first in count(0, CASES_AT_ONCE):
        made = folder / str(first)
        cases = ["--seed", str(args.seed), "--first-case", str(first), "--cases", str(CASES_AT_ONCE)]
        tilesat("fuzz", "--target", "tx81", *cases, "--generate-only", "--launches", "-o", made)
        launched = [path for path in sorted(made.glob("*.mlir")) if path.with_suffix(".launch.json").is_file()]
        plain = [path for path in launched if not FOREIGN.search(path.read_text())]
        for report in batch(plain, "tx81", folder / "after", *args.options):
            if report["status"] == "improved" and report["legal_after"]:
                yield made / Path(report["path"]).name, report


def keep(kernel: Path, optimized: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(optimized, folder / f"{kernel.stem}.optimized.mlir")
    for ending in ".mlir", ".launch.json", ".safetensors":
        shutil.copy(kernel.with_suffix(ending), folder)


def verdict(before: Result, after: Result, report: Report) -> str | None:
    """What is amiss, if anything. The first three are tilesat's failures, and the others gaps in its model."""
    is_silent = after["status"] == "wrong" and not report["hazards"]
    if before["status"] == "right" and after["status"] == "wrong":
        return "right, then wrong"
    if before["status"] == "right" and after["status"] == "does-not-lower":
        return "right, then refused"
    if before["status"] == "does-not-lower" and is_silent:
        return "refused, then wrong with no warning"
    if is_silent:
        return "wrong with no warning before and after"
    return "refused, but called legal" if after["status"] == "does-not-lower" else None


FAILURES = ("right, then wrong", "right, then refused", "refused, then wrong with no warning")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kernels", type=int, default=2000, help="how many to execute")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep each kernel with something amiss here, in a folder by kind")
    args = parse_arguments(parser)

    found: dict[str, list[str]] = {kind: [] for kind in FAILURES}
    with scratch() as folder:
        reports = dict(islice(changed_kernels(args, folder), args.kernels))
        for kernel in reports:
            add_answers(kernel)
        before = execute(args, {path.name: Job(path) for path in reports})
        after = execute(args, {it.name: Job(folder / "after" / it.name, it, before[it.name]) for it in reports})
        for kernel, report in reports.items():
            if kind := verdict(before[kernel.name], after[kernel.name], report):
                found.setdefault(kind, []).append(f"{kernel.name}: {describe(after[kernel.name])}")
                if args.out:
                    keep(kernel, folder / "after" / kernel.name, args.out / re.sub(r"\W+", "-", kind))

    for (old, new), number in Counter((before[it]["status"], after[it]["status"]) for it in after).most_common():
        print(f"{number:6}  {old} -> {new}")
    for kind, lines in found.items():
        if kind in FAILURES:
            expect(not lines, f"{kind}: {len(lines)}")
        else:
            print(f"     {kind}: {len(lines)}")
        print("".join(f"       {line}\n" for line in lines if kind in FAILURES or args.out), end="")
    finish()


if __name__ == "__main__":
    main()
