"""Holds bubble-up for Ascend to the greedy pass that it replaces, and to the vendor's next pass."""

from __future__ import annotations

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CASES, CORPUS, TRITON_ADAPTER_OPT, batch, expect, finish, run, scratch, tilesat

BUBBLE_UP = CASES / "bubble-up"
EXTRACTS = CORPUS / "extracts"
LOWERING = "--triton-to-linalg=global-kernel=false named-ops=true"
MODES = ("default", "aggressive")


def launch(kernel: Path) -> Path:
    return kernel.with_suffix(".launch.json")


def work(ir: Path, kernel: Path) -> int:
    done = tilesat("run", ir, "--launch", launch(kernel), "-o", os.devnull, "--work")
    return int(re.findall(r"^work: (\d+)", done.stderr, re.MULTILINE)[0])


def cost(ir: Path) -> int:
    return int(json.loads(tilesat("cost", ir, "--target", "ascend", "--json").stdout)["cost"])


def passes(ir: Path, *options: str) -> bool:
    return run(TRITON_ADAPTER_OPT, ir, *options, check=False).returncode == 0


def is_same(kernel: Path, output: Path, *options: str) -> bool:
    return tilesat("verify", kernel, output, "--launch", launch(kernel), *options, check=False).returncode == 0


def keeps_markers(kernel: Path, output: Path) -> bool:
    """Whether every extract is marked, if every extract of the input was."""
    before, after = (
        [line for line in ir.read_text().splitlines() if "= tensor.extract" in line] for ir in (kernel, output)
    )
    return any("DiscreteMemAccess" not in line for line in before) or all("DiscreteMemAccess" in line for line in after)


def expect_all(kernels: list[Path], verdicts: list[bool], claim: str) -> None:
    missed = [kernel.stem for kernel, holds in zip(kernels, verdicts, strict=True) if not holds]
    expect(bool(kernels) and not missed, f"{len(kernels) - len(missed)} of {len(kernels)} {claim} {' '.join(missed)}")


def check_cases(pool: ThreadPoolExecutor, out: Path) -> None:
    cases = sorted(BUBBLE_UP.glob("*.mlir"))
    batch(cases, "ascend", out)
    expect_all(cases, list(pool.map(lambda case: is_same(case, out / case.name), cases)), "cases give their answers")
    expect_all(cases, list(pool.map(lambda case: passes(out / case.name), cases)), "cases are accepted")
    expect_all(cases, [keeps_markers(case, out / case.name) for case in cases], "cases keep their markers")

    def saving(case: Path) -> int:
        peers = [BUBBLE_UP / "peer" / f"{case.stem}.{mode}.mlir" for mode in MODES]
        return min(work(ir, case) for ir in (case, *peers) if ir.exists()) - work(out / case.name, case)

    counted = [case for case in cases if not case.name.startswith("trap_")]
    savings = list(pool.map(saving, counted))
    expect_all(counted, [saved >= 0 for saved in savings], "cases do no more work than the greedy pass or the input")
    gains = [saved > 0 for case, saved in zip(counted, savings, strict=True) if case.name.startswith("gain_")]
    expect(sum(gains) >= 12, f"{sum(gains)} of {len(gains)} gain cases do less")


def check_extracts(pool: ThreadPoolExecutor, out: Path) -> None:
    kernels = sorted(EXTRACTS.glob("*.mlir"))
    batch(kernels, "ascend", out)
    same = pool.map(lambda kernel: is_same(kernel, out / kernel.name, "--lenient-memory"), kernels)
    expect_all(kernels, list(same), "kernels give their answers")
    expect_all(kernels, list(pool.map(lambda kernel: passes(out / kernel.name, LOWERING), kernels)), "kernels lower")
    cheap = [
        cost(out / kernel.name) <= cost(EXTRACTS / "peer" / f"{kernel.stem}.aggressive.mlir") for kernel in kernels
    ]
    expect_all(kernels, cheap, "kernels cost no more in the model than after the greedy pass")


def check_dead_store(out: Path) -> None:
    """The pipeline makes a loop of a scatter, in which tilesat finds that the mask is false."""
    loops, output = out / "loops.mlir", out / "output.mlir"
    run(TRITON_ADAPTER_OPT, CASES / "faults/scatter_masked_off.ttir", "--triton-to-unstructure", "-o", loops)
    tilesat("opt", loops, "--target", "ascend", "-o", output)
    expect(passes(output, LOWERING), "a scatter that is masked off lowers")


def main() -> None:
    with scratch() as out, ThreadPoolExecutor(os.cpu_count()) as pool:
        check_cases(pool, out / "cases")
        check_extracts(pool, out / "extracts")
        check_dead_store(out)
    finish()


if __name__ == "__main__":
    main()
