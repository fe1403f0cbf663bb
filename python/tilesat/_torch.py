"""What `torch.compile` needs in order to go through the hook: its worker processes, and its caches.

These changes stay once they are made, and follow whichever hook is installed. They do not set Inductor's
configuration, since from PyTorch 2.12 on that holds for one thread only.
"""

from __future__ import annotations

import operator
import site
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from . import _summary, _triton
from ._patch import when_imported


def switch(hook: _triton.Hook | None) -> None:
    """Installs `hook` in this process, and forgets whatever was compiled without it."""
    if hook == _triton.installed():
        return
    _triton.install(hook)
    _triton.forget_kernels()
    _follow_the_hook()
    _forget_graphs()


@cache
def _follow_the_hook() -> None:
    when_imported("torch.compiler.config", _extend_the_tag)
    when_imported("torch._inductor.codecache", _extend_the_graph_key)
    when_imported("torch._inductor.async_compile", _reach_the_workers)


def _key() -> str:
    hook = _triton.installed()
    return hook.key if hook else ""


def _extend_the_tag(config: Any) -> None:
    """The tag is part of the key of each of Inductor's caches. Whatever the user sets it to, ours is added."""
    if hasattr(config, "cache_key_tag"):
        # Each configuration module has a class of its own.
        type(config).cache_key_tag = property(lambda self: self.__getattr__("cache_key_tag") + _key())


def _extend_the_graph_key(codecache: Any) -> None:
    """The cache of whole graphs holds their compiled kernels, and up to PyTorch 2.6 its key has no tag."""
    details, initialize = codecache.FxGraphHashDetails, codecache.FxGraphHashDetails.__init__

    def initialize_with_key(self: Any, *args: Any, **kwargs: Any) -> None:
        initialize(self, *args, **kwargs)
        if _key() and not hasattr(self, "cache_key_tag"):
            self.cache_key_tag = _key()

    details.__init__ = initialize_with_key


def _forget_graphs() -> None:
    if utilities := sys.modules.get("torch.utils._triton"):
        # Each kernel's source states this hash, and its tuning results are stored under it.
        utilities.triton_backend.cache_clear()
        utilities.triton_hash_with_backend.cache_clear()
    if codecache := sys.modules.get("torch._inductor.codecache"):
        sys.modules["torch"].compiler.reset()
        codecache.PyCodeCache.cache_clear()


def _reach_the_workers(async_compile: Any) -> None:
    if hasattr(async_compile, "_worker_compile_triton"):
        async_compile._worker_compile_triton = _Task(async_compile._worker_compile_triton)
    else:
        # This PyTorch reaches its workers in a way that we do not know, so it must compile in this process.
        threads = async_compile.get_compile_threads
        async_compile.get_compile_threads = lambda: 1 if _key() else threads()


@dataclass
class _Task:
    """Stands for the function that Inductor sends to a worker process with each kernel.

    Pickling it adds the hook that is installed at that moment. So it does not matter when the workers were started.
    """

    function: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker has the `sys.path` of the time when it was started, which may not lead to this package.
        find_package = _Call(site.addsitedir, str(Path(__file__).parents[1]))
        task = _Call(partial, _compile_in_worker, _triton.installed(), self.function)
        return operator.getitem, ((find_package, task), 1)


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self.call = function, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def _compile_in_worker(hook: _triton.Hook | None, function: Callable[..., Any], *args: Any, **kwargs: Any) -> _Call:
    _triton.install(hook)
    with _summary.relayed() as kernels:
        return _Call(_receive_in_parent, kernels, function(*args, **kwargs))


def _receive_in_parent(kernels: list[_summary.Kernel], result: Any) -> Any:
    for kernel in kernels:
        _summary.note(kernel)
    return result
