"""Running the `tilesat` program."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

StrPath = str | os.PathLike[str]

# The program stops at its own budgets within a second or so. This is for whatever else can go wrong.
TIMEOUT_SECONDS = 120
BAD_INPUT = 2


class TilesatError(Exception):
    """tilesat refused its input or its settings, or failed. The message is what it printed."""


class BadInputError(TilesatError):
    """The fault is in the IR, a rule file, a target file or an option."""


class TilesatWarning(UserWarning):
    """A kernel was compiled as it is because tilesat failed on it, or the settings look like a mistake."""


def warn(message: str) -> None:
    warnings.warn(message, TilesatWarning, stacklevel=1)


def executable() -> Path:
    bundled = Path(__file__).parent / "bin" / ("tilesat.exe" if os.name == "nt" else "tilesat")
    return Path(os.environ.get("TILESAT_BINARY") or bundled).absolute()


def _listed(names: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(names)] if isinstance(names, str | os.PathLike) else [os.fspath(name) for name in names]


@dataclass(frozen=True)
class File:
    """A rule or target file as it was when it was read, so that a later edit cannot get past a cache key."""

    option: str
    path: Path
    contents: bytes

    @classmethod
    def read(cls, option: str, path: Path) -> File:
        try:
            return cls(option, path, path.read_bytes())
        except OSError as error:
            raise BadInputError(f"cannot read {path}: {error.strerror}") from error


def _rule_files(path: Path) -> list[File]:
    paths = sorted(path.rglob("*.rules")) if path.is_dir() else [path]
    if not paths:
        raise BadInputError(f"{path} holds no `.rules` file")
    return [File.read("--rules", path) for path in paths]


@dataclass(frozen=True)
class Result:
    text: str
    # The program's JSON report.
    report: dict[str, Any]
    warnings: str


@dataclass(frozen=True)
class Settings:
    """Everything that decides what becomes of a kernel."""

    program: Path
    options: tuple[str, ...]
    files: tuple[File, ...]

    @classmethod
    def of(
        cls,
        target: StrPath | None,
        fast_math: bool | str | Iterable[str],
        rules: StrPath | Iterable[StrPath],
        default_rules: bool,
        disabled: str | Iterable[str],
        overrides: Mapping[str, object] | None,
    ) -> Settings:
        options = [f"--disable={name}" for name in _listed(disabled)]
        options += [f"--set={key}={value}" for key, value in (overrides or {}).items()]
        if flags := "fast" if fast_math is True else ",".join(_listed(fast_math or ())):
            options.append(f"--fast-math={flags}")
        if not default_rules:
            options.append("--no-default-rules")
        files = [file for path in _listed(rules) for file in _rule_files(Path(path))]
        if isinstance(target, str) and target.isidentifier():
            options.append(f"--target={target}")
        elif target is not None:
            files.append(File.read("--target", Path(target)))
        return cls(executable(), tuple(options), tuple(files))

    def has_target(self) -> bool:
        options = [option.partition("=")[0] for option in self.options] + [file.option for file in self.files]
        return "--target" in options

    def with_target(self, name: str) -> Settings:
        return replace(self, options=(*self.options, f"--target={name}"))

    def with_defaults(self, values: Mapping[str, object]) -> Settings:
        """Sets these values of the target, unless the user has: a later `--set` wins."""
        return replace(self, options=(*(f"--set={key}={value}" for key, value in values.items()), *self.options))

    def key(self) -> str:
        """Differs whenever the output might. The program stands for its built-in rules and targets too."""
        contents = [file.contents for file in self.files]
        contents.append(self.program.read_bytes() if self.program.is_file() else b"")
        parts = [*self.options, *(hashlib.sha256(content).hexdigest() for content in contents)]
        return "tilesat-" + hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @lru_cache(maxsize=16)  # noqa: B019
    def trial(self) -> Result:
        """The run on an empty module, which shows whether the settings are right and which options the target has."""
        return self.optimize("module {}")

    def optimize(self, text: str) -> Result:
        with TemporaryDirectory(prefix="tilesat-") as folder:
            report = Path(folder, "report.json")
            output, message = self.run(["opt", "--quiet", f"--report={report}"], text)
            try:
                return Result(output, json.loads(report.read_bytes()), message)
            except (OSError, ValueError) as error:
                raise TilesatError(f"running {self.program} failed: {error}") from error

    def run(self, arguments: list[str], text: str) -> tuple[str, str]:
        """The standard output and the standard error of a subcommand that reads `text`."""
        with TemporaryDirectory(prefix="tilesat-") as folder:
            copies = {Path(folder, f"{number}.copy"): file for number, file in enumerate(self.files)}
            for copy, file in copies.items():
                copy.write_bytes(file.contents)
            command = [str(self.program), *arguments, *self.options]
            command += [f"{file.option}={copy}" for copy, file in copies.items()]
            try:
                done = subprocess.run(
                    command, input=text, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False
                )
            except (OSError, ValueError, subprocess.TimeoutExpired) as error:
                raise TilesatError(f"running {self.program} failed: {error}") from error
        message = done.stderr.strip()
        for copy, file in copies.items():
            message = message.replace(str(copy), str(file.path))
        if done.returncode == 0:
            return done.stdout, message
        kind = BadInputError if done.returncode == BAD_INPUT else TilesatError
        raise kind(message or f"{self.program} ended with status {done.returncode}")
