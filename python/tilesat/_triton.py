"""The hook in Triton's compiler.

Each compilation asks `make_backend` for a backend of its own, and that is where tilesat steps in. Unlike Triton's
stage inspection hook, this needs no help from the backend, reaches the cache key, and leaves that hook to the user.
"""

from __future__ import annotations

import gc
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from triton._C.libtriton import ir
from triton.compiler import compiler
from triton.runtime.jit import JITFunction

from ._patch import patch
from ._program import Settings, TilesatWarning

Stage = Callable[[Any, dict[str, Any]], Any]

# The options of a compilation that the cost model wants to know.
KERNEL_OPTIONS = ("num_warps", "num_stages")


def install(settings: Settings, key: str, undo: ExitStack) -> None:
    hook = Hook(settings, key)
    undo.callback(_forget_kernels)
    patch(compiler, "make_backend", partial(hook.make_backend, compiler.make_backend), undo)
    patch(compiler, "get_cache_manager", partial(hook.get_cache_manager, compiler.get_cache_manager), undo)
    _forget_kernels()


def _forget_kernels() -> None:
    """Each `@triton.jit` function keeps its kernels under a key that tilesat has no part in."""
    for function in gc.get_objects():
        if issubclass(type(function), JITFunction):
            # It is `cache` up to Triton 3.2.
            vars(function).get("device_caches", vars(function).get("cache", {})).clear()


class Hook:
    def __init__(self, settings: Settings, key: str) -> None:
        self.settings = settings
        self.key = key
        # The hashes of the compilations under way in which tilesat has failed.
        self.failed: set[str] = set()

    def make_backend(self, make_backend: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        backend = make_backend(*args, **kwargs)
        own_hash, add_own_stages = backend.hash, backend.add_stages

        def add_stages(stages: dict[str, Stage], options: Any, *args: Any, **kwargs: Any) -> None:
            add_own_stages(stages, options, *args, **kwargs)
            if "ttir" in stages:
                stages["ttir"] = partial(self.run_stage, stages["ttir"], options)

        backend.hash = lambda: f"{own_hash()}-{self.key}"
        backend.add_stages = add_stages
        return backend

    def get_cache_manager(self, get_cache_manager: Callable[[str], Any], compilation: str) -> Any:
        """Keeps a kernel that tilesat failed on out of the cache, so that the next run tries, and warns, again."""
        manager = get_cache_manager(compilation)
        put_group = manager.put_group
        self.failed.discard(compilation)
        manager.put_group = lambda *args: None if compilation in self.failed else put_group(*args)
        return manager

    def run_stage(self, own_stage: Stage, options: Any, source: Any, metadata: dict[str, Any]) -> Any:
        module = own_stage(source, metadata)
        stated = {name: value for name in KERNEL_OPTIONS if (value := getattr(options, name, 0) or 0) > 0}
        try:
            text, is_improved = self.settings.with_defaults(stated).optimize(str(module))
            return _parse(text, module.context) if is_improved else module
        except Exception as error:
            self.failed.add(metadata["hash"])
            message = f"tilesat failed on `{module.get_entry_func_name()}`, which is compiled as it is: {error}"
            warnings.warn(message, TilesatWarning, stacklevel=1)
            return module


def _parse(text: str, context: Any) -> Any:
    with TemporaryDirectory(prefix="tilesat-") as folder:
        path = Path(folder, "optimized.ttir")
        path.write_text(text, encoding="utf-8")
        module = ir.parse_mlir_module(str(path), context)
    module.context = context
    return module
