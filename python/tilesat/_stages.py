"""One compilation: where tilesat runs among the backend's stages, and what happens if anything fails."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

from . import _ascend, _backends, _summary
from ._ir import parse
from ._program import Settings
from ._summary import Kernel

Metadata = dict[str, Any]
Stage = Callable[[Any, Metadata], Any]

# Under this key, a kernel's metadata says what tilesat did to it. It is text, since some backends hash the metadata.
METADATA_KEY = "tilesat"

# By their keys, the compilations under way in which tilesat has failed. Triton may have stored what earlier stages
# made of the optimized kernel, so each comes with what they made of the original.
failures: dict[str, dict[str, str | bytes]] = {}


class Compilation:
    def __init__(
        self, settings: Settings, backend: Any, options: Any, stages: Mapping[str, Stage], undo: ExitStack
    ) -> None:
        self.settings = settings
        self.backend = backend
        self.options = options
        self.undo = undo
        self.own_stages = dict(stages)
        names = list(stages)
        self.later = names[names.index("ttir") + 1 :] if "ttir" in names else []
        # What the `ttir` stage gave, once it has run.
        self.handed: Any = None
        # The module and the metadata to go back to, once tilesat has changed something.
        self.original: tuple[Any, Metadata] | None = None
        self.name = "?"

    def wrapped_stages(self) -> dict[str, Stage]:
        if not self.later:
            first = next(iter(self.own_stages))
            return {first: partial(self.run_without_ttir, self.own_stages[first])}
        return {"ttir": self.run_ttir, **{name: partial(self.run_later, name) for name in self.later}}

    def run_without_ttir(self, stage: Stage, source: Any, metadata: Metadata) -> Any:
        self.note(metadata, Kernel(_name(str(source)), metadata["hash"], "unchanged", "it has no `ttir` stage"))
        return stage(source, metadata)

    def run_ttir(self, source: Any, metadata: Metadata) -> Any:
        self.handed = self.after_ttir(self.own_stages["ttir"](source, metadata), metadata)
        return self.handed

    def after_ttir(self, module: Any, metadata: Metadata) -> Any:
        """What the next stage is given in the place of `module`."""
        if self.later[0] == _ascend.STAGE:
            return module
        try:
            text = self.optimize(metadata, str(module))
            if text is None:
                return module
            optimized = text if _backends.takes_text(self.backend, self.later[0]) else parse(text, module.context)
        except Exception as error:
            self.fail(metadata, str(error), {})
            return module
        self.original = module, dict(metadata)
        return optimized

    def run_later(self, name: str, source: Any, metadata: Metadata) -> Any:
        stage = self.own_stages[name]
        if name == self.later[0]:
            if self.handed is None:
                # The kernel is a `.ttir` file, for which Triton skips the stage of that name.
                source = self.after_ttir(source, metadata)
            elif source is not self.handed:
                # The user has overridden the kernel, so a failure is not ours.
                self.original = None
            if name == _ascend.STAGE:
                self.original = source, dict(metadata)
                stage = partial(self.run_ascend, stage)
        try:
            return stage(source, metadata)
        except Exception as error:
            if self.original is None:
                raise
            cause = f"the `{name}` stage failed with tilesat, but not without: {error}"
        return self.redo(name, cause, metadata)

    def run_ascend(self, stage: Stage, module: Any, metadata: Metadata) -> Any:
        def optimize(text: str) -> str:
            return self.optimize(metadata, text) or text

        self.name = _name(str(module))
        result = _ascend.lower(self.backend, lambda given: stage(given, metadata), module, optimize, self.undo)
        if METADATA_KEY not in metadata:
            self.fail(metadata, "this release of the backend runs no bubble-up pass that tilesat could replace", {})
        return result

    def redo(self, last: str, cause: str, metadata: Metadata) -> Any:
        """Takes the original through the stages up to `last`. If that fails too, the error is the kernel's own."""
        assert self.original
        (module, earlier), self.original = self.original, None
        metadata.clear()
        metadata.update(earlier)
        redone: dict[str, str | bytes] = {"ttir": str(module)}
        for name in self.later[: self.later.index(last) + 1]:
            module = self.own_stages[name](module, metadata)
            redone[name] = module if isinstance(module, bytes) else str(module)
        self.fail(metadata, cause, redone)
        return module

    def optimize(self, metadata: Metadata, text: str) -> str | None:
        """The optimized text, if it is an improvement."""
        self.name = _name(text)
        values = _backends.probe(self.settings, self.backend, self.options, self.own_stages, metadata)
        result = self.settings.with_defaults(values).optimize(text)
        kernel = Kernel.reported(self.name, metadata["hash"], result.report["kernels"][0])
        self.note(metadata, kernel)
        return result.text if kernel.status == "changed" else None

    def note(self, metadata: Metadata, kernel: Kernel) -> None:
        metadata[METADATA_KEY] = json.dumps(asdict(kernel))
        failures.pop(kernel.hash, None)
        _summary.note(kernel)

    def fail(self, metadata: Metadata, cause: str, redone: dict[str, str | bytes]) -> None:
        self.note(metadata, Kernel(self.name, metadata["hash"], "failed", cause))
        failures[metadata["hash"]] = redone


def _name(text: str) -> str:
    found = re.search(r'\.func public @"?([^"(]+)', text) or re.search(r'\.func [^@]*@"?([^"(]+)', text)
    return found[1] if found else "?"
