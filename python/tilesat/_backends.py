"""What a backend is like. Forks keep an old behaviour under a new version number, so this never reads the version."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from triton._C.libtriton import ir

from ._ir import new_context, parse
from ._program import Settings

# The target for each backend that has one, by the backend's name.
TARGETS = {"cuda": "sm90", "txda": "tx81", "npu": "ascend", "tang": "sunrise"}
# Other backends that are built on Triton's GPU lowering.
OTHER_GPUS = ("hip", "xpu", "musa", "maca", "corex")

# The values of the target's option `lane_order`.
UNKNOWN_ORDER, FIRST_AXIS, LAST_AXIS = range(3)

# A store in which no axis is contiguous.
SCATTER = """
module {
  tt.func public @scatter(%base: !tt.ptr<i32>, %rows: i32, %columns: i32) {
    %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
    %column = tt.expand_dims %lanes {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
    %row = tt.expand_dims %lanes {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
    %i = tt.broadcast %column : tensor<64x1xi32> -> tensor<64x64xi32>
    %j = tt.broadcast %row : tensor<1x64xi32> -> tensor<64x64xi32>
    %di = tt.splat %rows : i32 -> tensor<64x64xi32>
    %dj = tt.splat %columns : i32 -> tensor<64x64xi32>
    %down = arith.muli %i, %di : tensor<64x64xi32>
    %across = arith.muli %j, %dj : tensor<64x64xi32>
    %offsets = arith.addi %down, %across : tensor<64x64xi32>
    %bases = tt.splat %base : !tt.ptr<i32> -> tensor<64x64x!tt.ptr<i32>>
    %pointers = tt.addptr %bases, %offsets : tensor<64x64x!tt.ptr<i32>>, tensor<64x64xi32>
    tt.store %pointers, %offsets : tensor<64x64x!tt.ptr<i32>>
    tt.return
  }
}
"""

_lane_orders: dict[type, int] = {}


def target_for(device: Any) -> tuple[str | None, str | None]:
    """The built-in target for Triton's `GPUTarget`, if there is one, and a warning if it does not fit."""
    described = f"{device.backend} {device.arch}"
    if device.backend in OTHER_GPUS or (device.backend == "cuda" and device.arch != 90):
        return "sm90", (
            f"tilesat uses its model of an NVIDIA H100, which was not made for this GPU ({described}), so measure "
            'whether it gains. `enable(target="sm90")` silences this.'
        )
    if device.backend in TARGETS:
        return TARGETS[device.backend], None
    return None, f"tilesat has no target for this backend ({described}), so it stays off. Pass `enable` a target."


def takes_text(backend: Any, next_stage: str) -> bool:
    """Whether the stage after `ttir` only writes its input to a file for another program.

    That program has the `tensor` dialect, which the backend's own context lacks from Triton 3.3 on.
    """
    return backend.target.backend == "txda" or next_stage in ("coreir", "ttsharedir")


def environment_key(backend: Any) -> str:
    """What tilesat reads from the environment, and so must be in the cache key."""
    return f"-precision-{_precision_mode(None)}" if backend.target.backend == "txda" else ""


def _precision_mode(options: Any) -> str:
    """Tx81's backend has it as an option, as a variable, or as an older variable, depending on its release."""
    if (mode := getattr(options, "precision_mode", None)) is not None:
        return str(mode)
    is_exact = os.environ.get("PRECISION_PRIORITY", "0").lower() in ("1", "true", "yes")
    return os.environ.get("PRECISION_MODE", "2" if is_exact else "0").strip()


def probe(
    settings: Settings, backend: Any, options: Any, stages: Mapping[str, Callable[..., Any]], metadata: dict[str, Any]
) -> dict[str, object]:
    """The values of the target that this compilation decides."""
    values: dict[str, object] = {}
    for name in ("num_warps", "num_stages"):
        if (count := getattr(options, name, 0) or 0) > 0:
            values[name] = count
    known = settings.trial().report["settings"]["options"]
    if "precision_mode" in known:
        values["precision_mode"] = _precision_mode(options)
    if "ttgir" in stages:
        # No conversion to TritonGPU takes `tensor` ops. A Triton that can make a negation can also lower it.
        values["lacks"] = "+tensor.*,-arith.negf" if hasattr(ir.builder, "create_fneg") else "+tensor.*"
        if "lane_order" in known:
            if type(backend) not in _lane_orders:
                _lane_orders[type(backend)] = _lane_order(backend, stages["ttgir"], dict(metadata))
            values["lane_order"] = _lane_orders[type(backend)]
    return values


def _lane_order(backend: Any, make_ttgir: Callable[..., Any], metadata: dict[str, Any]) -> int:
    """Along which axis the backend lays the lanes of a warp if none is contiguous."""
    try:
        text = str(make_ttgir(parse(SCATTER, new_context(backend)), metadata))
    except Exception:
        # The target then assumes neither order, which does no harm.
        return UNKNOWN_ORDER
    layout = re.search(r"tt\.store .*(#blocked\d*)>", text)
    fastest = layout and re.search(rf"^{layout[1]} = .*\border = \[(\d)", text, re.MULTILINE)
    return {"0": FIRST_AXIS, "1": LAST_AXIS}[fastest[1]] if fastest else UNKNOWN_ORDER
