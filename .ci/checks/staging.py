"""The staging and tile cases give their answers, meet their expectations, and are pipelined by stock Triton."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import CASES, batch, expect, finish, ir_files, scratch, tilesat, tool
from safetensors.numpy import load_file

LOCAL_STORE = re.compile(r"\bttg\.local_store\b|\btt\.store\b.*!tt\.ptr<\w+, 3>")
LOAD_OR_FLOAT_OP = (re.compile(r"\btt\.load\b"), re.compile(r"\barith\.\w+f\b"))


def gives_answer(kernel: Path, case: Path) -> bool:
    result = kernel.with_suffix(".result")
    if tilesat("run", kernel, "--launch", case.with_suffix(".launch.json"), "-o", result, check=False).returncode:
        return False
    recorded = load_file(case.with_suffix(".safetensors"))
    buffers = load_file(result).items()
    return all(np.array_equal(data, recorded.get(f"{name}.after", recorded[name])) for name, data in buffers)


def lines_in_loops(text: str) -> Iterator[str]:
    """Relies on the printer's indentation."""
    loop_indent = None
    for line in text.splitlines():
        indent = len(line) - len(line.lstrip())
        if loop_indent is not None and indent > loop_indent:
            yield line
        elif re.search(r"\bscf\.(for|while)\b|\} do \{", line):
            loop_indent = indent
        else:
            loop_indent = None


def report(what: str, total: int, misses: list[str]) -> None:
    expect(total > 0 and not misses, f"{total - len(misses)} of {total} {what} {' '.join(misses)}".rstrip())


def check_staging(out: Path) -> None:
    cases = CASES / "staging"
    limits = json.loads((cases / "expect.json").read_text())
    kernels = batch([cases], "sunrise", out)
    failed = [kernel["path"] for kernel in kernels if kernel["status"] == "failed" or not kernel["legal_after"]]
    report("staging kernels come out legal", len(kernels), failed)

    wrong, over = [], []
    for case in (case for case in ir_files(cases) if case.stem in limits):
        text, limit = (out / case.name).read_text(), limits[case.stem]
        stores = sum(bool(LOCAL_STORE.search(line)) for line in lines_in_loops(text))
        barriers = text.count("gpu.barrier")
        if (
            stores > limit["max_local_stores_in_loops"]
            or not limit["min_barriers"] <= barriers <= limit["max_barriers"]
        ):
            over.append(case.stem)
        if not gives_answer(out / case.name, case):
            wrong.append(case.stem)
    report("staging cases give their answers", len(limits), wrong)
    report("staging cases meet their limits on stores and barriers", len(limits), over)


def check_pipelining(out: Path, finished: Path) -> None:
    cases = CASES / "staging"
    for launch in cases.rglob("*.launch.json"):
        shutil.copyfile(launch, out / launch.relative_to(cases))
    lines = tool("pipeline_ttgir.py", out, finished).stdout.splitlines()
    verdicts = {Path(name).stem: verdict for name, _, verdict in (line.partition(": ") for line in lines)}
    names = [case.stem for case in ir_files(cases) if case.suffix == ".ttgir"]
    refused = [name for name in names if verdicts.get(name, "failed").startswith("failed")]
    report("TTGIR outputs pass Triton's remaining passes", len(names), refused)
    wanted = [name for name in names if not name.startswith("keep_")]
    stalled = [name for name in wanted if not verdicts.get(name, "").startswith("pipelined")]
    report("staging loops are now pipelined", len(wanted), stalled)
    expect(verdicts.get("keep_single_stage") == "not pipelined", "a loop with one stage stays unpipelined")


def check_tiles(target: str, out: Path) -> None:
    cases = CASES / "tiles"
    expectations = json.loads((cases / "expect.json").read_text())
    admitted = [case for case in ir_files(cases) if target in expectations[case.stem]["targets"]]
    kernels = {Path(kernel["path"]).stem: kernel for kernel in batch(admitted, target, out)}
    wrong = [case.stem for case in admitted if not gives_answer(out / case.name, case)]
    report(f"tile cases give their answers on {target}", len(admitted), wrong)
    illegal = [name for name, kernel in kernels.items() if kernel["status"] == "failed" or not kernel["legal_after"]]
    report(f"tile cases stay within the whitelist of {target}", len(kernels), illegal)
    wanted = [name for name in kernels if target in expectations[name]["improves_on"]]
    missed = [name for name in wanted if kernels[name]["cost_after"] >= kernels[name]["cost_before"]]
    report(f"tile cases that must improve on {target} do", len(wanted), missed)
    before, after = ((folder / "all_tiles_used.ttir").read_text() for folder in (cases, out))
    is_whole = all(len(ops.findall(after)) <= len(ops.findall(before)) for ops in LOAD_OR_FLOAT_OP)
    expect(is_whole, f"a product whose tiles are all used is not split up on {target}")


def main() -> None:
    with scratch() as folder:
        check_staging(folder / "staging")
        check_pipelining(folder / "staging", folder / "pipelined")
        for target in ("sunrise", "tx81"):
            check_tiles(target, folder / target)
    finish()


if __name__ == "__main__":
    main()
