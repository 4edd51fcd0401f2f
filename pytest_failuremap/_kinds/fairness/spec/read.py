"""A fairness contract, read and checked. Reading one opens no other file and runs nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_failuremap._kinds.fairness.engine.rules.ambiguous_names import given_among
from pytest_failuremap._model.document import Document

from .code_ref import CodeRef, Form, read_code_ref, read_path
from .player import UNDER_TEST, Player, read_player
from .rules import OwnRule, fields_among, read_rules
from .sweep import Setup, read_setups

DEFAULT_TRANSITIONS = 20_000
BUILT_IN_RULES = {
    "bounds": "bounds",
    "max_step": "max-step",
    "continuation": "continuation",
    "draws": "draws",
}
"""Each one's key, and the name of its check."""

_FORMS: tuple[Form, ...] = ("generator", "sequence", "trace")
_OTHER_CHECKS = ("determinism", "extremes", "evidence", "consistency")
_PLAYER_CHECKS = ("reachable", "recovery")
_KEYS_OF_POSITIONS = ("start", "bounds", "max_step", "large_move", "continuation", "tolerance")
_TRACE_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class FairnessSpec:
    """All that a fairness contract says, with its expressions worked out."""

    document: Document
    subject: CodeRef
    """The generator, sequence or trace that is judged."""
    transitions: int
    setups: Sequence[Setup]
    """The fixture, and then each sweep point."""
    rules: Mapping[str, OwnRule]
    """The contract's own rules, without the built-in ones."""
    player: Player | None
    extremes: bool
    """Whether to search over extreme draws."""
    must_catch: Mapping[str, CodeRef]
    """The known-bad code and traces, by name."""
    evidence: Path | None
    """The folder of the stored evidence, if there is one."""

    @property
    def fixture(self) -> Setup:
        """The setup with the seed and params as written, and nothing swept."""
        return self.setups[0]

    @property
    def one_setup_per_params(self) -> list[Setup]:
        """The setups, without those that have the same params as an earlier one.

        The fixture is first. Sweeping two new heights and ten seeds gives three: the fixture, and
        each height with the first seed.
        """
        firsts: dict[tuple[float, ...], Setup] = {}
        for setup in self.setups:
            firsts.setdefault(tuple(setup.params.values()), setup)
        return list(firsts.values())

    @property
    def searches(self) -> list[Setup]:
        """The setups in which extreme draws are tried."""
        return self.one_setup_per_params if self.extremes and not self.subject.is_trace else []

    @property
    def judging_code(self) -> list[CodeRef]:
        """The code that belongs to the contract, and is not under test.

        That is the known-bad code, and the player's `cleared` and `seen`.
        """
        judges = [code for code in self.must_catch.values() if not code.is_trace]
        if self.player:
            functions = self.player.functions
            judges += [functions[role] for role in functions if role not in UNDER_TEST]
        return judges

    @property
    def rule_names(self) -> list[str]:
        """The name of each rule's check: first the built-in ones, then the contract's own."""
        built_in = [name for key, name in BUILT_IN_RULES.items() if key in self.document.data]
        return [*built_in, *self.rules]

    @property
    def player_checks(self) -> Sequence[str]:
        """The names of the player's checks. There are none without a player."""
        return self.player.check_names if self.player else []

    @property
    def rule_texts(self) -> dict[str, dict[str, str]]:
        return {name: rule.texts for name, rule in self.rules.items()}

    @property
    def fields(self) -> list[str]:
        """The fields of records that the rules read."""
        return sorted(fields_among(self._names_read(), self.fixture.params))

    @property
    def given_names(self) -> list[str]:
        """The params, and the counters `index` and `transition`, that the rules read.

        Their values do not come from the record. So if a record has a field of the same name with
        another value, it is unclear which the rule means, and the rule fails.
        """
        return sorted(given_among(self._names_read(), self.fixture.params))

    @property
    def text_fields(self) -> set[str]:
        """The fields that a rule compares with quoted text."""
        names: set[str] = set()
        for rule in self.rules.values():
            for expression in rule.parts.values():
                names |= expression.text_names
        return fields_among(names, self.fixture.params)

    def _names_read(self) -> set[str]:
        names: set[str] = set()
        for rule in self.rules.values():
            names |= rule.names
        return names


