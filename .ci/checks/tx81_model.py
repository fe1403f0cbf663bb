"""The Tx81 model agrees with what the vendor's compiler was recorded to make of real kernels."""

from __future__ import annotations

import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from common import CORPUS, expect, finish, tilesat
from scipy.stats import spearmanr
from tx81_records import Lowering, cycles, recorded_lowerings


def modelled(name: str) -> dict[str, Any]:
    # The recorded counts take a loop with run-time bounds once.
    done = tilesat("cost", CORPUS / name, "--target", "tx81", "--set", "trip_count=1", "--json")
    cost: dict[str, Any] = json.loads(done.stdout)
    return cost


def legality(record: tuple[str, dict[str, Any]]) -> tuple[str, tuple[object, object]]:
    name, result = record
    return name, (result["status"] != "does-not-lower", modelled(f"models/{name}")["legal"])


def unstructured(lowering: Lowering) -> int:
    return int(lowering["loads"]["unstructured"] + lowering["stores"]["unstructured"])


def agree(what: str, pairs: dict[str, tuple[object, object]]) -> None:
    """Each pair is what was recorded and what is modelled. `-v` lists those that differ."""
    wrong = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    for name, (recorded, model) in wrong.items() if "-v" in sys.argv else ():
        print(f"     {name}: recorded {recorded}, modelled {model}")
    share = 1 - len(wrong) / len(pairs)
    expect(share >= 0.95, f"{what}: right for {len(pairs) - len(wrong)} of {len(pairs)} kernels ({share:.1%})")


def main() -> None:
    recorded = recorded_lowerings()
    with ThreadPoolExecutor() as pool:
        model = dict(zip(recorded, pool.map(modelled, recorded), strict=True))
        models = dict(pool.map(legality, json.loads((CORPUS / "models/tx81-executed.json").read_text()).items()))
    lowered = {name: lowering for name, lowering in recorded.items() if lowering["lowers"]}

    agree("legal", {name: (lowering["lowers"], model[name]["legal"]) for name, lowering in recorded.items()})
    agree("legal, on whole models", models)
    accesses = {name: (unstructured(it), model[name]["accesses"]["unstructured"]) for name, it in lowered.items()}
    agree("unstructured accesses", dict(accesses))

    costs = [(cycles(lowering), max(1, model[name]["cost"])) for name, lowering in lowered.items()]
    correlation = spearmanr(costs).statistic
    expect(correlation >= 0.9, f"rank correlation of cost: {correlation:.3f}")
    error = statistics.median(max(a / b, b / a) for a, b in costs) - 1
    print(f"     median error of cost: {error:.1%}")
    finish()


if __name__ == "__main__":
    main()
