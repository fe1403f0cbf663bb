"""Triton's modules, to and from text."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from triton._C.libtriton import ir


def parse(text: str, context: Any) -> Any:
    with TemporaryDirectory(prefix="tilesat-") as folder:
        path = Path(folder, "optimized.ttir")
        path.write_text(text, encoding="utf-8")
        module = ir.parse_mlir_module(str(path), context)
    module.context = context
    return module


def new_context(backend: Any) -> Any:
    context = ir.context()
    # Older releases give a context a thread pool, which can hang a process that is forked later.
    if hasattr(context, "disable_multithreading"):
        context.disable_multithreading()
    ir.load_dialects(context)
    backend.load_dialects(context)
    return context
