"""What became of each kernel that went through the hook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from ._program import warn

# Of the rules behind a change, the summary names so many.
MOST_RULES = 3


@dataclass(frozen=True)
class Kernel:
    """One compilation. A function has one for each specialization, and for each configuration that is tuned."""

    name: str
    # Triton's key for it, which is `CompiledKernel.hash`.
    hash: str
    status: Literal["changed", "unchanged", "failed"]
    # The rules that changed it, or why none did.
    reason: str
    # Modelled cycles for one program instance.
    cost_before: int | None = None
    cost_after: int | None = None

    @classmethod
    def reported(cls, name: str, key: str, report: Mapping[str, Any]) -> Kernel:
        """From an entry of `kernels` in the program's JSON report."""
        costs = report["cost_before"], report["cost_after"]
        if report["status"] == "improved":
            # The report has the rules that saved most first.
            rules = list(report["rules"])
            more = f" and {len(rules) - MOST_RULES} more" if len(rules) > MOST_RULES else ""
            return cls(name, key, "changed", (", ".join(rules[:MOST_RULES]) or "dead code removal") + more, *costs)
        reasons = ["no rule made it enough cheaper"]
        reasons += [f"not legal on the target: {remark['message']}" for remark in report["illegal"][:1]]
        reasons += [f"the rule {rule} ran out of budget" for rule in report["stopped_rules"]]
        if unknown := report["unknown_ops"]:
            reasons.append(f"tilesat does not know {', '.join(unknown)}")
        return cls(name, key, "unchanged", "; ".join(reasons), *costs)

    def __str__(self) -> str:
        reason = self.reason.partition("\n")[0]
        if self.status == "changed":
            reason = f"{self.cost_before:,} -> {self.cost_after:,} modelled cycles, by {reason}"
        return f"{self.status:9}  {self.name} [{self.hash[:8]}]: {reason}"


class Summary(tuple[Kernel, ...]):
    """The kernels in the order of their compilation. It prints as one line for each."""

    def __str__(self) -> str:
        counts = Counter(kernel.status for kernel in self)
        totals = ", ".join(f"{counts[status]} {status}" for status in ("changed", "unchanged", "failed"))
        lines = map(str, sorted(self, key=lambda kernel: (kernel.status, kernel.name)))
        return "\n  ".join([f"tilesat: {totals}", *lines])


_kernels: dict[str, Kernel] = {}
_relayed: list[Kernel] | None = None


def summary() -> Summary:
    """Says which of the kernels that were compiled with tilesat so far it changed, and why it left the others."""
    return Summary(_kernels.copy().values())


def note(kernel: Kernel) -> None:
    if _relayed is not None:
        _relayed.append(kernel)
        return
    _kernels[kernel.hash] = kernel
    if kernel.status == "failed":
        warn(f"tilesat failed on `{kernel.name}`, which is compiled as it is: {kernel.reason}")


@contextmanager
def relayed() -> Iterator[list[Kernel]]:
    """In a worker process, collects the kernels for the parent to note. Nobody may read a worker's warnings."""
    global _relayed
    _relayed = []
    try:
        yield _relayed
    finally:
        _relayed = None


def is_relayed() -> bool:
    return _relayed is not None
