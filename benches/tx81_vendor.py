"""Judges optimized kernels with Tsingmicro's own compiler.

    tilesat batch $SHARED/corpus --target tx81 -o out
    python benches/tx81_vendor.py path/to/tsingmicro-opt out

Each kernel under the folder is lowered as far as the `tx` dialect, and its commands are counted and weighted. The
result is compared with the recorded lowering of the corpus kernel of that name. These are estimates, not timings.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import importlib
import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / ".ci/checks"))

from common import CORPUS, SHARED, expect, finish
from tx81_records import Lowering, cycles, recorded_lowerings

sys.path.insert(0, str(SHARED / "tools"))
counter = importlib.import_module("tx81_lowering")

TOLERANCE = 1.05
COUNTS = ("dma_issued", "other_issued", "spm_accesses")


@dataclass
class Kernel:
    name: str
    before: Lowering
    after: Lowering

    def gain(self) -> float:
        return cycles(self.before) / cycles(self.after) if self.before["lowers"] and self.after["lowers"] else 1.0

    def row(self) -> list[object]:
        estimates = [round(cycles(side)) if side["lowers"] else "fails" for side in (self.before, self.after)]
        counts = [self.after.get(count, "") for count in COUNTS]
        loops = " ".join(f"{op}:{trips}" for op, (_, trips) in self.after.get("loops_by_op", {}).items())
        return [self.name, *estimates, f"{self.gain():.3f}", *counts, self.after.get("error", loops)]


def lower(compiler: str, path: Path, original: Path, cache: Path | None) -> Lowering:
    text, arguments = path.read_text(), counter.launch_arguments(original)
    key = hashlib.sha256(json.dumps([counter.without_locations(text), arguments]).encode()).hexdigest()
    if cache and (cache / key).exists():
        remembered: Lowering = json.loads((cache / key).read_text())
        return remembered
    lowering: Lowering = counter.lower(compiler, text, arguments)
    if cache:
        (cache / key).write_text(json.dumps(lowering))
    return lowering


def report(kernels: list[Kernel]) -> None:
    lowered = [kernel for kernel in kernels if kernel.before["lowers"]]
    worse = [kernel for kernel in lowered if kernel.gain() < 1 / TOLERANCE]
    broken = [kernel for kernel in lowered if not kernel.after["lowers"]]
    mended = [kernel for kernel in kernels if kernel.after["lowers"] and not kernel.before["lowers"]]
    for kernel in worse:
        print(f"worse   {kernel.name}: {kernel.gain():.2f}")
    for kernel in broken:
        print(f"broken  {kernel.name}: {kernel.after['error']}")
    for kernel in mended:
        print(f"mended  {kernel.name}")
    mean = statistics.geometric_mean([kernel.gain() for kernel in lowered] or [1.0])
    expect(mean >= 2, f"geometric mean gain over the {len(lowered)} kernels that lower: {mean:.3f}")
    expect(not worse, f"more than 5% worse: {len(worse)}")
    expect(not broken, f"stop lowering: {len(broken)}")
    print(f"     newly lowering: {len(mended)} of {len(kernels) - len(lowered)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compiler", help="the path of tsingmicro-opt")
    parser.add_argument("folder", type=Path, help="optimized kernels, under their names in the corpus")
    parser.add_argument("--table", type=Path, help="write one line for each kernel here, as TSV")
    parser.add_argument("--cache", type=Path, help="a folder that remembers this compiler's verdicts")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    if args.cache:
        args.cache.mkdir(parents=True, exist_ok=True)

    recorded = {Path(name).name: (name, lowering) for name, lowering in recorded_lowerings().items()}
    paths = [path for path in sorted(args.folder.rglob("*.ttir")) if path.name in recorded]
    if not paths:
        sys.exit(f"{args.folder} holds no kernel of the corpus")

    def judge(path: Path) -> Kernel:
        name, before = recorded[path.name]
        return Kernel(name, before, lower(args.compiler, path, CORPUS / name, args.cache))

    with ThreadPoolExecutor(args.jobs) as pool:
        kernels = list(pool.map(judge, paths))
    if args.table:
        with args.table.open("w", newline="") as table:
            writer = csv.writer(table, delimiter="\t", lineterminator="\n")
            writer.writerow(["kernel", "before", "after", "gain", *COUNTS, "loops or error"])
            writer.writerows(kernel.row() for kernel in kernels)
    report(kernels)
    finish()


if __name__ == "__main__":
    main()
