"""A contract's results taken together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .check_id import CheckId
from .exhibits import Exhibit, exhibit_from_json, exhibit_to_json
from .result import Result

State = Literal["failing", "incomplete", "open", "draft", "ready", "expected-pass", "holds"]
"""A contract's state after a run. `ready` is a draft that passed, and so can be marked. `holds` is
a contract with no failure whose checks judge no repair, as in a fairness contract."""
STATE_WORDS: dict[State, str] = {
    "failing": "failing",
    "incomplete": "partly run",
    "open": "open",
    "draft": "draft",
    "ready": "ready to mark",
    "expected-pass": "expected-pass",
    "holds": "holds",
}
"""What people read for each state, in the terminal and in reports. The most urgent comes first."""


@dataclass(frozen=True, slots=True)
class ContractInfo:
    """The facts about a contract that summaries and reports need, as plain data.

    Under xdist, the process that reports never sees the contract itself.
    """

    id: str
    kind: str
    """Empty where a file or document could not be read; `id` then names the problem."""
    path: str
    """From the project's root, with forward slashes."""
    line: int
    check_ids: Sequence[CheckId]
    """Every planned check, selected or not."""
    title: str = ""
    category: str = ""
    family: str = ""
    exhibits: Sequence[Exhibit] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    """A contract and the results that its checks have got so far."""

    info: ContractInfo
    results: Mapping[CheckId, Result]

    @property
    def missing(self) -> list[CheckId]:
        """The planned checks that have no result."""
        return [check_id for check_id in self.info.check_ids if check_id not in self.results]

    @property
    def repair_state(self) -> State | None:
        """The repair's standing, or None if no check of the contract judges a repair.

        A draft that passed, with no failure or warning in its contract, is `ready` to be marked.
        """
        check_ids = [check_id for check_id in self.info.check_ids if check_id.standing]
        if not check_ids:
            return None
        standing = check_ids[0].standing
        if standing == "draft" and self.repair_holds and not self.failed and not self.warnings:
            return "ready"
        return standing

    @property
    def repair_holds(self) -> bool:
        """Whether there is a repair, and every one of its checks ran and passed."""
        repair_checks = [check_id for check_id in self.info.check_ids if check_id.standing]
        for check_id in repair_checks:
            result = self.results.get(check_id)
            if result is None or result.outcome != "passed":
                return False
        return bool(repair_checks)

    @property
    def failed(self) -> bool:
        return any(result.outcome == "failed" for result in self.results.values())

    @property
    def state(self) -> State:
        """The one word that sums up the contract's run."""
        if self.failed:
            return "failing"
        if self.missing:
            return "incomplete"
        return self.repair_state or "holds"

    @property
    def catches(self) -> dict[str, Result]:
        """The first result that caught each piece of known-bad code, by that code's name.

        A result whose own outcome is `failed` does not count.
        """
        catches: dict[str, Result] = {}
        for result in self._results_in_order():
            if result.caught and result.outcome != "failed":
                catches.setdefault(result.caught, result)
        return catches

    @property
    def warnings(self) -> list[str]:
        """Each distinct warning, once."""
        warnings = (result.warning for result in self._results_in_order() if result.warning)
        return list(dict.fromkeys(warnings))

    @property
    def tally(self) -> dict[str, int]:
        """The results' counts, added up. Subtotals, such as `matched (buy)`, come last."""
        total: Counter[str] = Counter()
        for result in self._results_in_order():
            if result.tally:
                total.update(result.tally)
        return dict(sorted(total.items(), key=lambda entry: entry[0].endswith(")")))

    def _results_in_order(self) -> list[Result]:
        """Return the results in the order of the plan, whatever order the checks ran in."""
        results = self.results
        return [results[check_id] for check_id in self.info.check_ids if check_id in results]


def state_count(state: State, count: int) -> str:
    """Say how many contracts are in a state: `3 draft`, `1 holds`, `2 hold`."""
    word = "hold" if state == "holds" and count != 1 else STATE_WORDS[state]
    return f"{count:,} {word}"


def info_to_json(info: ContractInfo) -> dict[str, Any]:
    data = {name: getattr(info, name) for name in ContractInfo.__slots__}
    return {**data, "exhibits": [exhibit_to_json(exhibit) for exhibit in info.exhibits]}


def info_from_json(data: Mapping[str, Any]) -> ContractInfo:
    check_ids = [CheckId(*check_id) for check_id in data["check_ids"]]
    exhibits = [exhibit_from_json(exhibit) for exhibit in data["exhibits"]]
    return ContractInfo(**{**data, "check_ids": check_ids, "exhibits": exhibits})
