"""What a run reports. All of it is JSON data, as it crosses from the child to its parent."""

from typing import Any, TypedDict

from .blocks.block import Record
from .blocks.moves import Row


class GeneratorFault(TypedDict):
    """Why a run ended early."""

    status: str
    """`invalid` (it did not load), `exception`, `not-a-number`, `not-a-record`, `not-finite`,
    `ended-early`, or how it died."""
    message: str
    details: list[tuple[str, str]]


class Unusable(Exception):
    """The user's code gave something that a run cannot go on with."""

    def __init__(self, status: str, message: str, remedy: str = "") -> None:
        details = [("remedy", remedy)] if remedy else []
        self.fault = GeneratorFault(status=status, message=message, details=details)


class LoadError(Exception):
    def __init__(self, problem: str, remedy: str, trace: str = "") -> None:
        self._problem = problem
        self._details = [("traceback", trace)] if trace else []
        self._details.append(("remedy", remedy))

    def fault(self, what: str) -> GeneratorFault:
        """`what` names the code, as `the generator` does."""
        message = f"{what} did not load: {self._problem}"
        return GeneratorFault(status="invalid", message=message, details=self._details)


class Violation(TypedDict):
    place: str
    """Empty if it is about the whole run."""
    message: str
    is_undefined: bool
    """The rule could not be worked out. That fails a check, but catches no known-bad code."""
    details: list[tuple[str, str]]
    table: list[list[str]]
    """A header, and then the transitions that led to it or the counts that show it."""


class ChartPoint(TypedDict):
    x: float
    value: float
    limits: dict[str, float]
    is_broken: bool
    note: str


class Chart(TypedDict):
    x_label: str
    y_label: str
    points: list[ChartPoint]


class RuleTally(TypedDict):
    applied: int
    violations: int
    first: Violation | None
    chart: Chart | None
    """A stretch around the first violation, or else the run's start if that was asked for."""


class Measurement(TypedDict):
    counts: dict[str, int]
    measurements: dict[str, float]
    rules: dict[str, RuleTally]
    fault: GeneratorFault | None
    first_moves: list[Row]
    """To draw. Empty for a sequence."""
    course: list[Record]
    """The first records, for a player."""
    opening: list[Any]
    """The first positions or records, for telling exactly where two runs part."""
    checksums: list[int]
    """One for each block, for telling roughly where they part after that."""
    csv_sha256: str
    source_file: str
    most_draws: int
    """That any one transition took."""
    drew_while_loading: bool
    keeps_state: bool
    """Whether a search saw the code answer the same question in two ways."""
    last_replay: int
    """The number of the replay at which a search stopped."""


def blank_observation(fault: GeneratorFault | None = None) -> Measurement:
    return Measurement(
        counts={},
        measurements={},
        rules={},
        fault=fault,
        first_moves=[],
        course=[],
        opening=[],
        checksums=[],
        csv_sha256="",
        source_file="",
        most_draws=0,
        drew_while_loading=False,
        keeps_state=False,
        last_replay=0,
    )


def violations(seen: Measurement) -> dict[str, Violation]:
    """The first violation of each rule that has one."""
    return {name: first for name, found in seen["rules"].items() if (first := found["first"])}


def catches(seen: Measurement) -> dict[str, Violation]:
    """The violations that truly broke their rule, and did not just leave it undefined."""
    return {name: first for name, first in violations(seen).items() if not first["is_undefined"]}


def went_wrong(seen: Measurement) -> bool:
    return bool(seen["fault"] or violations(seen))


def added(earlier: Measurement, latest: Measurement) -> Measurement:
    """The latest replay's measurement, with the counts of the earlier ones added to it."""
    for name, count in earlier["counts"].items():
        latest["counts"][name] = latest["counts"].get(name, 0) + count
    for name in earlier["rules"].keys() & latest["rules"].keys():
        latest["rules"][name]["applied"] += earlier["rules"][name]["applied"]
    return latest
