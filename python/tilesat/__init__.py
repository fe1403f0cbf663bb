"""An e-graph optimizer for Triton kernels.

import tilesat
tilesat.enable()
"""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from ._advice import Advice, Advised, Change
from ._patch import when_imported
from ._program import BadInputError, Settings, StrPath, TilesatError, TilesatWarning, warn
from ._summary import Kernel, Summary, summary

__all__ = [
    "Advice",
    "Advised",
    "BadInputError",
    "Change",
    "Kernel",
    "Summary",
    "TilesatError",
    "TilesatWarning",
    "advise",
    "disable",
    "enable",
    "optimize",
    "summary",
]

# Whether the script has called `enable` or `disable`, which outranks the environment.
_is_chosen = False


def optimize(
    text: str,
    target: StrPath = "sm90",
    fast_math: bool | str | Iterable[str] = False,
    *,
    rules: StrPath | Iterable[StrPath] = (),
    default_rules: bool = True,
    disabled: str | Iterable[str] = (),
    overrides: Mapping[str, object] | None = None,
) -> str:
    """Optimizes MLIR text, as `tilesat opt` does. Needs no Triton.

    Args:
        target: A built-in target, or the path of a target file.
        fast_math: True for all of MLIR's fast-math flags, or some of them, such as `"nsz,arcp"`.
        rules: Further rule files, or folders of them.
        default_rules: Whether the built-in rules run.
        disabled: The names of rules to switch off.
        overrides: Values that replace those of the target file, such as `{"num_warps": 8}`.

    Raises:
        TilesatError: The text or the settings are wrong, or tilesat failed.
    """
    result = Settings.of(target, fast_math, rules, default_rules, disabled, overrides).optimize(text)
    if result.warnings:
        warn(result.warnings)
    return result.text


def advise(
    kernel: Any,
    signature: Mapping[str, str] | Iterable[str] = (),
    constants: Mapping[str, object] | None = None,
    target: StrPath = "sm90",
    fast_math: bool | str | Iterable[str] = False,
    *,
    rules: StrPath | Iterable[StrPath] = (),
    default_rules: bool = True,
    disabled: str | Iterable[str] = (),
    overrides: Mapping[str, object] | None = None,
) -> Advised:
    """Says which lines of a kernel are still dear after optimizing, why, and what to change. Print the result.

    It needs Triton, but no GPU and nothing of the target's vendor. The other arguments are those of `optimize`.

    Args:
        kernel: A `@triton.jit` function, perhaps under `@triton.autotune` or `@triton.heuristics`; or MLIR text.
        signature: The types of the parameters that are no constants, such as `{"x": "*fp32", "n": "i32"}`, or just
            those types in order.
        constants: The values of the other parameters, such as `{"BLOCK": 1024}`.

    Raises:
        BadInputError: The signature, the constants or the settings are wrong.
        triton.CompilationError: Triton refuses the function.
    """
    settings = Settings.of(target, fast_math, rules, default_rules, disabled, overrides)
    if isinstance(kernel, str):
        return Advised.of(settings, kernel)
    from . import _frontend

    return Advised.of(settings, _frontend.ttir(kernel, signature, constants or {}))


def enable(
    target: StrPath | None = None,
    fast_math: bool | str | Iterable[str] = False,
    *,
    rules: StrPath | Iterable[StrPath] = (),
    default_rules: bool = True,
    disabled: str | Iterable[str] = (),
    overrides: Mapping[str, object] | None = None,
) -> None:
    """Optimizes every kernel that Triton compiles from now on, with the settings of `optimize`.

    With no target it takes `$TILESAT_TARGET`, or else the target that fits each kernel's backend.

    Kernels that were compiled before are compiled again when they are next called. A kernel that tilesat fails on
    is compiled as it is, with a `TilesatWarning`.

    Raises:
        BadInputError: The settings are wrong. Those in force stay so.
    """
    global _is_chosen
    _is_chosen = True
    from . import _torch, _triton

    target = target or os.environ.get("TILESAT_TARGET") or "auto"
    settings = Settings.of(None if target == "auto" else target, fast_math, rules, default_rules, disabled, overrides)
    hook = _triton.Hook(settings, settings.key())
    if hook != _triton.installed():
        hook.check()
        _torch.switch(hook)


def disable() -> None:
    """Puts Triton back as it was before `enable`."""
    global _is_chosen
    _is_chosen = True
    if "tilesat._torch" in sys.modules:
        from . import _torch

        _torch.switch(None)


def _enable_from_environment() -> None:
    if _is_chosen:
        return
    fast_math = os.environ.get("TILESAT_FAST_MATH", "")
    rules = [path for path in os.environ.get("TILESAT_RULES", "").split(os.pathsep) if path]
    try:
        enable(fast_math={"1": True, "0": False}.get(fast_math, fast_math), rules=rules)
    except BadInputError as error:
        # An exception would come out of `import triton`, where PyTorch takes it to mean that there is no Triton.
        warn(f"tilesat stays off, since a TILESAT_ variable is wrong: {error}")


def _print_summary() -> None:
    if kernels := summary():
        print(kernels, file=sys.stderr)


# tilesat.pth imports the package when Python starts, if `TILESAT_TARGET` is set.
if os.environ.get("TILESAT_TARGET"):
    when_imported("triton", lambda _: _enable_from_environment())
if os.environ.get("TILESAT_SUMMARY", "0") not in ("", "0"):
    atexit.register(_print_summary)
