"""Optimizes the corpus for Tx81, executes what the vendor's compiler makes of it, and prints the figures.

    python benches/tx81_vendor.py path/to/tsingmicro-opt --cache ~/.cache/tx81 [-- TILESAT_OPTIONS]

The originals' results are the recorded ones. Cycles are counted work with estimated weights, not timings. The exit
status is 1 if a figure misses its mark. Needs numpy, scipy, ml_dtypes and a C compiler.
"""

from __future__ import annotations

import argparse
import csv
import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scipy.stats import spearmanr
from tx81_runs import Job, Result, describe, execute, parse_arguments

from common import CORPUS, KERNEL_FOLDERS, batch, expect, finish, scratch  # isort: skip

MOST_DEARER = 1.1
# Of an original with recorded outputs, of one without, and of the optimized form of that.
PASSES = ("right", "ran", "same")
FAILS = ("wrong", "different")


@dataclass
class Kernel:
    name: str
    before: Result
    after: Result
    report: dict[str, Any]

    def passes_twice(self) -> bool:
        return self.before["status"] in PASSES and self.after["status"] in ("right", "same")

    def gain(self) -> float:
        return float(max(1, self.before["cycles"]) / max(1, self.after["cycles"]))

    def modelled_gain(self) -> float:
        return float(max(1, self.report["cost_before"]) / max(1, self.report["cost_after"]))

    def findings(self) -> str:
        found = self.report["illegal"] + self.report["hazards"]
        return "; ".join(f"line {finding['line']}: {finding['message']}" for finding in found)

    def row(self) -> dict[str, object]:
        return {
            "kernel": self.name,
            "before": self.before["status"],
            "after": self.after["status"],
            "cycles_before": self.before.get("cycles"),
            "cycles_after": self.after.get("cycles"),
            "gain": f"{self.gain():.3f}" if "cycles" in self.before and "cycles" in self.after else None,
            "modelled_gain": f"{self.modelled_gain():.3f}",
            "legal": self.report["legal_after"],
            "result": describe(self.after),
            "findings": self.findings(),
        }


def measure(args: argparse.Namespace, root: Path, folders: list[Path], out: Path) -> list[Kernel]:
    records = json.loads((root / "tx81-executed.json").read_text())
    paths = sorted(path for folder in folders for path in folder.rglob("*.ttir") if args.only in str(path))
    jobs, reports = {}, {}
    for folder in sorted({path.parent for path in paths[:: args.every]}):
        chosen = [path for path in paths[:: args.every] if path.parent == folder]
        outputs = out / folder.relative_to(CORPUS)
        by_file = {Path(report["path"]).name: report for report in batch(chosen, "tx81", outputs, *args.options)}
        for path in chosen:
            name = path.relative_to(root).as_posix()
            jobs[name], reports[name] = Job(outputs / path.name, path, records[name]), by_file[path.name]
    return [Kernel(name, records[name], after, reports[name]) for name, after in execute(args, jobs).items()]


def expect_none(claim: str, kernels: list[Kernel], most: int = 0) -> None:
    expect(len(kernels) <= most, f"{claim}: {len(kernels)}")
    for kernel in kernels:
        gain = f", gain {kernel.gain():.2f}" if kernel.passes_twice() else ""
        print(f"       {kernel.name}: {describe(kernel.after)}{gain}")


def report_gains(kernels: list[Kernel], marks: dict[str, float]) -> None:
    sound = [kernel for kernel in kernels if kernel.passes_twice()]
    if not sound:
        return expect(False, "no kernel passes both before and after")
    gains = [kernel.gain() for kernel in sound]
    figures = {
        "geometric mean": statistics.geometric_mean(gains),
        "median": statistics.median(gains),
        "summed": sum(it.before["cycles"] for it in sound) / sum(it.after["cycles"] for it in sound),
    }
    for kind, gain in figures.items():
        expect(gain >= marks.get(kind, 1), f"gain over {len(sound)} kernels, {kind}: {gain:.2f}")
    expect_none("over 10% dearer", [kernel for kernel in sound if kernel.gain() < 1 / MOST_DEARER])
    correlation = spearmanr(gains, [kernel.modelled_gain() for kernel in sound]).statistic
    expect(correlation >= 0.85, f"rank correlation of modelled and executed gains: {correlation:.3f}")


def report_findings(kernels: list[Kernel]) -> None:
    """How well the model foresees what does not lower, and what comes out wrong."""
    stopped = [it for it in kernels if it.before["status"] != "does-not-lower" == it.after["status"]]
    expect_none("no longer lower", stopped)
    failing = [kernel for kernel in kernels if kernel.after["status"] in FAILS]
    expect_none("wrong with no warning", [kernel for kernel in failing if not kernel.report["hazards"]])
    warned = [kernel for kernel in kernels if kernel.report["hazards"] and kernel.after["status"] in PASSES]
    print(f"     have a warning, but pass on their launch: {len(warned)}")
    agreed = sum(it.report["legal_after"] == (it.after["status"] != "does-not-lower") for it in kernels)
    expect(agreed >= 0.98 * len(kernels), f"the model knows whether the output lowers: {agreed} of {len(kernels)}")


def report_kernels(kernels: list[Kernel]) -> None:
    report_gains(kernels, {"geometric mean": 3.0, "median": 1.5})
    launched = [kernel for kernel in kernels if (CORPUS / kernel.name).with_suffix(".launch.json").is_file()]
    before, after = (sum(getattr(it, side)["status"] == "right" for it in launched) for side in ("before", "after"))
    expect(after * 671 >= 635 * len(launched), f"right: {after} of {len(launched)}, from {before}")
    expect_none(
        "were right and are not", [it for it in kernels if it.before["status"] == "right" != it.after["status"]]
    )
    report_findings(kernels)


def report_models(kernels: list[Kernel]) -> None:
    report_gains(kernels, {"geometric mean": 10.0, "summed": 3.5})
    lowered = sum(kernel.after["status"] != "does-not-lower" for kernel in kernels)
    expect(lowered >= 0.97 * len(kernels), f"lower: {lowered} of {len(kernels)} ({lowered / len(kernels):.1%})")
    failing = [kernel for kernel in kernels if kernel.after["status"] in FAILS]
    expect_none("different, with a warning", [kernel for kernel in failing if kernel.report["hazards"]], most=3)
    report_findings(kernels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--suite", choices=["kernels", "models"], help="only the real kernels, or only the models")
    parser.add_argument("--only", default="", metavar="TEXT", help="only kernels with this in their path")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth kernel, as a sample")
    parser.add_argument("--out", type=Path, help="keep the optimized kernels in this folder")
    parser.add_argument("--table", type=Path, help="write one line for each kernel here, as TSV")
    args = parse_arguments(parser)

    suites = {
        "kernels": (CORPUS, [CORPUS / folder for folder in KERNEL_FOLDERS], report_kernels),
        "models": (CORPUS / "models", [CORPUS / "models"], report_models),
    }
    rows = []
    for suite, (root, folders, report) in suites.items():
        with scratch() as temporary:
            kernels = measure(args, root, folders, args.out or temporary) if args.suite in (None, suite) else []
        if kernels:
            print(f"== {suite}")
            report(kernels)
            rows += [kernel.row() for kernel in kernels]
    if not rows:
        sys.exit("no kernel was chosen")
    if args.table:
        with args.table.open("w", newline="") as table:
            writer = csv.DictWriter(table, rows[0].keys(), delimiter="\t", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    finish()


if __name__ == "__main__":
    main()
