"""Makes every guard that is a guess fail at run time, so that `model_replay.py` shows what such a launch pays.

    python benches/gpu/fail_guesses.py optimized failing

Each of those conditions is joined with one that no recorded launch meets and that the backend cannot fold.
Optimize with `--disable select-as-branch`: its branches look like guesses, but their arms differ.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

OPENING = re.compile(r"(\s*)(.*scf\.if )(%[\w.$-]+)(.*)")


def with_failing_guesses(text: str) -> str:
    lines = text.splitlines()
    open_branches: dict[int, int] = {}
    for number, line in enumerate(list(lines)):
        indent = len(line) - len(line.lstrip())
        if OPENING.fullmatch(line):
            open_branches[indent] = number
        elif "tilesat.percent" in line:
            start = open_branches[indent]
            lines[start] = OPENING.sub(
                rf"\1%depth{start} = tt.get_num_programs z : i32\n"
                rf"\1%never{start} = arith.constant 54321 : i32\n"
                rf"\1%rare{start} = arith.cmpi eq, %depth{start}, %never{start} : i32\n"
                rf"\1%fails{start} = arith.andi \3, %rare{start} : i1\n"
                rf"\1\2%fails{start}\4",
                lines[start],
            )
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("optimized", type=Path)
    parser.add_argument("failing", type=Path)
    args = parser.parse_args()
    for path in args.optimized.rglob("*.ttir"):
        if "tilesat.percent" in (text := path.read_text()):
            result = args.failing / path.relative_to(args.optimized)
            result.parent.mkdir(parents=True, exist_ok=True)
            result.write_text(with_failing_guesses(text))


if __name__ == "__main__":
    main()
