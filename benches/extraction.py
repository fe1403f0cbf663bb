"""How good tilesat's choices are: beside an exact solver, beside a second pass, and with operands swapped.

It needs scipy. All figures are modelled cycles.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import statistics
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from exact import Alternative, Problem, Solution, solve

HERE = Path(__file__).parent
TARGETS = ["tx81", "ascend", "sm90", "sunrise"]
FOLDERS = ["flaggems", "liger", "inductor", "ttgir", "extracts", "models", "timing"]
COMMUTATIVE = re.compile(
    r"(= arith\.(?:add[if]|mul[if]|andi|x?ori|m(?:ax|in)(?:[su]i|numf|imumf)) )(%[\w#.$-]+), (%[\w#.$-]+)"
)
NOTABLE = 1.05


def summarize(title: str, ratios: dict[str, float], *, both_ways: bool = False) -> None:
    def size(name: str) -> float:
        return max(ratios[name], 1 / ratios[name]) if both_ways else ratios[name]

    worst = sorted(ratios, key=size, reverse=True)
    notable = [name for name in worst if size(name) > NOTABLE]
    mean = statistics.geometric_mean(ratios.values())
    print(f"  {title:<36} mean {mean:.4f}, worst {ratios[worst[0]]:.3f}, {len(notable)} beyond 5%", flush=True)
    for name in notable[:10]:
        print(f"    {ratios[name]:.3f}  {name}")


def ratio(ours: float, theirs: float) -> float:
    return max(ours, 1) / max(theirs, 1)


@dataclass
class Bench:
    tilesat: Path
    target: str
    inputs: Path
    scratch: Path
    cache: Path
    seconds: float

    def __post_init__(self) -> None:
        self.costs = self.batch(self.inputs, "once")

    def batch(self, folder: Path, name: str) -> dict[str, int]:
        """The cost of each kernel after optimizing it."""
        out, report = self.scratch / name, self.scratch / "report.json"
        subprocess.run(
            [self.tilesat, "batch", folder, "-t", self.target, "-qj1", "-o", out, "--report", report], check=True
        )
        return {kernel["path"]: kernel["cost_after"] for kernel in json.loads(report.read_text())["kernels"]}

    def compare(self, other: dict[str, int]) -> dict[str, float]:
        return {name: ratio(cost, other[name]) for name, cost in self.costs.items()}

    def second_pass(self) -> None:
        summarize("one pass over two", self.compare(self.batch(self.scratch / "once", "twice")))

    def swapped(self) -> None:
        folder = self.scratch / "swapped"
        for name in self.costs:
            write(folder / name, COMMUTATIVE.sub(r"\1\3, \2", (self.inputs / name).read_text()))
        summarize("as written over swapped", self.compare(self.batch(folder, "swapped-once")), both_ways=True)

    def solution(self, problem: Problem, known: list[int]) -> Solution:
        path = self.cache / f"{hashlib.sha256(repr(problem).encode()).hexdigest()}.json"
        if not path.exists():
            write(path, json.dumps(asdict(solve(problem, known, self.seconds))))
        return Solution(**json.loads(path.read_text()))

    def exact(self) -> None:
        gaps, costs, problems, unproved, less_sound = {}, {}, 0, 0, []
        for name in self.costs:
            command = [self.tilesat, "solve", self.inputs / name, "-t", self.target]
            with subprocess.Popen(
                list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            ) as run:
                assert run.stdin and run.stdout
                gaps[name] = 1.0
                while "alternatives" in (message := json.loads(run.stdout.readline())):
                    problem = Problem(message["roots"], [Alternative(**each) for each in message["alternatives"]])
                    ours = min(message["heuristic"], key=problem.price)
                    best = self.solution(problem, ours)
                    print(json.dumps(best.picked), file=run.stdin, flush=True)
                    violations, cycles = problem.price(ours)
                    if violations > problem.price(best.picked)[0]:
                        less_sound.append(name)
                    else:
                        gaps[name] = max(gaps[name], ratio(cycles, best.bound))
                    problems, unproved = problems + 1, unproved + (not best.is_optimal)
                costs[name] = message["cycles"]
        print(f"  {problems} problems; {unproved} ran out of time, and count with the solver's lower bound")
        print(f"  {len(less_sound)} choices keep a forbidden op that the exact one avoids", *less_sound[:10])
        summarize("our choice over the exact one", gaps)
        summarize("cost(IR) over that with exact choices", self.compare(costs))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


PARTS = {"second": Bench.second_pass, "swapped": Bench.swapped, "exact": Bench.exact}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help=f"the folder that holds {', '.join(FOLDERS)}")
    parser.add_argument("--target", action="append", help="just this target; repeatable")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part; repeatable")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth kernel")
    parser.add_argument("--seconds", type=float, default=60, help="the solver's time for one problem")
    parser.add_argument("--cache", type=Path, help="keep exact solutions here, for the next run to reuse")
    parser.add_argument(
        "--tilesat", type=Path, default=os.environ.get("TILESAT", HERE.parent / "target/release/tilesat")
    )
    args = parser.parse_args()
    files = (path for folder in FOLDERS for path in sorted((args.corpus / folder).rglob("*")))
    kernels = [path for path in files if path.suffix in (".ttir", ".ttgir", ".mlir")][:: args.every]
    with TemporaryDirectory() as scratch:
        inputs, cache = Path(scratch, "inputs"), args.cache or Path(scratch, "cache")
        for path in kernels:
            write(inputs / path.relative_to(args.corpus), path.read_text())
        for number, target in enumerate(args.target or TARGETS):
            print(f"{len(kernels)} kernels for {target}")
            bench = Bench(args.tilesat, target, inputs, Path(scratch, str(number)), cache, args.seconds)
            for part in args.only or PARTS:
                PARTS[part](bench)


if __name__ == "__main__":
    main()
