"""Timing on the GPU's own clock."""

import statistics
from collections.abc import Callable

import torch


def seconds(launch: Callable[[], object], rounds: int = 9) -> float:
    """The median time of `launch`, after a first run that compiles it."""
    launch()
    times = []
    for _ in range(rounds):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(2_000_000)  # Keeps the GPU behind the host, so that launching is not timed.
        start.record()
        launch()
        end.record()
        end.synchronize()
        times.append(float(start.elapsed_time(end)) / 1000)
    return statistics.median(times)
