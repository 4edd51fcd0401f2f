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


@dataclass(frozen=True, slots=True)
class ContractInfo:
    """What the process that reports knows of a contract. Under xdist it never sees one."""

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
    info: ContractInfo
    results: Mapping[CheckId, Result]

    @property
    def missing(self) -> list[CheckId]:
        return [check_id for check_id in self.info.check_ids if check_id not in self.results]

    @property
    def repair_state(self) -> State | None:
        """Where the repair stands, or None for a contract that has no place for one."""
        check_ids = [check_id for check_id in self.info.check_ids if check_id.standing]
        if not check_ids:
            return None
        passes = all(s in self.results and self.results[s].outcome == "passed" for s in check_ids)
        if check_ids[0].standing == "draft" and passes and not self.failed:
            return "ready"
        return check_ids[0].standing

    @property
    def failed(self) -> bool:
        return any(result.outcome == "failed" for result in self.results.values())

    @property
    def state(self) -> State:
        if self.failed:
            return "failing"
        if self.missing:
            return "incomplete"
        return self.repair_state or "holds"

    @property
    def tally(self) -> dict[str, int]:
        total: Counter[str] = Counter()
        for check_id in self.info.check_ids:
            if (result := self.results.get(check_id)) and result.tally:
                total.update(result.tally)
        return dict(total)


def info_to_json(info: ContractInfo) -> dict[str, Any]:
    data = {name: getattr(info, name) for name in ContractInfo.__slots__}
    return {**data, "exhibits": [exhibit_to_json(exhibit) for exhibit in info.exhibits]}


def info_from_json(data: Mapping[str, Any]) -> ContractInfo:
    check_ids = [CheckId(*check_id) for check_id in data["check_ids"]]
    exhibits = [exhibit_from_json(exhibit) for exhibit in data["exhibits"]]
    return ContractInfo(**{**data, "check_ids": check_ids, "exhibits": exhibits})
