#!/usr/bin/env python3
"""Sets the gains that a `tilesat batch` report models beside measured ones, as the table in docs/sm90.md."""

import argparse
import json
import statistics
from pathlib import Path

from scipy.stats import spearmanr

LONGEST_NAME = 44


def shortened(path: str) -> str:
    name = Path(path).stem.replace("_triton_", "_")
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 6]}…{name[-5:]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the JSON report of `tilesat batch`")
    parser.add_argument("times", type=Path, help="JSON with `kernels.PATH.{original_us,optimized_us,ratio,verdict}`")
    args = parser.parse_args()
    times = json.loads(args.times.read_text())["kernels"]
    kernels = sorted(json.loads(args.report.read_text())["kernels"], key=lambda kernel: times[kernel["path"]]["ratio"])

    print("| Kernel | Before (us) | After (us) | Measured | Modelled | Results |\n|---|--:|--:|--:|--:|---|")
    gains = []
    for kernel in kernels:
        time, modelled = times[kernel["path"]], kernel["cost_before"] / kernel["cost_after"]
        is_changed = kernel["status"] == "improved"
        if is_changed:
            gains.append((modelled, 1 / time["ratio"]))
        print(
            f"| `{shortened(kernel['path'])}` | {time['original_us']:.1f} | {time['optimized_us']:.1f} "
            f"| {1 / time['ratio']:.3f}x | {f'{modelled:.2f}x' if is_changed else 'unchanged'} | {time['verdict']} |"
        )
    print(f"\ngeometric mean: {statistics.geometric_mean(1 / time['ratio'] for time in times.values()):.3f}x")
    print(f"rank correlation over the {len(gains)} changed: {spearmanr(*zip(*gains, strict=True)).statistic:.2f}")


if __name__ == "__main__":
    main()
