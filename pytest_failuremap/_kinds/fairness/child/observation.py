"""What a run reports. All of it is JSON data, as it crosses from the child to its parent."""

from typing import TypedDict

from .blocks.moves import Row


class GeneratorFault(TypedDict):
    """Why a run ended early."""

    status: str
    """`invalid` (it did not load), `exception`, `not-a-number`, `not-finite`, or how it died."""
    message: str
    details: list[tuple[str, str]]


class LoadError(Exception):
    def __init__(self, problem: str, remedy: str, trace: str = "") -> None:
        details = [("traceback", trace)] if trace else []
        message = f"the generator did not load: {problem}"
        self.fault = GeneratorFault(
            status="invalid", message=message, details=[*details, ("remedy", remedy)]
        )


class Violation(TypedDict):
    place: str
    message: str
    limit: str
    margin: float | None
    is_undefined: bool
    rows: list[Row]
    """The transitions that led to it, and then itself."""
    draws: list[list[float]]
    """The draws of the last of those rows, as far back as they are known."""


class RuleTally(TypedDict):
    applied: int
    violations: int
    first: Violation | None


class Measurement(TypedDict):
    counts: dict[str, int]
    measurements: dict[str, float]
    rules: dict[str, RuleTally]
    fault: GeneratorFault | None
    window: list[Row]
    """A stretch to draw: around the first violation, or else the start."""
    marked: list[int]
    """The transitions in the window that broke a rule."""
    opening: list[float]
    """The first positions, for telling exactly where two runs part."""
    checksums: list[int]
    """One for each block of positions, for telling roughly where they part after that."""
    csv_sha256: str
    source_file: str
    keeps_state: bool
    """Whether a search saw the generator answer the same question in two ways."""


def blank_observation(fault: GeneratorFault | None = None) -> Measurement:
    return Measurement(
        counts={},
        measurements={},
        rules={},
        fault=fault,
        window=[],
        marked=[],
        opening=[],
        checksums=[],
        csv_sha256="",
        source_file="",
        keeps_state=False,
    )


def violations(seen: Measurement) -> dict[str, Violation]:
    """The first of each rule that has one."""
    return {name: first for name, found in seen["rules"].items() if (first := found["first"])}


def catches(seen: Measurement) -> dict[str, Violation]:
    """Those that truly broke their rule, and did not just leave it undefined."""
    return {name: first for name, first in violations(seen).items() if not first["is_undefined"]}
