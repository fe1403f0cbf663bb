"""How well `targets fit` recovers a target from numbers that are ten times off, on times from the model itself."""

from __future__ import annotations

import json
import random
import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / ".ci/checks"))

from common import CORPUS, KERNEL_FOLDERS, ir_files, scratch, tilesat

# Every so many-th kernel of the corpus is taken.
STRIDE = 4
# Shares cannot be ten times larger, and the others are no prices.
KEPT = re.compile(r".*_share|local_bytes|line_bytes|max_stages|least_gain|cycles_per_microsecond|parallel_programs")


def spoiled(text: str) -> str:
    """Makes each estimated price ten times larger or smaller."""
    chance = random.Random(1)

    def spoil(entry: re.Match[str]) -> str:
        factor = 1 if KEPT.fullmatch(entry[1]) else chance.choice([10, 0.1])
        return f"{entry[1]} = {{ estimated = {float(entry[2]) * factor}"

    return re.sub(r"^(\S+) = \{ estimated = ([\d.e]+)", spoil, text, flags=re.MULTILINE)


for target in sys.argv[1:] or ("tx81", "sunrise", "sm90", "ascend"):
    with scratch() as folder:
        for path in ir_files(*(CORPUS / name for name in KERNEL_FOLDERS))[::STRIDE]:
            shutil.copy(path, folder)
        kernels = json.loads(tilesat("cost", folder, "--target", target, "--json").stdout)["kernels"]
        rows = (f"{kernel['path']},{kernel['cost'] / 1000}\n" for kernel in kernels)
        (folder / "times.csv").write_text("path,microseconds\n" + "".join(rows))
        (folder / "off.toml").write_text(spoiled(tilesat("targets", "show", target, "--toml").stdout))
        options = ["--target", str(folder / "off.toml"), "-o", str(folder / "new.toml"), "--json"]
        report = json.loads(tilesat("targets", "fit", folder / "times.csv", *options).stdout)
    ratios = [row["left_out"] / row["microseconds"] for row in report["timings"] if row["left_out"]]
    near = sum(max(ratio, 1 / ratio) < 1.1 for ratio in ratios)
    before, after = (report["error"][when]["mean"] for when in ("before", "after"))
    print(f"{target}: mean error {before:.1%} -> {after:.1%}; {near} of {len(ratios)} left out are within 10%")
