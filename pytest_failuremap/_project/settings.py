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
    """A folder of repairs that is looked in first."""
    expect_pass: frozenset[str] = frozenset()
    """The ids that an option or an ini key marks. `all` stands for every repair that exists."""
    variants: bool = False
    """Whether repairs are also judged at each other `N` of their case."""
    isolation: str = "auto"
    timeout: float = 5.0
    """Seconds for each check."""
    is_timeout_given: bool = False
    """Whether the user chose `timeout`. If not, scoring may go by the known solution's time."""
    memory: int = 2048
    """Megabytes for each isolated process."""
    paths: tuple[Path, ...] = ()
    """The ini key `failuremap_paths`."""
    reports_reads: bool = False
    """Whether checks are watched for the files and code that they use, to fill `Result.reads`.
    That takes time, so only the gate and `failuremap waive` turn it on."""
    is_gated: bool = False
    """Whether `--failuremap-gate` is on. A regression contract's stale diff then fails."""
    is_debugging: bool = False
    """Whether `--pdb` is on, so that exceptions are kept for it in `Result.cause`."""
    finder: FileFinder = field(default_factory=FileFinder)


def settings_from(
    root: Path,
    pythonpath: Iterable[Path],
    ini: Mapping[str, Any],
    options: Mapping[str, Any],
    prefix: str,
) -> Settings:
    """Combine ini keys and options. An option wins over its key, but `expect_pass` takes both.

    Both mappings are keyed by the names of `Settings`, such as `timeout`. `prefix` is what goes
    before such a name to spell its option in an error, such as `--`.
    """
    chosen: dict[str, Any] = {}
    for name, parse in _PARSERS.items():
        if options.get(name) not in (None, False):
            chosen[name] = parse(str(options[name]), f"{prefix}{name}", Path.cwd())
        elif ini.get(name) not in (None, ""):
            chosen[name] = parse(str(ini[name]), f"failuremap_{name}", root)
    chosen["is_timeout_given"] = "timeout" in chosen
    marks = set(ini.get("expect_pass") or ())
    marks.update(options.get("expect_pass") or ())
    paths = tuple(absolute(root / path) for path in ini.get("paths") or ())
    absolute_pythonpath = tuple(absolute(folder) for folder in pythonpath)
    return Settings(root, absolute_pythonpath, expect_pass=frozenset(marks), paths=paths, **chosen)


def parse_choice(text: str, choices: tuple[str, ...], place: str) -> str:
    """Return `text` if it is one of the choices. Otherwise raise InputError, naming `place`."""
    if text not in choices:
        raise InputError(f"`{text}` is not allowed", f"Use {', '.join(choices)}.", place=place)
    return text


def _parse_folder(text: str, place: str, start: Path) -> Path:
    folder = absolute(start / Path(text).expanduser())
    if not text or not folder.is_dir():
        raise InputError(f"`{text}` is not a folder", "Check the path, or make it.", place=place)
    return folder


def _parse_flag(text: str, place: str, start: Path) -> bool:
    yes = ("true", "yes", "on", "1")
    no = ("false", "no", "off", "0")
    return parse_choice(text.lower(), (*yes, *no), place) in yes


def _parse_isolation(text: str, place: str, start: Path) -> str:
    return parse_choice(text, ISOLATION_LEVELS, place)


def _parse_seconds(text: str, place: str, start: Path) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 1e6:
        raise InputError(f"`{text}` is not a time limit", "Give seconds, above 0.", place=place)
    return seconds


def _parse_megabytes(text: str, place: str, start: Path) -> int:
    if not text.isdecimal() or len(text) > 12 or int(text) == 0:
        raise InputError(f"`{text}` is not a memory limit", "Give a number of MB.", place=place)
    return int(text)


# Each takes a setting's text, the option or key to name in an error, and the folder at which a
# relative path starts.
_PARSERS = {
    "repairs": _parse_folder,
    "variants": _parse_flag,
    "isolation": _parse_isolation,
    "timeout": _parse_seconds,
    "memory": _parse_megabytes,
}
