"""How many dear kernels of the corpus get advice for Tx81, and what following it gains by the vendor's compiler.

measure.py path/to/tsingmicro-opt
"""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / ".ci/checks"))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

from common import CORPUS, KERNEL_FOLDERS, SHARED, ir_files, scratch, tilesat
from followed import FOLLOWED
from tilesat._frontend import ttir

sys.path.insert(0, str(SHARED / "tools"))
judge = importlib.import_module("tx81_execute")

# Every so many-th kernel of the corpus is taken.
STRIDE = 4
TIMES_THE_FLOOR = 3
# The fix that is given when nothing is wrong with a line but its size.
LAST_RESORT = "Use a larger block size"


def coverage() -> None:
    paths = ir_files(*(CORPUS / name for name in KERNEL_FOLDERS))[::STRIDE]
    reports = [json.loads(tilesat("advise", path, "--target", "tx81", "--json").stdout) for path in paths]
    dear = [report for report in reports if report["cost_after"] > TIMES_THE_FLOOR * report["floor"]]
    advised = [report["advice"][0] for report in dear if report["advice"]]
    specific = sum(not advice["fix"].startswith(LAST_RESORT) for advice in advised)
    print(f"{len(dear)} of {len(paths)} kernels stay over {TIMES_THE_FLOOR} times their floor")
    print(f"{len(advised)} get a cause and a fix for their dearest line, and for {specific} it is not the last resort")


def following(compiler: str, folder: Path) -> None:
    """Both forms go through tilesat, and then run the original's launch against its recorded results."""
    for followed in FOLLOWED:
        original, rewritten = CORPUS / f"{followed.original}.ttir", folder / "rewritten.ttir"
        name = json.loads(original.with_suffix(".launch.json").read_text())["kernel"]
        text = ttir(followed.kernel, followed.types, {})
        rewritten.write_text(text.replace(f"@{followed.kernel.__name__}(", f"@{name}("))
        results = []
        for path in original, rewritten:
            tilesat("opt", path, "--target", "tx81", "-o", folder / "optimized.ttir")
            results.append(judge.execute(compiler, folder / "optimized.ttir", original))
        cycles = [result.get("cycles", float("nan")) for result in results]
        statuses = " -> ".join(judge.describe(result) for result in results)
        print(f"{original.stem}: {cycles[0]:,.0f} -> {cycles[1]:,.0f}, {cycles[0] / cycles[1]:.1f}x; {statuses}")


if __name__ == "__main__":
    with scratch() as folder:
        following(sys.argv[1], folder)
    coverage()
