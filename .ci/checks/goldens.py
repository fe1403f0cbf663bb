"""Holds the interpreter to recorded runs: the corpus on an H100, and the cases and extracts with their answers."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import CASES, CORPUS, KERNEL_FOLDERS, expect, finish, ir_files, scratch, tilesat
from numpy.typing import NDArray
from safetensors import deserialize

Floats = NDArray[np.float64]

# A float may be off by this share of its own size plus this share of the root mean square of its buffer's changed
# elements. For the narrow types that is two units in the last place.
TOLERANCES = {"f64": 1e-9, "f32": 1e-4, "f16": 2**-9, "bf16": 2**-6, "f8E4M3FN": 2**-3, "f8E5M2": 2**-2}
# The GPU may round the inputs of a dot product to TF32, which has the precision of f16.
DOT_TOLERANCE = 2**-9
INTEGERS = {"i1": "u1", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}


def tensors(path: Path) -> dict[str, bytes]:
    return {name: bytes(tensor["data"]) for name, tensor in deserialize(path.read_bytes())}


def e4m3(bits: int) -> float:
    exponent, fraction = bits >> 3 & 15, bits & 7
    size = fraction * 2.0**-9 if exponent == 0 else (8 + fraction) * 2.0 ** (exponent - 10)
    return np.nan if bits & 127 == 127 else -size if bits & 128 else size


def floats(data: bytes, dtype: str) -> Floats:
    values: NDArray[Any]
    if dtype == "f8E4M3FN":
        values = np.array([e4m3(bits) for bits in range(256)])[np.frombuffer(data, "u1")]
    elif dtype == "f8E5M2":
        values = (np.frombuffer(data, "u1").astype("u2") << 8).view("f2")
    elif dtype == "bf16":
        values = (np.frombuffer(data, "u2").astype("u4") << 16).view("f4")
    else:
        values = np.frombuffer(data, f"f{int(dtype[1:]) // 8}")
    return values.astype(np.float64)


def wrong_elements(dtype: str, before: bytes, golden: bytes, found: bytes, tolerance: float) -> str | None:
    got: NDArray[Any]
    wanted: NDArray[Any]
    if dtype in INTEGERS:
        wanted, got = (np.frombuffer(data, INTEGERS[dtype]) for data in (golden, found))
        right = wanted == got
    else:
        old, wanted, got = (floats(data, dtype) for data in (before, golden, found))
        right = (wanted == got) & (np.signbit(wanted) == np.signbit(got)) | np.isnan(wanted) & np.isnan(got)
        changed = (wanted != old) & np.isfinite(wanted)
        if tolerance and changed.any():
            scale = np.sqrt(np.mean(wanted[changed] ** 2))
            right |= np.isfinite(wanted) & (abs(got - wanted) <= tolerance * (abs(wanted) + scale))
    if right.all():
        return None
    first = np.flatnonzero(~right)[0]
    return f"{(~right).sum()} of {right.size} differ, first [{first}] = {got[first]} for {wanted[first]}"


def miss(kernel: Path, *, exact: bool, options: tuple[str, ...]) -> str | None:
    """Why the interpreter does not give the recorded answer."""
    launch = kernel.with_suffix(".launch.json")
    with scratch() as folder:
        done = tilesat("run", kernel, "--launch", launch, "-o", folder / "out", *options, check=False)
        if done.returncode != 0:
            return done.stderr.splitlines()[0].removeprefix(f"{kernel}:")
        found = tensors(folder / "out")
    recorded = tensors(kernel.with_suffix(".safetensors"))
    least = DOT_TOLERANCE if "tt.dot" in kernel.read_text() else 0.0
    for name, buffer in json.loads(launch.read_text())["buffers"].items():
        golden = recorded.get(f"{name}.after")
        tolerance = 0.0 if exact or golden is None else max(TOLERANCES.get(buffer["dtype"], 0.0), least)
        with np.errstate(all="ignore"):
            wrong = wrong_elements(buffer["dtype"], recorded[name], golden or recorded[name], found[name], tolerance)
        if wrong:
            return f"{name} ({buffer['dtype']}): {wrong}"
    return None


def check(title: str, folders: list[Path], share: float, *, exact: bool, options: tuple[str, ...] = ()) -> None:
    kernels = [path for path in ir_files(*folders) if path.with_suffix(".safetensors").exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        misses = list(pool.map(partial(miss, exact=exact, options=options), kernels))
    for kernel, why in zip(kernels, misses, strict=True):
        if why:
            print(f"     {kernel.parent.name}/{kernel.name}: {why}")
    matched = misses.count(None)
    expect(matched >= max(1, share * len(kernels)), f"{title}: {matched} of {len(kernels)} match")


check("GPU runs, within tolerance", [CORPUS / folder for folder in KERNEL_FOLDERS], 0.98, exact=False)
check("cases, exactly", [CASES], 1.0, exact=True)
check("extracts, exactly", [CORPUS / "extracts"], 1.0, exact=True, options=("--lenient-memory",))
finish()
