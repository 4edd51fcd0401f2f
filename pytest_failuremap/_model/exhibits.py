"""Exhibits: the text, code, tables and plots that a contract of any kind can show in a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    title: str
    text: str


@dataclass(frozen=True)
class Code:
    """Preformatted text. Reports colour the lines of a `diff`."""

    title: str
    text: str
    language: Literal["python", "diff", "text"] = "text"
    first_line: int = 1
    """The number of its first line, where it is a part of a Python file."""


@dataclass(frozen=True)
class Table:
    """Rows of text under a header."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Series:
    """Finite (x, y) points: a `line`, loose `points`, a dashed `limit`, or marked `violations`."""

    label: str
    points: Sequence[Sequence[float]]
    style: Literal["line", "points", "limit", "violations"] = "line"
    notes: Sequence[str] = ()
    """For each point, what to show when it is pointed at."""


@dataclass(frozen=True)
class Plot:
    """Series of points on one pair of axes."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]


Exhibit = Text | Code | Table | Plot

_TYPES: dict[str, type[Exhibit]] = {"text": Text, "code": Code, "table": Table, "plot": Plot}


def exhibit_to_json(exhibit: Exhibit) -> dict[str, Any]:
    """Convert an exhibit to JSON data, with a `type` that names its class."""
    data = {"type": type(exhibit).__name__.lower(), **asdict(exhibit)}
    for series in data.get("series", ()):
        if not series["notes"]:
            del series["notes"]
    return data


def exhibit_from_json(data: dict[str, Any]) -> Exhibit:
    """Rebuild an exhibit from what `exhibit_to_json` gave."""
    fields = {name: value for name, value in data.items() if name != "type"}
    if "series" in fields:
        fields["series"] = [Series(**series) for series in fields["series"]]
    return _TYPES[data["type"]](**fields)
