"""What a contract asks of every move, with its code loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.shadow.sides.faults import call_user_code, copied
from pytest_failuremap._kinds.shadow.sides.functions import UserFunction
from pytest_failuremap._kinds.shadow.sides.loader import CodeLoader
from pytest_failuremap._kinds.shadow.spec import HatchSpec, ShadowSpec
from pytest_failuremap._kinds.shadow.states.differences import StateView, view
from pytest_failuremap._kinds.shadow.states.json_values import json_snapshot
from pytest_failuremap._kinds.shadow.states.paths import Pattern
from pytest_failuremap._kinds.shadow.states.snapshot import snapshot

_RESULT = Pattern(("result",), "result")


@dataclass(frozen=True)
class Hatch:
    """A difference that the two sides are meant to have."""

    name: str
    when: UserFunction
    reconcile: UserFunction | None
    excuses: tuple[Pattern, ...]


@dataclass(frozen=True)
class Criteria:
    """All that it takes to judge a move, but for the two sides themselves."""

    fields: tuple[Pattern, ...]
    """The paths to compare. If there are none, everything is compared."""
    hatches: tuple[Hatch, ...]
    known_bugs: Mapping[str, UserFunction]
    """The `when` of each."""
    invariants: Mapping[str, UserFunction]
    kind_of: UserFunction | None
    rejects_alike: bool
    """Whether two sides that refuse a move must raise the same type."""
    has_engines: bool
    """Whether what is compared is `{result, state}`, and not a bare state."""
    crosses_as_json: bool
    """Whether a side is in Node or is a trace, so that states are compared as JSON data."""

    def view_of(self, state: Any, patterns: Sequence[Pattern] | None = None) -> StateView:
        """Take a snapshot of the compared fields, or of the places that `patterns` name.

        Empty `patterns` stand for the whole state.
        """
        read = json_snapshot if self.crosses_as_json else snapshot
        paths = self.fields if patterns is None else patterns
        return call_user_code("reading the state", view, state, paths, read)

    def kind(self, move: Any) -> str:
        """Return what `kind_of` calls a move. Empty if the contract has no `kind_of`."""
        if self.kind_of is None:
            return ""
        answer = self.kind_of(*copied(move))
        if not isinstance(answer, str):
            raise self.kind_of.wrong_answer("not-text", answer, "text")
        return "".join(answer)  # plain text, even from an enum member that is also a str


def load_criteria(spec: ShadowSpec, loader: CodeLoader) -> Criteria:
    """Load the code that judges a move. Raises InputError if some of it cannot be loaded."""
    fields = compared_paths(spec, spec.fields)
    if spec.engines and fields:
        fields = (_RESULT, *fields)  # an engine's result is always compared
    hatches = [_load_hatch(spec, loader, name, hatch) for name, hatch in spec.hatches.items()]
    known_bugs = {}
    for label, bug in spec.known_bugs.items():
        known_bugs[label] = loader.function(bug.when, f"known bug {label}:")
    invariants = {}
    for label, name in spec.invariants.items():
        invariants[label] = loader.function(name, "invariant")
    return Criteria(
        fields=fields,
        hatches=tuple(hatches),
        known_bugs=known_bugs,
        invariants=invariants,
        kind_of=loader.optional(spec.kind_of, "kind_of"),
        rejects_alike=spec.rejects_alike,
        has_engines=bool(spec.engines),
        crosses_as_json=spec.crosses_as_json,
    )


def compared_paths(spec: ShadowSpec, patterns: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
    """Put `state` before each path if the sides are engines, which give `{result, state}`."""
    if spec.engines:
        return tuple(pattern.inside("state") for pattern in patterns)
    return patterns


def _load_hatch(spec: ShadowSpec, loader: CodeLoader, name: str, hatch: HatchSpec) -> Hatch:
    role = f"hatch {name}:"
    reconcile = loader.optional(hatch.reconcile, role, in_place=True)
    when = loader.function(hatch.when, role)
    return Hatch(name, when, reconcile, compared_paths(spec, hatch.excuses))
