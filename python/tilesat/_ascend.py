"""The way into Ascend's backend, where tilesat replaces one pass in the middle of a stage.

triton-ascend 3.2.0 runs that stage as one `triton-adapter-opt` command, and later releases as one pass manager. Either
is split in two at the bubble-up pass. To see the command or the passes, the modules that the backend's `compiler.py`
has imported are replaced there by proxies, which change nothing outside `lower`.
"""

from __future__ import annotations

import inspect
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from ._ir import parse
from ._patch import patch

STAGE = "ttadapter"
FLAG = "--bubble-up-operation"
PROXIED = ("subprocess", "ir", "passes", "ascend")

_optimize: ContextVar[Callable[[str], str] | None] = ContextVar("optimize", default=None)


def lower(
    backend: Any, stage: Callable[[Any], Any], module: Any, optimize: Callable[[str], str], undo: ExitStack
) -> Any:
    """Runs `stage` with `optimize` in the place of the bubble-up pass. `module` stays as it is."""
    namespace = inspect.unwrap(type(backend).add_stages).__globals__
    for name in PROXIED:
        if name in namespace and not isinstance(namespace[name], _Proxy):
            patch(namespace, name, _Proxy(namespace[name]), undo)
    token = _optimize.set(optimize)
    try:
        return _unwrapped(stage(_Holder(parse(str(module), module.context))))
    finally:
        _optimize.reset(token)


class _Holder:
    """Stands for a module or a pass manager, so that it can be swapped while the stage holds on to it."""

    def __init__(self, held: Any) -> None:
        self.held = held

    def __getattr__(self, name: str) -> Any:
        return getattr(self.held, name)

    def __str__(self) -> str:
        return str(self.held)


def _unwrapped(value: Any) -> Any:
    return value.held if isinstance(value, _Holder) else value


class _PassManager(_Holder):
    def __init__(self, make: Callable[[Any], Any], optimize: Callable[[str], str], context: Any) -> None:
        super().__init__(make(context))
        self.make = partial(make, context)
        self.optimize = optimize
        # The pass managers that each end where a bubble-up pass stood.
        self.earlier: list[Any] = []

    def split(self) -> None:
        self.earlier.append(self.held)
        self.held = self.make()

    def run(self, module: _Holder, *args: Any) -> Any:
        for passes in self.earlier:
            passes.run(module.held, *args)
            module.held = parse(self.optimize(str(module)), module.context)
        return self.held.run(_unwrapped(module), *args)


class _Proxy:
    def __init__(self, module: Any) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        member, optimize = getattr(self._module, name), _optimize.get()
        if optimize is None:
            return member
        if name == "pass_manager":
            return partial(_PassManager, member, optimize)
        if name == "add_bubble_up_operation":
            return lambda passes, *_: passes.split()
        if member is subprocess.run:
            return partial(_run_command, optimize)
        if callable(member) and not inspect.isclass(member):
            return lambda *args, **kwargs: member(*map(_unwrapped, args), **kwargs)
        return _Proxy(member) if inspect.ismodule(member) else member


def _run_command(optimize: Callable[[str], str], command: Any, **kwargs: Any) -> Any:
    """Runs `PROGRAM INPUT PASSES... -o OUTPUT` as two commands, with the text between them optimized."""
    if not isinstance(command, list) or FLAG not in command:
        return subprocess.run(command, **kwargs)
    program, source, split = command[0], command[1], command.index(FLAG)
    middle = Path(source).with_suffix(".tilesat.mlir")
    first = [*command[:split], "--mlir-print-debuginfo", "-o", str(middle)]
    subprocess.run(first, **kwargs).check_returncode()
    middle.write_text(optimize(middle.read_text(encoding="utf-8")), encoding="utf-8")
    return subprocess.run([program, str(middle), *command[split + 1 :]], **kwargs)
