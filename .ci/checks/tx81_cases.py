"""On Tx81, each dear case ranks above its cheap twin and is optimized to about its cost, and real kernels gain at least
half of what a rewrite by hand does."""

from __future__ import annotations

import json
from pathlib import Path

from common import CASES, CORPUS, KERNEL_FOLDERS, batch, expect, finish, scratch, tilesat

FOLDER = CASES / "tx81"
NEAR_TIES = ("divide_by_row",)
# Its rewrite reads memory that the original does not, which tilesat never does.
READS_MORE = ("triton_poi_fused__to_copy_clone_transpose_view_2a84",)


def cost(path: Path) -> int:
    return int(json.loads(tilesat("cost", path, "--target", "tx81", "--json").stdout)["cost"])


def stem(path: str | Path) -> str:
    return Path(path).name.split(".")[0]


def pairs(out: Path) -> None:
    for kernel in batch(sorted(FOLDER.glob("*.dear.ttir")), "tx81", out, "--fast-math", "--verify"):
        name, before, after = stem(kernel["path"]), kernel["cost_before"], kernel["cost_after"]
        cheap = cost(FOLDER / f"{name}.cheap.ttir")
        is_ranked = cheap < before or not kernel["legal_before"] or name in NEAR_TIES
        is_reached = kernel["legal_after"] and after <= 1.1 * cheap and kernel["verified"] == "passed"
        expect(is_ranked and is_reached, f"{name}: {before} -> {after}, twin {cheap}, verify {kernel['verified']}")


def real_kernels(out: Path) -> None:
    twins = {stem(path): path for path in sorted(FOLDER.glob("real/*.cheap.ttir")) if stem(path) not in READS_MORE}
    originals = [path for folder in KERNEL_FOLDERS for path in (CORPUS / folder).glob("*.ttir") if stem(path) in twins]
    expect(len(originals) == len(twins), f"{len(originals)} real kernels")
    for kernel in batch(originals, "tx81", out, "--fast-math", "--verify"):
        name, before = stem(kernel["path"]), kernel["cost_before"]
        gain, by_hand = before / kernel["cost_after"], before / cost(twins[name])
        # Half of a gain of 1.6 is 1.3.
        is_reached = kernel["legal_after"] and gain - 1 >= (by_hand - 1) / 2 and kernel["verified"] == "passed"
        expect(is_reached, f"{name}: gain {gain:.1f}, by hand {by_hand:.1f}, verification {kernel['verified']}")


def main() -> None:
    with scratch() as out:
        pairs(out)
        real_kernels(out)
    finish()


if __name__ == "__main__":
    main()
