"""Runs kernels through the shared `tx81_execute.py`, and remembers each result by what was run."""

from __future__ import annotations

import argparse
import hashlib
import importlib
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / ".ci/checks"))

from common import SHARED, tilesat

sys.path.insert(0, str(SHARED / "tools"))
judge = importlib.import_module("tx81_execute")
isolate = importlib.import_module("isolate")

Result = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """A kernel to execute. An optimized one names its `original`, which has the launch beside it."""

    path: Path
    original: Path | None = None
    record: Result | None = None

    def key(self) -> str:
        """Stands for all that decides the result. Locations and the names of values do not."""
        source = self.original or self.path
        numbers: dict[str, int] = {}
        text = judge.lowering.without_locations(self.path.read_text())
        text = re.sub(r"%[\w.$-]+", lambda name: f"%{numbers.setdefault(name[0], len(numbers))}", text)
        digest = hashlib.sha256(f"{bool(self.original)} {text}".encode())
        for path in source, source.with_suffix(".launch.json"), source.with_suffix(".safetensors"):
            digest.update(path.read_bytes() if path.is_file() else b"")
        return digest.hexdigest()


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds what every benchmark takes. The words after `--` become `options`, for tilesat."""
    parser.add_argument("compiler", help="the path of tsingmicro-opt")
    parser.add_argument("--cache", type=Path, help="a folder that remembers this compiler's results")
    parser.add_argument("--jobs", type=int, default=2)
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    return parser.parse_args(words[:end], argparse.Namespace(options=words[end + 1 :]))


def add_answers(kernel: Path) -> None:
    """Adds what tilesat's interpreter leaves in each buffer to the data of the kernel's launch."""
    contents, answers = kernel.with_suffix(".safetensors"), kernel.with_suffix(".after")
    tilesat("run", kernel, "--launch", kernel.with_suffix(".launch.json"), "-o", answers)
    after = {f"{name}.after": data for name, data in judge.read_safetensors(answers).items()}
    save_file(dict(sorted((judge.read_safetensors(contents) | after).items())), contents)


def execute(args: argparse.Namespace, jobs: dict[str, Job]) -> dict[str, Result]:
    """The result of each job, with its cycles by line. A launch with fill recipes is held to exact integers."""
    entries = {name: args.cache / job.key() for name, job in jobs.items()} if args.cache else {}
    results = {name: json.loads(entry.read_text()) for name, entry in entries.items() if entry.is_file()}
    missing = [name for name in jobs if name not in results]

    def run(name: str) -> Result:
        job = jobs[name]
        result: Result = judge.execute(
            args.compiler, job.path, job.original, job.record, by_line=True, exact_reference=True
        )
        return result

    if missing:
        judge.tile()
    for done, (name, result) in enumerate(isolate.isolated_map(run, missing, args.jobs, judge.TIMEOUT_S), 1):
        # A timeout may be the fault of a busy machine, so it is not remembered.
        if isinstance(result, isolate.Failure):
            results[name] = {"status": "unsupported", "error": result.reason}
            continue
        text = json.dumps(result)
        results[name] = json.loads(text)
        if args.cache and "no result after" not in result.get("error", ""):
            args.cache.mkdir(parents=True, exist_ok=True)
            unfinished = entries[name].with_suffix(".part")
            unfinished.write_text(text)
            unfinished.replace(entries[name])
        if sys.stderr.isatty():
            print(f"executed {done} of {len(missing)}", end="\r", file=sys.stderr)
    return {name: results[name] for name in jobs}


def describe(result: Result) -> str:
    return str(judge.describe(result))
