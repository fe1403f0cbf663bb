"""How fast tilesat is, beside Triton's TTIR passes and Ascend's greedy bubble-up pass, and how it scales.

Run it with Triton's Python. Every comparison alternates its sides within this one run, and takes the best of each.
"""

from __future__ import annotations

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

HERE = Path(__file__).parent
TARGETS = ("tx81", "ascend", "sm90", "sunrise")
MAX_FILE_BYTES, MAX_OPS = 64 << 20, 1_000_000
SHAPES = ("selects", "masks", "pointers", "blocks")


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    megabytes: float | None = None

    def __str__(self) -> str:
        memory = f", {self.megabytes:.0f} MB" if self.megabytes else ""
        return f"{1e3 * self.wall:,.1f} ms wall, {1e3 * self.cpu:,.1f} ms CPU{memory}"

    def over(self, other: Usage) -> str:
        memory = f", {self.megabytes / other.megabytes:.2f} memory" if self.megabytes and other.megabytes else ""
        return f"{self.wall / other.wall:.2f} wall, {self.cpu / other.cpu:.2f} CPU{memory}"


def measure(*command: str | Path) -> Usage:
    """The time of a whole process."""
    start = time.perf_counter()
    _, status, used = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Usage(wall, used.ru_utime + used.ru_stime)


def measure_with_memory(*command: str | Path) -> Usage:
    """Through GNU time, since a child of this script would report the script's own peak as its least."""
    with NamedTemporaryFile("r") as kilobytes:
        usage = measure("time", "--format=%M", "--output", kilobytes.name, *command)
        return replace(usage, megabytes=int(kilobytes.read()) / 1024)


def tenfold(kernel: str) -> str:
    """One function that does a kernel's work ten times, each on arguments of its own."""
    match = re.search(r"(tt\.func [^(]*\()(.*)(\) (?:attributes \{.*\} )?\{\n)((?s:.*)\n) *tt\.return", kernel)
    if match is None:
        sys.exit("the largest kernel is not a single function")

    def copies(text: str) -> list[str]:
        return [re.sub(r"%(?=\w)", f"%copy{number}_", text) for number in range(10)]

    function = match[1] + ", ".join(copies(match[2])) + match[3] + "".join(copies(match[4]))
    return kernel[: match.start()] + function + kernel[match.end(4) :]


def chain(depth: int, *, shared: bool) -> str:
    """One lane is taken from the end of `depth` tensor ops. If `shared`, each op uses both of the two before it."""
    tensor = "tensor<64xf32>"
    lines = [f"tt.func public @chain(%v0: {tensor}, %v1: {tensor}, %i: index, %out: !tt.ptr<f32>) {{"]
    for n in range(2, depth + 2):
        op = "arith.addf" if n % 2 else "arith.mulf"
        lines.append(f"  %v{n} = {op} %v{n - 1}, %v{n - 2 if shared else 0} : {tensor}")
    lines.append(f"  %lane = tensor.extract %v{depth + 1}[%i] : {tensor}")
    return "\n".join([*lines, "  tt.store %out, %lane : !tt.ptr<f32>", "  tt.return", "}", ""])


