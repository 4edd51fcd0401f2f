"""The one result type that feeds the terminal, the gate and every report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from .errors import InputError
from .exhibits import Exhibit, exhibit_from_json, exhibit_to_json

Outcome = Literal["passed", "xfailed", "skipped", "failed"]
OUTCOMES = get_args(Outcome)

# The fields of a result that go into JSON as they are.
_PLAIN_FIELDS = (
    "message",
    "status",
    "details",
    "actual",
    "expected",
    "tally",
    "measurements",
    "caught",
    "warning",
    "reads",
    "imports",
)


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
    caught: str = ""
    """The name of the known-bad code that this check caught, such as `broken`. The summary counts
    each name once for its contract."""
    warning: str = ""
    """One line on why this result proves less than it seems to, and what to do about it. The
    summary shows it, and `failuremap mark` refuses a contract that has one."""
    reads: Sequence[str] = ()
    """The files that the contract's own code opened, and the folders that it listed, which end in
    `/`. Paths start at the project's root. The gate compares them with the base."""
    imports: Sequence[str] = ()
    """Like `reads`, for modules that it imported. Their comments and layout are free to change."""
    _uses: Sequence[Sequence[Any]] = field(default=(), compare=False, repr=False)
    """The functions and files that a built-in kind saw its code use, each as the fields of a `Use`
    (see `_usage/`). They are for the gate, and no report stores them."""

    def __post_init__(self) -> None:
        if self.outcome not in OUTCOMES:
            raise ValueError(f"outcome must be one of {OUTCOMES}, not {self.outcome!r}")


def invalid(error: InputError) -> Result:
    """Make the failed result of a check whose input is wrong."""
    details = [("remedy", error.remedy)] if error.remedy else []
    return Result("failed", error.headline, details, status="invalid")


def harness_error(message: str, details: Sequence[tuple[str, str]] = ()) -> Result:
    """Make the failed result of a check that we, or the machine, were unable to judge."""
    return Result("failed", f"harness-error: {message}", details, status="harness-error")


def result_to_json(result: Result) -> dict[str, Any]:
    """Convert a result to JSON data, leaving out the fields that are empty."""
    data: dict[str, Any] = {"outcome": result.outcome}
    for name in _PLAIN_FIELDS:
        value = getattr(result, name)
        if value:
            data[name] = value
    if result.exhibits:
        data["exhibits"] = [exhibit_to_json(exhibit) for exhibit in result.exhibits]
    return data


def result_from_json(data: Mapping[str, Any]) -> Result:
    """Rebuild a result from what `result_to_json` gave."""
    fields = dict(data)
    if "details" in fields:
        fields["details"] = [(label, text) for label, text in fields["details"]]
    if "exhibits" in fields:
        fields["exhibits"] = [exhibit_from_json(exhibit) for exhibit in fields["exhibits"]]
    return Result(**fields)
