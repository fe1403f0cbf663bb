"""An e-graph optimizer for Triton kernels.

import tilesat
tilesat.enable()
"""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Iterable, Mapping

from ._patch import when_imported
from ._program import BadInputError, Settings, StrPath, TilesatError, TilesatWarning, warn
from ._summary import Kernel, Summary, summary

__all__ = [
    "BadInputError",
    "Kernel",
    "Summary",
    "TilesatError",
    "TilesatWarning",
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
