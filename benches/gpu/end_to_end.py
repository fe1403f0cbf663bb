#!/usr/bin/env python3
"""Runs a Triton kernel and some `torch.compile`d operators without and with `tilesat.enable()`.

Needs an NVIDIA GPU, torch and the tilesat package. Takes the names of the cases to run, or runs all.
Exits 1 if a result differs.
"""
# mypy: disable-error-code="untyped-decorator"

import sys
import warnings
from collections.abc import Callable
from typing import Any

import tilesat
import torch
import torch._inductor.config
import torch.nn.functional as F
import triton
import triton.language as tl
from timer import seconds


@triton.jit
def mirror_kernel(
    source: tl.tensor, out: tl.tensor, rows: tl.tensor, columns: tl.tensor, count: tl.tensor, block: tl.constexpr
) -> None:
    index = tl.program_id(0).to(tl.int64) * block + tl.arange(0, block)
    column, row, plane = index % columns, index // columns % rows, index // columns // rows
    mirrored = (plane * rows + rows - 1 - row) * columns + column
    tl.store(out + index, tl.load(source + mirrored, index < count), index < count)


def mirror(x: Any) -> Any:
    out = torch.empty_like(x)
    mirror_kernel[(triton.cdiv(x.numel(), 1024),)](x, out, *x.shape[-2:], x.numel(), 1024)
    return out


OPERATORS: dict[str, Callable[[Any], Any]] = {
    "bilinear": lambda x: F.interpolate(x, scale_factor=2, mode="bilinear"),
    "bilinear-corners": lambda x: F.interpolate(x, size=(150, 170), mode="bilinear", align_corners=True),
    "nearest": lambda x: F.interpolate(x, scale_factor=2, mode="nearest"),
    "pixel-shuffle": lambda x: F.pixel_shuffle(x, 2).relu(),
    "max-pool": lambda x: F.max_pool2d(x, 3, 2, 1),
    "average-pool": lambda x: F.avg_pool2d(x, 2),
    "reflection-pad": lambda x: F.pad(x, (1, 2, 2, 1), mode="reflect"),
    "roll": lambda x: x.roll((3, 5), (2, 3)),
    "concatenate": lambda x: torch.cat([x.relu(), -x], 1),
    "channels-last": lambda x: x.permute(0, 2, 3, 1).contiguous(),
    "channel-bias": lambda x: x + x[0, :, :1, :1],
    "channel-sum": lambda x: x.sum((0, 2, 3)),
    "softmax": lambda x: x.softmax(-1),
}


def compare(name: str, x: Any) -> bool:
    function = mirror if name == "triton" else torch.compile(OPERATORS[name], dynamic=True)
    tilesat.disable()
    expected, before = function(x), seconds(lambda: function(x), 25)
    tilesat.enable(target="sm90")
    actual, after = function(x), seconds(lambda: function(x), 25)
    differing = int((actual != expected).sum())
    verdict = f"{differing} of {actual.numel()} elements differ" if differing else "identical"
    print(f"| {name} | {before * 1e6:.1f} | {after * 1e6:.1f} | {before / after:.2f}x | {verdict} |", flush=True)
    return differing == 0


def main() -> int:
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", tilesat.TilesatWarning)
    # Each side chooses its own block sizes.
    torch._inductor.config.autotune_local_cache = False
    x = torch.randn(15, 132, 101, 118, device="cuda", dtype=torch.float16)
    print("| Case | Without (us) | With (us) | Speed-up | Results |\n|---|--:|--:|--:|---|")
    verdicts = [compare(name, x) for name in sys.argv[1:] or ["triton", *OPERATORS]]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
