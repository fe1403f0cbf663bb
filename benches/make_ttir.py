"""The peer for `speed.py`: Triton parses each file, runs its TTIR passes and prints the result.

    make_ttir.py shared|own OUT FILE...

Triton's compiler gives each kernel a context of its `own`. A `shared` one is in its favour. Prints the wall and CPU
seconds that this took, leaving out Triton's start-up.
"""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Any

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import make_backend

CAPABILITY = 90


def new_context(backend: Any) -> Any:
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    return context


def main(contexts: str, out: Path, paths: list[Path]) -> None:
    backend = make_backend(GPUTarget("cuda", CAPABILITY, 32))
    options, shared = backend.parse_options({}), new_context(backend)
    wall, cpu = time.perf_counter(), time.process_time()
    for path in paths:
        context = shared if contexts == "shared" else new_context(backend)
        module = ir.parse_mlir_module(str(path), context)
        module.context = context
        (out / path.name).write_text(str(backend.make_ttir(module, {}, options, CAPABILITY)))
    print(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
