"""A contract's results taken together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .exhibits import Exhibit, exhibit_from_json, exhibit_to_json
from .plan import Slot
from .result import Result

State = Literal["failing", "incomplete", "open", "draft", "ready", "expected-pass", "holds"]


@dataclass(frozen=True, slots=True)
class Heading:
    """What the process that reports knows of a contract. Under xdist it never sees one."""

    id: str
    kind: str
    """Empty where a file or document could not be read; `id` then names the problem."""
    path: str
    """From the project's root, with forward slashes."""
    line: int
    slots: Sequence[Slot]
    """Every planned check, selected or not."""
    title: str = ""
    category: str = ""
    family: str = ""
    exhibits: Sequence[Exhibit] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    heading: Heading
    results: Mapping[Slot, Result]

    @property
    def missing(self) -> list[Slot]:
        return [slot for slot in self.heading.slots if slot not in self.results]

    @property
    def repair_state(self) -> State | None:
        """Where the repair stands, or None for a contract that has no place for one."""
        slots = [slot for slot in self.heading.slots if slot.standing]
        if not slots:
            return None
        passes = all(s in self.results and self.results[s].outcome == "passed" for s in slots)
        if slots[0].standing == "draft" and passes and not self.failed:
            return "ready"
        return slots[0].standing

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
        for slot in self.heading.slots:
            if (result := self.results.get(slot)) and result.tally:
                total.update(result.tally)
        return dict(total)


def heading_to_json(heading: Heading) -> dict[str, Any]:
    data = {name: getattr(heading, name) for name in Heading.__slots__}
    return {**data, "exhibits": [exhibit_to_json(exhibit) for exhibit in heading.exhibits]}


def heading_from_json(data: Mapping[str, Any]) -> Heading:
    slots = [Slot(*slot) for slot in data["slots"]]
    exhibits = [exhibit_from_json(exhibit) for exhibit in data["exhibits"]]
    return Heading(**{**data, "slots": slots, "exhibits": exhibits})
