"""The one result type that feeds the terminal, the gate and every report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from .errors import InputError
from .exhibits import Exhibit, exhibit_from_json, exhibit_to_json

Outcome = Literal["passed", "xfailed", "skipped", "failed"]
OUTCOMES = get_args(Outcome)

_PLAIN_FIELDS = ("message", "status", "details", "actual", "expected", "tally", "measurements")


@dataclass(frozen=True, slots=True)
class Result:
    """The verdict on one check. Give text as it is: whatever shows it does the escaping."""

    outcome: Outcome
    message: str = ""
    """One line that stands alone after the check's name, such as `expected 1, got 2`."""
    details: Sequence[tuple[str, str]] = ()
    """Labelled rows to show under the message. Their text may have several lines."""
    status: str = ""
    """The kind's own word for what happened, such as `mismatch` or `excused`."""
    actual: str = ""
    expected: str = ""
    tally: Mapping[str, int] = field(default_factory=dict)
    """Counts that are summed over the contract's checks and shown in the summary."""
    measurements: Mapping[str, Any] = field(default_factory=dict)
    """Figures for the JSON report, as strict JSON: no NaN and no infinity."""
    exhibits: Sequence[Exhibit] = ()
    cause: BaseException | None = field(default=None, compare=False, repr=False)
    """An exception raised inside pytest's process, for `--pdb` to open. It is never stored."""

    def __post_init__(self) -> None:
        if self.outcome not in OUTCOMES:
            raise ValueError(f"outcome must be one of {OUTCOMES}, not {self.outcome!r}")


def invalid(error: InputError) -> Result:
    details = [("remedy", error.remedy)] if error.remedy else []
    return Result("failed", error.headline, details, status="invalid")


def harness_error(message: str, details: Sequence[tuple[str, str]] = ()) -> Result:
    return Result("failed", f"harness-error: {message}", details, status="harness-error")


def result_to_json(result: Result) -> dict[str, Any]:
    """Leaves out the fields that are empty."""
    data: dict[str, Any] = {"outcome": result.outcome}
    for name in _PLAIN_FIELDS:
        if value := getattr(result, name):
            data[name] = value
    if result.exhibits:
        data["exhibits"] = [exhibit_to_json(exhibit) for exhibit in result.exhibits]
    return data


def result_from_json(data: Mapping[str, Any]) -> Result:
    fields = dict(data)
    if "details" in fields:
        fields["details"] = [(label, text) for label, text in fields["details"]]
    if "exhibits" in fields:
        fields["exhibits"] = [exhibit_from_json(exhibit) for exhibit in fields["exhibits"]]
    return Result(**fields)
