"""Changes to other packages."""

from __future__ import annotations

import sys
from collections.abc import Callable, MutableMapping, Sequence
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def patch(namespace: MutableMapping[str, Any], name: str, value: object, undo: ExitStack) -> None:
    undo.callback(namespace.__setitem__, name, namespace[name])
    namespace[name] = value


def when_imported(name: str, callback: Callable[[ModuleType], None]) -> None:
    """Calls back with the module `name`, now or once it has been imported. Importing PyTorch takes seconds."""
    if name in sys.modules:
        callback(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))


class _ImportWatcher:
    def __init__(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        self.name = name
        self.callback = callback
        self.is_done = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self.name or self.is_done:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            # One loader may serve many modules.
            if module.__name__ == name and not self.is_done:
                self.is_done = True
                self.callback(module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec
