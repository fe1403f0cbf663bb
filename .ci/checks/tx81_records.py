"""What Tsingmicro's compiler was recorded to make of each kernel, and the cycles that this is estimated to take."""

from __future__ import annotations

import json
from typing import Any

from common import CORPUS, KERNEL_FOLDERS

Lowering = dict[str, Any]

CYCLES_PER = {"dma_issued": 500, "dma_bytes": 1 / 8, "other_issued": 200, "other_bytes": 1 / 256, "spm_accesses": 20}


def recorded_lowerings() -> dict[str, Lowering]:
    """By the kernel's path in the corpus."""
    recorded: dict[str, Lowering] = json.loads((CORPUS / "tx81-lowering.json").read_text())
    return {name: lowering for name, lowering in recorded.items() if name.split("/")[0] in KERNEL_FOLDERS}


def cycles(lowering: Lowering) -> float:
    """At least 1, so that ratios are defined."""
    return max(1.0, float(sum(weight * lowering[count] for count, weight in CYCLES_PER.items())))
