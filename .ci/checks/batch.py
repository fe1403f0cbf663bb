"""`batch` over the real kernels: nothing fails, nothing gets dearer, and Triton accepts what Sunrise is given."""

from __future__ import annotations

from pathlib import Path

from common import CORPUS, KERNEL_FOLDERS, batch, expect, finish, ir_files, scratch, tool

FOLDERS = [CORPUS / name for name in (*KERNEL_FOLDERS, "ttgir", "timing")]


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
    # Making a kernel legal is worth any cost.
    made_legal = [kernel for kernel in improved if kernel["legal_after"] and not kernel["legal_before"]]
    dearer = [kernel for kernel in improved if kernel["cost_after"] > kernel["cost_before"]]
    needless = [kernel["path"] for kernel in dearer if kernel not in made_legal]
    expect(
        not needless, f"{target}: {len(dearer)} dearer, {len(needless)} of them not to be legal {' '.join(needless)}"
    )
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
