"""The hook in Triton's compiler.

Each compilation asks `make_backend` for a backend of its own, and that is where tilesat steps in. Unlike Triton's
stage inspection hook, this needs no help from the backend, reaches the cache key, and leaves that hook to the user.
"""

from __future__ import annotations

import gc
import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from triton.compiler import compiler
from triton.runtime.jit import JITFunction

from . import _backends, _summary
from ._patch import patch
from ._program import BadInputError, Settings, TilesatError, warn
from ._stages import METADATA_KEY, Compilation, Stage, failures


@dataclass(frozen=True)
class Hook:
    settings: Settings
    # What it adds to the key of every cache.
    key: str

    def check(self) -> None:
        """Raises `BadInputError` unless the settings suit their target, or one of those that may be picked."""
        targets = _backends.TARGETS.values()
        choices = [self.settings] if self.settings.has_target() else map(self.settings.with_target, targets)
        errors = []
        for settings in choices:
            try:
                if warnings := settings.trial().warnings:
                    warn(warnings)
                return
            except BadInputError as error:
                errors.append(error)
            except TilesatError:
                return  # A program that cannot run is reported with each kernel, and stops none.
        raise errors[0]

    def make_backend(self, make_backend: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        backend = make_backend(*args, **kwargs)
        settings = self.settings
        if not settings.has_target():
            target, doubt = _backends.target_for(backend.target)
            if doubt and not _summary.is_relayed():
                warn(doubt)
            if target is None:
                return backend
            settings = settings.with_target(target)
        own_hash, add_own_stages = backend.hash, backend.add_stages

        def add_stages(stages: dict[str, Stage], options: Any, *args: Any, **kwargs: Any) -> None:
            add_own_stages(stages, options, *args, **kwargs)
            stages.update(Compilation(settings, backend, options, stages, _undo).wrapped_stages())

        backend.hash = lambda: f"{own_hash()}-{self.key}{_backends.environment_key(backend)}"
        backend.add_stages = add_stages
        return backend


_hook: Hook | None = None
_undo = ExitStack()


def installed() -> Hook | None:
    return _hook


def install(hook: Hook | None) -> None:
    """Puts `hook` in the place of the one that is installed, for every thread."""
    global _hook
    if hook == _hook:
        return
    _undo.close()
    _hook = hook
    if hook:
        patch(vars(compiler), "make_backend", partial(hook.make_backend, compiler.make_backend), _undo)
        patch(vars(compiler), "get_cache_manager", partial(_get_cache_manager, compiler.get_cache_manager), _undo)


def forget_kernels() -> None:
    """Each `@triton.jit` function keeps its kernels under a key that tilesat has no part in."""
    for function in gc.get_objects():
        if issubclass(type(function), JITFunction):
            # It is `cache` up to Triton 3.2.
            vars(function).get("device_caches", vars(function).get("cache", {})).clear()


def _get_cache_manager(get_cache_manager: Callable[[str], Any], key: str) -> Any:
    manager = get_cache_manager(key)
    get_own_group, put_own_group = manager.get_group, manager.put_group

    def get_group(metadata_file: str) -> Any:
        """Notes a kernel that is served from the cache, whose metadata says what tilesat did to it."""
        group = get_own_group(metadata_file)
        path = (group or {}).get(metadata_file)
        if path and (kernel := json.loads(Path(path).read_bytes()).get(METADATA_KEY)):
            _summary.note(_summary.Kernel(**json.loads(kernel)))
        return group

    def put_group(metadata_file: str, group: Mapping[str, str]) -> Any:
        """Keeps a kernel that tilesat failed on out of the cache, so that the next run tries, and warns, again."""
        redone = failures.pop(key, None)
        if redone is None:
            return put_own_group(metadata_file, group)
        for file in group:
            if (stage := file.rpartition(".")[2]) in redone:
                manager.put(redone[stage], file)

    manager.get_group, manager.put_group = get_group, put_group
    return manager
