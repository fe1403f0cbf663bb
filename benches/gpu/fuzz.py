"""Hunts for faults of stock Triton that tilesat walks into, by running random kernels on a GPU before and after it.

    python benches/gpu/fuzz.py --kernels 500 --seed 7 --out found

The right answers are those of tilesat's interpreter. Only kernels that tilesat changes, for however small a modelled
gain, and that Triton compiled before are run. The exit status is 1 if one was right and no longer is. A wrong result
cannot be verified if the original itself has a race, and is counted apart.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import compress, count
from pathlib import Path

from safetensors.torch import load_file, save_file

sys.path.append(str(Path(__file__).resolve().parents[2] / ".ci/checks"))
from common import SHARED, batch, expect, finish, scratch, tilesat, tool

sys.path.append(str(SHARED / "tools"))
from gpu_replay import Case, precompile
from isolate import Failure, isolated_map
from triton_accepts import SM_90

# Stock Triton has none of these ops, and the judge cannot pass such arguments.
FOREIGN = re.compile(r"\b(ttg|tle|dsa|tensor)\.|f8E|%\w+: bf16")
# Kernels with one of these have no right answer on a GPU that the interpreter could know.
NO_ANSWER = re.compile(
    r"ptr_to_int"  # Its addresses are not the GPU's.
    r"|tt\.dot.*: tensor<\d+x[1248]xf16>"  # Triton's front end refuses so short a dot, and its back end gets it wrong.
    r"|arith\.sub.*\n *tt\.reduce\.return"  # The result depends on the order of the reduce.
    r'|__nv_\w+f".*f(16|64)'  # The library function is for f32.
)
CASES_AT_ONCE = 8000
COMPILE_SECONDS = 15
RIGHT = ("identical", "close")


def record(kernel: Path) -> bool:
    """Completes the launch beside a kernel with what the GPU's judge needs: options, and the right answers.

    The result is whether the launch has right answers.
    """
    launch, contents, answers = (kernel.with_suffix(ending) for ending in (".launch.json", ".safetensors", ".after"))
    # The programs of a random kernel write to the same places, so only one program has a right answer on a GPU.
    options = {"grid": [1, 1, 1], "num_warps": 4, "num_stages": 3, "deterministic": True}
    launch.write_text(json.dumps(json.loads(launch.read_text()) | options))
    if tilesat("run", kernel, "--launch", launch, "-o", answers, check=False).returncode != 0:
        return False
    after = {f"{name}.after": data for name, data in load_file(answers).items()}
    save_file({name: data.clone() for name, data in (load_file(contents) | after).items()}, contents)
    return True


def has_race(kernel: Path) -> bool:
    launch = kernel.with_suffix(".launch.json")
    run = tilesat("run", kernel, "--launch", launch, "--races", "-o", kernel.with_suffix(".after"))
    return "unordered accesses" in run.stderr


def can_be_judged(kernel: str) -> bool:
    return not (FOREIGN.search(kernel) or NO_ANSWER.search(kernel))


def changed_kernels(seed: int, first: int, before: Path, after: Path) -> list[Path]:
    with scratch() as made:
        cases = ["--seed", str(seed), "--first-case", str(first), "--cases", str(CASES_AT_ONCE)]
        tilesat("fuzz", "--target", "sm90", *cases, "--generate-only", "--launches", "-o", made)
        launched = [path for path in sorted(made.glob("*.mlir")) if path.with_suffix(".launch.json").is_file()]
        plain = [path.rename(path.with_suffix(".ttir")) for path in launched if can_be_judged(path.read_text())]
        names = [
            Path(each["path"]).name
            for each in batch(plain, "sm90", after, "--set", "least_gain=0")
            if each["status"] == "improved"
        ]
        for name in names:
            copy(made / name, before)
    return [before / name for name in names]


def copy(kernel: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for ending in ".ttir", ".launch.json", ".safetensors":
        shutil.copy(kernel.with_suffix(ending), folder)


def compile_original(kernel: Path) -> None:
    precompile(Case(kernel.name, kernel.with_suffix(".launch.json"), kernel, kernel), SM_90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kernels", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the kernels that were or went wrong")
    args = parser.parse_args()
    with scratch() as folder:
        made, before, after = folder / "made", folder / "before", folder / "after"
        kernels: list[Path] = []
        for first in count(0, CASES_AT_ONCE):
            more = changed_kernels(args.seed, first, made, after)
            # The threads must have ended before the compilers are forked.
            with ThreadPoolExecutor() as pool:
                more = list(compress(more, list(pool.map(record, more))))
            compiled = isolated_map(compile_original, more, os.cpu_count() or 1, COMPILE_SECONDS)
            kernels += sorted(kernel for kernel, outcome in compiled if not isinstance(outcome, Failure))
            print(f"{len(kernels)} kernels to run among {first + CASES_AT_ONCE} cases", flush=True)
            if len(kernels) >= args.kernels:
                break
        for kernel in kernels[: args.kernels]:
            copy(kernel, before)
        tool("gpu_replay.py", before, after, "--json", folder / "results.json")

        verdicts: Counter[str] = Counter()
        for name, result in json.loads((folder / "results.json").read_text())["kernels"].items():
            was, now = (result.get(f"{side}_vs_golden", result)["verdict"] for side in ("original", "optimized"))
            verdict = (
                "error" if was == "error" else ", then ".join("right" if it in RIGHT else "wrong" for it in (was, now))
            )
            if verdict == "wrong, then wrong":
                verdict += " alike" if result["verdict"] in RIGHT else " in another way"
            if "wrong" in verdict and has_race(before / name):
                verdict = f"cannot verify, as the original has a race ({verdict})"
            verdicts[verdict] += 1
            if verdict != "right, then right":
                print(name, verdict, result.get("optimized_vs_golden", result).get("detail", "")[:200])
                copy(before / name, args.out)
                shutil.copy(after / name, args.out / f"{Path(name).stem}.optimized.mlir")
    expect(verdicts["right, then wrong"] + verdicts["error"] == 0, str(dict(verdicts)))
    finish()


if __name__ == "__main__":
    main()
