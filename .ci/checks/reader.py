"""Every known IR file is read, printing is idempotent, and real Triton sees no difference."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CASES, CORPUS, KERNEL_FOLDERS, ROOT, SHARED, expect, finish, ir_files, scratch, tilesat, tool

# The cases that must be refused, each with what the error must say.
REFUSED = {
    CASES / "pasted/reproducer_then_error_lines.mlir": "a message from a log",
    CASES / "pasted/triton_2_syntax.mlir": "the syntax of Triton 2",
}


def fault(path: Path, out: Path) -> str | None:
    """Prints `path` to its place under `out`, and says what went wrong."""
    options = ["--split-input-file"] if path.is_relative_to(CORPUS / "lit") else []
    once = tilesat("print", path, *options, check=False)
    if cause := REFUSED.get(path):
        is_refused = once.returncode == 2 and cause in once.stderr
        return None if is_refused else f"{path}: it is not refused as {cause}\n{once.stderr}"
    if once.returncode != 0:
        # A peer's output may be invalid, but even then it must get a clean refusal.
        return None if "peer" in path.parts and once.returncode == 2 else once.stderr
    printed = out / path.relative_to(SHARED)
    printed.parent.mkdir(parents=True, exist_ok=True)
    printed.write_text(once.stdout)
    twice = tilesat("print", printed, *options, check=False)
    return None if twice.stdout == once.stdout else f"{path}: printing it again gives other text\n{twice.stderr}"


def expect_accepted(label: str, *args: str | Path) -> None:
    verdict = tool("triton_accepts.py", *args)
    expect(verdict.returncode == 0, f"{label}: {verdict.stdout.strip() or verdict.stderr}")


def main() -> None:
    files = ir_files(CORPUS, CASES)
    with scratch() as out, ThreadPoolExecutor() as pool:
        faults = [found for found in pool.map(lambda path: fault(path, out), files) if found]
        print("".join(faults), end="")
        good = f"{len(files) - len(faults)} of {len(files)}"
        expect(bool(files) and not faults, f"{good} files are read and print stably, or are refused as they must be")
        judged = out / "judged"
        judged.mkdir()
        for folder in (*KERNEL_FOLDERS, "ttgir", "timing"):
            (out / "corpus" / folder).rename(judged / folder)
        expect_accepted("printed kernels that Triton finds the same as their originals", judged, "--same-as", CORPUS)
    expect_accepted("examples in Triton's dialects", ROOT / "examples")
    finish()


if __name__ == "__main__":
    main()
