"""What `torch.compile` needs in order to go through the hook."""

import sys
from contextlib import ExitStack

import torch
import torch._inductor.config as inductor_config

from ._patch import patch


def install(key: str, undo: ExitStack) -> None:
    undo.callback(_forget_graphs)
    # Inductor's worker processes do not have the hook.
    patch(inductor_config, "compile_threads", 1, undo)
    # Its cache of whole graphs holds their compiled kernels.
    config = getattr(torch.compiler, "config", None)
    if config is not None and hasattr(config, "cache_key_tag"):
        patch(config, "cache_key_tag", config.cache_key_tag + key, undo)
    else:
        patch(inductor_config, "fx_graph_cache", False, undo)
    _forget_graphs()


def _forget_graphs() -> None:
    if codecache := sys.modules.get("torch._inductor.codecache"):
        torch.compiler.reset()
        codecache.PyCodeCache.cache_clear()
