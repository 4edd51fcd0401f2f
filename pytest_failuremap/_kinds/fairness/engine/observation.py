"""What a run reports. All of it is JSON data, as it crosses from the child to its parent."""

from typing import Any, TypedDict

from .blocks.block import Record
from .blocks.moves import Row


class GeneratorFault(TypedDict):
    """A fault: why a run, or a player's search, ended early. A broken rule is not one."""

    status: str
    """`invalid` (it did not load), `exception`, `not-a-number`, `not-a-record`, `not-finite`,
    `ended-early`, or how it died."""
    message: str
    details: list[tuple[str, str]]
    """Rows to show under the message, each a label and its text."""


class Unusable(Exception):
    """The user's code gave something that a run cannot go on with."""

    def __init__(self, status: str, message: str, remedy: str = "") -> None:
        details = [("remedy", remedy)] if remedy else []
        self.fault = GeneratorFault(status=status, message=message, details=details)


class LoadError(Exception):
    """The user's code could not be imported, or lacks the function that the contract names."""

    def __init__(self, problem: str, remedy: str, trace: str = "") -> None:
        self._problem = problem
        self._details = [("traceback", trace)] if trace else []
        self._details.append(("remedy", remedy))

    def fault(self, what: str) -> GeneratorFault:
        """Return this error as a fault. `what` names the code, such as `the generator`."""
        message = f"{what} did not load: {self._problem}"
        return GeneratorFault(status="invalid", message=message, details=self._details)


class Violation(TypedDict):
    """The first time that a rule was broken, in words."""

    place: str
    """Such as `transition 23`. Empty if it is about the whole run."""
    message: str
    is_undefined: bool
    """The rule could not be worked out. That fails a check, but catches no known-bad code."""
    details: list[tuple[str, str]]
    table: list[list[str]]
    """A header, and then the transitions that led to it or the counts that show it."""


class ChartPoint(TypedDict):
    """What a rule measured at one place, and the limits that it had there, by their labels."""

    x: float
    value: float
    limits: dict[str, float]
    is_broken: bool
    note: str


class Chart(TypedDict):
    """The data for the plot of one rule."""

    x_label: str
    y_label: str
    points: list[ChartPoint]


class RuleTally(TypedDict):
    """How often one rule applied and was broken in a run, and its first violation."""

    applied: int
    violations: int
    first: Violation | None
    chart: Chart | None
    """A stretch around the first violation, or else the run's start if that was asked for."""


class Measurement(TypedDict):
    """All that is kept of one seeded run, one trace, or one search over extreme draws."""

    counts: dict[str, int]
    """Totals, such as `transitions` and `draws`. Empty if no transition was made."""
    measurements: dict[str, float]
    """The extremes of the moves, such as `lowest_y`. Empty for a sequence."""
    rules: dict[str, RuleTally]
    fault: GeneratorFault | None
    first_moves: list[Row]
    """The moves that the overview plots. Empty for a sequence."""
    course: list[Record]
    """The first records, for a player."""
    opening: list[Any]
    """The first positions or records, for telling exactly where two runs part."""
    checksums: list[int]
    """One for each block, for telling roughly where they part after that."""
    csv_sha256: str
    """Empty unless a CSV file was written."""
    source_file: str
    """The file of the generator, the sequence or the trace."""
    most_draws: int
    """The most draws that any one transition took."""
    drew_while_loading: bool
    """Whether a sequence's module took draws as it was imported, before any transition."""
    keeps_state: bool
    """Whether a search saw the code give two results for the same arguments and draws."""
    last_replay: int
    """The number of the replay at which a search stopped."""


def blank_measurement(fault: GeneratorFault | None = None) -> Measurement:
    """Return the measurement of a run that has made no transition."""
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


def violations(measured: Measurement) -> dict[str, Violation]:
    """Return the first violation of each rule that has one, by the rule's name."""
    firsts = {}
    for name, tally in measured["rules"].items():
        if tally["first"]:
            firsts[name] = tally["first"]
    return firsts


def catches(measured: Measurement) -> dict[str, Violation]:
    """Return each rule's first violation, leaving out those marked `is_undefined`.

    Only these count as catching known-bad code.
    """
    return {
        name: first for name, first in violations(measured).items() if not first["is_undefined"]
    }


def went_wrong(measured: Measurement) -> bool:
    """Tell whether a run ended early or has a violation."""
    return bool(measured["fault"] or violations(measured))


def add_earlier_counts(earlier: Measurement, latest: Measurement) -> Measurement:
    """Add the counts of the earlier replays to the latest one's measurement, and return that."""
    for name, count in earlier["counts"].items():
        latest["counts"][name] = latest["counts"].get(name, 0) + count
    for name in earlier["rules"].keys() & latest["rules"].keys():
        latest["rules"][name]["applied"] += earlier["rules"][name]["applied"]
    return latest
