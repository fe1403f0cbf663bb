"""`batch` over real kernels: nothing fails or gets dearer for nothing, and Triton accepts what Sunrise is given."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from common import CORPUS, KERNEL_FOLDERS, batch, expect, finish, ir_files, scratch, tilesat, tool

FOLDERS = [CORPUS / name for name in (*KERNEL_FOLDERS, "ttgir", "timing")]


def is_worth_more(kernel: dict[str, Any], target: str) -> bool:
    """Making a kernel legal is worth any cost, and removing one of its hazards is worth 5%."""
    if kernel["legal_after"] and not kernel["legal_before"]:
        return True
    [original] = [path for path in ir_files(*FOLDERS) if path.as_posix().endswith(f"/{kernel['path']}")]
    before = json.loads(tilesat("cost", original, "--target", target, "--json").stdout)
    is_safer = len(kernel["hazards"]) < len(before["hazards"])
    return bool(is_safer and kernel["cost_after"] <= 1.05 * kernel["cost_before"])


def check(target: str, out: Path) -> list[Path]:
    """Returns the results that differ from their inputs."""
    kernels = batch(FOLDERS, target, out, "--report", out / "report.md")
    length = len((out / "report.md").read_text())
    expect(length < 65536, f"{target}: the Markdown report has {length} characters, and a pull request takes 65,536")
    expect(len(kernels) == len(ir_files(*FOLDERS)), f"{target}: {len(kernels)} kernels are reported")
    failed = [kernel["error"] for kernel in kernels if kernel["status"] == "failed"]
    expect(not failed, "\n".join([f"{target}: {len(failed)} failed", *failed]))
    improved = [kernel for kernel in kernels if kernel["status"] == "improved"]
    expect(bool(improved), f"{target}: {len(improved)} improved in the model")
    dearer = [kernel for kernel in improved if kernel["cost_after"] > kernel["cost_before"]]
    needless = [kernel["path"] for kernel in dearer if not is_worth_more(kernel, target)]
    expect(not needless, f"{target}: {len(dearer)} dearer, {len(needless)} of them for nothing {' '.join(needless)}")
    return [out / kernel["path"] for kernel in improved]


def main() -> None:
    with scratch() as out:
        check("tx81", out / "tx81")
        # The others are what `print` gives, which reader.py has judged.
        verdict = tool("triton_accepts.py", *check("sunrise", out / "sunrise"))
        expect(verdict.returncode == 0, f"sunrise: Triton on the changed kernels: {verdict.stdout.strip()}")
    finish()


if __name__ == "__main__":
    main()
