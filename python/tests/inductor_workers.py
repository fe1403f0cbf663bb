"""Sends kernels to Inductor's real worker processes as `AsyncCompile.triton` does, with no GPU."""

import os
import threading
import warnings
from functools import partial
from tempfile import TemporaryDirectory

import kernels
import triton


class Autotuner:
    """As much of Inductor's `CachingAutotuner` as a worker uses."""

    def precompile(self, **_):
        kernel = triton.compile(kernels.source(kernels.sigmoid, kernels.TYPES), target=kernels.H100)
        self.process, self.hash, self.ttir = os.getpid(), kernel.hash, kernel.asm["ttir"]
        # Up to PyTorch 2.6 a worker only fills the cache, and returns nothing.
        with open(os.environ["WORKER_LOG"], "w") as log:  # noqa: PTH123
            log.write(f"{os.getpid()} {kernel.hash} {'tilesat.versioned' in self.ttir}")

    def prepare_for_pickle(self):
        pass


def on_a_new_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def main():
    import inspect
    from pathlib import Path

    import inductor_workers
    import tilesat
    import torch
    from torch._inductor import async_compile, codecache, config

    log = Path(os.environ["WORKER_LOG"])
    pool = async_compile.AsyncCompile.process_pool()
    parameters = len(inspect.signature(async_compile._worker_compile_triton).parameters)

    def compile_in_worker():
        arguments = [partial(inductor_workers.Autotuner), {}, {}][:parameters]
        result = pool.submit(async_compile._worker_compile_triton, *arguments).result()
        assert result is None or "tt.func" in result[0].ttir
        process, key, is_optimized = log.read_text().split()
        assert int(process) != os.getpid()
        return key, is_optimized == "True"

    def graph_key():
        graph = torch.fx.symbolic_trace(torch.nn.ReLU())
        return codecache.compiled_fx_graph_hash(graph, [], {}, [])[0]

    # The workers are running before tilesat is switched on.
    stock, stock_graph = compile_in_worker(), graph_key()
    tilesat.enable()
    key, is_optimized = on_a_new_thread(compile_in_worker)
    assert is_optimized and not stock[1]
    assert config.compile_threads == on_a_new_thread(lambda: config.compile_threads) == 2
    assert graph_key() == on_a_new_thread(graph_key) != stock_graph
    assert [(kernel.hash, kernel.status) for kernel in tilesat.summary()] == [(key, "changed")]
    in_parent = Autotuner()
    in_parent.precompile()
    assert in_parent.hash == key

    os.environ["TILESAT_BINARY"] = "/bin/false"
    tilesat.enable()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert not compile_in_worker()[1]
    assert any("tilesat failed on `sigmoid`" in str(warning.message) for warning in caught)

    tilesat.disable()
    assert compile_in_worker() == stock and graph_key() == stock_graph
    print("all is well")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["WORKER_LOG"] = f"{folder}/log"
        main()
