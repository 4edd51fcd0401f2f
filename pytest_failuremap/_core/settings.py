"""The options that pytest and the command share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError

ISOLATION_LEVELS = ("auto", "sandbox", "process", "none")


@dataclass(frozen=True)
class Settings:
    root: Path
    pythonpath: tuple[Path, ...] = ()
    repairs: Path | None = None
    expect_pass: frozenset[str] = frozenset()
    variants: bool = False
    isolation: str = "auto"
    timeout: float = 5.0
    memory: int = 2048


def parse_timeout(text: object, place: str) -> float:
    try:
        seconds = float(str(text))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 1e6:
        raise InputError(f"`{text}` is not a time limit", "Give seconds, above 0.", place=place)
    return seconds


def parse_memory(text: object, place: str) -> int:
    if not str(text).isdecimal() or not 0 < int(str(text)) < 2**40:
        raise InputError(f"`{text}` is not a memory limit", "Give a number of MB.", place=place)
    return int(str(text))


def parse_choice(text: object, choices: tuple[str, ...], place: str) -> str:
    if text not in choices:
        raise InputError(f"`{text}` is not allowed", f"Use {', '.join(choices)}.", place=place)
    return str(text)
