"""An e-graph optimizer for Triton kernels.

import tilesat
tilesat.enable(target="sm90")
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from importlib.util import find_spec

from ._program import BadInputError, Settings, StrPath, TilesatError, TilesatWarning

__all__ = ["BadInputError", "TilesatError", "TilesatWarning", "disable", "enable", "optimize"]

_undo = ExitStack()
_active_key: str | None = None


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
    return Settings.of(target, fast_math, rules, default_rules, disabled, overrides).optimize(text)[0]


def enable(
    target: StrPath = "sm90",
    fast_math: bool | str | Iterable[str] = False,
    *,
    rules: StrPath | Iterable[StrPath] = (),
    default_rules: bool = True,
    disabled: str | Iterable[str] = (),
    overrides: Mapping[str, object] | None = None,
) -> None:
    """Optimizes every kernel that Triton compiles from now on, with the settings of `optimize`.

    Kernels that were compiled before are compiled again when they are next called. A kernel that tilesat fails on
    is compiled as it is, with a `TilesatWarning`.

    Raises:
        BadInputError: The settings are wrong. Those in force stay so.
    """
    global _active_key
    settings = Settings.of(target, fast_math, rules, default_rules, disabled, overrides)
    key = settings.key()
    if key == _active_key:
        return
    _check(settings)
    disable()

    from . import _triton

    _triton.install(settings, key, _undo)
    if find_spec("torch"):
        from . import _torch

        _torch.install(key, _undo)
    _active_key = key


def disable() -> None:
    """Puts Triton back as it was before `enable`."""
    global _active_key
    _active_key = None
    _undo.close()


def _check(settings: Settings) -> None:
    try:
        settings.optimize("module {}")
    except BadInputError:
        raise
    except TilesatError:
        pass  # A program that cannot run is reported with each kernel, and stops none.
