"""The peer for `speed.py`: Triton parses each file, runs its TTIR passes and prints the result.

Prints the wall and CPU seconds that this took, leaving out Triton's start-up.
"""

from __future__ import annotations

import sys
import time
from pathlib import Path

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import make_backend

CAPABILITY = 90


def main(out: Path, paths: list[Path]) -> None:
    backend = make_backend(GPUTarget("cuda", CAPABILITY, 32))
    options = backend.parse_options({})
    # Triton's compiler makes a context for each kernel. Sharing one is in its favour.
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    wall, cpu = time.perf_counter(), time.process_time()
    for path in paths:
        module = ir.parse_mlir_module(str(path), context)
        module.context = context
        (out / path.name).write_text(str(backend.make_ttir(module, {}, options, CAPABILITY)))
    print(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
