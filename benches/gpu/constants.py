#!/usr/bin/env python3
"""Measures the numbers of targets/sm90.toml. Needs an NVIDIA GPU, torch and Triton.

The unit is a cycle of one warp scheduler, of which a multiprocessor has four. A fused multiply-add takes one for each
warp, so a chain of them gives the length of a cycle at whatever clock the card runs.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton
from kernels import STEPS, add_masked, chain, chase, copy, copy_and_compute, gather, scatter, synchronize
from timer import seconds

WARP = 32
WARPS = 4
BLOCK = 1024
TRIPS = 256
PROCESSORS: int = torch.cuda.get_device_properties(0).multi_processor_count
SCHEDULERS = 4 * PROCESSORS
PROGRAMS = 32 * PROCESSORS


def seconds_per_trip(launch: Callable[[int], Any], trips: int = TRIPS) -> float:
    """The difference of two runs, which leaves out whatever stands outside the loop."""
    return (seconds(lambda: launch(2 * trips)) - seconds(lambda: launch(trips))) / trips


def step_seconds(step: Any, dtype: Any) -> float:
    """How long a scheduler takes for one warp's `step`."""
    size = (PROGRAMS * BLOCK,)
    if dtype.is_floating_point:
        values = torch.rand(size, device="cuda", dtype=dtype) + 0.5
    else:
        values = torch.randint(1, 1 << 20, size, device="cuda").to(dtype)
    out = torch.empty_like(values)
    trip = seconds_per_trip(lambda trips: chain[(PROGRAMS,)](values, out, trips, step, BLOCK, num_warps=WARPS))
    return trip / (4 * PROGRAMS * BLOCK / WARP / SCHEDULERS)


def memory(cycle: float) -> dict[str, float]:
    count = 1 << 28
    source, out = torch.randn(count, device="cuda"), torch.empty(count, device="cuda")
    streamed = seconds(lambda: copy[(count // BLOCK,)](source, out, BLOCK))
    empty = seconds(lambda: copy[(1 << 18,)](source, out, 1))

    # As many cycles of arithmetic as of streaming.
    steps = round(streamed / cycle / (count / WARP / SCHEDULERS))
    balanced = seconds(lambda: copy_and_compute[(count // BLOCK,)](source, out, steps, BLOCK))
    halves = source.view(torch.float16), out.view(torch.float16)
    aligned, ragged = (
        seconds(partial(add_masked[(count // BLOCK,)], *halves, end, BLOCK)) for end in (count, count - 1)
    )

    def per_lane(kernel: Any, reach: int) -> float:
        """For lanes that fall at random within `reach` elements, all of which are in the cache."""
        places = torch.randint(0, reach, (PROGRAMS * BLOCK,), device="cuda", dtype=torch.int32)
        trip = seconds_per_trip(lambda trips: kernel[(PROGRAMS,)](source, places, out, trips, BLOCK), 16)
        return trip / cycle / (PROGRAMS * BLOCK / SCHEDULERS)

    links = torch.randperm(count // 4, device="cuda", dtype=torch.int32)
    hops = seconds(lambda: (source.sum(), chase[(1,)](links, out, 4096, num_warps=1)))
    hops -= seconds(lambda: (source.sum(), chase[(1,)](links, out, 2048, num_warps=1)))
    barrier = seconds_per_trip(lambda trips: synchronize[(PROGRAMS,)](trips, num_warps=WARPS))
    return {
        "global_bytes_per_cycle": 8 * count / (streamed / cycle) / SCHEDULERS,
        "overlap_share": balanced / streamed - 1,
        "a mask with an unaligned end, against an aligned one": ragged / aligned,
        "access_instruction": WARP * per_lane(gather, 32),
        "launch": empty / cycle / ((1 << 18) / SCHEDULERS),
        "global_latency": hops / 2048 / cycle,
        "scattered_load": per_lane(gather, 1 << 20),
        "scattered_store": per_lane(scatter, 1 << 20),
        "barrier": barrier / cycle / (PROGRAMS / SCHEDULERS),
    }


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}")
    times: dict[str, float] = {}
    for name, step in STEPS.items():
        whole = step_seconds(step.function, getattr(torch, step.dtype))
        times[name] = (whole - times.get(step.besides, 0.0)) / step.ops
        print(f"{name} = {times[name] / times['fma']:.2f}", flush=True)
    cycle = times["fma"]
    print(f"a cycle is {cycle * 1e9:.3f} ns")
    for name, value in memory(cycle).items():
        print(f"{name} = {value:.2f}")


if __name__ == "__main__":
    main()