@dataclass(frozen=True)
class Bench:
    tilesat: Path
    adapter: str
    corpus: Path
    rounds: int
    scratch: Path

    @property
    def folders(self) -> list[Path]:
        return [self.corpus / name for name in ("flaggems", "liger", "inductor")]

    @property
    def kernels(self) -> list[Path]:
        return sorted(path for folder in self.folders for path in folder.glob("*.ttir"))

    def best(self, *sides: Callable[[], Usage]) -> list[Usage]:
        by_side = zip(*([side() for side in sides] for _ in range(self.rounds)), strict=True)
        return [Usage(min(u.wall for u in runs), min(u.cpu for u in runs), runs[0].megabytes) for runs in by_side]

    def fresh(self, name: str) -> Path:
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def opt(self, path: Path, target: str) -> list[str | Path]:
        return [self.tilesat, "opt", path, "--target", target, "-q", "-o", os.devnull]

    def batch(self, paths: list[Path], jobs: str, *options: str | Path) -> Usage:
        out = self.fresh(jobs)
        return measure_with_memory(self.tilesat, "batch", *paths, "--target=tx81", "-qj", jobs, "-o", out, *options)

    def whole_corpus(self) -> None:
        def triton(contexts: str) -> Usage:
            command = [sys.executable, HERE / "make_ttir.py", contexts, self.fresh("triton"), *self.kernels]
            return Usage(*map(float, subprocess.check_output(list(map(str, command))).split()))

        batches = (partial(self.batch, self.folders, jobs) for jobs in "12")
        peer, shared, one, two = self.best(partial(triton, "own"), partial(triton, "shared"), *batches)
        outputs = [{path.name: path.read_bytes() for path in (self.scratch / jobs).iterdir()} for jobs in "12"]
        print(f"{len(self.kernels)} kernels for tx81")
        print(f"  Triton's make_ttir  {peer}\n  with one context    {shared}")
        print(f"  batch -j 1          {one}\n  batch -j 2          {two}")
        print(f"  -j 1 over Triton    {one.over(peer)}\n  over one context    {one.over(shared)}")
        print(f"  -j 1 over -j 2      {one.wall / two.wall:.2f} wall; same output: {outputs[0] == outputs[1]}")

    def single_files(self) -> None:
        def compare(path: Path) -> list[Usage]:
            greedy = partial(measure, self.adapter, "--bubble-up-operation", path, "-o", os.devnull)
            return self.best(greedy, partial(measure, *self.opt(path, "ascend")))

        files = sorted((self.corpus / "extracts").glob("*.mlir"))
        sides = zip(*map(compare, files), strict=True)
        peer, ours = (Usage(statistics.median(u.wall for u in s), statistics.median(u.cpu for u in s)) for s in sides)
        print(f"The median of {len(files)} kernels for ascend, each as a whole process")
        print(f"  triton-adapter-opt  {peer}\n  opt                 {ours}\n  opt over the peer   {ours.over(peer)}")

    def scaling(self, title: str, small: str, large: str, target: str) -> None:
        paths = [self.scratch / "small.mlir", self.scratch / "large.mlir"]
        paths[0].write_text(small)
        paths[1].write_text(large)
        one, ten = self.best(*(partial(measure_with_memory, *self.opt(path, target)) for path in paths))
        print(f"{title} for {target}\n  as it is            {one}\n  ten times the size  {ten}")
        print(f"  growth              {ten.over(one)}")

    def largest_kernel(self) -> None:
        largest = max(self.kernels, key=lambda path: path.read_text().count("\n  "))
        for target in ("tx81", "sunrise", "sm90"):
            self.scaling(largest.stem, largest.read_text(), tenfold(largest.read_text()), target)

    def chains(self) -> None:
        for name, shared in (("A chain", False), ("A shared DAG", True)):
            self.scaling(f"{name} 1,000 deep", chain(1000, shared=shared), chain(10_000, shared=shared), "ascend")

    def generated(self, shape: str, steps: int) -> str:
        script = self.corpus.parent / "tools/make_large.py"
        return subprocess.check_output([sys.executable, str(script), shape, str(steps)], text=True)

    def shapes(self) -> None:
        for shape, target in itertools.product(SHAPES, TARGETS):
            self.scaling(f"{shape} of 1,000 steps", self.generated(shape, 1000), self.generated(shape, 10_000), target)

    def limits(self) -> None:
        """Each shape at about the most steps that fit into a file, once."""
        path = self.scratch / "largest.mlir"
        for shape in SHAPES:
            steps = 100_000 * MAX_FILE_BYTES // len(self.generated(shape, 100_000)) * 97 // 100
            path.write_text(self.generated(shape, min(steps, MAX_OPS // 3 - 10)))
            for target in TARGETS:
                print(f"{shape} at the limits for {target}: {measure_with_memory(*self.opt(path, target))}", flush=True)

    def many_files(self) -> None:
        folder, kernel = self.fresh("many"), HERE.parent / "examples/transpose.ttir"
        for number in range(100_000):
            shutil.copyfile(kernel, folder / f"{number}.ttir")
        usage = self.batch([folder], "2", "--report", self.scratch / "report.json")
        print(f"100,000 files with a JSON report\n  batch -j 2          {usage}")


PARTS = {
    "corpus": Bench.whole_corpus,
    "single": Bench.single_files,
    "largest": Bench.largest_kernel,
    "chains": Bench.chains,
    "shapes": Bench.shapes,
    "limits": Bench.limits,
    "many": Bench.many_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds flaggems, liger, inductor and extracts")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part; repeatable")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--tilesat", type=Path, default=os.environ.get("TILESAT", HERE.parent / "target/release/tilesat")
    )
    parser.add_argument("--adapter", default=os.environ.get("TRITON_ADAPTER_OPT", "triton-adapter-opt"))
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Bench(args.tilesat, args.adapter, args.corpus, args.rounds, Path(scratch))
        for part in args.only or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
