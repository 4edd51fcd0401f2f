"""A fairness contract, read and checked. Reading one opens no other file and runs nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...._files.access import absolute
from ...._model.document import Document, FieldPath
from ...._model.names import slug
from ...._node.lookup import needs_node
from ...._project.reference import Reference
from ..child.blocks.moves import COLUMNS, FLAGS
from ..child.rules.expressions import Expression
from .sweep import Setup, read_expression, read_setups

DEFAULT_TRANSITIONS = 20_000
BUILT_IN_RULES = {
    "bounds": "bounds",
    "max_step": "max-step",
    "continuation": "continuation",
    "draws": "draws",
}
"""Each one's key, and the name of its check."""

_OTHER_CHECKS = ("determinism", "extremes", "evidence", "consistency")
_TRACE_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class GeneratorRef:
    """What is judged: a generator or a trace, be it the contract's own or a known-bad one."""

    text: str
    at: FieldPath
    reference: Reference
    is_trace: bool = False

    @property
    def needs_node(self) -> bool:
        return not self.is_trace and needs_node(self.reference.file)


@dataclass(frozen=True)
class FairnessSpec:
    document: Document
    subject: GeneratorRef
    transitions: int
    setups: Sequence[Setup]
    """The fixture comes first."""
    rules: Mapping[str, Mapping[str, Expression]]
    """The user's own, each with `holds` and perhaps `when`."""
    extremes: bool
    must_catch: Mapping[str, GeneratorRef]
    evidence: Path | None

    @property
    def fixture(self) -> Setup:
        return self.setups[0]

    @property
    def variants(self) -> list[Setup]:
        """The fixture, and then the first sweep point with each other set of params."""
        firsts: dict[tuple[float, ...], Setup] = {}
        for setup in self.setups:
            firsts.setdefault(tuple(setup.params.values()), setup)
        return list(firsts.values())

    @property
    def searches(self) -> list[Setup]:
        """Where extreme draws are tried."""
        return self.variants if self.extremes and not self.subject.is_trace else []

    @property
    def rule_names(self) -> list[str]:
        built_in = [name for key, name in BUILT_IN_RULES.items() if key in self.document.data]
        return [*built_in, *self.rules]

    @property
    def rule_texts(self) -> dict[str, dict[str, str]]:
        return {
            name: {key: expression.text for key, expression in rule.items()}
            for name, rule in self.rules.items()
        }


def read_spec(document: Document) -> FairnessSpec:
    data = document.data
    if "generator" in data and "trace" in data:
        problem = "a contract judges a `generator` or a `trace`, not both"
        raise document.error(problem, "Write a contract for each.", at=("trace",))
    key = "trace" if "trace" in data else "generator"
    spec = FairnessSpec(
        document=document,
        subject=_subject(document, data[key], (key,)),
        transitions=int(data.get("transitions", DEFAULT_TRANSITIONS)),
        setups=read_setups(document),
        rules={name: _rule(document, name) for name in data.get("rules", {})},
        extremes=data.get("extremes", True),
        must_catch={
            name: _subject(document, text, ("must_catch", name))
            for name, text in data.get("must_catch", {}).items()
        },
        evidence=_path(document, data["evidence"]) if "evidence" in data else None,
    )
    _refuse_what_cannot_run(spec)
    return spec


def _refuse_what_cannot_run(spec: FairnessSpec) -> None:
    document, is_trace = spec.document, spec.subject.is_trace
    if not set(spec.rule_names) - ({"draws"} if is_trace else set()):
        remedy = "Add `bounds`, `max_step`, `continuation` or `rules`."
        raise document.error("this contract has no rule, so it could never fail", remedy)
    if is_trace and len(spec.setups) > 1:
        remedy = "Record a trace at each point, and give each a contract."
        raise document.error("a recorded trace cannot be swept", remedy, at=("sweep",))
    subjects = (spec.subject, *spec.must_catch.values())
    if spec.fixture.start is None and not all(subject.is_trace for subject in subjects):
        remedy = "Add it. It is the generator's position before the first transition."
        raise document.error("`start` is missing", remedy)


def _path(document: Document, text: str) -> Path:
    return absolute(document.path.parent / text.strip().replace("\\", "/"))


def _subject(document: Document, text: str, at: FieldPath) -> GeneratorRef:
    is_known_bad_trace = at[0] == "must_catch" and text.strip().lower().endswith(_TRACE_SUFFIXES)
    if at == ("trace",) or is_known_bad_trace:
        return GeneratorRef(text, at, Reference("", file=_path(document, text)), is_trace=True)
    subject = GeneratorRef(text, at, Reference.parse(text, document.path.parent))
    file = subject.reference.file
    is_python = file is None or file.suffix.lower() == ".py"
    if not subject.needs_node and not (is_python and subject.reference.name):
        remedy = (
            "Write `file.py:name`, `pkg.module:name` or `file.ts:name`. A CSV file is a `trace`."
        )
        raise document.error(f"`{text}` does not name a function", remedy, at=at)
    return subject


def _rule(document: Document, name: str) -> dict[str, Expression]:
    data = document.data
    if slug(name) in (*BUILT_IN_RULES.values(), *_OTHER_CHECKS) or not name.strip():
        problem = f"`{name}` is the name of a built-in check" if name.strip() else "has no name"
        raise document.error(problem, "Give the rule a name of its own.", at=("rules", name))
    rule = {}
    for key in sorted(data["rules"][name], reverse=True):
        at = ("rules", name, key)
        expression = rule[key] = read_expression(document, at, [*COLUMNS, *data.get("params", {})])
        if not expression.is_condition(FLAGS):
            remedy = "Make each part of it a comparison, such as `delta_y >= 0`."
            raise document.error(f"`{expression.text}` is not a condition", remedy, at=at)
        for flag in sorted(expression.names.intersection(FLAGS)):
            if (needed := flag_needs(flag)) not in data:
                problem = f"`{flag}` is always 0 without `{needed}`"
                raise document.error(problem, f"Add `{needed}`.", at=at)
    return rule


def flag_needs(flag: str) -> str:
    """The key that a flag column is worked out from."""
    return "max_step" if flag == "large_move" else "continuation"