def read_spec(document: Document) -> FairnessSpec:
    """Read a contract that fits the schema.

    Raises InputError if it cannot be run, or has no check that could ever fail.
    """
    data = document.data
    form = _form(document)
    subject = read_code_ref(document, data[form], (form,), form)
    transitions = int(data.get("transitions", DEFAULT_TRANSITIONS))
    setups = read_setups(document)
    built_in_checks = [*BUILT_IN_RULES.values(), *_OTHER_CHECKS]
    player = None
    if "player" in data:
        built_in_checks += _PLAYER_CHECKS
        known_length = None if form == "trace" else transitions
        player = read_player(document, setups, known_length)
    rules = read_rules(document, form, setups, built_in_checks)
    must_catch = {name: _known_bad(document, name, form) for name in data.get("must_catch", {})}
    spec = FairnessSpec(
        document=document,
        subject=subject,
        transitions=transitions,
        setups=setups,
        rules=rules,
        player=player,
        extremes=data.get("extremes", True),
        must_catch=must_catch,
        evidence=read_path(document, data["evidence"]) if "evidence" in data else None,
    )
    _refuse_what_cannot_fail(spec)
    _refuse_what_cannot_run(spec)
    return spec


def _form(document: Document) -> Form:
    """Tell whether a generator, a sequence or a trace is judged. Refuse keys that do not fit."""
    form, *others = (key for key in _FORMS if key in document.data)
    if others:
        problem = f"a contract judges a `{form}` or a `{others[0]}`, not both"
        raise document.error(problem, "Write a contract for each.", at=(others[0],))
    for key in _KEYS_OF_POSITIONS:
        if form == "sequence" and key in document.data:
            problem = f"`{key}` is about a generator's positions, and a sequence gives records"
            remedy = "Remove it, and write a rule such as `holds: abs(y - prev.y) <= 100`."
            raise document.error(problem, remedy, at=(key,))
    return form


def _known_bad(document: Document, name: str, form: Form) -> CodeRef:
    """Read a `must_catch` entry: a trace if it is named like one, or else code of the same form.

    In the contract of a trace, known-bad code is a generator.
    """
    text = document.data["must_catch"][name]
    if text.strip().lower().endswith(_TRACE_SUFFIXES):
        form = "trace"
    elif form == "trace":
        form = "generator"
    return read_code_ref(document, text, ("must_catch", name), form)


def _refuse_what_cannot_fail(spec: FairnessSpec) -> None:
    """Raise InputError if there is neither a player nor a rule that could fail."""
    is_trace = spec.subject.is_trace
    # A trace records no draws, so its check `draws` is skipped.
    rules_that_can_fail = [name for name in spec.rule_names if not (is_trace and name == "draws")]
    if not rules_that_can_fail and not spec.player:
        remedy = "Add `bounds`, `max_step`, `continuation`, `rules` or a `player`."
        if spec.subject.form == "sequence":
            remedy = "Add `rules` or a `player`."
        raise spec.document.error("this contract has no rule, so it could never fail", remedy)


def _refuse_what_cannot_run(spec: FairnessSpec) -> None:
    """Raise InputError if a trace is swept, or a generator has no `start`."""
    document = spec.document
    if spec.subject.is_trace and len(spec.setups) > 1:
        remedy = "Record a trace at each point, and give each a contract."
        raise document.error("a recorded trace cannot be swept", remedy, at=("sweep",))
    forms = {code.form for code in (spec.subject, *spec.must_catch.values())}
    if spec.fixture.start is None and "generator" in forms:
        remedy = "Add it. It is the generator's position before the first transition."
        raise document.error("`start` is missing", remedy)
