"""The options that pytest and the command share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_failuremap._documents.discovery import FileFinder
from pytest_failuremap._files.access import absolute
from pytest_failuremap._model.errors import InputError

ISOLATION_LEVELS = ("auto", "sandbox", "process", "none")


@dataclass(frozen=True)
class Settings:
    """What a run was told, by options and by the project's configuration."""

    root: Path
    pythonpath: tuple[Path, ...] = ()
    repairs: Path | None = None
    expect_pass: frozenset[str] = frozenset()
    variants: bool = False
    isolation: str = "auto"
    timeout: float = 5.0
    is_timeout_given: bool = False
    """If not, scoring may let a limit follow the known solution's time."""
    memory: int = 2048
    paths: tuple[Path, ...] = ()
    """The ini key `failuremap_paths`."""
    reports_reads: bool = False
    """Whether anyone needs `Result.reads`, which takes time to find out. The gate does."""
    is_gated: bool = False
    """Whether the gate judges this run, so that a check which proves nothing any more must fail."""
    is_debugging: bool = False
    """Whether anyone needs `Result.cause`. `--pdb` does."""
    finder: FileFinder = field(default_factory=FileFinder)


def settings_from(
    root: Path,
    pythonpath: Iterable[Path],
    ini: Mapping[str, Any],
    options: Mapping[str, Any],
    prefix: str,
) -> Settings:
    """Combine ini keys and options. An option wins over its key, but marks add up.

    Both are keyed by the settings' own names. `prefix` is how the options are spelt, for errors.
    """
    chosen: dict[str, Any] = {}
    for name, parse in _PARSERS.items():
        if options.get(name) not in (None, False):
            chosen[name] = parse(str(options[name]), f"{prefix}{name}", Path.cwd())
        elif ini.get(name) not in (None, ""):
            chosen[name] = parse(str(ini[name]), f"failuremap_{name}", root)
    chosen["is_timeout_given"] = "timeout" in chosen
    marks = frozenset([*(ini.get("expect_pass") or ()), *(options.get("expect_pass") or ())])
    paths = tuple(absolute(root / path) for path in ini.get("paths") or ())
    return Settings(
        root, tuple(map(absolute, pythonpath)), expect_pass=marks, paths=paths, **chosen
    )


def parse_choice(text: str, choices: tuple[str, ...], place: str) -> str:
    if text not in choices:
        raise InputError(f"`{text}` is not allowed", f"Use {', '.join(choices)}.", place=place)
    return text


def _folder(text: str, place: str, start: Path) -> Path:
    folder = absolute(start / Path(text).expanduser())
    if not text or not folder.is_dir():
        raise InputError(f"`{text}` is not a folder", "Check the path, or make it.", place=place)
    return folder


def _flag(text: str, place: str, start: Path) -> bool:
    yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
    return parse_choice(text.lower(), (*yes, *no), place) in yes


def _isolation(text: str, place: str, start: Path) -> str:
    return parse_choice(text, ISOLATION_LEVELS, place)


def _seconds(text: str, place: str, start: Path) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 1e6:
        raise InputError(f"`{text}` is not a time limit", "Give seconds, above 0.", place=place)
    return seconds


def _megabytes(text: str, place: str, start: Path) -> int:
    if not text.isdecimal() or len(text) > 12 or int(text) == 0:
        raise InputError(f"`{text}` is not a memory limit", "Give a number of MB.", place=place)
    return int(text)


_PARSERS = {
    "repairs": _folder,
    "variants": _flag,
    "isolation": _isolation,
    "timeout": _seconds,
    "memory": _megabytes,
}
