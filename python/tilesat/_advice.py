"""What `tilesat advise` says, as Python objects."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from ._program import Settings, warn


@dataclass(frozen=True)
class Place:
    # In the IR.
    line: int
    # `file.py:line:column` and its first two parts, if the IR has locations.
    source: str | None
    source_file: str | None
    source_line: int | None
    # The op as Python.
    expression: str


@dataclass(frozen=True)
class Advice(Place):
    """One place, what is wrong with it, and what to change."""

    # Of the optimized kernel's modelled cycles, from 0 to 1.
    share: float
    cause: str
    fix: str


@dataclass(frozen=True)
class Change(Place):
    """What tilesat made of one line."""

    change: str
    # The one that decided the change comes first.
    rules: list[str]
    # In modelled cycles.
    saving: int


P = TypeVar("P", bound=Place)


def _read(kind: type[P], entries: list[dict[str, Any]]) -> tuple[P, ...]:
    return tuple(kind(**{field.name: entry[field.name] for field in fields(kind)}) for entry in entries)


class Advised(tuple[Advice, ...]):
    """The places that are still dear, the dearest first. It prints as `tilesat advise` does."""

    # Modelled cycles for one program instance.
    cost_before: int
    cost_after: int
    floor: int
    # The places that do not compile, and the hazards.
    problems: tuple[Advice, ...]
    changes: tuple[Change, ...]
    _text: str

    @classmethod
    def of(cls, settings: Settings, ir: str) -> Advised:
        output, warnings = settings.run(["advise", "--json"], ir)
        if warnings:
            warn(warnings)
        report = json.loads(output)
        advised = cls(_read(Advice, report["advice"]))
        advised.cost_before, advised.cost_after = report["cost_before"], report["cost_after"]
        advised.floor = report["floor"]
        advised.problems, advised.changes = _read(Advice, report["problems"]), _read(Change, report["changes"])
        advised._text = settings.run(["advise"], ir)[0].rstrip()
        return advised

    def __str__(self) -> str:
        return self._text
