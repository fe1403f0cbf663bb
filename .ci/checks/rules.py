"""With Z3, `rules check` refutes no built-in rule and proves most, and the tests that need Z3 pass."""

from __future__ import annotations

import re
import resource
from collections import Counter

from common import ROOT, expect, finish, run, tilesat

CORES = 2


def processor_seconds() -> float:
    """Of all finished child processes. Unlike wall time, it does not depend on what else the machine is doing."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


report = tilesat("rules", "check", check=False).stdout
seconds = processor_seconds() / CORES
verdicts = dict(re.findall(r"^(\S+) +(\w+)", report, re.MULTILINE))
counts, total = Counter(verdicts.values()), len(re.findall(r"\.rules:\d+", tilesat("rules", "list").stdout))
faulty = [name for name, verdict in verdicts.items() if verdict not in ("proved", "tested")]
expect(len(verdicts) == total and not faulty, f"of {total} built-in rules, refuted or unchecked: {faulty or 'none'}")
expect(
    counts["proved"] >= 0.85 * total,
    f"{counts['proved']} proved ({counts['proved'] / total:.0%}), {counts['tested']} tested",
)
print(f"     {seconds:.0f} s of processor time for each of {CORES} cores")

tests = run(
    "cargo",
    "test",
    "--manifest-path",
    ROOT / "Cargo.toml",
    "--lib",
    "--test=it",
    "--",
    "--ignored",
    "with_z3",
    check=False,
)
passed = tests.stdout.count("with_z3 ... ok")
failure = f"\n{tests.stdout}{tests.stderr}" if tests.returncode else ""
expect(passed > 0 and not failure, f"{passed} tests that need Z3 passed{failure}")
finish()
